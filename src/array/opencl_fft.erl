%% @private
%% Fourier transforms. Inside, every array is `{Outer, Length, Inner}' and is transformed along its middle axis.
-module(opencl_fft).

-export([transform/3]).

-import(opencl_node, [cut/4, map/2]).

-define(RADICES, [4, 2, 3, 5, 7]).

-type array() :: opencl_array:t().
-type sign() :: -1 | 1.

-spec transform(forward | inverse, term(), term()) -> array().
transform(Direction, Term, Options) ->
    #{type := Own, shape := Shape} = Array = opencl_inputs:array("the input", Term),
    #{axis := Stated, length := Wanted} = Given =
        opencl_options:parse(Options, #{axis => -1, length => undefined, into => undefined}),
    Axis = opencl_shape:axis(Stated, Shape),
    Length = if Wanted =:= undefined -> element(Axis + 1, Shape); true -> Wanted end,
    is_integer(Length) andalso Length >= 0 andalso Length < 1 bsl 31 orelse
        opencl_error:invalid(length, "a number of elements below 2^31", Length),
    Final = opencl_shape:parse(setelement(Axis + 1, Shape, Length)),
    Complex = opencl_node:cast(Array, case opencl_type:is_double(Own) of true -> {c, 128}; false -> {c, 64} end),
    Input = resized(opencl_node:reshape(Complex, opencl_shape:around(Shape, Axis)), Length),
    Output = case {opencl_shape:count(Final), Direction} of
        {0, _} -> Input;
        {_, forward} -> run(Input, -1, 1);
        {_, inverse} -> run(Input, 1, 1 / Length)
    end,
    opencl_result:finish(opencl_node:reshape(Output, Final), Given).

%% Cut, or padded with zeros.
-spec resized(array(), non_neg_integer()) -> array().
resized(#{shape := {_, Own, _}} = Array, Length) when Length =< Own ->
    cut(Array, 1, 0, Length);
resized(#{type := Type, shape := {_, Own, _}} = Array, Length) ->
    opencl_node:pad(Array, [{0, 0, 0}, {0, Length - Own, 0}, {0, 0, 0}], opencl_node:constant(Type, 0)).

-spec run(array(), sign(), number()) -> array().
run(#{type := Type, shape := {_, Length, _}} = Input, Sign, Scale) ->
    case radices(Length, ?RADICES) of
        none ->
            by_convolution(Input, Sign, Scale);
        Radices ->
            Index = opencl_node:iota({1, Length, 1}),
            Roots = roots(Type, map(add, [Index, Index]), Length, Sign),
            Pass = fun(Radix, {From, Done}) ->
                {pass(Radix, Done, From, Roots, if Done =:= 1 -> Scale; true -> 1 end), Done * Radix}
            end,
            element(1, lists:foldl(Pass, {Input, 1}, Radices))
    end.

-spec radices(pos_integer(), [pos_integer()]) -> [pos_integer()] | none.
radices(1, _) -> [];
radices(_, []) -> none;
radices(Length, [Radix | Others]) when Length rem Radix =/= 0 -> radices(Length, Others);
radices(Length, [Radix | _] = All) ->
    case radices(Length div Radix, All) of none -> none; Rest -> [Radix | Rest] end.

%% The roots of unity at so many `Turns', which are parts in `Length' of half a circle.
-spec roots(opencl_type:t(), array(), pos_integer(), sign()) -> array().
roots(Type, Turns, Length, Sign) ->
    opencl_node:call({fft, root}, [Turns, opencl_node:size(Length), opencl_node:scalar(opencl_type:real(Type), Sign)],
                     Type).

%% Joins transforms of `Done' points.
-spec pass(pos_integer(), pos_integer(), array(), array(), number()) -> array().
pass(Radix, Done, #{type := Type, shape := {Outer, Length, Inner} = Shape} = From, Roots, Scale) ->
    {Lines, Width} = {Length div (Radix * Done), Done * Inner},
    Arguments = [buffer, buffer, value, value, Lines, Width, Inner, Length div Radix],
    Inputs = [From, Roots, opencl_node:constant({s, 32}, Radix), opencl_node:scalar(opencl_type:real(Type), Scale)],
    opencl_node:new({routine, {fft, butterfly, Type}, {Outer, Lines, Width}, Arguments, light}, Inputs, Type, Shape).

%% Bluestein's method: for any length, the transform is a convolution with a chirp.
-spec by_convolution(array(), sign(), number()) -> array().
by_convolution(#{type := Type, shape := {_, Length, _}} = Input, Sign, Scale) ->
    Size = power_of_two_from(2 * Length - 1),
    Chirp = fun(Places, Own) -> roots(Type, map(multiply, [Places, Places]), Length, Own) end,
    {Short, Index} = {Chirp(opencl_node:iota({1, Length, 1}), Sign), opencl_node:iota({1, Size, 1})},
    Filter = Chirp(map(minimum, [Index, map(subtract, [opencl_node:size(Size), Index])]), -Sign),
    Spectrum = map(multiply, [run(resized(map(multiply, [Input, Short]), Size), -1, 1), run(Filter, -1, 1)]),
    map(multiply, [cut(run(Spectrum, 1, Scale / Size), 1, 0, Length), Short]).

-spec power_of_two_from(pos_integer()) -> pos_integer().
power_of_two_from(1) -> 1;
power_of_two_from(Least) -> 2 * power_of_two_from(opencl_shape:ceiling(Least, 2)).
