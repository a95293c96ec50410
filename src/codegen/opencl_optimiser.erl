%% @private
%% Rewrites statements to run faster, with the same results. Elixir kernels count in 64-bit integers where C would use
%% `int', and these rewrites remove the cost of that.
-module(opencl_optimiser).

-export([run/1]).

%% The most nodes that a loop may have once it is unrolled.
-define(LARGEST_UNROLLED, 4000).
-define(IS_SMALL(N), (N >= 0 andalso N =< 16#1FFFFFFF)).
-define(S64, {s, 64}).

-spec run([opencl_ir:statement()]) -> [opencl_ir:statement()].
run(Statements) ->
    Counters = counters(opencl_ir:nodes(Statements)),
    opencl_ir:map(fun(Node) -> unroll(narrow(Node, Counters)) end, Statements).

%% Unrolls a short loop, so that the C compiler can fold the offsets and look-ups of its index.
-spec unroll(tuple()) -> tuple().
unroll({for, _, _, _, _, _} = Loop) ->
    case weight(Loop) =< ?LARGEST_UNROLLED andalso not opencl_ir:has_barrier(Loop) of
        true -> {unrolled, Loop};
        false -> Loop
    end;
unroll(Other) ->
    Other.

-spec weight(term()) -> non_neg_integer().
weight({for, _, {literal, _, First}, {infix, _, _, _, {literal, _, Last}}, {literal, _, Step}, Body}) when Step =/= 0 ->
    (abs((Last - First) div Step) + 1) * weight(Body);
weight(Loop) when element(1, Loop) =:= for; element(1, Loop) =:= while -> ?LARGEST_UNROLLED + 1;
weight({_, Bits}) when is_integer(Bits) -> 0;
weight(Tuple) when is_tuple(Tuple) -> 1 + weight(tuple_to_list(Tuple));
weight(List) when is_list(List) -> lists:sum([weight(Item) || Item <- List]);
weight(_) -> 0.

%% The variables that can be an `int': those that start small, and that a `while' loop raises by a small step up to a
%% small limit.
-spec counters([tuple()]) -> [opencl_ir:name()].
counters(Nodes) ->
    Constants = maps:from_list([{Variable, Code} || {constant, Variable, Code} <- Nodes]),
    [Name || {while, Condition, Body} <- Nodes,
             {infix, _, Below, {variable, ?S64, Name} = Variable, {literal, ?S64, Limit}} <- conjuncts(Condition),
             Below =:= <<"<">> orelse Below =:= <<"<=">>,
             [{literal, _, First}, Next] <- [[Code || {assign, Place, Code} <- Nodes, Place =:= Variable]],
             {call, _, {integer, add, _}, [Raised, {literal, _, Step}]} <- [maps:get(Next, Constants, Next)],
             Raised =:= Variable, ?IS_SMALL(Limit), ?IS_SMALL(First), ?IS_SMALL(Step),
             lists:member({assign, Variable, Next}, Body)].

-spec conjuncts(opencl_ir:expression()) -> [opencl_ir:expression()].
conjuncts({infix, _, <<"&&">>, Left, Right}) -> conjuncts(Left) ++ conjuncts(Right);
conjuncts(Condition) -> [Condition].

-spec narrow(tuple(), [opencl_ir:name()]) -> tuple().
narrow({variable, ?S64, Name} = Variable, Counters) ->
    case lists:member(Name, Counters) of true -> {cast, ?S64, {variable, {s, 32}, Name}}; false -> Variable end;
narrow({declare, {cast, _, Variable}}, _) -> {declare, Variable};
narrow({assign, {cast, _, Variable}, Code}, _) -> {assign, Variable, {cast, {s, 32}, Code}};
narrow(Other, _) -> Other.
