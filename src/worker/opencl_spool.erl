%% @private
%% Large terms pass to and from a local node in files, so that they hold up no other call and have no size limit.
-module(opencl_spool).

-export([create/0, pack/2, unpack/1, apply/2]).
-export_type([parcel/0]).

-compile({no_auto_import, [apply/2]}).

-type parcel() :: {inline, term()} | {file, file:filename()}.

%% Sending this much costs about what a file does.
-define(LARGEST_INLINE, 65536).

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
            Path = filename:join(Folder, [os:getpid(), "_", integer_to_list(erlang:unique_integer([positive]))]),
            case file:write_file(Path, term_to_iovec(Term), [raw, exclusive]) of
                ok -> {file, Path};
                {error, _} -> _ = file:delete(Path, [raw]), {inline, Term}
            end
    end.

%% It exits if the folder has gone with its node.
-spec unpack(parcel()) -> term().
unpack({inline, Term}) ->
    Term;
unpack({file, Path}) ->
    Read = file:read_file(Path),
    _ = file:delete(Path, [raw]),
    case Read of {ok, Bytes} -> binary_to_term(Bytes); {error, Why} -> exit(Why) end.

%% Runs on the worker's node.
-spec apply(file:filename(), parcel()) -> parcel().
apply(Folder, Parcel) ->
    {Module, Function, Arguments} = unpack(Parcel),
    pack(Folder, erlang:apply(Module, Function, Arguments)).
