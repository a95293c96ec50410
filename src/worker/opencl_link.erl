%% @private
%% Calls a worker's node, one that we started or one that is attached. A call exits with `lost' if the node goes.
-module(opencl_link).

-export([call/4, cast/4]).
-export_type([t/0]).

-type t() :: {peer, pid(), OsPid :: string(), Spool :: file:filename()} | {node, node()}.

-spec call(t(), module(), atom(), [term()]) -> term().
call({peer, Peer, _, Spool}, Module, Function, Arguments) when node(Peer) =:= node() ->
    try
        Parcel = opencl_spool:pack(Spool, {Module, Function, Arguments}),
        opencl_spool:unpack(opencl_peer:call(Peer, {opencl_spool, apply, [Spool, Parcel]}, infinity))
    catch exit:_ -> exit(lost)
    end;
call({peer, Peer, _, _} = Link, Module, Function, Arguments) ->
    %% The worker is another machine's, and so is its spool.
    call({node, node(Peer)}, ?MODULE, call, [Link, Module, Function, Arguments]);
call({node, Node}, Module, Function, Arguments) ->
    try
        erpc:call(Node, Module, Function, Arguments)
    catch
        error:{erpc, noconnection} -> exit(lost);
        exit:_ -> exit(lost)
    end.

-spec cast(t(), module(), atom(), [term()]) -> ok.
cast({peer, Peer, _, _}, Module, Function, Arguments) -> opencl_peer:cast(Peer, {Module, Function, Arguments});
cast({node, Node}, Module, Function, Arguments) -> erpc:cast(Node, Module, Function, Arguments).
