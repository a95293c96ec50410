%% @private
%% Slices for code that takes a plain pointer: a launch, a recording or the body of a loop.
-module(opencl_slices).

-export([is_slice/1, may_overlap/2, copy/1, with_copy/2, launch/4, after_events/2]).

-type array() :: opencl_array:t().

-spec is_slice(term()) -> boolean().
is_slice(#{'__struct__' := 'Elixir.OpenCL.Array', ref := {slice, _, _, _}}) -> true;
is_slice(_) -> false.

%% Whether a slice may have an element in common with an array or a buffer. It tells apart slices that lie one after
%% the other, and those that interleave as the columns of a matrix do.
-spec may_overlap(array(), opencl:handle()) -> boolean().
may_overlap(#{ref := {slice, Same, A, OfA}, type := {_, Bits}} = First,
            #{ref := {slice, Same, B, OfB}, type := {_, Bits}} = Second) ->
    [{LowA, HighA}, {LowB, HighB}] = [reach(Slice) || Slice <- [First, Second]],
    Step = lists:foldl(fun common_divisor/2, 0, OfA ++ OfB),
    LowA =< HighB andalso LowB =< HighA andalso (Step =:= 0 orelse (A - B) rem Step =:= 0);
may_overlap(Slice, Other) ->
    opencl_storage:storage(Slice) =:= opencl_storage:storage(Other).

-spec reach(array()) -> {integer(), integer()}.
reach(#{ref := {slice, _, Offset, Strides}, shape := Shape}) ->
    Spans = [(Size - 1) * Stride || {Size, Stride} <- lists:zip(tuple_to_list(Shape), Strides)],
    {Offset + lists:sum([Span || Span <- Spans, Span < 0]), Offset + lists:sum([Span || Span <- Spans, Span > 0])}.

-spec common_divisor(integer(), integer()) -> non_neg_integer().
common_divisor(A, 0) -> abs(A);
common_divisor(A, B) -> common_divisor(B, A rem B).

-spec copy(array()) -> array().
copy(Array) -> as_bits(fun() -> opencl_trace:import(bits(Array)) end, Array).

%% Runs `Fun' on the array's queue, and gives the result the array's type again.
-spec as_bits(fun(() -> array()), array()) -> array().
as_bits(Fun, #{type := Type, queue := Queue}) ->
    (opencl_eager:apart(fun() -> opencl_trace:on(Queue), Fun() end))#{type := Type}.

%% So that types of one size share their kernels.
-spec bits(array()) -> array().
bits(#{type := Type} = Array) -> Array#{type := opencl_type:bits(Type)}.

%% Calls `Fun' with a whole copy of a slice, which it may change.
-spec with_copy(array(), fun((array()) -> Result)) -> Result.
with_copy(#{queue := Queue} = Slice, Fun) ->
    %% So that a flow does not take our own copy for a read of unwritten data.
    ok = opencl_task:run(Queue, #{name => slice, declared => [{unknown, opencl_storage:memory(Slice)}], waits => []},
                         fun() -> ok end),
    opencl_storage:using(copy(Slice), fun(Before) ->
        opencl_storage:using(copy(Before), fun(Copy) ->
            Result = Fun(Copy),
            write_back(Slice, Before, Copy),
            Result
        end)
    end).

%% Only what has changed goes back, since another argument may have written the same elements.
-spec write_back(array(), array(), array()) -> ok.
write_back(Slice, Before, After) ->
    _ = as_bits(fun() ->
        [Own, Old, New] = lists:map(fun bits/1, [Slice, Before, After]),
        Same = case Own of
            #{type := {c, _}} -> opencl_node:map(bitwise_and, [same_part(Part, Old, New) || Part <- [real, imag]]);
            _ -> opencl_node:map(equal, [Old, New])
        end,
        opencl_result:finish(opencl_node:map(select, [Same, Own, New]), #{into => Own})
    end, Slice),
    ok.

-spec same_part(real | imag, array(), array()) -> array().
same_part(Part, A, B) ->
    opencl_node:map(equal, [opencl_node:bitcast(opencl_node:map(Part, [Array]), {u, 64}) || Array <- [A, B]]).

%% Calls `Launch' with whole arrays in place of the slices among its arguments, and gives the event after which the
%% slices have the kernel's results.
-spec launch(opencl_flow:where(), [term()], Waits :: term(), fun(([term()]) -> Event)) -> Event
    when Event :: {ok, opencl_event:t()}.
launch(Where, Arguments, Waits, Launch) ->
    Storages = [Storage || #{'__struct__' := Kind} = Memory <- Arguments,
                           Kind =:= 'Elixir.OpenCL.Array' orelse Kind =:= 'Elixir.OpenCL.Buffer',
                           {ok, {_, Storage}} <- [opencl_nif:buffer_facts(opencl_storage:memory(Memory))]],
    replace(Arguments, [], {Where, Waits, Storages -- lists:usort(Storages)}, Launch).

-spec replace([term()], [term()], {opencl_flow:where(), term(), [integer()]}, function()) -> {ok, opencl_event:t()}.
replace([], Done, _, Launch) ->
    Launch(lists:reverse(Done));
replace([Argument | Rest], Done, {Where, Waits, Shared} = Context, Launch) ->
    %% A slice that is given twice is one memory to the kernel.
    Next = fun(Whole) ->
        replace([if Other =:= Argument -> Whole; true -> Other end || Other <- Rest], [Whole | Done], Context, Launch)
    end,
    case is_slice(Argument) andalso opencl_storage:check("an argument", Argument) of
        false ->
            replace(Rest, [Argument | Done], Context, Launch);
        #{queue := Home} = Slice ->
            %% OpenCL leaves it undefined what a kernel sees of memory that it has both whole and in part.
            case not lists:member(opencl_storage:storage(Slice), Shared) andalso sub_buffer(Slice) of
                #{} = Part ->
                    opencl_storage:using(Part, Next);
                false ->
                    is_map_key(recording, opencl_scope:current(Where)) andalso
                        opencl_storage:queue_of([{"the recording", #{queue => Where}},
                                                 {"a slice that must be copied", Slice}]),
                    after_events(Home, Waits),
                    _ = with_copy(Slice, Next),
                    opencl_command:submit(barrier, [], #{queue => Home, wait_for => []})
            end
    end.

%% Holds a queue's later commands until these events, which may be what fills a slice that is about to be copied.
-spec after_events(opencl_flow:where(), term()) -> ok.
after_events(Queue, Waits) ->
    Waits =:= [] orelse opencl_command:submit(barrier, [], #{queue => Queue, wait_for => Waits}),
    ok.

%% The same memory as a buffer, if it has no gaps and begins where the device lets one begin.
-spec sub_buffer(array()) -> array() | false.
sub_buffer(#{type := Type, queue := #{device := Device} = Queue} = Slice) ->
    Start = opencl_type:bytes(Type) * element(1, opencl_storage:layout(Slice)),
    Alignment = opencl_target:memo(Queue, alignment, fun() -> opencl_info:value(Device, mem_base_addr_align) div 8 end),
    case opencl_storage:is_contiguous(Slice) andalso Start rem Alignment =:= 0 andalso
        opencl_call:dirty(create_sub_buffer, [opencl_storage:memory(Slice), [], Start, opencl_storage:bytes(Slice)]) of
        {ok, Buffer} -> Slice#{ref := Buffer};
        _ -> false
    end.
