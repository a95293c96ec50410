%% @private
%% Divides a launch's first axis among a flow's devices, and has each fetch only the rows that it needs.
-module(opencl_split).

-export([defaults/0, shares/3, run/5]).
-export_type([share/0]).

%% Where it runs, its first row, and its own range.
-type share() :: {opencl_flow:where(), non_neg_integer(), opencl_shape:t()}.

-spec defaults() -> map().
defaults() -> #{split => false, halo => undefined}.

%% One share, unless there are several devices to give work to.
-spec shares(opencl_flow:where(), opencl_shape:t(), map()) -> [share(), ...].
shares(Where, Range, #{split := Split, halo := Halo} = Given) ->
    Halo =:= undefined orelse is_integer(Halo) andalso Halo >= 0 orelse
        opencl_error:invalid({term, halo}, "a number of rows", Halo),
    is_boolean(Split) orelse are_weights(Split) orelse
        opencl_error:invalid({term, split}, "`true`, `false`, or a positive integer weight for each device", Split),
    Split =:= false orelse maps:with([group_size, groups], Given) =:= #{group_size => undefined, groups => undefined}
        orelse opencl_error:fail(invalid_argument, "a split launch chooses its own groups on each device", []),
    case Split =/= false andalso opencl_flow_handle:is_flow(Where) andalso opencl_shape:count(Range) > 0 andalso
        not is_map_key(recording, opencl_scope:current(Where)) of
        true -> divide(opencl_flow_handle:all(Where), Split, Range);
        false -> [{Where, 0, Range}]
    end.

-spec are_weights(term()) -> boolean().
are_weights(List) when length(List) > 0 -> lists:all(fun(Weight) -> is_integer(Weight) andalso Weight > 0 end, List);
are_weights(_) -> false.

-spec divide([opencl_flow:t()], true | [pos_integer()], opencl_shape:t()) -> [share()].
divide(Places, true, Range) ->
    divide(Places, [1 || _ <- Places], Range);
divide(Places, Weights, Range) when length(Places) =:= length(Weights) ->
    Row = fun(Weight) -> element(1, Range) * Weight div lists:sum(Weights) end,
    Take = fun({Place, Weight}, Before) ->
        {{Place, Row(Before), setelement(1, Range, Row(Before + Weight) - Row(Before))}, Before + Weight}
    end,
    [Share || {_, _, Own} = Share <- element(1, lists:mapfoldl(Take, 0, lists:zip(Places, Weights))),
              element(1, Own) > 0];
divide(Places, Weights, _) ->
    opencl_error:fail(invalid_argument, "`split` has ~b weights, but the flow has ~b devices",
                      [length(Weights), length(Places)]).

%% Calls `Fun' with each share. The arrays must be contiguous.
-spec run([share(), ...], opencl_shape:t(), opencl_inputs:named(), map(), fun((share()) -> Result)) -> [Result].
run([Only], _, _, _, Fun) ->
    [Fun(Only)];
run(Shares, Range, Named, #{halo := Halo}, Fun) ->
    Plans = [{Share, [plan(Name, Kind, Array, Range, Halo, Share) || {Name, {Kind, #{} = Array}} <- Named]}
             || Share <- Shares],
    %% Before any share runs, so that each sees the data as it was and none waits for another.
    _ = [opencl_error:value(opencl_call:run(prefetch, [Place, Memory, From, To]))
         || {{Place, _, _}, Plan} <- Plans, {Memory, {From, To}, _} <- Plan],
    [opencl_scope:within(Place, (opencl_scope:current(Place))#{shares => [{Memory, From, To}
                                                                         || {Memory, _, {From, To}} <- Plan]},
                         fun() -> Fun(Share) end)
     || {{Place, _, _} = Share, Plan} <- Plans].

%% The bytes that a share may read, and those that it may write.
-spec plan(opencl_inputs:name(), array | read, opencl_array:t(), opencl_shape:t(), term(), share()) -> tuple().
plan(Name, Kind, #{type := Type, shape := Shape} = Array, Range, Halo, {_, First, Own}) ->
    {Start, Size} = {element(1, opencl_storage:layout(Array)) * opencl_type:bytes(Type), opencl_storage:bytes(Array)},
    {Memory, Whole} = {opencl_storage:memory(Array), {Start, Start + Size}},
    case {margin(Shape, Range, Halo), Kind} of
        {none, read} ->
            {Memory, Whole, {0, 0}};
        {none, _} ->
            opencl_error:fail(invalid_argument, "~ts may be written, so to be split it needs a row for each of the "
                              "range's ~b, but its shape is ~ts; in C, pass what is only read as `{read, Array}`",
                              [Name, element(1, Range), opencl_shape:format(Shape)]);
        {Margin, _} ->
            Rows = element(1, Range) + 2 * Margin,
            Byte = fun(Row) -> Start + Size div Rows * max(0, min(Rows, First + Margin + Row)) end,
            Around = fun(Extra) -> {Byte(-Extra), Byte(element(1, Own) + Extra)} end,
            {Memory, if Halo =:= undefined -> Whole; true -> Around(Halo) end,
             if Kind =:= read -> {0, 0}; true -> Around(0) end}
    end.

%% How many rows of an array lie before the range's first, if its rows go with the range's at all.
-spec margin(opencl_shape:t(), opencl_shape:t(), term()) -> non_neg_integer() | none.
margin(Shape, Range, _) when element(1, Shape) =:= element(1, Range) -> 0;
margin(Shape, Range, Halo) ->
    case Shape =:= {opencl_shape:count(Range)} of
        true -> 0;
        false when element(1, Shape) =:= element(1, Range) + 2 * Halo -> Halo;
        false -> none
    end.
