%% @private
%% Traces arithmetic on scalars into a function of IR, which a kernel can call as it does an Elixir kernel.
-module(opencl_scalar_function).

-export([trace/2]).

%% `error' if `Fun' does more than that.
-spec trace([opencl_type:t()], fun(([opencl_array:t()]) -> opencl_array:t())) ->
    {ok, opencl_lowering:function_()} | error.
trace(Types, Fun) ->
    Graph = opencl_trace:nested(fun() ->
        opencl_trace:graph([Fun([opencl_trace:input(#{type => Type, shape => {}}, whole) || Type <- Types])])
    end),
    case Graph of
        #{nodes := Nodes, inputs := Inputs, results := [Result], effects := [], checks := []}
          when length(Inputs) =:= length(Types) ->
            Variable = fun(Id) -> {variable, element(3, map_get(Id, Nodes)), Id} end,
            Statements = [{constant, Variable(Id), expression(Node, lists:map(Variable, Operands))}
                          || {Id, {Operation, Operands, _, _} = Node} <- lists:keysort(1, maps:to_list(Nodes)),
                             Operation =/= input],
            Parameters = [{iolist_to_binary(opencl_printer:name(Id)), {value, Type}}
                          || {Id, Type} <- lists:zip(Inputs, Types)],
            case lists:keymember(error, 3, Statements) of
                true -> error;
                false -> {ok, #{parameters => Parameters, returns => opencl_ir:type(Variable(Result)),
                                body => {ir, term_to_binary(Statements ++ [{return, Variable(Result)}]), none}}}
            end;
        _ ->
            error
    end.

-spec expression(opencl_lowering:graph_node(), [opencl_ir:expression()]) -> opencl_ir:expression() | error.
expression({Operation, _, Type, Shape} = Node, Operands) ->
    case {opencl_shape:count(Shape), Operation} of
        {1, {scalar, <<Bytes/binary>>}} -> {literal, Type, hd(opencl_values:decode(Type, Bytes))};
        {1, {constant, Value}} -> {literal, Type, Value};
        {1, {Kind, _}} when Kind =:= map; Kind =:= call -> opencl_lowering:operate(Node, Operands);
        {1, _} when Operation =:= cast; Operation =:= bitcast; Operation =:= copy ->
            opencl_lowering:operate(Node, Operands);
        _ -> error
    end.
