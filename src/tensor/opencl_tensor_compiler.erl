%% @private
%% Compiles a program on tensors into a plan, and runs that.
-module(opencl_tensor_compiler).

-export([compile/3, run/4, outputs/2]).
-export_type([compiled/0]).

-type output() :: opencl_tensor_program:output().
%% It holds no queue, so that it can be kept on one.
-type compiled() :: #{plan := opencl_plan:t(), parameters := [opencl_tensor_value:template()],
                      constants := [opencl_handle:native()], results := [opencl_tensor_value:template()]}.

-spec compile(opencl_tensor_program:t(), [output()], opencl_tensor:place()) -> compiled().
compile(Program, Parameters, #{queue := Queue} = Place) ->
    {Graph, Compiled} = with_parameters(Parameters, Place, fun(Inputs) ->
        Values = opencl_tensor_program:trace(Program, Inputs, Place),
        Own = opencl_trace:graph([opencl_tensor_value:stored(Value) || Value <- Values], shared),
        {Own, #{parameters => [maps:remove(data, Input) || Input <- Inputs],
                constants => [opencl_storage:memory(Array) || Array <- opencl_trace:inputs()],
                results => [maps:with([type, storage, shape], Value) || Value <- Values]}}
    end),
    Compiled#{plan => opencl_plan:compile(Queue, Graph)}.

-spec with_parameters([output()], opencl_tensor:place(), fun(([opencl_tensor_value:t()]) -> Value)) -> Value.
with_parameters(Parameters, #{queue := Queue} = Place, Fun) ->
    opencl_trace:run({traced, Queue, 32}, fun() ->
        Fun([Template#{data => opencl_trace:input(#{type => Storage, shape => opencl_shape:parse(Shape)}, whole)}
             || {Type, Shape} <- Parameters,
                #{storage := Storage} = Template <- [opencl_tensor_value:template(Type, Shape, Place)]])
    end).

-spec run(compiled(), [term()], term(), opencl_tensor:place()) -> [opencl_tensor:t()].
run(#{plan := Plan, parameters := Parameters, constants := Constants, results := Results}, Tensors, Context,
    #{queue := Queue} = Place) ->
    length(Tensors) =:= length(Parameters) orelse opencl_error:fail(
        invalid_argument, "the function takes ~b tensors, and was given ~b", [length(Parameters), length(Tensors)]),
    Inputs = [opencl_tensor_memory:whole(Tensor, Template, Place)
              || {Tensor, Template} <- lists:zip(Tensors, Parameters)],
    Buffers = opencl_tensor_callback:in_run(fun() ->
        opencl_run:run(Plan, Queue, Inputs ++ [#{ref => Constant} || Constant <- Constants], {Context})
    end),
    %% A result may be an input or another result. A constant is copied, since its array could be written.
    Outputs = [case lists:member(Buffer, Constants) of
                   true -> opencl_tensor_memory:new(opencl_slices:copy(Array), Type, Place);
                   false -> opencl_tensor_memory:share(Array, Type, Place)
               end || {Buffer, #{type := Type, storage := Storage, shape := Shape}} <- lists:zip(Buffers, Results),
                      Array <- [opencl_storage:whole(Buffer, Queue, Storage, Shape)]],
    Handles = lists:usort([Buffer || #{ref := Buffer} <- Inputs] ++ Buffers),
    lists:foreach(fun opencl_nif:release/1, Handles -- Constants),
    Outputs.

%% The types and shapes that a function on arrays gives for such tensors. Nothing is built or run.
-spec outputs(function(), [output()]) -> [output()].
outputs(Fun, Parameters) ->
    Queue = opencl_trace:queue(),
    %% Where it will run is not known yet. If doubles are tried as singles here, a single that results stands for one.
    AsSingle = not map_get(f64, opencl_target:profile(Queue)) andalso
        lists:any(fun({Type, _}) -> opencl_type:is_double(Type) end, Parameters),
    Widened = fun(Type) when AsSingle, Type =:= {f, 32} orelse Type =:= {c, 64} -> opencl_rules:merge(Type, {f, 64});
                 (Type) -> Type
              end,
    with_parameters(Parameters, #{queue => Queue, f64_as_f32 => AsSingle}, fun(Inputs) ->
        [{Widened(Type), Shape} || #{type := Type, shape := Shape} <- opencl_tensor_callback:arrays(Fun, Inputs)]
    end).
