%% @private
%% Recording a function's commands, and replaying them with other inputs.
-module(opencl_recording).

-export([record/3, replay/3]).

-define(TAG, 'Elixir.OpenCL.Flow.Recording').

-spec record(opencl_flow:where(), term(), fun((map()) -> term())) -> opencl_flow:recording().
record(#{ref := Place} = Where, Stated, Fun) ->
    Inputs = maps:map(fun input/2, named(Stated)),
    Arrays = [{Name, Input} || {Name, Input} <- maps:to_list(Inputs), opencl_storage:is_array(Input)],
    _ = opencl_storage:queue_of([{"the recording", #{queue => Where}} | Arrays]),
    Storages = [opencl_storage:storage(Input) || #{} = Input <- maps:values(Inputs)],
    length(lists:usort(Storages)) =:= length(Storages) orelse
        opencl_error:fail(invalid_argument, "two inputs share their memory, so a replay could not tell them apart", []),
    Queue = opencl_handle:base(Where),
    Ref = opencl_error:value(opencl_nif:create_recording(Queue, opencl_flow_handle:is_flow(Where))),
    Result = opencl_scope:within(Where, #{recording => {Place, Ref}}, fun() -> Fun(Inputs) end),
    ok = opencl_error:value(opencl_call:run(seal_recording, [Ref])),
    #{'__struct__' => ?TAG, ref => Ref, queue => Where, inputs => Inputs, result => Result}.

-spec named(term()) -> #{atom() => term()}.
named(Map) when is_map(Map) -> named(maps:to_list(Map));
named([{Name, Value} | Rest]) when is_atom(Name) -> (named(Rest))#{Name => Value};
named([]) -> #{};
named(Other) -> opencl_error:invalid("the inputs", "arrays, buffers and numbers by name", Other).

%% What the function sees. A number becomes a parameter, which kernels take in its place.
-spec input(atom(), term()) -> term().
input(_, #{'__struct__' := 'Elixir.OpenCL.Buffer', ref := _} = Buffer) ->
    Buffer;
input(Name, Term) ->
    Key = erlang:unique_integer([positive]),
    case opencl_inputs:value(Name, Term) of
        {array, Array} -> whole(Name, Array);
        {number, Number} -> {parameter, Key, opencl_values:current(Number)};
        {typed, Type, Number} -> {Type, {parameter, Key, opencl_values:current(Number)}};
        _ -> opencl_error:invalid(Name, "an array, a buffer, a number or {Type, Number}", Term)
    end.

-spec whole(atom(), opencl_array:t()) -> opencl_array:t().
whole(Name, Array) ->
    opencl_storage:is_whole(Array) orelse
        opencl_error:fail(invalid_argument, "~ts is a slice, and a recording's input must be a whole array", [Name]),
    Array.

-spec replay(term(), term(), term()) -> {ok, opencl_event:t()}.
replay(#{'__struct__' := ?TAG, ref := Ref, queue := Where, inputs := #{} = Inputs}, Stated, Options) ->
    Changes = [change(Name, maps:find(Name, Inputs), New) || {Name, New} <- maps:to_list(named(Stated))],
    Given = opencl_options:parse(Options, #{wait_for => []}),
    Arguments = [Ref, [{Key, New} || {number, Key, New} <- Changes], [{Old, New} || {memory, Old, New} <- Changes]],
    opencl_command:submit(replay, Arguments, Given#{queue => Where});
replay(Other, _, _) ->
    opencl_error:invalid("the recording", "a recording", Other).

-spec change(atom(), {ok, term()} | error, term()) -> {number | memory, term(), term()}.
change(Name, error, _) ->
    opencl_error:fail(invalid_argument, "the recording has no input called ~ts", [Name]);
change(Name, {ok, {_, {parameter, _, _} = Parameter}}, New) ->
    change(Name, {ok, Parameter}, New);
change(Name, {ok, {parameter, Key, _}}, New) ->
    case opencl_inputs:value(Name, New) of
        {number, {parameter, _, _}} -> opencl_error:invalid(Name, "a number", New);
        {number, Number} -> {number, Key, Number};
        {typed, _, Number} -> {number, Key, Number};
        _ -> opencl_error:invalid(Name, "a number, as it was while recording", New)
    end;
change(Name, {ok, #{type := Type, shape := Shape} = Recorded}, Term) ->
    {Old, New} = {opencl_storage:check(Name, Recorded), whole(Name, opencl_storage:check(Name, Term))},
    _ = opencl_storage:queue_of([{"the recorded array", Old}, {Name, New}]),
    {Type, Shape} =:= {map_get(type, New), map_get(shape, New)} orelse opencl_error:invalid(
        Name, [atom_to_list(opencl_type:name(Type)), " of shape ", opencl_shape:format(Shape), ", as recorded"], New),
    {memory, Old, New};
change(_, {ok, Buffer}, New) ->
    {memory, Buffer, New}.
