%% @private
%% The text of an error, with its terms kept apart from its words, so that Erlang and Elixir can each spell them.
%% This module spells them for Erlang, and `OpenCL.Spelling' for Elixir. The NIF makes the same parts.
-module(opencl_message).

-export([format/2, marked/1, parts/1, in_erlang/1, plain/1, describe/1, advice/1, terms/1, is_text/1]).
-export_type([part/0, text/0]).

-type part() ::
    binary()
    | {term, term()}                % small, and free of handles
    | {code, binary()}              % an Erlang expression, or `module:function/arity'
    | {erlang | elixir, binary()}.  % words for one language only
%% Characters, with parts among them. An atom stands for its name.
-type text() :: part() | atom() | char() | [text()].

%% A term with more elements, or with a longer string, is described and not shown.
-define(MOST_ELEMENTS, 24).
-define(LONGEST_STRING, 80).
-define(ARRAY, 'Elixir.OpenCL.Array').

%% Like io_lib:format/2, but `~ts' takes text(), `~p' and `~w' describe a term, and the format is marked/1.
%% `~P' prints as ever, for a reason that OTP gave.
-spec format(io:format(), [term()]) -> text().
format(Format, Arguments) ->
    Pieces = [piece(Piece) || Piece <- io_lib:scan_format(Format, Arguments)],
    if is_list(Format) -> code(Pieces); true -> Pieces end.

-spec piece(char() | map()) -> text().
piece(#{control_char := $s, args := [Text]}) -> [Text];
piece(#{control_char := $w, args := [[Index | _] = Path]}) when is_integer(Index) -> ["[", terms(Path), "]"];
piece(#{control_char := Kind, args := [Term]}) when Kind =:= $p; Kind =:= $w -> [describe(Term)];
piece(#{} = Control) -> [io_lib:build_text([Control])];
piece(Character) -> Character.

%% Our own words, in which backticks enclose code. Binaries stay as they are, so users' text goes in those.
-spec marked(text()) -> text().
marked(Text) -> code(lists:flatten([Text])).

-spec code([text()]) -> text().
code(Pieces) ->
    IsPlain = fun(Piece) -> Piece =/= $` end,
    case lists:splitwith(IsPlain, Pieces) of
        {Words, [$` | Rest]} ->
            {Code, After} = lists:splitwith(IsPlain, Rest),
            [Words, {code, plain(Code)} | code(lists:nthtail(min(1, length(After)), After))];
        _ ->
            Pieces
    end.

%% Flattens text, and joins neighbouring words.
-spec parts(text()) -> [part()].
parts(Text) ->
    case lists:splitwith(fun(Piece) -> not is_tuple(Piece) end, lists:flatten([Text])) of
        {[], []} -> [];
        {[], [Part | Rest]} -> [Part | parts(Rest)];
        {Words, Rest} -> [<< <<(utf8(Piece))/binary>> || Piece <- Words >> | parts(Rest)]
    end.

-spec utf8(atom() | char() | binary()) -> binary().
utf8(Atom) when is_atom(Atom) -> atom_to_binary(Atom);
utf8(Character) when is_integer(Character) -> <<Character/utf8>>;
utf8(Bytes) ->
    %% A file's name may be in any encoding.
    case unicode:characters_to_binary(Bytes) of
        <<Text/binary>> -> Text;
        _ -> << <<Byte/utf8>> || <<Byte>> <= Bytes >>
    end.

-spec in_erlang([part()]) -> binary().
in_erlang(Parts) -> << <<(spell(Part))/binary>> || Part <- Parts >>.

%% Any text as UTF-8, spelt for Erlang.
-spec plain(text()) -> binary().
plain(Text) -> in_erlang(parts(Text)).

-spec spell(part()) -> binary().
spell({term, Term}) -> plain(print(Term));
spell({elixir, _}) -> <<>>;
spell({_, Text}) -> Text;
spell(Text) -> Text.

%% `~p' would show the shape [64, 64] as "@@".
-spec print(term()) -> text().
print(Tuple) when is_tuple(Tuple) -> ["{", print_all(tuple_to_list(Tuple)), "}"];
print(Map) when is_map(Map) ->
    ["#{", lists:join(", ", [[print(Key), " => ", print(Value)] || {Key, Value} <- maps:to_list(Map)]), "}"];
print(Term) ->
    case is_list(Term) andalso not is_text(Term) of
        true -> ["[", print_all(Term), "]"];
        false -> io_lib:format("~0tp", [Term])
    end.

-spec print_all([term()]) -> text().
print_all(Terms) -> lists:join(", ", [print(Term) || Term <- Terms]).

%% Whether a term is more likely a short string than a list of sizes, which tend to be round.
-spec is_text(term()) -> boolean().
is_text(List) when length(List) =< ?LONGEST_STRING ->
    IsLetter = fun(Code) -> Code >= $a andalso Code =< $z orelse Code >= $A andalso Code =< $Z end,
    io_lib:printable_latin1_list(List) andalso lists:max([0 | List]) < 128 andalso lists:any(IsLetter, List) andalso
        lists:any(fun(Code) -> Code rem 4 =/= 0 end, List);
is_text(_) ->
    false.

%% Terms with commas between them.
-spec terms([term()]) -> text().
terms(Terms) -> lists:join(", ", [describe(Term) || Term <- Terms]).

%% A user's term, kept short however large it is.
-spec describe(term()) -> text().
describe(Term) -> describe(Term, 3).

-spec describe(term(), non_neg_integer()) -> text().
describe({parameter, _, _}, _) ->
    "a recording's placeholder, which only kernels and arithmetic take";
describe({error, #{message := <<Why/binary>>}}, _) ->
    [marked("`{error, _}`"), " from an earlier call: ", string:slice(utf8(Why), 0, 200)];
describe(Term, Depth) ->
    case room_after(Term, ?MOST_ELEMENTS) >= 0 of
        true when is_number(Term) -> print(Term);
        true -> {term, Term};
        false when Depth =:= 0 -> "...";
        false -> in_words(Term, fun(Inner) -> describe(Inner, Depth - 1) end)
    end.

%% It is negative if the term cannot be shown.
-spec room_after(term(), non_neg_integer()) -> integer().
room_after(Term, Room) when is_atom(Term); is_float(Term) -> Room - 1;
room_after(Integer, Room) when abs(Integer) < 1 bsl 64 -> Room - 1;
room_after(Binary, Room) when byte_size(Binary) =< ?LONGEST_STRING -> Room - 1;
room_after(Tuple, Room) when tuple_size(Tuple) =< Room -> room_after_all(tuple_to_list(Tuple), Room - 1);
room_after(Map, Room) when map_size(Map) =< Room, not is_map_key('__struct__', Map) ->
    room_after_all(maps:keys(Map) ++ maps:values(Map), Room - 1);
room_after(List, Room) when is_list(List) ->
    case is_text(List) of true -> Room - 1; false -> room_after_all(List, Room - 1) end;
room_after(_, _) -> -1.

-spec room_after_all(term(), integer()) -> integer().
room_after_all([], Room) -> Room;
room_after_all([First | Rest], Room) when Room >= 0 -> room_after_all(Rest, room_after(First, Room));
room_after_all(_, _) -> -1.

-spec in_words(term(), fun((term()) -> text())) -> text().
in_words(#{'__struct__' := ?ARRAY, ref := {traced, _, What}}, _) when is_tuple(What) ->
    "a traced number, whose value is not known yet; let the function capture the number instead";
in_words(#{'__struct__' := ?ARRAY, type := {Kind, Bits}, shape := Shape}, Describe)
  when is_atom(Kind), is_integer(Bits), Bits > 0, Bits =< 128 ->
    ["an array of ", marked(["`", Kind, integer_to_list(Bits), "`"]), " and shape ", Describe(Shape)];
in_words(#{'__struct__' := 'Elixir.OpenCL.Kernels'}, _) -> "an Elixir kernel";
in_words(#{'__struct__' := 'Elixir.OpenCL.Worker.Ref'}, _) -> "a reference to a value on a worker";
in_words(#{'__struct__' := 'Elixir.Range'}, _) -> "a range";
in_words(#{'__struct__' := Module}, _) when is_atom(Module) ->
    case string:split(atom_to_list(Module), ".", all) of
        ["Elixir", "OpenCL" | [_ | _] = Path] ->
            [First | _] = Noun = string:lowercase(lists:last(Path)) ++ " ",
            ["a", ["n" || lists:member(First, "aeiou")], " ", string:trim(Noun)];
        Path ->
            ["a struct %", lists:join(".", Path -- ["Elixir"]), "{}"]
    end;
in_words({Tag, Id, Resource}, _) when is_atom(Tag), is_integer(Id), is_reference(Resource) -> "a classic handle";
in_words({Tag, Value}, Describe) when is_atom(Tag) -> ["{", {term, Tag}, ", _} around ", Describe(Value)];
in_words(Tuple, Describe) when tuple_size(Tuple) > 0 ->
    ["a tuple of ", integer_to_list(tuple_size(Tuple)), " that begins with ", Describe(element(1, Tuple))];
in_words([First | _] = List, Describe) when length(List) > 0 ->
    case io_lib:printable_latin1_list(List) of
        true -> ["a ", {erlang, <<"string">>}, {elixir, <<"charlist">>}, " that begins with ",
                 Describe(lists:sublist(List, 30))];
        false -> ["a list that begins with ", Describe(First)]
    end;
in_words(List, _) when is_list(List) -> "an improper list";
in_words(Map, _) when is_map(Map) -> ["a map of size ", integer_to_list(map_size(Map))];
in_words(<<Start:30/binary, _/binary>> = Binary, Describe) ->
    ["a binary of ", integer_to_list(byte_size(Binary)), " bytes",
     [[" that begins with ", Describe(binary:copy(Start))] || io_lib:printable_latin1_list(binary_to_list(Start))]];
in_words(Bits, _) when is_bitstring(Bits) -> "a bitstring";
in_words(Integer, _) when is_integer(Integer) -> "an integer of more than 64 bits";
in_words(Fun, _) when is_function(Fun) -> format("a function of arity ~b", [element(2, erlang:fun_info(Fun, arity))]);
in_words(Pid, _) when is_pid(Pid) -> "a pid";
in_words(_, _) -> "a reference or a port".

%% What to do about a term that is wrong wherever it is given.
-spec advice(term()) -> text().
advice({ok, _}) ->
    [marked("; match `{ok, Value}` and pass the value"), {elixir, <<", or get it from the function with a !">>}];
advice({error, _}) ->
    "; handle that error first";
advice(#{'__struct__' := 'Elixir.Nx.Tensor'}) ->
    "; convert it with OpenCL.Nx.to_array/1";
advice({Tag, Id, Resource}) when is_atom(Tag), is_integer(Id), is_reference(Resource) ->
    marked("; convert it with `opencl:from_classic/1`");
advice(_) ->
    [].
