%% @doc Prints and exports the report of {@link opencl:profile/2}: what a function's kernels and transfers cost on their
%% devices. Times are in nanoseconds, sizes in bytes and bandwidths in bytes a second.
%%
%% The examples of this module use this report:
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% {_, Report} = opencl:profile(fun() -> opencl_array:to_list(opencl_array:add(X, 10)) end),
%% maps:with([kernels, transfers], Report).
%% %=> #{kernels := [#{name := <<"add">>, calls := 1}], transfers := [#{bytes := 12}]}
%% '''
-module(opencl_profile).

-export([format/1, to_chrome_trace/1]).
-export_type([t/0, row/0]).

-type t() :: #{time := non_neg_integer(), compile_time := non_neg_integer(), peak_memory := non_neg_integer(),
               kernels := [row()], transfers := [row()], left_out := non_neg_integer(),
               unmeasured := non_neg_integer(), untraced := non_neg_integer(), trace := binary(), atom() => term()}.
%% What a profile measured. `time' runs until the last command has ended, and the rows have the longest first.
%%
%% `left_out' counts the commands of other processes, `unmeasured' those that failed or got no times, and `untraced'
%% those that the trace has no room for.

-type row() :: #{name := binary(), file := binary() | undefined, line := non_neg_integer() | undefined,
                 device := binary(), calls := non_neg_integer(), time := non_neg_integer(),
                 bytes := non_neg_integer(), bandwidth := float() | undefined}.
%% The totals of one kernel, or of one kind of transfer, from one line on one device.

%% @doc Lays a report out as a table, to print.
%%
%% ```
%% io:put_chars([opencl_profile:format(Report), "\n"]).
%% %=> ok
%% '''
-spec format(t()) -> binary().
format(#{time := Time, compile_time := Compiling, peak_memory := Peak, kernels := Kernels, transfers := Transfers,
         left_out := _, unmeasured := _, untraced := _} = Report)
  when is_integer(Time), is_integer(Compiling), is_integer(Peak), is_list(Kernels), is_list(Transfers) ->
    Total = fun(Rows) -> duration(lists:sum([Own || #{time := Own} <- Rows])) end,
    Summary = io_lib:format("~ts in all: kernels ~ts, transfers ~ts, compiling ~ts; peak memory ~ts",
                            [duration(Time), Total(Kernels), Total(Transfers), duration(Compiling), size_of(Peak)]),
    HasDevices = length(lists:usort([Device || #{device := Device} <- Kernels ++ Transfers])) > 1,
    Tables = [[heading(Title, HasDevices) | [cells(Row, HasDevices) || Row <- Rows]]
              || {Title, [_ | _] = Rows} <- [{"kernel", Kernels}, {"transfer", Transfers}]],
    Widths = widths(lists:append(Tables)),
    Parts = [[Summary] | [[line(Cells, Widths) || Cells <- Table] || Table <- Tables]] ++ [notes(Report)],
    unicode:characters_to_binary(lists:join("\n\n", [lists:join("\n", Lines) || [_ | _] = Lines <- Parts]));
format(Other) ->
    refuse(Other).

%% @doc Returns a report as JSON in the Chrome trace format, which <a href="https://ui.perfetto.dev">Perfetto</a> opens.
%%
%% ```
%% opencl_profile:to_chrome_trace(Report).
%% %=> <<"{\"traceEvents\":", _/binary>>
%% '''
-spec to_chrome_trace(t()) -> binary().
to_chrome_trace(#{trace := Trace}) when is_binary(Trace) -> Trace;
to_chrome_trace(Other) -> refuse(Other).

-spec refuse(term()) -> no_return().
refuse(Term) -> opencl_error:raise_invalid("the report", "the second element of what profile gives", Term).

%% The name comes last, since a fused kernel's can be long.
-spec heading(string(), boolean()) -> [unicode:chardata()].
heading(Title, HasDevices) -> ["time", "calls", "bytes", "bandwidth", "line"] ++ ["device" || HasDevices] ++ [Title].

-spec cells(row(), boolean()) -> [unicode:chardata()].
cells(#{name := Name, device := Device, calls := Calls, time := Time, bytes := Bytes, bandwidth := Bandwidth} = Row,
      HasDevices) ->
    Place = case Row of
        #{file := File, line := Line} when is_binary(File) -> [relative(File), ":", integer_to_list(Line)];
        _ -> "-"
    end,
    Rate = if is_float(Bandwidth) -> [size_of(Bandwidth), "/s"]; true -> "-" end,
    [duration(Time), integer_to_list(Calls), size_of(Bytes), Rate, Place] ++ [Device || HasDevices] ++ [Name].

-spec relative(binary()) -> unicode:chardata().
relative(File) ->
    case file:get_cwd() of
        {ok, Folder} -> case string:prefix(File, Folder ++ "/") of nomatch -> File; Rest -> Rest end;
        {error, _} -> File
    end.

-spec widths([[unicode:chardata()]]) -> [non_neg_integer()].
widths([]) -> [];
widths([[_] | _]) -> [0];
widths(Rows) -> [lists:max([string:length(Cell) || [Cell | _] <- Rows]) | widths([Rest || [_ | Rest] <- Rows])].

%% The four numbers are set to the right.
-spec line([unicode:chardata()], [non_neg_integer()]) -> unicode:chardata().
line(Cells, Widths) ->
    lists:join("  ", [string:pad(Cell, Width, if Column =< 4 -> leading; true -> trailing end)
                      || {Column, {Cell, Width}} <- lists:enumerate(lists:zip(Cells, Widths))]).

-spec notes(t()) -> [unicode:chardata()].
notes(Report) ->
    [[Text, ": ", integer_to_list(Count)]
     || {Key, Text} <- [{left_out, "commands of other processes, left out (see the option processes)"},
                        {unmeasured, "commands that failed, still wait, or got no times from the driver"},
                        {untraced, "commands that are counted, but not in the trace"}],
        Count <- [map_get(Key, Report)], Count > 0].

-spec duration(non_neg_integer()) -> unicode:chardata().
duration(Nanoseconds) -> scaled(Nanoseconds, ["ns", "us", "ms", "s"]).

-spec size_of(number()) -> unicode:chardata().
size_of(Bytes) -> scaled(Bytes, ["B", "kB", "MB", "GB", "TB"]).

%% Three digits, in the largest unit that fits.
-spec scaled(number(), [string(), ...]) -> unicode:chardata().
scaled(Value, [_ | [_ | _] = Larger]) when Value >= 999.5 -> scaled(Value / 1000, Larger);
scaled(Value, [Unit | _]) when is_integer(Value); Value >= 99.95 -> [integer_to_list(round(Value)), " ", Unit];
scaled(Value, [Unit | _]) -> [float_to_list(Value, [{decimals, if Value >= 9.995 -> 1; true -> 2 end}]), " ", Unit].
