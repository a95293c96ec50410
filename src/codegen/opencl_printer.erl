%% @private
%% The one printer of the typed IR as OpenCL C.
-module(opencl_printer).

-export([definition/1, head/2, statements/1, declaration/2, name/1]).

%% How tightly each operator binds. C's own order among the bitwise operators is not worth a reader's trust.
-define(LEVELS, #{<<"||">> => 1, <<"&&">> => 2, <<"==">> => 3, <<"!=">> => 3, <<"<">> => 3, <<"<=">> => 3,
                  <<">">> => 3, <<">=">> => 3, <<"&">> => 4, <<"|">> => 4, <<"^">> => 4, <<"<<">> => 4, <<">>">> => 4,
                  <<"+">> => 5, <<"-">> => 5, <<"*">> => 6, <<"/">> => 6, <<"%">> => 6}).
-define(ADDITIVE, 5).
-define(UNARY, 7).
-define(TIGHTEST, 8).
-define(F32_OVERFLOW, 3.4028235677973366e38).

%% For a function whose body is IR.
-spec definition(opencl_ir:definition()) -> iodata().
definition(#{body := Body} = Function) -> [head(Function, fun name/1), " {\n", statements(Body), "}\n"].

-spec head(opencl_ir:definition(), fun((opencl_ir:name()) -> iodata())) -> iodata().
head(#{name := Name, returns := Returns, parameters := Parameters, body := Body}, Naming) ->
    Declarations = [[declaration(Kind, Body), Naming(Own)] || {Own, Kind} <- Parameters],
    [opencl_type:c_name(Returns), " ", Name, "(", lists:join(", ", Declarations ++ ["void" || Parameters =:= []]), ")"].

%% As it stands before the name of a parameter. To a user's C, an array of f16 is one of `half'.
-spec declaration({value | read | write | fresh | local, opencl_ir:type()}, opencl_ir:body()) -> iodata().
declaration({value, Type}, _) ->
    [opencl_type:c_name(Type), " "];
declaration({fresh, Type}, Body) ->
    [declaration({write, Type}, Body), "restrict "];
declaration({Access, Type}, Body) ->
    [map_get(Access, #{read => "global const ", write => "global ", local => "local "}),
     if Type =:= {f, 16}, is_tuple(Body) -> "half"; true -> opencl_type:c_name(Type) end, " *"].

-spec name(opencl_ir:name() | opencl_ir:callee()) -> iodata().
name(Number) when is_integer(Number) -> [$v, integer_to_binary(Number)];
name({_, Name, Type}) -> ["ocl_", atom_to_binary(Name), "_", atom_to_binary(opencl_type:name(Type))];
name(Text) -> Text.

-spec statements([opencl_ir:statement()]) -> iodata().
statements(Statements) -> lines(Statements, <<"  ">>).

-spec lines([opencl_ir:statement()], binary()) -> iodata().
lines([{declare, Variable}, {assign, Variable, Code} | Rest], Indent) ->
    [Indent, initialised(Variable, Code), "\n" | lines(Rest, Indent)];
lines([Statement | Rest], Indent) ->
    [Indent, statement(Statement, Indent), "\n" | lines(Rest, Indent)];
lines([], _) ->
    [].

-spec block([opencl_ir:statement()], binary()) -> iodata().
block(Statements, Indent) -> ["{\n", lines(Statements, <<Indent/binary, "  ">>), Indent, "}"].

-spec initialised(opencl_ir:expression(), opencl_ir:expression()) -> iodata().
initialised({variable, Type, Name}, Code) -> [opencl_type:c_name(Type), " ", name(Name), " = ", print(Code), ";"].

-spec statement(opencl_ir:statement(), binary()) -> iodata().
statement({constant, Variable, Code}, _) -> ["const ", initialised(Variable, Code)];
statement({carried, Variable, Code}, _) -> ["OCL_CARRIED ", initialised(Variable, Code)];
statement({declare, {variable, Type, Name}}, _) -> [opencl_type:c_name(Type), " ", name(Name), ";"];
statement({array, Type, Name, Length, Elements}, _) ->
    [["const " || length(Elements) =:= Length], opencl_type:c_name(Type), " ", name(Name), "[",
     integer_to_binary(Length), "] = {", if Elements =:= [] -> "0"; true -> list(Elements) end, "};"];
statement({assign, Place, Code}, _) -> [print(Place), " = ", print(Code), ";"];
statement({do, Code}, _) -> [print(Code), ";"];
statement({return, Code}, _) -> ["return ", print(Code), ";"];
statement({comment, Text}, _) ->
    ["// ", [C || <<C>> <= Text, C >= $a andalso C =< $z orelse C >= $A andalso C =< $Z orelse
                                 C >= $/ andalso C =< $9 orelse C =:= $_]];
statement({break}, _) -> "break;";
statement({barrier}, _) -> "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
statement({while, Condition, Body}, Indent) -> ["while (", print(Condition), ") ", block(Body, Indent)];
statement({unrolled, Loop}, Indent) -> ["#pragma unroll\n", Indent, statement(Loop, Indent)];
statement({for, Variable, First, Condition, Step, Body}, Indent) ->
    ["for (", initialised(Variable, First), " ", print(Condition), "; ", print(Variable), " += ", print(Step), ") ",
     block(Body, Indent)];
statement({branch, Condition, Yes, No}, Indent) ->
    Otherwise = case No of
        [] -> [];
        [{branch, _, _, _} = Next] -> [" else ", statement(Next, Indent)];
        _ -> [" else ", block(No, Indent)]
    end,
    ["if (", print(Condition), ") ", block(Yes, Indent), Otherwise].

-spec list([opencl_ir:expression()]) -> iodata().
list(Codes) -> lists:join(", ", [print(Code) || Code <- Codes]).

-spec print(opencl_ir:expression()) -> iodata().
print(Code) -> print(Code, 0).

%% In parentheses if it binds less tightly than `Least'.
-spec print(opencl_ir:expression(), non_neg_integer()) -> iodata().
print(Code, Least) ->
    case expression(Code) of
        {Text, Level} when Level < Least -> ["(", Text, ")"];
        {Text, _} -> Text
    end.

-spec expression(opencl_ir:expression()) -> {iodata(), non_neg_integer()}.
expression({variable, _, Name}) -> {name(Name), ?TIGHTEST};
expression({call, _, Callee, Codes}) -> {[name(Callee), "(", list(Codes), ")"], ?TIGHTEST};
expression({load, _, Pointer, Index}) -> {[name(Pointer), "[", print(Index), "]"], ?TIGHTEST};
expression({address, _, Pointer, {literal, _, 0}}) -> {name(Pointer), ?TIGHTEST};
expression({address, Type, Pointer, Index}) -> {["&", print({load, Type, Pointer, Index})], ?UNARY};
expression({part, _, Which, Code}) -> {[print(Code, ?TIGHTEST), ".", atom_to_binary(Which)], ?TIGHTEST};
expression({complex, Type, Re, Im}) -> {["(", opencl_type:c_name(Type), ")(", list([Re, Im]), ")"], ?UNARY};
expression({prefix, _, Operator, Code}) -> {[Operator, print(Code, ?TIGHTEST)], ?UNARY};
expression({cast, Type, Code}) -> {["(", opencl_type:c_name(Type), ") ", print(Code, ?UNARY)], ?UNARY};
expression({select, _, Condition, Yes, No}) -> {[print(Condition, 1), " ? ", print(Yes, 1), " : ", print(No)], 0};
expression({infix, _, Operator, Left, Right}) ->
    Level = map_get(Operator, ?LEVELS),
    {OfLeft, OfRight} = if Level =:= 3; Level =:= 4 -> {?ADDITIVE, ?ADDITIVE}; true -> {Level, Level + 1} end,
    {[print(Left, OfLeft), " ", Operator, " ", print(Right, OfRight)], Level};
expression({literal, {c, _} = Type, Value}) ->
    {Re, Im} = if is_tuple(Value) -> Value; true -> {Value, 0} end,
    expression({complex, Type, {literal, opencl_type:real(Type), Re}, {literal, opencl_type:real(Type), Im}});
expression({literal, Type, Value}) ->
    case iolist_to_binary(literal(Type, Value)) of
        <<First, _/binary>> = Text when First =:= $-; First =:= $( -> {Text, ?UNARY};
        Text -> {Text, ?TIGHTEST}
    end.

-spec literal(opencl_ir:type(), term()) -> iodata().
literal(bool, Value) -> atom_to_binary(Value);
literal({s, 64}, -16#8000000000000000) -> "LONG_MIN";
literal({s, 64}, N) -> [integer_to_binary(N), "L"];
literal({u, 64}, N) -> [integer_to_binary(N), "UL"];
literal({s, 32}, -16#80000000) -> "INT_MIN";
literal({s, 32}, N) -> integer_to_binary(N);
literal({u, 32}, N) -> [integer_to_binary(N), "U"];
literal({Kind, _} = Type, N) when Kind =:= s; Kind =:= u -> ["(", opencl_type:c_name(Type), ") ", integer_to_binary(N)];
literal({_, 16} = Type, Value) ->
    <<Bits:16/native>> = opencl_values:encode("a constant", Type, Value),
    literal({u, 16}, Bits);
literal({f, 64}, Special) when is_atom(Special) -> ["(double) ", literal({f, 32}, Special)];
literal({f, 64}, N) -> float_to_binary(float(N), [short]);
literal(_, nan) -> "NAN";
literal(_, N) when N =:= infinity; is_number(N), N >= ?F32_OVERFLOW -> "INFINITY";
literal(_, N) when N =:= neg_infinity; N =< -?F32_OVERFLOW -> "-INFINITY";
literal(_, N) when is_integer(N) -> [integer_to_binary(N), ".0f"];
literal(_, N) -> [float_to_binary(N, [short]), "f"].
