%% The calls that cl10, cl11 and cl12 all have.

-export([
    start/0, start/1, stop/0, get_platform_ids/0, get_device_ids/0, get_device_ids/2,
    create_context/1, create_context_from_type/1, create_queue/3, set_queue_property/3, flush/1,
    finish/1, async_flush/1, async_finish/1, create_buffer/3, create_buffer/4,
    get_supported_image_formats/3, create_sampler/4, create_program_with_source/2,
    create_program_with_binary/3, build_program/3, async_build_program/3, create_kernel/2,
    create_kernels_in_program/1, set_kernel_arg/3, set_kernel_arg_size/3, enqueue_nd_range_kernel/5,
    nowait_enqueue_nd_range_kernel/5, enqueue_nd_range_kernel/6, enqueue_task/3,
    nowait_enqueue_task/3, enqueue_task/4, enqueue_read_buffer/5, enqueue_write_buffer/6,
    nowait_enqueue_write_buffer/6, enqueue_write_buffer/7, enqueue_read_image/7,
    enqueue_write_image/8, nowait_enqueue_write_image/8, enqueue_write_image/9,
    enqueue_copy_image/7, enqueue_copy_image_to_buffer/7, enqueue_copy_buffer_to_image/7,
    enqueue_map_buffer/6, enqueue_map_image/6, enqueue_unmap_mem_object/3,
    enqueue_wait_for_events/2, wait/1, wait/2, wait_for_event/1, async_wait_for_event/1,
    platform_info/0, get_platform_info/1, get_platform_info/2, get_device_info/2, context_info/0,
    get_context_info/1, get_context_info/2, queue_info/0, get_queue_info/1, get_queue_info/2,
    mem_object_info/0, get_mem_object_info/1, get_mem_object_info/2, image_info/0, get_image_info/1,
    get_image_info/2, sampler_info/0, get_sampler_info/1, get_sampler_info/2, program_info/0,
    get_program_info/1, get_program_info/2, program_build_info/0, get_program_build_info/2,
    get_program_build_info/3, kernel_info/0, get_kernel_info/1, get_kernel_info/2,
    kernel_workgroup_info/0, get_kernel_workgroup_info/2, get_kernel_workgroup_info/3, event_info/0,
    get_event_info/1, get_event_info/2, retain_context/1, release_context/1, retain_queue/1,
    release_queue/1, retain_mem_object/1, release_mem_object/1, retain_sampler/1, release_sampler/1,
    retain_program/1, release_program/1, retain_kernel/1, release_kernel/1, retain_event/1,
    release_event/1, device_info/0, get_device_info/1
]).

-include("cl_types.hrl").

%% @doc Lists the keys of device info that this module's version of OpenCL has. `cl10', `cl11' and `cl12' each have
%% their own.
%%
%% ```
%% [length(Keys) || Keys <- [cl10:device_info(), cl11:device_info(), cl12:device_info()]].
%% %=> [50, 60, 73]
%% '''
-spec device_info() -> [atom()].
device_info() -> ?DEVICE_KEYS.

%% @doc Returns all the facts about a device, as a pair for each key of this module's {@link device_info/0}.
%%
%% ```
%% {ok, [Device | _]} = cl:get_device_ids(),
%% Answers = [cl10:get_device_info(Device), cl11:get_device_info(Device), cl12:get_device_info(Device)],
%% [lists:keymember(opencl_c_version, 1, Info) || {ok, Info} <- Answers].
%% %=> [false, true, true]
%% '''
-spec get_device_info(cl_device_id()) -> result([{atom(), term()}]).
get_device_info(Device) ->
    opencl_info:each(device_info(), fun(Key) -> cl:get_device_info(Device, Key) end).

%% @equiv cl:start()
-spec start() -> ok.
start() -> cl:start().

%% @equiv cl:start(Settings)
-spec start(list()) -> ok.
start(Settings) -> cl:start(Settings).

%% @equiv cl:stop()
-spec stop() -> ok.
stop() -> cl:stop().

%% @equiv cl:get_platform_ids()
-spec get_platform_ids() -> result([cl_platform_id()]).
get_platform_ids() -> cl:get_platform_ids().

%% @equiv cl:get_device_ids()
-spec get_device_ids() -> result([cl_device_id()]).
get_device_ids() -> cl:get_device_ids().

%% @equiv cl:get_device_ids(Platform, Type)
-spec get_device_ids(cl_platform_id() | undefined, flags()) -> result([cl_device_id()]).
get_device_ids(Platform, Type) -> cl:get_device_ids(Platform, Type).

%% @equiv cl:create_context(Devices)
-spec create_context([cl_device_id()]) -> result(cl_context()).
create_context(Devices) -> cl:create_context(Devices).

%% @equiv cl:create_context_from_type(Type)
-spec create_context_from_type(flags()) -> result(cl_context()).
create_context_from_type(Type) -> cl:create_context_from_type(Type).

%% @equiv cl:create_queue(Context, Device, Properties)
-spec create_queue(cl_context(), cl_device_id(), flags()) -> result(cl_queue()).
create_queue(Context, Device, Properties) -> cl:create_queue(Context, Device, Properties).

%% @equiv cl:set_queue_property(Queue, Properties, Enable)
-spec set_queue_property(cl_queue(), flags(), boolean()) -> no_return().
set_queue_property(Queue, Properties, Enable) -> cl:set_queue_property(Queue, Properties, Enable).

%% @equiv cl:flush(Queue)
-spec flush(cl_queue()) -> result().
flush(Queue) -> cl:flush(Queue).

%% @equiv cl:finish(Queue)
-spec finish(cl_queue()) -> result().
finish(Queue) -> cl:finish(Queue).

%% @equiv cl:async_flush(Queue)
-spec async_flush(cl_queue()) -> result(reference()).
async_flush(Queue) -> cl:async_flush(Queue).

%% @equiv cl:async_finish(Queue)
-spec async_finish(cl_queue()) -> result(reference()).
async_finish(Queue) -> cl:async_finish(Queue).

%% @equiv cl:create_buffer(Context, Flags, Size)
-spec create_buffer(cl_context(), flags(), size()) -> result(cl_mem()).
create_buffer(Context, Flags, Size) -> cl:create_buffer(Context, Flags, Size).

%% @equiv cl:create_buffer(Context, Flags, Size, Data)
-spec create_buffer(cl_context(), flags(), size(), iodata()) -> result(cl_mem()).
create_buffer(Context, Flags, Size, Data) -> cl:create_buffer(Context, Flags, Size, Data).

%% @equiv cl:get_supported_image_formats(Context, Flags, Kind)
-spec get_supported_image_formats(cl_context(), flags(), atom()) -> result([tuple()]).
get_supported_image_formats(Context, Flags, Kind) -> cl:get_supported_image_formats(Context, Flags, Kind).

%% @equiv cl:create_sampler(Context, Normalized, Addressing, Filter)
-spec create_sampler(cl_context(), boolean(), atom(), atom()) -> result(cl_sampler()).
create_sampler(Context, Normalized, Addressing, Filter) ->
    cl:create_sampler(Context, Normalized, Addressing, Filter).

%% @equiv cl:create_program_with_source(Context, Source)
-spec create_program_with_source(cl_context(), iodata()) -> result(cl_program()).
create_program_with_source(Context, Source) -> cl:create_program_with_source(Context, Source).

%% @equiv cl:create_program_with_binary(Context, Devices, Binaries)
-spec create_program_with_binary(cl_context(), [cl_device_id()], [binary()]) -> result(cl_program()).
create_program_with_binary(Context, Devices, Binaries) ->
    cl:create_program_with_binary(Context, Devices, Binaries).

%% @equiv cl:build_program(Program, Devices, Options)
-spec build_program(cl_program(), [cl_device_id()], iodata()) -> result().
build_program(Program, Devices, Options) -> cl:build_program(Program, Devices, Options).

%% @equiv cl:async_build_program(Program, Devices, Options)
-spec async_build_program(cl_program(), [cl_device_id()], iodata()) -> result(reference()).
async_build_program(Program, Devices, Options) -> cl:async_build_program(Program, Devices, Options).

%% @equiv cl:create_kernel(Program, Name)
-spec create_kernel(cl_program(), iodata()) -> result(cl_kernel()).
create_kernel(Program, Name) -> cl:create_kernel(Program, Name).

%% @equiv cl:create_kernels_in_program(Program)
-spec create_kernels_in_program(cl_program()) -> result([cl_kernel()]).
create_kernels_in_program(Program) -> cl:create_kernels_in_program(Program).

%% @equiv cl:set_kernel_arg(Kernel, Index, Argument)
-spec set_kernel_arg(cl_kernel(), size(), term()) -> result().
set_kernel_arg(Kernel, Index, Argument) -> cl:set_kernel_arg(Kernel, Index, Argument).

%% @equiv cl:set_kernel_arg_size(Kernel, Index, Size)
-spec set_kernel_arg_size(cl_kernel(), size(), size()) -> result().
set_kernel_arg_size(Kernel, Index, Size) -> cl:set_kernel_arg_size(Kernel, Index, Size).

%% @equiv cl:enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits)
-spec enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits) ->
    cl:enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits).

%% @equiv cl:nowait_enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits)
-spec nowait_enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()]) -> result().
nowait_enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits) ->
    cl:nowait_enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits).

%% @equiv cl:enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, WantEvent)
-spec enqueue_nd_range_kernel(cl_queue(), cl_kernel(), sizes(), sizes(), [cl_event()], boolean()) -> ok |
        event().
enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, WantEvent) ->
    cl:enqueue_nd_range_kernel(Queue, Kernel, Global, Local, Waits, WantEvent).

%% @equiv cl:enqueue_task(Queue, Kernel, Waits)
-spec enqueue_task(cl_queue(), cl_kernel(), [cl_event()]) -> event().
enqueue_task(Queue, Kernel, Waits) -> cl:enqueue_task(Queue, Kernel, Waits).

%% @equiv cl:nowait_enqueue_task(Queue, Kernel, Waits)
-spec nowait_enqueue_task(cl_queue(), cl_kernel(), [cl_event()]) -> result().
nowait_enqueue_task(Queue, Kernel, Waits) -> cl:nowait_enqueue_task(Queue, Kernel, Waits).

%% @equiv cl:enqueue_task(Queue, Kernel, Waits, WantEvent)
-spec enqueue_task(cl_queue(), cl_kernel(), [cl_event()], boolean()) -> ok | event().
enqueue_task(Queue, Kernel, Waits, WantEvent) -> cl:enqueue_task(Queue, Kernel, Waits, WantEvent).

%% @equiv cl:enqueue_read_buffer(Queue, Buffer, Offset, Size, Waits)
-spec enqueue_read_buffer(cl_queue(), cl_mem(), size(), size(), [cl_event()]) -> event().
enqueue_read_buffer(Queue, Buffer, Offset, Size, Waits) ->
    cl:enqueue_read_buffer(Queue, Buffer, Offset, Size, Waits).

%% @equiv cl:enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits)
-spec enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()]) -> event().
enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits) ->
    cl:enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits).

%% @equiv cl:nowait_enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits)
-spec nowait_enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()]) -> result().
nowait_enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits) ->
    cl:nowait_enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits).

%% @equiv cl:enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, WantEvent)
-spec enqueue_write_buffer(cl_queue(), cl_mem(), size(), size(), iodata(), [cl_event()], boolean()) -> ok |
        event().
enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, WantEvent) ->
    cl:enqueue_write_buffer(Queue, Buffer, Offset, Size, Data, Waits, WantEvent).

%% @equiv cl:enqueue_read_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Waits)
-spec enqueue_read_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), [cl_event()]) -> event().
enqueue_read_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Waits) ->
    cl:enqueue_read_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Waits).

%% @equiv cl:enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits)
-spec enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(), [cl_event()]) ->
        event().
enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits) ->
    cl:enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits).

%% @equiv cl:nowait_enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits)
-spec nowait_enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(),
        [cl_event()]) -> result().
nowait_enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits) ->
    cl:nowait_enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits).

%% @equiv cl:enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, WantEvent)
-spec enqueue_write_image(cl_queue(), cl_mem(), sizes(), sizes(), size(), size(), iodata(), [cl_event()],
        boolean()) -> ok | event().
enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, WantEvent) ->
    cl:enqueue_write_image(Queue, Image, Origin, Region, RowPitch, SlicePitch, Data, Waits, WantEvent).

%% @equiv cl:enqueue_copy_image(Queue, From, To, FromOrigin, ToOrigin, Region, Waits)
-spec enqueue_copy_image(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_copy_image(Queue, From, To, FromOrigin, ToOrigin, Region, Waits) ->
    cl:enqueue_copy_image(Queue, From, To, FromOrigin, ToOrigin, Region, Waits).

%% @equiv cl:enqueue_copy_image_to_buffer(Queue, Image, Buffer, Origin, Region, Offset, Waits)
-spec enqueue_copy_image_to_buffer(cl_queue(), cl_mem(), cl_mem(), sizes(), sizes(), size(), [cl_event()]) ->
        event().
enqueue_copy_image_to_buffer(Queue, Image, Buffer, Origin, Region, Offset, Waits) ->
    cl:enqueue_copy_image_to_buffer(Queue, Image, Buffer, Origin, Region, Offset, Waits).

%% @equiv cl:enqueue_copy_buffer_to_image(Queue, Buffer, Image, Offset, Origin, Region, Waits)
-spec enqueue_copy_buffer_to_image(cl_queue(), cl_mem(), cl_mem(), size(), sizes(), sizes(), [cl_event()]) ->
        event().
enqueue_copy_buffer_to_image(Queue, Buffer, Image, Offset, Origin, Region, Waits) ->
    cl:enqueue_copy_buffer_to_image(Queue, Buffer, Image, Offset, Origin, Region, Waits).

%% @equiv cl:enqueue_map_buffer(Queue, Buffer, Flags, Offset, Size, Waits)
-spec enqueue_map_buffer(cl_queue(), cl_mem(), flags(), size(), size(), [cl_event()]) -> event().
enqueue_map_buffer(Queue, Buffer, Flags, Offset, Size, Waits) ->
    cl:enqueue_map_buffer(Queue, Buffer, Flags, Offset, Size, Waits).

%% @equiv cl:enqueue_map_image(Queue, Image, Flags, Origin, Region, Waits)
-spec enqueue_map_image(cl_queue(), cl_mem(), flags(), sizes(), sizes(), [cl_event()]) -> event().
enqueue_map_image(Queue, Image, Flags, Origin, Region, Waits) ->
    cl:enqueue_map_image(Queue, Image, Flags, Origin, Region, Waits).

%% @equiv cl:enqueue_unmap_mem_object(Queue, Mem, Waits)
-spec enqueue_unmap_mem_object(cl_queue(), cl_mem(), [cl_event()]) -> event().
enqueue_unmap_mem_object(Queue, Mem, Waits) -> cl:enqueue_unmap_mem_object(Queue, Mem, Waits).

%% @equiv cl:enqueue_wait_for_events(Queue, Waits)
-spec enqueue_wait_for_events(cl_queue(), [cl_event()]) -> result().
enqueue_wait_for_events(Queue, Waits) -> cl:enqueue_wait_for_events(Queue, Waits).

%% @equiv cl:wait(Event)
-spec wait(cl_event()) -> result(completed | binary()).
wait(Event) -> cl:wait(Event).

%% @equiv cl:wait(Event, Timeout)
-spec wait(cl_event(), timeout()) -> result(completed | binary()).
wait(Event, Timeout) -> cl:wait(Event, Timeout).

%% @equiv cl:wait_for_event(Event)
-spec wait_for_event(cl_event()) -> result(completed | binary()).
wait_for_event(Event) -> cl:wait_for_event(Event).

%% @equiv cl:async_wait_for_event(Event)
-spec async_wait_for_event(cl_event()) -> result(reference()).
async_wait_for_event(Event) -> cl:async_wait_for_event(Event).

%% @equiv cl:platform_info()
-spec platform_info() -> [atom()].
platform_info() -> cl:platform_info().

%% @equiv cl:get_platform_info(Platform)
-spec get_platform_info(cl_platform_id()) -> result([{atom(), term()}]).
get_platform_info(Platform) -> cl:get_platform_info(Platform).

%% @equiv cl:get_platform_info(Platform, Key)
-spec get_platform_info(cl_platform_id(), atom()) -> result(term()).
get_platform_info(Platform, Key) -> cl:get_platform_info(Platform, Key).

%% @equiv cl:get_device_info(Device, Key)
-spec get_device_info(cl_device_id(), atom()) -> result(term()).
get_device_info(Device, Key) -> cl:get_device_info(Device, Key).

%% @equiv cl:context_info()
-spec context_info() -> [atom()].
context_info() -> cl:context_info().

%% @equiv cl:get_context_info(Context)
-spec get_context_info(cl_context()) -> result([{atom(), term()}]).
get_context_info(Context) -> cl:get_context_info(Context).

%% @equiv cl:get_context_info(Context, Key)
-spec get_context_info(cl_context(), atom()) -> result(term()).
get_context_info(Context, Key) -> cl:get_context_info(Context, Key).

%% @equiv cl:queue_info()
-spec queue_info() -> [atom()].
queue_info() -> cl:queue_info().

%% @equiv cl:get_queue_info(Queue)
-spec get_queue_info(cl_queue()) -> result([{atom(), term()}]).
get_queue_info(Queue) -> cl:get_queue_info(Queue).

%% @equiv cl:get_queue_info(Queue, Key)
-spec get_queue_info(cl_queue(), atom()) -> result(term()).
get_queue_info(Queue, Key) -> cl:get_queue_info(Queue, Key).

%% @equiv cl:mem_object_info()
-spec mem_object_info() -> [atom()].
mem_object_info() -> cl:mem_object_info().

%% @equiv cl:get_mem_object_info(Mem)
-spec get_mem_object_info(cl_mem()) -> result([{atom(), term()}]).
get_mem_object_info(Mem) -> cl:get_mem_object_info(Mem).

%% @equiv cl:get_mem_object_info(Mem, Key)
-spec get_mem_object_info(cl_mem(), atom()) -> result(term()).
get_mem_object_info(Mem, Key) -> cl:get_mem_object_info(Mem, Key).

%% @equiv cl:image_info()
-spec image_info() -> [atom()].
image_info() -> cl:image_info().

%% @equiv cl:get_image_info(Image)
-spec get_image_info(cl_mem()) -> result([{atom(), term()}]).
get_image_info(Image) -> cl:get_image_info(Image).

%% @equiv cl:get_image_info(Image, Key)
-spec get_image_info(cl_mem(), atom()) -> result(term()).
get_image_info(Image, Key) -> cl:get_image_info(Image, Key).

%% @equiv cl:sampler_info()
-spec sampler_info() -> [atom()].
sampler_info() -> cl:sampler_info().

%% @equiv cl:get_sampler_info(Sampler)
-spec get_sampler_info(cl_sampler()) -> result([{atom(), term()}]).
get_sampler_info(Sampler) -> cl:get_sampler_info(Sampler).

%% @equiv cl:get_sampler_info(Sampler, Key)
-spec get_sampler_info(cl_sampler(), atom()) -> result(term()).
get_sampler_info(Sampler, Key) -> cl:get_sampler_info(Sampler, Key).

%% @equiv cl:program_info()
-spec program_info() -> [atom()].
program_info() -> cl:program_info().

%% @equiv cl:get_program_info(Program)
-spec get_program_info(cl_program()) -> result([{atom(), term()}]).
get_program_info(Program) -> cl:get_program_info(Program).

%% @equiv cl:get_program_info(Program, Key)
-spec get_program_info(cl_program(), atom()) -> result(term()).
get_program_info(Program, Key) -> cl:get_program_info(Program, Key).

%% @equiv cl:program_build_info()
-spec program_build_info() -> [atom()].
program_build_info() -> cl:program_build_info().

%% @equiv cl:get_program_build_info(Program, Device)
-spec get_program_build_info(cl_program(), cl_device_id()) -> result([{atom(), term()}]).
get_program_build_info(Program, Device) -> cl:get_program_build_info(Program, Device).

%% @equiv cl:get_program_build_info(Program, Device, Key)
-spec get_program_build_info(cl_program(), cl_device_id(), atom()) -> result(term()).
get_program_build_info(Program, Device, Key) -> cl:get_program_build_info(Program, Device, Key).

%% @equiv cl:kernel_info()
-spec kernel_info() -> [atom()].
kernel_info() -> cl:kernel_info().

%% @equiv cl:get_kernel_info(Kernel)
-spec get_kernel_info(cl_kernel()) -> result([{atom(), term()}]).
get_kernel_info(Kernel) -> cl:get_kernel_info(Kernel).

%% @equiv cl:get_kernel_info(Kernel, Key)
-spec get_kernel_info(cl_kernel(), atom()) -> result(term()).
get_kernel_info(Kernel, Key) -> cl:get_kernel_info(Kernel, Key).

%% @equiv cl:kernel_workgroup_info()
-spec kernel_workgroup_info() -> [atom()].
kernel_workgroup_info() -> cl:kernel_workgroup_info().

%% @equiv cl:get_kernel_workgroup_info(Kernel, Device)
-spec get_kernel_workgroup_info(cl_kernel(), cl_device_id()) -> result([{atom(), term()}]).
get_kernel_workgroup_info(Kernel, Device) -> cl:get_kernel_workgroup_info(Kernel, Device).

%% @equiv cl:get_kernel_workgroup_info(Kernel, Device, Key)
-spec get_kernel_workgroup_info(cl_kernel(), cl_device_id(), atom()) -> result(term()).
get_kernel_workgroup_info(Kernel, Device, Key) -> cl:get_kernel_workgroup_info(Kernel, Device, Key).

%% @equiv cl:event_info()
-spec event_info() -> [atom()].
event_info() -> cl:event_info().

%% @equiv cl:get_event_info(Event)
-spec get_event_info(cl_event()) -> result([{atom(), term()}]).
get_event_info(Event) -> cl:get_event_info(Event).

%% @equiv cl:get_event_info(Event, Key)
-spec get_event_info(cl_event(), atom()) -> result(term()).
get_event_info(Event, Key) -> cl:get_event_info(Event, Key).

%% @equiv cl:retain_context(Context)
-spec retain_context(cl_context()) -> ok.
retain_context(Context) -> cl:retain_context(Context).

%% @equiv cl:release_context(Context)
-spec release_context(cl_context()) -> ok.
release_context(Context) -> cl:release_context(Context).

%% @equiv cl:retain_queue(Queue)
-spec retain_queue(cl_queue()) -> ok.
retain_queue(Queue) -> cl:retain_queue(Queue).

%% @equiv cl:release_queue(Queue)
-spec release_queue(cl_queue()) -> ok.
release_queue(Queue) -> cl:release_queue(Queue).

%% @equiv cl:retain_mem_object(Mem)
-spec retain_mem_object(cl_mem()) -> ok.
retain_mem_object(Mem) -> cl:retain_mem_object(Mem).

%% @equiv cl:release_mem_object(Mem)
-spec release_mem_object(cl_mem()) -> ok.
release_mem_object(Mem) -> cl:release_mem_object(Mem).

%% @equiv cl:retain_sampler(Sampler)
-spec retain_sampler(cl_sampler()) -> ok.
retain_sampler(Sampler) -> cl:retain_sampler(Sampler).

%% @equiv cl:release_sampler(Sampler)
-spec release_sampler(cl_sampler()) -> ok.
release_sampler(Sampler) -> cl:release_sampler(Sampler).

%% @equiv cl:retain_program(Program)
-spec retain_program(cl_program()) -> ok.
retain_program(Program) -> cl:retain_program(Program).

%% @equiv cl:release_program(Program)
-spec release_program(cl_program()) -> ok.
release_program(Program) -> cl:release_program(Program).

%% @equiv cl:retain_kernel(Kernel)
-spec retain_kernel(cl_kernel()) -> ok.
retain_kernel(Kernel) -> cl:retain_kernel(Kernel).

%% @equiv cl:release_kernel(Kernel)
-spec release_kernel(cl_kernel()) -> ok.
release_kernel(Kernel) -> cl:release_kernel(Kernel).

%% @equiv cl:retain_event(Event)
-spec retain_event(cl_event()) -> ok.
retain_event(Event) -> cl:retain_event(Event).

%% @equiv cl:release_event(Event)
-spec release_event(cl_event()) -> ok.
release_event(Event) -> cl:release_event(Event).
