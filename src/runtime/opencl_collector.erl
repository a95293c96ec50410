%% @private
%% Frees device memory by forcing garbage collection. The VM cannot see the memory behind a handle, so by itself it
%% would collect too late.
%%
%% It tries the caller, then the processes that have called the NIF, and last the whole node, since a process can
%% hold a handle that it has only been sent. One that is in a long dirty call cannot be collected, so none is waited
%% for beyond a moment.
-module(opencl_collector).

-export([recycle/2, relieve/0, reclaim/1]).
-export_type([scope/0]).

-type scope() :: users | node.

%% The wait for pending commands is bounded, since they may depend on a user event that the caller has yet to complete.
-define(LONGEST_DRAIN_MS, 2000).
%% How long a collection waits when no process answers: to keep memory low, and to avoid an error.
-define(PATIENCE_MS, 20).
-define(LAST_PATIENCE_MS, 500).
%% Processes are asked this many at a time, so that the run queues stay short.
-define(BATCH, 128).
%% A node with no more processes is collected about as quickly as a few users are.
-define(SMALL_NODE, 1000).
%% A larger one is collected in the background, and not for less memory than this.
-define(WORTH_A_LARGE_NODE, (1 bsl 30)).
%% When that has freed too little, it is not repeated for this multiple of the time that it took, unless memory doubles.
-define(BACKOFF, 50).
-define(WORTH_RECYCLING, (1 bsl 20)).
%% Collecting a word of the heap takes no longer than first touching so many bytes.
-define(BYTES_FOR_A_WORD, 32).

%% Called before a result of this size is made. New memory can cost more than the kernel that fills it, so where the
%% pool has none and the caller's heap is small, the caller's own garbage is tried first.
-spec recycle(term(), non_neg_integer()) -> ok.
recycle(_, Bytes) when Bytes < ?WORTH_RECYCLING ->
    ok;
recycle(Context, Bytes) ->
    opencl_nif:pool_has(Context, Bytes) =:= false andalso survivors() * ?BYTES_FOR_A_WORD =< Bytes andalso begin
        erlang:garbage_collect(),
        %% The scheduler runs the destructors between processes.
        erlang:yield()
    end,
    ok.

%% The words that have survived a collection. The VM would soon copy the younger ones anyway.
-spec survivors() -> non_neg_integer().
survivors() ->
    {_, Info} = process_info(self(), garbage_collection_info),
    lists:sum([Words || {Key, Words} <- Info, Key =:= old_heap_size orelse Key =:= recent_size]).

%% Called when device memory has passed its soft limit. It tries ever larger collections until memory is under the
%% limit again, and raises the limit if none is enough.
-spec relieve() -> ok.
relieve() -> reported(growth, fun collect_to_goal/0).

-spec collect_to_goal() -> ok.
collect_to_goal() ->
    Collected = collect_until_enough([
        fun() -> erlang:garbage_collect(self(), [{type, minor}]) end,
        fun erlang:garbage_collect/0,
        fun() -> wait_for(alone(?MODULE, fun collect_others/0)) end
    ]),
    Drained = drain(fun(#{in_use := InUse, held := Held, goal := Goal}) -> InUse =< max(Goal, Held) end),
    case Collected andalso Drained of
        true -> ok;
        false -> opencl_nif:accept_growth()
    end.

%% Called when an allocation has failed. It collects the processes of that scope, and empties the pools.
-spec reclaim(scope()) -> ok.
reclaim(Scope) -> reported(allocation_failed, fun() -> collect_all(Scope) end).

-spec collect_all(scope()) -> ok.
collect_all(Scope) ->
    %% Buffers that tables keep are freed like any garbage, so they must be let go first.
    trim(),
    erlang:garbage_collect(),
    wait_for(case Scope of
        users -> alone(opencl_collector_users, fun() -> collect(opencl_nif:users(all), ?PATIENCE_MS) end);
        node -> alone(opencl_collector_node, fun() -> collect(processes(), ?LAST_PATIENCE_MS) end)
    end),
    let_destructors_run(),
    _ = drain(fun(#{in_use := InUse, held := Held}) -> InUse =< Held end),
    trim().

-spec reported(growth | allocation_failed, fun(() -> ok)) -> ok.
reported(Cause, Collect) ->
    {Began, #{in_use := Before}} = {erlang:monotonic_time(), opencl_nif:memory_stats()},
    Collect(),
    #{in_use := After} = opencl_nif:memory_stats(),
    Measurements = #{duration => erlang:monotonic_time() - Began, in_use => After, freed => max(0, Before - After)},
    opencl_telemetry:event([memory, pressure], Measurements, #{cause => Cause}).

-spec trim() -> ok.
trim() ->
    _ = opencl_nif:trim(all),
    _ = drain(fun(#{releasing := Releasing}) -> not Releasing end),
    ok.

-spec collect_others() -> boolean().
collect_others() ->
    collect_until_enough([
        fun() -> collect(opencl_nif:users(recent), ?PATIENCE_MS) end,
        fun() -> collect(opencl_nif:users(all), ?PATIENCE_MS) end,
        fun() ->
            case erlang:system_info(process_count) =< ?SMALL_NODE of
                true -> collect_node_with_backoff();
                false -> held() >= ?WORTH_A_LARGE_NODE andalso
                             alone(opencl_collector_background, fun collect_node_with_backoff/0)
            end
        end
    ]).

-spec collect_until_enough([fun(() -> term())]) -> boolean().
collect_until_enough([]) ->
    false;
collect_until_enough([Collect | Others]) ->
    Collect(),
    let_destructors_run(),
    is_enough() orelse collect_until_enough(Others).

-spec is_enough() -> boolean().
is_enough() ->
    #{held := Held, goal := Goal} = opencl_nif:memory_stats(),
    Held =< Goal.

-spec held() -> non_neg_integer().
held() -> map_get(held, opencl_nif:memory_stats()).

%% The VM runs a resource's destructor between processes, some time after the collection.
-spec let_destructors_run() -> ok.
let_destructors_run() ->
    timer:sleep(1).

%% Waits until `IsDone' accepts the memory statistics, or no command or release is left that could change them.
-spec drain(fun((map()) -> boolean())) -> boolean().
drain(IsDone) ->
    drain(IsDone, now_ms() + ?LONGEST_DRAIN_MS).

-spec drain(fun((map()) -> boolean()), integer()) -> boolean().
drain(IsDone, Deadline) ->
    #{running := Running, releasing := Releasing} = Stats = opencl_nif:memory_stats(),
    case {IsDone(Stats), (Running orelse Releasing) andalso now_ms() < Deadline} of
        {false, true} -> timer:sleep(1), drain(IsDone, Deadline);
        {Done, _} -> Done
    end.

-spec collect_node_with_backoff() -> ok.
collect_node_with_backoff() ->
    {Began, Before} = {now_ms(), held()},
    %% Two small integers, since replacing a larger term would itself have the VM scan every process.
    case Began >= persistent_term:get({?MODULE, time}, Began) orelse Before >= persistent_term:get({?MODULE, bytes}) of
        true ->
            collect(processes(), ?PATIENCE_MS),
            Took = now_ms() - Began,
            let_destructors_run(),
            %% A short pass is too cheap to need a backoff.
            case Took >= 20 andalso held() > Before * 3 div 4 of
                true ->
                    persistent_term:put({?MODULE, bytes}, 2 * held()),
                    persistent_term:put({?MODULE, time}, now_ms() + ?BACKOFF * Took);
                false ->
                    ok
            end;
        false ->
            ok
    end.

%% A process that does not answer in time is still collected when it can be. Answers may come later, so this is for a
%% process that then exits.
-spec collect([pid()], pos_integer()) -> ok.
collect(Pids, Patience) ->
    collect(Pids, 0, make_ref(), Patience).

-spec collect([pid()], non_neg_integer(), reference(), pos_integer()) -> ok.
collect([], 0, _, _) ->
    ok;
collect([Pid | Pids], Asked, Tag, Patience) when Asked < ?BATCH ->
    async = erlang:garbage_collect(Pid, [{async, Tag}]),
    collect(Pids, Asked + 1, Tag, Patience);
collect(Pids, Asked, Tag, Patience) ->
    receive
        {garbage_collect, Tag, _} -> collect(Pids, Asked - 1, Tag, Patience)
    after Patience ->
        collect(Pids, Patience)
    end.

%% Starts a process that calls `Fun', or that ends with the one of that name, so that concurrent callers share a pass.
-spec alone(atom(), fun(() -> term())) -> pid().
alone(Name, Fun) ->
    spawn(fun() ->
        try register(Name, self()) of
            true -> Fun()
        catch
            error:badarg -> wait_for(Name)
        end
    end).

-spec wait_for(pid() | atom()) -> ok.
wait_for(Process) ->
    Monitor = monitor(process, Process),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

-spec now_ms() -> integer().
now_ms() ->
    erlang:monotonic_time(millisecond).
