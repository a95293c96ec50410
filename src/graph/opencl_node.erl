%% @private
%% The shaped operations that graphs are made of. These take checked arrays, traced or not, and give traced ones.
-module(opencl_node).

-export([new/4, constant/2, scalar/2, zeros/2, size/1, iota/1, iota/2]).
-export([cast/2, bitcast/2, map/2, map/3, call/3, stored/2]).
-export([reshape/2, flatten/1, view/4, broadcast/2, permute/2, move/3, cut/4, reverse/2, pad/3, assemble/3]).
-export([step/2]).
-export([take/3, take_along/3, reduce/4]).

-compile({no_auto_import, [size/1]}).

-type array() :: opencl_array:t().
-type axis() :: non_neg_integer().

-define(S64, {s, 64}).

%% An empty array needs no inputs, so nothing that has them is ever empty.
-spec new(opencl_lowering:operation(), [array()], opencl_type:t(), opencl_shape:t()) -> array().
new(Operation, Inputs, Type, Shape) ->
    case opencl_shape:count(Shape) of
        0 -> _ = [opencl_trace:id(Input) || Input <- Inputs], opencl_trace:add({constant, 0}, [], Type, Shape);
        _ -> opencl_trace:add(Operation, Inputs, Type, Shape)
    end.

%%% Elements

%% It is written into the source, so it must not depend on a size or on a user's number.
-spec constant(opencl_type:t(), opencl_values:value()) -> array().
constant(Type, Value) -> new({constant, Value}, [], Type, {}).

%% An argument of its kernel.
-spec scalar(opencl_type:t(), opencl_values:value()) -> array().
scalar(Type, Value) ->
    cast(opencl_trace:scalar({given, opencl_values:scalar("a number", Type, Value)}, opencl_type:value(Type)), Type).

%% An argument and no constant, for the quirk `zero_products_folded'.
-spec zeros(opencl_type:t(), opencl_shape:t()) -> array().
zeros(Type, Shape) -> broadcast(scalar(Type, 0), Shape).

-spec size(integer()) -> array().
size(Size) -> scalar(?S64, Size).

%% Each element's flat index, in s64.
-spec iota(opencl_shape:t()) -> array().
iota(Shape) -> new(iota, [], ?S64, Shape).

-spec iota(opencl_shape:t(), axis()) -> array().
iota(Shape, Axis) -> view(iota({element(Axis + 1, Shape)}), Shape, 0, opencl_shape:along(Shape, Axis)).

-spec cast(array(), opencl_type:t()) -> array().
cast(#{type := Type} = Array, Type) ->
    Array;
cast(#{type := From, shape := Shape} = Array, Type) ->
    _ = opencl_rules:convert({variable, From, 0}, Type),
    new(cast, [Array], Type, Shape).

%% The same bits, in a type of the same size.
-spec bitcast(array(), opencl_type:t()) -> array().
bitcast(#{type := Type} = Array, Type) -> Array;
bitcast(#{shape := Shape} = Array, Type) -> new(bitcast, [Array], Type, Shape).

%% An operation of opencl_rules, on arrays that broadcast.
-spec map(atom(), [array(), ...]) -> array().
map(select, [_, #{type := A}, #{type := B}] = Operands) ->
    map({map, select}, Operands, opencl_rules:merge(A, B));
map(Operation, [#{type := First} | Others] = Operands) ->
    Common = lists:foldl(fun(#{type := Type}, Known) -> opencl_rules:merge(Known, Type) end, First, Others),
    map({map, Operation}, Operands, element(2, opencl_rules:types(Operation, Common))).

%% Any node that reads its inputs at its own position.
-spec map(opencl_lowering:operation(), [array()], opencl_type:t()) -> array().
map(Operation, Operands, Type) ->
    Joint = opencl_shape:broadcast([{"an operand", Shape} || #{shape := Shape} <- Operands]),
    new(Operation, [case opencl_storage:count(Operand) of 1 -> Operand; _ -> broadcast(Operand, Joint) end
                    || Operand <- Operands], Type, Joint).

%% A function of priv/kernels/library, whose result has the type that it is for.
-spec call({atom(), atom()}, [array()], opencl_type:t()) -> array().
call({Library, Name}, Operands, Type) -> map({call, {Library, Name, Type}}, Operands, Type).

%% A copy in a buffer, which is made only once the `Earlier' arrays have theirs.
-spec stored(array(), [array()]) -> array().
stored(#{type := Type, shape := Shape} = Array, Earlier) -> new(stored, [Array | Earlier], Type, Shape).

%%% Views

-spec reshape(array(), opencl_shape:t() | [non_neg_integer()]) -> array().
reshape(Array, Sizes) when is_list(Sizes) -> reshape(Array, list_to_tuple(Sizes));
reshape(Array, Shape) -> (opencl_trace:import(Array))#{shape := Shape}.

-spec flatten(array()) -> array().
flatten(Array) -> reshape(Array, {opencl_storage:count(Array)}).

%% The offset and the strides count the array's elements in row-major order.
-spec view(array(), opencl_shape:t(), integer(), opencl_shape:strides()) -> array().
view(#{type := Type} = Array, Shape, Offset, Strides) ->
    case Offset =:= 0 andalso opencl_shape:count(Shape) =:= opencl_storage:count(Array) andalso
        opencl_shape:is_dense(Shape, Strides) of
        true -> reshape(Array, Shape);
        false -> new({view, Offset, Strides, 1}, [Array], Type, Shape)
    end.

-spec broadcast(array(), opencl_shape:t()) -> array().
broadcast(#{shape := Shape} = Array, Shape) ->
    Array;
broadcast(#{shape := Own} = Array, Shape) ->
    view(Array, Shape, 0, opencl_shape:stretch(Own, opencl_shape:strides(Own), Shape)).

-spec permute(array(), [axis()]) -> array().
permute(#{shape := Shape} = Array, Axes) ->
    Strides = list_to_tuple(opencl_shape:strides(Shape)),
    view(Array, list_to_tuple([element(Axis + 1, Shape) || Axis <- Axes]), 0,
         [element(Axis + 1, Strides) || Axis <- Axes]).

%% Moves one axis, and keeps the order of the others.
-spec move(array(), axis() | last, axis() | last) -> array().
move(#{shape := Shape} = Array, last, To) -> move(Array, tuple_size(Shape) - 1, To);
move(#{shape := Shape} = Array, From, last) -> move(Array, From, tuple_size(Shape) - 1);
move(#{shape := Shape} = Array, From, To) ->
    {Before, After} = lists:split(To, opencl_shape:axes(Shape) -- [From]),
    permute(Array, Before ++ [From | After]).

-spec cut(array(), axis(), non_neg_integer(), non_neg_integer()) -> array().
cut(#{shape := Shape} = Array, Axis, Start, Length) ->
    Strides = opencl_shape:strides(Shape),
    view(Array, setelement(Axis + 1, Shape, Length), Start * lists:nth(Axis + 1, Strides), Strides).

-spec reverse(array(), [axis()]) -> array().
reverse(#{shape := Shape} = Array, Axes) ->
    Strides = lists:enumerate(0, opencl_shape:strides(Shape)),
    view(Array, Shape, lists:sum([(element(Axis + 1, Shape) - 1) * Stride || {Axis, Stride} <- Strides,
                                                                            lists:member(Axis, Axes)]),
         [case lists:member(Axis, Axes) of true -> -Stride; false -> Stride end || {Axis, Stride} <- Strides]).

%% How far apart the elements along an axis lie, in whatever the array is a view of. It is 0 if that varies.
-spec step(array(), axis()) -> integer().
step(#{shape := Shape} = Array, Axis) ->
    Id = opencl_trace:id(Array),
    Sizes = [max(Size, 1) || Size <- tuple_to_list(Shape)],
    {_, Terms} = source(Id, opencl_index:over(step, Sizes), element(1, opencl_trace:so_far())),
    lists:sum([Factor || {{axis, _, {step, Own}}, Factor} <- Terms, Own =:= Axis + 1]).

-spec source(opencl_lowering:id(), opencl_index:t(), opencl_lowering:nodes()) -> opencl_index:t().
source(Id, Index, Nodes) ->
    case {opencl_index:divisions(Index), map_get(Id, Nodes)} of
        {[], {{view, Offset, Strides, _}, [Input | _], _, Shape}} ->
            source(Input, opencl_index:view(Index, tuple_to_list(Shape), Offset, Strides), Nodes);
        {[], {cast, [Input], _, _}} -> source(Input, Index, Nodes);
        _ -> Index
    end.

%% Each axis gets `Low' elements before it, `High' after it and `Gap' between its own. Negative ends cut.
-spec pad(array(), [{Low :: integer(), High :: integer(), Gap :: non_neg_integer()}], array()) -> array().
pad(#{type := Type, shape := Own} = Array, Padding, Filler) ->
    Sizes = tuple_to_list(Own),
    Shape = list_to_tuple([Low + Size + max(Size - 1, 0) * Gap + High
                           || {Size, {Low, High, Gap}} <- lists:zip(Sizes, Padding)]),
    case {opencl_shape:count(Own), lists:usort([{0, 0, 0} | Padding])} of
        {_, [_]} -> opencl_trace:import(Array);
        {0, _} -> broadcast(Filler, Shape);
        _ -> new({pad, Sizes, [{Low, Gap} || {Low, _, Gap} <- Padding]}, [Array, Filler], Type, Shape)
    end.

%% An array of parts, each at a flat offset. Later ones cover earlier ones.
-spec assemble([{array(), Offset :: array()}], opencl_type:t(), opencl_shape:t()) -> array().
assemble(Parts, Type, Shape) ->
    case [Part || {Array, _} = Part <- Parts, opencl_storage:count(Array) > 0] of
        [{Only, _}] -> reshape(Only, Shape);
        Filled -> new({assemble, [Own || {#{shape := Own}, _} <- Filled]},
                      lists:append([[Array, Offset] || {Array, Offset} <- Filled]), Type, Shape)
    end.

%%% Indices. One that is out of range gives zero.

%% The axis is replaced by those of the indices.
-spec take(array(), array(), axis()) -> array().
take(#{shape := Own} = Array, #{shape := OfIndices} = Indices, Axis) ->
    {Before, [_ | After]} = lists:split(Axis, lists:zip(tuple_to_list(Own), opencl_shape:strides(Own))),
    {Sizes, Strides} = lists:unzip(Before ++ [{Size, 0} || Size <- tuple_to_list(OfIndices)] ++ After),
    Spread = view(Indices, list_to_tuple(Sizes), 0,
                  [0 || _ <- Before] ++ opencl_shape:strides(OfIndices) ++ [0 || _ <- After]),
    gather(Array, Spread, Strides, Axis).

%% The indices have the array's shape, but for that axis.
-spec take_along(array(), array(), axis()) -> array().
take_along(#{shape := Own} = Array, Indices, Axis) ->
    Strides = [if Other =:= Axis -> 0; true -> Stride end
               || {Other, Stride} <- lists:enumerate(0, opencl_shape:strides(Own))],
    gather(Array, Indices, Strides, Axis).

-spec gather(array(), array(), opencl_shape:strides(), axis()) -> array().
gather(#{type := Type, shape := Own} = Array, #{shape := Shape} = Indices, Strides, Axis) ->
    case opencl_shape:around(Own, Axis) of
        {_, 0, _} -> _ = opencl_trace:id(Array), zeros(Type, Shape);
        {_, Size, Stride} -> new({gather, Strides, Stride, Size}, [Array, Indices], Type, Shape)
    end.

%%% Reductions

%% Over these axes, in order, which it drops. The array has the operator's type, and `Inputs' are the operator's.
-spec reduce(array(), [axis()], opencl_lowering:operator(), [array()]) -> array().
reduce(Array, [], _, _) ->
    Array;
reduce(#{type := Type, shape := Shape} = Array, Axes, Operator, [Neutral | _] = Inputs) ->
    %% The last run of neighbouring axes goes first, which keeps the order of the elements.
    Last = lists:last(Axes),
    First = lists:foldr(fun(Axis, Start) -> if Axis =:= Start - 1 -> Axis; true -> Start end end, Last, Axes),
    {Outer, Rest} = lists:split(First, tuple_to_list(Shape)),
    {Reduced, Inner} = lists:split(Last - First + 1, Rest),
    Kept = list_to_tuple(Outer ++ Inner),
    Result = case {opencl_shape:count(Reduced), Operator} of
        {0, #{name := sum}} -> _ = opencl_trace:id(Array), zeros(Type, Kept);
        {0, _} -> _ = opencl_trace:id(Array), broadcast(Neutral, Kept);
        _ -> new({reduce, Operator, Outer, Reduced, Inner}, [Array | Inputs], Type, Kept)
    end,
    reduce(Result, [Axis || Axis <- Axes, Axis < First], Operator, Inputs).
