%% @private
%% The types of elements: their names, how they combine, and how OpenCL C spells them.
-module(opencl_type).

-export([parse/1, is_type/1, name/1, bytes/1, range/1, is_integral/1, merge/2, merge_number/2]).
-export([value/1, bits/1, has_bits_of/2, wrapping/1, total/1, c_name/1, c_value/1, convert/3, load/3, store/1]).
-export_type([t/0]).

-type t() :: opencl_array:element_type().

-define(TYPES, [
    {s8, {s, 8}, <<"char">>}, {s16, {s, 16}, <<"short">>}, {s32, {s, 32}, <<"int">>}, {s64, {s, 64}, <<"long">>},
    {u8, {u, 8}, <<"uchar">>}, {u16, {u, 16}, <<"ushort">>}, {u32, {u, 32}, <<"uint">>}, {u64, {u, 64}, <<"ulong">>},
    {f16, {f, 16}, <<"half">>}, {f32, {f, 32}, <<"float">>}, {f64, {f, 64}, <<"double">>},
    {c64, {c, 64}, <<"float2">>}, {c128, {c, 128}, <<"double2">>}
]).

-spec parse(term()) -> t().
parse(Term) ->
    case {is_type(Term), lists:keyfind(Term, 1, ?TYPES)} of
        {true, _} -> Term;
        {_, {_, Type, _}} -> Type;
        _ -> opencl_error:invalid(type, "one of s8 to s64, u8 to u64, f16, f32, f64, c64 and c128", Term)
    end.

-spec is_type(term()) -> boolean().
is_type({_, Bits} = Term) -> is_integer(Bits) andalso lists:keymember(Term, 2, ?TYPES);
is_type(_) -> false.

-spec name(t()) -> atom().
name(Type) -> element(1, lists:keyfind(Type, 2, ?TYPES)).

-spec bytes(t()) -> pos_integer().
bytes({_, Bits}) -> Bits div 8.

-spec range(t()) -> {integer(), integer()}.
range({u, Bits}) -> {0, (1 bsl Bits) - 1};
range({s, Bits}) -> {-(1 bsl (Bits - 1)), (1 bsl (Bits - 1)) - 1}.

-spec is_integral(t()) -> boolean().
is_integral({Kind, _}) -> Kind =:= s orelse Kind =:= u.

%% The type in which two arrays meet, by the rules of Nx.
-spec merge(t(), t()) -> t().
merge({Kind, A}, {Kind, B}) -> {Kind, max(A, B)};
merge({s, Signed}, {u, Unsigned}) -> {s, max(Signed, min(2 * Unsigned, 64))};
merge({c, Complex}, {f, Float}) -> {c, max(Complex, 2 * Float)};
merge({c, _} = Complex, _) -> Complex;
merge({f, _} = Float, {Kind, _}) when Kind =/= c -> Float;
merge(A, B) -> merge(B, A).

%% A bare number changes the type only when it does not fit.
-spec merge_number(t(), opencl_values:value()) -> t().
merge_number({Kind, _} = Type, Integer) when is_integer(Integer), Kind =:= s orelse Kind =:= u ->
    Wanted = if Integer < 0 -> s; true -> Kind end,
    Fitting = [{Wanted, Bits} || Bits <- [8, 16, 32], {Least, Most} <- [range({Wanted, Bits})],
                                 Least =< Integer, Integer =< Most],
    merge(Type, hd(Fitting ++ [{Wanted, 64}]));
merge_number(Type, {_, _}) -> merge(Type, {c, 64});
merge_number({Kind, _}, _) when Kind =:= s; Kind =:= u -> {f, 32};
merge_number(Type, _) -> Type.

%% The type that kernels compute in. Every device can store halves, but few can add them.
-spec value(t()) -> t().
value({f, 16}) -> {f, 32};
value(Type) -> Type.

%% For kernels that only move elements, so that types of one size share them.
-spec bits(t()) -> t().
bits({c, 128}) -> {c, 128};
bits({_, Bits}) -> {u, Bits}.

%% Whether converting between the two changes no bit.
-spec has_bits_of(t(), t()) -> boolean().
has_bits_of(A, B) -> A =:= B orelse is_integral(A) andalso is_integral(B) andalso bits(A) =:= bits(B).

%% Overflow is undefined in C for signed integers, and for the narrow ones that it makes signed.
-spec wrapping(t()) -> t().
wrapping({Kind, Bits}) when Kind =:= s; Kind =:= u -> {u, max(Bits, 32)};
wrapping(Type) -> value(Type).

%% The type of a sum or a product of many.
-spec total(t()) -> t().
total({Kind, _}) when Kind =:= s; Kind =:= u -> {Kind, 64};
total(Type) -> value(Type).

-spec c_name(t()) -> binary().
c_name(Type) -> element(3, lists:keyfind(Type, 2, ?TYPES)).

-spec c_value(t()) -> binary().
c_value(Type) -> c_name(value(Type)).

-spec convert(t(), t(), iodata()) -> iodata().
convert(Type, Type, Code) ->
    Code;
convert({c, _}, {c, _} = To, Code) ->
    ["convert_", c_name(To), "(", Code, ")"];
convert({c, _} = From, To, _) ->
    opencl_error:fail(invalid_argument, "~ts cannot become ~ts; use abs, or map with a type and \"x.x\" or \"x.y\"",
                      [name(From), name(To)]);
convert(From, {c, Bits} = To, Code) ->
    ["(", c_name(To), ")(", convert(From, {f, Bits div 2}, Code), ", 0)"];
convert({f, _}, {Kind, _} = To, Code) when Kind =/= f ->
    ["convert_", c_name(To), "_sat(", Code, ")"];
convert(_, To, Code) ->
    ["(", c_value(To), ") ", Code].

-spec load(t(), iodata(), iodata()) -> iodata().
load({f, 16}, Pointer, Index) -> ["vload_half(0, ", Pointer, " + (", Index, "))"];
load(_, Pointer, Index) -> [Pointer, "[", Index, "]"].

%% Stores `value' at `place'.
-spec store(t()) -> binary().
store({f, 16}) -> <<"vstore_half(value, 0, place);">>;
store(_) -> <<"*place = value;">>.
