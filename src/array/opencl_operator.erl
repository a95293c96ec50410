%% @private
%% The associative operators of reductions and scans.
-module(opencl_operator).

-export([natural_type/2, new/4]).
-export_type([t/0]).

%% `code' defines `COMBINE', on values of `type'.
-type t() :: #{name := atom(), type := opencl_type:t(), neutral := binary(), commutative := boolean(),
               code := opencl_operands:code()}.

%% The type of a reduction for which none is given.
-spec natural_type(term(), opencl_type:t()) -> opencl_type:t().
natural_type(Operator, Type) when Operator =:= sum; Operator =:= product -> opencl_type:total(Type);
natural_type(_, Type) -> Type.

%% A user's operator can also use the `Extras' that are not called `a' or `b'.
-spec new(term(), opencl_type:t(), [{opencl_inputs:name(), opencl_operands:operand()}], map()) -> t().
new(Operator, Stored, Extras, Options) ->
    Type = opencl_type:value(Stored),
    {Name, Text, Neutral, Named} = case Operator of
        sum -> {sum, opencl_arithmetic:formula(add, Type), 0, []};
        product -> {product, opencl_arithmetic:formula(multiply, Type), 1, []};
        min -> {min, opencl_arithmetic:formula(minimum, Type), element(2, limits(Type)), []};
        max -> {max, opencl_arithmetic:formula(maximum, Type), element(1, limits(Type)), []};
        {Code, Value} ->
            {user, opencl_user_code:text(operator, Code), Value,
             [Extra || {Own, _} = Extra <- Extras, Own =/= a, Own =/= b]};
        _ -> opencl_error:invalid("the operator", "sum, product, min, max or {Expression, Neutral}", Operator)
    end,
    Stated = opencl_options:choice(commutative, maps:merge(#{commutative => false}, Options),
                                   [{true, true}, {false, false}]),
    CType = opencl_type:c_name(Type),
    #{name => Name, type => Type, neutral => opencl_values:encode("the neutral element", Type, Neutral),
      commutative => Name =/= user orelse Stated,
      code => [{function, 'COMBINE', CType, [{a, CType}, {b, CType}], Named, Text}]}.

-spec limits(opencl_type:t()) -> {opencl_values:value(), opencl_values:value()}.
limits(Type) ->
    case opencl_type:is_integral(Type) of true -> opencl_type:range(Type); false -> {neg_infinity, infinity} end.
