%% @private
%% The machine's platforms and devices. They are discovered on the first call and kept in `persistent_term'.
%% These functions throw their errors.
-module(opencl_registry).

-export([platforms/0, entries/0, devices/0, of_type/2, advice/0, unlisted/0, constant/2]).
-export_type([entry/0]).

-type entry() :: #{device := opencl_device:t(), platform := opencl_platform:t(), types := [atom()]}.

-spec platforms() -> [opencl_platform:t()].
platforms() -> map_get(platforms, found()).

%% `types' includes `default' for the device that its platform would choose.
-spec entries() -> [entry()].
entries() -> map_get(entries, found()).

-spec devices() -> [opencl_device:t()].
devices() -> map_get(devices, found()).

%% The devices that a filter string's index counts.
-spec of_type(atom(), [entry()]) -> [entry()].
of_type(any, Entries) ->
    Entries;
of_type(Type, Entries) ->
    [Entry || #{types := Types} = Entry <- Entries,
              lists:member(Type, Types) orelse opencl_handle:main_type(Types) =:= Type].

-spec found() -> map().
found() ->
    constant(?MODULE, fun discover/0).

%% A value that is computed on first use and never changes. `Key' is one of a fixed few, since nothing is evicted.
-spec constant(atom(), fun(() -> Value)) -> Value.
constant(Key, Compute) ->
    case persistent_term:get(Key, undefined) of
        undefined ->
            %% Processes that race here store equal terms, and storing an equal term starts no global collection.
            persistent_term:put(Key, Compute()),
            persistent_term:get(Key);
        Value ->
            Value
    end.

-spec discover() -> map().
discover() ->
    opencl_config:load(),
    opencl_server:start(opencl_notices),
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

%% Keeps `exit' on this scheduler from unloading a driver that is at work. Any scheduler may be the one that halts.
%% Every supported OTP has the spawn option `scheduler', but leaves it out of the spec that Dialyzer reads.
-dialyzer({nowarn_function, guard_exit/1}).
-spec guard_exit(pos_integer()) -> ok.
guard_exit(Scheduler) ->
    {_, Monitor} = spawn_opt(fun opencl_nif:guard_exit/0, [monitor, {scheduler, Scheduler}]),
    receive {'DOWN', Monitor, _, _, _} -> ok end.

-spec add_entry({opencl_platform:t(), {opencl_handle:native(), boolean()}}, [entry()]) -> [entry()].
add_entry({Platform, {Ref, IsDefault}}, Earlier) ->
    Types = [default || IsDefault] ++ opencl_error:value(opencl_call:info(device, Ref, none, type)),
    Type = opencl_handle:main_type(Types),
    Filter = iolist_to_binary(io_lib:format("opencl:~s:~b", [Type, length(of_type(Type, Earlier))])),
    Device = opencl_handle:device(Ref, Filter),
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
            ["the OpenCL loader found no driver that works in /etc/OpenCL/vendors or OCL_ICD_VENDORS. ", Install,
             unlisted()];
        #{platforms := Platforms} ->
            Names = [Name || #{name := Name} <- Platforms],
            ["these OpenCL platforms have no device that this user may open: ", lists:join(", ", Names), ". ",
             case lists:member(<<"Portable Computing Language">>, Names) of
                 true -> "PoCL has none if it cannot make its cache folder, so set HOME or POCL_CACHE_DIR to a folder "
                         "that this user may write to.";
                 false -> Install
             end,
             " For a GPU, this user must be in the group that owns its files in /dev.", unlisted()]
    end.

%% Explains each driver that is installed or registered but not listed, after an empty line.
-spec unlisted() -> unicode:chardata().
unlisted() ->
    [["\n\n", Text] || Text <- opencl_icd:explain_unlisted([Name || #{name := Name} <- platforms()])].
