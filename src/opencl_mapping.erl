%% @doc Gives the host access to a buffer or an image, without a command for each read and write.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Buffer} = opencl_buffer:new(Device, 4),
%% {ok, ok} = opencl_mapping:open(Buffer, fun(Mapping) -> opencl_mapping:write(Mapping, <<1, 2>>) end),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<1, 2, 0, 0>>}
%% '''
%%
%% Bytes are copied in and out, so no binary ever changes, and access after the unmap is an error. A mapping that is
%% dropped is unmapped. Mappings need a plain queue, and not a flow.
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Queue = opencl_queue:default(Device).
%% '''
-module(opencl_mapping).

-export([new/1, new/2, open/2, open/3, read/1, read/2, write/2, write/3, unmap/1, unmap/2]).
-export_type([t/0]).

-type t() :: #{ref := term(), size := pos_integer(), row_pitch := non_neg_integer(),
               slice_pitch := non_neg_integer(), atom() => term()}.
%% A mapped part of memory, with its `size' in bytes. The pitches are those of a mapped image, as the driver chose them.

-type memory() :: opencl_buffer:t() | opencl_image:t().
%% What can be mapped.

%% @equiv new(Memory, #{})
-spec new(memory()) -> opencl:result(t()).
new(Memory) -> new(Memory, #{}).

%% @doc Maps a buffer or an image until {@link unmap/2}, waiting for earlier commands. {@link open/3} does both around a
%% function.
%%
%% Options:
%% <ul>
%% <li>`access': what the host will do: `read_write', the default, `read_only' or `write_only'.</li>
%% <li>`offset', `size': the part of a buffer, by default all of it.</li>
%% <li>`origin', `region': the part of an image, by default all of it.</li>
%% <li>`live': whether a buffer of fine-grained shared memory is mapped at once, so that kernels may use it meanwhile.
%%   By default `false'.</li>
%% <li>`queue', `wait_for', `timeout': as for {@link opencl_buffer:read/2}.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% {ok, Mapping} = opencl_mapping:new(Buffer, #{access => read_only, offset => 2}),
%% opencl_mapping:read(Mapping).
%% %=> {ok, <<"cd">>}
%% '''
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

%% @doc Calls `Fun' with a mapping, and returns what it gives. It then unmaps and waits for that, even if `Fun' raises.
%% It takes the options of {@link new/2}.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% opencl_mapping:open(Buffer, #{size => 3}, fun(#{size := Size}) -> Size end).
%% %=> {ok, 3}
%% '''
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

%% @doc Copies bytes out of a mapping.
%%
%% Options:
%% <ul>
%% <li>`offset': where to start in the mapping, by default 0.</li>
%% <li>`size': how many bytes to read, by default up to its end.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% {ok, Mapping} = opencl_mapping:new(Buffer),
%% opencl_mapping:read(Mapping, #{offset => 1, size => 2}).
%% %=> {ok, <<"bc">>}
%% '''
-spec read(t(), opencl:options()) -> opencl:result(binary()).
read(Mapping, Options) ->
    opencl_options:with(Options, #{offset => 0, size => all}, fun(#{offset := Offset, size := Size}) ->
        opencl_call:run(read_mapped, [Mapping, Offset, Size])
    end).

%% @equiv write(Mapping, Data, #{})
-spec write(t(), iodata()) -> opencl:result().
write(Mapping, Data) -> write(Mapping, Data, #{}).

%% @doc Copies `Data' into a mapping, at the option `offset', by default 0.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% {ok, Mapping} = opencl_mapping:new(Buffer),
%% ok = opencl_mapping:write(Mapping, <<"XY">>, #{offset => 1}),
%% opencl_mapping:read(Mapping).
%% %=> {ok, <<"aXYd">>}
%% '''
-spec write(t(), iodata(), opencl:options()) -> opencl:result().
write(Mapping, Data, Options) ->
    opencl_options:with(Options, #{offset => 0}, fun(#{offset := Offset}) ->
        opencl_call:run(write_mapped, [Mapping, Offset, Data])
    end).

%% @equiv unmap(Mapping, #{})
-spec unmap(t()) -> opencl:result(opencl_event:t()).
unmap(Mapping) -> unmap(Mapping, #{}).

%% @doc Ends a mapping, and returns the event after which commands see what was written. It takes the options `queue'
%% and `wait_for'.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 2),
%% {ok, Mapping} = opencl_mapping:new(Buffer),
%% ok = opencl_mapping:write(Mapping, <<1, 2>>),
%% {ok, _} = opencl_mapping:unmap(Mapping),
%% {opencl_buffer:read(Buffer), opencl_mapping:read(Mapping)}.
%% %=> {{ok, <<1, 2>>}, {error, #{reason := released}}}
%% '''
-spec unmap(t(), opencl:options()) -> opencl:result(opencl_event:t()).
unmap(Mapping, Options) ->
    opencl_command:with(Mapping, Options, #{}, fun(#{queue := Queue, wait_for := Waits}) ->
        Event = opencl_error:value(opencl_call:run(unmap, [Mapping, opencl_handle:device_to_queue(Queue), Waits])),
        ok = opencl_nif:release(Mapping),
        {ok, opencl_handle:event(Event)}
    end).
