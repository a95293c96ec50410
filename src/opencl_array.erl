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
-export_type([t/0, type/0, element_type/0, shape/0, real/0, value/0, nested/0, operand/0, inputs/0, code/0,
              operator/0, cut/0]).

-compile({no_auto_import, [abs/1, min/2, max/2, size/1]}).

-type t() :: #{ref := term(), type := element_type(), shape := tuple(), queue := opencl_queue:t() | opencl_flow:t(),
               atom() => term()}.
-type element_type() :: {s | u, 8 | 16 | 32 | 64} | {f, 16 | 32 | 64} | {c, 64 | 128}.
%% `f32' or `{f, 32}', and likewise s8 to s64, u8 to u64, f16, f64, c64 and c128.
-type type() :: atom() | {s | u | f | c, pos_integer()}.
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
-type cut() :: all | integer() | {integer(), non_neg_integer()} | {integer(), non_neg_integer(), integer()} | map().

-define(RAISING(Call), opencl_error:raising(fun() -> opencl_scope:labelled(?FUNCTION_NAME, fun() -> Call end) end)).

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
iota(Shape, Type, Options) -> ?RAISING(opencl_creation:iota(Shape, Type, Options)).

%% @equiv like(Array, #{})
-spec like(t()) -> t().
like(Array) -> like(Array, #{}).

%% @doc Zeros with the array's type, shape and queue. Each can be given as an option instead.
-spec like(t(), opencl:options()) -> t().
like(Array, Options) -> ?RAISING(opencl_creation:like(Array, Options)).

%% @equiv uniform(Shape, Type, #{})
-spec uniform(shape(), type()) -> t().
uniform(Shape, Type) -> uniform(Shape, Type, #{}).

%% @doc Random numbers in `range', `{Low, High}' without `High': by default `{0, 1}' for floats, and the whole type
%% for integers. The same `seed', from 0 to 2^64 - 1, gives the same bits on every device; without one, a seed is
%% drawn. They are not fit for cryptography.
-spec uniform(shape(), type(), opencl:options()) -> t().
uniform(Shape, Type, Options) -> ?RAISING(opencl_random:uniform(Shape, Type, Options)).

%% @equiv normal(Shape, Type, #{})
-spec normal(shape(), type()) -> t().
normal(Shape, Type) -> normal(Shape, Type, #{}).

%% @doc Normally distributed floats. Options: `mean' (0), `std_dev' (1), and `seed' as for uniform/3.
-spec normal(shape(), type(), opencl:options()) -> t().
normal(Shape, Type, Options) -> ?RAISING(opencl_random:normal(Shape, Type, Options)).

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
    ?RAISING(opencl_call:within(map_get(timeout, opencl_options:parse(Options, #{timeout => infinity})), Read)).

%% @doc The array on another queue, or on a device's default queue, of any platform. It is a copy, unless the array
%% is there already. Between contexts it waits for the array. A flow and the queues that it was started from
%% share their arrays without a copy, and leaving a flow waits for it.
-spec to_device(t(), opencl_flow:where()) -> t().
to_device(Array, Where) -> ?RAISING(opencl_flow_memory:to_device(Array, Where)).

%% @doc The same elements in another shape, of which one size may be `auto'. It shares the array's memory, unless
%% that is a slice with gaps.
-spec reshape(t(), shape() | auto) -> t().
reshape(Array, Shape) -> ?RAISING(opencl_view:reshape(Array, Shape)).

%% @doc A part of the array that shares its memory. The first axes each take `all', an index, which drops the axis,
%% `{Start, Length}' or `{Start, Length, Step}'. A negative index counts from the end.
-spec slice(t(), cut() | [cut()]) -> t().
slice(Array, Cuts) -> ?RAISING(opencl_view:slice(Array, Cuts)).

%% @equiv transpose(Array, #{})
-spec transpose(t()) -> t().
transpose(Array) -> transpose(Array, #{}).

%% @doc A copy with the axes reversed, or in the order of the option `axes'.
-spec transpose(t(), opencl:options()) -> t().
transpose(Array, Options) -> ?RAISING(opencl_view:transpose(Array, Options)).

%% @equiv copy(Array, #{})
-spec copy(t()) -> t().
copy(Array) -> copy(Array, #{}).

%% @doc A copy of the array. It is broadcast to the shape of `into', if that is given.
-spec copy(t(), opencl:options()) -> t().
copy(Array, Options) -> ?RAISING(opencl_arithmetic:copy(Array, Options)).

%% @equiv as_type(Array, Type, #{})
-spec as_type(t(), type()) -> t().
as_type(Array, Type) -> as_type(Array, Type, #{}).

%% @doc A copy in another type. Integers wrap. Floats become integers by dropping the fraction, as far as the type
%% reaches, and NaN becomes 0.
-spec as_type(t(), type(), opencl:options()) -> t().
as_type(Array, Type, Options) -> ?RAISING(opencl_arithmetic:as_type(Array, Type, Options)).

%% @equiv map(Inputs, Expression, #{})
-spec map(inputs(), code()) -> t().
map(Inputs, Expression) -> map(Inputs, Expression, #{}).

%% @doc Computes an expression for each element, in one kernel. Options: `type', `with', `preamble'.
-spec map(inputs(), code(), opencl:options()) -> t().
map(Inputs, Expression, Options) -> ?RAISING(opencl_expression:map(Inputs, Expression, Options)).

%% @equiv add(A, B, #{})
-spec add(operand(), operand()) -> t().
add(A, B) -> add(A, B, #{}).

%% @doc `A + B'.
-spec add(operand(), operand(), opencl:options()) -> t().
add(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(add, [A, B], Options)).

%% @equiv subtract(A, B, #{})
-spec subtract(operand(), operand()) -> t().
subtract(A, B) -> subtract(A, B, #{}).

%% @doc `A - B'.
-spec subtract(operand(), operand(), opencl:options()) -> t().
subtract(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(subtract, [A, B], Options)).

%% @equiv multiply(A, B, #{})
-spec multiply(operand(), operand()) -> t().
multiply(A, B) -> multiply(A, B, #{}).

%% @doc `A * B'.
-spec multiply(operand(), operand(), opencl:options()) -> t().
multiply(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(multiply, [A, B], Options)).

%% @equiv divide(A, B, #{})
-spec divide(operand(), operand()) -> t().
divide(A, B) -> divide(A, B, #{}).

%% @doc `A / B', which for integers is f32.
-spec divide(operand(), operand(), opencl:options()) -> t().
divide(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(divide, [A, B], Options)).

%% @equiv quotient(A, B, #{})
-spec quotient(operand(), operand()) -> t().
quotient(A, B) -> quotient(A, B, #{}).

%% @doc Integer division towards zero. Dividing by zero gives 0.
-spec quotient(operand(), operand(), opencl:options()) -> t().
quotient(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(quotient, [A, B], Options)).

%% @equiv remainder(A, B, #{})
-spec remainder(operand(), operand()) -> t().
remainder(A, B) -> remainder(A, B, #{}).

%% @doc The remainder with the sign of `A'. For integers, dividing by zero gives 0.
-spec remainder(operand(), operand(), opencl:options()) -> t().
remainder(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(remainder, [A, B], Options)).

%% @equiv pow(A, B, #{})
-spec pow(operand(), operand()) -> t().
pow(A, B) -> pow(A, B, #{}).

%% @doc `A' to the power of `B'. For integers, a fraction gives 0.
-spec pow(operand(), operand(), opencl:options()) -> t().
pow(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(pow, [A, B], Options)).

%% @equiv minimum(A, B, #{})
-spec minimum(operand(), operand()) -> t().
minimum(A, B) -> minimum(A, B, #{}).

%% @doc The lesser of each pair, or NaN if either is.
-spec minimum(operand(), operand(), opencl:options()) -> t().
minimum(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(minimum, [A, B], Options)).

%% @equiv maximum(A, B, #{})
-spec maximum(operand(), operand()) -> t().
maximum(A, B) -> maximum(A, B, #{}).

%% @doc The greater of each pair, or NaN if either is.
-spec maximum(operand(), operand(), opencl:options()) -> t().
maximum(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(maximum, [A, B], Options)).

%% @equiv equal(A, B, #{})
-spec equal(operand(), operand()) -> t().
equal(A, B) -> equal(A, B, #{}).

%% @doc `A == B', as 1 or 0 in u8.
-spec equal(operand(), operand(), opencl:options()) -> t().
equal(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(equal, [A, B], Options)).

%% @equiv not_equal(A, B, #{})
-spec not_equal(operand(), operand()) -> t().
not_equal(A, B) -> not_equal(A, B, #{}).

%% @doc `A /= B', as 1 or 0 in u8.
-spec not_equal(operand(), operand(), opencl:options()) -> t().
not_equal(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(not_equal, [A, B], Options)).

%% @equiv less(A, B, #{})
-spec less(operand(), operand()) -> t().
less(A, B) -> less(A, B, #{}).

%% @doc `A < B', as 1 or 0 in u8.
-spec less(operand(), operand(), opencl:options()) -> t().
less(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(less, [A, B], Options)).

%% @equiv less_equal(A, B, #{})
-spec less_equal(operand(), operand()) -> t().
less_equal(A, B) -> less_equal(A, B, #{}).

%% @doc `A =< B', as 1 or 0 in u8.
-spec less_equal(operand(), operand(), opencl:options()) -> t().
less_equal(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(less_equal, [A, B], Options)).

%% @equiv greater(A, B, #{})
-spec greater(operand(), operand()) -> t().
greater(A, B) -> greater(A, B, #{}).

%% @doc `A > B', as 1 or 0 in u8.
-spec greater(operand(), operand(), opencl:options()) -> t().
greater(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(greater, [A, B], Options)).

%% @equiv greater_equal(A, B, #{})
-spec greater_equal(operand(), operand()) -> t().
greater_equal(A, B) -> greater_equal(A, B, #{}).

%% @doc `A >= B', as 1 or 0 in u8.
-spec greater_equal(operand(), operand(), opencl:options()) -> t().
greater_equal(A, B, Options) -> ?RAISING(opencl_arithmetic:apply(greater_equal, [A, B], Options)).

%% @equiv negate(A, #{})
-spec negate(t()) -> t().
negate(A) -> negate(A, #{}).

%% @doc `-A'.
-spec negate(t(), opencl:options()) -> t().
negate(A, Options) -> ?RAISING(opencl_arithmetic:apply(negate, [A], Options)).

%% @equiv abs(A, #{})
-spec abs(t()) -> t().
abs(A) -> abs(A, #{}).

%% @doc The magnitude of each element.
-spec abs(t(), opencl:options()) -> t().
abs(A, Options) -> ?RAISING(opencl_arithmetic:apply(abs, [A], Options)).

%% @equiv select(Mask, A, B, #{})
-spec select(t(), operand(), operand()) -> t().
select(Mask, A, B) -> select(Mask, A, B, #{}).

%% @doc `A' where the mask is not zero, and `B' elsewhere.
-spec select(t(), operand(), operand(), opencl:options()) -> t().
select(Mask, A, B, Options) -> ?RAISING(opencl_arithmetic:select(Mask, A, B, Options)).

%% @equiv reduce(Array, Operator, #{})
-spec reduce(t(), operator()) -> value() | t().
reduce(Array, Operator) -> reduce(Array, Operator, #{}).

%% @doc Combines the elements into a number, which it waits for. With `axis' or `into' it gives an array, and does
%% not wait. Other options: `type'; `commutative', which lets your own operator run faster; and for that operator
%% `with' and `preamble'.
-spec reduce(t(), operator(), opencl:options()) -> value() | t().
reduce(Array, Operator, Options) -> ?RAISING(opencl_reduce:reduce(Array, Operator, Options)).

%% @equiv map_reduce(Inputs, Expression, Operator, #{})
-spec map_reduce(inputs(), code(), operator()) -> value() | t().
map_reduce(Inputs, Expression, Operator) -> map_reduce(Inputs, Expression, Operator, #{}).

%% @doc map/3 and then reduce/3, with no array between them.
-spec map_reduce(inputs(), code(), operator(), opencl:options()) -> value() | t().
map_reduce(Inputs, Expression, Operator, Options) ->
    ?RAISING(opencl_reduce:map_reduce(Inputs, Expression, Operator, Options)).

%% @equiv sum(Array, #{})
-spec sum(t()) -> value() | t().
sum(Array) -> sum(Array, #{}).

%% @doc The sum, in 64 bits for integers. See reduce/3.
-spec sum(t(), opencl:options()) -> value() | t().
sum(Array, Options) -> ?RAISING(opencl_reduce:reduce(Array, sum, Options)).

%% @equiv product(Array, #{})
-spec product(t()) -> value() | t().
product(Array) -> product(Array, #{}).

%% @doc The product, in 64 bits for integers. See reduce/3.
-spec product(t(), opencl:options()) -> value() | t().
product(Array, Options) -> ?RAISING(opencl_reduce:reduce(Array, product, Options)).

%% @equiv min(Array, #{})
-spec min(t()) -> value() | t().
min(Array) -> min(Array, #{}).

%% @doc The least element, or NaN if there is one. See reduce/3.
-spec min(t(), opencl:options()) -> value() | t().
min(Array, Options) -> ?RAISING(opencl_reduce:reduce(Array, min, Options)).

%% @equiv max(Array, #{})
-spec max(t()) -> value() | t().
max(Array) -> max(Array, #{}).

%% @doc The greatest element, or NaN if there is one. See reduce/3.
-spec max(t(), opencl:options()) -> value() | t().
max(Array, Options) -> ?RAISING(opencl_reduce:reduce(Array, max, Options)).

%% @equiv argmin(Array, #{})
-spec argmin(t()) -> non_neg_integer() | t().
argmin(Array) -> argmin(Array, #{}).

%% @doc The flat index of the first element that is min/2, or with `axis' its index along that.
-spec argmin(t(), opencl:options()) -> non_neg_integer() | t().
argmin(Array, Options) -> ?RAISING(opencl_reduce:position(min, Array, Options)).

%% @equiv argmax(Array, #{})
-spec argmax(t()) -> non_neg_integer() | t().
argmax(Array) -> argmax(Array, #{}).

%% @doc The flat index of the first element that is max/2, or with `axis' its index along that.
-spec argmax(t(), opencl:options()) -> non_neg_integer() | t().
argmax(Array, Options) -> ?RAISING(opencl_reduce:position(max, Array, Options)).

%% @equiv dot(A, B, #{})
-spec dot(t(), t()) -> value() | t().
dot(A, B) -> dot(A, B, #{}).

%% @doc The sum of the products of two vectors, or with `axis' of any arrays that broadcast. Complex numbers are
%% not conjugated. It also takes `type'.
-spec dot(t(), t(), opencl:options()) -> value() | t().
dot(A, B, Options) -> ?RAISING(opencl_reduce:dot(A, B, Options)).

%% @equiv matmul(A, B, #{})
-spec matmul(t(), t()) -> t().
matmul(A, B) -> matmul(A, B, #{}).

%% @doc The product of matrices, or of a matrix and a vector in either order. Option: `type'.
-spec matmul(t(), t(), opencl:options()) -> t().
matmul(A, B, Options) -> ?RAISING(opencl_matmul:matmul(A, B, Options)).

%% @equiv scan(Array, Operator, #{})
-spec scan(t(), operator()) -> t().
scan(Array, Operator) -> scan(Array, Operator, #{}).

%% @doc Combines each element with all before it.
%%
%% Options: `exclusive' leaves the element itself out; `segments' is an array of the same shape, and the scan
%% starts again wherever that is not zero; `axis', which is needed beyond one dimension; `type'; and for your own
%% operator `with' and `preamble'.
-spec scan(t(), operator(), opencl:options()) -> t().
scan(Array, Operator, Options) -> ?RAISING(opencl_scan:scan(Array, Operator, Options)).

%% @equiv cumulative_sum(Array, #{})
-spec cumulative_sum(t()) -> t().
cumulative_sum(Array) -> cumulative_sum(Array, #{}).

%% @doc scan/3 with `sum'. It keeps the array's type unless `type' is given.
-spec cumulative_sum(t(), opencl:options()) -> t().
cumulative_sum(Array, Options) -> ?RAISING(opencl_scan:scan(Array, sum, Options)).

%% @equiv filter(Inputs, Predicate, #{})
-spec filter(inputs(), code() | t()) -> t().
filter(Inputs, Predicate) -> filter(Inputs, Predicate, #{}).

%% @doc A vector of the first array's elements for which an expression holds, or a mask is not zero. Options:
%% `with', `preamble'.
-spec filter(inputs(), code() | t(), opencl:options()) -> t().
filter(Inputs, Predicate, Options) -> ?RAISING(opencl_select:filter(Inputs, Predicate, Options)).

%% @equiv partition(Inputs, Predicate, #{})
-spec partition(inputs(), code() | t()) -> {t(), t()}.
partition(Inputs, Predicate) -> partition(Inputs, Predicate, #{}).

%% @doc What filter/3 keeps, and the rest, both in order.
-spec partition(inputs(), code() | t(), opencl:options()) -> {t(), t()}.
partition(Inputs, Predicate, Options) -> ?RAISING(opencl_select:partition(Inputs, Predicate, Options)).

%% @doc A vector without the elements that equal the one before. NaNs count as equal.
-spec dedup(t()) -> t().
dedup(Array) -> ?RAISING(opencl_select:dedup(Array)).

%% @doc A sorted vector of the distinct elements.
-spec unique(t()) -> t().
unique(Array) -> ?RAISING(opencl_select:unique(Array)).

%% @equiv sort(Array, #{})
-spec sort(t()) -> t().
sort(Array) -> sort(Array, #{}).

%% @doc Sorts in the order `neg_infinity', negative numbers, -0.0, 0.0, positive numbers, `infinity', `nan'.
%% Options: `direction', `asc' or `desc'; and `axis', which is needed beyond one dimension.
-spec sort(t(), opencl:options()) -> t().
sort(Array, Options) -> ?RAISING(opencl_sort:sort(Array, Options)).

%% @equiv argsort(Array, #{})
-spec argsort(t()) -> t().
argsort(Array) -> argsort(Array, #{}).

%% @doc The indices, in s64, that sort/2 would take. Equal elements keep their order in both directions.
-spec argsort(t(), opencl:options()) -> t().
argsort(Array, Options) -> ?RAISING(opencl_sort:argsort(Array, Options)).

%% @equiv sort_by_key(Keys, Values, #{})
-spec sort_by_key(t(), t()) -> {t(), t()}.
sort_by_key(Keys, Values) -> sort_by_key(Keys, Values, #{}).

%% @doc Sorts a vector of keys, and with it the first axis of `Values'. It is stable. Option: `direction'.
-spec sort_by_key(t(), t(), opencl:options()) -> {t(), t()}.
sort_by_key(Keys, Values, Options) -> ?RAISING(opencl_sort:sort_by_key(Keys, Values, Options)).

%% @equiv gather(Array, Indices, #{})
-spec gather(t(), t()) -> t().
gather(Array, Indices) -> gather(Array, Indices, #{}).

%% @doc The elements, or rows of the first axis, at `Indices'.
%%
%% It waits to check the indices. With the option `out_of_range' as `skip' it does not wait, and an index that is
%% out of range gives zeros.
-spec gather(t(), t(), opencl:options()) -> t().
gather(Array, Indices, Options) -> ?RAISING(opencl_indexing:gather(Array, Indices, Options)).

%% @equiv scatter(Array, Indices, Values, #{})
-spec scatter(t(), t(), operand()) -> t().
scatter(Array, Indices, Values) -> scatter(Array, Indices, Values, #{}).

%% @doc The array with `Values' at `Indices' of its first axis. Of equal indices the last wins. `out_of_range' is
%% as for gather/3.
-spec scatter(t(), t(), operand(), opencl:options()) -> t().
scatter(Array, Indices, Values, Options) -> ?RAISING(opencl_indexing:scatter(Array, Indices, Values, Options)).

%% @equiv histogram(Array, Bins, #{})
-spec histogram(t(), pos_integer()) -> t().
histogram(Array, Bins) -> histogram(Array, Bins, #{}).

%% @doc Counts the elements, in u32, into equal bins over `range', `{Low, High}', of which the last includes
%% `High'. Without a range, each integer is its own bin. Other elements are not counted.
-spec histogram(t(), pos_integer(), opencl:options()) -> t().
histogram(Array, Bins, Options) -> ?RAISING(opencl_histogram:histogram(Array, Bins, Options)).

%% @equiv fft(Array, #{})
-spec fft(t()) -> t().
fft(Array) -> fft(Array, #{}).

%% @doc The discrete Fourier transform along the last axis, or `axis', of any length. It is c128 for f64 and c128,
%% and otherwise c64. With `length', the axis is first cut or padded with zeros to that.
-spec fft(t(), opencl:options()) -> t().
fft(Array, Options) -> ?RAISING(opencl_fft:transform(forward, Array, Options)).

%% @equiv ifft(Array, #{})
-spec ifft(t()) -> t().
ifft(Array) -> ifft(Array, #{}).

%% @doc The inverse of fft/2, with its options. It divides by the length.
-spec ifft(t(), opencl:options()) -> t().
ifft(Array, Options) -> ?RAISING(opencl_fft:transform(inverse, Array, Options)).

-spec field(atom(), term()) -> term().
field(Key, Array) when is_map_key(Key, Array) -> map_get(Key, Array);
field(_, Other) -> opencl_error:raise_invalid("the input", "an array", Other).

-spec checked(term()) -> t().
checked(Term) -> opencl_storage:check("the input", Term).
