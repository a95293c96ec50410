%% @private
%% Enqueues modern commands and waits for them. `submit', `await' and `read' throw their errors.
-module(opencl_command).

-export([with/4, submit/3, event/1, await/2, read/2, notify/3]).

%% Calls `Fun' with the options of a command on `Memory'.
-spec with(term(), term(), map(), fun((map()) -> Result)) -> Result | {error, opencl:error()}.
with(Memory, Options, Defaults, Fun) ->
    opencl_options:with(Options, Defaults#{queue => opencl_handle:home(Memory), wait_for => []}, Fun).

-spec submit(atom(), [term()], map()) -> {ok, opencl_event:t()}.
submit(Function, Arguments, #{queue := Queue, wait_for := Waits}) ->
    {To, After} = opencl_scope:route(Queue, Waits),
    event(opencl_call:run(Function, Arguments ++ [To, After, modern])).

-spec event(opencl:result(opencl_handle:native())) -> {ok, opencl_event:t()}.
event(Result) -> {ok, opencl_handle:event(opencl_error:value(Result))}.

-spec await(term(), term()) -> ok | {ok, binary()}.
await(Event, Timeout) ->
    case opencl_call:await(Event, opencl_call:check_timeout(Timeout)) of
        timeout -> opencl_error:fail(timeout, "the command did not complete within ~b ms", [Timeout]);
        {error, Error} -> throw({opencl, Error});
        Result -> Result
    end.

%% With a `timeout' among the options it gives the bytes, and otherwise the event.
-spec read([term()], map()) -> {ok, binary() | opencl_event:t()}.
read(Arguments, #{timeout := Timeout} = Options) ->
    _ = opencl_call:check_timeout(Timeout),
    {ok, Event} = submit(read, Arguments, Options),
    try
        {ok, _} = await(Event, Timeout)
    after
        %% So that only the binary, which the VM can see, keeps the bytes.
        opencl_nif:release(Event)
    end;
read(Arguments, Options) ->
    submit(read, Arguments, Options).

%% An error in the message is `Blank' filled in, which is how Elixir gets its exception.
-spec notify(term(), term(), map()) -> opencl:result(reference()).
notify(Event, Options, Blank) ->
    opencl_options:with(Options, #{to => self()}, fun(#{to := To}) ->
        Ref = make_ref(),
        ok = opencl_error:value(opencl_call:run(notify, [Event, {opencl, Ref, Blank}, To])),
        {ok, Ref}
    end).
