%% @private
%% Loops and reductions over a range of indices, with a user's body.
-module(opencl_parallel).

-export([for/4, reduce/4]).

-define(INDICES, [i, j, k]).
%% As for any launch.
-define(MAX_INDICES, (1 bsl 40)).
%% From this width, reducing each row first saves a division for every element.
-define(WIDE_ROW, 64).

-spec for(term(), term(), term(), term()) -> ok.
for(Extents, Body, Arguments, Options) ->
    {Queue, Range, Named, Given} = parse(Extents, Arguments, Options, #{}),
    Sizes = maps:map(fun(Name, Stated) -> fastest_first(sizes(Name, Stated, tuple_size(Range))) end, overrides(Given)),
    Leading = [{Index, <<"long">>} || Index <- lists:sublist(?INDICES, tuple_size(Range))],
    Call = element(tuple_size(Range), {<<"STEP(column)">>, <<"STEP(line, column)">>, <<"STEP(plane, line, column)">>}),
    Text = opencl_user_code:text(body, Body),
    with_pointers(Named, fun(Contiguous) ->
        Step = {function, 'STEP', <<"void">>, Leading, opencl_inputs:operands(Queue, Contiguous, group, []), Text},
        Bound = opencl_operands:bind(opencl_user_code:preamble(Given) ++ [Step], {}, last),
        opencl_each:run(Queue, Bound, Call, fastest_first(Range), Sizes#{cost => unknown})
    end).

-spec reduce(term(), term(), term(), term()) -> opencl_array:t() | opencl_values:value().
reduce(Extents, Body, Arguments, Options) ->
    Defaults = #{operator => sum, commutative => false, type => undefined, into => undefined},
    {Queue, Range, Named, #{operator := Name} = Given} = parse(Extents, Arguments, Options, Defaults),
    Sizes = maps:map(fun(Option, Stated) -> element(1, sizes(Option, Stated, 1)) end, overrides(Given)),
    Type = opencl_map:result_type(Given, opencl_operator:natural_type(Name, opencl_inputs:common_type(Named))),
    Indices = [{lists:nth(Axis + 1, ?INDICES), {index, opencl_shape:along(Range, Axis)}} || Axis <- opencl_shape:axes(Range)],
    Text = opencl_user_code:text(body, Body),
    with_pointers(Named, fun(Contiguous) ->
        Operands = opencl_inputs:operands(Queue, Contiguous, update, [Type]),
        Task = Sizes#{shape => Range, axis => none, cost => unknown, preamble => opencl_user_code:preamble(Given),
                      operator => opencl_operator:new(Name, Type, [Scalar || {_, {scalar, _, _}} = Scalar <- Operands], Given),
                      value => [{function, 'VALUE', opencl_type:c_value(Type), [], Indices ++ Operands, Text}]},
        Finish = fun(Last) -> opencl_reduce:finish(Last, #{queue => Queue, type => Type}, Given) end,
        Rank = tuple_size(Range),
        case Rank > 1 andalso element(Rank, Range) >= ?WIDE_ROW andalso opencl_shape:count(Range) > 0 andalso Sizes =:= #{} of
            true ->
                Rows = #{queue => Queue, type => opencl_type:value(Type), shape => erlang:delete_element(Rank, Range)},
                opencl_storage:using(opencl_reduce_passes:run(Task#{axis := Rank - 1}, Rows), fun(#{shape := Shape} = Totals) ->
                    Finish(Task#{shape := Shape, cost := light, value := opencl_reduce_passes:of_array(Totals, map_get(type, Rows))})
                end);
            false ->
                Finish(Task)
        end
    end).

-spec parse(term(), term(), term(), map()) -> {opencl_queue:t(), opencl_shape:t(), opencl_inputs:named(), map()}.
parse(Extents, Arguments, Options, Defaults) ->
    Common = (opencl_creation:place_defaults())#{group_size => undefined, groups => undefined, preamble => <<>>},
    Given = opencl_options:parse(Options, maps:merge(Common, Defaults)),
    Range = opencl_shape:parse("the range", Extents),
    tuple_size(Range) >= 1 andalso tuple_size(Range) =< 3 andalso opencl_shape:count(Range) =< ?MAX_INDICES orelse
        opencl_error:invalid("the range", "1 to 3 sizes, with at most 2^40 indices", Extents),
    Named = opencl_inputs:parse("the arguments", Arguments),
    Arrays = opencl_inputs:arrays(Named) ++ [{into, opencl_storage:check(into, Into)} || #{into := #{} = Into} <- [Given]],
    Stated = [{"the launch", #{queue => opencl_creation:queue(Given)}}
              || Arrays =:= [] orelse maps:with([device, queue], Given) =/= opencl_creation:place_defaults()],
    {opencl_storage:queue_of(Stated ++ Arrays), Range, Named, Given}.

-spec overrides(map()) -> map().
overrides(Given) -> maps:filter(fun(_, Value) -> Value =/= undefined end, maps:with([group_size, groups], Given)).

-spec sizes(atom(), term(), 1..3) -> opencl_shape:t().
sizes(Name, Stated, Rank) ->
    Sizes = opencl_shape:parse(Name, Stated),
    tuple_size(Sizes) =:= Rank andalso opencl_shape:count(Sizes) > 0 orelse
        opencl_error:invalid(Name, element(Rank, {"a positive integer", "two positive integers", "three positive integers"}), Stated),
    Sizes.

-spec fastest_first(opencl_shape:t()) -> [non_neg_integer()].
fastest_first(Sizes) -> lists:sublist(lists:reverse(tuple_to_list(Sizes), [1, 1]), 3).

%% A body indexes plain pointers, so a slice with gaps is copied for it.
-spec with_pointers(opencl_inputs:named(), fun((opencl_inputs:named()) -> Result)) -> Result.
with_pointers([{Name, {array, Array}} | Rest], Fun) ->
    With = fun(Contiguous) -> with_pointers(Rest, fun(Others) -> Fun([{Name, {array, Contiguous}} | Others]) end) end,
    case opencl_storage:is_contiguous(Array) of
        true -> With(Array);
        false -> opencl_storage:using(opencl_map:copy(Array), fun(Before) -> with_copy(Array, Before, With) end)
    end;
with_pointers([Other | Rest], Fun) ->
    with_pointers(Rest, fun(Others) -> Fun([Other | Others]) end);
with_pointers([], Fun) ->
    Fun([]).

%% Only what the body changed goes back, since another argument may have written the same elements.
-spec with_copy(opencl_array:t(), opencl_array:t(), fun((opencl_array:t()) -> Result)) -> Result.
with_copy(#{type := Type} = Slice, Before, Fun) ->
    opencl_storage:using(opencl_map:copy(Before), fun(Copy) ->
        Result = Fun(Copy),
        Named = [{Name, opencl_operands:element(opencl_storage:as_bits(Array))} || {Name, Array} <- [{a, Copy}, {b, Before}, {x, Slice}]],
        Same = if Type =:= {c, 128} -> "all(as_long2(a) == as_long2(b))"; true -> "a == b" end,
        _ = opencl_map:own(Slice#{into => Slice}, bits, Named, [Same, " ? x : a"]),
        Result
    end).
