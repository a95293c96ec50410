%% @private
%% Counting an array's elements into bins.
-module(opencl_histogram).

-export([histogram/3]).

-spec histogram(term(), term(), term()) -> opencl_array:t().
histogram(Term, Bins, Options) ->
    #{queue := Queue, shape := Shape, type := Type} = Array = opencl_storage:check("the input", Term),
    #{range := Range} = Given = opencl_options:parse(Options, #{range => undefined, into => undefined}),
    is_integer(Bins) andalso Bins > 0 orelse opencl_error:invalid(bins, "a positive integer", Bins),
    opencl_arithmetic:check_ordered(histogram, Type),
    opencl_storage:check_countable(histogram, Array),
    Result = opencl_map:result(#{queue => Queue, type => {u, 32}, shape => opencl_shape:parse(bins, Bins)}, Given),
    {Named, Text} = bin(Array, Bins, Range),
    #{width := Width} = Bound = opencl_operands:bind([{function, 'BIN', <<"long">>, [], Named, Text}], Shape, 0),
    #{group := Group} = Kernel = opencl_template:prepare(Queue, histogram, [], Bound),
    Run = opencl_target:run(opencl_target:profile(Queue), Group, Width, light),
    opencl_map:write(Result, [Array], whole, fun(Counts) ->
        opencl_command:enqueue(Queue, fill, [Counts, {offset, 0}, all, <<0:32>>]),
        opencl_template:launch(Queue, Kernel, [Counts, Bins, Width, Run], max(1, opencl_shape:ceiling(Width, Run)))
    end).

-spec bin(opencl_array:t(), pos_integer(), term()) -> {[{atom(), opencl_operands:operand()}], iodata()}.
bin(#{type := {Kind, _}} = Array, _, undefined) when Kind =/= f ->
    {[{x, {element, Array, {s, 64}}}], "x"};
bin(#{queue := Queue, type := Type} = Array, Bins, {From, To}) when is_number(From), is_number(To), From < To ->
    %% Division is only exact in doubles, and the edges of the bins depend on it.
    Real = case opencl_target:profile(Queue) of #{f64 := true} -> {f, 64}; _ -> {f, 32} end,
    %% An element that was made from an end must equal it.
    [Low, High] = [opencl_values:nearest(range, case Type of {f, _} -> Type; _ -> Real end, End) || End <- [From, To]],
    _ = opencl_values:encode("the width of range times bins", Real, (trunc(High) - trunc(Low)) * Bins),
    Low < High orelse not_a_range({Low, High}),
    Ends = [{low, opencl_operands:scalar(Real, Low)}, {high, opencl_operands:scalar(Real, High)}],
    {[{x, {element, Array, Real}}, {bins, opencl_operands:size(Bins)} | Ends],
     "x >= low && x <= high ? min((long) ((x - low) * bins / (high - low)), bins - 1) : -1"};
bin(_, _, Range) ->
    not_a_range(Range).

-spec not_a_range(term()) -> no_return().
not_a_range(Range) ->
    opencl_error:invalid(range, "{Low, High} with Low below High; only integers can do without", Range).
