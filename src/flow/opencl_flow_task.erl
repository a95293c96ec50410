%% @private
%% Checks the options of a user's task: its name, and the arrays, buffers and tokens that it declares.
-module(opencl_flow_task).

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
    if length(Waits) >= 0 -> ok; true -> opencl_error:invalid({term, wait_for}, "a list of events", Waits) end,
    opencl_task:run(Where, #{name => Name, declared => Declared, waits => Waits}, Fun).

-spec name(term()) -> atom() | binary().
name(Name) when is_atom(Name) -> Name;
name(Name) ->
    case catch unicode:characters_to_binary(Name) of
        Text when is_binary(Text) -> Text;
        _ -> opencl_error:invalid({term, name}, "text or an atom", Name)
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
    %% Writing all of a slice sets only part of its buffer, so the rest must be kept.
    Keeps = Mode =:= write andalso not opencl_storage:is_whole(Array),
    {if Keeps -> unknown; true -> Mode end, opencl_storage:memory(Array)};
use(Mode, #{ref := {mem_t, _, _} = Memory}, _) ->
    {Mode, Memory};
use(Mode, Other, _) ->
    opencl_error:invalid({term, Mode}, "arrays, buffers, images or tokens", Other).
