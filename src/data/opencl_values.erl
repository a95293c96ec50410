%% @private
%% Numbers and nested lists, to and from the bytes of an array.
-module(opencl_values).

-export([number/1, current/1, scalar/3, scalar_type/1, split/2, parameter/1, changes/2, encode/3, nearest/3]).
-export([from_list/2, decode/2, nest/2]).
-export_type([value/0, nested/0, scalar/0, encoding/0]).

-type value() :: opencl_array:value().
%% While recording, a number that a replay can change is a placeholder with a key.
-type scalar() :: value() | {parameter, pos_integer(), value()}.
%% How a number travels to a kernel. A device may have no doubles, so to be compared with integers of a type, one is
%% split into the `whole' number of that type below it and the sign of the `rest'.
-type encoding() :: opencl_type:t() | {whole | rest, opencl_type:t()}.
-type nested() :: opencl_array:nested().

-define(BF16_OVERFLOW, 3.39617752923046e38).
%% A placeholder has a key for itself, and the next ones for these.
-define(SPLITS, [{whole, {s, 64}}, {rest, {s, 64}}, {whole, {u, 64}}, {rest, {u, 64}}]).
-define(IS_REAL(Term), (is_number(Term) orelse Term =:= nan orelse Term =:= infinity orelse Term =:= neg_infinity)).

%% A complex number is `{Re, Im}', or a map such as the struct that Nx uses.
-spec number(term()) -> {ok, value()} | error.
number(Real) when ?IS_REAL(Real) -> {ok, Real};
number({Re, Im}) when ?IS_REAL(Re), ?IS_REAL(Im) -> {ok, {Re, Im}};
number(#{re := Re, im := Im}) -> number({Re, Im});
number(_) -> error.

%% What a placeholder stood for while recording. Anything else is itself.
-spec current(term()) -> term().
current({parameter, _, Value}) -> Value;
current(Value) -> Value.

-spec parameter(value()) -> scalar().
parameter(Value) -> {parameter, (1 + length(?SPLITS)) * erlang:unique_integer([positive]), Value}.

%% What a replay must set, by key, to give a placeholder this value.
-spec changes(pos_integer(), value()) -> [{pos_integer(), value()}].
changes(Key, Value) when ?IS_REAL(Value) ->
    [{Key, Value} | [{Key + Index, split(Split, Value)} || {Index, Split} <- lists:enumerate(?SPLITS)]];
changes(Key, Value) ->
    [{Key, Value}].

%% A kernel's argument. A 16-bit float travels as an f32.
-spec scalar(opencl_message:text(), encoding(), term()) -> binary() | {parameter, pos_integer(), binary()}.
scalar(Name, Encoding, {parameter, Key, Value}) when is_integer(Key) ->
    Own = lists:sum([Index || {Index, Split} <- lists:enumerate(?SPLITS), Split =:= Encoding]),
    {parameter, Key + Own, scalar(Name, Encoding, Value)};
scalar(Name, {_, {_, _}} = Split, Value) -> encode(Name, scalar_type(Split), split(Split, Value));
scalar(Name, {Kind, 16} = Type, Value) when Kind =:= f; Kind =:= bf ->
    encode(Name, {f, 32}, nearest(Name, Type, Value));
scalar(Name, Type, Value) -> encode(Name, Type, Value).

-spec scalar_type(encoding()) -> opencl_type:t().
scalar_type({whole, Type}) -> Type;
scalar_type({rest, _}) -> {f, 32};
scalar_type(Type) -> opencl_type:value(Type).

-spec split({whole | rest, opencl_type:t()}, opencl_array:real()) -> integer() | nan.
split({Part, Type}, Value) ->
    {Least, Most} = opencl_type:range(Type),
    {Whole, Rest} = if
        Value =:= nan -> {0, nan};
        Value =:= neg_infinity -> {Least, -1};
        Value =:= infinity; floor(Value) > Most -> {Most, 1};
        floor(Value) < Least -> {Least, -1};
        true -> {floor(Value), ceil(Value) - floor(Value)}
    end,
    case Part of whole -> Whole; rest -> Rest end.

-spec encode(opencl_message:text(), opencl_type:t(), term()) -> binary().
encode(Name, Type, Value) ->
    try row(Type, [Value], <<>>)
    catch throw:{unfit, _} -> refuse(Name, Type, Value)
    end.

%% The value that an element of the type would hold.
-spec nearest(opencl_message:text(), opencl_type:t(), term()) -> value().
nearest(Name, Type, Value) -> hd(decode(Type, encode(Name, Type, Value))).

-spec from_list(opencl_type:t(), term()) -> {opencl_shape:t(), iodata()}.
from_list(Type, Nested) ->
    Shape = opencl_shape:parse(first_lengths(Nested)),
    {Shape, rows(Type, tuple_to_list(Shape), Nested, [])}.

-spec first_lengths(term()) -> [non_neg_integer()].
first_lengths([First | _] = List) when length(List) > 0 -> [length(List) | first_lengths(First)];
first_lengths([]) -> [0];
first_lengths(_) -> [].

-spec rows(opencl_type:t(), [non_neg_integer()], term(), [non_neg_integer()]) -> iodata().
rows(_, [], Other, _) when is_map(Other), not is_map_key(re, Other); is_binary(Other); tuple_size(Other) > 2 ->
    opencl_error:invalid("the data", "a list or a number", Other, if
        is_binary(Other) -> "for bytes, use `opencl_array:from_binary/2`";
        is_tuple(Other) -> "make a list of it";
        true -> ["make a list of it", {elixir, <<" with Enum.to_list/1">>}]
    end);
rows(Type, [], Value, _) ->
    encode("the value", Type, Value);
rows(Type, [Length], Values, Path) when length(Values) =:= Length ->
    try row(Type, Values, <<>>)
    catch throw:{unfit, [Value | Rest]} -> refuse(place([Length - length(Rest) - 1 | Path]), Type, Value)
    end;
rows(Type, [Length | Inner], Lists, Path) when length(Lists) =:= Length ->
    [rows(Type, Inner, List, [Index | Path]) || {Index, List} <- lists:enumerate(0, Lists)];
rows(_, [Length | _], Other, Path) ->
    opencl_error:invalid(["the lists are ragged: ", place(Path)],
                         io_lib:format("a list of ~b, like the first", [Length]), Other).

-spec place([non_neg_integer()]) -> opencl_message:text().
place(Path) -> opencl_message:format("the element at ~w", [lists:reverse(Path)]).

-spec refuse(opencl_message:text(), opencl_type:t(), term()) -> no_return().
refuse(Name, Type, Value) ->
    Expected = case Type of
        {Kind, _} when Kind =:= f; Kind =:= bf -> "a number in the range of";
        {c, _} -> "a number or `{Re, Im}` in the range of";
        _ -> io_lib:format("an integer from ~b to ~b for", tuple_to_list(opencl_type:range(Type)))
    end,
    opencl_error:invalid(Name, [Expected, " ", {term, opencl_type:name(Type)}], Value,
                         ["round it, or use a float type such as `f32`"
                          || is_float(Value), opencl_type:is_integral(Type)]).

%% Throws the rest of the list from the first value that does not fit.
-spec row(opencl_type:t(), [term()], binary()) -> binary().
row({f, Bits}, Values, Done) -> floats(Values, Bits, overflow(Bits), Done);
row({bf, _}, Values, Done) -> brain_floats(Values, Done);
row({c, Bits}, Values, Done) -> complexes(Values, Bits div 2, Done);
row({_, Bits} = Type, Values, Done) -> integers(Values, Bits, opencl_type:range(Type), Done).

-spec integers([term()], pos_integer(), {integer(), integer()}, binary()) -> binary().
integers([N | Rest], Bits, {Least, Most} = Range, Done) when is_integer(N), N >= Least, N =< Most ->
    integers(Rest, Bits, Range, <<Done/binary, N:Bits/native>>);
integers([], _, _, Done) -> Done;
integers(Rest, _, _, _) -> throw({unfit, Rest}).

-spec floats([term()], pos_integer(), number(), binary()) -> binary().
floats([N | Rest], Bits, Overflow, Done) when is_number(N), abs(N) < Overflow ->
    floats(Rest, Bits, Overflow, <<Done/binary, N:Bits/float-native>>);
floats([Special | Rest], Bits, Overflow, Done) when is_atom(Special), ?IS_REAL(Special) ->
    floats(Rest, Bits, Overflow, <<Done/binary, (special(Special, Bits)):Bits/native>>);
floats([], _, _, Done) -> Done;
floats(Rest, _, _, _) -> throw({unfit, Rest}).

-spec brain_floats([term()], binary()) -> binary().
brain_floats([N | Rest], Done) when is_number(N), abs(N) < ?BF16_OVERFLOW ->
    %% The upper half of an f32. Rounding to that is decided by the number itself, or it would be rounded twice.
    <<Upper:16, Lower:16>> = Bytes = <<N:32/float>>,
    <<Single:32/float>> = Bytes,
    IsUp = Lower > 16#8000 orelse
        Lower =:= 16#8000 andalso (abs(N) > abs(Single) orelse N == Single andalso Upper rem 2 =:= 1),
    brain_floats(Rest, <<Done/binary, (if IsUp -> Upper + 1; true -> Upper end):16/native>>);
brain_floats([Special | Rest], Done) when is_atom(Special), ?IS_REAL(Special) ->
    brain_floats(Rest, <<Done/binary, (special(Special, 32) bsr 16):16/native>>);
brain_floats([], Done) -> Done;
brain_floats(Rest, _) -> throw({unfit, Rest}).

-spec complexes([term()], pos_integer(), binary()) -> binary().
complexes([Value | Rest] = Values, Bits, Done) ->
    Parts = case number(Value) of
        {ok, {Re, Im}} -> [Re, Im];
        _ -> [Value, 0]
    end,
    Longer = try row({f, Bits}, Parts, Done) catch throw:{unfit, _} -> throw({unfit, Values}) end,
    complexes(Rest, Bits, Longer);
complexes([], _, Done) -> Done.

%% The least magnitude that rounds to infinity.
-spec overflow(16 | 32 | 64) -> number().
overflow(16) -> 65520.0;
overflow(32) -> 3.4028235677973366e38;
overflow(64) -> (1 bsl 1024) - (1 bsl 970).

-spec special(atom(), 16 | 32 | 64) -> pos_integer().
special(infinity, 16) -> 16#7C00;
special(infinity, 32) -> 16#7F800000;
special(infinity, 64) -> 16#7FF0000000000000;
special(neg_infinity, Bits) -> special(infinity, Bits) bor (1 bsl (Bits - 1));
special(nan, Bits) -> special(infinity, Bits) bor (special(infinity, Bits) bsr 1).

-spec decode(opencl_type:t(), binary()) -> [value()].
decode({s, Bits}, Bytes) -> [N || <<N:Bits/signed-native>> <= Bytes];
decode({u, Bits}, Bytes) -> [N || <<N:Bits/native>> <= Bytes];
decode({f, Bits}, Bytes) -> decode_floats(Bytes, Bits, []);
decode({bf, _}, Bytes) -> decode({f, 32}, << <<(Upper bsl 16):32/native>> || <<Upper:16/native>> <= Bytes >>);
decode({c, Bits}, Bytes) -> [list_to_tuple(Pair) || Pair <- chunks(decode({f, Bits div 2}, Bytes), 2)].

-spec decode_floats(binary(), 16 | 32 | 64, [opencl_array:real()]) -> [opencl_array:real()].
decode_floats(Bytes, Bits, Done) ->
    case Bytes of
        <<N:Bits/float-native, Rest/binary>> ->
            decode_floats(Rest, Bits, [N | Done]);
        <<Word:Bits/native, Rest/binary>> ->
            Named = [Name || Name <- [infinity, neg_infinity], special(Name, Bits) =:= Word],
            decode_floats(Rest, Bits, [hd(Named ++ [nan]) | Done]);
        <<>> ->
            lists:reverse(Done)
    end.

-spec nest([value()], opencl_shape:t()) -> nested().
nest([Value], {}) -> Value;
nest(Values, {_}) -> Values;
nest([], Shape) when element(1, Shape) =:= 0 -> [];
nest([], Shape) -> lists:duplicate(element(1, Shape), nest([], erlang:delete_element(1, Shape)));
nest(Values, Shape) -> lists:foldr(fun(Length, List) -> chunks(List, Length) end, Values, tl(tuple_to_list(Shape))).

-spec chunks([Item], pos_integer()) -> [[Item]].
chunks([], _) -> [];
chunks(List, Length) ->
    {Chunk, Rest} = lists:split(Length, List),
    [Chunk | chunks(Rest, Length)].
