%% @private
%% Builds the kernels in priv/kernels, once for each queue, and launches them.
-module(opencl_template).

-export([prepare/4, prepare/5, prepare_exactly/5, launch/4, check_group/3]).
-export_type([defines/0, kernel/0]).

-type defines() :: [{atom() | iodata(), atom() | integer() | iodata()}].
%% `group' is what the kernel was built for, and `limit' the most that it could run with.
-type kernel() :: #{ref := opencl_handle:native(), group := pos_integer(), limit := pos_integer(),
                    arguments := [term()], outputs := [opencl_handle:native()], atom() => term()}.
%% An array stands for its buffer. The kernel sets every element of an `output'.
-type argument() :: {output, opencl_array:t()} | opencl:argument().

%% In the device's style, with its usual group size.
-spec prepare(opencl_queue:t(), atom(), defines(), opencl_operands:bound()) -> kernel().
prepare(Queue, Template, Defines, Bound) ->
    case opencl_target:profile(Queue) of
        #{style := runs} -> prepare(Queue, Template, [{'RUNS', 1} | Defines], Bound, 1);
        #{group := Group} -> prepare(Queue, Template, Defines, Bound, Group)
    end.

%% The group is halved until the kernel fits the device.
-spec prepare(opencl_queue:t(), atom(), defines(), opencl_operands:bound(), pos_integer()) -> kernel().
prepare(Queue, Template, Defines, #{parts := Parts, ranks := Ranks} = Bound, Most) ->
    Recipe = {Template, Defines, Parts, Ranks},
    {Kernel, Group, Limit} = opencl_target:memo(Queue, {Recipe, Most}, fun() -> build(Queue, Recipe, Most) end),
    Bound#{ref => Kernel, group => Group, limit => Limit}.

%% For a group size that a user chose.
-spec prepare_exactly(opencl_queue:t(), atom(), defines(), opencl_operands:bound(), pos_integer()) -> kernel().
prepare_exactly(Queue, Template, Defines, Bound, Group) ->
    check_group(Queue, Group, hd(map_get(max_sizes, opencl_target:profile(Queue)))),
    Kernel = prepare(Queue, Template, Defines, Bound, Group),
    check_group(Queue, Group, map_get(group, Kernel)),
    Kernel.

-spec build(opencl_queue:t(), tuple(), pos_integer()) -> {opencl_handle:native(), pos_integer(), pos_integer()}.
build(Queue, {Template, Defines, Parts, Ranks} = Recipe, Group) ->
    opencl_user_code:check(Parts, lists:keymember('GRID_EXACT', 1, Defines)),
    Source = opencl_source:program(Template, [{'GROUP', Group} | Defines], Parts, Ranks),
    Flags = opencl_source:options(Defines, Parts) ++ map_get(options, opencl_target:profile(Queue)),
    Options = #{options => lists:join($\s, Flags)},
    Built = opencl_error:catching(fun() -> {ok, opencl_build:program(Queue, Source, undefined, Options)} end),
    case load(Queue, Built, Recipe, Group) of
        {Fits, {ok, Ref, Limit}} when Fits; Group =:= 1 -> {Ref, Group, Limit};
        {Fits, {error, Error}} when Fits; Group =:= 1 -> throw({opencl, opencl_build_error:explain(Error, Parts)});
        {false, _} -> build(Queue, Recipe, Group div 2)
    end.

%% Whether the group fits the device, and the kernel. Some compilers refuse too much local memory themselves.
-spec load(opencl_queue:t(), opencl:result(opencl_program:t()), tuple(), pos_integer()) ->
    {boolean(), {ok, opencl_handle:native(), pos_integer()} | {error, opencl:error()}}.
load(_, {error, Error}, _, _) ->
    {re:run(maps:get(log, Error, <<>>), "too much shared|local memory.*exceeds") =:= nomatch, {error, Error}};
load(#{device := Device} = Queue, {ok, Program}, {Template, Defines, Parts, Ranks}, Group) ->
    Parameters = opencl_source:parameters(Template, Defines, Parts, Ranks),
    #{ref := Ref} = Kernel = opencl_build:kernel(Program, ["ocl_", atom_to_list(Template)], Parameters),
    #{work_group_size := Limit, local_mem_size := Local} =
        opencl_error:value(opencl_info:all(work_group, Kernel, Device)),
    {Limit >= Group andalso Local =< map_get(local_memory, opencl_target:profile(Queue)), {ok, Ref, Limit}}.

%% `Own' are the template's arguments, before its operands. The range is a number of groups of the
%% kernel's size, or `{Counts, Sizes}'.
-spec launch(opencl_queue:t(), kernel(), [argument()], pos_integer() | {[pos_integer()], [pos_integer()]}) -> ok.
launch(Queue, #{ref := Kernel, arguments := Operands, outputs := Outputs}, Own, {Counts, Sizes}) ->
    Arguments = [case Argument of {output, Array} -> Array; _ -> Argument end || Argument <- Own],
    Overwritten = [Array || {output, Array} <- Own] ++ Outputs,
    opencl_command:enqueue(Queue, launch,
                           [Kernel, Arguments ++ Operands, {groups, Counts}, Sizes, [], [], Overwritten]);
launch(Queue, #{group := Group} = Kernel, Own, Groups) ->
    launch(Queue, Kernel, Own, {[Groups], [Group]}).

-spec check_group(opencl_queue:t(), pos_integer(), pos_integer()) -> ok.
check_group(_, Size, Limit) when Size =< Limit ->
    ok;
check_group(#{device := #{name := Name}}, Size, Limit) ->
    opencl_error:fail(invalid_argument, "group_size asks for ~b work-items, where \"~ts\" allows this kernel ~b",
                      [Size, Name, Limit]).
