#!/usr/bin/env escript
%%! -dist_listen false
%% Turns the EDoc comments of src/ into the documentation chunks (EEP 48) that `h/1', IEx and ExDoc read.
%% Both mix and rebar3 run this after compiling. A chunk that cannot be made does not stop the build.
%% Usage: doc-chunks.escript [APP_FOLDER]. Without a folder, it finds the one that rebar3 has built.
%% The flag above keeps a node name in ERL_FLAGS from clashing with the build tool's own.

%% Most runs have nothing to do, and compiling this script would take longer than finding that out.
-mode(interpret).

main([]) ->
    Built = [filename:join(Folder, "cl") || Name <- ["REBAR_DEPS_DIR", "REBAR_CHECKOUTS_OUT_DIR"],
                                            [_ | _] = Folder <- [os:getenv(Name)]],
    [main([App]) || App <- [root() | Built], filelib:is_regular(filename:join(App, "ebin/opencl.beam"))];
main([App]) ->
    Doc = filename:absname(filename:join(App, "doc")),
    Stamp = filename:join(Doc, "chunks/digests"),
    Before = case file:consult(Stamp) of {ok, Terms} -> Terms; {error, _} -> [] end,
    Now = digests(),
    case {Before -- Now, Now -- Before} of
        {[], []} ->
            ok;
        {Old, New} ->
            ok = filelib:ensure_dir(Stamp),
            [file:delete(File) || File <- [Stamp | [chunk(Doc, Source) || {Source, _} <- Old]]],
            Failed = write_chunks(Doc, [Source || {Source, _} <- New]),
            Done = [Entry || {Source, _} = Entry <- Now, not lists:member(Source, Failed)],
            ok = file:write_file(Stamp, [io_lib:format("~p.~n", [Entry]) || Entry <- Done])
    end.

%% Each source file, with a digest of all that its chunk depends on. Times would mislead after git or tar.
digests() ->
    Headers = [read(path(Header)) || Header <- filelib:wildcard("{include,src}/**/*.hrl", root())],
    Shared = erlang:phash2({erlang:system_info(otp_release), has_edoc(), read(escript:script_name()), Headers}),
    [{Source, {Shared, erlang:crc32(read(path(Source)))}} || Source <- filelib:wildcard("src/**/*.erl", root())].

%% Returns the sources that EDoc could not read.
write_chunks(Doc, Sources) ->
    {Private, Public} = lists:partition(fun(Source) -> is_private(read(path(Source))) end, Sources),
    Hidden = {docs_v1, erl_anno:new(1), erlang, <<"application/erlang+html">>, hidden, #{}, []},
    [ok = file:write_file(chunk(Doc, Source), term_to_binary(Hidden)) || Source <- Private],
    case has_edoc() of
        true ->
            Jobs = [{Source, spawn_monitor(fun() -> exit(run_edoc(Doc, Source)) end)} || Source <- Public],
            [Source || {Source, {_, Job}} <- Jobs, receive {'DOWN', Job, _, _, Result} -> Result =/= ok end];
        false ->
            [Source || Source <- Public, copy_shipped(Doc, Source) =/= ok] =:= [] orelse
                io:format("cl: its Erlang modules have no docs in the shell, since this OTP lacks "
                          "edoc (in Debian, the package erlang-edoc).~n"),
            []
    end.

%% The precompiled archive comes with its chunks.
copy_shipped(Doc, Source) ->
    case file:read_file(filename:join(path("chunks"), filename:basename(chunk(Doc, Source)))) of
        {ok, Bytes} -> file:write_file(chunk(Doc, Source), Bytes);
        Error -> Error
    end.

has_edoc() -> lists:all(fun(App) -> is_list(code:lib_dir(App)) end, [edoc, syntax_tools, xmerl]).

is_private(Text) ->
    [Head | _] = binary:split(Text, <<"-module(">>),
    re:run(Head, "^%+ *@(private|hidden)\\b", [multiline]) =/= nomatch.

run_edoc(Doc, Source) ->
    Copy = filename:join(Doc, filename:basename(Source)),
    ok = file:write_file(Copy, with_headers(path(Source))),
    try
        edoc:files([Copy], [{doclet, edoc_doclet_chunks}, {layout, edoc_layout_chunks}, {dir, Doc}, preprocess]),
        tidy(chunk(Doc, Source), Copy)
    catch
        _:_ -> io:format("cl: EDoc could not read ~ts, so that module has no docs in the shell.~n", [Source]), error
    after
        file:delete(Copy)
    end.

%% EDoc lists local functions too, and cuts a signature into words, which IEx shows as lines.
tidy(Chunk, File) ->
    {ok, Forms} = epp:parse_file(File, []),
    Exported = lists:append([Functions || {attribute, _, export, Functions} <- Forms]),
    {docs_v1, Place, erlang, Format, Overview, Metadata, Entries} = binary_to_term(read(Chunk)),
    Kept = [{Key, At, [iolist_to_binary(lists:join(" ", Signature))], mend(Text), More}
            || {{Kind, Name, Arity} = Key, At, Signature, Text, More} <- Entries,
               Kind =/= function orelse lists:member({Name, Arity}, Exported)],
    Docs = {docs_v1, Place, erlang, Format, mend(Overview), Metadata, Kept},
    file:write_file(Chunk, term_to_binary(Docs, [compressed])).

mend(#{<<"en">> := Text}) -> #{<<"en">> => paragraphs(mark_code(Text))};
mend(Absent) -> Absent.

%% EDoc leaves the text before a list outside any paragraph, and IEx then runs the two together.
paragraphs(Parts) ->
    case lists:splitwith(fun(Part) -> is_inline(Part) end, Parts) of
        {Text, []} -> Text;
        {[], [Block | Rest]} -> [Block | paragraphs(Rest)];
        {Text, [Block | Rest]} -> [{p, [], Text}, Block | paragraphs(Rest)]
    end.

is_inline({Tag, _, _}) -> lists:member(Tag, [a, b, code, em, i, strong]);
is_inline(_Text) -> true.

%% Elixir 1.14 prints the tags of a `pre' that has no `code' in it.
mark_code([_ | _] = Parts) -> [mark_code(Part) || Part <- Parts];
mark_code({pre, Attributes, [Text | _] = Code}) when is_binary(Text) -> {pre, Attributes, [{code, [], Code}]};
mark_code({Tag, Attributes, Parts}) -> {Tag, Attributes, mark_code(Parts)};
mark_code(Other) -> Other.

%% EDoc reads the comments of one file only, and would give them to a header's forms on lines of the same number.
with_headers(File) ->
    splice(filename:dirname(File), re:split(read(File), "^-include\\(\"(.+)\"\\)\\.", [multiline])).

splice(_Folder, [Text]) -> [Text];
splice(Folder, [Text, Header | Rest]) ->
    [Found | _] = [File || In <- [Folder, path("include")], File <- [filename:join(In, Header)], filelib:is_file(File)],
    [Text, with_headers(Found) | splice(Folder, Rest)].

chunk(Doc, Source) -> filename:join([Doc, "chunks", filename:basename(Source, ".erl") ++ ".chunk"]).

%% Not code:lib_dir(cl), which may be Debian's erlang-cl.
root() -> filename:dirname(filename:dirname(filename:absname(escript:script_name()))).

path(Source) -> filename:join(root(), Source).

read(File) ->
    {ok, Bytes} = file:read_file(File),
    Bytes.
