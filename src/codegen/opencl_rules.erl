%% @private
%% The one set of rules: how types meet, and what each operation means. Every front end that we type goes by it.
%%
%% Types meet as in Nx:
%% ```
%% s8 and s32 -> s32      u8 and s8 -> s16     u64 and s8 -> s64      s64 and f16 -> f16
%% bf16 and f16 -> f16    f64 and c64 -> c128  u8 and 255 -> u8       u8 and -1 -> s16      s32 and 0.5 -> f32
%% '''
%% Integers wrap, and dividing one by zero gives 0. Comparisons are exact, whatever the two types. `minimum' and
%% `maximum' give NaN if either operand is. 16-bit floats are computed as f32, and rounded after each operation.
%%
%% Where Elixir kernels differ on purpose, they choose the operands' types before they come here:
%% <ul>
%% <li>Wide integers: every integer is s64, so that 200 * 200 is 40000 as in Elixir.</li>
%% <li>Unsigned wins: beside a u64, the other operand of arithmetic is u64 too.</li>
%% <li>Rounding gives integers: `round' and its kin are followed by a conversion to s64.</li>
%% </ul>
-module(opencl_rules).

-export([merge/2, merge_number/2, total/1, floating/1, types/2, is_comparison/1, mirrored/1, check_real/2]).
-export([is_quick/1, apply/2, convert/2]).

-compile({no_auto_import, [apply/2]}).

-type type() :: opencl_type:t().
-type expression() :: opencl_ir:expression().

-define(COMPARISONS, #{equal => <<"==">>, not_equal => <<"!=">>, less => <<"<">>, less_equal => <<"<=">>,
                       greater => <<">">>, greater_equal => <<">=">>}).
-define(INFIX, #{add => <<"+">>, subtract => <<"-">>, multiply => <<"*">>, divide => <<"/">>,
                 logical_and => <<"&&">>, logical_or => <<"||">>, logical_xor => <<"!=">>}).
-define(F32, {f, 32}).
-define(S8, {s, 8}).
-define(S64, {s, 64}).
-define(U64, {u, 64}).

%%% Types

-spec merge(type(), type()) -> type().
merge({Kind, A}, {Kind, B}) -> {Kind, max(A, B)};
merge({s, Signed}, {u, Unsigned}) -> {s, max(Signed, min(2 * Unsigned, 64))};
merge({c, Complex}, {f, Float}) -> {c, max(Complex, 2 * Float)};
merge({c, _} = Complex, _) -> Complex;
merge({f, _} = Float, {Kind, _}) when Kind =/= c -> Float;
merge({bf, _} = Float, {Kind, _}) when Kind =:= s; Kind =:= u -> Float;
merge(A, B) -> merge(B, A).

%% A bare number changes the type only when it does not fit.
-spec merge_number(type(), opencl_values:value()) -> type().
merge_number({Kind, _} = Type, Integer) when is_integer(Integer), Kind =:= s orelse Kind =:= u ->
    Wanted = if Integer < 0 -> s; true -> Kind end,
    merge(Type, hd([{Wanted, Bits} || Bits <- [8, 16, 32], opencl_type:holds({Wanted, Bits}, Integer)] ++
                   [{Wanted, 64}]));
merge_number(Type, {_, _}) -> merge(Type, {c, 64});
merge_number(Type, _) -> floating(Type).

%% The type of a sum or a product of many.
-spec total(type()) -> type().
total({Kind, _}) when Kind =:= s; Kind =:= u -> {Kind, 64};
total(Type) -> opencl_type:value(Type).

%% The type of a result that may have a fraction.
-spec floating(type()) -> type().
floating({Kind, _}) when Kind =:= s; Kind =:= u -> ?F32;
floating(Type) -> Type.

-spec is_comparison(atom()) -> boolean().
is_comparison(Operation) -> is_map_key(Operation, ?COMPARISONS).

%% Whether it takes an instruction or two.
-spec is_quick(atom() | {split, atom()}) -> boolean().
is_quick({split, _}) ->
    true;
is_quick(Operation) ->
    is_comparison(Operation) orelse lists:member(Operation, [
        add, subtract, multiply, negate, abs, minimum, maximum, select, real, imag, conjugate, complex, is_nan,
        logical_and, logical_or, logical_xor, logical_not, bitwise_and, bitwise_or, bitwise_xor, bitwise_not]).

%% The comparison that means the same with its operands swapped.
-spec mirrored(atom()) -> atom().
mirrored(Comparison) ->
    maps:get(Comparison, #{less => greater, greater => less, less_equal => greater_equal, greater_equal => less_equal},
             Comparison).

%% What an operation takes, and what it gives for operands that meet in a type.
-spec signature(atom()) -> {any | real | integer, same | floating | magnitude | angle | complex | flag}.
signature(Operation) ->
    Table = [{{any, same}, [add, subtract, multiply, negate, pow, conjugate]},
             {{any, floating}, [divide, exp, log, sqrt, sin, cos, tan, sinh, cosh, tanh, sigmoid]},
             {{any, flag}, [equal, not_equal, is_nan, is_infinity]},
             {{any, magnitude}, [abs, real, imag]},
             {{any, angle}, [phase]},
             {{real, same}, [minimum, maximum, remainder, sign, floor, ceil, round, trunc]},
             {{real, floating}, [expm1, log1p, log2, log10, rsqrt, cbrt, asin, acos, atan, atan2, asinh, acosh, atanh,
                                 erf, erfc]},
             {{real, flag}, [less, less_equal, greater, greater_equal, logical_and, logical_or, logical_xor,
                             logical_not]},
             {{real, complex}, [complex]},
             {{integer, same}, [quotient, floor_quotient, modulo, bitwise_and, bitwise_or, bitwise_xor, bitwise_not,
                                left_shift, right_shift, population_count, count_leading_zeros]}],
    {value, {Signature, _}} = lists:search(fun({_, Operations}) -> lists:member(Operation, Operations) end, Table),
    Signature.

%% For operands that meet in `Common': the type in which the operation is done, and that of its result.
-spec types(atom(), type()) -> {type(), type()}.
types(Operation, Common) ->
    {Takes, Gives} = signature(Operation),
    Takes =:= any orelse check_real(Operation, Common),
    Takes =/= integer orelse opencl_type:is_integral(Common) orelse opencl_error:fail(
        invalid_argument, "~ts needs integers, not ~w~ts",
        [Operation, opencl_type:name(Common), ["; use divide for floats" || Operation =:= quotient]]),
    case Gives of
        same -> {Common, Common};
        flag -> {Common, {u, 8}};
        floating -> {floating(Common), floating(Common)};
        magnitude -> {Common, opencl_type:real(Common)};
        angle -> {floating(Common), opencl_type:real(floating(Common))};
        complex -> Type = merge(Common, {c, 64}), {opencl_type:real(Type), Type}
    end.

-spec check_real(opencl_message:text(), type()) -> ok.
check_real(What, {c, _} = Type) ->
    opencl_error:fail(invalid_argument, "~ts needs real numbers, and ~w is complex", [What, opencl_type:name(Type)]);
check_real(_, _) ->
    ok.

%%% Conversions

%% Integers wrap. Floats become integers by dropping the fraction, as far as the type reaches, and NaN becomes 0.
-spec convert(expression(), opencl_ir:type()) -> expression().
convert(Code, To) when element(2, Code) =:= To ->
    Code;
convert(Code, bool) ->
    apply(not_equal, [Code, {literal, opencl_ir:type(Code), 0}]);
convert({literal, {Kind, _}, N} = Code, To) when Kind =:= s; Kind =:= u ->
    Fits = case To of {f, Bits} -> Bits > 16; _ -> opencl_type:is_integral(To) andalso opencl_type:holds(To, N) end,
    if Fits -> {literal, To, N}; true -> convert({Kind, 64}, To, Code) end;
convert(Code, To) ->
    convert(opencl_ir:type(Code), To, Code).

-spec convert(opencl_ir:type(), type(), expression()) -> expression().
convert({c, _}, {c, _} = To, Code) ->
    {call, To, <<"convert_", (opencl_type:c_name(To))/binary>>, [Code]};
convert({c, _} = From, To, _) ->
    opencl_error:fail(invalid_argument, "~w cannot become ~w; use real, imag or abs, or in C \"x.x\" or \"x.y\"",
                      [opencl_type:name(From), opencl_type:name(To)]);
convert(_, {c, _} = To, Code) ->
    {complex, To, convert(Code, opencl_type:real(To)), {literal, opencl_type:real(To), 0}};
convert({Kind, 16} = From, To, Code) when Kind =:= f; Kind =:= bf ->
    convert({call, ?F32, {narrow, widen, From}, [Code]}, To);
convert(From, {Kind, 16} = To, Code) when Kind =:= f; Kind =:= bf ->
    %% Rounding twice is harmless if the first is to an odd last digit.
    Single = case {From, opencl_ir:type(Code)} of
        {{f, 64}, _} -> {call, ?F32, {float, to_odd_float, From}, [Code]};
        {_, {Own, Bits} = Integer} when Own =/= f, Bits > 16 -> {call, ?F32, {integer, to_odd_float, Integer}, [Code]};
        _ -> convert(Code, ?F32)
    end,
    {call, To, {narrow, round, To}, [Single]};
convert({f, _} = From, {Kind, _} = To, Code) when Kind =/= f ->
    Number = {call, From, {float, zero_for_nan, From}, [Code]},
    {call, To, <<"convert_", (opencl_type:c_name(To))/binary, "_sat">>, [Number]};
convert(?S8, {Kind, Bits} = To, Code) when Kind =/= f, Bits =:= 16 orelse Bits =:= 32 ->
    %% For the quirk `byte_choice_crashes'.
    convert({call, {s, 32}, {integer, sign_extend, ?S8}, [Code]}, To);
convert(_, To, Code) ->
    {cast, To, Code}.

-spec widen(expression()) -> expression().
widen(Code) ->
    case opencl_type:is_narrow(opencl_ir:type(Code)) of true -> convert(Code, ?F32); false -> Code end.

%%% Operations

%% A test gives `bool', and work on 16-bit floats f32. In `{split, Comparison}', an integer is compared with a double
%% that opencl_values has split, which needs no doubles on the device.
-spec apply(atom() | {split, atom()}, [expression()]) -> expression().
apply({split, Comparison}, [Integer, Whole, Rest]) ->
    Type = opencl_ir:type(Whole),
    by_order(Comparison, {call, ?F32, {integer, order_split, Type}, [convert(Integer, Type), Whole, Rest]});
apply(Comparison, [A, B]) when is_map_key(Comparison, ?COMPARISONS) ->
    compare(Comparison, widen(A), widen(B));
apply(logical_not, [A]) ->
    {prefix, bool, <<"!">>, convert(A, bool)};
apply(Logic, [A, B]) when Logic =:= logical_and; Logic =:= logical_or; Logic =:= logical_xor ->
    {infix, bool, map_get(Logic, ?INFIX), convert(A, bool), convert(B, bool)};
apply(select, [Condition, A, B]) ->
    Type = common([A, B]),
    %% C would make signed bytes wider, which meets the quirk `byte_choice_crashes'.
    Chosen = case Type of ?S8 -> {u, 8}; _ -> Type end,
    convert({select, Chosen, convert(Condition, bool), convert(A, Chosen), convert(B, Chosen)}, Type);
apply(Shift, [A, Count]) when Shift =:= left_shift; Shift =:= right_shift ->
    Signed = case opencl_ir:type(Count) of ?U64 -> apply(minimum, [Count, {literal, ?U64, 64}]); _ -> Count end,
    {call, opencl_ir:type(A), {integer, Shift, opencl_ir:type(A)}, [A, convert(Signed, ?S64)]};
apply(Extreme, [A, B]) when Extreme =:= minimum orelse Extreme =:= maximum, element(1, element(2, A)) =:= s,
                            element(2, B) =:= ?U64 ->
    apply(Extreme, [B, A]);
apply(Extreme, [A, B]) when Extreme =:= minimum orelse Extreme =:= maximum, element(2, A) =:= ?U64,
                            element(1, element(2, B)) =:= s ->
    {Type, Name} = case Extreme of minimum -> {?S64, lesser}; maximum -> {?U64, greater} end,
    {call, Type, {order, Name, ?U64}, [A, convert(B, ?S64)]};
apply(Operation, Operands) ->
    Work = opencl_type:value(element(1, types(Operation, common(Operands)))),
    Converted = [convert(Operand, Work) || Operand <- Operands],
    case Work of
        {c, _} -> on_complex(Operation, Work, Converted);
        {f, _} -> on_floats(Operation, Work, Converted);
        _ -> on_integers(Operation, Work, Converted)
    end.

-spec common([expression(), ...]) -> type().
common([First | Others]) ->
    lists:foldl(fun(Operand, Type) -> merge(opencl_ir:type(Operand), Type) end, opencl_ir:type(First), Others).

-spec on_integers(atom(), type(), [expression()]) -> expression().
on_integers(Operation, Type, [A | _] = Operands) ->
    case Operation of
        _ when Operation =:= floor; Operation =:= ceil; Operation =:= round; Operation =:= trunc;
               Operation =:= real; Operation =:= conjugate -> A;
        imag -> {literal, Type, 0};
        _ when Operation =:= is_nan; Operation =:= is_infinity -> {literal, bool, false};
        _ -> {call, Type, {integer, Operation, Type}, Operands}
    end.

-spec on_floats(atom(), type(), [expression()]) -> expression().
on_floats(Operation, Type, [A, B]) when is_map_key(Operation, ?INFIX) ->
    {infix, Type, map_get(Operation, ?INFIX), A, B};
on_floats(Operation, {f, Bits} = Type, [A | Others] = Operands) ->
    case Operation of
        negate -> {prefix, Type, <<"-">>, A};
        abs -> {call, Type, <<"fabs">>, Operands};
        complex -> {complex, {c, 2 * Bits}, A, hd(Others)};
        imag -> {literal, Type, 0};
        phase -> {call, Type, <<"atan2">>, [{literal, Type, 0}, A]};
        _ when Operation =:= real; Operation =:= conjugate -> A;
        _ when Operation =:= is_nan; Operation =:= is_infinity -> {call, bool, {float, Operation, Type}, Operands};
        _ when Operation =:= minimum; Operation =:= maximum; Operation =:= sign; Operation =:= exp;
               Operation =:= log; Operation =:= sigmoid; Operation =:= tanh; Operation =:= erf ->
            {call, Type, {float, Operation, Type}, Operands};
        _ when Operation =:= sqrt; Operation =:= rsqrt; Operation =:= floor; Operation =:= ceil; Operation =:= round;
               Operation =:= trunc ->
            {call, Type, atom_to_binary(Operation), Operands};
        _ -> {call, Type, {elementary, Operation, Type}, Operands}
    end.

-spec on_complex(atom(), type(), [expression()]) -> expression().
on_complex(Operation, Type, [A | _] = Operands) ->
    Real = opencl_type:real(Type),
    case Operation of
        _ when Operation =:= add; Operation =:= subtract -> on_floats(Operation, Type, Operands);
        negate -> {prefix, Type, <<"-">>, A};
        real -> {part, Real, x, A};
        imag -> {part, Real, y, A};
        _ when Operation =:= abs; Operation =:= phase -> {call, Real, {complex, Operation, Type}, Operands};
        _ when Operation =:= is_nan; Operation =:= is_infinity -> {call, bool, {complex, Operation, Type}, Operands};
        _ -> {call, Type, {complex, Operation, Type}, Operands}
    end.

%%% Comparisons

-spec compare(atom(), expression(), expression()) -> expression().
compare(Comparison, A, B) ->
    Infix = fun(Type) -> {infix, bool, map_get(Comparison, ?COMPARISONS), convert(A, Type), convert(B, Type)} end,
    case {opencl_ir:type(A), opencl_ir:type(B)} of
        {bool, bool} ->
            Infix(bool);
        {OfA, OfB} when element(1, OfA) =:= c; element(1, OfB) =:= c ->
            _ = types(Comparison, merge(OfA, OfB)),
            Part = fun(Which) -> compare(Comparison, apply(Which, [A]), apply(Which, [B])) end,
            apply(if Comparison =:= equal -> logical_and; true -> logical_or end, [Part(real), Part(imag)]);
        {OfA, OfB} ->
            case [Type || Type <- [merge(OfA, OfB), ?U64], is_exact(A, Type), is_exact(B, Type)] of
                [Type | _] -> Infix(Type);
                [] -> compare_unlike(Comparison, A, B)
            end
    end.

%% Whether converting it changes nothing.
-spec is_exact(expression(), type()) -> boolean().
is_exact(Code, {Kind, Bits} = Type) ->
    Digits = if Bits =:= 32 -> 24; true -> 53 end,
    case Code of
        _ when element(1, element(2, Code)) =:= f -> Kind =:= f;
        {literal, _, N} when Kind =:= f -> abs(N) =< 1 bsl Digits;
        {literal, _, N} -> opencl_type:holds(Type, N);
        _ when Kind =:= f -> element(2, opencl_ir:type(Code)) < Digits;
        _ -> opencl_type:holds(Type, opencl_ir:type(Code))
    end.

%% For two types that no third holds.
-spec compare_unlike(atom(), expression(), expression()) -> expression().
compare_unlike(Comparison, A, B) ->
    case {opencl_ir:type(A), opencl_ir:type(B)} of
        {{f, Bits} = Float, Integer} ->
            Name = if Bits =:= 32 -> order_float; true -> order_double end,
            by_order(Comparison, {call, Float, {integer, Name, Integer}, [A, B]});
        {?U64, {s, _}} ->
            by_order(Comparison, {call, {s, 32}, {order, signed, ?U64}, [A, convert(B, ?S64)]});
        _ ->
            compare_unlike(mirrored(Comparison), B, A)
    end.

%% `Order' has the sign of the difference of two operands, or is NaN if one of them is.
-spec by_order(atom(), expression()) -> expression().
by_order(Comparison, Order) ->
    {infix, bool, map_get(Comparison, ?COMPARISONS), Order, {literal, opencl_ir:type(Order), 0}}.
