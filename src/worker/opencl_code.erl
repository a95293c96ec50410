%% @private
%% Gives a worker's node the modules that a function needs.
-module(opencl_code).

-export([remember/2, modules_in/1, changed/1, ship/3, code_of/1, advice/1]).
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
        (_, Modules) -> Modules
    end,
    lists:usort(opencl_terms:fold(Visit, [], Term)).

%% Those that have been compiled again, which a function may reach by way of others that have not.
-spec changed(versions()) -> [module()].
changed(Known) ->
    [Module || {Module, Version} <- maps:to_list(Known), erlang:module_loaded(Module),
               Module:module_info(md5) =/= Version].

%% Sends what the node lacks of `Modules', and of the modules that those name. It gives the versions that it has newly
%% seen to, beyond the `Known' ones.
-spec ship(opencl_link:t(), [module()], versions()) -> versions().
ship(Link, Modules, Known) ->
    Wanted = maps:from_list([{Module, Version} || Module <- Modules, code:ensure_loaded(Module) =:= {module, Module},
                                                  Version <- [Module:module_info(md5)],
                                                  maps:get(Module, Known, none) =/= Version]),
    case map_size(Wanted) of
        0 ->
            #{};
        _ ->
            Lacking = opencl_link:call(Link, ?MODULE, lacking, [Wanted, element(1, Link) =:= peer]),
            Codes = [{Module, Code} || Module <- Lacking, Code <- code_of(Module)],
            Codes =:= [] orelse opencl_link:call(Link, ?MODULE, load, [Codes]),
            Named = lists:usort([Module || {_, Code} <- Codes, Module <- named_in(Code)]),
            maps:merge(Wanted, ship(Link, Named, maps:merge(Known, Wanted)))
    end.

%% The code of a loaded module, if it can be had.
-spec code_of(module()) -> [binary()].
code_of(Module) ->
    Version = Module:module_info(md5),
    Candidates = [persistent_term:get({?MODULE, Module}, none) | [Code || {_, Code, _} <- [code:get_object_code(Module)]]],
    lists:sublist([Code || Code <- Candidates, is_binary(Code), beam_lib:md5(Code) =:= {ok, {Module, Version}}], 1).

%% Finding out which atoms are modules on disk would be slow, so of those only the called ones count.
-spec named_in(binary()) -> [module()].
named_in(Code) ->
    {ok, {_, [{imports, Calls}, {atoms, Atoms}]}} = beam_lib:chunks(Code, [imports, atoms]),
    [Module || {Module, _, _} <- Calls] ++ [Atom || {_, Atom} <- Atoms, lists:member(Atom, remembered())].

%% What to do about a function that failed for want of its module.
-spec advice({atom(), term(), erlang:stacktrace()}) -> {ok, unicode:chardata()} | none.
advice({error, {badfun, Fun}, _}) when is_function(Fun) ->
    advice_for(element(2, erlang:fun_info(Fun, module)));
advice({error, undef, [{Module, Function, Arguments, _} | _]}) when is_list(Arguments) ->
    case erlang:function_exported(Module, Function, length(Arguments)) of true -> advice_for(Module); false -> none end;
advice({error, undef, [{Fun, _, _} | _]}) ->
    advice({error, {badfun, Fun}, []});
advice(_) ->
    none.

-spec advice_for(module()) -> {ok, unicode:chardata()}.
advice_for(Module) ->
    Remedy = case code:ensure_loaded(Module) =:= {module, Module} andalso code_of(Module) of
        [] -> "it was compiled in memory. In an Elixir script or IEx, put the function in a module that has "
              "`use OpenCL.Worker`; in Erlang, compile its module to a file on the code path";
        _ -> "give both nodes the same version of it, and of OTP"
    end,
    {ok, io_lib:format("the worker's node lacks this version of the module ~tp: ~ts", [Module, Remedy])}.

%% On the worker's node. Only a node of our own has its own modules replaced.
-spec lacking(versions(), boolean()) -> [module()].
lacking(Versions, IsOurs) ->
    [Module || {Module, Version} <- maps:to_list(Versions),
               code:ensure_loaded(Module) =/= {module, Module} orelse
                   Module:module_info(md5) =/= Version andalso (IsOurs orelse code:which(Module) =:= ?SHIPPED)].

%% On the worker's node. Callers who race must not load a module twice, which could purge a running job.
-spec load([{module(), binary()}]) -> ok.
load(Codes) ->
    Load = fun({Module, Code}) ->
        {ok, {_, Version}} = beam_lib:md5(Code),
        erlang:module_loaded(Module) andalso Module:module_info(md5) =:= Version orelse
            code:load_binary(Module, ?SHIPPED, Code)
    end,
    global:trans({?MODULE, self()}, fun() -> lists:foreach(Load, Codes) end, [node()]).
