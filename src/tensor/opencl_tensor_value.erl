%% @private
%% A tensor inside a trace: a traced array, or one element that the host knows and that fills the whole shape.
-module(opencl_tensor_value).

-export([template/3, new/2, stored/1, numbers/1, as/2, convert/2, finish/2, number/1]).
-export_type([t/0, template/0]).

-type array() :: opencl_array:t().
-type template() :: #{type := opencl_tensor_type:t(), storage := opencl_type:t(), shape := opencl_shape:t(),
                      atom() => term()}.
%% The bits of a known element are Nx's, as are the `elements' of a constant.
-type t() :: #{type := opencl_tensor_type:t(), storage := opencl_type:t(), shape := opencl_shape:t(),
               data := array() | bitstring(), elements => bitstring()}.

-spec template(opencl_tensor_type:t(), opencl_shape:t(), opencl_tensor:place()) -> template().
template(Type, Shape, Place) -> #{type => Type, shape => Shape, storage => opencl_tensor_type:storage(Type, Place)}.

%% Of an array that has the template's storage type and as many elements.
-spec new(array(), template()) -> t().
new(#{type := Storage} = Array, #{storage := Storage, shape := Shape} = Template) ->
    opencl_storage:count(Array) =:= opencl_shape:count(Shape) orelse opencl_error:fail(
        invalid_argument, "an operation gives the shape ~ts, but ~ts was expected",
        [opencl_shape:format(map_get(shape, Array)), opencl_shape:format(Shape)]),
    Template#{data => opencl_node:reshape(Array, Shape)}.

%% The array that holds it, for operations that only move elements. A known element is an argument of its kernels.
-spec stored(t()) -> array().
stored(#{data := #{} = Array}) ->
    Array;
stored(#{data := Bits, type := Type, storage := Storage, shape := Shape}) ->
    Scalar = opencl_trace:scalar({given, opencl_tensor_type:to_storage(Bits, Type, Storage)}, Storage),
    opencl_node:broadcast(Scalar, Shape).

-spec numbers(t()) -> array().
numbers(#{type := Type} = Value) -> opencl_tensor_type:widen(stored(Value), Type).

%% Its numbers, in the type in which such a result is computed.
-spec as(t(), template()) -> array().
as(#{shape := Shape} = Value, Result) ->
    case {opencl_tensor_type:work(Result), number(Value)} of
        {{f, _} = Work, N} when is_integer(N), abs(N) =< 1 bsl 24 ->
            opencl_node:broadcast(opencl_node:scalar(Work, N), Shape);
        {Work, _} ->
            opencl_tensor_type:narrow(numbers(Value), Work, Work)
    end.

%% The array that would hold it in the template's type.
-spec convert(t(), template()) -> array().
convert(#{type := Type, storage := Storage} = Value, #{type := Type, storage := Storage}) -> stored(Value);
convert(Value, #{type := Type, storage := Storage}) -> opencl_tensor_type:narrow(numbers(Value), Type, Storage).

%% A result, from its numbers in any type.
-spec finish(array(), template()) -> t().
finish(Numbers, #{type := Type, storage := Storage} = Template) ->
    new(opencl_tensor_type:narrow(Numbers, Type, Storage), Template).

%% The element that fills it, if the host knows that.
-spec number(t() | unknown) -> opencl_values:value() | unknown.
number(#{data := Bits, type := Type}) when is_bitstring(Bits) ->
    case {opencl_type:is_integral(Type), opencl_type:is_type(Type)} of
        {true, _} -> opencl_tensor_type:integer(Bits, Type);
        {_, true} -> hd(opencl_values:decode(Type, Bits));
        _ -> unknown
    end;
number(_) ->
    unknown.
