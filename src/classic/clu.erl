%% @doc Sets up a context, builds programs and sets kernel arguments in one call each, as the utilities of tonyrog/cl
%% do. It works with the handles of {@link cl}.
%%
%% This is a whole program, and the examples of this module use its variables:
%%
%% ```
%% Setup = clu:setup(all),
%% Source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }",
%% {ok, Program} = clu:build_source(Setup, Source),
%% {ok, Kernel} = cl:create_kernel(Program, "scale"),
%% {ok, Queue} = cl:create_queue(clu:context(Setup), clu:device(Setup), []),
%% {ok, Numbers} = cl:create_buffer(clu:context(Setup), [], 8, <<1:32/native, 2:32/native>>),
%% ok = clu:apply_kernel_args(Kernel, [Numbers, 10]),
%% {ok, Launch} = cl:enqueue_nd_range_kernel(Queue, Kernel, [2], [], []),
%% {ok, Result} = cl:enqueue_read_buffer(Queue, Numbers, 0, 8, [Launch]),
%% cl:wait(Result).
%% %=> {ok, <<10:32/native, 20:32/native>>}
%% '''
-module(clu).

-export([setup/0, setup/1, teardown/1, context/1, device/1, device_list/1]).
-export([build_source/2, build_source/3, build_source_file/2, build_source_file/3]).
-export([build_binary/2, build_binary/3, compile_file/1, compile_file/2, get_program_binaries/1]).
-export([apply_kernel_args/2, wait_complete/1, device_has_extension/2, devices_has_extension/2]).

-import(opencl_classic, [then/2]).

-include("../../include/cl.hrl").

-type built() :: {ok, cl_program()} | {error, {term(), Logs :: [string()]} | atom()}.
%% A built program, or why there is none, with the compiler's log for each device. A file that cannot be read gives only
%% its reason, such as `enoent'.

-type binaries() :: {[cl_device_id()], [binary()]}.
%% Devices, and a program's binary for each.

%% @equiv setup(all)
-spec setup() -> #cl{} | {error, term()}.
setup() -> setup(all).

%% @doc Creates a context over the devices of a type, on the first platform that has any. The types are those of
%% {@link cl:get_device_ids/2}.
%%
%% It returns the record `#cl{platform, devices, context}', or `{error, {device_not_found, Type}}'.
%%
%% ```
%% clu:setup([gpu, cpu]).
%% %=> {cl, {platform_t, _, _}, [{device_t, _, _} | _], {context_t, _, _}}
%% '''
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

%% @doc Does nothing: the setup stays usable, and garbage collection frees its context.
%%
%% ```
%% clu:teardown(Setup).
%% %=> ok
%% '''
-spec teardown(#cl{}) -> ok.
teardown(Setup) -> cl:release_context(context(Setup)).

%% @doc Returns a setup's context.
%%
%% ```
%% clu:context(Setup).
%% %=> {context_t, _, _}
%% '''
-spec context(#cl{}) -> cl_context().
context(Setup) -> Setup#cl.context.

%% @doc Returns the first of a setup's devices.
%%
%% ```
%% cl:get_device_info(clu:device(Setup), available).
%% %=> {ok, true}
%% '''
-spec device(#cl{}) -> cl_device_id().
device(Setup) -> hd(device_list(Setup)).

%% @doc Returns a setup's devices.
%%
%% ```
%% clu:device_list(Setup).
%% %=> [{device_t, _, _} | _]
%% '''
-spec device_list(#cl{}) -> [cl_device_id()].
device_list(Setup) -> Setup#cl.devices.

%% @equiv build_source(Setup, Source, "")
-spec build_source(#cl{}, iodata()) -> built().
build_source(Setup, Source) -> build_source(Setup, Source, "").

%% @doc Builds OpenCL C for a setup's devices. `Options' is the compiler's command line.
%%
%% ```
%% clu:build_source(Setup, Source, "-D N=4").
%% %=> {ok, {program_t, _, _}}
%% '''
%%
%% Source that does not compile gives each device's status, and each one's log:
%%
%% ```
%% clu:build_source(Setup, "kernel void broken() { oops; }").
%% %=> {error, {[{ok, error} | _], [_ | _]}}
%% '''
-spec build_source(#cl{}, iodata(), iodata()) -> built().
build_source(Setup, Source, Options) ->
    build(cl:create_program_with_source(context(Setup), Source), device_list(Setup), Options).

%% @equiv build_source_file(Setup, File, "")
-spec build_source_file(#cl{}, file:name_all()) -> built().
build_source_file(Setup, File) -> build_source_file(Setup, File, "").

%% @doc Builds a file of OpenCL C, as {@link build_source/3} does its text.
%%
%% ```
%% ok = file:write_file("scale.cl", Source),
%% clu:build_source_file(Setup, "scale.cl").
%% %=> {ok, {program_t, _, _}}
%% '''
-spec build_source_file(#cl{}, file:name_all(), iodata()) -> built().
build_source_file(Setup, File, Options) ->
    then(file:read_file(File), fun(Source) -> build_source(Setup, Source, Options) end).

%% @equiv build_binary(Setup, Binaries, "")
-spec build_binary(#cl{}, binaries()) -> built().
build_binary(Setup, Binaries) -> build_binary(Setup, Binaries, "").

%% @doc Builds a program from what {@link get_program_binaries/1} or {@link compile_file/2} gave. Binaries are code that
%% the driver trusts, so load only your own.
%%
%% ```
%% {ok, Binaries} = clu:get_program_binaries(Program),
%% clu:build_binary(Setup, Binaries).
%% %=> {ok, {program_t, _, _}}
%% '''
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

%% @equiv compile_file(File, "")
-spec compile_file(file:name_all()) -> {ok, binaries()} | {error, term()}.
compile_file(File) -> compile_file(File, "").

%% @doc Builds a file for every device of the first platform that has any, and returns what {@link build_binary/2}
%% takes.
%%
%% ```
%% ok = file:write_file("scale.cl", Source),
%% clu:compile_file("scale.cl").
%% %=> {ok, {[{device_t, _, _} | _], [<<_/binary>> | _]}}
%% '''
-spec compile_file(file:name_all(), iodata()) -> {ok, binaries()} | {error, term()}.
compile_file(File, Options) ->
    case setup() of
        #cl{} = Setup -> then(build_source_file(Setup, File, Options), fun get_program_binaries/1);
        Error -> Error
    end.

%% @doc Returns a built program's devices and its binary for each, which {@link build_binary/2} takes.
%%
%% ```
%% clu:get_program_binaries(Program).
%% %=> {ok, {[{device_t, _, _} | _], [<<_/binary>> | _]}}
%% '''
-spec get_program_binaries(cl_program()) -> {ok, binaries()} | {error, atom()}.
get_program_binaries(Program) ->
    then(cl:get_program_info(Program, devices), fun(Devices) ->
        then(cl:get_program_info(Program, binaries), fun(Binaries) -> {ok, {Devices, Binaries}} end)
    end).

%% @doc Sets every argument of a kernel, as {@link cl:set_kernel_arg/3} does one. `{local, Bytes}' stands for local
%% memory. The wrong number of them raises `{bad_arity, Name, Count}'.
%%
%% ```
%% clu:apply_kernel_args(Kernel, [Numbers, 10]).
%% %=> ok
%% '''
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

%% @doc Waits for a command to end, and returns `ok' whatever it gives, or its error.
%%
%% ```
%% clu:wait_complete(Launch).
%% %=> ok
%% '''
-spec wait_complete(cl_event()) -> ok | {error, atom()}.
wait_complete(Event) -> opencl_classic_event:complete(Event).

%% @doc Tests whether a device has the extension of that name.
%%
%% ```
%% clu:device_has_extension(clu:device(Setup), cl_khr_byte_addressable_store).
%% %=> true
%% '''
-spec device_has_extension(cl_device_id(), atom() | iodata()) -> boolean().
device_has_extension(Device, Extension) when is_atom(Extension) ->
    device_has_extension(Device, atom_to_list(Extension));
device_has_extension(Device, Extension) ->
    {ok, Extensions} = cl:get_device_info(Device, extensions),
    lists:any(fun(Own) -> string:equal(Own, Extension) end, string:lexemes(Extensions, " ")).

%% @doc Tests whether all of a setup's devices have the extension of that name.
%%
%% ```
%% clu:devices_has_extension(Setup, "cl_khr_byte_addressable_store").
%% %=> true
%% '''
-spec devices_has_extension(#cl{}, atom() | iodata()) -> boolean().
devices_has_extension(Setup, Extension) ->
    lists:all(fun(Device) -> device_has_extension(Device, Extension) end, device_list(Setup)).
