%% @doc Computes with arrays: typed, shaped device memory that knows its queue. It needs no buffers, kernels or group
%% sizes. See docs/arrays.md.
%%
%% ```
%% X = opencl_array:from_list([[3, 1, 2], [6, 5, 4]], f32),
%% Y = opencl_array:map(#{a => X, k => 10}, "k * a + 1"),
%% {opencl_array:sum(Y), opencl_array:to_list(opencl_array:sort(Y, #{axis => 1}))}.
%% %=> {216.0, [[11.0, 21.0, 31.0], [41.0, 51.0, 61.0]]}
%% '''
%%
%% Functions return values, and raise the error `{opencl, Map}' on bad input; see {@link opencl:error()}. They enqueue
%% their work on their inputs' queue and return at once, unless they give numbers, check indices, or their result's size
%% depends on the data. The first use of an operation with given types compiles a kernel, which can take a second.
%%
%% These options are common:
%% <ul>
%% <li>`device' or `queue': where a function that creates an array puts it, by default on the default device.</li>
%% <li>`into': an array to write instead of a new one, for every function that computes one array of a known shape. It
%%   must have the type and shape of the result, and may overlap the inputs. Arithmetic, tests and mathematical
%%   functions have no other option.</li>
%% <li>`axis': an axis from 0, or from the end if it is negative.</li>
%% </ul>
%%
%% Operands are arrays or numbers, with at least one array. Their shapes broadcast from the last axis, where sizes must
%% be equal or 1. Their types meet: the wider wins, a float wins over an integer, and a bare number keeps the array's
%% type if it fits. Integers wrap, and where a result may have a fraction they give `f32'.
%%
%% The examples show floats to four decimals. Their last digits can differ between devices.
-module(opencl_array).

-export([type/1, shape/1, size/1, queue/1, device/1]).
-export([from_list/2, from_list/3, from_binary/2, from_binary/3, from_buffer/2, from_buffer/3, zeros/2, zeros/3,
         empty/2, empty/3, full/3, full/4, iota/2, iota/3, like/1, like/2, uniform/2, uniform/3, normal/2, normal/3]).
-export([to_binary/1, to_binary/2, to_list/1, to_list/2, at/2, at/3, to_device/2]).
-export([reshape/2, slice/2, transpose/1, transpose/2, copy/1, copy/2, as_type/2, as_type/3]).
-export([map/2, map/3, add/2, add/3, subtract/2, subtract/3, multiply/2, multiply/3, divide/2, divide/3, quotient/2,
         quotient/3, remainder/2, remainder/3, pow/2, pow/3, minimum/2, minimum/3, maximum/2, maximum/3, equal/2,
         equal/3, not_equal/2, not_equal/3, less/2, less/3, less_equal/2, less_equal/3, greater/2, greater/3,
         greater_equal/2, greater_equal/3, negate/1, negate/2, abs/1, abs/2, select/3, select/4]).
-export([reduce/2, reduce/3, map_reduce/3, map_reduce/4, sum/1, sum/2, product/1, product/2, min/1, min/2, max/1,
         max/2, argmin/1, argmin/2, argmax/1, argmax/2, dot/2, dot/3, matmul/2, matmul/3]).
-export([scan/2, scan/3, cumulative_sum/1, cumulative_sum/2, filter/2, filter/3, partition/2, partition/3, dedup/1,
         unique/1]).
-export([sort/1, sort/2, argsort/1, argsort/2, sort_by_key/2, sort_by_key/3, gather/2, gather/3, scatter/3,
         scatter/4, histogram/2, histogram/3, fft/1, fft/2, ifft/1, ifft/2]).
-export([squeeze/1, squeeze/2, reverse/1, reverse/2, broadcast/2, broadcast/3, concatenate/1, concatenate/2, stack/1,
         stack/2, pad/2, pad/3, put_slice/3, put_slice/4, sign/1, sign/2, exp/1, exp/2, expm1/1, expm1/2, log/1,
         log/2, log1p/1, log1p/2, log2/1, log2/2, log10/1, log10/2, sqrt/1, sqrt/2, rsqrt/1, rsqrt/2, cbrt/1, cbrt/2,
         sin/1, sin/2, cos/1, cos/2, tan/1, tan/2, asin/1, asin/2, acos/1, acos/2, atan/1, atan/2, atan2/2, atan2/3,
         sinh/1, sinh/2, cosh/1, cosh/2, tanh/1, tanh/2, asinh/1, asinh/2, acosh/1, acosh/2, atanh/1, atanh/2, erf/1,
         erf/2, erfc/1, erfc/2, sigmoid/1, sigmoid/2, floor/1, floor/2, ceil/1, ceil/2, round/1, round/2, trunc/1,
         trunc/2, clip/3, clip/4, logical_and/2, logical_and/3, logical_or/2, logical_or/3, logical_xor/2,
         logical_xor/3, logical_not/1, logical_not/2, bitwise_and/2, bitwise_and/3, bitwise_or/2, bitwise_or/3,
         bitwise_xor/2, bitwise_xor/3, bitwise_not/1, bitwise_not/2, left_shift/2, left_shift/3, right_shift/2,
         right_shift/3, population_count/1, population_count/2, count_leading_zeros/1, count_leading_zeros/2,
         is_nan/1, is_nan/2, is_infinity/1, is_infinity/2, complex/2, complex/3, real/1, real/2, imag/1, imag/2,
         conjugate/1, conjugate/2, phase/1, phase/2, any/1, any/2, all/1, all/2, mean/1, mean/2, variance/1,
         variance/2, norm/1, norm/2, window_reduce/3, window_reduce/4, window_scatter/4, window_scatter/5, conv/2,
         conv/3, triangular_solve/2, triangular_solve/3, top_k/2, top_k/3, searchsorted/2, searchsorted/3,
         take_along_axis/2, take_along_axis/3, jit/1, explain/2, explain/3, branch/3, while/3, load/1, load/2,
         save/2]).
-export_type([t/0, type/0, element_type/0, shape/0, real/0, value/0, nested/0, operand/0, inputs/0, code/0,
              operator/0, cut/0, start/0, padding/0]).

-compile({no_auto_import, [abs/1, min/2, max/2, size/1, floor/1, ceil/1, round/1, trunc/1]}).

-type t() :: #{ref := term(), type := element_type(), shape := tuple(), queue := opencl_queue:t() | opencl_flow:t(),
               atom() => term()}.
%% An array. Any process of the node may use it, and garbage collection or {@link opencl:release/1} frees it. It is also
%% a buffer to {@link opencl:launch/4}.

-type element_type() :: {s | u, 8 | 16 | 32 | 64} | {f, 16 | 32 | 64} | {bf, 16} | {c, 64 | 128}.
%% An array's type as its kind and its bits: signed, unsigned, float, bfloat or complex.

-type type() :: atom() | {s | u | f | bf | c, pos_integer()}.
%% A type as it is given: `f32' or `{f, 32}', and likewise `s8' to `s64', `u8' to `u64', `f16', `bf16', `f64', `c64' and
%% `c128'. `f64' and `c128' need a device with doubles.

-type shape() :: non_neg_integer() | tuple() | [non_neg_integer() | auto].
%% The size of each axis, where the last varies fastest: `6' for a vector, `{2, 3}' or `[2, 3]', and `{}' for one
%% element with no axes.

-type real() :: number() | nan | infinity | neg_infinity.
%% A number, or one of the floats that Erlang lacks.

-type value() :: real() | {real(), real()}.
%% One element. A complex number is `{Re, Im}'.

-type nested() :: value() | [nested()].
%% Elements in lists of equal lengths, with one level for each axis.

-type operand() :: t() | value() | {type(), value()}.
%% An array, a number, or a number that states its own type, as `{f64, 0.1}' does.

-type inputs() :: t() | [{atom(), operand()}] | #{atom() => operand()}.
%% The arrays and numbers that an expression sees, by name: `#{a => X, k => 10}'. An array by itself is called `x'.

-type code() :: unicode:chardata().
%% OpenCL C: an expression, or statements with a `return'.

-type operator() :: sum | product | min | max | {code(), value()}.
%% How elements are combined. Your own is an associative expression in `a' and `b', with the value that changes nothing:
%% `{"a | b", 0}'.

-type cut() :: all | start() | {start(), non_neg_integer()} | {start(), non_neg_integer(), integer()} | map().
%% What {@link slice/2} takes of one axis: `all', an index, `{Start, Length}' or `{Start, Length, Step}'. The map is
%% Elixir's range.

-type start() :: integer() | t().
%% An index, which counts from the end if it is negative, or an array with no axes that holds one.

-type padding() :: {Low :: integer(), High :: integer()} | {integer(), integer(), Interior :: non_neg_integer()}.
%% How many elements {@link pad/3} adds before an axis, after it, and between its own.

-define(RAISING(Call), opencl_error:raising(fun() -> opencl_scope:labelled(?FUNCTION_NAME, fun() -> Call end) end)).
-define(CATCHING(Call), opencl_error:catching(fun() -> opencl_scope:labelled(?FUNCTION_NAME, fun() -> Call end) end)).
%% For a call that makes nodes of a graph.
-define(TRACED(Call), ?RAISING(opencl_eager:call(fun() -> Call end))).
-define(ARITHMETIC(Operation, Operands, Options), ?RAISING(opencl_arithmetic:call(Operation, Operands, Options))).

%% @doc Returns the type of the elements.
%%
%% ```
%% opencl_array:type(opencl_array:from_list([1, 2, 3], f32)).
%% %=> {f, 32}
%% '''
-spec type(t()) -> element_type().
type(Array) -> field(type, Array).

%% @doc Returns the size of each axis, as a tuple.
%%
%% ```
%% opencl_array:shape(opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32)).
%% %=> {2, 3}
%% '''
-spec shape(t()) -> tuple().
shape(Array) -> field(shape, Array).

%% @doc Returns the number of elements.
%%
%% ```
%% opencl_array:size(opencl_array:zeros({2, 3}, f32)).
%% %=> 6
%% '''
-spec size(t()) -> non_neg_integer().
size(Array) -> ?RAISING(opencl_shape:count(opencl_shape:parse(shape(Array)))).

%% @doc Returns the queue or the flow that an array's work goes to. It also takes a buffer.
%%
%% ```
%% X = opencl_array:zeros(3, f32),
%% opencl_queue:finish(opencl_array:queue(X)).
%% %=> ok
%% '''
-spec queue(t() | opencl_buffer:t()) -> opencl_queue:t() | opencl_flow:t().
queue(Array) -> field(queue, Array).

%% @doc Returns the device that an array's work runs on. It also takes a buffer.
%%
%% ```
%% {ok, Default} = opencl_device:default(),
%% opencl_array:device(opencl_array:zeros(3, f32)) =:= Default.
%% %=> true
%% '''
-spec device(t() | opencl_buffer:t()) -> opencl_device:t().
device(Array) -> field(device, queue(Array)).

%% @equiv from_list(List, Type, #{})
-spec from_list(nested(), type()) -> t().
from_list(List, Type) -> from_list(List, Type, #{}).

%% @doc Creates an array from nested lists, which give its shape unless the option `shape' does. An integer that does
%% not fit the type is an error.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3, 4], f32, #{shape => {2, 2}}),
%% opencl_array:to_list(X).
%% %=> [[1.0, 2.0], [3.0, 4.0]]
%% '''
-spec from_list(nested(), type(), opencl:options()) -> t().
from_list(List, Type, Options) -> ?RAISING(opencl_creation:from_list(List, Type, Options)).

%% @equiv from_binary(Binary, Type, #{})
-spec from_binary(binary(), type()) -> t().
from_binary(Binary, Type) -> from_binary(Binary, Type, #{}).

%% @doc Creates an array from native-endian, row-major bytes. It is a vector unless the option `shape' is given.
%%
%% ```
%% X = opencl_array:from_binary(<<1:32/native, 2:32/native>>, s32, #{shape => {2, 1}}),
%% opencl_array:to_list(X).
%% %=> [[1], [2]]
%% '''
-spec from_binary(binary(), type(), opencl:options()) -> t().
from_binary(Binary, Type, Options) -> ?RAISING(opencl_creation:from_binary(Binary, Type, Options)).

%% @equiv from_buffer(Buffer, Type, #{})
-spec from_buffer(opencl_buffer:t(), type()) -> t().
from_buffer(Buffer, Type) -> from_buffer(Buffer, Type, #{}).

%% @doc Returns all of a buffer as an array that shares its memory and queue. It is a vector unless `shape', its one
%% option, is given.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Buffer} = opencl_buffer:from_binary(Device, <<1, 2, 3, 4>>),
%% opencl_array:to_list(opencl_array:from_buffer(Buffer, u8, #{shape => {2, 2}})).
%% %=> [[1, 2], [3, 4]]
%% '''
-spec from_buffer(opencl_buffer:t(), type(), opencl:options()) -> t().
from_buffer(Buffer, Type, Options) -> ?RAISING(opencl_creation:from_buffer(Buffer, Type, Options)).

%% @equiv zeros(Shape, Type, #{})
-spec zeros(shape(), type()) -> t().
zeros(Shape, Type) -> zeros(Shape, Type, #{}).

%% @doc Creates an array of zeros.
%%
%% ```
%% opencl_array:to_list(opencl_array:zeros({2, 2}, s32)).
%% %=> [[0, 0], [0, 0]]
%% '''
-spec zeros(shape(), type(), opencl:options()) -> t().
zeros(Shape, Type, Options) -> ?RAISING(opencl_creation:zeros(Shape, Type, Options)).

%% @equiv empty(Shape, Type, #{})
-spec empty(shape(), type()) -> t().
empty(Shape, Type) -> empty(Shape, Type, #{}).

%% @doc Creates an array that is yet to be written. In a flow, reading it first is the error `unwritten'; on a queue it
%% reads as zeros.
%%
%% ```
%% Y = opencl_array:empty(2, s32),
%% opencl_array:add(opencl_array:from_list([1, 2], s32), 10, #{into => Y}),
%% opencl_array:to_list(Y).
%% %=> [11, 12]
%% '''
-spec empty(shape(), type(), opencl:options()) -> t().
empty(Shape, Type, Options) -> ?RAISING(opencl_creation:empty(Shape, Type, Options)).

%% @equiv full(Shape, Value, Type, #{})
-spec full(shape(), value(), type()) -> t().
full(Shape, Value, Type) -> full(Shape, Value, Type, #{}).

%% @doc Creates an array with `Value' in every element.
%%
%% ```
%% opencl_array:to_list(opencl_array:full(3, 0.5, f32)).
%% %=> [0.5, 0.5, 0.5]
%% '''
-spec full(shape(), value(), type(), opencl:options()) -> t().
full(Shape, Value, Type, Options) -> ?RAISING(opencl_creation:full(Shape, Value, Type, Options)).

%% @equiv iota(Shape, Type, #{})
-spec iota(shape(), type()) -> t().
iota(Shape, Type) -> iota(Shape, Type, #{}).

%% @doc Creates an array of each element's flat index, or with the option `axis' of its index along that axis.
%%
%% ```
%% opencl_array:to_list(opencl_array:iota({2, 3}, s32)).
%% %=> [[0, 1, 2], [3, 4, 5]]
%% '''
-spec iota(shape(), type(), opencl:options()) -> t().
iota(Shape, Type, Options) -> ?TRACED(opencl_creation:iota(Shape, Type, Options)).

%% @equiv like(Array, #{})
-spec like(t()) -> t().
like(Array) -> like(Array, #{}).

%% @doc Creates zeros with an array's type, shape and queue. The options `type', `shape', and `queue' or `device', each
%% replace one of those.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:like(X, #{type => f32})).
%% %=> [0.0, 0.0, 0.0]
%% '''
-spec like(t(), opencl:options()) -> t().
like(Array, Options) -> ?TRACED(opencl_creation:like(Array, Options)).

%% @equiv uniform(Shape, Type, #{})
-spec uniform(shape(), type()) -> t().
uniform(Shape, Type) -> uniform(Shape, Type, #{}).

%% @doc Creates an array of uniformly distributed random numbers, which are not fit for cryptography.
%%
%% Options:
%% <ul>
%% <li>`range': `{Low, High}', without `High'. By default it is `{0, 1}' for floats, and the whole type for
%%   integers.</li>
%% <li>`seed': from 0 to 2^64 - 1. The same seed gives the same bits on every device. By default one is drawn.</li>
%% </ul>
%%
%% ```
%% Dice = opencl_array:uniform(100, s32, #{range => {1, 7}, seed => 42}),
%% lists:usort(opencl_array:to_list(Dice)).
%% %=> [1, 2, 3, 4, 5, 6]
%% '''
-spec uniform(shape(), type(), opencl:options()) -> t().
uniform(Shape, Type, Options) -> ?TRACED(opencl_random:uniform(Shape, Type, Options)).

%% @equiv normal(Shape, Type, #{})
-spec normal(shape(), type()) -> t().
normal(Shape, Type) -> normal(Shape, Type, #{}).

%% @doc Creates an array of normally distributed random floats.
%%
%% Options:
%% <ul>
%% <li>`mean', `std_dev': by default 0 and 1.</li>
%% <li>`seed': as for {@link uniform/3}.</li>
%% </ul>
%%
%% ```
%% Heights = opencl_array:normal(10000, f32, #{mean => 170, std_dev => 10, seed => 42}),
%% round(lists:sum(opencl_array:to_list(Heights)) / 10000).
%% %=> 170
%% '''
-spec normal(shape(), type(), opencl:options()) -> t().
normal(Shape, Type, Options) -> ?TRACED(opencl_random:normal(Shape, Type, Options)).

%% @equiv to_binary(Array, #{})
-spec to_binary(t()) -> binary().
to_binary(Array) -> ?RAISING(opencl_creation:to_binary(checked(Array))).

%% @doc Waits for an array, and returns its native-endian, row-major bytes. The option `timeout' is in milliseconds, by
%% default `infinity'.
%%
%% ```
%% opencl_array:to_binary(opencl_array:from_list([[1, 2], [3, 4]], u8)).
%% %=> <<1, 2, 3, 4>>
%% '''
-spec to_binary(t(), opencl:options()) -> binary().
to_binary(Array, Options) -> waiting(Options, fun() -> to_binary(Array) end).

%% @equiv to_list(Array, #{})
-spec to_list(t()) -> nested().
to_list(Array) -> ?RAISING(opencl_creation:to_list(checked(Array))).

%% @doc Waits for an array, and returns its elements as nested lists, or as a number if it has no axes. The option
%% `timeout' is in milliseconds, by default `infinity'.
%%
%% ```
%% opencl_array:to_list(opencl_array:from_list([[1, nan], [infinity, -2.5]], f32), #{timeout => 5000}).
%% %=> [[1.0, nan], [infinity, -2.5]]
%% '''
-spec to_list(t(), opencl:options()) -> nested().
to_list(Array, Options) -> waiting(Options, fun() -> to_list(Array) end).

%% @equiv at(Array, Index, #{})
-spec at(t(), integer() | tuple()) -> value().
at(Array, Index) -> ?RAISING(opencl_view:at(Array, Index)).

%% @doc Waits for one element, and returns it. `Index' is an integer for a vector, or a tuple with one for each axis,
%% and a negative one counts from the end. The option `timeout' is in milliseconds, by default `infinity'.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% opencl_array:at(X, {1, -1}).
%% %=> 6
%% '''
-spec at(t(), integer() | tuple(), opencl:options()) -> value().
at(Array, Index, Options) -> waiting(Options, fun() -> at(Array, Index) end).

-spec waiting(term(), fun(() -> Value)) -> Value.
waiting(Options, Read) ->
    opencl_error:raising(fun() ->
        opencl_call:within(map_get(timeout, opencl_options:parse(Options, #{timeout => infinity})), Read)
    end).

%% @doc Returns an array on another queue, on a flow, or on a device's default queue, of any platform.
%%
%% It is a copy, unless the array is there already. Between contexts it waits for the array. A flow and the queues that
%% it was started from share their arrays without a copy, and leaving a flow waits for it.
%%
%% ```
%% {ok, Device} = opencl_device:default(),
%% {ok, Queue} = opencl_queue:new(Device),
%% X = opencl_array:to_device(opencl_array:from_list([1, 2, 3], s32), Queue),
%% {opencl_array:to_list(X), opencl_array:queue(X) =:= Queue}.
%% %=> {[1, 2, 3], true}
%% '''
-spec to_device(t(), opencl_flow:where()) -> t().
to_device(Array, Where) -> ?RAISING(opencl_flow_memory:to_device(Array, Where)).

%% @doc Returns the same elements in another shape, of which one size may be `auto'. It shares the array's memory,
%% unless that is a slice with gaps.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% opencl_array:to_list(opencl_array:reshape(X, {auto, 2})).
%% %=> [[1, 2], [3, 4], [5, 6]]
%% '''
-spec reshape(t(), shape() | auto) -> t().
reshape(Array, Shape) -> ?TRACED(opencl_view:reshape(Array, Shape)).

%% @doc Returns a part of an array, which shares its memory.
%%
%% The first axes each take `all', an index, which drops the axis, `{Start, Length}' or `{Start, Length, Step}'. A
%% negative index counts from the end.
%%
%% An index or a start may also be an array with no axes. It is then clamped so that the part lies inside, and the
%% result is a copy.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% [opencl_array:to_list(opencl_array:slice(X, Cuts)) || Cuts <- [-1, [all, {1, 2}]]].
%% %=> [[4, 5, 6], [[2, 3], [5, 6]]]
%% '''
-spec slice(t(), cut() | [cut()]) -> t().
slice(Array, Cuts) -> ?TRACED(opencl_view:slice(Array, Cuts)).

%% @equiv transpose(Array, #{})
-spec transpose(t()) -> t().
transpose(Array) -> transpose(Array, #{}).

%% @doc Returns a copy with the axes reversed, or in the order of the list in the option `axes'.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% opencl_array:to_list(opencl_array:transpose(X)).
%% %=> [[1, 4], [2, 5], [3, 6]]
%% '''
-spec transpose(t(), opencl:options()) -> t().
transpose(Array, Options) -> ?TRACED(opencl_view:transpose(Array, Options)).

%% @equiv squeeze(Array, #{})
-spec squeeze(t()) -> t().
squeeze(Array) -> squeeze(Array, #{}).

%% @doc Drops the axes of size 1, or only those in the option `axis', which is one or a list. It shares the array's
%% memory.
%%
%% ```
%% opencl_array:shape(opencl_array:squeeze(opencl_array:zeros({1, 3, 1}, f32))).
%% %=> {3}
%% '''
-spec squeeze(t(), opencl:options()) -> t().
squeeze(Array, Options) -> ?TRACED(opencl_view:squeeze(Array, Options)).

%% @equiv reverse(Array, #{})
-spec reverse(t()) -> t().
reverse(Array) -> reverse(Array, #{}).

%% @doc Returns a copy that runs backwards along every axis, or along those in the option `axis', which is one or a
%% list.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% opencl_array:to_list(opencl_array:reverse(X, #{axis => 1})).
%% %=> [[3, 2, 1], [6, 5, 4]]
%% '''
-spec reverse(t(), opencl:options()) -> t().
reverse(Array, Options) -> ?TRACED(opencl_view:reverse(Array, Options)).

%% @equiv broadcast(Array, Shape, #{})
-spec broadcast(t(), shape()) -> t().
broadcast(Array, Shape) -> broadcast(Array, Shape, #{}).

%% @doc Returns a copy that is repeated to fill a shape, as an operand of {@link add/2} would be.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:broadcast(X, {2, 3})).
%% %=> [[1, 2, 3], [1, 2, 3]]
%% '''
-spec broadcast(t(), shape(), opencl:options()) -> t().
broadcast(Array, Shape, Options) -> ?TRACED(opencl_view:broadcast(Array, Shape, Options)).

%% @equiv concatenate(Arrays, #{})
-spec concatenate([t()]) -> t().
concatenate(Arrays) -> concatenate(Arrays, #{}).

%% @doc Joins arrays along the first axis, or the option `axis', in the type in which they meet. Their other axes must
%% be equal.
%%
%% ```
%% X = opencl_array:from_list([1, 2], s32),
%% Y = opencl_array:from_list([3, 4, 5], s32),
%% opencl_array:to_list(opencl_array:concatenate([X, Y])).
%% %=> [1, 2, 3, 4, 5]
%% '''
-spec concatenate([t()], opencl:options()) -> t().
concatenate(Arrays, Options) -> ?TRACED(opencl_assembly:concatenate(Arrays, Options)).

%% @equiv stack(Arrays, #{})
-spec stack([t()]) -> t().
stack(Arrays) -> stack(Arrays, #{}).

%% @doc Joins arrays of one shape along a new axis: the first, or the option `axis'.
%%
%% ```
%% X = opencl_array:from_list([1, 2], s32),
%% Y = opencl_array:from_list([3, 4], s32),
%% opencl_array:to_list(opencl_array:stack([X, Y])).
%% %=> [[1, 2], [3, 4]]
%% '''
-spec stack([t()], opencl:options()) -> t().
stack(Arrays, Options) -> ?TRACED(opencl_assembly:stack(Arrays, Options)).

%% @equiv pad(Array, Padding, #{})
-spec pad(t(), [padding()]) -> t().
pad(Array, Padding) -> pad(Array, Padding, #{}).

%% @doc Surrounds an array with zeros, or with the option `value'.
%%
%% Each axis takes `{Low, High}', which cut if they are negative, or `{Low, High, Interior}' to add elements between its
%% own as well.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:pad(X, [{1, 2}], #{value => 9})).
%% %=> [9, 1, 2, 3, 9, 9]
%% '''
-spec pad(t(), [padding()], opencl:options()) -> t().
pad(Array, Padding, Options) -> ?TRACED(opencl_assembly:pad(Array, Padding, Options)).

%% @equiv put_slice(Array, Starts, Part, #{})
-spec put_slice(t(), start() | [start()], t()) -> t().
put_slice(Array, Starts, Part) -> put_slice(Array, Starts, Part, #{}).

%% @doc Returns a copy of an array with `Part' in it, from a start along each axis. The starts are as for
%% {@link slice/2}.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3, 4], s32),
%% opencl_array:to_list(opencl_array:put_slice(X, [1], opencl_array:from_list([8, 9], s32))).
%% %=> [1, 8, 9, 4]
%% '''
-spec put_slice(t(), start() | [start()], t(), opencl:options()) -> t().
put_slice(Array, Starts, Part, Options) -> ?TRACED(opencl_assembly:put_slice(Array, Starts, Part, Options)).

%% @equiv copy(Array, #{})
-spec copy(t()) -> t().
copy(Array) -> copy(Array, #{}).

%% @doc Copies an array into new memory, or into the option `into', to whose shape it is broadcast.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3, 4], s32),
%% opencl_array:copy(opencl_array:from_list([8, 9], s32), #{into => opencl_array:slice(X, {2, 2})}),
%% opencl_array:to_list(X).
%% %=> [1, 2, 8, 9]
%% '''
-spec copy(t(), opencl:options()) -> t().
copy(Array, Options) -> ?TRACED(opencl_arithmetic:copy(Array, Options)).

%% @equiv as_type(Array, Type, #{})
-spec as_type(t(), type()) -> t().
as_type(Array, Type) -> as_type(Array, Type, #{}).

%% @doc Converts an array to another type, as a copy. Integers wrap. Floats become integers by dropping the fraction, as
%% far as the type reaches, and NaN becomes 0.
%%
%% ```
%% X = opencl_array:from_list([1.9, -1.9, 300, nan], f32),
%% opencl_array:to_list(opencl_array:as_type(X, s8)).
%% %=> [1, -1, 127, 0]
%% '''
-spec as_type(t(), type(), opencl:options()) -> t().
as_type(Array, Type, Options) -> ?TRACED(opencl_arithmetic:as_type(Array, Type, Options)).

%% @equiv map(Inputs, Expression, #{})
-spec map(inputs(), code()) -> t().
map(Inputs, Expression) -> map(Inputs, Expression, #{}).

%% @doc Computes an OpenCL C expression for each element, in one kernel.
%%
%% In the code, an array's name is its element, a number's name is its value, and `i' is the flat index. The arrays
%% broadcast. Code that does not compile raises an error with the compiler's `log'.
%%
%% Options:
%% <ul>
%% <li>`type': that of the result, by default the one in which the inputs meet. An expression that would lose a fraction
%%   is an error.</li>
%% <li>`with': more inputs by name, whose arrays are pointers to all of their elements.</li>
%% <li>`preamble': your functions and macros.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:map(#{a => X, k => 10}, "k * a + i")).
%% %=> [10, 21, 32]
%% '''
-spec map(inputs(), code(), opencl:options()) -> t().
map(Inputs, Expression, Options) -> ?TRACED(opencl_function:map(Inputs, Expression, Options)).

%% @equiv add(A, B, #{})
-spec add(operand(), operand()) -> t().
add(A, B) -> add(A, B, #{}).

%% @doc Adds two operands, element by element.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:add(X, 10)).
%% %=> [11, 12, 13]
%% '''
-spec add(operand(), operand(), opencl:options()) -> t().
add(A, B, Options) -> ?ARITHMETIC(add, [A, B], Options).

%% @equiv subtract(A, B, #{})
-spec subtract(operand(), operand()) -> t().
subtract(A, B) -> subtract(A, B, #{}).

%% @doc Subtracts `B' from `A', element by element.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:subtract(X, 1)).
%% %=> [0, 1, 2]
%% '''
-spec subtract(operand(), operand(), opencl:options()) -> t().
subtract(A, B, Options) -> ?ARITHMETIC(subtract, [A, B], Options).

%% @equiv multiply(A, B, #{})
-spec multiply(operand(), operand()) -> t().
multiply(A, B) -> multiply(A, B, #{}).

%% @doc Multiplies two operands, element by element. For a product of matrices, see {@link matmul/3}.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:multiply(X, 10)).
%% %=> [10, 20, 30]
%% '''
-spec multiply(operand(), operand(), opencl:options()) -> t().
multiply(A, B, Options) -> ?ARITHMETIC(multiply, [A, B], Options).

%% @equiv divide(A, B, #{})
-spec divide(operand(), operand()) -> t().
divide(A, B) -> divide(A, B, #{}).

%% @doc Divides `A' by `B', element by element. Integers give `f32'; see also {@link quotient/3}.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:divide(X, 2)).
%% %=> [0.5, 1.0, 1.5]
%% '''
-spec divide(operand(), operand(), opencl:options()) -> t().
divide(A, B, Options) -> ?ARITHMETIC(divide, [A, B], Options).

%% @equiv quotient(A, B, #{})
-spec quotient(operand(), operand()) -> t().
quotient(A, B) -> quotient(A, B, #{}).

%% @doc Divides integers, element by element, rounding towards zero as `div' does. Dividing by zero gives 0.
%%
%% ```
%% X = opencl_array:from_list([7, -7], s32),
%% opencl_array:to_list(opencl_array:quotient(X, 2)).
%% %=> [3, -3]
%% '''
-spec quotient(operand(), operand(), opencl:options()) -> t().
quotient(A, B, Options) -> ?ARITHMETIC(quotient, [A, B], Options).

%% @equiv remainder(A, B, #{})
-spec remainder(operand(), operand()) -> t().
remainder(A, B) -> remainder(A, B, #{}).

%% @doc Returns the remainder of each `A' divided by `B', with the sign of `A', as `rem' does. It takes floats too. For
%% integers, dividing by zero gives 0.
%%
%% ```
%% X = opencl_array:from_list([7, -7], s32),
%% opencl_array:to_list(opencl_array:remainder(X, 2)).
%% %=> [1, -1]
%% '''
-spec remainder(operand(), operand(), opencl:options()) -> t().
remainder(A, B, Options) -> ?ARITHMETIC(remainder, [A, B], Options).

%% @equiv pow(A, B, #{})
-spec pow(operand(), operand()) -> t().
pow(A, B) -> pow(A, B, #{}).

%% @doc Raises each `A' to the power of `B'. For integers, a result that would be a fraction is 0.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:pow(X, 3)).
%% %=> [1, 8, 27]
%% '''
-spec pow(operand(), operand(), opencl:options()) -> t().
pow(A, B, Options) -> ?ARITHMETIC(pow, [A, B], Options).

%% @equiv minimum(A, B, #{})
-spec minimum(operand(), operand()) -> t().
minimum(A, B) -> minimum(A, B, #{}).

%% @doc Returns the lesser of each pair of elements, or NaN if either is. For the least of an array, see {@link min/2}.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:minimum(X, 2)).
%% %=> [1, 2, 2]
%% '''
-spec minimum(operand(), operand(), opencl:options()) -> t().
minimum(A, B, Options) -> ?ARITHMETIC(minimum, [A, B], Options).

%% @equiv maximum(A, B, #{})
-spec maximum(operand(), operand()) -> t().
maximum(A, B) -> maximum(A, B, #{}).

%% @doc Returns the greater of each pair of elements, or NaN if either is. For the greatest of an array, see
%% {@link max/2}.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:maximum(X, 2)).
%% %=> [2, 2, 3]
%% '''
-spec maximum(operand(), operand(), opencl:options()) -> t().
maximum(A, B, Options) -> ?ARITHMETIC(maximum, [A, B], Options).

%% @equiv equal(A, B, #{})
-spec equal(operand(), operand()) -> t().
equal(A, B) -> equal(A, B, #{}).

%% @doc Tests `A == B' for each pair of elements, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:equal(X, 2)).
%% %=> [0, 1, 0]
%% '''
-spec equal(operand(), operand(), opencl:options()) -> t().
equal(A, B, Options) -> ?ARITHMETIC(equal, [A, B], Options).

%% @equiv not_equal(A, B, #{})
-spec not_equal(operand(), operand()) -> t().
not_equal(A, B) -> not_equal(A, B, #{}).

%% @doc Tests `A /= B' for each pair of elements, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:not_equal(X, 2)).
%% %=> [1, 0, 1]
%% '''
-spec not_equal(operand(), operand(), opencl:options()) -> t().
not_equal(A, B, Options) -> ?ARITHMETIC(not_equal, [A, B], Options).

%% @equiv less(A, B, #{})
-spec less(operand(), operand()) -> t().
less(A, B) -> less(A, B, #{}).

%% @doc Tests `A < B' for each pair of elements, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:less(X, 2)).
%% %=> [1, 0, 0]
%% '''
-spec less(operand(), operand(), opencl:options()) -> t().
less(A, B, Options) -> ?ARITHMETIC(less, [A, B], Options).

%% @equiv less_equal(A, B, #{})
-spec less_equal(operand(), operand()) -> t().
less_equal(A, B) -> less_equal(A, B, #{}).

%% @doc Tests `A =< B' for each pair of elements, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:less_equal(X, 2)).
%% %=> [1, 1, 0]
%% '''
-spec less_equal(operand(), operand(), opencl:options()) -> t().
less_equal(A, B, Options) -> ?ARITHMETIC(less_equal, [A, B], Options).

%% @equiv greater(A, B, #{})
-spec greater(operand(), operand()) -> t().
greater(A, B) -> greater(A, B, #{}).

%% @doc Tests `A > B' for each pair of elements, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:greater(X, 2)).
%% %=> [0, 0, 1]
%% '''
-spec greater(operand(), operand(), opencl:options()) -> t().
greater(A, B, Options) -> ?ARITHMETIC(greater, [A, B], Options).

%% @equiv greater_equal(A, B, #{})
-spec greater_equal(operand(), operand()) -> t().
greater_equal(A, B) -> greater_equal(A, B, #{}).

%% @doc Tests `A >= B' for each pair of elements, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:greater_equal(X, 2)).
%% %=> [0, 1, 1]
%% '''
-spec greater_equal(operand(), operand(), opencl:options()) -> t().
greater_equal(A, B, Options) -> ?ARITHMETIC(greater_equal, [A, B], Options).

%% @equiv negate(A, #{})
-spec negate(t()) -> t().
negate(A) -> negate(A, #{}).

%% @doc Changes the sign of each element.
%%
%% ```
%% X = opencl_array:from_list([1, -2, 3], s32),
%% opencl_array:to_list(opencl_array:negate(X)).
%% %=> [-1, 2, -3]
%% '''
-spec negate(t(), opencl:options()) -> t().
negate(A, Options) -> ?ARITHMETIC(negate, [A], Options).

%% @equiv abs(A, #{})
-spec abs(t()) -> t().
abs(A) -> abs(A, #{}).

%% @doc Returns the magnitude of each element, which for a complex one is real.
%%
%% ```
%% X = opencl_array:from_list([1, -2, 3], s32),
%% opencl_array:to_list(opencl_array:abs(X)).
%% %=> [1, 2, 3]
%% '''
-spec abs(t(), opencl:options()) -> t().
abs(A, Options) -> ?ARITHMETIC(abs, [A], Options).

%% @equiv sign(A, #{})
-spec sign(operand()) -> t().
sign(A) -> sign(A, #{}).

%% @doc Returns -1, 0 or 1 for each element, by its sign. Zeros and NaN stay as they are.
%%
%% ```
%% X = opencl_array:from_list([-5, 0, 7], s32),
%% opencl_array:to_list(opencl_array:sign(X)).
%% %=> [-1, 0, 1]
%% '''
-spec sign(operand(), opencl:options()) -> t().
sign(A, Options) -> ?ARITHMETIC(sign, [A], Options).

%% @equiv exp(A, #{})
-spec exp(operand()) -> t().
exp(A) -> exp(A, #{}).

%% @doc Raises e to the power of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:exp(X)).
%% %=> [1.0, 2.7183]
%% '''
-spec exp(operand(), opencl:options()) -> t().
exp(A, Options) -> ?ARITHMETIC(exp, [A], Options).

%% @equiv expm1(A, #{})
-spec expm1(operand()) -> t().
expm1(A) -> expm1(A, #{}).

%% @doc Returns `exp(A) - 1' for each element, accurately near zero.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:expm1(X)).
%% %=> [0.0, 1.7183]
%% '''
-spec expm1(operand(), opencl:options()) -> t().
expm1(A, Options) -> ?ARITHMETIC(expm1, [A], Options).

%% @equiv log(A, #{})
-spec log(operand()) -> t().
log(A) -> log(A, #{}).

%% @doc Returns the natural logarithm of each element.
%%
%% ```
%% X = opencl_array:from_list([1, 10], f32),
%% opencl_array:to_list(opencl_array:log(X)).
%% %=> [0.0, 2.3026]
%% '''
-spec log(operand(), opencl:options()) -> t().
log(A, Options) -> ?ARITHMETIC(log, [A], Options).

%% @equiv log1p(A, #{})
-spec log1p(operand()) -> t().
log1p(A) -> log1p(A, #{}).

%% @doc Returns `log(1 + A)' for each element, accurately near zero.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:log1p(X)).
%% %=> [0.0, 0.6931]
%% '''
-spec log1p(operand(), opencl:options()) -> t().
log1p(A, Options) -> ?ARITHMETIC(log1p, [A], Options).

%% @equiv log2(A, #{})
-spec log2(operand()) -> t().
log2(A) -> log2(A, #{}).

%% @doc Returns the logarithm to base 2 of each element.
%%
%% ```
%% X = opencl_array:from_list([1, 8], f32),
%% opencl_array:to_list(opencl_array:log2(X)).
%% %=> [0.0, 3.0]
%% '''
-spec log2(operand(), opencl:options()) -> t().
log2(A, Options) -> ?ARITHMETIC(log2, [A], Options).

%% @equiv log10(A, #{})
-spec log10(operand()) -> t().
log10(A) -> log10(A, #{}).

%% @doc Returns the logarithm to base 10 of each element.
%%
%% ```
%% X = opencl_array:from_list([1, 1000], f32),
%% opencl_array:to_list(opencl_array:log10(X)).
%% %=> [0.0, 3.0]
%% '''
-spec log10(operand(), opencl:options()) -> t().
log10(A, Options) -> ?ARITHMETIC(log10, [A], Options).

%% @equiv sqrt(A, #{})
-spec sqrt(operand()) -> t().
sqrt(A) -> sqrt(A, #{}).

%% @doc Returns the square root of each element, which is NaN for a negative real one.
%%
%% ```
%% X = opencl_array:from_list([2, 9], f32),
%% opencl_array:to_list(opencl_array:sqrt(X)).
%% %=> [1.4142, 3.0]
%% '''
-spec sqrt(operand(), opencl:options()) -> t().
sqrt(A, Options) -> ?ARITHMETIC(sqrt, [A], Options).

%% @equiv rsqrt(A, #{})
-spec rsqrt(operand()) -> t().
rsqrt(A) -> rsqrt(A, #{}).

%% @doc Returns `1 / sqrt(A)' for each element.
%%
%% ```
%% X = opencl_array:from_list([4, 16], f32),
%% opencl_array:to_list(opencl_array:rsqrt(X)).
%% %=> [0.5, 0.25]
%% '''
-spec rsqrt(operand(), opencl:options()) -> t().
rsqrt(A, Options) -> ?ARITHMETIC(rsqrt, [A], Options).

%% @equiv cbrt(A, #{})
-spec cbrt(operand()) -> t().
cbrt(A) -> cbrt(A, #{}).

%% @doc Returns the cube root of each element.
%%
%% ```
%% X = opencl_array:from_list([8, -27], f32),
%% opencl_array:to_list(opencl_array:cbrt(X)).
%% %=> [2.0, -3.0]
%% '''
-spec cbrt(operand(), opencl:options()) -> t().
cbrt(A, Options) -> ?ARITHMETIC(cbrt, [A], Options).

%% @equiv sin(A, #{})
-spec sin(operand()) -> t().
sin(A) -> sin(A, #{}).

%% @doc Returns the sine of each element, an angle in radians.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:sin(X)).
%% %=> [0.0, 0.8415]
%% '''
-spec sin(operand(), opencl:options()) -> t().
sin(A, Options) -> ?ARITHMETIC(sin, [A], Options).

%% @equiv cos(A, #{})
-spec cos(operand()) -> t().
cos(A) -> cos(A, #{}).

%% @doc Returns the cosine of each element, an angle in radians.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:cos(X)).
%% %=> [1.0, 0.5403]
%% '''
-spec cos(operand(), opencl:options()) -> t().
cos(A, Options) -> ?ARITHMETIC(cos, [A], Options).

%% @equiv tan(A, #{})
-spec tan(operand()) -> t().
tan(A) -> tan(A, #{}).

%% @doc Returns the tangent of each element, an angle in radians.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:tan(X)).
%% %=> [0.0, 1.5574]
%% '''
-spec tan(operand(), opencl:options()) -> t().
tan(A, Options) -> ?ARITHMETIC(tan, [A], Options).

%% @equiv asin(A, #{})
-spec asin(operand()) -> t().
asin(A) -> asin(A, #{}).

%% @doc Returns the inverse sine of each element, in radians.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:asin(X)).
%% %=> [0.0, 1.5708]
%% '''
-spec asin(operand(), opencl:options()) -> t().
asin(A, Options) -> ?ARITHMETIC(asin, [A], Options).

%% @equiv acos(A, #{})
-spec acos(operand()) -> t().
acos(A) -> acos(A, #{}).

%% @doc Returns the inverse cosine of each element, in radians.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:acos(X)).
%% %=> [1.5708, 0.0]
%% '''
-spec acos(operand(), opencl:options()) -> t().
acos(A, Options) -> ?ARITHMETIC(acos, [A], Options).

%% @equiv atan(A, #{})
-spec atan(operand()) -> t().
atan(A) -> atan(A, #{}).

%% @doc Returns the inverse tangent of each element, in radians.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:atan(X)).
%% %=> [0.0, 0.7854]
%% '''
-spec atan(operand(), opencl:options()) -> t().
atan(A, Options) -> ?ARITHMETIC(atan, [A], Options).

%% @equiv atan2(A, B, #{})
-spec atan2(operand(), operand()) -> t().
atan2(A, B) -> atan2(A, B, #{}).

%% @doc Returns the angle of each point whose y is `A' and whose x is `B', from -pi to pi.
%%
%% ```
%% Y = opencl_array:from_list([1, -1], f32),
%% opencl_array:to_list(opencl_array:atan2(Y, -1)).
%% %=> [2.3562, -2.3562]
%% '''
-spec atan2(operand(), operand(), opencl:options()) -> t().
atan2(A, B, Options) -> ?ARITHMETIC(atan2, [A, B], Options).

%% @equiv sinh(A, #{})
-spec sinh(operand()) -> t().
sinh(A) -> sinh(A, #{}).

%% @doc Returns the hyperbolic sine of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:sinh(X)).
%% %=> [0.0, 1.1752]
%% '''
-spec sinh(operand(), opencl:options()) -> t().
sinh(A, Options) -> ?ARITHMETIC(sinh, [A], Options).

%% @equiv cosh(A, #{})
-spec cosh(operand()) -> t().
cosh(A) -> cosh(A, #{}).

%% @doc Returns the hyperbolic cosine of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:cosh(X)).
%% %=> [1.0, 1.5431]
%% '''
-spec cosh(operand(), opencl:options()) -> t().
cosh(A, Options) -> ?ARITHMETIC(cosh, [A], Options).

%% @equiv tanh(A, #{})
-spec tanh(operand()) -> t().
tanh(A) -> tanh(A, #{}).

%% @doc Returns the hyperbolic tangent of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:tanh(X)).
%% %=> [0.0, 0.7616]
%% '''
-spec tanh(operand(), opencl:options()) -> t().
tanh(A, Options) -> ?ARITHMETIC(tanh, [A], Options).

%% @equiv asinh(A, #{})
-spec asinh(operand()) -> t().
asinh(A) -> asinh(A, #{}).

%% @doc Returns the inverse hyperbolic sine of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:asinh(X)).
%% %=> [0.0, 0.8814]
%% '''
-spec asinh(operand(), opencl:options()) -> t().
asinh(A, Options) -> ?ARITHMETIC(asinh, [A], Options).

%% @equiv acosh(A, #{})
-spec acosh(operand()) -> t().
acosh(A) -> acosh(A, #{}).

%% @doc Returns the inverse hyperbolic cosine of each element.
%%
%% ```
%% X = opencl_array:from_list([1, 2], f32),
%% opencl_array:to_list(opencl_array:acosh(X)).
%% %=> [0.0, 1.317]
%% '''
-spec acosh(operand(), opencl:options()) -> t().
acosh(A, Options) -> ?ARITHMETIC(acosh, [A], Options).

%% @equiv atanh(A, #{})
-spec atanh(operand()) -> t().
atanh(A) -> atanh(A, #{}).

%% @doc Returns the inverse hyperbolic tangent of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 0.5], f32),
%% opencl_array:to_list(opencl_array:atanh(X)).
%% %=> [0.0, 0.5493]
%% '''
-spec atanh(operand(), opencl:options()) -> t().
atanh(A, Options) -> ?ARITHMETIC(atanh, [A], Options).

%% @equiv erf(A, #{})
-spec erf(operand()) -> t().
erf(A) -> erf(A, #{}).

%% @doc Returns the error function of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:erf(X)).
%% %=> [0.0, 0.8427]
%% '''
-spec erf(operand(), opencl:options()) -> t().
erf(A, Options) -> ?ARITHMETIC(erf, [A], Options).

%% @equiv erfc(A, #{})
-spec erfc(operand()) -> t().
erfc(A) -> erfc(A, #{}).

%% @doc Returns `1 - erf(A)' for each element, accurately for large ones.
%%
%% ```
%% X = opencl_array:from_list([0, 1], f32),
%% opencl_array:to_list(opencl_array:erfc(X)).
%% %=> [1.0, 0.1573]
%% '''
-spec erfc(operand(), opencl:options()) -> t().
erfc(A, Options) -> ?ARITHMETIC(erfc, [A], Options).

%% @equiv sigmoid(A, #{})
-spec sigmoid(operand()) -> t().
sigmoid(A) -> sigmoid(A, #{}).

%% @doc Returns the logistic function `1 / (1 + exp(-A))' of each element.
%%
%% ```
%% X = opencl_array:from_list([0, 2], f32),
%% opencl_array:to_list(opencl_array:sigmoid(X)).
%% %=> [0.5, 0.8808]
%% '''
-spec sigmoid(operand(), opencl:options()) -> t().
sigmoid(A, Options) -> ?ARITHMETIC(sigmoid, [A], Options).

%% @equiv floor(A, #{})
-spec floor(operand()) -> t().
floor(A) -> floor(A, #{}).

%% @doc Rounds each element down, and keeps the type.
%%
%% ```
%% X = opencl_array:from_list([-1.5, 1.2, 2.5], f32),
%% opencl_array:to_list(opencl_array:floor(X)).
%% %=> [-2.0, 1.0, 2.0]
%% '''
-spec floor(operand(), opencl:options()) -> t().
floor(A, Options) -> ?ARITHMETIC(floor, [A], Options).

%% @equiv ceil(A, #{})
-spec ceil(operand()) -> t().
ceil(A) -> ceil(A, #{}).

%% @doc Rounds each element up, and keeps the type.
%%
%% ```
%% X = opencl_array:from_list([-1.5, 1.2, 2.5], f32),
%% opencl_array:to_list(opencl_array:ceil(X)).
%% %=> [-1.0, 2.0, 3.0]
%% '''
-spec ceil(operand(), opencl:options()) -> t().
ceil(A, Options) -> ?ARITHMETIC(ceil, [A], Options).

%% @equiv round(A, #{})
-spec round(operand()) -> t().
round(A) -> round(A, #{}).

%% @doc Rounds each element to the nearest integer, with halves away from zero, and keeps the type.
%%
%% ```
%% X = opencl_array:from_list([-1.5, 1.2, 2.5], f32),
%% opencl_array:to_list(opencl_array:round(X)).
%% %=> [-2.0, 1.0, 3.0]
%% '''
-spec round(operand(), opencl:options()) -> t().
round(A, Options) -> ?ARITHMETIC(round, [A], Options).

%% @equiv trunc(A, #{})
-spec trunc(operand()) -> t().
trunc(A) -> trunc(A, #{}).

%% @doc Rounds each element towards zero, and keeps the type.
%%
%% ```
%% X = opencl_array:from_list([-1.5, 1.2, 2.5], f32),
%% opencl_array:to_list(opencl_array:trunc(X)).
%% %=> [-1.0, 1.0, 2.0]
%% '''
-spec trunc(operand(), opencl:options()) -> t().
trunc(A, Options) -> ?ARITHMETIC(trunc, [A], Options).

%% @equiv clip(A, Low, High, #{})
-spec clip(operand(), operand(), operand()) -> t().
clip(A, Low, High) -> clip(A, Low, High, #{}).

%% @doc Limits each element to the range from `Low' to `High', as `minimum(maximum(A, Low), High)'.
%%
%% ```
%% X = opencl_array:from_list([-5, 3, 20], s32),
%% opencl_array:to_list(opencl_array:clip(X, 0, 10)).
%% %=> [0, 3, 10]
%% '''
-spec clip(operand(), operand(), operand(), opencl:options()) -> t().
clip(A, Low, High, Options) -> ?TRACED(opencl_arithmetic:clip(A, Low, High, Options)).

%% @equiv logical_and(A, B, #{})
-spec logical_and(operand(), operand()) -> t().
logical_and(A, B) -> logical_and(A, B, #{}).

%% @doc Tests whether neither of each pair of elements is zero, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([0, 0, 5, 5], s32),
%% Y = opencl_array:from_list([0, 7, 0, 7], s32),
%% opencl_array:to_list(opencl_array:logical_and(X, Y)).
%% %=> [0, 0, 0, 1]
%% '''
-spec logical_and(operand(), operand(), opencl:options()) -> t().
logical_and(A, B, Options) -> ?ARITHMETIC(logical_and, [A, B], Options).

%% @equiv logical_or(A, B, #{})
-spec logical_or(operand(), operand()) -> t().
logical_or(A, B) -> logical_or(A, B, #{}).

%% @doc Tests whether either of each pair of elements is not zero, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([0, 0, 5, 5], s32),
%% Y = opencl_array:from_list([0, 7, 0, 7], s32),
%% opencl_array:to_list(opencl_array:logical_or(X, Y)).
%% %=> [0, 1, 1, 1]
%% '''
-spec logical_or(operand(), operand(), opencl:options()) -> t().
logical_or(A, B, Options) -> ?ARITHMETIC(logical_or, [A, B], Options).

%% @equiv logical_xor(A, B, #{})
-spec logical_xor(operand(), operand()) -> t().
logical_xor(A, B) -> logical_xor(A, B, #{}).

%% @doc Tests whether just one of each pair of elements is not zero, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([0, 0, 5, 5], s32),
%% Y = opencl_array:from_list([0, 7, 0, 7], s32),
%% opencl_array:to_list(opencl_array:logical_xor(X, Y)).
%% %=> [0, 1, 1, 0]
%% '''
-spec logical_xor(operand(), operand(), opencl:options()) -> t().
logical_xor(A, B, Options) -> ?ARITHMETIC(logical_xor, [A, B], Options).

%% @equiv logical_not(A, #{})
-spec logical_not(operand()) -> t().
logical_not(A) -> logical_not(A, #{}).

%% @doc Tests whether each element is zero, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([0, 5], s32),
%% opencl_array:to_list(opencl_array:logical_not(X)).
%% %=> [1, 0]
%% '''
-spec logical_not(operand(), opencl:options()) -> t().
logical_not(A, Options) -> ?ARITHMETIC(logical_not, [A], Options).

%% @equiv bitwise_and(A, B, #{})
-spec bitwise_and(operand(), operand()) -> t().
bitwise_and(A, B) -> bitwise_and(A, B, #{}).

%% @doc Returns the bits that both of each pair of integers have, as `band' does.
%%
%% ```
%% X = opencl_array:from_list([2#1100, 2#0110], s32),
%% opencl_array:to_list(opencl_array:bitwise_and(X, 2#1010)).
%% %=> [2#1000, 2#0010]
%% '''
-spec bitwise_and(operand(), operand(), opencl:options()) -> t().
bitwise_and(A, B, Options) -> ?ARITHMETIC(bitwise_and, [A, B], Options).

%% @equiv bitwise_or(A, B, #{})
-spec bitwise_or(operand(), operand()) -> t().
bitwise_or(A, B) -> bitwise_or(A, B, #{}).

%% @doc Returns the bits that either of each pair of integers has, as `bor' does.
%%
%% ```
%% X = opencl_array:from_list([2#1100, 2#0110], s32),
%% opencl_array:to_list(opencl_array:bitwise_or(X, 2#1010)).
%% %=> [2#1110, 2#1110]
%% '''
-spec bitwise_or(operand(), operand(), opencl:options()) -> t().
bitwise_or(A, B, Options) -> ?ARITHMETIC(bitwise_or, [A, B], Options).

%% @equiv bitwise_xor(A, B, #{})
-spec bitwise_xor(operand(), operand()) -> t().
bitwise_xor(A, B) -> bitwise_xor(A, B, #{}).

%% @doc Returns the bits that just one of each pair of integers has, as `bxor' does.
%%
%% ```
%% X = opencl_array:from_list([2#1100, 2#0110], s32),
%% opencl_array:to_list(opencl_array:bitwise_xor(X, 2#1010)).
%% %=> [2#0110, 2#1100]
%% '''
-spec bitwise_xor(operand(), operand(), opencl:options()) -> t().
bitwise_xor(A, B, Options) -> ?ARITHMETIC(bitwise_xor, [A, B], Options).

%% @equiv bitwise_not(A, #{})
-spec bitwise_not(operand()) -> t().
bitwise_not(A) -> bitwise_not(A, #{}).

%% @doc Flips every bit of each integer.
%%
%% ```
%% X = opencl_array:from_list([0, 16#0F], u8),
%% opencl_array:to_list(opencl_array:bitwise_not(X)).
%% %=> [16#FF, 16#F0]
%% '''
-spec bitwise_not(operand(), opencl:options()) -> t().
bitwise_not(A, Options) -> ?ARITHMETIC(bitwise_not, [A], Options).

%% @equiv left_shift(A, B, #{})
-spec left_shift(operand(), operand()) -> t().
left_shift(A, B) -> left_shift(A, B, #{}).

%% @doc Shifts each integer of `A' left by `B' bits. A negative count shifts right, and a large one shifts everything
%% out.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:left_shift(X, 4)).
%% %=> [16, 32, 48]
%% '''
-spec left_shift(operand(), operand(), opencl:options()) -> t().
left_shift(A, B, Options) -> ?ARITHMETIC(left_shift, [A, B], Options).

%% @equiv right_shift(A, B, #{})
-spec right_shift(operand(), operand()) -> t().
right_shift(A, B) -> right_shift(A, B, #{}).

%% @doc Shifts each integer of `A' right by `B' bits, and keeps the sign of a signed one. A negative count shifts left,
%% and a large one shifts everything out.
%%
%% ```
%% X = opencl_array:from_list([16, -16], s32),
%% opencl_array:to_list(opencl_array:right_shift(X, 2)).
%% %=> [4, -4]
%% '''
-spec right_shift(operand(), operand(), opencl:options()) -> t().
right_shift(A, B, Options) -> ?ARITHMETIC(right_shift, [A, B], Options).

%% @equiv population_count(A, #{})
-spec population_count(operand()) -> t().
population_count(A) -> population_count(A, #{}).

%% @doc Counts the bits that are set in each integer.
%%
%% ```
%% X = opencl_array:from_list([0, 2#1011, -1], s32),
%% opencl_array:to_list(opencl_array:population_count(X)).
%% %=> [0, 3, 32]
%% '''
-spec population_count(operand(), opencl:options()) -> t().
population_count(A, Options) -> ?ARITHMETIC(population_count, [A], Options).

%% @equiv count_leading_zeros(A, #{})
-spec count_leading_zeros(operand()) -> t().
count_leading_zeros(A) -> count_leading_zeros(A, #{}).

%% @doc Counts the bits of each integer that are above the highest that is set.
%%
%% ```
%% X = opencl_array:from_list([0, 1, 255], s32),
%% opencl_array:to_list(opencl_array:count_leading_zeros(X)).
%% %=> [32, 31, 24]
%% '''
-spec count_leading_zeros(operand(), opencl:options()) -> t().
count_leading_zeros(A, Options) -> ?ARITHMETIC(count_leading_zeros, [A], Options).

%% @equiv is_nan(A, #{})
-spec is_nan(operand()) -> t().
is_nan(A) -> is_nan(A, #{}).

%% @doc Tests whether each element, or a part of a complex one, is NaN, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, nan, infinity, neg_infinity], f32),
%% opencl_array:to_list(opencl_array:is_nan(X)).
%% %=> [0, 1, 0, 0]
%% '''
-spec is_nan(operand(), opencl:options()) -> t().
is_nan(A, Options) -> ?ARITHMETIC(is_nan, [A], Options).

%% @equiv is_infinity(A, #{})
-spec is_infinity(operand()) -> t().
is_infinity(A) -> is_infinity(A, #{}).

%% @doc Tests whether each element, or a part of a complex one, is infinite, as 1 or 0 in `u8'.
%%
%% ```
%% X = opencl_array:from_list([1, nan, infinity, neg_infinity], f32),
%% opencl_array:to_list(opencl_array:is_infinity(X)).
%% %=> [0, 0, 1, 1]
%% '''
-spec is_infinity(operand(), opencl:options()) -> t().
is_infinity(A, Options) -> ?ARITHMETIC(is_infinity, [A], Options).

%% @equiv complex(A, B, #{})
-spec complex(operand(), operand()) -> t().
complex(A, B) -> complex(A, B, #{}).

%% @doc Makes complex numbers of the real parts `A' and the imaginary parts `B'.
%%
%% ```
%% X = opencl_array:from_list([1, 3], f32),
%% Y = opencl_array:from_list([2, 4], f32),
%% opencl_array:to_list(opencl_array:complex(X, Y)).
%% %=> [{1.0, 2.0}, {3.0, 4.0}]
%% '''
-spec complex(operand(), operand(), opencl:options()) -> t().
complex(A, B, Options) -> ?ARITHMETIC(complex, [A, B], Options).

%% @equiv real(A, #{})
-spec real(operand()) -> t().
real(A) -> real(A, #{}).

%% @doc Returns the real part of each element.
%%
%% ```
%% X = opencl_array:from_list([{1, 2}, {3, -4}], c64),
%% opencl_array:to_list(opencl_array:real(X)).
%% %=> [1.0, 3.0]
%% '''
-spec real(operand(), opencl:options()) -> t().
real(A, Options) -> ?ARITHMETIC(real, [A], Options).

%% @equiv imag(A, #{})
-spec imag(operand()) -> t().
imag(A) -> imag(A, #{}).

%% @doc Returns the imaginary part of each element, which for a real number is zero.
%%
%% ```
%% X = opencl_array:from_list([{1, 2}, {3, -4}], c64),
%% opencl_array:to_list(opencl_array:imag(X)).
%% %=> [2.0, -4.0]
%% '''
-spec imag(operand(), opencl:options()) -> t().
imag(A, Options) -> ?ARITHMETIC(imag, [A], Options).

%% @equiv conjugate(A, #{})
-spec conjugate(operand()) -> t().
conjugate(A) -> conjugate(A, #{}).

%% @doc Returns the complex conjugate of each element.
%%
%% ```
%% X = opencl_array:from_list([{1, 2}, {3, -4}], c64),
%% opencl_array:to_list(opencl_array:conjugate(X)).
%% %=> [{1.0, -2.0}, {3.0, 4.0}]
%% '''
-spec conjugate(operand(), opencl:options()) -> t().
conjugate(A, Options) -> ?ARITHMETIC(conjugate, [A], Options).

%% @equiv phase(A, #{})
-spec phase(operand()) -> t().
phase(A) -> phase(A, #{}).

%% @doc Returns the angle of each element in the complex plane, from -pi to pi.
%%
%% ```
%% X = opencl_array:from_list([{1, 0}, {0, 1}], c64),
%% opencl_array:to_list(opencl_array:phase(X)).
%% %=> [0.0, 1.5708]
%% '''
-spec phase(operand(), opencl:options()) -> t().
phase(A, Options) -> ?ARITHMETIC(phase, [A], Options).

%% @equiv select(Mask, A, B, #{})
-spec select(t(), operand(), operand()) -> t().
select(Mask, A, B) -> select(Mask, A, B, #{}).

%% @doc Chooses between two operands: `A' where the mask is not zero, and `B' elsewhere.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:to_list(opencl_array:select(opencl_array:less(X, 3), X, -1)).
%% %=> [1, 2, -1]
%% '''
-spec select(t(), operand(), operand(), opencl:options()) -> t().
select(Mask, A, B, Options) -> ?TRACED(opencl_arithmetic:select(Mask, A, B, Options)).

%% @equiv reduce(Array, Operator, #{})
-spec reduce(t(), operator()) -> value() | t().
reduce(Array, Operator) -> reduce(Array, Operator, #{}).

%% @doc Combines the elements of an array with an {@link operator()}, into a number that it waits for.
%%
%% With `axis', `keep_axes' or `into', it returns an array and does not wait.
%%
%% Options:
%% <ul>
%% <li>`axis': the axis to reduce, or a list of them. By default all are.</li>
%% <li>`keep_axes': whether those stay in the shape, with size 1. By default `false'.</li>
%% <li>`type': the type to combine in. By default it is the array's, but a sum or a product of integers has 64 bits, and
%%   one of 16-bit floats is `f32'.</li>
%% <li>`commutative': whether your own operator is, which lets it run faster. By default `false'.</li>
%% <li>`with', `preamble': for your own operator, as for {@link map/3}.</li>
%% </ul>
%%
%% ```
%% Flags = opencl_array:from_list([1, 4, 5], s32),
%% opencl_array:reduce(Flags, {"a | b", 0}).
%% %=> 5
%% '''
-spec reduce(t(), operator(), opencl:options()) -> value() | t().
reduce(Array, Operator, Options) -> ?TRACED(opencl_reduce:reduce(Array, Operator, Options)).

%% @equiv map_reduce(Inputs, Expression, Operator, #{})
-spec map_reduce(inputs(), code(), operator()) -> value() | t().
map_reduce(Inputs, Expression, Operator) -> map_reduce(Inputs, Expression, Operator, #{}).

%% @doc Computes an expression for each element and combines the results, with no array between the two. It takes the
%% inputs of {@link map/3}, and the operators and options of {@link reduce/3}.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% opencl_array:map_reduce(X, "x * x", sum).
%% %=> 14
%% '''
-spec map_reduce(inputs(), code(), operator(), opencl:options()) -> value() | t().
map_reduce(Inputs, Expression, Operator, Options) ->
    ?TRACED(opencl_reduce:map_reduce(Inputs, Expression, Operator, Options)).

%% @equiv sum(Array, #{})
-spec sum(t()) -> value() | t().
sum(Array) -> sum(Array, #{}).

%% @doc Adds up the elements, in 64 bits for integers. It takes the options of {@link reduce/3}.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% {opencl_array:sum(X), opencl_array:to_list(opencl_array:sum(X, #{axis => 1}))}.
%% %=> {21, [6, 15]}
%% '''
-spec sum(t(), opencl:options()) -> value() | t().
sum(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, sum, Options)).

%% @equiv product(Array, #{})
-spec product(t()) -> value() | t().
product(Array) -> product(Array, #{}).

%% @doc Multiplies the elements together, in 64 bits for integers. It takes the options of {@link reduce/3}.
%%
%% ```
%% opencl_array:product(opencl_array:from_list([2, 3, 4], s32)).
%% %=> 24
%% '''
-spec product(t(), opencl:options()) -> value() | t().
product(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, product, Options)).

%% @equiv min(Array, #{})
-spec min(t()) -> value() | t().
min(Array) -> min(Array, #{}).

%% @doc Returns the least element, or NaN if any element is. Having no elements is an error. It takes the options of
%% {@link reduce/3}.
%%
%% ```
%% opencl_array:min(opencl_array:from_list([3, 1, 2], s32)).
%% %=> 1
%% '''
-spec min(t(), opencl:options()) -> value() | t().
min(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, min, Options)).

%% @equiv max(Array, #{})
-spec max(t()) -> value() | t().
max(Array) -> max(Array, #{}).

%% @doc Returns the greatest element, or NaN if any element is. Having no elements is an error. It takes the options of
%% {@link reduce/3}.
%%
%% ```
%% opencl_array:max(opencl_array:from_list([3, 1, 2], s32)).
%% %=> 3
%% '''
-spec max(t(), opencl:options()) -> value() | t().
max(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, max, Options)).

%% @equiv argmin(Array, #{})
-spec argmin(t()) -> non_neg_integer() | t().
argmin(Array) -> argmin(Array, #{}).

%% @doc Returns the flat index of the first element that is the {@link min/2}. With `axis', it returns the indices along
%% that, in `s64'. It also takes `keep_axes'.
%%
%% ```
%% opencl_array:argmin(opencl_array:from_list([3, 1, 2, 1], s32)).
%% %=> 1
%% '''
-spec argmin(t(), opencl:options()) -> non_neg_integer() | t().
argmin(Array, Options) -> ?TRACED(opencl_reduce:position(min, Array, Options)).

%% @equiv argmax(Array, #{})
-spec argmax(t()) -> non_neg_integer() | t().
argmax(Array) -> argmax(Array, #{}).

%% @doc Returns the flat index of the first element that is the {@link max/2}. With `axis', it returns the indices along
%% that, in `s64'. It also takes `keep_axes'.
%%
%% ```
%% opencl_array:argmax(opencl_array:from_list([1, 2, 3, 3], s32)).
%% %=> 2
%% '''
-spec argmax(t(), opencl:options()) -> non_neg_integer() | t().
argmax(Array, Options) -> ?TRACED(opencl_reduce:position(max, Array, Options)).

%% @equiv any(Array, #{})
-spec any(t()) -> value() | t().
any(Array) -> any(Array, #{}).

%% @doc Tests whether some element is not zero, as 1 or 0. It takes `axis' and `keep_axes' as {@link reduce/3} does.
%%
%% ```
%% opencl_array:any(opencl_array:from_list([0, 5, 0], s32)).
%% %=> 1
%% '''
-spec any(t(), opencl:options()) -> value() | t().
any(Array, Options) -> ?TRACED(opencl_reduce:truth(any, Array, Options)).

%% @equiv all(Array, #{})
-spec all(t()) -> value() | t().
all(Array) -> all(Array, #{}).

%% @doc Tests whether no element is zero, as 1 or 0. It takes `axis' and `keep_axes' as {@link reduce/3} does.
%%
%% ```
%% opencl_array:all(opencl_array:from_list([3, 0, 5], s32)).
%% %=> 0
%% '''
-spec all(t(), opencl:options()) -> value() | t().
all(Array, Options) -> ?TRACED(opencl_reduce:truth(all, Array, Options)).

%% @equiv mean(Array, #{})
-spec mean(t()) -> value() | t().
mean(Array) -> mean(Array, #{}).

%% @doc Returns the mean of the elements, which is `f32' for integers and 16-bit floats unless the option `type' is
%% given. It takes `axis' and `keep_axes' as {@link reduce/3} does.
%%
%% ```
%% opencl_array:mean(opencl_array:from_list([1, 2, 3, 4], f32)).
%% %=> 2.5
%% '''
-spec mean(t(), opencl:options()) -> value() | t().
mean(Array, Options) -> ?TRACED(opencl_statistics:mean(Array, Options)).

%% @equiv variance(Array, #{})
-spec variance(t()) -> value() | t().
variance(Array) -> variance(Array, #{}).

%% @doc Returns the mean square of the elements' deviations from their mean.
%%
%% It takes the options of {@link mean/2}, and `ddof', by default 0. It divides by that many fewer elements, so 1 gives
%% the variance of a sample.
%%
%% ```
%% opencl_array:variance(opencl_array:from_list([1, 2, 3, 4], f32)).
%% %=> 1.25
%% '''
-spec variance(t(), opencl:options()) -> value() | t().
variance(Array, Options) -> ?TRACED(opencl_statistics:variance(Array, Options)).

%% @equiv norm(Array, #{})
-spec norm(t()) -> value() | t().
norm(Array) -> norm(Array, #{}).

%% @doc Returns the Euclidean length of the elements.
%%
%% It takes the options of {@link mean/2}, and `order', by default 2. With 1 it is the sum of their magnitudes, and with
%% `infinity' the largest.
%%
%% ```
%% opencl_array:norm(opencl_array:from_list([3, -4], f32)).
%% %=> 5.0
%% '''
-spec norm(t(), opencl:options()) -> value() | t().
norm(Array, Options) -> ?TRACED(opencl_statistics:norm(Array, Options)).

%% @equiv window_reduce(Array, Window, Operator, #{})
-spec window_reduce(t(), shape(), operator() | mean) -> t().
window_reduce(Array, Window, Operator) -> window_reduce(Array, Window, Operator, #{}).

%% @doc Reduces each window of an array, as pooling or a moving average does. `Window' has a size for each axis, and
%% `Operator' is `mean' or an {@link operator()}.
%%
%% Options:
%% <ul>
%% <li>`strides': the step from one window to the next, as an integer or one for each axis. By default 1.</li>
%% <li>`dilations': the step between a window's elements, likewise.</li>
%% <li>`padding': `valid', the default, for none; `same'; or a list of `{Low, High}' for each axis. Padding is neutral,
%%   and counts as zeros in a mean.</li>
%% <li>`type', `with', `preamble': as for {@link reduce/3}.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([1, 3, 5, 2], s32),
%% opencl_array:to_list(opencl_array:window_reduce(X, {2}, max, #{strides => 2})).
%% %=> [3, 5]
%% '''
-spec window_reduce(t(), shape(), operator() | mean, opencl:options()) -> t().
window_reduce(Array, Window, Operator, Options) ->
    ?TRACED(opencl_windows:window_reduce(Array, Window, Operator, Options)).

%% @equiv window_scatter(Array, Source, Window, Operator, #{})
-spec window_scatter(t(), t(), shape(), min | max | sum | mean) -> t().
window_scatter(Array, Source, Window, Operator) -> window_scatter(Array, Source, Window, Operator, #{}).

%% @doc Returns the gradient of {@link window_reduce/4}, for the same `strides', `dilations' and `padding'.
%%
%% `Source' has an element for each window. For `min' and `max' it goes to that window's first extreme, and for `sum'
%% and `mean' it is spread over all of it. What meets in one place is added.
%%
%% ```
%% X = opencl_array:from_list([1, 3, 5, 2], s32),
%% Source = opencl_array:from_list([10, 20], s32),
%% opencl_array:to_list(opencl_array:window_scatter(X, Source, {2}, max, #{strides => 2})).
%% %=> [0, 10, 20, 0]
%% '''
-spec window_scatter(t(), t(), shape(), min | max | sum | mean, opencl:options()) -> t().
window_scatter(Array, Source, Window, Operator, Options) ->
    ?TRACED(opencl_windows:window_scatter(Array, Source, Window, Operator, Options)).

%% @equiv dot(A, B, #{})
-spec dot(t(), t()) -> value() | t().
dot(A, B) -> dot(A, B, #{}).

%% @doc Returns the sum of the products of two vectors, or with the option `axis' of any arrays that broadcast. Complex
%% numbers are not conjugated. It also takes `keep_axes' and `type', as {@link reduce/3} does.
%%
%% ```
%% opencl_array:dot(opencl_array:from_list([1, 2, 3], f32), opencl_array:from_list([4, 5, 6], f32)).
%% %=> 32.0
%% '''
-spec dot(t(), t(), opencl:options()) -> value() | t().
dot(A, B, Options) -> ?TRACED(opencl_reduce:dot(A, B, Options)).

%% @equiv matmul(A, B, #{})
-spec matmul(t(), t()) -> t().
matmul(A, B) -> matmul(A, B, #{}).

%% @doc Multiplies two matrices, or a matrix and a vector in either order. Axes before the last two are a batch, and
%% broadcast.
%%
%% Options:
%% <ul>
%% <li>`type': that of the result, by default the one in which the two meet.</li>
%% <li>`contract': `{AxesOfA, AxesOfB}', the axes to sum over instead. The result then has the batch's axes, the other
%%   axes of `A', and the other axes of `B'.</li>
%% <li>`batch': with `contract', the axes that are paired as a batch, in the same form.</li>
%% </ul>
%%
%% ```
%% A = opencl_array:from_list([[1, 2], [3, 4]], f32),
%% B = opencl_array:from_list([[0, 1], [10, 0]], f32),
%% opencl_array:to_list(opencl_array:matmul(A, B)).
%% %=> [[20.0, 1.0], [40.0, 3.0]]
%% '''
-spec matmul(t(), t(), opencl:options()) -> t().
matmul(A, B, Options) -> ?TRACED(opencl_matmul:matmul(A, B, Options)).

%% @equiv conv(Array, Kernel, #{})
-spec conv(t(), t()) -> t().
conv(Array, Kernel) -> conv(Array, Kernel, #{}).

%% @doc Slides filters over an array, as a neural network's convolution does, so the kernel is not flipped.
%%
%% The array's shape is `{Batch, Channels, ...}', the kernel's `{Filters, Channels div Groups, ...}', and the result's
%% `{Batch, Filters, ...}'.
%%
%% Options:
%% <ul>
%% <li>`strides', `padding', `dilations': as for {@link window_reduce/4}, for the axes after the first two.</li>
%% <li>`input_dilations': spreads the array out, for a transposed convolution. By default 1.</li>
%% <li>`groups': into how many separate groups the channels and the filters fall, by default 1.</li>
%% <li>`type': that of the result, by default the one in which the two meet.</li>
%% </ul>
%%
%% ```
%% Signal = opencl_array:from_list([[[1, 4, 9, 16]]], f32),
%% Difference = opencl_array:from_list([[[-1, 1]]], f32),
%% opencl_array:to_list(opencl_array:conv(Signal, Difference)).
%% %=> [[[3.0, 5.0, 7.0]]]
%% '''
-spec conv(t(), t(), opencl:options()) -> t().
conv(Array, Kernel, Options) -> ?TRACED(opencl_convolution:conv(Array, Kernel, Options)).

%% @equiv triangular_solve(A, B, #{})
-spec triangular_solve(t(), t()) -> t().
triangular_solve(A, B) -> triangular_solve(A, B, #{}).

%% @doc Solves a triangular system: it returns the `X' for which `matmul(A, X)' is `B'.
%%
%% `B' is a vector or a matrix, with any batch axes before those. A zero on the diagonal of `A' gives infinities or NaN.
%%
%% Options:
%% <ul>
%% <li>`lower': whether the lower triangle of `A' is read, and not the upper. By default `true'.</li>
%% <li>`transpose': whether to solve for the transpose of `A', by default `false'.</li>
%% <li>`left_side': by default `true'. With `false', it solves for `matmul(X, A)'.</li>
%% </ul>
%%
%% ```
%% A = opencl_array:from_list([[2, 0], [1, 4]], f32),
%% B = opencl_array:from_list([2, 9], f32),
%% opencl_array:to_list(opencl_array:triangular_solve(A, B)).
%% %=> [1.0, 2.0]
%% '''
-spec triangular_solve(t(), t(), opencl:options()) -> t().
triangular_solve(A, B, Options) -> ?TRACED(opencl_solve:triangular_solve(A, B, Options)).

%% @equiv scan(Array, Operator, #{})
-spec scan(t(), operator()) -> t().
scan(Array, Operator) -> scan(Array, Operator, #{}).

%% @doc Combines each element with all before it, by an {@link operator()}.
%%
%% Options:
%% <ul>
%% <li>`axis': the axis to run along, which is needed beyond one dimension.</li>
%% <li>`exclusive': whether the element itself is left out, by default `false'.</li>
%% <li>`segments': an array of the same shape. The scan starts again wherever that is not zero.</li>
%% <li>`type': the type to combine in, by default the array's.</li>
%% <li>`with', `preamble': for your own operator, as for {@link map/3}.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([2, 1, 5, 3], s32),
%% opencl_array:to_list(opencl_array:scan(X, max)).
%% %=> [2, 2, 5, 5]
%% '''
-spec scan(t(), operator(), opencl:options()) -> t().
scan(Array, Operator, Options) -> ?TRACED(opencl_scan:scan(Array, Operator, Options)).

%% @equiv cumulative_sum(Array, #{})
-spec cumulative_sum(t()) -> t().
cumulative_sum(Array) -> cumulative_sum(Array, #{}).

%% @doc Returns the running total of the elements. It is {@link scan/3} with `sum', and so keeps the array's type unless
%% `type' is given.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3, 4], s32),
%% opencl_array:to_list(opencl_array:cumulative_sum(X)).
%% %=> [1, 3, 6, 10]
%% '''
-spec cumulative_sum(t(), opencl:options()) -> t().
cumulative_sum(Array, Options) -> ?TRACED(opencl_scan:scan(Array, sum, Options)).

%% @equiv filter(Inputs, Predicate, #{})
-spec filter(inputs(), code() | t()) -> t().
filter(Inputs, Predicate) -> filter(Inputs, Predicate, #{}).

%% @doc Returns a vector of the elements for which an expression holds, or a mask is not zero. It waits to learn how
%% many there are.
%%
%% The inputs are as for {@link map/3}, and the elements come from the first array, so give several as a list of pairs.
%% It takes the options `with' and `preamble'.
%%
%% ```
%% X = opencl_array:from_list([5, 1, 4, 2], s32),
%% opencl_array:to_list(opencl_array:filter(X, "x > 2")).
%% %=> [5, 4]
%% '''
-spec filter(inputs(), code() | t(), opencl:options()) -> t().
filter(Inputs, Predicate, Options) -> ?TRACED(opencl_select:filter(Inputs, Predicate, Options)).

%% @equiv partition(Inputs, Predicate, #{})
-spec partition(inputs(), code() | t()) -> {t(), t()}.
partition(Inputs, Predicate) -> partition(Inputs, Predicate, #{}).

%% @doc Splits the elements into what {@link filter/3} keeps and the rest, both in order. It takes the same options.
%%
%% ```
%% {Large, Small} = opencl_array:partition(opencl_array:from_list([5, 1, 4, 2], s32), "x > 2"),
%% {opencl_array:to_list(Large), opencl_array:to_list(Small)}.
%% %=> {[5, 4], [1, 2]}
%% '''
-spec partition(inputs(), code() | t(), opencl:options()) -> {t(), t()}.
partition(Inputs, Predicate, Options) -> ?TRACED(opencl_select:partition(Inputs, Predicate, Options)).

%% @doc Returns a vector without the elements that equal the one before. NaNs count as equal. It waits to learn how many
%% are left.
%%
%% ```
%% opencl_array:to_list(opencl_array:dedup(opencl_array:from_list([3, 3, 1, 1, 3], s32))).
%% %=> [3, 1, 3]
%% '''
-spec dedup(t()) -> t().
dedup(Array) -> ?TRACED(opencl_select:dedup(Array)).

%% @doc Returns a sorted vector of the distinct elements. It waits to learn how many there are.
%%
%% ```
%% opencl_array:to_list(opencl_array:unique(opencl_array:from_list([3, 3, 1, 1, 3], s32))).
%% %=> [1, 3]
%% '''
-spec unique(t()) -> t().
unique(Array) -> ?TRACED(opencl_select:unique(Array)).

%% @equiv sort(Array, #{})
-spec sort(t()) -> t().
sort(Array) -> sort(Array, #{}).

%% @doc Sorts an array, or each of its lines along an axis.
%%
%% The order is `neg_infinity', negative numbers, -0.0, 0.0, positive numbers, `infinity', `nan'. Complex numbers have
%% none.
%%
%% Options:
%% <ul>
%% <li>`direction': `asc', the default, or `desc'.</li>
%% <li>`axis': the axis to sort along, which is needed beyond one dimension.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([3, 1, 2], s32),
%% opencl_array:to_list(opencl_array:sort(X, #{direction => desc})).
%% %=> [3, 2, 1]
%% '''
-spec sort(t(), opencl:options()) -> t().
sort(Array, Options) -> ?TRACED(opencl_sort:sort(Array, Options)).

%% @equiv argsort(Array, #{})
-spec argsort(t()) -> t().
argsort(Array) -> argsort(Array, #{}).

%% @doc Returns the indices, in `s64', that would sort an array, with the options of {@link sort/2}. Equal elements keep
%% their order in both directions.
%%
%% ```
%% opencl_array:to_list(opencl_array:argsort(opencl_array:from_list([30, 10, 20], s32))).
%% %=> [1, 2, 0]
%% '''
-spec argsort(t(), opencl:options()) -> t().
argsort(Array, Options) -> ?TRACED(opencl_sort:argsort(Array, Options)).

%% @equiv sort_by_key(Keys, Values, #{})
-spec sort_by_key(t(), t()) -> {t(), t()}.
sort_by_key(Keys, Values) -> sort_by_key(Keys, Values, #{}).

%% @doc Sorts a vector of keys, and with it the first axis of `Values'. It is stable, and takes `direction' as
%% {@link sort/2} does.
%%
%% ```
%% Keys = opencl_array:from_list([3, 1, 2], s32),
%% {Sorted, Values} = opencl_array:sort_by_key(Keys, opencl_array:from_list([7, 8, 9], s32)),
%% {opencl_array:to_list(Sorted), opencl_array:to_list(Values)}.
%% %=> {[1, 2, 3], [8, 9, 7]}
%% '''
-spec sort_by_key(t(), t(), opencl:options()) -> {t(), t()}.
sort_by_key(Keys, Values, Options) -> ?TRACED(opencl_sort:sort_by_key(Keys, Values, Options)).

%% @equiv top_k(Array, K, #{})
-spec top_k(t(), non_neg_integer()) -> {t(), t()}.
top_k(Array, K) -> top_k(Array, K, #{}).

%% @doc Returns the `K' largest elements, and their indices in `s64'. The largest comes first, and of equals the
%% earlier; the order is that of {@link sort/2}.
%%
%% Options:
%% <ul>
%% <li>`axis': the axis to search along, by default the last.</li>
%% <li>`direction': `desc', the default, or `asc' for the least.</li>
%% </ul>
%%
%% ```
%% {Values, Indices} = opencl_array:top_k(opencl_array:from_list([5, 9, 1, 7], s32), 2),
%% {opencl_array:to_list(Values), opencl_array:to_list(Indices)}.
%% %=> {[9, 7], [1, 3]}
%% '''
-spec top_k(t(), non_neg_integer(), opencl:options()) -> {t(), t()}.
top_k(Array, K, Options) -> ?TRACED(opencl_sort:top_k(Array, K, Options)).

%% @equiv searchsorted(Sorted, Values, #{})
-spec searchsorted(t(), t()) -> t().
searchsorted(Sorted, Values) -> searchsorted(Sorted, Values, #{}).

%% @doc Finds where values would go in an ascending vector: for each, in `s64', how many elements are below it. With the
%% option `side' as `right' in place of `left', equal ones count too.
%%
%% ```
%% Sorted = opencl_array:from_list([10, 20, 30], s32),
%% opencl_array:to_list(opencl_array:searchsorted(Sorted, opencl_array:from_list([5, 20, 25], s32))).
%% %=> [0, 1, 2]
%% '''
-spec searchsorted(t(), t(), opencl:options()) -> t().
searchsorted(Sorted, Values, Options) -> ?TRACED(opencl_sort:searchsorted(Sorted, Values, Options)).

%% @equiv gather(Array, Indices, #{})
-spec gather(t(), t()) -> t().
gather(Array, Indices) -> gather(Array, Indices, #{}).

%% @doc Returns the elements at `Indices' along one axis, which the indices' own axes replace.
%%
%% Options:
%% <ul>
%% <li>`axis': the axis to index, by default the first.</li>
%% <li>`out_of_range': with `error', the default, it waits to check the indices, and raises `index_out_of_range' for one
%%   that is too large or negative. With `skip' it does not wait, and such an index gives zeros.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([10, 20, 30], s32),
%% opencl_array:to_list(opencl_array:gather(X, opencl_array:from_list([2, 0, 2], s32))).
%% %=> [30, 10, 30]
%% '''
-spec gather(t(), t(), opencl:options()) -> t().
gather(Array, Indices, Options) -> ?TRACED(opencl_indexing:gather(Array, Indices, Options)).

%% @equiv take_along_axis(Array, Indices, #{})
-spec take_along_axis(t(), t()) -> t().
take_along_axis(Array, Indices) -> take_along_axis(Array, Indices, #{}).

%% @doc Returns, from each line along the option `axis', the elements at that line's own indices, such as
%% {@link argsort/2} gives. `axis' is needed beyond one dimension, and `out_of_range' is as for {@link gather/3}.
%%
%% ```
%% X = opencl_array:from_list([[1, 2, 3], [4, 5, 6]], s32),
%% Indices = opencl_array:from_list([[2], [0]], s32),
%% opencl_array:to_list(opencl_array:take_along_axis(X, Indices, #{axis => 1})).
%% %=> [[3], [4]]
%% '''
-spec take_along_axis(t(), t(), opencl:options()) -> t().
take_along_axis(Array, Indices, Options) -> ?TRACED(opencl_indexing:take_along_axis(Array, Indices, Options)).

%% @equiv scatter(Array, Indices, Values, #{})
-spec scatter(t(), t(), operand()) -> t().
scatter(Array, Indices, Values) -> scatter(Array, Indices, Values, #{}).

%% @doc Returns a copy of an array with `Values' at `Indices'. Of equal indices the last wins.
%%
%% Options:
%% <ul>
%% <li>`operator': an {@link operator()} that combines an element with all of its values instead, in their order.</li>
%% <li>`with', `preamble': for your own operator, as for {@link map/3}.</li>
%% <li>`axis', `out_of_range': as for {@link gather/3}. With `skip', a value whose index is out of range is
%%   dropped.</li>
%% </ul>
%%
%% ```
%% Shops = opencl_array:from_list([2, 0, 2], s32),
%% Sales = opencl_array:from_list([5, 3, 4], s32),
%% opencl_array:to_list(opencl_array:scatter(opencl_array:zeros(3, s32), Shops, Sales, #{operator => sum})).
%% %=> [3, 0, 9]
%% '''
-spec scatter(t(), t(), operand(), opencl:options()) -> t().
scatter(Array, Indices, Values, Options) -> ?TRACED(opencl_indexing:scatter(Array, Indices, Values, Options)).

%% @equiv histogram(Array, Bins, #{})
-spec histogram(t(), pos_integer()) -> t().
histogram(Array, Bins) -> histogram(Array, Bins, #{}).

%% @doc Counts the elements into `Bins' equal bins, in `u32'. Elements outside them are not counted.
%%
%% Options:
%% <ul>
%% <li>`range': `{Low, High}', where the last bin includes `High'. Floats need it. Without it, each integer from 0 is
%%   its own bin.</li>
%% <li>`weights': an array of the same shape. Each bin then has the sum of its elements' weights.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([0.5, 1.5, 1.7, 3, 9], f32),
%% opencl_array:to_list(opencl_array:histogram(X, 3, #{range => {0, 3}})).
%% %=> [1, 2, 1]
%% '''
-spec histogram(t(), pos_integer(), opencl:options()) -> t().
histogram(Array, Bins, Options) -> ?TRACED(opencl_histogram:histogram(Array, Bins, Options)).

%% @equiv fft(Array, #{})
-spec fft(t()) -> t().
fft(Array) -> fft(Array, #{}).

%% @doc Returns the discrete Fourier transform, of any length. It is `c128' for `f64' and `c128', and otherwise `c64'.
%%
%% Options:
%% <ul>
%% <li>`axis': the axis to transform, by default the last.</li>
%% <li>`length': the axis is first cut, or padded with zeros, to this.</li>
%% </ul>
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3, 4], c64),
%% opencl_array:to_list(opencl_array:fft(X)).
%% %=> [{10.0, 0.0}, {-2.0, 2.0}, {-2.0, 0.0}, {-2.0, -2.0}]
%% '''
-spec fft(t(), opencl:options()) -> t().
fft(Array, Options) -> ?TRACED(opencl_fft:transform(forward, Array, Options)).

%% @equiv ifft(Array, #{})
-spec ifft(t()) -> t().
ifft(Array) -> ifft(Array, #{}).

%% @doc Returns the inverse of {@link fft/2}, with its options. It divides by the length.
%%
%% ```
%% X = opencl_array:from_list([{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}], c64),
%% opencl_array:to_list(opencl_array:ifft(X)).
%% %=> [{1.0, 0.0}, {2.0, 0.0}, {3.0, 0.0}, {4.0, 0.0}]
%% '''
-spec ifft(t(), opencl:options()) -> t().
ifft(Array, Options) -> ?TRACED(opencl_fft:transform(inverse, Array, Options)).

%% @doc Returns a function that does what this one does, with its array functions fused into few kernels. Make it once
%% and keep it, since its plans live in it. See docs/graphs.md.
%%
%% It takes and returns arrays and numbers, in any tuples, lists and maps. It is traced once for each set of types and
%% shapes. Its numbers are arguments of its kernels, and what it captures is constant.
%%
%% While it is traced, arrays and numbers are placeholders, so compute with them through this module, and choose with
%% {@link select/3} or {@link branch/3}. Reading a value, writing in place, or a result whose size comes from the data
%% raises `untraceable'.
%%
%% ```
%% Scaled = fun(X, K) -> opencl_array:maximum(opencl_array:multiply(X, K), 0) end,
%% Fused = opencl_array:jit(Scaled),
%% opencl_array:to_list(Fused(opencl_array:from_list([-1, 2], s32), 3)).
%% %=> [0, 6]
%% '''
-spec jit(function()) -> function().
jit(Function) -> ?RAISING(opencl_jit:jit(Function)).

%% @equiv explain(Function, Arguments, #{})
-spec explain(function(), [term()]) -> binary().
explain(Function, Arguments) -> explain(Function, Arguments, #{}).

%% @doc Describes the kernels, the buffers and the C that a function becomes under {@link jit/1}, for these arguments.
%% It builds the kernels, and runs none.
%%
%% With the option `format' as `dot' in place of `text', it returns the graph of kernels for Graphviz.
%%
%% ```
%% Scaled = fun(X, K) -> opencl_array:maximum(opencl_array:multiply(X, K), 0) end,
%% opencl_array:explain(Scaled, [opencl_array:from_list([-1, 2], s32), 3]).
%% %=> <<"1 kernel, 0 temporary buffers", _/binary>>
%% '''
-spec explain(function(), [term()], opencl:options()) -> binary().
explain(Function, Arguments, Options) -> ?RAISING(opencl_explain:explain(Function, Arguments, Options)).

%% @doc Chooses between two computations by a condition that may be on the device, which it waits for.
%%
%% It returns what `Yes' gives if a number, or an array of one element, is not zero, and otherwise what `No' gives. Both
%% are traced, as by {@link jit/1}, and must give the same shapes, and only one runs.
%%
%% ```
%% X = opencl_array:from_list([1, 2, 3], s32),
%% Flag = opencl_array:from_list([0], u8),
%% Y = opencl_array:branch(Flag, fun() -> opencl_array:add(X, 10) end, fun() -> opencl_array:multiply(X, 10) end),
%% opencl_array:to_list(Y).
%% %=> [10, 20, 30]
%% '''
-spec branch(operand() | boolean(), fun(() -> term()), fun(() -> term())) -> term().
branch(Condition, Yes, No) -> ?RAISING(opencl_control:branch(Condition, Yes, No)).

%% @doc Loops on the device: it replaces the state with what `Body' gives for it, for as long as `Condition' gives
%% something other than zero.
%%
%% The state is arrays and numbers in any tuples, lists and maps, and keeps its shapes. Both functions are traced, as by
%% {@link jit/1}, and it waits for the condition once in each round.
%%
%% ```
%% IsSmall = fun(X) -> opencl_array:less(X, 100) end,
%% Double = fun(X) -> opencl_array:multiply(X, 2) end,
%% opencl_array:to_list(opencl_array:while(opencl_array:from_list([3], s32), IsSmall, Double)).
%% %=> [192]
%% '''
-spec while(term(), fun((term()) -> term()), fun((term()) -> term())) -> term().
while(State, Condition, Body) -> ?RAISING(opencl_control:while(State, Condition, Body)).

%% @equiv load(Path, #{})
-spec load(file:name_all()) -> opencl:result(t()).
load(Path) -> load(Path, #{}).

%% @doc Reads an array from one of NumPy's `.npy' files, of any version, byte order and order of axes. Booleans become
%% `u8'. It takes the option `device' or `queue'.
%%
%% It returns its errors. A file that is damaged, is an `.npz' archive, or holds objects, text or fields gives
%% `invalid_file'.
%%
%% ```
%% ok = opencl_array:save(opencl_array:from_list([[1, 2], [3, 4]], s32), "matrix.npy"),
%% {ok, X} = opencl_array:load("matrix.npy"),
%% opencl_array:to_list(X).
%% %=> [[1, 2], [3, 4]]
%% '''
-spec load(file:name_all(), opencl:options()) -> opencl:result(t()).
load(Path, Options) -> ?CATCHING({ok, opencl_npy:load(Path, Options)}).

%% @doc Writes an array as one of NumPy's `.npy' files, once it has been computed. A file that is there is replaced only
%% once the new one is whole. NumPy has no `bf16', so save that as `f32'.
%%
%% ```
%% opencl_array:save(opencl_array:from_list([1, 2, 3], f32), "vector.npy").
%% %=> ok
%% '''
-spec save(t(), file:name_all()) -> opencl:result().
save(Array, Path) -> ?CATCHING(opencl_npy:save(Array, Path)).

-spec field(atom(), term()) -> term().
field(Key, Array) when is_map_key(Key, Array) -> map_get(Key, Array);
field(_, Other) -> opencl_error:raise_invalid("the input", "an array", Other).

-spec checked(term()) -> t().
checked(Term) -> opencl_storage:check("the input", Term).
