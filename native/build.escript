#!/usr/bin/env escript
%%! -dist_listen false
%% Builds the NIF with cargo and puts it in priv/native. Both mix and rebar3 run this.
%% The flag above keeps a node name in ERL_FLAGS from clashing with the build tool's own.

-mode(compile).

-define(INSTALL_RUST, "Install it from https://rustup.rs, or update it with `rustup update`.").
%% Rust links musl statically by default, and then builds no shared library.
-define(DYNAMIC_LIBC, "-Ctarget-feature=-crt-static").

main(_) ->
    Native = filename:dirname(filename:absname(escript:script_name())),
    Target = filename:join([filename:dirname(Native), "priv", "native",
                            case os:type() of {win32, _} -> "opencl_nif.dll"; _ -> "opencl_nif.so" end]),
    %% The precompiled archive has the library and no crate.
    case {filelib:is_regular(filename:join(Native, "Cargo.toml")), filelib:is_regular(Target)} of
        {true, IsBuilt} -> build(Native, Target, IsBuilt);
        {false, true} -> ok;
        {false, false} -> fail("this package has neither a NIF for this system nor its source; use the source one.", [])
    end.

build(Native, Target, IsBuilt) ->
    Cargo = find_cargo(Native),
    IsBuilt orelse io:format("Building the NIF of cl with cargo, which takes a minute or two~n"),
    Cross = cross_target(),
    Arguments = ["build", "--quiet", "--release", "--locked", "--package", "opencl_nif",
                 "--config", "target.'cfg(target_env = \"musl\")'.rustflags = ['" ?DYNAMIC_LIBC "']",
                 "--message-format=json-render-diagnostics" | ["--target=" ++ Triple || Triple <- Cross]],
    Env = lists:flatmap(fun nerves_linker/1, Cross) ++ musl_flags(Cross ++ [erlang:system_info(system_architecture)]),
    case run(Cargo, Arguments, Env, Native) of
        {0, Messages} ->
            binary:match(Messages, <<"\"fresh\":false">>) =:= nomatch orelse io:format("Compiled the NIF of cl~n"),
            install(library(Messages), Target);
        {_, _} ->
            fail("cargo could not build the NIF; its messages are above.~ts", [lists:map(fun cross_advice/1, Cross)])
    end.

%% A list of the one target that the environment names, or an empty one.
cross_target() ->
    lists:sublist(variable("RUSTLER_TARGET") ++ variable("CARGO_BUILD_TARGET") ++ nerves_target(), 1).

%% Nerves gives its tools' prefix, such as .../bin/armv7-nerves-linux-gnueabihf.
nerves_target() ->
    Renamed = #{"armv5" => "armv5te", "armv6" => "arm", "riscv64" => "riscv64gc"},
    [maps:get(Processor, Renamed, Processor) ++ "-unknown-linux-" ++ Abi
     || Prefix <- variable("CROSSCOMPILE"),
        [Processor, "nerves", "linux", Abi] <- [string:lexemes(filename:basename(Prefix), "-")]].

nerves_linker(Triple) ->
    Name = lists:flatten(["CARGO_TARGET_", re:replace(string:uppercase(Triple), "\\W", "_", [global, {return, list}]),
                          "_LINKER"]),
    [{Name, Compiler} || nerves_target() =/= [], variable(Name) =:= [], Compiler <- variable("CC")].

%% Cargo ignores configured flags when one of these variables is set, even to nothing.
musl_flags([Triple | _]) ->
    [{Name, lists:append(lists:join(Separator, variable(Name) ++ [?DYNAMIC_LIBC]))}
     || string:find(Triple, "musl") =/= nomatch,
        {Name, Separator} <- [{"RUSTFLAGS", " "}, {"CARGO_ENCODED_RUSTFLAGS", "\x1f"}], os:getenv(Name) =/= false].

cross_advice(Triple) ->
    ["\nThe environment asks for ", Triple, ". That needs `rustup target add ", Triple, "`, and a linker for it."].

variable(Name) -> [Value || [_ | _] = Value <- [os:getenv(Name)]].

find_cargo(Native) ->
    {ok, Manifest} = file:read_file(filename:join(Native, "Cargo.toml")),
    Needed = version(Manifest, "rust-version = \""),
    case os:find_executable("cargo") of
        false ->
            fail("building the NIF needs Rust ~s or later, and cargo is not on the PATH.~n" ?INSTALL_RUST,
                 [show(Needed)]);
        Cargo ->
            case version(element(2, run(Cargo, ["--version"], [], Native)), "cargo ") of
                Found when Found >= Needed ->
                    Cargo;
                Found ->
                    fail("building the NIF needs Rust ~s or later, and ~ts is ~s.~n" ?INSTALL_RUST,
                         [show(Needed), Cargo, show(Found)])
            end
    end.

version(Text, Before) ->
    case re:run(Text, [Before, "(\\d+)\\.(\\d+)"], [{capture, all_but_first, list}]) of
        {match, Numbers} -> [list_to_integer(Number) || Number <- Numbers];
        nomatch -> []
    end.

show([Major, Minor]) -> io_lib:format("version ~b.~b", [Major, Minor]);
show([]) -> "not working".

%% Cargo says where the library is, whatever target directory it was configured with.
library(Messages) ->
    Pattern = "\"((?:[^\"\\\\]|\\\\.)*opencl_nif\\.(?:so|dylib|dll))\"",
    case re:run(Messages, Pattern, [{capture, all_but_first, binary}]) of
        {match, [Json]} -> re:replace(Json, "\\\\(.)", "\\1", [global, {return, binary}]);
        nomatch -> fail("cargo built no shared library; is the target linked statically?", [])
    end.

install(Library, Target) ->
    {ok, Bytes} = file:read_file(Library),
    case file:read_file(Target) of
        {ok, Bytes} ->
            ok;
        _ ->
            %% Writing over the file would crash a VM that has it loaded.
            Temporary = Target ++ "." ++ os:getpid(),
            ok = filelib:ensure_dir(Target),
            ok = file:write_file(Temporary, Bytes),
            ok = file:rename(Temporary, Target)
    end.

run(Program, Arguments, Env, Folder) ->
    Options = [{args, Arguments}, {env, Env}, {cd, Folder}, binary, exit_status, hide, in],
    collect(open_port({spawn_executable, Program}, Options), <<>>).

collect(Port, Output) ->
    receive
        {Port, {data, More}} -> collect(Port, <<Output/binary, More/binary>>);
        {Port, {exit_status, Status}} -> {Status, Output}
    end.

fail(Format, Arguments) ->
    io:format(standard_error, "cl: " ++ Format ++ "~n", Arguments),
    halt(1).
