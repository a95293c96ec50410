%% @private
%% Large terms pass to and from a local node in files, so that they hold up no other call and have no size limit.
-module(opencl_spool).

-export([create/0, pack/2, unpack/1, apply/2]).
-export_type([parcel/0]).

-compile({no_auto_import, [apply/2]}).

%% A file has the term, and then the large binaries that were taken out of it, so that decoding does not copy those.
%% In the term each is `{Tag, Position}'.
-type parcel() :: {inline, term()} | {file, file:filename(), Tag :: binary(), Sizes :: [pos_integer(), ...]}.

%% Sending this much costs about what a file does.
-define(LARGEST_INLINE, 65536).
%% Writing over a file takes a third as long as making one, so one that has been read is kept for a moment.
-define(SPARE_MS, 1000).

%% A folder that only this user can enter.
-spec create() -> file:filename().
create() ->
    [Parent | _] = [Path || Name <- ["TMPDIR", "TEMP"], [_ | _] = Path <- [os:getenv(Name)]] ++ ["/tmp"],
    Salt = element(1, rand:uniform_s(1 bsl 60, rand:seed_s(exsss))),
    Folder = filename:absname(filename:join(Parent, ["opencl_worker_", integer_to_list(Salt, 36)])),
    case file:make_dir(Folder) of
        ok -> ok = file:change_mode(Folder, 8#700), Folder;
        {error, Why} ->
            opencl_error:fail(worker_unavailable, "cannot create ~ts: ~ts", [Folder, file:format_error(Why)])
    end.

-spec pack(file:filename(), term()) -> parcel().
pack(Folder, Term) ->
    case erlang:external_size(Term) > ?LARGEST_INLINE of
        false ->
            {inline, Term};
        true ->
            Tag = term_to_binary(make_ref()),
            {Rest, {_, Binaries}} = opencl_terms:mapfold(fun
                (Large, {Count, Taken}) when is_binary(Large), byte_size(Large) > ?LARGEST_INLINE ->
                    {{Tag, Count + 1}, {Count + 1, [Large | Taken]}};
                (_, _) ->
                    inside
            end, {0, []}, Term),
            {Path, Parts} = {claim(Folder), [term_to_iovec(Rest) | lists:reverse(Binaries)]},
            Write = fun(File) -> case file:write(File, Parts) of ok -> file:truncate(File); Error -> Error end end,
            case with_file(Path, [read, write], Write) of
                ok -> {file, Path, Tag, lists:map(fun iolist_size/1, Parts)};
                {error, _} -> _ = file:delete(Path, [raw]), {inline, Term}
            end
    end.

%% A new name, which a spare file gets if there is one. Of those who want the same file, one can rename it.
-spec claim(file:filename()) -> file:filename().
claim(Folder) ->
    Path = filename:join(Folder, [os:getpid(), "_", integer_to_list(erlang:unique_integer([positive]))]),
    _ = lists:any(fun(Spare) -> file:rename(filename:join(Folder, Spare), Path) =:= ok end,
                  filelib:wildcard("*.spare", Folder)),
    Path.

-spec with_file(file:filename(), [file:mode()], fun((file:fd()) -> Result)) -> Result | {error, term()}.
with_file(Path, Modes, Fun) ->
    case file:open(Path, [raw, binary | Modes]) of
        {ok, File} -> try Fun(File) after file:close(File) end;
        Error -> Error
    end.

%% It exits if the folder has gone with its node.
-spec unpack(parcel()) -> term().
unpack({inline, Term}) ->
    Term;
unpack({file, Path, Tag, Sizes}) ->
    {Places, _} = lists:mapfoldl(fun(Size, Offset) -> {{Offset, Size}, Offset + Size} end, 0, Sizes),
    Read = with_file(Path, [read], fun(File) -> file:pread(File, Places) end),
    _ = file:rename(Path, Path ++ ".spare"),
    _ = spawn(fun() -> timer:sleep(?SPARE_MS), file:delete(Path ++ ".spare", [raw]) end),
    case Read of
        {ok, [Whole]} ->
            binary_to_term(Whole);
        {ok, [Rest | Taken]} ->
            Binaries = list_to_tuple(Taken),
            Restore = fun({Own, At}, ok) when Own =:= Tag -> {element(At, Binaries), ok}; (_, ok) -> inside end,
            element(1, opencl_terms:mapfold(Restore, ok, binary_to_term(Rest)));
        {error, Why} ->
            exit(Why)
    end.

%% Runs on the worker's node.
-spec apply(file:filename(), parcel()) -> parcel().
apply(Folder, Parcel) ->
    {Module, Function, Arguments} = unpack(Parcel),
    pack(Folder, erlang:apply(Module, Function, Arguments)).
