%% @private
%% Everything that the Elixir modules in lib/ need beyond the public Erlang API. They call no other private module,
%% so the rest of src/ can change freely while these functions keep their meaning.
%%
%% Unless it says otherwise, a function reports bad input by throwing, and is called inside catching/1 or raising/1.
-module(opencl_elixir).

%% Errors and options.
-export([catching/1, raising/1, fail/3, invalid/3, invalid_result/3, options/2, choice/3]).
%% Element types, for the compiler of Elixir kernels.
-export([parse_type/1, type_name/1, is_integral/1, value_type/1, merge_types/2]).
%% The typed IR, which that compiler makes.
-export([operate/2, mirrored/1, convert/2, split/2, optimise/1, print/1, print_function/1, code/3]).
%% What the array functions will make of their arguments, which that compiler must know before it calls them.
-export([check_array/2, range/1, sizes/2, number_example/1, common_type/1, operator_type/2, body_type/4, body_type/5,
         labelled/2]).
%% Compiled kernels.
-export([cached/2, generated_name/1, fault_array/2, verify/3, with_arity/2]).
-export([private_copy/1, traced_for/4, copy_after/2]).
%% Inspect, messages and workers.
-export([first_values/3, notify/3, remember_code/2, pool_new/3, pool_push/2, pool_drain/1, pool_close/1]).
-export_type([type/0, generated_name/0, expression/0, statement/0]).

-type type() :: opencl_type:t().
-type generated_name() :: opencl_inputs:generated_name().
-type expression() :: opencl_ir:expression().
-type statement() :: opencl_ir:statement().
-type pool() :: opencl_worker_pool:t().
-type subject() :: atom() | unicode:chardata().

%%% Errors and options

%% Returns a thrown error as `{error, Error}'.
-spec catching(fun(() -> Result)) -> Result | {error, opencl:error()}.
catching(Fun) -> opencl_error:catching(Fun).

%% Raises a thrown error as `{opencl, Error}', as the public functions that return a bare value do.
-spec raising(fun(() -> Result)) -> Result.
raising(Fun) -> opencl_error:raising(Fun).

%% Throws an error with this reason and message.
-spec fail(atom(), io:format(), [term()]) -> no_return().
fail(Reason, Format, Arguments) -> opencl_error:fail(Reason, Format, Arguments).

%% Throws "`Subject' must be `Expected', got `Term'".
-spec invalid(subject(), unicode:chardata(), term()) -> no_return().
invalid(Subject, Expected, Term) -> opencl_error:invalid(Subject, Expected, Term).

%% Returns the same error.
-spec invalid_result(subject(), unicode:chardata(), term()) -> {error, opencl:error()}.
invalid_result(Subject, Expected, Term) -> opencl_error:invalid_result(Subject, Expected, Term).

%% The options as a map with the keys of `Defaults'.
-spec options(term(), map()) -> map().
options(Options, Defaults) -> opencl_options:parse(Options, Defaults).

%% What the value of option `Key' stands for.
-spec choice(atom(), map(), [{atom(), Meaning}]) -> Meaning.
choice(Key, Options, Meanings) -> opencl_options:choice(Key, Options, Meanings).

%%% Element types

%% From either spelling: `f32' or `{f, 32}'.
-spec parse_type(term()) -> type().
parse_type(Term) -> opencl_type:parse(Term).

-spec type_name(type()) -> atom().
type_name(Type) -> opencl_type:name(Type).

-spec is_integral(type()) -> boolean().
is_integral(Type) -> opencl_type:is_integral(Type).

%% The type that two operands are promoted to.
-spec merge_types(type(), type()) -> type().
merge_types(A, B) -> opencl_rules:merge(A, B).

%% The type that an element is computed in.
-spec value_type(type()) -> type().
value_type(Type) -> opencl_type:value(Type).

%%% The typed IR

%% An operation of opencl_rules.
-spec operate(atom() | {split, atom()}, [expression()]) -> expression().
operate(Operation, Operands) -> opencl_rules:apply(Operation, Operands).

%% The comparison that means the same with its operands swapped.
-spec mirrored(atom()) -> atom().
mirrored(Comparison) -> opencl_rules:mirrored(Comparison).

%% As `as_type' converts.
-spec convert(expression(), opencl_ir:type()) -> expression().
convert(Code, Type) -> opencl_rules:convert(Code, Type).

%% A part of a float, for comparing it with integers.
-spec split({whole | rest, type()}, opencl_array:real()) -> integer() | nan.
split(Part, Float) -> opencl_values:split(Part, Float).

-spec optimise([statement()]) -> [statement()].
optimise(Statements) -> opencl_optimiser:run(Statements).

-spec print([statement()]) -> binary().
print(Statements) -> iolist_to_binary(opencl_printer:statements(Statements)).

-spec print_function(opencl_ir:definition()) -> binary().
print_function(Definition) -> iolist_to_binary(opencl_printer:definition(Definition)).

%% What the array functions take in place of C. It is packed, since each call makes it part of a key.
-spec code([statement()], binary(), opencl_call_site:t()) -> {opencl_ir, binary(), {binary(), opencl_call_site:t()}}.
code(Statements, Name, Site) -> {opencl_ir, term_to_binary(Statements), {Name, Site}}.

%%% The array functions' arguments

%% The array, if it is traced, or is alive and its fields fit its memory.
-spec check_array(subject(), term()) -> opencl_array:t().
check_array(Subject, Term) -> opencl_trace:check(Subject, Term).

%% The one to three sizes of a range.
-spec range(term()) -> [non_neg_integer()].
range(Term) -> tuple_to_list(opencl_parallel:range(Term)).

%% An option that is a size, or a tuple or a list of them.
-spec sizes(atom(), term()) -> [non_neg_integer()].
sizes(Name, Term) -> tuple_to_list(opencl_shape:parse(Name, Term)).

%% For a number that is traced or a placeholder, one of its kind. Any other term is itself.
-spec number_example(term()) -> term().
number_example(Term) ->
    case opencl_trace:number(Term) of none -> opencl_values:current(Term); Number -> opencl_number:example(Number) end.

%% The type that named arrays and numbers are promoted to.
-spec common_type(term()) -> type().
common_type(Inputs) -> opencl_inputs:common_type(opencl_inputs:parse("the inputs", Inputs)).

%% The type that a reduction or a scan with this operator gives for elements of `Type'.
-spec operator_type(term(), type()) -> type().
operator_type(Operator, Type) -> opencl_operator:natural_type(Operator, Type).

%% The types in which `map_reduce' and `parallel_reduce' would combine what their C gives, with a user's operator.
-spec body_type(term(), term(), term(), term()) -> type().
body_type(Inputs, Code, Operator, Options) ->
    opencl_eager:call(fun() -> opencl_reduce:body_type(Inputs, Code, Operator, Options) end).

-spec body_type(term(), term(), term(), term(), [{atom(), term()}]) -> type().
body_type(Range, Code, Arguments, Operator, Options) ->
    opencl_eager:call(fun() -> opencl_parallel:body_type(Range, Code, Arguments, [{operator, Operator} | Options]) end).

%% Names the commands of `Fun' in a flow's trace.
-spec labelled(binary(), fun(() -> Value)) -> Value.
labelled(Label, Fun) -> opencl_scope:labelled(Label, Fun).

%%% Compiled kernels

%% Computes a value once for the node, until it is evicted. It must hold no handle.
-spec cached(term(), fun(() -> Value)) -> Value.
cached(Key, Compute) -> opencl_cache:fetch(Key, Compute).

%% What the array functions take in place of an atom as an argument's name, since atoms are never freed.
-spec generated_name(binary()) -> generated_name().
generated_name(Text) -> opencl_inputs:generated_name(Text).

%% So many s64 zeros, in which a checked kernel notes its first fault.
-spec fault_array(pos_integer(), [{atom(), term()}]) -> opencl_array:t().
fault_array(Size, Place) ->
    Zeros = opencl_creation:zeros(Size, s64, Place),
    case opencl_trace:mode() of
        traced -> private_copy(Zeros);
        _ -> Zeros
    end.

%% Calls `Check' with the bytes of that array once `Result' is computed: now, or in each call of a traced function.
-spec verify(opencl_array:t(), term(), fun((binary()) -> term())) -> ok.
verify(Faults, Result, Check) ->
    case opencl_trace:mode() of
        traced ->
            opencl_trace:verify([opencl_node:stored(Faults, [opencl_trace:check("the result", Result)])],
                                fun([Array]) -> Check(opencl_storage:read(Array)) end);
        _ ->
            _ = Check(opencl_storage:using(Faults, fun opencl_storage:read/1)),
            ok
    end.

%% While tracing, a copy that one kernel may write in place.
-spec private_copy(opencl_array:t()) -> opencl_array:t().
private_copy(#{type := Type, shape := Shape} = Array) -> opencl_trace:add_anew(stored, [Array], Type, Shape).

%% {@link opencl:parallel_for/4} while tracing, for a body that writes only such copies. It gives its node.
-spec traced_for(term(), term(), term(), term()) -> opencl_array:t().
traced_for(Range, Body, Arguments, Options) -> opencl_parallel:traced_for(Range, Body, Arguments, Options).

%% What such a copy holds once that node has run.
-spec copy_after(opencl_array:t(), opencl_array:t()) -> opencl_array:t().
copy_after(Copy, Node) -> opencl_node:stored(Copy, [Node]).

%% A function with the arity of `Like', which gives `Call' its arguments as a list.
-spec with_arity(function(), fun(([term()]) -> term())) -> function().
with_arity(Like, Call) -> opencl_jit:with_arity(Like, Call).

%%% Inspect, messages and workers

%% Up to `Count' of an array's elements, in order. It returns its error.
-spec first_values(opencl_array:t(), non_neg_integer(), timeout()) -> [opencl_array:value()] | {error, opencl:error()}.
first_values(Array, Count, Timeout) -> catching(fun() -> opencl_view:first_values(Array, Count, Timeout) end).

%% {@link opencl_event:notify/2}, where an error in the message is `Exception' with its fields set.
%% It returns its own error.
-spec notify(term(), term(), map()) -> opencl:result(reference()).
notify(Event, Options, Exception) -> opencl_command:notify(Event, Options, Exception).

%% Keeps the code of a module that is in no file, so that it can be sent to workers.
-spec remember_code(module(), binary()) -> ok.
remember_code(Module, Code) -> opencl_code:remember(Module, Code).

%% The steps of {@link opencl_worker:map/4}, for a stream.
-spec pool_new(term(), term(), term()) -> pool().
pool_new(Workers, Fun, Options) -> opencl_worker_pool:new(Workers, Fun, Options).

%% Waits until a worker has the input, and gives the results that are ready, in order.
-spec pool_push(pool(), term()) -> {[opencl:result(term())], pool()}.
pool_push(Pool, Input) -> opencl_worker_pool:push(Pool, Input).

%% Waits for the next results. There are none once every input is done.
-spec pool_drain(pool()) -> {[opencl:result(term())], pool()}.
pool_drain(Pool) -> opencl_worker_pool:drain(Pool).

%% Cancels what is still running.
-spec pool_close(pool()) -> ok.
pool_close(Pool) -> opencl_worker_pool:close(Pool).
