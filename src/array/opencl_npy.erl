%% @private
%% NumPy's `.npy' files. The NIF parses and writes the header; the device turns the bytes and the axes around.
-module(opencl_npy).

-export([load/2, save/2]).

-include_lib("kernel/include/file.hrl").

%% NumPy's own limit.
-define(LONGEST_HEADER, 10000).
-define(CODES, [{$i, s}, {$u, u}, {$f, f}, {$c, c}, {$b, u}]).

-spec load(term(), term()) -> opencl_array:t().
load(Name, Options) ->
    opencl_eager:require("reads a file"),
    Path = path(Name),
    Queue = opencl_creation:queue(opencl_options:parse(Options, opencl_creation:place_defaults())),
    try
        #file_info{type = Kind, size = Size} = value(file:read_file_info(Path, [raw])),
        Kind =:= regular orelse refuse("it is not a regular file", []),
        File = value(file:open(Path, [read, raw, binary])),
        try read(File, Size, Queue) after file:close(File) end
    catch
        throw:{opencl, Error} -> about("load", Path, Error)
    end.

-spec read(file:io_device(), non_neg_integer(), opencl_queue:t()) -> opencl_array:t().
read(File, Size, #{device := Device} = Queue) ->
    Start = case bytes(File, 0, min(Size, 12)) of
        <<16#93, "NUMPY", 1, 0, Length:16/little, _/binary>> -> 10 + Length;
        <<16#93, "NUMPY", Version, 0, Length:32/little>> when Version =:= 2; Version =:= 3 -> 12 + Length;
        <<16#93, "NUMPY", Major, Minor, _:32>> ->
            refuse("its version is ~b.~b, and only 1 to 3 are known", [Major, Minor]);
        <<16#93, "NUMPY", _/binary>> -> 12;
        <<"PK", _/binary>> -> refuse("it is a zip archive, such as .npz; load the .npy files inside it", []);
        _ -> refuse("it does not begin as a .npy file does", [])
    end,
    Start =< Size orelse refuse("it is cut short in its header", []),
    Start =< 12 + ?LONGEST_HEADER orelse refuse("its header has more than ~b bytes", [?LONGEST_HEADER]),
    {Code, Sizes, IsFortran} = opencl_error:value(opencl_call:job(read_npy_header, [bytes(File, 0, Start)])),
    {Type, Order} = element_type(Code),
    Shape = opencl_shape:parse("its shape", Sizes),
    Bytes = opencl_type:bytes(Type) * opencl_shape:count(Shape),
    Most = opencl_info:value(Device, max_mem_alloc_size),
    Bytes =< Most orelse opencl_error:fail(
        invalid_buffer_size, "its shape ~ts takes ~b bytes, and the device can allocate at most ~b at once",
        [opencl_shape:format(Shape), Bytes, Most]),
    Start + Bytes =< Size orelse refuse("it is cut short: the shape ~ts takes ~b bytes, and ~b are there",
                                        [opencl_shape:format(Shape), Bytes, Size - Start]),
    opencl_target:check_type(Queue, Type),
    arrange(bytes(File, Start, Bytes), Queue, Type, Shape, Order =/= native(), IsFortran).

-spec element_type(binary()) -> {opencl_type:t(), little | big}.
element_type(<<_, $O, _/binary>>) ->
    refuse("it holds Python objects; save an array of numbers", []);
element_type(<<Order, Letter, Digits/binary>> = Code) ->
    Types = [{Kind, 8 * Bytes} || {Own, Kind} <- ?CODES, Own =:= Letter, Bytes <- [1, 2, 4, 8, 16],
                                  integer_to_binary(Bytes) =:= Digits, opencl_type:is_type({Kind, 8 * Bytes})],
    Types =/= [] orelse
        refuse("its type ~ts is not one of booleans, integers, floats of up to 64 bits or pairs of those", [Code]),
    {hd(Types), case Order of $> -> big; $< -> little; _ -> native() end}.

-spec native() -> little | big.
native() -> erlang:system_info(endian).

-spec arrange(binary(), opencl_queue:t(), opencl_type:t(), opencl_shape:t(), boolean(), boolean()) -> opencl_array:t().
arrange(Data, Queue, Type, Shape, false, false) ->
    opencl_creation:from_binary(Data, Type, #{shape => Shape, queue => Queue});
arrange(Data, Queue, Type, Shape, IsSwapped, IsFortran) ->
    %% As words, so that each part of a complex number is turned by itself.
    Word = opencl_type:bits(opencl_type:real(Type)),
    Sizes = if IsFortran -> lists:reverse(tuple_to_list(Shape)); true -> tuple_to_list(Shape) end,
    Axes = if IsFortran -> lists:reverse(opencl_shape:axes(Shape)); true -> opencl_shape:axes(Shape) end,
    Words = opencl_storage:using(opencl_creation:from_binary(Data, Word, #{queue => Queue}), fun(Raw) ->
        opencl_eager:apart(fun() ->
            Turned = if IsSwapped -> opencl_node:call({integer, swap_bytes}, [Raw], Word); true -> Raw end,
            Parts = opencl_type:bytes(Type) div opencl_type:bytes(Word),
            opencl_node:permute(opencl_node:reshape(Turned, Sizes ++ [Parts]), Axes ++ [length(Axes)])
        end)
    end),
    Words#{type := Type, shape := Shape}.

%% The file is replaced only once all of the new one is written.
-spec save(term(), term()) -> ok.
save(Term, Name) ->
    {#{type := {Kind, _} = Type, shape := Shape} = Array, Path} = {opencl_storage:check("the input", Term), path(Name)},
    Kind =:= bf andalso opencl_error:fail(invalid_argument, "NumPy has no `bf16`; save `as_type(Array, f32)`", []),
    Bytes = opencl_type:bytes(Type),
    Order = case native() of _ when Bytes =:= 1 -> $|; little -> $<; big -> $> end,
    Code = [Order, element(1, lists:keyfind(Kind, 2, ?CODES)), integer_to_list(Bytes)],
    Contents = [opencl_error:value(opencl_nif:write_npy_header(Code, tuple_to_list(Shape))),
                opencl_creation:to_binary(Array)],
    Draft = filename:join(filename:dirname(Path),
                          io_lib:format(".~ts-~b.npy", [os:getpid(), erlang:unique_integer([positive])])),
    try
        ok = value(file:write_file(Draft, Contents, [raw, exclusive])),
        ok = value(file:rename(Draft, Path))
    catch throw:{opencl, Error} ->
        _ = file:delete(Draft),
        about("save", Path, Error)
    end.

-spec path(term()) -> binary().
path(Name) -> opencl_build:absolute(path, Name).

-spec bytes(file:io_device(), non_neg_integer(), non_neg_integer()) -> binary().
bytes(_, _, 0) ->
    <<>>;
bytes(File, From, Count) ->
    case file:pread(File, From, Count) of
        {ok, <<Bytes:Count/binary>>} -> Bytes;
        {error, Why} -> failed(Why);
        _ -> refuse("it was cut short while it was being read", [])
    end.

-spec value(ok | {ok, Value} | {error, term()}) -> ok | Value.
value({error, Why}) -> failed(Why);
value(Result) -> opencl_error:value(Result).

-spec failed(atom()) -> no_return().
failed(Why) -> opencl_error:fail(Why, "~ts", [file:format_error(Why)]).

-spec refuse(io:format(), [term()]) -> no_return().
refuse(Format, Arguments) -> opencl_error:fail(invalid_file, Format, Arguments).

-spec about(string(), binary(), opencl:error()) -> no_return().
about(Verb, Path, Error) ->
    throw({opencl, opencl_error:about(["cannot ", Verb, " ", Path], Error)}).
