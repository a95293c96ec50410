%% @private
%% Sliding windows: pooling, and the scatter that is its gradient. A window is a view, with an axis for the place in
%% the window beside each axis for the window's own place.
-module(opencl_windows).

-export([window_reduce/4, window_scatter/5, window_scatter/6, geometry/4, whole/1, windows/3]).
-export_type([axis/0]).

-import(opencl_node, [cast/2, map/2]).

-type array() :: opencl_array:t().
%% Along one axis of `size' elements, `count' windows of `length' lie `stride' apart. `gap' and the two ends are
%% padding.
-type axis() :: #{size | length | count | stride | dilation | gap | low | high := integer()}.

-define(FEW_PLACES, 9).

-spec defaults() -> map().
defaults() -> #{strides => 1, padding => valid, dilations => 1, into => undefined}.

-spec window_reduce(term(), term(), term(), term()) -> array().
window_reduce(Term, Window, Name, Options) ->
    #{type := Own} = Array = opencl_inputs:array("the input", Term),
    Given = opencl_options:parse(Options,
                                 maps:merge(defaults(), (opencl_function:scope_defaults())#{type => undefined})),
    Axes = parse(Array, Window, Given),
    Type = opencl_result:type(Given, case Name of
        mean -> opencl_rules:floating(Own);
        _ when Name =:= sum; Name =:= product ->
            case opencl_type:is_narrow(Own) of true -> Own; _ -> opencl_rules:total(Own) end;
        _ -> Own
    end),
    #{extras := Extras} = opencl_function:scope(Array, Given),
    Operator = opencl_operator:new(if Name =:= mean -> sum; true -> Name end, Type, Extras, Given),
    Elements = windows(cast(Array, opencl_operator:type(Operator)), Axes, opencl_operator:neutral(Operator)),
    Totals = reduce(Elements, Axes, Operator),
    opencl_result:finish(cast(if Name =:= mean -> per_element(Totals, Axes); true -> Totals end, Type), Given).

-spec per_element(array(), [axis()]) -> array().
per_element(#{type := Type} = Array, Axes) ->
    map(divide, [Array, opencl_node:scalar(opencl_type:real(opencl_rules:floating(Type)),
                                           opencl_shape:count(all(length, Axes)))]).

%% Each element sums what it gets from the windows that cover it, so nothing races.
-spec window_scatter(term(), term(), term(), term(), term()) -> array().
window_scatter(Term, Source, Window, Name, Options) -> window_scatter(Term, Source, Window, Name, first, Options).

%% `Ties' says which of a window's equal extremes gets its share.
-spec window_scatter(term(), term(), term(), term(), first | last, term()) -> array().
window_scatter(Term, SourceTerm, Window, Name, Ties, Options) ->
    {#{shape := Shape} = Array, #{type := Own, shape := Stated} = Source} =
        {opencl_inputs:array("the input", Term), opencl_trace:check(source, SourceTerm)},
    _ = opencl_storage:queue_of([{"the input", Array}, {source, Source}]),
    Given = opencl_options:parse(Options, defaults()),
    Axes = parse(Array, Window, Given),
    Counts = list_to_tuple(all(count, Axes)),
    Stated =:= Counts orelse opencl_error:fail(
        invalid_argument, "source has the shape ~ts, but the windows over ~ts have ~ts",
        [opencl_shape:format(Sizes) || Sizes <- [Stated, Shape, Counts]]),
    Type = if Name =:= mean -> opencl_rules:floating(Own); true -> Own end,
    Values = cast(Source, opencl_type:value(Type)),
    Zero = opencl_node:constant(opencl_type:value(Type), 0),
    Shares = case Name of
        sum -> Values;
        mean -> per_element(Values, Axes);
        _ when Name =:= min; Name =:= max -> map(select, [winners(Array, Name, Ties, Axes), Values, Zero]);
        _ -> opencl_error:invalid("the operator", "`max`, `min`, `sum` or `mean`", Name)
    end,
    Spread = case lists:all(fun is_tiled/1, Axes) of
        true -> tiled(Shares, Axes, Zero);
        false -> opencl_operator:reduce(covering(Shares, Axes, Zero), lists:seq(0, length(Axes) - 1), sum)
    end,
    opencl_result:finish(cast(Spread, Type), Given).

-spec is_tiled(axis()) -> boolean().
is_tiled(#{length := Length, stride := Stride} = Axis) -> Length =:= Stride andalso reach(Axis) =:= Length.

%% Windows that lie side by side give each element one share.
-spec tiled(array(), [axis()], array()) -> array().
tiled(Shares, Axes, Zero) ->
    Everywhere = opencl_node:broadcast(Shares, list_to_tuple(all(length, Axes) ++ all(count, Axes))),
    Rank = length(Axes),
    Paired = opencl_node:permute(Everywhere, [First + Axis || Axis <- lists:seq(0, Rank - 1), First <- [Rank, 0]]),
    Joined = opencl_node:reshape(Paired, [Count * Length || #{count := Count, length := Length} <- Axes]),
    opencl_node:pad(Joined, [{-Low, Size + Low - Count * Length, 0}
                             || #{size := Size, count := Count, length := Length, low := Low} <- Axes], Zero).

%% For each place in each window, whether it has the window's chosen extreme. Padding never has.
-spec winners(array(), min | max, first | last, [axis()]) -> array().
winners(#{type := Type, shape := Shape} = Array, Name, Ties, Axes) ->
    Operator = opencl_operator:new(Name, Type),
    Elements = windows(cast(Array, opencl_operator:type(Operator)), Axes, opencl_operator:neutral(Operator)),
    Flag = fun(Value) -> opencl_node:constant({u, 8}, Value) end,
    IsInside = windows(opencl_node:broadcast(Flag(1), Shape), Axes, Flag(0)),
    IsBest = map(bitwise_or, [map(equal, [Elements, reduce(Elements, Axes, Operator)]), map(is_nan, [Elements])]),
    Places = opencl_node:iota(list_to_tuple(all(length, Axes) ++ [1 || _ <- Axes])),
    Choice = opencl_operator:new(case Ties of first -> min; last -> max end, {s, 64}),
    Candidates = map(select, [map(bitwise_and, [IsInside, IsBest]), Places, opencl_operator:neutral(Choice)]),
    map(equal, [Places, reduce(Candidates, Axes, Choice)]).

%% For each place in a window and each element, the share of the window that has the element at that place.
-spec covering(array(), [axis()], array()) -> array().
covering(Shares, Axes, Zero) ->
    Lengths = all(length, Axes),
    Spread = [{reach(Axis) - 1 - Low, Size + Low - max((Count - 1) * Stride + 1, 0), Stride - 1}
              || #{size := Size, count := Count, stride := Stride, low := Low} = Axis <- Axes],
    Everywhere = opencl_node:broadcast(Shares, list_to_tuple(Lengths ++ all(count, Axes))),
    #{shape := Shape} = Padded = opencl_node:pad(Everywhere, [{0, 0, 0} || _ <- Axes] ++ Spread, Zero),
    {OfPlaces, OfElements} = lists:split(length(Axes), opencl_shape:strides(Shape)),
    Steps = lists:zipwith(fun erlang:'*'/2, all(dilation, Axes), OfElements),
    opencl_node:view(Padded, list_to_tuple(Lengths ++ all(size, Axes)),
                     lists:sum(lists:zipwith(fun(Length, Step) -> (Length - 1) * Step end, Lengths, Steps)),
                     lists:zipwith(fun erlang:'-'/2, OfPlaces, Steps) ++ OfElements).

%% A small window is written out place by place, which makes it elementwise and fuses it with what follows.
-spec reduce(array(), [axis()], opencl_operator:t()) -> array().
reduce(#{shape := Shape} = Windows, Axes, Operator) ->
    case opencl_shape:count(all(length, Axes)) of
        Places when Places =< ?FEW_PLACES ->
            Counts = lists:nthtail(length(Axes), tuple_to_list(Shape)),
            Rows = opencl_node:reshape(Windows, {Places, opencl_shape:count(Counts)}),
            [First | Others] = [opencl_node:reshape(opencl_node:cut(Rows, 0, Place, 1), Counts)
                                || Place <- lists:seq(0, Places - 1)],
            lists:foldl(fun(Next, Total) -> opencl_operator:combine(Total, Next, Operator) end, First, Others);
        _ ->
            opencl_operator:reduce(Windows, lists:seq(0, length(Axes) - 1), Operator)
    end.

-spec all(atom(), [axis()]) -> [integer()].
all(Key, Axes) -> [map_get(Key, Axis) || Axis <- Axes].

-spec reach(map()) -> pos_integer().
reach(#{length := Length, dilation := Dilation}) -> (Length - 1) * Dilation + 1.

-spec parse(array(), term(), map()) -> [axis()].
parse(#{shape := Shape}, Window, Given) ->
    Lengths = opencl_shape:parse("the window", Window),
    tuple_size(Lengths) =:= tuple_size(Shape) andalso opencl_shape:count(Lengths) > 0 orelse opencl_error:invalid(
        "the window", ["a positive size for each axis of the shape ", opencl_shape:format(Shape)], Window),
    geometry(tuple_to_list(Shape), tuple_to_list(Lengths), 1, Given).

%% From the options `strides', `padding' and `dilations'. The input's own elements lie `Spacing' apart.
-spec geometry([non_neg_integer()], [pos_integer()], term(), map()) -> [axis()].
geometry(Sizes, Lengths, Spacing, #{strides := Strides, padding := Padding, dilations := Dilations}) ->
    Rank = length(Sizes),
    Steps = lists:zip3(steps(strides, Strides, Rank), steps(dilations, Dilations, Rank),
                       steps(input_dilations, Spacing, Rank)),
    Ends = case Padding of
        _ when Padding =:= valid; Padding =:= same -> [Padding || _ <- Sizes];
        _ -> opencl_assembly:padding(Padding, Rank, "`valid`, `same`, or a list of `{Low, High}` for each axis", false)
    end,
    Axes = [axis(#{size => Size, length => Length, stride => Stride, dilation => Dilation, gap => Apart - 1}, End)
            || {{Size, Length, End}, {Stride, Dilation, Apart}} <- lists:zip(lists:zip3(Sizes, Lengths, Ends), Steps)],
    _ = [opencl_shape:parse("the padded input", [Low + High + Size * (Gap + 1)
                                                 || #{size := Size, low := Low, high := High, gap := Gap} <- Axes]),
         opencl_shape:parse("the windows", [opencl_shape:count(Lengths) | all(count, Axes)])],
    Axes.

%% An axis that windows do not span.
-spec whole(pos_integer()) -> axis().
whole(Size) -> axis(#{size => Size, length => 1, stride => 1, dilation => 1, gap => 0}, valid).

-spec steps(atom(), term(), non_neg_integer()) -> [pos_integer()].
steps(Name, Term, Rank) ->
    Steps = if is_integer(Term) -> lists:duplicate(Rank, Term); is_tuple(Term) -> tuple_to_list(Term); true -> Term end,
    (catch length(Steps)) =:= Rank andalso
        lists:all(fun(N) -> is_integer(N) andalso N > 0 andalso N < 1 bsl 31 end, Steps) orelse
        opencl_error:invalid({term, Name}, io_lib:format("a positive integer, or a list of ~b", [Rank]), Term),
    Steps.

-spec axis(map(), valid | same | tuple()) -> axis().
axis(#{size := Size, stride := Stride, gap := Gap} = Axis, Ends) ->
    {Spread, Reach} = {Size + max(Size - 1, 0) * Gap, reach(Axis)},
    {Low, High} = case Ends of
        valid -> {0, 0};
        same ->
            Both = max(0, (opencl_shape:ceiling(Spread, Stride) - 1) * Stride + Reach - Spread),
            {Both div 2, Both - Both div 2};
        {Before, After, 0} -> {Before, After}
    end,
    Room = Low + Spread + High,
    Room >= Reach orelse Size =:= 0 andalso Room >= 0 orelse opencl_error:fail(
        invalid_argument, "a window reaches over ~b elements, but its axis has ~b with its padding", [Reach, Room]),
    Axis#{low => Low, high => High, count => if Room < Reach -> 0; true -> (Room - Reach) div Stride + 1 end}.

%% These take the last axes of the array.
-spec padded(array(), [axis()], array()) -> array().
padded(#{shape := Shape} = Array, Axes, Filler) ->
    Own = [{Low, High, Gap} || #{low := Low, high := High, gap := Gap} <- Axes],
    opencl_node:pad(Array, lists:duplicate(tuple_size(Shape) - length(Axes), {0, 0, 0}) ++ Own, Filler).

%% The array's other axes, then the place in a window, and then the window's own place.
-spec windows(array(), [axis()], array()) -> array().
windows(Array, Axes, Filler) ->
    #{shape := Shape} = Padded = padded(Array, Axes, Filler),
    Others = tuple_size(Shape) - length(Axes),
    {Outer, Strides} = lists:split(Others, opencl_shape:strides(Shape)),
    Times = fun(Key) -> lists:zipwith(fun erlang:'*'/2, all(Key, Axes), Strides) end,
    Sizes = lists:sublist(tuple_to_list(Shape), Others) ++ all(length, Axes) ++ all(count, Axes),
    opencl_node:view(Padded, list_to_tuple(Sizes), 0, Outer ++ Times(dilation) ++ Times(stride)).
