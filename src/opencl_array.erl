%% @doc Arrays: typed, shaped device memory that knows its queue. See docs/arrays.md.
%%
%% Functions return values, and raise `{opencl, Map}'. They enqueue their work on their inputs' queue and return
%% at once, unless they give numbers or their result's size depends on the data.
%%
%% Functions that create an array take the option `device' or `queue', and otherwise use the default device.
%% Those that compute one array of a known shape take `into', an array to write instead of a new one.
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
-type element_type() :: {s | u, 8 | 16 | 32 | 64} | {f, 16 | 32 | 64} | {bf, 16} | {c, 64 | 128}.
%% `f32' or `{f, 32}', and likewise s8 to s64, u8 to u64, f16, bf16, f64, c64 and c128.
-type type() :: atom() | {s | u | f | bf | c, pos_integer()}.
-type shape() :: non_neg_integer() | tuple() | [non_neg_integer() | auto].
-type real() :: number() | nan | infinity | neg_infinity.
%% A complex number is `{Re, Im}'.
-type value() :: real() | {real(), real()}.
-type nested() :: value() | [nested()].
-type operand() :: t() | value() | {type(), value()}.
%% By name. An array by itself is called `x'.
-type inputs() :: t() | [{atom(), operand()}] | #{atom() => operand()}.
%% OpenCL C: an expression, or statements with a `return'.
-type code() :: unicode:chardata().
%% Your own is an associative expression in `a' and `b', with the value that changes nothing.
-type operator() :: sum | product | min | max | {code(), value()}.
%% The map is Elixir's range.
-type cut() :: all | start() | {start(), non_neg_integer()} | {start(), non_neg_integer(), integer()} | map().
%% An array has no axes.
-type start() :: integer() | t().
-type padding() :: {Low :: integer(), High :: integer()} | {integer(), integer(), Interior :: non_neg_integer()}.

-define(RAISING(Call), opencl_error:raising(fun() -> opencl_scope:labelled(?FUNCTION_NAME, fun() -> Call end) end)).
-define(CATCHING(Call), opencl_error:catching(fun() -> opencl_scope:labelled(?FUNCTION_NAME, fun() -> Call end) end)).
%% For a call that makes nodes of a graph.
-define(TRACED(Call), ?RAISING(opencl_eager:call(fun() -> Call end))).
-define(ARITHMETIC(Operation, Operands, Options), ?RAISING(opencl_arithmetic:call(Operation, Operands, Options))).

%% @doc The type of the elements, such as `{f, 32}'.
-spec type(t()) -> element_type().
type(Array) -> field(type, Array).

%% @doc A tuple of sizes.
-spec shape(t()) -> tuple().
shape(Array) -> field(shape, Array).

%% @doc The number of elements.
-spec size(t()) -> non_neg_integer().
size(Array) -> ?RAISING(opencl_shape:count(opencl_shape:parse(shape(Array)))).

%% @doc The queue that the array's work goes to. It also takes a buffer.
-spec queue(t() | opencl_buffer:t()) -> opencl_queue:t() | opencl_flow:t().
queue(Array) -> field(queue, Array).

%% @doc The device of the array's queue. It also takes a buffer.
-spec device(t() | opencl_buffer:t()) -> opencl_device:t().
device(Array) -> field(device, queue(Array)).

%% @equiv from_list(List, Type, #{})
-spec from_list(nested(), type()) -> t().
from_list(List, Type) -> from_list(List, Type, #{}).

%% @doc An array of nested lists, which give its shape unless the option `shape' does.
-spec from_list(nested(), type(), opencl:options()) -> t().
from_list(List, Type, Options) -> ?RAISING(opencl_creation:from_list(List, Type, Options)).

%% @equiv from_binary(Binary, Type, #{})
-spec from_binary(binary(), type()) -> t().
from_binary(Binary, Type) -> from_binary(Binary, Type, #{}).

%% @doc An array of native-endian, row-major bytes. It is a vector unless the option `shape' is given.
-spec from_binary(binary(), type(), opencl:options()) -> t().
from_binary(Binary, Type, Options) -> ?RAISING(opencl_creation:from_binary(Binary, Type, Options)).

%% @equiv from_buffer(Buffer, Type, #{})
-spec from_buffer(opencl_buffer:t(), type()) -> t().
from_buffer(Buffer, Type) -> from_buffer(Buffer, Type, #{}).

%% @doc All of a buffer as an array that shares its memory and queue. Its one option is `shape'.
-spec from_buffer(opencl_buffer:t(), type(), opencl:options()) -> t().
from_buffer(Buffer, Type, Options) -> ?RAISING(opencl_creation:from_buffer(Buffer, Type, Options)).

%% @equiv zeros(Shape, Type, #{})
-spec zeros(shape(), type()) -> t().
zeros(Shape, Type) -> zeros(Shape, Type, #{}).

%% @doc An array of zeros.
-spec zeros(shape(), type(), opencl:options()) -> t().
zeros(Shape, Type, Options) -> ?RAISING(opencl_creation:zeros(Shape, Type, Options)).

%% @equiv empty(Shape, Type, #{})
-spec empty(shape(), type()) -> t().
empty(Shape, Type) -> empty(Shape, Type, #{}).

%% @doc An array that is yet to be written. In a flow, reading it first is an error; on a queue it reads as zeros.
-spec empty(shape(), type(), opencl:options()) -> t().
empty(Shape, Type, Options) -> ?RAISING(opencl_creation:empty(Shape, Type, Options)).

%% @equiv full(Shape, Value, Type, #{})
-spec full(shape(), value(), type()) -> t().
full(Shape, Value, Type) -> full(Shape, Value, Type, #{}).

%% @doc An array with `Value' in every element.
-spec full(shape(), value(), type(), opencl:options()) -> t().
full(Shape, Value, Type, Options) -> ?RAISING(opencl_creation:full(Shape, Value, Type, Options)).

%% @equiv iota(Shape, Type, #{})
-spec iota(shape(), type()) -> t().
iota(Shape, Type) -> iota(Shape, Type, #{}).

%% @doc An array of each element's flat index, or with the option `axis' of its index along that axis.
-spec iota(shape(), type(), opencl:options()) -> t().
iota(Shape, Type, Options) -> ?TRACED(opencl_creation:iota(Shape, Type, Options)).

%% @equiv like(Array, #{})
-spec like(t()) -> t().
like(Array) -> like(Array, #{}).

%% @doc Zeros with the array's type, shape and queue. Each can be given as an option instead.
-spec like(t(), opencl:options()) -> t().
like(Array, Options) -> ?TRACED(opencl_creation:like(Array, Options)).

%% @equiv uniform(Shape, Type, #{})
-spec uniform(shape(), type()) -> t().
uniform(Shape, Type) -> uniform(Shape, Type, #{}).

%% @doc Random numbers in `range', `{Low, High}' without `High': by default `{0, 1}' for floats, and the whole type
%% for integers. The same `seed', from 0 to 2^64 - 1, gives the same bits on every device; without one, a seed is
%% drawn. They are not fit for cryptography.
-spec uniform(shape(), type(), opencl:options()) -> t().
uniform(Shape, Type, Options) -> ?TRACED(opencl_random:uniform(Shape, Type, Options)).

%% @equiv normal(Shape, Type, #{})
-spec normal(shape(), type()) -> t().
normal(Shape, Type) -> normal(Shape, Type, #{}).

%% @doc Normally distributed floats. Options: `mean' (0), `std_dev' (1), and `seed' as for uniform/3.
-spec normal(shape(), type(), opencl:options()) -> t().
normal(Shape, Type, Options) -> ?TRACED(opencl_random:normal(Shape, Type, Options)).

%% @equiv to_binary(Array, #{})
-spec to_binary(t()) -> binary().
to_binary(Array) -> ?RAISING(opencl_creation:to_binary(checked(Array))).

%% @doc Waits for the array, for up to the option `timeout', and gives its bytes.
-spec to_binary(t(), opencl:options()) -> binary().
to_binary(Array, Options) -> waiting(Options, fun() -> to_binary(Array) end).

%% @equiv to_list(Array, #{})
-spec to_list(t()) -> nested().
to_list(Array) -> ?RAISING(opencl_creation:to_list(checked(Array))).

%% @doc Waits for the array, for up to the option `timeout', and gives its elements as nested lists.
-spec to_list(t(), opencl:options()) -> nested().
to_list(Array, Options) -> waiting(Options, fun() -> to_list(Array) end).

%% @equiv at(Array, Index, #{})
-spec at(t(), integer() | tuple()) -> value().
at(Array, Index) -> ?RAISING(opencl_view:at(Array, Index)).

%% @doc Waits for one element, for up to the option `timeout'. A negative index counts from the end.
-spec at(t(), integer() | tuple(), opencl:options()) -> value().
at(Array, Index, Options) -> waiting(Options, fun() -> at(Array, Index) end).

-spec waiting(term(), fun(() -> Value)) -> Value.
waiting(Options, Read) ->
    opencl_error:raising(fun() ->
        opencl_call:within(map_get(timeout, opencl_options:parse(Options, #{timeout => infinity})), Read)
    end).

%% @doc The array on another queue, or on a device's default queue, of any platform. It is a copy, unless the array
%% is there already. Between contexts it waits for the array. A flow and the queues that it was started from
%% share their arrays without a copy, and leaving a flow waits for it.
-spec to_device(t(), opencl_flow:where()) -> t().
to_device(Array, Where) -> ?RAISING(opencl_flow_memory:to_device(Array, Where)).

%% @doc The same elements in another shape, of which one size may be `auto'. It shares the array's memory, unless
%% that is a slice with gaps.
-spec reshape(t(), shape() | auto) -> t().
reshape(Array, Shape) -> ?TRACED(opencl_view:reshape(Array, Shape)).

%% @doc A part of the array that shares its memory. The first axes each take `all', an index, which drops the axis,
%% `{Start, Length}' or `{Start, Length, Step}'. A negative index counts from the end.
%%
%% An index or a start may also be an array with no axes. It is then clamped so that the part lies inside, and the
%% result is a copy.
-spec slice(t(), cut() | [cut()]) -> t().
slice(Array, Cuts) -> ?TRACED(opencl_view:slice(Array, Cuts)).

%% @equiv transpose(Array, #{})
-spec transpose(t()) -> t().
transpose(Array) -> transpose(Array, #{}).

%% @doc A copy with the axes reversed, or in the order of the option `axes'.
-spec transpose(t(), opencl:options()) -> t().
transpose(Array, Options) -> ?TRACED(opencl_view:transpose(Array, Options)).

%% @equiv squeeze(Array, #{})
-spec squeeze(t()) -> t().
squeeze(Array) -> squeeze(Array, #{}).

%% @doc The array without its axes of size 1, or without those of the option `axis'. It shares its memory.
-spec squeeze(t(), opencl:options()) -> t().
squeeze(Array, Options) -> ?TRACED(opencl_view:squeeze(Array, Options)).

%% @equiv reverse(Array, #{})
-spec reverse(t()) -> t().
reverse(Array) -> reverse(Array, #{}).

%% @doc A copy that runs backwards along every axis, or along those of the option `axis'.
-spec reverse(t(), opencl:options()) -> t().
reverse(Array, Options) -> ?TRACED(opencl_view:reverse(Array, Options)).

%% @equiv broadcast(Array, Shape, #{})
-spec broadcast(t(), shape()) -> t().
broadcast(Array, Shape) -> broadcast(Array, Shape, #{}).

%% @doc A copy that is repeated to fill a shape, as an operand of `add' would be.
-spec broadcast(t(), shape(), opencl:options()) -> t().
broadcast(Array, Shape, Options) -> ?TRACED(opencl_view:broadcast(Array, Shape, Options)).

%% @equiv concatenate(Arrays, #{})
-spec concatenate([t()]) -> t().
concatenate(Arrays) -> concatenate(Arrays, #{}).

%% @doc Joins arrays along the first axis, or the option `axis', in the type in which they meet.
-spec concatenate([t()], opencl:options()) -> t().
concatenate(Arrays, Options) -> ?TRACED(opencl_assembly:concatenate(Arrays, Options)).

%% @equiv stack(Arrays, #{})
-spec stack([t()]) -> t().
stack(Arrays) -> stack(Arrays, #{}).

%% @doc Joins arrays of one shape along a new axis: the first, or the option `axis'.
-spec stack([t()], opencl:options()) -> t().
stack(Arrays, Options) -> ?TRACED(opencl_assembly:stack(Arrays, Options)).

%% @equiv pad(Array, Padding, #{})
-spec pad(t(), [padding()]) -> t().
pad(Array, Padding) -> pad(Array, Padding, #{}).

%% @doc Surrounds the array with zeros, or with the option `value'. Each axis takes `{low, high}', which cut if they
%% are negative, or `{low, high, interior}' to add elements between its own as well.
-spec pad(t(), [padding()], opencl:options()) -> t().
pad(Array, Padding, Options) -> ?TRACED(opencl_assembly:pad(Array, Padding, Options)).

%% @equiv put_slice(Array, Starts, Part, #{})
-spec put_slice(t(), start() | [start()], t()) -> t().
put_slice(Array, Starts, Part) -> put_slice(Array, Starts, Part, #{}).

%% @doc A copy of the array with `part' in it, from a start along each axis. These are as for `slice/2'.
-spec put_slice(t(), start() | [start()], t(), opencl:options()) -> t().
put_slice(Array, Starts, Part, Options) -> ?TRACED(opencl_assembly:put_slice(Array, Starts, Part, Options)).

%% @equiv copy(Array, #{})
-spec copy(t()) -> t().
copy(Array) -> copy(Array, #{}).

%% @doc A copy of the array. It is broadcast to the shape of `into', if that is given.
-spec copy(t(), opencl:options()) -> t().
copy(Array, Options) -> ?TRACED(opencl_arithmetic:copy(Array, Options)).

%% @equiv as_type(Array, Type, #{})
-spec as_type(t(), type()) -> t().
as_type(Array, Type) -> as_type(Array, Type, #{}).

%% @doc A copy in another type. Integers wrap. Floats become integers by dropping the fraction, as far as the type
%% reaches, and NaN becomes 0.
-spec as_type(t(), type(), opencl:options()) -> t().
as_type(Array, Type, Options) -> ?TRACED(opencl_arithmetic:as_type(Array, Type, Options)).

%% @equiv map(Inputs, Expression, #{})
-spec map(inputs(), code()) -> t().
map(Inputs, Expression) -> map(Inputs, Expression, #{}).

%% @doc Computes an expression for each element, in one kernel. Options: `type', `with', `preamble'.
-spec map(inputs(), code(), opencl:options()) -> t().
map(Inputs, Expression, Options) -> ?TRACED(opencl_function:map(Inputs, Expression, Options)).

%% @equiv add(A, B, #{})
-spec add(operand(), operand()) -> t().
add(A, B) -> add(A, B, #{}).

%% @doc `A + B'.
-spec add(operand(), operand(), opencl:options()) -> t().
add(A, B, Options) -> ?ARITHMETIC(add, [A, B], Options).

%% @equiv subtract(A, B, #{})
-spec subtract(operand(), operand()) -> t().
subtract(A, B) -> subtract(A, B, #{}).

%% @doc `A - B'.
-spec subtract(operand(), operand(), opencl:options()) -> t().
subtract(A, B, Options) -> ?ARITHMETIC(subtract, [A, B], Options).

%% @equiv multiply(A, B, #{})
-spec multiply(operand(), operand()) -> t().
multiply(A, B) -> multiply(A, B, #{}).

%% @doc `A * B'.
-spec multiply(operand(), operand(), opencl:options()) -> t().
multiply(A, B, Options) -> ?ARITHMETIC(multiply, [A, B], Options).

%% @equiv divide(A, B, #{})
-spec divide(operand(), operand()) -> t().
divide(A, B) -> divide(A, B, #{}).

%% @doc `A / B', which for integers is f32.
-spec divide(operand(), operand(), opencl:options()) -> t().
divide(A, B, Options) -> ?ARITHMETIC(divide, [A, B], Options).

%% @equiv quotient(A, B, #{})
-spec quotient(operand(), operand()) -> t().
quotient(A, B) -> quotient(A, B, #{}).

%% @doc Integer division towards zero. Dividing by zero gives 0.
-spec quotient(operand(), operand(), opencl:options()) -> t().
quotient(A, B, Options) -> ?ARITHMETIC(quotient, [A, B], Options).

%% @equiv remainder(A, B, #{})
-spec remainder(operand(), operand()) -> t().
remainder(A, B) -> remainder(A, B, #{}).

%% @doc The remainder with the sign of `A'. For integers, dividing by zero gives 0.
-spec remainder(operand(), operand(), opencl:options()) -> t().
remainder(A, B, Options) -> ?ARITHMETIC(remainder, [A, B], Options).

%% @equiv pow(A, B, #{})
-spec pow(operand(), operand()) -> t().
pow(A, B) -> pow(A, B, #{}).

%% @doc `A' to the power of `B'. For integers, a fraction gives 0.
-spec pow(operand(), operand(), opencl:options()) -> t().
pow(A, B, Options) -> ?ARITHMETIC(pow, [A, B], Options).

%% @equiv minimum(A, B, #{})
-spec minimum(operand(), operand()) -> t().
minimum(A, B) -> minimum(A, B, #{}).

%% @doc The lesser of each pair, or NaN if either is.
-spec minimum(operand(), operand(), opencl:options()) -> t().
minimum(A, B, Options) -> ?ARITHMETIC(minimum, [A, B], Options).

%% @equiv maximum(A, B, #{})
-spec maximum(operand(), operand()) -> t().
maximum(A, B) -> maximum(A, B, #{}).

%% @doc The greater of each pair, or NaN if either is.
-spec maximum(operand(), operand(), opencl:options()) -> t().
maximum(A, B, Options) -> ?ARITHMETIC(maximum, [A, B], Options).

%% @equiv equal(A, B, #{})
-spec equal(operand(), operand()) -> t().
equal(A, B) -> equal(A, B, #{}).

%% @doc `A == B', as 1 or 0 in u8.
-spec equal(operand(), operand(), opencl:options()) -> t().
equal(A, B, Options) -> ?ARITHMETIC(equal, [A, B], Options).

%% @equiv not_equal(A, B, #{})
-spec not_equal(operand(), operand()) -> t().
not_equal(A, B) -> not_equal(A, B, #{}).

%% @doc `A /= B', as 1 or 0 in u8.
-spec not_equal(operand(), operand(), opencl:options()) -> t().
not_equal(A, B, Options) -> ?ARITHMETIC(not_equal, [A, B], Options).

%% @equiv less(A, B, #{})
-spec less(operand(), operand()) -> t().
less(A, B) -> less(A, B, #{}).

%% @doc `A < B', as 1 or 0 in u8.
-spec less(operand(), operand(), opencl:options()) -> t().
less(A, B, Options) -> ?ARITHMETIC(less, [A, B], Options).

%% @equiv less_equal(A, B, #{})
-spec less_equal(operand(), operand()) -> t().
less_equal(A, B) -> less_equal(A, B, #{}).

%% @doc `A =< B', as 1 or 0 in u8.
-spec less_equal(operand(), operand(), opencl:options()) -> t().
less_equal(A, B, Options) -> ?ARITHMETIC(less_equal, [A, B], Options).

%% @equiv greater(A, B, #{})
-spec greater(operand(), operand()) -> t().
greater(A, B) -> greater(A, B, #{}).

%% @doc `A > B', as 1 or 0 in u8.
-spec greater(operand(), operand(), opencl:options()) -> t().
greater(A, B, Options) -> ?ARITHMETIC(greater, [A, B], Options).

%% @equiv greater_equal(A, B, #{})
-spec greater_equal(operand(), operand()) -> t().
greater_equal(A, B) -> greater_equal(A, B, #{}).

%% @doc `A >= B', as 1 or 0 in u8.
-spec greater_equal(operand(), operand(), opencl:options()) -> t().
greater_equal(A, B, Options) -> ?ARITHMETIC(greater_equal, [A, B], Options).

%% @equiv negate(A, #{})
-spec negate(t()) -> t().
negate(A) -> negate(A, #{}).

%% @doc `-A'.
-spec negate(t(), opencl:options()) -> t().
negate(A, Options) -> ?ARITHMETIC(negate, [A], Options).

%% @equiv abs(A, #{})
-spec abs(t()) -> t().
abs(A) -> abs(A, #{}).

%% @doc The magnitude of each element.
-spec abs(t(), opencl:options()) -> t().
abs(A, Options) -> ?ARITHMETIC(abs, [A], Options).

%% @equiv sign(A, #{})
-spec sign(operand()) -> t().
sign(A) -> sign(A, #{}).

%% @doc -1, 0 or 1. Zeros and NaN stay as they are.
-spec sign(operand(), opencl:options()) -> t().
sign(A, Options) -> ?ARITHMETIC(sign, [A], Options).

%% @equiv exp(A, #{})
-spec exp(operand()) -> t().
exp(A) -> exp(A, #{}).

%% @doc e to the power of each element.
-spec exp(operand(), opencl:options()) -> t().
exp(A, Options) -> ?ARITHMETIC(exp, [A], Options).

%% @equiv expm1(A, #{})
-spec expm1(operand()) -> t().
expm1(A) -> expm1(A, #{}).

%% @doc `exp(a) - 1', accurate near zero.
-spec expm1(operand(), opencl:options()) -> t().
expm1(A, Options) -> ?ARITHMETIC(expm1, [A], Options).

%% @equiv log(A, #{})
-spec log(operand()) -> t().
log(A) -> log(A, #{}).

%% @doc The natural logarithm.
-spec log(operand(), opencl:options()) -> t().
log(A, Options) -> ?ARITHMETIC(log, [A], Options).

%% @equiv log1p(A, #{})
-spec log1p(operand()) -> t().
log1p(A) -> log1p(A, #{}).

%% @doc `log(1 + a)', accurate near zero.
-spec log1p(operand(), opencl:options()) -> t().
log1p(A, Options) -> ?ARITHMETIC(log1p, [A], Options).

%% @equiv log2(A, #{})
-spec log2(operand()) -> t().
log2(A) -> log2(A, #{}).

%% @doc The logarithm to base 2.
-spec log2(operand(), opencl:options()) -> t().
log2(A, Options) -> ?ARITHMETIC(log2, [A], Options).

%% @equiv log10(A, #{})
-spec log10(operand()) -> t().
log10(A) -> log10(A, #{}).

%% @doc The logarithm to base 10.
-spec log10(operand(), opencl:options()) -> t().
log10(A, Options) -> ?ARITHMETIC(log10, [A], Options).

%% @equiv sqrt(A, #{})
-spec sqrt(operand()) -> t().
sqrt(A) -> sqrt(A, #{}).

%% @doc The square root.
-spec sqrt(operand(), opencl:options()) -> t().
sqrt(A, Options) -> ?ARITHMETIC(sqrt, [A], Options).

%% @equiv rsqrt(A, #{})
-spec rsqrt(operand()) -> t().
rsqrt(A) -> rsqrt(A, #{}).

%% @doc `1 / sqrt(a)'.
-spec rsqrt(operand(), opencl:options()) -> t().
rsqrt(A, Options) -> ?ARITHMETIC(rsqrt, [A], Options).

%% @equiv cbrt(A, #{})
-spec cbrt(operand()) -> t().
cbrt(A) -> cbrt(A, #{}).

%% @doc The cube root.
-spec cbrt(operand(), opencl:options()) -> t().
cbrt(A, Options) -> ?ARITHMETIC(cbrt, [A], Options).

%% @equiv sin(A, #{})
-spec sin(operand()) -> t().
sin(A) -> sin(A, #{}).

%% @doc The sine of an angle in radians.
-spec sin(operand(), opencl:options()) -> t().
sin(A, Options) -> ?ARITHMETIC(sin, [A], Options).

%% @equiv cos(A, #{})
-spec cos(operand()) -> t().
cos(A) -> cos(A, #{}).

%% @doc The cosine of an angle in radians.
-spec cos(operand(), opencl:options()) -> t().
cos(A, Options) -> ?ARITHMETIC(cos, [A], Options).

%% @equiv tan(A, #{})
-spec tan(operand()) -> t().
tan(A) -> tan(A, #{}).

%% @doc The tangent of an angle in radians.
-spec tan(operand(), opencl:options()) -> t().
tan(A, Options) -> ?ARITHMETIC(tan, [A], Options).

%% @equiv asin(A, #{})
-spec asin(operand()) -> t().
asin(A) -> asin(A, #{}).

%% @doc The inverse sine.
-spec asin(operand(), opencl:options()) -> t().
asin(A, Options) -> ?ARITHMETIC(asin, [A], Options).

%% @equiv acos(A, #{})
-spec acos(operand()) -> t().
acos(A) -> acos(A, #{}).

%% @doc The inverse cosine.
-spec acos(operand(), opencl:options()) -> t().
acos(A, Options) -> ?ARITHMETIC(acos, [A], Options).

%% @equiv atan(A, #{})
-spec atan(operand()) -> t().
atan(A) -> atan(A, #{}).

%% @doc The inverse tangent.
-spec atan(operand(), opencl:options()) -> t().
atan(A, Options) -> ?ARITHMETIC(atan, [A], Options).

%% @equiv atan2(A, B, #{})
-spec atan2(operand(), operand()) -> t().
atan2(A, B) -> atan2(A, B, #{}).

%% @doc The angle of the point whose y is `a' and whose x is `b', from -pi to pi.
-spec atan2(operand(), operand(), opencl:options()) -> t().
atan2(A, B, Options) -> ?ARITHMETIC(atan2, [A, B], Options).

%% @equiv sinh(A, #{})
-spec sinh(operand()) -> t().
sinh(A) -> sinh(A, #{}).

%% @doc The hyperbolic sine.
-spec sinh(operand(), opencl:options()) -> t().
sinh(A, Options) -> ?ARITHMETIC(sinh, [A], Options).

%% @equiv cosh(A, #{})
-spec cosh(operand()) -> t().
cosh(A) -> cosh(A, #{}).

%% @doc The hyperbolic cosine.
-spec cosh(operand(), opencl:options()) -> t().
cosh(A, Options) -> ?ARITHMETIC(cosh, [A], Options).

%% @equiv tanh(A, #{})
-spec tanh(operand()) -> t().
tanh(A) -> tanh(A, #{}).

%% @doc The hyperbolic tangent.
-spec tanh(operand(), opencl:options()) -> t().
tanh(A, Options) -> ?ARITHMETIC(tanh, [A], Options).

%% @equiv asinh(A, #{})
-spec asinh(operand()) -> t().
asinh(A) -> asinh(A, #{}).

%% @doc The inverse hyperbolic sine.
-spec asinh(operand(), opencl:options()) -> t().
asinh(A, Options) -> ?ARITHMETIC(asinh, [A], Options).

%% @equiv acosh(A, #{})
-spec acosh(operand()) -> t().
acosh(A) -> acosh(A, #{}).

%% @doc The inverse hyperbolic cosine.
-spec acosh(operand(), opencl:options()) -> t().
acosh(A, Options) -> ?ARITHMETIC(acosh, [A], Options).

%% @equiv atanh(A, #{})
-spec atanh(operand()) -> t().
atanh(A) -> atanh(A, #{}).

%% @doc The inverse hyperbolic tangent.
-spec atanh(operand(), opencl:options()) -> t().
atanh(A, Options) -> ?ARITHMETIC(atanh, [A], Options).

%% @equiv erf(A, #{})
-spec erf(operand()) -> t().
erf(A) -> erf(A, #{}).

%% @doc The error function.
-spec erf(operand(), opencl:options()) -> t().
erf(A, Options) -> ?ARITHMETIC(erf, [A], Options).

%% @equiv erfc(A, #{})
-spec erfc(operand()) -> t().
erfc(A) -> erfc(A, #{}).

%% @doc `1 - erf(a)', accurate for large elements.
-spec erfc(operand(), opencl:options()) -> t().
erfc(A, Options) -> ?ARITHMETIC(erfc, [A], Options).

%% @equiv sigmoid(A, #{})
-spec sigmoid(operand()) -> t().
sigmoid(A) -> sigmoid(A, #{}).

%% @doc `1 / (1 + exp(-a))'.
-spec sigmoid(operand(), opencl:options()) -> t().
sigmoid(A, Options) -> ?ARITHMETIC(sigmoid, [A], Options).

%% @equiv floor(A, #{})
-spec floor(operand()) -> t().
floor(A) -> floor(A, #{}).

%% @doc Rounds down, and keeps the type.
-spec floor(operand(), opencl:options()) -> t().
floor(A, Options) -> ?ARITHMETIC(floor, [A], Options).

%% @equiv ceil(A, #{})
-spec ceil(operand()) -> t().
ceil(A) -> ceil(A, #{}).

%% @doc Rounds up, and keeps the type.
-spec ceil(operand(), opencl:options()) -> t().
ceil(A, Options) -> ?ARITHMETIC(ceil, [A], Options).

%% @equiv round(A, #{})
-spec round(operand()) -> t().
round(A) -> round(A, #{}).

%% @doc Rounds to the nearest, with halves away from zero, and keeps the type.
-spec round(operand(), opencl:options()) -> t().
round(A, Options) -> ?ARITHMETIC(round, [A], Options).

%% @equiv trunc(A, #{})
-spec trunc(operand()) -> t().
trunc(A) -> trunc(A, #{}).

%% @doc Rounds towards zero, and keeps the type.
-spec trunc(operand(), opencl:options()) -> t().
trunc(A, Options) -> ?ARITHMETIC(trunc, [A], Options).

%% @equiv clip(A, Low, High, #{})
-spec clip(operand(), operand(), operand()) -> t().
clip(A, Low, High) -> clip(A, Low, High, #{}).

%% @doc `minimum(maximum(a, low), high)'.
-spec clip(operand(), operand(), operand(), opencl:options()) -> t().
clip(A, Low, High, Options) -> ?TRACED(opencl_arithmetic:clip(A, Low, High, Options)).

%% @equiv logical_and(A, B, #{})
-spec logical_and(operand(), operand()) -> t().
logical_and(A, B) -> logical_and(A, B, #{}).

%% @doc Whether neither is zero, as 1 or 0 in u8.
-spec logical_and(operand(), operand(), opencl:options()) -> t().
logical_and(A, B, Options) -> ?ARITHMETIC(logical_and, [A, B], Options).

%% @equiv logical_or(A, B, #{})
-spec logical_or(operand(), operand()) -> t().
logical_or(A, B) -> logical_or(A, B, #{}).

%% @doc Whether either is not zero, as 1 or 0 in u8.
-spec logical_or(operand(), operand(), opencl:options()) -> t().
logical_or(A, B, Options) -> ?ARITHMETIC(logical_or, [A, B], Options).

%% @equiv logical_xor(A, B, #{})
-spec logical_xor(operand(), operand()) -> t().
logical_xor(A, B) -> logical_xor(A, B, #{}).

%% @doc Whether just one is not zero, as 1 or 0 in u8.
-spec logical_xor(operand(), operand(), opencl:options()) -> t().
logical_xor(A, B, Options) -> ?ARITHMETIC(logical_xor, [A, B], Options).

%% @equiv logical_not(A, #{})
-spec logical_not(operand()) -> t().
logical_not(A) -> logical_not(A, #{}).

%% @doc Whether it is zero, as 1 or 0 in u8.
-spec logical_not(operand(), opencl:options()) -> t().
logical_not(A, Options) -> ?ARITHMETIC(logical_not, [A], Options).

%% @equiv bitwise_and(A, B, #{})
-spec bitwise_and(operand(), operand()) -> t().
bitwise_and(A, B) -> bitwise_and(A, B, #{}).

%% @doc The bits that both integers have.
-spec bitwise_and(operand(), operand(), opencl:options()) -> t().
bitwise_and(A, B, Options) -> ?ARITHMETIC(bitwise_and, [A, B], Options).

%% @equiv bitwise_or(A, B, #{})
-spec bitwise_or(operand(), operand()) -> t().
bitwise_or(A, B) -> bitwise_or(A, B, #{}).

%% @doc The bits that either integer has.
-spec bitwise_or(operand(), operand(), opencl:options()) -> t().
bitwise_or(A, B, Options) -> ?ARITHMETIC(bitwise_or, [A, B], Options).

%% @equiv bitwise_xor(A, B, #{})
-spec bitwise_xor(operand(), operand()) -> t().
bitwise_xor(A, B) -> bitwise_xor(A, B, #{}).

%% @doc The bits that just one of the integers has.
-spec bitwise_xor(operand(), operand(), opencl:options()) -> t().
bitwise_xor(A, B, Options) -> ?ARITHMETIC(bitwise_xor, [A, B], Options).

%% @equiv bitwise_not(A, #{})
-spec bitwise_not(operand()) -> t().
bitwise_not(A) -> bitwise_not(A, #{}).

%% @doc The integer with every bit flipped.
-spec bitwise_not(operand(), opencl:options()) -> t().
bitwise_not(A, Options) -> ?ARITHMETIC(bitwise_not, [A], Options).

%% @equiv left_shift(A, B, #{})
-spec left_shift(operand(), operand()) -> t().
left_shift(A, B) -> left_shift(A, B, #{}).

%% @doc Shifts `a' left by `b' bits. A negative count shifts right, and a large one shifts everything out.
-spec left_shift(operand(), operand(), opencl:options()) -> t().
left_shift(A, B, Options) -> ?ARITHMETIC(left_shift, [A, B], Options).

%% @equiv right_shift(A, B, #{})
-spec right_shift(operand(), operand()) -> t().
right_shift(A, B) -> right_shift(A, B, #{}).

%% @doc `left_shift/3' the other way. A signed integer keeps its sign.
-spec right_shift(operand(), operand(), opencl:options()) -> t().
right_shift(A, B, Options) -> ?ARITHMETIC(right_shift, [A, B], Options).

%% @equiv population_count(A, #{})
-spec population_count(operand()) -> t().
population_count(A) -> population_count(A, #{}).

%% @doc How many bits of the integer are set.
-spec population_count(operand(), opencl:options()) -> t().
population_count(A, Options) -> ?ARITHMETIC(population_count, [A], Options).

%% @equiv count_leading_zeros(A, #{})
-spec count_leading_zeros(operand()) -> t().
count_leading_zeros(A) -> count_leading_zeros(A, #{}).

%% @doc How many bits are above the highest that is set.
-spec count_leading_zeros(operand(), opencl:options()) -> t().
count_leading_zeros(A, Options) -> ?ARITHMETIC(count_leading_zeros, [A], Options).

%% @equiv is_nan(A, #{})
-spec is_nan(operand()) -> t().
is_nan(A) -> is_nan(A, #{}).

%% @doc Whether it, or a part of it, is NaN, as 1 or 0 in u8.
-spec is_nan(operand(), opencl:options()) -> t().
is_nan(A, Options) -> ?ARITHMETIC(is_nan, [A], Options).

%% @equiv is_infinity(A, #{})
-spec is_infinity(operand()) -> t().
is_infinity(A) -> is_infinity(A, #{}).

%% @doc Whether it, or a part of it, is infinite, as 1 or 0 in u8.
-spec is_infinity(operand(), opencl:options()) -> t().
is_infinity(A, Options) -> ?ARITHMETIC(is_infinity, [A], Options).

%% @equiv complex(A, B, #{})
-spec complex(operand(), operand()) -> t().
complex(A, B) -> complex(A, B, #{}).

%% @doc The complex numbers with the real parts `a' and the imaginary parts `b'.
-spec complex(operand(), operand(), opencl:options()) -> t().
complex(A, B, Options) -> ?ARITHMETIC(complex, [A, B], Options).

%% @equiv real(A, #{})
-spec real(operand()) -> t().
real(A) -> real(A, #{}).

%% @doc The real part.
-spec real(operand(), opencl:options()) -> t().
real(A, Options) -> ?ARITHMETIC(real, [A], Options).

%% @equiv imag(A, #{})
-spec imag(operand()) -> t().
imag(A) -> imag(A, #{}).

%% @doc The imaginary part, which for a real number is zero.
-spec imag(operand(), opencl:options()) -> t().
imag(A, Options) -> ?ARITHMETIC(imag, [A], Options).

%% @equiv conjugate(A, #{})
-spec conjugate(operand()) -> t().
conjugate(A) -> conjugate(A, #{}).

%% @doc The complex conjugate.
-spec conjugate(operand(), opencl:options()) -> t().
conjugate(A, Options) -> ?ARITHMETIC(conjugate, [A], Options).

%% @equiv phase(A, #{})
-spec phase(operand()) -> t().
phase(A) -> phase(A, #{}).

%% @doc The angle in the complex plane, from -pi to pi.
-spec phase(operand(), opencl:options()) -> t().
phase(A, Options) -> ?ARITHMETIC(phase, [A], Options).

%% @equiv select(Mask, A, B, #{})
-spec select(t(), operand(), operand()) -> t().
select(Mask, A, B) -> select(Mask, A, B, #{}).

%% @doc `A' where the mask is not zero, and `B' elsewhere.
-spec select(t(), operand(), operand(), opencl:options()) -> t().
select(Mask, A, B, Options) -> ?TRACED(opencl_arithmetic:select(Mask, A, B, Options)).

%% @equiv reduce(Array, Operator, #{})
-spec reduce(t(), operator()) -> value() | t().
reduce(Array, Operator) -> reduce(Array, Operator, #{}).

%% @doc Combines the elements into a number, which it waits for. With `axis', one or a list, it gives an array
%% and does not wait, as it does with `into'. `keep_axes' leaves the reduced axes in the shape, with size 1.
%%
%% Other options: `type'; `commutative', which lets your own operator run faster; and for that operator `with' and
%% `preamble'.
-spec reduce(t(), operator(), opencl:options()) -> value() | t().
reduce(Array, Operator, Options) -> ?TRACED(opencl_reduce:reduce(Array, Operator, Options)).

%% @equiv map_reduce(Inputs, Expression, Operator, #{})
-spec map_reduce(inputs(), code(), operator()) -> value() | t().
map_reduce(Inputs, Expression, Operator) -> map_reduce(Inputs, Expression, Operator, #{}).

%% @doc map/3 and then reduce/3, with no array between them.
-spec map_reduce(inputs(), code(), operator(), opencl:options()) -> value() | t().
map_reduce(Inputs, Expression, Operator, Options) ->
    ?TRACED(opencl_reduce:map_reduce(Inputs, Expression, Operator, Options)).

%% @equiv sum(Array, #{})
-spec sum(t()) -> value() | t().
sum(Array) -> sum(Array, #{}).

%% @doc The sum, in 64 bits for integers. See reduce/3.
-spec sum(t(), opencl:options()) -> value() | t().
sum(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, sum, Options)).

%% @equiv product(Array, #{})
-spec product(t()) -> value() | t().
product(Array) -> product(Array, #{}).

%% @doc The product, in 64 bits for integers. See reduce/3.
-spec product(t(), opencl:options()) -> value() | t().
product(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, product, Options)).

%% @equiv min(Array, #{})
-spec min(t()) -> value() | t().
min(Array) -> min(Array, #{}).

%% @doc The least element, or NaN if there is one. See reduce/3.
-spec min(t(), opencl:options()) -> value() | t().
min(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, min, Options)).

%% @equiv max(Array, #{})
-spec max(t()) -> value() | t().
max(Array) -> max(Array, #{}).

%% @doc The greatest element, or NaN if there is one. See reduce/3.
-spec max(t(), opencl:options()) -> value() | t().
max(Array, Options) -> ?TRACED(opencl_reduce:reduce(Array, max, Options)).

%% @equiv argmin(Array, #{})
-spec argmin(t()) -> non_neg_integer() | t().
argmin(Array) -> argmin(Array, #{}).

%% @doc The flat index of the first element that is min/2, or with `axis' its index along that.
-spec argmin(t(), opencl:options()) -> non_neg_integer() | t().
argmin(Array, Options) -> ?TRACED(opencl_reduce:position(min, Array, Options)).

%% @equiv argmax(Array, #{})
-spec argmax(t()) -> non_neg_integer() | t().
argmax(Array) -> argmax(Array, #{}).

%% @doc The flat index of the first element that is max/2, or with `axis' its index along that.
-spec argmax(t(), opencl:options()) -> non_neg_integer() | t().
argmax(Array, Options) -> ?TRACED(opencl_reduce:position(max, Array, Options)).

%% @equiv any(Array, #{})
-spec any(t()) -> value() | t().
any(Array) -> any(Array, #{}).

%% @doc Whether some element is not zero, as 1 or 0. It takes the axes of `reduce/3'.
-spec any(t(), opencl:options()) -> value() | t().
any(Array, Options) -> ?TRACED(opencl_reduce:truth(any, Array, Options)).

%% @equiv all(Array, #{})
-spec all(t()) -> value() | t().
all(Array) -> all(Array, #{}).

%% @doc Whether no element is zero, as 1 or 0. It takes the axes of `reduce/3'.
-spec all(t(), opencl:options()) -> value() | t().
all(Array, Options) -> ?TRACED(opencl_reduce:truth(all, Array, Options)).

%% @equiv mean(Array, #{})
-spec mean(t()) -> value() | t().
mean(Array) -> mean(Array, #{}).

%% @doc The mean, which is f32 for integers and 16-bit floats unless `type' is given. It takes the axes of `reduce/3'.
-spec mean(t(), opencl:options()) -> value() | t().
mean(Array, Options) -> ?TRACED(opencl_statistics:mean(Array, Options)).

%% @equiv variance(Array, #{})
-spec variance(t()) -> value() | t().
variance(Array) -> variance(Array, #{}).

%% @doc The mean square of the deviations, with the options of `mean/2'. With `ddof', it divides by that many fewer
%% elements: 1 gives the variance of a sample.
-spec variance(t(), opencl:options()) -> value() | t().
variance(Array, Options) -> ?TRACED(opencl_statistics:variance(Array, Options)).

%% @equiv norm(Array, #{})
-spec norm(t()) -> value() | t().
norm(Array) -> norm(Array, #{}).

%% @doc The Euclidean length of the elements, with the options of `mean/2'. With `order' as 1 it is the sum of their
%% magnitudes, and as `infinity' the largest.
-spec norm(t(), opencl:options()) -> value() | t().
norm(Array, Options) -> ?TRACED(opencl_statistics:norm(Array, Options)).

%% @equiv window_reduce(Array, Window, Operator, #{})
-spec window_reduce(t(), shape(), operator() | mean) -> t().
window_reduce(Array, Window, Operator) -> window_reduce(Array, Window, Operator, #{}).

%% @doc Reduces each window of the array, as pooling does. The window has a size for each axis.
%%
%% Options: `strides' and `dilations', an integer or one for each axis; `padding', which is `valid' for none, `same',
%% or `{low, high}' for each axis; and `type'. Padding is neutral, and counts as zeros in a mean.
-spec window_reduce(t(), shape(), operator() | mean, opencl:options()) -> t().
window_reduce(Array, Window, Operator, Options) ->
    ?TRACED(opencl_windows:window_reduce(Array, Window, Operator, Options)).

%% @equiv window_scatter(Array, Source, Window, Operator, #{})
-spec window_scatter(t(), t(), shape(), min | max | sum | mean) -> t().
window_scatter(Array, Source, Window, Operator) -> window_scatter(Array, Source, Window, Operator, #{}).

%% @doc The gradient of `window_reduce/4', with its windows. `source' has an element for each window, which goes to
%% that window's first extreme, or is spread over all of it. What meets in one place is added.
-spec window_scatter(t(), t(), shape(), min | max | sum | mean, opencl:options()) -> t().
window_scatter(Array, Source, Window, Operator, Options) ->
    ?TRACED(opencl_windows:window_scatter(Array, Source, Window, Operator, Options)).

%% @equiv dot(A, B, #{})
-spec dot(t(), t()) -> value() | t().
dot(A, B) -> dot(A, B, #{}).

%% @doc The sum of the products of two vectors, or with `axis' of any arrays that broadcast. Complex numbers are
%% not conjugated. It also takes `type'.
-spec dot(t(), t(), opencl:options()) -> value() | t().
dot(A, B, Options) -> ?TRACED(opencl_reduce:dot(A, B, Options)).

%% @equiv matmul(A, B, #{})
-spec matmul(t(), t()) -> t().
matmul(A, B) -> matmul(A, B, #{}).

%% @doc The product of matrices, or of a matrix and a vector in either order. Axes before the last two are a
%% batch, and broadcast. It takes the option `type'.
%%
%% With `contract' as `{AxesOfA, AxesOfB}' it sums over those instead, and `batch' pairs axes likewise. The result then
%% has the batch's axes, the other axes of `A', and the other axes of `B'.
-spec matmul(t(), t(), opencl:options()) -> t().
matmul(A, B, Options) -> ?TRACED(opencl_matmul:matmul(A, B, Options)).

%% @equiv conv(Array, Kernel, #{})
-spec conv(t(), t()) -> t().
conv(Array, Kernel) -> conv(Array, Kernel, #{}).

%% @doc Slides filters over an array of `{batch, channels, ...}'. The kernel is `{filters, channels / groups, ...}'
%% and is not flipped, as in neural networks. The result is `{batch, filters, ...}'.
%%
%% Options: `strides', `padding' and `dilations' as for `window_reduce/4', for the axes after the first two;
%% `input_dilations', which spreads the array out for a transposed convolution; `groups'; and `type'.
-spec conv(t(), t(), opencl:options()) -> t().
conv(Array, Kernel, Options) -> ?TRACED(opencl_convolution:conv(Array, Kernel, Options)).

%% @equiv triangular_solve(A, B, #{})
-spec triangular_solve(t(), t()) -> t().
triangular_solve(A, B) -> triangular_solve(A, B, #{}).

%% @doc The x for which `matmul(a, x)' is `b', a vector or a matrix, with any batch axes before those. Only the lower
%% triangle of `a' is read. A zero on its diagonal gives infinities or NaN.
%%
%% Options: `lower' as false reads the upper triangle; `transpose' solves for the transpose of `a'; `left_side' as
%% false solves `matmul(x, a)'.
-spec triangular_solve(t(), t(), opencl:options()) -> t().
triangular_solve(A, B, Options) -> ?TRACED(opencl_solve:triangular_solve(A, B, Options)).

%% @equiv scan(Array, Operator, #{})
-spec scan(t(), operator()) -> t().
scan(Array, Operator) -> scan(Array, Operator, #{}).

%% @doc Combines each element with all before it.
%%
%% Options: `exclusive' leaves the element itself out; `segments' is an array of the same shape, and the scan
%% starts again wherever that is not zero; `axis', which is needed beyond one dimension; `type'; and for your own
%% operator `with' and `preamble'.
-spec scan(t(), operator(), opencl:options()) -> t().
scan(Array, Operator, Options) -> ?TRACED(opencl_scan:scan(Array, Operator, Options)).

%% @equiv cumulative_sum(Array, #{})
-spec cumulative_sum(t()) -> t().
cumulative_sum(Array) -> cumulative_sum(Array, #{}).

%% @doc scan/3 with `sum'. It keeps the array's type unless `type' is given.
-spec cumulative_sum(t(), opencl:options()) -> t().
cumulative_sum(Array, Options) -> ?TRACED(opencl_scan:scan(Array, sum, Options)).

%% @equiv filter(Inputs, Predicate, #{})
-spec filter(inputs(), code() | t()) -> t().
filter(Inputs, Predicate) -> filter(Inputs, Predicate, #{}).

%% @doc A vector of the first array's elements for which an expression holds, or a mask is not zero. Options:
%% `with', `preamble'.
-spec filter(inputs(), code() | t(), opencl:options()) -> t().
filter(Inputs, Predicate, Options) -> ?TRACED(opencl_select:filter(Inputs, Predicate, Options)).

%% @equiv partition(Inputs, Predicate, #{})
-spec partition(inputs(), code() | t()) -> {t(), t()}.
partition(Inputs, Predicate) -> partition(Inputs, Predicate, #{}).

%% @doc What filter/3 keeps, and the rest, both in order.
-spec partition(inputs(), code() | t(), opencl:options()) -> {t(), t()}.
partition(Inputs, Predicate, Options) -> ?TRACED(opencl_select:partition(Inputs, Predicate, Options)).

%% @doc A vector without the elements that equal the one before. NaNs count as equal.
-spec dedup(t()) -> t().
dedup(Array) -> ?TRACED(opencl_select:dedup(Array)).

%% @doc A sorted vector of the distinct elements.
-spec unique(t()) -> t().
unique(Array) -> ?TRACED(opencl_select:unique(Array)).

%% @equiv sort(Array, #{})
-spec sort(t()) -> t().
sort(Array) -> sort(Array, #{}).

%% @doc Sorts in the order `neg_infinity', negative numbers, -0.0, 0.0, positive numbers, `infinity', `nan'.
%% Options: `direction', `asc' or `desc'; and `axis', which is needed beyond one dimension.
-spec sort(t(), opencl:options()) -> t().
sort(Array, Options) -> ?TRACED(opencl_sort:sort(Array, Options)).

%% @equiv argsort(Array, #{})
-spec argsort(t()) -> t().
argsort(Array) -> argsort(Array, #{}).

%% @doc The indices, in s64, that sort/2 would take. Equal elements keep their order in both directions.
-spec argsort(t(), opencl:options()) -> t().
argsort(Array, Options) -> ?TRACED(opencl_sort:argsort(Array, Options)).

%% @equiv sort_by_key(Keys, Values, #{})
-spec sort_by_key(t(), t()) -> {t(), t()}.
sort_by_key(Keys, Values) -> sort_by_key(Keys, Values, #{}).

%% @doc Sorts a vector of keys, and with it the first axis of `Values'. It is stable. Option: `direction'.
-spec sort_by_key(t(), t(), opencl:options()) -> {t(), t()}.
sort_by_key(Keys, Values, Options) -> ?TRACED(opencl_sort:sort_by_key(Keys, Values, Options)).

%% @equiv top_k(Array, K, #{})
-spec top_k(t(), non_neg_integer()) -> {t(), t()}.
top_k(Array, K) -> top_k(Array, K, #{}).

%% @doc The `k' largest elements along the last axis, or `axis', and their indices in s64. The largest comes first,
%% and of equals the earlier; the order is that of `sort/2'. With `direction' as `asc', it gives the least.
-spec top_k(t(), non_neg_integer(), opencl:options()) -> {t(), t()}.
top_k(Array, K, Options) -> ?TRACED(opencl_sort:top_k(Array, K, Options)).

%% @equiv searchsorted(Sorted, Values, #{})
-spec searchsorted(t(), t()) -> t().
searchsorted(Sorted, Values) -> searchsorted(Sorted, Values, #{}).

%% @doc For each of the values, in s64, how many elements of an ascending vector are below it. With `side' as `right',
%% equal ones count too.
-spec searchsorted(t(), t(), opencl:options()) -> t().
searchsorted(Sorted, Values, Options) -> ?TRACED(opencl_sort:searchsorted(Sorted, Values, Options)).

%% @equiv gather(Array, Indices, #{})
-spec gather(t(), t()) -> t().
gather(Array, Indices) -> gather(Array, Indices, #{}).

%% @doc The elements at `Indices' along the first axis, or the option `axis', which the indices' axes replace.
%%
%% It waits to check the indices. With the option `out_of_range' as `skip' it does not wait, and an index that is
%% out of range gives zeros.
-spec gather(t(), t(), opencl:options()) -> t().
gather(Array, Indices, Options) -> ?TRACED(opencl_indexing:gather(Array, Indices, Options)).

%% @equiv take_along_axis(Array, Indices, #{})
-spec take_along_axis(t(), t()) -> t().
take_along_axis(Array, Indices) -> take_along_axis(Array, Indices, #{}).

%% @doc In each line along `axis', the elements at that line's own indices, such as `argsort/2' gives. `out_of_range'
%% is as for `gather/3'.
-spec take_along_axis(t(), t(), opencl:options()) -> t().
take_along_axis(Array, Indices, Options) -> ?TRACED(opencl_indexing:take_along_axis(Array, Indices, Options)).

%% @equiv scatter(Array, Indices, Values, #{})
-spec scatter(t(), t(), operand()) -> t().
scatter(Array, Indices, Values) -> scatter(Array, Indices, Values, #{}).

%% @doc The array with `Values' at `Indices' of its first axis. Of equal indices the last wins. With the option
%% `operator', an element is combined with all of its values instead, in their order. `axis' and `out_of_range' are
%% as for gather/3.
-spec scatter(t(), t(), operand(), opencl:options()) -> t().
scatter(Array, Indices, Values, Options) -> ?TRACED(opencl_indexing:scatter(Array, Indices, Values, Options)).

%% @equiv histogram(Array, Bins, #{})
-spec histogram(t(), pos_integer()) -> t().
histogram(Array, Bins) -> histogram(Array, Bins, #{}).

%% @doc Counts the elements, in u32, into equal bins over `range', `{Low, High}', of which the last includes
%% `High'. Without a range, each integer is its own bin. Other elements are not counted.
%%
%% With `weights', an array of the same shape, each bin has the sum of its elements' weights.
-spec histogram(t(), pos_integer(), opencl:options()) -> t().
histogram(Array, Bins, Options) -> ?TRACED(opencl_histogram:histogram(Array, Bins, Options)).

%% @equiv fft(Array, #{})
-spec fft(t()) -> t().
fft(Array) -> fft(Array, #{}).

%% @doc The discrete Fourier transform along the last axis, or `axis', of any length. It is c128 for f64 and c128,
%% and otherwise c64. With `length', the axis is first cut or padded with zeros to that.
-spec fft(t(), opencl:options()) -> t().
fft(Array, Options) -> ?TRACED(opencl_fft:transform(forward, Array, Options)).

%% @equiv ifft(Array, #{})
-spec ifft(t()) -> t().
ifft(Array) -> ifft(Array, #{}).

%% @doc The inverse of fft/2, with its options. It divides by the length.
-spec ifft(t(), opencl:options()) -> t().
ifft(Array, Options) -> ?TRACED(opencl_fft:transform(inverse, Array, Options)).

%% @doc Gives a function that does what this one does, with its array functions fused into few kernels. See
%% docs/graphs.md.
%%
%% It takes and returns arrays and numbers, in any tuples, lists and maps. It is traced once for each set of types and
%% shapes. Its numbers are arguments of its kernels, and what it captures is constant.
-spec jit(function()) -> function().
jit(Function) -> ?RAISING(opencl_jit:jit(Function)).

%% @equiv explain(Function, Arguments, #{})
-spec explain(function(), [term()]) -> binary().
explain(Function, Arguments) -> explain(Function, Arguments, #{}).

%% @doc The kernels, the buffers and the C that a function becomes for these arguments. It builds the kernels, and
%% runs none. With `format' as `dot', it gives the graph of kernels for Graphviz.
-spec explain(function(), [term()], opencl:options()) -> binary().
explain(Function, Arguments, Options) -> ?RAISING(opencl_explain:explain(Function, Arguments, Options)).

%% @doc What `yes' gives if a number, or an array of one element, is not zero, and otherwise what `no' gives. Both are
%% traced and must give the same shapes, and only one runs. It waits for the condition.
-spec branch(operand() | boolean(), fun(() -> term()), fun(() -> term())) -> term().
branch(Condition, Yes, No) -> ?RAISING(opencl_control:branch(Condition, Yes, No)).

%% @doc Replaces the state with what `body' gives for it, for as long as `condition' gives something other than zero.
%% The state is arrays and numbers in any tuples, lists and maps, and keeps its shapes. Both functions are traced, and
%% it waits for the condition once in each round.
-spec while(term(), fun((term()) -> term()), fun((term()) -> term())) -> term().
while(State, Condition, Body) -> ?RAISING(opencl_control:while(State, Condition, Body)).

%% @equiv load(Path, #{})
-spec load(file:name_all()) -> opencl:result(t()).
load(Path) -> load(Path, #{}).

%% @doc Reads one of NumPy's `.npy' files, of any version, byte order and order of axes. Booleans become u8. It takes
%% the option `device' or `queue'.
-spec load(file:name_all(), opencl:options()) -> opencl:result(t()).
load(Path, Options) -> ?CATCHING({ok, opencl_npy:load(Path, Options)}).

%% @doc Waits for the array, and writes it as a `.npy' file. A file that is there is replaced only once the new one is
%% whole.
-spec save(t(), file:name_all()) -> opencl:result().
save(Array, Path) -> ?CATCHING(opencl_npy:save(Array, Path)).

-spec field(atom(), term()) -> term().
field(Key, Array) when is_map_key(Key, Array) -> map_get(Key, Array);
field(_, Other) -> opencl_error:raise_invalid("the input", "an array", Other).

-spec checked(term()) -> t().
checked(Term) -> opencl_storage:check("the input", Term).
