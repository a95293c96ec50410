%% @private
%% The associative operators of reductions, scans and scatters.
-module(opencl_operator).

-export([natural_type/2, new/2, new/4, reduce/3, combine/3, type/1, neutral/1]).
-export_type([t/0]).

%% With the inputs that end those of its node: the neutral element, and what a user's function sees.
-type t() :: {opencl_lowering:operator(), [opencl_array:t(), ...]}.

%% The type of a reduction for which none is given.
-spec natural_type(term(), opencl_type:t()) -> opencl_type:t().
natural_type(Operator, Type) when Operator =:= sum; Operator =:= product -> opencl_rules:total(Type);
natural_type(_, Type) -> Type.

-spec new(sum | product | min | max, opencl_type:t()) -> t().
new(Name, Type) -> new(Name, Type, [], #{preamble => <<>>}).

%% A user's operator can also use the `Extras' that are not called `a' or `b'.
-spec new(term(), opencl_type:t(), opencl_inputs:named(), map()) -> t().
new(Operator, Stored, Extras, Options) ->
    Type = opencl_type:value(Stored),
    Stated = opencl_options:choice(commutative, maps:merge(#{commutative => false}, Options),
                                   [{true, true}, {false, false}]),
    Own = fun(Operation, Neutral) ->
        _ = opencl_rules:types(Operation, Type),
        {#{name => Operator, combine => Operation, commutative => true}, [opencl_node:constant(Type, Neutral)]}
    end,
    case Operator of
        sum -> Own(add, 0);
        product -> Own(multiply, 1);
        min -> Own(minimum, element(2, limits(Type)));
        max -> Own(maximum, element(1, limits(Type)));
        {Code, Neutral} ->
            Visible = [Extra || {Name, _} = Extra <- Extras, Name =/= a, Name =/= b],
            Parameters = opencl_function:parameters(Visible, read, [Type]),
            Body = opencl_function:body(operator, Code, opencl_function:preamble(Options)),
            {Function, _} = opencl_function:new([{<<"a">>, Type}, {<<"b">>, Type}], Parameters, Type, Body),
            First = case opencl_number:parse(Neutral) of
                {ok, Number} -> Number;
                error -> opencl_error:invalid("the neutral element", "a number", Neutral)
            end,
            {#{name => user, combine => Function, commutative => Stated},
             [opencl_number:scalar("the neutral element", Type, First) |
              lists:append([Inputs || {_, _, Inputs} <- Parameters])]};
        _ ->
            opencl_error:invalid("the operator", "`sum`, `product`, `min`, `max` or `{Expression, Neutral}`", Operator,
                                 ["your own goes with the value that changes nothing, as in `{\"a + b\", 0}`",
                                  {elixir, <<" or {kernel(&(&1 + &2)), 0}">>}])
    end.

-spec limits(opencl_type:t()) -> {opencl_values:value(), opencl_values:value()}.
limits(Type) ->
    case opencl_type:is_integral(Type) of true -> opencl_type:range(Type); false -> {neg_infinity, infinity} end.

-spec neutral(t()) -> opencl_array:t().
neutral({_, [Neutral | _]}) -> Neutral.

%% The type that it works in.
-spec type(t()) -> opencl_type:t().
type(Operator) -> map_get(type, neutral(Operator)).

-spec reduce(opencl_array:t(), [non_neg_integer()], t() | atom()) -> opencl_array:t().
reduce(#{type := Type} = Array, Axes, Name) when is_atom(Name) ->
    reduce(Array, Axes, new(Name, Type));
reduce(Array, Axes, {Description, Inputs} = Operator) ->
    opencl_node:reduce(opencl_node:cast(Array, type(Operator)), Axes, Description, Inputs).

%% Each pair of elements of two arrays of one shape.
-spec combine(opencl_array:t(), opencl_array:t(), t()) -> opencl_array:t().
combine(#{shape := Shape} = A, B, {#{combine := Combine}, [_ | Extras]} = Operator) ->
    Operands = [opencl_node:cast(Array, type(Operator)) || Array <- [A, B]],
    case is_atom(Combine) of
        true -> opencl_node:map(Combine, Operands);
        false -> opencl_node:new({function, Combine}, Operands ++ Extras, type(Operator), Shape)
    end.
