%% @private
%% A stable radix sort of unsigned keys, from the lowest digit up.
-module(opencl_radix_schedule).

-export([sort/3]).

%% Keys for each work-item of a group, as many as local memory allows.
-define(EACH, 8).

%% `{radix, Bits, keys}' is its input, sorted by its lowest bits. `{radix, Bits, order}' is the u32 that move with those
%% keys: its second input, or without one 0, 1, 2 and so on.
-spec sort(opencl_queue:t(), opencl_lowering:graph_node(), opencl_lowering:fusion()) -> [opencl_template:step()].
sort(Queue, {{radix, Bits, Wanted}, [Input | Order], _, Shape}, #{nodes := Nodes, root := Root} = Fusion) ->
    #{style := Style} = Profile = opencl_target:profile(Queue),
    {Type, Length} = {element(3, map_get(Input, Nodes)), opencl_shape:count(Shape)},
    %% A group keeps a counter for each digit and work-item in local memory.
    DigitBits = case Style of runs -> 8; groups -> 4 end,
    Prepare = fun(Template, Defines) ->
        Common = [{'KEY', opencl_type:c_name(Type)}, {'DIGITS', 1 bsl DigitBits}],
        opencl_template:prepare(Queue, opencl_hooks:program(Template, Common ++ Defines, opencl_hooks:new()))
    end,
    {Count, Move} = {Prepare(sort_count, []),
                     Prepare(sort_move, [{'EACH', ?EACH} | [{'ORDER', 1} || Wanted =:= order]])},
    Run = case Style of
        runs -> opencl_target:run(Profile, 1, Length, light);
        groups -> ?EACH * map_get(group, Move)
    end,
    Parts = opencl_shape:ceiling(Length, Run),
    Starts = {{Root, starts}, 4 * Parts bsl DigitBits},
    Offsets = opencl_scan_schedule:offsets(Queue, Starts, Parts bsl DigitBits),
    Pass = fun(Shift, {From, FromOrder}) ->
        Next = fun
            (What, _) when What =:= Wanted, Shift + DigitBits >= Bits -> opencl_lowering:buffer(Root, Fusion);
            (What, Bytes) -> {{Root, What, Shift}, Bytes * Length}
        end,
        {To, ToOrder} = {Next(keys, opencl_type:bytes(Type)), if Wanted =:= order -> Next(order, 4); true -> null end},
        Moved = [use(overwrite, To), use(read, From), use(overwrite, ToOrder), use(read, FromOrder), {read, Starts}],
        {[opencl_template:launch(Count, [{overwrite, Starts}, {read, From}, Length, Run, Shift], Parts) | Offsets] ++
             [opencl_template:launch(Move, Moved ++ [Length, Run, Shift], Parts)], {To, ToOrder}}
    end,
    Given = {opencl_lowering:buffer(Input, Fusion), hd([opencl_lowering:buffer(Id, Fusion) || Id <- Order] ++ [null])},
    lists:append(element(1, lists:mapfoldl(Pass, Given, lists:seq(0, Bits - 1, DigitBits)))).

-spec use(read | overwrite, opencl_hooks:buffer() | null) -> opencl_hooks:argument().
use(_, null) -> null;
use(Access, Buffer) -> {Access, Buffer}.
