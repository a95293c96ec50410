%% @private
%% Shapes, axes and strides. Axes count from zero, and strides are in elements.
-module(opencl_shape).

-export([parse/1, parse/2, is_shape/1, count/1, format/1, strides/1, axes/1, axis/2, stated_axis/2, around/2, along/2]).
-export([broadcast/1, stretch/3, is_dense/2, split/2, axes/2, inverse/1, ceiling/2, log2/1, power_of_two_within/1]).
-export_type([t/0, strides/0]).

-type t() :: tuple().
-type strides() :: [integer()].

-define(MAX_RANK, 32).
%% Far beyond any memory, and far from overflowing a kernel's 64-bit index.
-define(MAX_COUNT, (1 bsl 48)).

-spec parse(term()) -> t().
parse(Term) -> parse(shape, Term).

-spec parse(opencl_message:text(), term()) -> t().
parse(Name, Term) ->
    Shape = if
        is_integer(Term) -> {Term};
        length(Term) =< ?MAX_RANK -> list_to_tuple(Term);
        true -> Term
    end,
    is_shape(Shape) orelse opencl_error:invalid(
        Name, "a size, or a tuple of at most 32 sizes, with fewer than 2^48 elements", Term),
    Shape.

-spec is_shape(term()) -> boolean().
is_shape(Shape) when tuple_size(Shape) =< ?MAX_RANK -> fits(tuple_to_list(Shape), 1);
is_shape(_) -> false.

-spec fits([term()], pos_integer()) -> boolean().
fits([Size | Rest], Count) when is_integer(Size), Size >= 0, Size < ?MAX_COUNT -> fits(Rest, Count * max(Size, 1));
fits(Rest, Count) -> Rest =:= [] andalso Count < ?MAX_COUNT.

-spec count(t() | [non_neg_integer()]) -> non_neg_integer().
count({Size}) -> Size;
count(Shape) when is_tuple(Shape) -> count(tuple_to_list(Shape));
count(Sizes) -> lists:foldl(fun erlang:'*'/2, 1, Sizes).

-spec format(t()) -> unicode:chardata().
format(Shape) -> ["{", lists:join(", ", [integer_to_list(Size) || Size <- tuple_to_list(Shape)]), "}"].

%% Row-major.
-spec strides(t()) -> strides().
strides(Shape) ->
    element(1, lists:mapfoldr(fun(Size, Stride) -> {Stride, Stride * Size} end, 1, tuple_to_list(Shape))).

-spec is_dense(t(), strides()) -> boolean().
is_dense(Shape, Strides) ->
    Agrees = fun({Size, Stride, Dense}) -> Size =:= 1 orelse Stride =:= Dense end,
    count(Shape) =:= 0 orelse lists:all(Agrees, lists:zip3(tuple_to_list(Shape), Strides, strides(Shape))).

-spec axes(t()) -> [non_neg_integer()].
axes(Shape) -> lists:seq(0, tuple_size(Shape) - 1).

%% A negative axis counts from the last.
-spec axis(term(), t()) -> non_neg_integer().
axis(Axis, Shape) when is_integer(Axis), Axis >= -tuple_size(Shape), Axis < tuple_size(Shape) ->
    (Axis + tuple_size(Shape)) rem tuple_size(Shape);
axis(Other, Shape) ->
    opencl_error:invalid({term, axis}, ["an axis of the shape ", format(Shape), ", counted from 0 or back from -1"],
                         Other).

%% One axis or a list of them, in order.
-spec axes(term(), t()) -> [non_neg_integer()].
axes(Terms, Shape) when length(Terms) =< ?MAX_RANK ->
    Axes = lists:usort([axis(Term, Shape) || Term <- Terms]),
    length(Axes) =:= length(Terms) orelse opencl_error:invalid({term, axis}, "a list of different axes", Terms),
    Axes;
axes(Term, Shape) ->
    [axis(Term, Shape)].

%% The order of axes that undoes this one.
-spec inverse([non_neg_integer()]) -> [non_neg_integer()].
inverse(Axes) -> [Position || {Position, _} <- lists:keysort(2, lists:enumerate(0, Axes))].

%% The longest first part of the sizes that has `Count' elements and the rest, or `none'.
-spec split([pos_integer()], pos_integer()) -> {[pos_integer()], [pos_integer()]} | none.
split([Size | Sizes], Count) when Count rem Size =:= 0 ->
    case split(Sizes, Count div Size) of {First, Rest} -> {[Size | First], Rest}; none -> none end;
split(Sizes, 1) -> {[], Sizes};
split(_, _) -> none.

%% Nx and NumPy disagree on the default, so beyond one dimension there is none.
-spec stated_axis(term(), t()) -> non_neg_integer().
stated_axis(undefined, {_}) -> 0;
stated_axis(_, {}) -> opencl_error:fail(invalid_argument, "the array has no axis; reshape it to {1}", []);
stated_axis(undefined, Shape) ->
    opencl_error:fail(invalid_argument,
                      "an array of shape ~ts needs the option `axis`; reshape it to treat it as one row",
                      [format(Shape)]);
stated_axis(Axis, Shape) -> axis(Axis, Shape).

%% The number of elements before an axis, along it and after it.
-spec around(t(), non_neg_integer()) -> {non_neg_integer(), non_neg_integer(), non_neg_integer()}.
around(Shape, Axis) ->
    {Before, [Length | After]} = lists:split(Axis, tuple_to_list(Shape)),
    {count(Before), Length, count(After)}.

%% The strides that give an element's position along one axis.
-spec along(t(), non_neg_integer()) -> strides().
along(Shape, Axis) -> [if Own =:= Axis -> 1; true -> 0 end || Own <- axes(Shape)].

%% Shapes are aligned at their last axis, and a size of one stretches.
-spec broadcast([{term(), t()}]) -> t().
broadcast([]) ->
    {};
broadcast([{_, First} | Others] = Named) ->
    try
        lists:foldl(fun({_, Shape}, Joint) -> join(Joint, Shape) end, First, Others)
    catch
        throw:mismatch ->
            Shapes = lists:join(", ", [[Name, " has ", format(Shape)] || {Name, Shape} <- Named]),
            opencl_error:fail(invalid_argument, "the shapes do not broadcast: ~ts. Counted from the last axis, "
                              "sizes must be equal or 1", [Shapes])
    end.

-spec join(t(), t()) -> t().
join(Shape, Shape) -> Shape;
join(A, B) -> parse(lists:reverse(join_sizes(lists:reverse(tuple_to_list(A)), lists:reverse(tuple_to_list(B))))).

-spec join_sizes([non_neg_integer()], [non_neg_integer()]) -> [non_neg_integer()].
join_sizes([A | As], [B | Bs]) when A =:= B; B =:= 1 -> [A | join_sizes(As, Bs)];
join_sizes([1 | As], [B | Bs]) -> [B | join_sizes(As, Bs)];
join_sizes(As, Bs) when As =:= []; Bs =:= [] -> As ++ Bs;
join_sizes(_, _) -> throw(mismatch).

%% The strides with which an array of `Shape' is read as one of `Joint'.
-spec stretch(t(), strides(), t()) -> strides().
stretch(Shape, Strides, Joint) ->
    lists:duplicate(tuple_size(Joint) - tuple_size(Shape), 0) ++
        lists:zipwith(fun(1, _) -> 0; (_, Stride) -> Stride end, tuple_to_list(Shape), Strides).

%% How many pieces of `Size' cover `Count'.
-spec ceiling(non_neg_integer(), pos_integer()) -> non_neg_integer().
ceiling(Count, Size) -> (Count + Size - 1) div Size.

%% The least power to which two is no less than `Count'.
-spec log2(pos_integer()) -> non_neg_integer().
log2(1) -> 0;
log2(Count) when Count > 1 -> 1 + log2(ceiling(Count, 2)).

-spec power_of_two_within(pos_integer()) -> pos_integer().
power_of_two_within(Limit) -> 1 bsl (log2(Limit + 1) - 1).
