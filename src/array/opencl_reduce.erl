%% @private
%% Reductions of arrays: of everything to a number, or along axes to an array.
-module(opencl_reduce).

-export([reduce/3, map_reduce/4, body_type/4, dot/3, position/3, truth/3]).
-export([defaults/0, axes/2, kept/2, finish/4, of_function/5, first_where/2, check_filled/3]).

-type axes() :: [non_neg_integer()].
-type result() :: opencl_array:t() | opencl_values:value().

-spec defaults() -> map().
defaults() -> #{axis => undefined, keep_axes => false, into => undefined}.

-spec user_defaults() -> map().
user_defaults() -> maps:merge(defaults(), (opencl_function:scope_defaults())#{type => undefined, commutative => false}).

-spec axes(map(), opencl_shape:t()) -> axes().
axes(#{axis := undefined}, Shape) -> opencl_shape:axes(Shape);
axes(#{axis := Axes}, Shape) -> opencl_shape:axes(Axes, Shape).

%% The shape with one element along each of the axes.
-spec kept(opencl_shape:t(), axes()) -> opencl_shape:t().
kept(Shape, Axes) -> lists:foldl(fun(Axis, Kept) -> setelement(Axis + 1, Kept, 1) end, Shape, Axes).

-spec is_number_wanted(map()) -> boolean().
is_number_wanted(Given) ->
    maps:get(axis, Given, undefined) =:= undefined andalso map_get(into, Given) =:= undefined andalso
        maps:get(keep_axes, Given, false) =:= false.

%% What is left of an input of this shape: a number, unless the options ask for an array.
-spec finish(opencl_array:t(), opencl_shape:t(), axes(), map()) -> opencl_array:t().
finish(Array, Shape, Axes, Given) ->
    Keeps = opencl_options:choice(keep_axes, maps:merge(#{keep_axes => false}, Given), [{true, true}, {false, false}]),
    case is_number_wanted(Given) of
        true -> opencl_trace:as_number(Array);
        false when Keeps -> opencl_result:finish(opencl_node:reshape(Array, kept(Shape, Axes)), Given);
        false -> opencl_result:finish(Array, Given)
    end.

-spec check_filled(term(), opencl_shape:t(), axes()) -> ok.
check_filled(Name, Shape, Axes) ->
    (Name =:= min orelse Name =:= max) andalso lists:any(fun(Axis) -> element(Axis + 1, Shape) =:= 0 end, Axes) andalso
        opencl_error:fail(invalid_argument, "there is no ~ts of no elements; the shape is ~ts",
                          [Name, opencl_shape:format(Shape)]),
    ok.

-spec reduce(term(), term(), term()) -> opencl_array:t().
reduce(Term, Name, Options) ->
    #{type := Own, shape := Shape} = Array = opencl_inputs:array("the input", Term),
    Given = opencl_options:parse(Options, user_defaults()),
    #{extras := Extras} = opencl_function:scope(Array, Given),
    {Type, Axes} = {opencl_result:type(Given, opencl_operator:natural_type(Name, Own)), axes(Given, Shape)},
    Operator = opencl_operator:new(Name, Type, Extras, Given),
    check_filled(Name, Shape, Axes),
    Totals = opencl_node:cast(opencl_operator:reduce(Array, Axes, Operator), Type),
    case Name =:= sum andalso is_number_wanted(Given) andalso Type =:= {u, 64} andalso fits_signed(Array) of
        true -> finish(opencl_node:cast(Totals, {s, 64}), Shape, Axes, Given);
        false -> finish(Totals, Shape, Axes, Given)
    end.

%% A traced count is then signed from the start, and no call waits to check that it fits.
-spec fits_signed(opencl_array:t()) -> boolean().
fits_signed(#{type := {Kind, Bits}, shape := Shape}) ->
    opencl_trace:mode() =:= traced andalso Kind =:= u andalso opencl_shape:count(Shape) bsl Bits =< 1 bsl 63.

-spec map_reduce(term(), term(), term(), term()) -> result().
map_reduce(Inputs, Code, Name, Options) ->
    Given = opencl_options:parse(Options, user_defaults()),
    #{shape := Shape, extras := Extras, type := Common} = Scope = opencl_function:scope(Inputs, Given),
    Usual = opencl_result:type(Given, opencl_operator:natural_type(Name, Common)),
    Axes = axes(Given, Shape),
    check_filled(Name, Shape, Axes),
    of_function(opencl_function:elementwise(Scope, Usual, expression, Code), Name, Usual, Given, fun(Function, Work) ->
        Operator = opencl_operator:new(Name, Work, Extras, Given),
        {opencl_operator:reduce(opencl_function:call(Function, Work, Shape), Axes, Operator), Shape, Axes}
    end).

%% The type in which map_reduce/4 would combine, for one who must know that to make the operator.
-spec body_type(term(), term(), term(), term()) -> opencl_type:t().
body_type(Inputs, Code, Operator, Options) ->
    #{type := Common} = Scope = opencl_function:scope(Inputs, opencl_options:parse(Options, user_defaults())),
    opencl_function:result_type(opencl_function:elementwise(Scope, Common, expression, Code), {Operator, Common}).

%% Reduces what a user's function gives, in a type that holds it unless the options state one. `Reduce' gets the
%% function and that type, and gives the totals, with the shape and the axes that it reduced.
-spec of_function(opencl_function:t(), term(), opencl_type:t(), map(), function()) -> result().
of_function({Description, Parameters} = Function, Name, Usual, Given, Reduce) ->
    IsStated = maps:with([type, into], Given) =/= #{type => undefined, into => undefined},
    Wanted = if IsStated -> Usual; true -> opencl_function:result_type(Function, {Name, Usual}) end,
    Work = opencl_type:value(Wanted),
    {Totals, Shape, Axes} = Reduce({Description#{returns := Work}, Parameters}, Work),
    %% Beside floats the result is a float, though integers are combined as such.
    case {opencl_type:is_float(Usual), opencl_type:is_integral(Work), is_number_wanted(Given), opencl_trace:mode()} of
        {true, true, true, eager} -> float(hd(opencl_eager:evaluate([opencl_trace:as_number(Totals)])));
        {true, _, false, _} when Work =/= {f, 64} -> finish(opencl_node:cast(Totals, Usual), Shape, Axes, Given);
        {true, true, _, _} -> finish(opencl_node:cast(Totals, opencl_type:value(Usual)), Shape, Axes, Given);
        _ -> finish(opencl_node:cast(Totals, Wanted), Shape, Axes, Given)
    end.

-spec dot(term(), term(), term()) -> opencl_array:t().
dot(First, Second, Options) ->
    {A, B} = {opencl_trace:check(a, First), opencl_trace:check(b, Second)},
    Given = opencl_options:parse(Options, (defaults())#{type => undefined}),
    case {Given, A, B} of
        {#{axis := undefined}, #{shape := {Same}}, #{shape := {Same}}} -> ok;
        {#{axis := undefined}, #{shape := OfA}, #{shape := OfB}} ->
            opencl_error:fail(invalid_argument,
                              "dot needs two vectors of one length, or an axis, but a has ~ts and b has ~ts; "
                              "for matrices, see matmul", [opencl_shape:format(OfA), opencl_shape:format(OfB)]);
        _ -> ok
    end,
    Shape = opencl_inputs:frame([{a, {array, A}}, {b, {array, B}}], []),
    Type = opencl_result:type(Given, opencl_rules:total(opencl_rules:merge(map_get(type, A), map_get(type, B)))),
    Axes = axes(Given, Shape),
    finish(opencl_matmul:sum_of_products(A, B, Axes, Type), Shape, Axes, Given).

%% `any' or `all', as 1 or 0.
-spec truth(any | all, term(), term()) -> opencl_array:t().
truth(Name, Term, Options) ->
    #{type := Type, shape := Shape} = Array = opencl_inputs:array("the input", Term),
    Given = opencl_options:parse(Options, defaults()),
    Axes = axes(Given, Shape),
    Flags = opencl_node:map(not_equal, [Array, opencl_node:constant(Type, 0)]),
    {Operation, Neutral} = case Name of any -> {bitwise_or, 0}; all -> {bitwise_and, 1} end,
    Operator = {#{name => Name, combine => Operation, commutative => true}, [opencl_node:constant({u, 8}, Neutral)]},
    finish(opencl_operator:reduce(Flags, Axes, Operator), Shape, Axes, Given).

%% Along the axes, the first position at which a flag is set, counted over those axes alone. It is the largest s64
%% where there is none.
-spec first_where(opencl_array:t(), axes()) -> opencl_array:t().
first_where(#{shape := Shape} = Flags, Axes) ->
    Own = kept(Shape, opencl_shape:axes(Shape) -- Axes),
    Nowhere = opencl_node:constant({s, 64}, element(2, opencl_type:range({s, 64}))),
    opencl_operator:reduce(opencl_node:map(select, [Flags, opencl_node:iota(Own), Nowhere]), Axes, min).

-spec position(min | max, term(), term()) -> opencl_array:t().
position(Name, Term, Options) ->
    #{shape := Shape, type := Type} = Array = opencl_inputs:array("the input", Term),
    Given = opencl_options:parse(Options, defaults()),
    Axes = axes(Given, Shape),
    opencl_rules:check_real("arg" ++ atom_to_list(Name), Type),
    check_filled(Name, Shape, Axes),
    Places = kept(Shape, opencl_shape:axes(Shape) -- Axes),
    finish(case opencl_type:value(Type) of
        {Kind, Bits} when Bits =< 32 ->
            case opencl_shape:count(Places) =< 1 bsl 32 of
                true -> best_rank(Name, opencl_node:cast(Array, {Kind, 32}), Places, Axes);
                false -> first_best(Name, Array, Axes)
            end;
        _ ->
            first_best(Name, Array, Axes)
    end, Shape, Axes, Given).

%% An element and its place fit into one integer, so one pass finds both.
-spec best_rank(min | max, opencl_array:t(), opencl_shape:t(), axes()) -> opencl_array:t().
best_rank(Name, #{type := {Kind, _}} = Array, Places, Axes) ->
    Flip = opencl_node:scalar({u, 32}, case Name of min -> 16#FFFFFFFF; max -> 0 end),
    Ranks = opencl_node:call({order, map_get(Kind, #{f => rank_float, s => rank_int, u => rank_uint})},
                             [Array, opencl_node:iota(Places), Flip], {u, 64}),
    Best = opencl_node:cast(opencl_operator:reduce(Ranks, Axes, max), {u, 32}),
    opencl_node:cast(opencl_node:map(bitwise_not, [Best]), {s, 64}).

%% Finding the value and then its place lets both steps use vectors.
-spec first_best(min | max, opencl_array:t(), axes()) -> opencl_array:t().
first_best(Name, #{shape := Shape} = Array, Axes) ->
    Best = opencl_node:reshape(opencl_operator:reduce(Array, Axes, Name), kept(Shape, Axes)),
    IsBest = opencl_node:map(bitwise_or, [opencl_node:map(equal, [Array, Best]), opencl_node:map(is_nan, [Array])]),
    first_where(IsBest, Axes).
