%% @private
%% Turns a native handle of any kind into a modern one, asking the NIF for the fields. It throws its errors.
-module(opencl_wrapper).

-export([wrap/2]).

%% `Queue' is where the commands of a buffer or an image will go.
-spec wrap(opencl_handle:native(), opencl_queue:t() | undefined) -> opencl:handle().
wrap({platform_t, _, _} = Ref, _) ->
    opencl_handle:platform(Ref);
wrap({device_t, _, _} = Ref, _) ->
    case [Device || #{ref := Root} = Device <- opencl_registry:devices(), Root =:= Ref] of
        [Device] -> Device;
        [] -> opencl_handle:device(Ref, nil)
    end;
wrap({context_t, _, _} = Ref, _) ->
    opencl_handle:context(Ref, [wrap(Device, undefined) || Device <- ask(context, Ref, devices)]);
wrap({command_queue_t, _, _} = Ref, _) ->
    opencl_handle:queue(Ref, wrap(ask(queue, Ref, context), undefined),
                        wrap(ask(queue, Ref, device), undefined));
wrap({mem_t, _, _} = Ref, Queue) ->
    memory(ask(memory, Ref, type), Ref, Queue);
wrap({sampler_t, _, _} = Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Sampler', ref => Ref};
wrap({program_t, _, _} = Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Program', ref => Ref};
wrap({kernel_t, _, _} = Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Kernel', ref => Ref, name => ask(kernel, Ref, function_name)};
wrap({event_t, _, _} = Ref, _) ->
    opencl_handle:event(Ref);
wrap(Other, _) ->
    opencl_error:invalid("the handle", "a classic handle", Other).

-spec memory(atom(), opencl_handle:native(), opencl_queue:t() | undefined) -> opencl:handle().
memory(pipe, Ref, _) ->
    #{'__struct__' => 'Elixir.OpenCL.Pipe', ref => Ref};
memory(_, _, undefined) ->
    opencl_error:fail(invalid_argument, "a buffer or an image needs the queue that it will use", []);
memory(buffer, Ref, Queue) ->
    opencl_handle:buffer(Ref, ask(memory, Ref, size), Queue);
memory(Type, Ref, Queue) ->
    Size = list_to_tuple([ask(image, Ref, Key) || Key <- opencl_memory:dimensions(Type)]),
    #{'__struct__' => 'Elixir.OpenCL.Image', ref => Ref, type => Type, size => Size,
      format => ask(image, Ref, format), queue => Queue}.

-spec ask(atom(), opencl_handle:native(), atom()) -> term().
ask(Topic, Ref, Key) ->
    opencl_error:value(opencl_call:info(Topic, Ref, none, Key)).
