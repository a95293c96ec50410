%% @private
%% Enqueues the modern API's commands and waits for them. All but with/4 and notify/3 throw their errors.
-module(opencl_command).

-export([with/4, submit/3, with_foreign/3, enqueue/3, marker/1, event/1, await/2, finish/2, read/2, notify/3]).

%% Calls `Fun' with the options of a command on `Memory'.
-spec with(term(), term(), map(), fun((map()) -> Result)) -> Result | {error, opencl:error()}.
with(#{queue := Queue}, Options, Defaults, Fun) ->
    opencl_options:with(Options, Defaults#{queue => Queue, wait_for => []}, Fun);
with(#{ref := {command_queue_t, _, _}}, _, _, _) ->
    opencl_error:result(invalid_argument, "the first argument must be a buffer or an image, got a queue; leave it out, "
                        "since memory knows its queue, or give it as the option `queue`", []);
with(Other, Options, Defaults, Fun) ->
    with(#{queue => undefined}, Options, Defaults, fun
        (#{queue := undefined}) when element(1, Other) =:= mem_t ->
            opencl_error:invalid("memory", "a modern handle", Other);
        (Given) -> Fun(Given)
    end).

%% Enqueues a command on the `queue' in the options, and gives its event.
-spec submit(atom(), [term()], map()) -> {ok, opencl_event:t()}.
submit(Function, Arguments, #{queue := Queue, wait_for := Waits}) ->
    {To, After} = opencl_scope:route(Queue, Waits),
    event(opencl_call:run(Function, Arguments ++ [with_foreign(To, Queue, Arguments), After, modern])).

%% The NIF's queue argument `To', with those arrays among `Terms' that belong to another queue or flow than `Where'.
%% The NIF orders the command with the work on them there.
-spec with_foreign(term(), term(), term()) -> term().
with_foreign(To, Where, Terms) ->
    case arrays(Terms) of
        [] ->
            To;
        Arrays ->
            Own = opencl_handle:identity(opencl_handle:device_to_queue(Where)),
            case [{Array, Home} || #{queue := Home} = Array <- Arrays, opencl_handle:identity(Home) =/= Own] of
                [] -> To;
                Foreign -> {foreign, To, Foreign}
            end
    end.

-spec arrays(term()) -> [opencl_array:t()].
arrays([#{'__struct__' := 'Elixir.OpenCL.Array'} = Array | Rest]) -> [Array | arrays(Rest)];
arrays([_ | Rest]) -> arrays(Rest);
arrays(_) -> [].

%% Like submit/3, but cheaper: it makes no event handle.
-spec enqueue(opencl_queue:t(), atom(), [term()]) -> ok.
enqueue(Queue, Function, Arguments) ->
    {To, After} = opencl_scope:route(Queue, []),
    ok = opencl_error:value(opencl_call:run(Function, Arguments ++ [To, After, nowait])).

%% An event that completes after every command so far.
-spec marker(term()) -> opencl_event:t().
marker(Queue) ->
    {ok, Event} = submit(marker, [], #{queue => Queue, wait_for => []}),
    Event.

-spec event(opencl:result(opencl_handle:native())) -> {ok, opencl_event:t()}.
event(Result) -> {ok, opencl_handle:event(opencl_error:value(Result))}.

-spec await(term(), term()) -> ok | {ok, binary()}.
await(Event, Timeout) ->
    opencl_call:within(Timeout, fun() -> await(Event) end).

-spec await(term()) -> ok | {ok, binary()}.
await(Event) ->
    case opencl_call:await(Event) of
        {error, Error} -> throw({opencl, Error});
        Result -> Result
    end.

%% Waits for every command so far. Inside a flow's task that means all of the flow's, and not only the task's.
-spec finish(term(), term()) -> ok.
finish(Queue, Timeout) ->
    ok = opencl_call:within(Timeout, fun() -> await(opencl_scope:outside_task(Queue, fun() -> marker(Queue) end)) end).

%% Enqueues a read. With a `timeout' among the options it waits and gives the bytes, and otherwise it gives the event.
-spec read([term()], map()) -> {ok, binary() | opencl_event:t()}.
read(Arguments, #{timeout := Timeout} = Options) ->
    opencl_call:within(Timeout, fun() ->
        {ok, Event} = submit(read, Arguments, Options),
        try
            {ok, _} = await(Event)
        after
            %% The event also holds the bytes, where the garbage collector cannot count them.
            opencl_nif:release(Event)
        end
    end);
read(Arguments, Options) ->
    submit(read, Arguments, Options).

%% Has the event's outcome sent as a message. An error's fields are put into `ErrorTemplate', which lets Elixir
%% receive its exception struct.
-spec notify(term(), term(), map()) -> opencl:result(reference()).
notify(Event, Options, ErrorTemplate) ->
    opencl_options:with(Options, #{to => self()}, fun(#{to := To}) ->
        Ref = make_ref(),
        ok = opencl_error:value(opencl_call:run(notify, [Event, {opencl, Ref, ErrorTemplate}, To])),
        {ok, Ref}
    end).
