%% @private
%% Writes the text of `opencl:describe_devices/0' and `mix opencl.info'.
-module(opencl_report).

-export([devices/0]).

-spec devices() -> binary().
devices() ->
    unicode:characters_to_binary(
        case opencl_registry:entries() of
            [] ->
                ["There is no OpenCL device: ", opencl_registry:advice(), "\n"];
            Entries ->
                Default = opencl_error:catching(fun() -> {ok, opencl_device_selector:default()} end),
                [string:chomp(with_default(Entries, Default)), opencl_registry:unlisted(), "\n"]
        end
    ).

-spec with_default([opencl_registry:entry()], opencl:result(opencl_device:t())) -> unicode:chardata().
with_default(Entries, Default) ->
    [lists:join("\n", [device(Entry, Default) || Entry <- Entries]),
     [["\nThere is no default device: ", Why, "\n"] || {error, #{message := Why}} <- [Default]]].

-spec device(opencl_registry:entry(), opencl:result(opencl_device:t())) -> unicode:chardata().
device(#{device := #{filter := Filter, name := Name} = Device, platform := #{name := Platform}}, Default) ->
    Info = opencl_info:all(Device),
    Number = fun(Key) -> integer_to_list(maps:get(Key, Info, 0)) end,
    Bytes = fun(Key) -> bytes(maps:get(Key, Info, 0)) end,
    Items = [integer_to_list(Size) || Size <- maps:get(max_work_item_sizes, Info, [])],
    Rows = [
        {"platform", Platform},
        {"version", [maps:get(version, Info, ""), ", driver ", maps:get(driver_version, Info, "")]},
        {"compute units", [Number(max_compute_units), " at ", Number(max_clock_frequency), " MHz"]},
        {"group size", ["up to ", Number(max_work_group_size), " (", lists:join(" x ", Items), ")"]},
        {"global memory", [Bytes(global_mem_size), ", up to ", Bytes(max_mem_alloc_size), " in one buffer"]},
        {"local memory", Bytes(local_mem_size)},
        {"features", lists:join(", ", features(Info))}
    ],
    [Filter, "  ", Name, [" (default)" || Default =:= {ok, Device}], "\n",
     [["  ", string:pad(Label, 15), Text, "\n"] || {Label, Text} <- Rows]].

-spec features(map()) -> [string()].
features(Info) ->
    Has = fun(Item, Key) -> lists:member(Item, maps:get(Key, Info, [])) end,
    [Name || {Name, true} <- [
        {"f16", Has(<<"cl_khr_fp16">>, extensions)},
        {"f64", Has(<<"cl_khr_fp64">>, extensions)},
        {"images", maps:get(image_support, Info, false)},
        {"pipes", maps:get(max_pipe_args, Info, 0) > 0},
        {"coarse SVM", Has(coarse_grain_buffer, svm_capabilities)},
        {"fine SVM", Has(fine_grain_buffer, svm_capabilities)},
        {"SPIR-V", maps:get(il_version, Info, []) =/= []},
        {"out-of-order queues", Has(out_of_order_exec_mode_enable, queue_properties)},
        {"sub-devices", maps:get(partition_properties, Info, []) =/= []}
    ]].

-spec bytes(non_neg_integer()) -> unicode:chardata().
bytes(Bytes) when Bytes >= 1 bsl 30 -> io_lib:format("~.1f GiB", [Bytes / (1 bsl 30)]);
bytes(Bytes) when Bytes >= 1 bsl 20 -> io_lib:format("~b MiB", [Bytes bsr 20]);
bytes(Bytes) -> io_lib:format("~b KiB", [Bytes bsr 10]).
