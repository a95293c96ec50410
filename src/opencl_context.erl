%% @doc Contexts: devices that share memory, programs and events.
-module(opencl_context).

-export([new/1, new/2, default/1, memory/1, trim/1]).
-export_type([t/0, like/0]).

-type t() :: #{ref := term(), devices := [opencl_device:t()], atom() => term()}.
%% A queue or a flow stands for its context, and a device for its default context.
-type like() :: t() | opencl_flow:where().

%% @equiv new(Devices, #{})
-spec new(opencl_device:t() | [opencl_device:t()]) -> opencl:result(t()).
new(Devices) -> new(Devices, #{}).

%% @doc A context over one device, or several of one platform.
%%
%% Options, in bytes: `pool_cap', how much freed memory is kept for reuse; and `memory_limit',
%% how much may be allocated in all.
-spec new(opencl_device:t() | [opencl_device:t()], opencl:options()) -> opencl:result(t()).
new(Devices, Options) when is_list(Devices) ->
    opencl_error:catching(fun() ->
        #{pool_cap := Cap, memory_limit := Limit} = opencl_options:parse(Options, opencl_config:context()),
        Context = opencl_error:value(opencl_call:dirty(create_context, [Devices, Cap, Limit])),
        {ok, opencl_wrapper:wrap(Context, undefined)}
    end);
new(Device, Options) ->
    new([Device], Options).

%% @doc The context that the whole node shares for this device, created on first use.
-spec default(opencl_device:t()) -> t().
default(Device) ->
    map_get(context, opencl_queue:default(Device)).

%% @doc The bytes `allocated' and `pooled', the pool's `hits' and `misses', and the context's options.
-spec memory(like()) -> opencl:result(#{atom() => non_neg_integer() | infinity}).
memory(Context) ->
    opencl_error:catching(fun() -> opencl_nif:pool_stats(opencl_handle:to_context(Context)) end).

%% @doc Gives the pool's memory back to the driver, and returns how many bytes that was. It also lets go of the tables
%% that FFTs keep, which are made again when needed.
-spec trim(like()) -> opencl:result(non_neg_integer()).
trim(Context) ->
    opencl_error:catching(fun() -> opencl_nif:trim(opencl_handle:to_context(Context)) end).
