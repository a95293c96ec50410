%% @private
%% Spreads inputs over workers, and gives their results in order. It runs in the process that feeds it.
-module(opencl_worker_pool).

-export([new/3, push/2, drain/1, close/1]).
-export_type([t/0]).

-type job() :: {Index :: non_neg_integer(), Input :: term(), Retries :: non_neg_integer()}.
%% `idle' has a worker once for each further input that it may take.
-opaque t() :: #{function := fun((term()) -> term()), options := map(), window := pos_integer(),
                 idle := [term()], waiting := [job()], running := #{reference() => {pid(), term(), job()}},
                 done := #{non_neg_integer() => opencl:result(term())}, taken := non_neg_integer(),
                 given := non_neg_integer(), last_error := opencl:error() | none}.

%% So that one slow input does not at once leave the other workers idle.
-define(AHEAD, 4).

-spec new(term(), term(), term()) -> t().
new(Pool, Fun, Options) ->
    #{concurrency := Each, retries := Retries} = Given =
        opencl_options:parse(Options, (opencl_job:defaults())#{concurrency => 1, retries => 0}),
    opencl_job:check(Given),
    is_function(Fun, 1) orelse opencl_error:invalid("the function", "a function of one argument", Fun,
                                                 "it follows the inputs"),
    is_integer(Each) andalso Each > 0 andalso Each =< 1024 orelse
        opencl_error:invalid({term, concurrency}, "1 to 1024", Each),
    is_integer(Retries) andalso Retries >= 0 orelse opencl_error:invalid({term, retries}, "a count", Retries),
    Workers = if length(Pool) >= 0 -> Pool; true -> opencl_worker_server:members(Pool) end,
    Workers =:= [] andalso opencl_error:fail(
        worker_unavailable, "the pool has no workers: it must be a list of them or their group's name, got ~p", [Pool]),
    Idle = lists:append(lists:duplicate(Each, Workers)),
    #{function => Fun, options => Given, window => ?AHEAD * length(Idle), idle => Idle, waiting => [], running => #{},
      done => #{}, taken => 0, given => 0, last_error => none}.

%% Takes an input, and waits until a worker has it and there is room for another. It gives the results that are due.
-spec push(t(), term()) -> {[opencl:result(term())], t()}.
push(#{taken := Index, options := #{retries := Retries}, window := Window} = Pool, Input) ->
    HasRoom = fun(#{waiting := Waiting, given := Given}) -> Waiting =:= [] andalso Index + 1 - Given < Window end,
    advance(dispatch(Pool#{taken := Index + 1, waiting := [{Index, Input, Retries}]}), HasRoom, []).

%% Gives the next results after the last input, and none once all have been given.
-spec drain(t()) -> {[opencl:result(term())], t()}.
drain(#{given := Before, taken := Taken} = Pool) ->
    advance(Pool, fun(#{given := Given}) -> Given > Before orelse Given =:= Taken end, []).

%% Stops what is still running, and leaves no message behind.
-spec close(t()) -> ok.
close(#{running := Running}) ->
    maps:foreach(fun(Monitor, {Pid, _, _}) -> demonitor(Monitor, [flush]), exit(Pid, kill) end, Running).

-spec advance(t(), fun((t()) -> boolean()), [opencl:result(term())]) -> {[opencl:result(term())], t()}.
advance(#{done := Done, given := Next} = Pool, IsEnough, Due) when is_map_key(Next, Done) ->
    advance(Pool#{done := maps:remove(Next, Done), given := Next + 1}, IsEnough, [map_get(Next, Done) | Due]);
advance(#{running := Running} = Pool, IsEnough, Due) ->
    Patience = case IsEnough(Pool) of true -> 0; false -> infinity end,
    receive
        {'DOWN', Monitor, _, _, Exit} when is_map_key(Monitor, Running) ->
            {{_, Worker, Job}, Others} = maps:take(Monitor, Running),
            advance(dispatch(settle(Pool#{running := Others}, Worker, Job, result(Exit))), IsEnough, Due)
    after Patience ->
        {lists:reverse(Due), Pool}
    end.

-spec result(term()) -> opencl:result(term()) | {unstarted, opencl:error()}.
result({?MODULE, Result}) -> Result;
result(Other) -> exit(Other).

-spec settle(t(), term(), job(), opencl:result(term()) | {unstarted, opencl:error()}) -> t().
settle(#{waiting := Waiting} = Pool, _, Job, {unstarted, Error}) ->
    %% The input has not run, so this is no retry. The worker gets no more.
    Pool#{waiting := lists:keymerge(1, [Job], Waiting), last_error := Error};
settle(#{waiting := Waiting, idle := Idle} = Pool, Worker, {Index, Input, Retries}, {error, #{reason := worker_lost}})
  when Retries > 0 ->
    Pool#{waiting := lists:keymerge(1, [{Index, Input, Retries - 1}], Waiting), idle := Idle ++ [Worker]};
settle(#{done := Done, idle := Idle} = Pool, Worker, {Index, _, _}, Result) ->
    Pool#{done := Done#{Index => Result}, idle := Idle ++ [Worker]}.

%% A job gives its result as the reason of its exit.
-dialyzer({no_return, dispatch/1}).
-spec dispatch(t()) -> t().
dispatch(#{waiting := [{_, Input, _} = Job | Waiting], idle := [Worker | Idle], running := Running, function := Fun,
           options := Options} = Pool) ->
    Feeder = self(),
    {Pid, Monitor} = spawn_monitor(fun() -> work(Feeder, Worker, Fun, Input, Options) end),
    dispatch(Pool#{waiting := Waiting, idle := Idle, running := Running#{Monitor => {Pid, Worker, Job}}});
dispatch(#{waiting := [{Index, _, _} | Waiting], running := Running, done := Done, last_error := Error} = Pool)
  when map_size(Running) =:= 0 ->
    dispatch(Pool#{waiting := Waiting, done := Done#{Index => {error, Error}}});
dispatch(Pool) ->
    Pool.

%% The job ends with this process, which ends with its feeder.
-spec work(pid(), term(), fun((term()) -> term()), term(), map()) -> no_return().
work(Feeder, Worker, Fun, Input, Options) ->
    Self = self(),
    _ = spawn(fun() ->
        _ = [monitor(process, Pid) || Pid <- [Feeder, Self]],
        receive {'DOWN', _, _, _, _} -> exit(Self, kill) end
    end),
    Run = fun() -> opencl_job:run(Worker, give, Fun, [Input], Options#{owner => Self}) end,
    exit({?MODULE, opencl_error:catching(Run)}).
