%% @doc Measures what a call into the NIF costs on this node, with and without a dirty scheduler.
%%
%% It needs no OpenCL driver. It keeps the node's schedulers busy while it runs, which by default is about five seconds.
%%
%% ```
%% {ok, Report} = opencl_bench:noops(#{time => 10, warmup => 0}),
%% io:put_chars(opencl_bench:format(Report)).
%% %=> ok
%% '''
-module(opencl_bench).

-export([noops/0, noops/1, format/1]).
-export_type([report/0, row/0]).

-type row() :: #{call := atom(), processes := pos_integer(), median_ns := float(), p99_ns := float(),
                 ratio := float(), calls_per_second := float()}.
%% The timing of one call from so many processes at once. `ratio' is its median over that of the first call, for the
%% same number of processes.

-type report() :: #{rows := [row()], vm := #{atom() => term()}, hop_ns => float()}.
%% What {@link noops/1} measured, and in `vm' the settings that bear on it. `hop_ns' is what a dirty scheduler adds to a
%% call from the fewest processes.

%% A sample is a batch of calls about this long, so that reading the clock does not count.
-define(SAMPLE_NS, 2000).
%% How many times the hop a call must take for the hop to be a tenth of it or less.
-define(PAYS, 10).

%% @equiv noops(#{})
-spec noops() -> opencl:result(report()).
noops() -> noops(#{}).

%% @doc Times a plain function call and the three noops of {@link opencl}.
%%
%% Options:
%% <ul>
%% <li>`processes': a list of how many call at once, by default 1 and eight for each scheduler.</li>
%% <li>`time', `warmup': milliseconds for each row, by default 500 and 100.</li>
%% <li>`progress': a function that is given each row's call and processes before it is measured.</li>
%% <li>`calls': a list of other `{Name, Fun}' to time in place of the usual four.</li>
%% </ul>
%%
%% ```
%% {ok, #{rows := Rows}} = opencl_bench:noops(#{processes => [1], time => 10, warmup => 0}),
%% [Call || #{call := Call} <- Rows].
%% %=> [plain, noop, dynamic_noop, dirty_noop]
%% '''
-spec noops(opencl:options()) -> opencl:result(report()).
noops(Options) ->
    Calls = [{plain, fun() -> ok end}, {noop, fun opencl:noop/0}, {dynamic_noop, fun opencl:dynamic_noop/0},
             {dirty_noop, fun opencl:dirty_noop/0}],
    Defaults = #{processes => [1, 8 * erlang:system_info(schedulers_online)], time => 500, warmup => 100,
                 progress => fun(_, _) -> ok end, calls => Calls},
    opencl_options:with(Options, Defaults, fun(Given) ->
        maps:foreach(fun check/2, Given),
        Rows = lists:append([rows(Processes, Given) || Processes <- map_get(processes, Given)]),
        {ok, with_hop(#{rows => Rows, vm => vm()})}
    end).

-spec check(atom(), term()) -> true.
check(Key, Value) ->
    Each = fun(Test) -> fun(List) -> length(List) > 0 andalso lists:all(Test, List) end end,
    Between = fun(Least, Most) -> fun(N) -> is_integer(N) andalso N >= Least andalso N =< Most end end,
    {Expected, Test} = case Key of
        processes -> {"a list of counts from 1 to 100000", Each(Between(1, 100000))};
        time -> {"milliseconds from 1 to 60000", Between(1, 60000)};
        warmup -> {"milliseconds from 0 to 60000", Between(0, 60000)};
        progress -> {"a function of two arguments", fun(Fun) -> is_function(Fun, 2) end};
        calls -> {"a list of {Name, Fun}", Each(fun({Name, Fun}) -> is_atom(Name) andalso is_function(Fun, 0) end)}
    end,
    (try Test(Value) catch error:_ -> false end) orelse opencl_error:invalid(Key, Expected, Value).

-spec rows(pos_integer(), map()) -> [row()].
rows(Processes, #{calls := Calls} = Options) ->
    [#{median_ns := Base} | _] = Rows = [row(Call, Processes, Options) || Call <- Calls],
    [Row#{ratio => Median / Base} || #{median_ns := Median} = Row <- Rows].

-spec row({atom(), fun()}, pos_integer(), map()) -> map().
row({Name, Fun}, Processes, #{time := Time, warmup := Warmup, progress := Progress}) ->
    Progress(Name, Processes),
    _ = sample_from(Processes, Fun, 1, Warmup),
    Batch = batch_size(Fun, 1),
    Began = now_ns(),
    Samples = sample_from(Processes, Fun, Batch, Time),
    Took = now_ns() - Began,
    Sorted = list_to_tuple(lists:sort(Samples)),
    Quantile = fun(Q) -> max(1, element(max(1, ceil(Q * tuple_size(Sorted))), Sorted)) / Batch end,
    #{call => Name, processes => Processes, median_ns => Quantile(0.5), p99_ns => Quantile(0.99),
      calls_per_second => tuple_size(Sorted) * Batch * 1.0e9 / Took}.

-spec batch_size(fun(), pos_integer()) -> pos_integer().
batch_size(Fun, Batch) ->
    case lists:min([time_batch(Fun, Batch) || _ <- lists:seq(1, 5)]) of
        Ns when Ns < ?SAMPLE_NS -> batch_size(Fun, 2 * Batch);
        _ -> Batch
    end.

-spec sample_from(pos_integer(), fun(), pos_integer(), non_neg_integer()) -> [integer()].
sample_from(Processes, Fun, Batch, Ms) ->
    {Caller, Ref, Deadline} = {self(), make_ref(), now_ns() + Ms * 1000000},
    Sample = fun() ->
        Caller ! {Ref, sample(Fun, Batch, Deadline, [])},
        unlink(Caller)
    end,
    Pids = [spawn_link(Sample) || _ <- lists:seq(1, Processes)],
    lists:append([receive {Ref, Samples} -> Samples end || _ <- Pids]).

-spec sample(fun(), pos_integer(), integer(), [integer()]) -> [integer()].
sample(Fun, Batch, Deadline, Earlier) ->
    %% A batch then begins with a whole time slice, and does not include other processes' turns.
    erlang:yield(),
    Samples = [time_batch(Fun, Batch) | Earlier],
    case now_ns() < Deadline of
        true -> sample(Fun, Batch, Deadline, Samples);
        false -> Samples
    end.

-spec time_batch(fun(), pos_integer()) -> integer().
time_batch(Fun, Batch) ->
    Began = os:perf_counter(nanosecond),
    repeat(Fun, Batch),
    os:perf_counter(nanosecond) - Began.

-spec repeat(fun(), non_neg_integer()) -> ok.
repeat(_, 0) -> ok;
repeat(Fun, Times) -> Fun(), repeat(Fun, Times - 1).

-spec now_ns() -> integer().
now_ns() -> erlang:monotonic_time(nanosecond).

-spec with_hop(report()) -> report().
with_hop(#{rows := Rows} = Report) ->
    Fewest = lists:min([Processes || #{processes := Processes} <- Rows]),
    case maps:from_list([{Call, Ns} || #{call := Call, processes := P, median_ns := Ns} <- Rows, P =:= Fewest]) of
        #{noop := Inline, dirty_noop := Dirty} -> Report#{hop_ns => Dirty - Inline};
        _ -> Report
    end.

-spec vm() -> #{atom() => term()}.
vm() ->
    Flags = busy_wait_flags(erlang:system_info(emu_args)),
    #{otp => list_to_binary(erlang:system_info(otp_release)),
      flavor => erlang:system_info(emu_flavor),
      schedulers => erlang:system_info(schedulers_online),
      dirty_cpu_schedulers => erlang:system_info(dirty_cpu_schedulers_online),
      sbwt => maps:get("-sbwt", Flags, <<"default">>),
      sbwtdcpu => maps:get("-sbwtdcpu", Flags, <<"default">>),
      sbwtdio => maps:get("-sbwtdio", Flags, <<"default">>)}.

-spec busy_wait_flags([string()]) -> #{string() => binary()}.
busy_wait_flags(["-sbwt" ++ _ = Flag, Value | Rest]) -> maps:merge(#{Flag => list_to_binary(Value)}, busy_wait_flags(Rest));
busy_wait_flags([_ | Rest]) -> busy_wait_flags(Rest);
busy_wait_flags([]) -> #{}.

%% @doc Lays a report out as a table, to print.
%%
%% ```
%% {ok, Report} = opencl_bench:noops(#{processes => [1], time => 10, warmup => 0}),
%% opencl_bench:format(Report).
%% %=> <<"OTP ", _/binary>>
%% '''
-spec format(report()) -> binary().
format(#{rows := Rows, vm := VM} = Report) ->
    Fields = [otp, flavor, schedulers, dirty_cpu_schedulers, sbwt, sbwtdcpu, sbwtdio],
    unicode:characters_to_binary([
        io_lib:format("OTP ~s (~s), ~b schedulers, ~b dirty CPU; +sbwt ~s, +sbwtdcpu ~s, +sbwtdio ~s~n~n",
                      [map_get(Field, VM) || Field <- Fields]),
        io_lib:format("~-14s ~9s ~11s ~11s ~9s ~12s~n", ["call", "processes", "median", "p99", "ratio", "calls/s"]),
        [format_row(Row) || Row <- Rows],
        [io_lib:format("~nA dirty hop adds ~ts here, so it pays for calls of about ~ts and longer, where it is "
                       "a tenth or less.~n", [duration(Hop), duration(?PAYS * Hop)]) || #{hop_ns := Hop} <- [Report]]
    ]).

-spec format_row(row()) -> unicode:chardata().
format_row(#{call := Call, processes := Processes, median_ns := Median, p99_ns := P99, ratio := Ratio} = Row) ->
    io_lib:format("~-14ts ~9b ~11ts ~11ts ~8.1fx ~12b~n",
                  [Call, Processes, duration(Median), duration(P99), Ratio, round(map_get(calls_per_second, Row))]).

-spec duration(float()) -> string().
duration(Ns) when Ns >= 1.0e6 -> float_to_list(Ns / 1.0e6, [{decimals, 1}]) ++ " ms";
duration(Ns) when Ns >= 1.0e3 -> float_to_list(Ns / 1.0e3, [{decimals, 1}]) ++ " us";
duration(Ns) -> float_to_list(Ns, [{decimals, 1}]) ++ " ns".
