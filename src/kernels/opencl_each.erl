%% @private
%% Calls the hook `STEP' once at every point of a range, in groups that suit the device.
-module(opencl_each).

-export([steps/4, fastest_first/1]).
-export_type([sizes/0]).

%% Everything here is `[Width, Lines, Planes]': OpenCL's first dimension is the one that varies fastest.
-type extents() :: [non_neg_integer()].
%% A step that `is_quick' only waits for memory.
-type sizes() :: #{cost := opencl_target:cost(), is_quick => boolean(), group_size => extents(), groups => extents()}.

%% The least that any GPU allows along each dimension.
-define(MAX_GROUPS, [1 bsl 20, 65535, 65535]).
-define(MAX_ITEMS, (1 bsl 31)).
%% A warp or wavefront's worth of neighbours, before a GPU's group spreads to other dimensions.
-define(NEIGHBOURS, 32).
%% Long enough for the vector loop to pay.
-define(VECTOR_RUN, 512).

-spec fastest_first(opencl_shape:t()) -> extents().
fastest_first(Sizes) -> lists:sublist(lists:reverse(tuple_to_list(Sizes), [1, 1]), 3).

-spec steps(opencl_queue:t(), opencl_hooks:t(), extents(), sizes()) -> [opencl_template:step()].
steps(Queue, Hooks, Extents, #{cost := Cost} = Sizes) ->
    case opencl_target:profile(Queue) of
        #{loops := runs} = Profile when not is_map_key(group_size, Sizes), not is_map_key(groups, Sizes) ->
            Code = opencl_hooks:program(each_run, [{'OWN_CODE', 1} || Cost =:= light], Hooks),
            Count = opencl_shape:count(Extents),
            Run = run_length(Profile, Count, Cost),
            [opencl_template:launch(opencl_template:prepare(Queue, Code, 1), lists:reverse([Run | Extents]),
                                    opencl_shape:ceiling(Count, Run))];
        Profile ->
            Grid = grid(Extents, Sizes),
            Points = case {Profile, Sizes, Grid} of
                {#{style := groups}, #{is_quick := true}, 'GRID_LARGER'} ->
                    opencl_tuning:choice(Queue, loop_points, opencl_shape:count(Extents));
                _ ->
                    1
            end,
            Code = opencl_hooks:program(each_item, [{Grid, 1} | [{'POINTS', Points} || Points > 1]], Hooks),
            Kernel = opencl_template:prepare(Queue, Code, 1),
            Items = [opencl_shape:ceiling(hd(Extents), Points) | tl(Extents)],
            Group = group(Queue, Profile, map_get(limit, Kernel), Extents, Sizes),
            Cover = lists:zipwith(fun opencl_shape:ceiling/2, Items, Group),
            Counts = case Sizes of
                #{groups := Given} -> Given;
                _ when Grid =:= 'GRID_SMALLER' -> capped(Cover, ?MAX_GROUPS, hd(?MAX_GROUPS));
                _ -> Cover
            end,
            [opencl_template:launch(Kernel, lists:reverse(Extents), {Counts, Group})]
    end.

%% A user's body may cost more at some points than at others, and PoCL deals out groups dozens at a time.
-spec run_length(opencl_target:profile(), pos_integer(), opencl_target:cost()) -> pos_integer().
run_length(Profile, Count, light) ->
    opencl_target:run(Profile, 1, Count, light);
run_length(#{units := Units} = Profile, Count, unknown) ->
    Finest = opencl_target:run(Profile#{units := 64 * Units}, 1, Count, unknown),
    max(Finest, min(?VECTOR_RUN, opencl_target:run(Profile#{units := 4 * Units}, 1, Count, unknown))).

%% How the work-items compare with the points.
-spec grid(extents(), sizes()) -> 'GRID_EXACT' | 'GRID_LARGER' | 'GRID_SMALLER'.
grid(Extents, #{group_size := Group} = Sizes) ->
    Cover = lists:zipwith(fun opencl_shape:ceiling/2, Extents, Group),
    case lists:zipwith(fun erlang:'*'/2, maps:get(groups, Sizes, Cover), Group) of
        Extents -> 'GRID_EXACT';
        _ -> grid(Extents, maps:remove(group_size, Sizes))
    end;
grid([_ | Outer] = Extents, Sizes) ->
    Fits = opencl_shape:count(Extents) < ?MAX_ITEMS andalso lists:max(Outer) =< lists:last(?MAX_GROUPS),
    if Fits, not is_map_key(groups, Sizes) -> 'GRID_LARGER'; true -> 'GRID_SMALLER' end.

-spec capped(extents(), extents(), pos_integer()) -> extents().
capped([Count | Counts], [Most | Limits], Room) ->
    Own = lists:min([Count, Most, Room]),
    [Own | capped(Counts, Limits, Room div Own)];
capped([], [], _) ->
    [].

-spec group(opencl_queue:t(), opencl_target:profile(), pos_integer(), extents(), sizes()) -> extents().
%% Some drivers report less for a kernel than they can run, so only the device's limits refuse a user's size.
group(Queue, #{max_group := Limit, max_sizes := Limits}, _, _, #{group_size := Group}) ->
    opencl_template:check_group(Queue, opencl_shape:count(Group), Limit),
    _ = [opencl_template:check_group(Queue, Size, Most) || {Size, Most} <- lists:zip(Group, lists:sublist(Limits, 3))],
    Group;
group(_, #{style := Style, group := Usual, max_sizes := [_, MostLines, MostPlanes | _]}, Limit, [Width, Lines, Planes],
      _) ->
    Room = min(Usual, Limit),
    Across = fit(Width, case Style of runs -> Room; groups -> min(?NEIGHBOURS, Room) end),
    Down = fit(Lines, min(MostLines, Room div Across)),
    Deep = fit(Planes, min(MostPlanes, Room div (Across * Down))),
    [Room div (Down * Deep), Down, Deep].

%% The least power of two that covers `Extent', within `Room'.
-spec fit(pos_integer(), pos_integer()) -> pos_integer().
fit(Extent, Room) when Extent =< 1; Room < 2 -> 1;
fit(Extent, Room) -> 2 * fit(opencl_shape:ceiling(Extent, 2), Room div 2).
