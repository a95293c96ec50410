%% @private
%% Runs an array function at once. It is traced on every call, which is little more than its checks, and the plan of
%% its graph is kept on the queue.
-module(opencl_eager).

-export([call/1, call/3, apart/1, evaluate/1, verify/2, require/1]).

%% A plan is for one set of shapes, so plans have a table of their own.
-define(PLANS, 1024).

%% `Fun' gives an array, a number or a pair of arrays, traced or not. Inside another trace, it only adds to that.
-spec call(fun(() -> term())) -> term().
call(Fun) ->
    case opencl_trace:mode() of
        none -> apart(Fun);
        _ -> Fun()
    end.

%% The same for a function that makes one array of these terms, and depends on nothing else but its `Name'. Tracing
%% takes longer than a small kernel does, so for whole arrays its plan is kept under their types and shapes.
-spec call(term(), [term()], fun(() -> opencl_array:t())) -> opencl_array:t().
call(Name, [#{queue := #{ref := Where} = Queue} | _] = Arrays, Fun) ->
    Kinds = [{Type, Shape, Ref =:= map_get(ref, hd(Arrays))}
             || #{ref := {mem_t, _, _} = Ref, type := Type, shape := Shape, queue := #{ref := Own}} <- Arrays,
                Own =:= Where],
    case opencl_trace:mode() =:= none andalso length(Kinds) =:= length(Arrays) andalso length(Kinds) =< 2 andalso
        lists:all(fun opencl_storage:is_sound/1, Arrays) of
        true -> shortcut(Queue, {Name, Kinds}, Arrays, Fun);
        false -> call(Fun)
    end;
call(_, _, Fun) ->
    call(Fun).

-spec shortcut(opencl_queue:t(), term(), [opencl_array:t()], fun(() -> opencl_array:t())) -> opencl_array:t().
shortcut(Queue, Key, Arrays, Fun) ->
    Compile = fun() ->
        opencl_trace:run(eager, fun() ->
            #{type := Type, shape := Shape} = Result = Fun(),
            Plan = opencl_plan:compile(Queue, opencl_trace:graph([Result])),
            Positions = [hd([Position || {Position, #{ref := Own}} <- lists:enumerate(Arrays), Own =:= Ref])
                         || #{ref := Ref} <- opencl_trace:inputs()],
            {Plan, Positions, Type, Shape}
        end)
    end,
    {Plan, Positions, Type, Shape} = opencl_target:memo(Queue, plans, ?PLANS, Key, Compile),
    [Buffer] = opencl_run:run(Plan, Queue, [lists:nth(Position, Arrays) || Position <- Positions], {}),
    opencl_storage:whole(Buffer, Queue, Type, Shape).

%% Calls `Fun' in a trace of its own, so that it runs now.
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
                opencl_plan:compile(Queue, Graph#{numbers := []})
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
