%% @private
%% Keeping some of an array's elements. The result's size comes from the device, so these wait for it.
-module(opencl_select).

-export([filter/3, partition/3, dedup/1, unique/1]).

-type pair() :: {opencl_array:t(), opencl_array:t()}.

-spec filter(term(), term(), term()) -> opencl_array:t().
filter(Inputs, Predicate, Options) -> kept(by(Inputs, Predicate, Options, false)).

-spec partition(term(), term(), term()) -> pair().
partition(Inputs, Predicate, Options) -> by(Inputs, Predicate, Options, true).

-spec kept(pair()) -> opencl_array:t().
kept({Kept, Rest}) ->
    opencl_storage:free(Rest),
    Kept.

-spec require_eager() -> ok.
require_eager() -> opencl_eager:require("gives an array whose size depends on the data").

-spec by(term(), term(), term(), boolean()) -> pair().
by(Inputs, Predicate, Options, WantsRest) ->
    require_eager(),
    #{elements := Elements, shape := Shape} = Scope =
        opencl_function:scope(Inputs, opencl_options:parse(Options, opencl_function:scope_defaults())),
    [{Name, Array} | Others] = opencl_inputs:arrays(Elements),
    is_map(Inputs) andalso Others =/= [] andalso
        opencl_error:fail(invalid_argument, "a map has no first array to keep; give the inputs as a list", []),
    case opencl_storage:is_array(Predicate) of
        true ->
            #{type := Type} = Mask = opencl_storage:check("the mask", Predicate),
            opencl_rules:check_real("a mask", Type),
            Joint = opencl_inputs:frame([{Name, {array, Array}}, {"the mask", {array, Mask}}], []),
            compact(Array, Joint, fun() -> opencl_node:broadcast(Mask, Joint) end, WantsRest, light);
        false ->
            Flags = fun() ->
                opencl_function:call(opencl_function:elementwise(Scope, bool, predicate, Predicate), {u, 8}, Shape)
            end,
            _ = opencl_function:body(predicate, Predicate, <<>>),
            compact(Array, Shape, Flags, WantsRest, unknown)
    end.

-spec dedup(term()) -> opencl_array:t().
dedup(Term) ->
    require_eager(),
    #{type := Type} = Array = opencl_inputs:array("the input", Term),
    Flags = fun() ->
        #{shape := Shape} = Flat = opencl_node:flatten(Array),
        Before = opencl_node:pad(Flat, [{1, -1, 0}], opencl_node:constant(Type, 0)),
        Both = opencl_node:map(bitwise_and, [opencl_node:map(is_nan, [Own]) || Own <- [Flat, Before]]),
        Differs = opencl_node:map(greater, [opencl_node:map(not_equal, [Flat, Before]), Both]),
        opencl_node:map(bitwise_or, [Differs, opencl_node:map(logical_not, [opencl_node:iota(Shape)])])
    end,
    kept(compact(Array, map_get(shape, Array), Flags, false, light)).

-spec unique(term()) -> opencl_array:t().
unique(Term) ->
    require_eager(),
    #{type := Type} = Array = opencl_inputs:array("the input", Term),
    opencl_rules:check_real(unique, Type),
    [Sorted] = opencl_eager:evaluate([opencl_sort:sort(opencl_node:flatten(Array), [])]),
    opencl_storage:using(Sorted, fun dedup/1).

%% One launch counts and another moves. Each is a trace of its own, and the two have the same graph.
-spec compact(opencl_array:t(), opencl_shape:t(), fun(() -> opencl_array:t()), boolean(), opencl_target:cost()) ->
    pair().
compact(#{type := Type} = Array, Shape, Flags, WantsRest, Cost) ->
    {Queue, Count} = {opencl_trace:queue(), opencl_shape:count(Shape)},
    New = fun(Kept, Rest) -> {opencl_storage:new(Queue, Type, {Kept}), opencl_storage:new(Queue, Type, {Rest})} end,
    Run = opencl_scan_schedule:run(Queue, Count, Cost),
    Launch = fun(Phase, Totals, Results) ->
        opencl_eager:apart(fun() ->
            opencl_trace:on(Queue),
            Outputs = [[opencl_trace:buffer(Result), opencl_node:size(opencl_storage:count(Result))]
                       || Result <- tuple_to_list(Results)],
            Inputs = [Flags(), opencl_node:broadcast(Array, Shape), opencl_node:scalar({s, 32}, Phase),
                      opencl_trace:buffer(Totals) | lists:append(Outputs)],
            opencl_trace:effect(opencl_node:new({compact, Run}, Inputs, Type, Shape))
        end)
    end,
    case {Count, New(0, 0)} of
        {0, Empty} ->
            Empty;
        {_, {A, B} = Empty} ->
            opencl_storage:using(opencl_storage:new(Queue, {s, 64}, {opencl_shape:ceiling(Count, Run)}), fun(Totals) ->
                Launch(0, Totals, Empty),
                lists:foreach(fun opencl_storage:free/1, [A, B]),
                Found = lists:sum(opencl_storage:values(Totals)),
                %% The next launch trusts it as a bound.
                Found >= 0 andalso Found =< Count orelse opencl_error:fail(
                    device_fault, "the device counted ~b of ~b elements; run ~ts on it",
                    [Found, Count, [{erlang, <<"opencl:check()">>}, {elixir, <<"mix opencl.check">>}]]),
                Results = New(Found, if WantsRest -> Count - Found; true -> 0 end),
                Launch(1, Totals, Results),
                Results
            end)
    end.
