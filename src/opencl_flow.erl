%% @doc Orders work by the data that it touches, across queues and devices, so that you wire no events. It also records
%% commands and replays them. See docs/flows.md.
%%
%% A flow goes wherever a queue does, and what runs, waits or records here also takes a plain queue. A read waits for
%% the last write, and a write for earlier reads and writes; the rest may overlap, as these two products do:
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% {ok, Total} = opencl_flow:run(opencl_array:queue(X), fun(Flow) ->
%%     Joined = opencl_array:to_device(X, Flow),
%%     opencl_array:add(opencl_array:multiply(Joined, 10), opencl_array:multiply(Joined, 100))
%% end),
%% opencl_array:to_list(Total).
%% %=> [110, 220, 330]
%% '''
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Queue = opencl_queue:default(Device).
%% '''
-module(opencl_flow).

-export([new/1, new/2, run/2, run/3, on/2, task/2, task/3, token/0]).
-export([fence/1, sync/1, sync/2, finalize/1, time/2]).
-export([record/2, record/3, replay/1, replay/2, replay/3, to_dot/1, to_chrome_trace/1]).
-export_type([t/0, where/0, start/0, token/0, recording/0, inputs/0]).

-type t() :: #{ref := term(), context := opencl_context:t(), device := opencl_device:t(), atom() => term()}.
%% A flow, with the `device' that its commands run on and that device's `context'. {@link on/2} gives it for another
%% device.

-type where() :: t() | opencl_queue:t() | opencl_device:t().
%% Where commands can go: a flow, a queue, or a device for its default queue.

-type start() :: opencl_queue:t() | opencl_device:t() | [opencl_queue:t() | opencl_device:t()].
%% The queues that a flow starts from, one for each device. A device stands for its default queue.

-type token() :: #{id := pos_integer(), atom() => term()}.
%% What tasks can read and write to be ordered without sharing data. See {@link token/0}.

-type recording() :: #{ref := term(), result := term(), atom() => term()}.
%% Commands that are kept for {@link replay/3}. `result' is what the recorded function returned, and each replay fills
%% the arrays in it again.

-type inputs() :: [{atom(), term()}] | #{atom() => term()}.
%% The arrays, buffers and numbers of a recording that a replay can replace, by name: `#{x => X, k => 10}'.

%% @equiv new(Queues, #{})
-spec new(start()) -> opencl:result(t()).
new(Queues) -> new(Queues, #{}).

%% @doc Starts a flow that follows the work of these queues, and runs on their devices: by default on the first. End it
%% with {@link finalize/1}, or let {@link run/3} do both.
%%
%% Options:
%% <ul>
%% <li>`trace': whether it keeps its history for {@link to_dot/1} and {@link to_chrome_trace/1}, by default
%%   `false'.</li>
%% <li>`concurrency': how many commands may run at once on each device, by default 4.</li>
%% <li>`max_commands': how many may wait behind each of those before callers are made to, by default 2048.</li>
%% <li>`owner': the process whose exit finalizes it, by default the caller.</li>
%% </ul>
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue, #{concurrency => 2}),
%% X = opencl_array:from_list([1, 2, 3], s32, #{queue => Flow}),
%% opencl_array:to_list(opencl_array:multiply(X, 10)).
%% %=> [10, 20, 30]
%% '''
-spec new(start(), opencl:options()) -> opencl:result(t()).
new(Queues, Options) ->
    opencl_error:catching(fun() -> {ok, opencl_flow_handle:new(Queues, Options)} end).

%% @equiv run(Queues, #{}, Fun)
-spec run(start(), fun((t()) -> Value)) -> opencl:result(Value).
run(Queues, Fun) -> run(Queues, #{}, Fun).

%% @doc Calls `Fun' with a new flow, and finalizes that even if `Fun' raises. It takes the options of {@link new/2}.
%%
%% It returns what `Fun' gives, with the arrays and buffers in that put back on their plain queues, or else the first
%% failure of the flow's work.
%%
%% ```
%% {ok, X} = opencl_flow:run(Queue, fun(Flow) -> opencl_array:iota(3, s32, #{queue => Flow}) end),
%% {opencl_array:to_list(X), opencl_array:queue(X) =:= Queue}.
%% %=> {[0, 1, 2], true}
%% '''
-spec run(start(), opencl:options(), fun((t()) -> Value)) -> opencl:result(Value).
run(Queues, Options, Fun) ->
    opencl_error:catching(fun() ->
        check_function(Fun, 1),
        Flow = opencl_flow_handle:new(Queues, Options),
        Value = try Fun(Flow) catch Class:Reason:Stack -> _ = finalize(Flow), erlang:raise(Class, Reason, Stack) end,
        case finalize(Flow) of
            {error, #{reason := Why}} = Error when Why =/= finalized -> Error;
            _ -> {ok, opencl_flow_memory:leave_all(Value, Flow)}
        end
    end).

%% @doc Returns the same flow, running commands on another of its devices. Give that device, its queue, or its index
%% from 0. A plain queue has only itself to offer. It raises on bad input.
%%
%% ```
%% {ok, Context} = opencl_context:new(Device),
%% {ok, Second} = opencl_queue:new(Context),
%% opencl_flow:run([Queue, Second], fun(Flow) ->
%%     X = opencl_array:from_list([1, 2, 3], s32, #{queue => Flow}),
%%     opencl_array:to_list(opencl_array:to_device(X, opencl_flow:on(Flow, 1)))
%% end).
%% %=> {ok, [1, 2, 3]}
%% '''
-spec on(where(), opencl_device:t() | opencl_queue:t() | non_neg_integer()) -> where().
on(Where, Device) ->
    OfQueue = fun(Queue) -> _ = is_integer(Device) orelse opencl_handle:to_queue(Device), Queue end,
    opencl_error:raising(fun() -> either(Where, fun(Flow) -> opencl_flow_handle:on(Flow, Device) end, OfQueue) end).

%% @equiv task(Where, #{}, Fun)
-spec task(where(), fun(() -> Value)) -> opencl:result(Value).
task(Where, Fun) -> task(Where, #{}, Fun).

%% @doc Calls `Fun' now, and makes one task of the commands that it gives to the flow. That names them, and says what
%% they touch where they cannot show it.
%%
%% It returns what `Fun' gives. If `Fun' raises, the task fails, and what follows it fails with `task_failed'.
%%
%% Options:
%% <ul>
%% <li>`name': what errors and traces call it.</li>
%% <li>`read', `write', `read_write': each an array, a buffer, an image or a token, or a list of them. `write' promises
%%   to set every element.</li>
%% <li>`wait_for': events that must complete first, by default none.</li>
%% </ul>
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue),
%% X = opencl_array:empty(3, s32, #{queue => Flow}),
%% Count = fun() -> opencl:parallel_for(3, "x[i] = i;", #{x => X}) end,
%% {ok, ok} = opencl_flow:task(Flow, #{name => "count", write => X}, Count),
%% opencl_array:to_list(X).
%% %=> [0, 1, 2]
%% '''
-spec task(where(), opencl:options(), fun(() -> Value)) -> opencl:result(Value).
task(Where, Options, Fun) ->
    opencl_error:catching(fun() ->
        check_function(Fun, 0),
        {ok, opencl_flow_task:run(opencl_handle:to_queue(Where), Options, Fun)}
    end).

%% @doc Returns something for tasks to read and write that holds no data, and so only orders them.
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue),
%% {ok, A} = opencl_buffer:new(Flow, 4),
%% {ok, B} = opencl_buffer:new(Flow, 4),
%% Turn = opencl_flow:token(),
%% {ok, {ok, First}} = opencl_flow:task(Flow, #{write => Turn}, fun() -> opencl_buffer:fill(A, <<1>>) end),
%% {ok, {ok, Second}} = opencl_flow:task(Flow, #{read => Turn}, fun() -> opencl_buffer:fill(B, <<2>>) end),
%% ok = opencl_event:await(Second),
%% opencl:info(First, execution_status).
%% %=> {ok, complete}
%% '''
-spec token() -> token().
token() -> opencl_flow_task:token().

%% @doc Returns an event that ends after everything so far, with the first failure if there was one. Later work on the
%% flow's plain queues waits for it, and the caller does not.
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue),
%% {ok, Buffer} = opencl_buffer:new(Queue, 2),
%% {ok, _} = opencl_buffer:fill(Buffer, <<7>>, #{queue => Flow}),
%% {ok, _} = opencl_flow:fence(Flow),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<7, 7>>}
%% '''
-spec fence(where()) -> opencl:result(opencl_event:t()).
fence(Where) ->
    OfFlow = fun(Flow) ->
        opencl_scope:check_not_recording(Flow, "fence"),
        opencl_command:event(opencl_call:run(fence, [Flow]))
    end,
    opencl_error:catching(fun() -> either(Where, OfFlow, fun opencl_queue:marker/1) end).

%% @equiv sync(Where, infinity)
-spec sync(where()) -> opencl:result().
sync(Where) -> sync(Where, infinity).

%% @doc Waits for everything so far, and returns the first failure if there was one. The flow goes on. After `Timeout'
%% milliseconds the error is `timeout'.
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue),
%% {ok, Buffer} = opencl_buffer:new(Flow, 2),
%% {ok, _} = opencl_buffer:fill(Buffer, <<7>>),
%% opencl_flow:sync(Flow, 5000).
%% %=> ok
%% '''
-spec sync(where(), timeout()) -> opencl:result().
sync(Where, Timeout) ->
    opencl_error:catching(fun() -> opencl_queue:finish(opencl_handle:to_queue(Where), Timeout) end).

%% @doc Ends a flow: it waits as {@link sync/1} does, and frees the flow's queues and copies. Using the flow afterwards
%% is the error `finalized'. A plain queue is only waited for.
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue),
%% ok = opencl_flow:finalize(Flow),
%% opencl_flow:sync(Flow).
%% %=> {error, #{reason := finalized}}
%% '''
-spec finalize(where()) -> opencl:result().
finalize(Where) ->
    opencl_error:catching(fun() -> either(Where, fun opencl_flow_handle:finalize/1, fun sync/1) end).

%% @doc Measures how long the work of a function takes, on the device too. It calls `Fun' between two syncs, and returns
%% the microseconds from the first to the second, with what `Fun' gave.
%%
%% ```
%% {ok, {Microseconds, X}} = opencl_flow:time(Queue, fun() -> opencl_array:iota(3, s32) end),
%% {Microseconds, opencl_array:to_list(X)}.
%% %=> {_, [0, 1, 2]}
%% '''
-spec time(where(), fun(() -> Value)) -> opencl:result({non_neg_integer(), Value}).
time(Where, Fun) ->
    opencl_error:catching(fun() ->
        check_function(Fun, 0),
        ok = opencl_error:value(sync(Where)),
        {ok, timer:tc(fun() -> Value = Fun(), ok = opencl_error:value(sync(Where)), Value end)}
    end).

%% @doc Keeps the commands that `Fun' gives to a queue or to one device of a flow, for {@link replay/1}, and runs none
%% of them. Nothing can be read back or waited for meanwhile.
%%
%% ```
%% X = opencl_array:from_list([1, 2], s32),
%% {ok, Double} = opencl_flow:record(Queue, fun() -> opencl_array:multiply(X, 2, #{into => X}) end),
%% [{ok, _} = opencl_flow:replay(Double) || _ <- lists:seq(1, 3)],
%% opencl_array:to_list(X).
%% %=> [8, 16]
%% '''
-spec record(where(), fun(() -> term())) -> opencl:result(recording()).
record(Where, Fun) ->
    record(Where, [], fun(_) -> check_function(Fun, 0), Fun() end).

%% @doc Keeps commands as {@link record/2} does, with arrays, buffers and numbers that a replay can replace.
%%
%% `Fun' gets them in a map, where each number is a placeholder that can be given to kernels and to array arithmetic.
%%
%% ```
%% Scale = fun(#{x := X, k := K}) -> opencl_array:multiply(X, K) end,
%% {ok, Recording} = opencl_flow:record(Queue, #{x => opencl_array:from_list([1, 2], s32), k => 1}, Scale),
%% {ok, _} = opencl_flow:replay(Recording, #{k => 10}),
%% opencl_array:to_list(maps:get(result, Recording)).
%% %=> [10, 20]
%% '''
-spec record(where(), inputs(), fun((map()) -> term())) -> opencl:result(recording()).
record(Where, Inputs, Fun) ->
    opencl_error:catching(fun() ->
        check_function(Fun, 1),
        {ok, opencl_recording:record(opencl_handle:to_queue(Where), Inputs, Fun)}
    end).

%% @equiv replay(Recording, #{})
-spec replay(recording()) -> opencl:result(opencl_event:t()).
replay(Recording) -> replay(Recording, #{}).

%% @equiv replay(Recording, Inputs, #{})
-spec replay(recording(), inputs()) -> opencl:result(opencl_event:t()).
replay(Recording, Inputs) -> replay(Recording, Inputs, #{}).

%% @doc Enqueues all of a recording's commands in one call, and returns one event for them. It takes the option
%% `wait_for'.
%%
%% Inputs that are not given are the recorded ones. A number keeps the type that it had while recording, and an array
%% must have the same type and shape.
%%
%% ```
%% Scale = fun(#{x := X}) -> opencl_array:multiply(X, 10) end,
%% {ok, Recording} = opencl_flow:record(Queue, #{x => opencl_array:zeros(2, s32)}, Scale),
%% {ok, _} = opencl_flow:replay(Recording, #{x => opencl_array:from_list([3, 4], s32)}),
%% opencl_array:to_list(maps:get(result, Recording)).
%% %=> [30, 40]
%% '''
-spec replay(recording(), inputs(), opencl:options()) -> opencl:result(opencl_event:t()).
replay(Recording, Inputs, Options) ->
    opencl_error:catching(fun() -> opencl_recording:replay(Recording, Inputs, Options) end).

%% @doc Draws the tasks of a flow, and what each followed, as text for Graphviz. The flow must have the option `trace'.
%% It works after {@link finalize/1} too.
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue, #{trace => true}),
%% opencl_array:iota(3, s32, #{queue => Flow}),
%% opencl_flow:to_dot(Flow).
%% %=> {ok, <<"digraph", _/binary>>}
%% '''
-spec to_dot(t()) -> opencl:result(binary()).
to_dot(Flow) -> opencl_call:dirty(export_flow, [Flow, dot]).

%% @doc Returns when the finished commands of a flow ran, as JSON that Perfetto and Chrome open. The flow must have the
%% option `trace'.
%%
%% ```
%% {ok, Flow} = opencl_flow:new(Queue, #{trace => true}),
%% opencl_array:iota(3, s32, #{queue => Flow}),
%% ok = opencl_flow:finalize(Flow),
%% opencl_flow:to_chrome_trace(Flow).
%% %=> {ok, <<"{", _/binary>>}
%% '''
-spec to_chrome_trace(t()) -> opencl:result(binary()).
to_chrome_trace(Flow) -> opencl_call:dirty(export_flow, [Flow, chrome]).

-spec either(term(), fun((t()) -> Result), fun((opencl_queue:t()) -> Result)) -> Result.
either(Term, OfFlow, OfQueue) ->
    Where = opencl_handle:to_queue(Term),
    case opencl_flow_handle:is_flow(Where) of true -> OfFlow(Where); false -> OfQueue(Where) end.

-spec check_function(term(), 0..1) -> ok.
check_function(Fun, Arity) when is_function(Fun, Arity) -> ok;
check_function(Other, Arity) ->
    opencl_error:invalid("the function", ["one of ", element(Arity + 1, {"no arguments", "one argument"})], Other).
