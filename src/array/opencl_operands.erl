%% @private
%% Splits a kernel's code into what decides its source and the arguments of one launch.
%%
%% A kernel walks a shape as `row' and `column', with the flat `index' beside them. The source depends on
%% the operands' types and on the pattern of their strides, but never on a size or a value.
-module(opencl_operands).

-export([bind/3, none/0, scalar/2, scalar/3, size/1, element/1, arrays/1]).
-export_type([code/0, operand/0, bound/0, bound_part/0, slot/0, location/0, text/0]).

%% `overwrite' promises to set every element.
-type access() :: read | update | overwrite.
%% An `element' is converted to the given type, a `place' points at one, and an `index' is where one would be.
-type operand() ::
    {scalar, opencl_type:t(), binary() | {parameter, term(), binary()}} | {element, opencl_array:t(), opencl_type:t()}
    | {place, opencl_array:t(), access()} | {pointer, opencl_array:t(), access()}
    | {index, opencl_shape:strides() | flat | {Offset :: integer(), opencl_shape:strides()}}
    | {local, opencl_type:t(), pos_integer()}.
%% A user's text comes with the word by which errors refer to it.
-type text() :: iodata() | {user, atom(), binary()}.
%% A template calls a function by its macro, with the leading arguments; the operands follow by themselves.
-type part(Operand) ::
    {function, Macro :: atom(), Returns :: iodata(), Leading :: [{term(), iodata()}], [{term(), Operand}], text()}
    | {preamble, text()} | {library, atom(), opencl_template:defines()}.
-type code() :: [part(operand())].

%% For each axis of the walk, whether the stride is 0, 1 or an argument.
-type location() :: dense | shifted | [0 | 1 | any].
-type slot() ::
    {scalar | local, opencl_type:t()} | {element, opencl_type:t(), opencl_type:t(), location()}
    | {place, opencl_type:t(), location()} | {pointer, opencl_type:t(), const | mutable, location()}
    | {index, location()}.
-type bound_part() :: part(slot()).
%% `ranks' is how many axes make up a row and a column.
-type bound() :: #{parts := [bound_part()], ranks := {non_neg_integer(), non_neg_integer()}, arguments := [term()],
                   outputs := [opencl_handle:native()], rows := non_neg_integer(), width := non_neg_integer()}.
%% An axis of the walk: its size, and the stride of each operand that is not dense.
-type axis() :: {non_neg_integer(), [integer()]}.

-spec scalar(opencl_type:t(), opencl_values:value()) -> operand().
scalar(Type, Value) -> scalar("a number", Type, Value).

%% A half travels as a float, rounded as an element would be so that the two can be equal.
-spec scalar(opencl_inputs:name() | string(), opencl_type:t(), term()) -> operand().
scalar(Name, Type, {parameter, Key, Value}) ->
    {scalar, Travels, Bytes} = scalar(Name, Type, Value),
    {scalar, Travels, {parameter, Key, Bytes}};
scalar(Name, {f, 16}, Value) -> scalar(Name, {f, 32}, opencl_values:nearest(Name, {f, 16}, Value));
scalar(Name, Type, Value) -> {scalar, Type, opencl_values:encode(Name, Type, Value)}.

-spec size(non_neg_integer()) -> operand().
size(Size) -> {scalar, {s, 64}, <<Size:64/native>>}.

-spec element(opencl_array:t()) -> operand().
element(#{type := Type} = Array) -> {element, Array, Type}.

%% The arrays that the code uses, marked if that is only one element at a time.
-spec arrays(code()) -> [opencl_array:t() | {element, opencl_array:t()}].
arrays(Code) ->
    [if Role =:= element -> {element, Array}; true -> Array end || {Role, #{} = Array, _} <- operands(Code)].

-spec operands(code()) -> [operand()].
operands(Code) -> [Operand || {function, _, _, _, Named, _} <- Code, {_, Operand} <- Named].

-spec none() -> bound().
none() -> bind([], {}, last).

%% The first `Split' axes make the row. With `last', a column is as many axes as every operand can walk evenly.
-spec bind(code(), opencl_shape:t(), non_neg_integer() | last) -> bound().
bind(Code, Shape, Split) ->
    Operands = operands(Code),
    Walks = [walk(Operand, Shape) || Operand <- Operands],
    Strided = [Strides || {_, Strides} <- Walks, Strides =/= dense],
    {Rows, Columns} = split(lists:zip(tuple_to_list(Shape), transpose(Strided, tuple_size(Shape))), Split),
    Merged = transpose([Strides || {_, Strides} <- Rows ++ Columns], length(Strided)),
    {Slots, Arguments} = lists:unzip(slots(Operands, Walks, Merged)),
    {Parts, []} = lists:mapfoldl(fun fill/2, Slots, Code),
    {Ranks, Sizes} = case Strided of
        [] -> {{0, 0}, []};
        _ -> {{length(Rows), length(Columns)}, [Size || [_ | Inner] <- [Rows, Columns], {Size, _} <- Inner]}
    end,
    #{parts => Parts, ranks => Ranks, arguments => Sizes ++ lists:append(Arguments),
      outputs => [Buffer || {_, #{ref := {mem_t, _, _} = Buffer}, overwrite} <- Operands],
      rows => count(Rows), width => count(Columns)}.

-spec walk(operand(), opencl_shape:t()) -> {integer(), opencl_shape:strides() | dense}.
walk({_, #{shape := Shape, ref := {mem_t, _, _}}, _}, Shape) ->
    {0, dense};
walk({pointer, Array, _}, _) ->
    {erlang:element(1, opencl_storage:layout(Array)), dense};
walk({_, #{shape := Own} = Array, _}, Shape) ->
    {Offset, Strides} = opencl_storage:layout(Array),
    {Offset, unless_dense(opencl_shape:stretch(Own, Strides, Shape), Shape)};
walk({index, {Offset, Strides}}, Shape) ->
    {Offset, unless_dense(Strides, Shape)};
walk({index, Strides}, Shape) when is_list(Strides) ->
    {0, unless_dense(Strides, Shape)};
walk(_, _) ->
    {0, dense}.

-spec unless_dense(opencl_shape:strides(), opencl_shape:t()) -> opencl_shape:strides() | dense.
unless_dense(Strides, Shape) ->
    case opencl_shape:is_dense(Shape, Strides) of true -> dense; false -> Strides end.

-spec transpose([[Item]], non_neg_integer()) -> [[Item]].
transpose(_, 0) -> [];
transpose(Lists, Length) -> [[Head || [Head | _] <- Lists] | transpose([Tail || [_ | Tail] <- Lists], Length - 1)].

-spec split([axis()], non_neg_integer() | last) -> {[axis()], [axis()]}.
split(Axes, last) ->
    Merged = merge(Axes),
    lists:split(max(length(Merged) - 1, 0), Merged);
split(Axes, Count) ->
    {Rows, Columns} = lists:split(Count, Axes),
    {merge(Rows), merge(Columns)}.

%% Each axis that is left costs a kernel a division.
-spec merge([axis()]) -> [axis()].
merge(Axes) ->
    Join = fun
        ({1, _}, Inner) ->
            Inner;
        ({Size, Strides} = Axis, [{InnerSize, InnerStrides} | Rest] = Inner) ->
            case Strides =:= [InnerSize * Stride || Stride <- InnerStrides] of
                true -> [{Size * InnerSize, InnerStrides} | Rest];
                false -> [Axis | Inner]
            end;
        (Axis, []) ->
            [Axis]
    end,
    lists:foldr(Join, [], Axes).

-spec count([axis()]) -> non_neg_integer().
count(Axes) -> opencl_shape:count([Size || {Size, _} <- Axes]).

-spec slots([operand()], [{integer(), term()}], [opencl_shape:strides()]) -> [{slot(), [term()]}].
slots([Operand | Operands], [{0, dense} | Walks], Merged) ->
    [slot(Operand, dense, []) | slots(Operands, Walks, Merged)];
slots([Operand | Operands], [{Offset, dense} | Walks], Merged) ->
    [slot(Operand, shifted, [Offset]) | slots(Operands, Walks, Merged)];
slots([Operand | Operands], [{Offset, _} | Walks], [Strides | Merged]) ->
    Pattern = [if Stride =:= 0; Stride =:= 1 -> Stride; true -> any end || Stride <- Strides],
    Arguments = [Offset | [Stride || Stride <- Strides, Stride =/= 0, Stride =/= 1]],
    [slot(Operand, Pattern, Arguments) | slots(Operands, Walks, Merged)];
slots([], [], []) ->
    [].

-spec slot(operand(), location(), [integer()]) -> {slot(), [term()]}.
slot({scalar, Type, Bytes}, _, _) ->
    {{scalar, Type}, [Bytes]};
slot({local, Type, Count}, _, _) ->
    {{local, Type}, [{local, Count * opencl_type:bytes(Type)}]};
slot({index, _}, Location, Arguments) ->
    {{index, Location}, Arguments};
slot({Role, #{type := Type} = Array, Detail}, Location, Arguments) ->
    Slot = case Role of
        element -> {element, Type, Detail, Location};
        place -> {place, Type, Location};
        pointer -> {pointer, Type, if Detail =:= read -> const; true -> mutable end, Location}
    end,
    {Slot, [opencl_storage:memory(Array) | Arguments]}.

-spec fill(part(operand()), [slot()]) -> {bound_part(), [slot()]}.
fill({function, Macro, Returns, Leading, Named, Text}, Slots) ->
    {Own, Rest} = lists:split(length(Named), Slots),
    {{function, Macro, Returns, Leading, lists:zipwith(fun({Name, _}, Slot) -> {Name, Slot} end, Named, Own), Text},
     Rest};
fill(Other, Slots) ->
    {Other, Slots}.
