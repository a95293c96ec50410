%% @doc Creates images, which kernels read as pixels through a sampler, and moves pixels in and out of them. Origins and
%% regions are in pixels, as `{X, Y}', and pitches in bytes. docs/images.md has a whole filter.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Image} = opencl_image:new(Device, {2, 1}, {rgba, unorm_int8}),
%% {ok, _} = opencl_image:fill(Image, {1.0, 0.0, 0.0, 1.0}),
%% opencl_image:read(Image).
%% %=> {ok, <<255, 0, 0, 255, 255, 0, 0, 255>>}
%% '''
%%
%% Commands work as in {@link opencl_buffer}, with its options `queue' and `wait_for'. Their `origin' is by default the
%% first pixel, and their `region' the rest of the image. The device must have `image_support'.
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Queue = opencl_queue:default(Device).
%% '''
-module(opencl_image).

-export([new/3, new/4, formats/1, formats/2]).
-export([write/2, write/3, read/1, read/2, read_async/1, read_async/2, fill/2, fill/3, copy/2, copy/3]).
-export_type([t/0, type/0, format/0]).

-type t() :: #{ref := term(), type := type(), size := tuple(), format := format(),
               queue := opencl_queue:t(), atom() => term()}.
%% An image, with its `type', its `size' in pixels, its `format' and the `queue' that its commands go to.

-type type() :: image1d | image1d_buffer | image1d_array | image2d | image2d_array | image3d.
%% An image's dimensions. An array has layers, and `image1d_buffer' shares the bytes of a buffer.

-type format() :: {Order :: atom(), ChannelType :: atom()}.
%% The channels of a pixel and how each is stored, such as `{rgba, unorm_int8}' or `{r, float}'. {@link formats/2} lists
%% those that a device has.

-type event() :: opencl:result(opencl_event:t()).
%% The event of a command that was enqueued, or why it was refused.

%% @equiv new(Queue, Size, Format, #{})
-spec new(opencl_flow:where(), tuple(), format()) -> opencl:result(t()).
new(Queue, Size, Format) -> new(Queue, Size, Format, #{}).

%% @doc Creates an image of `{Width}', `{Width, Height}' or `{Width, Height, Depth}' pixels that reads as zeros.
%%
%% Options:
%% <ul>
%% <li>`type': its {@link type()}, which by default follows from the size. For `image1d_array' and `image2d_array', the
%%   last size is the number of layers.</li>
%% <li>`data': its pixels in place of zeros.</li>
%% <li>`buffer': a buffer whose bytes the image shares, in place of `data'.</li>
%% <li>`row_pitch', `slice_pitch': the bytes from one row or slice of either to the next. By default they are
%%   packed.</li>
%% <li>`access', `host_access', `pinned': as for {@link opencl_buffer:new/3}.</li>
%% </ul>
%%
%% ```
%% {ok, Image} = opencl_image:new(Queue, {2, 1}, {rgba, unorm_int8}, #{data => <<"rgbaRGBA">>}),
%% maps:with([type, size], Image).
%% %=> #{type => image2d, size => {2, 1}}
%% '''
-spec new(opencl_flow:where(), tuple(), format(), opencl:options()) -> opencl:result(t()).
new(Where, Size, Format, Options) ->
    Own = #{type => undefined, data => undefined, buffer => undefined, row_pitch => 0, slice_pitch => 0},
    opencl_options:with(Options, maps:merge(opencl_memory:flag_defaults(), Own), fun(Given) ->
        #{context := Context} = Queue = opencl_handle:to_queue(Where),
        Arguments = [Context, opencl_memory:flags(Given), Format, shape(Size, Given), backing(Given), modern],
        {ok, opencl_wrapper:wrap(opencl_error:value(opencl_call:dirty(create_image, Arguments)), Queue)}
    end).

-spec shape(term(), map()) -> tuple().
shape(Size, #{row_pitch := RowPitch, slice_pitch := SlicePitch} = Options) when tuple_size(Size) >= 1, tuple_size(Size) =< 3 ->
    Type = case Options of
        #{type := undefined, buffer := undefined} -> element(tuple_size(Size), {image1d, image2d, image3d});
        #{type := undefined} -> element(tuple_size(Size), {image1d_buffer, image2d, image3d});
        #{type := Given} -> Given
    end,
    Keys = opencl_memory:dimensions(Type),
    length(Keys) =:= tuple_size(Size) orelse
        opencl_error:fail(invalid_argument, "the size of an ~s must be ~w", [Type, list_to_tuple(Keys)]),
    Sizes = lists:zip(Keys, tuple_to_list(Size)),
    list_to_tuple([Type | [proplists:get_value(Key, Sizes, 0) || Key <- [width, height, depth, array_size]]] ++
                  [RowPitch, SlicePitch]);
shape(Size, _) ->
    opencl_error:invalid(size, "a tuple of 1 to 3 positive integers", Size).

-spec backing(map()) -> none | {data | buffer, term()}.
backing(#{data := undefined, buffer := undefined}) -> none;
backing(#{data := Data, buffer := undefined}) -> {data, Data};
backing(#{data := undefined, buffer := Buffer}) -> {buffer, Buffer};
backing(_) -> opencl_error:fail(invalid_argument, "an image takes data or a buffer, not both", []).

%% @equiv formats(Context, #{})
-spec formats(opencl_context:like()) -> opencl:result([format()]).
formats(Context) -> formats(Context, #{}).

%% @doc Lists the image formats that a context supports.
%%
%% Options:
%% <ul>
%% <li>`type': for which {@link type()} of image, by default `image2d'.</li>
%% <li>`access': for which use by kernels: `read_write', the default, `read_only' or `write_only'.</li>
%% </ul>
%%
%% ```
%% {ok, Formats} = opencl_image:formats(Queue, #{access => read_only}),
%% lists:member({rgba, unorm_int8}, Formats).
%% %=> true
%% '''
-spec formats(opencl_context:like(), opencl:options()) -> opencl:result([format()]).
formats(Context, Options) ->
    opencl_options:with(Options, #{type => image2d, access => read_write}, fun(#{type := Type} = Given) ->
        Flags = opencl_options:choice(access, Given, opencl_memory:accesses()),
        opencl_call:run(image_formats, [opencl_handle:to_context(Context), Flags, Type])
    end).

-define(TRANSFER, origin => 0, region => all, row_pitch => 0, slice_pitch => 0).

%% @equiv write(Image, Data, #{})
-spec write(t(), iodata()) -> event().
write(Image, Data) -> write(Image, Data, #{}).

%% @doc Enqueues a write of pixels.
%%
%% Options:
%% <ul>
%% <li>`origin', `region': the first pixel and the size of the box, by default the whole image.</li>
%% <li>`row_pitch', `slice_pitch': the bytes from one row or slice of `Data' to the next. By default it is packed.</li>
%% </ul>
%%
%% ```
%% {ok, Image} = opencl_image:new(Queue, {2, 1}, {rgba, unorm_int8}),
%% {ok, _} = opencl_image:write(Image, <<1, 2, 3, 4>>, #{origin => {1, 0}}),
%% opencl_image:read(Image).
%% %=> {ok, <<0, 0, 0, 0, 1, 2, 3, 4>>}
%% '''
-spec write(t(), iodata(), opencl:options()) -> event().
write(Image, Data, Options) ->
    opencl_command:with(Image, Options, #{?TRANSFER}, fun(Given) ->
        opencl_command:submit(write, transfer(Image, Given) ++ [Data], Given)
    end).

%% @equiv read(Image, #{})
-spec read(t()) -> opencl:result(binary()).
read(Image) -> read(Image, #{}).

%% @doc Returns an image's pixels, once the earlier commands of its queue have run. It takes the options of
%% {@link write/3}, and `timeout'. Padding in the result is zero.
%%
%% ```
%% {ok, Image} = opencl_image:new(Queue, {2, 1}, {rgba, unorm_int8}, #{data => <<"rgbaRGBA">>}),
%% opencl_image:read(Image, #{origin => {1, 0}, region => {1, 1}}).
%% %=> {ok, <<"RGBA">>}
%% '''
-spec read(t(), opencl:options()) -> opencl:result(binary()).
read(Image, Options) -> read(Image, Options, #{timeout => infinity}).

%% @equiv read_async(Image, #{})
-spec read_async(t()) -> event().
read_async(Image) -> read_async(Image, #{}).

%% @doc Enqueues a read and returns at once, with an event that gives the pixels. It takes the options of
%% {@link write/3}.
%%
%% ```
%% {ok, Image} = opencl_image:new(Queue, {2, 1}, {rgba, unorm_int8}, #{data => <<"rgbaRGBA">>}),
%% {ok, Event} = opencl_image:read_async(Image),
%% opencl_event:await(Event).
%% %=> {ok, <<"rgbaRGBA">>}
%% '''
-spec read_async(t(), opencl:options()) -> event().
read_async(Image, Options) -> read(Image, Options, #{}).

-spec read(t(), opencl:options(), map()) -> opencl:result(binary() | opencl_event:t()).
read(Image, Options, Waiting) ->
    opencl_command:with(Image, Options, Waiting#{?TRANSFER}, fun(Given) ->
        opencl_command:read(transfer(Image, Given), Given)
    end).

-spec transfer(t(), map()) -> [term()].
transfer(Image, #{origin := Origin, region := Region, row_pitch := RowPitch, slice_pitch := SlicePitch}) ->
    [Image, {pixel, Origin}, Region, {0, RowPitch, SlicePitch}].

%% @equiv fill(Image, Color, #{})
-spec fill(t(), {number(), number(), number(), number()}) -> event().
fill(Image, Color) -> fill(Image, Color, #{}).

%% @doc Enqueues a fill with the colour `{R, G, B, A}': integers for an integer format, and floats for the rest. The
%% options `origin' and `region' choose the pixels.
%%
%% ```
%% {ok, Image} = opencl_image:new(Queue, {2, 1}, {rgba, unsigned_int8}),
%% {ok, _} = opencl_image:fill(Image, {1, 2, 3, 4}, #{region => {1, 1}}),
%% opencl_image:read(Image).
%% %=> {ok, <<1, 2, 3, 4, 0, 0, 0, 0>>}
%% '''
-spec fill(t(), {number(), number(), number(), number()}, opencl:options()) -> event().
fill(Image, Color, Options) ->
    opencl_command:with(Image, Options, #{origin => 0, region => all}, fun(#{origin := Origin} = Given) ->
        opencl_command:submit(fill, [Image, {pixel, Origin}, map_get(region, Given), Color], Given)
    end).

%% @equiv copy(From, To, #{})
-spec copy(t() | opencl_buffer:t(), t() | opencl_buffer:t()) -> event().
copy(From, To) -> copy(From, To, #{}).

%% @doc Enqueues a copy between images of one format, or between an image and a buffer, which holds the pixels packed.
%% It goes to the queue of `From'.
%%
%% Options:
%% <ul>
%% <li>`region': the size of the box, by default the rest of the image.</li>
%% <li>`from_origin', `to_origin': where it starts in an image.</li>
%% <li>`from_offset', `to_offset': where it starts in a buffer, by default 0.</li>
%% </ul>
%%
%% ```
%% {ok, Image} = opencl_image:new(Queue, {2, 1}, {rgba, unorm_int8}, #{data => <<"rgbaRGBA">>}),
%% {ok, Buffer} = opencl_buffer:new(Queue, 4),
%% {ok, _} = opencl_image:copy(Image, Buffer, #{from_origin => {1, 0}}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<"RGBA">>}
%% '''
-spec copy(t() | opencl_buffer:t(), t() | opencl_buffer:t(), opencl:options()) -> event().
copy(From, To, Options) ->
    {FromTag, FromKey} = place(From, from_origin, from_offset),
    {ToTag, ToKey} = place(To, to_origin, to_offset),
    opencl_command:with(From, Options, #{FromKey => 0, ToKey => 0, region => all}, fun(Given) ->
        #{FromKey := FromAt, ToKey := ToAt, region := Region} = Given,
        opencl_command:submit(copy, [From, {FromTag, FromAt}, To, {ToTag, ToAt}, Region], Given)
    end).

-spec place(term(), atom(), atom()) -> {pixel | offset, atom()}.
place(Memory, OriginKey, OffsetKey) ->
    case opencl_handle:kind(Memory) of
        mem_t -> {offset, OffsetKey};
        _ -> {pixel, OriginKey}
    end.
