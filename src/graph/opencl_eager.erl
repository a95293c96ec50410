%% @private
%% Runs an array function at once. It is traced on every call, which is little more than its checks, and the plan of
%% its graph is kept on the queue.
-module(opencl_eager).

-export([call/1, apart/1, evaluate/1, verify/2, require/1]).

%% A plan is for one set of shapes, so plans have a table of their own.
-define(PLANS, 1024).

%% `Fun' gives an array, a number or a pair of arrays, traced or not. Inside another trace, it only adds to that.
-spec call(fun(() -> term())) -> term().
call(Fun) ->
    case opencl_trace:mode() of
        none -> apart(Fun);
        _ -> Fun()
    end.

%% The same in a trace of its own, so that it runs now.
-spec apart(fun(() -> term())) -> term().
apart(Fun) -> opencl_trace:run(eager, fun() -> finish(Fun()) end).

-spec finish(term()) -> term().
finish({#{} = A, #{} = B}) -> list_to_tuple(evaluate([A, B]));
finish(Result) -> hd(evaluate([Result])).

%% Runs the eager trace so far, and gives the terms with values in place of those that are traced.
-spec evaluate([term()]) -> [term()].
evaluate(Terms) ->
    Traced = [{if is_tuple(What) -> number; true -> array end, opencl_trace:check("the result", Term)}
              || #{ref := {traced, _, What}} = Term <- Terms],
    case opencl_trace:graph([Array || {_, Array} <- Traced]) of
        #{results := [], effects := []} ->
            Terms;
        #{nodes := Nodes, results := Results, effects := Effects, numbers := Numbers} = Graph ->
            Queue = opencl_trace:queue(),
            Plan = opencl_target:memo(Queue, plans, ?PLANS, {Nodes, Results, Effects}, fun() ->
                opencl_plan:load(Queue, opencl_plan:new(Queue, Graph#{numbers := []}))
            end),
            Buffers = opencl_run:run(Plan#{numbers := Numbers}, Queue, opencl_trace:inputs(), {}),
            fill(Terms, [opencl_run:result({Kind, Type, Shape}, Buffer, Queue)
                         || {{Kind, #{type := Type, shape := Shape}}, Buffer} <- lists:zip(Traced, Buffers)])
    end.

-spec fill([term()], [term()]) -> [term()].
fill([#{ref := {traced, _, _}} | Terms], [Value | Values]) -> [Value | fill(Terms, Values)];
fill([Term | Terms], Values) -> [Term | fill(Terms, Values)];
fill([], []) -> [].

%% Has `Check' called with the values of these arrays: now, or else at the end of each run of the traced function.
-spec verify([opencl_array:t()], fun(([opencl_array:t()]) -> term())) -> ok.
verify(Arrays, Check) ->
    case opencl_trace:mode() of
        eager -> _ = Check(evaluate(Arrays)), ok;
        traced -> opencl_trace:verify(Arrays, Check)
    end.

%% Refuses a call that cannot be part of a graph, and says why.
-spec require(unicode:chardata()) -> ok.
require(Why) ->
    opencl_trace:mode() =:= traced andalso opencl_scope:refuse_while_tracing(Why),
    ok.
