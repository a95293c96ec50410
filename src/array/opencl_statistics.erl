%% @private
%% Means, variances and norms. Integers give f32, as they do when divided.
-module(opencl_statistics).

-export([mean/2, variance/2, norm/2]).

-import(opencl_node, [cast/2, map/2]).

-type axes() :: [non_neg_integer()].

-spec mean(term(), term()) -> opencl_array:t().
mean(Term, Options) -> summarise(Term, Options, #{}, fun(Array, Axes, Work, _) -> average(Array, Axes, Work, 0) end).

%% From the deviations, since the mean of the squares would cancel against the square of the mean.
-spec variance(term(), term()) -> opencl_array:t().
variance(Term, Options) ->
    summarise(Term, Options, #{ddof => 0}, fun(#{shape := Shape} = Array, Axes, Work, #{ddof := Lost}) ->
        is_integer(Lost) andalso Lost >= 0 andalso Lost < 1 bsl 48 orelse
            opencl_error:invalid({term, ddof}, "an integer that is not negative", Lost),
        Floats = from_first(Array, Axes, Work),
        Mean = opencl_node:reshape(average(Floats, Axes, Work, 0), opencl_reduce:kept(Shape, Axes)),
        average(square(map(subtract, [Floats, Mean])), Axes, opencl_type:real(Work), Lost)
    end).

-spec norm(term(), term()) -> opencl_array:t().
norm(Term, Options) ->
    summarise(Term, Options, #{order => 2}, fun(#{shape := Shape} = Array, Axes, Work, Given) ->
        Floats = cast(Array, Work),
        {Real, Sizes} = {opencl_type:real(Work), map(abs, [Floats])},
        Largest = fun() -> map(maximum, [opencl_operator:reduce(Sizes, Axes, max), opencl_node:constant(Real, 0)]) end,
        case opencl_options:choice(order, Given, [{1, 1}, {2, 2}, {infinity, infinity}]) of
            1 -> opencl_operator:reduce(Sizes, Axes, sum);
            infinity -> Largest();
            2 ->
                Scale = scale(Largest()),
                Scaled = map(multiply, [Sizes, opencl_node:reshape(Scale, opencl_reduce:kept(Shape, Axes))]),
                map(divide, [map(sqrt, [opencl_operator:reduce(square(Scaled), Axes, sum)]), Scale])
        end
    end).

%% A power of two that keeps the squares of such elements in range. It is 1 for all but extreme ones.
-spec scale(opencl_array:t()) -> opencl_array:t().
scale(#{type := {f, Bits} = Type} = Largest) ->
    {Limit, Step} = case Bits of 32 -> {40, 90}; 64 -> {400, 700} end,
    Power = fun(Exponent) -> opencl_node:constant(Type, math:pow(2, Exponent)) end,
    map(select, [map(greater, [Largest, Power(Limit)]), Power(-Step),
                 map(select, [map(less, [Largest, Power(-Limit - 10)]), Power(Step), Power(0)])]).

-spec summarise(term(), term(), map(), function()) -> opencl_array:t().
summarise(Term, Options, Defaults, Compute) ->
    #{type := Own, shape := Shape} = Array = opencl_inputs:array("the input", Term),
    Given = opencl_options:parse(Options, maps:merge(opencl_reduce:defaults(), Defaults#{type => undefined})),
    Stated = opencl_result:type(Given, none),
    Stated =:= none orelse not opencl_type:is_integral(Stated) orelse
        opencl_error:invalid({term, type}, "a float or a complex type", opencl_type:name(Stated)),
    Floating = if Stated =:= none -> opencl_rules:floating(Own); true -> opencl_rules:merge(Own, Stated) end,
    Work = opencl_type:value(Floating),
    Axes = opencl_reduce:axes(Given, Shape),
    Result = Compute(Array, Axes, Work, Given),
    opencl_reduce:finish(if Stated =:= none -> Result; true -> cast(Result, Stated) end, Shape, Axes, Given).

%% The sum over as many elements as there are, less `Lost'. Integers are added exactly, unless that could overflow.
-spec average(opencl_array:t(), axes(), opencl_type:t(), non_neg_integer()) -> opencl_array:t().
average(#{type := {_, Bits} = Type, shape := Shape} = Array, Axes, Work, Lost) ->
    Count = opencl_shape:count([element(Axis + 1, Shape) || Axis <- Axes]),
    Total = case opencl_type:is_integral(Type) andalso Count bsl Bits < 1 bsl 63 of true -> {s, 64}; false -> Work end,
    map(divide, [cast(opencl_operator:reduce(cast(Array, Total), Axes, sum), Work),
                 opencl_node:scalar(opencl_type:real(Work), max(Count - Lost, 0))]).

%% Integers as floats, counted from the first along the axes. Large ones that are close would otherwise become equal.
-spec from_first(opencl_array:t(), axes(), opencl_type:t()) -> opencl_array:t().
from_first(#{type := Type, shape := Shape} = Array, Axes, Work) ->
    case opencl_type:is_integral(Type) andalso opencl_shape:count(Shape) > 0 of
        true ->
            First = opencl_node:view(Array, opencl_reduce:kept(Shape, Axes), 0, opencl_shape:strides(Shape)),
            Distance = fun(A, B) -> cast(cast(map(subtract, [A, B]), opencl_type:bits(Type)), Work) end,
            map(select, [map(less, [Array, First]), map(negate, [Distance(First, Array)]), Distance(Array, First)]);
        false ->
            cast(Array, Work)
    end.

%% Of each element's magnitude.
-spec square(opencl_array:t()) -> opencl_array:t().
square(#{type := {c, _}} = Array) -> map(add, [square(map(Part, [Array])) || Part <- [real, imag]]);
square(Array) -> map(multiply, [Array, Array]).
