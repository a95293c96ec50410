%% @private
%% Users' functions inside a program: those that the host calls in each run, and those on arrays, which are traced.
-module(opencl_tensor_callback).

-export([host/4, once/1, in_run/1, arrays/2]).

-type value() :: opencl_tensor_value:t().
-type template() :: opencl_tensor_value:template().

%% The function may keep its tensors, since each has a handle of its own.
-spec host(function(), [value()], [template()], opencl_tensor:place()) -> [value()].
host(Fun, Operands, Templates, #{f64_as_f32 := AsSingle}) ->
    Types = [Type || #{type := Type} <- Operands],
    %% It is kept on the queue, so it must not hold that.
    Call = fun(Arrays, Queue, {Context}) ->
        Place = #{queue => Queue, f64_as_f32 => AsSingle},
        Results = Fun([opencl_tensor_memory:share(Array, Type, Place) || {Array, Type} <- lists:zip(Arrays, Types)],
                      Context),
        [opencl_tensor_memory:whole(Result, Template, Place) || {Result, Template} <- lists:zip(Results, Templates)]
    end,
    Arrays = opencl_control:host(Call, [opencl_tensor_value:stored(Operand) || Operand <- Operands],
                                 [{Storage, Shape} || #{storage := Storage, shape := Shape} <- Templates]),
    lists:zipwith(fun opencl_tensor_value:new/2, Arrays, Templates).

%% For a step that calls the host and is traced in several branches, of which more than one may run. It gives a step
%% to come before those, and the step with its function called only once after each time that that has run.
-spec once(term()) -> {tuple(), tuple()} | false.
once(Operation) when element(1, Operation) =:= host; element(1, Operation) =:= hook ->
    {Key, Fun} = {make_ref(), element(2, Operation)},
    Once = fun(Tensors, Context) ->
        case get(?MODULE) of
            #{Key := Result} -> Result;
            Called -> Result = Fun(Tensors, Context), put(?MODULE, Called#{Key => Result}), Result
        end
    end,
    {{hook, fun([], _) -> put(?MODULE, maps:remove(Key, get(?MODULE))) end, 0}, setelement(2, Operation, Once)};
once(_) ->
    false.

%% Keeps what such functions have given for the length of a run, which may be inside another's.
-spec in_run(fun(() -> Value)) -> Value.
in_run(Run) -> opencl_dictionary:with(?MODULE, #{}, Run).

-spec arrays(function(), [value()]) -> [opencl_array:t()].
arrays(Fun, Operands) ->
    Arguments = [case opencl_trace:import(opencl_tensor_value:numbers(Operand)) of
                     #{shape := {}} = Scalar -> opencl_trace:as_number(Scalar);
                     Array -> Array
                 end || Operand <- Operands],
    [opencl_trace:check("a result", Result) || Result <- opencl_scope:tracing(fun() -> Fun(Arguments) end)].
