%% @private
%% Products of matrices. `{dot, Product}' has the shape `{Parts, ..., Rows, Columns}', and inputs of `{..., Rows,
%% Depth}' and `{..., Depth, Columns}' in its own type. Each of its parts is the product over `reach' of the depth.
-module(opencl_matmul_schedule).

-export([dot/3, operands/1, reach/4]).
-export_type([product/0]).

%% One that `gathers' takes its inputs from any view, and not only from those that cost no division.
-type product() :: #{depth := pos_integer(), reach := pos_integer(), gathers := boolean()}.
%% Matrices, rows and columns.
-type sizes() :: {pos_integer(), pos_integer(), pos_integer()}.
%% The work-items of a group and the results of each, down and then across, and the steps that it loads at a time.
-type tile() :: {{pos_integer(), pos_integer()}, {pos_integer(), pos_integer()}, pos_integer()}.
-type launch() :: {opencl_template:prepared(), Arguments :: [pos_integer()], GroupsOfMatrix :: pos_integer()}.

%% As in matmul_vectors.cl.
-define(HEIGHT, 6).
%% A multiple of that, and few enough rows of `a' to stay in a core's cache.
-define(MOST_ROWS, 192).
-define(VECTOR_BYTES, 64).

%% A tile has no registers to spare for subtotals, so this bounds a chain of additions, which keeps floats accurate.
-define(LONGEST_REACH, 4096).
-define(LEAST_REACH, 256).
%% Rather than keep more parts than fit in this, a chain is longer.
-define(BYTES_OF_PARTS, (256 bsl 20)).
-define(LARGE_TILE, {{16, 8}, {16, 8}, 8}).
-define(TILES, [{{16, 4}, {16, 4}, 16}, {{4, 4}, {16, 4}, 16}, {{16, 4}, {4, 4}, 16}, {{8, 2}, {8, 2}, 16}]).

%% The sizes of both inputs.
-spec operands(opencl_lowering:graph_node()) -> [[pos_integer()]].
operands({{dot, #{depth := Depth}}, _, _, Shape}) ->
    {[_ | Batch], [Rows, Columns]} = lists:split(tuple_size(Shape) - 2, tuple_to_list(Shape)),
    [Batch ++ [Rows, Depth], Batch ++ [Depth, Columns]].

%% How much of the depth one part takes. Where there are too few results to keep the device busy, there are several.
%% It does not depend on tuning, so neither does a result.
-spec reach(opencl_target:profile(), opencl_type:t(), sizes(), pos_integer()) -> pos_integer().
reach(#{units := Units} = Profile, Type, {Matrices, Rows, Columns} = Sizes, Depth) ->
    Share = fun(Parts) -> ?LEAST_REACH * opencl_shape:ceiling(Depth, ?LEAST_REACH * max(1, Parts)) end,
    min(Depth, case in_vectors(Profile, Type) of
        true ->
            Tasks = Matrices * opencl_shape:ceiling(Rows, 4 * ?HEIGHT) * opencl_shape:ceiling(Columns, 64),
            max(?LONGEST_REACH, Share(if Tasks < 2 * Units -> 8 * Units div Tasks; true -> 1 end));
        false ->
            Wanted = min(?LONGEST_REACH, Share(4 * Units div groups(tile(Profile, Type, Sizes, Depth), Sizes))),
            max(Wanted, Share(?BYTES_OF_PARTS div (opencl_shape:count(Sizes) * opencl_type:bytes(Type))))
    end).

-spec in_vectors(opencl_target:profile(), opencl_type:t()) -> boolean().
in_vectors(#{style := Style}, {Kind, _}) -> Style =:= runs andalso Kind =/= c.

%% The root has an element for each of the product's.
-spec dot(opencl_queue:t(), opencl_lowering:id(), opencl_lowering:fusion()) -> [opencl_template:step()].
dot(Queue, Id, #{nodes := Nodes} = Fusion) ->
    {{dot, #{depth := Depth, reach := Reach}}, [A, B], Type, Shape} = map_get(Id, Nodes),
    {[Parts | Batch] = Results, [Rows, Columns]} = lists:split(tuple_size(Shape) - 2, tuple_to_list(Shape)),
    Read = fun(Input) -> fun(Index, [], Hooks) -> opencl_lowering:value(Input, Index, Fusion, Hooks) end end,
    Store = fun(Index, [Total], Hooks) -> opencl_lowering:result(Index, Fusion#{given := #{Id => Total}}, Hooks) end,
    {Left, Right} = {{Batch, Rows, Depth}, {Batch, Depth, Columns}},
    Hooks = hook("STORE", {Results, Rows, Columns}, [{value, total, Type}], Store,
                 hook("RIGHT", Right, [], Read(B), hook("LEFT", Left, [], Read(A), opencl_hooks:new()))),
    Matrices = opencl_shape:count(Batch),
    {Kernel, Own, Groups} = case in_vectors(opencl_target:profile(Queue), Type) of
        true ->
            vectors(Queue, Type, {Parts * Matrices, Rows, Columns}, Hooks);
        false ->
            {OfLeft, WithLeft} = loading("LEFT", A, Left, columns, Fusion, Hooks),
            {OfRight, WithBoth} = loading("RIGHT", B, Right, rows, Fusion, WithLeft),
            tiles(Queue, Type, {Matrices, Rows, Columns}, Depth, OfLeft ++ OfRight, WithBoth)
    end,
    [opencl_template:launch(Kernel, [Rows, Depth, Columns, Reach, Matrices | Own], Parts * Matrices * Groups)].

-spec hook(iodata(), {[pos_integer()], pos_integer(), pos_integer()}, [opencl_hooks:parameter()], function(),
           opencl_hooks:t()) -> opencl_hooks:t().
hook(Macro, {Batch, Height, Width}, Values, Body, Hooks) ->
    opencl_hooks:flat_hook(Macro, [{batch, Batch}, {row, [Height]}, {column, [Width]}], Values, Body, Hooks).

%%% For a CPU

-spec vectors(opencl_queue:t(), opencl_type:t(), sizes(), opencl_hooks:t()) -> launch().
vectors(Queue, Type, {Matrices, Rows, Columns}, Hooks) ->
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

%%% For a GPU

-spec tiles(opencl_queue:t(), opencl_type:t(), sizes(), pos_integer(), opencl_source:defines(), opencl_hooks:t()) ->
    launch().
tiles(Queue, Type, {_, Rows, Columns} = Sizes, Depth, Loading, Hooks) ->
    #{group := Most} = Profile = opencl_target:profile(Queue),
    {{Down, Tall}, {Across, Broad}, Steps} = case tile(Profile, Type, Sizes, Depth) of
        ?LARGE_TILE -> opencl_tuning:choice(Queue, matmul_tile, opencl_shape:count(Sizes));
        Smaller -> Smaller
    end,
    Defines = [{'T', opencl_type:c_name(Type)}, {'MOST_ACROSS', Across}, {'TALL', Tall}, {'BROAD', Broad},
               {'STEPS', max(4, Steps * 4 div max(4, opencl_type:bytes(Type)))} | Loading] ++
        [{'COMPLEX', 1} || element(1, Type) =:= c],
    #{group := Group} = Kernel = opencl_template:prepare(Queue, opencl_hooks:program(matmul_tiles, Defines, Hooks),
                                                         min(Most, Down * Across)),
    Fitted = min(Group, Across),
    {Kernel, [], groups({{Group div Fitted, Tall}, {Fitted, Broad}, Steps}, {1, Rows, Columns})}.

-spec groups(tile(), sizes()) -> pos_integer().
groups({{Down, Tall}, {Across, Broad}, _}, {Matrices, Rows, Columns}) ->
    Matrices * opencl_shape:ceiling(Rows, Down * Tall) * opencl_shape:ceiling(Columns, Across * Broad).

%% The one that takes least time, which goes to products, to loads from local memory, and to loads into that.
-spec tile(opencl_target:profile(), opencl_type:t(), sizes(), pos_integer()) -> tile().
tile(#{units := Units}, Type, Sizes, Depth) ->
    Time = fun({{Down, Tall}, {Across, Broad}, _} = Tile) ->
        {Height, Width} = {Down * Tall, Across * Broad},
        Each = Height * Width * (1 + 2 / Tall + 2 / Broad) + 16 * (Height + Width),
        Each * max(Units, groups(Tile, Sizes) * opencl_shape:ceiling(Depth, 4 * ?LEAST_REACH))
    end,
    element(2, lists:min([{Time(Tile), Tile} || Tile <- [?LARGE_TILE || opencl_type:bytes(Type) =< 4] ++ ?TILES])).

%% Tells the template along which axis an input has its neighbours, and where they are if it can load them as a vector.
-spec loading(string(), opencl_lowering:id(), {[pos_integer()], pos_integer(), pos_integer()}, rows | columns,
              opencl_lowering:fusion(), opencl_hooks:t()) -> {opencl_source:defines(), opencl_hooks:t()}.
loading(Macro, Input, {Batch, Height, Width} = Sizes, AlongDepth, #{nodes := Nodes} = Fusion, Hooks) ->
    Place = fun(Index, Inner) -> opencl_lowering:place(Input, Index, Fusion, Inner) end,
    Locate = fun(Index) -> element(1, Place(Index, Hooks)) end,
    [Across, Down] = [case {Locate({Step, []}), Locate(opencl_index:zero())} of
                          {{_, {Next, _}}, {_, {First, _}}} -> abs(Next - First);
                          _ -> Step
                      end || Step <- [1, Width]],
    {Along, Axis} = if 0 < Down, Down < Across; Across =:= 0 -> {rows, 2}; true -> {columns, 3} end,
    Deep = {[Macro, "_IS_DEEP"], if Along =:= AlongDepth -> 1; true -> 0 end},
    {_, _, {Kind, _} = Type, _} = map_get(Input, Nodes),
    case Locate(opencl_index:over(loading, [opencl_shape:count(Batch), Height, Width])) of
        {Buffer, {_, Terms} = Whole} when Kind =/= c ->
            Steps = [Factor || {{axis, _, {loading, Own}}, Factor} <- Terms, Own =:= Axis],
            case Steps =:= [1] andalso opencl_index:divisions(Whole) =:= [] of
                true ->
                    {Name, Named} = opencl_hooks:pointer(read, Buffer, Type, Hooks),
                    Position = fun(Index, [], Inner) ->
                        {{_, At}, Located} = Place(Index, Inner),
                        opencl_hooks:index(At, Located)
                    end,
                    {[Deep, {[Macro, "_BUFFER"], Name}], hook([Macro, "_INDEX"], Sizes, [], Position, Named)};
                false ->
                    {[Deep], Hooks}
            end;
        _ ->
            {[Deep], Hooks}
    end.
