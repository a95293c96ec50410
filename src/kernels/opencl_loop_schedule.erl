%% @private
%% Kernels that do something at each point of a range by itself.
-module(opencl_loop_schedule).

-export([loop/2, over/4, assemble/3, launches/1, for/3, routine/3]).

-type steps() :: [opencl_template:step()].
-type fusion() :: opencl_lowering:fusion().
-type matrices() :: {Count :: pos_integer(), Rows :: pos_integer(), Columns :: pos_integer()}.

-define(SIDE, 32).
-define(SIDE_IN_VECTORS, 128).
-define(LEAST_SIDE, 16).
-define(MOST_PARTS, 8).
-define(S64, {s, 64}).

-spec loop(opencl_queue:t(), fusion()) -> steps().
loop(Queue, #{nodes := Nodes, root := Root} = Fusion) ->
    case transposed(Root, Fusion) of
        {Source, Sizes} ->
            transpose(Queue, Source, Sizes, Fusion);
        none ->
            Cost = opencl_lowering:cost(Fusion),
            Sizes = #{cost => Cost, is_quick => Cost =:= light andalso not opencl_lowering:is_costly(Root, Fusion)},
            over(Queue, element(4, map_get(Root, Nodes)), Sizes,
                 fun(Index, Hooks) -> opencl_lowering:result(Index, Fusion, Hooks) end)
    end.

%% Runs `Body' at every element of a shape.
-spec over(opencl_queue:t(), opencl_shape:t(), opencl_each:sizes(),
           fun((opencl_index:t(), opencl_hooks:t()) -> {void, opencl_hooks:t()})) -> steps().
over(Queue, Shape, Sizes, Body) ->
    {{Lines, Width}, Hooks} = opencl_hooks:hook("STEP",
                                                [{index, plane, []}, {split, line, column, tuple_to_list(Shape)}],
                                                fun([_, Index], Inner) -> Body(Index, Inner) end, opencl_hooks:new()),
    opencl_each:steps(Queue, Hooks, [opencl_shape:count(Width), opencl_shape:count(Lines), 1], Sizes).

%% Whether the kernel only transposes matrices in a buffer. Those with a short side are quicker in a plain loop.
-spec transposed(opencl_lowering:id(), fusion()) -> {opencl_lowering:id(), matrices()} | none.
transposed(Id, #{nodes := Nodes, stored := Stored, root := Root} = Fusion) ->
    case map_get(Id, Nodes) of
        _ when Id =/= Root, is_map_key(Id, Stored) ->
            none;
        {{store, whole}, [Value, _], _, _} ->
            transposed(Value, Fusion);
        {{view, 0, Strides, _}, [Source], _, Shape} when is_map_key(Source, Stored) ->
            case lists:reverse(opencl_index:merge(lists:zip(tuple_to_list(Shape), [[Stride] || Stride <- Strides]))) of
                [{Short, _}, {Long, _} | _] when Short < ?LEAST_SIDE; Long < ?LEAST_SIDE -> none;
                [{Rows, [Columns]}, {Columns, [1]}] -> {Source, {1, Rows, Columns}};
                [{Rows, [Columns]}, {Columns, [1]}, {Count, [Each]}] when Each =:= Rows * Columns ->
                    {Source, {Count, Rows, Columns}};
                _ -> none
            end;
        _ ->
            none
    end.

-spec transpose(opencl_queue:t(), opencl_lowering:id(), matrices(), fusion()) -> steps().
transpose(Queue, Source, {Count, Rows, Columns}, #{nodes := Nodes, root := Root} = Fusion) ->
    {Operation, Inputs, Type, _} = map_get(Root, Nodes),
    Target = case Operation of {store, whole} -> lists:last(Inputs); _ -> Root end,
    InVectors = map_get(style, opencl_target:profile(Queue)) =:= runs andalso Type =/= {c, 128},
    Side = if InVectors -> ?SIDE_IN_VECTORS; Type =:= {c, 128} -> ?SIDE div 2; true -> ?SIDE end,
    Defines = [{'T', opencl_type:c_name(opencl_type:bits(Type))}, {'SIDE', Side} | [{'IN_VECTORS', 1} || InVectors]],
    Kernel = opencl_template:prepare(Queue, opencl_hooks:program(transpose, Defines, opencl_hooks:new())),
    Buffers = [{overwrite, opencl_lowering:buffer(Target, Fusion)}, {read, opencl_lowering:buffer(Source, Fusion)}],
    Squares = opencl_shape:ceiling(Rows, Side) * opencl_shape:ceiling(Columns, Side),
    [opencl_template:launch(Kernel, Buffers ++ [Rows, Columns], Count * Squares)].

%% `{assemble, Shapes}' writes parts of these shapes in turn, which together cover it. Its inputs are each part and the
%% offset of its first element.
-spec assemble(opencl_queue:t(), opencl_lowering:graph_node(), fusion()) -> steps().
assemble(Queue, {{assemble, Shapes}, Inputs, _, Shape}, #{root := Root} = Fusion) ->
    {Parts, []} = lists:mapfoldl(fun(Own, [Value, Offset | Rest]) -> {{Own, Value, Offset}, Rest} end, Inputs, Shapes),
    Launch = fun({Number, [{Own, _, _} | _] = Together}) ->
        Target = {if Number =:= 1 -> overwrite; true -> update end, opencl_lowering:buffer(Root, Fusion)},
        over(Queue, Own, #{cost => opencl_lowering:cost(Fusion)}, fun(Index, Hooks) ->
            lists:foldl(fun({_, Value, Offset}, {void, Inner}) ->
                opencl_lowering:store(Value, Index, Target, {Own, Offset, opencl_shape:strides(Shape)}, Fusion, Inner)
            end, {void, Hooks}, Together)
        end)
    end,
    ByLaunch = maps:groups_from_list(fun({Number, _}) -> Number end, fun({_, Part}) -> Part end,
                                     lists:zip(launches(Shapes), Parts)),
    lists:flatmap(Launch, lists:keysort(1, maps:to_list(ByLaunch))).

%% The launch that writes each part. Neighbours of one shape share a launch, and so the work that they have in common.
-spec launches([opencl_shape:t()]) -> [pos_integer()].
launches(Shapes) ->
    element(1, lists:mapfoldl(fun
        (Shape, {Shape, Launch, Count}) when Count < ?MOST_PARTS -> {Launch, {Shape, Launch, Count + 1}};
        (Shape, {_, Launch, _}) -> {Launch + 1, {Shape, Launch + 1, 1}}
    end, {none, 0, 0}, Shapes)).

%% `{for, Function, Sizes}' calls a user's body with each index of its shape. Its first input is added to the first of
%% those, and the rest are the body's.
-spec for(opencl_queue:t(), opencl_lowering:graph_node(), fusion()) -> steps().
for(Queue, {{for, Function, Sizes}, [First | Inputs], _, Range}, Fusion) ->
    Body = fun(Point, Hooks) ->
        [Outermost | Others] = lists:nthtail(3 - tuple_size(Range), Point),
        {Leading, Started} = case opencl_lowering:value(First, opencl_index:zero(), Fusion, Hooks) of
            {{literal, _, 0}, After} -> {Outermost, After};
            {Start, After} -> {{infix, ?S64, <<"+">>, Start, Outermost}, After}
        end,
        opencl_lowering:call(Function, [Leading | Others], Inputs, opencl_index:zero(), Fusion, Started)
    end,
    at_points(Queue, Body, opencl_each:fastest_first(Range), Sizes#{cost => unknown}).

%% `{routine, Callee, Extents, Arguments, Cost}' calls a library's function with each point and the node's buffer. Then
%% come the arguments: an integer is a size, and `buffer' and `value' each take an input.
-spec routine(opencl_queue:t(), opencl_lowering:graph_node(), fusion()) -> steps().
routine(Queue, {{routine, Callee, Extents, Arguments, Cost}, Inputs, Type, _},
        #{nodes := Nodes, root := Root} = Fusion) ->
    Address = fun(Access, Id, Own, Hooks) ->
        {Name, After} = opencl_hooks:pointer(Access, opencl_lowering:buffer(Id, Fusion), Own, Hooks),
        {{address, Own, Name, {literal, ?S64, 0}}, After}
    end,
    Pass = fun(Argument, {Ids, Hooks}) ->
        {Code, After} = case Argument of
            buffer -> Address(read, hd(Ids), element(3, map_get(hd(Ids), Nodes)), Hooks);
            value -> opencl_lowering:value(hd(Ids), opencl_index:zero(), Fusion, Hooks);
            Size -> opencl_hooks:size(Size, Hooks)
        end,
        {Code, {if is_atom(Argument) -> tl(Ids); true -> Ids end, After}}
    end,
    Body = fun(Point, Hooks) ->
        {Result, Named} = Address(fresh, Root, Type, Hooks),
        {Others, {[], After}} = lists:mapfoldl(Pass, {Inputs, Named}, Arguments),
        {{call, void, Callee, Point ++ [Result | Others]}, After}
    end,
    at_points(Queue, Body, opencl_each:fastest_first(Extents), #{cost => Cost}).

-spec at_points(opencl_queue:t(), fun(([opencl_ir:expression()], opencl_hooks:t()) ->
                                      {opencl_ir:expression(), opencl_hooks:t()}),
                [pos_integer()], opencl_each:sizes()) -> steps().
at_points(Queue, Body, Extents, Sizes) ->
    {_, Hooks} = opencl_hooks:hook("STEP", [{value, Name, ?S64} || Name <- [plane, line, column]], fun(Point, Inner) ->
        {Call, After} = Body(Point, Inner),
        {void, opencl_hooks:emit({do, Call}, After)}
    end, opencl_hooks:new()),
    opencl_each:steps(Queue, Hooks, Extents, Sizes).
