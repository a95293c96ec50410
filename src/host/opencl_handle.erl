%% @private
%% Modern handles: maps around the NIF's handle, with the fields that never change.
%%
%% They carry the tags of the Elixir structs, so that one handle serves both languages.
-module(opencl_handle).

-export([wrap/2, platform/1, device/2, context/2, queue/3, buffer/3, mapping/2, event/1, kind/1]).
-export([to_queue/1, unless_device/1, to_context/1, home/1, base/1, identity/1]).
-export_type([native/0]).

-type native() :: {atom(), non_neg_integer(), reference()}.

%% The modern form of any native handle. Memory gets `Queue' as its own.
-spec wrap(native(), opencl_queue:t() | undefined) -> opencl:handle().
wrap({platform_t, _, _} = Ref, _) ->
    platform(Ref);
wrap({device_t, _, _} = Ref, _) ->
    case [Device || #{ref := Root} = Device <- opencl_registry:devices(), Root =:= Ref] of
        [Device] -> Device;
        [] -> device(Ref, nil)
    end;
wrap({context_t, _, _} = Ref, _) ->
    context(Ref, [wrap(Device, undefined) || Device <- ask(context, Ref, devices)]);
wrap({command_queue_t, _, _} = Ref, _) ->
    queue(Ref, wrap(ask(queue, Ref, context), undefined), wrap(ask(queue, Ref, device), undefined));
wrap({mem_t, _, _} = Ref, Queue) ->
    memory(ask(memory, Ref, type), Ref, Queue);
wrap({sampler_t, _, _} = Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Sampler', ref => Ref};
wrap({program_t, _, _} = Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Program', ref => Ref};
wrap({kernel_t, _, _} = Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Kernel', ref => Ref, name => ask(kernel, Ref, function_name)};
wrap({event_t, _, _} = Ref, _) ->
    event(Ref);
wrap(Other, _) ->
    opencl_error:invalid("the handle", "a classic handle", Other).

-spec memory(atom(), native(), opencl_queue:t() | undefined) -> opencl:handle().
memory(pipe, Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Pipe', ref => Ref};
memory(_, _, undefined) ->
    opencl_error:fail(invalid_argument, "a buffer or an image needs the queue that it will use", []);
memory(buffer, Ref, Queue) ->
    buffer(Ref, ask(memory, Ref, size), Queue);
memory(Type, Ref, Queue) ->
    Size = list_to_tuple([ask(image, Ref, Key) || Key <- opencl_memory:dimensions(Type)]),
    #{'__struct__' => 'Elixir.OpenCL.Image', ref => Ref, type => Type, size => Size,
      format => ask(image, Ref, format), queue => Queue}.

-spec platform(native()) -> opencl_platform:t().
platform(Ref) ->
    #{'__struct__' => 'Elixir.OpenCL.Platform', ref => Ref, name => ask(platform, Ref, name)}.

-spec device(native(), binary() | nil) -> opencl_device:t().
device(Ref, Filter) ->
    #{'__struct__' => 'Elixir.OpenCL.Device', ref => Ref, filter => Filter,
      name => string:trim(ask(device, Ref, name)), type => opencl_device_selector:main_type(ask(device, Ref, type))}.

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

%% A device stands for its default queue, and a flow passes for a queue.
-spec to_queue(term()) -> opencl_queue:t().
to_queue(#{ref := {command_queue_t, _, _}, context := _, device := #{name := _}} = Queue) ->
    Queue;
to_queue(#{ref := {flow_t, _, _}, id := Id, context := _, device := _, base := #{ref := _}, places := Places} = Flow)
  when is_integer(Id), length(Places) > 0 ->
    Flow;
to_queue(#{ref := {device_t, _, _}, name := _, filter := _} = Device) ->
    opencl_registry:default_queue(Device);
to_queue(Other) ->
    opencl_error:invalid(queue, "a queue, a flow or a device", Other).

%% The same, leaving whatever is no queue for the NIF to refuse in its turn.
-spec unless_device(term()) -> term().
unless_device(#{ref := {device_t, _, _}} = Device) -> to_queue(Device);
unless_device(Other) -> Other.

%% The plain queue that a flow has for its device.
-spec base(opencl_queue:t()) -> opencl_queue:t().
base(#{base := Queue}) -> Queue;
base(Queue) -> Queue.

%% Equal for a queue and itself, and for a flow on any of its devices.
-spec identity(term()) -> term().
identity(#{id := Id}) -> Id;
identity(#{ref := {_, Id, _}}) -> Id;
identity(_) -> none.

%% A queue stands for its context, and a device for its default context.
-spec to_context(term()) -> opencl_context:t().
to_context(#{ref := {context_t, _, _}, devices := _} = Context) ->
    Context;
to_context(#{ref := {Tag, _, _}} = Other) when Tag =:= command_queue_t; Tag =:= flow_t; Tag =:= device_t ->
    map_get(context, to_queue(Other));
to_context(Other) ->
    opencl_error:invalid(context, "a context, a queue or a device", Other).

%% The queue of some memory. The NIF looks at the memory first, and reports anything else.
-spec home(term()) -> opencl_queue:t() | undefined.
home(#{queue := Queue}) -> Queue;
home(_) -> undefined.

-spec ask(atom(), native(), atom()) -> term().
ask(Topic, Ref, Key) ->
    opencl_error:value(opencl_info:native(Topic, Ref, none, Key)).
