%% @private
%% Finds the short loops whose rounds can be counted beforehand, such as those of Nx.Random. Unrolled, they are fused
%% with what is around them, and the host does not wait for their conditions.
-module(opencl_tensor_unrolling).

-export([rounds/4]).

-type program() :: opencl_tensor_program:t().
-type value() :: opencl_tensor_value:t() | unknown.

%% In all rounds together.
-define(MOST_STEPS, 600).

-spec rounds(program(), program(), [opencl_tensor_value:t()], opencl_tensor:place()) -> non_neg_integer() | unknown.
rounds(Condition, Body, First, Place) ->
    try element(1, loop(Condition, Body, First, 0, {?MOST_STEPS, Place}))
    catch throw:not_unrolled -> unknown
    end.

%% The budget is the steps that are left, and the place.
-spec loop(program(), program(), [value()], non_neg_integer(), Budget) -> {non_neg_integer(), [value()], Budget}
    when Budget :: {integer(), opencl_tensor:place()}.
loop(Condition, Body, State, Rounds, Budget) ->
    {[GoesOn], Rest} = follow(Condition, State, spend(Budget)),
    case opencl_tensor_value:number(GoesOn) of
        0 -> {Rounds, State, Rest};
        N when is_integer(N) -> {Next, Left} = follow(Body, State, Rest), loop(Condition, Body, Next, Rounds + 1, Left);
        _ -> throw(not_unrolled)
    end.

%% Runs a program on what the host knows, and traces nothing.
-spec follow(program(), [value()], Budget) -> {[value()], Budget} when Budget :: {integer(), opencl_tensor:place()}.
follow(#{steps := Steps, results := Results}, Parameters, Budget) ->
    Find = fun(Names, Known) -> [lists:nth(Number, map_get(Step, Known)) || {Step, Number} <- Names] end,
    {All, Left} = lists:foldl(fun({Operation, Operands, Outputs}, {Known, Before}) ->
        {Values, After} = step(Operation, Find(Operands, Known), Outputs, spend(Before)),
        {Known#{map_size(Known) => Values}, After}
    end, {#{0 => Parameters}, Budget}, Steps),
    {Find(Results, All), Left}.

-spec step(term(), [value()], [opencl_tensor_program:output()], Budget) -> {[value()], Budget}
    when Budget :: {integer(), opencl_tensor:place()}.
step({while, Condition, Body}, First, _, Budget) ->
    {_, Last, Left} = loop(Condition, Body, First, 0, Budget),
    {Last, Left};
step(Operation, Operands, Outputs, {_, Place} = Budget) ->
    opencl_tensor_operation:is_light(Operation) orelse throw(not_unrolled),
    [{{_, Size} = Type, Shape}] = Outputs,
    Template = opencl_tensor_value:template(Type, Shape, Place),
    case Operation of
        {constant, Bits} when bit_size(Bits) =:= Size -> {[Template#{data => Bits}], Budget};
        _ -> {[opencl_tensor_elementwise:fold(Operation, Operands, Template)], Budget}
    end.

-spec spend(Budget) -> Budget when Budget :: {integer(), opencl_tensor:place()}.
spend({0, _}) -> throw(not_unrolled);
spend({Steps, Place}) -> {Steps - 1, Place}.
