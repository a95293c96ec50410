%% @private
%% Says which of the active profiles the calling process belongs to: those of the whole node, its own, and those of the
%% processes that started it or that it works for.
-module(opencl_origin).

-export([members/1, detach/0]).
-export_type([profiles/0]).

-type profiles() :: [{Id :: non_neg_integer(), Owner :: pid() | all}].

-define(PARENTS, opencl_parents).

-spec members(profiles()) -> [non_neg_integer()].
members(Profiles) ->
    [Id || {Id, Owner} <- Profiles, Owner =:= all orelse Owner =:= self() orelse lists:member(Owner, elders())].

%% Elixir's tasks know their callers, even when a supervisor has started them.
-spec elders() -> [term()].
elders() ->
    Callers = case get('$callers') of List when length(List) > 0 -> List; _ -> [] end,
    case get(?PARENTS) of
        undefined -> put(?PARENTS, parents(self())), elders();
        Parents -> Callers ++ Parents
    end.

-spec parents(pid()) -> [pid()].
parents(Pid) ->
    case process_info(Pid, parent) of
        {parent, Parent} when is_pid(Parent), node(Parent) =:= node() -> [Parent | parents(Parent)];
        _ -> []
    end.

%% For work of our own, which the process that happened to start it should not be charged for.
-spec detach() -> ok.
detach() ->
    put(?PARENTS, []),
    ok.
