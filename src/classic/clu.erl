%% @doc The utilities of the C binding tonyrog/cl, over {@link cl}.
-module(clu).

-export([setup/0, setup/1, teardown/1, context/1, device/1, device_list/1]).
-export([build_source/2, build_source/3, build_source_file/2, build_source_file/3]).
-export([build_binary/2, build_binary/3, compile_file/1, compile_file/2, get_program_binaries/1]).
-export([apply_kernel_args/2, wait_complete/1, device_has_extension/2, devices_has_extension/2]).

-import(opencl_classic, [then/2]).

-include("../../include/cl.hrl").

-type built() :: {ok, cl_program()} | {error, {term(), Logs :: [string()]} | atom()}.
-type binaries() :: {[cl_device_id()], [binary()]}.

%% @equiv setup(all)
-spec setup() -> #cl{} | {error, term()}.
setup() -> setup(all).

%% @doc A context over the devices of a type, on the first platform that has any.
-spec setup(atom() | [atom()]) -> #cl{} | {error, term()}.
setup(Type) ->
    case cl:get_device_ids(undefined, Type) of
        {ok, [First | _] = Devices} ->
            {ok, Platform} = cl:get_device_info(First, platform),
            then(cl:create_context(Devices), fun(Context) ->
                #cl{platform = Platform, devices = Devices, context = Context}
            end);
        {error, Reason} ->
            {error, {Reason, Type}}
    end.

-spec teardown(#cl{}) -> ok.
teardown(Setup) -> cl:release_context(context(Setup)).

-spec context(#cl{}) -> cl_context().
context(Setup) -> Setup#cl.context.

-spec device(#cl{}) -> cl_device_id().
device(Setup) -> hd(device_list(Setup)).

-spec device_list(#cl{}) -> [cl_device_id()].
device_list(Setup) -> Setup#cl.devices.

-spec build_source(#cl{}, iodata()) -> built().
build_source(Setup, Source) -> build_source(Setup, Source, "").

-spec build_source(#cl{}, iodata(), iodata()) -> built().
build_source(Setup, Source, Options) ->
    build(cl:create_program_with_source(context(Setup), Source), device_list(Setup), Options).

-spec build_source_file(#cl{}, file:name_all()) -> built().
build_source_file(Setup, File) -> build_source_file(Setup, File, "").

-spec build_source_file(#cl{}, file:name_all(), iodata()) -> built().
build_source_file(Setup, File, Options) ->
    then(file:read_file(File), fun(Source) -> build_source(Setup, Source, Options) end).

-spec build_binary(#cl{}, binaries()) -> built().
build_binary(Setup, Binaries) -> build_binary(Setup, Binaries, "").

-spec build_binary(#cl{}, binaries(), iodata()) -> built().
build_binary(Setup, {Devices, Binaries}, Options) ->
    build(cl:create_program_with_binary(context(Setup), Devices, Binaries), Devices, Options).

-spec build({ok, cl_program()} | {error, atom()}, [cl_device_id()], iodata()) -> built().
build({ok, Program}, Devices, Options) ->
    Ask = fun(Key) -> [cl:get_program_build_info(Program, Device, Key) || Device <- Devices] end,
    case cl:build_program(Program, Devices, Options) of
        ok -> {ok, Program};
        {error, build_program_failure} -> {error, {Ask(status), [Log || {ok, Log} <- Ask(log)]}};
        Error -> {error, {Error, [Log || {ok, Log} <- Ask(log)]}}
    end;
build(Error, _, _) ->
    {error, {Error, []}}.

-spec compile_file(file:name_all()) -> {ok, binaries()} | {error, term()}.
compile_file(File) -> compile_file(File, "").

%% @doc Builds a file for every device of the first platform, and gives what build_binary/2 takes.
-spec compile_file(file:name_all(), iodata()) -> {ok, binaries()} | {error, term()}.
compile_file(File, Options) ->
    case setup() of
        #cl{} = Setup -> then(build_source_file(Setup, File, Options), fun get_program_binaries/1);
        Error -> Error
    end.

-spec get_program_binaries(cl_program()) -> {ok, binaries()} | {error, atom()}.
get_program_binaries(Program) ->
    then(cl:get_program_info(Program, devices), fun(Devices) ->
        then(cl:get_program_info(Program, binaries), fun(Binaries) -> {ok, {Devices, Binaries}} end)
    end).

%% @doc Sets every argument. `{local, Bytes}' stands for local memory.
-spec apply_kernel_args(cl_kernel(), [term()]) -> ok | {error, term()}.
apply_kernel_args(Kernel, Arguments) ->
    then(cl:get_kernel_info(Kernel, num_args), fun
        (Count) when Count =:= length(Arguments) ->
            set_arguments(Kernel, 0, Arguments);
        (Count) ->
            {ok, Name} = cl:get_kernel_info(Kernel, function_name),
            error({bad_arity, Name, Count})
    end).

-spec set_arguments(cl_kernel(), non_neg_integer(), [term()]) -> ok | {error, term()}.
set_arguments(_, _, []) ->
    ok;
set_arguments(Kernel, Index, [Argument | Rest]) ->
    case cl:set_kernel_arg(Kernel, Index, Argument) of
        ok -> set_arguments(Kernel, Index + 1, Rest);
        Error -> Error
    end.

-spec wait_complete(cl_event()) -> ok | {error, atom()}.
wait_complete(Event) -> opencl_classic_event:complete(Event).

-spec device_has_extension(cl_device_id(), atom() | iodata()) -> boolean().
device_has_extension(Device, Extension) when is_atom(Extension) ->
    device_has_extension(Device, atom_to_list(Extension));
device_has_extension(Device, Extension) ->
    {ok, Extensions} = cl:get_device_info(Device, extensions),
    lists:any(fun(Own) -> string:equal(Own, Extension) end, string:lexemes(Extensions, " ")).

-spec devices_has_extension(#cl{}, atom() | iodata()) -> boolean().
devices_has_extension(Setup, Extension) ->
    lists:all(fun(Device) -> device_has_extension(Device, Extension) end, device_list(Setup)).
