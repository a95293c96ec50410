%% @doc Launches kernels, and has what every handle can do: info, release, and conversion for the `cl' module. It also
%% controls where driver calls run, and checks and tunes devices.
%%
%% A typical program builds a kernel with {@link opencl_program}, puts data in an {@link opencl_buffer}, launches, and
%% reads:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Queue = opencl_queue:default(Device),
%% Source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }",
%% {ok, Program} = opencl_program:build(Queue, Source),
%% {ok, Scale} = opencl_program:kernel(Program, scale),
%% {ok, Buffer} = opencl_buffer:from_binary(Queue, <<1:32/native, 2:32/native>>),
%% {ok, _} = opencl:launch(Queue, Scale, [Buffer, 10], #{global_size => 2}),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<10:32/native, 20:32/native>>}
%% '''
%%
%% {@link opencl_array} does such work without buffers or kernels. docs/getting-started.md introduces both.
%%
%% Handles are maps that any process of the node may use, and that Elixir sees as its structs. Options are maps. Calls
%% that reach the driver return `{error, Map}' for whatever goes wrong; the few that return a bare value raise the error
%% `{opencl, Map}'. Nothing needs starting.
%%
%% In this reference, `%=>' shows an example's result, as a pattern where a part of it varies. The examples of this
%% module use these variables:
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% Queue = opencl_queue:default(Device).
%% '''
-module(opencl).

-export([launch/4, release/1, info/1, info/2, to_classic/1, from_classic/1, from_classic/2]).
-export([parallel_for/3, parallel_for/4, parallel_reduce/3, parallel_reduce/4]).
-export([noop/0, dynamic_noop/0, dirty_noop/0, policy/0, set_policy/1, stats/0, reset_stats/0]).
-export([memory/0, describe_devices/0, print_devices/0, check/0, check/1, tune/1, warm_up/1]).
-export([profile/1, profile/2]).
-export_type([error/0, result/1, result/0, options/0, handle/0, sizes/0, range/0, argument/0, named/0,
              policy/0, tuning/0]).

-type error() :: #{reason := atom(), message := binary(), code => integer(), call => atom(), log => binary(),
                   status => integer(), cause => {error | exit | throw, term(), erlang:stacktrace()}}.
%% What went wrong. Match on `reason', and show `message', which says what to do about it.
%%
%% `code' is the OpenCL error code, `call' the function that gave it, and `log' a compiler's output. From a worker,
%% `status' is how its node exited, and `cause' is the class, reason and stack of an exception.

-type result(Value) :: {ok, Value} | {error, error()}.
%% A value, or why there is none.

-type result() :: ok | {error, error()}.
%% Success, or why the call failed.

-type options() :: #{atom() => term()} | [{atom(), term()}].
%% A function's options, as `#{offset => 4}' or `[{offset, 4}]'. An unknown one is an error.

-type handle() :: #{ref := term(), atom() => term()}.
%% Any OpenCL object: a platform, device, context, queue, buffer, array, program, kernel, event and so on. It is freed
%% by garbage collection, or sooner by {@link release/1}.

-type sizes() :: non_neg_integer() | tuple() | [non_neg_integer()].
%% One to three dimensions in OpenCL's order, where the first varies fastest: `N', `{X, Y}' or `{X, Y, Z}'.

-type range() :: non_neg_integer() | tuple() | [non_neg_integer()].
%% One to three dimensions in an array's order, where the last varies fastest: `N', `{Rows, Columns}' or three sizes.

-type argument() :: handle() | number() | nan | infinity | neg_infinity | tuple() | iodata() | null | nil.
%% What a kernel is given for one parameter, such as a buffer, `7' or `{local, 1024}'. {@link launch/4} lists them.

-type named() :: opencl_array:inputs() | [{atom(), term()}] | #{atom() => term()}.
%% The arguments of a loop, under the names that its body uses: `#{x => {read, X}, y => Y, k => 10}'.

-type policy() :: auto | dirty | inline.
%% Where driver calls run. `auto' chooses for each call, `dirty' keeps them off normal schedulers, and `inline' keeps
%% them on the caller's, which is for measuring only.

-type tuning() :: #{atom() => #{choice := term(), time := float()}}.
%% What {@link tune/1} found: for each size that was searched, the `choice', and its `time' as a fraction of the time
%% without tuning.

%% @doc Enqueues a kernel with its arguments, as one atomic call, and returns the launch's event.
%%
%% Each argument is checked against its parameter:
%% <ul>
%% <li>a `global' or `constant' pointer takes a buffer, an array or `null';</li>
%% <li>a `local' pointer takes `{local, Bytes}';</li>
%% <li>a scalar takes a number in its range, `nan', `infinity' or `neg_infinity';</li>
%% <li>a vector takes a tuple of numbers, and a struct its bytes;</li>
%% <li>an image, a sampler or a pipe takes its handle.</li>
%% </ul>
%%
%% `{Type, Value}', as in `{uint, 7}', states a type. That is needed only when a driver does not report the parameters
%% of a program that came without its source.
%%
%% The launch is ordered with the queues of the arrays among its arguments, in both directions. A slice is a pointer to
%% its own elements, in row-major order.
%%
%% Options, which must include either `global_size' or `groups':
%% <ul>
%% <li>`global_size': the number of work-items in all, as `N' or `{X, Y}', the reverse of an array's shape.</li>
%% <li>`groups': the number of work-groups, which needs a `group_size'.</li>
%% <li>`group_size': the work-items in each group. By default the driver chooses.</li>
%% <li>`offset': the first global index, by default 0.</li>
%% <li>`wait_for': events that must complete first, by default none.</li>
%% <li>`svm': the shared buffers that the kernel reaches through pointers stored in memory, by default none.</li>
%% </ul>
%%
%% ```
%% Source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }",
%% {ok, Program} = opencl_program:build(Queue, Source),
%% {ok, Scale} = opencl_program:kernel(Program, scale),
%% X = opencl_array:from_list([1, 2, 3], s32),
%% {ok, Event} = opencl:launch(Queue, Scale, [X, 10], #{global_size => 3}),
%% ok = opencl_event:await(Event),
%% opencl_array:to_list(X).
%% %=> [10, 20, 30]
%% '''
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
size_of(_) -> opencl_error:fail(invalid_argument, "a launch takes either global_size or groups", []).

%% @equiv parallel_for(Range, Body, Arguments, #{})
-spec parallel_for(range(), opencl_array:code(), named()) -> ok.
parallel_for(Range, Body, Arguments) -> parallel_for(Range, Body, Arguments, #{}).

%% @doc Enqueues an OpenCL C body once for every index of a range, on the queue of its arrays. It returns at once, or
%% raises.
%%
%% `Range' is one to three sizes, and its indices are `i', `j' and `k'. `Arguments' are named: an array is a pointer to
%% its elements, `{read, Array}' a `const' one, and `{local, Type, Count}' one to local memory. Nothing checks how the
%% body indexes them.
%%
%% Options:
%% <ul>
%% <li>`group_size', `groups': override the sizes that suit the device, in the range's order. The body can use `barrier'
%%   if the groups cover the range exactly.</li>
%% <li>`preamble': functions and macros for the body, by default none.</li>
%% <li>`device' or `queue': where to run if there is no array, by default on the default device.</li>
%% <li>`split', `halo': share the work among a flow's devices, as docs/flows.md describes. By default one device does it
%%   all.</li>
%% </ul>
%%
%% ```
%% Y = opencl_array:zeros({2, 3}, s32),
%% ok = opencl:parallel_for({2, 3}, "y[3 * i + j] = scale * i + j;", #{y => Y, scale => 10}),
%% opencl_array:to_list(Y).
%% %=> [[0, 1, 2], [10, 11, 12]]
%% '''
-spec parallel_for(range(), opencl_array:code(), named(), options()) -> ok.
parallel_for(Range, Body, Arguments, Options) ->
    opencl_error:raising(fun() ->
        opencl_scope:labelled(parallel_for, fun() -> opencl_parallel:for(Range, Body, Arguments, Options) end)
    end).

%% @equiv parallel_reduce(Range, Body, Arguments, #{})
-spec parallel_reduce(range(), opencl_array:code(), named()) -> opencl_array:value() | opencl_array:t().
parallel_reduce(Range, Body, Arguments) -> parallel_reduce(Range, Body, Arguments, #{}).

%% @doc Combines what an OpenCL C body gives for every index of a range into a number, which it waits for.
%%
%% It takes the arguments and options of {@link parallel_for/4}, with integers for `group_size' and `groups', and also:
%% <ul>
%% <li>`operator': how to combine the values, by default `sum'. See {@link opencl_array:operator()}.</li>
%% <li>`type', `commutative', `into': as for {@link opencl_array:reduce/3}.</li>
%% </ul>
%%
%% ```
%% opencl:parallel_reduce(4, "i * i", []).
%% %=> 14
%% '''
-spec parallel_reduce(range(), opencl_array:code(), named(), options()) -> opencl_array:value() | opencl_array:t().
parallel_reduce(Range, Body, Arguments, Options) ->
    opencl_error:raising(fun() ->
        opencl_scope:labelled(parallel_reduce, fun() -> opencl_parallel:reduce(Range, Body, Arguments, Options) end)
    end).

%% @doc Frees an object as soon as pending commands allow. Using it afterwards is an error.
%%
%% Releasing again does nothing, and neither does releasing what is shared by the whole node: platforms, root devices,
%% and default contexts and queues. Garbage collection frees whatever is not released.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 1024),
%% ok = opencl:release(Buffer),
%% opencl_buffer:read(Buffer).
%% %=> {error, #{reason := released}}
%% '''
-spec release(handle()) -> result().
release(#{ref := {slice, Buffer, _, _}}) ->
    opencl_nif:release(Buffer);
release(Handle) ->
    opencl_nif:release(Handle).

%% @doc Returns everything that the driver says about an object, but for a program's binaries. The keys are those of
%% {@link info/2}.
%%
%% ```
%% opencl:info(Device).
%% %=> {ok, #{available := true, name := _, max_compute_units := _, global_mem_size := _}}
%% '''
-spec info(handle()) -> result(#{atom() => term()}).
info(Handle) ->
    opencl_error:catching(fun() -> {ok, opencl_info:all(Handle)} end).

%% @doc Returns one fact about an object. `Key' is OpenCL's constant in lower case without its prefix, so that
%% `CL_DEVICE_MAX_COMPUTE_UNITS' is `max_compute_units'.
%%
%% ```
%% opencl:info(Device, max_work_item_dimensions).
%% %=> {ok, 3}
%% '''
-spec info(handle(), atom()) -> result(term()).
info(Handle, Key) ->
    opencl_error:catching(fun() -> {ok, opencl_info:value(Handle, Key)} end).

%% @doc Returns the same object as a handle for the {@link cl} module.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 1024),
%% cl:get_mem_object_info(opencl:to_classic(Buffer), size).
%% %=> {ok, 1024}
%% '''
-spec to_classic(handle()) -> tuple().
to_classic(#{ref := {_, _, _} = Ref}) ->
    Ref;
to_classic(Other) ->
    opencl_error:raise_invalid("the handle", "a modern handle", Other).

%% @doc Returns an object of the {@link cl} module as a handle for this API. For a buffer or an image, use
%% {@link from_classic/2}.
%%
%% ```
%% {ok, Classic} = cl:create_context([opencl:to_classic(Device)]),
%% {ok, Context} = opencl:from_classic(Classic),
%% opencl:info(Context, num_devices).
%% %=> {ok, 1}
%% '''
-spec from_classic(tuple()) -> result(handle()).
from_classic(Handle) ->
    opencl_error:catching(fun() -> {ok, opencl_wrapper:wrap(Handle, undefined)} end).

%% @doc Returns a buffer or an image of the {@link cl} module as a handle for this API, whose commands go to `Queue'.
%%
%% ```
%% Context = opencl:to_classic(opencl_context:default(Device)),
%% {ok, Memory} = cl:create_buffer(Context, [read_write], 3, <<1, 2, 3>>),
%% {ok, Buffer} = opencl:from_classic(Memory, Queue),
%% opencl_buffer:read(Buffer).
%% %=> {ok, <<1, 2, 3>>}
%% '''
-spec from_classic(tuple(), opencl_queue:t()) -> result(handle()).
from_classic(Memory, Queue) ->
    opencl_error:catching(fun() -> {ok, opencl_wrapper:wrap(Memory, opencl_handle:to_queue(Queue))} end).

%% @doc Enters the NIF on a normal scheduler and does nothing, to measure what a call costs.
%% {@link opencl_bench:noops/1} times it.
%%
%% ```
%% opencl:noop().
%% %=> ok
%% '''
-spec noop() -> ok.
noop() -> opencl_nif:noop().

%% @doc Enters the NIF on a normal scheduler, moves to a dirty one and does nothing, to measure what that move costs.
%%
%% ```
%% opencl:dynamic_noop().
%% %=> ok
%% '''
-spec dynamic_noop() -> ok.
dynamic_noop() -> opencl_nif:dynamic_noop().

%% @doc Enters the NIF on a dirty CPU scheduler and does nothing, to measure what a dirty call costs.
%%
%% ```
%% opencl:dirty_noop().
%% %=> ok
%% '''
-spec dirty_noop() -> ok.
dirty_noop() -> opencl_nif:dirty_noop().

%% @doc Returns the policy that decides where driver calls run, which is `auto' unless it has been set. See
%% docs/scheduling.md.
%%
%% ```
%% ok = opencl:set_policy(auto),
%% opencl:policy().
%% %=> auto
%% '''
-spec policy() -> policy().
policy() ->
    opencl_error:raising(fun opencl_config:load/0),
    opencl_nif:policy().

%% @doc Sets where driver calls run, for the whole node. The application's setting `policy' does the same from the
%% start.
%%
%% ```
%% ok = opencl:set_policy(dirty),
%% opencl:policy().
%% %=> dirty
%% '''
-spec set_policy(policy()) -> result().
set_policy(Policy) ->
    opencl_error:catching(fun() ->
        opencl_config:load(),
        opencl_nif:set_policy(Policy)
    end).

%% @doc Counts the calls of each entry point of the NIF by where they ran, to show whether any holds a scheduler.
%%
%% Each entry point has:
%% <ul>
%% <li>`class': `inline', `dynamic', `dirty' or `thread', as docs/scheduling.md lists them.</li>
%% <li>`normal', `dirty', `thread': how many calls ran on a normal scheduler, on a dirty one, and on a thread of
%%   ours.</li>
%% <li>`promoted': how many ran on a dirty scheduler because that operation had been slow, or was not yet measured.</li>
%% <li>`slow': how many held a normal scheduler for 200 microseconds or more.</li>
%% <li>`max_normal_ns': the longest that one held it, in nanoseconds.</li>
%% </ul>
%%
%% ```
%% ok = opencl:reset_stats(),
%% ok = opencl:dirty_noop(),
%% maps:get(dirty_noop, opencl:stats()).
%% %=> #{class := dirty, dirty := 1, normal := 0, slow := 0}
%% '''
-spec stats() -> #{atom() => #{atom() => atom() | non_neg_integer()}}.
stats() ->
    maps:from_list(opencl_nif:stats()).

%% @doc Sets every count in {@link stats/0} to zero.
%%
%% ```
%% ok = opencl:dirty_noop(),
%% ok = opencl:reset_stats(),
%% maps:get(dirty_noop, opencl:stats()).
%% %=> #{dirty := 0}
%% '''
-spec reset_stats() -> ok.
reset_stats() ->
    opencl_nif:reset_stats().

%% @doc Returns how many bytes of device memory this node has `allocated', the part of them that is `pooled' for reuse,
%% and the `peak'. {@link opencl_context:memory/1} answers for one context.
%%
%% ```
%% {ok, Buffer} = opencl_buffer:new(Queue, 4096),
%% #{allocated := Allocated, pooled := Pooled} = opencl:memory(),
%% ok = opencl:release(Buffer),
%% Allocated - Pooled >= 4096.
%% %=> true
%% '''
-spec memory() -> #{allocated | pooled | peak => non_neg_integer()}.
memory() ->
    maps:with([allocated, pooled, peak], opencl_nif:memory_stats()).

%% @doc Returns a text that lists the devices with their filter strings and limits, or says why there are none.
%%
%% ```
%% [Heading | _] = string:split(opencl:describe_devices(), "\n"),
%% Heading.
%% %=> <<"opencl:", _/binary>>
%% '''
-spec describe_devices() -> binary().
describe_devices() ->
    opencl_error:raising(fun opencl_report:devices/0).

%% @doc Prints the text of {@link describe_devices/0}, to see in a shell what this machine has.
%%
%% ```
%% opencl:print_devices().
%% %=> ok
%% '''
-spec print_devices() -> ok.
print_devices() ->
    io:put_chars(describe_devices()).

%% @equiv check(#{})
-spec check() -> result().
check() -> check(#{}).

%% @doc Tests each device against values computed on the host, and prints a report. It runs on a worker's node, so a
%% driver that crashes costs one line of the report. A failure gives the reason `check_failed'. See docs/check.md.
%%
%% Options:
%% <ul>
%% <li>`device': a filter, such as `"gpu"'. By default every device is checked.</li>
%% <li>`only': the names of the checks to run, by default all.</li>
%% <li>`timeout': how many milliseconds one check may take, by default 120000.</li>
%% <li>`checks': your own, as a list of `{Name, Fun}', by default none. `Fun' gets a queue, and gives `ok', or
%%   `{failed, Text}', `{skipped, Text}' or `{measured, Text}' with a binary.</li>
%% </ul>
%%
%% ```
%% opencl:check(#{only => [copies]}).
%% %=> ok
%% '''
-spec check(options()) -> result().
check(Options) -> opencl_check:run(Options).

%% @doc Searches now for the tile and group sizes that a GPU runs quickest, and keeps them beside the program cache. It
%% can take minutes. No result changes, and a CPU has nothing to tune. See docs/tuning.md.
%%
%% ```
%% {ok, Cpu} = opencl_device:select("cpu"),
%% opencl:tune(Cpu).
%% %=> {ok, #{}}
%% '''
-spec tune(opencl_device:t()) -> result(tuning()).
tune(Device) -> opencl_error:catching(fun() -> {ok, opencl_tuner:tune(Device)} end).

%% @doc Compiles ahead of time what a sample of your work needs. It calls `Fun', and returns what that gives once every
%% program that was built meanwhile is in the cache. Later calls, and later VMs with that cache, then compile nothing
%% for such work. See docs/tuning.md.
%%
%% ```
%% opencl:warm_up(fun() -> opencl_array:sum(opencl_array:iota(4, s32)) end).
%% %=> 6
%% '''
-spec warm_up(fun(() -> Value)) -> Value.
warm_up(Fun) when is_function(Fun, 0) -> opencl_build:warm_up(Fun);
warm_up(Other) -> opencl_error:raise_invalid("the sample of work", "a function of no arguments", Other).

%% @equiv profile(Fun, #{})
-spec profile(fun(() -> Value)) -> {Value, opencl_profile:t()}.
profile(Fun) -> profile(Fun, #{}).

%% @doc Measures what a function's kernels and transfers cost on their devices. It calls `Fun', waits until the commands
%% that it made have ended, and returns its value with a report for {@link opencl_profile}. Any queue will do. See
%% docs/observing.md.
%%
%% The option `processes' says whose commands count: `own', the default, for the caller and the processes that it has
%% started, or `all' for the whole node.
%%
%% ```
%% X = opencl_array:from_list([3, 1, 2], s32),
%% {_, #{kernels := Kernels}} = opencl:profile(fun() -> opencl_array:sort(X) end, #{processes => own}),
%% [{Name, Calls} || #{name := Name, calls := Calls} <- Kernels].
%% %=> [{<<"sort">>, 1}]
%% '''
-spec profile(fun(() -> Value), options()) -> {Value, opencl_profile:t()}.
profile(Fun, Options) -> opencl_profiler:run(Fun, Options).
