%% @private
%% Prefix scans of arrays.
-module(opencl_scan).

-export([scan/3]).

-spec scan(term(), term(), term()) -> opencl_array:t().
scan(Term, Name, Options) ->
    #{shape := Shape, type := Own} = Array = opencl_inputs:array("the input", Term),
    Defaults = #{type => undefined, into => undefined, axis => undefined, exclusive => false, segments => undefined},
    Given = opencl_options:parse(Options, maps:merge(opencl_function:scope_defaults(), Defaults)),
    #{extras := Extras} = opencl_function:scope(Array, Given),
    {Axis, Type} = {opencl_shape:stated_axis(map_get(axis, Given), Shape), opencl_result:type(Given, Own)},
    IsExclusive = opencl_options:choice(exclusive, Given, [{true, true}, {false, false}]),
    {Description, Inputs} = Operator = opencl_operator:new(Name, Type, Extras, Given),
    #{shape := Walked} = Moved = opencl_node:move(opencl_node:cast(Array, opencl_operator:type(Operator)), Axis, last),
    Heads = heads(Walked, [opencl_node:move(flags(Array, Segments), Axis, last)
                           || #{segments := Segments} <- [Given], Segments =/= undefined]),
    Scanned = opencl_node:new({scan, Description, IsExclusive}, [Moved, Heads | Inputs], opencl_operator:type(Operator),
                              Walked),
    opencl_result:finish(opencl_node:move(opencl_node:cast(Scanned, Type), last, Axis), Given).

%% Each row is a segment too.
-spec heads(opencl_shape:t(), [opencl_array:t()]) -> opencl_array:t().
heads(Shape, Flags) ->
    Rows = [opencl_node:map(logical_not, [opencl_node:iota(Shape, tuple_size(Shape) - 1)])
            || element(tuple_size(Shape), Shape) < opencl_shape:count(Shape)],
    case Rows ++ Flags of
        [] -> opencl_node:constant({u, 8}, 0);
        All -> opencl_node:map(logical_or, [hd(All), lists:last(All)])
    end.

-spec flags(opencl_array:t(), term()) -> opencl_array:t().
flags(#{shape := Shape} = Array, Segments) ->
    #{shape := Own, type := Type} = Flags = opencl_trace:check({term, segments}, Segments),
    _ = opencl_storage:queue_of([{"the input", Array}, {segments, Flags}]),
    opencl_rules:check_real({term, segments}, Type),
    Own =:= Shape orelse opencl_error:fail(invalid_argument, "`segments` has the shape ~ts, but the input has ~ts",
                                           [opencl_shape:format(Own), opencl_shape:format(Shape)]),
    Flags.
