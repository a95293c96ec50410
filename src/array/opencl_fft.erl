%% @private
%% Fourier transforms. Inside, every array is `{Outer, Length, Inner}' and is transformed along its middle axis.
-module(opencl_fft).

-export([transform/3]).

-import(opencl_node, [cut/4, map/2]).

-define(PRIMES, [7, 5, 3, 2]).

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
        opencl_error:invalid({term, length}, "a number of elements below 2^31", Length),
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
run(#{shape := {_, 1, _}} = Input, _, _) ->
    Input;
run(#{type := Type, shape := {_, Length, _} = Shape} = Input, Sign, Scale) ->
    case factors(Length, ?PRIMES) of
        none ->
            by_convolution(Input, Sign, Scale);
        Primes ->
            Pass = fun(Radices, {From, Done}) ->
                Own = #{radices => Radices, done => Done, fine => opencl_twiddles:fine(Length), is_inverse => Sign > 0},
                Factor = opencl_node:scalar(opencl_type:real(Type), if Done =:= 1 -> Scale; true -> 1 end),
                Tables = [opencl_twiddles:roots(Type, Radices) | [opencl_twiddles:turns(Type, Length) || Done > 1]],
                {opencl_node:new({fft, Own}, [From, Factor | Tables], Type, Shape), Done * opencl_shape:count(Radices)}
            end,
            Profile = opencl_target:profile(opencl_trace:queue()),
            Passes = [opencl_fft_schedule:radices(Profile, Own) || Own <- passes(Profile, Primes, Input)],
            element(1, lists:foldl(Pass, {Input, 1}, Passes))
    end.

-spec factors(pos_integer(), [pos_integer()]) -> [pos_integer()] | none.
factors(1, _) -> [];
factors(_, []) -> none;
factors(Length, [Prime | Others]) when Length rem Prime =/= 0 -> factors(Length, Others);
factors(Length, [Prime | _] = All) ->
    case factors(Length div Prime, All) of none -> none; Rest -> [Prime | Rest] end.

%% The primes of each pass, of which there are as few as the device allows.
-spec passes(opencl_target:profile(), [pos_integer()], array()) -> [[pos_integer()]].
passes(Profile, Primes, #{type := Type, shape := {_, Length, Inner}}) ->
    Longest = fun(How) -> opencl_fft_schedule:longest(Profile, Type, How) end,
    case Inner =:= 1 andalso Length =< Longest(neighbours) of
        true -> [Primes];
        false -> share(Primes, 1, Longest(apart))
    end.

%% Each prime in turn goes to the shortest pass.
-spec share([pos_integer()], pos_integer(), pos_integer()) -> [[pos_integer()]].
share(Primes, Count, Longest) ->
    Deal = fun(Prime, [{Length, Own} | Others]) -> lists:merge([{Length * Prime, [Prime | Own]}], Others) end,
    Passes = lists:foldl(Deal, lists:duplicate(Count, {1, []}), Primes),
    case lists:last(Passes) of
        {Length, _} when Length > Longest -> share(Primes, Count + 1, Longest);
        _ -> lists:reverse([Own || {_, Own} <- Passes])
    end.

%% Bluestein's method: for any length, the transform is a convolution with a chirp.
-spec by_convolution(array(), sign(), number()) -> array().
by_convolution(#{type := Type, shape := {_, Length, _}} = Input, Sign, Scale) ->
    Size = lists:min([Odd bsl opencl_shape:log2(opencl_shape:ceiling(2 * Length - 1, Odd)) || Odd <- [1, 3, 5]]),
    Index = opencl_node:iota({1, Size, 1}),
    Places = map(minimum, [Index, map(subtract, [opencl_node:size(Size), Index])]),
    Direction = opencl_node:scalar(opencl_type:real(Type), -Sign),
    Filter = opencl_node:stored(opencl_node:call({complex, root}, [map(multiply, [Places, Places]),
                                                                   opencl_node:size(Length), Direction], Type), []),
    Short = map(conjugate, [cut(Filter, 1, 0, Length)]),
    Spectrum = map(multiply, [run(resized(map(multiply, [Input, Short]), Size), -1, 1), run(Filter, -1, 1)]),
    map(multiply, [cut(run(Spectrum, 1, Scale / Size), 1, 0, Length), Short]).
