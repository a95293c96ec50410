%% @private
%% Nx's operations that make or rearrange elements without looking at them.
-module(opencl_tensor_layout).

-export([apply/3]).

-compile({no_auto_import, [apply/3]}).

-import(opencl_node, [map/2, reshape/2]).
-import(opencl_tensor_value, [convert/2, stored/1]).

-type array() :: opencl_array:t().
-type value() :: opencl_tensor_value:t().

-spec apply(term(), [value()], opencl_tensor_value:template()) -> value().
apply({iota, none}, [], #{shape := Shape} = Result) ->
    opencl_tensor_value:finish(opencl_node:iota(Shape), Result);
apply({iota, Axis}, [], #{shape := Shape} = Result) ->
    opencl_tensor_value:finish(opencl_node:iota(Shape, opencl_shape:axis(Axis, Shape)), Result);
apply(eye, [], #{shape := Shape} = Result) ->
    Places = [opencl_node:iota(Shape, opencl_shape:axis(Axis, Shape)) || Axis <- [-2, -1]],
    opencl_tensor_value:finish(map(equal, Places), Result);
apply(Operation, [#{data := Bits, type := Type}], #{type := Type} = Result)
  when is_bitstring(Bits), Operation =:= reshape orelse element(1, Operation) =:= broadcast ->
    Result#{data => Bits};
apply({slice, [1], _} = Slice, [#{elements := Bits, type := {_, Size} = Type, shape := {Length}}, Start] = Operands,
      #{type := Type} = Result) ->
    case start(Start, Length - 1) of
        At when is_integer(At) -> <<_:(At * Size), Element:Size/bits, _/bits>> = Bits, Result#{data => Element};
        _ -> opencl_tensor_value:new(move(Slice, Operands, Result), Result)
    end;
apply(Operation, Operands, Result) ->
    opencl_tensor_value:new(move(Operation, Operands, Result), Result).

-spec move(term(), [value()], opencl_tensor_value:template()) -> array().
move(reshape, [Value], Result) ->
    convert(Value, Result);
move({broadcast, Axes}, [#{shape := Own} = Value], #{shape := Shape} = Result) ->
    Lifted = lists:foldl(fun({Axis, Size}, Sizes) -> setelement(opencl_shape:axis(Axis, Shape) + 1, Sizes, Size) end,
                         erlang:make_tuple(tuple_size(Shape), 1), lists:zip(Axes, tuple_to_list(Own))),
    opencl_view:broadcast(reshape(convert(Value, Result), Lifted), Shape, []);
move({transpose, Axes}, [Value], Result) ->
    opencl_view:transpose(convert(Value, Result), #{axes => Axes});
move({reverse, Axes}, [Value], Result) ->
    opencl_view:reverse(convert(Value, Result), #{axis => Axes});
move({pad, Padding}, [Value, Filler], Result) ->
    opencl_assembly:pad(convert(Value, Result), Padding, #{value => convert(Filler, Result)});
move({concatenate, Axis}, Values, Result) ->
    opencl_assembly:concatenate([convert(Value, Result) || Value <- Values], #{axis => Axis});
move({stack, Axis}, Values, Result) ->
    opencl_assembly:stack([convert(Value, Result) || Value <- Values], #{axis => Axis});
move({slice, Lengths, Steps}, [#{shape := Own} = Value | Starts], Result) ->
    Cuts = [{Start, opencl_shape:ceiling(Length, Step), Step}
            || {Start, Length, Step} <- lists:zip3(starts(Starts, Lengths, Own), Lengths, Steps)],
    opencl_view:slice(opencl_trace:import(convert(Value, Result)), Cuts);
move(put_slice, [#{shape := Own} = Value, #{shape := OfPart} = Part | Starts], Result) ->
    opencl_assembly:put_slice(convert(Value, Result), starts(Starts, tuple_to_list(OfPart), Own),
                              convert(Part, Result), []).

%% A start is moved so that the part lies inside.
-spec starts([value()], [non_neg_integer()], opencl_shape:t()) -> [integer() | array()].
starts(Starts, Lengths, Shape) ->
    [start(Start, Size - Length) || {Start, Length, Size} <- lists:zip3(Starts, Lengths, tuple_to_list(Shape))].

-spec start(value(), integer()) -> integer() | array().
start(_, 0) ->
    0;
start(Start, Most) ->
    case {opencl_tensor_value:number(Start), opencl_trace:mode()} of
        {unknown, _} -> map(minimum, [stored(Start), opencl_node:size(Most)]);
        {Known, traced} -> max(0, min(Known, Most));
        %% As an argument, so that each step of a walk along a tensor has the same plan.
        {Known, _} -> opencl_node:size(min(Known, Most))
    end.
