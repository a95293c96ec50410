%% @doc Images. Origins and regions are in pixels, and pitches in bytes.
%%
%% Commands work as in {@link opencl_buffer}. Their `origin' is by default the first pixel, and
%% their `region' the rest of the image.
-module(opencl_image).

-export([new/3, new/4, formats/1, formats/2]).
-export([write/2, write/3, read/1, read/2, read_async/1, read_async/2, fill/2, fill/3, copy/2, copy/3]).
-export_type([t/0, type/0, format/0]).

-type t() :: #{ref := term(), type := type(), size := tuple(), format := format(),
               queue := opencl_queue:t(), atom() => term()}.
-type type() :: image1d | image1d_buffer | image1d_array | image2d | image2d_array | image3d.
%% For example `{rgba, unorm_int8}' or `{r, float}'.
-type format() :: {Order :: atom(), ChannelType :: atom()}.
-type event() :: opencl:result(opencl_event:t()).

%% @equiv new(Queue, Size, Format, #{})
-spec new(opencl_flow:where(), tuple(), format()) -> opencl:result(t()).
new(Queue, Size, Format) -> new(Queue, Size, Format, #{}).

%% @doc An image of `{Width}', `{Width, Height}' or `{Width, Height, Depth}' that reads as zeros.
%%
%% Options: `type', for arrays, whose last size is their number of layers; `data', or a `buffer'
%% whose bytes the image shares, with `row_pitch' and `slice_pitch'; and `access', `host_access'
%% and `pinned' as for a buffer.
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
        opencl_error:fail(invalid_argument, "the size of an ~w must be {~ts}", [Type, lists:join(", ", Keys)]),
    Sizes = lists:zip(Keys, tuple_to_list(Size)),
    list_to_tuple([Type | [proplists:get_value(Key, Sizes, 0) || Key <- [width, height, depth, array_size]]] ++
                  [RowPitch, SlicePitch]);
shape(Size, _) ->
    opencl_error:invalid(size, "a tuple of 1 to 3 positive integers", Size).

-spec backing(map()) -> none | {data | buffer, term()}.
backing(#{data := undefined, buffer := undefined}) -> none;
backing(#{data := Data, buffer := undefined}) -> {data, Data};
backing(#{data := undefined, buffer := Buffer}) -> {buffer, Buffer};
backing(_) -> opencl_error:fail(invalid_argument, "an image takes `data` or a `buffer`, not both", []).

%% @equiv formats(Context, #{})
-spec formats(opencl_context:like()) -> opencl:result([format()]).
formats(Context) -> formats(Context, #{}).

%% @doc The formats supported for images of a `type', by default `image2d', and an `access'.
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

%% @doc Writes pixels. `row_pitch' and `slice_pitch' describe the data, which is packed by default.
-spec write(t(), iodata(), opencl:options()) -> event().
write(Image, Data, Options) ->
    opencl_command:with(Image, Options, #{?TRANSFER}, fun(Given) ->
        opencl_command:submit(write, transfer(Image, Given) ++ [Data], Given)
    end).

%% @equiv read(Image, #{})
-spec read(t()) -> opencl:result(binary()).
read(Image) -> read(Image, #{}).

%% @doc Reads pixels, with the options of write/3. Padding in the result is zero.
-spec read(t(), opencl:options()) -> opencl:result(binary()).
read(Image, Options) -> read(Image, Options, #{timeout => infinity}).

%% @equiv read_async(Image, #{})
-spec read_async(t()) -> event().
read_async(Image) -> read_async(Image, #{}).

%% @doc Like read/2, but awaiting the event gives the bytes.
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

%% @doc Fills pixels with `{R, G, B, A}': integers for an integer format, and floats for the rest.
-spec fill(t(), {number(), number(), number(), number()}, opencl:options()) -> event().
fill(Image, Color, Options) ->
    opencl_command:with(Image, Options, #{origin => 0, region => all}, fun(#{origin := Origin} = Given) ->
        opencl_command:submit(fill, [Image, {pixel, Origin}, map_get(region, Given), Color], Given)
    end).

%% @equiv copy(From, To, #{})
-spec copy(t() | opencl_buffer:t(), t() | opencl_buffer:t()) -> event().
copy(From, To) -> copy(From, To, #{}).

%% @doc Copies a `region' between images of one format, or between an image and a buffer, which
%% holds the pixels packed. An image takes `from_origin' or `to_origin', and a buffer
%% `from_offset' or `to_offset'.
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
