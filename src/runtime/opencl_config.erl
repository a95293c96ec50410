%% @private
%% Settings from the environment and the `cl' application, which need not have been started.
-module(opencl_config).

-export([load/0, all/0, get/2, get/3, context/0]).

%% Loads the settings and applies the configured scheduling policy, on the first call.
-spec load() -> ok.
load() ->
    case persistent_term:get(?MODULE, false) of
        true ->
            ok;
        false ->
            %% Until the application is loaded, its settings in sys.config cannot be seen.
            _ = application:load(cl),
            case application:get_env(cl, policy) of
                {ok, Policy} -> opencl_error:value(opencl_nif:set_policy(Policy));
                undefined -> ok
            end,
            persistent_term:put(?MODULE, true)
    end.

-spec all() -> [{atom(), term()}].
all() ->
    _ = application:load(cl),
    application:get_all_env(cl).

-spec get(atom(), term()) -> term().
get(Key, Default) ->
    load(),
    application:get_env(cl, Key, Default).

%% An environment variable that is not empty comes before the application's setting.
-spec get(string(), atom(), term()) -> term().
get(Variable, Key, Default) ->
    case os:getenv(Variable, "") of
        "" -> get(Key, Default);
        Value -> Value
    end.

%% The default options of a context.
-spec context() -> #{pool_cap := term(), memory_limit := term()}.
context() ->
    #{pool_cap => get(pool_cap, undefined), memory_limit => get(memory_limit, infinity)}.
