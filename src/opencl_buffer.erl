%% @doc Buffers: linear device memory. Offsets and sizes are in bytes.
%%
%% A buffer belongs to the context of the queue that it is created on, and its commands go to
%% that queue. Every command also takes the options `queue' and `wait_for'. Commands return an
%% event at once; only `read' and `read_rect' wait, for up to their `timeout'.
-module(opencl_buffer).

-export([new/2, new/3, from_binary/2, from_binary/3, sub_buffer/3, sub_buffer/4, address/1]).
-export([write/2, write/3, read/1, read/2, read_async/1, read_async/2, copy/2, copy/3, fill/2, fill/3]).
-export([write_rect/3, write_rect/4, read_rect/2, read_rect/3, read_rect_async/2, read_rect_async/3]).
-export([copy_rect/3, copy_rect/4]).
-export_type([t/0]).

-type t() :: #{ref := term(), size := pos_integer(), queue := opencl_queue:t(), atom() => term()}.
-type where() :: opencl_flow:where().
-type event() :: opencl:result(opencl_event:t()).

%% @equiv new(Queue, Size, #{})
-spec new(where(), pos_integer()) -> opencl:result(t()).
new(Queue, Size) -> new(Queue, Size, #{}).

%% @doc A buffer that reads as zeros. A device stands for its default queue.
%%
%% Options: `access' by kernels and `host_access' (`read_write', `read_only', `write_only', and for
%% the host `none'); `pinned', for memory that the host can map cheaply; `svm' (`coarse', `fine'
%% or `atomics'), for shared virtual memory; and `data' of exactly `Size' bytes.
-spec new(where(), pos_integer(), opencl:options()) -> opencl:result(t()).
new(Queue, Size, Options) ->
    opencl_options:with(Options, creation(#{data => undefined}), fun(Given) ->
        is_integer(Size) orelse
            opencl_error:invalid(size, "a positive integer, in bytes", Size, size_advice(Size)),
        case Given of
            #{data := undefined} -> create(Queue, Size, none, Given);
            #{data := Data} -> create(Queue, Size, {data, Data}, Given)
        end
    end).

-spec size_advice(term()) -> string().
size_advice(Data) when is_binary(Data); is_list(Data) -> "for data, use `opencl_buffer:from_binary/2`";
size_advice(#{ref := _}) -> "the queue comes first";
size_advice(_) -> "".

%% @equiv from_binary(Queue, Data, #{})
-spec from_binary(where(), iodata()) -> opencl:result(t()).
from_binary(Queue, Data) -> from_binary(Queue, Data, #{}).

%% @doc A buffer that holds `Data'. It takes the other options of new/3.
-spec from_binary(where(), iodata(), opencl:options()) -> opencl:result(t()).
from_binary(Queue, Data, Options) ->
    opencl_options:with(Options, creation(#{}), fun(Given) -> create(Queue, all, {data, Data}, Given) end).

-spec creation(map()) -> map().
creation(Others) ->
    maps:merge(opencl_memory:flag_defaults(), Others#{svm => false}).

-spec create(term(), term(), none | {data, term()}, map()) -> {ok, t()}.
create(Where, Size, Contents, Options) ->
    #{context := Context} = Queue = opencl_handle:to_queue(Where),
    Flags = opencl_memory:flags(Options),
    Svm = opencl_options:choice(svm, Options, [
        {false, false}, {coarse, []}, {fine, [svm_fine_grain_buffer]}, {atomics, [svm_fine_grain_buffer, svm_atomics]}
    ]),
    case {Svm, Contents} of
        {false, none} ->
            {ok, opencl_handle:buffer(opencl_error:value(opencl_memory:allocate(Context, Flags, Size)), Size, Queue)};
        {false, {data, Data}} ->
            made(create_buffer_from, [Context, Flags, Size, Data, modern], Queue);
        {_, none} ->
            made(create_svm, [Context, Svm ++ Flags, Size], Queue);
        {_, _} ->
            {ok, #{size := Bytes} = Plain} = create(Queue, Size, Contents, Options#{svm := false}),
            {ok, Shared} = create(Queue, Bytes, none, Options),
            ok = opencl_command:await(opencl_error:value(copy(Plain, Shared)), infinity),
            ok = opencl:release(Plain),
            {ok, Shared}
    end.

-spec made(atom(), [term()], term()) -> {ok, t()}.
made(Function, Arguments, Queue) ->
    {ok, opencl_wrapper:wrap(opencl_error:value(opencl_call:dirty(Function, Arguments)), Queue)}.

%% @equiv sub_buffer(Buffer, Offset, Size, #{})
-spec sub_buffer(t(), non_neg_integer(), pos_integer()) -> opencl:result(t()).
sub_buffer(Buffer, Offset, Size) -> sub_buffer(Buffer, Offset, Size, #{}).

%% @doc A part of a buffer, sharing its bytes. `Offset' must be a multiple of the device's
%% `mem_base_addr_align', which is in bits. The option `access' narrows the buffer's own.
-spec sub_buffer(t(), non_neg_integer(), pos_integer(), opencl:options()) -> opencl:result(t()).
sub_buffer(Buffer, Offset, Size, Options) ->
    opencl_options:with(Options, #{access => inherit}, fun(Given) ->
        Flags = opencl_options:choice(access, Given, [{inherit, []} | opencl_memory:accesses()]),
        made(create_sub_buffer, [Buffer, Flags, Offset, Size], opencl_handle:own_queue(Buffer))
    end).

%% @doc The address of shared virtual memory, to store in other memory as a pointer.
-spec address(t()) -> opencl:result(pos_integer()).
address(Buffer) ->
    opencl_error:catching(fun() ->
        case opencl_call:info(memory, Buffer, none, host_ptr) of
            {ok, 0} -> opencl_error:fail(invalid_argument, "only a buffer made with `svm` has an address", []);
            Result -> Result
        end
    end).

%% @equiv write(Buffer, Data, #{})
-spec write(t(), iodata()) -> event().
write(Buffer, Data) -> write(Buffer, Data, #{}).

%% @doc Writes all of `Data' at `offset'.
-spec write(t(), iodata(), opencl:options()) -> event().
write(Buffer, Data, Options) ->
    opencl_command:with(Buffer, Options, #{offset => 0}, fun(#{offset := Offset} = Given) ->
        opencl_command:submit(write, [Buffer, {offset, Offset}, all, none, Data], Given)
    end).

%% @equiv read(Buffer, #{})
-spec read(t()) -> opencl:result(binary()).
read(Buffer) -> read(Buffer, #{}).

%% @doc Reads `size' bytes from `offset', by default to the end.
-spec read(t(), opencl:options()) -> opencl:result(binary()).
read(Buffer, Options) -> read(Buffer, Options, #{timeout => infinity}).

%% @equiv read_async(Buffer, #{})
-spec read_async(t()) -> event().
read_async(Buffer) -> read_async(Buffer, #{}).

%% @doc Like read/2, but awaiting the event gives the bytes.
-spec read_async(t(), opencl:options()) -> event().
read_async(Buffer, Options) -> read(Buffer, Options, #{}).

-spec read(t(), opencl:options(), map()) -> opencl:result(binary() | opencl_event:t()).
read(Buffer, Options, Waiting) ->
    opencl_command:with(Buffer, Options, Waiting#{offset => 0, size => all}, fun(Given) ->
        opencl_command:read([Buffer, {offset, map_get(offset, Given)}, map_get(size, Given), none], Given)
    end).

%% @equiv copy(From, To, #{})
-spec copy(t(), t()) -> event().
copy(From, To) -> copy(From, To, #{}).

%% @doc Copies `size' bytes, by default the rest of `From', from `from_offset' to `to_offset'.
%% The command goes to the queue of `From'.
-spec copy(t(), t(), opencl:options()) -> event().
copy(From, To, Options) ->
    opencl_command:with(From, Options, #{from_offset => 0, to_offset => 0, size => all}, fun(Given) ->
        #{from_offset := FromOffset, to_offset := ToOffset, size := Size} = Given,
        opencl_command:submit(copy, [From, {offset, FromOffset}, To, {offset, ToOffset}, Size], Given)
    end).

%% @equiv fill(Buffer, Pattern, #{})
-spec fill(t(), iodata()) -> event().
fill(Buffer, Pattern) -> fill(Buffer, Pattern, #{}).

%% @doc Repeats a pattern of 1, 2, 4, ... or 128 bytes over `size' bytes from `offset'.
-spec fill(t(), iodata(), opencl:options()) -> event().
fill(Buffer, Pattern, Options) ->
    opencl_command:with(Buffer, Options, #{offset => 0, size => all}, fun(#{offset := Offset, size := Size} = Given) ->
        opencl_command:submit(fill, [Buffer, {offset, Offset}, Size, Pattern], Given)
    end).

-define(LAYOUT(Origin, RowPitch, SlicePitch), Origin => 0, RowPitch => 0, SlicePitch => 0).
-define(TRANSFER_LAYOUTS,
    ?LAYOUT(origin, row_pitch, slice_pitch), ?LAYOUT(host_origin, host_row_pitch, host_slice_pitch)).

%% @equiv write_rect(Buffer, Data, Region, #{})
-spec write_rect(t(), iodata(), opencl:sizes()) -> event().
write_rect(Buffer, Data, Region) -> write_rect(Buffer, Data, Region, #{}).

%% @doc Writes a box of `{Bytes, Rows, Slices}'. `origin', `row_pitch' and `slice_pitch' place it
%% in the buffer, and `host_origin', `host_row_pitch' and `host_slice_pitch' in the data.
%% Pitches are packed by default.
-spec write_rect(t(), iodata(), opencl:sizes(), opencl:options()) -> event().
write_rect(Buffer, Data, Region, Options) ->
    opencl_command:with(Buffer, Options, #{?TRANSFER_LAYOUTS}, fun(Given) ->
        opencl_command:submit(write, rect_transfer(Buffer, Region, Given) ++ [Data], Given)
    end).

%% @equiv read_rect(Buffer, Region, #{})
-spec read_rect(t(), opencl:sizes()) -> opencl:result(binary()).
read_rect(Buffer, Region) -> read_rect(Buffer, Region, #{}).

%% @doc Reads a box, with the options of write_rect/4. Padding in the result is zero.
-spec read_rect(t(), opencl:sizes(), opencl:options()) -> opencl:result(binary()).
read_rect(Buffer, Region, Options) -> read_rect(Buffer, Region, Options, #{timeout => infinity}).

%% @equiv read_rect_async(Buffer, Region, #{})
-spec read_rect_async(t(), opencl:sizes()) -> event().
read_rect_async(Buffer, Region) -> read_rect_async(Buffer, Region, #{}).

%% @doc Like read_rect/3, but awaiting the event gives the bytes.
-spec read_rect_async(t(), opencl:sizes(), opencl:options()) -> event().
read_rect_async(Buffer, Region, Options) -> read_rect(Buffer, Region, Options, #{}).

-spec read_rect(t(), opencl:sizes(), opencl:options(), map()) -> opencl:result(binary() | opencl_event:t()).
read_rect(Buffer, Region, Options, Waiting) ->
    opencl_command:with(Buffer, Options, Waiting#{?TRANSFER_LAYOUTS}, fun(Given) ->
        opencl_command:read(rect_transfer(Buffer, Region, Given), Given)
    end).

-spec rect_transfer(t(), opencl:sizes(), map()) -> [term()].
rect_transfer(Buffer, Region, Given) ->
    [Buffer, {rect, layout([origin, row_pitch, slice_pitch], Given)}, Region,
     layout([host_origin, host_row_pitch, host_slice_pitch], Given)].

%% @equiv copy_rect(From, To, Region, #{})
-spec copy_rect(t(), t(), opencl:sizes()) -> event().
copy_rect(From, To, Region) -> copy_rect(From, To, Region, #{}).

%% @doc Copies a box, placed by `from_origin', `from_row_pitch', `from_slice_pitch' and their `to_' twins.
-spec copy_rect(t(), t(), opencl:sizes(), opencl:options()) -> event().
copy_rect(From, To, Region, Options) ->
    Defaults = #{?LAYOUT(from_origin, from_row_pitch, from_slice_pitch),
                 ?LAYOUT(to_origin, to_row_pitch, to_slice_pitch)},
    opencl_command:with(From, Options, Defaults, fun(Given) ->
        Source = {rect, layout([from_origin, from_row_pitch, from_slice_pitch], Given)},
        Destination = {rect, layout([to_origin, to_row_pitch, to_slice_pitch], Given)},
        opencl_command:submit(copy, [From, Source, To, Destination, Region], Given)
    end).

-spec layout([atom()], map()) -> tuple().
layout(Keys, Options) ->
    list_to_tuple([map_get(Key, Options) || Key <- Keys]).
