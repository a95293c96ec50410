%% @private
%% Gather and scatter, along the first axis. No index that is out of range ever reaches memory.
-module(opencl_indexing).

-export([gather/3, scatter/4, take/3]).

-spec gather(term(), term(), term()) -> opencl_array:t().
gather(Term, IndexTerm, Options) ->
    {Array, Indices, Given} = parse(Term, IndexTerm, Options),
    Result = opencl_map:result(Array#{shape := gathered(Array, Indices)}, Given),
    check(Array, Indices, Given),
    take(Array, Indices, Result).

-spec parse(term(), term(), term()) -> {opencl_array:t(), opencl_array:t(), map()}.
parse(Term, IndexTerm, Options) ->
    {Array, #{type := Type} = Indices} =
        {opencl_storage:check("the input", Term), opencl_storage:check(indices, IndexTerm)},
    _ = opencl_storage:queue_of([{"the input", Array}, {indices, Indices}]),
    opencl_type:is_integral(Type) orelse
        opencl_error:fail(invalid_argument, "indices must be integers, not ~ts", [opencl_type:name(Type)]),
    _ = opencl_shape:axis(0, map_get(shape, Array)),
    {Array, Indices, opencl_options:parse(Options, #{into => undefined, out_of_range => error})}.

-spec gathered(opencl_array:t(), opencl_array:t()) -> opencl_shape:t().
gathered(#{shape := Shape}, #{shape := OfIndices}) ->
    opencl_shape:parse(tuple_to_list(OfIndices) ++ tl(tuple_to_list(Shape))).

-spec check(opencl_array:t(), opencl_array:t(), map()) -> ok.
check(#{shape := Shape} = Array, Indices, Given) ->
    Checks = opencl_options:choice(out_of_range, Given, [{error, true}, {skip, false}]),
    case Checks andalso opencl_reduce:first_where(Indices, index(Array, Indices), "at >= rows") of
        Position when is_integer(Position) ->
            {Place, 0} = lists:mapfoldr(fun(Size, Rest) -> {Rest rem Size, Rest div Size} end, Position,
                                        tuple_to_list(map_get(shape, Indices))),
            opencl_error:fail(index_out_of_range,
                              "the index ~w at ~w of indices is out of range: the first axis of the shape ~ts has ~b",
                              [opencl_view:at(Indices, list_to_tuple(Place)), Place, opencl_shape:format(Shape),
                               element(1, Shape)]);
        _ ->
            ok
    end.

%% As unsigned, a negative index is too large.
-spec index(opencl_array:t(), opencl_array:t()) -> [{atom(), opencl_operands:operand()}].
index(#{shape := Shape}, Indices) ->
    [{at, {element, Indices, {u, 64}}}, {rows, opencl_operands:size(element(1, Shape))}].

%% Operands that find, for each element of a result, its own `column' in a row of `source'.
-spec rows_of(opencl_array:t(), opencl_shape:t(), non_neg_integer()) -> [{atom(), opencl_operands:operand()}].
rows_of(Source, Row, Leading) ->
    [{source, {pointer, opencl_storage:as_bits(Source), read}}, {width, opencl_operands:size(opencl_shape:count(Row))},
     {column, {index, lists:duplicate(Leading, 0) ++ opencl_shape:strides(Row)}}].

%% The same index for every element of a row.
-spec per_row(opencl_array:t(), opencl_shape:t()) -> opencl_array:t().
per_row(#{shape := Shape} = Indices, Row) ->
    {Offset, Strides} = opencl_storage:layout(Indices),
    Ones = lists:duplicate(tuple_size(Row), 1),
    opencl_storage:view(Indices, list_to_tuple(tuple_to_list(Shape) ++ Ones), Offset, Strides ++ Ones).

-spec take(opencl_array:t(), opencl_array:t(), opencl_map:result()) -> opencl_array:t().
take(#{shape := Shape} = Array, #{shape := OfIndices} = Indices, Result) ->
    Row = erlang:delete_element(1, Shape),
    opencl_map:with_contiguous(Array, fun(Source) ->
        Named = index(Array, per_row(Indices, Row)) ++ rows_of(Source, Row, tuple_size(OfIndices)),
        opencl_map:own(Result, bits, Named, "at < rows ? source[at * width + column] : 0")
    end).

%% Each row first learns the last index that names it, so that the result does not depend on a race.
-spec scatter(term(), term(), term(), term()) -> opencl_array:t().
scatter(Term, IndexTerm, ValueTerm, Options) ->
    {#{queue := Queue, shape := Shape} = Array, Indices, Given} = parse(Term, IndexTerm, Options),
    {Result, Row} = {opencl_map:result(Array, Given), erlang:delete_element(1, Shape)},
    opencl_storage:check_countable(scatter, Indices),
    with_values(ValueTerm, Array#{shape := gathered(Array, Indices)}, fun(Values) ->
        check(Array, Indices, Given),
        opencl_storage:using(opencl_storage:new(Queue, {u, 32}, {element(1, Shape)}), fun(Owners) ->
            Claim = [{function, 'CLAIM', <<"void">>, [],
                      [{owners, {pointer, Owners, update}}, {i, {index, flat}} | index(Array, Indices)],
                      "if (at < rows) atomic_max(owners + at, (uint) i + 1);"}],
            opencl_each:over(Queue, Claim, map_get(shape, Indices), <<"CLAIM()">>, light),
            Named = [{x, opencl_operands:element(opencl_storage:as_bits(Array))},
                     {owner, opencl_operands:element(per_row(Owners, Row))} | rows_of(Values, Row, 1)],
            opencl_map:own(Result, bits, Named, "owner > 0 ? source[(owner - 1) * width + column] : x")
        end)
    end).

%% Calls `Fun' with the values as a contiguous array like `Like'.
-spec with_values(term(), opencl_array:t(), fun((opencl_array:t()) -> Result)) -> Result.
with_values(Term, #{type := Type, shape := Shape, queue := Queue} = Like, Fun) ->
    case opencl_inputs:value(values, Term) of
        {typed, Type, Number} ->
            with_values(Number, Like, Fun);
        {number, Number} ->
            opencl_storage:using(opencl_creation:full(Shape, Number, Type, #{queue => Queue}), Fun);
        {array, #{type := Type, shape := Own} = Values} ->
            {_, Joint} = opencl_inputs:frame([{"the indexed part", {array, Like}}, {values, {array, Values}}], []),
            Joint =:= Shape orelse opencl_error:fail(
                invalid_argument, "values has the shape ~ts, but the indexed part has ~ts",
                [opencl_shape:format(Own), opencl_shape:format(Shape)]),
            case Own of
                Shape -> opencl_map:with_contiguous(Values, Fun);
                _ -> opencl_storage:using(opencl_map:copy(Values, Like), Fun)
            end;
        _ ->
            opencl_error:invalid(values,
                ["a number, or an array of ", atom_to_list(opencl_type:name(Type)), " like the input"], Term)
    end.
