%% @private
%% Convolution, as a product of the filters and the input's windows.
-module(opencl_convolution).

-export([conv/3]).

-import(opencl_node, [reshape/2]).

-type array() :: opencl_array:t().

%% The windows are copied to make a matrix, so many images at a time as fit in this.
-define(WINDOW_BYTES, (128 bsl 20)).
%% With fewer filters to share it, that copy would cost more than it saves.
-define(LEAST_FILTERS, 4).

-spec conv(term(), term(), term()) -> array().
conv(Term, KernelTerm, Options) ->
    {#{shape := OfInput} = Input, #{shape := OfKernel} = Kernel} =
        {opencl_inputs:array("the input", Term), opencl_trace:check("the kernel", KernelTerm)},
    _ = opencl_storage:queue_of([{"the input", Input}, {"the kernel", Kernel}]),
    #{groups := Groups, input_dilations := Spacing} = Given = opencl_options:parse(Options, #{
        strides => 1, padding => valid, dilations => 1, input_dilations => 1, groups => 1, type => undefined,
        into => undefined}),
    is_integer(Groups) andalso Groups > 0 andalso Groups < 1 bsl 31 orelse
        opencl_error:invalid(groups, "a positive integer", Groups),
    case {tuple_to_list(OfInput), tuple_to_list(OfKernel)} of
        {[Batch, Channels | Sizes], [Filters, Each | Lengths]}
          when length(Sizes) =:= length(Lengths), Channels =:= Each * Groups, Filters rem Groups =:= 0 ->
            lists:member(0, Lengths) andalso opencl_error:invalid("the kernel", "at least one element wide", Kernel),
            Axes = opencl_windows:geometry(Sizes, Lengths, Spacing, Given),
            Shape = opencl_shape:parse([Batch, Filters | [Count || #{count := Count} <- Axes]]),
            Type = opencl_result:type(Given, opencl_rules:merge(map_get(type, Input), map_get(type, Kernel))),
            Images = reshape(opencl_node:cast(Input, opencl_type:value(Type)), [Batch, Groups, Each | Sizes]),
            Weights = reshape(Kernel, [Groups, Filters div Groups, Each | Lengths]),
            opencl_result:finish(reshape(convolve(Images, Weights, Axes, Type), Shape), Given);
        _ ->
            opencl_error:fail(invalid_argument,
                              "conv needs an input of {batch, channels, ...} and a kernel of {filters, "
                              "channels / groups, ...} with as many axes, and filters that the ~b groups divide; "
                              "but the input has ~ts and the kernel has ~ts",
                              [Groups, opencl_shape:format(OfInput), opencl_shape:format(OfKernel)])
    end.

%% It gives `{Batch, Groups, Filters, ...}'.
-spec convolve(array(), array(), [opencl_windows:axis()], opencl_type:t()) -> array().
convolve(#{type := Work, shape := OfImages} = Images, #{shape := OfWeights} = Weights, Axes, Type) ->
    {Batch, [Groups, Filters | Window]} = {element(1, OfImages), tuple_to_list(OfWeights)},
    Counts = [Count || #{count := Count} <- Axes],
    [Depth, Places] = [opencl_shape:count(Sizes) || Sizes <- [Window, Counts]],
    Windows = fun(Part) -> opencl_windows:windows(Part, Axes, opencl_node:constant(Work, 0)) end,
    case ?WINDOW_BYTES div max(1, Groups * Depth * Places * opencl_type:bytes(Work)) of
        Most when Most =:= 0; Filters < ?LEAST_FILTERS; Batch =:= 0 ->
            opencl_matmul:sum_of_products(reshape(Windows(Images), [Batch, Groups, 1 | Window ++ Counts]),
                                          reshape(Weights, [Groups, Filters | Window ++ [1 || _ <- Counts]]),
                                          lists:seq(3, 2 + length(Window)), Type);
        Most ->
            Product = fun(First) ->
                Count = min(Most, Batch - First),
                Matrices = opencl_node:broadcast(reshape(Weights, {Groups, Filters, Depth}),
                                                 {Count, Groups, Filters, Depth}),
                opencl_matmul:product(Matrices, reshape(Windows(opencl_node:cut(Images, 0, First, Count)),
                                                        {Count, Groups, Depth, Places}), Type)
            end,
            opencl_assembly:join([Product(First) || First <- lists:seq(0, Batch - 1, Most)], 0)
    end.
