#!/usr/bin/env escript
%% Writes the precompiled archive into a folder: the package's files, with the NIF in place of its crate and with the
%% documentation chunks. Run it from the project's root, once the NIF is built.

-mode(compile).

main([Folder]) ->
    {ok, [{application, cl, App}]} = file:consult("src/cl.app.src"),
    Name = lists:concat(["cl-", proplists:get_value(vsn, App), "-", erlang:system_info(system_architecture)]),
    Archive = filename:join(Folder, Name ++ ".tar.gz"),
    Scratch = filename:join(Folder, Name),
    [_] = Library = filelib:wildcard("priv/native/opencl_nif.{so,dll}"),
    Files = [File || Path <- proplists:get_value(files, App), File <- files(Path), not is_crate(File)],
    Entries = [{"cl/" ++ File, File} || File <- Files ++ Library] ++
              [{"cl/chunks/" ++ filename:basename(File), File} || File <- chunks(Scratch)],
    ok = erl_tar:create(Archive, lists:sort(Entries), [compressed, dereference]),
    ok = file:del_dir_r(Scratch),
    io:format("Wrote ~ts~n", [Archive]).

files(Path) ->
    true = filelib:is_file(Path),
    [File || File <- [Path | filelib:wildcard(Path ++ "/**")], filelib:is_regular(File)].

is_crate(File) -> lists:prefix("native/", File) andalso File =/= "native/build.escript".

%% The script prints only when a module is left without its docs.
chunks(Scratch) ->
    Escript = filename:join([code:root_dir(), "bin", "escript"]),
    Port = open_port({spawn_executable, Escript}, [{args, ["scripts/doc-chunks.escript", Scratch]}, exit_status]),
    receive
        {Port, {exit_status, 0}} ->
            [filename:join(Scratch, File) || File <- filelib:wildcard("doc/chunks/*.chunk", Scratch)];
        {Port, Problem} ->
            io:format(standard_error, "The documentation chunks could not be made: ~tp~n", [Problem]),
            halt(1)
    end.
