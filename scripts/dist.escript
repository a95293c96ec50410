#!/usr/bin/env escript
%% Writes two archives into a folder: the source in Hex's format, and the same with the NIF in place of its crate.
%% Run it from the project's root, once the NIF is built.

-mode(compile).

-define(HEX_FORMAT, <<"3">>).

main([Folder]) ->
    {ok, [{application, cl, App}]} = file:consult("src/cl.app.src"),
    Name = filename:join(Folder, "cl-" ++ proplists:get_value(vsn, App)),
    Files = lists:sort(lists:flatmap(fun files/1, proplists:get_value(files, App))),
    ok = filelib:ensure_dir(Name),
    source(Name, App, Files),
    precompiled(Name ++ "-" ++ erlang:system_info(system_architecture) ++ ".tar.gz", Files).

files(Path) ->
    true = filelib:is_file(Path),
    [File || File <- [Path | filelib:wildcard(Path ++ "/**")], filelib:is_regular(File)].

source(Name, App, Files) ->
    Temporary = Name ++ ".contents",
    ok = erl_tar:create(Temporary, Files, [compressed, dereference]),
    {ok, Contents} = file:read_file(Temporary),
    ok = file:delete(Temporary),
    Metadata = iolist_to_binary([io_lib:format("~p.~n", [Pair]) || Pair <- metadata(App, Files)]),
    Checksum = binary:encode_hex(crypto:hash(sha256, [?HEX_FORMAT, Metadata, Contents])),
    write(Name ++ ".tar", [{"VERSION", ?HEX_FORMAT}, {"CHECKSUM", Checksum}, {"metadata.config", Metadata},
                           {"contents.tar.gz", Contents}], []).

metadata(App, Files) ->
    Text = fun(Key) -> list_to_binary(proplists:get_value(Key, App)) end,
    Texts = fun(Strings) -> lists:map(fun list_to_binary/1, Strings) end,
    [{<<"name">>, <<"cl">>}, {<<"app">>, <<"cl">>}, {<<"version">>, Text(vsn)}, {<<"description">>, Text(description)},
     {<<"licenses">>, Texts(proplists:get_value(licenses, App))},
     {<<"links">>, [list_to_tuple(Texts([Title, Url])) || {Title, Url} <- proplists:get_value(links, App)]},
     {<<"build_tools">>, Texts(proplists:get_value(build_tools, App))}, {<<"requirements">>, []},
     {<<"files">>, Texts(Files)}].

precompiled(Path, Files) ->
    [_] = Library = filelib:wildcard("priv/native/opencl_nif.{so,dll}"),
    Kept = [File || File <- Files, File =:= "native/build.escript" orelse not lists:prefix("native/", File)],
    write(Path, [{"cl/" ++ File, File} || File <- Kept ++ Library], [compressed, dereference]).

write(Path, Entries, Options) ->
    ok = erl_tar:create(Path, Entries, Options),
    io:format("Wrote ~ts~n", [Path]).
