%% @private
%% The numbers that array functions take beside arrays. One may be a recording's placeholder, an argument of a traced
%% function, or the result of a traced reduction; none of those has a value yet.
-module(opencl_number).

-export([parse/1, example/1, own_type/1, meet/2, beside/2, scalar/3]).
-export_type([t/0]).

-type t() :: opencl_values:scalar() | {argument, pos_integer(), opencl_values:value()} | {device, opencl_array:t()}.

-spec parse(term()) -> {ok, t()} | error.
parse({parameter, Key, Term}) when is_integer(Key) ->
    case opencl_values:number(Term) of {ok, Number} -> {ok, {parameter, Key, Number}}; error -> error end;
parse(Term) ->
    case {opencl_values:number(Term), opencl_trace:number(Term), Term} of
        {{ok, Number}, _, _} -> {ok, Number};
        {_, none, {Re, Im}} when is_map(Re); is_map(Im) -> complex(parse(Re), parse(Im));
        {_, none, #{re := Re, im := Im}} -> complex(parse(Re), parse(Im));
        {_, none, _} -> error;
        {_, Traced, _} -> {ok, Traced}
    end.

-spec complex({ok, t()} | error, {ok, t()} | error) -> {ok, t()} | error.
complex({ok, Re}, {ok, Im}) ->
    opencl_trace:mode() =:= traced orelse opencl_error:invalid("a complex number", "two real numbers", {Re, Im}),
    {ok, {device, opencl_node:map(complex, [scalar("a part", {f, opencl_trace:width()}, Part) || Part <- [Re, Im]])}};
complex(_, _) ->
    error.

%% A number of its kind. Only a recording's is also its value.
-spec example(t()) -> opencl_values:value().
example({device, #{type := {Kind, _}}}) ->
    case Kind of c -> {0.0, 0.0}; u -> 0; s -> -1; _ -> 0.0 end;
example({_, _, Value}) -> Value;
example(Value) -> Value.

%% The type that it has among numbers alone.
-spec own_type(t()) -> opencl_type:t().
own_type({device, #{type := Type}}) ->
    case opencl_type:is_integral(Type) of
        true -> {s, 64};
        false -> opencl_rules:merge({f, opencl_trace:width()}, Type)
    end;
own_type(Number) ->
    case example(Number) of
        N when is_integer(N), N >= 1 bsl 63 -> {u, 64};
        N when is_integer(N) -> {s, 64};
        N -> opencl_rules:merge_number({f, opencl_trace:width()}, N)
    end.

%% The type in which it meets an array. An integer that only the device knows cannot be seen to fit, so it has its own.
-spec meet(t(), opencl_type:t()) -> opencl_type:t().
meet(Number, Type) ->
    case {Number, opencl_type:is_integral(Type) andalso is_integer(example(Number))} of
        %% No type holds u64 and negative numbers, and a number is easier to check than an array.
        {{device, _}, true} when Type =:= {u, 64} -> Type;
        {{device, #{type := Own}}, true} -> opencl_rules:merge(Type, Own);
        {{argument, _, Example}, true} -> opencl_trace:peek(), opencl_rules:merge_number(Type, Example);
        _ -> opencl_rules:merge_number(Type, example(Number))
    end.

%% Its type in a user's C: as wide as the widest of its kind among these.
-spec beside(t(), [opencl_type:t()]) -> opencl_type:t().
beside(Number, Types) ->
    Width = fun(Wide) -> case Wide -- Types of Wide -> 32; _ -> 64 end end,
    case example(Number) of
        N when is_integer(N), N >= 1 bsl 63 -> {u, 64};
        %% Beside a uint, C would take a negative int for a large one.
        N when is_integer(N) -> meet(Number, {s, Width([{s, 64}, {u, 64}] ++ [{u, 32} || N < 0])});
        _ -> meet(Number, {f, Width([{f, 64}, {c, 128}])})
    end.

%% As an array with no axes. A number that does not fit is an error: now, or else in the call that has it.
-spec scalar(opencl_message:text(), opencl_values:encoding(), t()) -> opencl_array:t().
scalar(_, {whole, Type}, {device, Array}) ->
    opencl_node:cast(opencl_node:map(floor, [Array]), Type);
scalar(Name, {rest, Type}, {device, Array} = Number) ->
    Whole = scalar(Name, {whole, Type}, Number),
    Order = fun(Test) -> opencl_node:cast(opencl_node:map(Test, [Array, Whole]), {f, 32}) end,
    opencl_node:map(select, [opencl_node:map(is_nan, [Array]), opencl_node:constant({f, 32}, nan),
                             opencl_node:map(subtract, [Order(greater), Order(less)])]);
scalar(Name, Type, {device, #{type := Own} = Array}) ->
    opencl_type:is_integral(Own) orelse not opencl_type:is_integral(Type) orelse
        opencl_error:fail(invalid_argument, "~ts must be an integer for ~w, but is ~w",
                          [Name, opencl_type:name(Type), opencl_type:name(Own)]),
    always_fits(Own, Type) orelse opencl_trace:verify([opencl_node:stored(Array, [])], fun([Computed]) ->
        opencl_values:scalar(Name, Type, hd(opencl_storage:values(Computed)))
    end),
    opencl_node:cast(Array, Type);
scalar(Name, Encoding, Number) ->
    Source = case Number of
        {argument, Index, _} -> {argument, Index, fun(Value) -> opencl_values:scalar(Name, Encoding, Value) end};
        _ -> {given, opencl_values:scalar(Name, Encoding, Number)}
    end,
    Scalar = opencl_trace:scalar(Source, opencl_values:scalar_type(Encoding)),
    case opencl_type:is_narrow(Encoding) of true -> opencl_node:cast(Scalar, Encoding); false -> Scalar end.

%% Rounding is no misfit, and bf16 reaches as far as f32.
-spec always_fits(opencl_type:t(), opencl_type:t()) -> boolean().
always_fits(Own, Type) ->
    case opencl_type:real(Type) of
        {f, 64} -> true;
        {f, 16} -> lists:member(Own, [{f, 16}, {u, 8}, {s, 8}, {s, 16}]);
        {Kind, _} when Kind =:= f; Kind =:= bf -> not opencl_type:is_double(Own);
        _ -> opencl_type:holds(Type, Own)
    end.
