%% @private
%% Builds source through the program cache, for users' programs and generated ones alike. It throws its errors.
-module(opencl_build).

-export([program/4, generated/3, step/2, kernel/3, warm_up/1, disk_cache/0, absolute/2]).
-export_type([parameter/0]).

-include_lib("kernel/include/file.hrl").
-include_lib("kernel/include/logger.hrl").

%% A pointer's type ends in `*'.
-type parameter() :: {Name :: binary(), Type :: iodata(), global | local | private, IsConst :: boolean()}.

-define(DEFAULT_CACHE_BYTES, 256 bsl 20).

%% `File' is where the source was read from, and the options are those of {@link opencl_program:build/3}.
-spec program(term(), term(), binary() | undefined, term()) -> opencl_program:t().
program(Where, Source, File, Options) ->
    #{options := Flags} = Given = opencl_options:parse(Options, #{options => <<>>, cache => true}),
    Cache = opencl_options:choice(cache, Given, [{true, true}, {false, false}]) andalso disk_cache(),
    Context = opencl_handle:to_context(Where),
    Device = names(context, Context),
    logged(File, Device, fun() ->
        cached(Context, Source, File, Flags, Cache, #{device => Device, generated => false})
    end).

%% For source of our own. Its caller logs a slow build, since it knows how many there are.
-spec generated(opencl_queue:t(), iodata(), iodata()) -> opencl_program:t().
generated(#{context := Context}, Source, Flags) ->
    cached(Context, Source, undefined, Flags, disk_cache(), #{device => names(context, Context), generated => true}).

-spec cached(opencl_context:t(), term(), binary() | undefined, term(), term(), map()) -> opencl_program:t().
cached(Context, Source, File, Flags, Cache, Metadata) ->
    opencl_compiling:span(build, Metadata, fun() ->
        {Program, Outcome} = opencl_error:value(opencl_call:job(build_cached, [Context, Source, File, Flags, Cache])),
        Outcome =:= miss andalso check_folder(Cache),
        {opencl_wrapper:wrap(Program, undefined), #{cache => Outcome}}
    end).

%% The cache ignores its failures, so nothing else shows that every start compiles again. A miss has made the folder.
-spec check_folder(true | {binary(), term()}) -> ok.
check_folder(true) ->
    ok;
check_folder({Folder, _}) ->
    case {file:read_file_info(Folder, [raw]), persistent_term:get(?MODULE, none)} of
        {{ok, #file_info{type = directory, access = read_write}}, _} ->
            ok;
        {_, Folder} ->
            ok;
        _ ->
            persistent_term:put(?MODULE, Folder),
            ?LOG_WARNING("OpenCL cannot write to its program cache in ~ts, so the next VM will compile again. Set "
                         "cache_dir or OPENCL_CACHE_DIR to a folder that this user may write to.", [Folder])
    end.

%% Runs the compiler or the linker with no cache. The first argument is a program, or to `link' a context.
-spec step(build | compile | link, [term(), ...]) -> term().
step(Function, [Subject | _] = Arguments) ->
    Device = names(if Function =:= link -> context; true -> program end, Subject),
    logged(undefined, Device, fun() ->
        opencl_compiling:span(build, #{device => Device, generated => false}, fun() ->
            {opencl_error:value(opencl_call:job(Function, Arguments)), #{cache => off}}
        end)
    end).

-spec logged(binary() | undefined, binary(), fun(() -> Value)) -> Value.
logged(File, Device, Build) ->
    Name = case File =/= undefined andalso unicode:characters_to_binary(File) of
        Text when is_binary(Text) -> Text;
        _ -> "a program"
    end,
    opencl_compiling:logged([Name, " for \"", Device, "\""], Build).

%% The names of a context's or a program's devices. A bad handle has none, and the build itself reports it.
-spec names(context | program, term()) -> binary().
names(Topic, Handle) ->
    Names = [Name || {ok, Devices} <- [opencl_call:info(Topic, Handle, none, devices)], Device <- Devices,
                     {ok, Name} <- [opencl_call:info(device, Device, none, name)]],
    iolist_to_binary(lists:join(", ", lists:uniq(Names))).

%% `Parameters' stand in for argument info that the driver does not give. They are `[]' for a user's kernel.
-spec kernel(term(), term(), [parameter()]) -> opencl_kernel:t().
kernel(Program, Name, Parameters) ->
    [Kernel] = opencl_error:value(opencl_call:job(create_kernels, [Program, {Name, Parameters}])),
    opencl_wrapper:wrap(Kernel, undefined).

%% Calls `Fun', and then makes the entries that would have been put off until the node is idle.
-spec warm_up(fun(() -> Value)) -> Value.
warm_up(Fun) ->
    {ok, WarmUp} = opencl_nif:begin_warm_up(),
    try
        Value = Fun(),
        ok = opencl_error:raising(fun() -> opencl_error:value(opencl_call:job(finish_warm_up, [WarmUp])) end),
        Value
    after
        opencl_nif:release(WarmUp)
    end.

%% The disk cache's folder and size, or `true' to cache in memory only.
-spec disk_cache() -> true | {binary(), term()}.
disk_cache() ->
    case opencl_config:get("OPENCL_CACHE_DIR", cache_dir, default) of
        false -> true;
        %% None of these is meant as a folder's name. An unset variable in Elixir's settings gives `nil'.
        Usual when Usual =:= default; Usual =:= true; Usual =:= nil; Usual =:= undefined ->
            try filename:basedir(user_cache, "beam_opencl") of Folder -> disk_cache(Folder)
            %% A service may have no home folder.
            catch error:_ -> true end;
        Folder -> disk_cache(Folder)
    end.

-spec disk_cache(term()) -> {binary(), term()}.
disk_cache(Folder) ->
    {absolute({term, cache_dir}, Folder), opencl_config:get(cache_size, ?DEFAULT_CACHE_BYTES)}.

%% The absolute path, as the operating system's bytes. `Name' is what an error calls it.
-spec absolute(opencl_message:text(), term()) -> binary().
absolute(Name, Path) ->
    try filename:absname(Path) of
        Raw when is_binary(Raw) -> Raw;
        Characters ->
            case unicode:characters_to_binary(Characters, unicode, file:native_name_encoding()) of
                Raw when is_binary(Raw) -> Raw;
                _ -> opencl_error:invalid(Name, "a path in the VM's file name encoding", Path)
            end
    catch
        error:_ -> opencl_error:invalid(Name, "a path", Path)
    end.
