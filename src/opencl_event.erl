%% @doc Events: waiting for commands, which parks no scheduler, and events that the host completes.
-module(opencl_event).

-export([await/1, await/2, await_all/1, await_all/2, notify/1, notify/2, profile/1]).
-export([new/1, new/2, complete/1, fail/1]).
-export_type([t/0, outcome/0]).

-type t() :: opencl:handle().
%% A read gives its bytes, as often as it is awaited.
-type outcome() :: ok | opencl:result(binary()).

%% @equiv await(Event, infinity)
-spec await(t()) -> outcome().
await(Event) -> await(Event, infinity).

%% @doc Waits for the command. After a timeout it goes on, and can be awaited again.
-spec await(t(), timeout()) -> outcome().
await(Event, Timeout) ->
    opencl_error:catching(fun() -> opencl_command:await(Event, Timeout) end).

%% @equiv await_all(Events, infinity)
-spec await_all([t()]) -> opencl:result([ok | binary()]).
await_all(Events) -> await_all(Events, infinity).

%% @doc Waits for them all within one timeout, and gives their values in order or the first error.
-spec await_all([t()], timeout()) -> opencl:result([ok | binary()]).
await_all(Events, Timeout) when length(Events) >= 0 ->
    opencl_error:catching(fun() ->
        Began = erlang:monotonic_time(millisecond),
        Left = case opencl_call:check_timeout(Timeout) of
            infinity -> fun() -> infinity end;
            _ -> fun() -> max(0, Began + Timeout - erlang:monotonic_time(millisecond)) end
        end,
        {ok, [value(opencl_call:await(Event, Left()), Timeout) || Event <- Events]}
    end);
await_all(Other, _) ->
    opencl_error:invalid_result(events, "a list", Other).

-spec value(outcome() | timeout, timeout()) -> ok | binary().
value(timeout, Timeout) -> opencl_error:fail(timeout, "the commands did not complete within ~b ms", [Timeout]);
value(Outcome, _) -> opencl_error:value(Outcome).

%% @equiv notify(Event, #{})
-spec notify(t()) -> opencl:result(reference()).
notify(Event) -> notify(Event, #{}).

%% @doc Has `{opencl, Ref, Outcome}' sent once, when the command ends, to the caller or the pid in `to'.
-spec notify(t(), opencl:options()) -> opencl:result(reference()).
notify(Event, Options) ->
    opencl_command:notify(Event, Options, #{}).

%% @doc The device's clock in nanoseconds when a finished command was `queued' and sent to the device
%% (`submit'), and at its `start' and `end'. Its queue must have been created with `profiling'.
-spec profile(t()) -> opencl:result(#{atom() => non_neg_integer()}).
profile(Event) ->
    opencl_info:all(profile, Event, none).

%% @equiv new(Context, #{})
-spec new(opencl_context:like()) -> opencl:result(t()).
new(Context) -> new(Context, #{}).

%% @doc A user event, which commands can wait for. It fails if it is dropped or released, or if its
%% `owner', by default the caller, exits before it is completed.
-spec new(opencl_context:like(), opencl:options()) -> opencl:result(t()).
new(Context, Options) ->
    opencl_options:with(Options, #{owner => self()}, fun(#{owner := Owner}) ->
        Result = opencl_call:run(create_user_event, [opencl_handle:to_context(Context), Owner]),
        {ok, opencl_handle:event(opencl_error:value(Result))}
    end).

%% @doc Completes a user event.
-spec complete(t()) -> opencl:result().
complete(Event) ->
    opencl_call:dirty(finish_user_event, [Event, true]).

%% @doc Fails a user event, and with it the commands that wait for it.
-spec fail(t()) -> opencl:result().
fail(Event) ->
    opencl_call:dirty(finish_user_event, [Event, false]).
