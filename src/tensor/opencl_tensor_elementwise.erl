%% @private
%% Nx's operations on each element. Nx has chosen the result's type, and the operands are converted to that,
%% unless that would change one: it gives s64 for a u64 beside a signed integer.
-module(opencl_tensor_elementwise).

-export([apply/3, fold/3]).

-compile({no_auto_import, [apply/3]}).

-import(opencl_node, [cast/2, map/2]).
-import(opencl_tensor_value, [as/2, convert/2, numbers/1]).

-type array() :: opencl_array:t().
-type value() :: opencl_tensor_value:t().
-type template() :: opencl_tensor_value:template().

-define(U64, {u, 64}).
-define(S64, {s, 64}).
%% Those that arrays have for real numbers alone.
-define(SPECIAL, [expm1, log1p, rsqrt, cbrt, asin, acos, atan, asinh, acosh, atanh]).

-spec apply(atom(), [value()], template()) -> value().
apply(as_type, [Value], Result) ->
    opencl_tensor_value:new(convert(Value, Result), Result);
apply(bitcast, [#{type := From} = Value], #{type := To, storage := Storage} = Result) ->
    opencl_tensor_value:new(opencl_tensor_type:bitcast(opencl_tensor_value:stored(Value), From, To, Storage), Result);
apply(select, [Mask | Choices], #{shape := Shape} = Result) ->
    Chosen = map(select, [truth(Mask) | [convert(Choice, Result) || Choice <- Choices]]),
    opencl_tensor_value:new(opencl_node:broadcast(Chosen, Shape), Result);
apply(Name, Operands, Result) ->
    opencl_tensor_value:finish(compute(Name, Operands, Result), Result).

-spec compute(atom(), [value()], template()) -> array().
compute(clip, [#{type := ?U64} | _] = Operands, #{type := ?S64}) ->
    [Array, Low, High] = [numbers(Operand) || Operand <- Operands],
    Raised = map(select, [map(less, [Array, Low]), cast(Low, ?U64), Array]),
    map(minimum, [Raised, High]);
compute(Name, [#{type := A}, #{type := B}] = Operands, #{type := ?S64})
  when Name =:= quotient orelse Name =:= remainder, A =:= ?U64 orelse B =:= ?U64 ->
    %% No type holds both, so their magnitudes are divided.
    [First, _] = Signs = [map(less, [numbers(Operand), opencl_node:constant(?U64, 0)]) || Operand <- Operands],
    Magnitude = map(Name, [cast(map(abs, [cast(numbers(Operand), opencl_rules:total(Type))]), ?U64)
                           || #{type := Type} = Operand <- Operands]),
    IsNegative = if Name =:= quotient -> map(logical_xor, Signs); true -> First end,
    map(select, [IsNegative, map(negate, [Magnitude]), Magnitude]);
compute(clip, [Value, Low, High], Result) ->
    compute_as(minimum, [compute_as(maximum, [as(Value, Result), as(Low, Result)]), as(High, Result)]);
compute(pow, [Base, Exponent], Result) ->
    power(as(Base, Result), Exponent, Result);
compute(atan2, Operands, #{storage := {c, _} = Type} = Result) ->
    opencl_node:call({special, atan2}, [as(Operand, Result) || Operand <- Operands], Type);
compute(erf_inv, [Value], Result) ->
    special(erf_inv, as(Value, Result));
compute(Name, Operands, _) when Name =:= logical_and; Name =:= logical_or; Name =:= logical_xor ->
    map(Name, lists:map(fun truth/1, Operands));
compute(Shift, [Value, Count], Result) when Shift =:= left_shift; Shift =:= right_shift ->
    #{type := Type} = Shifted = case Value of #{type := ?U64} -> numbers(Value); _ -> as(Value, Result) end,
    %% A kernel has room for few arguments, and a hash has many shifts.
    By = case {opencl_trace:mode(), opencl_tensor_value:number(Count)} of
        {traced, N} when is_integer(N), abs(N) < 64 ->
            opencl_node:broadcast(opencl_node:constant({s, 64}, N), map_get(shape, Count));
        _ ->
            numbers(Count)
    end,
    opencl_node:map({map, Shift}, [Shifted, By], Type);
compute(Name, [#{type := {_, Bits}} = Value], _) when Bits < 8, Name =:= population_count;
                                                      Bits < 8, Name =:= count_leading_zeros ->
    Byte = fun(N) -> opencl_node:constant({u, 8}, N) end,
    Counted = map(Name, [map(bitwise_and, [cast(numbers(Value), {u, 8}), Byte((1 bsl Bits) - 1)])]),
    if Name =:= population_count -> Counted; true -> map(subtract, [Counted, Byte(8 - Bits)]) end;
compute(Name, Operands, #{type := Type} = Result) ->
    %% These look at their operands as they are, so that converting one cannot change the outcome.
    case opencl_rules:is_comparison(Name) orelse lists:member(Name, [abs, real, imag, is_nan, is_infinity]) orelse
        opencl_type:is_integral(Type) andalso (Name =:= minimum orelse Name =:= maximum) of
        true -> map(Name, [numbers(Operand) || Operand <- Operands]);
        false -> compute_as(Name, [as(Operand, Result) || Operand <- Operands])
    end.

%% For operands that are in the result's working type.
-spec compute_as(atom(), [array(), ...]) -> array().
compute_as(Name, [#{type := {Kind, _}} = First | _] = Operands) ->
    case Kind =:= c andalso lists:member(Name, ?SPECIAL) of
        true -> special(Name, First);
        false -> map(Name, Operands)
    end.

-spec special(atom(), array()) -> array().
special(Name, #{type := Type} = Array) -> opencl_node:call({special, Name}, [Array], Type).

-spec truth(value()) -> array().
truth(Value) ->
    case numbers(Value) of
        #{type := {c, _} = Type} = Array -> map(not_equal, [Array, opencl_node:constant(Type, 0)]);
        Array -> Array
    end.

%% Squares and cubes are everywhere in Nx programs, and a product is many times quicker than `pow'.
-spec power(array(), value(), template()) -> array().
power(#{type := {Kind, _} = Type} = Base, Exponent, #{shape := Shape} = Result) ->
    opencl_node:broadcast(case opencl_tensor_value:number(Exponent) of
        N when N == 1 -> Base;
        N when N == 2 -> map(multiply, [Base, Base]);
        N when N == 3 -> map(multiply, [map(multiply, [Base, Base]), Base]);
        N when N == -1, Kind =:= f -> map(divide, [opencl_node:constant(Type, 1), Base]);
        _ -> map(pow, [Base, as(Exponent, Result)])
    end, Shape).

%% The result, if it is of integers that the host knows. That is enough to follow the counter of a loop.
-spec fold(term(), [value() | unknown], template()) -> value() | unknown.
fold(Name, Operands, #{type := Type} = Result) ->
    Numbers = [opencl_tensor_value:number(Operand) || Operand <- Operands],
    case opencl_type:is_integral(Type) andalso lists:all(fun is_integer/1, Numbers) andalso on_host(Name, Numbers) of
        false -> unknown;
        N -> Result#{data => opencl_tensor_type:from_integer(N, Type)}
    end.

-spec on_host(term(), [integer()]) -> integer() | false.
on_host(as_type, [A]) -> A;
on_host(add, [A, B]) -> A + B;
on_host(subtract, [A, B]) -> A - B;
on_host(multiply, [A, B]) -> A * B;
on_host(less, [A, B]) -> flag(A < B);
on_host(less_equal, [A, B]) -> flag(A =< B);
on_host(greater, [A, B]) -> flag(A > B);
on_host(greater_equal, [A, B]) -> flag(A >= B);
on_host(_, _) -> false.

-spec flag(boolean()) -> 0 | 1.
flag(true) -> 1;
flag(false) -> 0.
