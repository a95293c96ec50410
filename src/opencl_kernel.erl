%% @doc What a kernel takes and needs. Get one from {@link opencl_program:kernel/2}, and run it
%% with {@link opencl:launch/4}.
-module(opencl_kernel).

-export([parameters/1, work_group_info/2, sub_group_info/3, sub_group_info/4]).
-export_type([t/0]).

-type t() :: #{ref := term(), name := binary(), atom() => term()}.

%% @doc Each parameter's `name', `type_name' and qualifiers.
-spec parameters(t()) -> opencl:result([#{atom() => term()}]).
parameters(Kernel) ->
    opencl_error:catching(fun() ->
        Count = opencl_error:value(opencl_info:one(kernel, Kernel, none, num_args)),
        {ok, [opencl_error:value(opencl_info:all(parameter, Kernel, Index)) || Index <- lists:seq(0, Count - 1)]}
    end).

%% @doc The kernel's limits on a device: `work_group_size', `local_mem_size' and the like.
-spec work_group_info(t(), opencl_device:t()) -> opencl:result(#{atom() => term()}).
work_group_info(Kernel, Device) ->
    opencl_info:all(work_group, Kernel, Device).

%% @doc `max_num_sub_groups' or `compile_num_sub_groups'.
-spec sub_group_info(t(), opencl_device:t(), atom()) -> opencl:result(term()).
sub_group_info(Kernel, Device, Key) -> sub_group_info(Kernel, Device, Key, []).

%% @doc `max_sub_group_size_for_ndrange' or `sub_group_count_for_ndrange' for a group size, or
%% `local_size_for_sub_group_count' for a count.
-spec sub_group_info(t(), opencl_device:t(), atom(), opencl:sizes()) -> opencl:result(term()).
sub_group_info(Kernel, Device, Key, Input) ->
    opencl_info:one(sub_group, Kernel, {Device, Input}, Key).
