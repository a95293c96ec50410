%% @private
%% The tables of roots of unity that fft_pass.cl describes. The host makes each in doubles, and it is kept on the queue.
-module(opencl_twiddles).

-export([roots/2, turns/2, fine/1]).

-define(TABLES, 64).

%% Every power of the root for a pass with these stages, and then the place in which the stages leave each result.
-spec roots(opencl_type:t(), [pos_integer(), ...]) -> opencl_array:t().
roots(Type, Radices) ->
    Length = opencl_shape:count(Radices),
    table(Type, {roots, Radices}, 2 * Length, fun() ->
        Indices = lists:seq(0, Length - 1),
        [root(Power, Length) || Power <- Indices] ++ [{place(Result, Radices, Length), 0} || Result <- Indices]
    end).

%% The index with its digits reversed.
-spec place(non_neg_integer(), [pos_integer()], pos_integer()) -> non_neg_integer().
place(_, [], _) ->
    0;
place(Result, [Radix | Later], Span) ->
    Result rem Radix * (Span div Radix) + place(Result div Radix, Later, Span div Radix).

%% Two short tables, of which one entry each multiply to any power of the root for `Length'.
-spec turns(opencl_type:t(), pos_integer()) -> opencl_array:t().
turns(Type, Length) ->
    Step = 1 bsl fine(Length),
    table(Type, {turns, Length}, Step + opencl_shape:ceiling(Length, Step), fun() ->
        [root(Power, Length) || Power <- lists:seq(0, Step - 1) ++ lists:seq(0, Length - 1, Step)]
    end).

%% The bits of a power that the first of those tables covers.
-spec fine(pos_integer()) -> non_neg_integer().
fine(Length) -> opencl_shape:log2(Length) div 2.

%% exp(-2 pi i Power / Length). Whole quarter turns are exact, and only a small angle is rounded.
-spec root(non_neg_integer(), pos_integer()) -> {float(), float()}.
root(Power, Length) ->
    Quarters = (8 * Power + Length) div (2 * Length),
    Angle = math:pi() / 2 * (4 * Power - Quarters * Length) / Length,
    {Cos, Sin} = {math:cos(Angle), math:sin(Angle)},
    element(Quarters rem 4 + 1, {{Cos, 0 - Sin}, {0 - Sin, -Cos}, {-Cos, Sin}, {Sin, Cos}}).

%% A buffer that is made with its data needs no command, so any flow or recording can read it at once.
-spec table(opencl_type:t(), term(), pos_integer(), fun(() -> [{number(), number()}])) -> opencl_array:t().
table(Type, Name, Count, Values) ->
    #{context := Context} = Queue = opencl_trace:queue(),
    Buffer = opencl_target:spare(Queue, twiddles, ?TABLES, {Type, Name}, fun() ->
        {_, Data} = opencl_values:from_list(Type, Values()),
        opencl_error:value(opencl_call:dirty(create_buffer_from, [Context, [read_write], all, Data, modern]))
    end),
    opencl_storage:whole(Buffer, Queue, Type, {Count}).
