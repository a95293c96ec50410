%% @private
%% Loops and reductions over a range of indices, with a user's body.
-module(opencl_parallel).

-export([for/4, traced_for/4, reduce/4, body_type/4, range/1]).

-define(INDICES, [<<"i">>, <<"j">>, <<"k">>]).
%% As for any launch.
-define(MAX_INDICES, (1 bsl 40)).
%% From this width, reducing each row first saves a division for every element.
-define(WIDE_ROW, 64).

-spec for(term(), term(), term(), term()) -> ok.
for(Extents, Code, Arguments, Options) ->
    {Queue, Range, Named, Given} = parse(Extents, Arguments, Options, #{}),
    {Sizes, Body, Shares} = {group_sizes(Range, Given), body(Code, Given), opencl_split:shares(Queue, Range, Given)},
    with_pointers(Named, fun(Contiguous) ->
        _ = opencl_split:run(Shares, Range, Contiguous, Given, fun({Place, First, Own}) ->
            on(Place, fun() ->
                Node = loop(Body, Contiguous, First, Own, Sizes),
                opencl_shape:count(Own) =:= 0 orelse opencl_trace:effect(Node)
            end)
        end),
        ok
    end).

%% The same as a node of the trace, whose caller sees to it that nothing else reads what the body writes.
-spec traced_for(term(), term(), term(), term()) -> opencl_array:t().
traced_for(Extents, Code, Arguments, Options) ->
    {Range, Given} = {range(Extents), opencl_options:parse(Options, #{group_size => undefined, groups => undefined})},
    loop(body(Code, #{preamble => <<>>}), opencl_inputs:parse("the arguments", Arguments), 0, Range,
         group_sizes(Range, Given)).

-spec loop(term(), opencl_inputs:named(), non_neg_integer(), opencl_shape:t(), map()) -> opencl_array:t().
loop(Body, Named, First, Range, Sizes) ->
    Leading = [{Index, {s, 64}} || Index <- lists:sublist(?INDICES, tuple_size(Range))],
    Parameters = opencl_function:parameters(Named, group, []),
    {Function, _} = opencl_function:new(Leading, Parameters, void, Body),
    Inputs = [if First =:= 0 -> opencl_node:constant({s, 64}, 0); true -> opencl_node:size(First) end
              | lists:append([Arrays || {_, _, Arrays} <- Parameters])],
    opencl_node:new({for, Function, Sizes}, Inputs, {u, 8}, Range).

-spec group_sizes(opencl_shape:t(), map()) -> map().
group_sizes(Range, Given) ->
    maps:map(fun(Name, Stated) -> opencl_each:fastest_first(sizes(Name, Stated, tuple_size(Range))) end,
             overrides(Given)).

-spec on(opencl_flow:where(), fun(() -> term())) -> term().
on(Place, Fun) -> opencl_eager:apart(fun() -> opencl_trace:on(Place), Fun() end).

-spec body(term(), map()) -> term().
body(Code, Given) -> opencl_function:body(body, Code, opencl_function:preamble(Given)).

-spec reduce_defaults() -> map().
reduce_defaults() -> #{operator => sum, commutative => false, type => undefined, into => undefined}.

-spec reduce(term(), term(), term(), term()) -> opencl_array:t() | opencl_values:value().
reduce(Extents, Code, Arguments, Options) ->
    {Queue, Range, Named, #{operator := Name} = Given} = parse(Extents, Arguments, Options, reduce_defaults()),
    Sizes = maps:map(fun(Option, Stated) -> element(1, sizes(Option, Stated, 1)) end, overrides(Given)),
    Usual = opencl_result:type(Given, natural_type(Name, opencl_inputs:common_type(Named))),
    {Body, Shares} = {body(Code, Given), opencl_split:shares(Queue, Range, Given)},
    opencl_reduce:check_filled(Name, Range, opencl_shape:axes(Range)),
    with_pointers(Named, fun(Contiguous) ->
        Operator = fun(Work) -> opencl_operator:new(Name, Work, Contiguous, Given) end,
        Total = fun({_, First, Own}, Work) ->
            {Function, Parameters} = function(Contiguous, First, Own, Usual, Body),
            total(opencl_function:call({Function#{returns := Work}, Parameters}, Work, Own), Operator(Work), Sizes)
        end,
        Reduce = fun
            (_, Work) when length(Shares) =:= 1 ->
                {Total(hd(Shares), Work), Range, []};
            (_, Work) ->
                Parts = opencl_split:run(Shares, Range, Contiguous, Given,
                                         fun({Place, _, _} = Share) -> on(Place, fun() -> Total(Share, Work) end) end),
                {opencl_operator:reduce(opencl_assembly:join([opencl_node:reshape(Part, {1}) || Part <- Parts], 0), [0],
                                        Operator(Work)), Range, []}
        end,
        on(case Shares of [{Only, _, _}] -> Only; _ -> Queue end, fun() ->
            opencl_reduce:of_function(function(Contiguous, 0, Range, Usual, Body), Name, Usual, Given, Reduce)
        end)
    end).

%% The type in which reduce/4 would combine, for one who must know that to make the operator.
-spec body_type(term(), term(), term(), term()) -> opencl_type:t().
body_type(Extents, Code, Arguments, Options) ->
    {Queue, Range, Named, #{operator := Operator} = Given} = parse(Extents, Arguments, Options, reduce_defaults()),
    Common = opencl_inputs:common_type(Named),
    opencl_trace:on(Queue),
    opencl_function:result_type(function(Named, 0, Range, Common, body(Code, Given)), {Operator, Common}).

%% The body as a function of each index of a range whose first axis begins at `First'.
-spec function(opencl_inputs:named(), non_neg_integer(), opencl_shape:t(), opencl_type:t(), term()) ->
    opencl_function:t().
function(Named, First, Range, Type, Body) ->
    Index = fun
        (0) when First > 0 -> opencl_node:map(add, [opencl_node:iota(Range, 0), opencl_node:size(First)]);
        (Axis) -> opencl_node:iota(Range, Axis)
    end,
    Indices = [{lists:nth(Axis + 1, ?INDICES), {value, {s, 64}}, [Index(Axis)]} || Axis <- opencl_shape:axes(Range)],
    Parameters = Indices ++ opencl_function:parameters(Named, update, [Type]),
    opencl_function:new([], Parameters, opencl_type:value(Type), Body).

-spec total(opencl_array:t(), opencl_operator:t(), map()) -> opencl_array:t().
total(#{shape := Range} = Values, {Description, Inputs} = Operator, Sizes) ->
    [Last | Others] = lists:reverse(opencl_shape:axes(Range)),
    case Sizes =:= #{} of
        true when Others =/= [], element(Last + 1, Range) >= ?WIDE_ROW ->
            opencl_operator:reduce(opencl_operator:reduce(Values, [Last], Operator), lists:reverse(Others), Operator);
        true ->
            opencl_operator:reduce(Values, opencl_shape:axes(Range), Operator);
        false ->
            opencl_operator:reduce(Values, opencl_shape:axes(Range), {Description#{sizes => Sizes}, Inputs})
    end.

%% A body's result has little to do with a narrow array's type, but a user's operator may count on its width.
-spec natural_type(term(), opencl_type:t()) -> opencl_type:t().
natural_type({_, _}, Common) -> Common;
natural_type(_, Common) -> opencl_rules:total(Common).

-spec parse(term(), term(), term(), map()) -> {opencl_queue:t(), opencl_shape:t(), opencl_inputs:named(), map()}.
parse(Extents, Arguments, Options, Defaults) ->
    opencl_eager:require("can write its arrays in place"),
    Common = (opencl_creation:place_defaults())#{group_size => undefined, groups => undefined, preamble => <<>>},
    Given = opencl_options:parse(Options, maps:merge(maps:merge(Common, opencl_split:defaults()), Defaults)),
    Pairs = if is_map(Arguments) -> maps:to_list(Arguments); length(Arguments) >= 0 -> Arguments; true -> [] end,
    _ = [opencl_error:fail(invalid_argument, "~w is an option, so it goes in a list of its own after the arguments",
                           [Key])
         || {Key, _} <- Pairs, is_map_key(Key, Given), not lists:member(Key, [groups, split, halo])],
    {Range, Named} = {range(Extents), opencl_inputs:parse("the arguments", Arguments)},
    Arrays = opencl_inputs:arrays(Named) ++
        [{into, opencl_storage:check({term, into}, Into)} || #{into := #{} = Into} <- [Given]],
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
not_a_range(Term) ->
    opencl_error:invalid("the range", "1 to 3 sizes, with at most 2^40 indices", Term,
                         "it comes first and counts the indices, as `1024` or `{Rows, Columns}` does").

-spec overrides(map()) -> map().
overrides(Given) -> maps:filter(fun(_, Value) -> Value =/= undefined end, maps:with([group_size, groups], Given)).

-spec sizes(atom(), term(), 1..3) -> opencl_shape:t().
sizes(Name, Stated, Rank) ->
    Sizes = opencl_shape:parse({term, Name}, Stated),
    tuple_size(Sizes) =:= Rank andalso opencl_shape:count(Sizes) > 0 orelse
        opencl_error:invalid({term, Name},
            element(Rank, {"a positive integer", "two positive integers", "three positive integers"}), Stated),
    Sizes.

%% A body indexes plain pointers, so a slice with gaps is copied for it.
-spec with_pointers(opencl_inputs:named(), fun((opencl_inputs:named()) -> Result)) -> Result.
with_pointers([{Name, {Kind, #{} = Array}} | Rest], Fun) when Kind =/= number ->
    With = fun(Contiguous) -> with_pointers(Rest, fun(Others) -> Fun([{Name, {Kind, Contiguous}} | Others]) end) end,
    case opencl_storage:is_contiguous(Array) of
        true -> With(Array);
        false when Kind =:= read -> opencl_storage:using(opencl_slices:copy(Array), With);
        false -> opencl_slices:with_copy(Array, With)
    end;
with_pointers([Other | Rest], Fun) ->
    with_pointers(Rest, fun(Others) -> Fun([Other | Others]) end);
with_pointers([], Fun) ->
    Fun([]).
