%% @private
%% Waiting, for the classic API.
-module(opencl_classic_event).

-export([wait/2, complete/1, notify/2, async_flush/1]).

-spec wait(term(), term()) -> term().
wait(Event, Timeout) ->
    opencl_classic:catching(fun() ->
        case opencl_command:await(Event, Timeout) of
            ok -> {ok, completed};
            Bytes -> Bytes
        end
    end).

-spec complete(term()) -> term().
complete(Event) ->
    opencl_classic:then(wait(Event, infinity), fun(_) -> ok end).

-spec notify(cl_event | cl_async, term()) -> term().
notify(Tag, Event) ->
    Ref = make_ref(),
    case opencl_classic:run(notify, [Event, opencl_call:address(Tag, Ref), self()]) of
        ok -> {ok, Ref};
        Error -> Error
    end.

%% A flush does not wait for the device, so its answer can be sent at once.
-spec async_flush(term()) -> {ok, reference()}.
async_flush(Queue) ->
    Ref = make_ref(),
    self() ! {cl_async, Ref, opencl_classic:run(flush, [Queue])},
    {ok, Ref}.
