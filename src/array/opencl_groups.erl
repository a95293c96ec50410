%% @private
%% Combines rows by the group that each belongs to. They are sorted by group and reduced in short runs. Unlike atomic
%% updates, that takes any operator and type, keeps floats accurate, and gives the same result every time.
-module(opencl_groups).

-export([combine/4]).

-import(opencl_node, [cast/2, iota/1, map/2, take/3]).

-type array() :: opencl_array:t().

-define(RUN, 256).
%% Up to either of these, each group looks at every row, which is one kernel where sorting is a dozen.
-define(FEW_ROWS, 4).
-define(FEW_PAIRS, 65536).
-define(S64, {s, 64}).

%% For `Rows' of `{Count, Width}' and a vector with each one's group, a row for each of `Groups'. A row whose group is
%% out of range is left out.
-spec combine(array(), array(), non_neg_integer(), opencl_operator:t()) -> array().
combine(#{shape := {Count, Width}}, _, Groups, Operator) when Count * Width * Groups =:= 0 ->
    opencl_node:broadcast(opencl_operator:neutral(Operator), {Groups, Width});
combine(#{shape := {Count, Width}} = Rows, Indices, Groups, Operator)
  when Count =< ?FEW_ROWS; Count * Groups * Width =< ?FEW_PAIRS ->
    IsOwn = map(equal, [opencl_node:reshape(Indices, {Count, 1, 1}), iota({Groups, 1})]),
    Shares = map(select, [IsOwn, opencl_node:reshape(cast(Rows, opencl_operator:type(Operator)), {Count, 1, Width}),
                          opencl_operator:neutral(Operator)]),
    opencl_operator:reduce(Shares, [0], Operator);
combine(#{shape := {Count, _}} = Rows, Indices, Groups, Operator) ->
    Groups < 1 bsl 32 orelse
        opencl_error:fail(invalid_argument, "there must be fewer than 2^32 groups, not ~b", [Groups]),
    Clamped = map(minimum, [cast(Indices, {u, 64}), opencl_node:scalar({u, 64}, Groups)]),
    Keys = opencl_node:stored(cast(Clamped, {u, 32}), []),
    Order = opencl_sort:order(Keys, Groups),
    Starts = search(less, take(Keys, Order, 0), iota({Groups + 1})),
    reduce(cast(take(Rows, Order, 0), opencl_operator:type(Operator)), Starts, Count, Operator).

-spec search(less | less_equal, array(), array()) -> array().
search(Comparison, Sorted, #{shape := Shape} = Values) ->
    opencl_node:new({search, Comparison}, [Sorted, Values], ?S64, Shape).

%% Group g has the rows from `Starts[g]' to before `Starts[g + 1]', which are at most `Longest'.
-spec reduce(array(), array(), pos_integer(), opencl_operator:t()) -> array().
reduce(Rows, #{shape := {Ends}} = Starts, Longest, Operator) when Longest =< ?RUN ->
    segments(Rows, opencl_node:cut(Starts, 0, 0, Ends - 1), opencl_node:cut(Starts, 0, 1, Ends - 1), Operator);
reduce(#{shape := {Count, _}} = Rows, #{shape := {Ends}} = Starts, Longest, Operator) ->
    %% The rows are also cut at every RUN. The piece of group g in run r is then number g + r, since both only grow.
    [Run, One] = [opencl_node:constant(?S64, N) || N <- [?RUN, 1]],
    Firsts = map(add, [iota({Ends}), map(quotient, [Starts, Run])]),
    Pieces = iota({Ends - 1 + Count div ?RUN}),
    Next = search(less_equal, Firsts, Pieces),
    Group = map(subtract, [Next, One]),
    From = map(multiply, [map(subtract, [Pieces, Group]), Run]),
    Totals = segments(Rows, map(maximum, [take(Starts, Group, 0), From]),
                      map(minimum, [take(Starts, Next, 0), map(add, [From, Run])]), Operator),
    reduce(Totals, Firsts, Longest div ?RUN + 2, Operator).

-spec segments(array(), array(), array(), opencl_operator:t()) -> array().
segments(#{type := Type, shape := {_, Width}} = Rows, #{shape := {Count}} = Starts, Ends, {Description, Inputs}) ->
    opencl_node:new({segments, Description}, [Rows, Starts, Ends | Inputs], Type, {Count, Width}).
