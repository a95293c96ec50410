%% @private
%% Random arrays. An element depends on the seed and its flat index alone.
-module(opencl_random).

-export([uniform/3, normal/3]).

-import(opencl_node, [cast/2, scalar/2]).

-type like() :: #{type := opencl_type:t(), shape := opencl_shape:t()}.

-define(U64, {u, 64}).

-spec uniform(term(), term(), term()) -> opencl_array:t().
uniform(Shape, TypeName, Options) ->
    {#{type := Type} = Result, #{range := Range} = Given} = parse(Shape, TypeName, Options, #{range => undefined}),
    case {opencl_type:is_integral(Type), Range} of
        {true, undefined} ->
            {Least, Most} = opencl_type:range(Type),
            integers(Result, Given, Least, Most + 1);
        {true, {Low, High}} when is_integer(Low), is_integer(High), Low < High ->
            integers(Result, Given, Low, High);
        {false, undefined} ->
            floats(Result, Given, 0, 1);
        {false, {Low, High}} when is_number(Low), is_number(High), Low < High ->
            floats(Result, Given, Low, High);
        _ ->
            not_a_range(Range)
    end.

-spec not_a_range(term()) -> no_return().
not_a_range(Range) ->
    opencl_error:invalid({term, range}, "`{Low, High}` of the array's type, with `Low` below `High`", Range).

-spec integers(like(), map(), integer(), integer()) -> opencl_array:t().
integers(#{type := Type} = Result, Given, Low, High) ->
    _ = [opencl_values:encode("each number in range", Type, End) || End <- [Low, High - 1]],
    Operands = [scalar(?U64, N band ((1 bsl 64) - 1)) || N <- [Low, High - Low]],
    generate(uniform, Result, Given, Operands).

-spec floats(like(), map(), number(), number()) -> opencl_array:t().
floats(#{type := Type} = Result, Given, Low, High) ->
    [Least, Limit] = [opencl_values:nearest("each end of range", Type, End) || End <- [Low, High]],
    Least < Limit orelse not_a_range({Least, Limit}),
    [From, To] = Ends = [scalar(Type, End) || End <- [Least, Limit]],
    Drawn = generate(uniform, Result, Given, Ends),
    %% Rounding must not reach the excluded end.
    opencl_node:map(select, [opencl_node:map(less, [Drawn, To]), Drawn, From]).

-spec normal(term(), term(), term()) -> opencl_array:t().
normal(Shape, TypeName, Options) ->
    {#{type := Type} = Result, #{mean := Mean, std_dev := Deviation} = Given} =
        parse(Shape, TypeName, Options, #{mean => 0, std_dev => 1}),
    opencl_type:is_integral(Type) andalso opencl_error:invalid(type, "`f16`, `bf16`, `f32` or `f64`", TypeName),
    is_number(Deviation) andalso Deviation >= 0 orelse
        opencl_error:invalid({term, std_dev}, "a number that is not negative", Deviation),
    generate(normal, Result, Given, [number({term, mean}, Type, Mean), number({term, std_dev}, Type, Deviation)]).

-spec number(opencl_message:text(), opencl_type:t(), term()) -> opencl_array:t().
number(Name, Type, Term) ->
    case opencl_number:parse(Term) of
        {ok, Number} -> opencl_number:scalar(Name, Type, Number);
        error -> opencl_error:invalid(Name, "a number", Term)
    end.

-spec parse(term(), term(), term(), map()) -> {like(), map()}.
parse(Shape, TypeName, Options, Defaults) ->
    Given = opencl_options:parse(Options, maps:merge(opencl_creation:place_defaults(), Defaults#{seed => undefined})),
    Type = opencl_type:parse(TypeName),
    opencl_rules:check_real("a random array", Type),
    opencl_creation:place(Given),
    {#{type => Type, shape => opencl_shape:parse(Shape)}, Given}.

%% Without a seed, each call of a traced function draws its own.
-spec generate(uniform | normal, like(), map(), [opencl_array:t()]) -> opencl_array:t().
generate(Name, #{type := Type, shape := Shape}, #{seed := Stated}, Operands) ->
    Seed = case Stated of
        undefined -> opencl_trace:scalar({random, make_ref()}, ?U64);
        _ -> number({term, seed}, ?U64, Stated)
    end,
    Work = case opencl_type:is_integral(Type) of true -> ?U64; false -> opencl_type:value(Type) end,
    Inputs = [Seed, opencl_node:iota(Shape) | [cast(Operand, Work) || Operand <- Operands]],
    cast(opencl_node:call({random, Name}, Inputs, Work), Type).
