%% @private
%% Tracks the task, recording or split launch that the calling process is inside, for each queue and flow.
%% It lives in the process dictionary, so that users' code needs no extra argument to take part.
-module(opencl_scope).

-export([route/2, within/3, outside_task/2, take_last_task/0, current/1, labelled/2, check_not_recording/2]).
-export_type([t/0]).

-type t() :: #{recording => {FlowDevice :: opencl_handle:native(), opencl_handle:native()},
               task => #{name := term(), id := pos_integer(), declared := [tuple()], waits := [term()]},
               shares => [tuple()]}.

-define(LABEL, opencl_label).
-define(LAST_TASK, opencl_last_task).

%% The NIF's queue and wait-list arguments for a command. Inside a recording the command goes to that, and on a flow
%% it carries its task's name and declared data.
-spec route(term(), term()) -> {term(), term()}.
route(#{ref := {flow_t, _, _} = Ref} = Flow, Waits) ->
    case current(Flow) of
        #{recording := {Ref, Recording}} ->
            {Recording, Waits};
        #{recording := _} ->
            opencl_error:fail(recording, "a recording stays on the device where it began", []);
        #{task := #{name := Name, id := Id, declared := Declared, waits := Own}} = Scope ->
            put(?LAST_TASK, Id),
            {{Ref, if Name =:= undefined -> get(?LABEL); true -> Name end, Id, Declared, maps:get(shares, Scope, [])},
             Own ++ Waits};
        #{shares := Shares} ->
            {{Ref, get(?LABEL), undefined, [], Shares}, Waits};
        #{} ->
            {case get(?LABEL) of undefined -> Ref; Label -> {Ref, Label, undefined, [], []} end, Waits}
    end;
route(Where, Waits) ->
    Queue = opencl_handle:device_to_queue(Where),
    case current(Queue) of
        #{recording := {_, Recording}} -> {Recording, Waits};
        _ -> {Queue, Waits}
    end.

-spec current(term()) -> t().
current(Where) ->
    case get(?MODULE) of
        undefined -> #{};
        Scopes -> maps:get(opencl_handle:identity(Where), Scopes, #{})
    end.

%% Calls `Fun' with `Scope' in force for that queue or flow.
-spec within(opencl_flow:where(), t(), fun(() -> Value)) -> Value.
within(Where, Scope, Fun) ->
    Id = opencl_handle:identity(Where),
    case get(?MODULE) of
        undefined -> put(?MODULE, #{Id => Scope}), try Fun() after erase(?MODULE) end;
        Scopes -> put(?MODULE, Scopes#{Id => Scope}), try Fun() after put(?MODULE, Scopes) end
    end.

%% The id of the last task that this process gave a command to. Taking it clears it.
-spec take_last_task() -> pos_integer() | undefined.
take_last_task() -> erase(?LAST_TASK).

%% Calls `Fun' so that its commands do not belong to the current task.
-spec outside_task(term(), fun(() -> Value)) -> Value.
outside_task(Where, Fun) ->
    case current(Where) of
        #{task := _} -> within(Where, #{}, Fun);
        _ -> Fun()
    end.

%% Names the commands of `Fun' in a flow's trace. When labels nest, the outermost is used.
-spec labelled(atom() | binary(), fun(() -> Value)) -> Value.
labelled(Label, Fun) ->
    case get(?LABEL) of
        undefined -> put(?LABEL, Label), try Fun() after erase(?LABEL) end;
        _ -> Fun()
    end.

-spec check_not_recording(term(), string()) -> ok.
check_not_recording(Where, What) ->
    is_map_key(recording, current(Where)) andalso
        opencl_error:fail(recording, "cannot ~ts while recording, since nothing runs until a replay", [What]),
    ok.
