%% @private
%% Rearranging an array: reshaping, slicing and transposing.
-module(opencl_view).

-export([reshape/2, slice/2, at/2, transpose/2, first_values/3]).

-define(SIDE, 32).

-spec reshape(term(), term()) -> opencl_array:t().
reshape(Term, Sizes) ->
    #{shape := Own} = Array = opencl_storage:check("the input", Term),
    Shape = opencl_shape:parse(fill_auto(Sizes, opencl_shape:count(Own))),
    opencl_shape:count(Shape) =:= opencl_shape:count(Own) orelse opencl_error:fail(
        invalid_argument, "the shape ~ts has ~b elements, so it cannot become ~0tp",
        [opencl_shape:format(Own), opencl_shape:count(Own), Sizes]),
    opencl_storage:reshape(opencl_map:contiguous(Array), Shape).

-spec fill_auto(term(), non_neg_integer()) -> term().
fill_auto(Sizes, Count) when is_tuple(Sizes) ->
    fill_auto(tuple_to_list(Sizes), Count);
fill_auto(Sizes, Count) when length(Sizes) >= 0 ->
    Others = lists:delete(auto, Sizes),
    lists:all(fun(Size) -> is_integer(Size) andalso Size >= 0 end, Others) orelse
        opencl_error:invalid(shape, "sizes, of which one may be auto", Sizes),
    Known = opencl_shape:count(opencl_shape:parse(Others)),
    [if Size =:= auto -> Count div max(Known, 1); true -> Size end || Size <- Sizes];
fill_auto(auto, Count) ->
    Count;
fill_auto(Other, _) ->
    Other.

-spec slice(term(), term()) -> opencl_array:t().
slice(Term, Cuts) when length(Cuts) >= 0 ->
    #{shape := Shape} = Array = opencl_storage:check("the input", Term),
    length(Cuts) =< tuple_size(Shape) orelse opencl_error:fail(
        invalid_argument, "the shape ~ts has fewer than ~b axes to slice", [opencl_shape:format(Shape), length(Cuts)]),
    {Offset, Strides} = opencl_storage:layout(Array),
    Padded = Cuts ++ lists:duplicate(tuple_size(Shape) - length(Cuts), all),
    Axes = [{cut(Cut, Axis, Shape), Stride}
            || {Cut, Axis, Stride} <- lists:zip3(Padded, opencl_shape:axes(Shape), Strides)],
    {Sizes, Steps} = lists:unzip([{Length, Step * Stride} || {{_, Length, Step}, Stride} <- Axes, Length =/= dropped]),
    opencl_storage:view(Array, list_to_tuple(Sizes),
                        Offset + lists:sum([Start * Stride || {{Start, _, _}, Stride} <- Axes]), Steps);
slice(Array, Cut) ->
    slice(Array, [Cut]).

%% The start, the length and the step.
-spec cut(term(), non_neg_integer(), opencl_shape:t()) -> {integer(), non_neg_integer() | dropped, integer()}.
cut(Cut, Axis, Shape) ->
    Size = element(Axis + 1, Shape),
    From = fun(Index) -> if Index < 0 -> Index + Size; true -> Index end end,
    {Start, Length, Step} = case Cut of
        all -> {0, Size, 1};
        Index when is_integer(Index) -> {From(Index), dropped, 1};
        {First, Count} when is_integer(First), is_integer(Count), Count >= 0 -> {From(First), Count, 1};
        {First, Count, By} when is_integer(First), is_integer(Count), Count >= 0, is_integer(By), By =/= 0 ->
            {From(First), Count, By};
        #{'__struct__' := 'Elixir.Range', first := First, last := Last, step := By}
          when is_integer(First), is_integer(Last), is_integer(By), By =/= 0 ->
            Span = From(Last) - From(First),
            By < 0 andalso Span > 0 andalso First > Last andalso opencl_error:fail(
                invalid_argument, "the range ~b..~b steps down; write ~b..~b//1", [First, Last, First, Last]),
            {From(First), if Span * By < 0 -> 0; true -> Span div By + 1 end, By};
        _ ->
            opencl_error:invalid("a slice", "an index, a range, all, {Start, Length} or {Start, Length, Step}", Cut)
    end,
    Reached = case Length of dropped -> [Start]; 0 -> []; _ -> [Start, Start + (Length - 1) * Step] end,
    lists:all(fun(Index) -> Index >= 0 andalso Index < Size end, Reached) orelse opencl_error:fail(
        index_out_of_range, "~ts reaches outside axis ~b of the shape ~ts",
        [describe(Cut), Axis, opencl_shape:format(Shape)]),
    {Start, Length, if Length =:= 1 -> 1; true -> Step end}.

-spec describe(term()) -> unicode:chardata().
describe(#{first := First, last := Last}) -> [describe(First), "..", describe(Last)];
describe(Cut) -> io_lib:format("~0tp", [Cut], [{chars_limit, 100}]).

-spec at(term(), term()) -> opencl_values:value().
at(Term, Index) ->
    #{shape := Shape, type := Type} = Array = opencl_storage:check("the input", Term),
    Indices = if is_tuple(Index) -> tuple_to_list(Index); true -> [Index] end,
    length(Indices) =:= tuple_size(Shape) andalso lists:all(fun is_integer/1, Indices) orelse
        opencl_error:invalid("the index", ["an integer for each axis of the shape ", opencl_shape:format(Shape)],
                             Index),
    hd(opencl_values:decode(Type, opencl_storage:read(slice(Array, Indices)))).

%% Reads no more than about twice `Limit' elements.
-spec first_values(term(), non_neg_integer(), timeout()) -> [opencl_values:value()].
first_values(Term, Limit, Timeout) ->
    #{shape := Shape, type := Type} = Array = opencl_storage:check("the input", Term),
    Cuts = [{0, min(Size, opencl_shape:ceiling(Limit, max(Stride, 1)))}
            || {Size, Stride} <- lists:zip(tuple_to_list(Shape), opencl_shape:strides(Shape))],
    Bytes = opencl_call:within(Timeout, fun() -> opencl_creation:to_binary(slice(Array, Cuts)) end),
    lists:sublist(opencl_values:decode(Type, Bytes), Limit).

-spec transpose(term(), term()) -> opencl_array:t().
transpose(Term, Options) ->
    #{shape := Shape} = Array = opencl_storage:check("the input", Term),
    Own = opencl_shape:axes(Shape),
    #{axes := Stated} = Given = opencl_options:parse(Options, #{axes => lists:reverse(Own), into => undefined}),
    Axes = if length(Stated) =:= length(Own) -> [opencl_shape:axis(Axis, Shape) || Axis <- Stated]; true -> [none] end,
    lists:sort(Axes) =:= Own orelse
        opencl_error:invalid(axes, ["a list with each axis of the shape ", opencl_shape:format(Shape), " once"],
                             Stated),
    Moved = opencl_storage:permute(Array, Axes),
    Result = opencl_map:result(Moved, Given),
    case Axes =:= [1, 0] andalso opencl_storage:is_whole(Array) andalso not opencl_storage:is_contiguous(Moved) of
        true -> transpose_matrix(Array, Result);
        false -> opencl_map:copy(Moved, Result)
    end.

-spec transpose_matrix(opencl_array:t(), opencl_map:result()) -> opencl_array:t().
transpose_matrix(#{queue := Queue, type := Type, shape := {Rows, Columns}} = Matrix, Result) ->
    opencl_map:write(Result, [Matrix], whole, fun(Transposed) ->
        Defines = [{'T', opencl_type:c_name(opencl_type:bits(Type))}, {'SIDE', ?SIDE}],
        Kernel = opencl_template:prepare(Queue, transpose, Defines, opencl_operands:none()),
        Squares = opencl_shape:ceiling(Rows, ?SIDE) * opencl_shape:ceiling(Columns, ?SIDE),
        opencl_template:launch(Queue, Kernel, [{output, Transposed}, Matrix, Rows, Columns], Squares)
    end).
