%% @private
%% The typed IR to which array functions, graphs and Elixir kernels all lower.
%%
%% Every expression has its type second, and means what C means by it. Front ends get the operations whose meaning is
%% not plain C's from opencl_rules, which builds them of these.
-module(opencl_ir).

-export([type/1, nodes/1, map/2, has_barrier/1]).
-export_type([type/0, name/0, expression/0, statement/0, callee/0, parameter/0, body/0, definition/0]).

-compile({no_auto_import, [nodes/1, nodes/2]}).

-type type() :: opencl_type:t() | bool.
%% An integer is a temporary.
-type name() :: binary() | non_neg_integer().
%% One of C's or the program's by its name, or one of a file in priv/kernels/library for a type.
-type callee() :: binary() | {Library :: atom(), Name :: atom(), opencl_type:t()}.
%% An `index' holds a place until opencl_hooks has seen all of a hook's indices, and is never printed.
-type expression() ::
    {variable, type(), name()}
    | {literal, type(), opencl_values:value() | boolean()}
    | {call, type() | void, callee(), [expression()]}
    | {prefix, type(), Operator :: binary(), expression()}
    | {infix, type(), Operator :: binary(), expression(), expression()}
    | {cast, type(), expression()}
    | {select, type(), Condition :: expression(), expression(), expression()}
    | {load | address, type(), Pointer :: name(), Index :: expression()}
    | {part, type(), x | y, expression()}
    | {complex, type(), expression(), expression()}
    | {index, type(), pos_integer()}.
%% `carried' defines a copy that a loop hands from one variable to another. An `array' is private, and starts with
%% the given elements and then zeros.
-type statement() ::
    {constant | carried, Variable :: expression(), expression()}
    | {declare, Variable :: expression()}
    | {array, type(), name(), Length :: pos_integer(), [expression()]}
    | {assign, Place :: expression(), expression()}
    | {do | return, expression()}
    | {branch, Condition :: expression(), [statement()], [statement()]}
    | {for, Variable :: expression(), First :: expression(), Condition :: expression(), Step :: expression(),
       [statement()]}
    | {while, Condition :: expression(), [statement()]}
    | {unrolled, statement()}
    | {comment, binary()}
    | {break}
    | {barrier}.
%% No other pointer reaches the memory of a `fresh' one.
-type parameter() :: {name(), {value, type()} | {read | write | fresh | local, opencl_type:t()}}.
%% A user's C is opaque. Its word, such as `expression', is how errors refer to it.
-type body() :: [statement()] | {c, Word :: atom(), Text :: binary(), Preamble :: binary()}.
-type definition() :: #{name := binary(), returns := type() | void, parameters := [parameter()], body := body(),
                        atom() => term()}.

-spec type(expression()) -> type().
type(Expression) -> element(2, Expression).

%% Every tuple in a piece of IR, types included, each before those inside it.
-spec nodes(term()) -> [tuple()].
nodes(Code) -> nodes(Code, []).

-spec nodes(term(), [tuple()]) -> [tuple()].
nodes([First | Rest], Later) -> nodes(First, nodes(Rest, Later));
nodes(Tuple, Later) when is_tuple(Tuple) -> [Tuple | nodes(tuple_to_list(Tuple), Later)];
nodes(_, Later) -> Later.

%% Replaces each tuple, after those inside it.
-spec map(fun((tuple()) -> term()), term()) -> term().
map(Fun, List) when is_list(List) -> [map(Fun, Item) || Item <- List];
map(Fun, Tuple) when is_tuple(Tuple) -> Fun(list_to_tuple(map(Fun, tuple_to_list(Tuple))));
map(_, Other) -> Other.

%% Whether every work-item of a group must run the code.
-spec has_barrier(term()) -> boolean().
has_barrier(Code) ->
    lists:any(fun({barrier}) -> true; ({call, _, {group, _, _}, _}) -> true; (_) -> false end, nodes(Code)).
