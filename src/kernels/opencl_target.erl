%% @private
%% What array kernels need to know about a queue's device, and how work is divided for it.
-module(opencl_target).

-export([profile/1, override/2, options/2, subgroups/2, check_type/2, check_feature/2, run/4, run_in_lanes/3,
         memo/3, memo/4, memo/5, spare/5, peek/2, describe/1]).
-export_type([profile/0, cost/0]).

%% In the style `runs' a group is one work-item with a long contiguous run, as CPUs want. In the style
%% `groups' neighbouring work-items take neighbouring elements and share local memory, as GPUs want.
%% `loops' is the style of kernels whose work-items do not cooperate, and `options' are for the compiler.
-type profile() :: #{style := runs | groups, loops := runs | groups, units := pos_integer(), group := pos_integer(),
                     max_group := pos_integer(), max_sizes := [pos_integer()], local_memory := pos_integer(),
                     vector_bytes := pos_integer(), f64 := boolean(), atomics64 := boolean(), options := [binary()],
                     subgroups := [binary()] | none, choices => opencl_tuning:choices()}.
%% Of one element: a user's code may be worth a core for each.
-type cost() :: light | unknown.

-define(GROUP, 256).
-define(LEAST_LIGHT_RUN, 16384).
-define(LONGEST_KEY, 4096).

-spec profile(opencl_queue:t()) -> profile().
profile(Queue) ->
    memo(Queue, profile, fun() -> measure(opencl_handle:base(Queue)) end).

-spec measure(opencl_queue:t()) -> profile().
measure(#{device := Device} = Queue) ->
    Info = fun(Key) -> opencl_info:value(Device, Key) end,
    lists:member(out_of_order_exec_mode_enable, opencl_info:value(Queue, properties)) andalso opencl_error:fail(
        invalid_argument, "arrays need an in-order queue, and ~ts is out of order", [describe(Queue)]),
    Style = case {Device, opencl_info:has_quirk(Device, imitates_gpu)} of
        {#{type := cpu}, false} -> runs;
        _ -> groups
    end,
    {Most, Sizes} = {Info(max_work_group_size), Info(max_work_item_sizes)},
    Loops = case opencl_info:has_quirk(Device, vectorises_across_items) of true -> groups; false -> Style end,
    {Extensions, Devices} = {Info(extensions), opencl_info:value(opencl_info:value(Queue, context), devices)},
    Info(profile) =:= <<"EMBEDDED_PROFILE">> andalso not lists:member(<<"cles_khr_int64">>, Extensions) andalso
        opencl_error:fail(unsupported, "arrays need 64-bit integers (cles_khr_int64), which the embedded device of ~ts "
                          "lacks; buffers and your own kernels work there", [describe(Queue)]),
    #{style => Style, loops => Loops, units => Info(max_compute_units), max_sizes => Sizes,
      group => opencl_shape:power_of_two_within(lists:min([?GROUP, Most, hd(Sizes)])), max_group => Most,
      local_memory => Info(local_mem_size), vector_bytes => 4 * max(1, Info(native_vector_width_float)),
      f64 => lists:member(<<"cl_khr_fp64">>, Extensions),
      atomics64 => [<<"cl_khr_int64_base_atomics">>, <<"cl_khr_int64_extended_atomics">>] -- Extensions =:= [],
      options => common_options(Devices), subgroups => subgroup_options(Devices)}.

-spec options(opencl_queue:t(), opencl_source:program()) -> [binary()].
options(Queue, #{defines := Defines}) ->
    #{style := Style, options := Options, subgroups := ForSubgroups} = profile(Queue),
    [<<"-D OCL_CPU">> || Style =:= runs] ++ Options ++
        [Option || lists:keymember('SUBGROUPS', 1, Defines), Option <- ForSubgroups].

%% A program is built for all the devices of a context.
-spec common_options([opencl_device:t()]) -> [binary()].
common_options(Devices) ->
    RoundsExactly = fun(Device) ->
        lists:member(correctly_rounded_divide_sqrt, opencl_info:value(Device, single_fp_config))
    end,
    Remedies = [{carried_copy_crashes, <<"-D OCL_CARRIED=volatile">>}, {vector_masks_wrong, <<"-D OCL_NO_VECTORS">>}],
    [<<"-cl-fp32-correctly-rounded-divide-sqrt">> || lists:all(RoundsExactly, Devices)] ++
        [Option || {Quirk, Option} <- Remedies, lists:any(fun(It) -> opencl_info:has_quirk(It, Quirk) end, Devices)].

%% The option without which a compiler hides its subgroups, if every device has them.
-spec subgroup_options([opencl_device:t()]) -> [binary()] | none.
subgroup_options(Devices) ->
    Standard = fun(Device) ->
        Info = fun(Key) -> opencl_info:value(Device, Key) end,
        %% A device lists its features only from OpenCL 3.0 on.
        Features = try Info(opencl_c_features) catch throw:{opencl, _} -> [] end,
        case {lists:keymember(<<"__opencl_c_subgroups">>, 1, Features), Info(opencl_c_version)} of
            {true, _} -> [<<"-cl-std=CL3.0">>];
            {_, <<"OpenCL C 2", _/binary>>} ->
                [<<"-cl-std=CL2.0">> || lists:member(<<"cl_khr_subgroups">>, Info(extensions))];
            _ -> []
        end
    end,
    case lists:usort(lists:map(Standard, Devices)) of [[Option]] -> [Option]; _ -> none end.

%% Asks a template to use subgroups. They need another version of the language, so not beside a user's function.
-spec subgroups(profile(), opencl_hooks:t()) -> opencl_source:defines().
subgroups(#{style := Style, subgroups := Options}, Hooks) ->
    [{'SUBGROUPS', 1} || Style =:= groups, Options =/= none, not opencl_hooks:has_users_c(Hooks)].

%% Makes a new queue pass for another kind of device, so that every style can run on any driver.
-spec override(opencl_queue:t(), map()) -> ok.
override(Queue, Changes) ->
    opencl_error:value(opencl_nif:remember(Queue, key(profile), maps:merge(profile(Queue), Changes))).

-spec check_type(opencl_queue:t(), opencl_type:t()) -> ok.
check_type(Queue, Type) ->
    not map_get(f64, profile(Queue)) andalso opencl_type:is_double(Type) andalso
        lacks(Queue, [{term, opencl_type:name(Type)}, " (cl_khr_fp64); use 32-bit floats"]),
    ok.

-spec check_feature(opencl_queue:t(), f64 | atomics64) -> ok.
check_feature(Queue, f64) ->
    check_type(Queue, {f, 64});
check_feature(Queue, atomics64) ->
    map_get(atomics64, profile(Queue)) orelse
        lacks(Queue, "64-bit atomics (cl_khr_int64_base_atomics and cl_khr_int64_extended_atomics); use 32-bit ones"),
    ok.

-spec lacks(opencl_queue:t(), opencl_message:text()) -> no_return().
lacks(#{device := #{name := Name}}, What) ->
    opencl_error:fail(unsupported, "the device \"~ts\" does not support ~ts or another device", [Name, What]).

%% How many of `Count' elements each group takes: enough groups to balance the compute units, and no more.
-spec run(profile(), pos_integer(), non_neg_integer(), cost()) -> pos_integer().
run(#{units := Units}, Group, Count, Cost) ->
    Share = max(1, opencl_shape:ceiling(Count, 16 * Units * Group)),
    Least = case {Cost, Group} of
        {unknown, _} -> 1;
        {light, 1} -> ?LEAST_LIGHT_RUN;
        {light, _} -> 16
    end,
    %% Whole cache lines.
    Group * max(Least, if Share > 64 -> 64 * opencl_shape:ceiling(Share, 64); true -> Share end).

%% How many of these rows a work-item takes, where each of a vector's 16 lanes has one.
-spec run_in_lanes(profile(), non_neg_integer(), pos_integer()) -> pos_integer().
run_in_lanes(Profile, Rows, Length) -> 16 * opencl_shape:ceiling(run(Profile, 1, Rows * Length, light), 16 * Length).

%% Computes a small value once for a queue, however many processes ask. The value may hold a kernel, so it is kept
%% in the queue's own bounded table in the NIF, and freed with the queue.
-spec memo(opencl_queue:t(), term(), fun(() -> Value)) -> Value.
memo(Where, Term, Compute) ->
    Queue = opencl_handle:base(Where),
    memo(Queue, opencl_handle:identity(Queue), Term, Compute).

%% The same in a table of the queue's that has this name and so many entries, where they cannot evict kernels.
-spec memo(opencl_queue:t(), atom(), pos_integer(), term(), fun(() -> Value)) -> Value.
memo(Queue, Name, Capacity, Term, Compute) ->
    named(Queue, Name, {Capacity, none}, Term, Compute).

%% The same for buffers that can be made again, which are let go when the queue's context is trimmed.
-spec spare(opencl_queue:t(), atom(), pos_integer(), term(), fun(() -> Value)) -> Value.
spare(#{context := Context} = Queue, Name, Capacity, Term, Compute) ->
    named(Queue, Name, {Capacity, Context}, Term, Compute).

-spec named(opencl_queue:t(), atom(), {pos_integer(), term()}, term(), fun(() -> Value)) -> Value.
named(Queue, Name, {Capacity, Context}, Term, Compute) ->
    Create = fun() -> opencl_error:value(opencl_nif:create_table(Capacity, Context)) end,
    {_, Id, _} = Table = memo(Queue, Name, Create),
    memo(Table, Id, Term, Compute).

%% The same in any table of the NIF, which has this id.
-spec memo(term(), term(), term(), fun(() -> Value)) -> Value.
memo(Table, Id, Term, Compute) ->
    Key = key(Term),
    case opencl_nif:recall(Table, Key) of
        miss ->
            opencl_cache:once({?MODULE, Id, Key}, fun() -> recall(Table, Key) end, fun() ->
                Value = Compute(),
                ok = opencl_error:value(opencl_nif:remember(Table, Key, Value)),
                Value
            end);
        Found ->
            opencl_error:value(Found)
    end.

%% What memo/3 has, without computing it.
-spec peek(opencl_queue:t(), term()) -> {ok, term()} | miss.
peek(Where, Term) -> recall(opencl_handle:base(Where), key(Term)).

-spec recall(term(), binary()) -> {ok, term()} | miss.
recall(Table, Key) ->
    case opencl_nif:recall(Table, Key) of
        miss -> miss;
        Found -> {ok, opencl_error:value(Found)}
    end.

-spec key(term()) -> binary().
key(Term) ->
    case term_to_binary(Term) of
        %% The VM can pause a long hash, and a NIF cannot.
        Long when byte_size(Long) > ?LONGEST_KEY -> erlang:md5(Long);
        Short -> Short
    end.

-spec describe(opencl_queue:t()) -> unicode:chardata().
describe(#{ref := {Tag, _, _}, device := #{name := Name, filter := Filter}} = Queue) ->
    Noun = if Tag =:= flow_t -> "flow"; true -> "queue" end,
    Device = if Filter =:= nil -> "a sub-device"; true -> Filter end,
    io_lib:format("~ts ~w on ~ts (~ts)", [Noun, opencl_handle:identity(Queue), Device, Name]).
