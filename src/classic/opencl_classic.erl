%% @private
%% Calls the NIF for the classic API, and gives results their classic shape.
-module(opencl_classic).

-export([run/2, dirty/2, job/2, build/2, async/2, result/1, catching/1, then/2]).
-export([mode/1, list/1, pairs/2, badarg/1, format_error/2]).

-spec run(atom(), [term()]) -> term().
run(Function, Arguments) -> result(opencl_call:run(Function, Arguments)).

-spec dirty(atom(), [term()]) -> term().
dirty(Function, Arguments) -> result(opencl_call:dirty(Function, Arguments)).

-spec job(atom(), [term()]) -> term().
job(Function, Arguments) -> result(opencl_call:job(Function, Arguments)).

-spec build(build | compile | link, [term(), ...]) -> term().
build(Step, Arguments) ->
    catching(fun() -> case opencl_build:step(Step, Arguments) of ok -> ok; Linked -> {ok, Linked} end end).

%% Starts a job whose result comes as `{cl_async, Ref, Result}'.
-spec async(atom(), [term()]) -> term().
async(Function, Arguments) ->
    Ref = make_ref(),
    case run(Function, [opencl_call:address(cl_async, Ref) | Arguments]) of
        pending -> {ok, Ref};
        {pending, Program} -> {ok, {Ref, Program}};
        Error -> Error
    end.

-spec result(term()) -> term().
result({error, #{code := Code}}) -> {error, opencl_nif:code_name(Code)};
result({error, #{reason := invalid_argument, message := Message}}) -> badarg(Message);
result({error, #{reason := Reason}}) -> {error, Reason};
result(Result) -> Result.

-spec catching(fun(() -> term())) -> term().
catching(Fun) -> result(opencl_error:catching(Fun)).

-spec then({ok, Value} | Other, fun((Value) -> Result)) -> Result | Other.
then({ok, Value}, Fun) -> Fun(Value);
then(Other, _) -> Other.

%% The reason stays `badarg', and the shell and crash reports add the message.
-spec badarg(unicode:chardata()) -> no_return().
badarg(Message) ->
    erlang:error(badarg, none, [{error_info, #{module => ?MODULE, cause => Message}}]).

-spec format_error(term(), erlang:stacktrace()) -> #{general := unicode:chardata()}.
format_error(_, [{_, _, _, Details} | _]) ->
    #{cause := Message} = proplists:get_value(error_info, Details),
    #{general => unicode:characters_to_binary(Message)}.

-spec mode(term()) -> classic | nowait.
mode(true) -> classic;
mode(false) -> nowait;
mode(_) -> badarg("WantEvent must be true or false").

-spec list(term()) -> list().
list(List) when length(List) >= 0 -> List;
list(_) -> badarg("expected a proper list").

-spec pairs(term(), term()) -> [{term(), term()}].
pairs(Firsts, Seconds) when length(Firsts) =:= length(Seconds) -> lists:zip(Firsts, Seconds);
pairs(_, _) -> badarg("expected two lists of the same length").
