%% @private
%% Searches for the sizes of tiles and groups that a GPU runs quickest, by timing a sample of work with each candidate.
%% It has a context of its own, so that it takes nothing of a user's.
-module(opencl_tuner).

-export([tune/1, in_background/2]).

-import(opencl_error, [value/1]).

-type knob() :: opencl_tuning:knob().

-define(TIMINGS, 5).
%% A candidate must beat the first by more than the noise.
-define(MARGIN, 0.97).
-define(IDLE_MS, 2000).
%% In a node that is not idle after so many looks, a search gives up. Later work starts it again.
-define(LOOKS, 300).

%% Searches now. A CPU has no knobs, since its sizes follow from its vectors and caches.
-spec tune(term()) -> opencl:tuning().
tune(Device) ->
    #{device := Own} = Queue = opencl_handle:to_queue(Device),
    maps:from_list([{Knob, search(Own, Knob, fun() -> ok end)}
                    || #{style := groups} <- [opencl_target:profile(Queue)], Knob <- opencl_tuning:knobs()]).

%% Searches while the node is idle. One search runs at a time, and outlives the application that started it. One that
%% fails is not tried again in this VM.
-spec in_background(opencl_device:t(), knob()) -> term().
in_background(Device, Knob) ->
    opencl_server:leave_application(),
    opencl_origin:detach(),
    try register(list_to_atom("opencl_tuner_" ++ atom_to_list(Knob)), self()) of
        true -> opencl_cache:once(?MODULE, fun() -> miss end, fun() -> patiently(Device, Knob) end)
    catch
        error:badarg -> already_started
    end.

-spec patiently(opencl_device:t(), knob()) -> term().
patiently(Device, Knob) ->
    try
        opencl_tuning:known(Device, Knob) =/= [] orelse search(Device, Knob, fun() -> await_idle(?LOOKS) end)
    catch
        _:{opencl, _} -> opencl_tuning:remember(Device, Knob, hd(opencl_tuning:candidates(Knob)))
    end.

-spec await_idle(non_neg_integer()) -> ok.
await_idle(0) ->
    exit(normal);
await_idle(Looks) ->
    Before = maps:with([running, spells], opencl_nif:memory_stats()),
    timer:sleep(?IDLE_MS),
    case maps:with([running, spells], opencl_nif:memory_stats()) of
        #{running := false} = Before -> ok;
        _ -> await_idle(Looks - 1)
    end.

%% A candidate counts only if the device can run it, and it gives the same bits as the first.
-spec search(opencl_device:t(), knob(), fun(() -> ok)) -> #{choice := term(), time := float()}.
search(Device, Knob, Pause) ->
    [First | Others] = opencl_tuning:candidates(Knob),
    Trial = fun(Candidate) -> Pause(), trial(Device, Knob, Candidate) end,
    {Usual, Expected} = Trial(First),
    Rivals = [{Time / Usual, Candidate}
              || Candidate <- Others, {Time, Digest} <- try [Trial(Candidate)] catch _:{opencl, _} -> [] end,
                 Digest =:= Expected, Time < ?MARGIN * Usual],
    {Ratio, Best} = lists:min([{1.0, First} | Rivals]),
    ok = value(opencl_tuning:store(Device, Knob, Best)),
    #{choice => Best, time => Ratio}.

%% The least time for the knob's sample, and a digest of its result.
-spec trial(opencl_device:t(), knob(), term()) -> {pos_integer(), binary()}.
trial(Device, Knob, Candidate) ->
    Context = value(opencl_context:new(Device, #{memory_limit => infinity})),
    Queue = value(opencl_queue:new(Context)),
    try
        ok = opencl_target:override(Queue, #{style => groups, loops => groups, choices => #{Knob => Candidate}}),
        {Type, Shape, Work} = sample(Knob, map_get(units, opencl_target:profile(Queue))),
        Input = opencl_storage:using(opencl_array:uniform(Shape, f32, #{seed => 1, queue => Queue}),
                                     fun(Numbers) -> opencl_array:as_type(Numbers, Type) end),
        opencl_storage:using(Input, fun(_) ->
            Digest = erlang:md5(opencl_storage:using(Work(Input), fun opencl_array:to_binary/1)),
            Run = fun() -> opencl_storage:using(Work(Input), fun(_) -> value(opencl_queue:finish(Queue)) end) end,
            {max(1, lists:min([element(1, timer:tc(Run)) || _ <- lists:seq(1, ?TIMINGS)])), Digest}
        end)
    after
        lists:foreach(fun opencl:release/1, [Queue, Context])
    end.

%% Enough to keep so many compute units busy.
-spec sample(knob(), pos_integer()) ->
    {opencl_array:element_type(), tuple(), fun((opencl_array:t()) -> opencl_array:t())}.
sample(matmul_tile, Units) ->
    {{f, 32}, {128 * ceil(math:sqrt(4 * Units)), 512},
     fun(X) -> opencl_array:matmul(X, X, #{contract => {[1], [1]}}) end};
sample(sort_keys, Units) -> {{f, 32}, {Units bsl 16}, fun opencl_array:sort/1};
sample(fft_group, Units) -> {{c, 64}, {64 * Units, 1024}, fun opencl_array:fft/1};
sample(loop_points, Units) -> {{f, 32}, {Units bsl 17}, fun(X) -> opencl_array:multiply(X, X) end}.
