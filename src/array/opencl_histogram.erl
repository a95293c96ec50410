%% @private
%% Counting or weighing an array's elements into bins.
-module(opencl_histogram).

-export([histogram/3]).

-import(opencl_node, [cast/2, map/2, scalar/2]).

-type array() :: opencl_array:t().

-define(U64, {u, 64}).
-define(S64, {s, 64}).
%% The bits of a fraction that shares one word with its bin, which halves the time for ranges of up to four million.
-define(SHORT, 44).

-spec histogram(term(), term(), term()) -> array().
histogram(Term, Bins, Options) ->
    #{shape := Shape, type := Type} = Array = opencl_inputs:array("the input", Term),
    #{range := Range, weights := Weights} = Given =
        opencl_options:parse(Options, #{range => undefined, weights => undefined, into => undefined}),
    is_integer(Bins) andalso Bins > 0 orelse opencl_error:invalid(bins, "a positive integer", Bins),
    opencl_rules:check_real(histogram, Type),
    opencl_storage:check_countable(histogram, Array),
    Own = opencl_shape:parse(bins, Bins),
    Places = bin(Array, Bins, Range),
    opencl_result:finish(case {Weights, opencl_shape:count(Shape)} of
        {undefined, 0} -> opencl_node:new({constant, 0}, [], {u, 32}, Own);
        {undefined, _} -> opencl_node:new({histogram, Shape}, [Places], {u, 32}, Own);
        {_, Count} -> weigh(Array, opencl_trace:check({term, weights}, Weights), Places, Count, Bins)
    end, Given).

-spec weigh(array(), array(), array(), non_neg_integer(), pos_integer()) -> array().
weigh(#{shape := Shape} = Array, #{type := Type, shape := Own} = Weights, Places, Count, Bins) ->
    _ = opencl_storage:queue_of([{"the input", Array}, {weights, Weights}]),
    Own =:= Shape orelse opencl_error:fail(invalid_argument, "`weights` has the shape ~ts, but the input has ~ts",
                                           [opencl_shape:format(Own), opencl_shape:format(Shape)]),
    Sum = opencl_operator:new(sum, opencl_rules:total(Type)),
    Rows = opencl_node:reshape(Weights, {Count, 1}),
    opencl_node:flatten(opencl_groups:combine(Rows, opencl_node:flatten(Places), Bins, Sum)).

%% Each element's bin, in s64. It is out of range for one that is not counted.
-spec bin(array(), pos_integer(), term()) -> array().
bin(#{type := Type} = Array, Bins, Range) ->
    case {opencl_type:is_integral(Type), Range} of
        {true, undefined} -> cast(Array, ?S64);
        {true, {Low, High}} when is_number(Low), is_number(High), Low < High, abs(Low) < 1 bsl 1024,
                                 abs(High) < 1 bsl 1024 -> of_integers(Array, Bins, Low, High);
        {false, {Low, High}} when is_number(Low), is_number(High), Low < High -> of_floats(Array, Bins, Low, High);
        _ -> not_a_range(Range)
    end.

-spec not_a_range(term()) -> no_return().
not_a_range(Range) ->
    opencl_error:invalid({term, range}, "`{Low, High}` with `Low` below `High`; only integers can do without", Range).

-spec within(array(), array(), array(), array(), pos_integer()) -> array().
within(Array, Low, High, #{type := Type} = Bin, Bins) ->
    Inside = map(bitwise_and, [map(greater_equal, [Array, Low]), map(less_equal, [Array, High])]),
    Chosen = map(select, [Inside, Bin, opencl_node:constant(Type, -1)]),
    Whole = case Type of
        ?S64 -> Chosen;
        _ -> opencl_node:map({call, {float, small_to_long, Type}}, [Chosen], ?S64)
    end,
    map(minimum, [Whole, opencl_node:size(Bins - 1)]).

-spec of_floats(array(), pos_integer(), number(), number()) -> array().
of_floats(#{type := Type} = Array, Bins, From, To) ->
    %% An element that was made from an end must equal it.
    [Least, Most] = [opencl_values:nearest(range, Type, End) || End <- [From, To]],
    Real = opencl_type:value(Type),
    Least < Most orelse not_a_range({Least, Most}),
    [X, Low, High] = [cast(Array, Real), scalar(Real, Least), scalar(Real, Most)],
    within(X, Low, High, case Real of
        {f, 64} ->
            _ = opencl_values:encode("the width of range times bins", Real, (trunc(Most) - trunc(Least)) * Bins),
            map(divide, [map(multiply, [map(subtract, [X, Low]), scalar(Real, Bins)]), map(subtract, [High, Low])]);
        {f, 32} ->
            %% The edges of the bins need more digits than a float has, and doubles are slow on a GPU or missing.
            Shift = 61 - floor(math:log2(max(abs(Least), abs(Most)))),
            [First, Last] = [floor(End * math:pow(2, Shift)) || End <- [Least, Most]],
            Fixed = opencl_node:map({call, {float, to_fixed_point, Real}}, [X, scalar({s, 32}, Shift)], ?S64),
            %% A device that flushes subnormals takes a negative one to be within a range from zero.
            integer_bin(map(maximum, [Fixed, scalar(?S64, First)]), Bins, {First, Last}, {First, Last})
    end, Bins).

-spec of_integers(array(), pos_integer(), number(), number()) -> array().
of_integers(#{type := Type, shape := Shape} = Array, Bins, From, To) ->
    {Least, Most} = opencl_type:range(Type),
    case {max(ceil(From), Least), min(floor(To), Most)} of
        {First, Last} when First > Last ->
            opencl_node:broadcast(opencl_node:constant(?S64, -1), Shape);
        {First, Last} = Ends ->
            within(Array, scalar(Type, First), scalar(Type, Last), integer_bin(Array, Bins, {From, To}, Ends), Bins)
    end.

%% The bin is (d * Slope + Start) / Width, rounded down, where d is the distance from the first integer in range. It is
%% computed in fixed point. Both fractions are rounded up, with so many bits that the error stays below 1 / Width.
-spec integer_bin(array(), pos_integer(), {number(), number()}, {integer(), integer()}) -> array().
integer_bin(#{type := Type} = Array, Bins, {From, To}, {First, Last}) ->
    Unit = max(denominator(From), denominator(To)),
    [Low, High] = [scaled(End, Unit) || End <- [From, To]],
    Needed = bits((Last - First + 1) * (High - Low)),
    Bits = case Needed =< ?SHORT andalso ?SHORT + bits(Bins) < 64 of
        true -> ?SHORT;
        false -> 64 * opencl_shape:ceiling(Needed, 64)
    end,
    [Slope, Start] = [opencl_shape:ceiling(N bsl Bits, High - Low) || N <- [Unit * Bins, (First * Unit - Low) * Bins]],
    Distance = map(subtract, [cast(Own, ?U64) || Own <- [Array, scalar(Type, First)]]),
    cast(whole_part(Distance, Slope, Start, Bits), ?S64).

%% (Distance * Slope + Start) bsr Bits. With fewer than 64 bits, that sum fits one word.
-spec whole_part(array(), non_neg_integer(), non_neg_integer(), pos_integer()) -> array().
whole_part(Distance, Slope, Start, Bits) ->
    Word = fun(N, Index) -> scalar(?U64, (N bsr (64 * Index)) band ((1 bsl 64) - 1)) end,
    Words = Bits div 64,
    Top = map(add, [map(multiply, [Distance, Word(Slope, Words)]), Word(Start, Words)]),
    Carry = fun(Index, Lower) ->
        opencl_node:call({integer, carry}, [Distance, Word(Slope, Index), Word(Start, Index), Lower], ?U64)
    end,
    case Words of
        0 -> map(right_shift, [Top, opencl_node:constant(?U64, Bits)]);
        _ -> map(add, [Top, lists:foldl(Carry, opencl_node:constant(?U64, 0), lists:seq(0, Words - 1))])
    end.

-spec bits(pos_integer()) -> pos_integer().
bits(N) -> length(integer_to_list(N, 2)).

%% The least power of two that makes it whole.
-spec denominator(number()) -> pos_integer().
denominator(N) when N == trunc(N) -> 1;
denominator(N) -> 2 * denominator(2 * N).

-spec scaled(number(), pos_integer()) -> integer().
scaled(N, Unit) when N == trunc(N) -> trunc(N) * Unit;
scaled(N, Unit) -> scaled(2 * N, Unit div 2).
