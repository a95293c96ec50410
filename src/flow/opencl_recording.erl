%% @private
%% Recording a function's commands, and replaying them with other inputs.
%%
%% A replay can swap only whole buffers. So a slice is recorded as a whole array that stands in for it, which each
%% replay fills from the slice and copies back.
-module(opencl_recording).

-export([record/3, replay/3]).

-define(TAG, 'Elixir.OpenCL.Flow.Recording').

-spec record(opencl_flow:where(), term(), fun((map()) -> term())) -> opencl_flow:recording().
record(#{ref := Place} = Where, Stated, Fun) ->
    Given = named(Stated),
    Inputs = maps:map(fun input/2, Given),
    Arrays = [{Name, Input} || {Name, Input} <- maps:to_list(Inputs), opencl_storage:is_array(Input)],
    _ = opencl_storage:queue_of([{"the recording", #{queue => Where}} | Arrays]),
    Storages = [opencl_storage:storage(Input) || #{} = Input <- maps:values(Inputs)],
    length(lists:usort(Storages)) =:= length(Storages) orelse
        opencl_error:fail(invalid_argument, "two inputs share their memory, so a replay could not tell them apart", []),
    Queue = opencl_handle:base(Where),
    Ref = opencl_error:value(opencl_nif:create_recording(Queue, opencl_flow_handle:is_flow(Where))),
    Result = opencl_scope:within(Where, #{recording => {Place, Ref}}, fun() -> Fun(Inputs) end),
    ok = opencl_error:value(opencl_call:run(seal_recording, [Ref])),
    Slices = maps:filter(fun(_, Input) -> opencl_slices:is_slice(Input) end, Given),
    check_apart(Ref, [{Name, Slice, map_get(Name, Inputs)} || {Name, Slice} <- maps:to_list(Slices)], []),
    #{'__struct__' => ?TAG, ref => Ref, queue => Where, inputs => Inputs, slices => Slices, result => Result}.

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
    case opencl_inputs:value(Name, Term) of
        {array, #{ref := {slice, _, _, _}, queue := Queue, type := Type, shape := Shape}} ->
            opencl_storage:new(Queue, Type, Shape);
        {array, Array} -> opencl_storage:check(Name, Array);
        {number, Number} -> opencl_values:parameter(opencl_values:current(Number));
        {typed, Type, Number} -> {Type, opencl_values:parameter(opencl_values:current(Number))};
        _ -> opencl_error:invalid(Name, "an array, a buffer, a number or `{Type, Number}`", Term)
    end.

-spec use(opencl_handle:native(), opencl:handle()) -> none | read | write.
use(Ref, Memory) -> opencl_error:value(opencl_call:run(recorded_use, [Ref, opencl_storage:memory(Memory)])).

%% A stand-in would miss what is written to its slice by another way, and the other way round. Each slice comes with its
%% name and its stand-in, and the `Others' are the whole inputs that a replay swaps in.
-spec check_apart(opencl_handle:native(), [{atom(), opencl_array:t(), opencl_array:t()}], [tuple()]) -> ok.
check_apart(Ref, Slices, Others) ->
    Uses = [{Name, Array, use(Ref, Recorded)} || {Name, Array, Recorded} <- Slices ++ Others],
    _ = [opencl_error:fail(invalid_argument,
                           "~ts is a slice of memory that the recording also uses by another way, and "
                           "one of the two is written; copy it first", [Name])
         || {Name, Slice, Own} <- Uses, opencl_slices:is_slice(Slice), Own =/= none,
            Other <- [use(Ref, Slice) | [Use || {Another, Array, Use} <- Uses, Another =/= Name,
                                                opencl_slices:may_overlap(Slice, Array)]],
            Other =/= none, Own =:= write orelse Other =:= write],
    ok.

-spec replay(term(), term(), term()) -> {ok, opencl_event:t()}.
replay(#{'__struct__' := ?TAG, ref := Ref, queue := Where, inputs := #{} = Inputs, slices := #{} = Own}, Stated,
       Options) ->
    Changes = [{Name, change(Name, maps:find(Name, Inputs), New)}
               || {Name, New} <- maps:to_list(maps:merge(Own, named(Stated)))],
    #{wait_for := Waits} = Given = opencl_options:parse(Options, #{wait_for => []}),
    Numbers = [Change || {_, {number, Key, New}} <- Changes, Change <- opencl_values:changes(Key, New)],
    {Slices, Whole} = lists:partition(fun({_, New, _}) -> opencl_slices:is_slice(New) end,
                                      [{Name, New, Old} || {Name, {memory, Old, New}} <- Changes]),
    Submit = fun(Copies) ->
        opencl_command:submit(replay, [Ref, Numbers, Copies ++ [{Old, New} || {_, New, Old} <- Whole]],
                              Given#{queue => Where})
    end,
    case Slices of
        [] ->
            Submit([]);
        _ ->
            check_apart(Ref, Slices, Whole),
            opencl_slices:after_events(Where, Waits),
            _ = with_copies(Ref, Slices, [], Submit),
            opencl_command:submit(barrier, [], #{queue => Where, wait_for => []})
    end;
replay(Other, _, _) ->
    opencl_error:invalid("the recording", "a recording", Other).

%% Each replay has its own copies, so that processes can replay at once.
-spec with_copies(opencl_handle:native(), [tuple()], [tuple()], fun(([tuple()]) -> Result)) -> Result.
with_copies(_, [], Copies, Submit) ->
    Submit(Copies);
with_copies(Ref, [{_, Slice, Recorded} | Rest], Copies, Submit) ->
    Next = fun(Copy) -> with_copies(Ref, Rest, [{Recorded, Copy} | Copies], Submit) end,
    case use(Ref, Recorded) of
        write -> opencl_slices:with_copy(Slice, Next);
        _ -> opencl_storage:using(opencl_slices:copy(Slice), Next)
    end.

-spec change(atom(), {ok, term()} | error, term()) -> {number | memory, term(), term()}.
change(Name, error, _) ->
    opencl_error:fail(invalid_argument, "the recording has no input called ~w", [Name]);
change(Name, {ok, {_, {parameter, _, _} = Parameter}}, New) ->
    change(Name, {ok, Parameter}, New);
change(Name, {ok, {parameter, Key, _}}, New) ->
    case opencl_inputs:value(Name, New) of
        {number, {parameter, _, _}} -> opencl_error:invalid(Name, "a number", New);
        {number, Number} -> {number, Key, Number};
        {typed, _, Number} when not is_tuple(Number); tuple_size(Number) =:= 2 -> {number, Key, Number};
        _ -> opencl_error:invalid(Name, "a number, as it was while recording", New)
    end;
change(Name, {ok, #{type := Type, shape := Shape} = Recorded}, Term) ->
    {Old, New} = {opencl_storage:check(Name, Recorded), opencl_storage:check(Name, Term)},
    _ = opencl_storage:queue_of([{"the recorded array", Old}, {Name, New}]),
    {Type, Shape} =:= {map_get(type, New), map_get(shape, New)} orelse opencl_error:invalid(
        Name, [{term, opencl_type:name(Type)}, " of shape ", opencl_shape:format(Shape), ", as recorded"], New),
    {memory, Old, New};
change(_, {ok, Buffer}, New) ->
    {memory, Buffer, New}.
