%% @private
%% Emits events through the `telemetry' library, if the node has it. Each name begins with `opencl'.
-module(opencl_telemetry).

-export([event/3, span/3]).

-spec event([atom()], map(), map()) -> ok.
event(Name, Measurements, Metadata) ->
    %% Attaching a handler has loaded the module, so without it nobody listens.
    _ = erlang:function_exported(telemetry, execute, 3) andalso
        erlang:apply(telemetry(), execute, [[opencl | Name], Measurements, Metadata]),
    ok.

%% Not a literal, which the compiler, xref and Dialyzer would take for a dependency.
-spec telemetry() -> module().
telemetry() -> binary_to_existing_atom(<<"telemetry">>).

%% The events of `telemetry:span/3'. `Fun' gives its value and what the `stop' event adds to the metadata. One of our
%% thrown errors is reported as an error with its map.
-spec span(atom(), map(), fun(() -> {Value, map()})) -> Value.
span(Name, Given, Fun) ->
    {Began, Metadata} = {erlang:monotonic_time(), Given#{telemetry_span_context => make_ref()}},
    event([Name, start], #{monotonic_time => Began, system_time => erlang:system_time()}, Metadata),
    End = fun(How, Added) ->
        Now = erlang:monotonic_time(),
        event([Name, How], #{duration => Now - Began, monotonic_time => Now}, maps:merge(Metadata, Added))
    end,
    try Fun() of
        {Value, Added} -> End(stop, Added), Value
    catch Class:Reason:Stack ->
        End(exception, case {Class, Reason} of
            {throw, {opencl, Error}} -> #{kind => error, reason => Error, stacktrace => Stack};
            _ -> #{kind => Class, reason => Reason, stacktrace => Stack}
        end),
        erlang:raise(Class, Reason, Stack)
    end.
