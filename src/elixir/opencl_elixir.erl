%% @private
%% Everything that the Elixir modules in lib/ need beyond the public Erlang API. They call no other private module,
%% so the rest of src/ can change freely while these functions keep their meaning.
%%
%% Unless it says otherwise, a function reports bad input by throwing, and is called inside catching/1 or raising/1.
-module(opencl_elixir).

%% Errors and options.
-export([catching/1, raising/1, fail/3, invalid/3, invalid_result/3, options/2, choice/3]).
%% Element types, for the compiler of Elixir kernels.
-export([parse_type/1, type_name/1, is_integral/1, merge_types/2, c_storage_type/1, c_value_type/1, c_parameter/1]).
%% What the array functions will make of their arguments, which that compiler must know before it calls them.
-export([check_array/2, range/1, common_type/1, operator_type/2, labelled/2]).
%% Compiled kernels.
-export([cached/2, generated_name/1]).
%% Inspect, messages and workers.
-export([first_values/3, notify/3, remember_code/2, pool_new/3, pool_push/2, pool_drain/1, pool_close/1]).
-export_type([type/0, generated_name/0]).

-type type() :: opencl_type:t().
-type generated_name() :: opencl_inputs:generated_name().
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
merge_types(A, B) -> opencl_type:merge(A, B).

%% The C type of an element in memory.
-spec c_storage_type(type()) -> binary().
c_storage_type(Type) -> opencl_type:c_name(Type).

%% The C type that an element is computed in, which for `f16' is `float'.
-spec c_value_type(type()) -> binary().
c_value_type(Type) -> opencl_type:c_value(Type).

%% The C that stands before a parameter's name in a generated function.
-spec c_parameter({scalar | local | read | write, type()}) -> iodata().
c_parameter({scalar, Type}) -> opencl_source:type({scalar, opencl_type:value(Type)});
c_parameter({local, Type}) -> opencl_source:type({local, Type});
c_parameter({read, Type}) -> opencl_source:type({pointer, Type, const, dense});
c_parameter({write, Type}) -> opencl_source:type({pointer, Type, mutable, dense}).

%%% The array functions' arguments

%% The array, if it is alive and its fields fit its memory.
-spec check_array(subject(), term()) -> opencl_array:t().
check_array(Subject, Term) -> opencl_storage:check(Subject, Term).

%% The one to three sizes of a range.
-spec range(term()) -> [non_neg_integer()].
range(Term) -> tuple_to_list(opencl_parallel:range(Term)).

%% The type that named arrays and numbers are promoted to.
-spec common_type(term()) -> type().
common_type(Inputs) -> opencl_inputs:common_type(opencl_inputs:parse("the inputs", Inputs)).

%% The type that a reduction or a scan with this operator gives for elements of `Type'.
-spec operator_type(term(), type()) -> type().
operator_type(Operator, Type) -> opencl_operator:natural_type(Operator, Type).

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
