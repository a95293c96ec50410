%% @private
%% The operations of opencl_rules, element by element, on arrays and numbers.
-module(opencl_arithmetic).

-export([call/3, apply/2, apply/3, select/4, clip/4, as_type/3, copy/2]).

-compile({no_auto_import, [apply/2, apply/3]}).

%% A user's call: it runs at once, unless it is inside a trace.
-spec call(atom(), [term()], term()) -> opencl_array:t().
call(Operation, Terms, Options) when Options =:= []; Options =:= #{} ->
    opencl_eager:call(Operation, Terms, fun() -> apply(Operation, Terms) end);
call(Operation, Terms, Options) ->
    opencl_eager:call(fun() -> apply(Operation, Terms, Options) end).

-spec apply(atom(), [term()]) -> opencl_array:t().
apply(Operation, Terms) -> apply(Operation, Terms, []).

-spec apply(atom(), [term()], term()) -> opencl_array:t().
apply(Operation, Terms, Options) ->
    Named = named(lists:sublist([a, b], length(Terms)), Terms),
    finish(Named, Options, fun() -> operate(Operation, Named) end).

-spec named([atom()], [term()]) -> opencl_inputs:named().
named(Names, Terms) -> [{Name, opencl_inputs:value(Name, Term)} || {Name, Term} <- lists:zip(Names, Terms)].

%% Only a traced function can compute with numbers alone, which gives a number.
-spec finish(opencl_inputs:named(), term(), fun(() -> opencl_array:t())) -> opencl_array:t().
finish(Named, Options, Compute) ->
    Given = opencl_options:parse(Options, #{into => undefined}),
    case opencl_inputs:arrays(Named) =:= [] andalso opencl_trace:mode() =:= traced of
        true -> opencl_trace:as_number(opencl_result:finish(Compute(), Given));
        false -> _ = opencl_inputs:frame(Named, []), opencl_result:finish(Compute(), Given)
    end.

-spec common_type(opencl_inputs:named()) -> opencl_type:t().
common_type(Named) ->
    case {opencl_inputs:types(Named), [opencl_number:own_type(Number) || {_, {number, Number}} <- Named]} of
        {[], [First | Others]} -> lists:foldl(fun opencl_rules:merge/2, First, Others);
        _ -> opencl_inputs:common_type(Named)
    end.

-spec operate(atom(), opencl_inputs:named()) -> opencl_array:t().
operate(Shift, [{_, A} = First, {_, B} = Second]) when Shift =:= left_shift; Shift =:= right_shift ->
    %% A count that is a number has no say in the type.
    {Type, _} = opencl_rules:types(Shift, common_type([First | [Second || element(1, B) =/= number
                                                                         orelse element(1, A) =:= number]])),
    Shifted = opencl_node:cast(opencl_inputs:as(a, A, Type), Type),
    opencl_node:map({map, Shift}, [Shifted, opencl_inputs:as(b, B, {s, 64})], Type);
operate(Operation, Named) ->
    case opencl_rules:is_comparison(Operation) of
        true ->
            compare(Operation, Named);
        false ->
            {Work, Type} = types(Operation, Named),
            opencl_type:is_double(Work) andalso opencl_target:check_type(opencl_trace:queue(), Work),
            opencl_node:map({map, Operation}, [opencl_inputs:as(Name, Value, Work) || {Name, Value} <- Named], Type)
    end.

%% A fraction of integers that are all bare numbers is as wide as any other number's.
-spec types(atom(), opencl_inputs:named()) -> {opencl_type:t(), opencl_type:t()}.
types(Operation, Named) ->
    case {opencl_rules:types(Operation, common_type(Named)), opencl_inputs:types(Named)} of
        {{{f, _} = Work, _}, []} -> opencl_rules:types(Operation, opencl_rules:merge(Work, {f, opencl_trace:width()}));
        {Types, _} -> Types
    end.

%% Each operand keeps a type that holds it, so that the comparison is exact.
-spec compare(atom(), opencl_inputs:named()) -> opencl_array:t().
compare(Comparison, [{_, A}, {_, B}] = Named) ->
    case {exact_type(A, type_of(B)), exact_type(B, type_of(A))} of
        {split, _} ->
            compare(opencl_rules:mirrored(Comparison), lists:reverse(Named));
        {{Kind, _} = Type, split} ->
            [{OfA, _}, {OfB, _}] = Named,
            Parts = [opencl_inputs:as(OfB, B, {Part, {Kind, 64}}) || Part <- [whole, rest]],
            opencl_node:map({map, {split, Comparison}}, [opencl_inputs:as(OfA, A, Type) | Parts], {u, 8});
        {OfA, OfB} ->
            opencl_node:map(Comparison, [opencl_inputs:as(Name, Value, Type)
                                         || {{Name, Value}, Type} <- lists:zip(Named, [OfA, OfB])])
    end.

-spec type_of(opencl_inputs:value()) -> opencl_type:t().
type_of({number, Number}) -> opencl_number:own_type(Number);
type_of({_, #{type := Type}}) -> Type;
type_of({_, Type, _}) -> Type.

%% Beside floats, a bare float is rounded as their elements are, so that it can equal one.
-spec exact_type(opencl_inputs:value(), opencl_type:t()) -> opencl_type:t() | split.
exact_type({number, {device, #{type := {Kind, _} = Type}}}, _) when Kind =:= s; Kind =:= u ->
    Type;
exact_type({number, Number}, Other) ->
    case {opencl_number:example(Number), opencl_type:is_integral(Other)} of
        {N, true} when is_integer(N), N >= -(1 bsl 63), N < 1 bsl 63 -> opencl_number:meet(Number, Other);
        {N, _} when is_integer(N), N >= -(1 bsl 63), N < 1 bsl 64 -> opencl_number:own_type(Number);
        {N, true} when not is_tuple(N) -> split;
        _ -> opencl_number:meet(Number, Other)
    end;
exact_type({typed, Type, _}, Other) ->
    case opencl_type:is_integral(Type) orelse opencl_type:is_integral(Other) of
        true -> Type;
        false -> opencl_rules:merge(Type, Other)
    end;
exact_type(Value, _) ->
    type_of(Value).

-spec select(term(), term(), term(), term()) -> opencl_array:t().
select(Mask, IfTrue, IfFalse, Options) ->
    #{type := MaskType} = Array = opencl_trace:check("the mask", Mask),
    opencl_rules:check_real("a mask", MaskType),
    Named = named([a, b], [IfTrue, IfFalse]),
    Own = case opencl_trace:number(Mask) of none -> {array, Array}; Number -> {number, Number} end,
    finish([{mask, Own} | Named], Options, fun() ->
        %% Beside a mask that is an array, two bare numbers meet as they do in any array.
        Type = case Own of {array, _} -> opencl_inputs:common_type(Named); _ -> common_type(Named) end,
        opencl_node:map(select, [Array | [opencl_node:cast(opencl_inputs:as(Name, Value, Type), Type)
                                          || {Name, Value} <- Named]])
    end).

-spec clip(term(), term(), term(), term()) -> opencl_array:t().
clip(Term, Low, High, Options) ->
    Named = named([x, low, high], [Term, Low, High]),
    finish(Named, Options, fun() ->
        Type = common_type(Named),
        opencl_rules:check_real(clip, Type),
        [X, Least, Most] = [opencl_inputs:as(Name, Value, Type) || {Name, Value} <- Named],
        opencl_node:cast(opencl_node:map(minimum, [opencl_node:map(maximum, [X, Least]), Most]), Type)
    end).

-spec as_type(term(), term(), term()) -> opencl_array:t().
as_type(Term, Type, Options) ->
    Array = opencl_node:cast(opencl_inputs:array("the input", Term), opencl_type:parse(Type)),
    opencl_result:finish(Array, opencl_options:parse(Options, #{into => undefined})).

-spec copy(term(), term()) -> opencl_array:t().
copy(Term, Options) ->
    Array = opencl_inputs:array("the input", Term),
    #{into := Into} = Given = opencl_options:parse(Options, #{into => undefined}),
    Named = [{"the input", {array, Array}}
             | [{into, {array, opencl_trace:check({term, into}, Into)}} || Into =/= undefined]],
    opencl_result:finish(opencl_node:broadcast(Array, opencl_inputs:frame(Named, [])), Given).
