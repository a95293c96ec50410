%% @private
%% Solves triangular systems. Every kind is turned into a lower triangle on the left, which is halved until most of
%% the work is products of matrices.
-module(opencl_solve).

-export([triangular_solve/3]).

-import(opencl_node, [cut/4, reshape/2]).

-type array() :: opencl_array:t().

-define(BLOCK, 64).

-spec triangular_solve(term(), term(), term()) -> array().
triangular_solve(First, Second, Options) ->
    {#{shape := OfA} = A, #{shape := OfB} = B} = {opencl_inputs:array(a, First), opencl_trace:check(b, Second)},
    _ = opencl_storage:queue_of([{a, A}, {b, B}]),
    Given = opencl_options:parse(Options, #{lower => true, left_side => true, transpose => false, into => undefined}),
    [IsLower, IsLeft, IsTransposed] = [opencl_options:choice(Key, Given, [{true, true}, {false, false}])
                                       || Key <- [lower, left_side, transpose]],
    {Count, Size, Others} = sizes(tuple_to_list(OfA), tuple_to_list(OfB), IsLeft),
    Type = opencl_rules:floating(opencl_rules:merge(map_get(type, A), map_get(type, B))),
    Work = fun(Array, Shape) -> reshape(opencl_node:cast(Array, opencl_type:value(Type)), Shape) end,
    Swap = fun(Array, Swaps) -> if Swaps -> opencl_node:permute(Array, [0, 2, 1]); true -> Array end end,
    %% x a = b is the transpose of a' x' = b'. An upper triangle is a lower one with both axes reversed.
    IsSwapped = IsTransposed =:= IsLeft,
    Flip = fun(Array, Axes) -> if IsLower =:= IsSwapped -> opencl_node:reverse(Array, Axes); true -> Array end end,
    Sides = Swap(Work(B, if IsLeft -> {Count, Size, Others}; true -> {Count, Others, Size} end), not IsLeft),
    Solved = solve(Flip(Swap(Work(A, {Count, Size, Size}), IsSwapped), [1, 2]), Flip(Sides, [1])),
    opencl_result:finish(opencl_node:cast(reshape(Swap(Flip(Solved, [1]), not IsLeft), OfB), Type), Given).

%% The number of systems, their size, and the right-hand sides of each.
-spec sizes([non_neg_integer()], [non_neg_integer()], boolean()) ->
    {non_neg_integer(), non_neg_integer(), non_neg_integer()}.
sizes(OfA, OfB, IsLeft) ->
    case {lists:reverse(OfA), lists:reverse(OfB)} of
        {[Size, Size | Batch], [Size | Batch]} -> {opencl_shape:count(Batch), Size, 1};
        {[Size, Size | Batch], [Others, Size | Batch]} when IsLeft -> {opencl_shape:count(Batch), Size, Others};
        {[Size, Size | Batch], [Size, Others | Batch]} when not IsLeft -> {opencl_shape:count(Batch), Size, Others};
        _ ->
            opencl_error:fail(invalid_argument,
                              "triangular_solve needs a square a, and a vector b of its size or a matrix "
                              "with as many ~ts, in the same batch; but a has ~ts and b has ~ts",
                              [if IsLeft -> "rows"; true -> "columns" end | [opencl_shape:format(list_to_tuple(Sizes))
                                                                             || Sizes <- [OfA, OfB]]])
    end.

-spec solve(array(), array()) -> array().
solve(A, #{type := Type, shape := {Count, Size, Columns} = Shape} = B) when Size =< ?BLOCK; Count * Columns =:= 0 ->
    Routine = {routine, {solve, substitute, Type}, {Count, Columns}, [buffer, buffer, Size, Columns], unknown},
    opencl_node:new(Routine, [A, B], Type, Shape);
solve(A, #{type := Type, shape := {_, Size, _}} = B) ->
    Half = ?BLOCK * opencl_shape:ceiling(Size, 2 * ?BLOCK),
    {Top, Bottom} = {fun(Array, Axis) -> cut(Array, Axis, 0, Half) end,
                     fun(Array, Axis) -> cut(Array, Axis, Half, Size - Half) end},
    Upper = solve(Top(Top(A, 1), 2), Top(B, 1)),
    Rest = opencl_node:map(subtract, [Bottom(B, 1), opencl_matmul:product(Top(Bottom(A, 1), 2), Upper, Type)]),
    opencl_assembly:join([Upper, solve(Bottom(Bottom(A, 1), 2), Rest)], 1).
