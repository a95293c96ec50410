%% @private
%% The node's bounded cache of compiled code, and the lock that makes concurrent callers compile once.
%%
%% A hit is one ETS lookup. On a miss the caller computes, in its own process, while others who want the same key wait.
%% The server owns the table, grants the locks and evicts. The application supervises it, and where the application
%% is not running, the first miss starts it.
-module(opencl_cache).
-behaviour(gen_server).

-export([fetch/2, once/3]).
-export([init/1, handle_call/3, handle_cast/2, handle_info/2]).

-define(MAX_ENTRIES, 4096).
-define(MAX_BYTES, 32 bsl 20).

%% A row of the table is `{Key, Value, IsUsed}'. `order' has the keys and their sizes, next to be evicted first.
-type state() :: #{order := queue:queue({term(), pos_integer()}), bytes := non_neg_integer(),
                   locks := #{term() => {Holder :: reference(), Waiters :: [gen_server:from()]}}}.
%% What those who waited for a lock are to do.
-type outcome() :: retry | {throw, term()}.

%% The cached value, computed if need be. It must hold no handle, which the cache would keep alive.
-spec fetch(term(), fun(() -> Value)) -> Value.
fetch(Key, Compute) ->
    case lookup(Key) of
        {ok, Value} -> Value;
        miss -> once({?MODULE, Key}, fun() -> lookup(Key) end, fun() -> store(Key, Compute()) end)
    end.

-spec lookup(term()) -> {ok, term()} | miss.
lookup(Key) ->
    try
        case ets:lookup(?MODULE, Key) of
            [{_, Value, true}] -> {ok, Value};
            [{_, Value, false}] -> _ = ets:update_element(?MODULE, Key, {3, true}), {ok, Value};
            [] -> miss
        end
    catch
        %% There is no table while the server is not running.
        error:badarg -> miss
    end.

-spec store(term(), Value) -> Value.
store(Key, Value) ->
    gen_server:cast(?MODULE, {store, Key, Value, erlang:external_size({Key, Value})}),
    Value.

%% Fills a miss in any store: `Compute' must put its value where `Lookup' finds it. One process at a time computes
%% for a key. A throw is an error in what was asked for, so those who waited throw it too. If the process raises or
%% dies instead, one of them takes over.
-spec once(term(), fun(() -> {ok, Value} | miss), fun(() -> Value)) -> Value.
once(Key, Lookup, Compute) ->
    case lock(Key) of
        {locked, Lock} ->
            %% Another process may have finished between the caller's miss and its getting the lock.
            holding(Lock, fun() -> found_or(Lookup, Compute) end);
        retry ->
            found_or(Lookup, fun() -> once(Key, Lookup, Compute) end);
        {throw, Thrown} ->
            throw(Thrown)
    end.

-spec found_or(fun(() -> {ok, Value} | miss), fun(() -> Value)) -> Value.
found_or(Lookup, Otherwise) ->
    case Lookup() of
        {ok, Value} -> Value;
        miss -> Otherwise()
    end.

-spec holding({term(), reference()}, fun(() -> Value)) -> Value.
holding(Lock, Fun) ->
    try Fun() of
        Value -> unlock(Lock, retry), Value
    catch Class:Reason:Stack ->
        unlock(Lock, if Class =:= throw -> {throw, Reason}; true -> retry end),
        erlang:raise(Class, Reason, Stack)
    end.

-spec lock(term()) -> {locked, {term(), reference()}} | outcome().
lock(Key) ->
    try
        gen_server:call(?MODULE, {lock, Key}, infinity)
    catch
        exit:{noproc, _} -> opencl_server:start(?MODULE), retry;
        exit:{_, {gen_server, call, _}} -> retry
    end.

-spec unlock({term(), reference()}, outcome()) -> ok.
unlock(Lock, Outcome) ->
    gen_server:cast(?MODULE, {unlock, Lock, Outcome}).

%%% The server

-spec init(supervised | unsupervised) -> {ok, state()}.
init(How) ->
    How =:= unsupervised andalso opencl_server:leave_application(),
    ?MODULE = ets:new(?MODULE, [named_table, public, {read_concurrency, true}]),
    {ok, #{order => queue:new(), bytes => 0, locks => #{}}}.

-spec handle_call({lock, term()}, gen_server:from(), state()) -> {reply, term(), state()} | {noreply, state()}.
handle_call({lock, Key}, {Caller, _} = From, #{locks := Locks} = State) ->
    case Locks of
        #{Key := {Holder, Waiters}} ->
            {noreply, State#{locks := Locks#{Key := {Holder, [From | Waiters]}}}};
        #{} ->
            Holder = monitor(process, Caller, [{tag, {died, Key}}]),
            {reply, {locked, {Key, Holder}}, State#{locks := Locks#{Key => {Holder, []}}}}
    end.

-spec handle_cast(term(), state()) -> {noreply, state()}.
handle_cast({store, Key, Value, Size}, State) ->
    case ets:member(?MODULE, Key) of
        true ->
            {noreply, State};
        false ->
            #{order := Order, bytes := Bytes} = Smaller = make_room(Size, State, ?MAX_ENTRIES),
            true = ets:insert(?MODULE, {Key, Value, false}),
            {noreply, Smaller#{order := queue:in({Key, Size}, Order), bytes := Bytes + Size}}
    end;
handle_cast({unlock, Lock, Outcome}, State) ->
    {noreply, release(Lock, Outcome, State)}.

-spec handle_info(term(), state()) -> {noreply, state()}.
handle_info({{died, Key}, Holder, process, _, _}, State) -> {noreply, release({Key, Holder}, retry, State)};
handle_info(_, State) -> {noreply, State}.

%% A lock that this server does not know was granted before a restart.
-spec release({term(), reference()}, outcome(), state()) -> state().
release({Key, Holder}, Outcome, #{locks := Locks} = State) ->
    case maps:take(Key, Locks) of
        {{Holder, Waiters}, Others} ->
            demonitor(Holder),
            _ = [gen_server:reply(Waiter, Outcome) || Waiter <- lists:reverse(Waiters)],
            State#{locks := Others};
        _ ->
            State
    end.

%% Second-chance eviction, so that most hits write nothing: the oldest entry goes, unless it has been used since its
%% last turn. `Chances' ends the search even if readers keep marking every entry. An entry that is larger than the
%% whole cache is kept alone.
-spec make_room(pos_integer(), state(), non_neg_integer()) -> state().
make_room(Needed, #{order := Order, bytes := Bytes} = State, Chances) ->
    case (ets:info(?MODULE, size) >= ?MAX_ENTRIES orelse Bytes + Needed > ?MAX_BYTES) andalso queue:out(Order) of
        {{value, {Key, Size} = Oldest}, Rest} ->
            case Chances > 0 andalso ets:lookup_element(?MODULE, Key, 3) of
                true ->
                    true = ets:update_element(?MODULE, Key, {3, false}),
                    make_room(Needed, State#{order := queue:in(Oldest, Rest)}, Chances - 1);
                false ->
                    true = ets:delete(?MODULE, Key),
                    make_room(Needed, State#{order := Rest, bytes := Bytes - Size}, Chances)
            end;
        _ ->
            State
    end.
