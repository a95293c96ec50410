%% @private
%% The named arrays and numbers that a user gives to an expression or a body.
-module(opencl_inputs).

-export([generated_name/1, parse/2, value/2, arrays/1, common_type/1, operands/4, refuse_local/1]).
-export([frame/2, scope/2, scope_defaults/0, extras/2, function/4]).
-export_type([name/0, generated_name/0, named/0, scope/0]).

-type value() ::
    {array | read | write, opencl_array:t()} | {number, opencl_values:scalar()}
    | {typed, opencl_type:t(), opencl_values:scalar()} | {local, opencl_type:t(), pos_integer()}.
%% A user gives atoms. The names that a compiler makes up are binaries, and arrive tagged.
-type name() :: atom() | binary().
-type generated_name() :: {opencl_name, binary()}.
-type named() :: [{name(), value()}].
%% How arrays are passed: one `element' at a time, or as pointers. A `group' can update them and have local memory.
-type role() :: element | read | update | group.
%% What an expression sees: `elements' of the arrays, and `extras' whose arrays are pointers.
-type scope() :: #{queue := opencl_queue:t(), shape := opencl_shape:t(), type := opencl_type:t(),
                   elements := named(), extras := named(), preamble := opencl_operands:code()}.

-spec generated_name(binary()) -> generated_name().
generated_name(Text) -> {opencl_name, Text}.

%% An array by itself is called `x'.
-spec parse(string(), term()) -> named().
parse(_, #{'__struct__' := _} = Array) -> [{x, {array, opencl_storage:check("the input", Array)}}];
parse(What, Map) when is_map(Map) -> parse(What, maps:to_list(Map));
parse(What, [{Name, Term} | Rest]) when is_atom(Name) -> [{Name, value(Name, Term)} | parse(What, Rest)];
%% Only generated code may write an array that is otherwise only read.
parse(What, [{{opencl_name, <<Name/binary>>}, {write, Array}} | Rest]) ->
    [{Name, {write, opencl_storage:check(Name, Array)}} | parse(What, Rest)];
parse(What, [{{opencl_name, <<Name/binary>>}, Term} | Rest]) -> [{Name, value(Name, Term)} | parse(What, Rest)];
parse(_, []) -> [];
parse(What, Other) -> opencl_error:invalid(What, "arrays and numbers by name, in a keyword list or a map", Other).

-spec value(name() | string(), term()) -> value().
value(Name, Term) ->
    case {opencl_values:number(opencl_values:current(Term)), Term} of
        {{ok, Number}, {parameter, Key, _}} -> {number, {parameter, Key, Number}};
        {{ok, Number}, _} -> {number, Number};
        {_, {local, Type, Count}} when is_integer(Count), Count > 0, Count < 1 bsl 32 ->
            {local, opencl_type:parse(Type), Count};
        {_, {local, _}} -> opencl_error:invalid(Name, "{local, Type, Count}, since here local memory has a type", Term);
        {_, {read, Array}} -> {read, opencl_storage:check(Name, Array)};
        {_, {Type, Number}} -> {typed, opencl_type:parse(Type), Number};
        {_, #{}} -> {array, opencl_storage:check(Name, Term)};
        _ -> opencl_error:invalid(Name, "an array, a number or {Type, Number}", Term)
    end.

-spec arrays([{Name, value()}]) -> [{Name, opencl_array:t()}].
arrays(Named) -> [{Name, Array} || {Name, {_, #{} = Array}} <- Named].

-spec types(named()) -> [opencl_type:t()].
types(Named) -> [Type || {_, #{type := Type}} <- arrays(Named)] ++ [Type || {_, {typed, Type, _}} <- Named].

-spec common_type(named()) -> opencl_type:t().
common_type(Named) ->
    Stated = case types(Named) of
        [] -> {s, 32};
        [First | Others] -> lists:foldl(fun opencl_type:merge/2, First, Others)
    end,
    lists:foldl(fun(Number, Type) -> opencl_type:merge_number(Type, Number) end, Stated,
                [opencl_values:current(N) || {_, {number, N}} <- Named]).

%% A bare number is as wide as the widest of its kind among the operands and `Beside'.
-spec operands(opencl_queue:t(), named(), role(), [opencl_type:t()]) -> [{name(), opencl_operands:operand()}].
operands(Queue, Named, Role, Beside) ->
    Types = Beside ++ types(Named),
    [{Name, operand(Queue, Name, Value, Role, Types)} || {Name, Value} <- Named].

-spec operand(opencl_queue:t(), name(), value(), role(), [opencl_type:t()]) -> opencl_operands:operand().
operand(_, _, {_, #{} = Array}, element, _) ->
    opencl_operands:element(Array);
operand(_, _, {Kind, #{} = Array}, Role, _) ->
    {pointer, Array, if Role =:= read, Kind =/= write; Kind =:= read -> read; true -> update end};
operand(_, _, {local, _, _} = Local, group, _) ->
    Local;
operand(_, Name, {local, _, _}, _, _) ->
    refuse_local(Name);
operand(Queue, Name, {typed, Type, Number}, _, _) ->
    opencl_target:check_type(Queue, Type),
    opencl_operands:scalar(Name, Type, Number);
operand(_, Name, {number, Number}, _, Types) ->
    opencl_operands:scalar(Name, number_type(opencl_values:current(Number), Types), Number).

-spec refuse_local(name()) -> no_return().
refuse_local(Name) -> opencl_error:fail(invalid_argument, "~ts is local memory, which only parallel_for takes", [Name]).

-spec number_type(opencl_values:value(), [opencl_type:t()]) -> opencl_type:t().
number_type(Integer, _) when is_integer(Integer), Integer >= 1 bsl 63 ->
    {u, 64};
number_type(Integer, Types) when is_integer(Integer) ->
    %% Beside a uint, C would take a negative int for a large one.
    opencl_type:merge_number({s, width(Types, [{s, 64}, {u, 64}] ++ [{u, 32} || Integer < 0])}, Integer);
number_type(Number, Types) ->
    opencl_type:merge_number({f, width(Types, [{f, 64}, {c, 128}])}, Number).

-spec width([opencl_type:t()], [opencl_type:t()]) -> 32 | 64.
width(Types, Wide) -> case Wide -- Types of Wide -> 32; _ -> 64 end.

-spec scope_defaults() -> map().
scope_defaults() -> #{with => [], preamble => <<>>}.

-spec scope(term(), map()) -> scope().
scope(Inputs, #{with := With} = Options) ->
    Elements = parse("the inputs", Inputs),
    Extras = [{Name, without_gaps(Value)} || {Name, Value} <- parse("with", With)],
    {Queue, Shape} = frame(Elements, Extras),
    #{queue => Queue, shape => Shape, type => common_type(Elements), elements => Elements, extras => Extras,
      preamble => opencl_user_code:preamble(Options)}.

-spec without_gaps(value()) -> value().
without_gaps({Kind, #{} = Array}) -> {Kind, opencl_map:contiguous(Array)};
without_gaps(Other) -> Other.

%% The queue that every array is on, and the shape to which the `Elements' broadcast.
-spec frame([{name() | string(), value()}], named()) -> {opencl_queue:t(), opencl_shape:t()}.
frame(Elements, Extras) ->
    Arrays = arrays(Elements),
    Arrays =:= [] andalso opencl_error:fail(invalid_argument, "the inputs must include an array", []),
    {opencl_storage:queue_of(Arrays ++ arrays(Extras)),
     opencl_shape:broadcast([{Name, Shape} || {Name, #{shape := Shape}} <- Arrays])}.

-spec extras(scope(), opencl_type:t()) -> [{name(), opencl_operands:operand()}].
extras(#{queue := Queue, extras := Extras}, Type) -> operands(Queue, Extras, read, [Type]).

%% The preamble, and the user's text as `VALUE'. It sees the flat index as `i', unless that name is taken.
-spec function(scope(), opencl_type:t() | boolean, atom(), term()) -> opencl_operands:code().
function(#{queue := Queue, elements := Elements, extras := Extras, preamble := Preamble}, Type, Word, Text) ->
    {Returns, Beside} = case Type of
        boolean -> {<<"bool">>, types(Elements ++ Extras)};
        _ -> {opencl_type:c_value(Type), [Type | types(Elements ++ Extras)]}
    end,
    Named = operands(Queue, Elements, element, Beside) ++ operands(Queue, Extras, read, Beside),
    Index = [{i, {index, flat}} || not lists:keymember(i, 1, Named)],
    Preamble ++ [{function, 'VALUE', Returns, [], Named ++ Index, opencl_user_code:text(Word, Text)}].
