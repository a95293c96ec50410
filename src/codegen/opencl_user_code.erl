%% @private
%% Users' OpenCL C inside a generated program: what we must know of it, and how it is printed.
%%
%% It stays opaque. We read only its tokens, and leave its types to the driver's compiler.
-module(opencl_user_code).

-export([unit/1, has_doubles/1, has_barrier/1, check_names/1, preamble/2, definition/2, is_expression/1, tokens/2]).

%% A definition, or what a graph holds of one before it has a name.
-type function_() :: #{returns := opencl_ir:type() | void, parameters := [{opencl_ir:name(), tuple()}],
                       body := opencl_ir:body(), atom() => term()}.

-define(WIDTHS, [<<>>, <<"2">>, <<"3">>, <<"4">>, <<"8">>, <<"16">>]).
-define(SCALARS, "char uchar short ushort int uint long ulong half float double bool").
-define(KEYWORDS,
    "void signed unsigned size_t auto break case const continue default do else enum extern for goto if inline "
    "register restrict return sizeof static struct switch typedef union volatile while true false global local "
    "constant private generic kernel pipe read_only write_only read_write vec_step NAN INFINITY NULL").
-define(DOUBLE_CONSTANTS,
    "M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 M_SQRT1_2").

-spec words(string()) -> [binary()].
words(Text) -> binary:split(list_to_binary(Text), <<" ">>, [global]).

%% Two functions can be in one program only if this is the same, since macros reach whatever follows them.
-spec unit(function_()) -> term().
unit(#{body := {c, _, Text, Preamble}} = Function) ->
    case lists:member({symbol, <<"#">>}, opencl_tokens:code(Text)) of
        true -> {alone, Text, Preamble};
        false when Preamble =:= <<>> -> plain;
        false -> {Preamble, has_doubles(Function)}
    end.

%% Whether a double is among its parameters, is its result, or is named in its code. Its literals are then doubles.
-spec has_doubles(function_()) -> boolean().
has_doubles(#{returns := Returns, parameters := Parameters, body := {c, _, Text, Preamble}}) ->
    Types = [<<"double", Width/binary>> || Width <- ?WIDTHS],
    Functions = [<<"c128_", Name/binary>> || Name <- words("mul div conj abs exp")] ++
        [<<"as_", Type/binary>> || Type <- Types] ++
        [<<"convert_", Type/binary, Mode/binary>> || Type <- Types, Mode <- [<<>> | words("_rte _rtz _rtp _rtn")]],
    Tokens = opencl_tokens:code(Preamble) ++ opencl_tokens:code(Text),
    lists:any(fun opencl_type:is_double/1, [Returns | [element(2, Kind) || {_, Kind} <- Parameters]]) orelse
        lists:any(fun({_, Word}) -> lists:member(Word, Types) end, Tokens) orelse
        lists:any(fun(Name) -> lists:member(Name, Functions) end, called(Tokens)).

-spec called([opencl_tokens:t()]) -> [binary()].
called([{word, Name}, {symbol, <<"(">>} | Rest]) -> [Name | called(Rest)];
called([_ | Rest]) -> called(Rest);
called([]) -> [].

-spec has_barrier(binary()) -> boolean().
has_barrier(Text) ->
    lists:any(fun(<<"work_group_", _/binary>>) -> true;
                 (<<"async_work_group_", _/binary>>) -> true;
                 (<<"sub_group_", _/binary>>) -> true;
                 (Name) -> Name =:= <<"barrier">> orelse Name =:= <<"wait_group_events">>
              end, called(opencl_tokens:code(Text))).

-spec check_names([binary()]) -> ok.
check_names(Names) ->
    Reserved = words(?KEYWORDS) ++ [<<Type/binary, Width/binary>> || Type <- words(?SCALARS), Width <- ?WIDTHS],
    _ = [opencl_error:invalid("a name", "an identifier that OpenCL C does not reserve", Name)
         || Name <- Names, not is_identifier(Name) orelse lists:member(Name, Reserved)],
    _ = [opencl_error:fail(invalid_argument, "the name ~ts is given twice, or is that of an index", [Name])
         || Name <- Names -- lists:usort(Names)],
    ok.

-spec is_identifier(binary()) -> boolean().
is_identifier(<<"__", _/binary>>) -> false;
is_identifier(<<"ocl_", _/binary>>) -> false;
is_identifier(Name) ->
    opencl_tokens:scan(Name) =:= [{word, Name}] andalso [C || <<C>> <= Name, C >= 128 orelse C =:= $$] =:= [].

%% In C a literal such as 0.5 is a double. Code without doubles gets floats, whatever it is fused with.
-spec tokens(binary(), HasDoubles :: boolean()) -> [opencl_tokens:t()].
tokens(Text, true) -> opencl_tokens:scan(Text);
tokens(Text, false) -> [single(Token) || Token <- opencl_tokens:scan(Text)].

-spec single(opencl_tokens:t()) -> opencl_tokens:t().
single({number, Text}) ->
    Marks = case Text of <<"0", X, _/binary>> when X bor 32 =:= $x -> "p P"; _ -> ". e E" end,
    IsDouble = binary:match(Text, words(Marks)) =/= nomatch andalso binary:last(Text) =< $9,
    {number, if IsDouble -> <<Text/binary, "f">>; true -> Text end};
single({word, <<"M_", _/binary>> = Name} = Token) ->
    case lists:member(Name, words(?DOUBLE_CONSTANTS)) of true -> {word, <<Name/binary, "_F">>}; false -> Token end;
single(Token) ->
    Token.

-spec preamble(binary(), boolean()) -> iodata().
preamble(Text, HasDoubles) -> [line(preamble), opencl_tokens:text(tokens(Text, HasDoubles)), "\n"].

-spec line(atom()) -> iodata().
line(Word) -> ["\n#line 1 \"", atom_to_binary(Word), "\"\n"].

%% Text that should give a value is an expression, unless it has a `return'.
-spec is_expression([opencl_tokens:t()]) -> boolean().
is_expression(Tokens) -> not lists:member({word, <<"return">>}, Tokens).

-spec definition(opencl_ir:definition(), boolean()) -> iodata().
definition(#{returns := Returns, body := {c, Word, Text, _}} = Function, HasDoubles) ->
    Tokens = tokens(Text, HasDoubles),
    Body = case Returns =/= void andalso is_expression(Tokens) of
        true -> result(Returns, [line(Word), opencl_tokens:text(without_semicolon(Tokens)), "\n"]);
        false -> [line(Word), opencl_tokens:text(Tokens), "\n;"]
    end,
    ["OCL_INLINE ", opencl_printer:head(Function, fun opencl_printer:name/1), " {", Body, "\n}\n"].

-spec without_semicolon([opencl_tokens:t()]) -> [opencl_tokens:t()].
without_semicolon(Tokens) ->
    case lists:dropwhile(fun({Kind, _}) -> Kind =:= space end, lists:reverse(Tokens)) of
        [{symbol, <<";">>} | Before] -> lists:reverse(Before);
        _ -> Tokens
    end.

%% Unasked, C would drop a fraction, or give a real number to both parts of a complex one.
-spec result(opencl_ir:type(), iodata()) -> iodata().
result({c, _} = Type, Expression) ->
    Complex = opencl_type:c_name(Type),
    [" const ", Complex, " ocl_z = (", Expression, ");\n"
     "return vec_step((", Expression, ")) == 1 ? (", Complex, ")(ocl_z.x, 0) : ocl_z;"];
result(bool, Expression) ->
    [" return (", Expression, ") != 0;"];
result(_, Expression) ->
    ["\n#pragma clang diagnostic push\n#pragma clang diagnostic error \"-Wfloat-conversion\"\n"
     "return (", Expression, ");\n#pragma clang diagnostic pop"].
