%% @private
%% The sizes of a GPU's tiles and groups that a search may choose, and the choices that it has made for each device.
%% They are kept beside the program cache. No choice changes the order of any sum.
-module(opencl_tuning).

-export([knobs/0, candidates/1, choice/3, known/2, remember/3, store/3]).
-export_type([knob/0, choices/0]).

-type knob() :: matmul_tile | sort_keys | fft_group | loop_points.
-type choices() :: #{knob() => term()}.

%% The first of each is used until a search has run.
-define(CANDIDATES, [
    {matmul_tile, [{{16, 8}, {16, 8}, 8}, {{16, 8}, {16, 8}, 16}, {{8, 8}, {16, 8}, 8}, {{16, 8}, {16, 4}, 16},
                   {{8, 8}, {8, 8}, 8}, {{16, 4}, {16, 4}, 16}]},
    {sort_keys, [8, 16, 4]},
    {fft_group, [256, 128, 64]},
    {loop_points, [4, 1, 2, 8]}
]).

%% Less work than this is not worth a search.
-define(LEAST_ELEMENTS, (1 bsl 18)).

-spec knobs() -> [knob()].
knobs() -> [Knob || {Knob, _} <- ?CANDIDATES].

-spec candidates(knob()) -> [term(), ...].
candidates(Knob) -> proplists:get_value(Knob, ?CANDIDATES).

%% For a kernel on so many elements. This never waits for a search, but may start one. A profile may have its own.
-spec choice(opencl_queue:t(), knob(), non_neg_integer()) -> term().
choice(#{device := Device} = Queue, Knob, Elements) ->
    case {opencl_target:profile(Queue), known(Device, Knob)} of
        {#{choices := Own}, _} ->
            maps:get(Knob, Own, hd(candidates(Knob)));
        {_, [Choice]} ->
            Choice;
        _ ->
            Elements >= ?LEAST_ELEMENTS andalso start_search(Device, Knob),
            hd(candidates(Knob))
    end.

-spec start_search(opencl_device:t(), knob()) -> pid() | false.
start_search(#{type := Type} = Device, Knob) ->
    Type =/= cpu andalso not lists:member(opencl_config:get("OPENCL_TUNE", tune, true), [false, "false"]) andalso
        spawn(opencl_tuner, in_background, [Device, Knob]).

%% The choice that a search has made, if any. The disk is read once.
-spec known(opencl_device:t(), knob()) -> [term()].
known(Device, Knob) ->
    case persistent_term:get(key(Device, Knob), unread) of
        unread -> Found = read(Device, Knob), persistent_term:put(key(Device, Knob), Found), Found;
        Found -> Found
    end.

-spec key(opencl_device:t(), knob()) -> term().
key(#{name := Name, filter := Filter}, Knob) -> {?MODULE, Name, Filter, Knob}.

%% For this VM alone.
-spec remember(opencl_device:t(), knob(), term()) -> ok.
remember(Device, Knob, Choice) -> persistent_term:put(key(Device, Knob), [Choice]).

%% A file holds its choice as text. One that names no candidate is stale or damaged.
-spec read(opencl_device:t(), knob()) -> [term()].
read(Device, Knob) ->
    [Choice || Path <- paths(Device, Knob), {ok, Text} <- [file:read_file(Path)], Choice <- candidates(Knob),
               text(Choice) =:= Text].

-spec text(term()) -> binary().
text(Choice) -> iolist_to_binary(io_lib:format("~w.~n", [Choice])).

%% It holds for this VM even if it cannot be written.
-spec store(opencl_device:t(), knob(), term()) -> ok | {error, opencl:error()}.
store(Device, Knob, Choice) ->
    remember(Device, Knob, Choice),
    hd([opencl_error:result(Why, "cannot write ~ts: ~ts", [Path, file:format_error(Why)])
        || Path <- paths(Device, Knob), {error, Why} <- [write(Path, text(Choice))]] ++ [ok]).

-spec write(binary(), binary()) -> ok | {error, atom()}.
write(Path, Text) ->
    case filelib:ensure_dir(Path) of ok -> file:write_file(Path, Text); Error -> Error end.

%% None without a cache on disk. Another driver, or other candidates, get a new search.
-spec paths(opencl_device:t(), knob()) -> [binary()].
paths(#{name := Name} = Device, Knob) ->
    Identity = [Name, text([opencl_info:value(Device, Key) || Key <- [driver_version, max_compute_units]]),
                text(candidates(Knob))],
    [filename:join([Folder, "tuning", <<(binary:encode_hex(erlang:md5(Identity)))/binary, ".",
                                        (atom_to_binary(Knob))/binary>>])
     || {Folder, _} <- [opencl_build:disk_cache()]].
