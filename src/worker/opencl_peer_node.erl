%% @private
%% A started node's side of `opencl_peer'. It makes the calls, is their group leader, and halts when its input ends.
-module(opencl_peer_node).

-export([start/0, call/2]).

-spec start() -> pid().
start() ->
    %% Windows passes a program no other descriptors than the standard ones.
    Descriptors = case os:type() of {win32, _} -> {fd, 0, 1}; _ -> {fd, 3, 4} end,
    spawn(fun() ->
        process_flag(trap_exit, true),
        serve(open_port(Descriptors, [{packet, 4}, binary, eof]))
    end).

-spec serve(port()) -> no_return().
serve(Port) ->
    _ = receive
        {Port, {data, Bytes}} -> handle(binary_to_term(Bytes));
        {Port, eof} -> halt();
        {'EXIT', Port, _} -> halt(1);
        {{ended, Id}, _, process, _, {?MODULE, Result}} -> send(Port, {result, Id, Result});
        {{ended, Id}, _, process, _, Signal} -> send(Port, {result, Id, {exit, Signal, []}});
        {io_request, _, _, _} = Request -> send(Port, Request);
        _ -> ignored
    end,
    serve(Port).

%% If the port has closed, its exit is the next message.
-spec send(port(), term()) -> term().
send(Port, Message) -> Port ! {self(), {command, term_to_iovec(Message)}}.

-spec handle(tuple()) -> term().
handle({call, Id, Request}) ->
    spawn_opt(?MODULE, call, [self(), Request], [{monitor, [{tag, {ended, Id}}]}]);
handle({cast, Request}) ->
    Server = self(),
    spawn(fun() -> perform(Server, Request) end);
handle({io_reply, {From, ReplyAs}, Reply}) ->
    From ! {io_reply, ReplyAs, Reply}.

%% The result is the reason of the exit, so that a call that is killed is answered in the same way.
-spec call(pid(), {module(), atom(), [term()]}) -> no_return().
call(Server, Request) -> exit({?MODULE, perform(Server, Request)}).

-spec perform(pid(), {module(), atom(), [term()]}) -> {ok, term()} | {atom(), term(), erlang:stacktrace()}.
perform(Server, {Module, Function, Arguments}) ->
    group_leader(Server, self()),
    try {ok, apply(Module, Function, Arguments)} catch Class:Reason:Stack -> {Class, Reason, Stack} end.
