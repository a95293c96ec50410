%% @private
%% Loops and reductions over a range of indices, with a user's body.
-module(opencl_parallel).

-export([for/4, reduce/4, range/1]).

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
    Type = opencl_map:result_type(Given, natural_type(Name, opencl_inputs:common_type(Named))),
    Indices = [{lists:nth(Axis + 1, ?INDICES), {index, opencl_shape:along(Range, Axis)}}
               || Axis <- opencl_shape:axes(Range)],
    Text = opencl_user_code:text(body, Body),
    with_pointers(Named, fun(Contiguous) ->
        Operands = opencl_inputs:operands(Queue, Contiguous, update, [Type]),
        Task = Sizes#{shape => Range, axis => none, cost => unknown, preamble => opencl_user_code:preamble(Given),
                      operator => opencl_operator:new(Name, Type, Operands, Given),
                      value => [{function, 'VALUE', opencl_type:c_value(Type), [], Indices ++ Operands, Text}]},
        Finish = fun(Last) -> opencl_reduce:finish(Last, #{queue => Queue, type => Type}, Given) end,
        Rank = tuple_size(Range),
        case Rank > 1 andalso element(Rank, Range) >= ?WIDE_ROW andalso opencl_shape:count(Range) > 0 andalso
            Sizes =:= #{} of
            true ->
                Rows = #{queue => Queue, type => opencl_type:value(Type), shape => erlang:delete_element(Rank, Range)},
                opencl_storage:using(opencl_reduce_passes:run(Task#{axis := Rank - 1}, Rows),
                                     fun(#{shape := Shape} = Totals) ->
                    Finish(Task#{shape := Shape, cost := light,
                                 value := opencl_reduce_passes:of_array(Totals, map_get(type, Rows))})
                end);
            false ->
                Finish(Task)
        end
    end).

%% A body's result has little to do with a narrow array's type, but a user's operator may count on its width.
-spec natural_type(term(), opencl_type:t()) -> opencl_type:t().
natural_type({_, _}, Common) -> Common;
natural_type(_, Common) -> opencl_type:total(Common).

-spec parse(term(), term(), term(), map()) -> {opencl_queue:t(), opencl_shape:t(), opencl_inputs:named(), map()}.
parse(Extents, Arguments, Options, Defaults) ->
    Common = (opencl_creation:place_defaults())#{group_size => undefined, groups => undefined, preamble => <<>>},
    Given = opencl_options:parse(Options, maps:merge(Common, Defaults)),
    Pairs = if is_map(Arguments) -> maps:to_list(Arguments); length(Arguments) >= 0 -> Arguments; true -> [] end,
    _ = [opencl_error:fail(invalid_argument, "~ts is an option, so it goes in a list of its own after the arguments",
                           [Key])
         || {Key, _} <- Pairs, is_map_key(Key, Given), Key =/= groups],
    {Range, Named} = {range(Extents), opencl_inputs:parse("the arguments", Arguments)},
    Arrays = opencl_inputs:arrays(Named) ++
        [{into, opencl_storage:check(into, Into)} || #{into := #{} = Into} <- [Given]],
    Stated = [{"the launch", #{queue => opencl_creation:queue(Given)}}
              || Arrays =:= [] orelse maps:with([device, queue], Given) =/= opencl_creation:place_defaults()],
    {opencl_storage:queue_of(Stated ++ Arrays), Range, Named, Given}.

-spec range(term()) -> opencl_shape:t().
range(Extents) ->
    Range = opencl_error:catching(fun() -> {ok, opencl_shape:parse(Extents)} end),
    case Range of
        {ok, Sizes} when tuple_size(Sizes) >= 1, tuple_size(Sizes) =< 3 ->
            case opencl_shape:count(Sizes) =< ?MAX_INDICES of true -> Sizes; false -> not_a_range(Extents) end;
        _ ->
            not_a_range(Extents)
    end.

-spec not_a_range(term()) -> no_return().
not_a_range(Term) -> opencl_error:invalid("the range", "1 to 3 sizes, with at most 2^40 indices", Term).

-spec overrides(map()) -> map().
overrides(Given) -> maps:filter(fun(_, Value) -> Value =/= undefined end, maps:with([group_size, groups], Given)).

-spec sizes(atom(), term(), 1..3) -> opencl_shape:t().
sizes(Name, Stated, Rank) ->
    Sizes = opencl_shape:parse(Name, Stated),
    tuple_size(Sizes) =:= Rank andalso opencl_shape:count(Sizes) > 0 orelse
        opencl_error:invalid(Name,
            element(Rank, {"a positive integer", "two positive integers", "three positive integers"}), Stated),
    Sizes.

-spec fastest_first(opencl_shape:t()) -> [non_neg_integer()].
fastest_first(Sizes) -> lists:sublist(lists:reverse(tuple_to_list(Sizes), [1, 1]), 3).

%% A body indexes plain pointers, so a slice with gaps is copied for it.
-spec with_pointers(opencl_inputs:named(), fun((opencl_inputs:named()) -> Result)) -> Result.
with_pointers([{Name, {Kind, #{} = Array}} | Rest], Fun) ->
    With = fun(Contiguous) -> with_pointers(Rest, fun(Others) -> Fun([{Name, {Kind, Contiguous}} | Others]) end) end,
    case Kind =:= read orelse opencl_storage:is_contiguous(Array) of
        true -> opencl_map:with_contiguous(Array, With);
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
        Named = [{Name, opencl_operands:element(opencl_storage:as_bits(Array))}
                 || {Name, Array} <- [{a, Copy}, {b, Before}, {x, Slice}]],
        Same = if Type =:= {c, 128} -> "all(as_long2(a) == as_long2(b))"; true -> "a == b" end,
        _ = opencl_map:own(Slice#{into => Slice}, bits, Named, [Same, " ? x : a"]),
        Result
    end).
