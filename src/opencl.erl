%% @doc OpenCL for Erlang: launching kernels, what every handle can do, and scheduling.
%%
%% Handles are maps that any process of the node may use, and that Elixir sees as its structs.
%% Options are maps. Calls that reach the driver return `{error, Map}' for whatever goes wrong;
%% the few that return a bare value raise `{opencl, Map}'.
-module(opencl).

-export([launch/4, release/1, info/1, info/2, to_classic/1, from_classic/1, from_classic/2]).
-export([parallel_for/3, parallel_for/4, parallel_reduce/3, parallel_reduce/4]).
-export([noop/0, dynamic_noop/0, dirty_noop/0, policy/0, set_policy/1, stats/0, reset_stats/0]).
-export([memory/0, describe_devices/0, print_devices/0, check/0, check/1, tune/1, warm_up/1]).
-export_type([error/0, result/1, result/0, options/0, handle/0, sizes/0, range/0, argument/0, named/0,
              policy/0, tuning/0]).

%% `code' is the OpenCL error code, `call' the function that gave it, and `log' a compiler's output.
%% From a worker, `status' is how its node exited, and `cause' is the class, reason and stack of an exception.
-type error() :: #{reason := atom(), message := binary(), code => integer(), call => atom(), log => binary(),
                   parts => [term()],
                   status => integer(), cause => {error | exit | throw, term(), erlang:stacktrace()}}.
-type result(Value) :: {ok, Value} | {error, error()}.
-type result() :: ok | {error, error()}.
-type options() :: #{atom() => term()} | [{atom(), term()}].
-type handle() :: #{ref := term(), atom() => term()}.
%% One to three dimensions in OpenCL's order, where the first varies fastest: `{X, Y}'.
-type sizes() :: non_neg_integer() | tuple() | [non_neg_integer()].
%% The same in an array's order, where the last does: `{Rows, Columns}'.
-type range() :: non_neg_integer() | tuple() | [non_neg_integer()].
%% A tuple is a vector, `{Type, Value}' or `{local, Bytes}'. Iodata is a struct's bytes.
-type argument() :: handle() | number() | nan | infinity | neg_infinity | tuple() | iodata() | null | nil.
-type named() :: opencl_array:inputs() | [{atom(), term()}] | #{atom() => term()}.
-type policy() :: auto | dirty | inline.
%% For each size that was searched, the `choice', and its `time' as a fraction of the time without tuning.
-type tuning() :: #{atom() => #{choice := term(), time := float()}}.

%% @doc Enqueues a kernel with its arguments, which are checked against its parameters. It is ordered with the
%% queues of the arrays among them, in both directions. A slice is a pointer to its own elements, in
%% row-major order.
%%
%% Give `global_size' (work-items in all) or `groups' (work-groups, with a `group_size').
%% Other options: `group_size', `offset', `wait_for', and `svm', the shared buffers that the
%% kernel reaches through pointers stored in memory.
-spec launch(opencl_flow:where(), opencl_kernel:t(), [argument()], options()) ->
    result(opencl_event:t()).
launch(Queue, Kernel, Arguments, Options) ->
    try
        Parsed = launch_options(Options),
        Where = opencl_handle:to_queue(Queue),
        case has_slice(Arguments) of
            false -> launch_whole(Where, Kernel, Arguments, Parsed);
            true -> opencl_slices:launch(Where, Arguments, element(5, Parsed),
                                         fun(Whole) -> launch_whole(Where, Kernel, Whole, Parsed) end)
        end
    catch
        throw:{opencl, Error} -> {error, Error}
    end.

-spec has_slice(term()) -> boolean().
has_slice([#{ref := {slice, _, _, _}} | Rest]) when length(Rest) >= 0 -> true;
has_slice([_ | Rest]) -> has_slice(Rest);
has_slice(_) -> false.

-spec launch_whole(opencl_flow:where(), term(), term(), tuple()) -> {ok, opencl_event:t()}.
launch_whole(Where, Kernel, Arguments, {Size, Group, Offset, Svm, Waits}) ->
    {Routed, After} = opencl_scope:route(Where, Waits),
    ok = opencl_pointers:check(Kernel, Arguments),
    To = opencl_command:with_foreign(Routed, Where, if length(Svm) > 0 -> Svm ++ Arguments; true -> Arguments end),
    opencl_command:event(opencl_call:run(launch, [Kernel, Arguments, Size, Group, Offset, Svm, To, After, modern])).

-define(IS_GIVEN(Value), (Value =/= nil andalso Value =/= undefined)).

%% Parsing would be a fifth of a launch, so the usual options are matched first.
-spec launch_options(term()) -> {{global_size | groups, term()}, term(), term(), term(), term()}.
launch_options([{global_size, Size}]) when ?IS_GIVEN(Size) ->
    {{global_size, Size}, [], [], [], []};
launch_options([{global_size, Size}, {group_size, Group}]) when ?IS_GIVEN(Size), ?IS_GIVEN(Group) ->
    {{global_size, Size}, Group, [], [], []};
launch_options(#{global_size := Size} = Map) when map_size(Map) =:= 1 ->
    launch_options([{global_size, Size}]);
launch_options(#{global_size := Size, group_size := Group} = Map) when map_size(Map) =:= 2 ->
    launch_options([{global_size, Size}, {group_size, Group}]);
launch_options(Options) ->
    Defaults = #{global_size => undefined, groups => undefined, group_size => [], offset => [], svm => [],
                 wait_for => []},
    #{group_size := Group, offset := Offset, svm := Svm, wait_for := Waits} = Given =
        opencl_options:parse(Options, Defaults),
    {size_of(Given), Group, Offset, Svm, Waits}.

-spec size_of(map()) -> {global_size | groups, term()}.
size_of(#{global_size := Size, groups := undefined}) when Size =/= undefined -> {global_size, Size};
size_of(#{global_size := undefined, groups := Counts}) when Counts =/= undefined -> {groups, Counts};
size_of(_) ->
    opencl_error:fail(invalid_argument, "a launch takes either `global_size` or `groups`, as in "
                      "`#{global_size => 1024}`", []).

%% @equiv parallel_for(Range, Body, Arguments, #{})
-spec parallel_for(range(), opencl_array:code(), named()) -> ok.
parallel_for(Range, Body, Arguments) -> parallel_for(Range, Body, Arguments, #{}).

%% @doc Enqueues an OpenCL C body once for every index of a range, on the queue of its arrays.
%%
%% The range is one to three sizes, and its indices are `i', `j' and `k'. The arguments are named: an array is a
%% pointer to its elements, `{read, Array}' a `const' one, and `{local, Type, Count}' one to local memory.
%% It returns at once, or raises.
%%
%% Options: `group_size' and `groups' override the sizes that suit the device, in the range's order, and the body
%% can use `barrier' if they cover the range exactly; `preamble' is functions and macros for the body; `device' or
%% `queue' says where to run if there is no array; `split' and `halo' share the work among a flow's devices, as
%% docs/flows.md describes.
-spec parallel_for(range(), opencl_array:code(), named(), options()) -> ok.
parallel_for(Range, Body, Arguments, Options) ->
    opencl_error:raising(fun() ->
        opencl_scope:labelled(parallel_for, fun() -> opencl_parallel:for(Range, Body, Arguments, Options) end)
    end).

%% @equiv parallel_reduce(Range, Body, Arguments, #{})
-spec parallel_reduce(range(), opencl_array:code(), named()) -> opencl_array:value() | opencl_array:t().
parallel_reduce(Range, Body, Arguments) -> parallel_reduce(Range, Body, Arguments, #{}).

%% @doc Combines what the body gives for every index of a range into a number, which it waits for.
%%
%% It takes the options of parallel_for/4, with integers for the sizes; `operator', by default `sum'; and `type',
%% `commutative' and `into' as {@link opencl_array:reduce/3} does.
-spec parallel_reduce(range(), opencl_array:code(), named(), options()) -> opencl_array:value() | opencl_array:t().
parallel_reduce(Range, Body, Arguments, Options) ->
    opencl_error:raising(fun() ->
        opencl_scope:labelled(parallel_reduce, fun() -> opencl_parallel:reduce(Range, Body, Arguments, Options) end)
    end).

%% @doc Frees the object as soon as pending commands allow. Using it afterwards is an error.
%%
%% Releasing again does nothing, and neither does releasing what is shared by the whole node:
%% platforms, root devices, and default contexts and queues. Garbage collection frees the rest.
-spec release(handle()) -> result().
release(#{ref := {slice, Buffer, _, _}}) ->
    opencl_nif:release(Buffer);
release(Handle) ->
    opencl_nif:release(Handle).

%% @doc Every answer that the object has, but for a program's binaries.
-spec info(handle()) -> result(#{atom() => term()}).
info(Handle) ->
    opencl_error:catching(fun() -> {ok, opencl_info:all(Handle)} end).

%% @doc One answer. A key is OpenCL's constant in lower case without its prefix: `max_compute_units'.
-spec info(handle(), atom()) -> result(term()).
info(Handle, Key) ->
    opencl_error:catching(fun() -> {ok, opencl_info:value(Handle, Key)} end).

%% @doc The same object as a handle for the `cl' module.
-spec to_classic(handle()) -> tuple().
to_classic(#{ref := {_, _, _} = Ref}) ->
    Ref;
to_classic(Other) ->
    opencl_error:raise_invalid("the handle", "a modern handle", Other).

%% @doc The same object as a modern handle. For a buffer or an image, use from_classic/2.
-spec from_classic(tuple()) -> result(handle()).
from_classic(Handle) ->
    opencl_error:catching(fun() -> {ok, opencl_wrapper:wrap(Handle, undefined)} end).

%% @doc A classic buffer or image as a modern one, whose commands go to `Queue'.
-spec from_classic(tuple(), opencl_queue:t()) -> result(handle()).
from_classic(Memory, Queue) ->
    opencl_error:catching(fun() -> {ok, opencl_wrapper:wrap(Memory, opencl_handle:to_queue(Queue))} end).

%% @doc Enters the NIF on a normal scheduler and does nothing.
-spec noop() -> ok.
noop() -> opencl_nif:noop().

%% @doc Enters on a normal scheduler, then moves itself to a dirty one.
-spec dynamic_noop() -> ok.
dynamic_noop() -> opencl_nif:dynamic_noop().

%% @doc Enters on a dirty CPU scheduler and does nothing.
-spec dirty_noop() -> ok.
dirty_noop() -> opencl_nif:dirty_noop().

%% @doc Where driver calls run; see docs/scheduling.md.
-spec policy() -> policy().
policy() ->
    opencl_error:raising(fun opencl_config:load/0),
    opencl_nif:policy().

%% @doc Sets the policy for the whole node.
-spec set_policy(policy()) -> result().
set_policy(Policy) ->
    opencl_error:catching(fun() ->
        opencl_config:load(),
        opencl_nif:set_policy(Policy)
    end).

%% @doc For each operation: its `class'; how many calls ran on a `normal' scheduler, a `dirty' one
%% or a `thread' of ours; how many were `promoted'; how many were `slow', holding a normal
%% scheduler for 200 microseconds or more; and `max_normal_ns', the longest that one held it.
-spec stats() -> #{atom() => #{atom() => atom() | non_neg_integer()}}.
stats() ->
    maps:from_list(opencl_nif:stats()).

%% @doc Sets every count in stats/0 to zero.
-spec reset_stats() -> ok.
reset_stats() ->
    opencl_nif:reset_stats().

%% @doc The device bytes that this node has `allocated', the part that is `pooled', and the `peak'.
-spec memory() -> #{allocated | pooled | peak => non_neg_integer()}.
memory() ->
    maps:with([allocated, pooled, peak], opencl_nif:memory_stats()).

%% @doc The devices with their filter strings and limits, or why there are none.
-spec describe_devices() -> binary().
describe_devices() ->
    opencl_error:raising(fun opencl_report:devices/0).

%% @doc Prints describe_devices/0.
-spec print_devices() -> ok.
print_devices() ->
    io:put_chars(describe_devices()).

%% @equiv check(#{})
-spec check() -> result().
check() -> check(#{}).

%% @doc Tests each device against host values on a worker's node, and prints a report. See docs/check.md.
%%
%% Options: `device', a filter; `only', the names of the checks to run; `timeout', for each; and `checks' of your own.
-spec check(options()) -> result().
check(Options) -> opencl_check:run(Options).

%% @doc Searches now for the tile and group sizes that a GPU runs quickest, and keeps them beside the program cache.
%% It can take minutes. No result changes, and a CPU has nothing to tune. See docs/tuning.md.
-spec tune(opencl_device:t()) -> result(tuning()).
tune(Device) -> opencl_error:catching(fun() -> {ok, opencl_tuner:tune(Device)} end).

%% @doc Calls a function that does a sample of your work, and returns what it gives once every program that was built
%% meanwhile is in the cache. Later calls, and later VMs with that cache, then compile nothing for such work.
-spec warm_up(fun(() -> Value)) -> Value.
warm_up(Fun) when is_function(Fun, 0) -> opencl_build:warm_up(Fun);
warm_up(Other) -> opencl_error:raise_invalid("the sample of work", "a function of no arguments", Other).
