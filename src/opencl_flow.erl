%% @doc Task flows: work ordered by the data that it touches, across queues and devices. See docs/flows.md.
%%
%% A flow goes wherever a queue does, and what runs, waits or records here also takes a plain queue.
-module(opencl_flow).

-export([new/1, new/2, run/2, run/3, on/2, task/2, task/3, token/0]).
-export([fence/1, sync/1, sync/2, finalize/1, time/2]).
-export([record/2, record/3, replay/1, replay/2, replay/3, to_dot/1, to_chrome_trace/1]).
-export_type([t/0, where/0, start/0, token/0, recording/0, inputs/0]).

-type t() :: #{ref := term(), context := opencl_context:t(), device := opencl_device:t(), atom() => term()}.
-type where() :: t() | opencl_queue:t() | opencl_device:t().
%% A device stands for its default queue.
-type start() :: opencl_queue:t() | opencl_device:t() | [opencl_queue:t() | opencl_device:t()].
-type token() :: #{id := pos_integer(), atom() => term()}.
%% `result' is what the recorded function returned. Each replay fills the arrays in it again.
-type recording() :: #{ref := term(), result := term(), atom() => term()}.
-type inputs() :: [{atom(), term()}] | #{atom() => term()}.

%% @equiv new(Queues, #{})
-spec new(start()) -> opencl:result(t()).
new(Queues) -> new(Queues, #{}).

%% @doc A flow that follows the work of these queues, and runs on their devices: by default on the first.
%%
%% Options: `trace' keeps its history for to_dot/1 and to_chrome_trace/1; `concurrency' (4) is how many commands may
%% run at once on each device; `max_commands' (2048) is how many may wait behind each of those before callers are made
%% to; and it is finalized when its `owner', by default the caller, exits.
-spec new(start(), opencl:options()) -> opencl:result(t()).
new(Queues, Options) ->
    opencl_error:catching(fun() -> {ok, opencl_flow_handle:new(Queues, Options)} end).

%% @equiv run(Queues, #{}, Fun)
-spec run(start(), fun((t()) -> Value)) -> opencl:result(Value).
run(Queues, Fun) -> run(Queues, #{}, Fun).

%% @doc Calls `Fun' with a new flow, and finalizes that even if `Fun' raises. Arrays and buffers in what it returns
%% are put back on their plain queues.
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

%% @doc The same flow, running commands on another of its devices, given as that device, its queue or its index.
%% A plain queue has only itself to offer. It raises.
-spec on(where(), opencl_device:t() | opencl_queue:t() | non_neg_integer()) -> where().
on(Where, Device) ->
    OfQueue = fun(Queue) -> _ = is_integer(Device) orelse opencl_handle:to_queue(Device), Queue end,
    opencl_error:raising(fun() -> either(Where, fun(Flow) -> opencl_flow_handle:on(Flow, Device) end, OfQueue) end).

%% @equiv task(Where, #{}, Fun)
-spec task(where(), fun(() -> Value)) -> opencl:result(Value).
task(Where, Fun) -> task(Where, #{}, Fun).

%% @doc Calls `Fun' now, and makes one task of the commands that it gives to the flow.
%%
%% Options: `name'; `read', `write' and `read_write', each an array, a buffer, an image or a token, or a list of
%% them; and `wait_for'. `write' promises to set every element. If `Fun' raises, the task fails.
-spec task(where(), opencl:options(), fun(() -> Value)) -> opencl:result(Value).
task(Where, Options, Fun) ->
    opencl_error:catching(fun() ->
        check_function(Fun, 0),
        {ok, opencl_flow_task:run(opencl_handle:to_queue(Where), Options, Fun)}
    end).

%% @doc Something for tasks to read and write that holds no data, and so only orders them.
-spec token() -> token().
token() -> opencl_flow_task:token().

%% @doc An event that ends after everything so far, with the first failure if there was one. Later work on the
%% flow's plain queues waits for it, and the caller does not.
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

%% @doc Waits for everything so far, and gives the first failure if there was one. The flow goes on.
-spec sync(where(), timeout()) -> opencl:result().
sync(Where, Timeout) ->
    opencl_error:catching(fun() -> opencl_queue:finish(opencl_handle:to_queue(Where), Timeout) end).

%% @doc Waits as sync/1 does, and frees the flow's queues and copies. Using the flow afterwards is an error.
%% A plain queue is only waited for.
-spec finalize(where()) -> opencl:result().
finalize(Where) ->
    opencl_error:catching(fun() -> either(Where, fun opencl_flow_handle:finalize/1, fun sync/1) end).

%% @doc Calls `Fun' between two syncs, and gives the microseconds up to the second with what `Fun' returned.
-spec time(where(), fun(() -> Value)) -> opencl:result({non_neg_integer(), Value}).
time(Where, Fun) ->
    opencl_error:catching(fun() ->
        check_function(Fun, 0),
        ok = opencl_error:value(sync(Where)),
        {ok, timer:tc(fun() -> Value = Fun(), ok = opencl_error:value(sync(Where)), Value end)}
    end).

%% @doc Keeps the commands that `Fun' gives to a queue or to one device of a flow, and runs none of them.
-spec record(where(), fun(() -> term())) -> opencl:result(recording()).
record(Where, Fun) ->
    record(Where, [], fun(_) -> check_function(Fun, 0), Fun() end).

%% @doc The same, with arrays, buffers and numbers that a replay can replace. `Fun' gets them in a map, where each
%% number is a placeholder that can be given to kernels and to array arithmetic.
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

%% @doc Enqueues all of a recording's commands in one call. Inputs that are not given are the recorded ones.
%% Option: `wait_for'.
-spec replay(recording(), inputs(), opencl:options()) -> opencl:result(opencl_event:t()).
replay(Recording, Inputs, Options) ->
    opencl_error:catching(fun() -> opencl_recording:replay(Recording, Inputs, Options) end).

%% @doc The tasks of a flow with `trace', and what each followed, for Graphviz. It works after finalize/1 too.
-spec to_dot(t()) -> opencl:result(binary()).
to_dot(Flow) -> opencl_call:dirty(export_flow, [Flow, dot]).

%% @doc When the finished commands of a flow with `trace' ran, as JSON that Perfetto and Chrome open.
-spec to_chrome_trace(t()) -> opencl:result(binary()).
to_chrome_trace(Flow) -> opencl_call:dirty(export_flow, [Flow, chrome]).

-spec either(term(), fun((t()) -> Result), fun((opencl_queue:t()) -> Result)) -> Result.
either(Term, OfFlow, OfQueue) ->
    Where = opencl_handle:to_queue(Term),
    case opencl_flow_handle:is_flow(Where) of true -> OfFlow(Where); false -> OfQueue(Where) end.

-spec check_function(term(), 0..1) -> ok.
check_function(Fun, Arity) when is_function(Fun, Arity) -> ok;
check_function(Other, Arity) ->
    opencl_error:invalid("the function", ["a function of ", element(Arity + 1, {"no arguments", "one argument"})],
                         Other, ["it comes last" || not is_function(Other)]).
