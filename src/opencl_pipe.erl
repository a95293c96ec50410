%% @doc Pipes: queues of packets that one kernel writes and another reads.
-module(opencl_pipe).

-export([new/3]).
-export_type([t/0]).

-type t() :: opencl:handle().

%% @doc A pipe for up to `MaxPackets' packets of `PacketSize' bytes.
-spec new(opencl_context:like(), pos_integer(), pos_integer()) -> opencl:result(t()).
new(Context, PacketSize, MaxPackets) ->
    opencl_error:catching(fun() ->
        Arguments = [opencl_handle:to_context(Context), [], PacketSize, MaxPackets],
        {ok, opencl_wrapper:wrap(opencl_error:value(opencl_call:dirty(create_pipe, Arguments)), undefined)}
    end).
