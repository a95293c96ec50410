%% @private
%% Runs a plan. Each stretch is one call of the NIF; a loop or a branch waits for its condition.
-module(opencl_run).

-export([run/4, result/3]).

-type buffer() :: opencl_handle:native().
-type buffers() :: #{opencl_lowering:id() => buffer()}.

%% `Inputs' are arrays, and `Arguments' the numbers that the traced function is called with. It gives the buffers of
%% the results.
-spec run(opencl_plan:t(), opencl_queue:t(), [opencl:handle()], tuple()) -> [buffer()].
run(#{segments := Segments, inputs := Ids, numbers := Sources, results := Results, checks := Checks}, Queue, Inputs,
    Arguments) ->
    Numbers = numbers(Sources, Inputs, Arguments),
    Given = maps:from_list(lists:zip(Ids, [opencl_storage:memory(Input) || Input <- Inputs])),
    Buffers = lists:foldl(fun(Segment, Known) -> segment(Segment, Queue, Numbers, Arguments, Known) end, Given,
                          Segments),
    _ = [Check([opencl_storage:whole(map_get(Id, Buffers), Queue, Type, Shape) || {Id, Type, Shape} <- Arrays])
         || {Arrays, Check} <- Checks],
    find(Results, Buffers).

-spec numbers([opencl_trace:source()], [opencl:handle()], tuple()) -> [opencl:argument()].
numbers([], _, _) ->
    [];
numbers(Sources, Inputs, Arguments) ->
    Arrays = list_to_tuple(Inputs),
    [case Source of
         {given, Value} -> Value;
         {offset, Position} -> element(1, opencl_storage:layout(element(Position, Arrays)));
         {argument, Position, Encode} -> Encode(element(Position, Arguments));
         {random, _} -> element(1, rand:bytes_s(8, rand:seed_s(exsss)))
     end || Source <- Sources].

-spec find([opencl_lowering:id()], buffers()) -> [buffer()].
find(Ids, Buffers) -> [map_get(Id, Buffers) || Id <- Ids].

-spec segment(opencl_plan:segment(), opencl_queue:t(), [opencl:argument()], tuple(), buffers()) -> buffers().
segment({native, Graph, Largest, Inputs, Outputs}, #{context := Context} = Queue, Numbers, _, Buffers) ->
    opencl_collector:recycle(Context, Largest),
    {To, After} = opencl_scope:route(Queue, []),
    keep(Outputs, opencl_error:value(opencl_call:run(run_graph, [Graph, find(Inputs, Buffers), Numbers, To, After])),
         Buffers);
segment({branch, #{inputs := Own} = Yes, No, [Condition | Inputs], Outputs}, Queue, _, Arguments, Buffers) ->
    {OfYes, OfNo} = lists:split(length(Own), find(Inputs, Buffers)),
    keep(Outputs, case holds(map_get(Condition, Buffers), Queue) of
        true -> inner(Yes, Queue, OfYes, Arguments);
        false -> inner(No, Queue, OfNo, Arguments)
    end, Buffers);
segment({host, Call, Described, Inputs, Outputs}, Queue, _, Arguments, Buffers) ->
    Arrays = [opencl_storage:whole(Buffer, Queue, Type, Shape)
              || {Buffer, {Type, Shape}} <- lists:zip(find(Inputs, Buffers), Described)],
    keep(Outputs, lists:map(fun opencl_storage:memory/1, Call(Arrays, Queue, Arguments)), Buffers);
segment({while, Body, Changed, [Condition | Inputs], Outputs}, Queue, _, Arguments, Buffers) ->
    First = find(Inputs, Buffers),
    Round = fun Round(GoesOn, State, Made) ->
        case holds(GoesOn, Queue) of
            false ->
                [element(Position, State) || Position <- Changed];
            true ->
                [Next | New] = Own = inner(Body, Queue, tuple_to_list(State), Arguments),
                %% So that a long loop reuses its memory without waiting for the garbage collector.
                lists:foreach(fun opencl_nif:release/1, Made -- Own),
                Round(Next, lists:foldl(fun({Position, Buffer}, Old) -> setelement(Position, Old, Buffer) end, State,
                                        lists:zip(Changed, New)), lists:usort(Own) -- First)
        end
    end,
    keep(Outputs, Round(map_get(Condition, Buffers), list_to_tuple(First), []), Buffers).

-spec inner(opencl_plan:t(), opencl_queue:t(), [buffer()], tuple()) -> [buffer()].
inner(Plan, Queue, Buffers, Arguments) -> run(Plan, Queue, [#{ref => Buffer} || Buffer <- Buffers], Arguments).

-spec keep([opencl_lowering:id() | none], [buffer()], buffers()) -> buffers().
keep([Id | Ids], [Buffer | Rest], Buffers) -> keep(Ids, Rest, Buffers#{Id => Buffer});
keep([], [], Buffers) -> Buffers.

-spec holds(buffer(), opencl_queue:t()) -> boolean().
holds(Buffer, Queue) -> opencl_storage:read(opencl_storage:whole(Buffer, Queue, {u, 8}, {})) =/= <<0>>.

%% What a result's buffer is to the caller: an array, or a number that it waits for.
-spec result({array | number, opencl_type:t(), opencl_shape:t()}, buffer(), opencl_queue:t()) ->
    opencl_array:t() | opencl_values:value().
result({array, Type, Shape}, Buffer, Queue) ->
    opencl_storage:whole(Buffer, Queue, Type, Shape);
result({number, Type, Shape}, Buffer, Queue) ->
    hd(opencl_storage:using(opencl_storage:whole(Buffer, Queue, Type, Shape), fun opencl_storage:values/1)).
