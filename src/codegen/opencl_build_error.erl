%% @private
%% Explains a failed build in terms of what the user wrote.
-module(opencl_build_error).

-export([explain/2, of_source/2, unreadable/2]).

-define(SHOWN_ERRORS, 3).

%% Rewrites a failed build's message, if the program has users' functions in C. The log stays.
-spec explain(opencl:error(), [opencl_ir:definition()]) -> opencl:error().
explain(#{log := Log} = Error, [#{body := {c, _, _, Preamble}} | _] = Users) ->
    Errors = [Line || Line <- binary:split(Log, <<"\n">>, [global]), re:run(Line, "(?i)error") =/= nomatch],
    Shown = lists:sublist(if Errors =:= [] -> [Log]; true -> lists:uniq(Errors) end, ?SHOWN_ERRORS),
    Says = fun(Words) -> binary:match(hd(Shown), iolist_to_binary(Words)) =/= nomatch end,
    Advice = [["\nGive the option ", {term, type}, " for a float result, or cast to an integer."]
              || Says("floating-point")] ++
        ["\nIndices are long, so the other operands must be too: write 0L, or cast." || Says("ambiguous")],
    Pieces = [{Word, Text, known(Function)} || #{body := {c, Word, Text, _}} = Function <- Users] ++
        [{preamble, Preamble, []} || Preamble =/= <<>>],
    %% Of several fused expressions, the log does not say which it means.
    Blamed = case [Piece || {Word, _, _} = Piece <- Pieces, Says([atom_to_list(Word), ":"])] of
        [] -> [hd(Pieces)];
        Named -> Named
    end,
    Subjects = lists:join(", or ", [["the ", atom_to_list(Word), quoted(Text)] || {Word, Text, _} <- Blamed]),
    opencl_error:reworded(Error,
        [Subjects, " does not compile", [Known || [{_, _, Known}] <- [Blamed]], ":\n", lists:join("\n", Shown),
         Advice]);
explain(Error, _) ->
    Error.

%% Notices a file's name that was given as source.
-spec of_source(opencl:error(), term()) -> opencl:error().
of_source(#{reason := build_program_failure} = Error, Source) ->
    case catch string:find(Source, ".cl", trailing) of
        Ending when Ending =:= ".cl"; Ending =:= <<".cl">> ->
            Advice = opencl_message:marked("the source looks like a path; use `opencl_program:build_file/2`\n"),
            opencl_error:reworded(Error, [Advice, opencl_error:text(Error)]);
        _ ->
            Error
    end;
of_source(Error, _) ->
    Error.

%% Notices source that was given as a file's name.
-spec unreadable(binary(), atom()) -> no_return().
unreadable(File, Why) ->
    case binary:match(File, <<") {">>) =:= nomatch andalso binary:match(File, <<"\n">>) =:= nomatch of
        true -> opencl_error:fail(Why, "cannot read ~ts: ~ts", [File, file:format_error(Why)]);
        false -> opencl_error:fail(Why, "the path looks like source; build that with `opencl_program:build/2`", [])
    end.

-spec known(opencl_ir:definition()) -> iodata().
known(#{parameters := Parameters, body := Body}) ->
    [". It can use ", lists:join(", ", [[opencl_printer:declaration(Kind, Body), Name] || {Name, Kind} <- Parameters])].

-spec quoted(binary()) -> iodata().
quoted(Text) ->
    [[" \"", Text, "\""] || byte_size(Text) =< 100, binary:match(Text, <<"\n">>) =:= nomatch].
