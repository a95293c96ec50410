%% @private
%% A stable radix sort of unsigned keys, from the lowest digit up.
-module(opencl_radix).

-export([sort/3]).

%% Keys for each work-item of a group, as many as local memory allows.
-define(EACH, 8).

%% Sorts by the lowest `Bits' bits, and takes over its arrays. `Order' is u32 that moves with the keys:
%% an array, `positions' for 0, 1, 2 and so on, or `none'.
-spec sort(opencl_array:t(), opencl_array:t() | positions | none, pos_integer()) ->
    {opencl_array:t(), opencl_array:t() | null}.
sort(#{queue := Queue, type := Type, shape := Shape} = Keys, Order, Bits) ->
    #{style := Style} = Profile = opencl_target:profile(Queue),
    %% A group keeps a counter for each digit and work-item in local memory.
    DigitBits = case Style of runs -> 8; groups -> 4 end,
    Defines = [{'KEY', opencl_type:c_name(Type)}, {'DIGITS', 1 bsl DigitBits}],
    Count = opencl_template:prepare(Queue, sort_count, Defines, opencl_operands:none()),
    Move = opencl_template:prepare(Queue, sort_move, [{'EACH', ?EACH} | Defines] ++ [{'ORDER', 1} || Order =/= none],
                                   opencl_operands:none()),
    Length = opencl_shape:count(Shape),
    Run = case Style of
        runs -> opencl_target:run(Profile, 1, Length, light);
        groups -> ?EACH * map_get(group, Move)
    end,
    Parts = opencl_shape:ceiling(Length, Run),
    NewOrder = fun() -> if Order =:= none -> null; true -> opencl_storage:new(Queue, {u, 32}, Shape) end end,
    Given = {Keys, if is_map(Order) -> Order; true -> NewOrder() end},
    opencl_storage:using(opencl_storage:new(Queue, {u, 32}, {Parts bsl DigitBits}), fun(Starts) ->
        Pass = fun(Shift, {{From, FromOrder} = Old, {To, ToOrder} = New}) ->
            opencl_template:launch(Queue, Count, [{output, Starts}, From, Length, Run, Shift], Parts),
            _ = opencl_scan:scan(Starts, sum, #{exclusive => true, into => Starts}),
            Orders = if
                Order =:= none -> [null, null];
                Order =:= positions, Shift =:= 0 -> [{output, ToOrder}, null];
                true -> [{output, ToOrder}, FromOrder]
            end,
            opencl_template:launch(Queue, Move, [{output, To}, From | Orders] ++ [Starts, Length, Run, Shift], Parts),
            {New, Old}
        end,
        Spare = {opencl_storage:new(Queue, Type, Shape), NewOrder()},
        {Sorted, Stale} = lists:foldl(Pass, {Given, Spare}, lists:seq(0, Bits - 1, DigitBits)),
        _ = [opencl_storage:free(Array) || #{} = Array <- tuple_to_list(Stale)],
        Sorted
    end).
