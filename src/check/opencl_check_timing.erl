%% @private
%% The check's measurements. Each fails on a wrong result, and never on its figure.
-module(opencl_check_timing).

-export([checks/0]).

-import(opencl_check_values, [bytes/1, kernel/3, same/3]).
-import(opencl_error, [value/1]).

-define(LAUNCHES, 501).
-define(TRANSFER_BYTES, 64 * 1024 * 1024).
%% Each long kernel takes one to two times this: far above a tick, and far below a display's watchdog.
-define(LONG_KERNEL_US, 50000).
-define(STEPS, 4096).

-spec checks() -> [opencl_check:check()].
checks() -> [{latency, fun latency/1}, {bandwidth, fun bandwidth/1}, {ticker, fun ticker/1}].

-spec latency(opencl_queue:t()) -> opencl_check:outcome().
latency(Queue) ->
    Count = kernel(Queue, count, "kernel void count(global uint *x) { x[0] += 1; }"),
    X = value(opencl_buffer:new(Queue, 4)),
    Median = median(?LAUNCHES, fun() -> await(opencl:launch(Queue, Count, [X], #{global_size => 1})) end),
    same("the count of launches", value(opencl_buffer:read(X)), <<?LAUNCHES:32/native>>),
    measured("~b us to launch a kernel and wait for it", [Median]).

-spec bandwidth(opencl_queue:t()) -> opencl_check:outcome().
bandwidth(#{device := Device} = Queue) ->
    Size = min(?TRANSFER_BYTES, value(opencl:info(Device, max_mem_alloc_size))),
    {Data, From, To} = {bytes(Size), value(opencl_buffer:new(Queue, Size)), value(opencl_buffer:new(Queue, Size))},
    Rate = fun(Transfer) -> Size / 1000 / max(1, median(5, Transfer)) end,
    Write = Rate(fun() -> await(opencl_buffer:write(From, Data)) end),
    Copy = Rate(fun() -> await(opencl_buffer:copy(From, To)) end),
    Read = Rate(fun() -> value(opencl_buffer:read(To)) end),
    same("the timed transfers' result", value(opencl_buffer:read(To)), Data),
    measured("~.1f GB/s to the device, ~.1f from it, ~.1f within it (~b MiB)", [Write, Read, Copy, Size bsr 20]).

%% Writes and reads behind long kernels, which is where a driver is most likely to block its caller.
-spec ticker(opencl_queue:t()) -> opencl_check:outcome().
ticker(Queue) ->
    Search = kernel(Queue, search,
        "kernel void search(global uint *found, uint steps, uint wanted) {\n"
        "  uint v = get_global_id(0);\n"
        "  for (uint i = 0; i < steps; i++) v = (v ^ v >> 15) * 1664525u + 1;\n"
        "  if (v == wanted) found[0] = get_global_id(0);\n"
        "}"),
    %% Each step is a bijection, so one work-item alone ends at this value.
    Step = fun(_, V) -> ((V bxor (V bsr 15)) * 1664525 + 1) band 16#FFFFFFFF end,
    Wanted = lists:foldl(Step, 42, lists:seq(1, ?STEPS)),
    {Found, Data} = {value(opencl_buffer:new(Queue, 4096)), bytes(4092)},
    Launch = fun(Items) -> opencl:launch(Queue, Search, [Found, ?STEPS, Wanted], #{global_size => Items}) end,
    Items = long_enough(Launch, 256),
    Round = fun(_) ->
        _ = value(opencl_buffer:fill(Found, <<0>>)),
        _ = value(Launch(Items)),
        _ = value(opencl_buffer:write(Found, Data, #{offset => 4})),
        _ = value(Launch(Items)),
        same("a read behind a long kernel", value(opencl_buffer:read(Found)), <<42:32/native, Data/binary>>)
    end,
    {Took, Busy} = timer:tc(fun() -> worst_gap(fun() -> lists:foreach(Round, [1, 2, 3]) end) end),
    Idle = worst_gap(fun() -> timer:sleep(Took div 1000) end),
    measured("~.1f ms at worst between ticks of 1 ms behind kernels of ~b ms, and ~.1f when idle",
             [Busy / 1000, Took div 6000, Idle / 1000]).

%% How many work-items make a long kernel. The lesser of two times leaves out a compilation for the new size.
-spec long_enough(fun((pos_integer()) -> opencl:result(opencl_event:t())), pos_integer()) -> pos_integer().
long_enough(Launch, Items) ->
    case Items >= 1 bsl 30 orelse hd(times(2, fun() -> await(Launch(Items)) end)) >= ?LONG_KERNEL_US of
        true -> Items;
        false -> long_enough(Launch, 2 * Items)
    end.

-spec worst_gap(fun(() -> term())) -> non_neg_integer().
worst_gap(Work) ->
    {Caller, Began} = {self(), erlang:monotonic_time(microsecond)},
    Ticker = spawn(fun() -> Caller ! {self(), tick(Began, 0)} end),
    _ = try Work() after Ticker ! stop end,
    receive {Ticker, Worst} -> Worst end.

-spec tick(integer(), non_neg_integer()) -> non_neg_integer().
tick(Last, Worst) ->
    IsLast = receive stop -> true after 1 -> false end,
    Now = erlang:monotonic_time(microsecond),
    case IsLast of
        true -> max(Worst, Now - Last);
        false -> tick(Now, max(Worst, Now - Last))
    end.

-spec median(pos_integer(), fun(() -> term())) -> non_neg_integer().
median(Count, Fun) -> lists:nth(Count div 2 + 1, times(Count, Fun)).

%% In microseconds, from the least.
-spec times(pos_integer(), fun(() -> term())) -> [non_neg_integer()].
times(Count, Fun) -> lists:sort([element(1, timer:tc(Fun)) || _ <- lists:seq(1, Count)]).

-spec await(opencl:result(opencl_event:t())) -> ok.
await(Enqueued) -> ok = value(opencl_event:await(value(Enqueued))).

-spec measured(io:format(), [term()]) -> opencl_check:outcome().
measured(Format, Figures) -> {measured, iolist_to_binary(io_lib:format(Format, Figures))}.
