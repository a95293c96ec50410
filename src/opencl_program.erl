%% @doc Programs. Compilers run on threads of our own while the caller waits in `receive'.
%%
%% The option `options' is the compiler's command line, such as `"-D N=4 -cl-mad-enable"'.
%% A failed build gives an error with the compiler's `log'.
-module(opencl_program).

-export([build/2, build/3, build_file/2, build_file/3, from_binaries/2, from_binaries/3]).
-export([from_il/2, from_il/3, built_in/2, compile/2, compile/3, link/2, link/3]).
-export([kernel/2, kernels/1, build_info/2]).
-export_type([t/0]).

-type t() :: opencl:handle().
-type context() :: opencl_context:like().

%% @equiv build(Context, Source, #{})
-spec build(context(), unicode:chardata()) -> opencl:result(t()).
build(Context, Source) -> build(Context, Source, #{}).

%% @doc Builds source for the context's devices, through the program cache unless `cache' is `false'.
-spec build(context(), unicode:chardata(), opencl:options()) -> opencl:result(t()).
build(Context, Source, Options) ->
    opencl_error:catching(fun() -> {ok, opencl_build:program(Context, Source, undefined, Options)} end).

%% @equiv build_file(Context, Path, #{})
-spec build_file(context(), file:name_all()) -> opencl:result(t()).
build_file(Context, Path) -> build_file(Context, Path, #{}).

%% @doc Like build/3 for a file. Its includes are also looked for beside it, and messages name it.
-spec build_file(context(), file:name_all(), opencl:options()) -> opencl:result(t()).
build_file(Context, Path, Options) ->
    opencl_error:catching(fun() ->
        File = opencl_build:absolute(path, Path),
        case file:read_file(File) of
            {ok, Source} -> {ok, opencl_build:program(Context, Source, File, Options)};
            {error, Why} -> opencl_error:fail(Why, "cannot read ~ts: ~ts", [File, file:format_error(Why)])
        end
    end).

%% @equiv from_binaries(Context, Binaries, #{})
-spec from_binaries(context(), [binary()]) -> opencl:result(t()).
from_binaries(Context, Binaries) -> from_binaries(Context, Binaries, #{}).

%% @doc Builds what `opencl:info(Program, binaries)' gave: one for each of the context's devices.
%% Binaries are code that the driver trusts, so load only your own.
-spec from_binaries(context(), [binary()], opencl:options()) -> opencl:result(t()).
from_binaries(Context, Binaries, Options) ->
    opencl_options:with(Options, #{options => <<>>}, fun(#{options := Flags}) ->
        built(create(Context, {binaries, Binaries, []}), Flags)
    end).

%% @equiv from_il(Context, Module, #{})
-spec from_il(context(), binary()) -> opencl:result(t()).
from_il(Context, Module) -> from_il(Context, Module, #{}).

%% @doc Builds a SPIR-V module. `constants' sets specialization constants: `[{Id, {int, 4}}]'.
-spec from_il(context(), binary(), opencl:options()) -> opencl:result(t()).
from_il(Context, Module, Options) ->
    opencl_options:with(Options, #{options => <<>>, constants => []}, fun(#{options := Flags} = Given) ->
        built(create(Context, {il, Module, map_get(constants, Given)}), Flags)
    end).

%% @doc A program of kernels named in the devices' `built_in_kernels'.
-spec built_in(context(), [unicode:chardata()]) -> opencl:result(t()).
built_in(Context, Names) when length(Names) > 0 ->
    opencl_error:catching(fun() ->
        #{ref := Ref} = Program = wrap(create(Context, {built_in, lists:join($;, Names), []})),
        NeedsBuild = fun(Device) -> opencl_info:has_quirk(Device, built_ins_need_build) end,
        case lists:any(NeedsBuild, opencl_info:value(Program, devices)) of
            true -> built(Ref, <<>>);
            false -> {ok, Program}
        end
    end);
built_in(_, Other) ->
    opencl_error:invalid_result(names, "a list of kernel names", Other).

%% @equiv compile(Context, Source, #{})
-spec compile(context(), unicode:chardata()) -> opencl:result(t()).
compile(Context, Source) -> compile(Context, Source, #{}).

%% @doc Compiles source for link/3. `headers' maps the names that it includes to their text.
-spec compile(context(), unicode:chardata(), opencl:options()) -> opencl:result(t()).
compile(Context, Source, Options) ->
    opencl_options:with(Options, #{options => <<>>, headers => []}, fun(#{options := Flags, headers := Headers}) ->
        Program = create(Context, {source, Source, []}),
        ok = opencl_build:step(compile, [Program, [], Flags, headers(Context, Headers)]),
        {ok, wrap(Program)}
    end).

-spec headers(term(), term()) -> [{term(), opencl_handle:native()}].
headers(Context, Headers) when is_map(Headers) -> headers(Context, maps:to_list(Headers));
headers(Context, [{Name, Text} | Rest]) -> [{Name, create(Context, {source, Text, []})} | headers(Context, Rest)];
headers(_, []) -> [];
headers(_, Other) -> opencl_error:invalid(headers, "a map of names to source", Other).

%% @equiv link(Context, Programs, #{})
-spec link(context(), [t()]) -> opencl:result(t()).
link(Context, Programs) -> link(Context, Programs, #{}).

%% @doc Links compiled programs and libraries. With `"-create-library"' the result is a library.
-spec link(context(), [t()], opencl:options()) -> opencl:result(t()).
link(Context, Programs, Options) ->
    opencl_options:with(Options, #{options => <<>>}, fun(#{options := Flags}) ->
        {ok, wrap(opencl_build:step(link, [opencl_handle:to_context(Context), [], Flags, Programs]))}
    end).

%% @doc The kernel of that name.
-spec kernel(t(), atom() | unicode:chardata()) -> opencl:result(opencl_kernel:t()).
kernel(Program, Name) when is_atom(Name) ->
    kernel(Program, atom_to_binary(Name));
kernel(Program, Name) ->
    opencl_error:catching(fun() -> {ok, opencl_build:kernel(Program, Name, [])} end).

%% @doc Every kernel, by its name.
-spec kernels(t()) -> opencl:result(#{binary() => opencl_kernel:t()}).
kernels(Program) ->
    opencl_error:catching(fun() ->
        Kernels = [wrap(Kernel) || Kernel <- job(create_kernels, [Program, all])],
        {ok, maps:from_list([{Name, Kernel} || #{name := Name} = Kernel <- Kernels])}
    end).

%% @doc The `status', `options', `log' and `binary_type' of the build for a device.
-spec build_info(t(), opencl_device:t()) -> opencl:result(#{atom() => term()}).
build_info(Program, Device) ->
    opencl_info:all(build, Program, Device).

-spec create(term(), tuple()) -> opencl_handle:native().
create(Context, Origin) ->
    job(create_program, [opencl_handle:to_context(Context), Origin]).

-spec built(opencl_handle:native(), term()) -> {ok, t()}.
built(Program, Flags) ->
    ok = opencl_build:step(build, [Program, [], Flags]),
    {ok, wrap(Program)}.

-spec job(atom(), [term()]) -> term().
job(Function, Arguments) ->
    opencl_error:value(opencl_call:job(Function, Arguments)).

-spec wrap(opencl_handle:native()) -> opencl:handle().
wrap(Ref) ->
    opencl_wrapper:wrap(Ref, undefined).
