%% @private
%% Turns what the NIF notices by itself into telemetry and logs. The NIF finds this process by its name.
-module(opencl_notices).
-behaviour(gen_server).

-export([init/1, handle_call/3, handle_cast/2, handle_info/2]).

-include_lib("kernel/include/logger.hrl").

-spec init(supervised | unsupervised) -> {ok, none}.
init(How) ->
    How =:= unsupervised andalso opencl_server:leave_application(),
    {ok, none}.

-spec handle_call(term(), gen_server:from(), none) -> {reply, ok, none}.
handle_call(_, _, none) -> {reply, ok, none}.

-spec handle_cast(term(), none) -> {noreply, none}.
handle_cast(_, none) -> {noreply, none}.

-spec handle_info(term(), none) -> {noreply, none}.
handle_info({promoted, Operation, Device, Time}, none) ->
    opencl_telemetry:event([scheduler, promotion], #{duration => erlang:convert_time_unit(Time, nanosecond, native)},
                           #{operation => Operation, device => Device}),
    {noreply, none};
handle_info({lost, Device, {error, #{message := Message}}}, none) ->
    ?LOG_ERROR("OpenCL: ~ts", [Message]),
    opencl_telemetry:event([device, lost], #{system_time => erlang:system_time()},
                           #{device => Device, message => Message}),
    {noreply, none};
handle_info(_, none) ->
    {noreply, none}.
