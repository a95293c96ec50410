%% @private
%% Runs the checks of opencl:check/1 on each device, and prints the report as it goes.
%%
%% Only a worker's node loads the driver, so a crash or a hang there costs one line of the report.
-module(opencl_check).

-export([run/1]).
-export_type([check/0, outcome/0]).

%% The function runs on the worker with the device's default queue. It can also fail by raising.
-type check() :: {atom(), fun((opencl_queue:t()) -> outcome())}.
-type outcome() :: ok | {measured | skipped | failed, binary()}.
-type verdict() :: passed | skipped | failed | hung.
%% Runs a function on the worker, and kills its node if that takes too long.
-type caller() :: fun((fun(() -> term())) -> opencl:result(term())).

%% After this many hangs on a device, waiting out its other checks would tell nothing new.
-define(MOST_HANGS, 2).
%% Loading every driver can take longer than a short timeout that suits the checks.
-define(LEAST_LISTING_MS, 30000).

-spec run(opencl:options()) -> opencl:result().
run(Options) ->
    Defaults = #{device => undefined, only => undefined, timeout => 120000, checks => []},
    opencl_options:with(Options, Defaults, fun(#{device := Filter, timeout := Timeout} = Given) ->
        _ = opencl_call:check_timeout(Timeout),
        Checks = chosen(Given),
        io:put_chars(opencl_check_report:system()),
        with_worker(fun(Worker) ->
            Devices = devices(caller(Worker, max(Timeout, ?LEAST_LISTING_MS)), Filter),
            conclude(lists:append([check_device(caller(Worker, Timeout), Device, Checks) || Device <- Devices]))
        end)
    end).

-spec caller(pid(), timeout()) -> caller().
caller(Worker, Timeout) ->
    fun(Fun) -> opencl_worker:run(Worker, Fun, [], #{timeout => Timeout, on_timeout => kill}) end.

-spec chosen(map()) -> [check()].
chosen(#{checks := Own, only := Only}) ->
    is_list_of(fun({Name, Fun}) -> is_atom(Name) andalso is_function(Fun, 1); (_) -> false end, Own) orelse
        opencl_error:invalid({term, checks}, "a list of `{Name, Fun}`, where each function takes a queue", Own),
    All = opencl_check_host:checks() ++ opencl_check_arrays:checks() ++ Own ++ opencl_check_timing:checks(),
    Names = [Name || {Name, _} <- All],
    Only =:= undefined orelse Only =/= [] andalso is_list_of(fun(Name) -> lists:keymember(Name, 1, All) end, Only)
        orelse opencl_error:invalid({term, only}, ["a list of some of ", opencl_message:terms(Names)], Only),
    [Check || {Name, _} = Check <- All, Only =:= undefined orelse lists:member(Name, Only)].

-spec is_list_of(fun((term()) -> boolean()), term()) -> boolean().
is_list_of(Test, List) when length(List) >= 0 -> lists:all(Test, List);
is_list_of(_, _) -> false.

%% With one scheduler, any call that holds it shows in the ticker's gap.
-spec with_worker(fun((pid()) -> Result)) -> Result.
with_worker(Fun) ->
    Worker = opencl_error:value(opencl_worker:start_link(#{flags => ["+S", "1"]})),
    try
        Fun(Worker)
    after
        unlink(Worker),
        opencl_worker:stop(Worker)
    end.

%% Prints every device, and gives the filter string and the name of those to check.
-spec devices(caller(), term()) -> [{binary(), binary()}].
devices(Call, Filter) ->
    io:put_chars(["\n", listed(Call(fun opencl:describe_devices/0))]),
    Found = listed(Call(fun() ->
        Devices = case Filter of
            undefined -> opencl_device:list();
            _ -> [opencl_error:value(opencl_device:select(Filter))]
        end,
        [{opencl_device:filter_string(Device), Name} || #{name := Name} = Device <- Devices]
    end)),
    Found =/= [] orelse opencl_error:fail(no_device, "there is no device to check", []),
    Found.

-spec listed(opencl:result(Value)) -> Value.
listed({error, #{reason := Reason, message := Why}}) when Reason =:= worker_lost; Reason =:= timeout ->
    opencl_error:fail(check_failed, "a driver crashed or hung while the devices were listed: ~ts. To find which, set "
                      "OCL_ICD_VENDORS to each file of /etc/OpenCL/vendors in turn", [Why]);
listed(Result) ->
    opencl_error:value(Result).

-spec check_device(caller(), {binary(), binary()}, [check()]) -> [{verdict(), unicode:chardata()}].
check_device(Call, {Filter, Device}, Checks) ->
    io:put_chars(["\nChecking ", Filter, "  ", Device, "\n"]),
    Step = fun({Name, Check}, Earlier) ->
        {Verdict, Detail} = case length([hung || {hung, _} <- Earlier]) < ?MOST_HANGS of
            true -> verdict(Call(fun() -> on_device(Filter, Check) end));
            false -> {skipped, "the device keeps hanging"}
        end,
        io:put_chars(opencl_check_report:line(Name, Verdict, Detail)),
        [{Verdict, [atom_to_list(Name), " on ", Filter]} | Earlier]
    end,
    lists:reverse(lists:foldl(Step, [], Checks)).

-spec on_device(binary(), fun((opencl_queue:t()) -> outcome())) -> outcome().
on_device(Filter, Check) ->
    Queue = opencl_queue:default(opencl_error:value(opencl_device:select(Filter))),
    Outcome = Check(Queue),
    %% A command that the check did not wait for must not fail the next one instead.
    ok = opencl_error:value(opencl_queue:finish(Queue)),
    Outcome.

-spec verdict(opencl:result(term())) -> {verdict(), unicode:chardata()}.
verdict({ok, ok}) -> {passed, ""};
verdict({ok, {measured, Figures}}) when is_binary(Figures) -> {passed, Figures};
verdict({ok, {Verdict, Why}}) when Verdict =:= skipped orelse Verdict =:= failed, is_binary(Why) -> {Verdict, Why};
verdict({ok, Other}) -> {failed, io_lib:format("it gave ~0tP, and not ok", [Other, 12])};
verdict({error, #{reason := unsupported, message := Why}}) -> {skipped, Why};
verdict({error, #{reason := timeout} = Error}) -> {hung, opencl_check_report:error(Error)};
verdict({error, Error}) -> {failed, opencl_check_report:error(Error)}.

-spec conclude([{verdict(), unicode:chardata()}]) -> ok.
conclude(Verdicts) ->
    Those = fun(Kinds) -> [What || {Verdict, What} <- Verdicts, lists:member(Verdict, Kinds)] end,
    Failed = Those([failed, hung]),
    io:format("~n~b passed, ~b failed, ~b skipped~n", [length(L) || L <- [Those([passed]), Failed, Those([skipped])]]),
    Failed =:= [] orelse opencl_error:fail(check_failed, "these checks failed: ~ts", [lists:join(", ", Failed)]),
    ok.
