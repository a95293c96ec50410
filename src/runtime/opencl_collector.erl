%% @private
%% Frees device memory by forcing garbage collection. The VM cannot see the memory behind a handle, so by itself it
%% would collect too late.
-module(opencl_collector).

-export([relieve/0, reclaim/1]).
-export_type([scope/0]).

-type scope() :: caller | node.

%% The wait for pending commands is bounded, since they may depend on a user event that the caller has yet to complete.
-define(LONGEST_DRAIN_MS, 2000).
%% When collecting every process frees too little, it is not tried again for this multiple of the time that it took.
-define(BACKOFF, 50).

%% Called when device memory has passed its soft limit. It tries ever larger collections until memory is under the
%% limit again, and raises the limit if none is enough.
-spec relieve() -> ok.
relieve() ->
    Collected = collect_until_enough([
        fun() -> erlang:garbage_collect(self(), [{type, minor}]) end,
        fun erlang:garbage_collect/0,
        fun collect_node_with_backoff/0
    ]),
    Drained = drain(fun(#{in_use := InUse, held := Held, goal := Goal}) -> InUse =< max(Goal, Held) end),
    case Collected andalso Drained of
        true -> ok;
        false -> opencl_nif:accept_growth()
    end.

%% Called when an allocation has failed. It collects the caller or every process, and empties the pools.
-spec reclaim(scope()) -> ok.
reclaim(Scope) ->
    _ = case Scope of
        caller -> erlang:garbage_collect();
        node -> collect_node()
    end,
    let_destructors_run(),
    _ = drain(fun(#{in_use := InUse, held := Held}) -> InUse =< Held end),
    _ = opencl_nif:trim(all),
    _ = drain(fun(#{releasing := Releasing}) -> not Releasing end),
    ok.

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
    Began = now_ms(),
    case Began >= persistent_term:get(?MODULE, Began) of
        true ->
            collect_node(),
            Took = now_ms() - Began,
            let_destructors_run(),
            %% Under 20 ms, collecting is too cheap to need a backoff.
            case Took >= 20 andalso not is_enough() of
                true -> persistent_term:put(?MODULE, now_ms() + ?BACKOFF * Took);
                false -> ok
            end;
        false ->
            ok
    end.

%% Collects every process. Concurrent callers share one pass.
-spec collect_node() -> ok.
collect_node() ->
    wait_for(spawn(fun() ->
        try register(?MODULE, self()) of
            true -> lists:foreach(fun erlang:garbage_collect/1, processes())
        catch
            error:badarg -> wait_for(?MODULE)
        end
    end)).

-spec wait_for(pid() | atom()) -> ok.
wait_for(Process) ->
    Monitor = monitor(process, Process),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

-spec now_ms() -> integer().
now_ms() ->
    erlang:monotonic_time(millisecond).
