%% @doc Offers the part of {@link cl} that programs for OpenCL 1.1 use, as tonyrog/cl does. Each function is that of
%% `cl', but device info has only the keys of this version.
%%
%% ```
%% [lists:member(Key, cl11:device_info()) || Key <- [opencl_c_version, built_in_kernels]].
%% %=> [true, false]
%% '''
-module(cl11).

-define(DEVICE_KEYS, cl:device_info_10(cl:device_info_11([]))).

-include("cl_before_12.hrl").
