%% @doc Lists the platforms, which are the installed OpenCL drivers. Most programs need only {@link opencl_device}.
%%
%% ```
%% [maps:get(name, Platform) || Platform <- opencl_platform:list()].
%% %=> [<<_/binary>> | _]
%% '''
-module(opencl_platform).

-export([list/0, devices/1]).
-export_type([t/0]).

-type t() :: #{ref := term(), name := binary(), atom() => term()}.
%% One installed driver. {@link opencl:info/1} has its version, vendor and extensions.

%% @doc Returns every platform. The list is empty when no driver is installed, and {@link opencl:print_devices/0} then
%% says why.
%%
%% ```
%% opencl_platform:list().
%% %=> [#{name := _} | _]
%% '''
-spec list() -> [t()].
list() ->
    opencl_error:raising(fun opencl_registry:platforms/0).

%% @doc Returns the devices of one platform.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Platform} = opencl:info(Device, platform),
%% lists:member(Device, opencl_platform:devices(Platform)).
%% %=> true
%% '''
-spec devices(t()) -> [opencl_device:t()].
devices(Platform) ->
    opencl_error:raising(fun() ->
        lists:member(Platform, opencl_registry:platforms()) orelse
            opencl_error:invalid(platform, "a platform", Platform),
        [Device || #{platform := Own, device := Device} <- opencl_registry:entries(), Own =:= Platform]
    end).
