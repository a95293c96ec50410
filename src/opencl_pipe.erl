%% @doc Creates pipes, which are queues of packets that one kernel writes and another reads. The host cannot read or
%% write one. Give it to {@link opencl:launch/4} for a `pipe' parameter, in a program built with `-cl-std=CL2.0'.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Source = "kernel void put(write_only pipe int p, int n) { write_pipe(p, &n); }"
%%          "kernel void take(read_only pipe int p, global int *n) { read_pipe(p, n); }",
%% {ok, Program} = opencl_program:build(Device, Source, #{options => "-cl-std=CL2.0"}),
%% {ok, #{<<"put">> := Put, <<"take">> := Take}} = opencl_program:kernels(Program),
%% {ok, Pipe} = opencl_pipe:new(Device, 4, 16),
%% Taken = opencl_array:zeros(1, s32),
%% {ok, _} = opencl:launch(Device, Put, [Pipe, 7], #{global_size => 1}),
%% {ok, _} = opencl:launch(Device, Take, [Pipe, Taken], #{global_size => 1}),
%% opencl_array:to_list(Taken).
%% %=> [7]
%% '''
-module(opencl_pipe).

-export([new/3]).
-export_type([t/0]).

-type t() :: opencl:handle().
%% A pipe, for any kernel of its context.

%% @doc Creates a pipe for up to `MaxPackets' packets of `PacketSize' bytes. A device without pipes gives the error
%% `unsupported'.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Pipe} = opencl_pipe:new(Device, 4, 16),
%% opencl:info(Pipe).
%% %=> {ok, #{packet_size := 4, max_packets := 16}}
%% '''
-spec new(opencl_context:like(), pos_integer(), pos_integer()) -> opencl:result(t()).
new(Context, PacketSize, MaxPackets) ->
    opencl_error:catching(fun() ->
        Arguments = [opencl_handle:to_context(Context), [], PacketSize, MaxPackets],
        {ok, opencl_wrapper:wrap(opencl_error:value(opencl_call:dirty(create_pipe, Arguments)), undefined)}
    end).
