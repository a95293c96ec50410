#!/usr/bin/env escript
%% Checks with xref that the Erlang and Elixir modules call one way. `make lint' runs it.
%%
%% Usage: escript scripts/layers.escript EBIN [ROOT]
%%
%% EBIN has the modules compiled from ROOT/src and ROOT/lib. It exits with 1 on a call up the order of folders, a
%% cycle of modules, a folder that has no place in the order, or a call from lib to a private Erlang module other
%% than its interface.
-mode(compile).

%% A module may call those of its own folder and of the folders after it.
-define(ORDER, [
    "lib",          % the Elixir API
    "src/elixir",   % the one private module that lib may call
    "src/check",    % tests and tunes a device through the public API
    "src/classic",  % the API of tonyrog/cl
    "src",          % the public modules, and nothing else
    "src/worker",   % runs functions on other nodes
    "src/flow",     % tasks, recordings, and arrays that join or leave a flow
    "src/tensor",   % Nx's types and operations, and the one private module that nx/ calls
    "src/array",    % each array function: checks its inputs, and makes nodes of a graph
    "src/graph",    % tracing, fusion, the plan of buffers, and running it
    "src/kernels",  % schedules: how fused nodes are laid over a device
    "src/codegen",  % the typed IR, the rules, the optimiser and the C printer
    "src/data",     % element types, shapes and values
    "src/host",     % devices, handles, builds and commands
    "src/runtime"   % calls into the NIF, errors, options, settings and the supervised cache
]).
-define(ELIXIR_INTERFACE, opencl_elixir).

%% The calls that go up, all to src/check, which is a user of the API: its public names, and the start of its process.
is_exempt({opencl, Name, _}, "src/check") -> Name =:= check orelse Name =:= tune;
is_exempt({opencl_tuning, start_search, _}, "src/check") -> true;
is_exempt(_, _) -> false.

main([Ebin]) ->
    main([Ebin, "."]);
main([Ebin, Root]) ->
    Erlang = [{list_to_atom(filename:basename(File, ".erl")), filename:dirname(File)}
              || File <- filelib:wildcard("src/**/*.erl", Root)],
    Folders = maps:from_list(Erlang ++ elixir_modules(Ebin, Root)),
    Calls = [Call || {From, {To, _, _}} = Call <- calls(Ebin, maps:keys(Folders)),
                     is_map_key(To, Folders), element(1, From) =/= To, not is_exempt(From, map_get(To, Folders))],
    case unplaced(Folders) ++ lists:append([misdirected(Call, Folders) || Call <- Calls]) ++ cycles(Calls) of
        [] -> io:format("The ~b modules call one way.~n", [map_size(Folders)]);
        Faults -> stop(1, lists:join("\n", Faults))
    end;
main(_) ->
    stop(2, "Usage: escript scripts/layers.escript EBIN [ROOT]").

%% A file may define several modules, so each is traced back to its source. That leaves out those of the tests.
elixir_modules(Ebin, Root) ->
    Sources = [filename:split(File) || File <- filelib:wildcard("lib/**/*.ex", Root)],
    Modules = [{Module, "lib"}
               || Beam <- filelib:wildcard("Elixir.*.beam", Ebin),
                  {ok, {Module, [{_, Info}]}} <- [beam_lib:chunks(filename:join(Ebin, Beam), [compile_info])],
                  Source <- [filename:split(proplists:get_value(source, Info))],
                  lists:any(fun(Own) -> lists:suffix(Own, Source) end, Sources)],
    Sources =/= [] andalso Modules =:= [] andalso stop(2, [Ebin, " has no module of lib; compile first"]),
    Modules =/= [] andalso add_elixir_path(),
    Modules.

%% xref reads an Elixir module's debug info through Elixir's own compiler.
add_elixir_path() ->
    true = code:add_pathz(os:cmd("elixir -e 'IO.write(Path.dirname(:code.which(:elixir)))' 2>/dev/null")).

calls(_, []) ->
    stop(2, "there is no module in src or lib");
calls(Ebin, Modules) ->
    {ok, Xref} = xref:start([{xref_mode, functions}]),
    [case xref:add_module(Xref, filename:join(Ebin, atom_to_list(Module)), [{warnings, false}]) of
         {ok, _} -> ok;
         Error -> stop(2, ["cannot read ", atom_to_list(Module), "; compile first: ", xref:format_error(Error)])
     end || Module <- Modules],
    {ok, Calls} = xref:q(Xref, "XC"),
    Calls.

unplaced(Folders) ->
    [[Folder, " is not in the order of folders in scripts/layers.escript"]
     || Folder <- lists:usort(maps:values(Folders)) -- ?ORDER].

misdirected({{Caller, _, _} = From, {Callee, _, _} = To}, Folders) ->
    Fault = fun(Why) -> [[name(From), " calls ", name(To), ", but " | Why]] end,
    case {map_get(Caller, Folders), map_get(Callee, Folders)} of
        {"lib", Folder} when Folder =/= "lib", Folder =/= "src", Callee =/= ?ELIXIR_INTERFACE ->
            Fault(["lib may call only public modules and ", atom_to_list(?ELIXIR_INTERFACE)]);
        {Own, Other} ->
            case is_above(Other, Own) of
                true -> Fault([Other, " is above ", Own]);
                false -> []
            end
    end.

is_above(One, Other) ->
    One =/= Other andalso lists:member(Other, lists:dropwhile(fun(Folder) -> Folder =/= One end, ?ORDER)).

cycles(Calls) ->
    Graph = digraph:new(),
    [digraph:add_edge(Graph, digraph:add_vertex(Graph, From), digraph:add_vertex(Graph, To))
     || {{From, _, _}, {To, _, _}} <- Calls],
    [["a cycle of calls: ", lists:join(" -> ", [atom_to_list(Module) || Module <- Cycle])]
     || Component <- digraph_utils:cyclic_strong_components(Graph),
        Cycle <- [digraph:get_short_cycle(Graph, lists:min(Component))]].

name({Module, Function, Arity}) -> io_lib:format("~ts:~ts/~b", [Module, Function, Arity]).

stop(Status, Text) ->
    io:format(standard_error, "~ts~n", [Text]),
    halt(Status).
