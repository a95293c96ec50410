%% @private
%% Rearranging one array. Reshaping, squeezing and slicing share an array's memory. While tracing, all of these are
%% index arithmetic in the kernel that reads them.
-module(opencl_view).

-export([reshape/2, squeeze/2, slice/2, transpose/2, reverse/2, broadcast/3, at/2, corners/3]).
-export([start/5, offset/1]).

-import(opencl_node, [map/2]).

-type array() :: opencl_array:t().
%% One that the device holds is s64.
-type position() :: integer() | array().

-define(S64, {s, 64}).

-spec reshape(term(), term()) -> array().
reshape(Term, Sizes) ->
    #{shape := Own} = Array = opencl_inputs:array("the input", Term),
    Shape = opencl_shape:parse(fill_auto(Sizes, opencl_shape:count(Own))),
    opencl_shape:count(Shape) =:= opencl_shape:count(Own) orelse opencl_error:fail(
        invalid_argument, "the shape ~ts has ~b elements, so it cannot become ~w",
        [opencl_shape:format(Own), opencl_shape:count(Own), Sizes]),
    case not opencl_trace:is_traced(Array) andalso opencl_storage:is_contiguous(Array) of
        true -> opencl_storage:reshape(Array, Shape);
        false -> opencl_node:reshape(Array, Shape)
    end.

-spec fill_auto(term(), non_neg_integer()) -> term().
fill_auto(Sizes, Count) when is_tuple(Sizes) ->
    fill_auto(tuple_to_list(Sizes), Count);
fill_auto(Sizes, Count) when length(Sizes) >= 0 ->
    Others = lists:delete(auto, Sizes),
    lists:all(fun(Size) -> is_integer(Size) andalso Size >= 0 end, Others) orelse
        opencl_error:invalid(shape, "sizes, of which one may be `auto`", Sizes),
    Known = opencl_shape:count(opencl_shape:parse(Others)),
    [if Size =:= auto -> Count div max(Known, 1); true -> Size end || Size <- Sizes];
fill_auto(auto, Count) ->
    Count;
fill_auto(Other, _) ->
    Other.

-spec squeeze(term(), term()) -> array().
squeeze(Term, Options) ->
    #{shape := Shape} = Array = opencl_inputs:array("the input", Term),
    Ones = [Axis || Axis <- opencl_shape:axes(Shape), element(Axis + 1, Shape) =:= 1],
    Axes = case opencl_options:parse(Options, #{axis => undefined}) of
        #{axis := undefined} -> Ones;
        #{axis := Stated} -> opencl_shape:axes(Stated, Shape)
    end,
    _ = [opencl_error:fail(invalid_argument, "axis ~b of the shape ~ts cannot be squeezed, since its size is not 1",
                           [Axis, opencl_shape:format(Shape)]) || Axis <- Axes -- Ones],
    Kept = opencl_shape:axes(Shape) -- Axes,
    {Offset, Strides} = opencl_storage:layout(Array),
    shared(Array, [element(Axis + 1, Shape) || Axis <- Kept], Offset, [lists:nth(Axis + 1, Strides) || Axis <- Kept]).

%% The offset and the strides are in terms of the array's own layout.
-spec shared(array(), [non_neg_integer()], integer(), opencl_shape:strides()) -> array().
shared(Array, Sizes, Offset, Strides) ->
    case opencl_trace:is_traced(Array) of
        true -> opencl_node:view(Array, list_to_tuple(Sizes), Offset, Strides);
        false -> opencl_storage:view(Array, list_to_tuple(Sizes), Offset, Strides)
    end.

-spec slice(term(), term()) -> array().
slice(Term, Cuts) when length(Cuts) >= 0 ->
    #{shape := Shape} = Array = opencl_inputs:array("the input", Term),
    length(Cuts) =< tuple_size(Shape) orelse opencl_error:fail(
        invalid_argument, "the shape ~ts has fewer than ~b axes to slice", [opencl_shape:format(Shape), length(Cuts)]),
    Padded = Cuts ++ lists:duplicate(tuple_size(Shape) - length(Cuts), all),
    Parsed = [cut(Cut, Axis, Shape) || {Axis, Cut} <- lists:enumerate(0, Padded)],
    case lists:all(fun({Start, _, _}) -> is_integer(Start) end, Parsed) of
        true -> fixed_slice(Array, Parsed);
        false -> moving_slice(Array, Parsed)
    end;
slice(Array, Cut) ->
    slice(Array, [Cut]).

-spec fixed_slice(array(), [tuple()]) -> array().
fixed_slice(Array, Cuts) ->
    {Offset, Strides} = opencl_storage:layout(Array),
    {Sizes, Steps} = kept(Cuts, Strides),
    shared(Array, Sizes, Offset + lists:sum([Start * Stride || {{Start, _, _}, Stride} <- lists:zip(Cuts, Strides)]),
           Steps).

-spec moving_slice(array(), [tuple()]) -> array().
moving_slice(#{type := Type, shape := Shape} = Array, Cuts) ->
    Strides = opencl_shape:strides(Shape),
    {Sizes, Steps} = kept(Cuts, Strides),
    Offset = offset([{Start, Stride} || {{Start, _, _}, Stride} <- lists:zip(Cuts, Strides)]),
    opencl_node:new({view, 0, Steps, max(1, opencl_shape:count(Shape))}, [Array, Offset], Type, list_to_tuple(Sizes)).

-spec kept([tuple()], opencl_shape:strides()) -> {[non_neg_integer()], opencl_shape:strides()}.
kept(Cuts, Strides) ->
    lists:unzip([{Length, Step * Stride}
                 || {{_, Length, Step}, Stride} <- lists:zip(Cuts, Strides), Length =/= dropped]).

%% The sum of positions times their strides.
-spec offset([{position(), integer()}]) -> array().
offset(Positions) ->
    lists:foldl(fun(Term, Sum) -> map(add, [Sum, Term]) end,
                opencl_node:size(lists:sum([Start * Stride || {Start, Stride} <- Positions, is_integer(Start)])),
                [map(multiply, [Start, opencl_node:size(Stride)]) || {#{} = Start, Stride} <- Positions]).

%% The start, the length and the step.
-spec cut(term(), non_neg_integer(), opencl_shape:t()) -> {position(), non_neg_integer() | dropped, integer()}.
cut(Cut, Axis, Shape) ->
    Size = element(Axis + 1, Shape),
    {First, Length, Step} = case Cut of
        all -> {0, Size, 1};
        #{'__struct__' := 'Elixir.Range', first := From, last := Last, step := By}
          when is_integer(From), is_integer(Last), is_integer(By), By =/= 0 ->
            Span = from_end(Last, Size) - from_end(From, Size),
            By < 0 andalso Span > 0 andalso From > Last andalso opencl_error:fail(
                invalid_argument, "the range ~b..~b steps down; write ~b..~b//1", [From, Last, From, Last]),
            {From, if Span * By < 0 -> 0; true -> Span div By + 1 end, By};
        {From, Count} when is_integer(Count), Count >= 0 -> {From, Count, 1};
        {From, Count, By} when is_integer(Count), Count >= 0, is_integer(By), By =/= 0 -> {From, Count, By};
        _ -> {Cut, dropped, 1}
    end,
    is_integer(First) orelse opencl_storage:is_array(First) orelse
        opencl_error:invalid("a slice", "an index, a range, `all`, `{Start, Length}` or `{Start, Length, Step}`", Cut,
                             "for several axes, give a list with one for each"),
    {position(First, limits(if Length =:= dropped -> 1; true -> Length end, Step, Size), Cut, Axis, Shape), Length,
     if Length =:= 1; Length =:= 0 -> 1; true -> Step end}.

-spec from_end(integer(), non_neg_integer()) -> integer().
from_end(Index, Size) -> if Index < 0 -> Index + Size; true -> Index end.

%% Where so many elements begin along an axis.
-spec start(term(), non_neg_integer(), integer(), non_neg_integer(), opencl_shape:t()) -> position().
start(Start, Length, Step, Axis, Shape) ->
    position(Start, limits(Length, Step, element(Axis + 1, Shape)), {Start, Length}, Axis, Shape).

%% The least and the greatest start that keep the elements inside.
-spec limits(non_neg_integer(), integer(), non_neg_integer()) -> {integer(), integer()} | any.
limits(0, _, _) -> any;
limits(Length, Step, Size) -> Reach = (Length - 1) * Step, {max(0, -Reach), Size - 1 - max(0, Reach)}.

%% A number counts from the end if it is negative, and is checked as soon as it is known. An array is clamped.
-spec position(term(), {integer(), integer()} | any, term(), non_neg_integer(), opencl_shape:t()) -> position().
position(_, any, _, _, _) ->
    0;
position(Start, {Least, Most}, Cut, Axis, Shape) ->
    Size = element(Axis + 1, Shape),
    Check = fun
        (N) when is_integer(N) ->
            from_end(N, Size) >= Least andalso from_end(N, Size) =< Most orelse
                outside(with_start(Cut, N), Axis, Shape),
            from_end(N, Size);
        (Other) ->
            not_a_start(Other)
    end,
    case opencl_trace:number(Start) of
        {argument, Index, _} ->
            opencl_trace:scalar({argument, Index, Check}, ?S64);
        none when not is_map(Start) ->
            Check(Start);
        Kind ->
            #{type := Type, shape := Own} = Array = opencl_inputs:array("a start", Start),
            opencl_type:is_integral(Type) andalso Own =:= {} orelse not_a_start(Array),
            Least =< Most orelse outside(with_start(Cut, 0), Axis, Shape),
            Counted = case Kind of
                none -> Array;
                {device, _} ->
                    opencl_eager:verify([Array], fun([Value]) -> Check(hd(opencl_storage:values(Value))) end),
                    map(select, [map(less, [Array, opencl_node:constant(Type, 0)]),
                                 map(add, [Array, opencl_node:size(Size)]), Array])
            end,
            opencl_node:cast(map(maximum, [map(minimum, [Counted, opencl_node:size(Most)]), opencl_node:size(Least)]),
                             ?S64)
    end.

-spec not_a_start(term()) -> no_return().
not_a_start(Term) -> opencl_error:invalid("a start", "an integer, or an array of integers with no axes", Term).

-spec with_start(term(), integer()) -> term().
with_start(#{'__struct__' := 'Elixir.Range'} = Range, _) -> Range;
with_start(Cut, Start) when is_tuple(Cut) -> setelement(1, Cut, Start);
with_start(_, Start) -> Start.

-spec outside(term(), non_neg_integer(), opencl_shape:t()) -> no_return().
outside(Cut, Axis, Shape) ->
    opencl_error:fail(index_out_of_range, "~ts reaches outside axis ~b of the shape ~ts; indices count from 0",
                      [describe(Cut), Axis, opencl_shape:format(Shape)]).

-spec describe(term()) -> opencl_message:text().
describe(#{first := First, last := Last}) -> [describe(First), "..", describe(Last)];
describe(Cut) -> opencl_message:describe(Cut).

-spec at(term(), term()) -> opencl_values:value().
at(Term, Index) ->
    #{shape := Shape} = Array = opencl_storage:check("the input", Term),
    Indices = if is_tuple(Index) -> tuple_to_list(Index); true -> [Index] end,
    length(Indices) =:= tuple_size(Shape) andalso lists:all(fun is_integer/1, Indices) orelse
        opencl_error:invalid("the index", ["an integer for each axis of the shape ", opencl_shape:format(Shape)],
                             Index, ["write them as a tuple" || is_list(Index)]),
    hd(opencl_storage:values(fixed_slice(Array, [cut(At, Axis, Shape) || {Axis, At} <- lists:enumerate(0, Indices)]))).

%% The elements at so many first and last indices of each axis, in order. It reads no others, even while tracing.
-spec corners(term(), [{non_neg_integer(), non_neg_integer()}], timeout()) -> [opencl_values:value()].
corners(Term, Ends, Timeout) ->
    #{shape := Shape, type := Type} = Array = opencl_storage:check("the input", Term),
    {Offset, Strides} = opencl_storage:layout(Array),
    IsAll = [First + Last || {First, Last} <- Ends] =:= tuple_to_list(Shape),
    Parts = [Array || IsAll] ++ [opencl_storage:view(Array, {Length}, Start, [1])
                                 || not IsAll,
                                    {Start, Length} <- runs(lists:zip3(tuple_to_list(Shape), Strides, Ends), Offset)],
    Read = fun() -> << <<(opencl_creation:to_binary(Part))/binary>> || Part <- Parts >> end,
    opencl_values:decode(Type, opencl_call:within(Timeout, fun() -> opencl_scope:untraced(Read) end)).

%% The stretches of memory that hold them. Reading each by itself needs no kernel, and so no compiler.
-spec runs([{pos_integer(), integer(), {pos_integer(), non_neg_integer()}}], integer()) -> [{integer(), pos_integer()}].
runs([], Offset) ->
    [{Offset, 1}];
runs([{Size, 1, {First, Last}}], Offset) ->
    [{Offset, First} | [{Offset + Size - Last, Last} || Last > 0]];
runs([{Size, Stride, {First, Last}} | Inner], Offset) ->
    [Run || Index <- lists:seq(0, First - 1) ++ lists:seq(Size - Last, Size - 1),
            Run <- runs(Inner, Offset + Index * Stride)].

-spec transpose(term(), term()) -> array().
transpose(Term, Options) ->
    #{shape := Shape} = Array = opencl_inputs:array("the input", Term),
    Own = opencl_shape:axes(Shape),
    #{axes := Stated} = Given = opencl_options:parse(Options, #{axes => lists:reverse(Own), into => undefined}),
    Axes = if length(Stated) =:= length(Own) -> [opencl_shape:axis(Axis, Shape) || Axis <- Stated]; true -> [none] end,
    lists:sort(Axes) =:= Own orelse
        opencl_error:invalid({term, axes}, ["a list with each axis of the shape ", opencl_shape:format(Shape), " once"],
                             Stated),
    opencl_result:finish(opencl_node:permute(Array, Axes), Given).

-spec reverse(term(), term()) -> array().
reverse(Term, Options) ->
    #{shape := Shape} = Array = opencl_inputs:array("the input", Term),
    #{axis := Stated} = Given = opencl_options:parse(Options, #{axis => opencl_shape:axes(Shape), into => undefined}),
    opencl_result:finish(opencl_node:reverse(Array, opencl_shape:axes(Stated, Shape)), Given).

-spec broadcast(term(), term(), term()) -> array().
broadcast(Term, Sizes, Options) ->
    {#{shape := Own} = Array, Shape} = {opencl_inputs:array("the input", Term), opencl_shape:parse(Sizes)},
    opencl_shape:broadcast([{"the input", Own}, {"the result", Shape}]) =:= Shape orelse opencl_error:fail(
        invalid_argument, "the shape ~ts cannot be broadcast to ~ts", [opencl_shape:format(Own),
                                                                       opencl_shape:format(Shape)]),
    opencl_result:finish(opencl_node:broadcast(Array, Shape), opencl_options:parse(Options, #{into => undefined})).
