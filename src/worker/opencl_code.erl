%% @private
%% Gives a worker's node the modules that a function needs.
-module(opencl_code).

-export([remember/2, modules_in/1, ship/3, code_of/1, explain/1]).
-export([lacking/2, load/1]).
-export_type([versions/0]).

%% By its MD5.
-type versions() :: #{module() => binary()}.

-define(SHIPPED, "shipped by opencl_worker").

%% For a module of a script or a shell, whose code is in no file.
-spec remember(module(), binary()) -> ok.
remember(Module, Code) ->
    persistent_term:put({?MODULE, Module}, Code),
    global:trans({?MODULE, self()}, fun() -> persistent_term:put(?MODULE, lists:usort([Module | remembered()])) end,
                 [node()]).

-spec remembered() -> [module()].
remembered() -> persistent_term:get(?MODULE, []).

%% The modules of the functions in a term, and those that a shell's functions call.
-spec modules_in(term()) -> [module()].
modules_in(Term) ->
    Visit = fun
        (Fun, Modules) when is_function(Fun) -> [element(2, erlang:fun_info(Fun, module)) | Modules];
        ({remote, _, {atom, _, Module}, _}, Modules) when is_atom(Module) -> [Module | Modules];
        ({function, {atom, _, Module}, _, _}, Modules) when is_atom(Module) -> [Module | Modules];
        (_, Modules) -> Modules
    end,
    lists:usort(opencl_terms:fold(Visit, [], Term)).

%% Those that have been compiled again, which a function may reach by way of others that have not.
-spec changed(versions()) -> [module()].
changed(Known) ->
    [Module || {Module, Version} <- maps:to_list(Known), erlang:module_loaded(Module),
               Module:module_info(md5) =/= Version].

%% Sends what the node lacks of `Modules', of the remembered ones, and of those that any of them call. It gives the
%% versions that it has newly seen to, beyond the `Known' ones.
-spec ship(opencl_link:t(), [module()], versions()) -> versions().
ship(Link, Modules, Known) -> follow(Link, Modules ++ remembered() ++ changed(Known), Known).

-spec follow(opencl_link:t(), [module()], versions()) -> versions().
follow(Link, Modules, Known) ->
    Wanted = maps:from_list([{Module, Version} || Module <- Modules, code:ensure_loaded(Module) =:= {module, Module},
                                                  Version <- [Module:module_info(md5)],
                                                  maps:get(Module, Known, none) =/= Version]),
    case map_size(Wanted) of
        0 ->
            #{};
        _ ->
            Lacking = opencl_link:call(Link, ?MODULE, lacking, [Wanted, element(1, Link) =:= peer]),
            Codes = maps:from_list([{Module, Code} || Module <- maps:keys(Wanted), Code <- code_of(Module)]),
            Unsent = [Module || {Module, _} <- Lacking, not is_map_key(Module, Codes)],
            %% With no version there, a call fails and is explained. With an old one it would give a wrong result.
            _ = [missing(Module) || {Module, outdated} <- Lacking, lists:member(Module, Unsent)],
            Lacking =:= [] orelse opencl_link:call(Link, ?MODULE, load, [maps:with([M || {M, _} <- Lacking], Codes)]),
            Called = lists:usort([Module || Code <- maps:values(Codes), Module <- called_by(Code)]),
            Further = follow(Link, lists:filter(fun is_users/1, Called), maps:merge(Known, Wanted)),
            maps:without(Unsent, maps:merge(Wanted, Further))
    end.

%% Not OTP's, Elixir's or ours, which are many and do not change.
-spec is_users(module()) -> boolean().
is_users(Module) ->
    Home = fun(Own) -> case code:which(Own) of [_ | _] = Path -> filename:dirname(Path); _ -> none end end,
    Folder = Home(Module),
    not (erlang:module_loaded(Module) andalso code:is_sticky(Module)) andalso code:which(Module) =/= preloaded andalso
        (Folder =:= none orelse not lists:member(Folder, [Home(?MODULE), Home(lists), Home(code), Home(elixir)])).

%% The code of a loaded module, if it can be had.
-spec code_of(module()) -> [binary()].
code_of(Module) ->
    Version = Module:module_info(md5),
    Candidates = [persistent_term:get({?MODULE, Module}, none)
                  | [Code || {_, Code, _} <- [code:get_object_code(Module)]]],
    lists:sublist([Code || Code <- Candidates, is_binary(Code), beam_lib:md5(Code) =:= {ok, {Module, Version}}], 1).

-spec called_by(binary()) -> [module()].
called_by(Code) ->
    {ok, {_, [{imports, Calls}]}} = beam_lib:chunks(Code, [imports]),
    lists:usort([Module || {Module, _, _} <- Calls]).

%% Throws what to do, if an exception on the worker's node was for want of a module.
-spec explain({atom(), term(), erlang:stacktrace()}) -> ok.
explain({error, {badfun, Fun}, _}) when is_function(Fun) ->
    missing(element(2, erlang:fun_info(Fun, module)));
explain({error, undef, [{Module, Function, Arguments, _} | _]}) when is_list(Arguments) ->
    case erlang:function_exported(Module, Function, length(Arguments)) of true -> missing(Module); false -> ok end;
explain({error, undef, [{Fun, _, _} | _]}) ->
    explain({error, {badfun, Fun}, []});
explain(_) ->
    ok.

-spec missing(module()) -> no_return().
missing(Module) ->
    Remedy = case code:ensure_loaded(Module) =:= {module, Module} andalso code_of(Module) of
        [] -> ["it was compiled in memory; ", {erlang, <<"compile it to a file on the code path">>},
               {elixir, <<"in a script or IEx, put the function in a module that has `use OpenCL.Worker`">>}];
        _ -> "give both nodes the same version of it, and of OTP"
    end,
    opencl_error:fail(missing_code, "the worker's node lacks this version of the module ~tp: ~ts", [Module, Remedy]).

%% On the worker's node. Only a node of our own has its own modules replaced.
-spec lacking(versions(), boolean()) -> [{module(), absent | outdated}].
lacking(Versions, IsOurs) ->
    Check = fun({Module, Version}) ->
        case code:ensure_loaded(Module) of
            {error, _} -> {true, {Module, absent}};
            _ -> Module:module_info(md5) =/= Version andalso (IsOurs orelse code:which(Module) =:= ?SHIPPED) andalso
                     {true, {Module, outdated}}
        end
    end,
    lists:filtermap(Check, maps:to_list(Versions)).

%% On the worker's node. Callers who race must not load a module twice, which could purge a running job.
-spec load(#{module() => binary()}) -> ok.
load(Codes) ->
    Load = fun(Module, Code) ->
        {ok, {_, Version}} = beam_lib:md5(Code),
        erlang:module_loaded(Module) andalso Module:module_info(md5) =:= Version orelse
            code:load_binary(Module, ?SHIPPED, Code)
    end,
    global:trans({?MODULE, self()}, fun() -> maps:foreach(Load, Codes) end, [node()]).
