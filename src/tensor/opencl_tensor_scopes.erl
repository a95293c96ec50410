%% @private
%% Decides inside which branches each step of a program is traced, so that it runs only when something needs it. That
%% matters most for a step that a branch guards, which may fail or never end.
-module(opencl_tensor_scopes).

-export([assign/1, branches/1]).
-export_type([t/0, scope/0]).

-type name() :: opencl_tensor_program:name().
%% The branches that a step is inside, outermost first.
-type scope() :: [{Step :: pos_integer(), yes | no}].
%% The steps of each scope, in order and with their numbers.
-type t() :: #{scope() => [{pos_integer(), opencl_tensor_program:step()}]}.
-type uses() :: #{non_neg_integer() => [scope()]}.

%% Copies of copies could grow without bound, so a step that needs more runs once outside them all.
-define(MOST_COPIES, 32).

-spec assign(opencl_tensor_program:t()) -> t().
assign(#{steps := Steps, results := Results}) ->
    element(2, lists:foldr(fun visit/2, {use(Results, [], #{}), #{}}, lists:enumerate(Steps))).

%% A branch's condition, and its results on each side.
-spec branches([name(), ...]) -> {name(), [name()], [name()]}.
branches([Condition | Results]) -> {Yes, No} = lists:split(length(Results) div 2, Results), {Condition, Yes, No}.

-spec visit({pos_integer(), opencl_tensor_program:step()}, {uses(), t()}) -> {uses(), t()}.
visit({Number, {Operation, Operands, Outputs}}, {Uses, Assigned}) when is_map_key(Number, Uses) ->
    Scopes = fewest(lists:usort(map_get(Number, Uses))),
    Own = case length(Scopes) > 1 andalso opencl_tensor_callback:once(Operation) of
        false -> [{Scope, {Operation, Operands, Outputs}} || Scope <- Scopes];
        {Start, Once} -> [{common(Scopes), {Start, [], []}} | [{Scope, {Once, Operands, Outputs}} || Scope <- Scopes]]
    end,
    {lists:foldl(fun(Scope, All) -> use_operands(Number, Operation, Operands, Scope, All) end, Uses, Scopes),
     lists:foldl(fun({Scope, Step}, All) -> All#{Scope => [{Number, Step} | maps:get(Scope, All, [])]} end, Assigned,
                 Own)};
visit(_, Unused) ->
    Unused.

-spec use_operands(pos_integer(), term(), [name()], scope(), uses()) -> uses().
use_operands(Number, {branch}, Operands, Scope, Uses) ->
    {Condition, Yes, No} = branches(Operands),
    use(No, Scope ++ [{Number, no}], use(Yes, Scope ++ [{Number, yes}], use([Condition], Scope, Uses)));
use_operands(_, _, Operands, Scope, Uses) ->
    use(Operands, Scope, Uses).

-spec use([name()], scope(), uses()) -> uses().
use(Names, Scope, Uses) ->
    lists:foldl(fun({Step, _}, All) -> All#{Step => [Scope | maps:get(Step, All, [])]} end, Uses, Names).

%% Sorted scopes without those inside others, and with both sides of a branch as the scope around it.
-spec fewest([scope(), ...]) -> [scope(), ...].
fewest(Scopes) ->
    case lists:foldl(fun add/2, [], Scopes) of
        Many when length(Many) > ?MOST_COPIES -> [common(Many)];
        Few -> Few
    end.

%% The latest comes first.
-spec add(scope(), [scope()]) -> [scope()].
add(Scope, [Latest | Earlier] = All) ->
    case {lists:prefix(Latest, Scope), lists:reverse(Latest), lists:reverse(Scope)} of
        {true, _, _} -> All;
        {_, [{Branch, no} | Around], [{Branch, yes} | Around]} ->
            Outer = lists:reverse(Around),
            add(Outer, [Other || Other <- Earlier, not lists:prefix(Outer, Other)]);
        _ -> [Scope | All]
    end;
add(Scope, []) ->
    [Scope].

-spec common([scope(), ...]) -> scope().
common([First | Others]) -> lists:foldl(fun common/2, First, Others).

-spec common(scope(), scope()) -> scope().
common([Same | A], [Same | B]) -> [Same | common(A, B)];
common(_, _) -> [].
