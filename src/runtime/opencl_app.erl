%% @private
%% The application and its supervisor. The library also works when the application has not been started.
-module(opencl_app).
-behaviour(application).
-behaviour(supervisor).

-export([start/2, stop/1, init/1]).

-spec start(application:start_type(), term()) -> {ok, pid()} | {error, term()}.
start(_, _) ->
    case supervisor:start_link({local, opencl_supervisor}, ?MODULE, []) of
        {ok, Supervisor} -> {ok, Supervisor};
        Failure -> {error, Failure}
    end.

-spec stop(term()) -> ok.
stop(_) -> ok.

%% Losing the cache only costs compiling again, while giving up would stop a release, so many restarts are allowed.
-spec init([]) -> {ok, {supervisor:sup_flags(), [supervisor:child_spec()]}}.
init([]) ->
    Children = [#{id => Module, start => {opencl_server, start_link, [Module]}, modules => [Module]}
                || Module <- [opencl_cache, opencl_notices]],
    {ok, {#{intensity => 100, period => 1}, Children}}.
