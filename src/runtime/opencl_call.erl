%% @private
%% The way into the NIF. It adds what only a process can do: wait for a reply, sleep while a queue is full, collect
%% garbage when device memory is short, and tell a profile where a call comes from.
-module(opencl_call).

-export([run/2, dirty/2, job/2, info/4, address/2, await/1, await/2, within/2, check_timeout/1]).

-type remedy() :: poll | opencl_collector:scope().

-define(DEADLINE, opencl_deadline).
-define(LONGEST_PAUSE_MS, 16).
-define(LONGEST_TIMEOUT_MS, 16#FFFFFFFF).
-define(IS_OUT_OF_MEMORY(Reason),
    (Reason =:= mem_object_allocation_failure orelse Reason =:= out_of_resources orelse
     Reason =:= out_of_host_memory orelse Reason =:= memory_limit)).

%% Calls an entry point, again after a pause or a garbage collection if it asks for that or runs out of memory.
%% Repeating is safe, because such a call has had no effect that the repetition does not overwrite.
-spec run(atom(), [term()]) -> term().
run(Function, Arguments) ->
    run(Function, Arguments, 1, [poll, users, node]).

-spec run(atom(), [term()], pos_integer(), [remedy()]) -> term().
run(Function, Arguments, Pause, Remedies) ->
    case confirmed(apply(opencl_nif, Function, Arguments)) of
        {retry, busy} ->
            case time_left() of
                0 ->
                    timed_out();
                Left ->
                    timer:sleep(min(Pause, Left)),
                    run(Function, Arguments, min(2 * Pause, ?LONGEST_PAUSE_MS), Remedies)
            end;
        {retry, {origin, Profiles}} ->
            Ids = opencl_origin:members(Profiles),
            Site = case Ids of [] -> undefined; _ -> opencl_call_site:find() end,
            run(profiled, [Function, Arguments, Ids, Site], Pause, Remedies);
        {retry, collect} ->
            opencl_collector:relieve(),
            run(Function, Arguments, Pause, Remedies);
        {error, #{reason := Reason}} when ?IS_OUT_OF_MEMORY(Reason), Remedies =/= [] ->
            run(Function, Arguments, Pause, remedy(Reason, Remedies));
        Result ->
            Result
    end.

%% A command for a driver that may block is given to it by another thread. If the driver may refuse the command,
%% the process waits to hear.
-spec confirmed(term()) -> term().
confirmed({submitting, Confirmation, Result}) ->
    case await(Confirmation, time_left()) of
        ok -> Result;
        timeout -> timed_out();
        Refusal -> Refusal
    end;
confirmed(Result) ->
    Result.

%% Tries the first remedy that applies, and gives the rest. After a kernel's fault some drivers answer every call
%% with `out_of_resources'. Polling finds that fault, and the repeated call then reports the lost context.
-spec remedy(atom(), [remedy(), ...]) -> [remedy()].
remedy(out_of_resources, [poll | Rest]) -> _ = opencl_nif:poll_queues(), Rest;
remedy(Reason, [poll | Rest]) -> remedy(Reason, Rest);
remedy(_, [Scope | Rest]) -> opencl_collector:reclaim(Scope), Rest.

%% Calls an entry point that is registered as dirty. The `inline' policy runs it on this scheduler instead.
-spec dirty(atom(), [term()]) -> term().
dirty(Function, Arguments) ->
    case opencl_nif:policy() of
        inline -> run(untagged, [Function, Arguments]);
        _ -> run(Function, Arguments)
    end.

%% Calls an entry point that works on a native thread, and waits for the message with its result.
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

%% An info query, with the answer as the NIF gives it. One that may run the compiler moves to a native thread.
-spec info(atom(), term(), term(), term()) -> {ok, term()} | {error, opencl:error()}.
info(Topic, Handle, Detail, Key) ->
    case run(info, [Topic, Handle, Detail, Key]) of
        miss -> job(program_info, [Topic, Handle, Detail, Key]);
        Result -> Result
    end.

%% Tells the NIF to reply with `{Tag, Ref, Result}'.
-spec address(opencl | cl_event | cl_async, reference()) -> term().
address(Tag, Ref) ->
    {Tag, Ref, #{}}.

%% Waits for an event. It leaves no message in the mailbox, even when it times out.
-spec await(term(), timeout()) -> ok | {ok, binary()} | {error, opencl:error()} | timeout.
await(Event, Timeout) ->
    Ref = make_ref(),
    %% The outcome of a command is final, so there is nothing to remedy.
    case opencl_nif:await_event(Event, address(opencl, Ref), Timeout) of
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

%% Calls `Fun' with one time limit on all its waiting: for room in a queue, for a driver to take a command, and in
%% await/1.
-spec within(term(), fun(() -> Value)) -> Value.
within(infinity, Fun) ->
    Fun();
within(Timeout, Fun) ->
    Deadline = erlang:monotonic_time(microsecond) + 1000 * check_timeout(Timeout),
    opencl_dictionary:with(?DEADLINE, {Deadline, Timeout}, Fun).

%% Waits for an event until the time limit, if there is one.
-spec await(term()) -> ok | {ok, binary()} | {error, opencl:error()}.
await(Event) ->
    case await(Event, time_left()) of
        timeout -> timed_out();
        Result -> Result
    end.

-spec time_left() -> timeout().
time_left() ->
    case get(?DEADLINE) of
        undefined -> infinity;
        {Deadline, _} -> max(0, (Deadline - erlang:monotonic_time(microsecond) + 999) div 1000)
    end.

-spec timed_out() -> {error, opencl:error()}.
timed_out() ->
    {_, Timeout} = get(?DEADLINE),
    opencl_error:result(timeout, "the command did not complete within ~b ms", [Timeout]).

-spec check_timeout(term()) -> timeout().
check_timeout(infinity) -> infinity;
check_timeout(Ms) when is_integer(Ms), Ms >= 0, Ms =< ?LONGEST_TIMEOUT_MS -> Ms;
check_timeout(Other) -> opencl_error:invalid(timeout, "infinity or milliseconds below 2^32", Other).
