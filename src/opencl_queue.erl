%% @doc Creates the queues in which commands wait for a device, and waits for them or orders them. A queue runs its
%% commands in order unless it is told otherwise, and any number of processes may share one.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Queue} = opencl_queue:new(Device),
%% {ok, Buffer} = opencl_buffer:new(Queue, 4),
%% {ok, _} = opencl_buffer:fill(Buffer, <<7>>),
%% opencl_queue:finish(Queue).
%% %=> ok
%% '''
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Queue} = opencl_queue:new(Device).
%% '''
-module(opencl_queue).

-export([new/1, new/2, default/1, flush/1, finish/1, finish/2, marker/1, marker/2, barrier/1, barrier/2]).
-export([migrate/2, migrate/3]).
-export_type([t/0]).

-type t() :: #{ref := term(), context := opencl_context:t(), device := opencl_device:t(), atom() => term()}.
%% A command queue, with its `context' and its `device'.

%% @equiv new(Context, #{})
-spec new(opencl_context:like()) -> opencl:result(t()).
new(Context) -> new(Context, #{}).

%% @doc Creates a queue, whose commands can overlap with those of other queues.
%%
%% Options:
%% <ul>
%% <li>`device': which of the context's devices runs the commands. By default it is that of the device or queue that
%%   stands for the context, or else the context's first.</li>
%% <li>`out_of_order': whether only `wait_for' and barriers order the commands, by default `false'.</li>
%% <li>`profiling': whether events have times for {@link opencl_event:profile/1}, by default `false'.</li>
%% <li>`max_commands': how many commands may be in flight before callers are made to wait, by default 131072.</li>
%% <li>`max_bytes': the same for the host bytes of pending reads and writes, by default 256 MiB.</li>
%% </ul>
%%
%% ```
%% {ok, Timed} = opencl_queue:new(Device, #{profiling => true}),
%% opencl:info(Timed, properties).
%% %=> {ok, [profiling_enable]}
%% '''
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

%% @doc Returns the in-order queue that the whole node shares for a device, which is created on first use. It raises if
%% that fails.
%%
%% ```
%% opencl_queue:default(Device) =:= opencl_array:queue(opencl_array:zeros(1, s32)).
%% %=> true
%% '''
-spec default(opencl_device:t()) -> t().
default(Device) ->
    opencl_error:raising(fun() -> opencl_handle:default_queue(Device) end).

%% @doc Sends the queue's commands to the device now, without waiting for them. That happens within milliseconds anyway.
%%
%% ```
%% opencl_queue:flush(Queue).
%% %=> ok
%% '''
-spec flush(opencl_flow:where()) -> opencl:result().
flush(Queue) ->
    opencl_error:catching(fun() -> opencl_call:run(flush, [opencl_handle:to_queue(Queue)]) end).

%% @equiv finish(Queue, infinity)
-spec finish(opencl_flow:where()) -> opencl:result().
finish(Queue) -> finish(Queue, infinity).

%% @doc Waits for every command enqueued so far. After `Timeout' milliseconds the error is `timeout', and the commands
%% go on.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 4),
%% {ok, Event} = opencl_buffer:fill(Buffer, <<7>>),
%% ok = opencl_queue:finish(Queue, 5000),
%% opencl:info(Event, execution_status).
%% %=> {ok, complete}
%% '''
-spec finish(opencl_flow:where(), timeout()) -> opencl:result().
finish(Queue, Timeout) ->
    opencl_error:catching(fun() -> opencl_command:finish(Queue, Timeout) end).

%% @equiv marker(Queue, #{})
-spec marker(opencl_flow:where()) -> opencl:result(opencl_event:t()).
marker(Queue) -> marker(Queue, #{}).

%% @doc Returns an event that completes after all earlier commands of the queue, or after the events in the option
%% `wait_for'.
%%
%% ```
%% {ok, Marker} = opencl_queue:marker(Queue),
%% opencl_event:await(Marker).
%% %=> ok
%% '''
-spec marker(opencl_flow:where(), opencl:options()) -> opencl:result(opencl_event:t()).
marker(Queue, Options) ->
    opencl_options:with(Options, #{wait_for => []}, fun(Given) ->
        opencl_command:submit(marker, [], Given#{queue => Queue})
    end).

%% @equiv barrier(Queue, #{})
-spec barrier(opencl_flow:where()) -> opencl:result(opencl_event:t()).
barrier(Queue) -> barrier(Queue, #{}).

%% @doc Enqueues a marker that later commands wait for, even on an out-of-order queue. It takes the option `wait_for',
%% as {@link marker/2} does, and so can make one queue follow another.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Device, 2),
%% {ok, Filled} = opencl_buffer:fill(Buffer, <<7>>),
%% {ok, _} = opencl_queue:barrier(Queue, #{wait_for => [Filled]}),
%% opencl_buffer:read(Buffer, #{queue => Queue}).
%% %=> {ok, <<7, 7>>}
%% '''
-spec barrier(opencl_flow:where(), opencl:options()) -> opencl:result(opencl_event:t()).
barrier(Queue, Options) ->
    opencl_options:with(Options, #{wait_for => []}, fun(Given) ->
        opencl_command:submit(barrier, [], Given#{queue => Queue})
    end).

%% @equiv migrate(Queue, Memories, #{})
-spec migrate(opencl_flow:where(), [opencl_buffer:t() | opencl_image:t()]) -> opencl:result(opencl_event:t()).
migrate(Queue, Memories) -> migrate(Queue, Memories, #{}).

%% @doc Moves buffers and images to where they will be used, ahead of that use. It changes no contents.
%%
%% Options:
%% <ul>
%% <li>`to': `device', which is the queue's and the default, or `host'.</li>
%% <li>`wait_for': events that must complete first, by default none.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<1, 2, 3>>),
%% {ok, Event} = opencl_queue:migrate(Queue, [Buffer]),
%% opencl_event:await(Event).
%% %=> ok
%% '''
-spec migrate(opencl_flow:where(), [opencl_buffer:t() | opencl_image:t()], opencl:options()) ->
    opencl:result(opencl_event:t()).
migrate(Queue, Memories, Options) ->
    opencl_options:with(Options, #{to => device, wait_for => []}, fun(Given) ->
        Flags = opencl_options:choice(to, Given, [{device, []}, {host, [host]}]),
        opencl_command:submit(migrate, [Memories, Flags], Given#{queue => Queue})
    end).
