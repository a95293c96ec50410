%% The calls of cl10 and cl11, with those that OpenCL 1.2 deprecated.

-export([
    create_image2d/7, create_image3d/9, unload_compiler/0, enqueue_marker/1, enqueue_barrier/1
]).

-include("cl_subset.hrl").

%% @equiv cl:create_image2d(Context, Flags, Format, Width, Height, RowPitch, Data)
-spec create_image2d(cl_context(), flags(), tuple(), size(), size(), size(), iodata()) -> result(cl_mem()).
create_image2d(Context, Flags, Format, Width, Height, RowPitch, Data) ->
    cl:create_image2d(Context, Flags, Format, Width, Height, RowPitch, Data).

%% @equiv cl:create_image3d(Context, Flags, Format, Width, Height, Depth, RowPitch, SlicePitch, Data)
-spec create_image3d(cl_context(), flags(), tuple(), size(), size(), size(), size(), size(), iodata()) ->
        result(cl_mem()).
create_image3d(Context, Flags, Format, Width, Height, Depth, RowPitch, SlicePitch, Data) ->
    cl:create_image3d(Context, Flags, Format, Width, Height, Depth, RowPitch, SlicePitch, Data).

%% @equiv cl:unload_compiler()
-spec unload_compiler() -> ok.
unload_compiler() -> cl:unload_compiler().

%% @equiv cl:enqueue_marker(Queue)
-spec enqueue_marker(cl_queue()) -> event().
enqueue_marker(Queue) -> cl:enqueue_marker(Queue).

%% @equiv cl:enqueue_barrier(Queue)
-spec enqueue_barrier(cl_queue()) -> result().
enqueue_barrier(Queue) -> cl:enqueue_barrier(Queue).
