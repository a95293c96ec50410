%% @private
%% Runs a reduction: each pass turns runs of elements into partial results, until one is left.
-module(opencl_reduce_passes).

-export([run/2, of_array/2]).
-export_type([task/0]).

%% `value' defines `VALUE' over `shape'. The sizes apply to the first pass.
-type task() :: #{shape := opencl_shape:t(), axis := non_neg_integer() | none, operator := opencl_operator:t(),
                  preamble := opencl_operands:code(), value := opencl_operands:code(), cost := opencl_target:cost(),
                  group_size => pos_integer(), groups => pos_integer()}.

%% Each bounds a chain of additions, which keeps floats accurate.
-define(LONGEST_RUN, 16384).
-define(MOST_PER_ITEM, 64).
-define(COLUMN_RUN, 128).
%% Rows shorter than this would leave most of a group idle.
-define(SHORT_ROW, 64).
-define(TILE, 1024).
-define(LANE_BYTES, 64).

%% Defines `VALUE' as the array's elements.
-spec of_array(opencl_array:t(), opencl_type:t()) -> opencl_operands:code().
of_array(#{type := Own} = Array, Type) ->
    _ = opencl_type:convert(Own, Type, []),
    [{function, 'VALUE', opencl_type:c_value(Type), [], [{x, {element, Array, Type}}], <<"x">>}].

-spec run(task(), opencl_map:result()) -> opencl_array:t().
run(#{operator := #{type := Work}} = Task, Result) ->
    opencl_map:write_as(Result, Work, opencl_operands:arrays(code(Task)), fun(Array) -> pass(Task, Array) end).

-spec code(task()) -> opencl_operands:code().
code(#{preamble := Preamble, value := Value, operator := #{code := Combine}}) -> Preamble ++ Value ++ Combine.

-spec pass(task(), opencl_array:t()) -> ok.
pass(#{shape := Shape, axis := Axis, operator := #{type := Type, neutral := Neutral} = Operator} = Task,
     #{queue := Queue} = Result) ->
    {Outer, Length, Inner} = Extents =
        if Axis =:= none -> {1, opencl_shape:count(Shape), 1}; true -> opencl_shape:around(Shape, Axis) end,
    Profile = opencl_target:profile(Queue),
    IsShort = map_get(style, Profile) =:= groups andalso Outer > 1 andalso Length < ?SHORT_ROW,
    {Kernel, Parts, Arguments, Groups} = case Inner > 1 orelse IsShort of
        true -> columns(Task, Queue, Profile, Extents);
        false -> rows(Task, Queue, Profile, Extents)
    end,
    Launch = fun(Array) -> opencl_template:launch(Queue, Kernel, [{output, Array}, Neutral | Arguments], Groups) end,
    case Parts of
        1 ->
            Launch(Result);
        _ ->
            opencl_storage:using(opencl_storage:new(Queue, Type, {Outer, Parts, Inner}), fun(Partials) ->
                Launch(Partials),
                pass(#{shape => {Outer, Parts, Inner}, axis => 1, operator => Operator, cost => light,
                       preamble => map_get(preamble, Task), value => of_array(Partials, Type)}, Result)
            end)
    end.

-type plan() :: {opencl_template:kernel(), Parts :: pos_integer(), Arguments :: [integer()], Groups :: pos_integer()}.

-spec rows(task(), opencl_queue:t(), opencl_target:profile(), tuple()) -> plan().
rows(#{shape := Shape, axis := Axis, operator := Operator, cost := Cost} = Task, Queue, Profile, {Rows, Width, 1}) ->
    #{type := Type, commutative := Commutative} = Operator,
    Defines = [{'T', opencl_type:c_name(Type)}] ++ [{'COMMUTATIVE', 1} || Commutative] ++
        [{'LANES', ?LANE_BYTES div opencl_type:bytes(Type)} || Commutative, not opencl_type:is_integral(Type)],
    Bound = opencl_operands:bind(code(Task), Shape, if Axis =:= none -> 0; true -> Axis end),
    #{group := Group} = Kernel = case Task of
        #{group_size := Wanted} -> opencl_template:prepare_exactly(Queue, reduce_rows, Defines, Bound, Wanted);
        _ -> opencl_template:prepare(Queue, reduce_rows, Defines, Bound)
    end,
    InRuns = map_get(style, Profile) =:= runs andalso not is_map_key(group_size, Task),
    Share = opencl_target:run(Profile, Group, Rows * Width, Cost),
    Run = case Task of
        #{groups := Groups} -> max(1, opencl_shape:ceiling(Width, Groups));
        _ when InRuns -> min(Share, ?LONGEST_RUN);
        _ -> min(Share, max(Group, 2) * ?MOST_PER_ITEM)
    end,
    Parts = max(1, opencl_shape:ceiling(Width, Run)),
    Batch = if InRuns, not is_map_key(groups, Task) -> max(1, Share div max(1, min(Run, Width))); true -> 1 end,
    {Kernel, Parts, [Rows, Width, Run, Parts, Batch], opencl_shape:ceiling(Rows * Parts, Batch)}.

-spec columns(task(), opencl_queue:t(), opencl_target:profile(), tuple()) -> plan().
columns(#{shape := Shape, axis := Axis, operator := #{type := Type}, cost := Cost} = Task, Queue, Profile,
        {Blocks, Length, Width}) ->
    Tile = case Profile of #{style := runs} -> ?TILE; _ -> 1 end,
    Bound = opencl_operands:bind(code(Task), Shape, Axis + 1),
    #{group := Group} = Kernel =
        opencl_template:prepare(Queue, reduce_columns, [{'T', opencl_type:c_name(Type)}, {'TILE', Tile}], Bound),
    Parts = max(1, opencl_shape:ceiling(Length, ?COLUMN_RUN)),
    Tasks = Blocks * Parts * opencl_shape:ceiling(Width, Tile),
    Count = Blocks * Length * Width,
    Batch = case Tile of
        1 -> 1;
        _ -> max(1, opencl_target:run(Profile, 1, Count, Cost) div max(1, Count div Tasks))
    end,
    {Kernel, Parts, [Blocks, Length, Width, ?COLUMN_RUN, Parts, Batch], opencl_shape:ceiling(Tasks, Batch * Group)}.
