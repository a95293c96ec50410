%% @private
%% Gather and scatter. No index that is out of range ever reaches memory.
-module(opencl_indexing).

-export([gather/3, take_along_axis/3, scatter/4]).

-import(opencl_node, [cast/2, flatten/1, map/2, reshape/2]).

-type array() :: opencl_array:t().

-spec gather(term(), term(), term()) -> array().
gather(Term, IndexTerm, Options) ->
    {Array, Indices, Axis, Given} = parse(Term, IndexTerm, Options, #{axis => 0}),
    _ = gathered(Array, Indices, Axis),
    check(Array, Indices, Axis, Given),
    opencl_result:finish(opencl_node:take(Array, Indices, Axis), Given).

-spec take_along_axis(term(), term(), term()) -> array().
take_along_axis(Term, IndexTerm, Options) ->
    {#{shape := Shape} = Array, #{shape := Own} = Indices, Axis, Given} =
        parse(Term, IndexTerm, Options, #{axis => undefined}),
    tuple_size(Own) =:= tuple_size(Shape) andalso setelement(Axis + 1, Own, 0) =:= setelement(Axis + 1, Shape, 0) orelse
        opencl_error:fail(invalid_argument,
                          "indices has the shape ~ts, but apart from axis ~b must have the input's ~ts",
                          [opencl_shape:format(Own), Axis, opencl_shape:format(Shape)]),
    check(Array, Indices, Axis, Given),
    opencl_result:finish(opencl_node:take_along(Array, Indices, Axis), Given).

-spec parse(term(), term(), term(), map()) -> {array(), array(), non_neg_integer(), map()}.
parse(Term, IndexTerm, Options, Defaults) ->
    {#{shape := Shape} = Array, #{type := Type} = Indices} =
        {opencl_inputs:array("the input", Term), opencl_trace:check(indices, IndexTerm)},
    _ = opencl_storage:queue_of([{"the input", Array}, {indices, Indices}]),
    opencl_type:is_integral(Type) orelse
        opencl_error:fail(invalid_argument, "indices must be integers, not ~w", [opencl_type:name(Type)]),
    Given = opencl_options:parse(Options, Defaults#{into => undefined, out_of_range => error}),
    {Array, Indices, opencl_shape:stated_axis(map_get(axis, Given), Shape), Given}.

-spec gathered(array(), array(), non_neg_integer()) -> opencl_shape:t().
gathered(#{shape := Shape}, #{shape := OfIndices}, Axis) ->
    {Before, [_ | After]} = lists:split(Axis, tuple_to_list(Shape)),
    opencl_shape:parse(Before ++ tuple_to_list(OfIndices) ++ After).

-spec check(array(), array(), non_neg_integer(), map()) -> ok.
check(#{shape := Shape}, #{shape := Own} = Indices, Axis, Given) ->
    Size = element(Axis + 1, Shape),
    IsChecked = opencl_options:choice(out_of_range, Given, [{error, true}, {skip, false}]),
    case IsChecked andalso opencl_shape:count(Own) > 0 of
        true ->
            %% As unsigned, a negative index is too large.
            Outside = map(greater_equal, [cast(Indices, {u, 64}), opencl_node:scalar({u, 64}, Size)]),
            First = opencl_reduce:first_where(Outside, opencl_shape:axes(Own)),
            opencl_eager:verify([First, Indices], fun([Position, Values]) ->
                [refuse(Values, At, Axis, Shape) || At <- opencl_storage:values(Position), At < opencl_shape:count(Own)]
            end);
        false ->
            ok
    end.

-spec refuse(array(), non_neg_integer(), non_neg_integer(), opencl_shape:t()) -> no_return().
refuse(#{shape := Own} = Indices, Position, Axis, Shape) ->
    {Place, 0} = lists:mapfoldr(fun(Size, Rest) -> {Rest rem Size, Rest div Size} end, Position, tuple_to_list(Own)),
    opencl_error:fail(index_out_of_range, "the index ~w at ~w of indices is out of range: ~ts of the shape ~ts has ~b",
                      [opencl_view:at(Indices, list_to_tuple(Place)), Place,
                       if Axis =:= 0 -> "the first axis"; true -> ["axis ", integer_to_list(Axis)] end,
                       opencl_shape:format(Shape), element(Axis + 1, Shape)]).

-spec scatter(term(), term(), term(), term()) -> array().
scatter(Term, IndexTerm, ValueTerm, Options) ->
    Defaults = (opencl_function:scope_defaults())#{axis => 0, operator => undefined},
    {#{type := Type, shape := Shape} = Array, #{shape := OfIndices} = Indices, Axis, #{operator := Name} = Given} =
        parse(Term, IndexTerm, Options, Defaults),
    opencl_storage:check_countable(scatter, Indices),
    Spread = values(ValueTerm, Array#{shape := gathered(Array, Indices, Axis)}, Name),
    check(Array, Indices, Axis, Given),
    %% Both become matrices, with a row for each index and for each position along the axis.
    {Outer, Size, Inner} = opencl_shape:around(Shape, Axis),
    Rows = fun(Own, Count) ->
        reshape(opencl_node:move(reshape(Own, {Outer, Count, Inner}), 1, 0), {Count, Outer * Inner})
    end,
    {Old, New} = {Rows(Array, Size), Rows(Spread, opencl_shape:count(OfIndices))},
    Updated = case Name of
        undefined ->
            replace(Old, Indices, New);
        _ ->
            Operator = opencl_operator:new(Name, Type, map_get(extras, opencl_function:scope(Array, Given)), Given),
            Totals = opencl_groups:combine(New, flatten(Indices), Size, Operator),
            cast(opencl_operator:combine(Old, Totals, Operator), Type)
    end,
    opencl_result:finish(reshape(opencl_node:move(reshape(Updated, {Size, Outer, Inner}), 0, 1), Shape), Given).

%% Each row first learns the last index that names it, so that the result does not depend on a race.
-spec replace(array(), array(), array()) -> array().
replace(Old, _, #{shape := {0, _}}) ->
    Old;
replace(#{shape := {Size, _}} = Old, #{shape := Shape} = Indices, New) ->
    Owners = opencl_node:new({owners, Shape}, [cast(Indices, {s, 64})], {u, 32}, {Size}),
    Taken = opencl_node:take(New, map(subtract, [Owners, opencl_node:constant({u, 32}, 1)]), 0),
    map(select, [reshape(Owners, {Size, 1}), Taken, Old]).

%% The values, in the shape of `Like'. An operator also takes those of a type that the input's holds.
-spec values(term(), array(), term()) -> array().
values(Term, #{type := Type, shape := Shape} = Like, Operator) ->
    case opencl_inputs:value(values, Term) of
        {array, #{type := Own, shape := Given} = Values} ->
            Own =:= Type orelse Operator =/= undefined andalso opencl_rules:merge(Own, Type) =:= Type orelse
                not_values(Term, Type),
            opencl_inputs:frame([{"the indexed part", {array, Like}}, {values, {array, Values}}], []) =:= Shape orelse
                opencl_error:fail(invalid_argument, "values has the shape ~ts, but the indexed part has ~ts",
                                  [opencl_shape:format(Given), opencl_shape:format(Shape)]),
            opencl_node:broadcast(Values, Shape);
        Number when element(1, Number) =:= number; element(1, Number) =:= typed, element(2, Number) =:= Type ->
            opencl_node:broadcast(opencl_inputs:as("the value", Number, Type), Shape);
        _ ->
            not_values(Term, Type)
    end.

-spec not_values(term(), opencl_type:t()) -> no_return().
not_values(Term, Type) ->
    Name = atom_to_list(opencl_type:name(Type)),
    opencl_error:invalid(values, ["a number, or an array of `", Name, "` like the input"], Term).
