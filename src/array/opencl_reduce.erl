%% @private
%% Reductions of arrays: of everything to a number, or along an axis to an array.
-module(opencl_reduce).

-export([reduce/3, map_reduce/4, dot/3, position/3, products/4, first_where/3, finish/3]).

-define(NOWHERE, 16#7FFFFFFFFFFFFFFF).

-spec defaults() -> map().
defaults() -> #{axis => undefined, type => undefined, into => undefined}.

-spec user_defaults() -> map().
user_defaults() -> maps:merge(defaults(), (opencl_inputs:scope_defaults())#{commutative => false}).

-spec reduce(term(), term(), term()) -> opencl_array:t() | opencl_values:value().
reduce(Term, Operator, Options) ->
    Array = opencl_storage:check("the input", Term),
    Given = opencl_options:parse(Options, user_defaults()),
    scoped(opencl_inputs:scope(Array, Given), Operator, Given, light,
           fun(Type) -> opencl_reduce_passes:of_array(Array, Type) end).

-spec map_reduce(term(), term(), term(), term()) -> opencl_array:t() | opencl_values:value().
map_reduce(Inputs, Expression, Operator, Options) ->
    Given = opencl_options:parse(Options, user_defaults()),
    Scope = opencl_inputs:scope(Inputs, Given),
    scoped(Scope, Operator, Given, unknown,
           fun(Type) -> opencl_inputs:function(Scope#{preamble := []}, Type, expression, Expression) end).

-spec scoped(opencl_inputs:scope(), term(), map(), opencl_target:cost(),
             fun((opencl_type:t()) -> opencl_operands:code())) ->
    opencl_array:t() | opencl_values:value().
scoped(#{queue := Queue, shape := Shape, type := Common, preamble := Preamble} = Scope, Name, Given, Cost, Value) ->
    Type = opencl_map:result_type(Given, opencl_operator:natural_type(Name, Common)),
    Operator = opencl_operator:new(Name, Type, opencl_inputs:extras(Scope, Type), Given),
    Task = #{shape => Shape, axis => axis(Given, Shape), operator => Operator, preamble => Preamble,
             value => Value(Type), cost => Cost},
    finish(Task, #{queue => Queue, type => Type}, Given).

-spec axis(map(), opencl_shape:t()) -> non_neg_integer() | none.
axis(#{axis := undefined}, _) -> none;
axis(#{axis := Axis}, Shape) -> opencl_shape:axis(Axis, Shape).

%% Runs a task. Its result is a number, unless it has an axis or goes `into' an array.
-spec finish(opencl_reduce_passes:task(), #{queue := opencl_queue:t(), type := opencl_type:t()}, map()) ->
    opencl_array:t() | opencl_values:value().
finish(#{shape := Shape, axis := Axis, operator := #{name := Name}} = Task, #{type := Type} = Like, Given) ->
    (Name =:= min orelse Name =:= max) andalso check_filled(Name, Shape, Axis),
    Array = opencl_reduce_passes:run(Task, opencl_map:result(Like#{shape => without(Shape, Axis)}, Given)),
    case {Axis, Given} of
        {none, #{into := undefined}} ->
            opencl_storage:using(Array,
                                 fun(_) -> hd(opencl_values:decode(Type, opencl_storage:read(Array))) end);
        _ ->
            Array
    end.

-spec without(opencl_shape:t(), non_neg_integer() | none) -> opencl_shape:t().
without(_, none) -> {};
without(Shape, Axis) -> erlang:delete_element(Axis + 1, Shape).

-spec check_filled(atom(), opencl_shape:t(), non_neg_integer() | none) -> ok.
check_filled(Name, Shape, Axis) ->
    Length = if Axis =:= none -> opencl_shape:count(Shape); true -> element(Axis + 1, Shape) end,
    Length > 0 orelse opencl_error:fail(
        invalid_argument, "there is no ~ts of no elements; the shape is ~ts", [Name, opencl_shape:format(Shape)]),
    ok.

%% A reduction of our own `Text'.
-spec own(opencl_map:result(), atom(), [{atom(), opencl_operands:operand()}], iodata(), map()) ->
    opencl_array:t() | opencl_values:value().
own(#{queue := Queue, type := Type, shape := Shape}, Name, Named, Text, Given) ->
    Task = #{shape => Shape, axis => axis(Given, Shape), operator => opencl_operator:new(Name, Type, [], #{}),
             preamble => [], value => [{function, 'VALUE', opencl_type:c_value(Type), [], Named, Text}],
             cost => light},
    finish(Task, #{queue => Queue, type => Type}, Given).

-spec dot(term(), term(), term()) -> opencl_array:t() | opencl_values:value().
dot(First, Second, Options) ->
    {A, B} = {opencl_storage:check(a, First), opencl_storage:check(b, Second)},
    Given = opencl_options:parse(Options, defaults()),
    case {Given, A, B} of
        {#{axis := undefined}, #{shape := {Same}}, #{shape := {Same}}} -> ok;
        {#{axis := undefined}, #{shape := OfA}, #{shape := OfB}} ->
            opencl_error:fail(invalid_argument,
                              "dot needs two vectors of one length, or an axis, but a has ~ts and b has ~ts; "
                              "for matrices, see matmul", [opencl_shape:format(OfA), opencl_shape:format(OfB)]);
        _ -> ok
    end,
    Common = opencl_type:merge(map_get(type, A), map_get(type, B)),
    products(A, B, opencl_map:result_type(Given, opencl_type:total(Common)), Given).

%% The sum of products, with the options `axis' and `into'.
-spec products(opencl_array:t(), opencl_array:t(), opencl_type:t(), map()) -> opencl_array:t() | opencl_values:value().
products(A, B, Type, Given) ->
    {Queue, Shape} = opencl_inputs:frame([{a, {array, A}}, {b, {array, B}}], []),
    own(#{queue => Queue, type => Type, shape => Shape}, sum, [{a, {element, A, Type}}, {b, {element, B, Type}}],
        opencl_arithmetic:formula(multiply, Type), Given).

%% The flat index of the first element of `Like' for which the condition holds.
-spec first_where(opencl_array:t(), [{atom(), opencl_operands:operand()}], iodata()) -> non_neg_integer() | none.
first_where(Like, Named, Condition) ->
    case opencl_storage:count(Like) > 0 andalso
        first_where(Like, Named, Condition, #{axis => undefined, into => undefined}) of
        Index when is_integer(Index), Index < ?NOWHERE -> Index;
        _ -> none
    end.

-spec first_where(opencl_array:t(), [{atom(), opencl_operands:operand()}], iodata(), map()) ->
    opencl_array:t() | opencl_values:value().
first_where(Like, Named, Condition, Given) ->
    own(Like#{type := {s, 64}}, min, [{i, {index, flat}} | Named], ["(", Condition, ") ? i : LONG_MAX"], Given).

%% Finding the value and then its place lets both passes use vectors.
-spec position(min | max, term(), term()) -> opencl_array:t() | opencl_values:value().
position(Name, Term, Options) ->
    #{shape := Shape, type := Type, queue := Queue} = Array = opencl_storage:check("the input", Term),
    Given = opencl_options:parse(Options, #{axis => undefined, into => undefined}),
    Axis = axis(Given, Shape),
    opencl_arithmetic:check_ordered("arg" ++ atom_to_list(Name), Type),
    check_filled(Name, Shape, Axis),
    opencl_storage:using(opencl_storage:new(Queue, Type, without(Shape, Axis)), fun(Best) ->
        _ = reduce(Array, Name, Given#{into := Best}),
        Beside = if Axis =:= none -> Best; true -> Best#{shape := setelement(Axis + 1, Shape, 1)} end,
        Named = [{x, opencl_operands:element(Array)}, {best, opencl_operands:element(Beside)}],
        First = fun(Where) -> first_where(Array, Named, "(x == best) | (x != x)", Where) end,
        case Axis of
            none ->
                First(Given);
            _ ->
                {_, Length, Inner} = opencl_shape:around(Shape, Axis),
                Result = opencl_map:result(Best#{type := {s, 64}}, Given),
                opencl_storage:using(First(Given#{into := undefined}), fun(Flat) ->
                    Sizes = [{inner, opencl_operands:size(Inner)}, {length, opencl_operands:size(Length)}],
                    opencl_map:own(Result, value, [{i, opencl_operands:element(Flat)} | Sizes], "i / inner % length")
                end)
        end
    end).
