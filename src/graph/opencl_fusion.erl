%% @private
%% Decides which of a graph's nodes get a buffer, and so a kernel. Every other is computed inside the kernels that read
%% it, and one that nothing reads is dropped.
%%
%% One pass goes from the results back to the inputs. When it reaches a node, it knows every read of it: by which
%% kernel, at which index and how often.
-module(opencl_fusion).

-export([kernels/2, function/1]).
-export_type([kernel/0]).

-type id() :: opencl_lowering:id().
-type graph_node() :: opencl_lowering:graph_node().
%% `members' are the nodes that it computes. The rest serves the limits on what may join it.
-type kernel() :: #{kind := opencl_schedule:kind(), cost := opencl_target:cost(), members := [id()],
                    shape := [pos_integer()], operands := operands(), unit := term()}.
%% What its members read and it does not compute, with the room that each takes as an argument, in 8 bytes.
-type operands() :: #{id() => pos_integer()}.
-type state() :: #{nodes := opencl_lowering:nodes(), traits := #{id() => traits()}, kernels := #{term() => kernel()},
                   reads := #{id() => [read() | buffer]}}.
%% The work of computing an element in place, and whether that starts from the result of a reduction.
-type traits() :: {Weight :: non_neg_integer(), IsOfReduction :: boolean()}.

%% A product reads each element many times, so that must be a `plain' load. One that `gathers' may divide to find it.
-record(read, {kernel :: term(), index :: opencl_index:t(), count :: pos_integer(), plain = false :: boolean(),
               gathers = false :: boolean()}).
-type read() :: #read{}.

%% Up to this weight, computing an element again is cheaper than storing it.
-define(CHEAP, 4).
%% The same for an array of one element, which loops hoist.
-define(CHEAP_ONCE, 24).
-define(COSTLY, 8).
-define(ENDLESS, 1000).
%% A row is in the cache, so a kernel may compute it in this many of its loops.
-define(MOST_LOOPS, 4).
-define(MOST_REDUCTIONS, 6).
%% With the result and the sizes, these fit the 1,024 bytes of arguments that every device takes.
-define(MOST_OPERANDS, 56).
-define(MOST_MEMBERS, 256).

%% The kernel of each node that has a buffer. Inputs and the results of loops and branches have one too.
-spec kernels(opencl_lowering:nodes(), [id()]) -> #{id() => kernel()}.
kernels(Nodes, Wanted) ->
    Ids = lists:seq(0, map_size(Nodes) - 1),
    Traits = lists:foldl(fun(Id, Known) -> Known#{Id => traits(map_get(Id, Nodes), Known)} end, #{}, Ids),
    Start = #{nodes => Nodes, traits => Traits, kernels => #{}, reads => maps:from_keys(Wanted, [buffer])},
    #{kernels := Kernels} = lists:foldr(fun visit/2, Start, Ids),
    maps:fold(fun gather_part/3, maps:filter(fun(Key, _) -> is_integer(Key) end, Kernels), Kernels).

%% Each launch of an assembly is fused by itself.
-spec gather_part(term(), kernel(), #{id() => kernel()}) -> #{id() => kernel()}.
gather_part({Id, _}, #{cost := Cost, members := Members}, Kernels) ->
    maps:update_with(Id, fun(#{cost := Own, members := Others} = Kernel) ->
        Kernel#{cost := max(Own, Cost), members := Members ++ Others}
    end, Kernels);
gather_part(_, _, Kernels) ->
    Kernels.

%%% What each node is

-spec class(opencl_lowering:operation()) -> free | view | element | reduce | dot | scan | sort | own.
class(Operation) ->
    case if is_tuple(Operation) -> element(1, Operation); true -> Operation end of
        Name when Name =:= scalar; Name =:= constant; Name =:= iota -> free;
        Name when Name =:= view; Name =:= reduce; Name =:= dot; Name =:= scan; Name =:= sort -> Name;
        Name ->
            Elements = [map, cast, bitcast, copy, stored, call, function, gather, pad, search, segments, store],
            case lists:member(Name, Elements) of true -> element; false -> own end
    end.

-spec traits(graph_node(), #{id() => traits()}) -> traits().
traits({Operation, Inputs, _, _}, Known) ->
    {Weights, Flags} = lists:unzip([map_get(Input, Known) || Input <- Inputs]),
    case class(Operation) of
        Class when (Class =:= view orelse Class =:= element), Operation =/= stored ->
            {min(?ENDLESS, weight(Operation) + lists:sum(Weights)), lists:member(true, Flags)};
        Class ->
            {0, Class =:= reduce}
    end.

-spec weight(opencl_lowering:operation()) -> non_neg_integer().
weight({view, _, _, _}) -> 0;
weight(bitcast) -> 0;
weight(cast) -> 1;
weight({gather, _, _, _}) -> 2;
weight({map, Name}) -> case opencl_rules:is_quick(Name) of true -> 1; false -> ?COSTLY end;
weight(Operation) ->
    case has_loops(Operation) of true -> ?ENDLESS; false -> ?COSTLY end.

-spec has_loops(opencl_lowering:operation()) -> boolean().
has_loops(Operation) -> is_tuple(Operation) andalso lists:member(element(1, Operation), [function, search, segments]).

%% The user's function that a node calls, if any.
-spec function(opencl_lowering:operation()) -> opencl_lowering:function_() | none.
function(Operation) when tuple_size(Operation) > 1 ->
    case element(2, Operation) of
        #{body := _} = Function -> Function;
        #{combine := #{} = Function} -> Function;
        _ -> none
    end;
function(_) ->
    none.

%%% The pass

-spec visit(id(), state()) -> state().
visit(Id, #{nodes := Nodes, reads := AllReads} = State) ->
    {Operation, _, _, Shape} = Node = map_get(Id, Nodes),
    Reads = distinct(lists:usort(maps:get(Id, AllReads, []))),
    case {Reads, class(Operation)} of
        {[], _} ->
            State;
        {[buffer | _], _} ->
            store(Id, Node, State);
        {_, free} ->
            State;
        {_, Class} ->
            case Class =/= own andalso Operation =/= stored andalso opencl_shape:count(Shape) > 0 andalso
                fits(Class, Id, Node, Reads, State) andalso has_room(Id, Node, Reads, State) of
                true -> lists:foldl(fun(Read, Inner) -> join(Id, Node, Read, Inner) end, State, Reads);
                false -> store(Id, Node, State)
            end
    end.

%% Of the reads at one index in one kernel, the most frequent.
-spec distinct([read() | buffer]) -> [read() | buffer].
distinct([#read{kernel = Same, index = At, plain = A}, #read{kernel = Same, index = At, plain = B} = Next | Rest]) ->
    distinct([Next#read{plain = A or B} | Rest]);
distinct([Read | Rest]) -> [Read | distinct(Rest)];
distinct([]) -> [].

-spec store(id(), graph_node(), state()) -> state().
store(Id, {Operation, _, _, Shape} = Node, #{kernels := Kernels} = State) ->
    Sizes = [max(Size, 1) || Size <- tuple_to_list(Shape)],
    Kind = case class(Operation) of own -> own; _ -> loop end,
    join(Id, Node, everywhere(Id, Id, Sizes), State#{kernels := Kernels#{Id => kernel(Kind, Sizes)}}).

-spec kernel(opencl_schedule:kind(), [pos_integer()]) -> kernel().
kernel(Kind, Shape) -> #{kind => Kind, cost => light, members => [], shape => Shape, operands => #{}, unit => none}.

%% A read of every element in turn.
-spec everywhere(term(), term(), [pos_integer()]) -> read().
everywhere(Kernel, Loop, Sizes) ->
    #read{kernel = Kernel, index = opencl_index:over(Loop, Sizes), count = opencl_shape:count(Sizes)}.

%% Whether the node can be computed where it is read, and gains by that.
-spec fits(atom(), id(), graph_node(), [read(), ...], state()) -> boolean().
fits(view, _, Node, Reads, _) ->
    lists:all(fun(#read{index = Index, plain = IsPlain, gathers = Gathers}) ->
        Before = opencl_index:divisions(Index),
        %% Divisions of divisions would grow without bound along a chain of views.
        Before =:= [] andalso (Gathers orelse not IsPlain) orelse
            opencl_index:divisions(source(Node, 0, Index)) -- Before =:= []
    end, Reads);
fits(element, Id, {Operation, Inputs, Type, Shape}, Reads, #{nodes := Nodes, traits := Traits} = State) ->
    {{Weight, IsOfReduction}, Count} = {map_get(Id, Traits), opencl_shape:count(Shape)},
    IsOnce = lists:all(fun(Read) -> Read#read.count =< Count end, Reads),
    IsDivided = lists:any(fun(Read) -> opencl_index:divisions(Read#read.index) =/= [] end, Reads),
    case {lists:keymember(true, #read.plain, Reads), Operation, Reads} of
        {true, cast, _} -> lists:all(fun opencl_type:is_integral/1, [Type, element(3, map_get(hd(Inputs), Nodes))]);
        {true, _, _} -> false;
        {_, {pad, _, _}, _} when IsDivided -> false;
        {_, {gather, _, _, _}, _} when IsDivided -> false;
        {_, {segments, _}, _} when IsDivided -> false;
        _ when Weight =< ?CHEAP; Count =:= 1, Weight =< ?CHEAP_ONCE -> true;
        {_, _, [_]} when IsOnce -> true;
        {_, _, [Only]} -> IsOfReduction andalso not has_loops(Operation) andalso is_of_row(Count, Only, State);
        _ -> IsOnce andalso length(Reads) =< ?MOST_LOOPS andalso are_in_one_row_kernel(Reads, State)
    end;
fits(Class, _, {Operation, _, _, Shape}, [#read{kernel = Key, plain = false} = Only], #{kernels := Kernels} = State) ->
    Count = opencl_shape:count(Shape),
    case {Class =:= reduce andalso is_short(Operation), map_get(Key, Kernels)} of
        {true, #{kind := {rows, _, Others}}} when length(Others) >= ?MOST_REDUCTIONS -> false;
        {true, _} -> is_of_row(Count, Only, State);
        {false, #{kind := loop, shape := Sizes}} ->
            Only =:= everywhere(Key, Key, Sizes) andalso Only#read.count =:= Count;
        _ -> false
    end;
fits(_, _, _, _, _) ->
    false.

-spec is_short(opencl_lowering:operation()) -> boolean().
is_short({reduce, Operator, _, Reduced, Inner}) ->
    opencl_shape:count(Inner) =:= 1 andalso opencl_shape:count(Reduced) =< opencl_reduce_schedule:longest_row() andalso
        not is_map_key(sizes, Operator).

%% Whether the kernel can work on `Rows' rows, and the read is of the element that goes with its row.
-spec is_of_row(pos_integer(), read(), state()) -> boolean().
is_of_row(Rows, #read{kernel = Key, index = Index}, #{kernels := Kernels}) ->
    #{kind := Kind, shape := Sizes} = map_get(Key, Kernels),
    case {Kind, opencl_shape:split(Sizes, Rows)} of
        {_, {Outer, Inner}} when Kind =:= loop; element(1, Kind) =:= rows, element(2, Kind) =:= Rows ->
            Index =:= opencl_index:over(Key, Outer) andalso
                opencl_shape:count(Inner) =< opencl_reduce_schedule:longest_row();
        _ ->
            false
    end.

-spec are_in_one_row_kernel([read(), ...], state()) -> boolean().
are_in_one_row_kernel(Reads, #{kernels := Kernels}) ->
    case [map_get(Key, Kernels) || Key <- lists:usort([Read#read.kernel || Read <- Reads])] of
        [#{kind := {rows, _, _}}] -> true;
        _ -> false
    end.

-spec has_room(id(), graph_node(), [read()], state()) -> boolean().
has_room(Id, {Operation, Inputs, _, _}, Reads, #{nodes := Nodes, kernels := Kernels}) ->
    Unit = unit(Operation),
    Room = fun(Operands) -> lists:sum(maps:values(Operands)) end,
    lists:all(fun(Key) ->
        #{operands := Operands, members := Members, unit := Other} = map_get(Key, Kernels),
        Room(with_operands(Inputs, maps:remove(Id, Operands), Nodes)) =< max(?MOST_OPERANDS, Room(Operands)) andalso
            length(Members) < ?MOST_MEMBERS andalso (Unit =:= none orelse Other =:= none orelse Unit =:= Other)
    end, lists:usort([Read#read.kernel || Read <- Reads])).

-spec with_operands([id()], operands(), opencl_lowering:nodes()) -> operands().
with_operands(Ids, Operands, Nodes) ->
    lists:foldl(fun(Id, All) ->
        case map_get(Id, Nodes) of
            {{constant, _}, _, _, _} -> All;
            {_, _, Type, _} -> All#{Id => opencl_shape:ceiling(opencl_type:bytes(Type), 8)}
        end
    end, Operands, Ids).

-spec unit(opencl_lowering:operation()) -> term().
unit(Operation) ->
    case function(Operation) of #{body := {c, _, _, _}} = Function -> opencl_user_code:unit(Function); _ -> none end.

%% Makes the node part of the reading kernel, which then reads its inputs.
-spec join(id(), graph_node(), read(), state()) -> state().
join(Id, {Operation, Inputs, _, Shape} = Node, #read{kernel = Key} = Read,
     #{nodes := Nodes, kernels := Kernels} = State) ->
    Kernel = map_get(Key, Kernels),
    #{kind := Kind, cost := Cost, members := Members, operands := Operands, unit := Unit} = Kernel,
    Joined = Kernel#{
        kind := case {class(Operation), Kind} of
            {reduce, {rows, Rows, Later}} -> {rows, Rows, [Id | Later]};
            {reduce, _} -> case is_short(Operation) of
                true -> {rows, opencl_shape:count(Shape), [Id]};
                false -> {reduce, Id}
            end;
            {Class, _} when Class =:= dot; Class =:= scan; Class =:= sort -> {Class, Id};
            _ -> Kind
        end,
        cost := case has_loops(Operation) orelse function(Operation) =/= none of true -> unknown; false -> Cost end,
        members := [Id | Members], operands := with_operands(Inputs, maps:remove(Id, Operands), Nodes),
        unit := if Unit =:= none -> unit(Operation); true -> Unit end},
    lists:foldl(fun note/2, State#{kernels := Kernels#{Key := Joined}}, reads(Id, Node, Read, State)).

-spec note({id(), read() | buffer}, state()) -> state().
note({Id, Read}, #{nodes := Nodes, reads := Reads, kernels := Kernels} = State) ->
    Own = case {Read, opencl_shape:count(element(4, map_get(Id, Nodes)))} of
        {#read{}, 1} -> Read#read{index = opencl_index:zero()};
        _ -> Read
    end,
    Parts = case Read of
        #read{kernel = {_, _} = Key} ->
            #{operands := Operands} = Part = maps:get(Key, Kernels, kernel(own, [])),
            Kernels#{Key => Part#{operands := with_operands([Id], Operands, Nodes)}};
        _ -> Kernels
    end,
    State#{reads := Reads#{Id => [Own | maps:get(Id, Reads, [])]}, kernels := Parts}.

%%% How each node reads its inputs

-spec source(graph_node(), id(), opencl_index:t()) -> opencl_index:t().
source({{view, Offset, Strides, Span}, _, _, Shape}, Id, Index) ->
    opencl_index:add(opencl_index:view(Index, tuple_to_list(Shape), Offset, Strides), unknown(Id, Index, Span, 1)).

%% A position that comes from the data.
-spec unknown(id(), opencl_index:t(), pos_integer(), integer()) -> opencl_index:t().
unknown(Id, Index, Size, Stride) ->
    opencl_index:scale(opencl_index:of_term({value, Size, {Id, erlang:phash2(Index, 1 bsl 32)}}), Stride).

-spec reads(id(), graph_node(), read(), state()) -> [{id(), read() | buffer}].
reads(Id, {Operation, Inputs, _, Shape} = Node, #read{kernel = Key, index = Index, count = Count} = Read,
      #{nodes := Nodes}) ->
    Same = fun(Ids) -> [{Input, Read#read{plain = false}} || Input <- Ids] end,
    Size = fun(Input) -> opencl_shape:count(element(4, map_get(Input, Nodes))) end,
    case {Operation, Inputs} of
        {{view, _, _, _}, [Input | Shift]} ->
            [{Input, Read#read{index = source(Node, Id, Index)}} | Same(Shift)];
        {cast, [Input]} ->
            [{Input, Read}];
        {stored, [Input | Earlier]} ->
            [{Input, Read} | [{Other, buffer} || Other <- Earlier]];
        {{gather, Strides, Stride, Length}, [Input, Indices]} ->
            From = opencl_index:add(opencl_index:view(Index, tuple_to_list(Shape), 0, Strides),
                                    unknown(Id, Index, Length, Stride)),
            [{Input, Read#read{index = From}}, {Indices, Read}];
        {{pad, Sizes, Padding}, [Input, Filler]} ->
            {Axes, Outer} = opencl_lowering:padded_axes(Sizes, Padding, Shape),
            From = lists:foldl(fun({Position, {Own, Around}}, Before) ->
                opencl_index:add(opencl_index:scale(Before, Own), case Around of
                    none -> Position;
                    {Low, 0} -> opencl_index:add(Position, {-Low, []});
                    _ -> unknown(Id, Position, Own, 1)
                end)
            end, opencl_index:zero(), lists:zip(opencl_index:split(Index, Outer), Axes)),
            [{Input, Read#read{index = From, count = max(1, Count * Size(Input) div Size(Id))}}, {Filler, Read}];
        {{search, _}, [Sorted, Wanted]} ->
            [{Sorted, Read#read{index = unknown(Id, Index, max(1, Size(Sorted)), 1), count = 32 * Count}},
             {Wanted, Read}];
        {{segments, Operator}, [Input, Starts, Ends | Rest]} ->
            [Segment, Column] = opencl_index:split(Index, tuple_to_list(Shape)),
            From = opencl_index:add(unknown(Id, Index, Size(Input) div element(2, Shape), element(2, Shape)), Column),
            [{Input, Read#read{index = From, count = Size(Input)}} | [{Bound, Read#read{index = Segment}}
                                                                      || Bound <- [Starts, Ends]]] ++
                operator_reads(Operator, Rest, Read);
        {{function, #{parameters := Parameters}}, _} ->
            argument_reads(Parameters, Inputs, Read);
        {{for, #{parameters := Parameters}, _}, [First | Rest]} ->
            [{First, Read} | argument_reads(lists:nthtail(tuple_size(Shape), Parameters), Rest, Read)];
        {{reduce, Operator, Outer, Reduced, Inner}, [Input | Rest]} ->
            From = opencl_reduce_schedule:position(Index, opencl_index:over({Id, reduced}, Reduced),
                                                   {Outer, Reduced, Inner}),
            [{Input, Read#read{index = From, count = Size(Input)}} | operator_reads(Operator, Rest, Read)];
        {{scan, Operator, _}, [Input, Heads | Rest]} ->
            Own = everywhere(Key, {Id, scanned}, tuple_to_list(Shape)),
            [{Input, Own}, {Heads, Own} | operator_reads(Operator, Rest, Read)];
        {{sort, _, _}, [Input]} ->
            [{Input, everywhere(Key, {Id, sorted}, tuple_to_list(Shape))}];
        {{fft, _}, [From, Scale | Tables]} ->
            [{Scale, Read} | [{Input, buffer} || Input <- [From | Tables]]];
        {{dot, #{gathers := Gathers}}, _} ->
            [{Input, (everywhere(Key, {Id, Number}, Sizes))#read{plain = true, gathers = Gathers}}
             || {Number, {Input, Sizes}} <- lists:enumerate(lists:zip(Inputs, opencl_matmul_schedule:operands(Node)))];
        {{assemble, Shapes}, _} ->
            Reads = [everywhere({Id, Launch}, Id, tuple_to_list(Own))
                     || {Launch, Own} <- lists:zip(opencl_loop_schedule:launches(Shapes), Shapes)],
            lists:zip(Inputs, lists:append([[Own, Own] || Own <- Reads]));
        {{Counting, Own}, [Input]} when Counting =:= histogram; Counting =:= owners ->
            [{Input, everywhere(Key, Id, tuple_to_list(Own))}];
        {{routine, _, _, Arguments, _}, _} ->
            lists:zip(Inputs, [if Kind =:= buffer -> buffer; true -> Read end || Kind <- Arguments, is_atom(Kind)]);
        {{compact, _}, _} ->
            Same(Inputs);
        _ ->
            case class(Operation) of own -> [{Input, buffer} || Input <- Inputs]; _ -> Same(Inputs) end
    end.

-spec operator_reads(opencl_lowering:operator(), [id()], read()) -> [{id(), read() | buffer}].
operator_reads(#{combine := #{parameters := [_, _ | Parameters]}}, [Neutral | Extras], Read) ->
    [{Neutral, Read} | argument_reads(Parameters, Extras, Read)];
operator_reads(_, [Neutral], Read) ->
    [{Neutral, Read}].

-spec argument_reads([tuple()], [id()], read()) -> [{id(), read() | buffer}].
argument_reads(Parameters, Inputs, Read) ->
    lists:zip(Inputs, lists:append([case Kind of {value, _} -> [Read]; {local, _, _} -> []; _ -> [buffer, Read] end
                                    || {_, Kind} <- Parameters])).
