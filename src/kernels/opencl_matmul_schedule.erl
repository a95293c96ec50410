%% @private
%% Products of matrices. `{dot, Depth}' has the shape `{..., Rows, Columns}', and inputs of `{..., Rows, Depth}' and
%% `{..., Depth, Columns}' in its own type.
-module(opencl_matmul_schedule).

-export([dot/3, operands/1]).

%% As in matmul_vectors.cl.
-define(HEIGHT, 6).
%% A multiple of that, and few enough rows of `a' to stay in a core's cache.
-define(MOST_ROWS, 192).
-define(VECTOR_BYTES, 64).
-define(ACROSS, 16).
-define(EACH, 4).

%% The sizes of both inputs.
-spec operands(opencl_lowering:graph_node()) -> [[pos_integer()]].
operands({{dot, Depth}, _, _, Shape}) ->
    {Batch, [Rows, Columns]} = lists:split(tuple_size(Shape) - 2, tuple_to_list(Shape)),
    [Batch ++ [Rows, Depth], Batch ++ [Depth, Columns]].

%% The root has an element for each of the product's.
-spec dot(opencl_queue:t(), opencl_lowering:id(), opencl_lowering:fusion()) -> [opencl_template:step()].
dot(Queue, Id, #{nodes := Nodes} = Fusion) ->
    {{dot, Depth}, [A, B], Type, Shape} = map_get(Id, Nodes),
    {Batch, [Rows, Columns]} = lists:split(tuple_size(Shape) - 2, tuple_to_list(Shape)),
    Read = fun(Input) -> fun(Index, [], Hooks) -> opencl_lowering:value(Input, Index, Fusion, Hooks) end end,
    Store = fun(Index, [Total], Hooks) -> opencl_lowering:result(Index, Fusion#{given := #{Id => Total}}, Hooks) end,
    Add = fun({Macro, Height, Width, Values, Body}, Hooks) ->
        Parameters = [{index, batch, Batch}, {index, row, [Height]}, {index, column, [Width]} | Values],
        element(2, opencl_hooks:hook(Macro, Parameters, fun([Matrix, Row, Column | Given], Inner) ->
            Line = opencl_index:add(opencl_index:scale(Matrix, Height), Row),
            Body(opencl_index:add(opencl_index:scale(Line, Width), Column), Given, Inner)
        end, Hooks))
    end,
    Hooks = lists:foldl(Add, opencl_hooks:new(),
                        [{"LEFT", Rows, Depth, [], Read(A)}, {"RIGHT", Depth, Columns, [], Read(B)},
                         {"STORE", Rows, Columns, [{value, total, Type}], Store}]),
    {Kernel, Own, Groups} = case opencl_target:profile(Queue) of
        #{style := runs} when element(1, Type) =/= c ->
            vectors(Queue, Type, opencl_shape:count(Batch), Rows, Columns, Hooks);
        #{group := Group} ->
            tiles(Queue, Type, Rows, Columns, Group, Hooks)
    end,
    [opencl_template:launch(Kernel, [Rows, Depth, Columns | Own], opencl_shape:count(Batch) * Groups)].

%% These give the kernel, its further arguments, and its groups for each matrix.
-spec vectors(opencl_queue:t(), opencl_type:t(), pos_integer(), pos_integer(), pos_integer(), opencl_hooks:t()) ->
    {opencl_template:prepared(), [pos_integer()], pos_integer()}.
vectors(Queue, Type, Matrices, Rows, Columns, Hooks) ->
    #{units := Units, vector_bytes := Native} = opencl_target:profile(Queue),
    Width = ?VECTOR_BYTES div opencl_type:bytes(Type),
    %% A CPU with such vectors has 32 of them. Of the strips that those hold, this pads the columns least.
    {_, Across} = lists:min([{opencl_shape:ceiling(Columns, N * Width) * (4 * N + 1), N}
                             || N <- [1 | [Wide || Native >= ?VECTOR_BYTES, Wide <- [2, 4]]]]),
    Strips = opencl_shape:ceiling(Columns, Across * Width),
    %% Each band packs the strip again, so there are no more than it takes to keep every core busy.
    Bands = max(opencl_shape:ceiling(Rows, ?MOST_ROWS), opencl_shape:ceiling(2 * Units, Matrices * Strips)),
    Run = ?HEIGHT * max(4, opencl_shape:ceiling(Rows, ?HEIGHT * Bands)),
    Defines = [{'T', opencl_type:c_name(Type)}, {'WIDTH', Width}, {'ACROSS', Across}, {'MOST_ROWS', ?MOST_ROWS}],
    {opencl_template:prepare(Queue, opencl_hooks:program(matmul_vectors, Defines, Hooks)), [Run],
     opencl_shape:ceiling(Rows, Run) * Strips}.

-spec tiles(opencl_queue:t(), opencl_type:t(), pos_integer(), pos_integer(), pos_integer(), opencl_hooks:t()) ->
    {opencl_template:prepared(), [], pos_integer()}.
tiles(Queue, Type, Rows, Columns, Most, Hooks) ->
    Times = fun(Operands, Inner) -> {opencl_rules:apply(multiply, Operands), Inner} end,
    All = case Type of
        {c, _} -> element(2, opencl_hooks:hook("TIMES", [{value, a, Type}, {value, b, Type}], Times, Hooks));
        _ -> Hooks
    end,
    Defines = [{'T', opencl_type:c_name(Type)}, {'EACH', ?EACH}, {'MOST_ACROSS', ?ACROSS}],
    #{group := Group} = Kernel = opencl_template:prepare(Queue, opencl_hooks:program(matmul_tiles, Defines, All), Most),
    Across = min(Group, ?ACROSS),
    {Kernel, [],
     opencl_shape:ceiling(Rows, ?EACH * (Group div Across)) * opencl_shape:ceiling(Columns, ?EACH * Across)}.
