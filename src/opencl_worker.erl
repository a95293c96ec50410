%% @doc Workers: OpenCL in another node, which a crashing or endless kernel takes down in place of this one.
%% See docs/workers.md.
%%
%% A worker contains faults, and is no sandbox for untrusted code.
-module(opencl_worker).

-export([start_link/0, start_link/1, child_spec/1, stop/1]).
-export([run/2, run/3, run/4, keep/2, keep/3, keep/4, release/1, map/3, map/4, fold/6]).
-export_type([t/0, ref/0, pool/0, inputs/0]).

-type t() :: gen_server:server_ref().
%% Stands for a value on a worker's node.
-type ref() :: #{worker := pid(), id := pos_integer(), atom() => term()}.
%% A list of workers, or the name of a group.
-type pool() :: [t()] | term().
%% A function gives the rest of the inputs when they are needed.
-type inputs() :: maybe_improper_list(term(), fun(() -> inputs()) | []) | fun(() -> inputs()).

%% @equiv start_link(#{})
-spec start_link() -> opencl:result(pid()).
start_link() -> start_link(#{}).

%% @doc Starts a worker with a node of its own, which opens no port and is restarted whenever it is lost.
%%
%% Options: `env', variables for that node, and `flags' for its `erl'; or `node', a connected node to use instead;
%% `name', as for a gen_server; and `group', the pool that it joins.
-spec start_link(opencl:options()) -> opencl:result(pid()).
start_link(Options) -> opencl_worker_server:start_link(Options).

%% @doc A supervisor's child with the options of start_link/1. Its id is its `name', if it has one.
-spec child_spec(opencl:options()) -> supervisor:child_spec().
child_spec(Options) ->
    Id = case Options of
        #{name := Name} -> Name;
        _ when length(Options) >= 0 -> proplists:get_value(name, Options, ?MODULE);
        _ -> ?MODULE
    end,
    #{id => Id, start => {?MODULE, start_link, [Options]}, shutdown => 10000, modules => [opencl_worker_server]}.

%% @doc Stops a worker that has no supervisor, and waits for its own node to end. Stopping again does nothing.
-spec stop(t()) -> ok.
stop(Worker) -> try gen_server:stop(Worker) catch exit:noproc -> ok end.

%% @equiv run(Worker, Fun, [])
-spec run(t(), fun(() -> term())) -> opencl:result(term()).
run(Worker, Fun) -> run(Worker, Fun, []).

%% @equiv run(Worker, Fun, Arguments, #{})
-spec run(t(), function(), [term()]) -> opencl:result(term()).
run(Worker, Fun, Arguments) -> run(Worker, Fun, Arguments, #{}).

%% @doc Calls `Fun' on the worker's node, and gives its result. References among the arguments become their values.
%%
%% Options: `timeout'; and `on_timeout', which is `cancel' to stop the function, or `kill' to kill the node too.
-spec run(t(), function(), [term()], opencl:options()) -> opencl:result(term()).
run(Worker, Fun, Arguments, Options) ->
    opencl_options:with(Options, opencl_job:defaults(), fun(Given) ->
        result(opencl_job:run(Worker, give, Fun, Arguments, Given#{owner => self()}))
    end).

%% @equiv keep(Worker, Fun, [])
-spec keep(t(), fun(() -> term())) -> opencl:result(ref()).
keep(Worker, Fun) -> keep(Worker, Fun, []).

%% @equiv keep(Worker, Fun, Arguments, #{})
-spec keep(t(), function(), [term()]) -> opencl:result(ref()).
keep(Worker, Fun, Arguments) -> keep(Worker, Fun, Arguments, #{}).

%% @doc Like run/4, but the result stays on the worker, so it may have arrays and other handles. It is freed by
%% release/1, or when the option `owner', by default the caller, exits.
-spec keep(t(), function(), [term()], opencl:options()) -> opencl:result(ref()).
keep(Worker, Fun, Arguments, Options) ->
    opencl_options:with(Options, (opencl_job:defaults())#{owner => self()}, fun(Given) ->
        result(opencl_job:run(Worker, keep, Fun, Arguments, Given))
    end).

-spec result(opencl:result(Value) | {unstarted, opencl:error()}) -> opencl:result(Value).
result({unstarted, Error}) -> {error, Error};
result(Result) -> Result.

%% @doc Frees a kept value. Releasing again does nothing.
-spec release(ref()) -> opencl:result().
release(Ref) -> opencl_job:release(Ref).

%% @equiv map(Pool, Inputs, Fun, #{})
-spec map(pool(), inputs(), fun((term()) -> term())) -> opencl:result([opencl:result(term())]).
map(Pool, Inputs, Fun) -> map(Pool, Inputs, Fun, #{}).

%% @doc Calls `Fun' with each input on one of the pool's workers, and gives what run/4 would for each, in order.
%%
%% It takes the options of run/4; `concurrency' (1), how many inputs each worker has at once; and `retries' (0), how
%% often an input is run again after its worker was lost.
-spec map(pool(), inputs(), fun((term()) -> term()), opencl:options()) -> opencl:result([opencl:result(term())]).
map(Pool, Inputs, Fun, Options) ->
    case fold(Pool, Inputs, Fun, fun(Result, Results) -> [Result | Results] end, [], Options) of
        {ok, Results} -> {ok, lists:reverse(Results)};
        Error -> Error
    end.

%% @doc Like map/4, but combines each result as it is due, and so holds only a few at a time.
-spec fold(pool(), inputs(), fun((term()) -> term()), fun((opencl:result(term()), Acc) -> Acc), Acc,
           opencl:options()) -> opencl:result(Acc).
fold(Pool, Inputs, Fun, Combine, Acc, Options) ->
    opencl_error:catching(fun() ->
        is_function(Combine, 2) orelse
            opencl_error:invalid("the combining function", "a function of two arguments", Combine),
        {ok, feed(opencl_worker_pool:new(Pool, Fun, Options), Inputs, Combine, Acc)}
    end).

-spec feed(opencl_worker_pool:t(), term(), fun((opencl:result(term()), Acc) -> Acc), Acc) -> Acc.
feed(Pool, Inputs, Combine, Acc) ->
    Step = fun(Results, Next, Rest) ->
        feed(Next, Rest, Combine, closing_on_error(Next, fun() -> lists:foldl(Combine, Acc, Results) end))
    end,
    case closing_on_error(Pool, fun() -> force(Inputs) end) of
        [Input | Rest] -> {Results, Next} = opencl_worker_pool:push(Pool, Input), Step(Results, Next, Rest);
        [] -> case opencl_worker_pool:drain(Pool) of {[], _} -> Acc; {Results, Next} -> Step(Results, Next, []) end
    end.

-spec force(term()) -> maybe_improper_list().
force(Lazy) when is_function(Lazy, 0) -> force(Lazy());
force(List) when is_list(List) -> List;
force(Other) -> opencl_error:invalid("the inputs", "a list, or a function that gives one", Other).

-spec closing_on_error(opencl_worker_pool:t(), fun(() -> Value)) -> Value.
closing_on_error(Pool, Fun) ->
    try Fun() catch Class:Reason:Stack -> opencl_worker_pool:close(Pool), erlang:raise(Class, Reason, Stack) end.
