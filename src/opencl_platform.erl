%% @doc Platforms: the installed drivers.
-module(opencl_platform).

-export([list/0, devices/1]).
-export_type([t/0]).

-type t() :: #{ref := term(), name := binary(), atom() => term()}.

%% @doc Every platform. The list is empty when no driver is installed.
-spec list() -> [t()].
list() ->
    opencl_error:raising(fun opencl_registry:platforms/0).

%% @doc The platform's devices.
-spec devices(t()) -> [opencl_device:t()].
devices(Platform) ->
    opencl_error:raising(fun() ->
        lists:member(Platform, opencl_registry:platforms()) orelse
            opencl_error:invalid(platform, "a platform", Platform),
        [Device || #{platform := Own, device := Device} <- opencl_registry:entries(), Own =:= Platform]
    end).
