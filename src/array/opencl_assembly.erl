%% @private
%% Arrays that are put together of others: joined, padded, or with a part replaced.
-module(opencl_assembly).

-export([concatenate/2, stack/2, join/2, pad/3, padding/4, put_slice/4]).

-type array() :: opencl_array:t().

-spec concatenate(term(), term()) -> array().
concatenate(Terms, Options) ->
    {[#{shape := Shape} | _] = Arrays, #{axis := Stated} = Given} = parse(Terms, Options),
    Axis = opencl_shape:stated_axis(Stated, Shape),
    Others = fun(Own) -> tuple_size(Own) =:= tuple_size(Shape) andalso setelement(Axis + 1, Own, 0) end,
    check_alike(Arrays, Others, io_lib:format("apart from axis ~b", [Axis])),
    opencl_result:finish(join(Arrays, Axis), Given).

-spec stack(term(), term()) -> array().
stack(Terms, Options) ->
    {[#{shape := Shape} | _] = Arrays, #{axis := Stated} = Given} = parse(Terms, Options),
    Axis = opencl_shape:axis(Stated, opencl_shape:parse([length(Arrays) | tuple_to_list(Shape)])),
    check_alike(Arrays, fun(Own) -> Own end, "to be stacked"),
    Lifted = erlang:insert_element(Axis + 1, Shape, 1),
    opencl_result:finish(join([opencl_node:reshape(Array, Lifted) || Array <- Arrays], Axis), Given).

-spec parse(term(), term()) -> {[array(), ...], map()}.
parse(Terms, Options) when length(Terms) > 0 ->
    Named = [{["array ", integer_to_list(Index)], Term} || {Index, Term} <- lists:enumerate(0, Terms)],
    Arrays = [{Name, opencl_trace:check(Name, Term)} || {Name, Term} <- Named],
    opencl_trace:on(opencl_storage:queue_of(Arrays)),
    {[Array || {_, Array} <- Arrays], opencl_options:parse(Options, #{axis => 0, into => undefined})};
parse(Other, _) ->
    opencl_error:invalid("the arrays", "a list of at least one, as in `[A, B]`", Other).

-spec check_alike([array(), ...], fun((opencl_shape:t()) -> term()), unicode:chardata()) -> ok.
check_alike([#{shape := First} | _] = Arrays, Key, Why) ->
    _ = [opencl_error:fail(invalid_argument, "the shapes must be equal ~ts, but array 0 has ~ts and array ~b has ~ts",
                           [Why, opencl_shape:format(First), Index, opencl_shape:format(Shape)])
         || {Index, #{shape := Shape}} <- lists:enumerate(0, Arrays), Key(Shape) =/= Key(First)],
    ok.

%% Checked arrays along an axis, in the type in which they meet.
-spec join([array(), ...], non_neg_integer()) -> array().
join([#{type := Own, shape := First} | _] = Arrays, Axis) ->
    Type = lists:foldl(fun(#{type := Other}, Known) -> opencl_rules:merge(Known, Other) end, Own, Arrays),
    {_, _, Inner} = opencl_shape:around(First, Axis),
    {Parts, Length} = lists:mapfoldl(fun(#{shape := Shape} = Array, Start) ->
        {{opencl_node:cast(Array, Type), opencl_node:size(Start * Inner)}, Start + element(Axis + 1, Shape)}
    end, 0, Arrays),
    opencl_node:assemble(Parts, Type, opencl_shape:parse(setelement(Axis + 1, First, Length))).

-spec pad(term(), term(), term()) -> array().
pad(Term, Stated, Options) ->
    #{shape := Shape} = Array = opencl_inputs:array("the input", Term),
    #{value := ValueTerm} = Given = opencl_options:parse(Options, #{value => 0, into => undefined}),
    Expected = "a list with `{Low, High}` or `{Low, High, Interior}` for each axis of the shape ",
    Padding = padding(Stated, tuple_size(Shape), [Expected, opencl_shape:format(Shape)], true),
    Sizes = [Low + Size + max(Size - 1, 0) * Gap + High
             || {Size, {Low, High, Gap}} <- lists:zip(tuple_to_list(Shape), Padding)],
    lists:all(fun(Size) -> Size >= 0 end, Sizes) orelse
        opencl_error:invalid(padding, ["a list that cuts no more than the shape ", opencl_shape:format(Shape), " has"],
                             Stated),
    _ = opencl_shape:parse("the padded shape", Sizes),
    Value = opencl_inputs:value(value, ValueTerm),
    Named = [{"the input", {array, Array}}, {value, Value}],
    _ = [opencl_error:invalid({term, value}, "a number, or an array with no axes", Own)
         || {_, #{shape := Axes} = Own} <- opencl_inputs:arrays(tl(Named)), Axes =/= {}],
    _ = opencl_inputs:frame(Named, []),
    Type = opencl_inputs:common_type(Named),
    Filler = opencl_node:cast(opencl_inputs:as(value, Value, Type), Type),
    opencl_result:finish(opencl_node:pad(opencl_node:cast(Array, Type), Padding, Filler), Given).

%% For each of so many axes, the elements to add before it, after it and between its own.
-spec padding(term(), non_neg_integer(), unicode:chardata(), MayHaveGaps :: boolean()) ->
    [{integer(), integer(), non_neg_integer()}].
padding(Stated, Rank, Expected, MayHaveGaps) ->
    IsSize = fun(N) -> is_integer(N) andalso abs(N) < 1 bsl 48 end,
    WithGap = fun({Low, High}) -> {Low, High, 0}; (Term) -> MayHaveGaps andalso Term end,
    Parsed = [Own || (catch length(Stated)) =:= Rank, {Low, High, Gap} = Own <- lists:map(WithGap, Stated),
                     lists:all(IsSize, [Low, High, Gap]), Gap >= 0],
    is_list(Stated) andalso length(Parsed) =:= Rank andalso (Rank > 0 orelse Stated =:= []) orelse
        opencl_error:invalid(padding, Expected, Stated),
    Parsed.

-spec put_slice(term(), term(), term(), term()) -> array().
put_slice(Term, Stated, PartTerm, Options) ->
    {#{shape := Shape} = Array, #{shape := Own} = Part} =
        {opencl_inputs:array("the input", Term), opencl_trace:check("the part", PartTerm)},
    _ = opencl_storage:queue_of([{"the input", Array}, {"the part", Part}]),
    Given = opencl_options:parse(Options, #{into => undefined}),
    Starts = if is_list(Stated) -> Stated; true -> [Stated] end,
    (catch length(Starts)) =:= tuple_size(Shape) andalso tuple_size(Own) =:= tuple_size(Shape) orelse opencl_error:fail(
        invalid_argument, "put_slice needs a start for each axis of the shape ~ts, and a part with as many axes, "
        "which has ~ts", [opencl_shape:format(Shape), opencl_shape:format(Own)]),
    Positions = [opencl_view:start(Start, element(Axis + 1, Own), 1, Axis, Shape)
                 || {Axis, Start} <- lists:enumerate(0, Starts)],
    Type = opencl_rules:merge(map_get(type, Array), map_get(type, Part)),
    Parts = [{opencl_node:cast(Array, Type), opencl_node:size(0)},
             {opencl_node:cast(Part, Type), opencl_view:offset(lists:zip(Positions, opencl_shape:strides(Shape)))}],
    opencl_result:finish(opencl_node:assemble(Parts, Type, Shape), Given).
