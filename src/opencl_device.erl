%% @doc Devices, and choosing among them. Only the first call asks the driver.
-module(opencl_device).

-export([list/0, select/1, default/0, filter_string/1, partition/2, clocks/1]).
-export_type([t/0, partition/0]).

-type t() :: #{ref := term(), name := binary(), type := gpu | cpu | accelerator | custom, atom() => term()}.
-type partition() ::
    {equally, ComputeUnits :: pos_integer()}
    | {by_counts, [pos_integer()]}
    | {by_affinity_domain, numa | l4_cache | l3_cache | l2_cache | l1_cache | next_partitionable}.

%% @doc The devices of every platform. The list is empty when no driver is installed.
-spec list() -> [t()].
list() ->
    opencl_error:raising(fun opencl_registry:devices/0).

%% @doc The first device that a filter or a predicate accepts.
%%
%% A filter is alternatives of `backend:type:index' separated by commas, with any part left out:
%% `"gpu"', `"opencl:cpu:0"', `"gpu,cpu"', `"1"'. The index counts matching devices from zero.
-spec select(opencl_message:text() | non_neg_integer() | fun((t()) -> term())) -> opencl:result(t()).
select(Filter) ->
    opencl_error:catching(fun() -> {ok, opencl_device_selector:select(Filter)} end).

%% @doc The device that the filter in `OPENCL_DEVICE' or the `device' setting selects; without
%% either, a GPU if there is one, and a discrete one before an integrated one. It is chosen once.
-spec default() -> opencl:result(t()).
default() ->
    opencl_error:catching(fun() -> {ok, opencl_device_selector:default()} end).

%% @doc The filter that selects this device. A sub-device has none.
-spec filter_string(t()) -> binary().
filter_string(#{filter := Filter}) when is_binary(Filter) ->
    Filter;
filter_string(Other) ->
    opencl_error:raise_invalid(device, "a device, and not a sub-device", Other).

%% @doc Splits a device into sub-devices.
-spec partition(t(), partition()) -> opencl:result([t()]).
partition(Device, Partition) ->
    opencl_error:catching(fun() ->
        Parts = opencl_error:value(opencl_call:dirty(partition, [Device, Partition])),
        {ok, [opencl_handle:device(Part, nil) || Part <- Parts]}
    end).

%% @doc The clock of profiling times and the driver's host clock, read together, in nanoseconds.
-spec clocks(t()) -> opencl:result(#{device := integer(), host := integer()}).
clocks(Device) ->
    opencl_call:run(device_clocks, [Device]).
