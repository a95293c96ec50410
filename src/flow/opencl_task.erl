%% @private
%% Explicit tasks: a function whose commands have a name, and declared uses of data and tokens.
-module(opencl_task).

-export([run/3, token/0]).

-define(TOKEN, 'Elixir.OpenCL.Flow.Token').
-define(DEFAULTS, #{name => undefined, read => [], write => [], read_write => [], wait_for => []}).

-spec token() -> opencl_flow:token().
token() -> #{'__struct__' => ?TOKEN, id => erlang:unique_integer([positive])}.

-spec run(opencl_flow:where(), term(), fun(() -> Value)) -> Value.
run(Where, Options, Fun) ->
    #{name := Stated, read := Reads, write := Writes, read_write := Updates, wait_for := Waits} =
        opencl_options:parse(Options, ?DEFAULTS),
    Name = name(Stated),
    Declared = declare(read, Reads, Where, declare(write, Writes, Where, declare(read_write, Updates, Where, []))),
    if length(Waits) >= 0 -> ok; true -> opencl_error:invalid(wait_for, "a list of events", Waits) end,
    Outer = opencl_scope:current(Where),
    case opencl_places:is_flow(Where) andalso not is_map_key(recording, Outer) of
        true ->
            Task = nest(#{name => Name, id => erlang:unique_integer([positive]), declared => Declared, waits => Waits},
                        Outer),
            opencl_scope:within(Where, #{task => Task}, fun() -> perform(Where, map_get(id, Task), Fun) end);
        false ->
            %% A queue's own order has all that a declaration could ask for.
            Waits =:= [] orelse opencl_command:submit(barrier, [], #{queue => Where, wait_for => Waits}),
            Fun()
    end.

-spec nest(map(), opencl_scope:t()) -> map().
nest(#{name := Name, declared := Declared, waits := Waits} = Task, #{task := Outer}) ->
    Task#{name := if Name =:= undefined -> map_get(name, Outer); true -> Name end, id := map_get(id, Outer),
          declared := Declared ++ map_get(declared, Outer), waits := Waits ++ map_get(waits, Outer)};
nest(Task, _) ->
    Task.

-spec perform(opencl_flow:t(), pos_integer(), fun(() -> Value)) -> Value.
perform(Flow, Id, Fun) ->
    _ = opencl_scope:take_last_task(),
    try Fun() of
        Value ->
            %% A task with no command still takes its turn.
            opencl_scope:take_last_task() =:= Id orelse opencl_storage:command(Flow, marker, []),
            Value
    catch Class:Reason:Stack ->
        {To, _} = opencl_scope:route(Flow, []),
        _ = opencl_call:run(fail_task, [To, describe(Reason)]),
        erlang:raise(Class, Reason, Stack)
    end.

-spec describe(term()) -> binary().
describe({opencl, #{message := Message}}) when is_binary(Message) -> Message;
describe(#{message := Message}) when is_binary(Message) -> Message;
describe(Reason) -> unicode:characters_to_binary(io_lib:format("it raised ~0tP", [Reason, 12], [{chars_limit, 200}])).

-spec name(term()) -> atom() | binary().
name(Name) when is_atom(Name) -> Name;
name(Name) ->
    case catch unicode:characters_to_binary(Name) of
        Text when is_binary(Text) -> Text;
        _ -> opencl_error:invalid(name, "text or an atom", Name)
    end.

-spec declare(atom(), term(), opencl_flow:where(), [tuple()]) -> [tuple()].
declare(_, [], _, Others) ->
    Others;
declare(Mode, [Data | Rest], Where, Others) ->
    [use(Mode, Data, Where) | declare(Mode, Rest, Where, Others)];
declare(Mode, Data, Where, Others) ->
    [use(Mode, Data, Where) | Others].

-spec use(atom(), term(), opencl_flow:where()) -> tuple().
use(Mode, #{'__struct__' := ?TOKEN, id := Id}, _) when is_integer(Id) ->
    {Mode, Id};
use(Mode, #{'__struct__' := 'Elixir.OpenCL.Array'} = Term, Where) ->
    Array = opencl_storage:check(Mode, Term),
    _ = opencl_storage:queue_of([{"the task", #{queue => Where}}, {"an array that it declares", Array}]),
    %% The rest of a slice's parent must be kept.
    Keeps = Mode =:= write andalso not opencl_storage:is_whole(Array),
    {if Keeps -> unknown; true -> Mode end, opencl_storage:memory(Array)};
use(Mode, #{ref := {mem_t, _, _} = Memory}, _) ->
    {Mode, Memory};
use(Mode, Other, _) ->
    opencl_error:invalid(Mode, "arrays, buffers, images or tokens", Other).
