%% @private
%% Info queries. The keys of each topic are in native/core/src/info/table.rs.
-module(opencl_info).

-export([native/4, each/2, one/4, all/3, topics/1]).

%% The answer as the NIF gives it.
-spec native(atom(), term(), term(), term()) -> {ok, term()} | {error, opencl:error()}.
native(Topic, Handle, Detail, Key) ->
    case opencl_call:run(info, [Topic, Handle, Detail, Key]) of
        miss -> opencl_call:job(program_info, [Topic, Handle, Detail, Key]);
        Result -> Result
    end.

%% The keys that have an answer, or the first error if none has.
-spec each([Key], fun((Key) -> {ok, term()} | {error, Reason})) -> {ok, [{Key, term()}]} | {error, Reason}.
each(Keys, Ask) ->
    Results = [{Key, Ask(Key)} || Key <- Keys],
    case {[{Key, Value} || {Key, {ok, Value}} <- Results], Results} of
        {[], [{_, Error} | _]} -> Error;
        {Answers, _} -> {ok, Answers}
    end.

%% The topics that a modern handle answers by itself, the most specific last.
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
        {ok, modern(opencl_error:value(native(Topic, Handle, Detail, Key)), Handle)}
    end).

%% Leaves out what the device lacks, and a program's binaries, which a driver compiles on demand.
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
    opencl_handle:wrap(Ref, opencl_handle:home(Subject));
modern(List, Subject) when is_list(List) ->
    [modern(Item, Subject) || Item <- List];
modern(Value, _) ->
    Value.
