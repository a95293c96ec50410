%% @private
%% Splits OpenCL C into the preprocessor's tokens, so that nothing in a comment or a string is taken for code.
-module(opencl_tokens).

-export([scan/1, code/1, text/1]).
-export_type([t/0]).

%% A comment becomes `space' of the same lines and columns.
-type t() :: {space | word | number | string | symbol, binary()}.

-define(IS_DIGIT(C), (C >= $0 andalso C =< $9)).
-define(IS_LETTER(C), (C >= $a andalso C =< $z orelse C >= $A andalso C =< $Z orelse C =:= $_ orelse C =:= $$ orelse
                       C >= 128)).
-define(IS_NEWLINE(C), (C =:= $\n orelse C =:= $\r)).

-spec scan(iodata()) -> [t()].
scan(Text) -> tokens(iolist_to_binary(Text)).

%% Without the space.
-spec code(iodata()) -> [t()].
code(Text) -> [Token || {Kind, _} = Token <- scan(Text), Kind =/= space].

-spec text([t()]) -> iodata().
text(Tokens) -> [Text || {_, Text} <- Tokens].

-spec tokens(binary()) -> [t()].
tokens(<<>>) ->
    [];
tokens(Text) ->
    {Kind, Size} = first(Text),
    <<Own:Size/binary, Rest/binary>> = Text,
    [token(Kind, Own) | tokens(Rest)].

%% The lines of a comment are joined, as they are for a directive that it stands in.
-spec token(atom(), binary()) -> t().
token(comment, Text) ->
    Lines = [binary:copy(<<" ">>, byte_size(Line)) || Line <- binary:split(Text, <<"\n">>, [global])],
    {space, iolist_to_binary(lists:join("\\\n", Lines))};
token(Kind, Text) ->
    {Kind, Text}.

-spec first(binary()) -> {atom(), pos_integer()}.
first(<<"//", Rest/binary>>) -> {comment, line(Rest, 2)};
first(<<"/*", Rest/binary>>) ->
    case binary:match(Rest, <<"*/">>) of {At, _} -> {comment, At + 4}; nomatch -> {string, byte_size(Rest) + 2} end;
first(<<"\\\r\n", _/binary>>) -> {space, 3};
first(<<"\\\n", _/binary>>) -> {space, 2};
first(<<C, _/binary>>) when C =< $\s -> {space, 1};
first(<<Quote, Rest/binary>>) when Quote =:= $"; Quote =:= $' -> {string, quoted(Rest, Quote, 1)};
first(<<$., C, Rest/binary>>) when ?IS_DIGIT(C) -> {number, number(Rest, 2)};
first(<<C, Rest/binary>>) when ?IS_DIGIT(C) -> {number, number(Rest, 1)};
first(<<C, Rest/binary>>) when ?IS_LETTER(C) -> {word, word(Rest, 1)};
first(_) -> {symbol, 1}.

%% These add to `Size' the bytes that are left of a token.
-spec line(binary(), pos_integer()) -> pos_integer().
line(<<"\\\r\n", Rest/binary>>, Size) -> line(Rest, Size + 3);
line(<<"\\\n", Rest/binary>>, Size) -> line(Rest, Size + 2);
line(<<C, Rest/binary>>, Size) when not ?IS_NEWLINE(C) -> line(Rest, Size + 1);
line(_, Size) -> Size.

-spec quoted(binary(), byte(), pos_integer()) -> pos_integer().
quoted(<<Quote, _/binary>>, Quote, Size) -> Size + 1;
quoted(<<$\\, _, Rest/binary>>, Quote, Size) -> quoted(Rest, Quote, Size + 2);
quoted(<<C, Rest/binary>>, Quote, Size) when not ?IS_NEWLINE(C) -> quoted(Rest, Quote, Size + 1);
quoted(_, _, Size) -> Size.

-spec number(binary(), pos_integer()) -> pos_integer().
number(<<E, Sign, Rest/binary>>, Size) when E bor 32 =:= $e orelse E bor 32 =:= $p, Sign =:= $+ orelse Sign =:= $- ->
    number(Rest, Size + 2);
number(<<C, Rest/binary>>, Size) when ?IS_DIGIT(C); ?IS_LETTER(C); C =:= $. -> number(Rest, Size + 1);
number(_, Size) -> Size.

-spec word(binary(), pos_integer()) -> pos_integer().
word(<<C, Rest/binary>>, Size) when ?IS_DIGIT(C); ?IS_LETTER(C) -> word(Rest, Size + 1);
word(_, Size) -> Size.
