%% @doc Host access to a buffer or an image without a command for each read and write.
%%
%% Bytes are copied in and out, so no binary ever changes, and access after the unmap is an
%% error. A mapping that is dropped is unmapped.
-module(opencl_mapping).

-export([new/1, new/2, open/2, open/3, read/1, read/2, write/2, write/3, unmap/1, unmap/2]).
-export_type([t/0]).

%% The pitches are those of a mapped image, as the driver chose them.
-type t() :: #{ref := term(), size := pos_integer(), row_pitch := non_neg_integer(),
               slice_pitch := non_neg_integer(), atom() => term()}.
-type memory() :: opencl_buffer:t() | opencl_image:t().

%% @equiv new(Memory, #{})
-spec new(memory()) -> opencl:result(t()).
new(Memory) -> new(Memory, #{}).

%% @doc Maps memory, waiting for earlier commands.
%%
%% Options: `access' (`read_write', `read_only', `write_only'); `offset' and `size' for a buffer,
%% or `origin' and `region' for an image; `queue', `wait_for' and `timeout'. With `live', a buffer
%% of fine-grained shared memory is mapped at once, and kernels may use it meanwhile.
-spec new(memory(), opencl:options()) -> opencl:result(t()).
new(Memory, Options) ->
    {Tag, AtKey, SizeKey} = case opencl_handle:kind(Memory) of
        image -> {pixel, origin, region};
        _ -> {offset, offset, size}
    end,
    Defaults = #{AtKey => 0, SizeKey => all, access => read_write, live => false, timeout => infinity},
    opencl_command:with(Memory, Options, Defaults, fun(Given) ->
        #{AtKey := At, SizeKey := Size, live := Live, queue := Where, wait_for := Waits} = Given,
        Queue = opencl_handle:device_to_queue(Where),
        opencl_scope:check_not_recording(Queue, "map memory"),
        Flags = opencl_options:choice(access, Given,
                                      [{read_write, [read, write]}, {read_only, [read]}, {write_only, [write]}]),
        Arguments = [Memory, {Tag, At}, Size, Flags, Live, opencl_command:with_foreign(Queue, Queue, [Memory]), Waits],
        opencl_call:within(map_get(timeout, Given), fun() ->
            {Ref, Event} = opencl_error:value(opencl_call:run(map, Arguments)),
            case Event =:= none orelse opencl_call:await(Event) of
                {error, _} = Error -> ok = opencl_nif:release(Ref), Error;
                _ -> {ok, opencl_handle:mapping(Ref, Queue)}
            end
        end)
    end).

%% @equiv open(Memory, #{}, Fun)
-spec open(memory(), fun((t()) -> Value)) -> opencl:result(Value).
open(Memory, Fun) -> open(Memory, #{}, Fun).

%% @doc Calls `Fun' with a mapping, then unmaps and waits for that, even if `Fun' raises.
-spec open(memory(), opencl:options(), fun((t()) -> Value)) -> opencl:result(Value).
open(Memory, Options, Fun) ->
    opencl_error:catching(fun() ->
        is_function(Fun, 1) orelse opencl_error:invalid("the function", "a function of one mapping", Fun),
        Mapping = opencl_error:value(new(Memory, Options)),
        try
            {ok, Fun(Mapping)}
        after
            case unmap(Mapping) of
                {error, #{reason := released}} -> ok;
                Unmapping -> opencl_command:await(opencl_error:value(Unmapping), infinity)
            end
        end
    end).

%% @equiv read(Mapping, #{})
-spec read(t()) -> opencl:result(binary()).
read(Mapping) -> read(Mapping, #{}).

%% @doc Copies out `size' bytes from `offset' in the mapping, by default to its end.
-spec read(t(), opencl:options()) -> opencl:result(binary()).
read(Mapping, Options) ->
    opencl_options:with(Options, #{offset => 0, size => all}, fun(#{offset := Offset, size := Size}) ->
        opencl_call:run(read_mapped, [Mapping, Offset, Size])
    end).

%% @equiv write(Mapping, Data, #{})
-spec write(t(), iodata()) -> opencl:result().
write(Mapping, Data) -> write(Mapping, Data, #{}).

%% @doc Copies `Data' in at `offset'.
-spec write(t(), iodata(), opencl:options()) -> opencl:result().
write(Mapping, Data, Options) ->
    opencl_options:with(Options, #{offset => 0}, fun(#{offset := Offset}) ->
        opencl_call:run(write_mapped, [Mapping, Offset, Data])
    end).

%% @equiv unmap(Mapping, #{})
-spec unmap(t()) -> opencl:result(opencl_event:t()).
unmap(Mapping) -> unmap(Mapping, #{}).

%% @doc Ends the mapping. Commands after the event see what was written. Options: `queue', `wait_for'.
-spec unmap(t(), opencl:options()) -> opencl:result(opencl_event:t()).
unmap(Mapping, Options) ->
    opencl_command:with(Mapping, Options, #{}, fun(#{queue := Queue, wait_for := Waits}) ->
        Event = opencl_error:value(opencl_call:run(unmap, [Mapping, opencl_handle:device_to_queue(Queue), Waits])),
        ok = opencl_nif:release(Mapping),
        {ok, opencl_handle:event(Event)}
    end).
