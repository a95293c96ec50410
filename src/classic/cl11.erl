%% @doc The part of {@link cl} that OpenCL 1.1 has.
-module(cl11).

-define(DEVICE_KEYS, cl:device_info_10(cl:device_info_11([]))).

-include("cl_before_12.hrl").
