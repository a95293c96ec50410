%% @private
%% The operations on tensors that give one result and hold no program, and the module that has each.
-module(opencl_tensor_operation).

-export([apply/4, is_light/1]).
-export_type([t/0]).

-compile({no_auto_import, [apply/3]}).

-type axis() :: non_neg_integer().
-type axes() :: [axis()].
-type operator() :: sum | product | min | max.
%% The `strides', `padding' and `dilations' of opencl_array:window_reduce/4.
-type window_options() :: map().
%% A constant has the bits of one element or of all. The starts of a slice follow its other operands. Any other
%% atom is an operation of opencl_rules.
-type t() ::
    {constant, bitstring()} | {iota, axis() | none} | eye
    | reshape | {broadcast | transpose | reverse, axes()} | {pad, [{integer(), integer(), non_neg_integer()}]}
    | {concatenate | stack, axis()} | {slice, Lengths :: [pos_integer()], Steps :: [pos_integer()]} | put_slice
    | {take | take_along_axis, axis()} | {gather | indexed_put | indexed_add, axes()}
    | {reduce, operator() | all | any, axes()} | {position, min | max, axes(), Ties :: low | high}
    | {cumulative, operator(), axis(), IsReversed :: boolean()}
    | {window | window_scatter, operator(), opencl_shape:t(), window_options()}
    | {sort | argsort, axis(), asc | desc} | {top_k, pos_integer(), values | indices}
    | {dot, Contracted :: {axes(), axes()}, Batch :: {axes(), axes()}}
    | {dot, {axes(), axes()}, {axes(), axes()}, ThenTransposed :: axes()} | {conv | triangular_solve, map()}
    | {fft, forward | inverse, axis(), Length :: pos_integer(), Negligible :: number()}
    | as_type | bitcast | select | clip | erf_inv | atom().

-spec apply(t(), [opencl_tensor_value:t()], opencl_tensor_value:template(), opencl_queue:t()) ->
    opencl_tensor_value:t().
apply({constant, Bits}, [], #{type := {_, Size}} = Result, _) when bit_size(Bits) =:= Size ->
    Result#{data => Bits};
apply({constant, Bits}, [], #{type := Type, storage := Storage, shape := Shape} = Result, Queue) ->
    Bytes = opencl_tensor_type:to_storage(Bits, Type, Storage),
    Result#{data => opencl_creation:from_binary(Bytes, Storage, #{shape => Shape, queue => Queue}), elements => Bits};
apply(Operation, Operands, Result, _) ->
    case module(Operation) of
        elementwise -> opencl_tensor_elementwise:apply(Operation, Operands, Result);
        layout -> opencl_tensor_layout:apply(Operation, Operands, Result);
        indexing -> opencl_tensor_indexing:apply(Operation, Operands, Result);
        reduce -> opencl_tensor_reduce:apply(Operation, Operands, Result);
        linear -> opencl_tensor_linear:apply(Operation, Operands, Result)
    end.

%% Whether it cannot fail, and costs no more than a pass over its result.
-spec is_light(term()) -> boolean().
is_light(Operation) -> lists:member(module(Operation), [elementwise, layout]).

-spec module(term()) -> elementwise | layout | indexing | reduce | linear | other.
module(Operation) when Operation =:= eye; Operation =:= reshape; Operation =:= put_slice ->
    layout;
module(Operation) when is_atom(Operation) ->
    elementwise;
module(Operation) ->
    Table = [{layout, [constant, iota, broadcast, transpose, reverse, pad, concatenate, stack, slice]},
             {indexing, [take, take_along_axis, gather, indexed_put, indexed_add]},
             {reduce, [reduce, position, cumulative, window, window_scatter, sort, argsort, top_k]},
             {linear, [dot, conv, triangular_solve, fft]}],
    hd([Module || {Module, Names} <- Table, lists:member(element(1, Operation), Names)] ++ [other]).
