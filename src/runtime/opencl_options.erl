%% @private
%% Checks the options of a public function, given as a map or a list of pairs, and fills in their defaults.
-module(opencl_options).

-export([with/3, parse/2, choice/3]).

%% Calls `Fun' with the options, and returns a thrown error as a value.
-spec with(term(), map(), fun((map()) -> Result)) -> Result | {error, opencl:error()}.
with(Options, Defaults, Fun) ->
    opencl_error:catching(fun() -> Fun(parse(Options, Defaults)) end).

%% In a list the first of two values wins, and `nil' means the default, as Elixir has it.
-spec parse(term(), map()) -> map().
parse([], Defaults) ->
    Defaults;
parse([{Key, Value} | Rest], Defaults) when is_map_key(Key, Defaults) ->
    Others = parse(Rest, Defaults),
    Others#{Key := if Value =:= nil -> map_get(Key, Defaults); true -> Value end};
parse([{Key, _} | _], Defaults) ->
    opencl_error:invalid("an option", one_of(maps:keys(Defaults)), Key,
                         [["write it as an atom"] || not is_atom(Key)]);
parse(Options, Defaults) when is_map(Options), not is_map_key('__struct__', Options) ->
    parse(maps:to_list(Options), Defaults);
parse(Other, Defaults) ->
    Kind = [{erlang, <<"a map or a list of pairs">>}, {elixir, <<"a keyword list">>}],
    Keys = [[" with any of ", opencl_message:terms(lists:sort(maps:keys(Defaults)))] || map_size(Defaults) > 0],
    Advice = case is_list(Other) andalso not opencl_message:is_text(Other) of
        true -> "give each its name and its value";
        false -> "options come last, after the other arguments"
    end,
    opencl_error:invalid("options", [Kind, Keys], Other, Advice).

%% What the value of option `Key' stands for.
-spec choice(atom(), map(), [{atom() | integer(), Meaning}]) -> Meaning.
choice(Key, Options, Meanings) ->
    Value = map_get(Key, Options),
    case lists:keyfind(Value, 1, Meanings) of
        {_, Meaning} -> Meaning;
        false -> opencl_error:invalid({term, Key}, one_of([Name || {Name, _} <- Meanings]), Value)
    end.

-spec one_of([atom() | integer()]) -> opencl_message:text().
one_of(Names) ->
    ["one of ", opencl_message:terms(lists:sort(Names))].
