%% @doc Runs programs that were written for the C binding tonyrog/cl, with its functions, handles, messages and errors.
%% It follows OpenCL's C API call by call, over the same core as {@link opencl}, which new programs should use. See
%% docs/migration.md.
%%
%% Driver errors are `{error, Atom}', where the atom is OpenCL's name in lower case, such as `invalid_value'. Wrong
%% terms raise `badarg'. Nothing needs starting, and garbage collection frees every object.
%%
%% A function named `enqueue_' returns at once, most with an event for {@link wait/1}. Its `Waits' are the events that
%% must complete first. The records and the macros for binaries are in `include/cl.hrl'.
%%
%% This is a whole program, and the examples of this module use its variables:
%%
%% ```
%% {ok, [Device | _]} = cl:get_device_ids(),
%% {ok, Platform} = cl:get_device_info(Device, platform),
%% {ok, Context} = cl:create_context([Device]),
%% {ok, Queue} = cl:create_queue(Context, Device, [profiling_enable]),
%% Source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }",
%% {ok, Program} = cl:create_program_with_source(Context, Source),
%% ok = cl:build_program(Program, [Device], ""),
%% {ok, Kernel} = cl:create_kernel(Program, "scale"),
%% {ok, Numbers} = cl:create_buffer(Context, [read_write], 8, <<1:32/native, 2:32/native>>),
%% ok = cl:set_kernel_arg(Kernel, 0, Numbers),
%% ok = cl:set_kernel_arg(Kernel, 1, 10),
%% {ok, Launch} = cl:enqueue_nd_range_kernel(Queue, Kernel, [2], [], []),
%% {ok, Result} = cl:enqueue_read_buffer(Queue, Numbers, 0, 8, [Launch]),
%% cl:wait(Result).
%% %=> {ok, <<10:32/native, 20:32/native>>}
%% '''
-module(cl).

-export([
    start/0, start/1, stop/0, noop/0, noop_/0, dirty_noop/0, versions/0, get_platform_ids/0,
    get_device_ids/0, get_device_ids/2, create_sub_devices/2, create_context/1,
    create_context_from_type/1, create_queue/3, set_queue_property/3, flush/1, finish/1,
    async_flush/1, async_finish/1, create_buffer/3, create_buffer/4, create_sub_buffer/4,
    create_image/5, create_image2d/7, create_image3d/9, get_supported_image_formats/3,
    create_pipe/4, create_sampler/4, create_program_with_source/2, create_program_with_binary/3,
    create_program_with_builtin_kernels/3, create_program_with_il/2, build_program/3,
    async_build_program/3, compile_program/5, async_compile_program/5, link_program/4,
    async_link_program/4, unload_compiler/0, unload_platform_compiler/1, create_kernel/2,
    create_kernels_in_program/1, set_kernel_arg/3, set_kernel_arg_size/3, enqueue_nd_range_kernel/5,
    nowait_enqueue_nd_range_kernel/5, enqueue_nd_range_kernel/6, enqueue_task/3,
    nowait_enqueue_task/3, enqueue_task/4, enqueue_read_buffer/5, enqueue_write_buffer/6,
    nowait_enqueue_write_buffer/6, enqueue_write_buffer/7, enqueue_copy_buffer/7,
    enqueue_fill_buffer/6, enqueue_read_buffer_rect/10, enqueue_write_buffer_rect/11,
    enqueue_copy_buffer_rect/11, enqueue_migrate_mem_objects/4, enqueue_read_image/7,
    enqueue_write_image/8, nowait_enqueue_write_image/8, enqueue_write_image/9,
    enqueue_fill_image/6, enqueue_copy_image/7, enqueue_copy_image_to_buffer/7,
    enqueue_copy_buffer_to_image/7, enqueue_map_buffer/6, enqueue_map_image/6,
    enqueue_unmap_mem_object/3, enqueue_marker/1, enqueue_marker_with_wait_list/2,
    enqueue_barrier/1, enqueue_barrier_with_wait_list/2, enqueue_wait_for_events/2, wait/1, wait/2,
    wait_for_event/1, wait_for_events/1, async_wait_for_event/1, platform_info/0,
    get_platform_info/1, get_platform_info/2, device_info/0, get_device_info/1, get_device_info/2,
    context_info/0, get_context_info/1, get_context_info/2, queue_info/0, get_queue_info/1,
    get_queue_info/2, mem_object_info/0, get_mem_object_info/1, get_mem_object_info/2, image_info/0,
    get_image_info/1, get_image_info/2, sampler_info/0, get_sampler_info/1, get_sampler_info/2,
    program_info/0, get_program_info/1, get_program_info/2, program_build_info/0,
    get_program_build_info/2, get_program_build_info/3, kernel_info/0, get_kernel_info/1,
    get_kernel_info/2, kernel_workgroup_info/0, get_kernel_workgroup_info/2,
    get_kernel_workgroup_info/3, kernel_arg_info/0, get_kernel_arg_info/2, get_kernel_arg_info/3,
    event_info/0, get_event_info/1, get_event_info/2, event_profiling_info/0,
    get_event_profiling_info/1, get_event_profiling_info/2, get_kernel_arg_info/1, device_info_10/1,
    device_info_11/1, device_info_12/1, retain_device/1, release_device/1, retain_context/1,
    release_context/1, retain_queue/1, release_queue/1, retain_mem_object/1, release_mem_object/1,
    retain_sampler/1, release_sampler/1, retain_program/1, release_program/1, retain_kernel/1,
    release_kernel/1, retain_event/1, release_event/1
]).

-import(opencl_classic, [run/2, dirty/2, job/2, async/2, then/2, mode/1]).
-import(opencl_classic_info, [keys/1, all/3, one/4]).

-include("cl_types.hrl").

%%% Setting up. Nothing needs starting, so these do nothing.

%% @doc Does nothing, since nothing needs starting.
%%
%% ```
%% cl:start().
%% %=> ok
%% '''
-spec start() -> ok.
start() -> ok.

%% @doc Does nothing, since nothing needs starting. The settings are ignored.
%%
%% ```
%% cl:start([{debug, false}]).
%% %=> ok
%% '''
-spec start(list()) -> ok.
start(_Settings) -> ok.

%% @doc Does nothing, so every handle stays usable.
%%
%% ```
%% cl:stop().
%% %=> ok
%% '''
-spec stop() -> ok.
stop() -> ok.

%%% Noops

%% @doc Enters the NIF and does nothing, to measure what a call costs. It is {@link opencl:noop/0}.
%%
%% ```
%% cl:noop().
%% %=> ok
%% '''
-spec noop() -> ok.
noop() -> opencl_nif:noop().

%% @doc Enters the NIF, moves to a dirty scheduler and does nothing, to measure what that move costs. It is
%% {@link opencl:dynamic_noop/0}.
%%
%% ```
%% cl:noop_().
%% %=> ok
%% '''
-spec noop_() -> ok.
noop_() -> opencl_nif:dynamic_noop().

%% @doc Enters the NIF on a dirty scheduler and does nothing, to measure what a dirty call costs. It is
%% {@link opencl:dirty_noop/0}.
%%
%% ```
%% cl:dirty_noop().
%% %=> ok
%% '''
-spec dirty_noop() -> ok.
dirty_noop() -> opencl_nif:dirty_noop().

%%% Platforms and devices

%% @doc Lists the versions of OpenCL that can be used, from that of the newest platform down to 1.0.
%%
%% ```
%% lists:member({1, 2}, cl:versions()).
%% %=> true
%% '''
-spec versions() -> [{pos_integer(), non_neg_integer()}].
versions() -> opencl_classic_device:versions().

%% @doc Returns every platform, which is an installed driver.
%%
%% ```
%% cl:get_platform_ids().
%% %=> {ok, [{platform_t, _, _} | _]}
%% '''
-spec get_platform_ids() -> result([cl_platform_id()]).
get_platform_ids() -> opencl_classic_device:platforms().

%% @equiv get_device_ids(undefined, all)
-spec get_device_ids() -> result([cl_device_id()]).
get_device_ids() -> get_device_ids(undefined, all).

%% @doc Returns a platform's devices of a type, or `{error, device_not_found}'. For the platform `undefined', it takes
%% the first that has any.
%%
%% `Type' is `all', `default', `cpu', `gpu', `accelerator' or `custom', or a list of them.
%%
%% ```
%% cl:get_device_ids(Platform, [gpu, cpu]).
%% %=> {ok, [{device_t, _, _} | _]}
%% '''
-spec get_device_ids(cl_platform_id() | undefined, flags()) -> result([cl_device_id()]).
get_device_ids(Platform, Type) -> opencl_classic_device:devices(Platform, Type).

%% @doc Splits a device into sub-devices. `Partition' is an {@link opencl_device:partition()}.
%%
%% ```
%% {ok, [Part | _]} = cl:create_sub_devices(Device, {equally, 1}),
%% cl:get_device_info(Part, max_compute_units).
%% %=> {ok, 1}
%% '''
-spec create_sub_devices(cl_device_id(), tuple()) -> result([cl_device_id()]).
create_sub_devices(Device, Partition) -> dirty(partition, [Device, Partition]).

%%% Contexts and queues

%% @doc Creates a context over devices of one platform.
%%
%% ```
%% cl:create_context([Device]).
%% %=> {ok, {context_t, _, _}}
%% '''
-spec create_context([cl_device_id()]) -> result(cl_context()).
create_context(Devices) -> opencl_classic_device:context(Devices).

%% @doc Creates a context over the devices of a type, on the first platform that has any. The types are those of
%% {@link get_device_ids/2}.
%%
%% ```
%% cl:create_context_from_type(all).
%% %=> {ok, {context_t, _, _}}
%% '''
-spec create_context_from_type(flags()) -> result(cl_context()).
create_context_from_type(Type) -> then(get_device_ids(undefined, Type), fun create_context/1).

%% @doc Creates a command queue for a device of a context. `Properties' may list `profiling_enable' and
%% `out_of_order_exec_mode_enable'.
%%
%% ```
%% cl:create_queue(Context, Device, []).
%% %=> {ok, {command_queue_t, _, _}}
%% '''
-spec create_queue(cl_context(), cl_device_id(), flags()) -> result(cl_queue()).
create_queue(Context, Device, Properties) ->
    dirty(create_queue, [Context, Device, Properties, undefined, undefined]).

%% @doc Raises `deprecated', since OpenCL 1.1 dropped this call. Give the properties to {@link create_queue/3}.
%%
%% ```
%% try cl:set_queue_property(Queue, [profiling_enable], true) catch error:Reason -> Reason end.
%% %=> deprecated
%% '''
-spec set_queue_property(cl_queue(), flags(), boolean()) -> no_return().
set_queue_property(_Queue, _Properties, _Enable) -> error(deprecated).

%% @doc Sends a queue's commands to the device now, without waiting for them.
%%
%% ```
%% cl:flush(Queue).
%% %=> ok
%% '''
-spec flush(cl_queue()) -> result().
flush(Queue) -> run(flush, [Queue]).

%% @doc Waits for every command that a queue has so far.
%%
%% ```
%% {ok, Event} = cl:enqueue_marker(Queue),
%% ok = cl:finish(Queue),
%% cl:get_event_info(Event, execution_status).
%% %=> {ok, complete}
%% '''
-spec finish(cl_queue()) -> result().
finish(Queue) -> then(enqueue_marker(Queue), fun opencl_classic_event:complete/1).

%% @doc Flushes a queue, and sends the caller the result of {@link flush/1} as `{cl_async, Ref, Result}'.
%%
%% ```
%% {ok, Ref} = cl:async_flush(Queue),
%% receive {cl_async, Ref, Outcome} -> Outcome end.
%% %=> ok
%% '''
-spec async_flush(cl_queue()) -> result(reference()).
async_flush(Queue) -> opencl_classic_event:async_flush(Queue).

%% @doc Has `{cl_async, Ref, Result}' sent to the caller once every command that a queue has so far has ended.
%%
%% ```
%% {ok, Ref} = cl:async_finish(Queue),
%% receive {cl_async, Ref, Outcome} -> Outcome end.
%% %=> ok
%% '''
-spec async_finish(cl_queue()) -> result(reference()).
async_finish(Queue) ->
    then(enqueue_marker(Queue), fun(Marker) -> opencl_classic_event:notify(cl_async, Marker) end).

%%% Memory and samplers

%% @equiv create_buffer(Context, Flags, Size, <<>>)
-spec create_buffer(cl_context(), flags(), size()) -> result(cl_mem()).
create_buffer(Context, Flags, Size) -> create_buffer(Context, Flags, Size, <<>>).

%% @doc Creates a buffer of `Size' bytes that starts with `Data', and has zeros after that. Longer data makes it larger.
%%
%% `Flags' are OpenCL's memory flags in lower case, such as `read_write', `read_only', `write_only' and
%% `alloc_host_ptr'. The data is always copied, so `use_host_ptr' gives `{error, invalid_value}'.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [read_only], 4, <<1, 2>>),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 4, []),
%% cl:wait(Read).
%% %=> {ok, <<1, 2, 0, 0>>}
%% '''
-spec create_buffer(cl_context(), flags(), size(), iodata()) -> result(cl_mem()).
create_buffer(Context, Flags, Size, Data) ->
    opencl_classic_memory:buffer(Context, Flags, Size, Data).

%% @doc Returns a part of a buffer as a buffer of its own, which shares those bytes. `Kind' is `region', and `Region' is
%% `[Offset, Size]'. The offset must be a multiple of the device's `mem_base_addr_align', which is in bits.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Part} = cl:create_sub_buffer(Buffer, [], region, [0, 2]),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Part, 0, 2, []),
%% cl:wait(Read).
%% %=> {ok, <<"ab">>}
%% '''
-spec create_sub_buffer(cl_mem(), flags(), atom(), sizes()) -> result(cl_mem()).
create_sub_buffer(Buffer, Flags, Kind, Region) ->
    opencl_classic_memory:sub_buffer(Buffer, Flags, Kind, Region).

%% @doc Creates an image of any type, with `Data' as its pixels, or zeros if that is empty.
%%
%% `Format' is `{Order, Type}' or a `#cl_image_format{}'. `Description' is a `#cl_image_desc{}', in which sizes that the
%% type lacks can stay `undefined'. In the shell, `rr' reads these records from `include/cl.hrl'.
%%
%% ```
%% Description = #cl_image_desc{image_type = image2d, image_width = 2, image_height = 1},
%% {ok, Image} = cl:create_image(Context, [], {rgba, unorm_int8}, Description, <<"rgbaRGBA">>),
%% cl:get_image_info(Image, width).
%% %=> {ok, 2}
%% '''
-spec create_image(cl_context(), flags(), tuple(), #cl_image_desc{}, iodata()) -> result(cl_mem()).
create_image(Context, Flags, Format, Description, Data) ->
    opencl_classic_memory:described_image(Context, Flags, Format, Description, Data).

%% @doc Creates a two-dimensional image, with `Data' as its pixels, or zeros if that is empty. `Format' is
%% `{Order, Type}', and a `RowPitch' of 0 means that the rows are packed.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% {ok, Read} = cl:enqueue_read_image(Queue, Image, [0, 0], [2, 1], 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<"rgbaRGBA">>}
%% '''
-spec create_image2d(cl_context(), flags(), tuple(), size(), size(), size(), iodata()) -> result(cl_mem()).
create_image2d(Context, Flags, Format, Width, Height, RowPitch, Data) ->
    opencl_classic_memory:image(Context, Flags, Format, {image2d, Width, Height, 0, 0, RowPitch, 0}, Data).

%% @doc Creates a three-dimensional image, as {@link create_image2d/7} does a two-dimensional one.
%%
%% ```
%% {ok, Image} = cl:create_image3d(Context, [], {rgba, unorm_int8}, 4, 3, 2, 0, 0, <<>>),
%% cl:get_image_info(Image, depth).
%% %=> {ok, 2}
%% '''
-spec create_image3d(cl_context(), flags(), tuple(), size(), size(), size(), size(), size(), iodata()) ->
        result(cl_mem()).
create_image3d(Context, Flags, Format, Width, Height, Depth, RowPitch, SlicePitch, Data) ->
    Shape = {image3d, Width, Height, Depth, 0, RowPitch, SlicePitch},
    opencl_classic_memory:image(Context, Flags, Format, Shape, Data).

%% @doc Lists the formats that a context supports for images with these flags, of a `Kind' such as `image2d' or
%% `image3d'.
%%
%% ```
%% {ok, Formats} = cl:get_supported_image_formats(Context, [read_only], image2d),
%% lists:member({rgba, unorm_int8}, Formats).
%% %=> true
%% '''
-spec get_supported_image_formats(cl_context(), flags(), atom()) -> result([tuple()]).
get_supported_image_formats(Context, Flags, Kind) -> run(image_formats, [Context, Flags, Kind]).

%% @doc Creates a pipe for up to `MaxPackets' packets of `PacketSize' bytes, on a device that has pipes.
%%
%% ```
%% {ok, Pipe} = cl:create_pipe(Context, [], 4, 16),
%% cl:get_mem_object_info(Pipe, object_type).
%% %=> {ok, pipe}
%% '''
-spec create_pipe(cl_context(), flags(), size(), size()) -> result(cl_mem()).
create_pipe(Context, Flags, PacketSize, MaxPackets) ->
    dirty(create_pipe, [Context, Flags, PacketSize, MaxPackets]).

%% @doc Creates a sampler, which says how a kernel reads an image. Its arguments are the options of
%% {@link opencl_sampler:new/2}.
%%
%% ```
%% cl:create_sampler(Context, false, clamp_to_edge, nearest).
%% %=> {ok, {sampler_t, _, _}}
%% '''
-spec create_sampler(cl_context(), boolean(), atom(), atom()) -> result(cl_sampler()).
create_sampler(Context, Normalized, Addressing, Filter) ->
    dirty(create_sampler, [Context, Normalized, Addressing, Filter]).

%%% Programs

%% @doc Creates a program from OpenCL C, for {@link build_program/3} or {@link compile_program/5}.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, Source),
%% cl:get_program_build_info(Unit, Device, status).
%% %=> {ok, none}
%% '''
-spec create_program_with_source(cl_context(), iodata()) -> result(cl_program()).
create_program_with_source(Context, Source) -> job(create_program, [Context, {source, Source, []}]).

%% @doc Creates a program from one binary for each device, for {@link build_program/3}. Binaries are code that the
%% driver trusts, so load only your own.
%%
%% ```
%% {ok, Binaries} = cl:get_program_info(Program, binaries),
%% {ok, Loaded} = cl:create_program_with_binary(Context, [Device], Binaries),
%% cl:build_program(Loaded, [Device], "").
%% %=> ok
%% '''
-spec create_program_with_binary(cl_context(), [cl_device_id()], [binary()]) -> result(cl_program()).
create_program_with_binary(Context, Devices, Binaries) ->
    job(create_program, [Context, {binaries, Binaries, Devices}]).

%% @doc Creates a program of kernels that the devices have built in. `KernelNames' are some of their `built_in_kernels',
%% separated by semicolons, and any other is an error.
%%
%% ```
%% cl:create_program_with_builtin_kernels(Context, [Device], "no.such.kernel").
%% %=> {error, invalid_value}
%% '''
-spec create_program_with_builtin_kernels(cl_context(), [cl_device_id()], iodata()) -> result(cl_program()).
create_program_with_builtin_kernels(Context, Devices, KernelNames) ->
    job(create_program, [Context, {built_in, KernelNames, Devices}]).

%% @doc Creates a program from a SPIR-V module, for {@link build_program/3}. It is code that the driver trusts, so load
%% only your own.
%%
%% ```
%% {ok, Module} = file:read_file("kernel.spv"),
%% {ok, Loaded} = cl:create_program_with_il(Context, Module),
%% cl:build_program(Loaded, [Device], "").
%% %=> ok
%% '''
-spec create_program_with_il(cl_context(), binary()) -> result(cl_program()).
create_program_with_il(Context, Module) -> job(create_program, [Context, {il, Module, []}]).

%% @doc Compiles and links a program for these devices, or for all of its context if the list is empty. `Options' is the
%% compiler's command line.
%%
%% Source that does not compile gives `{error, build_program_failure}', and {@link get_program_build_info/3} then has
%% the `log'.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, Source),
%% cl:build_program(Unit, [Device], "-D N=4").
%% %=> ok
%% '''
-spec build_program(cl_program(), [cl_device_id()], iodata()) -> result().
build_program(Program, Devices, Options) -> opencl_classic:build(build, [Program, Devices, Options]).

%% @doc Starts {@link build_program/3} and returns at once. Its result comes to the caller as `{cl_async, Ref, Result}'.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, Source),
%% {ok, Ref} = cl:async_build_program(Unit, [Device], ""),
%% receive {cl_async, Ref, Outcome} -> Outcome end.
%% %=> ok
%% '''
-spec async_build_program(cl_program(), [cl_device_id()], iodata()) -> result(reference()).
async_build_program(Program, Devices, Options) -> async(build, [Program, Devices, Options]).

%% @doc Compiles a program without linking it, for {@link link_program/4}. `Headers' are programs with the source of the
%% files that it includes, and `Names' are their names, in the same order.
%%
%% ```
%% {ok, Header} = cl:create_program_with_source(Context, "#define N 4"),
%% {ok, Unit} = cl:create_program_with_source(Context, "#include \"n.h\"\n int n(void) { return N; }"),
%% cl:compile_program(Unit, [Device], "", [Header], ["n.h"]).
%% %=> ok
%% '''
-spec compile_program(cl_program(), [cl_device_id()], iodata(), [cl_program()], [iodata()]) -> result().
compile_program(Program, Devices, Options, Headers, Names) ->
    opencl_classic:build(compile, [Program, Devices, Options, opencl_classic:pairs(Names, Headers)]).

%% @doc Starts {@link compile_program/5} and returns at once. Its result comes to the caller as
%% `{cl_async, Ref, Result}'.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, Source),
%% {ok, Ref} = cl:async_compile_program(Unit, [Device], "", [], []),
%% receive {cl_async, Ref, Outcome} -> Outcome end.
%% %=> ok
%% '''
-spec async_compile_program(cl_program(), [cl_device_id()], iodata(), [cl_program()], [iodata()]) ->
        result(reference()).
async_compile_program(Program, Devices, Options, Headers, Names) ->
    async(compile, [Program, Devices, Options, opencl_classic:pairs(Names, Headers)]).

%% @doc Links compiled programs and libraries into a new program. With `"-create-library"' in `Options', that is a
%% library.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, Source),
%% ok = cl:compile_program(Unit, [Device], "", [], []),
%% {ok, Linked} = cl:link_program(Context, [Device], "", [Unit]),
%% cl:create_kernel(Linked, "scale").
%% %=> {ok, {kernel_t, _, _}}
%% '''
-spec link_program(cl_context(), [cl_device_id()], iodata(), [cl_program()]) -> result(cl_program()).
link_program(Context, Devices, Options, Programs) ->
    opencl_classic:build(link, [Context, Devices, Options, Programs]).

%% @doc Starts {@link link_program/4} and returns the new program at once. That can be used once `{cl_async, Ref, ok}'
%% has come to the caller, and a failure comes in the same way.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, Source),
%% ok = cl:compile_program(Unit, [Device], "", [], []),
%% {ok, {Ref, _Linked}} = cl:async_link_program(Context, [Device], "", [Unit]),
%% receive {cl_async, Ref, Outcome} -> Outcome end.
%% %=> ok
%% '''
-spec async_link_program(cl_context(), [cl_device_id()], iodata(), [cl_program()]) -> result({reference(),
        cl_program()}).
async_link_program(Context, Devices, Options, Programs) ->
    async(link, [Context, Devices, Options, Programs]).

%% @doc Does nothing, since OpenCL 1.2 replaced this call with {@link unload_platform_compiler/1}.
%%
%% ```
%% cl:unload_compiler().
%% %=> ok
%% '''
-spec unload_compiler() -> ok.
unload_compiler() -> ok.

%% @doc Tells a platform that it may free its compiler's resources. A later build loads them again.
%%
%% ```
%% cl:unload_platform_compiler(Platform).
%% %=> ok
%% '''
-spec unload_platform_compiler(cl_platform_id()) -> result().
unload_platform_compiler(Platform) -> job(unload_compiler, [Platform]).

%%% Kernels

%% @doc Creates the kernel of that name from a built program. If it has none, the error is `invalid_kernel_name'.
%%
%% ```
%% cl:create_kernel(Program, "scale").
%% %=> {ok, {kernel_t, _, _}}
%% '''
-spec create_kernel(cl_program(), iodata()) -> result(cl_kernel()).
create_kernel(Program, Name) ->
    then(job(create_kernels, [Program, {Name, []}]), fun([Kernel]) -> {ok, Kernel} end).

%% @doc Creates every kernel of a built program.
%%
%% ```
%% {ok, Kernels} = cl:create_kernels_in_program(Program),
%% [cl:get_kernel_info(Each, function_name) || Each <- Kernels].
%% %=> [{ok, "scale"}]
%% '''
-spec create_kernels_in_program(cl_program()) -> result([cl_kernel()]).
create_kernels_in_program(Program) -> job(create_kernels, [Program, all]).

%% @doc Sets one argument of a kernel for later launches, by its index from 0.
%%
%% `Argument' is a memory object, a sampler, a number, a binary of the parameter's size, `{local, Bytes}', or a value
%% with its type, as in `{uint, 7}' or `{float2, {0.5, 1.5}}'. It is checked against the parameter.
%%
%% Processes can share a kernel: each launches with the arguments that it has set itself, or else with another's.
%%
%% ```
%% cl:set_kernel_arg(Kernel, 1, {int, 10}).
%% %=> ok
%% '''
-spec set_kernel_arg(cl_kernel(), size(), term()) -> result().
set_kernel_arg(Kernel, Index, Argument) ->
    opencl_classic:result(opencl_nif:set_argument(Kernel, Index, Argument)).

%% @doc Gives a `local' pointer parameter `Size' bytes of local memory in each work-group.
%%
%% ```
%% {ok, Unit} = cl:create_program_with_source(Context, "kernel void k(local int *scratch) {}"),
%% ok = cl:build_program(Unit, [Device], ""),
%% {ok, K} = cl:create_kernel(Unit, "k"),
%% cl:set_kernel_arg_size(K, 0, 1024).
%% %=> ok
%% '''
-spec set_kernel_arg_size(cl_kernel(), size(), size()) -> result().
set_kernel_arg_size(Kernel, Index, Size) -> set_kernel_arg(Kernel, Index, {local, Size}).

%% @doc Enqueues a kernel, with the arguments that have been set, and returns the launch's event.
%%
%% `Global' lists the work-items in each of one to three dimensions. `Local' lists those of a work-group, or is empty
%% for the driver to choose.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 8, <<1:32/native, 2:32/native>>),
%% ok = clu:apply_kernel_args(Kernel, [Buffer, 10]),
%% {ok, _} = cl:enqueue_nd_range_kernel(Queue, Kernel, [2], [], []),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 8, []),
%% cl:wait(Read).
%% %=> {ok, <<10:32/native, 20:32/native>>}
%% '''
-spec enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits) ->
    enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, true).

%% @equiv enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, false)
-spec nowait_enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()]) -> result().
nowait_enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits) ->
    enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, false).

%% @doc Enqueues a kernel as {@link enqueue_nd_range_kernel/5} does, with or without an event. With `WantEvent' as
%% `true' it returns `{ok, Event}', and as `false' only `ok', which is cheaper.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 8, <<1:32/native, 2:32/native>>),
%% ok = clu:apply_kernel_args(Kernel, [Buffer, 10]),
%% cl:enqueue_nd_range_kernel(Queue, Kernel, [2], [], [], false).
%% %=> ok
%% '''
-spec enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()], boolean()) -> ok |
        event().
enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, WantEvent) ->
    run(launch_staged, [Kernel, Global, Local, Queue, Waits, mode(WantEvent)]).

%% @equiv enqueue_task(Queue, Kernel, Waits, true)
-spec enqueue_task(cl_queue(), cl_kernel(), [cl_event()]) -> event().
enqueue_task(Queue, Kernel, Waits) -> enqueue_task(Queue, Kernel, Waits, true).

%% @equiv enqueue_task(Queue, Kernel, Waits, false)
-spec nowait_enqueue_task(cl_queue(), cl_kernel(), [cl_event()]) -> result().
nowait_enqueue_task(Queue, Kernel, Waits) -> enqueue_task(Queue, Kernel, Waits, false).

%% @doc Enqueues a kernel for a single work-item. With `WantEvent' as `true' it returns `{ok, Event}', and as `false'
%% only `ok', which is cheaper.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 8, <<1:32/native, 2:32/native>>),
%% ok = clu:apply_kernel_args(Kernel, [Buffer, 10]),
%% ok = cl:enqueue_task(Queue, Kernel, [], false),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 8, []),
%% cl:wait(Read).
%% %=> {ok, <<10:32/native, 2:32/native>>}
%% '''
-spec enqueue_task(cl_queue(), cl_kernel(), [cl_event()], boolean()) -> ok | event().
enqueue_task(Queue, Kernel, Waits, WantEvent) ->
    enqueue_nd_range_kernel(Queue, Kernel, [1], [1], Waits, WantEvent).

%%% Commands on buffers

%% @doc Enqueues a read of `Size' bytes from `Offset'. Waiting for its event gives the bytes.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 1, 2, []),
%% cl:wait(Read).
%% %=> {ok, <<"bc">>}
%% '''
-spec enqueue_read_buffer(cl_queue(), cl_mem(), size(), size(), [cl_event()]) -> event().
enqueue_read_buffer(Queue, Buffer, Offset, Size, Waits) ->
    run(read, [Buffer, {offset, Offset}, Size, none, Queue, Waits, classic]).

%% @equiv enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, true)
-spec enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()]) -> event().
enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits) ->
    enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, true).

%% @equiv enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, false)
-spec nowait_enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()]) -> result().
nowait_enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits) ->
    enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, false).

%% @doc Enqueues a write of the first `Size' bytes of `Data' at `Offset'. With `WantEvent' as `true' it returns
%% `{ok, Event}', and as `false' only `ok', which is cheaper.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% ok = cl:enqueue_write_buffer(Queue, Buffer, 1, 2, <<"XYZ">>, [], false),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 4, []),
%% cl:wait(Read).
%% %=> {ok, <<"aXYd">>}
%% '''
-spec enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()], boolean()) -> ok |
        event().
enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, WantEvent) ->
    run(write, [Buffer, {offset, Offset}, Size, none, Data, Queue, Waits, mode(WantEvent)]).

%% @doc Enqueues a copy of `Size' bytes from one buffer to another.
%%
%% ```
%% {ok, From} = cl:create_buffer(Context, [], 2, <<"XY">>),
%% {ok, To} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, _} = cl:enqueue_copy_buffer(Queue, From, To, 0, 1, 2, []),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, To, 0, 4, []),
%% cl:wait(Read).
%% %=> {ok, <<"aXYd">>}
%% '''
-spec enqueue_copy_buffer(cl_queue(), cl_mem(), cl_mem(), size(), size(), size(), [cl_event()]) -> event().
enqueue_copy_buffer(Queue, From, To, FromOffset, ToOffset, Size, Waits) ->
    run(copy, [From, {offset, FromOffset}, To, {offset, ToOffset}, Size, Queue, Waits, classic]).

%% @doc Enqueues a fill that repeats a pattern of 1, 2, 4, ... or 128 bytes. `Offset' and `Size' must be multiples of
%% the pattern's size.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 6),
%% {ok, _} = cl:enqueue_fill_buffer(Queue, Buffer, <<1, 2>>, 2, 4, []),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 6, []),
%% cl:wait(Read).
%% %=> {ok, <<0, 0, 1, 2, 1, 2>>}
%% '''
-spec enqueue_fill_buffer(cl_queue(), cl_mem(), iodata(), size(), size(), [cl_event()]) -> event().
enqueue_fill_buffer(Queue, Buffer, Pattern, Offset, Size, Waits) ->
    run(fill, [Buffer, {offset, Offset}, Size, Pattern, Queue, Waits, classic]).

%% @doc Enqueues a read of a box, such as some columns of a matrix. Waiting for its event gives the bytes.
%%
%% `Region' is `[Bytes, Rows, Slices]'. `Origin' and the pitches `Row' and `Slice' place it in the buffer, and their
%% `Host' twins in the result. A pitch of 0 means that the box is packed.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 6, <<"abcdef">>),
%% {ok, Read} = cl:enqueue_read_buffer_rect(Queue, Buffer, [1, 0, 0], [0, 0, 0], [2, 2, 1], 3, 0, 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<"bcef">>}
%% '''
-spec enqueue_read_buffer_rect(cl_queue(), cl_mem(), sizes(), sizes(), sizes(), size(), size(), size(),
        size(), [cl_event()]) -> event().
enqueue_read_buffer_rect(Queue, Buffer, Origin, HostOrigin, Region, Row, Slice, HostRow, HostSlice, Waits) ->
    Host = {HostOrigin, HostRow, HostSlice},
    run(read, [Buffer, {rect, {Origin, Row, Slice}}, Region, Host, Queue, Waits, classic]).

%% @doc Enqueues a write of a box, which is placed in the buffer and in `Data' as for
%% {@link enqueue_read_buffer_rect/10}.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 6, <<"abcdef">>),
%% {ok, _} = cl:enqueue_write_buffer_rect(Queue, Buffer, [1, 0, 0], [0, 0, 0], [1, 2, 1], 3, 0, 0, 0, "XY", []),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 6, []),
%% cl:wait(Read).
%% %=> {ok, <<"aXcdYf">>}
%% '''
-spec enqueue_write_buffer_rect(cl_queue(), cl_mem(), sizes(), sizes(), sizes(), size(), size(), size(),
        size(), iodata(), [cl_event()]) -> event().
enqueue_write_buffer_rect(Queue, Buffer, Origin, HostOrigin, Region, Row, Slice, HostRow, HostSlice, Data,
        Waits) ->
    Host = {HostOrigin, HostRow, HostSlice},
    run(write, [Buffer, {rect, {Origin, Row, Slice}}, Region, Host, Data, Queue, Waits, classic]).

%% @doc Enqueues a copy of a box from one buffer to another, which is placed in each as for
%% {@link enqueue_read_buffer_rect/10}.
%%
%% ```
%% {ok, From} = cl:create_buffer(Context, [], 6, <<"abcdef">>),
%% {ok, To} = cl:create_buffer(Context, [], 2),
%% {ok, _} = cl:enqueue_copy_buffer_rect(Queue, From, To, [2, 0, 0], [0, 0, 0], [1, 2, 1], 3, 0, 0, 0, []),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, To, 0, 2, []),
%% cl:wait(Read).
%% %=> {ok, <<"cf">>}
%% '''
-spec enqueue_copy_buffer_rect(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), sizes(), size(), size(),
        size(), size(), [cl_event()]) -> event().
enqueue_copy_buffer_rect(Queue, From, To, FromOrigin, ToOrigin, Region, FromRow, FromSlice, ToRow, ToSlice,
        Waits) ->
    {FromAt, ToAt} = {{rect, {FromOrigin, FromRow, FromSlice}}, {rect, {ToOrigin, ToRow, ToSlice}}},
    run(copy, [From, FromAt, To, ToAt, Region, Queue, Waits, classic]).

%% @doc Moves memory objects to the queue's device ahead of their use, or to the host if `Flags' has `host'.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Event} = cl:enqueue_migrate_mem_objects(Queue, [Buffer], [], []),
%% cl:wait(Event).
%% %=> {ok, completed}
%% '''
-spec enqueue_migrate_mem_objects(cl_queue(), [cl_mem()], flags(), [cl_event()]) -> event().
enqueue_migrate_mem_objects(Queue, Mems, Flags, Waits) ->
    run(migrate, [Mems, Flags, Queue, Waits, classic]).

%%% Commands on images

%% @doc Enqueues a read of pixels. Waiting for its event gives their bytes.
%%
%% `Origin' and `Region' list pixels, as `[X, Y, Z]', and can leave out the last dimensions. The pitches are those of
%% the result in bytes, or 0 for a packed one.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% {ok, Read} = cl:enqueue_read_image(Queue, Image, [1, 0], [1, 1], 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<"RGBA">>}
%% '''
-spec enqueue_read_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), [cl_event()]) -> event().
enqueue_read_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Waits) ->
    run(read, [Image, {pixel, Origin}, Region, {0, RowPitch, SlicePitch}, Queue, Waits, classic]).

%% @equiv enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, true)
-spec enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(), [cl_event()]) ->
        event().
enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits) ->
    enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, true).

%% @equiv enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, false)
-spec nowait_enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(),
        [cl_event()]) -> result().
nowait_enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits) ->
    enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, false).

%% @doc Enqueues a write of pixels, which are placed as for {@link enqueue_read_image/7}. With `WantEvent' as `true' it
%% returns `{ok, Event}', and as `false' only `ok', which is cheaper.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% ok = cl:enqueue_write_image(Queue, Image, [1, 0], [1, 1], 0, 0, <<"WXYZ">>, [], false),
%% {ok, Read} = cl:enqueue_read_image(Queue, Image, [0, 0], [2, 1], 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<"rgbaWXYZ">>}
%% '''
-spec enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(), [cl_event()],
        boolean()) -> ok | event().
enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, WantEvent) ->
    Host = {0, RowPitch, SlicePitch},
    run(write, [Image, {pixel, Origin}, Region, Host, Data, Queue, Waits, mode(WantEvent)]).

%% @doc Enqueues a fill of pixels with one colour. `Color' is its four channels in 32 bits each: integers for an integer
%% format, and floats for the rest.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<>>),
%% Red = <<<<X:32/float-native>> || X <- [1, 0, 0, 1]>>,
%% {ok, _} = cl:enqueue_fill_image(Queue, Image, Red, [0, 0], [1, 1], []),
%% {ok, Read} = cl:enqueue_read_image(Queue, Image, [0, 0], [2, 1], 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<255, 0, 0, 255, 0, 0, 0, 0>>}
%% '''
-spec enqueue_fill_image(cl_queue(), cl_mem(), iodata(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_fill_image(Queue, Image, Color, Origin, Region, Waits) ->
    run(fill, [Image, {pixel, Origin}, Region, Color, Queue, Waits, classic]).

%% @doc Enqueues a copy of pixels between images of one format.
%%
%% ```
%% {ok, From} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% {ok, To} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<>>),
%% {ok, _} = cl:enqueue_copy_image(Queue, From, To, [1, 0], [0, 0], [1, 1], []),
%% {ok, Read} = cl:enqueue_read_image(Queue, To, [0, 0], [2, 1], 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<"RGBA", 0:32>>}
%% '''
-spec enqueue_copy_image(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_copy_image(Queue, From, To, FromOrigin, ToOrigin, Region, Waits) ->
    run(copy, [From, {pixel, FromOrigin}, To, {pixel, ToOrigin}, Region, Queue, Waits, classic]).

%% @doc Enqueues a copy of pixels into a buffer, where they are packed from `Offset'.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% {ok, Buffer} = cl:create_buffer(Context, [], 4),
%% {ok, _} = cl:enqueue_copy_image_to_buffer(Queue, Image, Buffer, [1, 0], [1, 1], 0, []),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 4, []),
%% cl:wait(Read).
%% %=> {ok, <<"RGBA">>}
%% '''
-spec enqueue_copy_image_to_buffer(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), size(), [cl_event()]) ->
        event().
enqueue_copy_image_to_buffer(Queue, Image, Buffer, Origin, Region, Offset, Waits) ->
    run(copy, [Image, {pixel, Origin}, Buffer, {offset, Offset}, Region, Queue, Waits, classic]).

%% @doc Enqueues a copy of pixels from a buffer, where they are packed from `Offset', into an image.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"WXYZ">>),
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% {ok, _} = cl:enqueue_copy_buffer_to_image(Queue, Buffer, Image, 0, [1, 0], [1, 1], []),
%% {ok, Read} = cl:enqueue_read_image(Queue, Image, [0, 0], [2, 1], 0, 0, []),
%% cl:wait(Read).
%% %=> {ok, <<"rgbaWXYZ">>}
%% '''
-spec enqueue_copy_buffer_to_image(cl_queue(), cl_mem(), cl_mem(), size(), sizes(), sizes(), [cl_event()]) ->
        event().
enqueue_copy_buffer_to_image(Queue, Buffer, Image, Offset, Origin, Region, Waits) ->
    run(copy, [Buffer, {offset, Offset}, Image, {pixel, Origin}, Region, Queue, Waits, classic]).

%%% Mapping

%% @doc Maps `Size' bytes of a buffer from `Offset', until {@link enqueue_unmap_mem_object/3}.
%%
%% `Flags' has `read', `write' or both. With `read', waiting for the event gives a copy of the bytes. To write through a
%% mapping, use {@link opencl_mapping}.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Map} = cl:enqueue_map_buffer(Queue, Buffer, [read], 1, 2, []),
%% cl:wait(Map).
%% %=> {ok, <<"bc">>}
%% '''
-spec enqueue_map_buffer(cl_queue(), cl_mem(), flags(), size(), size(), [cl_event()]) -> event().
enqueue_map_buffer(Queue, Buffer, Flags, Offset, Size, Waits) ->
    opencl_classic_memory:map(Queue, Buffer, Flags, {offset, Offset}, Size, Waits).

%% @doc Maps pixels of an image, as {@link enqueue_map_buffer/6} does the bytes of a buffer.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<"rgbaRGBA">>),
%% {ok, Map} = cl:enqueue_map_image(Queue, Image, [read], [1, 0], [1, 1], []),
%% cl:wait(Map).
%% %=> {ok, <<"RGBA">>}
%% '''
-spec enqueue_map_image(cl_queue(), cl_mem(), flags(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_map_image(Queue, Image, Flags, Origin, Region, Waits) ->
    opencl_classic_memory:map(Queue, Image, Flags, {pixel, Origin}, Region, Waits).

%% @doc Ends the latest mapping of a buffer or an image. If it has none, the error is `invalid_value'.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Map} = cl:enqueue_map_buffer(Queue, Buffer, [read], 1, 2, []),
%% {ok, Unmap} = cl:enqueue_unmap_mem_object(Queue, Buffer, [Map]),
%% cl:wait(Unmap).
%% %=> {ok, completed}
%% '''
-spec enqueue_unmap_mem_object(cl_queue(), cl_mem(), [cl_event()]) -> event().
enqueue_unmap_mem_object(Queue, Mem, Waits) -> opencl_classic_memory:unmap(Queue, Mem, Waits).

%%% Order and events

%% @equiv enqueue_marker_with_wait_list(Queue, [])
-spec enqueue_marker(cl_queue()) -> event().
enqueue_marker(Queue) -> enqueue_marker_with_wait_list(Queue, []).

%% @doc Returns an event that completes after those in `Waits', or after all earlier commands of the queue if that is
%% empty.
%%
%% ```
%% {ok, Marker} = cl:enqueue_marker_with_wait_list(Queue, [Launch]),
%% cl:wait(Marker).
%% %=> {ok, completed}
%% '''
-spec enqueue_marker_with_wait_list(cl_queue(), [cl_event()]) -> event().
enqueue_marker_with_wait_list(Queue, Waits) -> run(marker, [Queue, Waits, classic]).

%% @doc Makes the later commands of a queue wait for all earlier ones, even if it runs them out of order.
%%
%% ```
%% cl:enqueue_barrier(Queue).
%% %=> ok
%% '''
-spec enqueue_barrier(cl_queue()) -> result().
enqueue_barrier(Queue) -> enqueue_wait_for_events(Queue, []).

%% @doc Enqueues a marker that later commands wait for, and returns its event. `Waits' is as for
%% {@link enqueue_marker_with_wait_list/2}.
%%
%% ```
%% {ok, Barrier} = cl:enqueue_barrier_with_wait_list(Queue, [Launch]),
%% cl:wait(Barrier).
%% %=> {ok, completed}
%% '''
-spec enqueue_barrier_with_wait_list(cl_queue(), [cl_event()]) -> event().
enqueue_barrier_with_wait_list(Queue, Waits) -> run(barrier, [Queue, Waits, classic]).

%% @doc Makes the later commands of a queue wait for these events. The caller does not wait.
%%
%% ```
%% cl:enqueue_wait_for_events(Queue, [Launch]).
%% %=> ok
%% '''
-spec enqueue_wait_for_events(cl_queue(), [cl_event()]) -> result().
enqueue_wait_for_events(Queue, Waits) -> run(barrier, [Queue, Waits, nowait]).

%% @equiv wait(Event, infinity)
-spec wait(cl_event()) -> result(completed | binary()).
wait(Event) -> wait(Event, infinity).

%% @doc Waits for a command to end. It returns `{ok, Bytes}' for a read, and `{ok, completed}' for any other.
%%
%% After `Timeout' milliseconds it returns `{error, timeout}'; the command goes on, and can be waited for again.
%%
%% ```
%% {ok, Marker} = cl:enqueue_marker(Queue),
%% cl:wait(Marker, 5000).
%% %=> {ok, completed}
%% '''
-spec wait(cl_event(), timeout()) -> result(completed | binary()).
wait({event_t, _, _} = Event, Timeout) -> opencl_classic_event:wait(Event, Timeout).

%% @equiv wait(Event, infinity)
-spec wait_for_event(cl_event()) -> result(completed | binary()).
wait_for_event(Event) -> wait(Event).

%% @doc Waits for several commands, and returns what {@link wait/1} gives for each.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 4, []),
%% cl:wait_for_events([Launch, Read]).
%% %=> [{ok, completed}, {ok, <<"abcd">>}]
%% '''
-spec wait_for_events([cl_event()]) -> [result(completed | binary())].
wait_for_events(Events) -> [wait(Event) || Event <- opencl_classic:list(Events)].

%% @doc Has `{cl_event, Ref, Outcome}' sent to the caller when a command ends. The outcome is `complete', the bytes of a
%% read, or `{error, Reason}'.
%%
%% ```
%% {ok, Buffer} = cl:create_buffer(Context, [], 4, <<"abcd">>),
%% {ok, Read} = cl:enqueue_read_buffer(Queue, Buffer, 0, 4, []),
%% {ok, Ref} = cl:async_wait_for_event(Read),
%% receive {cl_event, Ref, Outcome} -> Outcome end.
%% %=> <<"abcd">>
%% '''
-spec async_wait_for_event(cl_event()) -> result(reference()).
async_wait_for_event(Event) -> opencl_classic_event:notify(cl_event, Event).

%%% Info. NAME_info/0 gives the keys, and get_NAME_info the answers to one or to all of them.

%% @doc Lists the keys of {@link get_platform_info/2}.
%%
%% ```
%% cl:platform_info().
%% %=> [profile, version, name, vendor, extensions]
%% '''
-spec platform_info() -> [atom()].
platform_info() -> keys(platform).

%% @doc Returns all the facts about a platform, as a pair for each key of {@link platform_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_platform_info(Platform),
%% proplists:get_value(version, Info).
%% %=> "OpenCL " ++ _
%% '''
-spec get_platform_info(cl_platform_id()) -> result([{atom(), term()}]).
get_platform_info(Platform) -> all(platform, Platform, none).

%% @doc Returns one fact about a platform, by a key of {@link platform_info/0}.
%%
%% ```
%% cl:get_platform_info(Platform, version).
%% %=> {ok, "OpenCL " ++ _}
%% '''
-spec get_platform_info(cl_platform_id(), atom()) -> result(term()).
get_platform_info(Platform, Key) -> one(platform, Platform, none, Key).

%% @doc Lists the keys of {@link get_device_info/2}.
%%
%% ```
%% lists:member(max_work_item_dimensions, cl:device_info()).
%% %=> true
%% '''
-spec device_info() -> [atom()].
device_info() -> keys(device).

%% @doc Returns all the facts about a device, as a pair for each key of {@link device_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_device_info(Device),
%% proplists:get_value(max_work_item_dimensions, Info).
%% %=> 3
%% '''
-spec get_device_info(cl_device_id()) -> result([{atom(), term()}]).
get_device_info(Device) -> all(device, Device, none).

%% @doc Returns one fact about a device, by a key of {@link device_info/0}. That is OpenCL's constant in lower case
%% without its prefix. Text comes as a string.
%%
%% ```
%% cl:get_device_info(Device, max_work_item_dimensions).
%% %=> {ok, 3}
%% '''
-spec get_device_info(cl_device_id(), atom()) -> result(term()).
get_device_info(Device, Key) -> one(device, Device, none, Key).

%% @doc Lists the keys of {@link get_context_info/2}.
%%
%% ```
%% cl:context_info().
%% %=> [reference_count, devices, properties]
%% '''
-spec context_info() -> [atom()].
context_info() -> keys(context).

%% @doc Returns all the facts about a context, as a pair for each key of {@link context_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_context_info(Context),
%% proplists:get_value(devices, Info).
%% %=> [{device_t, _, _}]
%% '''
-spec get_context_info(cl_context()) -> result([{atom(), term()}]).
get_context_info(Context) -> all(context, Context, none).

%% @doc Returns one fact about a context, by a key of {@link context_info/0}.
%%
%% ```
%% cl:get_context_info(Context, devices).
%% %=> {ok, [{device_t, _, _}]}
%% '''
-spec get_context_info(cl_context(), atom()) -> result(term()).
get_context_info(Context, Key) -> one(context, Context, none, Key).

%% @doc Lists the keys of {@link get_queue_info/2}.
%%
%% ```
%% cl:queue_info().
%% %=> [context, device, reference_count, properties]
%% '''
-spec queue_info() -> [atom()].
queue_info() -> keys(queue).

%% @doc Returns all the facts about a queue, as a pair for each key of {@link queue_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_queue_info(Queue),
%% proplists:get_value(properties, Info).
%% %=> [profiling_enable]
%% '''
-spec get_queue_info(cl_queue()) -> result([{atom(), term()}]).
get_queue_info(Queue) -> all(queue, Queue, none).

%% @doc Returns one fact about a queue, by a key of {@link queue_info/0}.
%%
%% ```
%% cl:get_queue_info(Queue, properties).
%% %=> {ok, [profiling_enable]}
%% '''
-spec get_queue_info(cl_queue(), atom()) -> result(term()).
get_queue_info(Queue, Key) -> one(queue, Queue, none, Key).

%% @doc Lists the keys of {@link get_mem_object_info/2}.
%%
%% ```
%% cl:mem_object_info().
%% %=> [object_type, flags, size, host_ptr, map_count, reference_count, context]
%% '''
-spec mem_object_info() -> [atom()].
mem_object_info() -> keys(memory).

%% @doc Returns all the facts about a memory object, as a pair for each key of {@link mem_object_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_mem_object_info(Numbers),
%% proplists:get_value(size, Info).
%% %=> 8
%% '''
-spec get_mem_object_info(cl_mem()) -> result([{atom(), term()}]).
get_mem_object_info(Mem) -> all(memory, Mem, none).

%% @doc Returns one fact about a memory object, by a key of {@link mem_object_info/0}.
%%
%% ```
%% cl:get_mem_object_info(Numbers, size).
%% %=> {ok, 8}
%% '''
-spec get_mem_object_info(cl_mem(), atom()) -> result(term()).
get_mem_object_info(Mem, Key) -> one(memory, Mem, none, Key).

%% @doc Lists the keys of {@link get_image_info/2}.
%%
%% ```
%% cl:image_info().
%% %=> [format, element_size, row_pitch, slice_pitch, width, height, depth]
%% '''
-spec image_info() -> [atom()].
image_info() -> keys(image).

%% @doc Returns all the facts about an image, as a pair for each key of {@link image_info/0}.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<>>),
%% {ok, Info} = cl:get_image_info(Image),
%% proplists:get_value(element_size, Info).
%% %=> 4
%% '''
-spec get_image_info(cl_mem()) -> result([{atom(), term()}]).
get_image_info(Image) -> all(image, Image, none).

%% @doc Returns one fact about an image, by a key of {@link image_info/0}.
%%
%% ```
%% {ok, Image} = cl:create_image2d(Context, [], {rgba, unorm_int8}, 2, 1, 0, <<>>),
%% cl:get_image_info(Image, element_size).
%% %=> {ok, 4}
%% '''
-spec get_image_info(cl_mem(), atom()) -> result(term()).
get_image_info(Image, Key) -> one(image, Image, none, Key).

%% @doc Lists the keys of {@link get_sampler_info/2}.
%%
%% ```
%% cl:sampler_info().
%% %=> [reference_count, context, normalized_coords, addressing_mode, filter_mode]
%% '''
-spec sampler_info() -> [atom()].
sampler_info() -> keys(sampler).

%% @doc Returns all the facts about a sampler, as a pair for each key of {@link sampler_info/0}.
%%
%% ```
%% {ok, Sampler} = cl:create_sampler(Context, false, clamp_to_edge, nearest),
%% {ok, Info} = cl:get_sampler_info(Sampler),
%% proplists:get_value(filter_mode, Info).
%% %=> nearest
%% '''
-spec get_sampler_info(cl_sampler()) -> result([{atom(), term()}]).
get_sampler_info(Sampler) -> all(sampler, Sampler, none).

%% @doc Returns one fact about a sampler, by a key of {@link sampler_info/0}.
%%
%% ```
%% {ok, Sampler} = cl:create_sampler(Context, false, clamp_to_edge, nearest),
%% cl:get_sampler_info(Sampler, filter_mode).
%% %=> {ok, nearest}
%% '''
-spec get_sampler_info(cl_sampler(), atom()) -> result(term()).
get_sampler_info(Sampler, Key) -> one(sampler, Sampler, none, Key).

%% @doc Lists the keys of {@link get_program_info/2}.
%%
%% ```
%% cl:program_info().
%% %=> [reference_count, context, num_devices, devices, source, binary_sizes, binaries]
%% '''
-spec program_info() -> [atom()].
program_info() -> keys(program).

%% @doc Returns all the facts about a program, as a pair for each key of {@link program_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_program_info(Program),
%% proplists:get_value(num_devices, Info).
%% %=> 1
%% '''
-spec get_program_info(cl_program()) -> result([{atom(), term()}]).
get_program_info(Program) -> all(program, Program, none).

%% @doc Returns one fact about a program, by a key of {@link program_info/0}.
%%
%% ```
%% cl:get_program_info(Program, num_devices).
%% %=> {ok, 1}
%% '''
-spec get_program_info(cl_program(), atom()) -> result(term()).
get_program_info(Program, Key) -> one(program, Program, none, Key).

%% @doc Lists the keys of {@link get_program_build_info/3}.
%%
%% ```
%% cl:program_build_info().
%% %=> [status, options, log]
%% '''
-spec program_build_info() -> [atom()].
program_build_info() -> keys(build).

%% @doc Returns all the facts about a program's build for a device, as a pair for each key of
%% {@link program_build_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_program_build_info(Program, Device),
%% proplists:get_value(status, Info).
%% %=> success
%% '''
-spec get_program_build_info(cl_program(), cl_device_id()) -> result([{atom(), term()}]).
get_program_build_info(Program, Device) -> all(build, Program, Device).

%% @doc Returns one fact about a program's build for a device, by a key of {@link program_build_info/0}. The `log' has
%% the compiler's errors and warnings.
%%
%% ```
%% cl:get_program_build_info(Program, Device, status).
%% %=> {ok, success}
%% '''
-spec get_program_build_info(cl_program(), cl_device_id(), atom()) -> result(term()).
get_program_build_info(Program, Device, Key) -> one(build, Program, Device, Key).

%% @doc Lists the keys of {@link get_kernel_info/2}.
%%
%% ```
%% cl:kernel_info().
%% %=> [function_name, num_args, reference_count, context, program]
%% '''
-spec kernel_info() -> [atom()].
kernel_info() -> keys(kernel).

%% @doc Returns all the facts about a kernel, as a pair for each key of {@link kernel_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_kernel_info(Kernel),
%% proplists:get_value(function_name, Info).
%% %=> "scale"
%% '''
-spec get_kernel_info(cl_kernel()) -> result([{atom(), term()}]).
get_kernel_info(Kernel) -> all(kernel, Kernel, none).

%% @doc Returns one fact about a kernel, by a key of {@link kernel_info/0}.
%%
%% ```
%% cl:get_kernel_info(Kernel, function_name).
%% %=> {ok, "scale"}
%% '''
-spec get_kernel_info(cl_kernel(), atom()) -> result(term()).
get_kernel_info(Kernel, Key) -> one(kernel, Kernel, none, Key).

%% @doc Lists the keys of {@link get_kernel_workgroup_info/3}.
%%
%% ```
%% cl:kernel_workgroup_info().
%% %=> [work_group_size, compile_work_group_size, local_mem_size]
%% '''
-spec kernel_workgroup_info() -> [atom()].
kernel_workgroup_info() -> keys(work_group).

%% @doc Returns all the facts about a kernel's work-groups on a device, as a pair for each key of
%% {@link kernel_workgroup_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_kernel_workgroup_info(Kernel, Device),
%% proplists:get_value(compile_work_group_size, Info).
%% %=> [0, 0, 0]
%% '''
-spec get_kernel_workgroup_info(cl_kernel(), cl_device_id()) -> result([{atom(), term()}]).
get_kernel_workgroup_info(Kernel, Device) -> all(work_group, Kernel, Device).

%% @doc Returns one fact about a kernel's work-groups on a device, by a key of {@link kernel_workgroup_info/0}.
%% `work_group_size' is the most work-items that a group can have, and `compile_work_group_size' is zeros unless the
%% source requires a size.
%%
%% ```
%% cl:get_kernel_workgroup_info(Kernel, Device, compile_work_group_size).
%% %=> {ok, [0, 0, 0]}
%% '''
-spec get_kernel_workgroup_info(cl_kernel(), cl_device_id(), atom()) -> result(term()).
get_kernel_workgroup_info(Kernel, Device, Key) -> one(work_group, Kernel, Device, Key).

%% @doc Lists the keys of {@link get_kernel_arg_info/3}.
%%
%% ```
%% cl:kernel_arg_info().
%% %=> [address_qualifier, access_qualifier, type_name, type_qualifier, name]
%% '''
-spec kernel_arg_info() -> [atom()].
kernel_arg_info() -> keys(parameter).

%% @doc Returns all the facts about the parameter of a kernel at an index from 0, as a pair for each key of
%% {@link kernel_arg_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_kernel_arg_info(Kernel, 1),
%% proplists:get_value(type_name, Info).
%% %=> "int"
%% '''
-spec get_kernel_arg_info(cl_kernel(), size()) -> result([{atom(), term()}]).
get_kernel_arg_info(Kernel, Index) -> all(parameter, Kernel, Index).

%% @doc Returns one fact about the parameter of a kernel at an index from 0, by a key of {@link kernel_arg_info/0}.
%%
%% ```
%% cl:get_kernel_arg_info(Kernel, 1, type_name).
%% %=> {ok, "int"}
%% '''
-spec get_kernel_arg_info(cl_kernel(), size(), atom()) -> result(term()).
get_kernel_arg_info(Kernel, Index, Key) -> one(parameter, Kernel, Index, Key).

%% @doc Lists the keys of {@link get_event_info/2}.
%%
%% ```
%% cl:event_info().
%% %=> [command_queue, command_type, reference_count, execution_status]
%% '''
-spec event_info() -> [atom()].
event_info() -> keys(event).

%% @doc Returns all the facts about an event, as a pair for each key of {@link event_info/0}.
%%
%% ```
%% {ok, Info} = cl:get_event_info(Launch),
%% proplists:get_value(command_type, Info).
%% %=> ndrange_kernel
%% '''
-spec get_event_info(cl_event()) -> result([{atom(), term()}]).
get_event_info(Event) -> all(event, Event, none).

%% @doc Returns one fact about an event, by a key of {@link event_info/0}.
%%
%% ```
%% cl:get_event_info(Launch, command_type).
%% %=> {ok, ndrange_kernel}
%% '''
-spec get_event_info(cl_event(), atom()) -> result(term()).
get_event_info(Event, Key) -> one(event, Event, none, Key).

%% @doc Lists the keys of {@link get_event_profiling_info/2}.
%%
%% ```
%% cl:event_profiling_info().
%% %=> [command_queued, command_submit, command_start, command_end, command_complete]
%% '''
-spec event_profiling_info() -> [atom()].
event_profiling_info() -> keys(profile).

%% @doc Returns all the times of a finished command, as a pair for each key of {@link event_profiling_info/0}.
%%
%% ```
%% cl:get_event_profiling_info(Launch).
%% %=> {ok, [{command_queued, _}, {command_submit, _}, {command_start, _}, {command_end, _} | _]}
%% '''
-spec get_event_profiling_info(cl_event()) -> result([{atom(), term()}]).
get_event_profiling_info(Event) -> all(profile, Event, none).

%% @doc Returns when a finished command passed one stage of {@link event_profiling_info/0}, in nanoseconds of the
%% device's clock. Its queue must have `profiling_enable'.
%%
%% ```
%% {ok, Start} = cl:get_event_profiling_info(Launch, command_start),
%% {ok, End} = cl:get_event_profiling_info(Launch, command_end),
%% End >= Start.
%% %=> true
%% '''
-spec get_event_profiling_info(cl_event(), atom()) -> result(term()).
get_event_profiling_info(Event, Key) -> one(profile, Event, none, Key).

%% @doc Returns what {@link get_kernel_arg_info/2} gives for each of a kernel's parameters, paired with its index.
%%
%% ```
%% {ok, Parameters} = cl:get_kernel_arg_info(Kernel),
%% [{Index, proplists:get_value(name, Info)} || {Index, Info} <- Parameters].
%% %=> [{0, "x"}, {1, "k"}]
%% '''
-spec get_kernel_arg_info(cl_kernel()) -> result([{size(), [{atom(), term()}]}]).
get_kernel_arg_info(Kernel) -> opencl_classic_info:parameters(Kernel).

%% @doc Lists the keys of device info that OpenCL 1.0 has, followed by `Keys'.
%%
%% ```
%% lists:member(max_compute_units, cl:device_info_10([])).
%% %=> true
%% '''
-spec device_info_10([atom()]) -> [atom()].
device_info_10(Keys) -> keys(device_10) ++ Keys.

%% @doc Lists the keys of device info that OpenCL 1.1 added, followed by `Keys'.
%%
%% ```
%% lists:member(opencl_c_version, cl:device_info_11([])).
%% %=> true
%% '''
-spec device_info_11([atom()]) -> [atom()].
device_info_11(Keys) -> keys(device_11) ++ Keys.

%% @doc Lists the keys of device info that OpenCL 1.2 added, followed by `Keys'.
%%
%% ```
%% lists:member(built_in_kernels, cl:device_info_12([])).
%% %=> true
%% '''
-spec device_info_12([atom()]) -> [atom()].
device_info_12(Keys) -> keys(device_12) ++ Keys.

%%% Garbage collection frees objects, so these do nothing and the handle stays usable.

%% @doc Does nothing, since a device lives for as long as its handle does.
%%
%% ```
%% cl:retain_device(Device).
%% %=> ok
%% '''
-spec retain_device(cl_device_id()) -> ok.
retain_device({device_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees a sub-device.
%%
%% ```
%% cl:release_device(Device).
%% %=> ok
%% '''
-spec release_device(cl_device_id()) -> ok.
release_device({device_t, _, _}) -> ok.

%% @doc Does nothing, since a context lives for as long as its handle does.
%%
%% ```
%% cl:retain_context(Context).
%% %=> ok
%% '''
-spec retain_context(cl_context()) -> ok.
retain_context({context_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the context.
%%
%% ```
%% cl:release_context(Context).
%% %=> ok
%% '''
-spec release_context(cl_context()) -> ok.
release_context({context_t, _, _}) -> ok.

%% @doc Does nothing, since a queue lives for as long as its handle does.
%%
%% ```
%% cl:retain_queue(Queue).
%% %=> ok
%% '''
-spec retain_queue(cl_queue()) -> ok.
retain_queue({command_queue_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the queue.
%%
%% ```
%% cl:release_queue(Queue).
%% %=> ok
%% '''
-spec release_queue(cl_queue()) -> ok.
release_queue({command_queue_t, _, _}) -> ok.

%% @doc Does nothing, since a memory object lives for as long as its handle does.
%%
%% ```
%% cl:retain_mem_object(Numbers).
%% %=> ok
%% '''
-spec retain_mem_object(cl_mem()) -> ok.
retain_mem_object({mem_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the memory object. To free one sooner, see
%% {@link opencl:from_classic/2} and {@link opencl:release/1}.
%%
%% ```
%% cl:release_mem_object(Numbers).
%% %=> ok
%% '''
-spec release_mem_object(cl_mem()) -> ok.
release_mem_object({mem_t, _, _}) -> ok.

%% @doc Does nothing, since a sampler lives for as long as its handle does.
%%
%% ```
%% {ok, Sampler} = cl:create_sampler(Context, false, clamp_to_edge, nearest),
%% cl:retain_sampler(Sampler).
%% %=> ok
%% '''
-spec retain_sampler(cl_sampler()) -> ok.
retain_sampler({sampler_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the sampler.
%%
%% ```
%% {ok, Sampler} = cl:create_sampler(Context, false, clamp_to_edge, nearest),
%% cl:release_sampler(Sampler).
%% %=> ok
%% '''
-spec release_sampler(cl_sampler()) -> ok.
release_sampler({sampler_t, _, _}) -> ok.

%% @doc Does nothing, since a program lives for as long as its handle does.
%%
%% ```
%% cl:retain_program(Program).
%% %=> ok
%% '''
-spec retain_program(cl_program()) -> ok.
retain_program({program_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the program.
%%
%% ```
%% cl:release_program(Program).
%% %=> ok
%% '''
-spec release_program(cl_program()) -> ok.
release_program({program_t, _, _}) -> ok.

%% @doc Does nothing, since a kernel lives for as long as its handle does.
%%
%% ```
%% cl:retain_kernel(Kernel).
%% %=> ok
%% '''
-spec retain_kernel(cl_kernel()) -> ok.
retain_kernel({kernel_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the kernel.
%%
%% ```
%% cl:release_kernel(Kernel).
%% %=> ok
%% '''
-spec release_kernel(cl_kernel()) -> ok.
release_kernel({kernel_t, _, _}) -> ok.

%% @doc Does nothing, since an event lives for as long as its handle does.
%%
%% ```
%% cl:retain_event(Launch).
%% %=> ok
%% '''
-spec retain_event(cl_event()) -> ok.
retain_event({event_t, _, _}) -> ok.

%% @doc Does nothing: the handle stays usable, and garbage collection frees the event.
%%
%% ```
%% cl:release_event(Launch).
%% %=> ok
%% '''
-spec release_event(cl_event()) -> ok.
release_event({event_t, _, _}) -> ok.
