%% @private
%% Writes the OpenCL C of a generated program: the prelude, a template, and the functions that it calls.
%%
%% Users' code comes last, once our macros are undefined, so that neither's names reach the other.
-module(opencl_source).

-export([program/4, options/2, parameters/4, declarations/1, type/1]).

-type ranks() :: {non_neg_integer(), non_neg_integer()}.

-spec program(atom(), opencl_template:defines(), [opencl_operands:bound_part()], ranks()) -> binary().
program(Template, Defines, Parts, Ranks) ->
    {Macros, Parameters} = macros(Parts, Ranks),
    Operands = {'OPERANDS', [[", ", Parameter] || Parameter <- Parameters]},
    Kernel = {'KERNEL', "kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void"},
    {Users, Own} = lists:partition(fun(Part) -> opencl_user_code:texts([Part]) =/= [] end, Parts),
    Prototypes = [[head(Function, fun(_) -> [] end), ";\n"] || {function, _, _, _, _, _} = Function <- Users],
    Ours = [[definition(Part) || Part <- Own], line("generated"), Prototypes, Macros,
            defines([Operands, Kernel | Defines] ++ [{'OWN_CODE', 1} || Users =:= []]), file(group_scan),
            file(Template)],
    {match, Defined} = re:run(Ours, "#define (\\w+)", [global, {capture, all_but_first, binary}]),
    iolist_to_binary([file(prelude), file(elixir), Ours, [["#undef ", Name, "\n"] || [Name] <- lists:usort(Defined)],
                      [definition(Part) || Part <- Users]]).

%% The kernel's parameters: those that its template declares, and then the operands.
-spec parameters(atom(), opencl_template:defines(), [opencl_operands:bound_part()], ranks()) ->
    [opencl_build:parameter()].
parameters(Template, Defines, Parts, Ranks) ->
    [_, Head] = string:split(iolist_to_binary(file(Template)), [" ocl_", text(Template), "("]),
    [Own | _] = binary:split(Head, [<<" OPERANDS">>, <<")">>]),
    Types = maps:from_list([{iolist_to_binary(text(Name)), text(Value)} || {Name, Value} <- Defines]),
    [parameter(Text, Types) || Text <- string:split(Own, ",", all) ++ element(2, macros(Parts, Ranks))].

%% From one of our own declarations, such as `global const T *restrict a'.
-spec parameter(iodata(), #{binary() => iodata()}) -> opencl_build:parameter().
parameter(Declaration, Types) ->
    Words = string:lexemes(iolist_to_binary(Declaration), " *\n"),
    [Type, Name] = Words -- [<<"global">>, <<"local">>, <<"const">>, <<"restrict">>],
    Space = case Words of [<<"global">> | _] -> global; [<<"local">> | _] -> local; _ -> private end,
    {Name, [maps:get(Type, Types, Type) | [$* || Space =/= private]], Space, lists:member(<<"const">>, Words)}.

%% The macros that call the functions, and the kernel's parameters for their operands.
-spec macros([opencl_operands:bound_part()], ranks()) -> {[iodata()], [iodata()]}.
macros(Parts, Ranks) ->
    {Sizes, Coordinates} = coordinates(Ranks),
    lists:mapfoldl(fun(Part, Earlier) -> macro(Part, Coordinates, Earlier) end, Sizes, Parts).

%% In C a literal such as 0.5 is a double, which would slow down work that has no other.
-spec options(opencl_template:defines(), [opencl_operands:bound_part()]) -> [binary()].
options(Defines, Parts) ->
    Own = [defines(Defines) | [case Part of {library, _, Its} -> defines(Its); _ -> definition(Part) end
                               || Part <- Parts]],
    case re:run(Own, "\\bdouble\\d*\\b|\\bc128_") of
        nomatch -> [<<"-cl-single-precision-constant">>];
        _ -> []
    end.

-spec file(atom()) -> iodata().
file(Name) ->
    File = atom_to_list(Name) ++ ".cl",
    Path = filename:join([opencl_nif:priv_dir(), "kernels", File]),
    case file:read_file(Path) of
        {ok, Source} -> [line(File), Source];
        {error, Why} -> opencl_error:fail(Why, "cannot read ~ts: ~ts", [Path, file:format_error(Why)])
    end.

-spec line(iodata()) -> iodata().
line(Name) -> ["\n#line 1 \"", Name, "\"\n"].

-spec defines(opencl_template:defines()) -> iodata().
defines(Defines) -> [["#define ", text(Name), " ", text(Value), "\n"] || {Name, Value} <- Defines].

-spec text(atom() | integer() | iodata()) -> iodata().
text(Atom) when is_atom(Atom) -> atom_to_binary(Atom);
text(Integer) when is_integer(Integer) -> integer_to_binary(Integer);
text(Text) -> Text.

-spec definition(opencl_operands:bound_part()) -> iodata().
definition({library, Name, Defines}) ->
    [defines(Defines), file(Name)];
definition({preamble, {user, Word, Text}}) ->
    [line(text(Word)), Text, "\n"];
definition({function, _, Returns, _, _, Text} = Function) ->
    [head(Function, fun text/1), " {", body(Returns, Text), "\n}\n"].

-spec head(opencl_operands:bound_part(), fun((opencl_inputs:name()) -> iodata())) -> iodata().
head({function, Macro, Returns, _, _, _} = Function, Naming) ->
    ["OCL_INLINE ", Returns, " ", function_name(Macro), "(", lists:join(", ", declarations(Function, Naming)), ")"].

%% Text that should give a value is an expression, unless it has a `return'.
-spec body(iodata(), opencl_operands:text()) -> iodata().
body(Returns, Text) ->
    Code = case Text of
        {user, Word, Own} -> [line(text(Word)), Own, "\n"];
        _ -> ["\n", Text]
    end,
    case {Returns =:= <<"void">> orelse opencl_user_code:mentions(Code, "return"), Text} of
        {true, _} -> [Code, ";"];
        {false, {user, _, _}} -> result_of(Returns, re:replace(Code, ";\\s*$", "\n"));
        {false, _} -> [" return", Code, ";"]
    end.

%% Unasked, C would drop a fraction, or give a real number to both parts of a complex one.
-spec result_of(iodata(), iodata()) -> iodata().
result_of(Complex, Expression) when Complex =:= <<"float2">>; Complex =:= <<"double2">> ->
    [" const ", Complex, " ocl_z = (", Expression, ");\n"
     "return vec_step((", Expression, ")) == 1 ? (", Complex, ")(ocl_z.x, 0) : ocl_z;"];
result_of(<<"bool">>, Expression) ->
    [" return (", Expression, ") != 0;"];
result_of(_, Expression) ->
    ["\n#pragma clang diagnostic push\n#pragma clang diagnostic error \"-Wfloat-conversion\"\n"
     "return (", Expression, ");\n#pragma clang diagnostic pop"].

-spec function_name(atom()) -> iodata().
function_name(Macro) -> ["ocl_", string:lowercase(text(Macro))].

-spec declarations(opencl_operands:bound_part()) -> [iodata()].
declarations(Function) -> declarations(Function, fun text/1).

-spec declarations(opencl_operands:bound_part(), fun((opencl_inputs:name()) -> iodata())) -> [iodata()].
declarations({function, _, _, Leading, Named, _}, Naming) ->
    [[Type, " ", Naming(Name)] || {Name, Type} <- Leading] ++ [[type(Slot), Naming(Name)] || {Name, Slot} <- Named].

%% As it stands before a parameter's name.
-spec type(opencl_operands:slot()) -> iodata().
type({scalar, Type}) -> [opencl_type:c_name(Type), " "];
type({element, _, As, _}) -> [opencl_type:c_value(As), " "];
type({index, _}) -> "long ";
type({local, Type}) -> ["local ", opencl_type:c_name(Type), " *"];
type({pointer, Type, const, _}) -> ["global const ", opencl_type:c_name(Type), " *"];
type(Written) -> ["global ", opencl_type:c_name(element(2, Written)), " *"].

%% The kernel's parameters for the sizes of the walk, and an expression for each of its coordinates.
-spec coordinates(ranks()) -> {[iodata()], [iodata()]}.
coordinates({Rows, Columns}) ->
    {RowSizes, OfRow} = coordinates("row", Rows),
    {ColumnSizes, OfColumn} = coordinates("column", Columns),
    {[["ulong ", Size] || Size <- RowSizes ++ ColumnSizes], OfRow ++ OfColumn}.

-spec coordinates(string(), non_neg_integer()) -> {[iodata()], [iodata()]}.
coordinates(_, 0) ->
    {[], []};
coordinates(Name, Rank) ->
    Sizes = [[Name, "_size", text(Axis)] || Axis <- lists:seq(1, Rank - 1)],
    Peel = fun(Size, Rest) -> {["(long) (", Rest, " % ", Size, ")"], [Rest, " / ", Size]} end,
    {Inner, Outermost} = lists:mapfoldr(Peel, Name, Sizes),
    {Sizes, [["(long) (", Outermost, ")"] | Inner]}.

%% The macro that calls a function, and the kernel's parameters with that function's added.
-spec macro(opencl_operands:bound_part(), [iodata()], [iodata()]) -> {iodata(), [iodata()]}.
macro({function, Macro, _, Leading, Named, _}, Coordinates, Earlier) ->
    Pass = fun({_, Slot}, Parameters) ->
        {Argument, Own} = operand(Slot, ["operand", text(length(Parameters))], Coordinates),
        {Argument, Parameters ++ Own}
    end,
    {Arguments, Parameters} = lists:mapfoldl(Pass, Earlier, Named),
    Given = [["given", text(Index)] || {Index, _} <- lists:enumerate(Leading)],
    Call = [function_name(Macro), "(", lists:join(", ", Given ++ Arguments), ")"],
    {defines([{[text(Macro), "(", lists:join(", ", Given), ")"], Call}]), Parameters};
macro(_, _, Earlier) ->
    {[], Earlier}.

%% What the function is given, and the parameters that this needs.
-spec operand(opencl_operands:slot(), iodata(), [iodata()]) -> {iodata(), [iodata()]}.
operand({element, Type, As, Location}, Name, Coordinates) ->
    {Index, Parameters} = index(Location, Name, Coordinates),
    {opencl_type:convert(Type, As, opencl_type:load(Type, Name, Index)),
     [[type({pointer, Type, const, dense}), Name] | Parameters]};
operand({place, _, Location} = Slot, Name, Coordinates) ->
    {Index, Parameters} = index(Location, Name, Coordinates),
    {[Name, " + (", Index, ")"], [[type(Slot), Name] | Parameters]};
operand({pointer, _, _, shifted} = Slot, Name, _) ->
    {[Name, " + ", Name, "_offset"], [[type(Slot), Name], ["long ", Name, "_offset"]]};
operand({index, Location}, Name, Coordinates) ->
    index(Location, Name, Coordinates);
operand(Slot, Name, _) ->
    {Name, [[type(Slot), Name]]}.

-spec index(opencl_operands:location(), iodata(), [iodata()]) -> {iodata(), [iodata()]}.
index(dense, _, _) ->
    {"index", []};
index(shifted, Name, _) ->
    index([1], Name, ["index"]);
index(Pattern, Name, Coordinates) ->
    Offset = [Name, "_offset"],
    Axes = [{Stride, Coordinate, [Name, "_stride", text(Axis)]}
            || {Axis, {Stride, Coordinate}} <- lists:enumerate(lists:zip(Pattern, Coordinates)), Stride =/= 0],
    {[Offset | [[" + ", Coordinate, [[" * ", Parameter] || Stride =:= any]]
                || {Stride, Coordinate, Parameter} <- Axes]],
     [["long ", Parameter] || Parameter <- [Offset | [Parameter || {any, _, Parameter} <- Axes]]]}.
