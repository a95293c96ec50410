%% @private
%% Puts a generated program together: the libraries that it calls, its functions, and the template of its kernel.
%%
%% Users' C comes last, once our macros are undefined, so that neither's names reach the other.
-module(opencl_source).

-export([text/1, generated/1, options/1, parameters/1, users/1, needs/1]).
-export_type([program/0, defines/0]).

-type defines() :: [{atom() | iodata(), atom() | integer() | iodata()}].
%% The template is a file in priv/kernels, and `includes' are others that precede it, each with its own macros. They
%% call a function that has a `macro' by that, with the first `arity' arguments; the rest are in the caller's scope.
%% The `operands' follow the parameters that the template declares.
-type program() :: #{template := atom(), defines := defines(), includes := [{atom(), defines()}],
                     functions := [opencl_ir:definition()], operands := [opencl_ir:parameter()]}.

%% Each may call those before it.
-define(LIBRARIES, [integer, order, float, elementary, narrow, formats, complex, special, random, atomic, group,
                    solve, top_k]).

-spec text(program()) -> binary().
text(#{template := Template, defines := Defines, includes := Includes, functions := Functions} = Program) ->
    Users = users(Program),
    Prototypes = [["OCL_INLINE ", opencl_printer:head(Function, fun(_) -> [] end), ";\n"] || Function <- Users],
    Kernel = scoped([[macro(Function) || #{macro := _} = Function <- Functions],
                     defines(operand_macros(Program) ++ Defines), file(kernel),
                     [scoped([defines(Own), file(Name)]) || {Name, Own} <- Includes], file(Template)]),
    iolist_to_binary([file(prelude), libraries(Program), line("generated"), Prototypes, own_functions(Program), Kernel,
                      user_functions(Users)]).

%% Only what differs between the programs of one template.
-spec generated(program()) -> binary().
generated(Program) -> iolist_to_binary([own_functions(Program), user_functions(users(Program))]).

-spec users(program()) -> [opencl_ir:definition()].
users(#{functions := Functions}) -> [Function || #{body := {c, _, _, _}} = Function <- Functions].

-spec own_functions(program()) -> iodata().
own_functions(#{functions := Functions}) ->
    [["OCL_INLINE ", opencl_printer:definition(Function)] || #{body := Body} = Function <- Functions, is_list(Body)].

%% They all have the same preamble.
-spec user_functions([opencl_ir:definition()]) -> iodata().
user_functions([]) ->
    [];
user_functions([#{body := {c, _, _, Preamble}} = First | _] = Users) ->
    [[opencl_user_code:preamble(Preamble, opencl_user_code:has_doubles(First)) || Preamble =/= <<>>],
     [opencl_user_code:definition(Function, opencl_user_code:has_doubles(Function)) || Function <- Users]].

-spec nodes_of(program()) -> [tuple()].
nodes_of(#{functions := Functions, operands := Operands}) ->
    opencl_ir:nodes([Operands | [[Returns, Parameters, Body]
                                 || #{returns := Returns, parameters := Parameters, body := Body} <- Functions]]).

%% What the device must have.
-spec needs(program()) -> [f64 | atomics64].
needs(Program) ->
    Nodes = nodes_of(Program),
    [f64 || lists:any(fun opencl_type:is_double/1, Nodes)] ++
        lists:usort([atomics64 || {call, _, {atomic, _, {_, 64}}, _} <- Nodes]).

%% The option covers the literals that we do not see, such as those of an included file.
-spec options(program()) -> [binary()].
options(Program) ->
    HasDoubles = lists:member(f64, needs(Program)) orelse lists:any(fun opencl_user_code:has_doubles/1, users(Program)),
    [<<"-cl-single-precision-constant">> || not HasDoubles].

-spec libraries(program()) -> iodata().
libraries(Program) ->
    Called = [{Library, Type} || {call, _, {Library, _, Type}, _} <- nodes_of(Program)] ++
        [{complex, {c, Bits}} || users(Program) =/= [], Bits <- [64, 128]] ++
        [{narrow, {bf, 16}} || users(Program) =/= []],
    All = lists:usort(Called ++ [{complex, Type} || {Library, {c, _} = Type} <- Called, Library =/= complex] ++
                      [{float, Type} || {Library, {f, _} = Type} <- Called, Library =:= special orelse
                                                                            Library =:= elementary] ++
                      [{case Type of {f, _} -> float; _ -> integer end, Type} || {group, Type} <- Called]),
    [library(Library, Type) || Library <- ?LIBRARIES, {Own, Type} <- All, Own =:= Library].

%% A library is written once for a type `T', and names its functions with `F'.
-spec library(atom(), opencl_type:t()) -> iodata().
library(Library, {Kind, Bits} = Type) ->
    Name = text_of(opencl_type:name(Type)),
    Defines = [{"F(name)", ["ocl_##name##_", Name]}, {'T', opencl_type:c_name(Type)}, {'BITS', Bits},
               {["KIND_", string:uppercase(text_of(Kind))], 1}, {'REAL', opencl_type:c_name(opencl_type:real(Type))},
               {'UNSIGNED', opencl_type:c_name(opencl_type:bits(Type))},
               {'WORD', opencl_type:c_name(opencl_type:wrapping(Type))}, {"PUBLIC(name)", [Name, "_##name"]}],
    Text = scoped([defines(Defines), file(["library/", text_of(Library)])]),
    case opencl_type:is_double(Type) of true -> ["#ifdef cl_khr_fp64\n", Text, "#endif\n"]; false -> Text end.

%% Our own text, with its macros undefined after it.
-spec scoped(iodata()) -> iodata().
scoped(Text) -> [Text, [["#undef ", Name, "\n"] || Name <- lists:usort(defined(opencl_tokens:code(Text)))]].

-spec defined([opencl_tokens:t()]) -> [binary()].
defined([{symbol, <<"#">>}, {word, <<"define">>}, {word, Name} | Rest]) -> [Name | defined(Rest)];
defined([_ | Rest]) -> defined(Rest);
defined([]) -> [].

-spec macro(opencl_ir:definition()) -> iodata().
macro(#{macro := Macro, name := Name, arity := Arity, arguments := Arguments}) ->
    Given = [["given", text_of(Index)] || Index <- lists:seq(1, Arity)],
    defines([{[Macro, "(", lists:join(", ", Given), ")"], [Name, "(", lists:join(", ", Given ++ Arguments), ")"]}]).

-spec operand_macros(program()) -> defines().
operand_macros(#{operands := Operands}) ->
    [{'OPERANDS', [[", ", opencl_printer:declaration(Kind, []), Name] || {Name, Kind} <- Operands]},
     {'ARGUMENTS', [[", ", Name] || {Name, _} <- Operands]}].

%% The kernel's parameters, for a driver that does not tell them.
-spec parameters(program()) -> [opencl_build:parameter()].
parameters(#{template := Template, defines := Defines} = Program) ->
    Words = fun(Text) -> [Word || {_, Word} <- opencl_tokens:code(Text)] end,
    Name = <<"ocl_", (atom_to_binary(Template))/binary>>,
    [_, _ | Head] = lists:dropwhile(fun(Word) -> Word =/= Name end, Words(file(Template))),
    Macros = maps:from_list([{iolist_to_binary(text_of(Macro)), Words(text_of(Value))}
                             || {Macro, Value} <- operand_macros(Program) ++ Defines]),
    declared(lists:append([maps:get(Word, Macros, [Word])
                           || Word <- lists:takewhile(fun(Word) -> Word =/= <<")">> end, Head)])).

-spec declared([binary()]) -> [opencl_build:parameter()].
declared(Words) ->
    {Own, Rest} = lists:splitwith(fun(Word) -> Word =/= <<",">> end, Words),
    [Type, Name] = Own -- [<<"global">>, <<"local">>, <<"const">>, <<"*">>, <<"restrict">>],
    Space = case Own of [<<"global">> | _] -> global; [<<"local">> | _] -> local; _ -> private end,
    [{Name, [Type | [$* || Space =/= private]], Space, lists:member(<<"const">>, Own)}
     | case Rest of [] -> []; [_ | Others] -> declared(Others) end].

-spec file(atom() | iodata()) -> iodata().
file(Name) ->
    File = iolist_to_binary([text_of(Name), ".cl"]),
    Path = filename:join([opencl_nif:priv_dir(), "kernels", File]),
    case file:read_file(Path) of
        {ok, Source} -> [line(File), Source];
        {error, Why} -> opencl_error:fail(Why, "cannot read ~ts: ~ts", [Path, file:format_error(Why)])
    end.

-spec line(iodata()) -> iodata().
line(Name) -> ["\n#line 1 \"", Name, "\"\n"].

-spec defines(defines()) -> iodata().
defines(Defines) -> [["#define ", text_of(Name), " ", text_of(Value), "\n"] || {Name, Value} <- Defines].

-spec text_of(atom() | integer() | iodata()) -> iodata().
text_of(Atom) when is_atom(Atom) -> atom_to_binary(Atom);
text_of(Integer) when is_integer(Integer) -> integer_to_binary(Integer);
text_of(Text) -> Text.
