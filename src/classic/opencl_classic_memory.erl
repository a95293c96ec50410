%% @private
%% Creating and mapping memory for the classic API.
-module(opencl_classic_memory).

-export([buffer/4, sub_buffer/4, image/5, described_image/5, map/6, unmap/3]).

-include("../../include/cl.hrl").

-define(IS_EMPTY(Data), (Data =:= <<>> orelse Data =:= [])).

-spec buffer(term(), term(), term(), term()) -> term().
buffer(Context, Flags, Size, Data) when ?IS_EMPTY(Data) ->
    opencl_classic:result(opencl_memory:allocate(Context, without_data(Flags), Size));
buffer(Context, Flags, Size, Data) ->
    opencl_classic:dirty(create_buffer_from, [Context, Flags, Size, Data, classic]).

%% The C binding adds `alloc_host_ptr' to these flags. Ours shows that in the memory's info, but keeps the memory
%% on the device.
-spec without_data(term()) -> {classic, term()}.
without_data(Flags) -> {classic, Flags}.

-spec sub_buffer(term(), term(), term(), term()) -> term().
sub_buffer(Buffer, Flags, region, [Offset, Size]) ->
    opencl_classic:dirty(create_sub_buffer, [Buffer, Flags, Offset, Size]);
sub_buffer(_, _, _, _) ->
    opencl_classic:badarg("a sub-buffer is given as region, [Offset, Size]").

-spec image(term(), term(), term(), tuple(), term()) -> term().
image(Context, Flags, Format, Shape, Data) when ?IS_EMPTY(Data) ->
    create_image(Context, without_data(Flags), Format, Shape, none);
image(Context, Flags, Format, Shape, Data) ->
    create_image(Context, Flags, Format, Shape, {data, Data}).

-spec described_image(term(), term(), term(), term(), term()) -> term().
described_image(Context, Flags, Format, #cl_image_desc{num_mip_levels = 0, num_samples = 0} = Description, Data) ->
    #cl_image_desc{image_type = Type, image_width = Width, image_height = Height, image_depth = Depth,
                   image_array_size = Layers, image_row_pitch = RowPitch, image_slice_pitch = SlicePitch} = Description,
    %% The record's default slice pitch of 1 can only mean that none was given.
    Sizes = [Width, Height, Depth, Layers, RowPitch, if SlicePitch =:= 1 -> 0; true -> SlicePitch end],
    Shape = list_to_tuple([Type | [if Size =:= undefined -> 0; true -> Size end || Size <- Sizes]]),
    case Description#cl_image_desc.buffer of
        undefined -> image(Context, Flags, Format, Shape, Data);
        Buffer -> create_image(Context, Flags, Format, Shape, {buffer, Buffer})
    end;
described_image(_, _, _, #cl_image_desc{}, _) ->
    {error, invalid_image_descriptor};
described_image(_, _, _, _, _) ->
    opencl_classic:badarg("expected a #cl_image_desc{}").

-spec create_image(term(), term(), term(), tuple(), term()) -> term().
create_image(Context, Flags, #cl_image_format{cl_channel_order = Order, cl_channel_type = Type}, Shape, Backing) ->
    create_image(Context, Flags, {Order, Type}, Shape, Backing);
create_image(Context, Flags, Format, Shape, Backing) ->
    opencl_classic:dirty(create_image, [Context, Flags, Format, Shape, Backing, classic]).

%% Mapped memory may change, and a binary may not. So the bytes come from a read, which the map
%% follows, and the read's event stands for both.
-spec map(term(), term(), term(), tuple(), term(), term()) -> term().
map(Queue, Memory, Flags, At, Size, Waits) ->
    Map = fun(After) ->
        opencl_classic:then(opencl_classic:run(map, [Memory, At, Size, Flags, false, Queue, After]), fun({Mapping, Event}) ->
            opencl_classic:result(opencl_nif:attach(Memory, Mapping)),
            {ok, Event}
        end)
    end,
    case Flags =:= read orelse is_list(Flags) andalso lists:member(read, opencl_classic:list(Flags)) of
        true ->
            opencl_classic:then(opencl_classic:run(read, [Memory, At, Size, none, Queue, Waits, classic]), fun(Read) ->
                opencl_classic:then(Map([Read]), fun(_) -> {ok, Read} end)
            end);
        false ->
            Map(Waits)
    end.

%% Ends the memory's latest mapping.
-spec unmap(term(), term(), term()) -> term().
unmap(Queue, Memory, Waits) ->
    opencl_classic:then(opencl_classic:run(detach, [Memory]), fun(Mapping) ->
        Result = opencl_call:run(unmap, [Mapping, Queue, Waits]),
        _ = case Result of
            {ok, _} -> opencl_nif:release(Mapping);
            _ -> opencl_nif:attach(Memory, Mapping)
        end,
        opencl_classic:result(Result)
    end).
