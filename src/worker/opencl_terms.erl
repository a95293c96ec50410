%% @private
%% Looks through the terms that pass between a worker and its callers, and into what their functions capture.
-module(opencl_terms).

-export([fold/3, mapfold/3, map_refs/2, check_no_handles/2]).

-define(REF, 'Elixir.OpenCL.Worker.Ref').
-define(HANDLES, [platform_t, device_t, context_t, command_queue_t, mem_t, sampler_t, program_t, kernel_t, event_t,
                  mapping_t, flow_t, recording_t, table_t]).

%% Calls `Visit' with every tuple, map and function.
-spec fold(fun((term(), Acc) -> Acc), Acc, term()) -> Acc.
fold(Visit, Acc, [Head | Tail]) -> fold(Visit, fold(Visit, Acc, Head), Tail);
fold(Visit, Acc, Tuple) when is_tuple(Tuple) -> fold(Visit, Visit(Tuple, Acc), tuple_to_list(Tuple));
fold(Visit, Acc, Map) when is_map(Map) -> fold(Visit, Visit(Map, Acc), maps:keys(Map) ++ maps:values(Map));
fold(Visit, Acc, Fun) when is_function(Fun) -> fold(Visit, Visit(Fun, Acc), element(2, erlang:fun_info(Fun, env)));
fold(_, Acc, _) -> Acc.

%% Replaces each term for which `Visit' gives another, and looks inside the rest, but not into functions.
-spec mapfold(fun((term(), Acc) -> {term(), Acc} | inside), Acc, term()) -> {term(), Acc}.
mapfold(Visit, Acc, [Head | Tail]) ->
    {First, Halfway} = mapfold(Visit, Acc, Head),
    {Rest, After} = mapfold(Visit, Halfway, Tail),
    {[First | Rest], After};
mapfold(Visit, Acc, Term) ->
    case Visit(Term, Acc) of
        inside when is_tuple(Term) -> inside(Visit, Acc, tuple_to_list(Term), fun list_to_tuple/1);
        inside when is_map(Term) -> inside(Visit, Acc, maps:to_list(Term), fun maps:from_list/1);
        inside -> {Term, Acc};
        Replaced -> Replaced
    end.

-spec inside(function(), Acc, list(), fun((list()) -> term())) -> {term(), Acc}.
inside(Visit, Acc, Items, Join) ->
    {New, After} = mapfold(Visit, Acc, Items),
    {Join(New), After}.

-spec map_refs(fun((opencl_worker:ref()) -> term()), term()) -> term().
map_refs(Fun, Term) ->
    element(1, mapfold(fun(#{'__struct__' := ?REF} = Ref, ok) -> {Fun(Ref), ok}; (_, ok) -> inside end, ok, Term)).

%% A handle means nothing on another node.
-spec check_no_handles(result | arguments, term()) -> ok.
check_no_handles(What, Term) ->
    Visit = fun
        ({Tag, Id, Resource}, ok) when is_integer(Id), is_reference(Resource) ->
            case lists:member(Tag, ?HANDLES) of true -> refuse(What); false -> ok end;
        (_, ok) ->
            ok
    end,
    fold(Visit, ok, Term).

-spec refuse(result | arguments) -> no_return().
refuse(result) ->
    opencl_error:fail(invalid_argument, "the function's result has an array or another handle, which cannot leave the "
                      "worker; return its data, or use keep", []);
refuse(arguments) ->
    opencl_error:fail(invalid_argument, "the function captures or is given an array or another handle of this node; "
                      "pass its data, or make it on the worker with keep", []).
