%% @private
%% A worker's process. It keeps a node running, and knows who owns each job and each kept value. Jobs and their data
%% go from the caller straight to the node.
-module(opencl_worker_server).
-behaviour(gen_server).

-export([start_link/1, members/1]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2, terminate/2]).
-export_type([session/0]).

-include_lib("kernel/include/logger.hrl").

%% One life of the node. `watch' tells of its end.
-type session() :: #{id := pos_integer(), link := opencl_link:t(), table := ets:tid(), watch := pid() | reference(),
                     versions := opencl_code:versions()}.
%% A lease is a job, or the value that it kept, with the monitor of its owner.
-type state() :: #{options := map(), session := session() | none, leases := #{pos_integer() => reference()},
                   status := integer() | unknown, ends := [{pos_integer(), opencl:error()}]}.
%% Why a node has ended: by itself, because a call to it timed out, or with its worker.
-type cause() :: lost | timeout | shutdown.

-define(SCOPE, opencl_workers).
-define(REMEMBERED_ENDS, 16).
-define(EXIT_MS, 5000).

-spec start_link(term()) -> opencl:result(pid()).
start_link(Options) ->
    Defaults = #{name => undefined, node => undefined, group => undefined, env => [], flags => []},
    opencl_options:with(Options, Defaults, fun(#{name := Name, node := Node, env := Env, flags := Flags} = Given) ->
        is_atom(Node) orelse opencl_error:invalid({term, node}, "a node's name", Node),
        Node =:= undefined orelse {Env, Flags} =:= {[], []} orelse
            opencl_error:fail(invalid_argument, "`env` and `flags` are for a new node, so not for `node`", []),
        Parsed = Given#{env := variables(Env), flags := [text(flags, Flag) || Flag <- list(flags, Flags)]},
        Started = case Name of
            undefined -> gen_server:start_link(?MODULE, {Parsed, self()}, []);
            _ when is_atom(Name) -> gen_server:start_link({local, Name}, ?MODULE, {Parsed, self()}, []);
            _ when element(1, Name) =:= global; element(1, Name) =:= via ->
                try gen_server:start_link(Name, ?MODULE, {Parsed, self()}, []) catch _:Refusal -> {error, Refusal} end;
            _ -> opencl_error:invalid({term, name}, "an atom, `{global, Name}` or `{via, Module, Name}`", Name)
        end,
        case Started of
            {ok, Worker} -> {ok, Worker};
            ignore -> receive {?MODULE, Error} -> {error, Error} end;
            {error, {already_started, _}} -> opencl_error:fail(worker_unavailable, "the name ~p is taken", [Name]);
            {error, Why} -> opencl_error:fail(worker_unavailable, "the worker did not start: ~0tP", [Why, 12])
        end
    end).

-spec variables(term()) -> [{string(), string() | false}].
variables(Map) when is_map(Map) -> variables(maps:to_list(Map));
variables(List) ->
    [case Pair of
         {Name, Unset} when Unset =:= false; Unset =:= nil -> {text(env, Name), false};
         {Name, Value} -> {text(env, Name), text(env, Value)};
         _ -> opencl_error:invalid({term, env}, "pairs of a name and a value", Pair)
     end || Pair <- list(env, List)].

-spec list(atom(), term()) -> [term()].
list(_, List) when length(List) >= 0 -> List;
list(Name, Other) -> opencl_error:invalid({term, Name}, "a list", Other).

-spec text(atom(), term()) -> string().
text(Name, Term) ->
    case catch unicode:characters_to_list(Term) of
        Text when is_list(Text) -> Text;
        _ -> opencl_error:invalid({term, Name}, "made of strings", Term)
    end.

-spec members(term()) -> [pid()].
members(Group) ->
    start_scope(),
    pg:get_members(?SCOPE, Group).

%% It belongs to no application, so that none takes it along when it stops.
-spec start_scope() -> ok.
start_scope() ->
    case whereis(?SCOPE) =:= undefined andalso pg:start(?SCOPE) of
        {ok, Scope} -> group_leader(whereis(init), Scope), ok;
        _ -> ok
    end.

-spec init({map(), pid()}) -> {ok, state()} | ignore.
init({#{group := Group} = Options, Starter}) ->
    process_flag(trap_exit, true),
    case connect(#{options => Options, session => none, leases => #{}, status => unknown, ends => []}) of
        {ok, State} ->
            Group =:= undefined orelse begin start_scope(), pg:join(?SCOPE, Group, self()) end,
            {ok, State};
        {error, Error} ->
            %% Stopping would also kill the linked starter, who is to get the error as a value.
            Starter ! {?MODULE, Error},
            ignore
    end.

-spec connect(state()) -> {ok, state()} | {error, opencl:error()}.
connect(#{session := #{}} = State) ->
    {ok, State};
connect(#{options := Options} = State) ->
    opencl_error:catching(fun() ->
        {Link, Table, Watch} = open(Options),
        Id = erlang:unique_integer([positive]),
        {ok, State#{session := #{id => Id, link => Link, table => Table, watch => Watch, versions => #{}}}}
    end).

-spec open(map()) -> {opencl_link:t(), ets:tid(), pid() | reference()}.
open(#{node := undefined, env := Env, flags := Flags}) ->
    {peer, Peer, _, _} = Link = opencl_peer:start(Env, Flags),
    {Link, element(1, open_table(Link, none)), Peer};
open(#{node := Node}) ->
    lists:member(Node, nodes(connected)) orelse
        opencl_error:fail(worker_unavailable, "the node ~tw is not connected; connect to it first", [Node]),
    {Table, Keeper} = open_table({node, Node}, self()),
    {{node, Node}, Table, monitor(process, Keeper)}.

-spec open_table(opencl_link:t(), pid() | none) -> {ets:tid(), pid()}.
open_table(Link, Worker) ->
    try
        opencl_link:call(Link, opencl_host, open, [Worker])
    catch
        exit:lost -> opencl_error:fail(worker_unavailable, "the worker's node went while it was starting", []);
        error:_ -> opencl_error:fail(worker_unavailable, "the worker's node needs the cl application on its path", [])
    end.

-spec handle_call(term(), gen_server:from(), state()) -> {reply, term(), state()} | {reply, term(), state(), 0}.
handle_call({lease, Id, Owner}, _, Before) ->
    case connect(Before) of
        {ok, #{session := Session} = State} ->
            {reply, {ok, {self(), Session}}, lease(Id, Owner, State)};
        Error ->
            {reply, Error, Before}
    end;
handle_call({why_lost, Id}, _, #{session := #{id := Id}} = State) ->
    #{ends := [{Id, Error} | _]} = Next = await_end(lost, State),
    {reply, Error, Next, 0};
handle_call({why_lost, Id}, _, #{ends := Ends} = State) ->
    {reply, proplists:get_value(Id, Ends, lost("the worker's node was lost", #{})), State, 0};
handle_call({kill, Id}, _, #{session := #{id := Id, link := Link}} = State) ->
    case Link of
        {peer, _, OsPid, _} -> opencl_peer:kill(OsPid);
        {node, _} -> opencl_link:cast(Link, erlang, halt, [137, [{flush, false}]])
    end,
    {reply, ok, await_end(timeout, State), 0};
handle_call(_, _, State) ->
    {reply, ok, State}.

-spec handle_cast(term(), state()) -> {noreply, state()}.
handle_cast({finish, Id}, #{leases := Leases} = State) when is_map_key(Id, Leases) ->
    demonitor(map_get(Id, Leases), [flush]),
    {noreply, State#{leases := maps:remove(Id, Leases)}};
handle_cast({cancel, Id}, #{leases := Leases, session := #{link := Link, table := Table}} = State)
  when is_map_key(Id, Leases) ->
    opencl_link:cast(Link, opencl_host, cancel, [Table, Id]),
    handle_cast({finish, Id}, State);
handle_cast({give, Id, Owner}, #{leases := Leases} = State) when is_map_key(Id, Leases) ->
    demonitor(map_get(Id, Leases), [flush]),
    {noreply, lease(Id, Owner, State)};
handle_cast({shipped, Id, New}, #{session := #{id := Id, versions := Versions} = Session} = State) ->
    {noreply, State#{session := Session#{versions := maps:merge(Versions, New)}}};
handle_cast(_, State) ->
    {noreply, State}.

%% A node that cannot be restarted now is tried again by the next call.
-spec handle_info(term(), state()) -> {noreply, state()} | {noreply, state(), 0}.
handle_info(timeout, State) ->
    {noreply, case connect(State) of {ok, Restarted} -> Restarted; _ -> State end};
handle_info({{owner_down, Id}, _, _, _, _}, State) ->
    handle_cast({cancel, Id}, State);
handle_info({exit_status, Peer, Status}, #{session := #{watch := Peer}} = State) ->
    {noreply, State#{status := Status}};
handle_info({'EXIT', Peer, _}, #{session := #{watch := Peer}} = State) ->
    {noreply, ended(lost, State), 0};
handle_info({'DOWN', Monitor, _, _, _}, #{session := #{watch := Monitor}} = State) ->
    {noreply, ended(lost, State)};
handle_info(_, State) ->
    {noreply, State}.

-spec lease(pos_integer(), pid(), state()) -> state().
lease(Id, Owner, #{leases := Leases} = State) ->
    State#{leases := Leases#{Id => monitor(process, Owner, [{tag, {owner_down, Id}}])}}.

-spec await_end(cause(), state()) -> state().
await_end(Cause, #{session := #{watch := Watch}} = State) ->
    receive
        {exit_status, Watch, Status} -> await_end(Cause, State#{status := Status});
        {'EXIT', Watch, _} -> ended(Cause, State);
        {'DOWN', Watch, _, _, _} -> ended(Cause, State)
    after ?EXIT_MS ->
        %% Its callers must not be left waiting.
        _ = case State of
            #{session := #{link := {node, Node}}} -> erlang:disconnect_node(Node);
            _ -> exit(Watch, kill)
        end,
        ended(Cause, State)
    end.

-spec ended(cause(), state()) -> state().
ended(Cause, #{session := #{id := Id, link := Link}, status := Status, leases := Leases, ends := Ends} = State) ->
    maps:foreach(fun(_, Monitor) -> demonitor(Monitor) end, Leases),
    Seen = case {Link, Status} of
        {{node, Node}, _} ->
            lost(io_lib:format("the connection to the worker's node ~tw was lost", [Node]), #{});
        {{peer, _, OsPid, _}, unknown} ->
            opencl_peer:kill(OsPid),
            lost("the connection to the worker's node broke", #{});
        _ ->
            lost(["the worker's node exited with status ", integer_to_list(Status), hint(Status)], #{status => Status})
    end,
    Error = case Cause of
        timeout -> Seen#{message := <<"the worker's node was killed, because another call to it timed out">>};
        shutdown -> Seen#{message := <<"the worker was stopped">>};
        lost -> Seen
    end,
    report(Cause, Error, State),
    State#{session := none, status := unknown, leases := #{},
           ends := lists:sublist([{Id, Error} | Ends], ?REMEMBERED_ENDS)}.

-spec report(cause(), opencl:error(), state()) -> ok.
report(Cause, #{message := Message} = Error, #{options := #{name := Name}, leases := Leases}) ->
    Worker = if Name =:= undefined -> self(); true -> Name end,
    Cause =:= shutdown orelse
        ?LOG(if Cause =:= lost -> error; true -> warning end, "OpenCL worker ~0tp: ~ts. Jobs and kept values lost: ~b",
             [Worker, Message, map_size(Leases)]),
    opencl_telemetry:event([worker, exit], #{system_time => erlang:system_time(), lost => map_size(Leases)},
                           #{worker => Worker, cause => Cause, status => maps:get(status, Error, undefined),
                             message => Message}).

-spec lost(unicode:chardata(), map()) -> opencl:error().
lost(Message, Fields) -> Fields#{reason => worker_lost, message => unicode:characters_to_binary(Message)}.

%% A signal's number is added to 128.
-spec hint(integer()) -> string().
hint(139) -> ", a segmentation fault, as from a kernel that leaves its arrays";
hint(135) -> ", a bus error, as from a kernel that leaves its arrays";
hint(137) -> ", killed";
hint(134) -> ", aborted";
hint(_) -> "".

-spec terminate(term(), state()) -> ok.
terminate(_, #{session := #{link := {peer, _, OsPid, _}}, status := unknown} = State) ->
    opencl_peer:kill(OsPid),
    _ = await_end(shutdown, State),
    ok;
terminate(_, _) ->
    ok.
