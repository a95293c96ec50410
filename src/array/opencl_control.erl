%% @private
%% Branches and loops on values that the device holds. Their functions are traced, each into a graph of its own.
%% Outside a traced function, the whole call is traced and run. A graph can also stop for a function of the host.
-module(opencl_control).

-export([branch/3, while/3, host/3]).

-type array() :: opencl_array:t().
%% What a leaf of a state or a result is.
-type kind() :: {array | number, opencl_type:t(), opencl_shape:t()}.

-spec branch(term(), term(), term()) -> term().
branch(Condition, Yes, No) when is_function(Yes, 0), is_function(No, 0) ->
    case opencl_trace:mode() of
        traced -> traced_branch(flag(Condition), Yes, No, none);
        _ -> opencl_jit:once(fun(Own) -> branch(Own, Yes, No) end, [Condition])
    end;
branch(_, Yes, No) ->
    opencl_error:invalid("each branch", "a function of no arguments", if is_function(Yes, 0) -> No; true -> Yes end).

%% If the two give different types, they are traced again in those in which these meet.
-spec traced_branch(array(), function(), function(), [kind()] | none) -> term().
traced_branch(Flag, Yes, No, Wanted) ->
    [{Skeleton, OfYes, {YesGraph, YesInputs}}, {Other, OfNo, {NoGraph, NoInputs}}] =
        [opencl_trace:nested(fun() ->
             {Own, Leaves} = opencl_tree:flatten(opencl_scope:tracing(Fun)),
             Kinds = if Wanted =:= none -> lists:map(fun kind/1, Leaves); true -> Wanted end,
             {Own, Kinds, close(lists:zipwith(fun as/2, Leaves, Kinds))}
         end) || Fun <- [Yes, No]],
    Skeleton =:= Other orelse differ("both branches must give the same tuples, maps and atoms"),
    case lists:zipwith(fun(A, B) -> meet(A, B, "one branch gives ~ts, and the other ~ts") end, OfYes, OfNo) of
        Kinds when Wanted =/= none; Kinds =:= OfYes, Kinds =:= OfNo ->
            Node = control({branch, YesGraph, NoGraph}, [Flag | YesInputs ++ NoInputs], [YesGraph, NoGraph]),
            opencl_tree:rebuild(Skeleton, [result(Node, Number, Kind) || {Number, Kind} <- lists:enumerate(Kinds)]);
        Kinds ->
            traced_branch(Flag, Yes, No, Kinds)
    end.

-spec while(term(), term(), term()) -> term().
while(State, Condition, Body) when is_function(Condition, 1), is_function(Body, 1) ->
    case opencl_trace:mode() of
        traced ->
            {Skeleton, Leaves} = opencl_tree:flatten(State),
            traced_while(Skeleton, Leaves, lists:map(fun kind/1, Leaves), Condition, Body);
        _ ->
            opencl_jit:once(fun(Own) -> while(Own, Condition, Body) end, [State])
    end;
while(_, Condition, Body) ->
    opencl_error:invalid("the condition and the body", "functions of the state",
                         if is_function(Condition, 1) -> Body; true -> Condition end).

%% A round is the body and then the condition, so that the host waits once for each. The state's types widen until a
%% round no longer changes them: 0 may turn out to be a float.
-spec traced_while(opencl_tree:skeleton(), [term()], [kind()], function(), function()) -> term().
traced_while(Skeleton, Leaves, Kinds, Condition, Body) ->
    Call = fun(Fun, Arrays) ->
        opencl_scope:tracing(fun() -> Fun(opencl_tree:rebuild(Skeleton, lists:zipwith(fun shown/2, Arrays, Kinds))) end)
    end,
    GoesOn = fun(Arrays) -> loop_flag(Call(Condition, Arrays)) end,
    Round = opencl_trace:nested(fun() ->
        Old = [opencl_trace:input(#{type => Type, shape => Shape}, whole) || {_, Type, Shape} <- Kinds],
        {Own, Next} = opencl_tree:flatten(Call(Body, Old)),
        Own =:= Skeleton orelse differ("the body must give a state with the tuples, maps and atoms of the first"),
        Meet = fun(Kind, Leaf) -> meet(Kind, kind(Leaf), "the state has ~ts, but the body gives ~ts") end,
        case lists:zipwith(Meet, Kinds, Next) of
            Kinds ->
                New = lists:zipwith(fun as/2, Next, Kinds),
                Changed = [Position || {Position, {Before, After}} <- lists:enumerate(lists:zip(Old, New)),
                                       opencl_trace:id(Before) =/= opencl_trace:id(After)],
                {Changed, close([GoesOn(New) | [lists:nth(Position, New) || Position <- Changed]])};
            Wider ->
                {wider, Wider}
        end
    end),
    case Round of
        {wider, Wider} ->
            traced_while(Skeleton, Leaves, Wider, Condition, Body);
        {Changed, {Graph, Captured}} ->
            First = lists:zipwith(fun as/2, Leaves, Kinds),
            Inputs = [GoesOn(First) | First ++ Captured],
            Node = control({while, Graph, Changed}, Inputs, [Graph]),
            Numbers = maps:from_list([{Position, Number} || {Number, Position} <- lists:enumerate(Changed)]),
            Last = [case {Numbers, kind(Leaf)} of
                        {#{Position := Number}, _} -> result(Node, Number, Kind);
                        {_, Kind} -> Leaf;
                        _ -> shown(Array, Kind)
                    end || {Position, {Leaf, Array, Kind}} <- lists:enumerate(lists:zip3(Leaves, First, Kinds))],
            opencl_tree:rebuild(Skeleton, Last)
    end.

%% While tracing, has each run call `Call' with these arrays, its queue and its numbers, in its turn. That gives whole
%% arrays of these types and shapes.
-spec host(opencl_plan:call(), [array()], [{opencl_type:t(), opencl_shape:t()}]) -> [array()].
host(Call, Arrays, Outputs) ->
    Described = [{Type, Shape} || #{type := Type, shape := Shape} <- Arrays],
    Node = opencl_trace:add_anew({host, {Call, Described}, length(Outputs)}, Arrays, {u, 8}, {}),
    opencl_trace:effect(Node),
    [result(Node, Number, {array, Type, Shape}) || {Number, {Type, Shape}} <- lists:enumerate(Outputs)].

%% One that has an effect inside runs even if nothing uses its results.
-spec control(opencl_lowering:operation(), [array()], [opencl_trace:graph()]) -> array().
control(Operation, Inputs, Graphs) ->
    case lists:all(fun(#{effects := Effects}) -> Effects =:= [] end, Graphs) of
        true -> opencl_trace:add(Operation, Inputs, {u, 8}, {});
        false -> Node = opencl_trace:add_anew(Operation, Inputs, {u, 8}, {}), opencl_trace:effect(Node), Node
    end.

%% The nested trace's graph, and what it takes from the outer one.
-spec close([array()]) -> {opencl_trace:graph(), [array()]}.
close(Results) -> Graph = opencl_trace:graph(Results, shared), {Graph, opencl_trace:inputs()}.

%% A constant would mean no round or no end, and comes from comparing a placeholder as a term.
-spec loop_flag(term()) -> array().
loop_flag(Boolean) when is_boolean(Boolean) ->
    opencl_error:fail(untraceable, "the loop's condition is ~w whatever its state, whose numbers are placeholders "
                      "that < and == do not see into: use less, greater or equal", [Boolean]);
loop_flag(Term) ->
    flag(Term).

-spec flag(term()) -> array().
flag(Boolean) when is_boolean(Boolean) ->
    opencl_node:constant({u, 8}, if Boolean -> 1; true -> 0 end);
flag(Term) ->
    {_, Type, Shape} = Kind = kind(Term),
    opencl_shape:count(Shape) =:= 1 orelse opencl_error:fail(
        invalid_argument, "a condition must be one number, but has the shape ~ts; see any and all",
        [opencl_shape:format(Shape)]),
    opencl_node:reshape(opencl_node:map(not_equal, [as(Term, Kind), opencl_node:constant(Type, 0)]), {}).

-spec kind(term()) -> kind().
kind(Term) ->
    case opencl_inputs:value("a value", Term) of
        {number, {device, #{type := {u, 64} = Type}}} -> {number, Type, {}};
        {number, Number} -> {number, opencl_number:own_type(Number), {}};
        {array, #{type := Type, shape := Shape}} -> {array, Type, Shape};
        _ -> opencl_error:invalid("a value", "an array or a number", Term)
    end.

%% A float yields to an array of floats. An integer yields to u64, since no type holds both and a number is checked.
-spec meet(kind(), kind(), string()) -> kind().
meet({KindA, A, Shape}, {KindB, B, Shape}, _) ->
    Merged = opencl_rules:merge(A, B),
    IsAlike = opencl_type:is_float(A) andalso opencl_type:is_float(B),
    case {KindA, KindB} of
        {number, array} when IsAlike -> {array, B, Shape};
        {array, number} when IsAlike -> {array, A, Shape};
        {number, _} when A =:= {s, 64}, B =:= {u, 64} -> {KindB, B, Shape};
        {_, number} when A =:= {u, 64}, B =:= {s, 64} -> {KindA, A, Shape};
        {number, number} -> {number, Merged, Shape};
        _ -> {array, Merged, Shape}
    end;
meet({_, _, A}, {_, _, B}, Format) ->
    differ(io_lib:format(Format, [["the shape ", opencl_shape:format(Shape)] || Shape <- [A, B]])).

-spec differ(unicode:chardata()) -> no_return().
differ(Why) -> opencl_error:fail(invalid_argument, "~ts", [Why]).

-spec as(term(), kind()) -> array().
as(Term, {_, Type, _}) ->
    Value = opencl_inputs:as("a value", opencl_inputs:value("a value", Term), Type),
    opencl_trace:import(opencl_node:cast(Value, Type)).

%% As the user's function sees it.
-spec shown(array(), kind()) -> array().
shown(Array, {number, _, _}) -> opencl_trace:as_number(Array);
shown(Array, _) -> Array.

-spec result(array(), pos_integer(), kind()) -> array().
result(Node, Number, {_, Type, Shape} = Kind) -> shown(opencl_trace:add({result, Number}, [Node], Type, Shape), Kind).
