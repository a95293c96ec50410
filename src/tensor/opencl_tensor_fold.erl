%% @private
%% Reductions with a user's function of an element and the total so far. Nothing is assumed of that function, so
%% each total takes its elements in order, unless the function is plainly one of the associative operators.
-module(opencl_tensor_fold).

-export([fold/5]).
-export_type([over/0]).

-import(opencl_node, [map/2, reshape/2]).
-import(opencl_tensor_value, [convert/2]).

-type array() :: opencl_array:t().
-type value() :: opencl_tensor_value:t().
%% Windows are padded with the first total.
-type over() :: {axes, [non_neg_integer()]} | {windows, opencl_shape:t(), Options :: map()}.
-type step() :: fun((Element :: array(), Total :: array()) -> array()).

-define(OPERATORS, #{add => sum, multiply => product, minimum => min, maximum => max}).

%% `Run' traces the function, which is a program of two scalars.
-spec fold(over(), opencl_tensor_program:t(), [value()], opencl_tensor_value:template(),
           fun(([value()]) -> [value()])) -> value().
fold(Over, Program, [Value, Start], #{type := Type} = Result, Run) ->
    First = convert(Start, Result),
    {Elements, Axes} = elements(Over, convert(Value, Result), First),
    Scalar = fun(Array) -> opencl_tensor_value:new(Array, Result#{shape := {}}) end,
    Step = fun(Element, Total) -> convert(hd(Run([Scalar(Element), Scalar(Total)])), Result) end,
    case operator(Program) of
        none ->
            opencl_tensor_value:new(in_order(rows(Elements, Axes), First, Step), Result);
        Name ->
            Totals = opencl_operator:reduce(opencl_tensor_type:widen(Elements, Type), Axes, map_get(Name, ?OPERATORS)),
            opencl_tensor_value:finish(map(Name, [Totals, opencl_tensor_type:widen(First, Type)]), Result)
    end.

-spec elements(over(), array(), array()) -> {array(), [non_neg_integer()]}.
elements({axes, Axes}, #{shape := Shape} = Array, _) ->
    {Array, opencl_shape:axes(Axes, Shape)};
elements({windows, Window, Options}, #{shape := Shape} = Array, Filler) ->
    Axes = opencl_windows:geometry(tuple_to_list(Shape), tuple_to_list(Window), 1, Options),
    {opencl_windows:windows(Array, Axes, Filler), opencl_shape:axes(Shape)}.

-spec operator(opencl_tensor_program:t()) -> atom().
operator(#{steps := [{Name, Operands, _}], results := [{1, 1}]}) when is_map_key(Name, ?OPERATORS) ->
    case lists:sort(Operands) of [{0, 1}, {0, 2}] -> Name; _ -> none end;
operator(_) ->
    none.

%% A column for each total.
-spec rows(array(), [non_neg_integer()]) -> array().
rows(#{shape := Shape} = Array, Axes) ->
    Count = opencl_shape:count([element(Axis + 1, Shape) || Axis <- Axes]),
    opencl_view:reshape(opencl_node:permute(Array, Axes ++ (opencl_shape:axes(Shape) -- Axes)), [Count, auto]).

-spec in_order(array(), array(), step()) -> array().
in_order(#{type := Type, shape := {Count, Width}} = Rows, First, Step) ->
    case opencl_scalar_function:trace([Type, Type], fun([Total, Element]) -> Step(Element, Total) end) of
        {ok, Function} ->
            Operator = #{name => user, combine => Function, commutative => false},
            opencl_node:new({segments, Operator}, [Rows, opencl_node:size(0), opencl_node:size(Count), First], Type,
                            {1, Width});
        error ->
            one_by_one(Rows, First, Step)
    end.

%% For a function that is more than arithmetic on scalars, and so has kernels of its own.
-spec one_by_one(array(), array(), step()) -> array().
one_by_one(#{shape := {Count, Width}} = Rows, First, Step) ->
    Size = fun opencl_node:size/1,
    Round = fun({Position, Totals}) ->
        Column = map(remainder, [Position, Size(Width)]),
        Total = Step(opencl_view:slice(opencl_node:flatten(Rows), [Position]), opencl_view:slice(Totals, [Column])),
        {map(add, [Position, Size(1)]), opencl_assembly:put_slice(Totals, [Column], reshape(Total, {1}), [])}
    end,
    GoesOn = fun({Position, _}) -> map(less, [Position, Size(Count * Width)]) end,
    element(2, opencl_control:while({Size(0), opencl_node:broadcast(First, {Width})}, GoesOn, Round)).
