%% @private
%% Chooses a device: the default, or the first that a predicate or a filter string accepts. A filter string is
%% alternatives of `backend:type:index', separated by commas. These functions throw their errors.
-module(opencl_device_selector).

-export([default/0, select/1]).

-define(TYPES, [gpu, accelerator, cpu, custom]).
-define(LONGEST_FILTER, 1000).

%% It is chosen once for the node.
-spec default() -> opencl_device:t().
default() ->
    opencl_registry:constant(opencl_default_device, fun() ->
        case opencl_config:get("OPENCL_DEVICE", device, undefined) of
            undefined -> preferred();
            Filter -> configured(Filter)
        end
    end).

-spec configured(term()) -> opencl_device:t().
configured(Filter) ->
    try
        select(Filter)
    catch throw:{opencl, Error} ->
        throw({opencl, opencl_error:about(["OPENCL_DEVICE or the setting ", {term, device}], Error)})
    end.

%% The first GPU listed is often the integrated one, and a discrete one is usually much faster.
-spec preferred() -> opencl_device:t().
preferred() ->
    case lists:search(fun is_discrete_gpu/1, opencl_registry:devices()) of
        {value, Device} -> Device;
        false -> select("gpu,accelerator,cpu,0")
    end.

-spec is_discrete_gpu(opencl_device:t()) -> boolean().
is_discrete_gpu(#{type := Type} = Device) ->
    Type =:= gpu andalso opencl_call:info(device, Device, none, host_unified_memory) =:= {ok, false}.

-spec select(term()) -> opencl_device:t().
select(Predicate) when is_function(Predicate, 1) ->
    Accepts = fun(Device) -> not lists:member(Predicate(Device), [false, nil]) end,
    case lists:search(Accepts, opencl_registry:devices()) of
        {value, Device} -> Device;
        false -> not_found("the predicate")
    end;
select(Filter) ->
    Text = text(Filter),
    Entries = opencl_registry:entries(),
    case [Device || {Type, Index} <- parse(Text),
                    {Position, #{device := Device}} <- lists:enumerate(opencl_registry:of_type(Type, Entries)),
                    Position =:= Index + 1] of
        [Device | _] -> Device;
        [] -> not_found(io_lib:format("the filter \"~ts\"", [Text]))
    end.

-spec text(term()) -> string().
text(Atom) when is_atom(Atom) ->
    atom_to_list(Atom);
text(Index) when is_integer(Index), Index >= 0, Index < 1 bsl 32 ->
    integer_to_list(Index);
text(Binary) when byte_size(Binary) =< ?LONGEST_FILTER, is_binary(Binary) ->
    case unicode:characters_to_list(Binary) of
        Text when is_list(Text) -> Text;
        _ -> not_a_filter(Binary)
    end;
text(List) when length(List) =< ?LONGEST_FILTER ->
    case io_lib:char_list(List) of
        true -> List;
        false -> not_a_filter(List)
    end;
text(Other) ->
    not_a_filter(Other).

-spec not_a_filter(term()) -> no_return().
not_a_filter(Term) ->
    opencl_error:invalid(filter, "a string such as \"gpu,cpu\" or a function of one device", Term).

-spec parse(string()) -> [{atom(), non_neg_integer()}].
parse(Text) ->
    Alternatives = [parts(Alternative) || Alternative <- string:split(string:lowercase(Text), ",", all)],
    %% A stray comma must not let any device match.
    case [Parts || Parts <- Alternatives, Parts =/= []] of
        [] -> [{any, 0}];
        Given -> [backend(Parts, Text) || Parts <- Given]
    end.

-spec parts(string()) -> [string()].
parts(Alternative) ->
    [Part || Padded <- string:split(Alternative, ":", all), Part <- [string:trim(Padded)], Part =/= ""].

-spec backend([string()], string()) -> {atom(), non_neg_integer()}.
backend(["opencl" | Parts], Text) -> type(Parts, Text);
backend(Parts, Text) -> type(Parts, Text).

-spec type([string()], string()) -> {atom(), non_neg_integer()}.
type(Parts, Text) ->
    case [Type || Type <- ?TYPES, lists:prefix([atom_to_list(Type)], Parts)] of
        [Type] -> {Type, index(tl(Parts), Text)};
        [] -> {any, index(Parts, Text)}
    end.

-spec index([string()], string()) -> non_neg_integer().
index([], _) ->
    0;
index([Part | Rest], Text) ->
    case {string:to_integer(Part), Rest} of
        {{Index, ""}, []} when Index >= 0 -> Index;
        {{Index, ""}, [Extra | _]} when Index >= 0 -> unexpected(Extra, Text);
        _ -> unexpected(Part, Text)
    end.

-spec unexpected(string(), string()) -> no_return().
unexpected(Part, Text) ->
    opencl_error:fail(invalid_argument,
        "the filter \"~ts\" has an unexpected \"~ts\"; write backend:type:index with any part left out, "
        "where backend is opencl and type is gpu, cpu, accelerator or custom", [Text, Part]).

-spec not_found(unicode:chardata()) -> no_return().
not_found(What) ->
    case opencl_registry:devices() of
        [] ->
            opencl_error:fail(device_not_found, "there is no OpenCL device: ~ts", [opencl_registry:advice()]);
        Devices ->
            Lines = [["\n  ", Filter, "  ", Name] || #{filter := Filter, name := Name} <- Devices],
            opencl_error:fail(device_not_found, "no device matches ~ts; there are:~ts", [What, Lines])
    end.
