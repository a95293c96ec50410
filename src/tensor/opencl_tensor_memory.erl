%% @private
%% Where a tensor's elements are, and moving them.
%%
%% Tensors may share memory, as a reshaped one does with its source. Each has a handle of its own, so that releasing
%% one leaves the others whole.
-module(opencl_tensor_memory).

-export([check/1, new/3, share/3, upload/2, on/2, whole/3, read/2]).

-type tensor() :: opencl_tensor:t().
-type place() :: opencl_tensor:place().
-type array() :: opencl_array:t().

%% Kernels trust a tensor's type and shape, so these are checked against its data. Its array then has its shape.
-spec check(term()) -> tensor().
check(#{type := Type, shape := Shape, data := Data, place := Place} = Tensor) ->
    opencl_tensor_type:is_type(Type) andalso opencl_shape:is_shape(Shape) orelse
        opencl_error:invalid("a tensor's type and shape", "Nx's, with at most 32 axes", {Type, Shape}),
    Count = opencl_shape:count(Shape),
    case is_bitstring(Data) orelse opencl_storage:check("a tensor", Data) of
        true when bit_size(Data) =:= Count * element(2, Type) ->
            Tensor;
        #{type := Storage, shape := Own} = Array ->
            Storage =:= opencl_tensor_type:storage(Type, Place) andalso opencl_shape:count(Own) =:= Count orelse
                misfit(Type, Shape),
            Tensor#{data := if Own =:= Shape -> Array; true -> opencl_storage:reshape(contiguous(Array), Shape) end};
        true ->
            misfit(Type, Shape)
    end;
check(Other) ->
    opencl_error:invalid("a tensor", "a map of its type, shape, data and place", Other).

-spec misfit(opencl_tensor_type:t(), opencl_shape:t()) -> no_return().
misfit(Type, Shape) ->
    opencl_error:fail(invalid_argument, "a tensor's data is not `~ts` of shape ~ts",
                      [opencl_tensor_type:name(Type), opencl_shape:format(Shape)]).

-spec contiguous(array()) -> array().
contiguous(Array) -> case opencl_storage:is_contiguous(Array) of true -> Array; false -> opencl_slices:copy(Array) end.

%% It takes over the array's handle.
-spec new(array(), opencl_tensor_type:t(), place()) -> tensor().
new(#{shape := Shape} = Array, Type, Place) -> #{type => Type, shape => Shape, data => Array, place => Place}.

-spec share(array(), opencl_tensor_type:t(), place()) -> tensor().
share(Array, Type, Place) -> new(opencl_storage:share(Array), Type, Place).

%% For a checked tensor whose data is on the host.
-spec upload(tensor(), place()) -> array().
upload(#{type := Type, shape := Shape, data := Bits}, #{queue := Queue} = Place) ->
    Storage = opencl_tensor_type:storage(Type, Place),
    opencl_creation:from_binary(opencl_tensor_type:to_storage(Bits, Type, Storage), Storage,
                                #{shape => Shape, queue => Queue}).

%% A checked tensor's array at a place. It is the tensor's own if that is there already, and otherwise new.
-spec on(tensor(), place()) -> {own | new, array()}.
on(#{data := #{type := Own, queue := From} = Array, type := Type} = Tensor, #{queue := To} = Place) ->
    case {opencl_tensor_type:storage(Type, Place), opencl_handle:identity(From) =:= opencl_handle:identity(To)} of
        {Own, true} -> {own, Array};
        {Own, false} -> {new, opencl_creation:between_queues(Array, To)};
        {Other, true} -> {new, opencl_eager:apart(fun() -> opencl_node:cast(opencl_trace:import(Array), Other) end)};
        _ -> on(Tensor#{data := read(Tensor, infinity)}, Place)
    end;
on(Tensor, Place) ->
    {new, upload(Tensor, Place)}.

%% The same for any term that should be a tensor like the template, as all of a buffer with a handle of its own.
-spec whole(term(), opencl_tensor_value:template(), place()) -> array().
whole(Term, #{type := Type, shape := Shape}, Place) ->
    #{type := Given, shape := Sizes} = Tensor = check(Term),
    {Given, Sizes} =:= {Type, Shape} orelse opencl_error:fail(
        invalid_argument, "expected a tensor of `~ts` and shape ~ts, got one of `~ts` and shape ~ts",
        [opencl_tensor_type:name(Type), opencl_shape:format(Shape), opencl_tensor_type:name(Given),
         opencl_shape:format(Sizes)]),
    case on(Tensor, Place) of
        {new, Array} -> Array;
        {own, #{ref := {slice, _, _, _}} = Slice} -> opencl_slices:copy(Slice);
        {own, Array} -> opencl_storage:share(Array)
    end.

%% Nx's bits of the first elements of a checked tensor.
-spec read(tensor(), non_neg_integer() | infinity) -> bitstring().
read(#{type := {_, Size} = Type, shape := Shape, data := Data}, Limit) ->
    Count = min(Limit, opencl_shape:count(Shape)),
    case Data of
        #{type := Storage} ->
            Array = contiguous(Data),
            First = opencl_storage:view(Array, {Count}, element(1, opencl_storage:layout(Array)), [1]),
            opencl_tensor_type:from_storage(opencl_storage:read(First), Type, Storage);
        <<First:(Count * Size)/bits, _/bits>> ->
            First
    end.
