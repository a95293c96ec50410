%% @private
%% Says what a plan's kernels do: their operations for `explain', and their names and bytes for profiles.
-module(opencl_label).

-export([operations/2, name/1, of_steps/2]).
-export_type([t/0]).

-type id() :: opencl_lowering:id().
%% Only the first of a kernel's launches counts as a call. Each buffer's bytes count once, by its place among the
%% arguments of the first launch that has it.
-type t() :: {Name :: binary(), opencl_call_site:t() | undefined, IsCall :: boolean(),
              [{Argument :: non_neg_integer(), Bytes :: non_neg_integer()}]}.
-type fused() :: #{nodes := opencl_lowering:nodes(), kernels := #{id() => opencl_fusion:kernel()}, atom() => term()}.

%% These name a kernel only if it does nothing else, and the rest never do.
-define(MINOR, [iota, cast, bitcast]).
-define(PLUMBING, [view, scalar, constant, copy, stored, store, to_key, from_key]).

-spec operations(id(), fused()) -> [opencl_lowering:operation()].
operations(Id, #{nodes := Nodes} = Plan) -> [element(1, map_get(Member, Nodes)) || Member <- members(Id, Plan)].

-spec members(id(), fused()) -> [id()].
members(Id, #{kernels := Kernels}) -> lists:usort(map_get(members, map_get(Id, Kernels))).

-spec name(opencl_lowering:operation()) -> atom().
name({map, {split, Name}}) -> Name;
name({map, Name}) -> Name;
name({reduce, #{name := Name}, _, _, _}) when Name =/= user -> Name;
name({call, {_, Name, _}}) -> Name;
name({routine, {_, Name, _}, _, _, _}) -> Name;
name({dot, _}) -> matmul;
name(Operation) when is_tuple(Operation) -> element(1, Operation);
name(Name) -> Name.

%% A label for each step, or `none' for one that only zeroes a buffer.
-spec of_steps([{id(), opencl_template:step()}], fused()) -> [t() | none].
of_steps([], _) ->
    [];
of_steps([{Id, _} | _] = Steps, Plan) ->
    {Own, Later} = lists:splitwith(fun({Other, _}) -> Other =:= Id end, Steps),
    Site = hd([Place || {_, Place} <- lists:flatmap(fun written/1, operations(Id, Plan))] ++ [undefined]),
    {Title, Reached} = {title(Id, Plan), reached(Id, Plan)},
    {Labels, _} = lists:mapfoldl(fun
        ({_, {zero, _}}, Seen) ->
            {none, Seen};
        ({_, #{arguments := Arguments}}, Seen) ->
            %% A temporary's name is a tuple. Leaving those out lets algorithms be compared by their bandwidth.
            Buffers = [{Name, {At, maps:get(Name, Reached, Bytes)}}
                       || {At, {_, {Name, Bytes}}} <- lists:enumerate(0, Arguments), is_integer(Name)],
            New = maps:without(maps:keys(Seen), maps:from_list(Buffers)),
            {{Title, Site, Seen =:= #{}, maps:values(New)}, maps:merge(Seen#{launched => true}, New)}
    end, #{}, Own),
    Labels ++ of_steps(Later, Plan).

-spec title(id(), fused()) -> binary().
title(Id, #{nodes := Nodes} = Plan) ->
    Operations = operations(Id, Plan),
    case lists:flatmap(fun words/1, Operations) of
        [] ->
            Sources = [element(1, map_get(Input, Nodes))
                       || Member <- members(Id, Plan), Input <- element(2, map_get(Member, Nodes))],
            atom_to_binary(hd([Name || Name <- ?MINOR, lists:member(Name, Sources ++ Operations)] ++ [copy]));
        Words ->
            iolist_to_binary(lists:join(", ", lists:uniq(Words)))
    end.

-spec words(opencl_lowering:operation()) -> [binary()].
words(Operation) ->
    case {name(Operation), [Name || {Name, _} <- written(Operation)]} of
        {Role, [_] = Own} when Role =:= for; Role =:= function -> Own;
        {for, []} -> [<<"parallel_for">>];
        {function, []} -> [<<"map">>];
        {Name, Own} -> [atom_to_binary(Name) || not lists:member(Name, ?MINOR ++ ?PLUMBING)] ++ Own
    end.

%% The name and the place of the Elixir kernel that an operation calls, if it calls one.
-spec written(opencl_lowering:operation()) -> [{binary(), opencl_call_site:t()}].
written(Operation) ->
    [About || #{body := {ir, _, {_, _} = About}} <- [opencl_fusion:function(Operation)]].

%% The bytes that a kernel touches of each array that it uses, which for a slice or a gather are not all. Going from the
%% root back, a node's elements are known before it passes them on to its inputs.
-spec reached(id(), fused()) -> #{id() => non_neg_integer()}.
reached(Root, #{nodes := Nodes} = Plan) ->
    Count = fun(Id) -> opencl_shape:count(element(4, map_get(Id, Nodes))) end,
    Elements = lists:foldr(fun(Member, Known) ->
        {Operation, Inputs, _, _} = map_get(Member, Nodes),
        Own = maps:get(Member, Known, Count(Member)),
        Picks = lists:member(name(Operation), [view, gather, store]),
        lists:foldl(fun(Input, Sums) ->
            Read = case Picks orelse Count(Input) =:= Count(Member) of true -> Own; false -> Count(Input) end,
            Sums#{Input => min(Count(Input), Read + maps:get(Input, Sums, 0))}
        end, Known, lists:usort(Inputs))
    end, #{}, members(Root, Plan)),
    maps:map(fun(Id, Number) -> Number * opencl_type:bytes(element(3, map_get(Id, Nodes))) end, Elements).
