%% @private
%% Starts and kills a node of our own, which speaks over standard I/O and ends when its input does.
-module(opencl_peer).

-export([start/2, kill/1]).

-define(BOOT_MS, 60000).
%% The shell outlives the node, to remove its spool and to keep its input open. A write to a closed input would
%% break the port before it had reported the exit status.
-define(WRAPPER, "spool=$1; shift; exec 3<&0 4>\"$spool/errors\" 2>/dev/null; rm -- \"$spool/errors\"; "
                 "(exec \"$@\" 2>&4 3<&- 4>&-); status=$?; "
                 "rm -rf -- \"$spool\"; cat <&3 >/dev/null 4>&- & exit $status").
%% Copies a named pipe to our standard error until the node ends. If none came to open it, the shell does.
-define(RELAY, "mkfifo -- \"$1\" || exit; cat -- \"$1\" >&2 & echo; read -r _; [ -p \"$1\" ] && : <>\"$1\"; wait").

%% The caller is linked to the result's process, and gets `{exit_status, Pid, Status}' before its exit.
-spec start([{string(), string() | false}], [string()]) -> opencl_link:t().
start(Env, Flags) ->
    Spool = opencl_spool:create(),
    Options = #{connection => standard_io, exec => executable(Spool), args => boot_flags() ++ Flags,
                env => lists:ukeysort(1, Env ++ own_env()), wait_boot => ?BOOT_MS},
    try
        {ok, Peer, _} = relaying_errors(os:type(), Spool, fun() -> peer:start_link(Options) end),
        report_exit_status(Peer, self()),
        %% After ours, since Debian's erlang-cl puts another `cl' among OTP's own.
        ok = peer:call(Peer, code, add_pathsa, [lists:reverse([filename:absname(Path) || Path <- code:get_path()])],
                       ?BOOT_MS),
        Started = [Application || {elixir = Application, _, _} <- application:which_applications()],
        %% Elixir sets the options of its terminal, which the caller's output may not be.
        _ = [group_leader(User, Peer) || User <- [whereis(user)], is_pid(User)],
        OsPid = peer:call(Peer, opencl_host, boot, [opencl_config:all(), Started], ?BOOT_MS),
        group_leader(group_leader(), Peer),
        {peer, Peer, OsPid, Spool}
    catch _:Reason ->
        _ = file:del_dir_r(Spool),
        opencl_error:fail(worker_unavailable, "the worker's node did not start: ~0tP", [Reason, 12])
    end.

%% Newer versions of peer mix the node's standard error into their protocol, which text beyond ASCII then breaks.
-spec relaying_errors({atom(), atom()}, file:filename(), fun(() -> Started)) -> Started.
relaying_errors({win32, _}, _, Start) ->
    Start();
relaying_errors(_, Spool, Start) ->
    Arguments = ["-c", ?RELAY, "opencl_worker", filename:join(Spool, "errors")],
    Relay = open_port({spawn_executable, "/bin/sh"}, [{args, Arguments}, eof]),
    try
        receive
            {Relay, {data, _}} -> Start();
            {Relay, eof} -> error(no_named_pipe)
        end
    after
        unlink(Relay),
        port_close(Relay)
    end.

%% peer itself gives the status only in a crash report.
-spec report_exit_status(pid(), pid()) -> ok.
report_exit_status(Peer, To) ->
    Watch = fun
        (State, {in, {_, {exit_status, Status}}}, _) -> To ! {exit_status, Peer, Status}, State;
        (State, _, _) -> State
    end,
    sys:install(Peer, {Watch, none}).

%% The very emulator that runs this node: a release has no `erl' on its path, or another one.
-spec executable(file:filename()) -> {string(), [string()]}.
executable(Spool) ->
    case os:type() of
        {win32, _} -> {filename:join(argument(bindir), "erl.exe"), []};
        _ -> {"/bin/sh", ["-c", ?WRAPPER, "opencl_worker", Spool, filename:join(argument(bindir), "erlexec")]}
    end.

%% The variables that add flags could name the node, and so open a port.
-spec own_env() -> [{string(), string() | false}].
own_env() ->
    [{"ROOTDIR", code:root_dir()}, {"BINDIR", argument(bindir)}, {"EMU", "beam"}, {"PROGNAME", "erl"}
     | [{Name, false} || Name <- ["ERL_FLAGS", "ERL_AFLAGS", "ERL_ZFLAGS"]]].

%% A release keeps its clean boot script beside its own, and that may use the release's variables.
-spec boot_flags() -> [string()].
boot_flags() ->
    Folders = [filename:join(code:root_dir(), "bin") | [filename:dirname(Boot) || [Boot] <- arguments(boot)]],
    Scripts = [filename:join(Folder, Name) || Folder <- Folders, Name <- ["no_dot_erlang", "start_clean"]],
    [Flag || Script <- lists:sublist([Script || Script <- Scripts, filelib:is_regular(Script ++ ".boot")], 1),
             Flag <- ["-boot", Script]] ++
        lists:append([["-boot_var" | Variable] || Variable <- arguments(boot_var)]).

-spec argument(atom()) -> string().
argument(Name) -> hd(lists:last(arguments(Name))).

-spec arguments(atom()) -> [[string()]].
arguments(Name) -> case init:get_argument(Name) of {ok, Values} -> Values; error -> [] end.

%% By a signal, since the node may be past answering.
-spec kill(string()) -> ok.
kill(OsPid) ->
    Command = case os:type() of {win32, _} -> "taskkill /F /PID "; _ -> "kill -KILL " end,
    _ = os:cmd(Command ++ integer_to_list(list_to_integer(OsPid))),
    ok.
