%% @private
%% Products of matrices and vectors, in batches, over any axes.
-module(opencl_matmul).

-export([matmul/3, product/3, product/4, sum_of_products/4]).

-import(opencl_node, [cast/2, reshape/2]).

-type array() :: opencl_array:t().

%% Up to so many rows and columns, most of any tile of a GPU's would be idle.
-define(FEW, 4).

-spec matmul(term(), term(), term()) -> array().
matmul(First, Second, Options) ->
    {A, B} = {opencl_inputs:array(a, First), opencl_trace:check(b, Second)},
    _ = opencl_storage:queue_of([{a, A}, {b, B}]),
    Given = opencl_options:parse(Options,
                                 #{into => undefined, type => undefined, contract => undefined, batch => undefined}),
    Type = opencl_result:type(Given, opencl_rules:merge(map_get(type, A), map_get(type, B))),
    opencl_result:finish(case Given of
        #{contract := undefined, batch := undefined} -> stacked(A, B, Type);
        #{contract := undefined} ->
            opencl_error:fail(invalid_argument, "the option `batch` needs the option `contract`", []);
        #{contract := Contracted, batch := Batch} ->
            contract(A, B, pairs(contract, Contracted, A, B), pairs(batch, Batch, A, B), Type)
    end, Given).

%% The last two axes are matrices, and those before them broadcast. A vector is one row of `A' or one column of `B'.
-spec stacked(array(), array(), opencl_type:t()) -> array().
stacked(#{shape := OfA} = A, #{shape := OfB} = B, Type) ->
    {BatchA, Rows, Depth} = case lists:reverse(tuple_to_list(OfA)) of
        [K, M | Outer] -> {lists:reverse(Outer), [M], K};
        [K] -> {[], [], K};
        [] -> mismatch(OfA, OfB)
    end,
    {BatchB, Columns} = case lists:reverse(tuple_to_list(OfB)) of
        [N, Depth | Others] -> {lists:reverse(Others), [N]};
        [Depth] -> {[], []};
        _ -> mismatch(OfA, OfB)
    end,
    Batch = tuple_to_list(opencl_shape:broadcast([{"the batch of a", list_to_tuple(BatchA)},
                                                  {"the batch of b", list_to_tuple(BatchB)}])),
    Shape = opencl_shape:parse(Batch ++ Rows ++ Columns),
    [Height, Width] = [opencl_shape:count(Sizes) || Sizes <- [Rows, Columns]],
    Spread = fun(Array, Own, Matrix) ->
        opencl_node:broadcast(reshape(Array, Own ++ Matrix), list_to_tuple(Batch ++ Matrix))
    end,
    reshape(case opencl_shape:count(BatchB) of
        %% Beside a single matrix, a batch is only more rows.
        1 -> product(reshape(A, [opencl_shape:count(BatchA) * Height, Depth]), reshape(B, [Depth, Width]), Type);
        _ -> product(Spread(A, BatchA, [Height, Depth]), Spread(B, BatchB, [Depth, Width]), Type)
    end, Shape).

-spec mismatch(opencl_shape:t(), opencl_shape:t()) -> no_return().
mismatch(OfA, OfB) ->
    opencl_error:fail(invalid_argument, "matmul needs matrices or vectors, with as many columns in a as rows in b, but "
                      "a has ~ts and b has ~ts", [opencl_shape:format(OfA), opencl_shape:format(OfB)]).

%% The axes of both arrays that an option pairs up.
-spec pairs(atom(), term(), array(), array()) -> {[non_neg_integer()], [non_neg_integer()]}.
pairs(_, undefined, _, _) ->
    {[], []};
pairs(Name, {Left, Right}, A, B) when is_integer(Left), is_integer(Right) ->
    pairs(Name, {[Left], [Right]}, A, B);
pairs(Name, {Left, Right}, #{shape := OfA}, #{shape := OfB}) when length(Left) =:= length(Right) ->
    lists:unzip([begin
        {OnA, OnB} = {opencl_shape:axis(First, OfA), opencl_shape:axis(Second, OfB)},
        element(OnA + 1, OfA) =:= element(OnB + 1, OfB) orelse opencl_error:fail(
            invalid_argument, "~w pairs axis ~b of a with axis ~b of b, but their sizes differ: a has ~ts and "
            "b has ~ts", [Name, OnA, OnB, opencl_shape:format(OfA), opencl_shape:format(OfB)]),
        {OnA, OnB}
    end || {First, Second} <- lists:zip(Left, Right)]);
pairs(Name, Other, _, _) ->
    opencl_error:invalid({term, Name}, "`{AxesOfA, AxesOfB}`, two lists of one length", Other).

%% The result has the axes of the batch, then the others of `A', and then the others of `B'.
-spec contract(array(), array(), tuple(), tuple(), opencl_type:t()) -> array().
contract(#{shape := OfA} = A, #{shape := OfB} = B, {SummedA, SummedB}, {BatchA, BatchB}, Type) ->
    [FreeA, FreeB] = [opencl_shape:axes(Shape) -- opencl_shape:axes(Used, Shape)
                      || {Shape, Used} <- [{OfA, BatchA ++ SummedA}, {OfB, BatchB ++ SummedB}]],
    Sizes = fun(Shape, Axes) -> [element(Axis + 1, Shape) || Axis <- Axes] end,
    Matrices = fun(#{shape := Shape} = Array, Batch, Down, Across) ->
        reshape(opencl_node:permute(Array, Batch ++ Down ++ Across),
                Sizes(Shape, Batch) ++ [opencl_shape:count(Sizes(Shape, Axes)) || Axes <- [Down, Across]])
    end,
    Shape = opencl_shape:parse(Sizes(OfA, BatchA ++ FreeA) ++ Sizes(OfB, FreeB)),
    reshape(product(Matrices(A, BatchA, FreeA, SummedA), Matrices(B, BatchB, SummedB, FreeB), Type), Shape).

%% Of `{..., Rows, Depth}' and `{..., Depth, Columns}', with the same batch.
-spec product(array(), array(), opencl_type:t()) -> array().
product(A, B, Type) -> product(A, B, Type, #{gathers => false}).

%% One that `gathers' reads its inputs through any view, where another would have a copy made first.
-spec product(array(), array(), opencl_type:t(), #{gathers := boolean()}) -> array().
product(#{shape := OfA} = A, #{shape := OfB} = B, Type, How) ->
    {Batch, [Rows, Depth]} = lists:split(tuple_size(OfA) - 2, tuple_to_list(OfA)),
    Columns = element(tuple_size(OfB), OfB),
    Shape = list_to_tuple(Batch ++ [Rows, Columns]),
    Profile = opencl_target:profile(opencl_trace:queue()),
    IsTiny = map_get(style, Profile) =:= groups andalso max(Rows, Columns) =< ?FEW,
    case IsTiny orelse lists:min([Rows, Columns, Depth]) =< 1 orelse lists:member(0, Batch) of
        true ->
            reshape(with_vector(A, B, length(Batch), Type), Shape);
        false ->
            Work = opencl_type:wrapping(Type),
            Operands = [cast(cast(Array, opencl_type:value(Type)), Work) || Array <- [A, B]],
            Reach = opencl_matmul_schedule:reach(Profile, Work, {opencl_shape:count(Batch), Rows, Columns}, Depth),
            Parts = opencl_node:new({dot, How#{depth => Depth, reach => Reach}}, Operands, Work,
                                    erlang:insert_element(1, Shape, opencl_shape:ceiling(Depth, Reach))),
            cast(reshape(opencl_operator:reduce(Parts, [0 || Reach < Depth], sum), Shape), Type)
    end.

%% The matrix is read in the order of its memory, though it may be transposed. `Axis' is the first after the batch.
-spec with_vector(array(), array(), non_neg_integer(), opencl_type:t()) -> array().
with_vector(#{shape := OfA} = A, #{shape := OfB} = B, Axis, Type) ->
    {Batch, [Rows, Depth]} = lists:split(Axis, tuple_to_list(OfA)),
    Turned = fun(Array) -> opencl_node:move(Array, Axis, last) end,
    case {Rows, element(Axis + 2, OfB), Depth > 1} of
        {1, Columns, true} when Columns > 1 ->
            case opencl_node:step(B, Axis) of
                1 -> sum_of_products(A, Turned(B), [Axis + 1], Type);
                _ -> sum_of_products(Turned(A), B, [Axis], Type)
            end;
        {_, 1, true} when Rows > 1 ->
            case opencl_node:step(A, Axis) of
                1 -> sum_of_products(Turned(A), B, [Axis], Type);
                _ -> sum_of_products(A, Turned(B), [Axis + 1], Type)
            end;
        {_, Columns, _} ->
            sum_of_products(reshape(A, Batch ++ [Rows, Depth, 1]), reshape(B, Batch ++ [1, Depth, Columns]), [Axis + 1],
                            Type)
    end.

%% Of two arrays that broadcast, over these axes.
-spec sum_of_products(array(), array(), [non_neg_integer()], opencl_type:t()) -> array().
sum_of_products(A, B, Axes, Type) ->
    Products = opencl_node:map(multiply, [cast(Array, opencl_type:value(Type)) || Array <- [A, B]]),
    cast(opencl_operator:reduce(Products, Axes, sum), Type).
