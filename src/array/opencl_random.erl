%% @private
%% Random arrays. An element depends on the seed and its flat index alone.
-module(opencl_random).

-export([uniform/3, normal/3]).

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
not_a_range(Range) -> opencl_error:invalid(range, "{Low, High} of the array's type, with Low below High", Range).

-spec integers(opencl_map:result(), map(), integer(), integer()) -> opencl_array:t().
integers(#{type := Type} = Result, Given, Low, High) ->
    _ = [opencl_values:encode("each number in range", Type, End) || End <- [Low, High - 1]],
    Named = [{low, {scalar, {u, 64}, <<Low:64/native>>}}, {span, {scalar, {u, 64}, <<(High - Low):64/native>>}}],
    generate(Result, Given, Named, "return low + (span == 0 ? bits.first : mul_hi(bits.first, span));").

-spec floats(opencl_map:result(), map(), number(), number()) -> opencl_array:t().
floats(#{type := Type} = Result, Given, Low, High) ->
    [Least, Limit] = [opencl_values:nearest("each end of range", Type, End) || End <- [Low, High]],
    Least < Limit orelse not_a_range({Least, Limit}),
    Named = [{low, opencl_operands:scalar(Type, Least)}, {high, opencl_operands:scalar(Type, Limit)}],
    Rounded = if Type =:= {f, 16} -> "ocl_nearest_half"; true -> "" end,
    %% In two halves, since the whole width may overflow. Rounding must not reach the excluded end.
    generate(Result, Given, Named,
             ["const REAL step = ocl_fraction(bits.first) * (high * (REAL) 0.5 - low * (REAL) 0.5);\n"
                                    "const REAL x = ", Rounded, "(low + step + step);\nreturn x < high ? x : low;"]).

-spec normal(term(), term(), term()) -> opencl_array:t().
normal(Shape, TypeName, Options) ->
    {#{type := Type} = Result, #{mean := Mean, std_dev := Deviation} = Given} =
        parse(Shape, TypeName, Options, #{mean => 0, std_dev => 1}),
    opencl_type:is_integral(Type) andalso opencl_error:invalid(type, "f16, f32 or f64", TypeName),
    is_number(Deviation) andalso Deviation >= 0 orelse
        opencl_error:invalid(std_dev, "a number that is not negative", Deviation),
    Named = [{mean, opencl_operands:scalar(mean, Type, Mean)},
             {std_dev, opencl_operands:scalar(std_dev, Type, Deviation)}],
    generate(Result, Given, Named, "return mean + std_dev * ocl_normal(bits);").

-spec parse(term(), term(), term(), map()) -> {opencl_map:result(), map()}.
parse(Shape, TypeName, Options, Defaults) ->
    Given = opencl_options:parse(Options, maps:merge(opencl_creation:place_defaults(), Defaults#{seed => undefined})),
    Type = opencl_type:parse(TypeName),
    opencl_arithmetic:check_ordered("a random array", Type),
    {#{queue => opencl_creation:queue(Given), type => Type, shape => opencl_shape:parse(Shape)}, Given}.

-spec generate(opencl_map:result(), map(), [{atom(), opencl_operands:operand()}], iodata()) -> opencl_array:t().
generate(#{type := Type} = Result, #{seed := Stated}, Named, Text) ->
    Seed = if Stated =:= undefined -> element(1, rand:uniform_s(1 bsl 64, rand:seed_s(exsss))) - 1; true -> Stated end,
    Real = if Type =:= {f, 64} -> [{'REAL', "double"}, {'DIGITS', 53}]; true -> [{'REAL', "float"}, {'DIGITS', 24}] end,
    Operands = [{seed, opencl_operands:scalar(seed, {u, 64}, Seed)}, {i, {index, flat}} | Named],
    opencl_map:own(Result, value, Operands, ["const ocl_bits bits = ocl_philox(seed, i);\n", Text],
                   [{library, random, Real}]).
