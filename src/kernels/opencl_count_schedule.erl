%% @private
%% Kernels whose elements each update a counter that the data chooses. Both have one input, which is that position.
-module(opencl_count_schedule).

-export([histogram/3, owners/3]).

-define(U32, {u, 32}).

%% `{histogram, Shape}' counts how often each position occurs in an input of that shape.
-spec histogram(opencl_queue:t(), opencl_lowering:graph_node(), opencl_lowering:fusion()) -> [opencl_template:step()].
histogram(Queue, {{histogram, Shape}, [Input], _, {Bins}}, #{root := Root} = Fusion) ->
    Bin = fun([Index], Inner) -> opencl_lowering:value(Input, Index, Fusion, Inner) end,
    {_, Hooks} = opencl_hooks:hook("BIN", [{index, index, tuple_to_list(Shape)}], Bin, opencl_hooks:new()),
    #{group := Group} = Kernel = opencl_template:prepare(Queue, opencl_hooks:program(histogram, [], Hooks)),
    {Width, Counts} = {opencl_shape:count(Shape), opencl_lowering:buffer(Root, Fusion)},
    Run = opencl_target:run(opencl_target:profile(Queue), Group, Width, light),
    [{zero, Counts},
     opencl_template:launch(Kernel, [{update, Counts}, Bins, Width, Run], opencl_shape:ceiling(Width, Run))].

%% `{owners, Shape}' has, for each position, one more than the last flat index at which it occurs, or zero.
-spec owners(opencl_queue:t(), opencl_lowering:graph_node(), opencl_lowering:fusion()) -> [opencl_template:step()].
owners(Queue, {{owners, Shape}, [Input], _, {Count}}, #{root := Root} = Fusion) ->
    Owners = opencl_lowering:buffer(Root, Fusion),
    Claim = fun(Index, Hooks) ->
        {At, Loaded} = opencl_lowering:value(Input, Index, Fusion, Hooks),
        {Own, Indexed} = opencl_hooks:index(opencl_index:add(Index, {1, []}), Loaded),
        {Limit, Sized} = opencl_hooks:size(Count, Indexed),
        {Name, After} = opencl_hooks:pointer(update, Owners, ?U32, Sized),
        Call = {call, ?U32, {atomic, global_max, ?U32}, [{address, ?U32, Name, At}, {cast, ?U32, Own}]},
        Inside = opencl_rules:apply(less, [opencl_rules:convert(Code, {u, 64}) || Code <- [At, Limit]]),
        {void, opencl_hooks:emit({branch, Inside, [{do, Call}], []}, After)}
    end,
    [{zero, Owners} | opencl_loop_schedule:over(Queue, Shape, #{cost => opencl_lowering:cost(Fusion)}, Claim)].
