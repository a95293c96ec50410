%% @private
%% Lowers a graph's nodes to IR, one element at a time. A node that has a buffer is loaded, and any other is computed
%% in place from its inputs, which is all that fusing it takes.
-module(opencl_lowering).

-export([value/4, values/4, place/4, operate/2, result/3, store/6, combine/5, call/6]).
-export([buffer/2, cost/1, is_costly/2, padded_axes/3]).
-export_type([fusion/0, id/0, operation/0, graph_node/0, nodes/0, function_/0, body/0, operator/0]).

-type id() :: non_neg_integer().
%% Each input is read at the node's own position, unless the comment says otherwise or it has one element.
-type operation() ::
    input | {scalar, binary() | {slot, non_neg_integer()}}
    | {constant, opencl_values:value()} | iota
    | {map, atom() | {split, atom()}} | cast | bitcast | copy | {call, opencl_ir:callee()}
    %% A copy of its first input that always has a buffer, and is made after its other inputs.
    | stored
    | {function, function_()}
    %% A second input is added to the offset. It is trusted to be below the `Span'.
    | {view, Offset :: integer(), opencl_shape:strides(), Span :: pos_integer()}
    %% The second input is a position along one more axis. It gives zero where that is out of range.
    | {gather, opencl_shape:strides(), Stride :: integer(), Size :: non_neg_integer()}
    | {pad, [pos_integer()], [{Low :: integer(), Gap :: non_neg_integer()}]}
    %% How many of the first input's sorted elements pass the comparison with the second.
    | {search, Comparison :: atom()}
    %% Reduces the rows of the first input from the second to before the third.
    | {segments, operator()}
    %% The rest have a schedule of their own, which describes them.
    | tuple() | atom().
-type graph_node() :: {operation(), Inputs :: [id()], opencl_type:t(), opencl_shape:t()}.
-type nodes() :: #{id() => graph_node()}.
%% A value takes one input, and a pointer two: an array and an offset into it.
-type function_() :: #{parameters := [{binary(), {value | read | write, opencl_type:t()}
                                                 | {local, opencl_type:t(), pos_integer()}}],
                       returns := opencl_ir:type() | void, body := body()}.
%% Packed IR comes with the name and the place of the Elixir kernel that it was made from, if any.
-type body() :: {ir, binary(), {binary(), opencl_call_site:t()} | none} | opencl_ir:body().
%% A node that has an operator ends its inputs with the neutral element and the further inputs of a user's function.
-type operator() :: #{name := atom(), combine := atom() | function_(), commutative := boolean(), atom() => term()}.
%% One kernel's view of the graph. What it has `given' is computed by its template. One element may be `kept' in the
%% root's buffer, until the root's own takes its place.
-type fusion() :: #{nodes := nodes(), stored := #{id() => term()}, root := id(),
                    given := #{id() => opencl_ir:expression()}, kept => {id(), opencl_index:t()}, atom() => term()}.

-type lowered() :: {opencl_ir:expression(), opencl_hooks:t()}.

-define(S64, {s, 64}).
-define(U64, {u, 64}).

-spec buffer(id(), fusion()) -> opencl_hooks:buffer().
buffer(Id, #{nodes := Nodes}) ->
    {_, _, Type, Shape} = map_get(Id, Nodes),
    {Id, opencl_type:bytes(Type) * opencl_shape:count(Shape)}.

%% Whether an element may take long, or use private memory.
-spec cost(fusion()) -> opencl_target:cost().
cost(Fusion) -> maps:get(cost, Fusion, light).

%% Whether the kernel does more than quick operations for each element of a node.
-spec is_costly(id(), fusion()) -> boolean().
is_costly(Id, #{nodes := Nodes} = Fusion) ->
    is_costly([Id], opencl_shape:count(element(4, map_get(Id, Nodes))), #{}, Fusion).

-spec is_costly([id()], pos_integer(), #{id() => true}, fusion()) -> boolean().
is_costly([], _, _, _) ->
    false;
is_costly([Id | Rest], Count, Seen, #{nodes := Nodes, stored := Stored} = Fusion) ->
    {Operation, Inputs, _, Shape} = map_get(Id, Nodes),
    case is_map_key(Id, Seen) orelse is_map_key(Id, Stored) orelse opencl_shape:count(Shape) < Count of
        true -> is_costly(Rest, Count, Seen, Fusion);
        false ->
            case Operation of {map, Name} -> not opencl_rules:is_quick(Name); _ -> false end orelse
                is_costly(Inputs ++ Rest, Count, Seen#{Id => true}, Fusion)
    end.

-spec value(id(), opencl_index:t(), fusion(), opencl_hooks:t()) -> lowered().
value(Id, Index, #{nodes := Nodes, stored := Stored, root := Root, given := Given} = Fusion, Hooks) ->
    {Operation, _, Type, Shape} = Node = map_get(Id, Nodes),
    At = case opencl_shape:count(Shape) of 1 -> opencl_index:zero(); _ -> Index end,
    case {opencl_shape:count(Shape), Operation} of
        _ when is_map_key(Id, Given) ->
            {map_get(Id, Given), Hooks};
        _ when map_get(kept, Fusion) =:= {Id, At} ->
            opencl_hooks:load(fresh, buffer(Root, Fusion), Type, At, Hooks);
        {0, _} ->
            {{literal, Type, 0}, Hooks};
        _ when is_map_key(Id, Stored), Id =/= Root ->
            opencl_hooks:once({Id, At}, fun(Inner) -> opencl_hooks:load(buffer(Id, Fusion), Type, At, Inner) end,
                              Hooks);
        {_, {scalar, Argument}} ->
            opencl_hooks:scalar(Id, Type, Argument, Hooks);
        _ ->
            opencl_hooks:once({Id, At}, fun(Inner) ->
                {Code, After} = compute(Node, At, Fusion, Inner),
                opencl_hooks:define(Code, After)
            end, Hooks)
    end.

-spec values([id()], opencl_index:t(), fusion(), opencl_hooks:t()) -> {[opencl_ir:expression()], opencl_hooks:t()}.
values(Ids, Index, Fusion, Hooks) -> lists:mapfoldl(fun(Id, Inner) -> value(Id, Index, Fusion, Inner) end, Hooks, Ids).

%% Where the element is, if the node is only a view of a buffer.
-spec place(id(), opencl_index:t(), fusion(), opencl_hooks:t()) ->
    {{opencl_hooks:buffer(), opencl_index:t()} | none, opencl_hooks:t()}.
place(Id, Index, #{nodes := Nodes, stored := Stored} = Fusion, Hooks) ->
    case map_get(Id, Nodes) of
        _ when is_map_key(Id, Stored) ->
            {{buffer(Id, Fusion), Index}, Hooks};
        {{view, _, _, _}, [Input | _], _, _} = View ->
            {From, After} = viewed(View, Index, Fusion, Hooks),
            place(Input, From, Fusion, After);
        _ ->
            {none, Hooks}
    end.

-spec viewed(graph_node(), opencl_index:t(), fusion(), opencl_hooks:t()) -> {opencl_index:t(), opencl_hooks:t()}.
viewed({{view, Offset, Strides, Span}, [_ | Shift], _, Shape}, Index, Fusion, Hooks) ->
    shift(opencl_index:view(Index, tuple_to_list(Shape), Offset, Strides), Shift, Span, Fusion, Hooks).

%% Computes and stores an element of the kernel's root. `{store, Strides}' puts its first input into its second, from
%% the offset that is its third.
-spec result(opencl_index:t(), fusion(), opencl_hooks:t()) -> {void, opencl_hooks:t()}.
result(Index, #{nodes := Nodes, root := Root} = Fusion, Hooks) ->
    case map_get(Root, Nodes) of
        {{store, whole}, [Value, Target], _, _} ->
            store(Value, Index, {overwrite, buffer(Target, Fusion)}, whole, Fusion, Hooks);
        {{store, Strides}, [Value, Target, Offset], _, Shape} ->
            store(Value, Index, {update, buffer(Target, Fusion)}, {Shape, Offset, Strides}, Fusion, Hooks);
        _ ->
            store(Root, Index, {fresh, buffer(Root, Fusion)}, whole, Fusion, Hooks)
    end.

-spec store(id(), opencl_index:t(), {update | overwrite | fresh, opencl_hooks:buffer()},
            whole | {opencl_shape:t(), Offset :: id(), opencl_shape:strides()}, fusion(), opencl_hooks:t()) ->
    {void, opencl_hooks:t()}.
store(Id, Index, {Access, Buffer}, Layout, Fusion, Hooks) ->
    {Value, Computed} = value(Id, Index, Fusion, Hooks),
    {Place, Located} = case Layout of
        whole -> {Index, Computed};
        {Shape, Offset, Strides} ->
            shift(opencl_index:view(Index, tuple_to_list(Shape), 0, Strides), [Offset], 1 bsl 48, Fusion, Computed)
    end,
    opencl_hooks:store(Access, Buffer, Place, Value, Located).

-spec shift(opencl_index:t(), [id()], pos_integer(), fusion(), opencl_hooks:t()) ->
    {opencl_index:t(), opencl_hooks:t()}.
shift(Index, [], _, _, Hooks) ->
    {Index, Hooks};
shift(Index, [Offset], Span, Fusion, Hooks) ->
    {Value, After} = value(Offset, opencl_index:zero(), Fusion, Hooks),
    {opencl_index:add(Index, opencl_index:of_term({value, Span, Value})), After}.

-spec compute(graph_node(), opencl_index:t(), fusion(), opencl_hooks:t()) -> lowered().
compute({{constant, Value}, _, Type, _}, _, _, Hooks) ->
    {{literal, Type, Value}, Hooks};
compute({stored, [Input | _], _, _}, Index, Fusion, Hooks) ->
    value(Input, Index, Fusion, Hooks);
compute({iota, _, _, _}, Index, _, Hooks) ->
    opencl_hooks:index(Index, Hooks);
compute({{function, Function}, Inputs, Type, _}, Index, Fusion, Hooks) ->
    {Code, After} = call(Function, [], Inputs, Index, Fusion, Hooks),
    {opencl_rules:convert(Code, Type), After};
compute({{view, _, _, _}, [Input | _], _, _} = View, Index, Fusion, Hooks) ->
    {From, After} = viewed(View, Index, Fusion, Hooks),
    value(Input, From, Fusion, After);
compute({{gather, Strides, Stride, Size}, [Input, Indices], Type, Shape}, Index, Fusion, Hooks) ->
    {Given, Loaded} = value(Indices, Index, Fusion, Hooks),
    {At, Defined} = opencl_hooks:define(opencl_rules:convert(Given, ?S64), Loaded),
    {Inside, Tested} = below(At, Size, Defined),
    From = opencl_index:add(opencl_index:view(Index, tuple_to_list(Shape), 0, Strides),
                            opencl_index:scale(opencl_index:of_term({value, max(2, Size), At}), Stride)),
    %% A buffer of one element is indexed as a longer one is, so that the two share a kernel.
    Read = case is_map_key(Input, map_get(stored, Fusion)) of
        true -> fun(Inner) -> opencl_hooks:load(buffer(Input, Fusion), Type, From, Inner) end;
        false -> fun(Inner) -> value(Input, From, Fusion, Inner) end
    end,
    guarded(Inside, Read, {literal, Type, 0}, Tested);
compute({{pad, Sizes, Padding}, [Input, Filler], _, Shape}, Index, Fusion, Hooks) ->
    {Outside, Filled} = value(Filler, Index, Fusion, Hooks),
    {Axes, Outer} = padded_axes(Sizes, Padding, Shape),
    {From, Tests, Tested} = lists:foldl(fun unpad/2, {opencl_index:zero(), [], Filled},
                                        lists:zip(opencl_index:split(Index, Outer), Axes)),
    Inside = lists:foldl(fun(A, B) -> {infix, bool, <<"&">>, A, B} end, hd(Tests), tl(Tests)),
    guarded(Inside, fun(Inner) -> value(Input, From, Fusion, Inner) end, Outside, Tested);
compute({{search, Comparison}, [Sorted, Wanted], _, _}, Index, Fusion, Hooks) ->
    search(Comparison, Sorted, value(Wanted, Index, Fusion, Hooks), Fusion);
compute({{segments, Operator}, [Input, Starts, Ends | Rest], _, {Count, Width}}, Index, Fusion, Hooks) ->
    [Segment, Column] = opencl_index:split(Index, [Count, Width]),
    {Bounds, Bounded} = values([Starts, Ends], Segment, Fusion, Hooks),
    Rows = opencl_shape:count(element(4, map_get(Input, map_get(nodes, Fusion)))) div Width,
    Element = fun(Row, Inner) ->
        From = opencl_index:add(opencl_index:scale(opencl_index:of_term({value, Rows, Row}), Width), Column),
        value(Input, From, Fusion, Inner)
    end,
    fold(Bounds, Element, Operator, Rest, Fusion, Bounded);
compute({_, Inputs, _, _} = Node, Index, Fusion, Hooks) ->
    {Operands, After} = values(Inputs, Index, Fusion, Hooks),
    {operate(Node, Operands), After}.

%% A node that needs nothing but the values of its inputs.
-spec operate(graph_node(), [opencl_ir:expression(), ...]) -> opencl_ir:expression().
operate({Operation, _, Type, _}, [First | _] = Operands) ->
    Code = case Operation of
        {map, Name} -> opencl_rules:apply(Name, Operands);
        {call, Callee} -> {call, opencl_type:value(Type), Callee, Operands};
        bitcast -> {call, Type, <<"as_", (opencl_type:c_name(Type))/binary>>, Operands};
        _ -> First
    end,
    opencl_rules:convert(Code, Type).

%% As unsigned, a negative position is too large.
-spec below(opencl_ir:expression(), non_neg_integer(), opencl_hooks:t()) -> lowered().
below(Position, Size, Hooks) ->
    {Limit, After} = opencl_hooks:size(Size, Hooks),
    {{infix, bool, <<"<">>, {cast, ?U64, Position}, {cast, ?U64, Limit}}, After}.

%% Nothing is read where the condition fails.
-spec guarded(opencl_ir:expression(), opencl_hooks:step(opencl_ir:expression()), opencl_ir:expression(),
              opencl_hooks:t()) -> lowered().
guarded(Condition, Step, Otherwise, Hooks) ->
    {Result, Declared} = mutable(Otherwise, Hooks),
    {{Value, Statements}, After} = opencl_hooks:nested(Step, Declared),
    {Result, opencl_hooks:emit({branch, Condition, Statements ++ [{assign, Result, Value}], []}, After)}.

-spec mutable(opencl_ir:expression(), opencl_hooks:t()) -> lowered().
mutable(First, Hooks) ->
    {Variable, Named} = opencl_hooks:variable(opencl_ir:type(First), Hooks),
    {Variable, opencl_hooks:emit({assign, Variable, First}, opencl_hooks:emit({declare, Variable}, Named))}.

%% The axes of a padding, with neighbours that have none as one: each one's own size and padding, and its padded size.
-spec padded_axes([pos_integer()], [{integer(), non_neg_integer()}], opencl_shape:t()) ->
    {[{pos_integer(), {integer(), non_neg_integer()} | none}], [pos_integer()]}.
padded_axes(Sizes, Padding, Shape) ->
    Join = fun
        ({Size, {0, 0}, Size}, [{{Inner, none}, _} | Rest]) -> [{{Size * Inner, none}, Size * Inner} | Rest];
        ({Size, {0, 0}, Size}, Rest) -> [{{Size, none}, Size} | Rest];
        ({Size, Own, Padded}, Rest) -> [{{Size, Own}, Padded} | Rest]
    end,
    lists:unzip(lists:foldr(Join, [], lists:zip3(Sizes, Padding, tuple_to_list(Shape)))).

%% Adds one axis to the position in what was padded, and to the tests for being inside that.
-spec unpad({opencl_index:t(), {pos_integer(), term()}}, State) -> State
    when State :: {opencl_index:t(), [opencl_ir:expression()], opencl_hooks:t()}.
unpad({Position, {Size, none}}, {From, Tests, Hooks}) ->
    {opencl_index:add(opencl_index:scale(From, Size), Position), Tests, Hooks};
unpad({Position, {Size, {Low, Gap}}}, {From, Tests, Hooks}) ->
    Spread = opencl_index:add(Position, {-Low, []}),
    {Code, Indexed} = opencl_hooks:index(Spread, Hooks),
    {Inside, Tested} = below(Code, (Size - 1) * (Gap + 1) + 1, Indexed),
    case Gap of
        0 ->
            unpad({Spread, {Size, none}}, {From, [Inside | Tests], Tested});
        _ ->
            {Step, Sized} = opencl_hooks:size(Gap + 1, Tested),
            {Own, After} = opencl_hooks:define({infix, ?S64, <<"/">>, Code, Step}, Sized),
            OnStep = {infix, bool, <<"==">>, {infix, ?S64, <<"*">>, Own, Step}, Code},
            unpad({opencl_index:of_term({value, Size, Own}), {Size, none}}, {From, [Inside, OnStep | Tests], After})
    end.

%% A binary search, which stays inside the elements even if they are not sorted. NaN comes after everything else.
-spec search(atom(), id(), lowered(), fusion()) -> lowered().
search(Comparison, Sorted, {Wanted, Hooks}, #{nodes := Nodes} = Fusion) ->
    Count = opencl_shape:count(element(4, map_get(Sorted, Nodes))),
    {Size, Sized} = opencl_hooks:size(Count, Hooks),
    {Low, WithLow} = mutable({literal, ?S64, 0}, Sized),
    {High, WithHigh} = mutable(Size, WithLow),
    Round = fun(Inner) ->
        {Middle, Halved} = opencl_hooks:define({infix, ?S64, <<">>">>, {infix, ?S64, <<"+">>, Low, High},
                                                {literal, ?S64, 1}}, Inner),
        {Element, After} = value(Sorted, opencl_index:of_term({value, Count, Middle}), Fusion, Halved),
        Apply = fun opencl_rules:apply/2,
        BeforeNaN = Apply(logical_and, [Apply(is_nan, [Wanted]) | case Comparison of
            less -> [Apply(logical_not, [Apply(is_nan, [Element])])];
            less_equal -> [{literal, bool, true}]
        end]),
        {{branch, Apply(logical_or, [Apply(Comparison, [Element, Wanted]), BeforeNaN]),
          [{assign, Low, {infix, ?S64, <<"+">>, Middle, {literal, ?S64, 1}}}], [{assign, High, Middle}]}, After}
    end,
    {{Last, Statements}, Final} = opencl_hooks:nested(Round, WithHigh),
    {Low, opencl_hooks:emit({while, {infix, bool, <<"<">>, Low, High}, Statements ++ [Last]}, Final)}.

-spec fold([opencl_ir:expression()], fun((opencl_ir:expression(), opencl_hooks:t()) -> lowered()), operator(), [id()],
           fusion(), opencl_hooks:t()) -> lowered().
fold([Start, End], Element, Operator, [Neutral | Extras], Fusion, Hooks) ->
    {First, Valued} = value(Neutral, opencl_index:zero(), Fusion, Hooks),
    {Total, Declared} = mutable(First, Valued),
    {Row, Named} = opencl_hooks:variable(?S64, Declared),
    {{Next, Statements}, After} = opencl_hooks:nested(fun(Inner) ->
        {Value, Computed} = Element(Row, Inner),
        combine(Operator, [Total, Value], Extras, Fusion, Computed)
    end, Named),
    Loop = {for, Row, Start, {infix, bool, <<"<">>, Row, End}, {literal, ?S64, 1},
            Statements ++ [{assign, Total, Next}]},
    {Total, opencl_hooks:emit(Loop, After)}.

-spec combine(operator(), [opencl_ir:expression()], [id()], fusion(), opencl_hooks:t()) -> lowered().
combine(#{combine := Name}, Operands, _, _, Hooks) when is_atom(Name) ->
    {opencl_rules:apply(Name, Operands), Hooks};
combine(#{combine := Function}, Operands, Extras, Fusion, Hooks) ->
    call(Function, Operands, Extras, opencl_index:zero(), Fusion, Hooks).

%% Calls a user's function with `Leading' and then its inputs.
-spec call(function_(), [opencl_ir:expression()], [id()], opencl_index:t(), fusion(), opencl_hooks:t()) -> lowered().
call(#{parameters := Parameters, returns := Returns, body := Body} = Function, Leading, Inputs, Index, Fusion, Hooks) ->
    opencl_user_code:check_names([Name || {Name, _} <- Parameters]),
    Pass = fun({_, Kind}, {Ids, Inner}) -> argument(Kind, Body, Ids, Index, Fusion, Inner) end,
    {Arguments, {[], Passed}} = lists:mapfoldl(Pass, {Inputs, Hooks}, lists:nthtail(length(Leading), Parameters)),
    Definition = Function#{parameters := [{Name, {element(1, Kind), element(2, Kind)}} || {Name, Kind} <- Parameters],
                           body := case Body of {ir, Packed, _} -> binary_to_term(Packed); _ -> Body end},
    {Name, After} = opencl_hooks:function(Definition, Passed),
    {{call, Returns, Name, Leading ++ Arguments}, After}.

-spec argument(tuple(), term(), [id()], opencl_index:t(), fusion(), opencl_hooks:t()) ->
    {opencl_ir:expression(), {[id()], opencl_hooks:t()}}.
argument({value, Type}, _, [Id | Ids], Index, Fusion, Hooks) ->
    {Value, After} = value(Id, Index, Fusion, Hooks),
    {opencl_rules:convert(Value, Type), {Ids, After}};
argument({local, Type, Count}, Body, Ids, _, _, Hooks) ->
    {Name, After} = opencl_hooks:operand({local, Type}, {local, Count * opencl_type:bytes(Type)}, Hooks),
    {pointer(local, {address, Type, Name, {literal, ?S64, 0}}, Body), {Ids, After}};
argument({Access, Type}, Body, [Id, Offset | Ids], Index, Fusion, Hooks) ->
    {Name, Named} = opencl_hooks:pointer(if Access =:= read -> read; true -> update end, buffer(Id, Fusion), Type,
                                         Hooks),
    {First, After} = value(Offset, Index, Fusion, Named),
    {pointer(Access, {address, Type, Name, First}, Body), {Ids, After}}.

%% A user's C sees halves where we see their bits.
-spec pointer(read | write | local, opencl_ir:expression(), term()) -> opencl_ir:expression().
pointer(Access, {address, {f, 16} = Type, _, _} = Address, {c, _, _, _} = Body) ->
    {call, Type, iolist_to_binary(["(", opencl_printer:declaration({Access, Type}, Body), ")"]), [Address]};
pointer(_, Address, _) ->
    Address.
