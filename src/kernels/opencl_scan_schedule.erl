%% @private
%% Scans, in the two launches of scan.cl: one totals each part, and one emits.
-module(opencl_scan_schedule).

-export([scan/3, compact/3, run/3]).

-type steps() :: [opencl_template:step()].

%% In elements: room for a value with its flag.
-define(STATE_SIZE, 8).
-define(SUM, #{name => sum, combine => add, commutative => true}).
-define(S64, {s, 64}).

%% How many elements are in each part.
-spec run(opencl_queue:t(), non_neg_integer(), opencl_target:cost()) -> pos_integer().
run(Queue, Count, Cost) ->
    Profile = opencl_target:profile(Queue),
    opencl_target:run(Profile, case Profile of #{style := runs} -> 1; #{group := Group} -> Group end, Count, Cost).

%% `{scan, Operator, IsExclusive}' scans its first input in flat order. It starts again where its second is not zero.
-spec scan(opencl_queue:t(), opencl_lowering:id(), opencl_lowering:fusion()) -> steps().
scan(Queue, Id, #{nodes := Nodes} = Fusion) ->
    {{scan, Operator, IsExclusive}, [Input, Heads | Rest], Type, Shape} = map_get(Id, Nodes),
    Value = fun(Own) -> fun([Index], Hooks) -> opencl_lowering:value(Own, Index, Fusion, Hooks) end end,
    Emit = fun([Index, Before, Through], Hooks) ->
        opencl_lowering:result(Index, Fusion#{given := #{Id => if IsExclusive -> Before; true -> Through end}}, Hooks)
    end,
    Hooks = hooks(Shape, Type, [{"VALUE", Value(Input)}] ++
                      [{"HEAD", Value(Heads)} || element(1, map_get(Heads, Nodes)) =/= {constant, 0}], Emit),
    IsSum = map_get(name, Operator) =:= sum andalso element(1, map_get(Heads, Nodes)) =:= {constant, 0},
    Kernel = prepare(Queue, Type, IsSum,
                     opencl_reduce_schedule:operator_hooks("", {Operator, Type, Rest}, Fusion, Hooks)),
    Count = opencl_shape:count(Shape),
    Run = run(Queue, Count, light),
    case opencl_shape:ceiling(Count, Run) of
        1 ->
            [opencl_template:launch(Kernel, [null, 1, Count, Run], 1)];
        Parts ->
            Totals = {{Id, totals}, ?STATE_SIZE * Parts * opencl_type:bytes(Type)},
            [opencl_template:launch(opencl_template:without_results(Kernel), [{overwrite, Totals}, 0, Count, Run],
                                    Parts),
             opencl_template:launch(Kernel, [{update, Totals}, 1, Count, Run], Parts)]
    end.

-spec hooks(opencl_shape:t(), opencl_type:t(), [{string(), function()}], function()) -> opencl_hooks:t().
hooks(Shape, Type, Readers, Emit) ->
    Index = {index, index, [1 | tuple_to_list(Shape)]},
    Read = lists:foldl(fun({Macro, Body}, Hooks) -> element(2, opencl_hooks:hook(Macro, [Index], Body, Hooks)) end,
                       opencl_hooks:new(), Readers),
    element(2, opencl_hooks:hook("EMIT", [Index, {value, before, Type}, {value, through, Type}], Emit, Read)).

-spec summing(opencl_type:t(), opencl_hooks:t()) -> opencl_hooks:t().
summing(Type, Hooks) ->
    Fusion = #{nodes => #{0 => {{constant, 0}, [], Type, {}}}, stored => #{}, root => 0, given => #{}},
    opencl_reduce_schedule:operator_hooks("", {?SUM, Type, [0]}, Fusion, Hooks).

-spec prepare(opencl_queue:t(), opencl_type:t(), IsSum :: boolean(), opencl_hooks:t()) -> opencl_template:prepared().
prepare(Queue, Type, IsSum, Hooks) ->
    Defines = [{'T', opencl_type:c_name(Type)}, {'FLAG', opencl_type:c_name({u, min(32, element(2, Type))})}] ++
        [Define || IsSum, opencl_reduce_schedule:across_subgroup(sum, Type) =/= [],
                   Define <- opencl_target:subgroups(opencl_target:profile(Queue), Hooks)],
    opencl_template:prepare(Queue, opencl_hooks:program(scan, Defines, Hooks)).

%% `{compact, Run}' is one launch of a filter, whose caller reads the totals in between. Its inputs are a flag and an
%% element for each position; whether to emit; the totals; and the kept elements and the rest, each with its length.
-spec compact(opencl_queue:t(), opencl_lowering:graph_node(), opencl_lowering:fusion()) -> steps().
compact(Queue, {{compact, Run}, [Flags, Input, Emitting, Totals, Kept, KeptCount, Rest, RestCount], Type, Shape},
        #{nodes := Nodes} = Fusion) ->
    Flag = fun([Index], Hooks) ->
        {Value, After} = opencl_lowering:value(Flags, Index, Fusion, Hooks),
        {opencl_rules:convert(opencl_rules:convert(Value, bool), ?S64), After}
    end,
    Emit = fun([Index, Before, Through], Hooks) ->
        {[Element, OfKept, OfRest], Loaded} = opencl_lowering:values([Input, KeptCount, RestCount], Index, Fusion,
                                                                     Hooks),
        {Own, Indexed} = opencl_hooks:index(Index, Loaded),
        %% The bounds hold even if a kernel changes the input between the two launches.
        Put = fun({Id, At, Count}, Inner) ->
            {Name, After} = opencl_hooks:pointer(update, opencl_lowering:buffer(Id, Fusion), Type, Inner),
            {[{branch, opencl_rules:apply(less, [{cast, {u, 64}, At}, {cast, {u, 64}, Count}]),
               [{assign, {load, Type, Name, At}, Element}], []}], After}
        end,
        {[Yes, No], Final} =
            lists:mapfoldl(Put, Indexed, [{Kept, Before, OfKept}, {Rest, {infix, ?S64, <<"-">>, Own, Before}, OfRest}]),
        {void, opencl_hooks:emit({branch, opencl_rules:apply(greater, [Through, Before]), Yes, No}, Final)}
    end,
    Kernel = prepare(Queue, ?S64, true, summing(?S64, hooks(Shape, ?S64, [{"VALUE", Flag}], Emit))),
    {{scalar, Phase}, _, _, _} = map_get(Emitting, Nodes),
    Count = opencl_shape:count(Shape),
    [opencl_template:launch(Kernel, [{update, opencl_lowering:buffer(Totals, Fusion)}, Phase, Count, Run],
                            opencl_shape:ceiling(Count, Run))].
