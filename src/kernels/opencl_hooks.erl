%% @private
%% Builds the functions of IR that a template calls, and collects the kernel's operands.
%%
%% Sizes, strides and numbers become arguments. So the source depends on the operations, their types and the pattern of
%% their strides, and seldom on a size.
-module(opencl_hooks).

-export([new/0, hook/4, flat_hook/5, program/3, function/2, has_users_c/1]).
-export([emit/2, define/2, variable/2, nested/2, once/3, index/2, size/2, scalar/4, operand/3, pointer/4]).
-export([load/4, load/5, store/5]).
-export_type([t/0, buffer/0, argument/0, parameter/0, step/1]).

-record(hooks, {
    functions = [] :: [opencl_ir:definition()],
    %% The latest comes first, as it does in the other lists.
    operands = [] :: [{opencl_ir:parameter(), argument()}],
    names = #{} :: #{term() => binary()},
    sizes = 0 :: non_neg_integer(),
    %% The rest is of the hook that is being built.
    statements = [] :: [opencl_ir:statement()],
    known = #{} :: map(),
    indices = [] :: [opencl_index:t()],
    variables = 0 :: non_neg_integer()
}).

-opaque t() :: #hooks{}.
%% The id of the node whose value it holds, or any other name for a temporary, and its bytes.
-type buffer() :: {term(), non_neg_integer()}.
%% To `overwrite' a buffer is to need nothing of what it held. A `slot' is one of the numbers of a run.
-type argument() :: {read | update | overwrite, buffer()} | {slot, non_neg_integer()} | opencl:argument().
%% An `index' runs over the given sizes. A `split' is two, for the longest last part that every array walks evenly and
%% for the rest. The template passes a `value', and has what is in its `scope' by that name.
-type parameter() :: {index, atom(), [pos_integer()]} | {split, atom(), atom(), [pos_integer()]}
                     | {value, atom(), opencl_type:t()} | {scope, iodata(), opencl_type:t()}.
-type step(Result) :: fun((t()) -> {Result, t()}).

%% Beyond this many, sizes are literals. Every device takes 1,024 bytes of arguments, and fusion leaves us this share.
-define(MOST_SIZES, 48).
-define(S64, {s, 64}).

-spec new() -> t().
new() -> #hooks{}.

%% Adds the function that the template calls as `Macro'. `Body' gets an index or an expression for each parameter, and
%% gives the result or `void'. This gives the sizes of the two parts of a `split', if there is one.
-spec hook(iodata(), [parameter()], fun(([term()], t()) -> {opencl_ir:expression() | void, t()}), t()) ->
    {{[pos_integer()], [pos_integer()]}, t()}.
hook(Macro, Parameters, Body, Hooks) ->
    Numbered = lists:enumerate(Parameters),
    {Result, Built} = Body([given(Parameter) || Parameter <- Numbered],
                           Hooks#hooks{statements = [], known = #{}, indices = [], variables = 0}),
    Indices = lists:reverse(Built#hooks.indices),
    {Groups, Splits} = lists:unzip([groups(Parameter, Indices) || Parameter <- Numbered]),
    {Prologue, Resolved, Final} = resolve(lists:append(Groups), Indices, Built),
    Statements = Prologue ++ opencl_ir:map(fun({index, ?S64, N}) -> element(N, Resolved); (Other) -> Other end,
                                           lists:reverse([{return, Result} || Result =/= void] ++
                                                         Built#hooks.statements)),
    Own = lists:append([declared(Parameter) || Parameter <- Numbered]),
    Scope = [Text || {scope, Text, _} <- Parameters],
    Names = sets:from_list([element(3, Node) || Node <- opencl_ir:nodes(Statements), tuple_size(Node) >= 3,
                                                is_binary(element(3, Node))], [{version, 2}]),
    Used = [{Name, case Kind of {fresh, Type} -> {write, Type}; _ -> Kind end}
            || {{Name, Kind}, _} <- lists:reverse(Final#hooks.operands), sets:is_element(Name, Names)],
    Function = #{macro => iolist_to_binary(Macro), name => iolist_to_binary(["ocl_hook_", string:lowercase(Macro)]),
                 arity => length(Own) - length(Scope), arguments => Scope ++ [Name || {Name, _} <- Used],
                 parameters => Own ++ Used, body => Statements,
                 returns => if Result =:= void -> void; true -> opencl_ir:type(Result) end},
    {hd([Split || {_, _} = Split <- Splits] ++ [{[], []}]),
     Final#hooks{functions = [Function | Final#hooks.functions]}}.

%% A hook whose first parameters are indices over consecutive axes of one array. `Body' gets the flat index that they
%% make together, and the expressions of the `Others'.
-spec flat_hook(iodata(), [{atom(), [pos_integer()]}], [parameter()],
                fun((opencl_index:t(), [opencl_ir:expression()], t()) -> {opencl_ir:expression() | void, t()}), t()) ->
    t().
flat_hook(Macro, Axes, Others, Body, Hooks) ->
    Join = fun({{_, Sizes}, Index}, Outer) ->
        opencl_index:add(opencl_index:scale(Outer, opencl_shape:count(Sizes)), Index)
    end,
    element(2, hook(Macro, [{index, Name, Sizes} || {Name, Sizes} <- Axes] ++ Others, fun(Given, Inner) ->
        {Indices, Values} = lists:split(length(Axes), Given),
        Body(lists:foldl(Join, opencl_index:zero(), lists:zip(Axes, Indices)), Values, Inner)
    end, Hooks)).

-spec given({pos_integer(), parameter()}) -> opencl_index:t() | opencl_ir:expression().
given({Number, {index, _, Sizes}}) -> opencl_index:over(Number, Sizes);
given({Number, {split, _, _, Sizes}}) -> opencl_index:over(Number, Sizes);
given(Other) -> [{Name, {value, Type}}] = declared(Other), {variable, Type, Name}.

-spec declared({pos_integer(), parameter()}) -> [opencl_ir:parameter()].
declared({_, {index, Name, _}}) -> [{atom_to_binary(Name), {value, ?S64}}];
declared({_, {split, Outer, Inner, _}}) -> [{atom_to_binary(Name), {value, ?S64}} || Name <- [Outer, Inner]];
declared({_, {value, Name, Type}}) -> [{atom_to_binary(Name), {value, Type}}];
declared({Number, {scope, _, Type}}) -> [{<<"total", (integer_to_binary(Number))/binary>>, {value, Type}}].

%% A parameter's name, and the axes that it runs over: the size of each, and its factor in every index.
-type group() :: {atom(), [{pos_integer(), [integer()]}]}.

%% Each axis that is left after merging costs the kernel a division.
-spec groups({pos_integer(), parameter()}, [opencl_index:t()]) ->
    {[group()], {[pos_integer()], [pos_integer()]} | none}.
groups({Number, {index, Name, Sizes}}, Indices) ->
    {[{Name, axes(Number, Sizes, Indices)} || Sizes =/= []], none};
groups({Number, {split, Outer, Inner, Sizes}}, Indices) ->
    Axes = axes(Number, Sizes, Indices),
    {Before, Last} = lists:split(max(length(Axes) - 1, 0), Axes),
    Width = opencl_shape:count([Size || {Size, _} <- Last]),
    {[{Outer, Before}, {Inner, Last}], opencl_shape:split(Sizes, opencl_shape:count(Sizes) div Width)};
groups(_, _) ->
    {[], none}.

-spec axes(pos_integer(), [pos_integer()], [opencl_index:t()]) -> [{pos_integer(), [integer()]}].
axes(Number, Sizes, Indices) ->
    opencl_index:merge([{Size, [proplists:get_value({axis, Size, {Number, Axis}}, Terms, 0) || {_, Terms} <- Indices]}
                        || {Axis, Size} <- lists:enumerate(Sizes)]).

%% The statements that find each axis's position, and the expression of each index.
-spec resolve([group()], [opencl_index:t()], t()) -> {[opencl_ir:statement()], tuple(), t()}.
resolve(Groups, Indices, Hooks) ->
    {{Positions, Prologue}, Peeled} = nested(fun(Inner) -> lists:mapfoldl(fun peel/2, Inner, Groups) end, Hooks),
    %% The only element gets the index that a longer array's first would, so that the two share a kernel. Where that
    %% is gathered from another only element, its position is all of its index.
    Step = fun({_, [{{value, 2, _}, _}]}) -> 0; (_) -> 1 end,
    Axes = case {lists:append(Positions), Groups} of
        {[], [_ | _]} -> [{parameter(element(1, lists:last(Groups))), lists:map(Step, Indices)}];
        {All, _} -> All
    end,
    Columns = [{Position, list_to_tuple(Factors)} || {Position, Factors} <- Axes],
    Sum = fun({Number, {Constant, Terms}}, Inner) ->
        sum([{Position, element(Number, Factors)} || {Position, Factors} <- Columns] ++
            [{Value, Factor} || {{value, _, Value}, Factor} <- Terms], Constant, Inner)
    end,
    {Resolved, Final} = lists:mapfoldl(Sum, Peeled, lists:enumerate(Indices)),
    {Prologue, list_to_tuple(Resolved), Final}.

-spec parameter(atom()) -> opencl_ir:expression().
parameter(Name) -> {variable, ?S64, atom_to_binary(Name)}.

-spec peel(group(), t()) -> {[{opencl_ir:expression(), [integer()]}], t()}.
peel({_, []}, Hooks) ->
    {[], Hooks};
peel({Name, [{_, First} | Inner] = Axes}, Hooks) ->
    Count = opencl_shape:count([Size || {Size, _} <- Axes]),
    Step = fun({Size, Factors}, {Rest, Before}) ->
        {Divisor, Sized} = divisor(Size, Count, Before),
        {Position, Halfway} = define(divide(remainder, Rest, Divisor), Sized),
        {{Position, Factors}, define(divide(quotient, Rest, Divisor), Halfway)}
    end,
    {Others, {Outermost, After}} = lists:mapfoldr(Step, {parameter(Name), Hooks}, Inner),
    {[{Outermost, First} | Others], After}.

%% A divisor of numbers up to `Most'. Division is slow, on a GPU above all, so small ones take prelude.cl's way.
-spec divisor(pos_integer(), integer(), t()) -> {{packed | plain, opencl_ir:expression()}, t()}.
divisor(Size, Most, Hooks) ->
    {Kind, Value} = case max(Size, Most) < 1 bsl 31 of
        true -> {packed, (Size bsl 32) + opencl_shape:ceiling(1 bsl (31 + opencl_shape:log2(Size)), Size)};
        false -> {plain, Size}
    end,
    {Code, After} = size(Value, Hooks),
    {{Kind, Code}, After}.

-spec divide(quotient | remainder, opencl_ir:expression(), {packed | plain, opencl_ir:expression()}) ->
    opencl_ir:expression().
divide(Wanted, A, {packed, B}) ->
    {call, ?S64, <<"ocl_", (atom_to_binary(Wanted))/binary>>, [A, B]};
divide(Wanted, A, {plain, B}) ->
    %% Division is quicker without signs.
    Operator = case Wanted of quotient -> <<"/">>; remainder -> <<"%">> end,
    {cast, ?S64, {infix, {u, 64}, Operator, {cast, {u, 64}, A}, {cast, {u, 64}, B}}}.

-spec sum([{opencl_ir:expression(), integer()}], integer(), t()) -> {opencl_ir:expression(), t()}.
sum(Terms, Constant, Hooks) ->
    Product = fun
        ({none, Factor}, Inner) -> size(Factor, Inner);
        ({Value, 1}, Inner) -> {Value, Inner};
        ({Value, Factor}, Inner) -> {Size, Sized} = size(Factor, Inner), {{infix, ?S64, <<"*">>, Value, Size}, Sized}
    end,
    case lists:mapfoldl(Product, Hooks, [Term || {_, Factor} = Term <- Terms ++ [{none, Constant}], Factor =/= 0]) of
        {[], After} -> {{literal, ?S64, 0}, After};
        {[First | Rest], After} -> {lists:foldl(fun(B, A) -> {infix, ?S64, <<"+">>, A, B} end, First, Rest), After}
    end.

%% Adds a function that hooks call, and gives its name.
-spec function(map(), t()) -> {binary(), t()}.
function(Function, #hooks{functions = Functions} = Hooks) ->
    case [Name || #{name := Name} = Known <- Functions, maps:remove(name, Known) =:= Function] of
        [Name] ->
            {Name, Hooks};
        [] ->
            Name = <<"ocl_function", (integer_to_binary(length(Functions)))/binary>>,
            {Name, Hooks#hooks{functions = [Function#{name => Name} | Functions]}}
    end.

-spec has_users_c(t()) -> boolean().
has_users_c(#hooks{functions = Functions}) -> lists:any(fun(#{body := Body}) -> not is_list(Body) end, Functions).

%% The program, and the arguments of its operands.
-spec program(atom(), opencl_source:defines(), t()) -> {opencl_source:program(), [argument()]}.
program(Template, Defines, #hooks{functions = Functions, operands = Operands}) ->
    {Parameters, Arguments} = lists:unzip(lists:reverse(Operands)),
    {#{template => Template, defines => Defines, includes => [], functions => lists:reverse(Functions),
       operands => Parameters}, Arguments}.

%%% For the bodies of hooks

-spec emit(opencl_ir:statement(), t()) -> t().
emit(Statement, #hooks{statements = Statements} = Hooks) -> Hooks#hooks{statements = [Statement | Statements]}.

%% A new variable, which is yet to be declared.
-spec variable(opencl_ir:type(), t()) -> {opencl_ir:expression(), t()}.
variable(Type, #hooks{variables = Count} = Hooks) -> {{variable, Type, Count}, Hooks#hooks{variables = Count + 1}}.

%% Computes it now, so that what this gives can be repeated.
-spec define(opencl_ir:expression(), t()) -> {opencl_ir:expression(), t()}.
define({Kind, _, _} = Code, Hooks) when Kind =:= variable; Kind =:= literal ->
    {Code, Hooks};
define(Code, Hooks) ->
    {Variable, Named} = variable(opencl_ir:type(Code), Hooks),
    {Variable, emit({constant, Variable, Code}, Named)}.

%% Gives the statements of `Step' instead of emitting them, for a branch or a loop.
-spec nested(step(Result), t()) -> {{Result, [opencl_ir:statement()]}, t()}.
nested(Step, #hooks{statements = Statements, known = Known} = Hooks) ->
    {Result, Inner} = Step(Hooks#hooks{statements = []}),
    {{Result, lists:reverse(Inner#hooks.statements)}, Inner#hooks{statements = Statements, known = Known}}.

%% What `Step' gives, unless that is in scope already under this key.
-spec once(term(), step(Result), t()) -> {Result, t()}.
once(Key, _, #hooks{known = Known} = Hooks) when is_map_key(Key, Known) ->
    {map_get(Key, Known), Hooks};
once(Key, Step, Hooks) ->
    {Result, #hooks{known = Known} = After} = Step(Hooks),
    {Result, After#hooks{known = Known#{Key => Result}}}.

%% The name of a `value' term must be its expression.
-spec index(opencl_index:t(), t()) -> {opencl_ir:expression(), t()}.
index({Constant, Terms} = Index, Hooks) ->
    once(Index, fun(Before) ->
        {Plain, #hooks{indices = Indices} = Divided} = lists:mapfoldl(fun without_division/2, Before, Terms),
        define({index, ?S64, length(Indices) + 1}, Divided#hooks{indices = [{Constant, Plain} | Indices]})
    end, Hooks).

-spec without_division({opencl_index:term_(), integer()}, t()) -> {{opencl_index:term_(), integer()}, t()}.
without_division({Term, Factor}, Hooks) when element(1, Term) =:= quotient; element(1, Term) =:= remainder ->
    {Whole, By} = case Term of {quotient, _, Own, N} -> {Own, N}; {remainder, N, Own} -> {Own, N} end,
    {Value, After} = once(Term, fun(Before) ->
        {Dividend, Indexed} = index(Whole, Before),
        {Divisor, Sized} = once({divisor, Whole, By}, fun(Inner) -> divisor(By, opencl_index:most(Whole), Inner) end,
                                Indexed),
        define(divide(element(1, Term), Dividend, Divisor), Sized)
    end, Hooks),
    {{{value, element(2, Term), Value}, Factor}, After};
without_division(Plain, Hooks) ->
    {Plain, Hooks}.

-spec size(integer(), t()) -> {opencl_ir:expression(), t()}.
size(Size, #hooks{sizes = ?MOST_SIZES} = Hooks) ->
    {{literal, ?S64, Size}, Hooks};
size(Size, #hooks{sizes = Count} = Hooks) ->
    {Name, After} = operand({value, ?S64}, Size, Hooks#hooks{sizes = Count + 1}),
    {{variable, ?S64, Name}, After}.

%% Adds a parameter to the kernel, and gives its name.
-spec operand({value | read | write | fresh | local, opencl_type:t()}, argument(), t()) -> {binary(), t()}.
operand(Kind, Argument, #hooks{operands = Operands} = Hooks) ->
    Letter = case Kind of {value, _} when is_integer(Argument) -> $n; {value, _} -> $k; _ -> $x end,
    Name = <<Letter, (integer_to_binary(length(Operands)))/binary>>,
    {Name, Hooks#hooks{operands = [{{Name, Kind}, Argument} | Operands]}}.

%% A `fresh' buffer is overwritten, and no other operand of the kernel shares its memory.
-spec pointer(read | update | overwrite | fresh, buffer(), opencl_type:t(), t()) -> {binary(), t()}.
pointer(Access, Buffer, Type, Hooks) ->
    {Kind, Use} = case Access of read -> {read, read}; fresh -> {fresh, overwrite}; _ -> {write, Access} end,
    shared({Access, Buffer, Type}, {Kind, Type}, {Use, Buffer}, Hooks).

-spec scalar(term(), opencl_type:t(), argument(), t()) -> {opencl_ir:expression(), t()}.
scalar(Key, Type, Argument, Hooks) ->
    {Name, After} = shared(Key, {value, Type}, Argument, Hooks),
    {{variable, Type, Name}, After}.

%% One operand for all of the kernel's uses with this key.
-spec shared(term(), tuple(), argument(), t()) -> {binary(), t()}.
shared(Key, _, _, #hooks{names = Names} = Hooks) when is_map_key(Key, Names) ->
    {map_get(Key, Names), Hooks};
shared(Key, Kind, Argument, #hooks{names = Names} = Hooks) ->
    {Name, After} = operand(Kind, Argument, Hooks),
    {Name, After#hooks{names = Names#{Key => Name}}}.

-spec load(buffer(), opencl_type:t(), opencl_index:t(), t()) -> {opencl_ir:expression(), t()}.
load(Buffer, Type, Index, Hooks) -> load(read, Buffer, Type, Index, Hooks).

-spec load(read | fresh, buffer(), opencl_type:t(), opencl_index:t(), t()) -> {opencl_ir:expression(), t()}.
load(Access, Buffer, Type, Index, Hooks) ->
    {Pointer, Named} = pointer(Access, Buffer, Type, Hooks),
    {Position, Indexed} = index(Index, Named),
    define({load, Type, Pointer, Position}, Indexed).

-spec store(update | overwrite | fresh, buffer(), opencl_index:t(), opencl_ir:expression(), t()) -> {void, t()}.
store(Access, Buffer, Index, Value, Hooks) ->
    {Pointer, Named} = pointer(Access, Buffer, opencl_ir:type(Value), Hooks),
    {Position, Indexed} = index(Index, Named),
    {void, emit({assign, {load, opencl_ir:type(Value), Pointer, Position}, Value}, Indexed)}.
