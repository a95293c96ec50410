%% @private
%% Makes error maps. Private modules throw them as `{opencl, Error}', and public functions turn that into an
%% `{error, Error}' result with catching/1, or into an exception with raising/1.
%% See opencl_message for how to write a message so that each language gets its own spelling.
-module(opencl_error).

-export([fail/3, result/3, invalid/3, invalid/4, invalid_result/3, raise_invalid/3, about/2, reworded/2, text/1]).
-export([value/1, catching/1, raising/1]).

-type text() :: opencl_message:text().

-spec fail(atom(), io:format(), [term()]) -> no_return().
fail(Reason, Format, Arguments) ->
    throw({opencl, element(2, result(Reason, Format, Arguments))}).

-spec result(atom(), io:format(), [term()]) -> {error, opencl:error()}.
result(Reason, Format, Arguments) ->
    {error, reworded(#{reason => Reason}, opencl_message:format(Format, Arguments))}.

%% Throws "`Name' must be `Expected', got `Term'". An option is named as `{term, Key}', and `Expected' is marked.
-spec invalid(text(), text(), term()) -> no_return().
invalid(Name, Expected, Term) ->
    invalid(Name, Expected, Term, []).

%% The same, followed by marked advice, if there is any.
-spec invalid(text(), text(), term(), text()) -> no_return().
invalid(Name, Expected, Term, Advice) ->
    throw({opencl, mismatch(Name, Expected, Term, Advice)}).

-spec raise_invalid(text(), text(), term()) -> no_return().
raise_invalid(Name, Expected, Term) ->
    error({opencl, mismatch(Name, Expected, Term, [])}).

-spec invalid_result(text(), text(), term()) -> {error, opencl:error()}.
invalid_result(Name, Expected, Term) ->
    {error, mismatch(Name, Expected, Term, [])}.

-spec mismatch(text(), text(), term(), text()) -> opencl:error().
mismatch(Name, Expected, Term, Advice) ->
    Remedy = case opencl_message:advice(Term) of
        [] -> [["; ", opencl_message:marked(Advice)] || Advice =/= []];
        General -> General
    end,
    reworded(#{reason => invalid_argument},
             [Name, " must be ", opencl_message:marked(Expected), ", got ", opencl_message:describe(Term), Remedy]).

%% Puts what an error is about in front of its message.
-spec about(text(), opencl:error()) -> opencl:error().
about(Subject, Error) ->
    reworded(Error, [Subject, ": ", text(Error)]).

%% Sets the message. The error has `parts' only if Elixir may spell it differently.
-spec reworded(#{reason := atom(), atom() => term()}, text()) -> opencl:error().
reworded(Error, Text) ->
    Parts = opencl_message:parts(Text),
    Worded = Error#{message => opencl_message:in_erlang(Parts)},
    case lists:all(fun is_binary/1, Parts) of
        true -> maps:remove(parts, Worded);
        false -> Worded#{parts => Parts}
    end.

%% An error's message, for quoting in another.
-spec text(opencl:error()) -> text().
text(#{parts := Parts}) -> Parts;
text(#{message := Message}) -> Message.

%% The value in a result, or a throw of its error.
-spec value(ok | {ok, Value} | {error, opencl:error()}) -> ok | Value.
value(ok) -> ok;
value({ok, Value}) -> Value;
value({error, Error}) -> throw({opencl, Error}).

-spec catching(fun(() -> Result)) -> Result | {error, opencl:error()}.
catching(Fun) ->
    try
        Fun()
    catch
        throw:{opencl, Error} -> {error, Error}
    end.

%% For the few functions that return a bare value.
-spec raising(fun(() -> Result)) -> Result.
raising(Fun) ->
    try
        Fun()
    catch
        throw:{opencl, Error} -> error({opencl, Error})
    end.
