%% @private
%% A flow's devices. The flow has a handle for each, which differ only in where they run commands.
-module(opencl_places).

-export([new/2, is_flow/1, all/1, on/2, finalize/1, join/2, leave/1, leave_all/2]).

-define(TAG, 'Elixir.OpenCL.Flow').

-spec new(term(), term()) -> opencl_flow:t().
new(Wheres, Options) when length(Wheres) >= 0 ->
    Defaults = #{concurrency => 4, max_commands => 2048, trace => false, owner => self()},
    #{concurrency := Count, max_commands := Most, trace := Trace, owner := Owner} =
        opencl_options:parse(Options, Defaults),
    Bases = [opencl_handle:to_queue(Where) || Where <- Wheres],
    _ = [opencl_scope:check_not_recording(Base, "start a flow") || Base <- Bases],
    [{_, Id, _} | _] = Refs = opencl_error:value(opencl_call:dirty(create_flow, [Bases, Count, Most, Trace, Owner])),
    Places = lists:zip(Refs, Bases),
    at(#{'__struct__' => ?TAG, id => Id, places => Places}, hd(Places));
new(Where, Options) ->
    new([Where], Options).

-spec at(map(), term()) -> opencl_flow:t().
at(Flow, {Ref, #{context := Context, device := Device} = Base}) ->
    Flow#{ref => Ref, base => Base, context => Context, device => Device};
at(Flow, _) ->
    opencl_error:invalid("the flow", "one that has not been altered", Flow).

-spec is_flow(term()) -> boolean().
is_flow(Term) -> opencl_handle:kind(Term) =:= flow_t.

-spec all(opencl_flow:t()) -> [opencl_flow:t(), ...].
all(#{places := Places} = Flow) -> [at(Flow, Place) || Place <- Places].

-spec on(opencl_flow:t(), term()) -> opencl_flow:t().
on(Flow, Which) ->
    Fits = fun({Index, #{base := Base, device := Device}}) -> lists:member(Which, [Index, Base, Device]) end,
    case lists:search(Fits, lists:enumerate(0, all(Flow))) of
        {value, {_, Place}} -> Place;
        false -> opencl_error:invalid("the device", "one of the flow's devices or queues, or its index", Which)
    end.

-spec finalize(opencl_flow:t()) -> ok.
finalize(Flow) ->
    opencl_scope:check_not_recording(Flow, "finalize"),
    ok = opencl_command:await(opencl_error:value(opencl_call:run(finalize, [Flow])), infinity).

%% The same memory as an array of the flow, unless it is on none of the flow's queues.
-spec join(opencl_array:t(), opencl_flow:t()) -> {ok, opencl_array:t()} | error.
join(#{queue := #{ref := Own}} = Array, Flow) ->
    case [Place || #{base := #{ref := Ref}} = Place <- all(Flow), Ref =:= Own] of
        [Home | _] ->
            ok = opencl_error:value(opencl_call:run(adopt, [Home, opencl_storage:memory(Array), false])),
            {ok, Array#{queue := Flow}};
        [] ->
            error
    end.

%% The same memory as an array of a plain queue, once the flow has brought it up to date.
-spec leave(opencl_array:t()) -> opencl_array:t().
leave(#{queue := Flow} = Array) ->
    #{queue := Home} = Left = at_home(Array, Flow),
    _ = case opencl_queue:finish(Flow) of
        %% The failure may be of other data.
        {error, #{reason := task_failed}} ->
            Marker = opencl_task:run(on(Flow, Home), [{read, Array}], fun() -> opencl_queue:marker(on(Flow, Home)) end),
            opencl_command:await(opencl_error:value(Marker), infinity);
        {error, #{reason := finalized}} -> ok;
        Result -> opencl_error:value(Result)
    end,
    Left.

%% For a flow that has been finalized: the same with every piece of its memory inside a term.
-spec leave_all(Term, opencl_flow:t()) -> Term.
leave_all(#{queue := #{'__struct__' := ?TAG, id := Id} = Place, ref := _} = Memory, #{id := Id}) ->
    at_home(Memory, Place);
leave_all(#{ref := {Tag, _, Resource}} = Handle, _) when is_atom(Tag), is_reference(Resource) -> Handle;
leave_all([Head | Tail], Flow) -> [leave_all(Head, Flow) | leave_all(Tail, Flow)];
leave_all(Tuple, Flow) when is_tuple(Tuple) -> list_to_tuple(leave_all(tuple_to_list(Tuple), Flow));
leave_all(Map, Flow) when is_map(Map) -> maps:map(fun(_, Value) -> leave_all(Value, Flow) end, Map);
leave_all(Other, _) -> Other.

-spec at_home(Memory, opencl_flow:t()) -> Memory when Memory :: #{queue := term(), atom() => term()}.
at_home(Memory, #{base := Nearest} = Flow) ->
    Context = opencl_info:native(memory, opencl_storage:memory(Memory), none, context),
    Homes = [Base || #{base := #{context := #{ref := Ref}} = Base} <- [Flow | all(Flow)], {ok, Ref} =:= Context],
    Memory#{queue := hd(Homes ++ [Nearest])}.
