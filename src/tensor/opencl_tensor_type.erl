%% @private
%% Nx's element types, and the arrays that hold them.
%%
%% An integer of 2 or 4 bits has a byte to itself. A float of 8 bits is held as its bits and computed as f32. Where a
%% place has `f64_as_f32', doubles are held and computed as f32. Every operation rounds or wraps to its result's type.
-module(opencl_tensor_type).

-export([is_type/1, name/1, storage/2, work/1, widen/2, narrow/3, bitcast/4]).
-export([to_storage/3, from_storage/3, integer/2, from_integer/2]).
-export_type([t/0]).

-import(opencl_node, [cast/2, map/2]).

-type t() :: opencl_type:t() | {s | u, 2 | 4} | {f | f8_e4m3fn, 8}.
-type array() :: opencl_array:t().

-define(U8, {u, 8}).
-define(F32, {f, 32}).
-define(IS_SUB_BYTE(Type), (element(2, Type) < 8)).
-define(IS_BYTE_FLOAT(Type), (Type =:= {f, 8} orelse Type =:= {f8_e4m3fn, 8})).

-spec is_type(term()) -> boolean().
is_type(Term) ->
    opencl_type:is_type(Term) orelse ?IS_BYTE_FLOAT(Term) orelse lists:member(Term, [{s, 2}, {s, 4}, {u, 2}, {u, 4}]).

-spec name(t()) -> iodata().
name({f8_e4m3fn, _}) -> "f8_e4m3fn";
name({Kind, Bits}) -> [atom_to_list(Kind), integer_to_list(Bits)].

%% The type of the array that holds such a tensor.
-spec storage(t(), opencl_tensor:place()) -> opencl_type:t().
storage({Kind, _} = Type, _) when ?IS_SUB_BYTE(Type) ->
    {Kind, 8};
storage(Type, _) when ?IS_BYTE_FLOAT(Type) ->
    ?U8;
storage({Kind, Bits} = Type, #{queue := #{device := #{name := Device}} = Queue, f64_as_f32 := AsSingle}) ->
    case opencl_type:is_double(Type) of
        false -> Type;
        true when AsSingle -> {Kind, Bits div 2};
        true ->
            map_get(f64, opencl_target:profile(Queue)) orelse opencl_error:fail(
                unsupported, "the device \"~ts\" has no doubles, which `~ts` needs; to compute it in 32-bit floats, "
                "set the option f64_as_f32: true on the backend, on the compiler or in config :cl_nx",
                [Device, name(Type)]),
            Type
    end.

%% The type in which a result is computed.
-spec work(#{type := t(), storage := opencl_type:t(), atom() => term()}) -> opencl_type:t().
work(#{type := Type}) when ?IS_BYTE_FLOAT(Type) -> ?F32;
work(#{storage := Storage}) -> opencl_type:value(Storage).

%%% On the device

%% The numbers that a tensor's array stands for.
-spec widen(array(), t()) -> array().
widen(Array, {f, 8}) -> format(from_e5m2, Array, ?U8, ?F32);
widen(Array, {f8_e4m3fn, 8}) -> format(from_e4m3, Array, ?U8, ?F32);
widen(Array, _) -> Array.

%% Numbers as the array of a tensor. A real type takes the real part of a complex number.
-spec narrow(array(), t(), opencl_type:t()) -> array().
narrow(#{type := {c, _}} = Array, {Kind, _} = Type, Storage) when Kind =/= c ->
    narrow(map(real, [Array]), Type, Storage);
narrow(Array, {f, 8}, _) ->
    format(to_e5m2, cast(Array, ?F32), ?U8, ?U8);
narrow(Array, {f8_e4m3fn, 8}, _) ->
    format(to_e4m3, cast(Array, ?F32), ?U8, ?U8);
narrow(#{type := Own} = Array, {_, Bits} = Type, Storage) when ?IS_SUB_BYTE(Type) ->
    Constant = fun(N) -> opencl_node:constant(Storage, N) end,
    case opencl_type:is_integral(Own) of
        true ->
            map(right_shift, [map(left_shift, [cast(Array, Storage), Constant(8 - Bits)]), Constant(8 - Bits)]);
        false ->
            {Least, Most} = opencl_type:range(Type),
            map(minimum, [map(maximum, [cast(Array, Storage), Constant(Least)]), Constant(Most)])
    end;
narrow(Array, _, Storage) ->
    cast(Array, Storage).

%% The array of a tensor with the same bits as one of type `From'.
-spec bitcast(array(), t(), t(), opencl_type:t()) -> array().
bitcast(Array, _, To, Storage) when ?IS_SUB_BYTE(To) ->
    narrow(Array, To, Storage);
bitcast(#{type := ?F32} = Array, {f, 64}, To, Storage) ->
    bitcast(format(to_binary64, Array, {u, 64}, {u, 64}), {u, 64}, To, Storage);
bitcast(Array, _, {f, 64}, ?F32) ->
    format(from_binary64, opencl_node:bitcast(Array, {u, 64}), {u, 64}, ?F32);
bitcast(Array, _, _, Storage) ->
    opencl_node:bitcast(Array, Storage).

%% A function of formats.cl, which is written for the unsigned type of the format's size.
-spec format(atom(), array(), opencl_type:t(), opencl_type:t()) -> array().
format(Name, Array, Bits, Result) -> opencl_node:map({call, {formats, Name, Bits}}, [Array], Result).

%%% On the host

%% Nx's bits as an array's bytes.
-spec to_storage(bitstring(), t(), opencl_type:t()) -> binary().
to_storage(Data, {s, Bits} = Type, _) when ?IS_SUB_BYTE(Type) -> << <<N:8>> || <<N:Bits/signed>> <= Data >>;
to_storage(Data, {u, Bits} = Type, _) when ?IS_SUB_BYTE(Type) -> << <<N:8>> || <<N:Bits>> <= Data >>;
to_storage(Data, {_, Bits}, {_, Bits}) -> Data;
to_storage(Data, _, _) -> resize_floats(Data, 64, 32, <<>>).

-spec from_storage(binary(), t(), opencl_type:t()) -> bitstring().
from_storage(Data, {_, Bits} = Type, _) when ?IS_SUB_BYTE(Type) -> << <<N:Bits>> || <<N>> <= Data >>;
from_storage(Data, {_, Bits}, {_, Bits}) -> Data;
from_storage(Data, _, _) -> resize_floats(Data, 32, 64, <<>>).

%% One that is too large becomes an infinity.
-spec resize_floats(binary(), 32 | 64, 32 | 64, binary()) -> binary().
resize_floats(Data, From, To, Done) ->
    case Data of
        <<N:From/float-native, Rest/binary>> ->
            resize_floats(Rest, From, To, <<Done/binary, N:To/float-native>>);
        <<Special:From/bits, Rest/binary>> ->
            Resized = opencl_values:encode(infinity, {f, To}, hd(opencl_values:decode({f, From}, Special))),
            resize_floats(Rest, From, To, <<Done/binary, Resized/binary>>);
        <<>> ->
            Done
    end.

%% One element of an integer type.
-spec integer(bitstring(), t()) -> integer().
integer(Data, {s, Bits}) -> <<N:Bits/signed-native>> = Data, N;
integer(Data, {u, Bits}) -> <<N:Bits/native>> = Data, N.

%% It wraps.
-spec from_integer(integer(), t()) -> bitstring().
from_integer(N, {_, Bits}) -> <<N:Bits/native>>.
