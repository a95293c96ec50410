%% @private
%% Tracks the task, recording or split launch that the calling process is inside, for each queue and flow.
%% It lives in the process dictionary, so that users' code needs no extra argument to take part.
-module(opencl_scope).

-export([route/2, name/1, within/3, outside_task/2, take_last_task/0, current/1, labelled/2]).
-export([check_not_recording/2, tracing/1, apart/1, untraced/1, is_tracing/0, refuse_while_tracing/1]).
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
        #{task := #{id := Id, declared := Declared, waits := Own} = Task} = Scope ->
            put(?LAST_TASK, Id),
            {{Ref, name(Task), Id, Declared, maps:get(shares, Scope, [])}, Own ++ Waits};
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

-spec name(#{name := term(), atom() => term()}) -> term().
name(#{name := undefined}) -> get(?LABEL);
name(#{name := Name}) -> Name.

-spec current(term()) -> t().
current(Where) ->
    case get(?MODULE) of
        undefined -> #{};
        tracing -> refuse_while_tracing("reads or writes device memory directly");
        Scopes -> maps:get(opencl_handle:identity(Where), Scopes, #{})
    end.

%% Calls `Fun' with `Scope' in force for that queue or flow.
-spec within(opencl_flow:where(), t(), fun(() -> Value)) -> Value.
within(Where, Scope, Fun) ->
    Id = opencl_handle:identity(Where),
    case get(?MODULE) of
        undefined -> replaced(#{Id => Scope}, Fun);
        tracing -> refuse_while_tracing("reads or writes device memory directly");
        Scopes -> replaced(Scopes#{Id => Scope}, Fun)
    end.

%% Calls `Fun' with every command refused, since it would run once and not in each call of the traced function.
-spec tracing(fun(() -> Value)) -> Value.
tracing(Fun) -> replaced(tracing, fun() -> unlabelled(Fun) end).

%% Calls `Fun' outside every task, recording and trace.
-spec apart(fun(() -> Value)) -> Value.
apart(Fun) -> replaced(#{}, Fun).

%% Calls `Fun' so that its commands run now, even inside a trace.
-spec untraced(fun(() -> Value)) -> Value.
untraced(Fun) -> case is_tracing() of true -> apart(Fun); false -> Fun() end.

-spec replaced(map() | tracing, fun(() -> Value)) -> Value.
replaced(Scopes, Fun) -> opencl_dictionary:with(?MODULE, Scopes, Fun).

-spec is_tracing() -> boolean().
is_tracing() -> get(?MODULE) =:= tracing.

-spec refuse_while_tracing(unicode:chardata()) -> no_return().
refuse_while_tracing(Why) ->
    Name = case get(?LABEL) of undefined -> "this call"; Label -> Label end,
    opencl_error:fail(untraceable, "~ts cannot be traced, because it ~ts; call it outside the function that jit, "
                      "while or branch is given", [Name, Why]).

%% Calls a user's function, whose own calls then name their commands.
-spec unlabelled(fun(() -> Value)) -> Value.
unlabelled(Fun) ->
    case erase(?LABEL) of
        undefined -> Fun();
        Label -> try Fun() after put(?LABEL, Label) end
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
        undefined -> opencl_dictionary:with(?LABEL, Label, Fun);
        _ -> Fun()
    end.

-spec check_not_recording(term(), string()) -> ok.
check_not_recording(Where, What) ->
    is_map_key(recording, current(Where)) andalso
        opencl_error:fail(recording, "cannot ~ts while recording, since nothing runs until a replay", [What]),
    ok.
