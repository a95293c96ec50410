%% @private
%% Arithmetic and comparisons, element by element.
-module(opencl_arithmetic).

-export([apply/3, select/4, as_type/3, copy/2, formula/2, check_ordered/2]).

-compile({no_auto_import, [apply/3]}).

-define(COMPARISONS, #{equal => "==", not_equal => "!=", less => "<", less_equal => "<=", greater => ">",
                       greater_equal => ">="}).

-spec apply(atom(), [term()], term()) -> opencl_array:t().
apply(Operation, Terms, Options) ->
    Named = named(lists:sublist([a, b], length(Terms)), Terms),
    Common = opencl_inputs:common_type(Named),
    Work = case Operation =:= divide andalso opencl_type:is_integral(Common) of true -> {f, 32}; false -> Common end,
    Type = case {Operation, Work} of
        _ when is_map_key(Operation, ?COMPARISONS) -> {u, 8};
        {abs, {c, Bits}} -> {f, Bits div 2};
        _ -> Work
    end,
    #{queue := Queue} = Result = result(Named, Type, Options),
    opencl_target:check_type(Queue, Work),
    case is_map_key(Operation, ?COMPARISONS) andalso Work =:= {s, 64} andalso
        [Name || {Name, Value} <- Named, is_u64(Value)] of
        [Unsigned] -> compare_signs(Operation, Named, Unsigned, Result);
        _ -> opencl_map:own(Result, value, [{Name, operand(Name, Value, Work)} || {Name, Value} <- Named],
                            formula(Operation, Work))
    end.

-spec named([atom()], [term()]) -> opencl_inputs:named().
named(Names, Terms) -> [{Name, opencl_inputs:value(Name, Term)} || {Name, Term} <- lists:zip(Names, Terms)].

-spec result([{atom() | string(), tuple()}], opencl_type:t(), term()) -> opencl_map:result().
result(Named, Type, Options) ->
    {Queue, Shape} = opencl_inputs:frame(Named, []),
    opencl_map:result(#{queue => Queue, type => Type, shape => Shape},
                      opencl_options:parse(Options, #{into => undefined})).

-spec operand(atom(), tuple(), opencl_type:t()) -> opencl_operands:operand().
operand(_, {_, #{} = Array}, Work) ->
    {element, Array, Work};
operand(Name, {typed, Type, Number}, Work) ->
    _ = opencl_values:encode(Name, Type, opencl_values:current(Number)),
    operand(Name, {number, Number}, Work);
operand(Name, {number, Number}, Work) ->
    opencl_operands:scalar(Name, Work, Number);
operand(Name, _, _) ->
    opencl_inputs:refuse_local(Name).

-spec is_u64(tuple()) -> boolean().
is_u64({_, #{type := Type}}) -> Type =:= {u, 64};
is_u64({number, Number}) -> opencl_values:current(Number) >= 1 bsl 63;
is_u64({_, Type, _}) -> Type =:= {u, 64}.

%% No type holds both u64 and a negative number.
-spec compare_signs(atom(), opencl_inputs:named(), a | b, opencl_map:result()) -> opencl_array:t().
compare_signs(Operation, Named, Unsigned, Result) ->
    Operator = map_get(Operation, ?COMPARISONS),
    Text = case Unsigned of
        a -> ["b < 0 ? 1 ", Operator, " 0 : a ", Operator, " (ulong) b"];
        b -> ["a < 0 ? 0 ", Operator, " 1 : (ulong) a ", Operator, " b"]
    end,
    Operands = [{Name, operand(Name, Value, if Name =:= Unsigned -> {u, 64}; true -> {s, 64} end)}
                || {Name, Value} <- Named],
    opencl_map:own(Result, value, Operands, Text).

-spec select(term(), term(), term(), term()) -> opencl_array:t().
select(Mask, IfTrue, IfFalse, Options) ->
    #{type := MaskType} = Array = opencl_storage:check("the mask", Mask),
    check_ordered("a mask", MaskType),
    Named = named([a, b], [IfTrue, IfFalse]),
    Type = opencl_inputs:common_type(Named),
    Operands = [{mask, opencl_operands:element(Array)} | [{Name, operand(Name, Value, Type)}
                                                          || {Name, Value} <- Named]],
    opencl_map:own(result([{mask, {array, Array}} | Named], Type, Options), value, Operands, "mask != 0 ? a : b").

-spec as_type(term(), term(), term()) -> opencl_array:t().
as_type(Term, Type, Options) ->
    Array = opencl_storage:check("the input", Term),
    opencl_map:copy(Array, result([{x, {array, Array}}], opencl_type:parse(Type), Options)).

-spec copy(term(), term()) -> opencl_array:t().
copy(Term, Options) ->
    #{type := Type} = Array = opencl_storage:check("the input", Term),
    #{into := Into} = opencl_options:parse(Options, #{into => undefined}),
    Named = [{"the input", {array, Array}} | [{into, {array, opencl_storage:check(into, Into)}} || Into =/= undefined]],
    opencl_map:copy(Array, result(Named, Type, Options)).

-spec check_ordered(atom() | string(), opencl_type:t()) -> ok.
check_ordered(What, {c, _} = Type) ->
    opencl_error:fail(invalid_argument, "~ts needs real numbers, and ~ts is complex", [What, opencl_type:name(Type)]);
check_ordered(_, _) ->
    ok.

%% In terms of `a' and `b', which both have the type.
-spec formula(atom(), opencl_type:t()) -> iodata().
formula(Operation, {c, _} = Type) ->
    Prefix = atom_to_binary(opencl_type:name(Type)),
    case Operation of
        multiply -> [Prefix, "_mul(a, b)"];
        divide -> [Prefix, "_div(a, b)"];
        abs -> [Prefix, "_abs(a)"];
        equal -> "all(a == b)";
        not_equal -> "any(a != b)";
        _ when Operation =:= add; Operation =:= subtract; Operation =:= negate -> formula(Operation, {f, 32});
        _ -> check_ordered(Operation, Type), []
    end;
formula(Operation, _) when is_map_key(Operation, ?COMPARISONS) ->
    ["a ", map_get(Operation, ?COMPARISONS), " b"];
formula(Operation, {f, _}) ->
    case Operation of
        add -> "a + b";
        subtract -> "a - b";
        multiply -> "a * b";
        divide -> "a / b";
        remainder -> "fmod(a, b)";
        pow -> "pow(a, b)";
        negate -> "-a";
        abs -> "fabs(a)";
        minimum -> "(a < b) | (a != a) ? a : b";
        maximum -> "(a > b) | (a != a) ? a : b";
        quotient -> opencl_error:fail(invalid_argument, "quotient needs integers; use divide for floats", [])
    end;
formula(Operation, {Sign, _} = Type) ->
    Word = opencl_type:c_name(opencl_type:wrapping(Type)),
    Wrapping = ["(", Word, ") a"],
    %% A CPU traps on a division by zero, and on the least number divided by -1.
    Unless = fun(ByMinusOne) -> ["b == 0 ? 0 : ", [["b == -1 ? ", ByMinusOne, " : "] || Sign =:= s]] end,
    case Operation of
        add -> [Wrapping, " + b"];
        subtract -> [Wrapping, " - b"];
        multiply -> [Wrapping, " * b"];
        quotient -> [Unless(["-", Wrapping]), "a / b"];
        remainder -> [Unless("0"), "a % b"];
        pow -> ["if (b < 0) return a == 1 || a == -1 ? (b % 2 ? a : 1) : 0;\n",
                Word, " power = 1, square = a;\n",
                "for (; b > 0; b /= 2, square *= square) power *= b % 2 ? square : 1;\nreturn power;"];
        negate -> ["-", Wrapping];
        abs -> ["a < 0 ? -", Wrapping, " : a"];
        minimum -> "a < b ? a : b";
        maximum -> "a > b ? a : b"
    end.
