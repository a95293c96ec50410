%% @private
%% Compiles a program on tensors into a plan, and runs that.
-module(opencl_tensor_compiler).

-export([compile/3, run/4, outputs/2]).
-export_type([compiled/0]).

-type output() :: opencl_tensor_program:output().
%% It holds no queue, so that it can be kept on one. Each result is a buffer among the inputs and then the plan's
%% results, which are numbered together.
-type compiled() :: #{plan := opencl_plan:t(), parameters := [opencl_tensor_value:template()],
                      constants := [#{ref := opencl_handle:native()}],
                      results := [{pos_integer(), opencl_tensor_value:template()}]}.

-spec compile(opencl_tensor_program:t(), [output()], opencl_tensor:place()) -> compiled().
compile(Program, Parameters, #{queue := Queue} = Place) ->
    {Graph, Compiled} = with_parameters(Parameters, Place, fun(Inputs) ->
        Values = opencl_tensor_program:trace(Program, Inputs, Place),
        Arrays = [opencl_tensor_value:stored(Value) || Value <- Values],
        Ids = lists:map(fun opencl_trace:id/1, Arrays),
        Given = [opencl_trace:id(Array) || #{data := Array} <- Inputs],
        %% A result that is an input, or that is there twice, is shared and not copied.
        Made = maps:without(Given, maps:from_list(lists:zip(Ids, Arrays))),
        {Own, Wanted} = lists:unzip(lists:keysort(1, maps:to_list(Made))),
        Numbers = maps:from_list([{Id, Number} || {Number, Id} <- lists:enumerate(Given ++ Own)]),
        {opencl_trace:graph(Wanted),
         #{parameters => [maps:remove(data, Input) || Input <- Inputs],
           constants => [maps:with([ref], Array) || Array <- opencl_trace:inputs()],
           results => [{map_get(Id, Numbers), maps:remove(data, Value)} || {Id, Value} <- lists:zip(Ids, Values)]}}
    end),
    Compiled#{plan => opencl_plan:load(Queue, opencl_plan:new(Queue, Graph))}.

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
    Made = opencl_run:run(Plan, Queue, Inputs ++ Constants, {Context}),
    Buffers = [Buffer || #{ref := Buffer} <- Inputs] ++ Made,
    Numbered = list_to_tuple(Buffers),
    Shared = [opencl_tensor_memory:share(opencl_storage:whole(element(Number, Numbered), Queue, Storage, Shape), Type,
                                         Place)
              || {Number, #{type := Type, storage := Storage, shape := Shape}} <- Results],
    lists:foreach(fun opencl_nif:release/1, Buffers),
    Shared.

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
