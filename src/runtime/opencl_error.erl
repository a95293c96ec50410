%% @private
%% Makes error maps. Private modules throw them as `{opencl, Error}', and public functions turn that into an
%% `{error, Error}' result with catching/1, or into an exception with raising/1.
-module(opencl_error).

-export([fail/3, result/3, invalid/3, invalid_result/3, raise_invalid/3, value/1, catching/1, raising/1]).

-spec fail(atom(), io:format(), [term()]) -> no_return().
fail(Reason, Format, Arguments) ->
    throw({opencl, new(Reason, Format, Arguments)}).

-spec result(atom(), io:format(), [term()]) -> {error, opencl:error()}.
result(Reason, Format, Arguments) ->
    {error, new(Reason, Format, Arguments)}.

-spec new(atom(), io:format(), [term()]) -> opencl:error().
new(Reason, Format, Arguments) ->
    #{reason => Reason, message => unicode:characters_to_binary(io_lib:format(Format, Arguments))}.

-spec invalid(atom() | unicode:chardata(), unicode:chardata(), term()) -> no_return().
invalid(Name, Expected, Term) ->
    throw({opencl, element(2, invalid_result(Name, Expected, Term))}).

-spec raise_invalid(atom() | unicode:chardata(), unicode:chardata(), term()) -> no_return().
raise_invalid(Name, Expected, Term) ->
    error({opencl, element(2, invalid_result(Name, Expected, Term))}).

-spec invalid_result(atom() | unicode:chardata(), unicode:chardata(), term()) -> {error, opencl:error()}.
invalid_result(Name, Expected, Term) ->
    result(invalid_argument, "~ts must be ~ts, got ~ts", [Name, Expected, describe(Term)]).

%% A term for a message, kept short however large the term is.
-spec describe(term()) -> unicode:chardata().
describe(#{'__struct__' := 'Elixir.OpenCL.Array', ref := {traced, _, What}}) when is_tuple(What) ->
    "a traced number, whose value is not known yet; let the function capture the number instead";
describe(#{'__struct__' := 'Elixir.OpenCL.Array', type := Type, shape := Shape}) ->
    io_lib:format("an array of ~0tP and shape ~0tP", [Type, 4, Shape, 12], [{chars_limit, 100}]);
describe(#{'__struct__' := Module, ref := _}) when is_atom(Module) ->
    ["a handle of type ", lists:last(string:split(atom_to_list(Module), ".", trailing))];
describe(#{'__struct__' := 'Elixir.OpenCL.Kernels'}) ->
    "an Elixir kernel";
describe(#{'__struct__' := 'Elixir.Range'}) ->
    "a range";
describe({ok, Value}) ->
    ["{ok, _} around ", describe(if is_tuple(Value) -> '...'; true -> Value end)];
describe({Key, #{'__struct__' := _} = Value}) when is_atom(Key) ->
    io_lib:format("{~tw, _} with ~ts", [Key, describe(Value)]);
describe([#{'__struct__' := _} = First | _]) ->
    ["a list that begins with ", describe(First)];
describe([{_, #{'__struct__' := _}} = First | _]) ->
    ["a list that begins with ", describe(First)];
describe({parameter, _, _}) ->
    "a recording's placeholder, which only kernels and arithmetic take";
describe(Term) when is_integer(Term), abs(Term) >= 1 bsl 64 ->
    "an integer of more than 64 bits";
describe(Term) ->
    io_lib:format("~0tP", [Term, 12], [{chars_limit, 100}]).

%% The value in a result, or a throw of its error.
-spec value(ok | {ok, Value} | {error, opencl:error()}) -> ok | Value.
value(ok) -> ok;
value({ok, Value}) -> Value;
value({error, Error}) -> throw({opencl, Error}).

-spec catching(fun(() -> Result)) -> Result | {error, opencl:error()}.
catching(Fun) ->
    try
        Fun()
    catch
        throw:{opencl, Error} -> {error, Error}
    end.

%% For the few functions that return a bare value.
-spec raising(fun(() -> Result)) -> Result.
raising(Fun) ->
    try
        Fun()
    catch
        throw:{opencl, Error} -> error({opencl, Error})
    end.
