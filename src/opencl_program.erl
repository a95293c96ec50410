%% @doc Builds programs from OpenCL C, binaries or SPIR-V, and gets their kernels. Compilers run on threads of our own
%% while the caller waits in `receive'. See docs/programs.md.
%%
%% The option `options' is the compiler's command line, such as `"-D N=4 -cl-mad-enable"'. A failed build gives an error
%% with the compiler's `log'.
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }",
%% {ok, Program} = opencl_program:build(Device, Source),
%% opencl_program:kernel(Program, scale).
%% %=> {ok, #{name := <<"scale">>}}
%% '''
-module(opencl_program).

-export([build/2, build/3, build_file/2, build_file/3, from_binaries/2, from_binaries/3]).
-export([from_il/2, from_il/3, built_in/2, compile/2, compile/3, link/2, link/3]).
-export([kernel/2, kernels/1, build_info/2]).
-export_type([t/0]).

-type t() :: opencl:handle().
%% Code that is built for the devices of a context.

-type context() :: opencl_context:like().
%% A context, or a device, queue or flow that stands for one.

%% @equiv build(Context, Source, #{})
-spec build(context(), unicode:chardata()) -> opencl:result(t()).
build(Context, Source) -> build(Context, Source, #{}).

%% @doc Builds OpenCL C source for the context's devices.
%%
%% Options:
%% <ul>
%% <li>`options': the compiler's command line, by default empty.</li>
%% <li>`cache': whether to go through the program cache, in memory and on disk. By default `true'.</li>
%% </ul>
%%
%% ```
%% {ok, Built} = opencl_program:build(Device, Source, #{options => "-D N=4"}),
%% opencl:info(Built, num_kernels).
%% %=> {ok, 1}
%% '''
%%
%% Source that does not compile gives the compiler's words in `log':
%%
%% ```
%% opencl_program:build(Device, "kernel void broken() { oops; }").
%% %=> {error, #{reason := build_program_failure, log := _}}
%% '''
-spec build(context(), unicode:chardata(), opencl:options()) -> opencl:result(t()).
build(Context, Source, Options) ->
    opencl_error:catching(fun() -> {ok, opencl_build:program(Context, Source, undefined, Options)} end).

%% @equiv build_file(Context, Path, #{})
-spec build_file(context(), file:name_all()) -> opencl:result(t()).
build_file(Context, Path) -> build_file(Context, Path, #{}).

%% @doc Builds a file of OpenCL C, with the options of {@link build/3}. Its includes are also looked for beside it, and
%% messages name it. A file that cannot be read gives its reason, such as `enoent'.
%%
%% ```
%% ok = file:write_file("scale.cl", Source),
%% {ok, Built} = opencl_program:build_file(Device, "scale.cl"),
%% opencl_program:kernel(Built, scale).
%% %=> {ok, #{name := <<"scale">>}}
%% '''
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

%% @doc Builds a program from what `opencl:info(Program, binaries)' gave: one binary for each of the context's devices.
%% It takes the option `options'.
%%
%% Binaries are code that the driver trusts, so load only your own.
%%
%% ```
%% {ok, Binaries} = opencl:info(Program, binaries),
%% {ok, Loaded} = opencl_program:from_binaries(Device, Binaries),
%% opencl_program:kernel(Loaded, scale).
%% %=> {ok, #{name := <<"scale">>}}
%% '''
-spec from_binaries(context(), [binary()], opencl:options()) -> opencl:result(t()).
from_binaries(Context, Binaries, Options) ->
    opencl_options:with(Options, #{options => <<>>}, fun(#{options := Flags}) ->
        built(create(Context, {binaries, Binaries, []}), Flags)
    end).

%% @equiv from_il(Context, Module, #{})
-spec from_il(context(), binary()) -> opencl:result(t()).
from_il(Context, Module) -> from_il(Context, Module, #{}).

%% @doc Builds a SPIR-V module, on a device that has an `il_version'. It is code that the driver trusts, so load only
%% your own.
%%
%% Options:
%% <ul>
%% <li>`constants': the values of specialization constants, as `[{Id, {Type, Value}}]'. By default they keep their
%%   own.</li>
%% <li>`options': the compiler's command line, by default empty.</li>
%% </ul>
%%
%% ```
%% {ok, Module} = file:read_file("kernel.spv"),
%% {ok, Built} = opencl_program:from_il(Device, Module, #{constants => [{1, {int, 42}}]}),
%% opencl:info(Built, num_kernels).
%% %=> {ok, 1}
%% '''
-spec from_il(context(), binary(), opencl:options()) -> opencl:result(t()).
from_il(Context, Module, Options) ->
    opencl_options:with(Options, #{options => <<>>, constants => []}, fun(#{options := Flags} = Given) ->
        built(create(Context, {il, Module, map_get(constants, Given)}), Flags)
    end).

%% @doc Returns a program of kernels that the devices have built in. Their `built_in_kernels' has the names, and any
%% other gives the error `unsupported'.
%%
%% ```
%% opencl_program:built_in(Device, ["no.such.kernel"]).
%% %=> {error, #{reason := unsupported}}
%% '''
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

%% @doc Compiles one unit of source without linking it, for {@link link/3}.
%%
%% Options:
%% <ul>
%% <li>`headers': a map from the names that it includes to their text, by default empty.</li>
%% <li>`options': the compiler's command line, by default empty.</li>
%% </ul>
%%
%% ```
%% Text = "#include \"factor.h\"\n int scaled(int x) { return FACTOR * x; }",
%% {ok, Unit} = opencl_program:compile(Device, Text, #{headers => #{"factor.h" => "#define FACTOR 2"}}),
%% opencl_program:build_info(Unit, Device).
%% %=> {ok, #{binary_type := compiled_object}}
%% '''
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

%% @doc Links compiled units and libraries into a program. With `"-create-library"' in the option `options', the result
%% is a library.
%%
%% ```
%% {ok, Helper} = opencl_program:compile(Device, "int answer(void) { return 42; }"),
%% {ok, Main} = opencl_program:compile(Device, "int answer(void); kernel void k(global int *x) { *x = answer(); }"),
%% {ok, Linked} = opencl_program:link(Device, [Helper, Main]),
%% opencl_program:kernel(Linked, k).
%% %=> {ok, #{name := <<"k">>}}
%% '''
-spec link(context(), [t()], opencl:options()) -> opencl:result(t()).
link(Context, Programs, Options) ->
    opencl_options:with(Options, #{options => <<>>}, fun(#{options := Flags}) ->
        {ok, wrap(opencl_build:step(link, [opencl_handle:to_context(Context), [], Flags, Programs]))}
    end).

%% @doc Returns a program's kernel of that name, for {@link opencl:launch/4}. If it has none, the error's message lists
%% those that it has.
%%
%% ```
%% opencl_program:kernel(Program, scale).
%% %=> {ok, #{name := <<"scale">>}}
%% '''
-spec kernel(t(), atom() | unicode:chardata()) -> opencl:result(opencl_kernel:t()).
kernel(Program, Name) when is_atom(Name) ->
    kernel(Program, atom_to_binary(Name));
kernel(Program, Name) ->
    opencl_error:catching(fun() -> {ok, opencl_build:kernel(Program, Name, [])} end).

%% @doc Returns every kernel of a program, by its name.
%%
%% ```
%% opencl_program:kernels(Program).
%% %=> {ok, #{<<"scale">> := _}}
%% '''
-spec kernels(t()) -> opencl:result(#{binary() => opencl_kernel:t()}).
kernels(Program) ->
    opencl_error:catching(fun() ->
        Kernels = [wrap(Kernel) || Kernel <- job(create_kernels, [Program, all])],
        {ok, maps:from_list([{Name, Kernel} || #{name := Name} = Kernel <- Kernels])}
    end).

%% @doc Returns the `status', `options', `log' and `binary_type' of a program's build for a device. The log has the
%% warnings of a build that succeeded.
%%
%% ```
%% opencl_program:build_info(Program, Device).
%% %=> {ok, #{status := success, log := _}}
%% '''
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
