%% @private
%% A user's function, in C or compiled from Elixir, with the arrays and numbers that it sees.
-module(opencl_function).

-export([scope_defaults/0, scope/2, body/3, preamble/1, parameters/3, new/4, elementwise/4, call/3, map/3]).
-export([result_type/2]).
-export_type([scope/0, parameter/0, t/0]).

%% How arrays are passed: one `element' at a time, or as pointers. A `group' can update them and have local memory.
-type role() :: element | read | update | group.
%% What an expression sees: `elements' of the arrays, and `extras' whose arrays are pointers.
-type scope() :: #{shape := opencl_shape:t(), type := opencl_type:t(), elements := opencl_inputs:named(),
                   extras := opencl_inputs:named(), preamble := binary()}.
%% With the inputs of a node that it takes.
-type parameter() :: {binary(), tuple(), [opencl_array:t()]}.
-type t() :: {opencl_lowering:function_(), [parameter()]}.

-spec scope_defaults() -> map().
scope_defaults() -> #{with => [], preamble => <<>>}.

-spec scope(term(), map()) -> scope().
scope(Inputs, #{with := With} = Options) ->
    {Elements, Extras} = {opencl_inputs:parse("the inputs", Inputs), opencl_inputs:parse("with", With)},
    #{shape => opencl_inputs:frame(Elements, Extras), type => opencl_inputs:common_type(Elements),
      elements => Elements, extras => Extras, preamble => preamble(Options)}.

-spec preamble(#{preamble := term(), atom() => term()}) -> binary().
preamble(#{preamble := Nothing}) when Nothing =:= <<>>; Nothing =:= [] -> <<>>;
preamble(#{preamble := Text}) -> text(preamble, Text).

%% `Word' is what errors call it.
-spec body(atom(), term(), binary()) -> opencl_lowering:body().
body(_, {opencl_ir, <<Packed/binary>>, About}, _) -> {ir, Packed, About};
body(Word, Text, Preamble) -> {c, Word, text(Word, Text), Preamble}.

-spec text(atom(), term()) -> binary().
text(Word, Text) ->
    case catch unicode:characters_to_binary(Text) of
        <<_, _/binary>> = Binary -> Binary;
        _ -> opencl_error:invalid(["the ", atom_to_list(Word)], "OpenCL C as a string", Text)
    end.

%% A bare number is as wide as the widest of its kind among the others and `Beside'.
-spec parameters(opencl_inputs:named(), role(), [opencl_type:t()]) -> [parameter()].
parameters(Named, Role, Beside) ->
    Types = Beside ++ opencl_inputs:types(Named),
    [{if is_atom(Name) -> atom_to_binary(Name); true -> Name end, Kind, Inputs}
     || {Name, Value} <- Named, {Kind, Inputs} <- [parameter(Name, Value, Role, Types)]].

-spec parameter(opencl_inputs:name(), opencl_inputs:value(), role(), [opencl_type:t()]) ->
    {tuple(), [opencl_array:t()]}.
parameter(Name, {number, Number}, Role, Types) ->
    parameter(Name, {typed, opencl_number:beside(Number, Types), Number}, Role, Types);
parameter(Name, {typed, Type, Number}, _, Types) ->
    parameter(Name, {array, opencl_number:scalar(Name, Type, Number)}, element, Types);
parameter(_, {local, _, _} = Local, group, _) ->
    {Local, []};
parameter(Name, {local, _, _}, _, _) ->
    opencl_inputs:refuse_local(Name);
parameter(_, {_, #{type := Type} = Array}, element, _) ->
    {{value, opencl_type:value(Type)}, [Array]};
parameter(_, {Kind, #{type := Type} = Array}, Role, _) ->
    Dense = case opencl_storage:is_contiguous(Array) of true -> Array; false -> opencl_trace:import(Array) end,
    {{if Role =:= read, Kind =/= write; Kind =:= read -> read; true -> write end, Type}, opencl_trace:pointer(Dense)}.

%% The `Leading' parameters are values that a template gives.
-spec new([{binary(), opencl_type:t()}], [parameter()], opencl_ir:type() | void, term()) -> t().
new(Leading, Parameters, Returns, Body) ->
    Declared = [{Name, {value, Type}} || {Name, Type} <- Leading] ++ [{Name, Kind} || {Name, Kind, _} <- Parameters],
    {#{parameters => Declared, returns => Returns, body => Body}, Parameters}.

%% A function of each element, which sees the flat index as `i' unless that name is taken.
-spec elementwise(scope(), opencl_type:t() | bool, atom(), term()) -> t().
elementwise(#{shape := Shape, elements := Elements, extras := Extras, preamble := Preamble}, Type, Word, Code) ->
    Beside = [Type || Type =/= bool] ++ opencl_inputs:types(Elements ++ Extras),
    Own = parameters(Elements, element, Beside) ++ parameters(Extras, read, Beside),
    Body = body(Word, Code, Preamble),
    Index = [{<<"i">>, {value, {s, 64}}, [opencl_node:iota(Shape)]}
             || not lists:keymember(<<"i">>, 1, Own), element(1, Body) =:= c],
    new([], Own ++ Index, if Type =:= bool -> bool; true -> opencl_type:value(Type) end, Body).

%% Its result at each element of a shape, in this type.
-spec call(t(), opencl_type:t(), opencl_shape:t()) -> opencl_array:t().
call({Function, Parameters}, Type, Shape) ->
    Spread = fun
        ({_, {value, _}, [#{shape := Own} = Array]}) when Own =/= {} -> [opencl_node:broadcast(Array, Shape)];
        ({_, _, Inputs}) -> Inputs
    end,
    opencl_node:new({function, Function}, lists:flatmap(Spread, Parameters), Type, Shape).

-spec map(term(), term(), term()) -> opencl_array:t().
map(Inputs, Code, Options) ->
    Given = opencl_options:parse(Options, (scope_defaults())#{type => undefined, into => undefined}),
    #{type := Common, shape := Shape} = Scope = scope(Inputs, Given),
    Type = opencl_result:type(Given, Common),
    opencl_result:finish(call(elementwise(Scope, Type, expression, Code), Type, Shape), Given).

%% The type in which to reduce what a function gives. That is the `Usual' one for its arguments, unless the function's
%% results would lose their sign or their range there.
-spec result_type(t(), {Operator :: term(), Usual :: opencl_type:t()}) -> opencl_type:t().
result_type({#{body := {c, _, Text, _}} = Function, _}, {Operator, {Kind, _} = Usual}) when Kind =/= c ->
    Gives = case opencl_probe:result_type(opencl_trace:queue(), Function) of
        unknown when Kind =:= u -> {s, 32};
        unknown -> Usual;
        Known -> Known
    end,
    Wanted = case {opencl_type:is_integral(Usual), opencl_type:is_integral(Gives)} of
        {true, true} ->
            case opencl_type:holds(Usual, Gives) of
                true -> Usual;
                false when element(2, Gives) =:= 64 -> Gives;
                false -> opencl_rules:merge(Usual, Gives)
            end;
        %% The compiler refuses an expression that would lose a fraction, and our message then says what to do.
        {true, false} ->
            case opencl_user_code:is_expression(opencl_tokens:code(Text)) of true -> Usual; false -> Gives end;
        {false, true} when Operator =:= min; Operator =:= max -> Gives;
        {false, true} when Operator =:= sum, element(2, Gives) < 64 -> {s, 64};
        {false, _} -> opencl_rules:merge(opencl_type:value(Usual), Gives)
    end,
    case Operator of
        {_, Neutral} when is_integer(Neutral), element(1, Wanted) =/= f ->
            case opencl_type:holds(Wanted, Neutral) of true -> Wanted; false -> Usual end;
        _ ->
            Wanted
    end;
result_type(_, {_, Usual}) ->
    Usual.
