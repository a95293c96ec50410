%% @private
%% Explains a generated program's failed build in terms of the code that the user wrote.
-module(opencl_build_error).

-export([explain/2]).

-define(SHOWN_ERRORS, 3).

%% Rewrites a failed build's message, if a user wrote any of the program. The log stays.
-spec explain(opencl:error(), [opencl_operands:bound_part()]) -> opencl:error().
explain(#{log := Log} = Error, Parts) ->
    Errors = [Line || Line <- binary:split(Log, <<"\n">>, [global]), re:run(Line, "(?i)error") =/= nomatch],
    Shown = lists:sublist(if Errors =:= [] -> [Log]; true -> lists:uniq(Errors) end, ?SHOWN_ERRORS),
    Advice = ["\nGive the option type for a float result, or cast to an integer."
              || opencl_user_code:mentions(hd(Shown), "floating-point")] ++
        ["\nIndices are long, so the other operands must be too: write 0L, or cast."
         || opencl_user_code:mentions(hd(Shown), "ambiguous")],
    Blamed = [Own || {Word, _} = Own <- opencl_user_code:texts(Parts),
              binary:match(hd(Shown), <<(atom_to_binary(Word))/binary, ":">>) =/= nomatch],
    case Blamed ++ lists:reverse(opencl_user_code:texts(Parts)) of
        [{Word, Text} | _] ->
            Known = [[". It can use ", lists:join(", ", opencl_source:declarations(Function))]
                     || {function, _, _, _, _, {user, Own, _}} = Function <- Parts, Own =:= Word],
            Error#{message := unicode:characters_to_binary(
                ["the ", atom_to_list(Word), quoted(Text), " does not compile", Known, ":\n", lists:join("\n", Shown),
                 Advice])};
        [] ->
            Error
    end;
explain(Error, _) ->
    Error.

-spec quoted(binary()) -> iodata().
quoted(Text) ->
    [[" \"", Text, "\""] || byte_size(Text) =< 100, binary:match(Text, <<"\n">>) =:= nomatch].
