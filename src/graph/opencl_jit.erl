%% @private
%% Traces a user's function once for each signature, and keeps its plans for as long as the traced function lives.
-module(opencl_jit).

-export([jit/1, with_arity/2, once/2, trace/2]).
-export_type([traced/0]).

%% `captured' are the graph's inputs after the arguments. `layout' says what each leaf of the function's result is.
%% `classes' are those of the integer arguments, if a type depends on them.
-type traced() :: #{graph => opencl_trace:graph(), plan => opencl_plan:t(), queue := opencl_queue:t() | none,
                    captured := [opencl_array:t()], skeleton := opencl_tree:skeleton(), layout := [tuple()],
                    classes := [term()] | any}.

-define(SIGNATURES, 64).
-define(MAX_ARITY, 10).

-spec jit(term()) -> function().
jit(Fun) when is_function(Fun) ->
    Table = opencl_error:value(opencl_nif:create_table(?SIGNATURES, none)),
    with_arity(Fun, fun(Arguments) ->
        case opencl_trace:mode() of
            traced -> apply(Fun, Arguments);
            _ -> opencl_error:raising(fun() -> opencl_scope:labelled(jit, fun() -> call(Fun, Table, Arguments) end) end)
        end
    end);
jit(Other) ->
    opencl_error:invalid("what is traced", "a function", Other).

%% A function with the arity of `Like', which gives `Call' its arguments as a list.
-spec with_arity(function(), fun(([term()]) -> term())) -> function().
with_arity(Like, Call) ->
    case element(2, erlang:fun_info(Like, arity)) of
        0 -> fun() -> Call([]) end;
        1 -> fun(A) -> Call([A]) end;
        2 -> fun(A, B) -> Call([A, B]) end;
        3 -> fun(A, B, C) -> Call([A, B, C]) end;
        4 -> fun(A, B, C, D) -> Call([A, B, C, D]) end;
        5 -> fun(A, B, C, D, E) -> Call([A, B, C, D, E]) end;
        6 -> fun(A, B, C, D, E, F) -> Call([A, B, C, D, E, F]) end;
        7 -> fun(A, B, C, D, E, F, G) -> Call([A, B, C, D, E, F, G]) end;
        8 -> fun(A, B, C, D, E, F, G, H) -> Call([A, B, C, D, E, F, G, H]) end;
        9 -> fun(A, B, C, D, E, F, G, H, I) -> Call([A, B, C, D, E, F, G, H, I]) end;
        10 -> fun(A, B, C, D, E, F, G, H, I, J) -> Call([A, B, C, D, E, F, G, H, I, J]) end;
        Arity ->
            opencl_error:fail(invalid_argument, "a traced function takes at most ~b arguments, and this one has ~b; "
                              "put them in a tuple or a map", [?MAX_ARITY, Arity])
    end.

%% Traces and runs a function, and keeps only its kernels.
-spec once(function(), [term()]) -> term().
once(Fun, Arguments) -> call(Fun, opencl_error:value(opencl_nif:create_table(1, none)), Arguments).

-spec call(function(), opencl_handle:native(), [term()]) -> term().
call(Fun, {_, Id, _} = Table, Arguments) ->
    {Skeleton, Leaves, Arrays, Numbers, Given} = parse(Arguments),
    Where = [[opencl_handle:identity(Own) || Own <- [Given, opencl_handle:base(Given)]] || Given =/= undefined],
    Signature = {Where, Skeleton, [signature(Leaf) || Leaf <- Leaves]},
    Fetch = fun(Key) -> opencl_target:memo(Table, Id, Key, fun() -> compile(Fun, Arguments) end) end,
    #{plan := Plan, captured := Captured} = Traced = case Fetch(Signature) of
        #{classes := any} = Found -> Found;
        #{classes := Classes} = Found ->
            case classes(Numbers) of Classes -> Found; Others -> Fetch({Signature, Others}) end
    end,
    _ = [opencl_storage:check("what the traced function captures", Array) || Array <- Captured],
    Queue = if Given =:= undefined -> map_get(queue, Traced); true -> Given end,
    Values = list_to_tuple(Numbers),
    Buffers = opencl_run:run(Plan, Queue, Arrays ++ Captured, Values),
    {Results, []} = lists:mapfoldl(fun
        ({argument, Index}, Rest) -> {element(Index, Values), Rest};
        ({fixed, Number}, Rest) -> {Number, Rest};
        (Kind, [Buffer | Rest]) -> {opencl_run:result(Kind, Buffer, Queue), Rest}
    end, Buffers, map_get(layout, Traced)),
    opencl_tree:rebuild(map_get(skeleton, Traced), Results).

-spec compile(function(), [term()]) -> traced().
compile(Fun, Arguments) ->
    {Graph, #{queue := Queue} = Traced} = maps:take(graph, trace(Fun, Arguments)),
    Plan = opencl_plan:compile(Queue, Graph),
    %% A flow that is not needed is not kept alive.
    Traced#{plan => Plan, queue := case parse(Arguments) of {_, _, [], _, _} -> Queue; _ -> none end}.

%% The skeleton and its leaves; the arrays and the numbers among those; and the arrays' queue.
-spec parse([term()]) -> {opencl_tree:skeleton(), [term()], [opencl_array:t()], [term()], opencl_queue:t() | undefined}.
parse(Arguments) ->
    {Skeleton, Leaves} = opencl_tree:flatten(Arguments),
    {Arrays, Numbers} = lists:partition(fun is_map/1, Leaves),
    _ = [opencl_error:invalid("an argument", "a number", Number)
         || Number <- Numbers, opencl_values:number(opencl_values:current(Number)) =:= error],
    Named = [{"an argument", opencl_storage:check("an argument", Array)} || Array <- Arrays],
    {Skeleton, Leaves, Arrays, Numbers, if Named =:= [] -> undefined; true -> opencl_storage:queue_of(Named) end}.

-spec signature(term()) -> term().
signature(#{ref := {slice, _, _, Strides}, type := Type, shape := Shape}) -> {Type, Shape, Strides};
signature(#{type := Type, shape := Shape}) -> {Type, Shape};
signature(Number) ->
    case opencl_values:current(Number) of
        N when is_integer(N) -> {N < -(1 bsl 63), N >= 1 bsl 63, N >= 1 bsl 64};
        Other -> is_tuple(Other)
    end.

%% Which types hold each integer.
-spec classes([term()]) -> [term()].
classes(Numbers) ->
    [[opencl_type:holds({Kind, Bits}, N) || Kind <- [s, u], Bits <- [8, 16, 32, 64]]
     || Number <- Numbers, N <- [opencl_values:current(Number)], is_integer(N)].

-spec trace(term(), term()) -> traced().
trace(Fun, Arguments) when is_function(Fun, length(Arguments)) ->
    {Skeleton, Leaves, Arrays, Numbers, Queue} = parse(Arguments),
    Width = case lists:any(fun(#{type := Type}) -> opencl_type:is_double(Type) end, Arrays) of true -> 64; _ -> 32 end,
    opencl_trace:run({traced, Queue, Width}, fun() ->
        {Traced, _} = lists:mapfoldl(fun
            (#{} = Array, Index) -> {opencl_trace:input(Array, as_is), Index};
            (Number, Index) -> {opencl_trace:argument(Index, opencl_values:current(Number)), Index + 1}
        end, 1, Leaves),
        {Shape, Results} = opencl_tree:flatten(user(Fun, opencl_tree:rebuild(Skeleton, Traced))),
        {Layout, Wanted} = lists:unzip([result(Result) || Result <- Results]),
        Graph = opencl_trace:graph(lists:append(Wanted)),
        #{graph => Graph, queue => opencl_trace:queue(), captured => opencl_trace:inputs(), skeleton => Shape,
          layout => Layout, classes => case opencl_trace:has_peeked() of true -> classes(Numbers); false -> any end}
    end);
trace(Fun, Arguments) when is_function(Fun) ->
    opencl_error:invalid("the arguments", "a list with one for each of the function's", Arguments);
trace(Other, _) ->
    opencl_error:invalid("what is traced", "a function", Other).

-spec user(function(), [term()]) -> term().
user(Fun, Arguments) ->
    try
        opencl_scope:tracing(fun() -> apply(Fun, Arguments) end)
    catch
        error:badarith:Stack ->
            Advice = "the traced function's arithmetic failed. Its numbers are placeholders, which + and * do not "
                     "take: use add and multiply, or let the function capture the number",
            {error, Error} = opencl_error:result(untraceable, Advice, []),
            erlang:raise(throw, {opencl, Error}, Stack)
    end.

-spec result(term()) -> {tuple(), [opencl_array:t()]}.
result(#{} = Term) ->
    case opencl_trace:number(Term) of
        {argument, Index, _} -> {{argument, Index}, []};
        {device, #{type := Type} = Array} -> {{number, Type, {}}, [Array]};
        none ->
            #{type := Type, shape := Shape} = Array = opencl_trace:check("a result", Term),
            {{array, Type, Shape}, [Array]}
    end;
result(Number) ->
    {{fixed, Number}, []}.
