%% @private
%% Traces a program on tensors into a graph. A program is plain data, so the package for Nx only has to rename.
%%
%% Its steps are numbered from 1, and each follows those that it uses. `{Step, N}' is the Nth result of a step, and
%% `{0, N}' the Nth parameter. The steps of a branch stand among the others, and run only if they are needed.
-module(opencl_tensor_program).

-export([trace/3]).
-export_type([t/0, step/0, name/0, output/0]).

-type name() :: {Step :: non_neg_integer(), Result :: pos_integer()}.
-type output() :: {opencl_tensor_type:t(), opencl_shape:t()}.
%% A `{branch}' takes its condition, its results if that holds, and those if it does not. A `while' takes its first
%% state, and a `fold' its elements and its first total. A `host' function is called in each run, with its tensors
%% and the run's context. A `hook' is one that gives nothing, and its step hands on the operands that it does not
%% take. An `arrays' function is traced, and sees a tensor with no axes as a number.
-type operation() ::
    opencl_tensor_operation:t() | {branch} | {while, Condition :: t(), Body :: t()}
    | {fold, opencl_tensor_fold:over(), t()}
    | {host, fun(([opencl_tensor:t()], Context :: term()) -> [opencl_tensor:t()])}
    | {hook, fun(([opencl_tensor:t()], Context :: term()) -> term()), Takes :: non_neg_integer()}
    | {arrays, fun(([opencl_array:t()]) -> [opencl_array:t()])}.
-type step() :: {operation(), Operands :: [name()], [output()]}.
-type t() :: #{steps := [step()], results := [name()]}.
-type value() :: opencl_tensor_value:t().
-type template() :: opencl_tensor_value:template().
-type scope() :: opencl_tensor_scopes:scope().
-type known() :: #{name() => value()}.
-type state() :: #{scopes := opencl_tensor_scopes:t(), place := opencl_tensor:place()}.

%% Up to this many elements, computing both branches is quicker than waiting for their condition.
-define(FEW_ELEMENTS, 4096).

-spec trace(t(), [value()], opencl_tensor:place()) -> [value()].
trace(#{results := Results} = Program, Parameters, Place) ->
    State = #{scopes => opencl_tensor_scopes:assign(turn_products(Program)), place => Place},
    find(Results, scope([], keep(0, Parameters, #{}), State)).

-spec find([name()], known()) -> [value()].
find(Names, Known) -> [map_get(Name, Known) || Name <- Names].

-spec keep(non_neg_integer(), [value()], known()) -> known().
keep(Step, Values, Known) ->
    lists:foldl(fun({Number, Value}, All) -> All#{{Step, Number} => Value} end, Known, lists:enumerate(Values)).

%% Tells each product that is only ever transposed, as the gradient of a layer's weights is, what its order will be.
-spec turn_products(t()) -> t().
turn_products(#{steps := Steps, results := Results} = Program) ->
    Users = maps:groups_from_list(fun({{Step, _}, _}) -> Step end, fun({_, User}) -> User end,
                                  [{Name, result} || Name <- Results] ++
                                      [{Name, Operation} || {Operation, Operands, _} <- Steps, Name <- Operands]),
    Program#{steps := [case {Operation, Users} of
                           {{dot, _, _}, #{Number := [{transpose, Axes}]}} ->
                               {erlang:append_element(Operation, Axes), Operands, Outputs};
                           _ ->
                               Step
                       end || {Number, {Operation, Operands, Outputs} = Step} <- lists:enumerate(Steps)]}.

-spec scope(scope(), known(), state()) -> known().
scope(Scope, Outer, #{scopes := Scopes, place := Place} = State) ->
    lists:foldl(fun({Number, {Operation, Operands, Outputs}}, Known) ->
        Templates = [opencl_tensor_value:template(Type, Shape, Place) || {Type, Shape} <- Outputs],
        keep(Number, case Operation of
            {branch} -> branch(Scope, Number, opencl_tensor_scopes:branches(Operands), Templates, Known, State);
            _ -> step(Operation, find(Operands, Known), Templates, Place)
        end, Known)
    end, Outer, maps:get(Scope, Scopes, [])).

-spec step(operation(), [value()], [template()], opencl_tensor:place()) -> [value()].
step({while, Condition, Body}, First, Templates, Place) ->
    case opencl_tensor_unrolling:rounds(Condition, Body, First, Place) of
        unknown -> while(Condition, Body, First, Templates, Place);
        Rounds -> lists:foldl(fun(_, State) -> trace(Body, State, Place) end, First, lists:seq(1, Rounds))
    end;
step({fold, Over, Program}, Operands, [Template], Place) ->
    [opencl_tensor_fold:fold(Over, Program, Operands, Template, fun(Own) -> trace(Program, Own, Place) end)];
step({host, Fun}, Operands, Templates, Place) ->
    opencl_tensor_callback:host(Fun, Operands, Templates, Place);
step({hook, Fun, Takes}, Operands, _, Place) ->
    {Taken, Others} = lists:split(Takes, Operands),
    [] = opencl_tensor_callback:host(fun(Tensors, Context) -> Fun(Tensors, Context), [] end, Taken, [], Place),
    Others;
step({arrays, Fun}, Operands, Templates, _) ->
    lists:zipwith(fun opencl_tensor_value:finish/2, opencl_tensor_callback:arrays(Fun, Operands), Templates);
step(Operation, Operands, [Template], #{queue := Queue}) ->
    case opencl_tensor_elementwise:fold(Operation, Operands, Template) of
        unknown -> [opencl_tensor_operation:apply(Operation, Operands, Template, Queue)];
        Folded -> [Folded]
    end.

-spec branch(scope(), pos_integer(), {name(), [name()], [name()]}, [template()], known(), state()) -> [value()].
branch(Scope, Number, {Name, OfYes, OfNo}, Templates, Known, State) ->
    [Yes, No] = [fun() -> find(Results, scope(Scope ++ [{Number, Side}], Known, State)) end
                 || {Side, Results} <- [{yes, OfYes}, {no, OfNo}]],
    Condition = map_get(Name, Known),
    IsLight = lists:all(fun is_few/1, Templates) andalso is_light(Scope, Number, State),
    case opencl_tensor_value:number(Condition) of
        N when N == 0 ->
            No();
        N when is_number(N) ->
            Yes();
        _ when IsLight ->
            [opencl_tensor_elementwise:apply(select, [Condition, A, B], Template)
             || {A, B, Template} <- lists:zip3(Yes(), No(), Templates)];
        _ ->
            Arrays = opencl_control:branch(opencl_tensor_value:numbers(Condition),
                                           fun() -> arrays(Yes(), Templates) end, fun() -> arrays(No(), Templates) end),
            values(Arrays, Templates)
    end.

%% Whether both sides of a branch are little work, and have no effect.
-spec is_light(scope(), pos_integer(), state()) -> boolean().
is_light(Scope, Branch, #{scopes := Scopes} = State) ->
    lists:all(fun({Inner, {Number, {Operation, _, Outputs}}}) ->
        lists:all(fun({_, Shape}) -> is_few(#{shape => Shape}) end, Outputs) andalso case Operation of
            {branch} -> is_light(Inner, Number, State);
            _ -> opencl_tensor_operation:is_light(Operation)
        end
    end, [{Inner, Step} || Side <- [yes, no], Inner <- [Scope ++ [{Branch, Side}]],
                           Step <- maps:get(Inner, Scopes, [])]).

-spec is_few(#{shape := opencl_shape:t(), atom() => term()}) -> boolean().
is_few(#{shape := Shape}) -> opencl_shape:count(Shape) =< ?FEW_ELEMENTS.

%% What a round hands on as it is stays out of the loop's state, so that a constant is still known inside.
-spec while(t(), t(), [value()], [template()], opencl_tensor:place()) -> [value()].
while(Condition, #{results := Next} = Body, First, Templates, Place) ->
    Changes = [Name =/= {0, Number} || {Number, Name} <- lists:enumerate(Next)],
    Changing = fun(All) -> [Item || {true, Item} <- lists:zip(Changes, All)] end,
    State = fun(Values) -> arrays(Changing(Values), Changing(Templates)) end,
    Whole = fun(Arrays) ->
        Merge = fun({true, _}, [New | Rest]) -> {New, Rest}; ({false, Same}, Rest) -> {Same, Rest} end,
        element(1, lists:mapfoldl(Merge, values(Arrays, Changing(Templates)), lists:zip(Changes, First)))
    end,
    GoesOn = fun(Arrays) -> opencl_tensor_value:numbers(hd(trace(Condition, Whole(Arrays), Place))) end,
    Whole(opencl_control:while(State(First), GoesOn, fun(Arrays) -> State(trace(Body, Whole(Arrays), Place)) end)).

-spec arrays([value()], [template()]) -> [opencl_array:t()].
arrays(Values, Templates) -> lists:zipwith(fun opencl_tensor_value:convert/2, Values, Templates).

-spec values([opencl_array:t()], [template()]) -> [value()].
values(Arrays, Templates) -> lists:zipwith(fun opencl_tensor_value:new/2, Arrays, Templates).
