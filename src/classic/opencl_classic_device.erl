%% @private
%% Platforms, devices and contexts for the classic API.
-module(opencl_classic_device).

-export([versions/0, platforms/0, devices/2, context/1]).

-define(VERSIONS, [{3, 0}, {2, 2}, {2, 1}, {2, 0}, {1, 2}, {1, 1}, {1, 0}]).
-define(TYPES, [all, default, cpu, gpu, accelerator, custom]).

%% Up to that of the newest platform.
-spec versions() -> [{pos_integer(), non_neg_integer()}].
versions() ->
    Newest = lists:max([{0, 0} | [version(Platform) || Platform <- opencl_platform:list()]]),
    [Version || Version <- ?VERSIONS, Version =< Newest].

-spec version(opencl_platform:t()) -> {non_neg_integer(), non_neg_integer()}.
version(Platform) ->
    case opencl:info(Platform, version) of
        {ok, <<"OpenCL ", Major, $., Minor, _/binary>>} -> {Major - $0, Minor - $0};
        _ -> {1, 0}
    end.

-spec platforms() -> term().
platforms() ->
    opencl_classic:catching(fun() -> {ok, [Ref || #{ref := Ref} <- opencl_registry:platforms()]} end).

%% Without a platform, those of the first platform that has any.
-spec devices(term(), term()) -> term().
devices(Platform, Type) when is_atom(Type) ->
    devices(Platform, [Type]);
devices(Platform, Types) ->
    lists:all(fun(Type) -> lists:member(Type, ?TYPES) end, opencl_classic:list(Types)) orelse
        opencl_classic:badarg("a device type is all, default, cpu, gpu, accelerator or custom"),
    opencl_classic:then(platforms(), fun(Platforms) ->
        Platform =:= undefined orelse lists:member(Platform, Platforms) orelse
            opencl_classic:badarg("expected a platform or undefined"),
        Found = [{Own, Ref} || #{platform := #{ref := Own}, device := #{ref := Ref}, types := Has} <- opencl_registry:entries(),
                               Platform =:= undefined orelse Platform =:= Own,
                               lists:any(fun(Type) -> lists:member(Type, [all | Has]) end, Types)],
        case Found of
            [] -> {error, device_not_found};
            [{First, _} | _] -> {ok, [Ref || {Own, Ref} <- Found, Own =:= First]}
        end
    end).

-spec context(term()) -> term().
context(Devices) ->
    opencl_classic:catching(fun() ->
        #{pool_cap := Cap, memory_limit := Limit} = opencl_config:context(),
        opencl_call:dirty(create_context, [Devices, Cap, Limit])
    end).
