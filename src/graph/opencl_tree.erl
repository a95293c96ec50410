%% @private
%% Finds the arrays and numbers inside tuples, lists and maps, and puts others in their places.
-module(opencl_tree).

-export([flatten/1, rebuild/2]).
-export_type([skeleton/0]).

-type skeleton() :: leaf | {fixed, term()} | {tuple | list, [skeleton()]} | {map, Keys :: [term()], [skeleton()]}.

-spec flatten(term()) -> {skeleton(), [term()]}.
flatten(Term) ->
    {Skeleton, Leaves} = flatten(Term, []),
    {Skeleton, lists:reverse(Leaves)}.

-spec flatten(term(), [term()]) -> {skeleton(), [term()]}.
flatten(#{'__struct__' := 'Elixir.OpenCL.Array'} = Array, Leaves) ->
    {leaf, [Array | Leaves]};
flatten(Number, Leaves) when is_number(Number); Number =:= nan; Number =:= infinity; Number =:= neg_infinity ->
    {leaf, [Number | Leaves]};
flatten({parameter, Key, _} = Placeholder, Leaves) when is_integer(Key) ->
    {leaf, [Placeholder | Leaves]};
%% The integers of a range, a handle or a type are not data.
flatten(#{'__struct__' := 'Elixir.Range'} = Range, Leaves) ->
    {{fixed, Range}, Leaves};
flatten(#{ref := {_, _, Resource}} = Handle, Leaves) when is_reference(Resource) ->
    {{fixed, Handle}, Leaves};
flatten(Tuple, Leaves) when is_tuple(Tuple) ->
    case opencl_type:is_type(Tuple) of
        true -> {{fixed, Tuple}, Leaves};
        false -> inside(tuple_to_list(Tuple), Leaves, fun(Inner) -> {tuple, Inner} end)
    end;
flatten(Map, Leaves) when is_map(Map) ->
    {Keys, Values} = lists:unzip(lists:keysort(1, maps:to_list(Map))),
    inside(Values, Leaves, fun(Inner) -> {map, Keys, Inner} end);
flatten(List, Leaves) when length(List) > 0 ->
    inside(List, Leaves, fun(Inner) -> {list, Inner} end);
flatten(Other, Leaves) ->
    {{fixed, Other}, Leaves}.

-spec inside([term()], [term()], fun(([skeleton()]) -> skeleton())) -> {skeleton(), [term()]}.
inside(Terms, Leaves, Wrap) ->
    {Inner, All} = lists:mapfoldl(fun flatten/2, Leaves, Terms),
    {Wrap(Inner), All}.

-spec rebuild(skeleton(), [term()]) -> term().
rebuild(Skeleton, Leaves) ->
    {Term, []} = build(Skeleton, Leaves),
    Term.

-spec build(skeleton(), [term()]) -> {term(), [term()]}.
build(leaf, [Leaf | Rest]) ->
    {Leaf, Rest};
build({fixed, Term}, Leaves) ->
    {Term, Leaves};
build(Skeleton, Leaves) ->
    {Terms, Rest} = lists:mapfoldl(fun build/2, Leaves, element(tuple_size(Skeleton), Skeleton)),
    {case Skeleton of
         {tuple, _} -> list_to_tuple(Terms);
         {list, _} -> Terms;
         {map, Keys, _} -> maps:from_list(lists:zip(Keys, Terms))
     end, Rest}.
