%% @private
%% Tensors with Nx's types and meanings. This is the one private module that the package in nx/ calls. That package
%% only renames Nx's operations and options, so that what they mean can be tested here without Nx.
%%
%% Its functions raise `{opencl, Error}'.
-module(opencl_tensor).

-export([place/2, transfer/2, copy/2, to_binary/2, from_array/2, to_array/1, release/1]).
-export([apply/4, compile/3, run/4, outputs/2, cached/3]).
-export_type([t/0, place/0, operation/0, program/0, output/0, compiled/0]).

-compile({no_auto_import, [apply/3]}).

-type place() :: #{queue := opencl_queue:t(), f64_as_f32 := boolean()}.
%% Data on the host has Nx's bits. A scalar stays there, and is an argument of the kernels that use it.
-type t() :: #{type := opencl_tensor_type:t(), shape := tuple(), data := opencl_array:t() | bitstring(),
               place := place() | nil}.
-type operation() :: opencl_tensor_operation:t().
-type program() :: opencl_tensor_program:t().
-type output() :: opencl_tensor_program:output().
-type compiled() :: opencl_tensor_compiler:compiled().

-define(PROGRAMS, 512).
-define(RAISING(Call), opencl_error:raising(fun() -> Call end)).

%% `Where' is a queue, a device, a filter as for opencl_device:select/1, or `nil' for the default device.
-spec place(term(), term()) -> place().
place(Where, AsSingle) when is_boolean(AsSingle) -> ?RAISING(#{queue => queue(Where), f64_as_f32 => AsSingle});
place(_, Other) -> opencl_error:raise_invalid({term, f64_as_f32}, "`true` or `false`", Other).

-spec queue(term()) -> opencl_queue:t().
queue(nil) -> opencl_handle:default_queue(opencl_device_selector:default());
queue(#{ref := {flow_t, _, _}}) -> opencl_error:fail(invalid_argument, "a flow cannot hold tensors", []);
queue(#{} = Handle) -> opencl_handle:to_queue(Handle);
queue(Filter) -> opencl_handle:default_queue(opencl_device_selector:select(Filter)).

%%% Memory

%% The tensor at a place. If it is a copy, the source is released.
-spec transfer(t(), place()) -> t().
transfer(Tensor, Place) ->
    ?RAISING(case moved(Tensor, Place) of
        {own, Same} -> Same;
        {new, Copy} -> _ = release(Tensor), Copy
    end).

%% The tensor at a place, in memory of its own.
-spec copy(t(), place()) -> t().
copy(Tensor, Place) ->
    ?RAISING(case moved(Tensor, Place) of
        {own, #{data := #{} = Array} = Same} -> Same#{data := opencl_slices:copy(Array)};
        {_, Copy} -> Copy
    end).

-spec moved(term(), place()) -> {own | new, t()}.
moved(Term, Place) ->
    case opencl_tensor_memory:check(Term) of
        #{shape := {}, type := Type, data := Bits} = Scalar when is_bitstring(Bits) ->
            _ = opencl_tensor_type:storage(Type, Place),
            {own, Scalar#{place := Place}};
        #{type := Type} = Tensor ->
            {Whose, Array} = opencl_tensor_memory:on(Tensor, Place),
            {Whose, opencl_tensor_memory:new(Array, Type, Place)}
    end.

%% Waits for up to so many of its first elements.
-spec to_binary(t(), non_neg_integer() | infinity) -> bitstring().
to_binary(Tensor, Limit) -> ?RAISING(opencl_tensor_memory:read(opencl_tensor_memory:check(Tensor), Limit)).

%% A tensor that shares the array's memory. `AsSingle' holds for what is computed from it, unless it has doubles.
-spec from_array(opencl_array:t(), boolean()) -> t().
from_array(Term, AsSingle) ->
    ?RAISING(begin
        #{type := Type, queue := Queue} = Array = opencl_storage:check("the array", Term),
        opencl_tensor_memory:share(Array, Type, place(Queue, AsSingle andalso not opencl_type:is_double(Type)))
    end).

%% An array that shares the tensor's memory.
-spec to_array(t()) -> opencl_array:t().
to_array(Term) ->
    ?RAISING(begin
        #{type := Type, place := Place} = Tensor = opencl_tensor_memory:check(Term),
        opencl_type:is_type(Type) orelse opencl_error:fail(
            invalid_argument, "arrays have no type `~ts`; see Nx.as_type/2", [opencl_tensor_type:name(Type)]),
        case opencl_tensor_memory:on(Tensor, Place) of
            {own, Array} -> opencl_storage:share(Array);
            {new, Array} -> Array
        end
    end).

-spec release(t()) -> ok | already_deallocated.
release(#{data := #{} = Array}) ->
    case opencl_nif:buffer_facts(opencl_storage:memory(Array)) of
        {ok, _} -> opencl_storage:free(Array);
        {error, _} -> already_deallocated
    end;
release(_) ->
    ok.

%%% Operations

%% Runs one operation now, at the place of its largest operand on a device, or else at `Default'.
-spec apply(operation(), [t()], output(), place()) -> t().
apply(Operation, Terms, {Type, Shape}, Default) ->
    ?RAISING(begin
        Operands = lists:map(fun opencl_tensor_memory:check/1, Terms),
        Places = [{-opencl_storage:count(Array), Place} || #{data := #{} = Array, place := Place} <- Operands],
        {_, Place} = hd(lists:keysort(1, Places) ++ [{0, Default}]),
        opencl_tensor_type:is_type(Type) orelse opencl_error:invalid("the type", "one of Nx's", Type),
        evaluate(Operation, Operands, opencl_tensor_value:template(Type, opencl_shape:parse(Shape), Place), Place)
    end).

-spec evaluate(operation(), [t()], opencl_tensor_value:template(), place()) -> t().
evaluate(reshape, [#{data := #{ref := {mem_t, _, _}} = Array, type := Type} = Tensor], #{shape := Shape}, Place) ->
    opencl_tensor_memory:check((opencl_tensor_memory:share(Array, Type, Place))#{shape := Shape,
                                                                                 place := map_get(place, Tensor)});
evaluate(Operation, Operands, #{type := Type} = Template, #{queue := Queue} = Place) ->
    Values = [value(Operand, Place) || Operand <- Operands],
    Array = opencl_eager:apart(fun() ->
        opencl_trace:on(Queue),
        Result = opencl_tensor_operation:apply(Operation, Values, Template, Queue),
        opencl_trace:import(opencl_tensor_value:stored(Result))
    end),
    opencl_tensor_memory:new(Array, Type, Place).

-spec value(t(), place()) -> opencl_tensor_value:t().
value(#{type := {_, Size} = Type, shape := Shape, data := Data} = Tensor, Place) ->
    Own = if bit_size(Data) =:= Size -> Data; true -> element(2, opencl_tensor_memory:on(Tensor, Place)) end,
    (opencl_tensor_value:template(Type, Shape, Place))#{data => Own}.

%%% Programs

%% Builds the kernels of a program whose parameters have these types and shapes.
-spec compile(program(), [output()], place()) -> compiled().
compile(Program, Parameters, Place) -> ?RAISING(opencl_tensor_compiler:compile(Program, Parameters, Place)).

%% Runs it at the place that it was compiled for, to which the tensors are copied if need be. The program's host
%% functions are given `Context'.
-spec run(compiled(), [t()], Context :: term(), place()) -> [t()].
run(Compiled, Tensors, Context, Place) -> ?RAISING(opencl_tensor_compiler:run(Compiled, Tensors, Context, Place)).

%% The outputs of the step `{arrays, Fun}' for such operands.
-spec outputs(function(), [output()]) -> [output()].
outputs(Fun, Operands) -> ?RAISING(opencl_tensor_compiler:outputs(Fun, Operands)).

%% Computes a value once for a key and a place, however many processes ask. The latest 512 are kept for as long as
%% the queue lives, so the value must not hold that.
-spec cached(term(), place(), fun(() -> Value)) -> Value.
cached(Key, #{queue := Queue, f64_as_f32 := AsSingle}, Compute) ->
    ?RAISING(opencl_target:memo(Queue, programs, ?PROGRAMS, {AsSingle, Key}, Compute)).
