%% @private
%% Nx's operations along axes and over windows: reductions, scans and sorting.
-module(opencl_tensor_reduce).

-export([apply/3]).

-compile({no_auto_import, [apply/3]}).

-import(opencl_node, [map/2]).
-import(opencl_tensor_value, [as/2, finish/2, numbers/1]).

-type array() :: opencl_array:t().
-type value() :: opencl_tensor_value:t().
-type template() :: opencl_tensor_value:template().

-spec apply(term(), [value()], template()) -> value().
apply(Operation, Operands, Result) -> finish(compute(Operation, Operands, Result), Result).

-spec compute(term(), [value()], template()) -> array().
compute({reduce, Name, Axes}, [Value], _) when Name =:= all; Name =:= any ->
    opencl_reduce:truth(Name, numbers(Value), #{axis => Axes});
compute({reduce, Name, Axes}, [#{shape := Shape} = Value], Result) ->
    opencl_operator:reduce(as(Value, Result), opencl_shape:axes(Axes, Shape), Name);
compute({position, Name, Axes, Ties}, [#{shape := Shape} = Value], _) ->
    position(numbers(Value), Name, opencl_shape:axes(Axes, Shape), Ties);
compute({cumulative, Name, Axis, IsReversed}, [Value], Result) ->
    Turn = fun(Array) -> opencl_view:reverse(Array, #{axis => [Axis || IsReversed]}) end,
    Turn(opencl_scan:scan(Turn(as(Value, Result)), Name, #{axis => Axis}));
compute({window, Name, Window, Options}, [Value], #{type := Type} = Result) ->
    #{type := Work} = Array = as(Value, Result),
    within(opencl_windows:window_reduce(Array, Window, Name, Options#{type => Work}), Name, Type);
compute({window_scatter, Name, Window, Options}, [Value, Source, Start], Result) ->
    map(add, [as(Start, Result),
              opencl_windows:window_scatter(numbers(Value), as(Source, Result), Window, Name, last, Options)]);
compute({sort, _, _}, [#{shape := {}} = Value], _) ->
    numbers(Value);
compute({argsort, _, _}, [#{shape := {}}], _) ->
    opencl_node:iota({});
compute({sort, Axis, Direction}, [Value], _) ->
    opencl_sort:sort(numbers(Value), #{axis => Axis, direction => Direction});
compute({argsort, Axis, Direction}, [Value], _) ->
    opencl_sort:argsort(one_zero(numbers(Value)), #{axis => Axis, direction => Direction});
compute({top_k, Count, indices}, [Value], _) ->
    element(2, opencl_sort:top_k(one_zero(numbers(Value)), Count, []));
compute({top_k, Count, values}, [#{shape := Shape} = Value], Result) ->
    opencl_node:take_along(numbers(Value), compute({top_k, Count, indices}, [Value], Result), tuple_size(Shape) - 1).

%% Nx holds -0.0 and 0.0 to be equal, so they keep their order.
-spec one_zero(array()) -> array().
one_zero(#{type := Type} = Array) ->
    Zero = opencl_node:constant(Type, 0),
    case opencl_type:is_float(Type) of
        true -> map(select, [map(equal, [Array, Zero]), Zero, Array]);
        false -> Array
    end.

%% A window that is all padding has the neutral element of a whole byte, which a narrower type lacks.
-spec within(array(), atom(), opencl_tensor_type:t()) -> array().
within(#{type := Work} = Array, Name, {_, Bits} = Type) when Bits < 8, Name =:= min orelse Name =:= max ->
    [Least, Most] = [opencl_node:constant(Work, End) || End <- tuple_to_list(opencl_type:range(Type))],
    map(minimum, [map(maximum, [Array, Least]), Most]);
within(Array, _, _) ->
    Array.

%% The place of the last NaN, or else of the first or the last extreme. One reduction finds the greatest rank.
-spec position(array(), min | max, [non_neg_integer()], low | high) -> array().
position(#{shape := Shape} = Array, Name, Axes, Ties) ->
    Along = opencl_reduce:kept(Shape, opencl_shape:axes(Shape) -- Axes),
    Places = opencl_node:iota(Along),
    Best = opencl_node:reshape(opencl_operator:reduce(Array, Axes, Name), opencl_reduce:kept(Shape, Axes)),
    Nowhere = opencl_node:constant({s, 64}, element(1, opencl_type:range({s, 64}))),
    Ranks = case Ties of low -> map(negate, [Places]); high -> Places end,
    Ranked = map(select, [map(is_nan, [Array]), Places, map(select, [map(equal, [Array, Best]), Ranks, Nowhere])]),
    map(abs, [opencl_operator:reduce(Ranked, Axes, max)]).
