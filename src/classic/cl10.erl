%% @doc Offers the part of {@link cl} that programs for OpenCL 1.0 use, as tonyrog/cl does. Each function is that of
%% `cl', but device info has only the keys of this version.
%%
%% ```
%% [lists:member(Key, cl10:device_info()) || Key <- [max_compute_units, opencl_c_version]].
%% %=> [true, false]
%% '''
-module(cl10).

-define(DEVICE_KEYS, cl:device_info_10([])).

-include("cl_before_12.hrl").
