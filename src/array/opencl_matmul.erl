%% @private
%% Products of matrices and vectors.
-module(opencl_matmul).

-export([matmul/3]).

%% A multiple of the kernel's HEIGHT, and few enough rows of `a' to stay in a core's cache.
-define(ROWS_PER_ITEM, 192).
-define(VECTOR_BYTES, 64).
-define(ACROSS, 16).
-define(EACH, 4).

-spec matmul(term(), term(), term()) -> opencl_array:t().
matmul(First, Second, Options) ->
    {#{shape := OfA} = A, #{shape := OfB} = B} = {opencl_storage:check(a, First), opencl_storage:check(b, Second)},
    Queue = opencl_storage:queue_of([{a, A}, {b, B}]),
    Given = opencl_options:parse(Options, #{into => undefined, type => undefined}),
    Type = opencl_map:result_type(Given, opencl_type:merge(map_get(type, A), map_get(type, B))),
    Along = fun(Left, Axis) -> #{} = opencl_reduce:products(Left, B, Type, Given#{axis => Axis}) end,
    case {OfA, OfB} of
        {{Rows, Depth}, {Depth, Columns}} ->
            matrices(A, B, opencl_map:result(#{queue => Queue, type => Type,
                                               shape => opencl_shape:parse({Rows, Columns})}, Given));
        {{_, Depth}, {Depth}} ->
            Along(A, 1);
        {{Depth}, {Depth}} ->
            Along(A, 0);
        {{Depth}, {Depth, _}} ->
            {Offset, [Stride]} = opencl_storage:layout(A),
            Along(opencl_storage:view(A, {Depth, 1}, Offset, [Stride, 1]), 0);
        _ ->
            opencl_error:fail(invalid_argument,
                              "matmul needs matrices or vectors, with the last size of a equal to the first of "
                              "b, but a has ~ts and b has ~ts", [opencl_shape:format(OfA), opencl_shape:format(OfB)])
    end.

-spec matrices(opencl_array:t(), opencl_array:t(), opencl_map:result()) -> opencl_array:t().
matrices(#{shape := {Rows, Depth}} = A, #{shape := {_, Columns}} = B, #{queue := Queue, type := Type} = Result) ->
    Work = opencl_type:wrapping(Type),
    opencl_map:write_as(Result, Work, [A, B], fun(Product) ->
        {Kernel, More, Groups} = case opencl_target:profile(Queue) of
            #{style := runs} when element(1, Work) =/= c, Depth > 0 -> vectors(Queue, Work, Rows, Columns);
            #{group := Group} -> tiles(Queue, Work, Rows, Columns, Group)
        end,
        opencl_map:with_whole(A, Work, fun(Left) ->
            opencl_map:with_whole(B, Work, fun(Right) ->
                opencl_template:launch(Queue, Kernel, [{output, Product}, Left, Right, Rows, Depth, Columns | More],
                                       Groups)
            end)
        end)
    end).

-type plan() :: {opencl_template:kernel(), Arguments :: [integer()], Groups :: pos_integer()}.

-spec vectors(opencl_queue:t(), opencl_type:t(), pos_integer(), pos_integer()) -> plan().
vectors(Queue, Type, Rows, Columns) ->
    Width = ?VECTOR_BYTES div opencl_type:bytes(Type),
    Kernel = opencl_template:prepare(Queue, matmul_vectors, [{'T', opencl_type:c_name(Type)}, {'WIDTH', Width}],
                                     opencl_operands:none()),
    {Kernel, [?ROWS_PER_ITEM], opencl_shape:ceiling(Rows, ?ROWS_PER_ITEM) * opencl_shape:ceiling(Columns, Width)}.

-spec tiles(opencl_queue:t(), opencl_type:t(), pos_integer(), pos_integer(), pos_integer()) -> plan().
tiles(Queue, Type, Rows, Columns, Most) ->
    CType = opencl_type:c_name(Type),
    Times = {function, 'TIMES', CType, [{a, CType}, {b, CType}], [], opencl_arithmetic:formula(multiply, Type)},
    Defines = [{'T', CType}, {'EACH', ?EACH}, {'MOST_ACROSS', ?ACROSS}],
    #{group := Group} = Kernel =
        opencl_template:prepare(Queue, matmul_tiles, Defines, opencl_operands:bind([Times], {}, last), Most),
    Across = min(Group, ?ACROSS),
    Down = opencl_shape:ceiling(Rows, ?EACH * (Group div Across)),
    {Kernel, [], Down * opencl_shape:ceiling(Columns, ?EACH * Across)}.
