%% @private
%% Stable sorts of rows of unsigned keys. `{sort, Bits, keys}' is its input, with the last axis in order, where no key
%% has more than so many bits. `{sort, Bits, order}' is the u32 that each of those keys had as its place in the row.
-module(opencl_sort_schedule).

-export([sort/3]).

-type steps() :: [opencl_template:step()].
-type sort() :: #{id := opencl_lowering:id(), bits := pos_integer(), wanted := keys | order, key := opencl_type:t(),
                  rows := pos_integer(), length := pos_integer()}.

%% The longest rows for a network, which keeps them in a core's cache or in local memory.
-define(MOST_IN_NETWORK, 2048).
%% A CPU sorts so many by one digit in its cache.
-define(KEYS_IN_CACHE, 32768).
%% As in sort_radix.cl.
-define(DIGIT_BITS, 8).
-define(COUNT, 0).
-define(OFFSETS, 1).
-define(MOVE, 2).

%% The root has an element for each of the sort's.
-spec sort(opencl_queue:t(), opencl_lowering:id(), opencl_lowering:fusion()) -> steps().
sort(Queue, Id, #{nodes := Nodes} = Fusion) ->
    {{sort, Bits, Wanted}, [Input], Type, Shape} = map_get(Id, Nodes),
    {Outer, [Length]} = lists:split(tuple_size(Shape) - 1, tuple_to_list(Shape)),
    Axes = [{row, [1 | Outer]}, {column, [Length]}],
    Read = fun(Index, [], Hooks) -> opencl_lowering:value(Input, Index, Fusion, Hooks) end,
    Store = fun(Index, [Value], Hooks) -> opencl_lowering:result(Index, Fusion#{given := #{Id => Value}}, Hooks) end,
    Hooks = opencl_hooks:flat_hook("STORE", Axes, [{value, sorted, Type}], Store,
                                   opencl_hooks:flat_hook("KEY_AT", Axes, [], Read, opencl_hooks:new())),
    Sort = #{id => Id, bits => Bits, wanted => Wanted, key => element(3, map_get(Input, Nodes)),
             rows => opencl_shape:count(Outer), length => Length},
    #{local_memory := Room} = Profile = opencl_target:profile(Queue),
    %% Room for a key of 64 bits and its place.
    Most = min(?MOST_IN_NETWORK, opencl_shape:power_of_two_within(Room div 10)),
    if
        Length =< Most -> network(Queue, Profile, Most, Sort, Hooks);
        true -> radix(Queue, Profile, Sort, Hooks)
    end.

-spec network(opencl_queue:t(), opencl_target:profile(), pos_integer(), sort(), opencl_hooks:t()) -> steps().
network(Queue, Profile, Most, #{wanted := Wanted, key := Key, rows := Rows, length := Length}, Hooks) ->
    Defines = [{'WORD', opencl_type:c_name(opencl_type:wrapping(Key))}, {'MOST', Most} | order(Wanted)],
    Kernel = opencl_template:prepare(Queue, opencl_hooks:program(sort_network, Defines, Hooks)),
    Levels = opencl_shape:log2(Length),
    Run = case Profile of
        #{style := runs} -> opencl_target:run_in_lanes(Profile, Rows, Length);
        #{style := groups} -> Most bsr Levels
    end,
    [opencl_template:launch(Kernel, [Rows, Length, Levels, Run], opencl_shape:ceiling(Rows, Run))].

-spec order(keys | order) -> opencl_source:defines().
order(Wanted) -> [{'ORDER', 1} || Wanted =:= order].

%% The passes work on a private copy of the keys, since a key that changed between being counted and being moved would
%% go out of bounds.
-spec radix(opencl_queue:t(), opencl_target:profile(), sort(), opencl_hooks:t()) -> steps().
radix(Queue, #{style := Style} = Profile,
      #{id := Id, bits := Bits, wanted := Wanted, key := Key, rows := Rows, length := Length}, Hooks) ->
    Prepare = fun(Own) ->
        Defines = [{'KEY', opencl_type:c_name(Key)} | order(Wanted)] ++ Own,
        opencl_template:prepare(Queue, opencl_hooks:program(sort_radix, Defines, Hooks))
    end,
    {Kernel, Run} = case Style of
        runs ->
            {Prepare([{'TILE', ?KEYS_IN_CACHE}]), ?KEYS_IN_CACHE};
        groups ->
            Each = opencl_tuning:choice(Queue, sort_keys, Rows * Length),
            #{group := Group} = Prepared = Prepare([{'KEYS', Each} | opencl_target:subgroups(Profile, Hooks)]),
            %% Few parts, since one group adds up their counts.
            Share = min(Length, opencl_shape:ceiling(Rows * Length, 4 * map_get(units, Profile))),
            {Prepared, Each * Group * opencl_shape:ceiling(Share, Each * Group)}
    end,
    Parts = opencl_shape:ceiling(Length, Run),
    Counts = {{Id, counts}, 4 * Rows * (Parts + 1) bsl ?DIGIT_BITS},
    Buffer = fun
        (_, _, Shift) when Shift >= Bits -> null;
        (Access, keys, Shift) -> {Access, {{Id, keys, Shift}, opencl_type:bytes(Key) * Rows * Length}};
        (Access, order, Shift) when Wanted =:= order, Shift > 0 -> {Access, {{Id, order, Shift}, 4 * Rows * Length}};
        (_, order, _) -> null
    end,
    Idle = opencl_template:without_results(Kernel),
    Pass = fun(Shift) ->
        Launch = fun(Own, Arguments, Groups) ->
            opencl_template:launch(Own, Arguments ++ [Length, Parts, Run, Shift], Groups)
        end,
        Counted = if Shift =:= 0 -> [Buffer(overwrite, keys, 0), null]; true -> [null, Buffer(read, keys, Shift)] end,
        Next = Shift + ?DIGIT_BITS,
        Moved = [Buffer(overwrite, keys, Next), Buffer(read, keys, Shift), Buffer(overwrite, order, Next),
                 Buffer(read, order, Shift)],
        [Launch(Idle, [?COUNT, {overwrite, Counts} | Counted] ++ [null, null], Rows * Parts),
         Launch(Idle, [?OFFSETS, {update, Counts}, null, null, null, null], Rows),
         Launch(if Next >= Bits -> Kernel; true -> Idle end, [?MOVE, {update, Counts} | Moved], Rows * Parts)]
    end,
    lists:flatmap(Pass, lists:seq(0, Bits - 1, ?DIGIT_BITS)).
