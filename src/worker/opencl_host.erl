%% @private
%% What runs on a worker's node: its jobs, and a table of the values that they keep.
-module(opencl_host).

-export([boot/2, open/1, run/5, cancel/2]).

%% How long a cancellation waits for a job that it may have overtaken.
-define(OVERTAKEN_MS, 60000).

-spec boot([{atom(), term()}], [atom()]) -> string().
boot(Settings, Applications) ->
    %% Elixir sets the options of its terminal, which must not be the caller's.
    group_leader(whereis(user), self()),
    ok = application:set_env([{cl, Settings}], [{persistent, true}]),
    _ = [{ok, _} = application:ensure_all_started(Application) || Application <- Applications],
    os:getpid().

%% The table lasts as long as `Worker', or else as the node. It goes with its keeper.
-spec open(pid() | none) -> {ets:tid(), Keeper :: pid()}.
open(Worker) ->
    Table = ets:new(?MODULE, [public]),
    Keeper = spawn(fun() -> keep(Table, Worker =:= none orelse monitor(process, Worker)) end),
    true = ets:give_away(Table, Keeper, none),
    {Table, Keeper}.

-spec keep(ets:tid(), reference() | true) -> ok.
keep(Table, Monitor) ->
    receive
        {'DOWN', Monitor, _, _, _} -> _ = [exit(Job, kill) || [Job] <- ets:match(Table, {{job, '_'}, '$1'})], ok;
        {forget, Id} -> ets:delete(Table, {cancelled, Id}), keep(Table, Monitor);
        _ -> keep(Table, Monitor)
    end.

%% In a process of its own, so that nothing that the function does to its process goes unanswered.
-spec run(ets:tid(), pos_integer(), give | keep, function(), [term()]) -> opencl:result(term()).
run(Table, Id, Mode, Fun, Arguments) ->
    {Caller, Tag} = {self(), make_ref()},
    {Job, Monitor} = spawn_monitor(fun() -> Caller ! {Tag, job(Table, Id, Mode, Fun, Arguments)} end),
    Result = receive
        {Tag, Outcome} -> demonitor(Monitor, [flush]), Outcome;
        {'DOWN', Monitor, _, _, Reason} -> raised(exit, Reason, [])
    end,
    true = ets:delete_object(Table, {{job, Id}, Job}),
    Result.

-spec job(ets:tid(), pos_integer(), give | keep, function(), [term()]) -> opencl:result(term()).
job(Table, Id, Mode, Fun, Arguments) ->
    %% This and cancel/2 each announce themselves before they look for the other.
    true = ets:insert(Table, {{job, Id}, self()}),
    try
        ets:member(Table, {cancelled, Id}) andalso exit(cancelled),
        Value = apply(Fun, opencl_terms:map_refs(fun(Ref) -> kept(Table, Ref) end, Arguments)),
        case Mode of
            keep -> true = ets:insert(Table, {{value, Id}, Value}), {ok, kept};
            give -> opencl_terms:check_no_handles(result, Value), {ok, Value}
        end
    catch
        _:{opencl, #{reason := _, message := _} = Error} -> {error, Error};
        error:#{'__struct__' := 'Elixir.OpenCL.Error'} = Error ->
            Fields = maps:without(['__struct__', '__exception__'], Error),
            {error, maps:filter(fun(_, Field) -> Field =/= nil end, Fields)};
        Class:Reason:Stack -> raised(Class, Reason, lists:takewhile(fun(At) -> element(1, At) =/= ?MODULE end, Stack))
    end.

-spec kept(ets:tid(), opencl_worker:ref()) -> term().
kept(Table, #{id := Id}) ->
    case ets:lookup(Table, {value, Id}) of
        [{_, Value}] -> Value;
        [] -> opencl_error:fail(released, "the reference has been released, or its owner has exited", [])
    end.

-spec raised(error | exit | throw, term(), erlang:stacktrace()) -> {error, opencl:error()}.
raised(Class, Reason, Stack) ->
    Text = erl_error:format_exception(Class, Reason, Stack, #{}),
    {error, #{reason => raised, cause => {Class, Reason, Stack},
              message => unicode:characters_to_binary(["on the worker, ", Text])}}.

%% Stops a job, and frees what it kept.
-spec cancel(ets:tid(), pos_integer()) -> ok.
cancel(Table, Id) ->
    case ets:info(Table, owner) of
        undefined -> ok;
        Keeper -> ets:take(Table, {value, Id}) =:= [] andalso stop(Table, Keeper, Id), ok
    end.

-spec stop(ets:tid(), pid(), pos_integer()) -> true.
stop(Table, Keeper, Id) ->
    true = ets:insert(Table, {{cancelled, Id}}),
    _ = erlang:send_after(?OVERTAKEN_MS, Keeper, {forget, Id}),
    _ = [begin Monitor = monitor(process, Job), exit(Job, kill), receive {'DOWN', Monitor, _, _, _} -> ok end end
         || {_, Job} <- ets:lookup(Table, {job, Id})],
    ets:delete(Table, {value, Id}).
