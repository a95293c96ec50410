%% @private
%% Making arrays, and moving them between the host and devices.
-module(opencl_creation).

-export([from_list/3, from_binary/3, from_buffer/3, zeros/3, empty/3, full/4, iota/3, like/2, to_binary/1, to_list/1]).
-export([between_queues/2, place_defaults/0, queue/1, place/1]).

-spec place_defaults() -> map().
place_defaults() -> #{device => undefined, queue => undefined}.

%% The queue that the options `device' and `queue' choose. While tracing, the default is the graph's.
-spec queue(map()) -> opencl_queue:t().
queue(#{device := undefined, queue := undefined}) -> opencl_trace:queue();
queue(#{device := #{} = Device, queue := undefined}) -> opencl_handle:to_queue(Device);
queue(#{device := Other, queue := undefined}) ->
    opencl_error:invalid({term, device}, "a device, such as `opencl_device:select/1` gives", Other);
queue(#{device := undefined, queue := Queue}) -> opencl_handle:to_queue(Queue);
queue(_) -> opencl_error:fail(invalid_argument, "give either `device` or `queue`, not both", []).

%% Chooses the queue for a node that has no array to tell it.
-spec place(map()) -> ok.
place(Given) -> opencl_trace:on(queue(Given)).

-spec options(term(), map()) -> map().
options(Options, Defaults) -> opencl_options:parse(Options, maps:merge(place_defaults(), Defaults)).

-spec from_list(term(), term(), term()) -> opencl_array:t().
from_list(List, TypeName, Options) ->
    {Type, Given} = {opencl_type:parse(TypeName), options(Options, #{shape => undefined})},
    {Shape, Data} = opencl_values:from_list(Type, List),
    upload(queue(Given), Type, shape(Given, Shape, Type, iolist_size(Data)), iolist_to_binary(Data)).

-spec from_binary(term(), term(), term()) -> opencl_array:t().
from_binary(Data, TypeName, Options) when is_binary(Data) ->
    {Type, Given} = {opencl_type:parse(TypeName), options(Options, #{shape => undefined})},
    upload(queue(Given), Type, shape(Given, Type, byte_size(Data)), Data);
from_binary(Other, _, _) ->
    opencl_error:invalid("the data", "a binary", Other,
                         ["for a list, use `opencl_array:from_list/2`" || is_list(Other)]).

-spec from_buffer(term(), term(), term()) -> opencl_array:t().
from_buffer(#{'__struct__' := 'Elixir.OpenCL.Buffer', ref := Ref, queue := Where}, TypeName, Options) ->
    {Type, Queue} = {opencl_type:parse(TypeName), opencl_handle:to_queue(Where)},
    opencl_target:check_type(Queue, Type),
    {Bytes, _} = opencl_error:value(opencl_nif:buffer_facts(Ref)),
    opencl_storage:whole(Ref, Queue, Type, shape(opencl_options:parse(Options, #{shape => undefined}), Type, Bytes));
from_buffer(Other, _, _) ->
    opencl_error:invalid("the buffer", "a buffer", Other).

-spec shape(map(), opencl_type:t(), non_neg_integer()) -> opencl_shape:t().
shape(Given, Type, Bytes) -> shape(Given, {opencl_shape:ceiling(Bytes, opencl_type:bytes(Type))}, Type, Bytes).

-spec shape(map(), opencl_shape:t(), opencl_type:t(), non_neg_integer()) -> opencl_shape:t().
shape(#{shape := Stated}, Default, Type, Bytes) ->
    Shape = if Stated =:= undefined -> Default; true -> opencl_shape:parse(Stated) end,
    {Count, Each} = {opencl_shape:count(Shape), opencl_type:bytes(Type)},
    Bytes rem Each =:= 0 orelse opencl_error:fail(
        invalid_argument, "the data has ~b bytes, which is not a multiple of the ~b that ~w takes",
        [Bytes, Each, opencl_type:name(Type)]),
    Bytes =:= Count * Each orelse opencl_error:fail(
        invalid_argument, "the shape ~ts has ~b elements, but the data has ~b of ~w (~b bytes)",
        [opencl_shape:format(Shape), Count, Bytes div Each, opencl_type:name(Type), Bytes]),
    Shape.

%% While tracing, this makes a constant of the graph.
-spec upload(opencl_queue:t(), opencl_type:t(), opencl_shape:t(), binary()) -> opencl_array:t().
upload(Queue, Type, Shape, Data) ->
    Array = opencl_storage:new(Queue, Type, Shape),
    Data =:= <<>> orelse
        opencl_scope:untraced(fun() -> opencl_command:enqueue(Queue, write, [Array, {offset, 0}, all, none, Data]) end),
    Array.

-spec zeros(term(), term(), term()) -> opencl_array:t().
zeros(Sizes, TypeName, Options) ->
    {Given, Type, Shape} = {options(Options, #{}), opencl_type:parse(TypeName), opencl_shape:parse(Sizes)},
    case opencl_trace:mode() of
        traced -> place(Given), opencl_node:zeros(Type, Shape);
        _ -> opencl_storage:new(queue(Given), Type, Shape)
    end.

-spec empty(term(), term(), term()) -> opencl_array:t().
empty(Shape, Type, Options) ->
    #{queue := Queue} = Array = zeros(Shape, Type, Options),
    opencl_flow_handle:is_flow(Queue) andalso opencl_storage:count(Array) > 0 andalso
        not opencl_trace:is_traced(Array) andalso
        opencl_error:value(opencl_call:run(adopt, [Queue, Array, true])),
    Array.

-spec full(term(), term(), term(), term()) -> opencl_array:t().
full(Sizes, Value, TypeName, Options) ->
    Type = opencl_type:parse(TypeName),
    case opencl_trace:mode() =:= traced andalso opencl_number:parse(Value) of
        {ok, Number} ->
            place(options(Options, #{})),
            opencl_node:broadcast(opencl_number:scalar("the value", Type, Number), opencl_shape:parse(Sizes));
        _ ->
            Pattern = opencl_values:encode("the value", Type, Value),
            #{queue := Queue} = Array = zeros(Sizes, Type, Options),
            opencl_storage:count(Array) =:= 0 orelse
                opencl_command:enqueue(Queue, fill, [Array, {offset, 0}, all, Pattern]),
            Array
    end.

-spec iota(term(), term(), term()) -> opencl_array:t().
iota(Sizes, TypeName, Options) ->
    {Shape, Type, Given} =
        {opencl_shape:parse(Sizes), opencl_type:parse(TypeName), options(Options, #{axis => undefined})},
    place(Given),
    {Count, Indices} = case Given of
        #{axis := undefined} -> {opencl_shape:count(Shape), opencl_node:iota(Shape)};
        #{axis := Term} ->
            Axis = opencl_shape:axis(Term, Shape),
            {element(Axis + 1, Shape), opencl_node:iota(Shape, Axis)}
    end,
    _ = opencl_values:encode("the last index", Type, max(Count - 1, 0)),
    opencl_node:cast(Indices, Type).

-spec like(term(), term()) -> opencl_array:t().
like(Array, Options) ->
    Own = maps:with([type, shape, queue], opencl_trace:check("the input", Array)),
    #{type := Type, shape := Shape} = Given = options(Options, Own#{queue := undefined}),
    Place = maps:with([device, queue], Given),
    zeros(Shape, Type, case Place =:= place_defaults() of true -> maps:with([queue], Own); false -> Place end).

-spec to_binary(opencl_array:t()) -> binary().
to_binary(Array) ->
    case opencl_storage:is_contiguous(Array) of
        true -> opencl_storage:read(Array);
        false -> opencl_storage:using(opencl_slices:copy(Array), fun opencl_storage:read/1)
    end.

-spec to_list(opencl_array:t()) -> opencl_values:nested().
to_list(#{type := Type, shape := Shape} = Array) ->
    opencl_values:nest(opencl_values:decode(Type, to_binary(Array)), Shape).

%% A copy of the array on another plain queue.
-spec between_queues(opencl_array:t(), opencl_queue:t()) -> opencl_array:t().
between_queues(#{queue := #{context := #{ref := Same}} = From} = Array, #{context := #{ref := Same}} = To) ->
    %% The copy runs where the data is, so that later writes there follow it.
    Copy = opencl_slices:copy(Array),
    %% Not a marker, which would report the caller's earlier failures on that queue.
    {ok, Copied} = opencl_command:submit(barrier, [], #{queue => From, wait_for => []}),
    {ok, _} = opencl_command:submit(barrier, [], #{queue => To, wait_for => [Copied]}),
    Copy#{queue := To};
between_queues(#{type := Type, shape := Shape} = Array, To) ->
    upload(To, Type, Shape, to_binary(Array)).
