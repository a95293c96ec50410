%% @private
%% Info queries, with handles and lists in the answers made modern. A topic is one of OpenCL's clGet*Info functions,
%% and the NIF has the table of each topic's keys.
-module(opencl_info).

-export([all/1, value/2, each/2, one/4, all/3, has_quirk/2]).

%% Every answer of a modern handle, over all of its topics. It throws its error.
-spec all(term()) -> map().
all(Handle) ->
    lists:foldr(fun maps:merge/2, #{}, [opencl_error:value(all(Topic, Handle, none)) || Topic <- topics(Handle)]).

%% One answer of a modern handle, from the topic that has the key. It throws its error.
-spec value(term(), term()) -> term().
value(Handle, Key) ->
    Topic = case topics(Handle) of
        [Only] -> Only;
        [General, Specific] ->
            case lists:member(Key, opencl_nif:info_keys(Specific)) of
                true -> Specific;
                false -> General
            end
    end,
    opencl_error:value(one(Topic, Handle, none, Key)).

%% Whether a row of the table in native/core/src/device/quirks.rs applies to the device.
-spec has_quirk(opencl_device:t(), atom()) -> boolean().
has_quirk(Device, Name) ->
    lists:member(Name, opencl_error:value(opencl_nif:quirks(Device))).

%% The keys that have an answer, or the first error if none has.
-spec each([Key], fun((Key) -> {ok, term()} | {error, Reason})) -> {ok, [{Key, term()}]} | {error, Reason}.
each(Keys, Ask) ->
    Results = [{Key, Ask(Key)} || Key <- Keys],
    case {[{Key, Value} || {Key, {ok, Value}} <- Results], Results} of
        {[], [{_, Error} | _]} -> Error;
        {Answers, _} -> {ok, Answers}
    end.

%% The topics of a modern handle that need no second argument, the most specific last.
-spec topics(term()) -> [atom(), ...].
topics(Handle) ->
    case opencl_handle:kind(Handle) of
        platform_t -> [platform];
        device_t -> [device];
        context_t -> [context];
        command_queue_t -> [queue];
        mem_t -> [memory];
        image -> [memory, image];
        pipe -> [memory, pipe];
        sampler_t -> [sampler];
        program_t -> [program];
        kernel_t -> [kernel];
        event_t -> [event];
        _ -> opencl_error:invalid("the handle", "one that has info", Handle)
    end.

-spec one(atom(), term(), term(), term()) -> {ok, term()} | {error, opencl:error()}.
one(Topic, Handle, Detail, Key) ->
    opencl_error:catching(fun() ->
        {ok, modern(opencl_error:value(opencl_call:info(Topic, Handle, Detail, Key)), Handle)}
    end).

%% Every answer of a topic. It leaves out keys that the device lacks, and a program's binaries, because asking for
%% those can make the driver compile.
-spec all(atom(), term(), term()) -> {ok, map()} | {error, opencl:error()}.
all(Topic, Handle, Detail) ->
    Ask = fun(Key) -> one(Topic, Handle, Detail, Key) end,
    case each(opencl_nif:info_keys(Topic) -- [binaries, binary_sizes], Ask) of
        {ok, Answers} -> {ok, maps:from_list(Answers)};
        Error -> Error
    end.

-spec modern(term(), term()) -> term().
modern({separated, Text, Separator}, _) ->
    binary:split(Text, <<Separator>>, [global, trim_all]);
modern({_, _, Resource} = Ref, Subject) when is_reference(Resource) ->
    opencl_wrapper:wrap(Ref, opencl_handle:own_queue(Subject));
modern(List, Subject) when is_list(List) ->
    [modern(Item, Subject) || Item <- List];
modern(Value, _) ->
    Value.
