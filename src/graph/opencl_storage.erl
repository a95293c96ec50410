%% @private
%% An array's memory. A whole array is all of its buffer in row-major order, and its `ref' is that buffer's,
%% so that it can stand for one. Any other has `{slice, Buffer, Offset, Strides}', which the NIF refuses.
-module(opencl_storage).

-export([advice/1]).
-export([new/3, whole/4, check/2, is_sound/1, refuse_stray/1, check_countable/2, is_array/1, queue_of/1, memory/1,
         storage/1, layout/1, is_whole/1, is_contiguous/1]).
-export([count/1, bytes/1, view/4, reshape/2, read/1, values/1, using/2, share/1, free/1]).

-define(TAG, 'Elixir.OpenCL.Array').

%% It reads as zeros. OpenCL has no empty buffers, so an empty array has one byte.
-spec new(opencl_queue:t(), opencl_type:t(), opencl_shape:t()) -> opencl_array:t().
new(#{context := Context} = Queue, Type, Shape) ->
    opencl_target:check_type(Queue, Type),
    case opencl_memory:allocate(Context, [read_write], max(1, bytes(Type, Shape))) of
        {ok, Buffer} ->
            whole(Buffer, Queue, Type, Shape);
        {error, Error} ->
            What = ["cannot allocate ", {term, opencl_type:name(Type)}, " of shape ", opencl_shape:format(Shape)],
            throw({opencl, opencl_error:about(What, Error)})
    end.

-spec whole(opencl_handle:native(), opencl_queue:t(), opencl_type:t(), opencl_shape:t()) -> opencl_array:t().
whole(Buffer, Queue, Type, Shape) ->
    #{'__struct__' => ?TAG, ref => Buffer, type => Type, shape => Shape, queue => Queue}.

-spec is_array(term()) -> boolean().
is_array(#{'__struct__' := ?TAG}) -> true;
is_array(_) -> false.

%% Kernels trust an array's fields, so these are checked against the buffer itself.
-spec check(opencl_message:text(), term()) -> opencl_array:t().
check(Name, #{'__struct__' := ?TAG, ref := {traced, _, _}}) ->
    opencl_scope:is_tracing() andalso opencl_scope:refuse_while_tracing("needs values that are not known yet"),
    refuse_stray(Name);
check(Name, #{'__struct__' := ?TAG, ref := _, type := Type, shape := Shape,
              queue := #{ref := {Tag, Id, _}, context := _, device := #{name := _, filter := _}} = Queue} = Array)
  when is_integer(Id), (Tag =:= command_queue_t orelse Tag =:= flow_t) ->
    _ = opencl_handle:to_queue(Queue),
    case opencl_nif:buffer_facts(memory(Array)) of
        {ok, {Size, _}} ->
            opencl_type:is_type(Type) andalso opencl_shape:is_shape(Shape) andalso lies_within(Array, Size) orelse
                opencl_error:fail(invalid_argument, "the fields of ~ts do not fit its memory; use reshape or as_type "
                                  "to change them", [Name]),
            Array;
        {error, #{reason := released}} ->
            opencl_error:fail(released, "~ts is an array that has been released", [Name]);
        {error, _} ->
            opencl_error:fail(invalid_argument, "~ts is an array of another node, or one that no longer exists", [Name])
    end;
check(Name, Other) ->
    opencl_error:invalid(Name, "an array", Other, advice(Other)).

%% How to come by an array, for one who has given this instead.
-spec advice(term()) -> string().
advice(#{'__struct__' := 'Elixir.OpenCL.Buffer'}) -> "give it a type with `opencl_array:from_buffer/2`";
advice(#{'__struct__' := 'Elixir.Range'}) -> "make one with `opencl_array:iota/2`";
advice(Number) when is_number(Number) -> "a number needs no reading, and `opencl_array:full/3` makes an array of it";
advice(Term) when is_list(Term); is_binary(Term) ->
    case opencl_message:is_text(if byte_size(Term) < 256 -> bitstring_to_list(Term); true -> Term end) of
        true -> "check the order of the arguments";
        false when is_list(Term) -> "make one with `opencl_array:from_list/2`";
        false -> "make one with `opencl_array:from_binary/2`"
    end;
advice(_) -> "check the order of the arguments".

-spec is_sound(term()) -> boolean().
is_sound(Term) ->
    try check(array, Term) of _ -> true catch throw:{opencl, _} -> false end.

-spec refuse_stray(opencl_message:text()) -> no_return().
refuse_stray(Name) ->
    opencl_error:fail(untraceable, "~ts is traced, and means nothing outside the function and the process that traced "
                      "it; return it from that function", [Name]).

-spec lies_within(map(), pos_integer()) -> boolean().
lies_within(#{ref := {slice, _, Offset, Strides}, shape := Shape, type := Type}, Size) ->
    is_integer(Offset) andalso
        reaches_within(tuple_to_list(Shape), Strides, Offset, Offset, Size div opencl_type:bytes(Type));
lies_within(Array, Size) ->
    max(1, bytes(Array)) =:= Size.

-spec reaches_within([non_neg_integer()], term(), integer(), integer(), non_neg_integer()) -> boolean().
reaches_within([Size | Sizes], [Stride | Strides], First, Last, Count) when is_integer(Stride), Size > 0 ->
    Reach = (Size - 1) * Stride,
    reaches_within(Sizes, Strides, First + min(Reach, 0), Last + max(Reach, 0), Count);
reaches_within(Sizes, Strides, First, Last, Count) ->
    {Sizes, Strides} =:= {[], []} andalso First >= 0 andalso Last < Count.

%% For the kernels that count or number elements in 32 bits.
-spec check_countable(atom(), opencl_array:t()) -> ok.
check_countable(What, Array) ->
    count(Array) < 1 bsl 32 orelse
        opencl_error:fail(invalid_argument, "~ts takes fewer than 2^32 elements, got ~b", [What, count(Array)]),
    ok.

%% The queue that all of the named arrays are on. In a flow that is the first one's device.
-spec queue_of([{opencl_message:text(), #{queue := opencl_queue:t(), atom() => term()}}, ...]) ->
    opencl_queue:t().
queue_of([{Name, #{queue := Queue}} | Others]) ->
    Id = opencl_handle:identity(Queue),
    case [{OtherName, Other} || {OtherName, #{queue := Other}} <- Others, opencl_handle:identity(Other) =/= Id] of
        [] ->
            Queue;
        [{OtherName, Other} | _] ->
            opencl_error:fail(invalid_argument, "~ts is on ~ts, but ~ts is on ~ts; move one of them with to_device",
                              [Name, opencl_target:describe(Queue), OtherName, opencl_target:describe(Other)])
    end.

-spec memory(opencl:handle()) -> opencl_handle:native().
memory(#{ref := {slice, Buffer, _, _}}) -> Buffer;
memory(#{ref := Buffer}) -> Buffer.

%% What slices and sub-buffers have in common with their parent.
-spec storage(opencl_array:t() | opencl_buffer:t()) -> non_neg_integer().
storage(Array) -> element(2, opencl_error:value(opencl_nif:buffer_facts(memory(Array)))).

-spec layout(opencl_array:t()) -> {non_neg_integer(), opencl_shape:strides()}.
layout(#{ref := {slice, _, Offset, Strides}}) -> {Offset, Strides};
layout(#{shape := Shape}) -> {0, opencl_shape:strides(Shape)}.

-spec is_whole(opencl_array:t()) -> boolean().
is_whole(#{ref := {slice, _, _, _}}) -> false;
is_whole(_) -> true.

-spec is_contiguous(opencl_array:t()) -> boolean().
is_contiguous(#{ref := {slice, _, _, Strides}, shape := Shape}) -> opencl_shape:is_dense(Shape, Strides);
is_contiguous(_) -> true.

-spec count(opencl_array:t()) -> non_neg_integer().
count(#{shape := Shape}) -> opencl_shape:count(Shape).

-spec bytes(opencl_array:t()) -> non_neg_integer().
bytes(#{type := Type, shape := Shape}) -> bytes(Type, Shape).

-spec bytes(opencl_type:t(), opencl_shape:t()) -> non_neg_integer().
bytes(Type, Shape) -> opencl_type:bytes(Type) * opencl_shape:count(Shape).

%% Other elements of the same memory. An empty view shares nothing.
-spec view(opencl_array:t(), opencl_shape:t(), integer(), opencl_shape:strides()) -> opencl_array:t().
view(#{queue := Queue, type := Type} = Array, Shape, Offset, Strides) ->
    Count = opencl_shape:count(Shape),
    case is_whole(Array) andalso Offset =:= 0 andalso Count =:= count(Array) andalso
        opencl_shape:is_dense(Shape, Strides) of
        true -> Array#{shape := Shape};
        false when Count =:= 0 -> new(Queue, Type, Shape);
        false -> Array#{shape := Shape, ref := {slice, memory(Array), Offset, Strides}}
    end.

%% Only for a contiguous array, and a shape with as many elements.
-spec reshape(opencl_array:t(), opencl_shape:t()) -> opencl_array:t().
reshape(Array, Shape) ->
    view(Array, Shape, element(1, layout(Array)), opencl_shape:strides(Shape)).

%% Only for a contiguous array. A time limit comes from opencl_call:within/2.
-spec read(opencl_array:t()) -> binary().
read(#{type := Type, queue := Queue} = Array) ->
    case bytes(Array) of
        0 ->
            <<>>;
        Bytes ->
            From = {offset, opencl_type:bytes(Type) * element(1, layout(Array))},
            Options = #{queue => Queue, wait_for => [], timeout => infinity},
            opencl_error:value(opencl_command:read([memory(Array), From, Bytes, none], Options))
    end.

-spec values(opencl_array:t()) -> [opencl_values:value()].
values(#{type := Type} = Array) -> opencl_values:decode(Type, read(Array)).

%% Calls `Fun' with a temporary array, whose memory is reused as soon as its commands have run.
-spec using(opencl_array:t(), fun((opencl_array:t()) -> Result)) -> Result.
using(Array, Fun) ->
    try Fun(Array) after free(Array) end.

%% The same memory through a handle of its own, which can be released by itself.
-spec share(opencl_array:t()) -> opencl_array:t().
share(#{ref := Ref} = Array) ->
    Buffer = opencl_error:value(opencl_nif:duplicate(memory(Array))),
    Array#{ref := case Ref of {slice, _, _, _} -> setelement(2, Ref, Buffer); _ -> Buffer end}.

-spec free(opencl_array:t()) -> ok.
free(Array) -> ok = opencl_nif:release(memory(Array)).
