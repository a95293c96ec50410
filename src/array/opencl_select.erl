%% @private
%% Keeping some of an array's elements. The result's size comes from the device, so these wait for it.
-module(opencl_select).

-export([filter/3, partition/3, dedup/1, unique/1]).

%% The bounds hold even if a kernel changes the input between the two passes.
-define(EMIT, "if (through > before) { if (before < kept_count) kept[before] = x; }\n"
              "else if ((ulong) (i - before) < rest_count) rest[i - before] = x;").

-spec filter(term(), term(), term()) -> opencl_array:t().
filter(Inputs, Predicate, Options) -> kept(by(Inputs, Predicate, Options, false)).

-spec partition(term(), term(), term()) -> {opencl_array:t(), opencl_array:t()}.
partition(Inputs, Predicate, Options) -> by(Inputs, Predicate, Options, true).

-spec kept({opencl_array:t(), opencl_array:t()}) -> opencl_array:t().
kept({Kept, Rest}) ->
    opencl_storage:free(Rest),
    Kept.

-spec by(term(), term(), term(), boolean()) -> {opencl_array:t(), opencl_array:t()}.
by(Inputs, Predicate, Options, WantsRest) ->
    #{elements := Elements, shape := Shape} = Scope =
        opencl_inputs:scope(Inputs, opencl_options:parse(Options, opencl_inputs:scope_defaults())),
    [{Name, Array} | Others] = opencl_inputs:arrays(Elements),
    is_map(Inputs) andalso Others =/= [] andalso
        opencl_error:fail(invalid_argument, "a map has no first array to keep; give the inputs as a list", []),
    case opencl_storage:is_array(Predicate) of
        true ->
            #{type := Type} = Mask = opencl_storage:check("the mask", Predicate),
            opencl_arithmetic:check_ordered("a mask", Type),
            {_, Joint} = opencl_inputs:frame([{Name, {array, Array}}, {"the mask", {array, Mask}}], []),
            compact(Array, Joint, keep([{mask, opencl_operands:element(Mask)}], "mask != 0"), WantsRest, light);
        false ->
            compact(Array, Shape, opencl_inputs:function(Scope, boolean, predicate, Predicate), WantsRest, unknown)
    end.

-spec keep([{atom(), opencl_operands:operand()}], iodata()) -> opencl_operands:code().
keep(Named, Condition) -> [{function, 'VALUE', <<"bool">>, [], Named, Condition}].

-spec dedup(term()) -> opencl_array:t().
dedup(Term) ->
    opencl_map:with_contiguous(opencl_storage:check("the input", Term), fun(#{type := Type, shape := Shape} = Array) ->
        Unless = case Type of
            {f, _} -> " && (a == a || b == b)";
            {c, _} -> " && (all(a == a) || all(b == b))";
            _ -> ""
        end,
        Condition = ["if (i == 0) return true;\nconst ", opencl_type:c_value(Type),
                     " a = ", opencl_type:load(Type, "x", "i - 1"), ", b = ", opencl_type:load(Type, "x", "i"),
                     ";\nreturn ", opencl_arithmetic:formula(not_equal, Type), Unless, ";"],
        kept(compact(Array, Shape, keep([{x, {pointer, Array, read}}, {i, {index, flat}}], Condition), false, light))
    end).

-spec unique(term()) -> opencl_array:t().
unique(Term) ->
    #{type := Type} = Array = opencl_storage:check("the input", Term),
    opencl_arithmetic:check_ordered(unique, Type),
    opencl_map:with_contiguous(Array, fun(Contiguous) ->
        opencl_storage:using(opencl_sort:sort(opencl_storage:reshape(Contiguous, {opencl_storage:count(Array)}), []),
                             fun dedup/1)
    end).

-spec compact(opencl_array:t(), opencl_shape:t(), opencl_operands:code(), boolean(), opencl_target:cost()) ->
    {opencl_array:t(), opencl_array:t()}.
compact(#{queue := Queue, type := Type} = Array, Shape, Keep, WantsRest, Cost) ->
    #{code := Combine} = Sum = opencl_operator:new(sum, {s, 64}, [], #{}),
    Plan = fun({Kept, Rest}) ->
        opencl_scan_passes:plan(Queue, Shape, Sum, Keep ++ Combine ++ emit(Array, Kept, Rest), Cost)
    end,
    New = fun(Kept, Rest) -> {opencl_storage:new(Queue, Type, {Kept}), opencl_storage:new(Queue, Type, {Rest})} end,
    case opencl_shape:count(Shape) of
        0 ->
            New(0, 0);
        Count ->
            Nothing = opencl_storage:new(Queue, Type, {0}),
            Counting = Plan({Nothing, Nothing}),
            opencl_scan_passes:with_totals(Counting, fun(Totals) ->
                opencl_storage:free(Nothing),
                Found = opencl_scan_passes:sum(Counting, Totals),
                Results = New(Found, if WantsRest -> Count - Found; true -> 0 end),
                opencl_scan_passes:emit(Plan(Results), Totals),
                Results
            end)
    end.

-spec emit(opencl_array:t(), opencl_array:t(), opencl_array:t()) -> opencl_operands:code().
emit(Array, Kept, Rest) ->
    Named = [{x, opencl_operands:element(opencl_storage:as_bits(Array))}, {i, {index, flat}},
             {kept, {pointer, opencl_storage:as_bits(Kept), update}},
             {kept_count, opencl_operands:size(opencl_storage:count(Kept))},
             {rest, {pointer, opencl_storage:as_bits(Rest), update}},
             {rest_count, opencl_operands:size(opencl_storage:count(Rest))}],
    [{function, 'EMIT', <<"void">>, [{before, "long"}, {through, "long"}], Named, ?EMIT}].
