%% @doc Runs OpenCL work in another node, which a crashing or endless kernel takes down in place of this one. See
%% docs/workers.md.
%%
%% A worker contains faults, and is no sandbox for untrusted code. Functions from the shell run as they are, and
%% compiled modules are sent to a node that lacks them.
%%
%% The examples of this module use this worker:
%%
%% ```
%% {ok, Worker} = opencl_worker:start_link(),
%% opencl_worker:run(Worker, fun() -> opencl_array:to_list(opencl_array:iota(3, s32)) end).
%% %=> {ok, [0, 1, 2]}
%% '''
-module(opencl_worker).

-export([start_link/0, start_link/1, child_spec/1, stop/1]).
-export([run/2, run/3, run/4, keep/2, keep/3, keep/4, release/1, map/3, map/4, fold/6]).
-export_type([t/0, ref/0, pool/0, inputs/0]).

-type t() :: gen_server:server_ref().
%% A worker's pid, or the `name' that it was started with.

-type ref() :: #{worker := pid(), id := pos_integer(), atom() => term()}.
%% Stands for a value on a worker's node. See {@link keep/4}.

-type pool() :: [t()] | term().
%% A list of workers, or the name of a `group' that workers have joined on any connected node.

-type inputs() :: maybe_improper_list(term(), fun(() -> inputs()) | []) | fun(() -> inputs()).
%% The inputs of a pool, as a list. A function, in place of the list or of its tail, gives the rest when they are
%% needed.

%% @equiv start_link(#{})
-spec start_link() -> opencl:result(pid()).
start_link() -> start_link(#{}).

%% @doc Starts a worker with a node of its own, which opens no port and is restarted whenever it is lost.
%%
%% Options:
%% <ul>
%% <li>`env': variables for that node, as a map or pairs of strings. `OPENCL_DEVICE' or `OCL_ICD_VENDORS' can give it
%%   another device, and `false' unsets one.</li>
%% <li>`flags': a list of arguments for its `erl'.</li>
%% <li>`node': a connected node to use instead, which has the application `cl' on its code path.</li>
%% <li>`name': an atom, `{global, Name}' or `{via, Module, Name}'.</li>
%% <li>`group': the pool that it joins, for {@link map/4}.</li>
%% </ul>
%%
%% ```
%% {ok, Own} = opencl_worker:start_link(#{env => #{"ROLE" => "render"}}),
%% opencl_worker:run(Own, fun os:getenv/1, ["ROLE"]).
%% %=> {ok, "render"}
%% '''
-spec start_link(opencl:options()) -> opencl:result(pid()).
start_link(Options) -> opencl_worker_server:start_link(Options).

%% @doc Returns the specification of a worker as a supervisor's child, with the options of {@link start_link/1}. Its id
%% is its `name', if it has one. The worker outlives its node, so a crashing kernel costs the supervisor no restart.
%%
%% ```
%% opencl_worker:child_spec(#{name => gpu}).
%% %=> #{id := gpu, start := {opencl_worker, start_link, [#{name := gpu}]}}
%% '''
-spec child_spec(opencl:options()) -> supervisor:child_spec().
child_spec(Options) ->
    Id = case Options of
        #{name := Name} -> Name;
        _ when length(Options) >= 0 -> proplists:get_value(name, Options, ?MODULE);
        _ -> ?MODULE
    end,
    #{id => Id, start => {?MODULE, start_link, [Options]}, shutdown => 10000, modules => [opencl_worker_server]}.

%% @doc Stops a worker that has no supervisor, and waits for its own node to end. Stopping again does nothing.
%%
%% ```
%% {ok, Own} = opencl_worker:start_link(),
%% ok = opencl_worker:stop(Own),
%% opencl_worker:run(Own, fun erlang:node/0).
%% %=> {error, #{reason := worker_unavailable}}
%% '''
-spec stop(t()) -> ok.
stop(Worker) -> try gen_server:stop(Worker) catch exit:noproc -> ok end.

%% @equiv run(Worker, Fun, [])
-spec run(t(), fun(() -> term())) -> opencl:result(term()).
run(Worker, Fun) -> run(Worker, Fun, []).

%% @equiv run(Worker, Fun, Arguments, #{})
-spec run(t(), function(), [term()]) -> opencl:result(term()).
run(Worker, Fun, Arguments) -> run(Worker, Fun, Arguments, #{}).

%% @doc Calls `Fun' on the worker's node, and returns its result, which cannot have arrays or other handles. References
%% among the arguments become their values.
%%
%% Options:
%% <ul>
%% <li>`timeout': how many milliseconds to wait before the error `timeout', by default `infinity'.</li>
%% <li>`on_timeout': `cancel', the default, stops the function but not its kernels. `kill' kills the node too.</li>
%% </ul>
%%
%% An OpenCL error that `Fun' raises is returned as it is. Other reasons are:
%% <ul>
%% <li>`raised': it raised something else, which is in `cause'.</li>
%% <li>`worker_lost': the node crashed, with the exit `status' if it was the worker's own.</li>
%% <li>`stale_reference': a reference is from before such a crash.</li>
%% <li>`worker_unavailable': the worker or its node is not there.</li>
%% <li>`missing_code': the node lacks the function's module, and it could not be sent.</li>
%% </ul>
%%
%% ```
%% Count = fun(N) -> opencl_array:to_list(opencl_array:iota(N, s32)) end,
%% opencl_worker:run(Worker, Count, [4], #{timeout => 60000, on_timeout => kill}).
%% %=> {ok, [0, 1, 2, 3]}
%% '''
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

%% @doc Calls `Fun' on the worker's node and leaves the result there, so it may have arrays and other handles. It
%% returns a reference to pass among the arguments of later calls.
%%
%% It takes the options of {@link run/4}, and `owner', by default the caller. The value is freed when that process
%% exits, or by {@link release/1}.
%%
%% ```
%% {ok, X} = opencl_worker:keep(Worker, fun opencl_array:from_list/2, [[1, 2, 3], s32]),
%% opencl_worker:run(Worker, fun opencl_array:at/2, [X, -1]).
%% %=> {ok, 3}
%% '''
-spec keep(t(), function(), [term()], opencl:options()) -> opencl:result(ref()).
keep(Worker, Fun, Arguments, Options) ->
    opencl_options:with(Options, (opencl_job:defaults())#{owner => self()}, fun(Given) ->
        result(opencl_job:run(Worker, keep, Fun, Arguments, Given))
    end).

-spec result(opencl:result(Value) | {unstarted, opencl:error()}) -> opencl:result(Value).
result({unstarted, Error}) -> {error, Error};
result(Result) -> Result.

%% @doc Frees a value that {@link keep/4} left on a worker. Releasing again does nothing.
%%
%% ```
%% {ok, X} = opencl_worker:keep(Worker, fun opencl_array:zeros/2, [1024, f32]),
%% ok = opencl_worker:release(X),
%% opencl_worker:run(Worker, fun opencl_array:size/1, [X]).
%% %=> {error, #{reason := released}}
%% '''
-spec release(ref()) -> opencl:result().
release(Ref) -> opencl_job:release(Ref).

%% @equiv map(Pool, Inputs, Fun, #{})
-spec map(pool(), inputs(), fun((term()) -> term())) -> opencl:result([opencl:result(term())]).
map(Pool, Inputs, Fun) -> map(Pool, Inputs, Fun, #{}).

%% @doc Calls `Fun' with each input on one of a pool's workers, and returns what {@link run/4} would for each, in order.
%% Inputs are taken only as workers become free.
%%
%% It takes the options of {@link run/4}, for each input, and also:
%% <ul>
%% <li>`concurrency': how many inputs each worker has at once, by default 1.</li>
%% <li>`retries': how often an input is run again after its worker was lost, by default 0. It may have run in part
%%   before.</li>
%% </ul>
%%
%% ```
%% opencl_worker:map([Worker], [1, 2], fun(N) -> opencl_array:to_list(opencl_array:iota(N, s32)) end).
%% %=> {ok, [{ok, [0]}, {ok, [0, 1]}]}
%% '''
-spec map(pool(), inputs(), fun((term()) -> term()), opencl:options()) -> opencl:result([opencl:result(term())]).
map(Pool, Inputs, Fun, Options) ->
    case fold(Pool, Inputs, Fun, fun(Result, Results) -> [Result | Results] end, [], Options) of
        {ok, Results} -> {ok, lists:reverse(Results)};
        Error -> Error
    end.

%% @doc Runs inputs on a pool as {@link map/4} does, but combines each result as it is due, and so holds only a few at a
%% time. `Combine' runs in the caller, in the order of the inputs.
%%
%% ```
%% Last = fun(N) -> opencl_array:at(opencl_array:iota(N, s32), -1) end,
%% opencl_worker:fold([Worker], [2, 3, 4], Last, fun({ok, N}, Sum) -> Sum + N end, 0, #{}).
%% %=> {ok, 6}
%% '''
-spec fold(pool(), inputs(), fun((term()) -> term()), fun((opencl:result(term()), Acc) -> Acc), Acc,
           opencl:options()) -> opencl:result(Acc).
fold(Pool, Inputs, Fun, Combine, Acc, Options) ->
    opencl_error:catching(fun() ->
        is_function(Combine, 2) orelse opencl_error:invalid("the combining function", "one of two arguments", Combine),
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
