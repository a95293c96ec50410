%% @doc Offers the part of {@link cl} that programs for OpenCL 1.2 use, as tonyrog/cl does. Each function is that of
%% `cl', but device info has only the keys of this version.
%%
%% ```
%% [lists:member(Key, cl12:device_info()) || Key <- [built_in_kernels, il_version]].
%% %=> [true, false]
%% '''
-module(cl12).

-define(DEVICE_KEYS, cl:device_info_10(cl:device_info_11(cl:device_info_12([])))).

-export([
    create_image/5, unload_platform_compiler/1, enqueue_marker_with_wait_list/2,
    enqueue_barrier_with_wait_list/2
]).

-include("cl_subset.hrl").

%% @equiv cl:create_image(Context, Flags, Format, Description, Data)
-spec create_image(cl_context(), flags(), tuple(), #cl_image_desc{}, iodata()) -> result(cl_mem()).
create_image(Context, Flags, Format, Description, Data) ->
    cl:create_image(Context, Flags, Format, Description, Data).

%% @equiv cl:unload_platform_compiler(Platform)
-spec unload_platform_compiler(cl_platform_id()) -> result().
unload_platform_compiler(Platform) -> cl:unload_platform_compiler(Platform).

%% @equiv cl:enqueue_marker_with_wait_list(Queue, Waits)
-spec enqueue_marker_with_wait_list(cl_queue(), [cl_event()]) -> event().
enqueue_marker_with_wait_list(Queue, Waits) -> cl:enqueue_marker_with_wait_list(Queue, Waits).

%% @equiv cl:enqueue_barrier_with_wait_list(Queue, Waits)
-spec enqueue_barrier_with_wait_list(cl_queue(), [cl_event()]) -> event().
enqueue_barrier_with_wait_list(Queue, Waits) -> cl:enqueue_barrier_with_wait_list(Queue, Waits).
