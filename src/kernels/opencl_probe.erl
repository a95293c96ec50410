%% @private
%% Asks the driver's compiler for the type of what a user's C gives.
%%
%% A copy of the function jumps from each `return' to the next, and notes the type of its value without computing it.
%% So none of the user's code runs.
-module(opencl_probe).

-export([result_type/2]).

%% The bytes, and then whether it has fractions and whether it has a sign.
-define(NOTE, "*ocl_types++ = sizeof(ocl_type) + 256 * ((ocl_type) 1 / 2 != 0) + 512 * ((ocl_type) -1 < 0);").

%% `unknown' if the copy does not compile. Then the function itself has an error, or macros hide its structure.
-spec result_type(opencl_queue:t(), opencl_lowering:function_()) -> opencl_type:t() | unknown.
result_type(Queue, Function) ->
    opencl_target:memo(Queue, {?MODULE, Function}, fun() -> ask(opencl_handle:base(Queue), Function) end).

-spec ask(opencl_queue:t(), opencl_lowering:function_()) -> opencl_type:t() | unknown.
ask(Queue, #{parameters := Parameters, body := {c, Word, Text, Preamble}} = Function) ->
    opencl_user_code:check_names([Name || {Name, _} <- Parameters]),
    Tokens = opencl_user_code:tokens(Text, opencl_user_code:has_doubles(Function)),
    {Body, Count} = case opencl_user_code:is_expression(Tokens) of
        true -> notes([{word, <<"return">>} | Tokens] ++ [{symbol, <<"\n;">>}], 0);
        false -> notes(Tokens ++ [{symbol, <<"\n;">>}], 0)
    end,
    Copy = #{name => <<"ocl_copy">>, returns => void,
             parameters => [{<<"ocl_types">>, {write, {u, 32}}} | [Own || {_, {_, _}} = Own <- Parameters]],
             body => {c, Word, iolist_to_binary(["goto ", label(0), ";\n", Body, "\n", label(Count), ":"]), Preamble}},
    Defines = [{'ZEROS', [", 0" || {_, {_, _}} <- Parameters]}],
    Program = #{template => probe, defines => Defines, includes => [], functions => [Copy], operands => []},
    case opencl_error:catching(fun() -> opencl_template:prepare(Queue, {Program, []}, 1) end) of
        {error, #{reason := build_program_failure}} -> unknown;
        {error, Error} -> throw({opencl, Error});
        #{ref := Kernel} -> join([type(Code) || <<Code:32/native>> <= run(Queue, Kernel, 4 * Count)])
    end.

-spec notes([opencl_tokens:t()], non_neg_integer()) -> {iodata(), non_neg_integer()}.
notes([{word, <<"return">>} | Tokens], Count) ->
    {Value, Rest} = lists:splitwith(fun({Kind, Text}) -> Kind =/= symbol orelse binary:last(Text) =/= $; end, Tokens),
    {Later, Total} = notes(lists:nthtail(min(1, length(Rest)), Rest), Count + 1),
    {["{ ", label(Count), ":; typedef __typeof__((", opencl_tokens:text(Value), "\n)) ocl_type; " ?NOTE " goto ",
      label(Count + 1), "; }" | Later], Total};
notes([{_, Text} | Tokens], Count) ->
    {Later, Total} = notes(Tokens, Count),
    {[Text | Later], Total};
notes([], Count) ->
    {[], Count}.

-spec label(non_neg_integer()) -> iodata().
label(Number) -> ["ocl_return", integer_to_list(Number)].

%% On a queue of its own, since the caller's may be held up or recording.
-spec run(opencl_queue:t(), opencl_handle:native(), pos_integer()) -> binary().
run(#{context := Context, device := Device}, Kernel, Bytes) ->
    Ref = opencl_error:value(opencl_call:dirty(create_queue, [Context, Device, [], 16, 1 bsl 20])),
    Queue = opencl_handle:queue(Ref, Context, Device),
    Types = opencl_error:value(opencl_memory:allocate(Context, [read_write], Bytes)),
    try
        opencl_scope:apart(fun() ->
            opencl_command:enqueue(Queue, launch, [Kernel, [Types], {groups, [1]}, [1], [], []]),
            Options = #{queue => Queue, wait_for => [], timeout => infinity},
            opencl_error:value(opencl_command:read([Types, {offset, 0}, Bytes, none], Options))
        end)
    after
        lists:foreach(fun opencl_nif:release/1, [Types, Ref])
    end.

-spec type(non_neg_integer()) -> opencl_type:t().
type(Code) -> {element(1 + (Code bsr 8), {u, f, s, f}), 8 * (Code band 255)}.

%% As in C, a ulong beside a signed integer stays one.
-spec join([opencl_type:t(), ...]) -> opencl_type:t().
join([First | Others] = Types) ->
    case {lists:foldl(fun opencl_rules:merge/2, First, Others), lists:member({u, 64}, Types)} of
        {{s, _}, true} -> {u, 64};
        {Merged, _} -> Merged
    end.
