%% @private
%% The arrays and numbers that a user gives to an array function, by name.
-module(opencl_inputs).

-export([generated_name/1, parse/2, value/2, array/2, arrays/1, types/1, common_type/1, frame/2, as/3, refuse_local/1]).
-export_type([name/0, generated_name/0, value/0, named/0]).

-type value() ::
    {array | read | write, opencl_array:t()} | {number, opencl_number:t()}
    | {typed, opencl_values:encoding(), opencl_number:t()} | {local, opencl_type:t(), pos_integer()}.
%% A user gives atoms. The names that a compiler makes up are binaries, and arrive tagged.
-type name() :: atom() | binary() | string().
-type generated_name() :: {opencl_name, binary()}.
-type named() :: [{name(), value()}].

-spec generated_name(binary()) -> generated_name().
generated_name(Text) -> {opencl_name, Text}.

%% An array by itself is called `x'.
-spec parse(string(), term()) -> named().
parse(_, #{'__struct__' := _} = Array) -> [{x, {array, opencl_trace:check("the input", Array)}}];
parse(What, Map) when is_map(Map) -> parse(What, maps:to_list(Map));
parse(What, [{Name, Term} | Rest]) when is_atom(Name) -> [{Name, value(Name, Term)} | parse(What, Rest)];
parse(What, [{{opencl_name, <<Name/binary>>}, Term} | Rest]) -> [{Name, generated(Name, Term)} | parse(What, Rest)];
parse(_, []) -> [];
parse(What, Other) ->
    opencl_error:invalid(What, "an array, or arrays and numbers by name as in `#{a => A, k => 2}`", Other,
                         case Other of
                             [{_, _} | _] -> "names are atoms";
                             [#{} | _] -> "C knows them only by name";
                             _ -> "check the order of the arguments"
                         end).

%% Only generated code may write an array that is otherwise only read, or have a number split.
-spec generated(binary(), term()) -> value().
generated(Name, {write, Array}) -> {write, opencl_trace:check(Name, Array)};
generated(Name, {{Part, {Kind, 64}} = Split, Term})
  when Part =:= whole orelse Part =:= rest, Kind =:= s orelse Kind =:= u ->
    {typed, Split, number(Name, Term)};
generated(Name, Term) -> value(Name, Term).

-spec value(name(), term()) -> value().
value(Name, #{'__struct__' := 'Elixir.OpenCL.Array', ref := {mem_t, _, _}} = Array) ->
    {array, opencl_storage:check(Name, Array)};
value(Name, Term) ->
    case {opencl_number:parse(Term), Term} of
        {{ok, Number}, _} -> {number, Number};
        {_, {local, Type, Count}} when is_integer(Count), Count > 0, Count < 1 bsl 32 ->
            {local, opencl_type:parse(Type), Count};
        {_, {local, _}} ->
            opencl_error:invalid(Name, "`{local, Type, Count}`, since here local memory has a type", Term);
        {_, {read, Array}} -> {read, opencl_trace:check(Name, Array)};
        {_, {Tag, _}} when Tag =:= ok; Tag =:= error -> not_a_value(Name, Term);
        {_, {Type, Number}} -> {typed, opencl_type:parse(Type), number(Name, Number)};
        {_, #{}} -> {array, opencl_trace:check(Name, Term)};
        _ -> not_a_value(Name, Term)
    end.

-spec not_a_value(name(), term()) -> no_return().
not_a_value(Name, Term) ->
    opencl_error:invalid(Name, "an array, a number or `{Type, Number}`", Term,
                         [opencl_storage:advice(Term) || is_list(Term)]).

-spec number(name(), term()) -> opencl_number:t().
number(Name, Term) ->
    case opencl_number:parse(Term) of {ok, Number} -> Number; error -> opencl_error:invalid(Name, "a number", Term) end.

%% The array that decides where a function runs.
-spec array(name(), term()) -> opencl_array:t().
array(Name, Term) ->
    #{queue := Queue} = Array = opencl_trace:check(Name, Term),
    opencl_trace:on(Queue),
    Array.

-spec arrays(named()) -> [{name(), opencl_array:t()}].
arrays(Named) -> [{Name, Array} || {Name, {Kind, #{} = Array}} <- Named, Kind =/= number].

-spec types(named()) -> [opencl_type:t()].
types(Named) ->
    [Type || {_, #{type := Type}} <- arrays(Named)] ++
        [Type || {_, {typed, {_, Bits} = Type, _}} <- Named, is_integer(Bits)].

-spec common_type(named()) -> opencl_type:t().
common_type(Named) ->
    Stated = case types(Named) of
        [] -> {s, 32};
        [First | Others] -> lists:foldl(fun opencl_rules:merge/2, First, Others)
    end,
    lists:foldl(fun opencl_number:meet/2, Stated, [Number || {_, {number, Number}} <- Named]).

%% Checks that every array is on one queue, and gives the shape to which the `Elements' broadcast.
-spec frame(named(), named()) -> opencl_shape:t().
frame(Elements, Extras) ->
    Arrays = arrays(Elements),
    Arrays =:= [] andalso opencl_error:fail(invalid_argument, "the inputs must include an array", []),
    opencl_trace:on(opencl_storage:queue_of(Arrays ++ arrays(Extras))),
    opencl_shape:broadcast([{Name, Shape} || {Name, #{shape := Shape}} <- Arrays]).

%% An array as it is, or a number in this type.
-spec as(name(), value(), opencl_values:encoding()) -> opencl_array:t().
as(Name, {number, Number}, Type) ->
    opencl_number:scalar(Name, Type, Number);
as(Name, {typed, Own, Number}, Type) ->
    %% It must fit the type that it claims.
    Own =:= Type orelse opencl_number:scalar(Name, Own, Number),
    opencl_number:scalar(Name, Type, Number);
as(_, {_, Array}, _) ->
    Array;
as(Name, _, _) ->
    refuse_local(Name).

-spec refuse_local(name()) -> no_return().
refuse_local(Name) -> opencl_error:fail(invalid_argument, "~ts is local memory, which only parallel_for takes", [Name]).
