%% @private
%% The checks of the host API: transfers, launches, events, images and flows.
-module(opencl_check_host).

-export([checks/0]).

-import(opencl_check_values, [bytes/1, integers/3, kernel/3, same/3]).
-import(opencl_error, [value/1]).

-spec checks() -> [opencl_check:check()].
checks() ->
    [{transfers, fun transfers/1}, {copies, fun copies/1}, {rectangles, fun rectangles/1}, {mappings, fun mappings/1},
     {launches, fun launches/1}, {events, fun events/1}, {images, fun images/1}, {image_copies, fun image_copies/1},
     {flow, fun flow/1}, {replay, fun replay/1}].

%% The largest size is several staging chunks and a remainder.
-spec transfers(opencl_queue:t()) -> ok.
transfers(Queue) ->
    lists:foreach(fun(Size) ->
        {Data, What} = {bytes(Size), io_lib:format("a buffer of ~b bytes", [Size])},
        Buffer = value(opencl_buffer:new(Queue, Size + 3)),
        _ = value(opencl_buffer:write(Buffer, Data, #{offset => 2})),
        same([What, " that was written"], read(Buffer), <<0, 0, Data/binary, 0>>),
        same([What, " made from data"], read(value(opencl_buffer:from_binary(Queue, Data))), Data)
    end, [1, 4099, 40 * 1024 * 1024 + 5]).

-spec copies(opencl_queue:t()) -> ok.
copies(#{device := Device} = Queue) ->
    Size = max(4096, value(opencl:info(Device, mem_base_addr_align)) div 8),
    <<First:Size/binary, Second:Size/binary, _/binary>> = Data = bytes(3 * Size),
    {From, To} = {value(opencl_buffer:from_binary(Queue, Data)), value(opencl_buffer:new(Queue, 3 * Size))},
    _ = value(opencl_buffer:fill(To, <<1, 2, 3, 4>>)),
    Filled = binary:copy(<<1, 2, 3, 4>>, Size div 4),
    _ = value(opencl_buffer:copy(From, To, #{to_offset => Size, size => Size})),
    same("a fill and a copy", read(To), <<Filled/binary, First/binary, Filled/binary>>),
    _ = value(opencl_buffer:copy(value(opencl_buffer:sub_buffer(From, Size, Size)), To)),
    same("a copy from a sub-buffer", read(To), <<Second/binary, First/binary, Filled/binary>>).

-spec rectangles(opencl_queue:t()) -> ok.
rectangles(Queue) ->
    Data = bytes(16 * 8),
    Box = box(Data, 16, {3, 2}, {5, 4}),
    {From, To} = {value(opencl_buffer:from_binary(Queue, Data)), value(opencl_buffer:new(Queue, 16 * 8))},
    same("a rectangular read", value(opencl_buffer:read_rect(From, {5, 4}, #{origin => {3, 2}, row_pitch => 16})), Box),
    _ = value(opencl_buffer:write_rect(To, Box, {5, 4}, #{origin => {1, 4}, row_pitch => 16})),
    _ = value(opencl_buffer:copy_rect(From, To, {5, 4}, #{from_origin => {3, 2}, from_row_pitch => 16,
                                                         to_origin => {9, 0}, to_row_pitch => 16})),
    same("a rectangular write", box(read(To), 16, {1, 4}, {5, 4}), Box),
    same("a rectangular copy", box(read(To), 16, {9, 0}, {5, 4}), Box).

-spec mappings(opencl_queue:t()) -> ok.
mappings(Queue) ->
    <<_:3/binary, Rest/binary>> = Data = bytes(10000),
    Buffer = value(opencl_buffer:from_binary(Queue, Data)),
    ok = value(opencl_mapping:open(Buffer, fun(Mapping) ->
        same("a mapping", value(opencl_mapping:read(Mapping)), Data),
        value(opencl_mapping:write(Mapping, <<"new">>))
    end)),
    same("a buffer written through a mapping", read(Buffer), <<"new", Rest/binary>>).

-spec launches(opencl_queue:t()) -> ok.
launches(#{device := Device} = Queue) ->
    Reverse = kernel(Queue, reverse,
        "kernel void reverse(global uint *x, local uint *shared, uint2 k) {\n"
        "  shared[get_local_id(0)] = x[get_global_id(0)];\n"
        "  barrier(CLK_LOCAL_MEM_FENCE);\n"
        "  x[get_global_id(0)] = k.x * shared[get_local_size(0) - 1 - get_local_id(0)] + k.y;\n"
        "}"),
    Group = min(32, hd(value(opencl:info(Device, max_work_item_sizes)))),
    Groups = [integers(Seed, Group, 1000) || Seed <- lists:seq(1, 100)],
    X = value(opencl_buffer:from_binary(Queue, words(lists:append(Groups)))),
    _ = value(opencl:launch(Queue, Reverse, [X, {local, 4 * Group}, {3, 7}], #{groups => 100, group_size => Group})),
    same("a kernel with local memory", read(X), words([3 * N + 7 || Own <- Groups, N <- lists:reverse(Own)])).

%% The two steps do not commute, so their order shows in the result.
-spec events(opencl_queue:t()) -> ok.
events(Queue) ->
    Step = kernel(Queue, advance, "kernel void advance(global uint *x, uint digit) { x[0] = 10 * x[0] + digit; }"),
    Other = value(opencl_queue:new(Queue, #{profiling => true})),
    X = value(opencl_buffer:new(Queue, 4)),
    Launch = fun(On, Digit, After) ->
        value(opencl:launch(On, Step, [X, Digit], #{global_size => 1, wait_for => [After]}))
    end,
    Gate = value(opencl_event:new(Queue)),
    Second = Launch(Other, 2, Launch(Queue, 1, Gate)),
    Tag = value(opencl_event:notify(Second)),
    same("a command behind a user event", reason(opencl_event:await(Second, 20)), timeout),
    ok = value(opencl_event:complete(Gate)),
    ok = value(receive {opencl, Tag, Outcome} -> Outcome end),
    same("the work of two queues in order", read(X), words([12])),
    #{start := Start, 'end' := End} = value(opencl_event:profile(Second)),
    same("whether a profiled command ends after it starts", End >= Start, true),
    Failing = value(opencl_event:new(Queue)),
    Cancelled = Launch(Other, 3, Failing),
    ok = value(opencl_event:fail(Failing)),
    same("whether a command fails with its user event", opencl_event:await(Cancelled) =/= ok, true),
    same("a buffer after a cancelled command", read(X), words([12])).

-spec images(opencl_queue:t()) -> ok.
images(Queue) ->
    Data = bytes(4 * 19 * 7),
    {From, To} = {image(Queue, #{access => read_only}), image(Queue, #{access => write_only})},
    _ = value(opencl_image:write(From, Data)),
    same("an image that was written", value(opencl_image:read(From)), Data),
    Shift = kernel(Queue, shift,
        "kernel void shift(read_only image2d_t from, write_only image2d_t to) {\n"
        "  const sampler_t edge = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;\n"
        "  const int2 at = (int2)(get_global_id(0), get_global_id(1));\n"
        "  write_imageui(to, at, read_imageui(from, edge, at - (int2)(0, 1)));\n"
        "}"),
    _ = value(opencl:launch(Queue, Shift, [From, To], #{global_size => {19, 7}})),
    same("a sampled image", value(opencl_image:read(To)),
         <<(binary:part(Data, 0, 4 * 19))/binary, (binary:part(Data, 0, 4 * 19 * 6))/binary>>).

-spec image_copies(opencl_queue:t()) -> ok.
image_copies(Queue) ->
    Data = bytes(4 * 19 * 7),
    Box = box(Data, 4 * 19, {4 * 3, 2}, {4 * 5, 4}),
    {From, To, Buffer} = {image(Queue, #{data => Data}), image(Queue, #{}), value(opencl_buffer:new(Queue, 8 + 80))},
    _ = value(opencl_image:copy(From, Buffer, #{from_origin => {3, 2}, region => {5, 4}, to_offset => 8})),
    same("a copy from an image to a buffer", read(Buffer), <<0:64, Box/binary>>),
    _ = value(opencl_image:copy(Buffer, To, #{from_offset => 8, region => {5, 4}, to_origin => {1, 3}})),
    _ = value(opencl_image:copy(From, To, #{from_origin => {3, 2}, region => {5, 4}, to_origin => {10, 0}})),
    Pixels = value(opencl_image:read(To)),
    same("a copy from a buffer to an image", box(Pixels, 4 * 19, {4 * 1, 3}, {4 * 5, 4}), Box),
    same("a copy between images", box(Pixels, 4 * 19, {4 * 10, 0}, {4 * 5, 4}), Box),
    _ = value(opencl_image:fill(To, {1, 2, 3, 4})),
    same("a filled image", value(opencl_image:read(To)), binary:copy(<<1, 2, 3, 4>>, 19 * 7)).

%% Two branches read X, and then it is overwritten in place: each kind of hazard, twenty times.
-spec flow(opencl_queue:t()) -> ok.
flow(Queue) ->
    {Start, Rounds} = {integers(flow, 10007, 1000), lists:seq(1, 20)},
    Result = value(opencl_flow:run(Queue, fun(Flow) ->
        X = opencl_array:from_list(Start, u32, #{queue => Flow}),
        _ = [opencl_array:add(opencl_array:add(X, X), opencl_array:add(X, Round), #{into => X}) || Round <- Rounds],
        X
    end)),
    same("a flow's result", opencl_array:to_list(Result),
         [lists:foldl(fun(Round, X) -> (3 * X + Round) band 16#FFFFFFFF end, First, Rounds) || First <- Start]).

-spec replay(opencl_queue:t()) -> ok.
replay(Queue) ->
    Array = fun(Numbers) -> opencl_array:from_list(Numbers, u32, #{queue => Queue}) end,
    Body = fun(#{x := X, k := K}) -> opencl_array:add(opencl_array:add(X, X), K) end,
    #{result := Result} = Recording =
        value(opencl_flow:record(Queue, #{x => Array(integers(0, 1000, 1000)), k => 0}, Body)),
    lists:foreach(fun(K) ->
        Numbers = integers(K, 1000, 1000),
        _ = value(opencl_flow:replay(Recording, #{x => Array(Numbers), k => K})),
        same("a replay's result", opencl_array:to_list(Result), [2 * N + K || N <- Numbers])
    end, [1, 2, 3]).

-spec image(opencl_queue:t(), map()) -> opencl_image:t().
image(Queue, Options) -> value(opencl_image:new(Queue, {19, 7}, {rgba, unsigned_int8}, Options)).

-spec read(opencl_buffer:t()) -> binary().
read(Buffer) -> value(opencl_buffer:read(Buffer)).

-spec words([non_neg_integer()]) -> binary().
words(Numbers) -> << <<N:32/native>> || N <- Numbers >>.

-spec box(binary(), pos_integer(), {integer(), integer()}, {pos_integer(), pos_integer()}) -> binary().
box(Data, Pitch, {Left, Top}, {Width, Height}) ->
    << (binary:part(Data, Row * Pitch + Left, Width)) || Row <- lists:seq(Top, Top + Height - 1) >>.

-spec reason(term()) -> term().
reason({error, #{reason := Reason}}) -> Reason;
reason(Other) -> Other.
