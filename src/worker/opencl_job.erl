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

%% The job is stopped, and what it keeps is freed, when the option `owner' exits.
-spec run(term(), give | keep, term(), term(), map()) -> opencl:result(term()) | {unstarted, opencl:error()}.
run(Worker, Mode, Fun, Arguments, #{owner := Owner} = Options) ->
    check(Options),
    is_pid(Owner) orelse opencl_error:invalid(owner, "a pid", Owner),
    check_call(Fun, Arguments),
    case ask(Worker, {lease, Owner}) of
        {ok, Lease} -> leased(Lease, Mode, Fun, Arguments, Options);
        {error, Error} -> {unstarted, Error}
    end.

-spec leased(tuple(), give | keep, function(), [term()], map()) -> opencl:result(term()).
leased({Server, Id, #{id := Life} = Session}, Mode, Fun, Arguments, Options) ->
    Outcome = try
        _ = opencl_terms:map_refs(fun(Ref) -> check_ref(Ref, Server, Life) end, Arguments),
        within(Options, fun() -> perform(Server, Session, Id, Mode, Fun, Arguments) end)
    catch throw:{opencl, Refusal} -> {error, Refusal}
    end,
    case Outcome of
        {ok, kept} when Mode =:= keep -> {ok, #{'__struct__' => ?REF, worker => Server, life => Life, id => Id}};
        lost -> {error, case ask(Server, {why_lost, Life}) of {error, _} -> stopped(); Why -> Why end};
        timeout -> time_out(Server, Life, Id, Options);
        _ -> gen_server:cast(Server, {finish, Id}), explain(Outcome)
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
    opencl_error:invalid("the arguments", "a list", Arguments);
check_call(Other, _) ->
    opencl_error:invalid("the function", "a function", Other).

-spec check_ref(opencl_worker:ref(), pid(), pos_integer()) -> ok.
check_ref(#{worker := Server, life := Life, id := _}, Server, Life) ->
    ok;
check_ref(#{worker := Server}, Server, _) ->
    opencl_error:fail(stale_reference, "the reference is from before the worker's node was lost; make it again", []);
check_ref(_, _, _) ->
    opencl_error:fail(stale_reference, "the reference is another worker's, or from before this one was started", []).

-spec ask(term(), term()) -> term().
ask(Worker, Request) ->
    try gen_server:call(Worker, Request, infinity)
    catch
        exit:{{Bad, _}, _} when Bad =:= function_clause; Bad =:= badarg ->
            opencl_error:refusal("the worker", "a pid or a name", Worker);
        exit:_ -> {error, #{reason => worker_unavailable, message => <<"no such worker is running">>}}
    end.

-spec stopped() -> opencl:error().
stopped() -> #{reason => worker_lost, message => <<"the worker stopped during the call">>}.

-spec perform(pid(), opencl_worker_server:session(), pos_integer(), give | keep, function(), [term()]) ->
    opencl:result(term()) | lost.
perform(Server, #{id := Life, link := Link, table := Table, versions := Known}, Id, Mode, Fun, Arguments) ->
    try
        New = opencl_code:ship(Link, opencl_code:modules_in({Fun, Arguments}) ++ opencl_code:changed(Known), Known),
        map_size(New) > 0 andalso gen_server:cast(Server, {shipped, Life, New}),
        opencl_link:call(Link, opencl_host, run, [Table, Id, Mode, Fun, Arguments])
    catch
        exit:lost -> lost;
        %% The table has gone with its worker.
        error:{exception, badarg, _} -> lost
    end.

%% Even sending can block, if the node has stopped reading, so a process of its own does all of it.
-spec within(map(), fun(() -> Outcome)) -> Outcome | timeout.
within(#{timeout := infinity}, Fun) ->
    Fun();
within(#{timeout := Timeout}, Fun) ->
    Alias = alias([reply]),
    {_, Monitor} = spawn_monitor(fun() -> Alias ! {Alias, Fun()} end),
    receive
        {Alias, Outcome} -> demonitor(Monitor, [flush]), Outcome;
        {'DOWN', Monitor, _, _, Reason} -> unalias(Alias), exit(Reason)
    after Timeout ->
        %% It is left to finish, so that it removes any file that the answer comes in.
        demonitor(Monitor, [flush]),
        unalias(Alias),
        receive {Alias, Outcome} -> Outcome after 0 -> timeout end
    end.

-spec time_out(pid(), pos_integer(), pos_integer(), map()) -> no_return().
time_out(Server, Life, _, #{on_timeout := kill, timeout := Timeout}) ->
    _ = ask(Server, {kill, Life}),
    opencl_error:fail(timeout, "the function did not return within ~b ms, so the worker's node was killed", [Timeout]);
time_out(Server, _, Id, #{timeout := Timeout}) ->
    gen_server:cast(Server, {cancel, Id}),
    opencl_error:fail(timeout, "the function did not return within ~b ms, and was stopped; only on_timeout as kill "
                      "stops its kernels too", [Timeout]).

-spec explain(opencl:result(term())) -> opencl:result(term()).
explain({error, #{reason := raised, cause := Cause}} = Error) ->
    case opencl_code:advice(Cause) of
        {ok, Advice} -> opencl_error:fail(missing_code, "~ts", [Advice]);
        none -> Error
    end;
explain(Result) ->
    Result.

-spec release(term()) -> opencl:result().
release(#{'__struct__' := ?REF, worker := Server, id := Id}) when is_pid(Server) ->
    gen_server:cast(Server, {cancel, Id});
release(Other) ->
    opencl_error:refusal("the reference", "one from keep", Other).
