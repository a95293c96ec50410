%% @private
%% Where an array function's result goes: into a new array, or into the one that the option `into' names.
-module(opencl_result).

-export([type/2, check/2, finish/2]).

%% The `type' option, or else the type of `into', or else `Default'.
-spec type(map(), Default) -> opencl_type:t() | Default.
type(#{type := undefined, into := undefined}, Default) -> Default;
type(#{type := undefined, into := Into}, _) -> map_get(type, target(Into));
type(#{type := Type}, _) -> opencl_type:parse(Type).

-spec target(term()) -> opencl_array:t().
target(Term) ->
    opencl_eager:require("has the option into, which writes in place"),
    opencl_storage:check({term, into}, Term).

%% The array that `into' names, if it suits a result like this.
-spec check(#{type := opencl_type:t(), shape := opencl_shape:t(), atom() => term()}, map()) -> opencl_array:t().
check(#{type := Type, shape := Shape}, #{into := Term}) ->
    #{type := OwnType, shape := OwnShape} = Into = target(Term),
    Queue = opencl_storage:queue_of([{"the input", #{queue => opencl_trace:queue()}}, {into, Into}]),
    {OwnType, OwnShape} =:= {Type, Shape} orelse opencl_error:fail(
        invalid_argument, "`into` is ~w of shape ~ts, but the result is ~w of shape ~ts",
        [opencl_type:name(OwnType), opencl_shape:format(OwnShape), opencl_type:name(Type), opencl_shape:format(Shape)]),
    Into#{queue := Queue}.

-spec finish(opencl_array:t(), map()) -> opencl_array:t().
finish(Array, #{into := undefined}) ->
    opencl_trace:import(Array);
finish(Array, Given) ->
    Value = opencl_trace:import(Array),
    #{type := Type, shape := Shape} = Into = check(Value, Given),
    Safe = case overlaps(Value, Into) of true -> opencl_node:stored(Value, []); false -> Value end,
    {Layout, Target} = case opencl_storage:is_whole(Into) of
        true -> {whole, [Into]};
        false -> {element(2, opencl_storage:layout(Into)), opencl_trace:pointer(Into)}
    end,
    opencl_shape:count(Shape) =:= 0 orelse
        opencl_trace:effect(opencl_node:new({store, Layout}, [Safe | Target], Type, Shape)),
    Into.

%% Whether an element of the value may need any of `Into''s memory but its own place.
-spec overlaps(opencl_array:t(), opencl_array:t()) -> boolean().
overlaps(Value, Into) ->
    Storage = opencl_storage:storage(Into),
    case [Id || {Id, Input} <- element(2, opencl_trace:so_far()), opencl_storage:storage(Input) =:= Storage] of
        [] ->
            false;
        Sharing ->
            Known = (maps:from_keys(Sharing, anywhere))#{opencl_trace:id(Into) => in_place},
            Nodes = lists:keysort(1, maps:to_list(element(1, opencl_trace:so_far()))),
            map_get(opencl_trace:id(Value), lists:foldl(fun reach/2, Known, Nodes)) =:= anywhere
    end.

-spec reach({opencl_lowering:id(), opencl_lowering:graph_node()}, Known) -> Known
    when Known :: #{opencl_lowering:id() => nowhere | in_place | anywhere}.
reach({Id, _}, Known) when is_map_key(Id, Known) ->
    Known;
reach({Id, {Operation, Inputs, _, _}}, Known) ->
    {Own, Others} = lists:split(elementwise(Operation, length(Inputs)), [map_get(Input, Known) || Input <- Inputs]),
    Known#{Id => case {lists:member(anywhere, Own) orelse Others -- [nowhere || _ <- Others] =/= [], Own} of
        {true, _} -> anywhere;
        _ -> case lists:member(in_place, Own) of true -> in_place; false -> nowhere end
    end}.

%% How many of a node's first inputs it reads only at its own position.
-spec elementwise(opencl_lowering:operation(), non_neg_integer()) -> non_neg_integer().
elementwise({function, #{parameters := Parameters}}, _) ->
    length(lists:takewhile(fun({_, Kind}) -> element(1, Kind) =:= value end, Parameters));
elementwise({scan, _, _}, _) -> 1;
elementwise(Operation, Count) when element(1, Operation) =:= map; Operation =:= cast; Operation =:= bitcast -> Count;
elementwise(_, _) -> 0.
