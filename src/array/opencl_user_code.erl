%% @private
%% Checks users' names and OpenCL C on their way into a generated program.
-module(opencl_user_code).

-export([text/2, preamble/1, texts/1, mentions/2, check/2]).

-define(RESERVED,
    "^((u?(char|short|int|long)|half|float|double|bool)(2|3|4|8|16)?|void|signed|unsigned|size_t|auto|break|case|"
    "const|continue|default|do|else|enum|extern|for|goto|if|inline|register|restrict|return|sizeof|static|struct|"
    "switch|typedef|union|volatile|while|true|false|global|local|constant|private|generic|kernel|pipe|read_only|"
    "write_only|read_write|vec_step|NAN|INFINITY|NULL|__.*|ocl_.*)$").
-define(COLLECTIVE, "(barrier|(async_)?work_group_\\w+|sub_group_\\w+|wait_group_events)(?=\\s*\\()").

-spec text(atom(), term()) -> opencl_operands:text().
text(Word, Text) ->
    try unicode:characters_to_binary(Text) of
        <<_, _/binary>> = Binary -> {user, Word, Binary};
        _ -> not_text(Word, Text)
    catch
        error:badarg -> not_text(Word, Text)
    end.

-spec not_text(atom(), term()) -> no_return().
not_text(Word, Term) -> opencl_error:invalid(["the ", atom_to_list(Word)], "OpenCL C as a string", Term).

-spec preamble(#{preamble := term(), atom() => term()}) -> opencl_operands:code().
preamble(#{preamble := Nothing}) when Nothing =:= <<>>; Nothing =:= [] -> [];
preamble(#{preamble := Text}) -> [{preamble, text(preamble, Text)}].

%% Runs once for each program, just before it is built.
-spec check([opencl_operands:bound_part()], boolean()) -> ok.
check(Parts, MayWait) ->
    _ = [check_names([Name || {Name, _} <- Leading ++ Named])
         || {function, _, _, Leading, Named, {user, _, _}} <- Parts],
    Waiting = [Word || not MayWait, {Word, Text} <- texts(Parts), mentions(Text, ?COLLECTIVE)],
    %% Work-items that skip a barrier can crash or hang a driver.
    Waiting =:= [] orelse opencl_error:fail(
        invalid_argument, "the ~ts has a barrier, which needs parallel_for with a group_size that divides its range",
        [hd(Waiting)]),
    ok.

%% Whether the code has this word outside its comments.
-spec mentions(iodata(), string()) -> boolean().
mentions(Code, Word) ->
    re:run(re:replace(Code, "//[^\\n]*|/\\*.*?\\*/", " ", [global, dotall]), ["\\b", Word, "\\b"]) =/= nomatch.

-spec check_names([opencl_inputs:name()]) -> ok.
check_names([Name | Others]) ->
    Text = spelling(Name),
    re:run(Text, "^[A-Za-z_][A-Za-z0-9_]*\\z") =/= nomatch andalso re:run(Text, ?RESERVED) =:= nomatch orelse
        opencl_error:invalid("a name", "an identifier that OpenCL C does not reserve", Name),
    lists:member(Text, lists:map(fun spelling/1, Others)) andalso
        opencl_error:fail(invalid_argument, "the name ~ts is given twice, or is that of an index", [Name]),
    check_names(Others);
check_names([]) ->
    ok.

-spec spelling(opencl_inputs:name()) -> binary().
spelling(Name) when is_atom(Name) -> atom_to_binary(Name);
spelling(Name) -> Name.

-spec texts([opencl_operands:bound_part()]) -> [{atom(), binary()}].
texts(Parts) ->
    [{Word, Text} || Part <- Parts, {user, Word, Text} <- [element(tuple_size(Part), Part)]].
