%% @doc Says what a kernel takes, and what it needs of a device. Get one from {@link opencl_program:kernel/2}, and run
%% it with {@link opencl:launch/4}.
%%
%% The examples of this module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }",
%% {ok, Program} = opencl_program:build(Device, Source),
%% {ok, Kernel} = opencl_program:kernel(Program, scale),
%% maps:get(name, Kernel).
%% %=> <<"scale">>
%% '''
-module(opencl_kernel).

-export([parameters/1, work_group_info/2, sub_group_info/3, sub_group_info/4]).
-export_type([t/0]).

-type t() :: #{ref := term(), name := binary(), atom() => term()}.
%% One kernel function of a program, with its `name'. A launch brings its own arguments, so processes can share it.

%% @doc Describes each parameter of a kernel, by its `name', `type_name', `address_qualifier', `access_qualifier' and
%% `type_qualifier'.
%%
%% ```
%% opencl_kernel:parameters(Kernel).
%% %=> {ok, [#{name := <<"x">>, address_qualifier := global}, #{name := <<"k">>, type_name := <<"int">>}]}
%% '''
-spec parameters(t()) -> opencl:result([#{atom() => term()}]).
parameters(Kernel) ->
    opencl_error:catching(fun() ->
        Count = opencl_error:value(opencl_info:one(kernel, Kernel, none, num_args)),
        {ok, [opencl_error:value(opencl_info:all(parameter, Kernel, Index)) || Index <- lists:seq(0, Count - 1)]}
    end).

%% @doc Returns a kernel's limits on a device, for choosing a launch's `group_size'.
%%
%% Among them, `work_group_size' is the most work-items that a group can have, `preferred_work_group_size_multiple' is
%% what a group's size is best a multiple of, and `local_mem_size' is the bytes of local memory that the kernel uses.
%%
%% ```
%% opencl_kernel:work_group_info(Kernel, Device).
%% %=> {ok, #{work_group_size := _, preferred_work_group_size_multiple := _, local_mem_size := _}}
%% '''
-spec work_group_info(t(), opencl_device:t()) -> opencl:result(#{atom() => term()}).
work_group_info(Kernel, Device) ->
    opencl_info:all(work_group, Kernel, Device).

%% @doc Returns a fact about a kernel's sub-groups on a device that has them. `Key' is `max_num_sub_groups', or
%% `compile_num_sub_groups', which is 0 unless the source states a number.
%%
%% ```
%% {ok, Most} = opencl_kernel:sub_group_info(Kernel, Device, max_num_sub_groups),
%% Most >= 1.
%% %=> true
%% '''
-spec sub_group_info(t(), opencl_device:t(), atom()) -> opencl:result(term()).
sub_group_info(Kernel, Device, Key) -> sub_group_info(Kernel, Device, Key, []).

%% @doc Returns how a kernel's work-groups divide into sub-groups, on a device that has them.
%%
%% For the keys `max_sub_group_size_for_ndrange' and `sub_group_count_for_ndrange', `Input' is a group size. For
%% `local_size_for_sub_group_count', it is a number of sub-groups.
%%
%% ```
%% {ok, Size} = opencl_kernel:sub_group_info(Kernel, Device, max_sub_group_size_for_ndrange, 64),
%% {ok, Count} = opencl_kernel:sub_group_info(Kernel, Device, sub_group_count_for_ndrange, 64),
%% Size * Count.
%% %=> 64
%% '''
-spec sub_group_info(t(), opencl_device:t(), atom(), opencl:sizes()) -> opencl:result(term()).
sub_group_info(Kernel, Device, Key, Input) ->
    opencl_info:one(sub_group, Kernel, {Device, Input}, Key).
