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
    Point = element(tuple_size(Range), {<<"column)">>, <<"line, column)">>, <<"plane, line, column)">>}),
    {Text, Shares} = {opencl_user_code:text(body, Body), opencl_split:shares(Queue, Range, Given)},
    with_pointers(Named, fun(Contiguous) ->
        _ = opencl_split:run(Shares, Range, Contiguous, Given, fun({Place, First, Own}) ->
            Step = {function, 'STEP', <<"void">>, Leading, opencl_inputs:operands(Place, Contiguous, group, []), Text},
            Start = [{function, 'FIRST', <<"long">>, [], [{first, opencl_operands:size(First)}], <<"first">>}
                     || First > 0],
            Bound = opencl_operands:bind(opencl_user_code:preamble(Given) ++ [Step | Start], {}, last),
            Call = [<<"STEP(">>, [<<"FIRST() + ">> || First > 0], Point],
            opencl_each:run(Place, Bound, Call, fastest_first(Own), Sizes#{cost => unknown})
        end),
        ok
    end).

-spec reduce(term(), term(), term(), term()) -> opencl_array:t() | opencl_values:value().
reduce(Extents, Body, Arguments, Options) ->
    Defaults = #{operator => sum, commutative => false, type => undefined, into => undefined},
    {Queue, Range, Named, #{operator := Name} = Given} = parse(Extents, Arguments, Options, Defaults),
    Sizes = maps:map(fun(Option, Stated) -> element(1, sizes(Option, Stated, 1)) end, overrides(Given)),
    Type = opencl_map:result_type(Given, natural_type(Name, opencl_inputs:common_type(Named))),
    {Text, Shares} = {opencl_user_code:text(body, Body), opencl_split:shares(Queue, Range, Given)},
    with_pointers(Named, fun(Contiguous) ->
        Operands = opencl_inputs:operands(Queue, Contiguous, update, [Type]),
        Common = Sizes#{axis => none, cost => unknown, preamble => opencl_user_code:preamble(Given),
                        operator => opencl_operator:new(Name, Type, Operands, Given)},
        Task = fun({_, First, Own}) ->
            Value = {function, 'VALUE', opencl_type:c_value(Type), [], indices(First, Own) ++ Operands, Text},
            Common#{shape => Own, value => [Value]}
        end,
        case Shares of
            [{Place, _, _} = Only] ->
                reduce_range(Task(Only), #{queue => Place, type => Type}, Given);
            _ ->
                Work = opencl_type:value(Type),
                Parts = opencl_split:run(Shares, Range, Contiguous, Given, fun({Place, _, _} = Share) ->
                    reduce_range(Task(Share), #{queue => Place, type => Work},
                                 #{into => opencl_storage:new(Place, Work, {})})
                end),
                opencl_storage:using(stack(Queue, Work, Parts), fun(Totals) ->
                    reduce_totals(Task(hd(Shares)), Totals, #{queue => Queue, type => Type}, Given)
                end)
        end
    end).

-spec indices(non_neg_integer(), opencl_shape:t()) -> [{atom(), opencl_operands:operand()}].
indices(First, Range) ->
    [{lists:nth(Axis + 1, ?INDICES), {index, {if Axis =:= 0 -> First; true -> 0 end, opencl_shape:along(Range, Axis)}}}
     || Axis <- opencl_shape:axes(Range)].

-spec reduce_range(opencl_reduce_passes:task(), map(), map()) -> opencl_array:t() | opencl_values:value().
reduce_range(#{shape := Range} = Task, #{queue := Queue, type := Type} = Like, Given) ->
    Rank = tuple_size(Range),
    case Rank > 1 andalso element(Rank, Range) >= ?WIDE_ROW andalso opencl_shape:count(Range) > 0 andalso
        overrides(Task) =:= #{} of
        true ->
            Rows = #{queue => Queue, type => opencl_type:value(Type), shape => erlang:delete_element(Rank, Range)},
            opencl_storage:using(opencl_reduce_passes:run(Task#{axis := Rank - 1}, Rows),
                                 fun(Totals) -> reduce_totals(Task, Totals, Like, Given) end);
        false ->
            opencl_reduce:finish(Task, Like, Given)
    end.

-spec reduce_totals(opencl_reduce_passes:task(), opencl_array:t(), map(), map()) ->
    opencl_array:t() | opencl_values:value().
reduce_totals(Task, #{shape := Shape, type := Type} = Totals, Like, Given) ->
    Last = Task#{shape := Shape, cost := light, value := opencl_reduce_passes:of_array(Totals, Type)},
    opencl_reduce:finish(Last, Like, Given).

%% A vector of arrays that have one element each, which are freed.
-spec stack(opencl_queue:t(), opencl_type:t(), [opencl_array:t()]) -> opencl_array:t().
stack(Queue, Type, Parts) ->
    {Vector, Each} = {opencl_storage:new(Queue, Type, {length(Parts)}), opencl_type:bytes(Type)},
    _ = [opencl_storage:using(Part, fun(_) ->
             opencl_command:enqueue(Queue, copy, [Part, {offset, 0}, Vector, {offset, Index * Each}, Each])
         end) || {Index, Part} <- lists:enumerate(0, Parts)],
    Vector.

%% A body's result has little to do with a narrow array's type, but a user's operator may count on its width.
-spec natural_type(term(), opencl_type:t()) -> opencl_type:t().
natural_type({_, _}, Common) -> Common;
natural_type(_, Common) -> opencl_type:total(Common).

-spec parse(term(), term(), term(), map()) -> {opencl_queue:t(), opencl_shape:t(), opencl_inputs:named(), map()}.
parse(Extents, Arguments, Options, Defaults) ->
    Common = (opencl_creation:place_defaults())#{group_size => undefined, groups => undefined, preamble => <<>>},
    Given = opencl_options:parse(Options, maps:merge(maps:merge(Common, opencl_split:defaults()), Defaults)),
    Pairs = if is_map(Arguments) -> maps:to_list(Arguments); length(Arguments) >= 0 -> Arguments; true -> [] end,
    _ = [opencl_error:fail(invalid_argument, "~ts is an option, so it goes in a list of its own after the arguments",
                           [Key])
         || {Key, _} <- Pairs, is_map_key(Key, Given), not lists:member(Key, [groups, split, halo])],
    {Range, Named} = {range(Extents), opencl_inputs:parse("the arguments", Arguments)},
    Arrays = opencl_inputs:arrays(Named) ++
        [{into, opencl_storage:check(into, Into)} || #{into := #{} = Into} <- [Given]],
    Stated = [{"the launch", #{queue => stated_queue(Given, Arrays)}}
              || Arrays =:= [] orelse maps:with([device, queue], Given) =/= opencl_creation:place_defaults()],
    {opencl_storage:queue_of(Stated ++ Arrays), Range, Named, Given}.

%% Beside a flow's arrays, a device is that flow's.
-spec stated_queue(map(), [{opencl_inputs:name(), opencl_array:t()}]) -> opencl_queue:t().
stated_queue(#{device := #{ref := {device_t, _, _}} = Device, queue := undefined},
             [{_, #{queue := #{ref := {flow_t, _, _}} = Flow}} | _]) ->
    opencl_flow_handle:on(Flow, Device);
stated_queue(Given, _) ->
    opencl_creation:queue(Given).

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
        false ->
            %% So that a flow does not take our own copy for a read of unwritten data.
            Task = #{name => slice, declared => [{unknown, opencl_storage:memory(Array)}], waits => []},
            ok = opencl_task:run(map_get(queue, Array), Task, fun() -> ok end),
            opencl_storage:using(opencl_map:copy(Array), fun(Before) -> with_copy(Array, Before, With) end)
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
