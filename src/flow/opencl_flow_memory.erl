%% @private
%% Moves arrays between plain queues and flows. Joining or leaving a flow keeps the memory, and copies nothing.
-module(opencl_flow_memory).

-export([to_device/2, leave_all/2]).

-define(TAG, 'Elixir.OpenCL.Flow').

-spec to_device(term(), term()) -> opencl_array:t().
to_device(Term, Where) ->
    #{queue := From, type := Type} = Array = opencl_storage:check("the input", Term),
    To = opencl_handle:to_queue(Where),
    opencl_target:check_type(To, Type),
    case {opencl_handle:identity(From) =:= opencl_handle:identity(To), opencl_flow_handle:is_flow(From),
          opencl_flow_handle:is_flow(To)} of
        {true, _, _} -> Array#{queue := To};
        {_, true, _} -> to_device(leave(Array), To);
        {_, _, false} -> opencl_creation:between_queues(Array, To);
        {_, _, true} ->
            case join(Array, To) of
                {ok, Joined} -> Joined;
                error -> to_device(opencl_creation:between_queues(Array, opencl_handle:base(To)), To)
            end
    end.

%% The same memory as an array of the flow, unless it is on none of the flow's queues.
-spec join(opencl_array:t(), opencl_flow:t()) -> {ok, opencl_array:t()} | error.
join(#{queue := #{ref := Own}} = Array, Flow) ->
    case [Place || #{base := #{ref := Ref}} = Place <- opencl_flow_handle:all(Flow), Ref =:= Own] of
        [Home | _] ->
            ok = opencl_error:value(opencl_call:run(adopt, [Home, opencl_storage:memory(Array), false])),
            {ok, Array#{queue := Flow}};
        [] ->
            error
    end.

%% The same memory as an array of a plain queue, once the flow has brought it up to date.
-spec leave(opencl_array:t()) -> opencl_array:t().
leave(#{queue := Flow} = Array) ->
    #{queue := Home} = Left = on_plain_queue(Array, Flow),
    _ = case opencl_error:catching(fun() -> opencl_command:finish(Flow, infinity) end) of
        %% The failed task may have nothing to do with this array, so wait for the array's own writers.
        {error, #{reason := task_failed}} ->
            AtHome = opencl_flow_handle:on(Flow, Home),
            Marker = opencl_flow_task:run(AtHome, [{read, Array}], fun() -> opencl_command:marker(AtHome) end),
            opencl_command:await(Marker, infinity);
        {error, #{reason := finalized}} -> ok;
        Result -> opencl_error:value(Result)
    end,
    Left.

%% Puts every array and buffer of a finalized flow that is inside a term back on a plain queue.
-spec leave_all(Term, opencl_flow:t()) -> Term.
leave_all(#{queue := #{'__struct__' := ?TAG, id := Id} = Place, ref := _} = Memory, #{id := Id}) ->
    on_plain_queue(Memory, Place);
leave_all(#{ref := {Tag, _, Resource}} = Handle, _) when is_atom(Tag), is_reference(Resource) -> Handle;
leave_all([Head | Tail], Flow) -> [leave_all(Head, Flow) | leave_all(Tail, Flow)];
leave_all(Tuple, Flow) when is_tuple(Tuple) -> list_to_tuple(leave_all(tuple_to_list(Tuple), Flow));
leave_all(Map, Flow) when is_map(Map) -> maps:map(fun(_, Value) -> leave_all(Value, Flow) end, Map);
leave_all(Other, _) -> Other.

%% Gives the memory the flow's plain queue in the context that allocated it.
-spec on_plain_queue(Memory, opencl_flow:t()) -> Memory when Memory :: #{queue := term(), atom() => term()}.
on_plain_queue(Memory, #{base := Nearest} = Flow) ->
    Context = opencl_call:info(memory, opencl_storage:memory(Memory), none, context),
    Homes = [Base || #{base := #{context := #{ref := Ref}} = Base} <- [Flow | opencl_flow_handle:all(Flow)],
                     {ok, Ref} =:= Context],
    Memory#{queue := hd(Homes ++ [Nearest])}.
