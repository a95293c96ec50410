%% @private
%% One call of a function on a worker, from the caller's side.
-module(opencl_job).

-export([defaults/0, check/1, run/5, release/1]).

-define(REF, 'Elixir.OpenCL.Worker.Ref').

-spec defaults() -> map().
defaults() -> #{timeout => infinity, on_timeout => cancel}.

-spec check(map()) -> ok.
check(#{timeout := Timeout} = Options) ->
    _ = opencl_call:check_timeout(Timeout),
    opencl_options:choice(on_timeout, Options, [{cancel, ok}, {kill, ok}]).

%% The job is stopped if the caller exits, and what it keeps is freed when the option `owner' does.
-spec run(term(), give | keep, term(), term(), map()) -> opencl:result(term()) | {unstarted, opencl:error()}.
run(Worker, Mode, Fun, Arguments, #{owner := Owner, timeout := Timeout} = Options) ->
    check(Options),
    is_pid(Owner) orelse opencl_error:invalid({term, owner}, "a pid", Owner),
    check_call(Fun, Arguments),
    Deadline = case Timeout of infinity -> infinity; _ -> erlang:monotonic_time(millisecond) + Timeout end,
    Id = erlang:unique_integer([positive]),
    case ask(Worker, {lease, Id, self()}, Timeout) of
        {ok, {Server, Session}} -> leased({Server, Id, Session}, Mode, Fun, Arguments, Options#{deadline => Deadline});
        {error, #{reason := timeout}} = Late -> gen_server:cast(Worker, {finish, Id}), Late;
        {error, Error} -> {unstarted, Error}
    end.

-spec leased(tuple(), give | keep, function(), [term()], map()) -> opencl:result(term()).
leased({Server, Id, #{id := Life} = Session}, Mode, Fun, Arguments, #{owner := Owner, deadline := Deadline} = Options) ->
    Outcome = until(Deadline, fun() ->
        opencl_error:catching(fun() ->
            _ = opencl_terms:map_refs(fun(Ref) -> check_ref(Ref, Server, Life) end, Arguments),
            perform(Server, Session, Id, Mode, Fun, Arguments)
        end)
    end),
    case Outcome of
        {ok, kept} when Mode =:= keep ->
            Owner =:= self() orelse gen_server:cast(Server, {give, Id, Owner}),
            {ok, #{'__struct__' => ?REF, worker => Server, life => Life, id => Id}};
        lost ->
            {error, case ask(Server, {why_lost, Life}, infinity) of {error, _} -> stopped(); Why -> Why end};
        timeout ->
            time_out(Server, Life, Id, Options);
        _ ->
            gen_server:cast(Server, {finish, Id}),
            _ = [opencl_code:explain(Cause) || {error, #{reason := raised, cause := Cause}} <- [Outcome]],
            Outcome
    end.

-spec check_call(term(), term()) -> ok.
check_call(Fun, Arguments) when is_function(Fun, length(Arguments)) ->
    opencl_terms:check_no_handles(arguments, {Fun, Arguments}),
    Visit = fun
        (#{'__struct__' := ?REF}, ok) ->
            opencl_error:fail(invalid_argument, "the function captures a reference; give that as an argument", []);
        (_, ok) ->
            ok
    end,
    opencl_terms:fold(Visit, ok, Fun);
check_call(Fun, Arguments) when is_function(Fun), length(Arguments) >= 0 ->
    opencl_error:fail(invalid_argument, "the function takes ~b arguments, but is given ~b; options come after the list "
                      "of arguments", [element(2, erlang:fun_info(Fun, arity)), length(Arguments)]);
check_call(Fun, Arguments) when is_function(Fun) ->
    opencl_error:invalid("the arguments", "a list", Arguments, "write `[]` for none, and options after that");
check_call(Other, _) ->
    opencl_error:invalid("the function", "a function", Other, "it follows the worker").

-spec check_ref(opencl_worker:ref(), pid(), pos_integer()) -> ok.
check_ref(#{worker := Server, life := Life, id := _}, Server, Life) ->
    ok;
check_ref(#{worker := Server}, Server, _) ->
    opencl_error:fail(stale_reference, "the reference is from before the worker's node was lost; make it again", []);
check_ref(_, _, _) ->
    opencl_error:fail(stale_reference, "the reference is another worker's, or from before this one was started", []).

-spec ask(term(), term(), timeout()) -> term().
ask(Worker, Request, Timeout) ->
    try gen_server:call(Worker, Request, Timeout)
    catch
        exit:{timeout, _} -> {error, #{reason => timeout, message => <<"the worker was not ready in time">>}};
        exit:{{Bad, _}, _} when Bad =:= function_clause; Bad =:= badarg ->
            opencl_error:invalid_result("the worker", "a pid or a name", Worker);
        exit:_ ->
            opencl_error:result(worker_unavailable, "no such worker is running: ~p; start one with "
                                "`opencl_worker:start_link/1`", [Worker])
    end.

-spec stopped() -> opencl:error().
stopped() -> #{reason => worker_lost, message => <<"the worker stopped during the call">>}.

-spec perform(pid(), opencl_worker_server:session(), pos_integer(), give | keep, function(), [term()]) ->
    opencl:result(term()) | lost.
perform(Server, #{id := Life, link := Link, table := Table, versions := Known}, Id, Mode, Fun, Arguments) ->
    try
        New = opencl_code:ship(Link, opencl_code:modules_in({Fun, Arguments}), Known),
        map_size(New) > 0 andalso gen_server:cast(Server, {shipped, Life, New}),
        opencl_link:call(Link, opencl_host, run, [Table, Id, Mode, Fun, Arguments])
    catch
        exit:lost -> lost;
        %% The table has gone with its worker.
        error:{exception, badarg, _} -> lost
    end.

%% In a process of its own: even sending can block, and the answer's file must be removed whatever becomes of the caller.
-spec until(integer() | infinity, fun(() -> Outcome)) -> Outcome | timeout.
until(Deadline, Fun) ->
    Alias = alias([reply]),
    {_, Monitor} = spawn_monitor(fun() -> Alias ! {Alias, Fun()} end),
    Left = case Deadline of infinity -> infinity; _ -> max(0, Deadline - erlang:monotonic_time(millisecond)) end,
    receive
        {Alias, Outcome} -> demonitor(Monitor, [flush]), Outcome;
        {'DOWN', Monitor, _, _, Reason} -> unalias(Alias), exit(Reason)
    after Left ->
        demonitor(Monitor, [flush]),
        unalias(Alias),
        receive {Alias, Outcome} -> Outcome after 0 -> timeout end
    end.

-spec time_out(pid(), pos_integer(), pos_integer(), map()) -> no_return().
time_out(Server, Life, _, #{on_timeout := kill, timeout := Timeout}) ->
    _ = ask(Server, {kill, Life}, infinity),
    opencl_error:fail(timeout, "the function did not return within ~b ms, so the worker's node was killed", [Timeout]);
time_out(Server, _, Id, #{timeout := Timeout}) ->
    gen_server:cast(Server, {cancel, Id}),
    opencl_error:fail(timeout, "the function did not return within ~b ms, and was stopped; its kernels run on, unless "
                      "the option on_timeout has the node killed", [Timeout]).

-spec release(term()) -> opencl:result().
release(#{'__struct__' := ?REF, worker := Server, id := Id}) when is_pid(Server) ->
    gen_server:cast(Server, {cancel, Id});
release(Other) ->
    opencl_error:invalid_result("the reference", "one from keep", Other).
