%% @private
%% Nx's operations that take positions from a tensor. An index that is out of bounds is an error, as it is in Nx's own
%% backend: at once, or else at the end of the compiled function's call.
-module(opencl_tensor_indexing).

-export([apply/3]).

-compile({no_auto_import, [apply/3]}).

-import(opencl_node, [cast/2, map/2, reshape/2]).
-import(opencl_tensor_value, [as/2, convert/2, stored/1]).

-type array() :: opencl_array:t().
-type value() :: opencl_tensor_value:t().
-type axes() :: [non_neg_integer(), ...].

-spec apply(term(), [value()], opencl_tensor_value:template()) -> value().
apply({Name, Axis}, [#{shape := Shape} = Value, Indices], Result) when Name =:= take; Name =:= take_along_axis ->
    Take = if Name =:= take -> fun opencl_indexing:gather/3; true -> fun opencl_indexing:take_along_axis/3 end,
    Taken = Take(convert(Value, Result), stored(Indices), #{axis => Axis, out_of_range => skip}),
    check(stored(Indices), [opencl_shape:axis(Axis, Shape)], Shape),
    opencl_tensor_value:new(Taken, Result);
apply({gather, Axes}, [#{shape := Shape} = Value, Indices], Result) ->
    Rows = rows(convert(Value, Result), Axes),
    opencl_tensor_value:new(opencl_node:take(Rows, positions(stored(Indices), Axes, Shape), 0), Result);
apply({indexed_put, Axes}, [Value, Indices, Updates], Result) ->
    Updated = scatter(convert(Value, Result), stored(Indices), convert(Updates, Result), Axes, undefined),
    opencl_tensor_value:new(Updated, Result);
apply({indexed_add, Axes}, [Value, Indices, Updates], Result) ->
    Updated = scatter(as(Value, Result), stored(Indices), as(Updates, Result), Axes, sum),
    opencl_tensor_value:finish(Updated, Result).

%% A matrix with a row for each combination of positions along the axes.
-spec rows(array(), axes()) -> array().
rows(#{shape := Shape} = Array, Axes) ->
    Others = opencl_shape:axes(Shape) -- opencl_shape:axes(Axes, Shape),
    reshape(opencl_node:permute(Array, Axes ++ Others),
            [opencl_shape:count(sizes(Own, Shape)) || Own <- [Axes, Others]]).

-spec sizes([non_neg_integer()], opencl_shape:t()) -> [non_neg_integer()].
sizes(Axes, Shape) -> [element(Axis + 1, Shape) || Axis <- Axes].

%% The row of that matrix for each index, whose parts are along the last axis.
-spec positions(array(), axes(), opencl_shape:t()) -> array().
positions(Indices, Axes, Shape) ->
    Parts = opencl_view:reshape(Indices, [auto, length(Axes)]),
    check(Parts, Axes, Shape),
    [First | Others] = [cast(opencl_node:cut(Parts, 1, Column, 1), {s, 64})
                        || Column <- lists:seq(0, length(Axes) - 1)],
    opencl_node:flatten(lists:foldl(fun({Part, Size}, Outer) ->
        map(add, [map(multiply, [Outer, opencl_node:size(Size)]), Part])
    end, First, lists:zip(Others, sizes(tl(Axes), Shape)))).

-spec scatter(array(), array(), array(), axes(), sum | undefined) -> array().
scatter(#{shape := Shape} = Array, Indices, Updates, Axes, Operator) ->
    #{shape := {_, Width}} = Rows = rows(Array, Axes),
    New = opencl_indexing:scatter(Rows, positions(Indices, Axes, Shape), opencl_view:reshape(Updates, [auto, Width]),
                                  #{operator => Operator, out_of_range => skip}),
    Order = Axes ++ (opencl_shape:axes(Shape) -- Axes),
    opencl_node:permute(reshape(New, sizes(Order, Shape)), opencl_shape:inverse(Order)).

%% The indices are for each of the axes in turn.
-spec check(array(), axes(), opencl_shape:t()) -> ok.
check(#{shape := Own} = Indices, Axes, Shape) ->
    [First | Others] = [opencl_node:scalar({u, 64}, Size) || Size <- sizes(Axes, Shape)],
    Limits = lists:foldl(fun({Column, Limit}, Earlier) ->
        map(select, [map(equal, [opencl_node:iota({length(Axes)}), opencl_node:constant({s, 64}, Column)]), Limit,
                     Earlier])
    end, First, lists:enumerate(Others)),
    %% As unsigned, a negative index is too large.
    Outside = map(greater_equal, [cast(Indices, {u, 64}), Limits]),
    Count = opencl_shape:count(Own),
    Count =:= 0 orelse opencl_eager:verify([opencl_reduce:first_where(Outside, opencl_shape:axes(Own)), Indices],
        fun([Position, Values]) ->
            [opencl_error:fail(index_out_of_range, "index ~b is out of bounds for axis ~b in shape ~ts",
                               [opencl_view:at(opencl_storage:reshape(Values, {Count}), At),
                                lists:nth(1 + At rem length(Axes), Axes), opencl_shape:format(Shape)])
             || At <- opencl_storage:values(Position), At < Count]
        end),
    ok.
