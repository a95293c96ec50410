%% @private
%% Sorting arrays of any real type, through unsigned keys in the same order.
-module(opencl_sort).

-export([sort/2, argsort/2, sort_by_key/3, top_k/3, searchsorted/3, order/2]).

-import(opencl_node, [cast/2, reshape/2]).

-type array() :: opencl_array:t().

-define(U32, {u, 32}).
%% As in top_k.cl. For more than this, sorting is quicker.
-define(MOST_SELECTED, 64).

-spec sort(term(), term()) -> array().
sort(Term, Options) ->
    {#{type := Type} = Array, Axis, Masks, Given} = parse(Term, Options, #{into => undefined}),
    #{type := {_, Bits} = Unsigned, shape := Shape} = Keys = keys(opencl_node:move(Array, Axis, last), Masks),
    InOrder = opencl_node:new({sort, Bits, keys}, [Keys], Unsigned, Shape),
    Sorted = opencl_node:call({integer, from_key}, [InOrder | lists:droplast(Masks)], Unsigned),
    opencl_result:finish(opencl_node:move(opencl_node:bitcast(Sorted, Type), last, Axis), Given).

-spec argsort(term(), term()) -> array().
argsort(Term, Options) ->
    {Array, Axis, Masks, Given} = parse(Term, Options, #{into => undefined}),
    Places = places(keys(opencl_node:move(Array, Axis, last), Masks)),
    opencl_result:finish(opencl_node:move(cast(Places, {s, 64}), last, Axis), Given).

-spec sort_by_key(term(), term(), term()) -> {array(), array()}.
sort_by_key(KeyTerm, ValueTerm, Options) ->
    {Keys, Values} = {opencl_trace:check(keys, KeyTerm), opencl_trace:check(values, ValueTerm)},
    _ = opencl_storage:queue_of([{keys, Keys}, {values, Values}]),
    case {Keys, Values} of
        {#{shape := {Length}}, #{shape := Shape}} when element(1, Shape) =:= Length ->
            {_, 0, Masks, _} = parse(Keys, Options, #{}),
            Order = places(keys(Keys, Masks)),
            {opencl_node:take(Keys, Order, 0), opencl_node:take(Values, Order, 0)};
        {#{shape := OfKeys}, #{shape := OfValues}} ->
            opencl_error:fail(invalid_argument,
                              "keys must be a vector as long as the first axis of values, but keys has ~ts "
                              "and values has ~ts", [opencl_shape:format(OfKeys), opencl_shape:format(OfValues)])
    end.

-spec top_k(term(), term(), term()) -> {array(), array()}.
top_k(Term, Count, Options) ->
    {#{shape := Shape} = Array, Axis, Masks, _} = parse(Term, Options, #{axis => -1, direction => desc}),
    Length = element(Axis + 1, Shape),
    is_integer(Count) andalso Count >= 0 andalso Count =< Length orelse opencl_error:invalid(
        k, io_lib:format("an integer from 0 to ~b, the size of axis ~b of the shape ~ts",
                         [Length, Axis, opencl_shape:format(Shape)]), Count),
    #{shape := Walked} = Moved = opencl_node:move(Array, Axis, last),
    Last = tuple_size(Shape) - 1,
    Keys = reshape(keys(Moved, Masks), {opencl_shape:count(erlang:delete_element(Last + 1, Walked)), Length}),
    Found = case Count of
        _ when Count > ?MOST_SELECTED; Count =:= 0 -> opencl_node:cut(places(Keys), 1, 0, Count);
        _ -> least(Keys, Count)
    end,
    Places = reshape(Found, setelement(Last + 1, Walked, Count)),
    {opencl_node:move(opencl_node:take_along(Moved, Places, Last), last, Axis),
     opencl_node:move(cast(Places, {s, 64}), last, Axis)}.

%% The places of the least keys in each row. Those of each part of a row go on to the next round.
-spec least(array(), pos_integer()) -> array().
least(#{type := Type, shape := {Rows, Length}} = Keys, Count) ->
    Run = case opencl_target:profile(opencl_trace:queue()) of #{style := runs} -> 16384; _ -> max(256, 16 * Count) end,
    Parts = max(1, Length div Run),
    Routine = {routine, {top_k, least, Type}, {Rows, Parts}, [buffer, Length, Parts, Run, Count], unknown},
    Places = opencl_node:new(Routine, [Keys], ?U32, {Rows, Parts * Count}),
    case Parts of
        1 -> Places;
        _ -> opencl_node:take_along(Places, least(opencl_node:take_along(Keys, Places, 1), Count), 1)
    end.

-spec searchsorted(term(), term(), term()) -> array().
searchsorted(SortedTerm, ValueTerm, Options) ->
    {#{shape := Shape} = Sorted, #{shape := Wanted} = Values} =
        {opencl_inputs:array(sorted, SortedTerm), opencl_trace:check(values, ValueTerm)},
    _ = opencl_storage:queue_of([{sorted, Sorted}, {values, Values}]),
    Given = opencl_options:parse(Options, #{side => left, into => undefined}),
    tuple_size(Shape) =:= 1 orelse opencl_error:invalid(sorted, "a vector", Sorted),
    _ = [opencl_rules:check_real(searchsorted, Type) || #{type := Type} <- [Sorted, Values]],
    Comparison = opencl_options:choice(side, Given, [{left, less}, {right, less_equal}]),
    opencl_result:finish(opencl_node:new({search, Comparison}, [Sorted, Values], {s, 64}, Wanted), Given).

-spec parse(term(), term(), map()) -> {array(), non_neg_integer(), [array()], map()}.
parse(Term, Options, Defaults) ->
    #{type := Type, shape := Shape} = Array = opencl_inputs:array("the input", Term),
    Given = opencl_options:parse(Options, maps:merge(#{axis => undefined, direction => asc}, Defaults)),
    opencl_rules:check_real(sorting, Type),
    opencl_storage:check_countable(sorting, Array),
    Descending = opencl_options:choice(direction, Given, [{asc, false}, {desc, true}]),
    {Array, opencl_shape:stated_axis(map_get(axis, Given), Shape), masks(Type, Descending), Given}.

%% The further arguments of `to_key' in integer.cl.
-spec masks(opencl_type:t(), boolean()) -> [array()].
masks({Kind, Bits} = Type, Descending) ->
    {All, Sign} = {(1 bsl Bits) - 1, 1 bsl (Bits - 1)},
    Masks = case Kind of
        u -> [0, 0, All];
        s -> [Sign, Sign, All];
        _ -> [Sign, All | opencl_values:decode({u, Bits}, opencl_values:encode(infinity, Type, infinity))]
    end,
    [opencl_node:scalar({u, Bits}, Mask) || Mask <- [if Descending -> All; true -> 0 end | Masks]].

-spec keys(array(), [array()]) -> array().
keys(#{type := Type} = Array, Masks) ->
    Unsigned = opencl_type:bits(Type),
    opencl_node:call({integer, to_key}, [opencl_node:bitcast(Array, Unsigned) | Masks], Unsigned).

%% The places, in u32, that sort each row of unsigned keys of which none is above `Most'.
-spec order(array(), non_neg_integer()) -> array().
order(#{shape := Shape} = Keys, Most) ->
    opencl_node:new({sort, max(1, opencl_shape:log2(Most + 1)), order}, [Keys], ?U32, Shape).

-spec places(array()) -> array().
places(#{type := Type} = Keys) -> order(Keys, element(2, opencl_type:range(Type))).
