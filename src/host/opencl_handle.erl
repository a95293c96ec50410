%% @private
%% Builds and inspects the handles of the modern API: maps around the NIF's handle, with the fields that never change.
%%
%% They carry the tags of the Elixir structs, so that one handle serves both languages.
-module(opencl_handle).

-export([platform/1, device/2, context/2, queue/3, buffer/3, mapping/2, event/1, kind/1]).
-export([main_type/1, default_queue/1, to_queue/1, device_to_queue/1, to_context/1, own_queue/1, base/1, identity/1]).
-export_type([native/0]).

-type native() :: {atom(), non_neg_integer(), reference()}.

-define(NO_PLACE, "check the order of the arguments, or get a device with `opencl_device:select/1`").

-spec platform(native()) -> opencl_platform:t().
platform(Ref) ->
    #{'__struct__' => 'Elixir.OpenCL.Platform', ref => Ref, name => ask(platform, Ref, name)}.

-spec device(native(), binary() | nil) -> opencl_device:t().
device(Ref, Filter) ->
    #{'__struct__' => 'Elixir.OpenCL.Device', ref => Ref, filter => Filter,
      name => string:trim(ask(device, Ref, name)), type => main_type(ask(device, Ref, type))}.

%% One type for a device that claims several, as a simulator does.
-spec main_type([atom()]) -> gpu | accelerator | cpu | custom.
main_type(Types) ->
    hd([Type || Type <- [gpu, accelerator, cpu], lists:member(Type, Types)] ++ [custom]).

-spec context(native(), [opencl_device:t()]) -> opencl_context:t().
context(Ref, Devices) ->
    #{'__struct__' => 'Elixir.OpenCL.Context', ref => Ref, devices => Devices}.

-spec queue(native(), opencl_context:t(), opencl_device:t()) -> opencl_queue:t().
queue(Ref, Context, Device) ->
    #{'__struct__' => 'Elixir.OpenCL.Queue', ref => Ref, context => Context, device => Device}.

-spec buffer(native(), pos_integer(), opencl_queue:t()) -> opencl_buffer:t().
buffer(Ref, Size, Queue) ->
    #{'__struct__' => 'Elixir.OpenCL.Buffer', ref => Ref, size => Size, queue => Queue}.

-spec mapping(native(), opencl_queue:t()) -> opencl_mapping:t().
mapping(Ref, Queue) ->
    {Size, RowPitch, SlicePitch} = opencl_error:value(opencl_nif:mapped_layout(Ref)),
    #{'__struct__' => 'Elixir.OpenCL.Mapping', ref => Ref, size => Size, queue => Queue,
      row_pitch => RowPitch, slice_pitch => SlicePitch}.

-spec event(native()) -> opencl_event:t().
event(Ref) ->
    #{'__struct__' => 'Elixir.OpenCL.Event', ref => Ref}.

-spec kind(term()) -> atom().
kind(#{'__struct__' := 'Elixir.OpenCL.Image', ref := _}) -> image;
kind(#{'__struct__' := 'Elixir.OpenCL.Pipe', ref := _}) -> pipe;
kind(#{ref := {Tag, _, _}}) when is_atom(Tag) -> Tag;
kind(_) -> none.

%% The queue that the whole node shares for a device.
-spec default_queue(term()) -> opencl_queue:t().
default_queue(Device) ->
    #{pool_cap := Cap, memory_limit := Limit} = opencl_config:context(),
    {Context, Queue} = opencl_error:value(opencl_call:run(default_queue, [Device, Cap, Limit])),
    queue(Queue, context(Context, [Device]), Device).

%% The queue that an argument means: a queue or a flow is itself, and a device is its default queue.
-spec to_queue(term()) -> opencl_queue:t().
to_queue(#{ref := {command_queue_t, _, _}, context := _, device := #{name := _}} = Queue) ->
    Queue;
to_queue(#{ref := {flow_t, _, _}, id := Id, context := _, device := _, base := #{ref := _}, places := Places} = Flow)
  when is_integer(Id), length(Places) > 0 ->
    Flow;
to_queue(#{ref := {device_t, _, _}, name := _, filter := _} = Device) ->
    default_queue(Device);
to_queue(Other) ->
    opencl_error:invalid(queue, "a queue, a flow or a device", Other, ?NO_PLACE).

%% Replaces a device with its default queue, and checks nothing else, so that the NIF reports bad arguments in order.
-spec device_to_queue(term()) -> term().
device_to_queue(#{ref := {device_t, _, _}} = Device) -> to_queue(Device);
device_to_queue(Other) -> Other.

%% The plain queue under a flow, for the flow's current device. A queue is its own base.
-spec base(opencl_queue:t()) -> opencl_queue:t().
base(#{base := Queue}) -> Queue;
base(Queue) -> Queue.

%% A key that identifies a queue or a flow. A flow has the same key on all of its devices.
-spec identity(term()) -> term().
identity(#{id := Id}) -> Id;
identity(#{ref := {_, Id, _}}) -> Id;
identity(_) -> none.

%% The context that an argument means: that of a queue or a flow, or a device's default context.
-spec to_context(term()) -> opencl_context:t().
to_context(#{ref := {context_t, _, _}, devices := _} = Context) ->
    Context;
to_context(#{ref := {Tag, _, _}} = Other) when Tag =:= command_queue_t; Tag =:= flow_t; Tag =:= device_t ->
    map_get(context, to_queue(Other));
to_context(Other) ->
    opencl_error:invalid(context, "a context, a queue or a device", Other, ?NO_PLACE).

%% The queue that a buffer or an image was made on. Other terms give `undefined', and the NIF then reports them.
-spec own_queue(term()) -> opencl_queue:t() | undefined.
own_queue(#{queue := Queue}) -> Queue;
own_queue(_) -> undefined.

-spec ask(atom(), native(), atom()) -> term().
ask(Topic, Ref, Key) ->
    opencl_error:value(opencl_call:info(Topic, Ref, none, Key)).
