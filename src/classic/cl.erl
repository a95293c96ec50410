%% @doc The API of the C binding tonyrog/cl, over the same core as {@link opencl}.
%%
%% Driver errors are `{error, Atom}', and wrong terms raise `badarg'. See docs/migration.md.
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

-spec start() -> ok.
start() -> ok.

-spec start(list()) -> ok.
start(_Settings) -> ok.

-spec stop() -> ok.
stop() -> ok.

%%% Noops

-spec noop() -> ok.
noop() -> opencl_nif:noop().

-spec noop_() -> ok.
noop_() -> opencl_nif:dynamic_noop().

-spec dirty_noop() -> ok.
dirty_noop() -> opencl_nif:dirty_noop().

%%% Platforms and devices

-spec versions() -> [{pos_integer(), non_neg_integer()}].
versions() -> opencl_classic_device:versions().

-spec get_platform_ids() -> result([cl_platform_id()]).
get_platform_ids() -> opencl_classic_device:platforms().

-spec get_device_ids() -> result([cl_device_id()]).
get_device_ids() -> get_device_ids(undefined, all).

-spec get_device_ids(cl_platform_id() | undefined, flags()) -> result([cl_device_id()]).
get_device_ids(Platform, Type) -> opencl_classic_device:devices(Platform, Type).

-spec create_sub_devices(cl_device_id(), tuple()) -> result([cl_device_id()]).
create_sub_devices(Device, Partition) -> dirty(partition, [Device, Partition]).

%%% Contexts and queues

-spec create_context([cl_device_id()]) -> result(cl_context()).
create_context(Devices) -> opencl_classic_device:context(Devices).

-spec create_context_from_type(flags()) -> result(cl_context()).
create_context_from_type(Type) -> then(get_device_ids(undefined, Type), fun create_context/1).

-spec create_queue(cl_context(), cl_device_id(), flags()) -> result(cl_queue()).
create_queue(Context, Device, Properties) ->
    dirty(create_queue, [Context, Device, Properties, undefined, undefined]).

-spec set_queue_property(cl_queue(), flags(), boolean()) -> no_return().
set_queue_property(_Queue, _Properties, _Enable) -> error(deprecated).

-spec flush(cl_queue()) -> result().
flush(Queue) -> run(flush, [Queue]).

-spec finish(cl_queue()) -> result().
finish(Queue) -> then(enqueue_marker(Queue), fun opencl_classic_event:complete/1).

-spec async_flush(cl_queue()) -> result(reference()).
async_flush(Queue) -> opencl_classic_event:async_flush(Queue).

-spec async_finish(cl_queue()) -> result(reference()).
async_finish(Queue) ->
    then(enqueue_marker(Queue), fun(Marker) -> opencl_classic_event:notify(cl_async, Marker) end).

%%% Memory and samplers

-spec create_buffer(cl_context(), flags(), size()) -> result(cl_mem()).
create_buffer(Context, Flags, Size) -> create_buffer(Context, Flags, Size, <<>>).

-spec create_buffer(cl_context(), flags(), size(), iodata()) -> result(cl_mem()).
create_buffer(Context, Flags, Size, Data) ->
    opencl_classic_memory:buffer(Context, Flags, Size, Data).

-spec create_sub_buffer(cl_mem(), flags(), atom(), sizes()) -> result(cl_mem()).
create_sub_buffer(Buffer, Flags, Kind, Region) ->
    opencl_classic_memory:sub_buffer(Buffer, Flags, Kind, Region).

-spec create_image(cl_context(), flags(), tuple(), #cl_image_desc{}, iodata()) -> result(cl_mem()).
create_image(Context, Flags, Format, Description, Data) ->
    opencl_classic_memory:described_image(Context, Flags, Format, Description, Data).

-spec create_image2d(cl_context(), flags(), tuple(), size(), size(), size(), iodata()) -> result(cl_mem()).
create_image2d(Context, Flags, Format, Width, Height, RowPitch, Data) ->
    opencl_classic_memory:image(Context, Flags, Format, {image2d, Width, Height, 0, 0, RowPitch, 0}, Data).

-spec create_image3d(cl_context(), flags(), tuple(), size(), size(), size(), size(), size(), iodata()) ->
        result(cl_mem()).
create_image3d(Context, Flags, Format, Width, Height, Depth, RowPitch, SlicePitch, Data) ->
    Shape = {image3d, Width, Height, Depth, 0, RowPitch, SlicePitch},
    opencl_classic_memory:image(Context, Flags, Format, Shape, Data).

-spec get_supported_image_formats(cl_context(), flags(), atom()) -> result([tuple()]).
get_supported_image_formats(Context, Flags, Kind) -> run(image_formats, [Context, Flags, Kind]).

-spec create_pipe(cl_context(), flags(), size(), size()) -> result(cl_mem()).
create_pipe(Context, Flags, PacketSize, MaxPackets) ->
    dirty(create_pipe, [Context, Flags, PacketSize, MaxPackets]).

-spec create_sampler(cl_context(), boolean(), atom(), atom()) -> result(cl_sampler()).
create_sampler(Context, Normalized, Addressing, Filter) ->
    dirty(create_sampler, [Context, Normalized, Addressing, Filter]).

%%% Programs

-spec create_program_with_source(cl_context(), iodata()) -> result(cl_program()).
create_program_with_source(Context, Source) -> job(create_program, [Context, {source, Source, []}]).

-spec create_program_with_binary(cl_context(), [cl_device_id()], [binary()]) -> result(cl_program()).
create_program_with_binary(Context, Devices, Binaries) ->
    job(create_program, [Context, {binaries, Binaries, Devices}]).

-spec create_program_with_builtin_kernels(cl_context(), [cl_device_id()], iodata()) -> result(cl_program()).
create_program_with_builtin_kernels(Context, Devices, KernelNames) ->
    job(create_program, [Context, {built_in, KernelNames, Devices}]).

-spec create_program_with_il(cl_context(), binary()) -> result(cl_program()).
create_program_with_il(Context, Module) -> job(create_program, [Context, {il, Module, []}]).

-spec build_program(cl_program(), [cl_device_id()], iodata()) -> result().
build_program(Program, Devices, Options) -> opencl_classic:build(build, [Program, Devices, Options]).

-spec async_build_program(cl_program(), [cl_device_id()], iodata()) -> result(reference()).
async_build_program(Program, Devices, Options) -> async(build, [Program, Devices, Options]).

-spec compile_program(cl_program(), [cl_device_id()], iodata(), [cl_program()], [iodata()]) -> result().
compile_program(Program, Devices, Options, Headers, Names) ->
    opencl_classic:build(compile, [Program, Devices, Options, opencl_classic:pairs(Names, Headers)]).

-spec async_compile_program(cl_program(), [cl_device_id()], iodata(), [cl_program()], [iodata()]) ->
        result(reference()).
async_compile_program(Program, Devices, Options, Headers, Names) ->
    async(compile, [Program, Devices, Options, opencl_classic:pairs(Names, Headers)]).

-spec link_program(cl_context(), [cl_device_id()], iodata(), [cl_program()]) -> result(cl_program()).
link_program(Context, Devices, Options, Programs) ->
    opencl_classic:build(link, [Context, Devices, Options, Programs]).

-spec async_link_program(cl_context(), [cl_device_id()], iodata(), [cl_program()]) -> result({reference(),
        cl_program()}).
async_link_program(Context, Devices, Options, Programs) ->
    async(link, [Context, Devices, Options, Programs]).

-spec unload_compiler() -> ok.
unload_compiler() -> ok.

-spec unload_platform_compiler(cl_platform_id()) -> result().
unload_platform_compiler(Platform) -> job(unload_compiler, [Platform]).

%%% Kernels

-spec create_kernel(cl_program(), iodata()) -> result(cl_kernel()).
create_kernel(Program, Name) ->
    then(job(create_kernels, [Program, {Name, []}]), fun([Kernel]) -> {ok, Kernel} end).

-spec create_kernels_in_program(cl_program()) -> result([cl_kernel()]).
create_kernels_in_program(Program) -> job(create_kernels, [Program, all]).

-spec set_kernel_arg(cl_kernel(), size(), term()) -> result().
set_kernel_arg(Kernel, Index, Argument) ->
    opencl_classic:result(opencl_nif:set_argument(Kernel, Index, Argument)).

-spec set_kernel_arg_size(cl_kernel(), size(), size()) -> result().
set_kernel_arg_size(Kernel, Index, Size) -> set_kernel_arg(Kernel, Index, {local, Size}).

-spec enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits) ->
    enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, true).

-spec nowait_enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()]) -> result().
nowait_enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits) ->
    enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, false).

-spec enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()], boolean()) -> ok |
        event().
enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, WantEvent) ->
    run(launch_staged, [Kernel, Global, Local, Queue, Waits, mode(WantEvent)]).

-spec enqueue_task(cl_queue(), cl_kernel(), [cl_event()]) -> event().
enqueue_task(Queue, Kernel, Waits) -> enqueue_task(Queue, Kernel, Waits, true).

-spec nowait_enqueue_task(cl_queue(), cl_kernel(), [cl_event()]) -> result().
nowait_enqueue_task(Queue, Kernel, Waits) -> enqueue_task(Queue, Kernel, Waits, false).

-spec enqueue_task(cl_queue(), cl_kernel(), [cl_event()], boolean()) -> ok | event().
enqueue_task(Queue, Kernel, Waits, WantEvent) ->
    enqueue_nd_range_kernel(Queue, Kernel, [1], [1], Waits, WantEvent).

%%% Commands on buffers

-spec enqueue_read_buffer(cl_queue(), cl_mem(), size(), size(), [cl_event()]) -> event().
enqueue_read_buffer(Queue, Buffer, Offset, Size, Waits) ->
    run(read, [Buffer, {offset, Offset}, Size, none, Queue, Waits, classic]).

-spec enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()]) -> event().
enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits) ->
    enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, true).

-spec nowait_enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()]) -> result().
nowait_enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits) ->
    enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, false).

-spec enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()], boolean()) -> ok |
        event().
enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, WantEvent) ->
    run(write, [Buffer, {offset, Offset}, Size, none, Data, Queue, Waits, mode(WantEvent)]).

-spec enqueue_copy_buffer(cl_queue(), cl_mem(), cl_mem(), size(), size(), size(), [cl_event()]) -> event().
enqueue_copy_buffer(Queue, From, To, FromOffset, ToOffset, Size, Waits) ->
    run(copy, [From, {offset, FromOffset}, To, {offset, ToOffset}, Size, Queue, Waits, classic]).

-spec enqueue_fill_buffer(cl_queue(), cl_mem(), iodata(), size(), size(), [cl_event()]) -> event().
enqueue_fill_buffer(Queue, Buffer, Pattern, Offset, Size, Waits) ->
    run(fill, [Buffer, {offset, Offset}, Size, Pattern, Queue, Waits, classic]).

-spec enqueue_read_buffer_rect(cl_queue(), cl_mem(), sizes(), sizes(), sizes(), size(), size(), size(),
        size(), [cl_event()]) -> event().
enqueue_read_buffer_rect(Queue, Buffer, Origin, HostOrigin, Region, Row, Slice, HostRow, HostSlice, Waits) ->
    Host = {HostOrigin, HostRow, HostSlice},
    run(read, [Buffer, {rect, {Origin, Row, Slice}}, Region, Host, Queue, Waits, classic]).

-spec enqueue_write_buffer_rect(cl_queue(), cl_mem(), sizes(), sizes(), sizes(), size(), size(), size(),
        size(), iodata(), [cl_event()]) -> event().
enqueue_write_buffer_rect(Queue, Buffer, Origin, HostOrigin, Region, Row, Slice, HostRow, HostSlice, Data,
        Waits) ->
    Host = {HostOrigin, HostRow, HostSlice},
    run(write, [Buffer, {rect, {Origin, Row, Slice}}, Region, Host, Data, Queue, Waits, classic]).

-spec enqueue_copy_buffer_rect(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), sizes(), size(), size(),
        size(), size(), [cl_event()]) -> event().
enqueue_copy_buffer_rect(Queue, From, To, FromOrigin, ToOrigin, Region, FromRow, FromSlice, ToRow, ToSlice,
        Waits) ->
    {FromAt, ToAt} = {{rect, {FromOrigin, FromRow, FromSlice}}, {rect, {ToOrigin, ToRow, ToSlice}}},
    run(copy, [From, FromAt, To, ToAt, Region, Queue, Waits, classic]).

-spec enqueue_migrate_mem_objects(cl_queue(), [cl_mem()], flags(), [cl_event()]) -> event().
enqueue_migrate_mem_objects(Queue, Mems, Flags, Waits) ->
    run(migrate, [Mems, Flags, Queue, Waits, classic]).

%%% Commands on images

-spec enqueue_read_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), [cl_event()]) -> event().
enqueue_read_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Waits) ->
    run(read, [Image, {pixel, Origin}, Region, {0, RowPitch, SlicePitch}, Queue, Waits, classic]).

-spec enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(), [cl_event()]) ->
        event().
enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits) ->
    enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, true).

-spec nowait_enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(),
        [cl_event()]) -> result().
nowait_enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits) ->
    enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, false).

-spec enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(), [cl_event()],
        boolean()) -> ok | event().
enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, WantEvent) ->
    Host = {0, RowPitch, SlicePitch},
    run(write, [Image, {pixel, Origin}, Region, Host, Data, Queue, Waits, mode(WantEvent)]).

-spec enqueue_fill_image(cl_queue(), cl_mem(), iodata(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_fill_image(Queue, Image, Color, Origin, Region, Waits) ->
    run(fill, [Image, {pixel, Origin}, Region, Color, Queue, Waits, classic]).

-spec enqueue_copy_image(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_copy_image(Queue, From, To, FromOrigin, ToOrigin, Region, Waits) ->
    run(copy, [From, {pixel, FromOrigin}, To, {pixel, ToOrigin}, Region, Queue, Waits, classic]).

-spec enqueue_copy_image_to_buffer(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), size(), [cl_event()]) ->
        event().
enqueue_copy_image_to_buffer(Queue, Image, Buffer, Origin, Region, Offset, Waits) ->
    run(copy, [Image, {pixel, Origin}, Buffer, {offset, Offset}, Region, Queue, Waits, classic]).

-spec enqueue_copy_buffer_to_image(cl_queue(), cl_mem(), cl_mem(), size(), sizes(), sizes(), [cl_event()]) ->
        event().
enqueue_copy_buffer_to_image(Queue, Buffer, Image, Offset, Origin, Region, Waits) ->
    run(copy, [Buffer, {offset, Offset}, Image, {pixel, Origin}, Region, Queue, Waits, classic]).

%%% Mapping

-spec enqueue_map_buffer(cl_queue(), cl_mem(), flags(), size(), size(), [cl_event()]) -> event().
enqueue_map_buffer(Queue, Buffer, Flags, Offset, Size, Waits) ->
    opencl_classic_memory:map(Queue, Buffer, Flags, {offset, Offset}, Size, Waits).

-spec enqueue_map_image(cl_queue(), cl_mem(), flags(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_map_image(Queue, Image, Flags, Origin, Region, Waits) ->
    opencl_classic_memory:map(Queue, Image, Flags, {pixel, Origin}, Region, Waits).

-spec enqueue_unmap_mem_object(cl_queue(), cl_mem(), [cl_event()]) -> event().
enqueue_unmap_mem_object(Queue, Mem, Waits) -> opencl_classic_memory:unmap(Queue, Mem, Waits).

%%% Order and events

-spec enqueue_marker(cl_queue()) -> event().
enqueue_marker(Queue) -> enqueue_marker_with_wait_list(Queue, []).

-spec enqueue_marker_with_wait_list(cl_queue(), [cl_event()]) -> event().
enqueue_marker_with_wait_list(Queue, Waits) -> run(marker, [Queue, Waits, classic]).

-spec enqueue_barrier(cl_queue()) -> result().
enqueue_barrier(Queue) -> enqueue_wait_for_events(Queue, []).

-spec enqueue_barrier_with_wait_list(cl_queue(), [cl_event()]) -> event().
enqueue_barrier_with_wait_list(Queue, Waits) -> run(barrier, [Queue, Waits, classic]).

-spec enqueue_wait_for_events(cl_queue(), [cl_event()]) -> result().
enqueue_wait_for_events(Queue, Waits) -> run(barrier, [Queue, Waits, nowait]).

-spec wait(cl_event()) -> result(completed | binary()).
wait(Event) -> wait(Event, infinity).

-spec wait(cl_event(), timeout()) -> result(completed | binary()).
wait({event_t, _, _} = Event, Timeout) -> opencl_classic_event:wait(Event, Timeout).

-spec wait_for_event(cl_event()) -> result(completed | binary()).
wait_for_event(Event) -> wait(Event).

-spec wait_for_events([cl_event()]) -> [result(completed | binary())].
wait_for_events(Events) -> [wait(Event) || Event <- opencl_classic:list(Events)].

-spec async_wait_for_event(cl_event()) -> result(reference()).
async_wait_for_event(Event) -> opencl_classic_event:notify(cl_event, Event).

%%% Info. NAME_info/0 gives the keys, and get_NAME_info the answers to one or to all of them.

-spec platform_info() -> [atom()].
platform_info() -> keys(platform).

-spec get_platform_info(cl_platform_id()) -> result([{atom(), term()}]).
get_platform_info(Platform) -> all(platform, Platform, none).

-spec get_platform_info(cl_platform_id(), atom()) -> result(term()).
get_platform_info(Platform, Key) -> one(platform, Platform, none, Key).

-spec device_info() -> [atom()].
device_info() -> keys(device).

-spec get_device_info(cl_device_id()) -> result([{atom(), term()}]).
get_device_info(Device) -> all(device, Device, none).

-spec get_device_info(cl_device_id(), atom()) -> result(term()).
get_device_info(Device, Key) -> one(device, Device, none, Key).

-spec context_info() -> [atom()].
context_info() -> keys(context).

-spec get_context_info(cl_context()) -> result([{atom(), term()}]).
get_context_info(Context) -> all(context, Context, none).

-spec get_context_info(cl_context(), atom()) -> result(term()).
get_context_info(Context, Key) -> one(context, Context, none, Key).

-spec queue_info() -> [atom()].
queue_info() -> keys(queue).

-spec get_queue_info(cl_queue()) -> result([{atom(), term()}]).
get_queue_info(Queue) -> all(queue, Queue, none).

-spec get_queue_info(cl_queue(), atom()) -> result(term()).
get_queue_info(Queue, Key) -> one(queue, Queue, none, Key).

-spec mem_object_info() -> [atom()].
mem_object_info() -> keys(memory).

-spec get_mem_object_info(cl_mem()) -> result([{atom(), term()}]).
get_mem_object_info(Mem) -> all(memory, Mem, none).

-spec get_mem_object_info(cl_mem(), atom()) -> result(term()).
get_mem_object_info(Mem, Key) -> one(memory, Mem, none, Key).

-spec image_info() -> [atom()].
image_info() -> keys(image).

-spec get_image_info(cl_mem()) -> result([{atom(), term()}]).
get_image_info(Image) -> all(image, Image, none).

-spec get_image_info(cl_mem(), atom()) -> result(term()).
get_image_info(Image, Key) -> one(image, Image, none, Key).

-spec sampler_info() -> [atom()].
sampler_info() -> keys(sampler).

-spec get_sampler_info(cl_sampler()) -> result([{atom(), term()}]).
get_sampler_info(Sampler) -> all(sampler, Sampler, none).

-spec get_sampler_info(cl_sampler(), atom()) -> result(term()).
get_sampler_info(Sampler, Key) -> one(sampler, Sampler, none, Key).

-spec program_info() -> [atom()].
program_info() -> keys(program).

-spec get_program_info(cl_program()) -> result([{atom(), term()}]).
get_program_info(Program) -> all(program, Program, none).

-spec get_program_info(cl_program(), atom()) -> result(term()).
get_program_info(Program, Key) -> one(program, Program, none, Key).

-spec program_build_info() -> [atom()].
program_build_info() -> keys(build).

-spec get_program_build_info(cl_program(), cl_device_id()) -> result([{atom(), term()}]).
get_program_build_info(Program, Device) -> all(build, Program, Device).

-spec get_program_build_info(cl_program(), cl_device_id(), atom()) -> result(term()).
get_program_build_info(Program, Device, Key) -> one(build, Program, Device, Key).

-spec kernel_info() -> [atom()].
kernel_info() -> keys(kernel).

-spec get_kernel_info(cl_kernel()) -> result([{atom(), term()}]).
get_kernel_info(Kernel) -> all(kernel, Kernel, none).

-spec get_kernel_info(cl_kernel(), atom()) -> result(term()).
get_kernel_info(Kernel, Key) -> one(kernel, Kernel, none, Key).

-spec kernel_workgroup_info() -> [atom()].
kernel_workgroup_info() -> keys(work_group).

-spec get_kernel_workgroup_info(cl_kernel(), cl_device_id()) -> result([{atom(), term()}]).
get_kernel_workgroup_info(Kernel, Device) -> all(work_group, Kernel, Device).

-spec get_kernel_workgroup_info(cl_kernel(), cl_device_id(), atom()) -> result(term()).
get_kernel_workgroup_info(Kernel, Device, Key) -> one(work_group, Kernel, Device, Key).

-spec kernel_arg_info() -> [atom()].
kernel_arg_info() -> keys(parameter).

-spec get_kernel_arg_info(cl_kernel(), size()) -> result([{atom(), term()}]).
get_kernel_arg_info(Kernel, Index) -> all(parameter, Kernel, Index).

-spec get_kernel_arg_info(cl_kernel(), size(), atom()) -> result(term()).
get_kernel_arg_info(Kernel, Index, Key) -> one(parameter, Kernel, Index, Key).

-spec event_info() -> [atom()].
event_info() -> keys(event).

-spec get_event_info(cl_event()) -> result([{atom(), term()}]).
get_event_info(Event) -> all(event, Event, none).

-spec get_event_info(cl_event(), atom()) -> result(term()).
get_event_info(Event, Key) -> one(event, Event, none, Key).

-spec event_profiling_info() -> [atom()].
event_profiling_info() -> keys(profile).

-spec get_event_profiling_info(cl_event()) -> result([{atom(), term()}]).
get_event_profiling_info(Event) -> all(profile, Event, none).

-spec get_event_profiling_info(cl_event(), atom()) -> result(term()).
get_event_profiling_info(Event, Key) -> one(profile, Event, none, Key).

-spec get_kernel_arg_info(cl_kernel()) -> result([{size(), [{atom(), term()}]}]).
get_kernel_arg_info(Kernel) -> opencl_classic_info:parameters(Kernel).

-spec device_info_10([atom()]) -> [atom()].
device_info_10(Keys) -> keys(device_10) ++ Keys.

-spec device_info_11([atom()]) -> [atom()].
device_info_11(Keys) -> keys(device_11) ++ Keys.

-spec device_info_12([atom()]) -> [atom()].
device_info_12(Keys) -> keys(device_12) ++ Keys.

%%% Garbage collection frees objects, so these do nothing and the handle stays usable.

-spec retain_device(cl_device_id()) -> ok.
retain_device({device_t, _, _}) -> ok.

-spec release_device(cl_device_id()) -> ok.
release_device({device_t, _, _}) -> ok.

-spec retain_context(cl_context()) -> ok.
retain_context({context_t, _, _}) -> ok.

-spec release_context(cl_context()) -> ok.
release_context({context_t, _, _}) -> ok.

-spec retain_queue(cl_queue()) -> ok.
retain_queue({command_queue_t, _, _}) -> ok.

-spec release_queue(cl_queue()) -> ok.
release_queue({command_queue_t, _, _}) -> ok.

-spec retain_mem_object(cl_mem()) -> ok.
retain_mem_object({mem_t, _, _}) -> ok.

-spec release_mem_object(cl_mem()) -> ok.
release_mem_object({mem_t, _, _}) -> ok.

-spec retain_sampler(cl_sampler()) -> ok.
retain_sampler({sampler_t, _, _}) -> ok.

-spec release_sampler(cl_sampler()) -> ok.
release_sampler({sampler_t, _, _}) -> ok.

-spec retain_program(cl_program()) -> ok.
retain_program({program_t, _, _}) -> ok.

-spec release_program(cl_program()) -> ok.
release_program({program_t, _, _}) -> ok.

-spec retain_kernel(cl_kernel()) -> ok.
retain_kernel({kernel_t, _, _}) -> ok.

-spec release_kernel(cl_kernel()) -> ok.
release_kernel({kernel_t, _, _}) -> ok.

-spec retain_event(cl_event()) -> ok.
retain_event({event_t, _, _}) -> ok.

-spec release_event(cl_event()) -> ok.
release_event({event_t, _, _}) -> ok.
