%% @private
%% Index arithmetic. Every element is named by its flat, row-major position in its array, and a view maps one such
%% position to another. Positions are kept as sums of terms, so that most views cost a kernel no division.
-module(opencl_index).

-export([zero/0, over/2, of_term/1, add/2, scale/2, view/4, split/2, most/1, divisions/1, merge/1]).
-export_type([t/0, term_/0]).

%% Each takes the values from 0 to below its size. An `axis' is a loop's, and a `value' is only known to the kernel.
-type term_() :: {axis | value, Size :: pos_integer(), Name :: term()}
                 | {quotient, Size :: pos_integer(), t(), Divisor :: pos_integer()}
                 | {remainder, Size :: pos_integer(), t()}.
%% A constant, and the factor of each term.
-type t() :: {integer(), orddict:orddict(term_(), integer())}.

-spec zero() -> t().
zero() -> {0, []}.

%% The flat position in a loop over these sizes, whose axes are named `{Loop, 1}' and so on.
-spec over(term(), [pos_integer()]) -> t().
over(Loop, Sizes) ->
    lists:foldl(fun({Axis, Size}, Outer) -> add(scale(Outer, Size), of_term({axis, Size, {Loop, Axis}})) end, zero(),
                lists:enumerate(Sizes)).

-spec of_term(term_()) -> t().
of_term(Term) when element(2, Term) =:= 1 -> zero();
of_term(Term) -> {0, [{Term, 1}]}.

-spec add(t(), t()) -> t().
add({A, OfA}, {B, OfB}) ->
    {A + B, [Term || {_, Factor} = Term <- orddict:merge(fun(_, X, Y) -> X + Y end, OfA, OfB), Factor =/= 0]}.

-spec scale(t(), integer()) -> t().
scale({Constant, Terms}, By) -> {Constant * By, [{Term, Factor * By} || By =/= 0, {Term, Factor} <- Terms]}.

%% Where a view of these sizes finds its element at `Index'.
-spec view(t(), [pos_integer()], integer(), opencl_shape:strides()) -> t().
view(Index, Sizes, Offset, Strides) ->
    {Merged, Steps} = lists:unzip(merge(lists:zip(Sizes, [[Stride] || Stride <- Strides]))),
    lists:foldl(fun({Own, [Step]}, Sum) -> add(Sum, scale(Own, Step)) end, {Offset, []},
                lists:zip(split(Index, Merged), Steps)).

%% Joins neighbouring axes that every one of their strides walks evenly, and drops those of one element.
-spec merge([{pos_integer(), opencl_shape:strides()}]) -> [{pos_integer(), opencl_shape:strides()}].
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

%% The position along each axis.
-spec split(t(), [pos_integer()]) -> [t()].
split(_, []) ->
    [];
split(Index, [_ | Inner]) ->
    {Others, First} = lists:mapfoldr(fun(Size, Rest) -> divide(Rest, Size) end, Index, Inner),
    [First | Others].

%% The remainder and the quotient.
-spec divide(t(), pos_integer()) -> {t(), t()}.
divide({Constant, Terms}, Divisor) ->
    {Multiples, Others} = lists:partition(fun({_, Factor}) -> Factor rem Divisor =:= 0 end, Terms),
    Least = -most(scale({Constant, Others}, -1)),
    Whole = (Least - (Least rem Divisor + Divisor) rem Divisor) div Divisor,
    Rest = {Constant - Whole * Divisor, Others},
    Quotient = {Whole, [{Term, Factor div Divisor} || {Term, Factor} <- Multiples]},
    case most(Rest) of
        Most when Most < Divisor -> {Rest, Quotient};
        Most -> {of_term({remainder, Divisor, Rest}),
                 add(Quotient, of_term({quotient, Most div Divisor + 1, Rest, Divisor}))}
    end.

%% The greatest value that it can have.
-spec most(t()) -> integer().
most({Constant, Terms}) ->
    Constant + lists:sum([(element(2, Term) - 1) * Factor || {Term, Factor} <- Terms, Factor > 0]).

%% The terms that take a kernel a division.
-spec divisions(t()) -> [term_()].
divisions({_, Terms}) ->
    [Term || {Term, _} <- Terms, element(1, Term) =:= quotient orelse element(1, Term) =:= remainder].
