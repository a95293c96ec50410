%% @doc The part of {@link cl} that OpenCL 1.0 has.
-module(cl10).

-define(DEVICE_KEYS, cl:device_info_10([])).

-include("cl_before_12.hrl").
