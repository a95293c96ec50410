%% @private
%% Starts, calls and kills a node of our own, whose side is `opencl_peer_node'.
%%
%% OTP's `peer' would speak over the node's standard output, where drivers write a kernel's `printf', or else open
%% a TCP port. This speaks over two other descriptors, and leaves the node our own standard output and error.
-module(opencl_peer).

-export([start/2, call/3, cast/2, kill/1]).

-type request() :: {module(), atom(), [term()]}.

-define(BOOT_MS, 60000).
%% The shell outlives the node, to remove its spool and to keep its input open. A write to a closed input would
%% break the port before it had reported the exit status. The shell's own remarks on a crash are dropped.
-define(WRAPPER, "spool=$1; shift; exec 5>&2 2>/dev/null </dev/null; (exec \"$@\" 2>&5 5>&-); status=$?; "
                 "rm -rf -- \"$spool\"; cat <&3 >/dev/null 4>&- 5>&- & exit $status").

%% The caller is linked to the result's process, and gets `{exit_status, Pid, Status}' before its exit.
-spec start([{string(), string() | false}], [string()]) -> opencl_link:t().
start(Env, Flags) ->
    {Spool, Owner} = {opencl_spool:create(), self()},
    Peer = spawn_link(fun() -> relay(open(Spool, Env, Flags), Owner, #{}) end),
    try
        %% After ours, since Debian's erlang-cl puts another `cl' among OTP's own.
        Paths = lists:reverse([filename:absname(Path) || Path <- code:get_path()]),
        ok = call(Peer, {code, add_pathsa, [Paths]}, ?BOOT_MS),
        Started = [Application || {elixir = Application, _, _} <- application:which_applications()],
        {peer, Peer, call(Peer, {opencl_host, boot, [opencl_config:all(), Started]}, ?BOOT_MS), Spool}
    catch _:Reason ->
        unlink(Peer),
        exit(Peer, kill),
        _ = file:del_dir_r(Spool),
        opencl_error:fail(worker_unavailable, "the worker's node did not start: ~0tP", [Reason, 12])
    end.

%% It raises what the function did, and exits if the node goes.
-spec call(pid(), request(), timeout()) -> term().
call(Peer, Request, Timeout) ->
    Alias = monitor(process, Peer, [{alias, reply_demonitor}]),
    Peer ! {call, Alias, Request},
    receive
        {Alias, {ok, Value}} -> Value;
        {Alias, {Class, Reason, Stack}} -> erlang:raise(Class, Reason, Stack);
        {'DOWN', Alias, _, _, Reason} -> exit(Reason)
    after Timeout ->
        demonitor(Alias, [flush]),
        exit(timeout)
    end.

-spec cast(pid(), request()) -> ok.
cast(Peer, Request) ->
    Peer ! {cast, Request},
    ok.

-spec open(file:filename(), [{string(), string() | false}], [string()]) -> port().
open(Spool, Env, Flags) ->
    {Executable, Leading, Descriptors} = executable(Spool),
    Home = filename:dirname(filename:absname(code:where_is_file("opencl_peer_node.beam"))),
    Arguments = Leading ++ ["-noinput", "-pa", Home, "-s", "opencl_peer_node"] ++ boot_flags() ++ Flags,
    open_port({spawn_executable, Executable},
              [{args, Arguments}, {env, lists:ukeysort(1, Env ++ own_env())}, Descriptors, {packet, 4}, binary,
               exit_status, hide]).

%% Passes calls to the node, and its processes' output to our group leader. `Callers' are by the id of their call.
-spec relay(port(), pid(), #{integer() => reference()}) -> no_return().
relay(Port, Owner, Callers) ->
    Send = fun(Message) -> port_command(Port, term_to_iovec(Message)) end,
    relay(Port, Owner, receive
        {call, Alias, Request} ->
            Id = erlang:unique_integer(),
            Send({call, Id, Request}),
            Callers#{Id => Alias};
        {Port, {data, Bytes}} ->
            from_node(binary_to_term(Bytes), Callers);
        {Port, {exit_status, Status}} ->
            Owner ! {exit_status, self(), Status},
            exit({shutdown, {exit_status, Status}});
        {cast, _} = Cast -> Send(Cast), Callers;
        {io_reply, _, _} = Reply -> Send(Reply), Callers;
        _ -> Callers
    end).

-spec from_node(tuple(), Callers) -> Callers when Callers :: #{integer() => reference()}.
from_node({result, Id, Result}, Callers) ->
    {Alias, Others} = maps:take(Id, Callers),
    Alias ! {Alias, Result},
    Others;
from_node({io_request, From, ReplyAs, Request}, Callers) ->
    group_leader() ! {io_request, self(), {From, ReplyAs}, Request},
    Callers.

%% The very emulator that runs this node: a release has no `erl' on its path, or another one.
-spec executable(file:filename()) -> {string(), [string()], use_stdio | nouse_stdio}.
executable(Spool) ->
    case os:type() of
        {win32, _} -> {filename:join(argument(bindir), "erl.exe"), [], use_stdio};
        _ -> {"/bin/sh", ["-c", ?WRAPPER, "opencl_worker", Spool, filename:join(argument(bindir), "erlexec")],
              nouse_stdio}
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
