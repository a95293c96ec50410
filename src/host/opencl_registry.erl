%% @private
%% The platforms and devices, found once and then read without a copy. These throw their errors.
-module(opencl_registry).

-export([platforms/0, entries/0, devices/0, advice/0, default_device/0, default_queue/1]).
-export_type([entry/0]).

-type entry() :: #{device := opencl_device:t(), platform := opencl_platform:t(), types := [atom()]}.

-spec platforms() -> [opencl_platform:t()].
platforms() -> map_get(platforms, found()).

%% `types' includes `default' for the device that its platform would choose.
-spec entries() -> [entry()].
entries() -> map_get(entries, found()).

-spec devices() -> [opencl_device:t()].
devices() -> map_get(devices, found()).

-spec found() -> map().
found() ->
    cached(?MODULE, fun discover/0).

-spec cached(atom(), fun(() -> Value)) -> Value.
cached(Key, Compute) ->
    case persistent_term:get(Key, undefined) of
        undefined ->
            %% Processes that race here store equal terms, which costs nothing.
            persistent_term:put(Key, Compute()),
            persistent_term:get(Key);
        Value ->
            Value
    end.

-spec discover() -> map().
discover() ->
    opencl_config:load(),
    lists:foreach(fun guard_exit/1, lists:seq(1, erlang:system_info(schedulers_online))),
    {Listing, Library} =
        case opencl_call:dirty(platforms, []) of
            {error, #{reason := no_library, message := Why}} -> {[], {missing, Why}};
            Result -> {opencl_error:value(Result), present}
        end,
    Platforms = [{opencl_handle:platform(Ref), Devices} || {Ref, Devices} <- Listing],
    Found = [{Platform, Device} || {Platform, Devices} <- Platforms, Device <- Devices],
    Entries = lists:foldl(fun add_entry/2, [], Found),
    #{library => Library, platforms => [Platform || {Platform, _} <- Platforms], entries => Entries,
      devices => [Device || #{device := Device} <- Entries]}.

%% Any scheduler may be the one that halts the VM. Every supported OTP has the option that binds a
%% process to one, though not in its spec.
-dialyzer({nowarn_function, guard_exit/1}).
-spec guard_exit(pos_integer()) -> ok.
guard_exit(Scheduler) ->
    {_, Monitor} = spawn_opt(fun opencl_nif:guard_exit/0, [monitor, {scheduler, Scheduler}]),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

-spec add_entry({opencl_platform:t(), {opencl_handle:native(), boolean()}}, [entry()]) -> [entry()].
add_entry({Platform, {Ref, IsDefault}}, Earlier) ->
    Types = [default || IsDefault] ++ opencl_error:value(opencl_info:native(device, Ref, none, type)),
    Device = opencl_handle:device(Ref, opencl_device_selector:string_after(Earlier, Types)),
    Earlier ++ [#{device => Device, platform => Platform, types => Types}].

%% Why there is no device, and what to install.
-spec advice() -> unicode:chardata().
advice() ->
    Install = "Install your GPU vendor's OpenCL driver, or PoCL to run on the CPU "
              "(Debian and Ubuntu: apt install pocl-opencl-icd; Fedora: dnf install pocl), "
              "then restart the VM.",
    case found() of
        #{library := {missing, Why}} ->
            ["the OpenCL library could not be loaded (", Why, "). Install the loader (Debian and Ubuntu: "
             "apt install ocl-icd-libopencl1), or set OPENCL_DYLIB_PATH to it. ", Install];
        #{platforms := []} ->
            ["the OpenCL loader found no driver in /etc/OpenCL/vendors or OCL_ICD_VENDORS. ", Install];
        #{platforms := Platforms} ->
            ["these OpenCL platforms have no device that this user may open: ",
             lists:join(", ", [Name || #{name := Name} <- Platforms]), ". ", Install]
    end.

-spec default_device() -> opencl_device:t().
default_device() ->
    cached(opencl_default_device, fun() ->
        opencl_device_selector:select(opencl_config:get("OPENCL_DEVICE", device, "gpu,accelerator,cpu,0"))
    end).

-spec default_queue(term()) -> opencl_queue:t().
default_queue(Device) ->
    #{pool_cap := Cap, memory_limit := Limit} = opencl_config:context(),
    {Context, Queue} = opencl_error:value(opencl_call:run(default_queue, [Device, Cap, Limit])),
    opencl_handle:queue(Queue, opencl_handle:context(Context, [Device]), Device).
