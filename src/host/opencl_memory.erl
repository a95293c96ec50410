%% @private
%% The memory flags, image dimensions and buffer allocation that the modern, classic and array functions share.
-module(opencl_memory).

-export([flag_defaults/0, accesses/0, flags/1, dimensions/1, allocate/3]).

-spec flag_defaults() -> map().
flag_defaults() ->
    #{access => read_write, host_access => read_write, pinned => false}.

-spec accesses() -> [{atom(), [atom()]}].
accesses() ->
    [{read_write, [read_write]}, {read_only, [read_only]}, {write_only, [write_only]}].

-spec flags(map()) -> [atom()].
flags(Options) ->
    HostAccess = [{read_write, []}, {read_only, [host_read_only]}, {write_only, [host_write_only]},
                  {none, [host_no_access]}],
    opencl_options:choice(access, Options, accesses()) ++
        opencl_options:choice(host_access, Options, HostAccess) ++
        opencl_options:choice(pinned, Options, [{false, []}, {true, [alloc_host_ptr]}]).

%% The sizes that a type of image has, by their info keys.
-spec dimensions(term()) -> [atom(), ...].
dimensions(Type) ->
    opencl_options:choice(type, #{type => Type}, [
        {image1d, [width]},
        {image1d_buffer, [width]},
        {image1d_array, [width, array_size]},
        {image2d, [width, height]},
        {image2d_array, [width, height, array_size]},
        {image3d, [width, height, depth]}
    ]).

%% Takes a buffer from the context's pool, which needs no dirty scheduler, or else has the driver create one.
-spec allocate(term(), term(), term()) -> {ok, opencl_handle:native()} | {error, opencl:error()}.
allocate(Context, Flags, Size) ->
    case opencl_nif:pooled_buffer(Context, Flags, Size) of
        miss -> opencl_call:dirty(create_buffer, [Context, Flags, Size]);
        Result -> Result
    end.
