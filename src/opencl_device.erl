%% @doc Finds the devices that can run kernels, and chooses among them. Only the first call asks the driver.
%%
%% A device stands for its default queue and context wherever one is asked for. {@link opencl:info/2} gives its limits.
%%
%% ```
%% {ok, Device} = opencl_device:select("gpu,cpu"),
%% opencl:info(Device, available).
%% %=> {ok, true}
%% '''
-module(opencl_device).

-export([list/0, select/1, default/0, filter_string/1, partition/2, clocks/1]).
-export_type([t/0, partition/0]).

-type t() :: #{ref := term(), name := binary(), type := gpu | cpu | accelerator | custom, atom() => term()}.
%% A GPU, a CPU or an accelerator, or a part of one.

-type partition() ::
    {equally, ComputeUnits :: pos_integer()}
    | {by_counts, [pos_integer()]}
    | {by_affinity_domain, numa | l4_cache | l3_cache | l2_cache | l1_cache | next_partitionable}.
%% How {@link partition/2} splits a device: into parts of one size, into parts of the listed sizes, or by the memory or
%% cache that compute units share.

%% @doc Returns the devices of every platform. The list is empty when no driver is installed, and
%% {@link opencl:print_devices/0} then says why.
%%
%% ```
%% opencl_device:list().
%% %=> [#{name := _, type := _} | _]
%% '''
-spec list() -> [t()].
list() ->
    opencl_error:raising(fun opencl_registry:devices/0).

%% @doc Returns the first device that a filter or a predicate accepts, or the error `device_not_found'.
%%
%% A filter is alternatives of `backend:type:index' separated by commas, with any part left out: `"gpu"',
%% `"opencl:cpu:0"', `"gpu,cpu"', `"1"'. The index counts matching devices from zero. An atom or an integer is read as
%% its text.
%%
%% ```
%% opencl_device:select("gpu,cpu").
%% %=> {ok, #{name := _, type := _}}
%% '''
%%
%% ```
%% opencl_device:select(fun(#{name := Name}) -> Name =:= <<"Abacus">> end).
%% %=> {error, #{reason := device_not_found}}
%% '''
-spec select(unicode:chardata() | atom() | non_neg_integer() | fun((t()) -> term())) -> opencl:result(t()).
select(Filter) ->
    opencl_error:catching(fun() -> {ok, opencl_device_selector:select(Filter)} end).

%% @doc Returns the device that work goes to when none is named. It is chosen once.
%%
%% That is the one that the filter in `OPENCL_DEVICE' or the `device' setting selects. Without either, it is a GPU if
%% there is one, and a discrete one before an integrated one. If there is none at all, the error is `device_not_found'.
%%
%% ```
%% opencl_device:default().
%% %=> {ok, #{name := _, type := _}}
%% '''
-spec default() -> opencl:result(t()).
default() ->
    opencl_error:catching(fun() -> {ok, opencl_device_selector:default()} end).

%% @doc Returns the filter that selects this device, such as `<<"opencl:gpu:0">>', for a setting or for another node. A
%% sub-device has none, and raises.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% opencl_device:select(opencl_device:filter_string(Device)) =:= {ok, Device}.
%% %=> true
%% '''
-spec filter_string(t()) -> binary().
filter_string(#{filter := Filter}) when is_binary(Filter) ->
    Filter;
filter_string(Other) ->
    opencl_error:raise_invalid(device, "a device, and not a sub-device", Other).

%% @doc Splits a device into sub-devices, so that work can be kept to some of its compute units. The device's
%% `partition_properties' lists the ways that it allows, which may be none.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, [Part | _]} = opencl_device:partition(Device, {equally, 1}),
%% opencl:info(Part, max_compute_units).
%% %=> {ok, 1}
%% '''
-spec partition(t(), partition()) -> opencl:result([t()]).
partition(Device, Partition) ->
    opencl_error:catching(fun() ->
        Parts = opencl_error:value(opencl_call:dirty(partition, [Device, Partition])),
        {ok, [opencl_handle:device(Part, nil) || Part <- Parts]}
    end).

%% @doc Reads the device's clock and the driver's host clock together, to place the times of
%% {@link opencl_event:profile/1} on the host's. Both are in nanoseconds. A driver without them gives the error
%% `unsupported'.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% opencl_device:clocks(Device).
%% %=> {ok, #{device := _, host := _}}
%% '''
-spec clocks(t()) -> opencl:result(#{device := integer(), host := integer()}).
clocks(Device) ->
    opencl_call:run(device_clocks, [Device]).
