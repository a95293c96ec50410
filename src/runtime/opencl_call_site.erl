%% @private
%% Finds the line of the user's program that a call comes from.
-module(opencl_call_site).

-export([find/0, with_deep_stacks/1]).
-export_type([t/0]).

-type t() :: {File :: binary(), Line :: non_neg_integer()}.

%% The most that the VM allows. Its default of 8 frames ends inside this library.
-define(DEPTH, 64).
-define(LIBRARIES, [cl, cl_nx, nx, axon, polaris, scholar, bumblebee, telemetry, kernel, stdlib, elixir, iex, mix,
                    ex_unit]).

%% The latest frame that is not a library's. Evaluated code has none.
-spec find() -> t() | undefined.
find() ->
    {current_stacktrace, Frames} = process_info(self(), current_stacktrace),
    first(Frames).

-spec first(erlang:stacktrace()) -> t() | undefined.
%% What lies beyond evaluated code is the shell or the notebook.
first([{Module, Function, _, _} | _]) when Module =:= erl_eval; Module =:= elixir, Function =:= eval_forms ->
    undefined;
first([{Module, _, _, [{file, File}, {line, Line} | _]} | Older]) ->
    case opencl_cache:fetch({?MODULE, Module}, fun() -> is_library(Module) end) of
        true -> first(Older);
        false -> {unicode:characters_to_binary(File), Line}
    end;
first([_ | Older]) -> first(Older);
first([]) -> undefined.

-spec is_library(module()) -> boolean().
is_library(Module) ->
    case application:get_application(Module) of
        {ok, Application} -> lists:member(Application, ?LIBRARIES);
        undefined -> lists:member(Module, erlang:pre_loaded())
    end.

%% The depth of stack traces is the whole node's, so one process keeps it raised until the last who needs it is done.
-spec with_deep_stacks(fun(() -> Value)) -> Value.
with_deep_stacks(Fun) ->
    {Keeper, Hold} = hold(),
    try Fun() after ask(Keeper, {release, Hold}) end.

-spec hold() -> {pid(), reference()}.
hold() ->
    Keeper = case whereis(?MODULE) of undefined -> spawn(fun keeper/0); Running -> Running end,
    case ask(Keeper, hold) of
        gone -> hold();
        Hold -> {Keeper, Hold}
    end.

%% A keeper is gone if it has just restored the depth, or if another took the name first.
-spec ask(pid(), hold | {release, reference()}) -> reference() | ok | gone.
ask(Keeper, Request) ->
    Alias = monitor(process, Keeper, [{alias, reply_demonitor}]),
    Keeper ! {Request, self(), Alias},
    receive
        {Alias, Answer} -> Answer;
        {'DOWN', Alias, _, _, _} -> gone
    end.

-spec keeper() -> term().
keeper() ->
    opencl_server:leave_application(),
    try register(?MODULE, self()) of
        true ->
            Usual = erlang:system_flag(backtrace_depth, ?DEPTH),
            keep(0),
            erlang:system_flag(backtrace_depth, Usual)
    catch
        error:badarg -> taken
    end.

%% The last release gets no answer, so its caller goes on once the depth is back.
-spec keep(non_neg_integer()) -> ok.
keep(Holds) ->
    receive
        {hold, Caller, Alias} -> Alias ! {Alias, monitor(process, Caller)}, keep(Holds + 1);
        {{release, Hold}, _, Alias} when Holds > 1 -> demonitor(Hold, [flush]), Alias ! {Alias, ok}, keep(Holds - 1);
        {'DOWN', _, _, _, _} when Holds > 1 -> keep(Holds - 1);
        _ -> ok
    %% Its first caller may be killed before it asks.
    after if Holds =:= 0 -> 1000; true -> infinity end ->
        ok
    end.
