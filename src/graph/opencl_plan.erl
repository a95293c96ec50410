%% @private
%% Plans a graph: its kernels' launches in order, cut into stretches by its loops, branches and calls of the host, and
%% the buffers that each stretch needs.
-module(opencl_plan).

-export([compile/2, new/2, launches/1, all_stretches/1, inner/1]).
-export_type([t/0, segment/0, stretch/0, call/0]).

-type id() :: opencl_lowering:id().
%% The buffers of a stretch are numbered through its inputs, its outputs and then its temporaries. `sizes' has the bytes
%% of all but the inputs, and `slots' the number of each buffer by name. Each step comes with the node that it is for.
-type stretch() :: #{steps := [{id(), opencl_template:step()}], inputs := [id()], outputs := [id()],
                     sizes := [pos_integer()], slots := #{term() => non_neg_integer()}}.
%% A loop or a branch takes its condition and then its plans' inputs. Where nothing uses a result, it is `none'.
-type segment() :: {stretch, stretch()}
                   | {native, opencl_handle:native(), LargestOutput :: non_neg_integer(), [id()], [id()]}
                   | {while, t(), Changed :: [pos_integer()], [id()], [id() | none]}
                   | {branch, t(), t(), [id()], [id() | none]}
                   | {host, call(), [{opencl_type:t(), opencl_shape:t()}], [id()], [id() | none]}.
%% A function of the host, with the run's queue and numbers. The arrays are lent to it, and it gives whole ones.
-type call() :: fun(([opencl_array:t()], opencl_queue:t(), tuple()) -> [opencl_array:t()]).
-type t() :: #{segments := [segment()], inputs := [id()], results := [id()], numbers := [opencl_trace:source()],
               checks := [tuple()], nodes => opencl_lowering:nodes(), kernels => #{id() => opencl_fusion:kernel()}}.

%% A plan that is ready to run.
-spec compile(opencl_queue:t(), opencl_trace:graph()) -> t().
compile(#{device := #{name := Device}} = Queue, #{nodes := Nodes} = Graph) ->
    opencl_compiling:span(compile, #{device => Device, operations => map_size(Nodes)}, fun() ->
        Plan = new(Queue, Graph),
        {load(Queue, Plan), #{launches => length(launches(Plan))}}
    end).

%% Builds the graph's kernels.
-spec new(opencl_queue:t(), opencl_trace:graph()) -> t().
new(Queue, Graph) -> opencl_template:building(Queue, fun() -> plan(Queue, Graph) end).

-spec plan(opencl_queue:t(), opencl_trace:graph()) -> t().
plan(Queue, #{nodes := Nodes, results := Results, effects := Effects, checks := Checks} = Graph) ->
    Kept = Results ++ [Id || {Arrays, _} <- Checks, {Id, _, _} <- Arrays],
    Kernels = opencl_fusion:kernels(Nodes, Kept ++ Effects),
    Fusion = #{nodes => Nodes, stored => Kernels, root => 0, given => #{}},
    Taken = maps:from_list([{{Control, Number}, Id} || Id <- maps:keys(Kernels),
                                                       {{result, Number}, [Control], _, _} <- [map_get(Id, Nodes)]]),
    Items = lists:append([items(Queue, Id, Taken, Fusion) || Id <- lists:sort(maps:keys(Kernels))]),
    {Segments, _} = lists:mapfoldr(fun segment/2, maps:from_keys(Kept, true), stretches(Items)),
    (maps:with([inputs, results, numbers, checks, nodes], Graph))#{segments => Segments, kernels => Kernels}.

-spec items(opencl_queue:t(), id(), map(), opencl_lowering:fusion()) -> [{id(), opencl_template:step()} | segment()].
items(Queue, Id, Taken, #{nodes := Nodes, stored := Kernels} = Fusion) ->
    {Operation, Inputs, _, Shape} = map_get(Id, Nodes),
    #{kind := Kind, cost := Cost} = map_get(Id, Kernels),
    Outputs = fun(Count) -> [maps:get({Id, Number}, Taken, none) || Number <- lists:seq(1, Count)] end,
    case {Operation, opencl_shape:count(Shape)} of
        {input, _} -> [];
        {{result, _}, _} -> [];
        {{while, Body, Changed}, _} -> [{while, plan(Queue, Body), Changed, Inputs, Outputs(length(Changed))}];
        {{branch, #{results := Own} = Yes, No}, _} ->
            [{branch, plan(Queue, Yes), plan(Queue, No), Inputs, Outputs(length(Own))}];
        {{host, {Call, Described}, Count}, _} -> [{host, Call, Described, Inputs, Outputs(Count)}];
        {_, 0} -> [{Id, {zero, {Id, 0}}}];
        _ -> [{Id, Step} || Step <- opencl_schedule:steps(Queue, Kind, Fusion#{root := Id, cost => Cost})]
    end.

-spec stretches([tuple()]) -> [[{id(), opencl_template:step()}] | segment()].
stretches([]) ->
    [];
stretches([{_, _} | _] = Items) ->
    {Steps, Rest} = lists:splitwith(fun(Item) -> tuple_size(Item) =:= 2 end, Items),
    [Steps | stretches(Rest)];
stretches([Control | Rest]) ->
    [Control | stretches(Rest)].

%% `Later' are the nodes whose buffers are needed afterwards.
-spec segment([{id(), opencl_template:step()}] | segment(), #{id() => true}) -> {segment(), #{id() => true}}.
segment([_ | _] = Steps, Later) ->
    #{inputs := Inputs} = Stretch = stretch(Steps, Later),
    {{stretch, Stretch}, maps:merge(Later, maps:from_keys(Inputs, true))};
segment(Control, Later) ->
    {Control, maps:merge(Later, maps:from_keys(element(4, Control), true))}.

%%% What a plan holds, before the NIF has it

-spec launches(t()) -> [opencl_template:step()].
launches(Plan) -> [Step || #{steps := Steps} <- all_stretches(Plan), {_, #{} = Step} <- Steps].

-spec all_stretches(t()) -> [stretch()].
all_stretches(#{segments := Segments}) ->
    lists:flatmap(fun({stretch, Stretch}) -> [Stretch];
                     (Control) -> [Stretch || {_, Plan} <- inner(Control), Stretch <- all_stretches(Plan)]
                  end, Segments).

-spec inner(segment()) -> [{string(), t()}].
inner({while, Body, _, _, _}) -> [{"while", Body}];
inner({branch, Yes, No, _, _}) -> [{"if", Yes}, {"else", No}];
inner({host, _, _, _, _}) -> [].

%%% Buffers

-spec uses(opencl_template:step()) -> [{read | update | overwrite, opencl_hooks:buffer()}].
uses({zero, Buffer}) -> [{overwrite, Buffer}];
uses(#{arguments := Arguments}) -> [Use || {_, {_, _}} = Use <- Arguments].

%% A buffer is free once its last reader has been launched, since the steps run in order.
-spec stretch([{id(), opencl_template:step()}], #{id() => true}) -> stretch().
stretch(Steps, Later) ->
    Uses = [{Position, Name, Bytes}
            || {Position, {_, Step}} <- lists:enumerate(Steps), {_, {Name, Bytes}} <- uses(Step)],
    Made = maps:from_keys([Id || {Id, _} <- Steps], true),
    {Own, Others} = lists:partition(fun({_, Name, _}) -> is_tuple(Name) orelse is_map_key(Name, Made) end, Uses),
    Inputs = lists:usort([Name || {_, Name, _} <- Others]),
    Outputs = lists:sort([Id || Id <- maps:keys(Made), is_map_key(Id, Later)]),
    Latest = fun(Used) -> maps:to_list(maps:from_list([{Name, {At, Bytes}} || {At, Name, Bytes} <- Used])) end,
    Births = [{Position, born, Name, max(Bytes, 1)} || {Name, {Position, Bytes}} <- Latest(lists:reverse(Own))],
    Deaths = [{Position, dead, Name, 0} || {Name, {Position, _}} <- Latest(Own), not is_map_key(Name, Later)],
    {Places, Sizes, _} = lists:foldl(fun(Event, State) -> place(Event, Later, State) end, {#{}, #{}, gb_sets:new()},
                                     lists:sort(Births ++ Deaths)),
    OfOutputs = [map_get(Id, Places) || Id <- Outputs],
    Order = OfOutputs ++ lists:sort(maps:keys(maps:without(OfOutputs, Sizes))),
    Numbers = maps:from_list([{Place, Number} || {Number, Place} <- lists:enumerate(length(Inputs), Order)]),
    Slots = maps:merge(maps:map(fun(_, Place) -> map_get(Place, Numbers) end, Places),
                       maps:from_list([{Id, Number} || {Number, Id} <- lists:enumerate(0, Inputs)])),
    #{steps => Steps, inputs => Inputs, outputs => Outputs, slots => Slots,
      sizes => [map_get(Place, Sizes) || Place <- Order]}.

%% The place of each name, the bytes of each place, and the places that are free by their bytes.
-spec place(tuple(), #{id() => true}, State) -> State when State :: {map(), map(), gb_sets:set()}.
place({_, dead, Name, _}, _, {Places, Sizes, Free}) ->
    Place = map_get(Name, Places),
    {Places, Sizes, gb_sets:add({map_get(Place, Sizes), Place}, Free)};
place({_, born, Name, Bytes}, Later, {Places, Sizes, Free}) ->
    Fitting = case gb_sets:next(gb_sets:iterator_from({Bytes, -1}, Free)) of
        %% An output leaves with its buffer, which must have its very size.
        {{Size, _} = Least, _} when Size =:= Bytes; not is_map_key(Name, Later) -> [Least];
        {_, _} -> [];
        none -> [gb_sets:largest(Free) || not gb_sets:is_empty(Free)]
    end,
    {Had, Place} = Taken = hd(Fitting ++ [{0, map_size(Sizes)}]),
    {Places#{Name => Place}, Sizes#{Place => max(Had, Bytes)}, gb_sets:delete_any(Taken, Free)}.

%%% The NIF

%% Gives each stretch to the NIF, and keeps only what a run needs.
-spec load(opencl_queue:t(), t()) -> t().
load(Queue, #{segments := Segments} = Plan) ->
    (maps:without([nodes, kernels], Plan))#{segments := [load(Queue, Segment, Plan) || Segment <- Segments]}.

-spec load(opencl_queue:t(), segment(), t()) -> segment().
load(#{context := Context}, {stretch, Stretch}, Plan) ->
    #{steps := Own, inputs := Inputs, outputs := Outputs, slots := Slots} = Stretch,
    Steps = [native_step(Step, Label, Slots) || {{_, Step}, Label} <- lists:zip(Own, opencl_label:of_steps(Own, Plan))],
    Arguments = [Context, Steps, length(Inputs), length(Outputs), map_get(sizes, Stretch)],
    Largest = lists:max([0 | lists:sublist(map_get(sizes, Stretch), length(Outputs))]),
    {native, opencl_error:value(opencl_call:run(create_graph, Arguments)), Largest, Inputs, Outputs};
load(Queue, {while, Body, Changed, Inputs, Outputs}, _) ->
    {while, load(Queue, Body), Changed, Inputs, Outputs};
load(Queue, {branch, Yes, No, Inputs, Outputs}, _) ->
    {branch, load(Queue, Yes), load(Queue, No), Inputs, Outputs};
load(_, {host, _, _, _, _} = Host, _) ->
    Host.

-spec native_step(opencl_template:step(), opencl_label:t() | none, map()) -> tuple().
native_step({zero, {Name, _}}, _, Slots) ->
    {zero, map_get(Name, Slots)};
native_step(#{kernel := Kernel, arguments := Arguments, groups := Groups, group_size := Size}, Label, Slots) ->
    Operands = [case Argument of
                    {overwrite, {Name, _}} -> {write, map_get(Name, Slots)};
                    {_, {Name, _}} -> {buffer, map_get(Name, Slots)};
                    {slot, Number} -> {parameter, Number};
                    _ -> Argument
                end || Argument <- Arguments],
    {Kernel, Operands, {groups, Groups}, Size, Label}.
