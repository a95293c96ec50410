%% @private
%% The graph that this process is building. Array functions only add nodes to it, and give traced arrays that stand
%% for their results. An eager call is a short trace that runs at once.
%%
%% A traced array has a type and a shape, but its `ref' names a node. Nodes count in flat positions, so a reshape
%% changes only the array.
-module(opencl_trace).

-export([run/2, nested/1, mode/0, on/1, queue/0, width/0, graph/1, graph/2, inputs/0, peek/0, has_peeked/0]).
-export([check/2, is_traced/1, add/4, add_anew/4, id/1, import/1, input/2, pointer/1, buffer/1, scalar/2,
         effect/1, verify/2, so_far/0]).
-export([as_number/1, argument/2, number/1]).
-export_type([graph/0, source/0]).

-type id() :: opencl_lowering:id().
%% Where a run finds one of its numbers: given, drawn anew, the offset of an input that is a slice, or made of one of
%% the numbers that the traced function is called with.
-type source() :: {given, opencl:argument()} | {random, reference()} | {offset, Input :: pos_integer()}
                  | {argument, pos_integer(), fun((term()) -> opencl:argument())}.
%% Each check is called with its arrays after a run, and may throw.
-type graph() :: #{nodes := opencl_lowering:nodes(), inputs := [id()], numbers := [source()], results := [id()],
                   effects := [id()], checks := [{[{id(), opencl_type:t(), opencl_shape:t()}], function()}]}.

-record(trace, {
    %% Its own, and then those of the traces that it is nested in.
    names :: [reference(), ...],
    mode :: eager | traced,
    queue :: opencl_queue:t() | undefined,
    %% The bits of a float that is made of numbers alone.
    width = 32 :: 32 | 64,
    nodes = #{} :: opencl_lowering:nodes(),
    %% What has been added, so that nothing is computed twice.
    known = #{} :: #{term() => id()},
    %% The latest comes first, as it does in the other lists.
    inputs = [] :: [{id(), opencl_array:t() | argument}],
    numbers = [] :: [source()],
    effects = [] :: [id()],
    checks = [] :: [tuple()],
    has_peeked = false :: boolean()
}).

-define(TAG, 'Elixir.OpenCL.Array').
%% The shape of a buffer of which slices are taken.
-define(ANY_SIZE, {1 bsl 48}).

%%% The trace

%% Calls `Fun' in a new trace, apart from any other.
-spec run(eager | {traced, opencl_queue:t() | undefined, 32 | 64}, fun(() -> Value)) -> Value.
run(eager, Fun) ->
    within(#trace{names = [make_ref()], mode = eager}, Fun);
run({traced, Queue, Width}, Fun) ->
    within(#trace{names = [make_ref()], mode = traced, queue = Queue, width = Width}, Fun).

%% For the body of a loop or a branch. What it uses of the outer trace becomes its inputs.
-spec nested(fun(() -> Value)) -> Value.
nested(Fun) ->
    #trace{names = Names, queue = Queue, width = Width} = get(?MODULE),
    {Value, Inner} = within(#trace{names = [make_ref() | Names], mode = traced, queue = Queue, width = Width},
                            fun() -> {Fun(), get(?MODULE)} end),
    Inner#trace.has_peeked andalso peek(),
    Inner#trace.queue =:= undefined orelse on(Inner#trace.queue),
    Value.

-spec within(#trace{}, fun(() -> Value)) -> Value.
within(Trace, Fun) -> opencl_dictionary:with(?MODULE, Trace, Fun).

-spec mode() -> eager | traced | none.
mode() -> case get(?MODULE) of #trace{mode = Mode} -> Mode; undefined -> none end.

%% A graph runs on one queue, which is the first that it meets.
-spec on(opencl_queue:t()) -> ok.
on(Queue) ->
    case get(?MODULE) of
        #trace{queue = undefined} = Trace -> put(?MODULE, Trace#trace{queue = Queue});
        #trace{queue = Own} ->
            opencl_storage:queue_of([{"the graph", #{queue => Own}}, {"an array", #{queue => Queue}}])
    end,
    ok.

%% The trace's queue, or else the default device's.
-spec queue() -> opencl_queue:t().
queue() ->
    case get(?MODULE) of
        #trace{queue = #{} = Queue} -> Queue;
        _ -> opencl_handle:default_queue(opencl_device_selector:default())
    end.

-spec width() -> 32 | 64.
width() -> (get(?MODULE))#trace.width.

%% Notes that a type has been chosen by the size of an integer argument.
-spec peek() -> ok.
peek() -> _ = put(?MODULE, (get(?MODULE))#trace{has_peeked = true}), ok.

-spec has_peeked() -> boolean().
has_peeked() -> (get(?MODULE))#trace.has_peeked.

%% The graph that computes these arrays, each into memory of its own. It takes over the effects and the checks.
-spec graph([opencl_array:t()]) -> graph().
graph(Arrays) -> graph(Arrays, own).

%% `shared' results may be the buffers of its inputs, or of each other.
-spec graph([opencl_array:t()], own | shared) -> graph().
graph(Arrays, Memory) ->
    Results = case Memory of
        own -> element(1, lists:mapfoldl(fun result/2, #{}, Arrays));
        shared -> [id(Array) || Array <- Arrays]
    end,
    #trace{nodes = Nodes, inputs = Inputs, numbers = Numbers, effects = Effects, checks = Checks} = Trace =
        get(?MODULE),
    put(?MODULE, Trace#trace{effects = [], checks = []}),
    #{nodes => Nodes, inputs => lists:reverse([Id || {Id, _} <- Inputs]), numbers => lists:reverse(Numbers),
      results => Results, effects => Effects, checks => lists:reverse(Checks)}.

-spec result(opencl_array:t(), #{id() => true}) -> {id(), #{id() => true}}.
result(#{type := Type, shape := Shape} = Array, Taken) ->
    Id = id(Array),
    Own = case map_get(Id, (get(?MODULE))#trace.nodes) of
        {Kind, _, _, _} when Kind =:= input; element(1, Kind) =:= result -> append({copy, [Id], Type, Shape});
        _ when is_map_key(Id, Taken) -> append({copy, [Id], Type, Shape});
        _ -> Id
    end,
    {Own, Taken#{Own => true}}.

%% The arrays that the trace has met, in the order of its inputs. They follow those that input/2 made.
-spec inputs() -> [opencl_array:t()].
inputs() -> lists:reverse([Array || {_, #{} = Array} <- (get(?MODULE))#trace.inputs]).

%% The nodes, and the array of each input.
-spec so_far() -> {opencl_lowering:nodes(), [{id(), opencl_array:t() | argument}]}.
so_far() -> #trace{nodes = Nodes, inputs = Inputs} = get(?MODULE), {Nodes, Inputs}.

%%% Arrays

-spec is_traced(term()) -> boolean().
is_traced(#{'__struct__' := ?TAG, ref := {traced, _, _}}) -> true;
is_traced(_) -> false.

%% An array, traced or not. A traced number counts as one with no axes.
-spec check(opencl_message:text(), term()) -> opencl_array:t().
check(Name, #{'__struct__' := ?TAG, ref := {traced, Trace, What}, type := Type, shape := Shape} = Array) ->
    case get(?MODULE) of
        #trace{names = Names} ->
            lists:member(Trace, Names) andalso opencl_type:is_type(Type) andalso opencl_shape:is_shape(Shape) orelse
                opencl_storage:refuse_stray(Name);
        undefined ->
            opencl_storage:refuse_stray(Name)
    end,
    Own = case What of
        {argument, Index, _} ->
            scalar({argument, Index, fun(Value) -> opencl_values:scalar(Name, Type, Value) end}, Type);
        {number, Id} -> Array#{ref := {traced, Trace, Id}};
        _ -> Array
    end,
    Own#{queue => queue()};
check(Name, Term) ->
    opencl_storage:check(Name, Term).

%% A node of these inputs, or the one that there is already.
-spec add(opencl_lowering:operation(), [opencl_array:t()], opencl_type:t(), opencl_shape:t()) -> opencl_array:t().
add(Operation, Inputs, Type, Shape) ->
    opencl_type:is_double(Type) andalso opencl_target:check_type(queue(), Type),
    Ids = [id(Input) || Input <- Inputs],
    Nodes = (get(?MODULE))#trace.nodes,
    %% Each use of a literal number has its own node, but equal ones make their users the same.
    Key = {Operation, [case map_get(Id, Nodes) of {{scalar, <<_/binary>>}, _, _, _} = Own -> Own; _ -> Id end
                       || Id <- Ids], Type, Shape},
    traced(once(Key, fun() -> append({Operation, Ids, Type, Shape}) end), Type, Shape).

%% A node that is never taken for another, because it has an effect or is written in place.
-spec add_anew(opencl_lowering:operation(), [opencl_array:t()], opencl_type:t(), opencl_shape:t()) -> opencl_array:t().
add_anew(Operation, Inputs, Type, Shape) ->
    traced(append({Operation, [id(Input) || Input <- Inputs], Type, Shape}), Type, Shape).

-spec once(term(), fun(() -> id())) -> id().
once(Key, Make) ->
    case get(?MODULE) of
        #trace{known = #{Key := Id}} ->
            Id;
        _ ->
            Id = Make(),
            #trace{known = Known} = Trace = get(?MODULE),
            put(?MODULE, Trace#trace{known = Known#{Key => Id}}),
            Id
    end.

-spec append(opencl_lowering:graph_node()) -> id().
append(Node) ->
    #trace{nodes = Nodes} = Trace = get(?MODULE),
    put(?MODULE, Trace#trace{nodes = Nodes#{map_size(Nodes) => Node}}),
    map_size(Nodes).

-spec traced(term(), opencl_type:t(), opencl_shape:t()) -> opencl_array:t().
traced(What, Type, Shape) ->
    #trace{names = [Name | _], queue = Queue} = get(?MODULE),
    #{'__struct__' => ?TAG, ref => {traced, Name, What}, type => Type, shape => Shape, queue => Queue}.

-spec import(opencl_array:t()) -> opencl_array:t().
import(#{type := Type, shape := Shape} = Array) -> traced(id(Array), Type, Shape).

%% The node of a checked array. Kernels trust its fields, so those of a traced one are checked against the node.
-spec id(opencl_array:t()) -> id().
id(#{ref := Ref, type := Type, shape := Shape} = Array) ->
    case {get(?MODULE), Ref} of
        {#trace{names = [Name | _], nodes = Nodes}, {traced, Name, Id}} ->
            case Nodes of
                #{Id := {_, _, Type, Own}} when Own =:= Shape -> Id;
                #{Id := {_, _, Type, Own}} -> opencl_shape:count(Own) =:= opencl_shape:count(Shape) orelse forged(), Id;
                _ -> forged()
            end;
        {#trace{names = [_]}, {slice, _, _, Strides}} ->
            once({Ref, Type, Shape}, fun() -> slice(pointer(Array), Strides, Shape) end);
        _ ->
            once({Ref, Type, if element(1, Ref) =:= slice -> Shape; true -> opencl_shape:count(Shape) end},
                 fun() -> new_input(Array, Type, Shape) end)
    end.

-spec forged() -> no_return().
forged() ->
    opencl_error:fail(invalid_argument, "the fields of a traced array were changed; use reshape or as_type", []).

-spec new_input(opencl_array:t() | argument, opencl_type:t(), opencl_shape:t()) -> id().
new_input(Source, Type, Shape) ->
    is_map(Source) andalso not is_traced(Source) andalso on(map_get(queue, Source)),
    Id = append({input, [], Type, Shape}),
    #trace{inputs = Inputs} = Trace = get(?MODULE),
    put(?MODULE, Trace#trace{inputs = [{Id, Source} | Inputs]}),
    Id.

-spec slice([opencl_array:t()], opencl_shape:strides(), opencl_shape:t()) -> id().
slice([#{type := Type} | _] = Pointer, Strides, Shape) ->
    id(add({view, 0, Strides, 1 bsl 48}, Pointer, Type, Shape)).

%% An input that each run is given, laid out as this array is.
-spec input(#{type := opencl_type:t(), shape := opencl_shape:t(), atom() => term()}, whole | as_is) -> opencl_array:t().
input(#{ref := {slice, _, _, Strides}, type := Type, shape := Shape}, as_is) ->
    traced(slice(with_offset(argument, Type), Strides, Shape), Type, Shape);
input(#{type := Type, shape := Shape}, _) ->
    traced(new_input(argument, Type, Shape), Type, Shape).

%% The array whose buffer holds this one, and the offset into that. A nested trace gets a copy of a slice.
-spec pointer(opencl_array:t()) -> [opencl_array:t()].
pointer(#{ref := Ref, type := Type} = Array) ->
    case {get(?MODULE), Ref} of
        {#trace{names = [_]}, {slice, _, _, _}} -> with_offset(Array, Type);
        _ -> [import(Array), add({constant, 0}, [], {s, 64}, {})]
    end.

%% An input that is only pointed at, so that the graph is the same whatever its size.
-spec buffer(opencl_array:t()) -> opencl_array:t().
buffer(#{type := Type} = Array) -> traced(new_input(Array, Type, ?ANY_SIZE), Type, ?ANY_SIZE).

-spec with_offset(opencl_array:t() | argument, opencl_type:t()) -> [opencl_array:t()].
with_offset(Source, Type) ->
    Base = traced(new_input(Source, Type, ?ANY_SIZE), Type, ?ANY_SIZE),
    [Base, scalar({offset, length((get(?MODULE))#trace.inputs)}, {s, 64})].

%% A number that is an argument of the kernels that use it.
-spec scalar(source(), opencl_type:t()) -> opencl_array:t().
scalar(Source, Type) ->
    opencl_type:is_double(Type) andalso opencl_target:check_type(queue(), Type),
    Slot = fun() ->
        #trace{numbers = Numbers} = Trace = get(?MODULE),
        put(?MODULE, Trace#trace{numbers = [Source | Numbers]}),
        append({{scalar, {slot, length(Numbers)}}, [], Type, {}})
    end,
    Id = case {mode(), Source} of
        {traced, {given, <<Bytes/binary>>}} -> append({{scalar, Bytes}, [], Type, {}});
        {traced, _} -> once({Source, Type}, Slot);
        {eager, _} -> Slot()
    end,
    traced(Id, Type, {}).

%% Keeps a node that changes an input, though nothing uses it.
-spec effect(opencl_array:t()) -> ok.
effect(Array) ->
    Id = id(Array),
    #trace{effects = Effects} = Trace = get(?MODULE),
    put(?MODULE, Trace#trace{effects = [Id | Effects]}),
    ok.

%% Has `Check' called with the values of these arrays after each run.
-spec verify([opencl_array:t()], fun(([opencl_array:t()]) -> term())) -> ok.
verify(Arrays, Check) ->
    Described = [{id(Array), Type, Shape} || #{type := Type, shape := Shape} = Array <- Arrays],
    #trace{checks = Checks} = Trace = get(?MODULE),
    put(?MODULE, Trace#trace{checks = [{Described, Check} | Checks]}),
    ok.

%%% Numbers

%% An array with no axes, as what stands for the number that an eager call would wait for.
-spec as_number(opencl_array:t()) -> opencl_array:t().
as_number(#{type := Type} = Array) -> traced({number, id(Array)}, Type, {}).

%% What stands for the traced function's number at this position. The example has its kind.
-spec argument(pos_integer(), opencl_values:value()) -> opencl_array:t().
argument(Index, Example) ->
    Type = if
        is_integer(Example), Example >= 1 bsl 63 -> {u, 64};
        is_integer(Example) -> {s, 64};
        true -> {f, width()}
    end,
    traced({argument, Index, Example}, Type, {}).

%% What a traced number stands for.
-spec number(term()) -> {argument, pos_integer(), opencl_values:value()} | {device, opencl_array:t()} | none.
number(#{'__struct__' := ?TAG, ref := {traced, Trace, {argument, Index, Example} = Argument}}) ->
    mode() =:= traced andalso lists:last((get(?MODULE))#trace.names) =:= Trace andalso is_integer(Index) andalso
        opencl_values:number(Example) =/= error orelse opencl_storage:refuse_stray("a number"),
    Argument;
number(#{'__struct__' := ?TAG, ref := {traced, _, {number, _}}} = Array) -> {device, check("a number", Array)};
number(_) -> none.
