%% @private
%% Starts a registered server that the application supervises, and that also works where the application is not running.
-module(opencl_server).

-export([start/1, start_link/1, leave_application/0]).

%% An idle server drops its garbage, which may refer to large binaries.
-define(OPTIONS, [{hibernate_after, 1000}]).

%% Does nothing if it is running. Its init/1 gets `unsupervised'.
-spec start(module()) -> ok.
start(Module) ->
    case gen_server:start({local, Module}, Module, unsupervised, ?OPTIONS) of
        {ok, _} -> ok;
        {error, {already_started, _}} -> ok;
        {error, Why} -> error({not_started, Module, Why})
    end.

%% For the supervisor, which adopts a server that a caller has already started.
-spec start_link(module()) -> gen_server:start_ret().
start_link(Module) ->
    case gen_server:start_link({local, Module}, Module, supervised, ?OPTIONS) of
        {error, {already_started, Server}} when is_pid(Server) -> link(Server), {ok, Server};
        Result -> Result
    end.

%% A process otherwise belongs to its first caller's application, and is killed when that stops.
-spec leave_application() -> true.
leave_application() -> group_leader(whereis(init), self()).
