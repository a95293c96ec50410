%% @doc Waits for commands to end, or has a message sent when they do. Waiting parks no scheduler. A user event goes the
%% other way: commands wait for it, and the host completes it.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Buffer} = opencl_buffer:from_binary(Device, <<1, 2, 3>>),
%% {ok, Event} = opencl_buffer:read_async(Buffer),
%% opencl_event:await(Event).
%% %=> {ok, <<1, 2, 3>>}
%% '''
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Queue} = opencl_queue:new(Device, #{profiling => true}).
%% '''
-module(opencl_event).

-export([await/1, await/2, await_all/1, await_all/2, notify/1, notify/2, profile/1]).
-export([new/1, new/2, complete/1, fail/1]).
-export_type([t/0, outcome/0]).

-type t() :: opencl:handle().
%% The end of a command, or a user event. Any process may wait for it, any number of times.

-type outcome() :: ok | opencl:result(binary()).
%% How a command ended. A read gives its bytes, as often as it is awaited, and any other command gives `ok'.

%% @equiv await(Event, infinity)
-spec await(t()) -> outcome().
await(Event) -> await(Event, infinity).

%% @doc Waits for a command to end, and returns its outcome. After `Timeout' milliseconds the error is `timeout'; the
%% command goes on, and can be awaited again.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 4),
%% {ok, Event} = opencl_buffer:fill(Buffer, <<7>>),
%% opencl_event:await(Event, 5000).
%% %=> ok
%% '''
-spec await(t(), timeout()) -> outcome().
await(Event, Timeout) ->
    opencl_error:catching(fun() -> opencl_command:await(Event, Timeout) end).

%% @equiv await_all(Events, infinity)
-spec await_all([t()]) -> opencl:result([ok | binary()]).
await_all(Events) -> await_all(Events, infinity).

%% @doc Waits for several commands within one timeout, and returns their values in order, or the first error.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 2),
%% {ok, Fill} = opencl_buffer:fill(Buffer, <<7>>),
%% {ok, Read} = opencl_buffer:read_async(Buffer),
%% opencl_event:await_all([Fill, Read]).
%% %=> {ok, [ok, <<7, 7>>]}
%% '''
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

%% @doc Has a message sent when a command ends, for a process that must not wait.
%%
%% It returns `Ref', and the message `{opencl, Ref, Outcome}' is sent once: to the caller, or to the pid in the option
%% `to'. See {@link outcome()}.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<1, 2, 3>>),
%% {ok, Event} = opencl_buffer:read_async(Buffer),
%% {ok, Ref} = opencl_event:notify(Event),
%% receive {opencl, Ref, Outcome} -> Outcome end.
%% %=> {ok, <<1, 2, 3>>}
%% '''
-spec notify(t(), opencl:options()) -> opencl:result(reference()).
notify(Event, Options) ->
    opencl_command:notify(Event, Options, #{}).

%% @doc Returns when a finished command passed each stage, in nanoseconds of the device's clock. Its queue must have
%% been created with `profiling'.
%%
%% The stages are `queued', `submit', when it was sent to the device, `start' and <code>'end'</code>.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 4096),
%% {ok, Event} = opencl_buffer:fill(Buffer, <<7>>),
%% ok = opencl_event:await(Event),
%% opencl_event:profile(Event).
%% %=> {ok, #{queued := _, submit := _, start := _, 'end' := _}}
%% '''
-spec profile(t()) -> opencl:result(#{atom() => non_neg_integer()}).
profile(Event) ->
    opencl_info:all(profile, Event, none).

%% @equiv new(Context, #{})
-spec new(opencl_context:like()) -> opencl:result(t()).
new(Context) -> new(Context, #{}).

%% @doc Creates a user event, which holds back the commands that wait for it until {@link complete/1} or {@link fail/1}.
%%
%% It fails if it is dropped or released, or if the pid in the option `owner', by default the caller, exits before it is
%% completed.
%%
%% ```
%% {ok, Gate} = opencl_event:new(Queue),
%% {ok, Marker} = opencl_queue:marker(Queue, #{wait_for => [Gate]}),
%% Before = opencl_event:await(Marker, 10),
%% ok = opencl_event:complete(Gate),
%% {Before, opencl_event:await(Marker)}.
%% %=> {{error, #{reason := timeout}}, ok}
%% '''
-spec new(opencl_context:like(), opencl:options()) -> opencl:result(t()).
new(Context, Options) ->
    opencl_options:with(Options, #{owner => self()}, fun(#{owner := Owner}) ->
        Result = opencl_call:run(create_user_event, [opencl_handle:to_context(Context), Owner]),
        {ok, opencl_handle:event(opencl_error:value(Result))}
    end).

%% @doc Completes a user event, so that the commands that wait for it can run.
%%
%% ```
%% {ok, Gate} = opencl_event:new(Queue),
%% ok = opencl_event:complete(Gate),
%% opencl_event:await(Gate).
%% %=> ok
%% '''
-spec complete(t()) -> opencl:result().
complete(Event) ->
    opencl_call:dirty(finish_user_event, [Event, true]).

%% @doc Fails a user event, and with it the commands that wait for it.
%%
%% ```
%% {ok, Gate} = opencl_event:new(Queue),
%% {ok, Marker} = opencl_queue:marker(Queue, #{wait_for => [Gate]}),
%% ok = opencl_event:fail(Gate),
%% opencl_event:await(Marker).
%% %=> {error, #{reason := _}}
%% '''
-spec fail(t()) -> opencl:result().
fail(Event) ->
    opencl_call:dirty(finish_user_event, [Event, false]).
