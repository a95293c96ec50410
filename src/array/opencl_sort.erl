%% @private
%% Sorting arrays of any real type, through unsigned keys in the same order.
%%
%% The keys are a private copy, so that no other kernel can change them between the passes.
-module(opencl_sort).

-export([sort/2, argsort/2, sort_by_key/3]).

-define(TO_KEY, "((x & ~sign) > infinity ? ~0UL : x ^ (x & sign ? if_negative : sign)) ^ flip").
-define(FROM_KEY, "x ^ flip ^ ((x ^ flip) & sign ? sign : if_negative)").

-spec sort(term(), term()) -> opencl_array:t().
sort(Term, Options) ->
    {#{type := Type, shape := Shape} = Array, Axis, Masks, Given} = parse(Term, Options, #{into => undefined}),
    Result = opencl_map:result(Array, Given),
    case Shape of
        {Length} when Length > 0 ->
            {Keys, null} = opencl_radix:sort(keys(Array, Masks), none, element(2, Type)),
            opencl_storage:using(Keys,
                fun(_) -> opencl_map:own(Result, bits, [{x, opencl_operands:element(Keys)} | Masks], ?FROM_KEY) end);
        _ ->
            by_order(Array, Axis, Masks, Result, fun(Moved, Order, Into) ->
                opencl_map:with_contiguous(Moved, fun(Source) ->
                    opencl_indexing:take(opencl_storage:reshape(Source, {opencl_storage:count(Source)}), Order, Into)
                end)
            end)
    end.

-spec argsort(term(), term()) -> opencl_array:t().
argsort(Term, Options) ->
    {#{shape := Shape} = Array, Axis, Masks, Given} = parse(Term, Options, #{into => undefined}),
    by_order(Array, Axis, Masks, opencl_map:result(Array#{type := {s, 64}}, Given), fun(_, Order, Into) ->
        opencl_map:own(Into, value, per_row(Order, element(Axis + 1, Shape)), "x % length")
    end).

-spec sort_by_key(term(), term(), term()) -> {opencl_array:t(), opencl_array:t()}.
sort_by_key(KeyTerm, ValueTerm, Options) ->
    {Keys, Values} = {opencl_storage:check(keys, KeyTerm), opencl_storage:check(values, ValueTerm)},
    _ = opencl_storage:queue_of([{keys, Keys}, {values, Values}]),
    case {Keys, Values} of
        {#{shape := {Length}}, #{shape := Shape}} when element(1, Shape) =:= Length ->
            {_, 0, Masks, _} = parse(Keys, Options, #{}),
            Take = fun(Order) -> {opencl_indexing:take(Keys, Order, Keys),
                                  opencl_indexing:take(Values, Order, Values)} end,
            opencl_storage:using(order(Keys, Masks), Take);
        {#{shape := OfKeys}, #{shape := OfValues}} ->
            opencl_error:fail(invalid_argument,
                              "keys must be a vector as long as the first axis of values, but keys has ~ts "
                              "and values has ~ts", [opencl_shape:format(OfKeys), opencl_shape:format(OfValues)])
    end.

-type named() :: [{atom(), opencl_operands:operand()}].

-spec parse(term(), term(), map()) -> {opencl_array:t(), non_neg_integer(), named(), map()}.
parse(Term, Options, Defaults) ->
    #{type := Type, shape := Shape} = Array = opencl_storage:check("the input", Term),
    Given = opencl_options:parse(Options, Defaults#{axis => undefined, direction => asc}),
    opencl_arithmetic:check_ordered(sorting, Type),
    opencl_storage:check_countable(sorting, Array),
    Descending = opencl_options:choice(direction, Given, [{asc, false}, {desc, true}]),
    {Array, opencl_shape:stated_axis(map_get(axis, Given), Shape), masks(Type, Descending), Given}.

%% As arguments, these let every type of one size share its kernels. Every NaN becomes the greatest key.
-spec masks(opencl_type:t(), boolean()) -> named().
masks({Kind, Bits} = Type, Descending) ->
    {All, Sign} = {(1 bsl Bits) - 1, 1 bsl (Bits - 1)},
    Masks = case Kind of
        u -> [0, 0, All];
        s -> [Sign, Sign, All];
        f -> [Sign, All | opencl_values:decode({u, Bits}, opencl_values:encode(infinity, Type, infinity))]
    end,
    lists:zip([flip, sign, if_negative, infinity],
              [opencl_operands:scalar({u, Bits}, Mask) || Mask <- [if Descending -> All; true -> 0 end | Masks]]).

-spec keys(opencl_array:t(), named()) -> opencl_array:t().
keys(Array, Masks) ->
    Bits = opencl_storage:as_bits(Array),
    opencl_map:own(Bits, value, [{x, opencl_operands:element(Bits)} | Masks], ?TO_KEY).

%% Calls `Fun' with the array, its order and its result, each with the axis last.
-spec by_order(opencl_array:t(), non_neg_integer(), named(), opencl_map:result(),
               fun((opencl_array:t(), opencl_array:t(), opencl_map:result()) -> opencl_array:t())) -> opencl_array:t().
by_order(Array, Axis, Masks, Result, Fun) ->
    opencl_map:write(Result, [], elementwise, fun(Sorted) ->
        {Moved, Into} = {opencl_storage:move_last(Array, Axis), opencl_storage:move_last(Sorted, Axis)},
        _ = opencl_storage:using(order(Moved, Masks), fun(Order) -> Fun(Moved, Order, Into#{into => Into}) end),
        ok
    end).

%% The flat indices that sort each row. A second stable sort, by row, brings each row together again.
-spec order(opencl_array:t(), named()) -> opencl_array:t().
order(#{shape := {0}, queue := Queue}, _) ->
    opencl_storage:new(Queue, {u, 32}, {0});
order(#{type := {_, Bits}, shape := Shape} = Array, Masks) ->
    Order = sorted_order(keys(Array, Masks), positions, Bits),
    Length = element(tuple_size(Shape), Shape),
    case opencl_shape:count(Shape) div Length of
        1 -> Order;
        Rows -> sorted_order(opencl_map:own(Order, value, per_row(Order, Length), "x / length"), Order,
                             length(integer_to_list(Rows - 1, 2)))
    end.

-spec sorted_order(opencl_array:t(), opencl_array:t() | positions, pos_integer()) -> opencl_array:t().
sorted_order(Keys, Order, Bits) ->
    {Sorted, #{} = Moved} = opencl_radix:sort(Keys, Order, Bits),
    opencl_storage:free(Sorted),
    Moved.

-spec per_row(opencl_array:t(), pos_integer()) -> named().
per_row(Order, Length) -> [{x, opencl_operands:element(Order)}, {length, opencl_operands:scalar({u, 32}, Length)}].
