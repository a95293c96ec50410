%% @private
%% Runs a function under a profile, and makes the report. It raises its errors.
-module(opencl_profiler).

-export([run/2]).

%% How long it looks for the end of the commands without sleeping, since the shortest sleep would dwarf a short run.
-define(EAGER_US, 2000).

-spec run(term(), term()) -> {term(), opencl_profile:t()}.
run(Fun, Options) ->
    Owner = opencl_error:raising(fun() ->
        is_function(Fun, 0) orelse opencl_error:invalid("what is profiled", "a function of no arguments", Fun),
        opencl_config:load(),
        Given = opencl_options:parse(Options, #{processes => own}),
        opencl_options:choice(processes, Given, [{own, self()}, {all, all}])
    end),
    opencl_call_site:with_deep_stacks(fun() ->
        %% Before the trace's own clock starts, so that the report's time covers the trace.
        Began = erlang:monotonic_time(nanosecond),
        {ok, Profile} = opencl_nif:begin_profile(Owner),
        try
            Result = Fun(),
            await(Profile, erlang:monotonic_time(microsecond) + ?EAGER_US),
            {Result, report(Profile, erlang:monotonic_time(nanosecond) - Began)}
        after
            opencl_nif:release(Profile)
        end
    end).

%% It asks no queue for a marker, which would take the errors that are kept for the caller's own next wait.
-spec await(opencl_handle:native(), integer()) -> ok.
await(Profile, EagerUntil) ->
    case opencl_nif:stop_profile(Profile) of
        pending ->
            erlang:monotonic_time(microsecond) > EagerUntil andalso timer:sleep(1),
            %% By itself the tracker notices the end of a command that nobody waits for only milliseconds later.
            _ = opencl_nif:poll_queues(),
            await(Profile, EagerUntil);
        ok ->
            ok
    end.

-spec report(opencl_handle:native(), non_neg_integer()) -> opencl_profile:t().
report(Profile, Time) ->
    {ok, #{kernels := Kernels, transfers := Transfers} = Report} = opencl_call:dirty(report_profile, [Profile]),
    Report#{time => Time, kernels := rows(Kernels), transfers := rows(Transfers)}.

-spec rows([map()]) -> [opencl_profile:row()].
rows(Rows) ->
    lists:sort(fun(#{time := A}, #{time := B}) -> A >= B end,
               [Row#{bandwidth => if Time > 0 -> Bytes * 1.0e9 / Time; true -> undefined end}
                || #{bytes := Bytes, time := Time} = Row <- Rows]).
