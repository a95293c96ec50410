%% @private
%% Runs a function as one task of a flow: its commands share a name, and follow the data that the task declares.
-module(opencl_task).

-export([run/3]).

%% Memory is declared by its native handle, and a token by its id. `unknown' may write any part, and keeps the rest.
-type use() :: {read | write | read_write | unknown, opencl_handle:native() | integer()}.

-spec run(opencl_flow:where(), #{name := atom() | binary(), declared := [use()], waits := [term()]},
          fun(() -> Value)) -> Value.
run(Where, #{waits := Waits} = Stated, Fun) ->
    Outer = opencl_scope:current(Where),
    case opencl_flow_handle:is_flow(Where) andalso not is_map_key(recording, Outer) of
        true ->
            Key = erlang:unique_integer([positive]),
            Task = nest(Stated, Key, Outer),
            opencl_scope:within(Where, #{task => Task}, fun() -> perform(Where, Key, Task, Fun) end);
        false ->
            %% A plain queue or a recording runs its commands in order, so the declarations add nothing.
            Waits =:= [] orelse opencl_command:submit(barrier, [], #{queue => Where, wait_for => Waits}),
            Fun()
    end.

%% A task inside another is part of it, and adds its own declarations.
-spec nest(map(), pos_integer(), opencl_scope:t()) -> map().
nest(#{name := Name, declared := Declared, waits := Waits}, _, #{task := Outer}) ->
    #{name => if Name =:= undefined -> map_get(name, Outer); true -> Name end, id => map_get(id, Outer),
      declared => Declared ++ map_get(declared, Outer), waits => Waits ++ map_get(waits, Outer)};
nest(#{name := Name, declared := Declared, waits := Waits}, Key, _) ->
    #{name => Name, id => Key, declared => Declared, waits => Waits}.

%% The flow knows of the task from its start, so that it also fails if this process is killed. Only what the task
%% writes can fail with it.
-spec perform(opencl_flow:t(), pos_integer(), map(), fun(() -> Value)) -> Value.
perform(#{ref := Ref} = Flow, Key, #{id := Id, declared := Declared} = Task, Fun) ->
    Written = [Use || {Mode, _} = Use <- Declared, Mode =/= read],
    ok = opencl_error:value(opencl_call:run(begin_task, [{Ref, opencl_scope:name(Task), Id, Written, []}, Key])),
    _ = opencl_scope:take_last_task(),
    try Fun() of
        Value ->
            try
                %% A task that enqueued nothing gets a marker, so that it still orders the tasks around it.
                opencl_scope:take_last_task() =:= Id orelse opencl_command:enqueue(Flow, marker, []),
                Value
            after
                opencl_call:run(end_task, [Ref, Key, undefined])
            end
    catch Class:Reason:Stack ->
        _ = opencl_call:run(end_task, [Ref, Key, describe(Reason)]),
        erlang:raise(Class, Reason, Stack)
    end.

-spec describe(term()) -> binary().
describe({opencl, #{message := Message}}) when is_binary(Message) -> Message;
describe(#{message := Message}) when is_binary(Message) -> Message;
%% Whoever depends on the task may speak either language, so this names the exception and quotes no term.
describe(#{'__struct__' := Module, '__exception__' := true}) when is_atom(Module) ->
    <<"it raised ", (lists:last(binary:split(atom_to_binary(Module), <<"Elixir.">>)))/binary>>;
describe(Reason) when is_atom(element(1, Reason)) -> describe(element(1, Reason));
describe(Reason) when is_atom(Reason) -> <<"it raised ", (atom_to_binary(Reason))/binary>>;
describe(_) -> <<"it raised an exception">>.
