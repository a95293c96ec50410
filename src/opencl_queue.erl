%% @doc Queues: where commands wait for a device. Any number of processes may share one.
-module(opencl_queue).

-export([new/1, new/2, default/1, flush/1, finish/1, finish/2, marker/1, marker/2, barrier/1, barrier/2]).
-export([migrate/2, migrate/3]).
-export_type([t/0]).

-type t() :: #{ref := term(), context := opencl_context:t(), device := opencl_device:t(), atom() => term()}.

%% @equiv new(Context, #{})
-spec new(opencl_context:like()) -> opencl:result(t()).
new(Context) -> new(Context, #{}).

%% @doc A new queue.
%%
%% Options: `device', by default the context's first; `out_of_order'; `profiling'; and
%% `max_commands' and `max_bytes', how much may be in flight before callers are made to wait.
-spec new(opencl_context:like(), opencl:options()) -> opencl:result(t()).
new(Where, Options) ->
    Defaults = #{device => undefined, out_of_order => false, profiling => false,
                 max_commands => undefined, max_bytes => undefined},
    opencl_options:with(Options, Defaults, fun(#{max_commands := Commands, max_bytes := Bytes} = Given) ->
        Context = opencl_handle:to_context(Where),
        Device = case {Given, Where, Context} of
            {#{device := undefined}, #{device := Own}, _} -> Own;
            {#{device := undefined}, _, #{devices := [First | _]}} -> First;
            {#{device := Chosen}, _, _} -> Chosen
        end,
        Properties =
            opencl_options:choice(out_of_order, Given, [{false, []}, {true, [out_of_order_exec_mode_enable]}]) ++
            opencl_options:choice(profiling, Given, [{false, []}, {true, [profiling_enable]}]),
        Queue = opencl_error:value(opencl_call:dirty(create_queue, [Context, Device, Properties, Commands, Bytes])),
        {ok, opencl_wrapper:wrap(Queue, undefined)}
    end).

%% @doc The in-order queue that the whole node shares for this device, created on first use.
-spec default(opencl_device:t()) -> t().
default(Device) ->
    opencl_error:raising(fun() -> opencl_handle:default_queue(Device) end).

%% @doc Sends the queue's commands to the device now. That happens within milliseconds anyway.
-spec flush(opencl_flow:where()) -> opencl:result().
flush(Queue) ->
    opencl_error:catching(fun() -> opencl_call:run(flush, [opencl_handle:to_queue(Queue)]) end).

%% @equiv finish(Queue, infinity)
-spec finish(opencl_flow:where()) -> opencl:result().
finish(Queue) -> finish(Queue, infinity).

%% @doc Waits for every command enqueued so far.
-spec finish(opencl_flow:where(), timeout()) -> opencl:result().
finish(Queue, Timeout) ->
    opencl_error:catching(fun() -> opencl_command:finish(Queue, Timeout) end).

%% @equiv marker(Queue, #{})
-spec marker(opencl_flow:where()) -> opencl:result(opencl_event:t()).
marker(Queue) -> marker(Queue, #{}).

%% @doc An event that completes after those in `wait_for', or else after all earlier commands.
-spec marker(opencl_flow:where(), opencl:options()) -> opencl:result(opencl_event:t()).
marker(Queue, Options) ->
    opencl_options:with(Options, #{wait_for => []}, fun(Given) ->
        opencl_command:submit(marker, [], Given#{queue => Queue})
    end).

%% @equiv barrier(Queue, #{})
-spec barrier(opencl_flow:where()) -> opencl:result(opencl_event:t()).
barrier(Queue) -> barrier(Queue, #{}).

%% @doc A marker that later commands wait for, even on an out-of-order queue.
-spec barrier(opencl_flow:where(), opencl:options()) -> opencl:result(opencl_event:t()).
barrier(Queue, Options) ->
    opencl_options:with(Options, #{wait_for => []}, fun(Given) ->
        opencl_command:submit(barrier, [], Given#{queue => Queue})
    end).

%% @equiv migrate(Queue, Memories, #{})
-spec migrate(opencl_flow:where(), [opencl_buffer:t() | opencl_image:t()]) -> opencl:result(opencl_event:t()).
migrate(Queue, Memories) -> migrate(Queue, Memories, #{}).

%% @doc Moves memory ahead of its use. Options: `to', the queue's `device' or the `host'; `wait_for'.
-spec migrate(opencl_flow:where(), [opencl_buffer:t() | opencl_image:t()], opencl:options()) ->
    opencl:result(opencl_event:t()).
migrate(Queue, Memories, Options) ->
    opencl_options:with(Options, #{to => device, wait_for => []}, fun(Given) ->
        Flags = opencl_options:choice(to, Given, [{device, []}, {host, [host]}]),
        opencl_command:submit(migrate, [Memories, Flags], Given#{queue => Queue})
    end).
