%% @doc Groups devices so that they share memory, programs and events. Each device has a default context, so make your
%% own only to join devices, to limit memory, or to keep work apart.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Context} = opencl_context:new(Device, #{memory_limit => 1024 * 1024}),
%% {ok, Queue} = opencl_queue:new(Context),
%% opencl_buffer:new(Queue, 2 * 1024 * 1024).
%% %=> {error, #{reason := memory_limit}}
%% '''
%%
%% The examples of this module use this variable:
%%
%% ```
%% {ok, Device} = opencl_device:default().
%% '''
-module(opencl_context).

-export([new/1, new/2, default/1, memory/1, trim/1]).
-export_type([t/0, like/0]).

-type t() :: #{ref := term(), devices := [opencl_device:t()], atom() => term()}.
%% A context, with its `devices'.

-type like() :: t() | opencl_flow:where().
%% A context, or what stands for one: a queue or a flow for its context, and a device for its default context.

%% @equiv new(Devices, #{})
-spec new(opencl_device:t() | [opencl_device:t()]) -> opencl:result(t()).
new(Devices) -> new(Devices, #{}).

%% @doc Creates a context over one device, or over several of one platform.
%%
%% Options, whose defaults are the application's settings of the same names:
%% <ul>
%% <li>`pool_cap': how many freed bytes are kept for reuse. Without a setting it is 256 MiB, or more while more is in
%%   use.</li>
%% <li>`memory_limit': how many bytes may be allocated in all, beyond which the error is `memory_limit'. Without a
%%   setting it is `infinity'.</li>
%% </ul>
%%
%% ```
%% {ok, Context} = opencl_context:new([Device], #{pool_cap => 0}),
%% opencl:info(Context, num_devices).
%% %=> {ok, 1}
%% '''
-spec new(opencl_device:t() | [opencl_device:t()], opencl:options()) -> opencl:result(t()).
new(Devices, Options) when is_list(Devices) ->
    opencl_error:catching(fun() ->
        #{pool_cap := Cap, memory_limit := Limit} = opencl_options:parse(Options, opencl_config:context()),
        Context = opencl_error:value(opencl_call:dirty(create_context, [Devices, Cap, Limit])),
        {ok, opencl_wrapper:wrap(Context, undefined)}
    end);
new(Device, Options) ->
    new([Device], Options).

%% @doc Returns the context that the whole node shares for a device, which is created on first use. It raises if that
%% fails.
%%
%% ```
%% maps:get(devices, opencl_context:default(Device)) =:= [Device].
%% %=> true
%% '''
-spec default(opencl_device:t()) -> t().
default(Device) ->
    map_get(context, opencl_queue:default(Device)).

%% @doc Reports how a context uses memory: the bytes `allocated', the part of them that is `pooled' for reuse, the
%% pool's `hits' and `misses', and the options of {@link new/2}.
%%
%% ```
%% {ok, Context} = opencl_context:new(Device, #{memory_limit => 4096}),
%% opencl_context:memory(Context).
%% %=> {ok, #{allocated := 0, pooled := 0, hits := 0, misses := 0, memory_limit := 4096}}
%% '''
-spec memory(like()) -> opencl:result(#{atom() => non_neg_integer() | infinity}).
memory(Context) ->
    opencl_error:catching(fun() -> opencl_nif:pool_stats(opencl_handle:to_context(Context)) end).

%% @doc Gives the pool's memory back to the driver, and returns how many bytes that was. It also lets go of the tables
%% that FFTs keep, which are made again when needed.
%%
%% ```
%% {ok, Context} = opencl_context:new(Device),
%% {ok, Queue} = opencl_queue:new(Context),
%% {ok, Buffer} = opencl_buffer:new(Queue, 4096),
%% ok = opencl:release(Buffer),
%% opencl_context:trim(Context).
%% %=> {ok, 4096}
%% '''
-spec trim(like()) -> opencl:result(non_neg_integer()).
trim(Context) ->
    opencl_error:catching(fun() -> opencl_nif:trim(opencl_handle:to_context(Context)) end).
