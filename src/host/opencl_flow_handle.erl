%% @private
%% Creates and ends flows, and switches between their devices. A flow has one handle for each device, and these
%% differ only in where they run commands. The field `places' pairs each device's native handle with its plain queue.
-module(opencl_flow_handle).

-export([new/2, is_flow/1, all/1, on/2, finalize/1]).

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

%% The flow's handle for each of its devices.
-spec all(opencl_flow:t()) -> [opencl_flow:t(), ...].
all(#{places := Places} = Flow) -> [at(Flow, Place) || Place <- Places].

%% The flow's handle for one device, given as that device, its plain queue or its index.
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
