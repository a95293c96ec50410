%% @private
%% Fourier transforms. Inside, every array is `{Outer, Length, Inner}' and is transformed along its middle axis.
-module(opencl_fft).

-export([transform/3]).

-define(RADICES, [4, 2, 3, 5, 7]).

-type sign() :: -1 | 1.

-spec transform(forward | inverse, term(), term()) -> opencl_array:t().
transform(Direction, Term, Options) ->
    #{type := Own, shape := Shape, queue := Queue} = Array = opencl_storage:check("the input", Term),
    #{axis := Stated, length := Wanted} = Given =
        opencl_options:parse(Options, #{axis => -1, length => undefined, into => undefined}),
    Axis = opencl_shape:axis(Stated, Shape),
    Length = if Wanted =:= undefined -> element(Axis + 1, Shape); true -> Wanted end,
    is_integer(Length) andalso Length >= 0 andalso Length < 1 bsl 31 orelse
        opencl_error:invalid(length, "a number of elements below 2^31", Length),
    Type = if Own =:= {f, 64}; Own =:= {c, 128} -> {c, 128}; true -> {c, 64} end,
    Final = opencl_shape:parse(setelement(Axis + 1, Shape, Length)),
    Result = opencl_map:result(#{queue => Queue, type => Type, shape => Final}, Given),
    opencl_map:write(Result, [Array], whole, fun(Output) ->
        {Sign, Scale} = case Direction of forward -> {-1, 1}; inverse -> {1, 1 / Length} end,
        Around = opencl_shape:around(Final, Axis),
        Transform = fun(Input) -> run(Input#{shape := Around}, Output#{shape := Around}, Sign, Scale) end,
        case Final of
            Shape -> opencl_map:with_whole(Array, Type, Transform);
            _ -> opencl_storage:using(resized(Array, Type, Axis, Length), Transform)
        end
    end).

%% A new array with an axis cut, or padded with zeros.
-spec resized(opencl_array:t(), opencl_type:t(), non_neg_integer(), pos_integer()) -> opencl_array:t().
resized(#{queue := Queue, shape := Shape} = Array, Type, Axis, Length) ->
    New = opencl_storage:new(Queue, Type, setelement(Axis + 1, Shape, Length)),
    Kept = min(Length, element(Axis + 1, Shape)),
    _ = opencl_map:copy(first(Array, Axis, Kept), into(first(New, Axis, Kept))),
    New.

-spec first(opencl_array:t(), non_neg_integer(), non_neg_integer()) -> opencl_array:t().
first(Array, Axis, Count) -> opencl_view:slice(Array, lists:duplicate(Axis, all) ++ [{0, Count}]).

-spec into(opencl_array:t()) -> opencl_map:result().
into(Array) -> Array#{into => Array}.

-spec run(opencl_array:t(), opencl_array:t(), sign(), number()) -> ok.
run(Input, #{shape := {_, Length, _}} = Output, Sign, Scale) ->
    case radices(Length, ?RADICES) of
        [] -> _ = opencl_map:copy(Input, into(Output)), ok;
        [_ | _] = Radices ->
            opencl_storage:using(table(Output, Length, Length, Sign, "2 * i"),
                                 fun(Roots) -> passes(Radices, Input, Output, Roots, Scale) end);
        none -> by_convolution(Input, Output, Sign, Scale)
    end.

-spec radices(pos_integer(), [pos_integer()]) -> [pos_integer()] | none.
radices(1, _) -> [];
radices(_, []) -> none;
radices(Length, [Radix | Others]) when Length rem Radix =/= 0 -> radices(Length, Others);
radices(Length, [Radix | _] = All) ->
    case radices(Length div Radix, All) of none -> none; Rest -> [Radix | Rest] end.

%% A column of `Count' roots of unity, each at `Turns' parts in `Length' of half a circle.
-spec table(opencl_array:t(), pos_integer(), pos_integer(), sign(), iodata()) -> opencl_array:t().
table(#{type := Type} = Like, Count, Length, Sign, Turns) ->
    Named = [{i, {index, flat}}, {count, opencl_operands:size(Count)}, {length, opencl_operands:size(Length)},
             {sign, real(Type, Sign)}],
    opencl_map:own(Like#{shape := {1, Count, 1}}, value, Named, ["ocl_root(", Turns, ", length, sign)"],
                   [library(Type, [])]).

-spec real(opencl_type:t(), number()) -> opencl_operands:operand().
real({c, Bits}, Number) -> opencl_operands:scalar({f, Bits div 2}, Number).

-spec library(opencl_type:t(), opencl_template:defines()) -> {library, fft, opencl_template:defines()}.
library({c, Bits} = Type, Defines) ->
    {library, fft, [{'COMPLEX', opencl_type:c_name(Type)}, {'REAL', opencl_type:c_name({f, Bits div 2})},
                    {'TIMES', [atom_to_list(opencl_type:name(Type)), "_mul"]} | Defines]}.

%% The passes take turns between the output and a spare array, so that the last one writes the output.
-spec passes([pos_integer(), ...], opencl_array:t(), opencl_array:t(), opencl_array:t(), number()) -> ok.
passes([Radix], From, Output, Roots, Scale) ->
    pass(Radix, 1, From, Output, Roots, Scale);
passes(Radices, Input, Output, Roots, Scale) ->
    opencl_storage:using(like(Output), fun(Spare) ->
        Pass = fun({Index, Radix}, {From, Points}) ->
            To = case (length(Radices) - Index) rem 2 of 0 -> Output; 1 -> Spare end,
            pass(Radix, Points, From, To, Roots, if Index =:= 1 -> Scale; true -> 1 end),
            {To, Points * Radix}
        end,
        _ = lists:foldl(Pass, {Input, 1}, lists:enumerate(Radices)),
        ok
    end).

-spec like(opencl_array:t()) -> opencl_array:t().
like(#{queue := Queue, type := Type, shape := Shape}) -> opencl_storage:new(Queue, Type, Shape).

%% Joins transforms of `Done' points.
-spec pass(pos_integer(), pos_integer(), opencl_array:t(), opencl_array:t(), opencl_array:t(), number()) -> ok.
pass(Radix, Done, From, #{queue := Queue, type := Type, shape := {Outer, Length, Inner}} = To, Roots, Scale) ->
    {Lines, Width} = {Length div (Radix * Done), Done * Inner},
    Sizes = [{lines, Lines}, {width, Width}, {inner, Inner}, {part, Length div Radix}],
    Named = [{from, {pointer, From, read}}, {to, {pointer, To, overwrite}}, {roots, {pointer, Roots, read}},
             {scale, real(Type, Scale)} | [{Name, opencl_operands:size(Size)} || {Name, Size} <- Sizes]],
    Step = {function, 'STEP', <<"void">>, [{Index, <<"long">>} || Index <- [plane, line, column]], Named,
            <<"ocl_butterfly(plane, line, column, from, to, roots, lines, width, inner, part, scale)">>},
    Bound = opencl_operands:bind([library(Type, [{'RADIX', Radix}]), Step], {}, last),
    opencl_each:run(Queue, Bound, <<"STEP(plane, line, column)">>, [Width, Lines, Outer], #{cost => light}).

%% Bluestein's method: for any length, the transform is a convolution with a chirp.
-spec by_convolution(opencl_array:t(), opencl_array:t(), sign(), number()) -> ok.
by_convolution(Input, #{type := Type, shape := {Outer, Length, Inner}} = Output, Sign, Scale) ->
    Size = power_of_two_from(2 * Length - 1),
    Times = fun(A, B, Into) ->
        Named = [{a, opencl_operands:element(A)}, {b, opencl_operands:element(B)}],
        opencl_map:own(into(Into), value, Named, opencl_arithmetic:formula(multiply, Type))
    end,
    Long = Output#{shape := {Outer, Size, Inner}},
    [Chirp, Filter, Response, Signal, Spectrum] = Temporaries =
        [table(Output, Length, Length, Sign, "i * i"),
         table(Output, Size, Length, -Sign, "min(i, count - i) * min(i, count - i)"),
         like(Output#{shape := {1, Size, 1}}), like(Long), like(Long)],
    _ = Times(Input, Chirp, first(Signal, 1, Length)),
    run(Signal, Spectrum, -1, 1),
    run(Filter, Response, -1, 1),
    run(Times(Spectrum, Response, Spectrum), Signal, 1, Scale / Size),
    _ = Times(first(Signal, 1, Length), Chirp, Output),
    lists:foreach(fun opencl_storage:free/1, Temporaries).

-spec power_of_two_from(pos_integer()) -> pos_integer().
power_of_two_from(1) -> 1;
power_of_two_from(Least) -> 2 * power_of_two_from(opencl_shape:ceiling(Least, 2)).
