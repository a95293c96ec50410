%% @private
%% What the calling process is in the middle of, for each queue and flow: a task, a recording or a split launch.
%% It lives in the process dictionary, so that users' code needs no extra argument to take part.
-module(opencl_scope).

-export([route/2, within/3, outside_task/2, current/1, labelled/2, check_not_recording/2]).
-export_type([t/0]).

-type t() :: #{recording => {Place :: opencl_handle:native(), opencl_handle:native()},
               task => #{name := term(), id := pos_integer(), declared := [tuple()], waits := [term()]},
               shares => [tuple()], is_used => true}.

-define(LABEL, opencl_label).

%% What the NIF takes for the queue and the wait list of a command.
-spec route(term(), term()) -> {term(), term()}.
route(#{ref := {flow_t, _, _} = Ref} = Flow, Waits) ->
    case current(Flow) of
        #{recording := {Ref, Recording}} ->
            {Recording, Waits};
        #{recording := _} ->
            opencl_error:fail(recording, "a recording stays on the device where it began", []);
        #{task := #{name := Name, id := Id, declared := Declared, waits := Own}} = Scope ->
            is_map_key(is_used, Scope) orelse store(Flow, Scope#{is_used => true}),
            {{Ref, if Name =:= undefined -> get(?LABEL); true -> Name end, Id, Declared, maps:get(shares, Scope, [])},
             Own ++ Waits};
        Scope ->
            {{Ref, get(?LABEL), undefined, [], maps:get(shares, Scope, [])}, Waits}
    end;
route(Queue, Waits) ->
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

-spec within(opencl_flow:where(), t(), fun(() -> Value)) -> Value.
within(Where, Scope, Fun) ->
    Before = current(Where),
    store(Where, Scope),
    try Fun() after store(Where, Before) end.

-spec outside_task(term(), fun(() -> Value)) -> Value.
outside_task(Where, Fun) ->
    case current(Where) of
        #{task := _} -> within(Where, #{}, Fun);
        _ -> Fun()
    end.

-spec store(opencl_flow:where(), t()) -> term().
store(Where, Scope) ->
    Id = opencl_handle:identity(Where),
    Others = case get(?MODULE) of undefined -> #{}; Scopes -> maps:remove(Id, Scopes) end,
    if map_size(Scope) > 0 -> put(?MODULE, Others#{Id => Scope});
       map_size(Others) > 0 -> put(?MODULE, Others);
       true -> erase(?MODULE)
    end.

%% Names the commands of an operation, unless they are part of a larger one.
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
