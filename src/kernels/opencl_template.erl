%% @private
%% Builds generated programs, once for each queue, and describes their launches.
-module(opencl_template).

-export([building/2, prepare/2, prepare/3, prepare_exactly/3, launch/3, without_results/1, check_group/3]).
-export_type([prepared/0, step/0]).

-type code() :: {opencl_source:program(), Operands :: [opencl_hooks:argument()]}.
%% `group' is what the kernel was built for, and `limit' the most that it could run with.
-type prepared() :: #{ref := opencl_handle:native() | unbuilt, group := pos_integer(), limit := pos_integer(),
                      program := opencl_source:program(), operands := [opencl_hooks:argument()]}.
-type step() :: #{kernel := opencl_handle:native() | unbuilt, program := opencl_source:program(),
                  arguments := [opencl_hooks:argument()], groups := [pos_integer()], group_size := [pos_integer()]}
                | {zero, opencl_hooks:buffer()}.

-define(MISSING, opencl_missing_programs).
%% As many as the NIF has threads for.
-define(MOST_BUILDS, 16).

%% Calls `Fun', which prepares kernels and has no other effect. If some are yet to be built, they are all built side by
%% side, and it is called again.
-spec building(opencl_queue:t(), fun(() -> Value)) -> Value.
building(#{device := #{name := Device}} = Queue, Fun) ->
    case opencl_dictionary:with(?MISSING, [], fun() -> Value = Fun(), {Value, get(?MISSING)} end) of
        {Value, []} ->
            Value;
        {_, Missing} ->
            Keys = lists:uniq(lists:reverse(Missing)),
            What = io_lib:format("~b generated kernel~s for \"~ts\"", [length(Keys), ["s" || tl(Keys) =/= []], Device]),
            opencl_compiling:logged(What, fun() ->
                opencl_tasks:each(fun(Key) -> built(Queue, Key) end, Keys,
                                  min(?MOST_BUILDS, erlang:system_info(schedulers_online)))
            end),
            Fun()
    end.

%% In the device's style, with its usual group size.
-spec prepare(opencl_queue:t(), code()) -> prepared().
prepare(Queue, {#{defines := Defines} = Program, Operands} = Code) ->
    case opencl_target:profile(Queue) of
        #{style := runs} -> prepare(Queue, {Program#{defines := [{'RUNS', 1} | Defines]}, Operands}, 1);
        #{group := Group} -> prepare(Queue, Code, Group)
    end.

%% The group is halved until the kernel fits the device.
-spec prepare(opencl_queue:t(), code(), pos_integer()) -> prepared().
prepare(Queue, {Program, Operands}, Most) ->
    {Kernel, Group, Limit} = case get(?MISSING) of
        undefined ->
            built(Queue, {Program, Most});
        Missing ->
            case opencl_target:peek(Queue, {Program, Most}) of
                {ok, Found} -> Found;
                miss -> put(?MISSING, [{Program, Most} | Missing]), {unbuilt, Most, Most}
            end
    end,
    #{ref => Kernel, group => Group, limit => Limit, program => Program, operands => Operands}.

-spec built(opencl_queue:t(), {opencl_source:program(), pos_integer()}) ->
    {opencl_handle:native(), pos_integer(), pos_integer()}.
built(Queue, {Program, Most} = Key) ->
    opencl_target:memo(Queue, Key, fun() ->
        check(Queue, Program),
        build(Queue, Program, Most)
    end).

%% For a group size that a user chose.
-spec prepare_exactly(opencl_queue:t(), code(), pos_integer()) -> prepared().
prepare_exactly(Queue, Code, Group) ->
    check_group(Queue, Group, hd(map_get(max_sizes, opencl_target:profile(Queue)))),
    Kernel = prepare(Queue, Code, Group),
    check_group(Queue, Group, map_get(group, Kernel)),
    Kernel.

-spec check(opencl_queue:t(), opencl_source:program()) -> ok.
check(Queue, #{functions := Functions, defines := Defines} = Program) ->
    lists:foreach(fun(Feature) -> opencl_target:check_feature(Queue, Feature) end, opencl_source:needs(Program)),
    %% Work-items that skip a barrier can crash or hang a driver.
    _ = [opencl_error:fail(invalid_argument, "the ~ts has a barrier, which needs parallel_for with a group_size that "
                           "divides its range", [Word])
         || not lists:keymember('GRID_EXACT', 1, Defines), #{body := Body} <- Functions, Word <- barriers(Body)],
    ok.

-spec barriers(opencl_ir:body()) -> [atom()].
barriers({c, Word, Text, Preamble}) ->
    [Own || {Own, Code} <- [{Word, Text}, {preamble, Preamble}], opencl_user_code:has_barrier(Code)];
barriers(Statements) ->
    [kernel || opencl_ir:has_barrier(Statements)].

-spec build(opencl_queue:t(), opencl_source:program(), pos_integer()) ->
    {opencl_handle:native(), pos_integer(), pos_integer()}.
build(Queue, #{defines := Defines} = Program, Group) ->
    Source = opencl_source:text(Program#{defines := [{'GROUP', Group} | Defines]}),
    Flags = lists:join($\s, opencl_source:options(Program) ++ opencl_target:options(Queue, Program)),
    Built = opencl_error:catching(fun() -> {ok, opencl_build:generated(Queue, Source, Flags)} end),
    case load(Queue, Built, Program, Group) of
        {Fits, {ok, Ref, Limit}} when Fits; Group =:= 1 ->
            {Ref, Group, Limit};
        {Fits, {error, Error}} when Fits; Group =:= 1 ->
            throw({opencl, opencl_build_error:explain(Error, opencl_source:users(Program))});
        {false, _} ->
            build(Queue, Program, Group div 2)
    end.

%% Whether the group fits the device, and the kernel. Some compilers refuse too much local memory themselves.
-spec load(opencl_queue:t(), opencl:result(opencl_program:t()), opencl_source:program(), pos_integer()) ->
    {boolean(), {ok, opencl_handle:native(), pos_integer()} | {error, opencl:error()}}.
load(_, {error, Error}, _, _) ->
    {re:run(maps:get(log, Error, <<>>), "too much shared|local memory.*exceeds") =:= nomatch, {error, Error}};
load(#{device := Device} = Queue, {ok, Built}, #{template := Template} = Program, Group) ->
    #{ref := Ref} = Kernel =
        opencl_build:kernel(Built, ["ocl_", atom_to_list(Template)], opencl_source:parameters(Program)),
    #{work_group_size := Limit, local_mem_size := Local} =
        opencl_error:value(opencl_info:all(work_group, Kernel, Device)),
    {Limit >= Group andalso Local =< map_get(local_memory, opencl_target:profile(Queue)), {ok, Ref, Limit}}.

%% `Own' are the template's arguments, before its operands. The range is a number of groups of the kernel's size, or
%% `{Counts, Sizes}'.
-spec launch(prepared(), [opencl_hooks:argument()], pos_integer() | {[pos_integer()], [pos_integer()]}) -> step().
launch(#{ref := Kernel, program := Program, operands := Operands}, Own, {Counts, Sizes}) ->
    #{kernel => Kernel, program => Program, arguments => Own ++ Operands, groups => Counts, group_size => Sizes};
launch(#{group := Group} = Kernel, Own, Groups) ->
    launch(Kernel, Own, {[Groups], [Group]}).

%% For a launch that stores none of the kernel's results, which then need no buffer yet.
-spec without_results(prepared()) -> prepared().
without_results(#{operands := Operands} = Kernel) ->
    Kernel#{operands := [case Operand of {overwrite, _} -> null; _ -> Operand end || Operand <- Operands]}.

-spec check_group(opencl_queue:t(), pos_integer(), pos_integer()) -> ok.
check_group(_, Size, Limit) when Size =< Limit ->
    ok;
check_group(#{device := #{name := Name}}, Size, Limit) ->
    opencl_error:fail(invalid_argument, "group_size asks for ~b work-items, where \"~ts\" allows this kernel ~b",
                      [Size, Name, Limit]).
