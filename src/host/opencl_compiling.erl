%% @private
%% Makes compiling visible: as a telemetry span, in the caller's profiles, and in the log if it is long.
-module(opencl_compiling).

-export([span/3, logged/2, log/2]).

-include_lib("kernel/include/logger.hrl").

-define(SLOW_MS, 3000).

%% See {@link opencl_telemetry:span/3}.
-spec span(build | compile, map(), fun(() -> {Value, map()})) -> Value.
span(Name, Metadata, Fun) ->
    Began = erlang:monotonic_time(nanosecond),
    try
        opencl_telemetry:span(Name, Metadata, Fun)
    after
        Title = case Name of build -> <<"build program">>; compile -> <<"compile graph">> end,
        opencl_nif:note_compiling(opencl_origin:members(opencl_nif:profiles()), Title,
                                  erlang:monotonic_time(nanosecond) - Began)
    end.

%% Calls `Fun'. If that is slow, the log says that `What' is being compiled, and later how that ended.
-spec logged(unicode:chardata(), fun(() -> Value)) -> Value.
logged(What, Fun) ->
    case opencl_config:get(log_builds_after, ?SLOW_MS) of
        infinity ->
            Fun();
        Ms when is_integer(Ms), Ms >= 0, Ms < 1 bsl 32 ->
            Began = erlang:monotonic_time(millisecond),
            {ok, Timer} = timer:apply_after(Ms, ?MODULE, log, ["is compiling ~ts, which can take a while", [What]]),
            End = fun(Format) ->
                _ = timer:cancel(Timer),
                Took = erlang:monotonic_time(millisecond) - Began,
                Took >= Ms andalso log(Format, [What, Took / 1000])
            end,
            try Fun() of
                Value -> End("compiled ~ts in ~.1f s"), Value
            catch Class:Reason:Stack ->
                End("failed to compile ~ts after ~.1f s"),
                erlang:raise(Class, Reason, Stack)
            end;
        Other ->
            opencl_error:invalid({term, log_builds_after}, "`infinity` or milliseconds below 2^32", Other)
    end.

-spec log(string(), [term()]) -> ok.
log(Format, Arguments) -> ?LOG_NOTICE("OpenCL " ++ Format, Arguments).
