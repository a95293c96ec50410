%% @private
%% Convolution, as a product of the filters and the input's windows.
-module(opencl_convolution).

-export([conv/3, conv/4]).

-import(opencl_node, [reshape/2]).

-type array() :: opencl_array:t().
-type innermost() :: batch | channels | space.

%% The windows may be copied to make a matrix, so many images at a time as fit in this.
-define(WINDOW_BYTES, (128 bsl 20)).
%% With fewer filters to share it, that copy would cost more than it saves.
-define(LEAST_FILTERS, 4).

-spec conv(term(), term(), term()) -> array().
conv(Input, Kernel, Options) -> conv(Input, Kernel, space, Options).

%% The input may be a transposed view. `Innermost' is the kind of axis whose elements are neighbours in memory.
-spec conv(term(), term(), innermost(), term()) -> array().
conv(Term, KernelTerm, Innermost, Options) ->
    {#{shape := OfInput} = Input, #{shape := OfKernel} = Kernel} =
        {opencl_inputs:array("the input", Term), opencl_trace:check("the kernel", KernelTerm)},
    _ = opencl_storage:queue_of([{"the input", Input}, {"the kernel", Kernel}]),
    #{groups := Groups, input_dilations := Spacing} = Given = opencl_options:parse(Options, #{
        strides => 1, padding => valid, dilations => 1, input_dilations => 1, groups => 1, type => undefined,
        into => undefined}),
    is_integer(Groups) andalso Groups > 0 andalso Groups < 1 bsl 31 orelse
        opencl_error:invalid({term, groups}, "a positive integer", Groups),
    case {tuple_to_list(OfInput), tuple_to_list(OfKernel)} of
        {[Batch, Channels | Sizes], [Filters, Each | Lengths]}
          when length(Sizes) =:= length(Lengths), Channels =:= Each * Groups, Filters rem Groups =:= 0 ->
            lists:member(0, Lengths) andalso opencl_error:invalid("the kernel", "at least one element wide", Kernel),
            Axes = opencl_windows:geometry(Sizes, Lengths, Spacing, Given),
            Shape = opencl_shape:parse([Batch, Filters | [Count || #{count := Count} <- Axes]]),
            Type = opencl_result:type(Given, opencl_rules:merge(map_get(type, Input), map_get(type, Kernel))),
            Images = reshape(opencl_node:cast(Input, opencl_type:value(Type)), [Batch, Groups, Each | Sizes]),
            Weights = reshape(Kernel, [Groups, Filters div Groups, Each | Lengths]),
            Output = case Innermost =:= space orelse opencl_shape:count(Shape) * Each =:= 0 of
                true -> convolve(Images, Weights, Axes, Type);
                false -> interleaved(Innermost, Images, Weights, Axes, Type)
            end,
            opencl_result:finish(reshape(Output, Shape), Given);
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
                product(Matrices, reshape(Windows(opencl_node:cut(Images, 0, First, Count)),
                                          {Count, Groups, Depth, Places}), Type)
            end,
            opencl_assembly:join([Product(First) || First <- lists:seq(0, Batch - 1, Most)], 0)
    end.

%% The same for images whose channels come last, or whose batch does, as in the gradient of such images' filters. The
%% windows of many images are one matrix, and are copied in the order of their memory.
-spec interleaved(batch | channels, array(), array(), [opencl_windows:axis()], opencl_type:t()) -> array().
interleaved(Innermost, #{type := Work, shape := OfImages} = Images, #{shape := OfWeights} = Weights, Axes, Type) ->
    Space = lists:seq(3, tuple_size(OfImages) - 1),
    Outermost = case Innermost of channels -> 0; batch -> 2 end,
    Length = element(Outermost + 1, OfImages),
    Copied = opencl_shape:count([element(N, OfImages) || N <- [1, 2, 3]] ++
                                [Count * Own || #{count := Count, length := Own} <- Axes]),
    IsFew = element(2, OfWeights) < ?LEAST_FILTERS,
    Most = ?WINDOW_BYTES div (Copied div Length * opencl_type:bytes(Work)),
    Part = fun(First, Count, IsDirect) ->
        Own = if Innermost =:= batch -> opencl_node:cut(Weights, 2, First, Count); true -> Weights end,
        windows_times(Innermost, opencl_node:cut(Images, Outermost, First, Count), Own, Axes, IsDirect)
    end,
    Parts = case IsFew orelse Most =:= 0 of
        true -> [Part(0, Length, true)];
        false -> [Part(First, min(Most, Length - First), false) || First <- lists:seq(0, Length - 1, Most)]
    end,
    %% Each part is {Groups, ..., Filters}, with the batch before or after the places as it is in memory.
    [Places, Filters] = [[Axis - 1 || Axis <- Space], length(Space) + 2],
    opencl_node:cast(case Innermost of
        channels -> opencl_node:permute(opencl_assembly:join(Parts, 1), [1, 0, Filters | Places]);
        batch ->
            Sum = lists:foldl(fun(Next, Total) -> opencl_node:map(add, [Total, Next]) end, hd(Parts), tl(Parts)),
            opencl_node:permute(Sum, [Filters - 1, 0, Filters | [Axis - 1 || Axis <- Places]])
    end, Type).

-spec windows_times(batch | channels, array(), array(), [opencl_windows:axis()], IsDirect :: boolean()) -> array().
windows_times(Innermost, #{type := Work, shape := OfImages} = Images, #{shape := OfWeights} = Weights, Axes,
              IsDirect) ->
    {Rank, [Groups, Filters | _]} = {tuple_size(OfImages), tuple_to_list(OfWeights)},
    Space = lists:seq(3, Rank - 1),
    InMemory = case Innermost of channels -> [0 | Space] ++ [1, 2]; batch -> [1, 2 | Space] ++ [0] end,
    Geometry = list_to_tuple([opencl_windows:whole(element(N, OfImages)) || N <- [1, 2, 3]] ++ Axes),
    #{shape := Shape} = Windows = opencl_windows:windows(opencl_node:permute(Images, InMemory),
        [element(Axis + 1, Geometry) || Axis <- InMemory], opencl_node:constant(Work, 0)),
    %% Each axis of the images has become one for the place in a window, and one for the window's own place.
    Within = fun(Axis) -> lists:nth(Axis + 1, opencl_shape:inverse(InMemory)) end,
    Along = fun(Axis) -> Rank + Within(Axis) end,
    {Kept, Summed, OfFilter} = case Innermost of
        channels -> {lists:map(Along, [0 | Space]), lists:map(Within, Space) ++ [Along(2)], Space ++ [2]};
        batch -> {lists:map(Along, Space ++ [0]), [Along(2) | lists:map(Within, Space)], [2 | Space]}
    end,
    Sizes = fun(Own) -> [element(Axis + 1, Shape) || Axis <- Own] end,
    Arranged = fun(Own) -> opencl_node:permute(Windows, lists:map(Within, [0, 1, 2]) ++ Own) end,
    [Rows, Depth] = [opencl_shape:count(Sizes(Own)) || Own <- [Kept, Summed]],
    Matrices = fun() -> reshape(opencl_node:permute(Weights, [0 | OfFilter] ++ [1]), {Groups, Depth, Filters}) end,
    Output = case {IsDirect, Innermost} of
        {true, _} ->
            Elements = reshape(Arranged(Summed ++ Kept ++ [Along(1)]), Sizes(Summed ++ Kept) ++ [Groups, 1]),
            Factors = reshape(opencl_node:permute(Weights, OfFilter ++ [0, 1]),
                              Sizes(Summed) ++ [1 || _ <- Kept] ++ [Groups, Filters]),
            Totals = opencl_matmul:sum_of_products(Elements, Factors, lists:seq(0, length(Summed) - 1), Work),
            opencl_node:move(Totals, length(Kept), 0);
        {_, channels} ->
            Copy = reshape(Arranged([Along(1) | Kept ++ Summed]), {Groups, Rows, Depth}),
            product(Copy, Matrices(), Work);
        {_, batch} ->
            Turned = reshape(Arranged([Along(1) | Summed ++ Kept]), {Groups, Depth, Rows}),
            product(opencl_node:move(Turned, 1, 2), Matrices(), Work)
    end,
    reshape(Output, [Groups | Sizes(Kept)] ++ [Filters]).

%% A GPU's product loads each tile once, so it can gather the windows as it goes. A CPU's is quicker from a copy.
-spec product(array(), array(), opencl_type:t()) -> array().
product(A, B, Type) ->
    #{style := Style} = opencl_target:profile(opencl_trace:queue()),
    opencl_matmul:product(A, B, Type, #{gathers => Style =:= groups}).
