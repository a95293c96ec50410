%% @private
%% The checks of the array algorithms, each against the same computation on lists.
-module(opencl_check_arrays).

-export([checks/0]).

-import(opencl_check_values, [integers/3, near/4, same/3]).
-import(opencl_array, [to_list/1]).

%% A prime, and enough elements for many work-groups and for a second pass over their results.
-define(COUNT, 100003).

-spec checks() -> [opencl_check:check()].
checks() ->
    [{rearrange, fun rearrange/1}, {elementwise, fun elementwise/1}, {f16, floats(f16, 2.0e-2)},
     {f32, floats(f32, 1.0e-5)}, {f64, floats(f64, 1.0e-13)}, {loops, fun loops/1}, {reduce, fun reduce/1},
     {matmul, fun matmul/1}, {scan, fun scan/1}, {filter, fun filter/1}, {sort, fun sort/1}, {indexing, fun indexing/1},
     {histogram, fun histogram/1}, {fft, fun fft/1}, {random, fun random/1}].

-spec rearrange(opencl_queue:t()) -> ok.
rearrange(Queue) ->
    Rows = matrix(a, 67, 45),
    X = array(Queue, Rows, s32),
    same("transpose", to_list(opencl_array:transpose(X)), columns(Rows)),
    same("a slice with gaps", to_list(opencl_array:slice(X, [all, 7])), [lists:nth(8, Row) || Row <- Rows]),
    same("iota", to_list(opencl_array:iota(1000, s32, #{queue => Queue})), lists:seq(0, 999)),
    same("full", to_list(opencl_array:full(1000, 7, s16, #{queue => Queue})), lists:duplicate(1000, 7)).

-spec elementwise(opencl_queue:t()) -> ok.
elementwise(Queue) ->
    {{As, A}, {Bs, B}} = {vector(Queue, a), vector(Queue, b)},
    same("map", to_list(opencl_array:map([{a, A}, {b, B}, {k, 3}], "k * a - b")),
         lists:zipwith(fun(P, Q) -> 3 * P - Q end, As, Bs)),
    same("quotient", to_list(opencl_array:quotient(A, B)),
         lists:zipwith(fun(_, 0) -> 0; (P, Q) -> P div Q end, As, Bs)),
    same("select", to_list(opencl_array:select(opencl_array:less(A, B), A, B)), lists:zipwith(fun min/2, As, Bs)),
    same("as_type", to_list(opencl_array:as_type(A, u8)), [P band 255 || P <- As]).

%% The inputs are exact in every type. A device without doubles skips f64.
-spec floats(atom(), float()) -> fun((opencl_queue:t()) -> ok).
floats(Type, Tolerance) ->
    fun(Queue) ->
        Xs = [1 + N / 256 || N <- integers(x, 1000, 768)],
        near("sqrt, division, exp and sin",
             to_list(opencl_array:map(array(Queue, Xs, Type), "sqrt(x) / x + exp(-x) + sin(x)")),
             [math:sqrt(X) / X + math:exp(-X) + math:sin(X) || X <- Xs], Tolerance)
    end.

-spec loops(opencl_queue:t()) -> ok.
loops(Queue) ->
    X = opencl_array:zeros({37, 53}, s32, #{queue => Queue}),
    ok = opencl:parallel_for({37, 53}, "x[53 * i + j] = 100 * i - j;", [{x, X}]),
    Rows = [[100 * I - J || J <- lists:seq(0, 52)] || I <- lists:seq(0, 36)],
    same("parallel_for", to_list(X), Rows),
    same("parallel_reduce", opencl:parallel_reduce(37 * 53, "x[i]", [{x, X}]), lists:sum(lists:append(Rows))).

-spec reduce(opencl_queue:t()) -> ok.
reduce(Queue) ->
    {{As, A}, {Bs, B}, Rows} = {vector(Queue, a), vector(Queue, b), matrix(a, 301, 203)},
    Matrix = array(Queue, Rows, s32),
    same("sum", opencl_array:sum(A), lists:sum(As)),
    same("min", opencl_array:min(A), lists:min(As)),
    Most = lists:max(As),
    same("argmax", opencl_array:argmax(A), length(lists:takewhile(fun(N) -> N < Most end, As))),
    same("dot", opencl_array:dot(A, B), dot(As, Bs)),
    same("an operator that does not commute", opencl_array:reduce(A, {"b != 0 ? b : a", 0}),
         lists:last([N || N <- As, N =/= 0])),
    same("the sums of rows", to_list(opencl_array:sum(Matrix, #{axis => 1})), lists:map(fun lists:sum/1, Rows)),
    same("the sums of columns", to_list(opencl_array:sum(Matrix, #{axis => 0})),
         lists:map(fun lists:sum/1, columns(Rows))).

%% Small integers, whose products and sums are exact in f32.
-spec matmul(opencl_queue:t()) -> ok.
matmul(Queue) ->
    {As, Bs, Vector} = {matrix(a, 70, 83), matrix(b, 83, 67), integers(v, 83, 100)},
    {A, Columns} = {array(Queue, As, f32), columns(Bs)},
    same("matrix by matrix", to_list(opencl_array:matmul(A, array(Queue, Bs, f32))),
         [[dot(Row, Column) || Column <- Columns] || Row <- As]),
    same("matrix by vector", to_list(opencl_array:matmul(A, array(Queue, Vector, f32))),
         [dot(Row, Vector) || Row <- As]).

-spec scan(opencl_queue:t()) -> ok.
scan(Queue) ->
    {As, A} = vector(Queue, a),
    Starts = [N div 999 || N <- integers(starts, ?COUNT, 1000)],
    Running = fun(Fun, Inputs) ->
        element(1, lists:mapfoldl(fun(Input, Sum) -> Next = Fun(Input, Sum), {Next, Next} end, 0, Inputs))
    end,
    same("cumulative_sum", to_list(opencl_array:cumulative_sum(A)), Running(fun erlang:'+'/2, As)),
    same("a segmented scan", to_list(opencl_array:scan(A, sum, #{segments => array(Queue, Starts, u8)})),
         Running(fun({N, Start}, Sum) -> N + (1 - Start) * Sum end, lists:zip(As, Starts))).

-spec filter(opencl_queue:t()) -> ok.
filter(Queue) ->
    {As, A} = vector(Queue, a),
    {Kept, Rest} = lists:partition(fun(N) -> N > 300 end, As),
    same("filter", to_list(opencl_array:filter(A, "x > 300")), Kept),
    same("partition", [to_list(Part) || Part <- tuple_to_list(opencl_array:partition(A, "x > 300"))], [Kept, Rest]),
    same("dedup", to_list(opencl_array:dedup(array(Queue, lists:sort(As), s32))), lists:usort(As)).

-spec sort(opencl_queue:t()) -> ok.
sort(Queue) ->
    {As, A} = vector(Queue, a),
    {Order, Sorted} = lists:unzip(lists:keysort(2, lists:zip(lists:seq(0, ?COUNT - 1), As))),
    same("sort", to_list(opencl_array:sort(A)), Sorted),
    same("argsort", to_list(opencl_array:argsort(A)), Order),
    same("unique", to_list(opencl_array:unique(A)), lists:usort(As)),
    {Keys, Values} = opencl_array:sort_by_key(array(Queue, As, f32), array(Queue, lists:seq(0, ?COUNT - 1), s32)),
    same("sort_by_key", [to_list(Keys), to_list(Values)], [Sorted, Order]).

-spec indexing(opencl_queue:t()) -> ok.
indexing(Queue) ->
    {{As, A}, Indices} = {vector(Queue, a), integers(indices, 20000, ?COUNT)},
    {At, Old, Values} = {array(Queue, Indices, s32), list_to_tuple(As), lists:seq(1, 20000)},
    same("gather", to_list(opencl_array:gather(A, At)), [element(Index + 1, Old) || Index <- Indices]),
    Last = maps:from_list(lists:zip(Indices, Values)),
    same("scatter", to_list(opencl_array:scatter(A, At, array(Queue, Values, s32))),
         [maps:get(Index, Last, element(Index + 1, Old)) || Index <- lists:seq(0, ?COUNT - 1)]).

-spec histogram(opencl_queue:t()) -> ok.
histogram(Queue) ->
    Numbers = integers(bins, ?COUNT, 100),
    Groups = maps:groups_from_list(fun(N) -> N end, Numbers),
    same("histogram", to_list(opencl_array:histogram(array(Queue, Numbers, s32), 90)),
         [length(maps:get(Bin, Groups, [])) || Bin <- lists:seq(0, 89)]).

%% A power of two, a product of small primes and a large prime each take their own kernels.
-spec fft(opencl_queue:t()) -> ok.
fft(Queue) ->
    lists:foreach(fun(Length) ->
        Signal = [N / 500 - 1 || N <- integers(signal, Length, 1000)],
        Spectrum = opencl_array:fft(array(Queue, Signal, f32)),
        What = [" of length ", integer_to_list(Length)],
        near(["fft", What], to_list(Spectrum),
             [frequency(Signal, K / Length) || K <- lists:seq(0, Length - 1)], 2.0e-3),
        near(["ifft", What], to_list(opencl_array:ifft(Spectrum)), [{X, 0} || X <- Signal], 1.0e-4)
    end, [512, 210, 101]).

-spec frequency([float()], float()) -> {number(), number()}.
frequency(Signal, Turns) ->
    Angles = [-2 * math:pi() * Turns * T || T <- lists:seq(0, length(Signal) - 1)],
    {dot(Signal, lists:map(fun math:cos/1, Angles)), dot(Signal, lists:map(fun math:sin/1, Angles))}.

-spec random(opencl_queue:t()) -> ok.
random(Queue) ->
    Options = #{seed => 7, queue => Queue},
    Pairs = [philox({Counter, 0, 0, 0}, 7, 0) || Counter <- lists:seq(0, 999)],
    same("uniform", to_list(opencl_array:uniform(1000, f32, Options)), [U || {U, _} <- Pairs]),
    near("normal", to_list(opencl_array:normal(1000, f32, Options)),
         [math:sqrt(-2 * math:log(1 - U)) * math:sin((V - 0.5) * math:pi()) || {U, V} <- Pairs], 1.0e-5).

%% Philox4x32-10 for a seed below 2^32, as two fractions of 24 bits.
-spec philox({integer(), integer(), integer(), integer()}, non_neg_integer(), 0..10) -> {float(), float()}.
philox({A, _, C, _}, _, 10) ->
    {(A bsr 8) / (1 bsl 24), (C bsr 8) / (1 bsl 24)};
philox({A, B, C, D}, Seed, Round) ->
    <<HighA:32, LowA:32, HighC:32, LowC:32, Key:32, OtherKey:32>> =
        <<(A * 16#D2511F53):64, (C * 16#CD9E8D57):64, (Seed + Round * 16#9E3779B9):32, (Round * 16#BB67AE85):32>>,
    philox({HighC bxor B bxor Key, LowC, HighA bxor D bxor OtherKey, LowA}, Seed, Round + 1).

%% The same numbers on the host and on the device.
-spec vector(opencl_queue:t(), atom()) -> {[integer()], opencl_array:t()}.
vector(Queue, Seed) ->
    Numbers = [N - 1000 || N <- integers(Seed, ?COUNT, 2001)],
    {Numbers, array(Queue, Numbers, s32)}.

-spec matrix(atom(), pos_integer(), pos_integer()) -> [[non_neg_integer()]].
matrix(Seed, Rows, Columns) -> [integers({Seed, Row}, Columns, 100) || Row <- lists:seq(1, Rows)].

-spec array(opencl_queue:t(), list(), atom()) -> opencl_array:t().
array(Queue, List, Type) -> opencl_array:from_list(List, Type, #{queue => Queue}).

-spec columns([[Element]]) -> [[Element]].
columns([[] | _]) -> [];
columns(Rows) -> [lists:map(fun hd/1, Rows) | columns(lists:map(fun tl/1, Rows))].

-spec dot([number()], [number()]) -> number().
dot(As, Bs) -> lists:sum(lists:zipwith(fun erlang:'*'/2, As, Bs)).
