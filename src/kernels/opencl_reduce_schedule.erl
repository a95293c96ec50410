%% @private
%% Reductions. `{reduce, Operator, Outer, Reduced, Inner}' reduces an input with those three lists of sizes over the
%% middle one.
%%
%% Reductions of rows that are not too long share a kernel with what uses them. Any other takes passes, each of which
%% turns runs of elements into partial results, and the last of which goes on to what uses the totals.
-module(opencl_reduce_schedule).

-export([rows/4, reduce/3, longest_row/0, position/3, operator_hooks/4, across_subgroup/2]).

-type steps() :: [opencl_template:step()].
-type fusion() :: opencl_lowering:fusion().
-type body() :: fun((opencl_index:t(), opencl_hooks:t()) -> {opencl_ir:expression(), opencl_hooks:t()}).
%% One pass of a reduction. `element' gives those of its input.
-type pass() :: #{id := opencl_lowering:id(), outer := [pos_integer()], reduced := [pos_integer()],
                  inner := [pos_integer()], element := body(), cost := opencl_target:cost(), number := pos_integer(),
                  group_size => pos_integer(), groups => pos_integer()}.

%% Each bounds a chain of additions, which keeps floats accurate.
-define(LONGEST_RUN, 16384).
-define(MOST_PER_ITEM, 64).
-define(COLUMN_RUN, 128).
%% Rows shorter than this would leave most of a group idle.
-define(SHORT_ROW, 64).
%% And those shorter than this have a smaller group.
-define(MEDIUM_ROW, 512).
-define(TILE, 1024).
-define(LANE_BYTES, 64).

-spec longest_row() -> pos_integer().
longest_row() -> ?LONGEST_RUN.

%% Where the input has the element at `Step' of the result at `Kept'.
-spec position(opencl_index:t(), opencl_index:t(), {[pos_integer()], [pos_integer()], [pos_integer()]}) ->
    opencl_index:t().
position(Kept, Step, {Outer, Reduced, Inner}) ->
    [Before, Length, After] = [opencl_shape:count(Sizes) || Sizes <- [Outer, Reduced, Inner]],
    opencl_index:add(opencl_index:view(Kept, [Before, After], 0, [Length * After, 1]), opencl_index:scale(Step, After)).

%% Defines `NEUTRAL' and `COMBINE', with a suffix, for a node whose inputs end with those of its operator.
-spec operator_hooks(iodata(), {opencl_lowering:operator(), opencl_type:t(), [opencl_lowering:id()]}, fusion(),
                     opencl_hooks:t()) -> opencl_hooks:t().
operator_hooks(Suffix, {Operator, Type, [Neutral | Extras]}, Fusion, Hooks) ->
    First = fun([], Inner) -> opencl_lowering:value(Neutral, opencl_index:zero(), Fusion, Inner) end,
    Combine = fun(Operands, Inner) -> opencl_lowering:combine(Operator, Operands, Extras, Fusion, Inner) end,
    {_, WithNeutral} = opencl_hooks:hook(["NEUTRAL", Suffix], [], First, Hooks),
    element(2, opencl_hooks:hook(["COMBINE", Suffix], [{value, a, Type}, {value, b, Type}], Combine, WithNeutral)).

-spec operator(opencl_lowering:id(), fusion()) -> {opencl_lowering:operator(), opencl_type:t(), [opencl_lowering:id()]}.
operator(Id, #{nodes := Nodes}) ->
    {{reduce, Operator, _, _, _}, [_ | Inputs], Type, _} = map_get(Id, Nodes),
    {Operator, Type, Inputs}.

%%% Rows

%% Every one of the reductions has a result for each of the root's `Rows', and may use the earlier ones.
-spec rows(opencl_queue:t(), pos_integer(), [opencl_lowering:id()], fusion()) -> steps().
rows(Queue, Rows, Reductions, #{nodes := Nodes, root := Root} = Fusion) ->
    case {Reductions, opencl_shape:split(tuple_to_list(element(4, map_get(Root, Nodes))), Rows)} of
        {[Only], {_, []}} ->
            reduce(Queue, Only, Fusion);
        {_, {Outer, Inner}} ->
            Profile = opencl_target:profile(Queue),
            Costly = costly(Profile, Reductions, Fusion),
            Keeper = lists:last([none | [Id || Id <- Costly, fits_root(input(Id, Fusion), Fusion)]]),
            Kept = fun(Body) -> fun(Index, Own, Hooks) -> Body(Index, kept(Keeper, Index, Own), Hooks) end end,
            Add = fun(Id, {Earlier, Hooks}) ->
                {{reduce, _, _, Reduced, _}, [Input | _], _, _} = map_get(Id, Nodes),
                Element = fun(Index, Own, Inside) -> opencl_lowering:value(Input, Index, Own, Inside) end,
                Keep = fun(Index, Own, Inside) ->
                    opencl_lowering:store(Input, Index, {fresh, opencl_lowering:buffer(Root, Own)}, whole, Own, Inside)
                end,
                {Earlier ++ [Id], case Id of
                    Keeper -> row_hooks(Id, Earlier, Outer, Reduced, Kept(Element), Fusion,
                                        row_hook("KEEP", Earlier, Outer, Reduced, Keep, Fusion, Hooks));
                    _ -> row_hooks(Id, Earlier, Outer, Reduced, Element, Fusion, Hooks)
                end}
            end,
            {_, Reducing} = lists:foldl(Add, {[], opencl_hooks:new()}, Reductions),
            Hooks = row_hook("STORE", Reductions, Outer, Inner, Kept(fun opencl_lowering:result/3), Fusion, Reducing),
            Lengths = [count(input(Id, Fusion), Fusion) div Rows || Id <- Reductions],
            Longest = lists:max([opencl_shape:count(Inner) | Lengths]),
            Ways = maps:merge(maps:from_keys(Costly, staged), #{Keeper => kept}),
            Kernel = prepare_rows(Queue, Reductions, Ways, Longest, #{}, Fusion, Hooks),
            Batch = batch(Profile, Rows * Longest, Longest, opencl_lowering:cost(Fusion)),
            [launch_rows(Kernel, [Rows, 1, Longest, opencl_shape:count(Inner), Batch])]
    end.

%% A CPU's compiler makes vectors of costly elements only in a loop that does nothing else. So these reductions have
%% theirs computed first: `staged' in private memory, or `kept' in the root's buffer, where the root can use them again.
-spec costly(opencl_target:profile(), [opencl_lowering:id()], fusion()) -> [opencl_lowering:id()].
costly(#{style := Style}, Reductions, Fusion) ->
    [Id || Style =:= runs, Id <- Reductions, opencl_lowering:is_costly(input(Id, Fusion), Fusion)].

-spec fits_root(opencl_lowering:id(), fusion()) -> boolean().
fits_root(Id, #{nodes := Nodes, root := Root} = Fusion) ->
    {{Operation, _, Type, _}, {_, _, Own, _}} = {map_get(Root, Nodes), map_get(Id, Nodes)},
    Own =:= Type andalso count(Id, Fusion) =:= count(Root, Fusion) andalso
        not (is_tuple(Operation) andalso element(1, Operation) =:= store).

-spec kept(opencl_lowering:id() | none, opencl_index:t(), fusion()) -> fusion().
kept(none, _, Fusion) -> Fusion;
kept(Reduction, Index, Fusion) -> Fusion#{kept => {input(Reduction, Fusion), Index}}.

-spec input(opencl_lowering:id(), fusion()) -> opencl_lowering:id().
input(Reduction, #{nodes := Nodes}) -> hd(element(2, map_get(Reduction, Nodes))).

-spec count(opencl_lowering:id(), fusion()) -> non_neg_integer().
count(Id, #{nodes := Nodes}) -> opencl_shape:count(element(4, map_get(Id, Nodes))).

-spec row_hooks(opencl_lowering:id(), [opencl_lowering:id()], [pos_integer()], [pos_integer()], function(), fusion(),
                opencl_hooks:t()) -> opencl_hooks:t().
row_hooks(Id, Earlier, Outer, Reduced, Element, Fusion, Hooks) ->
    Suffix = integer_to_list(length(Earlier) + 1),
    Length = fun([], Inner) -> opencl_hooks:size(opencl_shape:count(Reduced), Inner) end,
    {_, Measured} = opencl_hooks:hook(["LENGTH", Suffix], [], Length, Hooks),
    Valued = row_hook(["VALUE", Suffix], Earlier, Outer, Reduced, Element, Fusion, Measured),
    operator_hooks(Suffix, operator(Id, Fusion), Fusion, Valued).

%% A hook of a row and a column, which is given the row's totals of the `Known' reductions.
-spec row_hook(iodata(), [opencl_lowering:id()], [pos_integer()], [pos_integer()], function(), fusion(),
               opencl_hooks:t()) -> opencl_hooks:t().
row_hook(Macro, Known, Outer, Inner, Body, Fusion, Hooks) ->
    Totals = [{scope, ["totals.of", integer_to_list(Number)], element(2, operator(Id, Fusion))}
              || {Number, Id} <- lists:enumerate(Known)],
    opencl_hooks:flat_hook(Macro, [{row, [1 | Outer]}, {column, Inner}], Totals, fun(Index, Given, Inside) ->
        Body(Index, Fusion#{given := maps:from_list(lists:zip(Known, Given))}, Inside)
    end, Hooks).

%% Where a group would have too little to do, each work-item takes a row by itself, as on a CPU.
-spec prepare_rows(opencl_queue:t(), [opencl_lowering:id()], #{term() => staged | kept}, pos_integer(), map(),
                   fusion(), opencl_hooks:t()) -> opencl_template:prepared().
prepare_rows(Queue, Reductions, Ways, Longest, Sizes, Fusion, Hooks) ->
    Numbered = [{integer_to_list(Number), operator(Id, Fusion), maps:get(Id, Ways, plain)}
                || {Number, Id} <- lists:enumerate(Reductions)],
    Profile = opencl_target:profile(Queue),
    IsShort = map_get(style, Profile) =:= groups andalso Longest < ?SHORT_ROW andalso Sizes =:= #{},
    IsLarge = opencl_lowering:cost(Fusion) =/= light orelse
        lists:any(fun(Id) -> opencl_lowering:is_costly(input(Id, Fusion), Fusion) end, Reductions),
    Steps = [[["KEEP_ROW " || Way =:= kept], "REDUCE(", N, ", ", opencl_type:c_name(Type), ") "]
             || {N, {_, Type, _}, Way} <- Numbered],
    Defines = [{'TOTALS', [[opencl_type:c_name(Type), " of", N, "; "] || {N, {_, Type, _}, _} <- Numbered]},
               {'REDUCTIONS', Steps}] ++
        [{'RUNS', 1} || IsShort] ++ [{'OWN_CODE', 1} || opencl_lowering:cost(Fusion) =:= light] ++
        [{'LARGE_VALUE', 1} || IsLarge] ++ [Own || not IsShort, Own <- opencl_target:subgroups(Profile, Hooks)],
    {Program, Operands} = opencl_hooks:program(rows, Defines, Hooks),
    Includes = [{row_totals, []} | [{reduce_row, row_defines(N, Operator) ++ [{'STAGED', 1} || Way =:= staged]}
                                    || {N, Operator, Way} <- Numbered]],
    Code = {Program#{includes := Includes}, Operands},
    case Sizes of
        #{group_size := Wanted} ->
            opencl_template:prepare_exactly(Queue, Code, Wanted);
        #{} when map_get(style, Profile) =:= groups, not IsShort, Longest < ?MEDIUM_ROW ->
            opencl_template:prepare(Queue, Code, min(map_get(group, Profile), ?SHORT_ROW));
        #{} ->
            opencl_template:prepare(Queue, Code)
    end.

-spec row_defines(string(), {opencl_lowering:operator(), opencl_type:t(), term()}) -> opencl_source:defines().
row_defines(Suffix, {#{name := Name, commutative := Commutative}, Type, _}) ->
    [{'T', opencl_type:c_name(Type)}, {'NAME', ["ocl_reduce", Suffix]}] ++
        [{Hook, [Hook, Suffix]} || Hook <- ["LENGTH", "VALUE", "NEUTRAL", "COMBINE"]] ++
        [{'COMMUTATIVE', 1} || Commutative] ++ [{'EXACT', 1} || Name =/= user, opencl_type:is_integral(Type)] ++
        [{'FLIP', Flip} || Type =:= {f, 32}, {Own, Flip} <- [{max, ""}, {min, "~"}], Own =:= Name] ++
        [{'LANES', ?LANE_BYTES div opencl_type:bytes(Type)} || Commutative, not opencl_type:is_integral(Type)] ++
        [{'IS_SUM', 1} || Name =:= sum, opencl_type:is_float(Type)] ++
        across_subgroup(Name, Type).

%% The built-in that reduces a subgroup, if the operator has one for the type.
-spec across_subgroup(atom(), opencl_type:t()) -> opencl_source:defines().
across_subgroup(Name, {Kind, Bits}) ->
    [{"ACROSS_SUBGROUP(x)", if Kind =:= f, Name =/= sum -> ["OR_NAN(", Call, ", x)"]; true -> [Call, "(x)"] end}
     || Kind =/= c, Bits >= 32, {Own, Word} <- [{sum, "add"}, {min, "min"}, {max, "max"}], Own =:= Name,
        Call <- [["sub_group_reduce_", Word]]].

%% How many tasks of `Each' elements a work-item takes.
-spec batch(opencl_target:profile(), pos_integer(), pos_integer(), opencl_target:cost()) -> pos_integer().
batch(#{style := runs} = Profile, Count, Each, Cost) -> max(1, opencl_target:run(Profile, 1, Count, Cost) div Each);
batch(_, _, _, _) -> 1.

-spec launch_rows(opencl_template:prepared(), [pos_integer()]) -> opencl_template:step().
launch_rows(#{group := Group, program := #{defines := Defines}} = Kernel, [Rows, Parts, _, _, Batch] = Arguments) ->
    Tasks = case lists:keymember('RUNS', 1, Defines) of true -> Group * Batch; false -> 1 end,
    opencl_template:launch(Kernel, Arguments, opencl_shape:ceiling(Rows * Parts, Tasks)).

%%% Passes

%% The root has an element for each of the reduction's.
-spec reduce(opencl_queue:t(), opencl_lowering:id(), fusion()) -> steps().
reduce(Queue, Id, #{nodes := Nodes} = Fusion) ->
    {{reduce, Operator, Outer, Reduced, Inner}, [Input | _], _, _} = map_get(Id, Nodes),
    First = #{id => Id, outer => Outer, reduced => Reduced, inner => Inner, cost => opencl_lowering:cost(Fusion),
              number => 1, element => fun(Index, Hooks) -> opencl_lowering:value(Input, Index, Fusion, Hooks) end},
    pass(Queue, maps:merge(First, maps:get(sizes, Operator, #{})), Fusion).

-spec pass(opencl_queue:t(), pass(), fusion()) -> steps().
pass(Queue, #{inner := Inner} = Pass, Fusion) ->
    case opencl_shape:count(Inner) of
        1 -> row_pass(Queue, Pass, Fusion);
        _ -> column_pass(Queue, Pass, Fusion)
    end.

-spec row_pass(opencl_queue:t(), pass(), fusion()) -> steps().
row_pass(Queue, #{id := Id, outer := Outer, reduced := Reduced, element := Element, cost := Cost} = Pass, Fusion) ->
    {Rows, Length, Sizes} = {opencl_shape:count(Outer), opencl_shape:count(Reduced),
                             maps:with([group_size, groups], Pass)},
    Profile = opencl_target:profile(Queue),
    InRuns = map_get(style, Profile) =:= runs andalso not is_map_key(group_size, Pass),
    Group = maps:get(group_size, Pass, if InRuns -> 1; true -> map_get(group, Profile) end),
    Share = max(2, opencl_target:run(Profile, Group, Rows * Length, Cost)),
    Run = case Pass of
        #{groups := Groups} -> opencl_shape:ceiling(Length, Groups);
        _ when InRuns -> min(Share, ?LONGEST_RUN);
        _ -> min(Share, max(Group, 2) * ?MOST_PER_ITEM)
    end,
    Parts = opencl_shape:ceiling(Length, Run),
    {Store, Later} = destination(Queue, Pass, Outer, Parts, [], Fusion),
    Reducing = row_hooks(Id, [], Outer, Reduced, fun(Index, _, Hooks) -> Element(Index, Hooks) end, Fusion,
                         opencl_hooks:new()),
    Hooks = row_hook("STORE", [Id], Outer ++ [Parts], [], Store, Fusion, Reducing),
    Ways = maps:from_keys(costly(Profile, [Id || map_get(number, Pass) =:= 1], Fusion), staged),
    Kernel = prepare_rows(Queue, [Id], Ways, if Rows > 1 -> Length; true -> ?MEDIUM_ROW end, Sizes, Fusion, Hooks),
    Batch = if InRuns, Sizes =:= #{} -> batch(Profile, Rows * Length, min(Run, Length), Cost); true -> 1 end,
    [launch_rows(Kernel, [Rows, Parts, Run, 1, Batch]) | Later].

-spec column_pass(opencl_queue:t(), pass(), fusion()) -> steps().
column_pass(Queue, #{id := Id, outer := Outer, reduced := Reduced, inner := Inner, element := Element} = Pass,
            Fusion) ->
    {_, Type, _} = Operator = operator(Id, Fusion),
    Value = fun([Kept, Step], Hooks) -> Element(position(Kept, Step, {Outer, Reduced, Inner}), Hooks) end,
    {{Before, After}, Valued} = opencl_hooks:hook("VALUE",
                                                  [{split, block, column, Outer ++ Inner}, {index, step, Reduced}],
                                                  Value, opencl_hooks:new()),
    [Blocks, Length, Width] = [opencl_shape:count(Sizes) || Sizes <- [Before, Reduced, After]],
    Parts = opencl_shape:ceiling(Length, ?COLUMN_RUN),
    {Store, Later} = destination(Queue, Pass, Before, Parts, After, Fusion),
    Axes = [{block, Before ++ [Parts]}, {column, After}],
    Hooks = opencl_hooks:flat_hook("STORE", Axes, [{value, total, Type}], fun(Index, [Total], Inside) ->
        Store(Index, Fusion#{given := #{Id => Total}}, Inside)
    end, operator_hooks("", Operator, Fusion, Valued)),
    Profile = opencl_target:profile(Queue),
    Tile = case Profile of #{style := runs} -> ?TILE; _ -> 1 end,
    #{group := Group} = Kernel = opencl_template:prepare(
        Queue, opencl_hooks:program(reduce_columns, [{'T', opencl_type:c_name(Type)}, {'TILE', Tile}], Hooks)),
    {Tasks, Count} = {Blocks * Parts * opencl_shape:ceiling(Width, Tile), Blocks * Length * Width},
    Batch = batch(Profile, Count, max(1, Count div Tasks), map_get(cost, Pass)),
    [opencl_template:launch(Kernel, [Blocks, Length, Width, ?COLUMN_RUN, Parts, Batch],
                            opencl_shape:ceiling(Tasks, Batch * Group)) | Later].

%% What a pass does with each of its results, and the passes after it.
-spec destination(opencl_queue:t(), pass(), [pos_integer()], pos_integer(), [pos_integer()], fusion()) ->
    {function(), steps()}.
destination(_, _, _, 1, _, _) ->
    {fun opencl_lowering:result/3, []};
destination(Queue, #{id := Id, number := Number}, Outer, Parts, Inner, Fusion) ->
    {_, Type, _} = operator(Id, Fusion),
    Partials = {{Id, Number}, opencl_type:bytes(Type) * opencl_shape:count([Parts | Outer ++ Inner])},
    Next = #{id => Id, outer => Outer, reduced => [Parts], inner => Inner, cost => light, number => Number + 1,
             element => fun(Index, Hooks) -> opencl_hooks:load(Partials, Type, Index, Hooks) end},
    {fun(Index, #{given := #{Id := Total}}, Hooks) -> opencl_hooks:store(fresh, Partials, Index, Total, Hooks) end,
     pass(Queue, Next, Fusion)}.
