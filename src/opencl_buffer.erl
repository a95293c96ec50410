%% @doc Creates buffers, which are linear device memory, and moves bytes in and out of them. Offsets and sizes are in
%% bytes. For typed elements, see {@link opencl_array}.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Buffer} = opencl_buffer:new(Device, 4),
%% {ok, _} = opencl_buffer:write(Buffer, <<1, 2>>, #{offset => 1}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<0, 1, 2, 0>>}
%% '''
%%
%% A buffer belongs to the context of the queue that it is created on, and its commands go to that queue. Commands
%% return an event at once; only `read' and `read_rect' wait. Every command also takes these options:
%% <ul>
%% <li>`queue': another queue or flow of that context to go to. Nothing but `wait_for' orders a buffer's commands on
%%   different plain queues.</li>
%% <li>`wait_for': events that must complete first, by default none.</li>
%% </ul>
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Queue = opencl_queue:default(Device).
%% '''
-module(opencl_buffer).

-export([new/2, new/3, from_binary/2, from_binary/3, sub_buffer/3, sub_buffer/4, address/1]).
-export([write/2, write/3, read/1, read/2, read_async/1, read_async/2, copy/2, copy/3, fill/2, fill/3]).
-export([write_rect/3, write_rect/4, read_rect/2, read_rect/3, read_rect_async/2, read_rect_async/3]).
-export([copy_rect/3, copy_rect/4]).
-export_type([t/0]).

-type t() :: #{ref := term(), size := pos_integer(), queue := opencl_queue:t(), atom() => term()}.
%% A buffer, with its `size' in bytes and the `queue' that its commands go to.

-type where() :: opencl_flow:where().
%% A queue, a flow, or a device for its default queue.

-type event() :: opencl:result(opencl_event:t()).
%% The event of a command that was enqueued, or why it was refused.

%% @equiv new(Queue, Size, #{})
-spec new(where(), pos_integer()) -> opencl:result(t()).
new(Queue, Size) -> new(Queue, Size, #{}).

%% @doc Creates a buffer of `Size' bytes that reads as zeros. A device stands for its default queue.
%%
%% Options:
%% <ul>
%% <li>`access': what kernels may do: `read_write', the default, `read_only' or `write_only'.</li>
%% <li>`host_access': what the host may do: one of the same, or `none'.</li>
%% <li>`pinned': whether it is memory that the host can map cheaply, by default `false'.</li>
%% <li>`svm': `coarse', `fine' or `atomics' for shared virtual memory, which has an {@link address/1}. By default
%%   `false'.</li>
%% <li>`data': its contents in place of zeros, of exactly `Size' bytes.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 4, #{access => read_only}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<0, 0, 0, 0>>}
%% '''
-spec new(where(), pos_integer(), opencl:options()) -> opencl:result(t()).
new(Queue, Size, Options) ->
    opencl_options:with(Options, creation(#{data => undefined}), fun(Given) ->
        is_integer(Size) orelse opencl_error:invalid(size, "a positive integer", Size),
        case Given of
            #{data := undefined} -> create(Queue, Size, none, Given);
            #{data := Data} -> create(Queue, Size, {data, Data}, Given)
        end
    end).

%% @equiv from_binary(Queue, Data, #{})
-spec from_binary(where(), iodata()) -> opencl:result(t()).
from_binary(Queue, Data) -> from_binary(Queue, Data, #{}).

%% @doc Creates a buffer that holds a copy of `Data', which must not be empty. It takes the options of {@link new/3} but
%% for `data'.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, [<<X:32/float-native>> || X <- [0.5, 1.5]]),
%% maps:get(size, Buffer).
%% %=> 8
%% '''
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

%% @doc Returns a part of a buffer as a buffer of its own, which shares those bytes.
%%
%% `Offset' must be a multiple of the device's `mem_base_addr_align', which is in bits. The option `access' narrows the
%% buffer's own.
%%
%% ```
%% {ok, Bits} = opencl:info(Device, mem_base_addr_align),
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<0:Bits, "tail">>),
%% {ok, Tail} = opencl_buffer:sub_buffer(Buffer, Bits div 8, 4),
%% opencl_buffer:read(Tail).
%% %=> {ok, <<"tail">>}
%% '''
-spec sub_buffer(t(), non_neg_integer(), pos_integer(), opencl:options()) -> opencl:result(t()).
sub_buffer(Buffer, Offset, Size, Options) ->
    opencl_options:with(Options, #{access => inherit}, fun(Given) ->
        Flags = opencl_options:choice(access, Given, [{inherit, []} | opencl_memory:accesses()]),
        made(create_sub_buffer, [Buffer, Flags, Offset, Size], opencl_handle:own_queue(Buffer))
    end).

%% @doc Returns the address of a buffer that was created with `svm', to store in other memory as a pointer. A launch
%% that follows such a pointer must list the buffer in its option `svm'.
%%
%% ```
%% {ok, Shared} = opencl_buffer:new(Queue, 64, #{svm => coarse}),
%% {ok, Address} = opencl_buffer:address(Shared),
%% Address > 0.
%% %=> true
%% '''
-spec address(t()) -> opencl:result(pos_integer()).
address(Buffer) ->
    opencl_error:catching(fun() ->
        case opencl_call:info(memory, Buffer, none, host_ptr) of
            {ok, 0} -> opencl_error:fail(invalid_argument, "only a buffer created with svm has an address", []);
            Result -> Result
        end
    end).

%% @equiv write(Buffer, Data, #{})
-spec write(t(), iodata()) -> event().
write(Buffer, Data) -> write(Buffer, Data, #{}).

%% @doc Enqueues a write of all of `Data', at the option `offset', by default 0.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% {ok, _} = opencl_buffer:write(Buffer, <<"XY">>, #{offset => 2}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<"abXY">>}
%% '''
-spec write(t(), iodata(), opencl:options()) -> event().
write(Buffer, Data, Options) ->
    opencl_command:with(Buffer, Options, #{offset => 0}, fun(#{offset := Offset} = Given) ->
        opencl_command:submit(write, [Buffer, {offset, Offset}, all, none, Data], Given)
    end).

%% @equiv read(Buffer, #{})
-spec read(t()) -> opencl:result(binary()).
read(Buffer) -> read(Buffer, #{}).

%% @doc Returns a buffer's bytes, once the earlier commands of its queue have run.
%%
%% Options:
%% <ul>
%% <li>`offset': where to start, by default 0.</li>
%% <li>`size': how many bytes to read, by default up to the end.</li>
%% <li>`timeout': how many milliseconds to wait before the error `timeout', by default `infinity'.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% opencl_buffer:read(Buffer, #{offset => 1, size => 2}).
%% %=> {ok, <<"bc">>}
%% '''
-spec read(t(), opencl:options()) -> opencl:result(binary()).
read(Buffer, Options) -> read(Buffer, Options, #{timeout => infinity}).

%% @equiv read_async(Buffer, #{})
-spec read_async(t()) -> event().
read_async(Buffer) -> read_async(Buffer, #{}).

%% @doc Enqueues a read and returns at once, with an event that gives the bytes. It takes the options of {@link read/2}
%% but for `timeout'.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% {ok, Event} = opencl_buffer:read_async(Buffer, #{offset => 2}),
%% opencl_event:await(Event).
%% %=> {ok, <<"cd">>}
%% '''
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

%% @doc Enqueues a copy from one buffer to another, on the queue of `From'.
%%
%% Options:
%% <ul>
%% <li>`from_offset', `to_offset': where it starts in each, by default 0.</li>
%% <li>`size': how many bytes to copy, by default the rest of `From'.</li>
%% </ul>
%%
%% ```
%% {ok, From} = opencl_buffer:from_binary(Queue, <<"XY">>),
%% {ok, To} = opencl_buffer:from_binary(Queue, <<"abcd">>),
%% {ok, _} = opencl_buffer:copy(From, To, #{to_offset => 1}),
%% opencl_buffer:read(To).
%% %=> {ok, <<"aXYd">>}
%% '''
-spec copy(t(), t(), opencl:options()) -> event().
copy(From, To, Options) ->
    opencl_command:with(From, Options, #{from_offset => 0, to_offset => 0, size => all}, fun(Given) ->
        #{from_offset := FromOffset, to_offset := ToOffset, size := Size} = Given,
        opencl_command:submit(copy, [From, {offset, FromOffset}, To, {offset, ToOffset}, Size], Given)
    end).

%% @equiv fill(Buffer, Pattern, #{})
-spec fill(t(), iodata()) -> event().
fill(Buffer, Pattern) -> fill(Buffer, Pattern, #{}).

%% @doc Enqueues a fill that repeats a pattern of 1, 2, 4, ... or 128 bytes.
%%
%% Options, which must be multiples of the pattern's size:
%% <ul>
%% <li>`offset': where to start, by default 0.</li>
%% <li>`size': how many bytes to fill, by default up to the end.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 6),
%% {ok, _} = opencl_buffer:fill(Buffer, <<1, 2>>, #{offset => 2}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<0, 0, 1, 2, 1, 2>>}
%% '''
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

%% @doc Enqueues a write of a box, such as some columns of a matrix. `Region' is `{Bytes, Rows}' or
%% `{Bytes, Rows, Slices}'.
%%
%% Options:
%% <ul>
%% <li>`origin': where the box starts in the buffer, as `{Byte, Row, Slice}'. By default it is the first byte.</li>
%% <li>`row_pitch', `slice_pitch': the bytes from one row or slice of the buffer to the next. By default the box is
%%   packed.</li>
%% <li>`host_origin', `host_row_pitch', `host_slice_pitch': the same for `Data'.</li>
%% </ul>
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abc", "def">>),
%% {ok, _} = opencl_buffer:write_rect(Buffer, <<"XY">>, {1, 2}, #{origin => {1, 0}, row_pitch => 3}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<"aXc", "dYf">>}
%% '''
-spec write_rect(t(), iodata(), opencl:sizes(), opencl:options()) -> event().
write_rect(Buffer, Data, Region, Options) ->
    opencl_command:with(Buffer, Options, #{?TRANSFER_LAYOUTS}, fun(Given) ->
        opencl_command:submit(write, rect_transfer(Buffer, Region, Given) ++ [Data], Given)
    end).

%% @equiv read_rect(Buffer, Region, #{})
-spec read_rect(t(), opencl:sizes()) -> opencl:result(binary()).
read_rect(Buffer, Region) -> read_rect(Buffer, Region, #{}).

%% @doc Returns the bytes of a box, such as some columns of a matrix. It takes the options of {@link write_rect/4}, and
%% `timeout'. Padding in the result is zero.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abc", "def">>),
%% opencl_buffer:read_rect(Buffer, {2, 2}, #{origin => {1, 0}, row_pitch => 3}).
%% %=> {ok, <<"bc", "ef">>}
%% '''
-spec read_rect(t(), opencl:sizes(), opencl:options()) -> opencl:result(binary()).
read_rect(Buffer, Region, Options) -> read_rect(Buffer, Region, Options, #{timeout => infinity}).

%% @equiv read_rect_async(Buffer, Region, #{})
-spec read_rect_async(t(), opencl:sizes()) -> event().
read_rect_async(Buffer, Region) -> read_rect_async(Buffer, Region, #{}).

%% @doc Enqueues a read of a box and returns at once, with an event that gives the bytes. It takes the options of
%% {@link write_rect/4}.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<"abc", "def">>),
%% {ok, Event} = opencl_buffer:read_rect_async(Buffer, {1, 2}, #{row_pitch => 3}),
%% opencl_event:await(Event).
%% %=> {ok, <<"ad">>}
%% '''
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

%% @doc Enqueues a copy of a box from one buffer to another, on the queue of `From'.
%%
%% The options `from_origin', `from_row_pitch' and `from_slice_pitch' place it in `From', as for {@link write_rect/4},
%% and `to_origin', `to_row_pitch' and `to_slice_pitch' in `To'.
%%
%% ```
%% {ok, From} = opencl_buffer:from_binary(Queue, <<"abc", "def">>),
%% {ok, To} = opencl_buffer:new(Queue, 2),
%% {ok, _} = opencl_buffer:copy_rect(From, To, {1, 2}, #{from_origin => {2, 0}, from_row_pitch => 3}),
%% opencl_buffer:read(To).
%% %=> {ok, <<"cf">>}
%% '''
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
