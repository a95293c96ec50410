%% @private
%% Calls the NIF, and does what only a process can: wait for a message, sleep, collect garbage.
-module(opencl_call).

-export([run/2, dirty/2, job/2, address/2, await/2, check_timeout/1]).

-define(LONGEST_PAUSE_MS, 16).
-define(LONGEST_TIMEOUT_MS, 16#FFFFFFFF).
-define(IS_OUT_OF_MEMORY(Reason),
    (Reason =:= mem_object_allocation_failure orelse Reason =:= out_of_resources orelse
     Reason =:= out_of_host_memory orelse Reason =:= memory_limit)).

%% A call that fails or asks to be retried has had no effect, so it can be made again.
-spec run(atom(), [term()]) -> term().
run(Function, Arguments) ->
    run(Function, Arguments, 1, [caller, node]).

-spec run(atom(), [term()], pos_integer(), [opencl_collector:scope()]) -> term().
run(Function, Arguments, Pause, Remedies) ->
    case apply(opencl_nif, Function, Arguments) of
        {retry, busy} ->
            timer:sleep(Pause),
            run(Function, Arguments, min(2 * Pause, ?LONGEST_PAUSE_MS), Remedies);
        {retry, collect} ->
            opencl_collector:relieve(),
            run(Function, Arguments, Pause, Remedies);
        {error, #{reason := Reason}} when ?IS_OUT_OF_MEMORY(Reason), Remedies =/= [] ->
            opencl_collector:reclaim(hd(Remedies)),
            run(Function, Arguments, Pause, tl(Remedies));
        Result ->
            Result
    end.

%% For the entry points tagged as dirty, which only the `inline' policy keeps on this scheduler.
-spec dirty(atom(), [term()]) -> term().
dirty(Function, Arguments) ->
    case opencl_nif:policy() of
        inline -> run(untagged, [Function, Arguments]);
        _ -> run(Function, Arguments)
    end.

%% For the entry points that work on a thread and answer with a message.
-spec job(atom(), [term()]) -> term().
job(Function, Arguments) ->
    Ref = make_ref(),
    case run(Function, [address(opencl, Ref) | Arguments]) of
        pending -> receive {opencl, Ref, Result} -> Result end;
        {pending, Early} -> receive {opencl, Ref, Result} -> job_result({Result, Early}) end;
        Error -> Error
    end.

-spec job_result({term(), term()}) -> term().
job_result({ok, Early}) -> {ok, Early};
job_result({Error, _}) -> Error.

%% Where the NIF sends `{Tag, Ref, Result}'.
-spec address(opencl | cl_event | cl_async, reference()) -> term().
address(Tag, Ref) ->
    {Tag, Ref, #{}}.

%% Leaves no message behind, even when it times out.
-spec await(term(), timeout()) -> ok | {ok, binary()} | {error, opencl:error()} | timeout.
await(Event, Timeout) ->
    Ref = make_ref(),
    case run(await_event, [Event, address(opencl, Ref), Timeout]) of
        {pending, Ticket} ->
            receive
                {opencl, Ref, Result} -> Result
            after Timeout ->
                case opencl_nif:cancel(Ticket) of
                    true -> timeout;
                    false -> receive {opencl, Ref, Result} -> Result end
                end
            end;
        Result ->
            Result
    end.

-spec check_timeout(term()) -> timeout().
check_timeout(infinity) -> infinity;
check_timeout(Ms) when is_integer(Ms), Ms >= 0, Ms =< ?LONGEST_TIMEOUT_MS -> Ms;
check_timeout(Other) -> opencl_error:invalid(timeout, "infinity or milliseconds below 2^32", Other).
