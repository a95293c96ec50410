%% @private
%% Prefix scans of arrays.
-module(opencl_scan).

-export([scan/3]).

-spec scan(term(), term(), term()) -> opencl_array:t().
scan(Term, Name, Options) ->
    #{shape := Shape, type := Own, queue := Queue} = Array = opencl_storage:check("the input", Term),
    Defaults = #{type => undefined, into => undefined, axis => undefined, exclusive => false, segments => undefined},
    Given = opencl_options:parse(Options, maps:merge(opencl_inputs:scope_defaults(), Defaults)),
    #{preamble := Preamble} = Scope = opencl_inputs:scope(Array, Given),
    {Axis, Type} = {opencl_shape:stated_axis(map_get(axis, Given), Shape), opencl_map:result_type(Given, Own)},
    Emitted = opencl_options:choice(exclusive, Given, [{true, [value, through]}, {false, [before, value]}]),
    #{code := Combine} = Operator = opencl_operator:new(Name, Type, opencl_inputs:extras(Scope, Type), Given),
    #{shape := Walked} = Moved = opencl_storage:move_last(Array, Axis),
    Code = Preamble ++ opencl_reduce_passes:of_array(Moved, Type) ++ heads(Array, Axis, map_get(segments, Given)) ++
        Combine,
    opencl_map:write(opencl_map:result(Array#{type := Type}, Given), opencl_operands:arrays(Code), elementwise,
                     fun(Result) ->
        Emit = opencl_map:store('EMIT', Emitted, opencl_storage:move_last(Result, Axis)),
        opencl_scan_passes:run(opencl_scan_passes:plan(Queue, Walked, Operator, Code ++ Emit, light))
    end).

%% Each row along the axis is a segment too.
-spec heads(opencl_array:t(), non_neg_integer(), term()) -> opencl_operands:code().
heads(#{shape := Shape} = Array, Axis, Segments) ->
    Length = element(Axis + 1, Shape),
    Rows = [{"i % length == 0", [{i, {index, flat}}, {length, opencl_operands:size(Length)}]}
            || Length < opencl_shape:count(Shape)],
    Flags = [{"flag != 0", [{flag, opencl_operands:element(opencl_storage:move_last(flags(Array, Segments), Axis))}]}
             || Segments =/= undefined],
    {Conditions, Named} = lists:unzip(Rows ++ Flags),
    [{function, 'HEAD', <<"int">>, [], lists:append(Named), lists:join(" || ", Conditions)} || Conditions =/= []].

-spec flags(opencl_array:t(), term()) -> opencl_array:t().
flags(#{shape := Shape} = Array, Segments) ->
    #{shape := Own, type := Type} = Flags = opencl_storage:check(segments, Segments),
    _ = opencl_storage:queue_of([{"the input", Array}, {segments, Flags}]),
    opencl_arithmetic:check_ordered(segments, Type),
    Own =:= Shape orelse opencl_error:fail(invalid_argument, "segments has the shape ~ts, but the input has ~ts",
                                           [opencl_shape:format(Own), opencl_shape:format(Shape)]),
    Flags.
