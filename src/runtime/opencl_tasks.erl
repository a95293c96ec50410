%% @private
%% Calls a function on several items side by side.
-module(opencl_tasks).

-export([each/3]).

%% At most so many run at a time. After a failure no more start, and the caller fails in the same way once the others
%% have ended. The processes are not linked, so one that traps exits gets no message.
-spec each(fun((Item) -> term()), [Item], pos_integer()) -> ok.
each(Fun, [Only], _) ->
    _ = Fun(Only),
    ok;
each(Fun, Items, Most) ->
    run(Fun, Items, Most, make_ref(), 0, ok).

-spec run(function(), list(), pos_integer(), reference(), non_neg_integer(), term()) -> ok.
run(Fun, [Item | Rest], Most, Tag, Running, ok) when Running < Most ->
    _ = spawn_opt(fun() -> exit(outcome(Fun, Item)) end, [{monitor, [{tag, Tag}]}]),
    run(Fun, Rest, Most, Tag, Running + 1, ok);
run(Fun, Items, Most, Tag, Running, Outcome) when Running > 0 ->
    receive {Tag, _, process, _, Own} ->
        run(Fun, Items, Most, Tag, Running - 1, if Outcome =:= ok -> Own; true -> Outcome end)
    end;
run(_, _, _, _, 0, ok) -> ok;
run(_, _, _, _, 0, {Class, Reason, Stack}) -> erlang:raise(Class, Reason, Stack);
run(_, _, _, _, 0, Killed) -> exit(Killed).

-spec outcome(function(), term()) -> ok | {atom(), term(), list()}.
outcome(Fun, Item) ->
    try Fun(Item) of _ -> ok catch Class:Reason:Stack -> {Class, Reason, Stack} end.
