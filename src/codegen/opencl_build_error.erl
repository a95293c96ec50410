%% @private
%% Explains a generated program's failed build in terms of the code that the user wrote.
-module(opencl_build_error).

-export([explain/2]).

-define(SHOWN_ERRORS, 3).

%% Rewrites a failed build's message, if the program has users' functions in C. The log stays.
-spec explain(opencl:error(), [opencl_ir:definition()]) -> opencl:error().
explain(#{log := Log} = Error, [#{body := {c, _, _, Preamble}} | _] = Users) ->
    Errors = [Line || Line <- binary:split(Log, <<"\n">>, [global]), re:run(Line, "(?i)error") =/= nomatch],
    Shown = lists:sublist(if Errors =:= [] -> [Log]; true -> lists:uniq(Errors) end, ?SHOWN_ERRORS),
    Says = fun(Words) -> binary:match(hd(Shown), iolist_to_binary(Words)) =/= nomatch end,
    Advice = ["\nGive the option type for a float result, or cast to an integer." || Says("floating-point")] ++
        ["\nIndices are long, so the other operands must be too: write 0L, or cast." || Says("ambiguous")],
    Pieces = [{Word, Text, known(Function)} || #{body := {c, Word, Text, _}} = Function <- Users] ++
        [{preamble, Preamble, []} || Preamble =/= <<>>],
    %% Of several fused expressions, the log does not say which it means.
    Blamed = case [Piece || {Word, _, _} = Piece <- Pieces, Says([atom_to_list(Word), ":"])] of
        [] -> [hd(Pieces)];
        Named -> Named
    end,
    Subjects = lists:join(", or ", [["the ", atom_to_list(Word), quoted(Text)] || {Word, Text, _} <- Blamed]),
    Error#{message := unicode:characters_to_binary(
        [Subjects, " does not compile", [Known || [{_, _, Known}] <- [Blamed]], ":\n", lists:join("\n", Shown),
         Advice])};
explain(Error, _) ->
    Error.

-spec known(opencl_ir:definition()) -> iodata().
known(#{parameters := Parameters, body := Body}) ->
    [". It can use ", lists:join(", ", [[opencl_printer:declaration(Kind, Body), Name] || {Name, Kind} <- Parameters])].

-spec quoted(binary()) -> iodata().
quoted(Text) ->
    [[" \"", Text, "\""] || byte_size(Text) =< 100, binary:match(Text, <<"\n">>) =:= nomatch].
