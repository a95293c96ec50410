%% @private
%% The types of elements: their names, their sizes, and how OpenCL C spells them. How they combine is in opencl_rules.
-module(opencl_type).

-export([parse/1, is_type/1, name/1, bytes/1, range/1, holds/2, is_integral/1, is_float/1, is_narrow/1, is_double/1]).
-export([value/1, real/1, bits/1, wrapping/1, c_name/1]).
-export_type([t/0]).

-compile({no_auto_import, [is_float/1]}).

-type t() :: opencl_array:element_type().

%% Few devices can compute in 16-bit floats, so kernels hold those as their bits.
-define(TYPES, [
    {s8, {s, 8}, <<"char">>}, {s16, {s, 16}, <<"short">>}, {s32, {s, 32}, <<"int">>}, {s64, {s, 64}, <<"long">>},
    {u8, {u, 8}, <<"uchar">>}, {u16, {u, 16}, <<"ushort">>}, {u32, {u, 32}, <<"uint">>}, {u64, {u, 64}, <<"ulong">>},
    {f16, {f, 16}, <<"ushort">>}, {bf16, {bf, 16}, <<"ushort">>}, {f32, {f, 32}, <<"float">>},
    {f64, {f, 64}, <<"double">>}, {c64, {c, 64}, <<"float2">>}, {c128, {c, 128}, <<"double2">>}
]).

-spec parse(term()) -> t().
parse(Term) ->
    case {is_type(Term), lists:keyfind(Term, 1, ?TYPES)} of
        {true, _} -> Term;
        {_, {_, Type, _}} -> Type;
        _ -> opencl_error:invalid(type, "one of `s8` to `s64`, `u8` to `u64`, `f16`, `bf16`, `f32`, `f64`, `c64` "
                                        "and `c128`", Term, advice(Term))
    end.

-spec advice(term()) -> string().
advice(Name) when is_atom(Name); is_atom(element(1, Name)) -> "";
advice(_) -> "it is an atom that follows the data or the shape, as in `opencl_array:zeros({2, 3}, f32)`".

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

%% Whether an integer type has this integer, or every integer of another type.
-spec holds(t(), integer() | t()) -> boolean().
holds(Type, {_, _} = Other) ->
    {Least, Most} = range(Other),
    holds(Type, Least) andalso holds(Type, Most);
holds(Type, Integer) ->
    {Least, Most} = range(Type),
    Least =< Integer andalso Integer =< Most.

-spec is_integral(t() | bool) -> boolean().
is_integral({Kind, _}) -> Kind =:= s orelse Kind =:= u;
is_integral(bool) -> false.

-spec is_float(t()) -> boolean().
is_float({Kind, _}) -> Kind =:= f orelse Kind =:= bf.

-spec is_narrow(t() | bool) -> boolean().
is_narrow(Type) -> Type =:= {f, 16} orelse Type =:= {bf, 16}.

%% Whether it needs a device with doubles.
-spec is_double(term()) -> boolean().
is_double(Type) -> Type =:= {f, 64} orelse Type =:= {c, 128}.

%% The type that kernels compute in.
-spec value(t()) -> t().
value({Kind, 16}) when Kind =:= f; Kind =:= bf -> {f, 32};
value(Type) -> Type.

%% The type of a complex number's parts. Any other is its own.
-spec real(t()) -> t().
real({c, Bits}) -> {f, Bits div 2};
real(Type) -> Type.

%% For kernels that only move elements, so that types of one size share them.
-spec bits(t()) -> t().
bits({c, 128}) -> {c, 128};
bits({_, Bits}) -> {u, Bits}.

%% Overflow is undefined in C for signed integers, and for the narrow ones that it makes signed.
-spec wrapping(t()) -> t().
wrapping({Kind, Bits}) when Kind =:= s; Kind =:= u -> {u, max(Bits, 32)};
wrapping(Type) -> value(Type).

-spec c_name(t() | bool | void) -> binary().
c_name(Word) when is_atom(Word) -> atom_to_binary(Word);
c_name(Type) -> element(3, lists:keyfind(Type, 2, ?TYPES)).
