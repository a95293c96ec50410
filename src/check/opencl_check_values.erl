%% @private
%% The inputs of the checks, and the comparison of the device's results with the host's.
-module(opencl_check_values).

-export([integers/3, bytes/1, same/3, near/4, kernel/3]).

%% The same every time, from 0 to below `Limit'. Another `Seed' gives others.
-spec integers(term(), non_neg_integer(), pos_integer()) -> [non_neg_integer()].
integers(Seed, Count, Limit) -> [erlang:phash2({Seed, Index}, Limit) || Index <- lists:seq(1, Count)].

%% Their period is a prime, so that a misplaced page or chunk shows.
-spec bytes(pos_integer()) -> binary().
bytes(Size) ->
    Period = list_to_binary(integers(bytes, min(Size, 65521), 256)),
    binary:part(binary:copy(Period, Size div byte_size(Period) + 1), 0, Size).

%% Throws where the two first differ.
-spec same(unicode:chardata(), term(), term()) -> ok.
same(_, Got, Expected) when Got == Expected ->
    ok;
same(What, Got, Expected) when is_binary(Got), byte_size(Got) =:= byte_size(Expected) ->
    At = binary:longest_common_prefix([Got, Expected]),
    wrong([What, ": byte ", integer_to_list(At)], binary:at(Got, At), binary:at(Expected, At));
same(What, Got, Expected) when is_list(Got), is_list(Expected) ->
    each(What, fun(A, B) -> A == B end, Got, Expected),
    wrong(What, Got, Expected);
same(What, Got, Expected) ->
    wrong(What, Got, Expected).

%% For numbers, complex numbers and lists of them. A NaN or an infinity is near to nothing.
-spec near(unicode:chardata(), term(), term(), number()) -> ok.
near(What, Got, Expected, Tolerance) ->
    IsNear = fun
        Near({Re, Im}, {OtherRe, OtherIm}) -> Near(Re, OtherRe) andalso Near(Im, OtherIm);
        Near(A, B) -> is_number(A) andalso abs(A - B) =< Tolerance
    end,
    each(What, IsNear, [Got], [Expected]).

-spec each(unicode:chardata(), fun((term(), term()) -> boolean()), list(), list()) -> ok.
each(What, Agree, NestedGot, NestedExpected) ->
    {Got, Expected} = {lists:flatten(NestedGot), lists:flatten(NestedExpected)},
    ok = same([What, ": the length"], length(Got), length(Expected)),
    case [Pair || {_, {A, B}} = Pair <- lists:enumerate(lists:zip(Got, Expected)), not Agree(A, B)] of
        [] -> ok;
        [{Position, {A, B}} | _] = Wrong ->
            wrong(io_lib:format("~ts: ~b of ~b elements differ; element ~b",
                                [What, length(Wrong), length(Got), Position - 1]), A, B)
    end.

-spec wrong(unicode:chardata(), term(), term()) -> no_return().
wrong(What, Got, Expected) ->
    opencl_error:fail(wrong_result, "~ts is ~0tP, and should be ~0tP", [What, Got, 12, Expected, 12]).

%% Builds `Source', and gives its kernel of this name.
-spec kernel(opencl_queue:t(), atom(), string()) -> opencl_kernel:t().
kernel(Queue, Name, Source) ->
    opencl_error:value(opencl_program:kernel(opencl_error:value(opencl_program:build(Queue, Source)), Name)).
