defmodule OpenCL.Array do
  @moduledoc """
  Arrays: typed, shaped device memory that knows its queue. See docs/arrays.md.

      iex> x = Array.from_list([3, 1, 2], :s32)
      iex> x |> Array.multiply(10) |> Array.sort() |> Array.to_list()
      [10, 20, 30]

  Functions return values, and raise `OpenCL.Error`. They enqueue their work on their inputs' queue
  and return at once, unless they give numbers or their result's size depends on the data.

  Functions that create an array take the option `:device` or `:queue`, and otherwise use the
  default device. Those that compute one array of a known shape take `:into`, an array to write
  instead of a new one.
  """

  import Kernel, except: [abs: 1, max: 2, min: 2, floor: 1, ceil: 1, round: 1, trunc: 1]
  import OpenCL.Result

  alias OpenCL.{Buffer, Device, Flow, Queue}
  alias OpenCL.Kernels.Launch

  defstruct [:ref, :type, :shape, :queue]

  @type t :: %__MODULE__{ref: term(), type: type(), shape: tuple(), queue: Queue.t() | Flow.t()}
  @typedoc "`:f32` or `{:f, 32}`, and likewise s8 to s64, u8 to u64, f16, bf16, f64, c64 and c128."
  @type type :: :opencl_array.type()
  @type shape :: :opencl_array.shape()
  @typedoc "A number, `:nan`, `:infinity` or `:neg_infinity`. A complex number is `{re, im}`."
  @type value :: :opencl_array.value()
  @type nested :: :opencl_array.nested()
  @type operand :: t() | value() | {type(), value()}
  @typedoc "For C by name, where an array by itself is called `x`. For an Elixir kernel in order."
  @type inputs :: t() | [operand()] | keyword(operand()) | %{atom() => operand()}
  @typedoc "An Elixir kernel, or OpenCL C: an expression, or statements with a `return`."
  @type code :: OpenCL.Kernels.t() | :opencl_array.code()
  @typedoc "Your own is an associative expression in `a` and `b`, with the value that changes nothing."
  @type operator :: :sum | :product | :min | :max | {code(), value()}
  @typedoc "See `slice/2`."
  @type cut :: Range.t() | :opencl_array.cut()
  @typedoc "An array has no axes."
  @type start :: integer() | t()
  @typedoc "See `pad/3`."
  @type padding :: :opencl_array.padding()

  @doc "The type of the elements, such as `{:f, 32}`."
  @spec type(t()) :: type()
  defbare type(array), to: :opencl_array

  @doc "A tuple of sizes."
  @spec shape(t()) :: tuple()
  defbare shape(array), to: :opencl_array

  @doc "The number of elements."
  @spec size(t()) :: non_neg_integer()
  defbare size(array), to: :opencl_array

  @doc "The queue that the array's work goes to. It also takes a buffer."
  @spec queue(t() | Buffer.t()) :: Queue.t() | Flow.t()
  defbare queue(array), to: :opencl_array

  @doc "The device of the array's queue. It also takes a buffer."
  @spec device(t() | Buffer.t()) :: Device.t()
  defbare device(array), to: :opencl_array

  @doc """
  An array of nested lists, which give its shape unless the option `:shape` does.

      iex> [[1, 2], [3, 4]] |> Array.from_list(:f32) |> Array.to_list()
      [[1.0, 2.0], [3.0, 4.0]]
  """
  @spec from_list(nested(), type(), keyword()) :: t()
  defbare from_list(list, type, options \\ []), to: :opencl_array

  @doc """
  An array of native-endian, row-major bytes. It is a vector unless the option `:shape` is given.
  """
  @spec from_binary(binary(), type(), keyword()) :: t()
  defbare from_binary(binary, type, options \\ []), to: :opencl_array

  @doc "All of a buffer as an array that shares its memory and queue. Its one option is `:shape`."
  @spec from_buffer(Buffer.t(), type(), keyword()) :: t()
  defbare from_buffer(buffer, type, options \\ []), to: :opencl_array

  @doc "An array of zeros."
  @spec zeros(shape(), type(), keyword()) :: t()
  defbare zeros(shape, type, options \\ []), to: :opencl_array

  @doc """
  An array that is yet to be written. In a flow, reading it first is an error; on a queue it reads
  as zeros.
  """
  @spec empty(shape(), type(), keyword()) :: t()
  defbare empty(shape, type, options \\ []), to: :opencl_array

  @doc "An array with `value` in every element."
  @spec full(shape(), value(), type(), keyword()) :: t()
  defbare full(shape, value, type, options \\ []), to: :opencl_array

  @doc """
  An array of each element's flat index, or with the option `:axis` of its index along that axis.
  """
  @spec iota(shape(), type(), keyword()) :: t()
  defbare iota(shape, type, options \\ []), to: :opencl_array

  @doc "Zeros with the array's type, shape and queue. Each can be given as an option instead."
  @spec like(t(), keyword()) :: t()
  defbare like(array, options \\ []), to: :opencl_array

  @doc """
  Random numbers in `:range`, `{low, high}` without `high`: by default `{0, 1}` for floats, and
  the whole type for integers. The same `:seed`, from 0 to 2^64 - 1, gives the same bits on every
  device; without one, a seed is drawn. They are not fit for cryptography.
  """
  @spec uniform(shape(), type(), keyword()) :: t()
  defbare uniform(shape, type, options \\ []), to: :opencl_array

  @doc """
  Normally distributed floats. Options: `:mean` (0), `:std_dev` (1), and `:seed` as for
  `uniform/3`.
  """
  @spec normal(shape(), type(), keyword()) :: t()
  defbare normal(shape, type, options \\ []), to: :opencl_array

  @doc "Waits for the array, for up to `:timeout` milliseconds, and gives its bytes."
  @spec to_binary(t(), keyword()) :: binary()
  defbare to_binary(array, options \\ []), to: :opencl_array

  @doc "Waits for the array, for up to `:timeout` milliseconds, and gives its elements as nested lists."
  @spec to_list(t(), keyword()) :: nested()
  defbare to_list(array, options \\ []), to: :opencl_array

  @doc "Waits for one element, for up to `:timeout` milliseconds. A negative index counts from the end."
  @spec at(t(), integer() | tuple(), keyword()) :: value()
  defbare at(array, index, options \\ []), to: :opencl_array

  @doc """
  The array on another queue, or on a device's default queue, of any platform. It is a copy,
  unless the array is there already. Between contexts it waits for the array. A flow and the queues
  that it was started from share their arrays without a copy, and leaving a flow waits for it.
  """
  @spec to_device(t(), Flow.where()) :: t()
  defbare to_device(array, where), to: :opencl_array

  @doc """
  The same elements in another shape, of which one size may be `:auto`. It shares the array's
  memory, unless that is a slice with gaps.
  """
  @spec reshape(t(), shape() | :auto) :: t()
  defbare reshape(array, shape), to: :opencl_array

  @doc """
  A part of the array that shares its memory. The first axes each take a range, `:all`, an index,
  which drops the axis, `{start, length}` or `{start, length, step}`. A negative index counts from
  the end, and one outside the array is an error.

  An index or a start may also be an array with no axes. It is then clamped so that the part lies
  inside, and the result is a copy.

      iex> Array.iota({3, 4}, :s32) |> Array.slice([-1, 3..0//-2]) |> Array.to_list()
      [11, 9]
  """
  @spec slice(t(), cut() | [cut()]) :: t()
  defbare slice(array, cuts), to: :opencl_array

  @doc "A copy with the axes reversed, or in the order of the option `:axes`."
  @spec transpose(t(), keyword()) :: t()
  defbare transpose(array, options \\ []), to: :opencl_array

  @doc """
  The array without its axes of size 1, or without those of the option `:axis`. It shares its
  memory.
  """
  @spec squeeze(t(), keyword()) :: t()
  defbare squeeze(array, options \\ []), to: :opencl_array

  @doc "A copy that runs backwards along every axis, or along those of the option `:axis`."
  @spec reverse(t(), keyword()) :: t()
  defbare reverse(array, options \\ []), to: :opencl_array

  @doc "A copy that is repeated to fill a shape, as an operand of `add` would be."
  @spec broadcast(t(), shape(), keyword()) :: t()
  defbare broadcast(array, shape, options \\ []), to: :opencl_array

  @doc """
  Joins arrays along the first axis, or the option `:axis`, in the type in which they meet.

      iex> x = Array.from_list([[1], [2]], :s32)
      iex> Array.to_list(Array.concatenate([x, Array.negate(x)], axis: 1))
      [[1, -1], [2, -2]]
  """
  @spec concatenate([t()], keyword()) :: t()
  defbare concatenate(arrays, options \\ []), to: :opencl_array

  @doc "Joins arrays of one shape along a new axis: the first, or the option `:axis`."
  @spec stack([t()], keyword()) :: t()
  defbare stack(arrays, options \\ []), to: :opencl_array

  @doc """
  Surrounds the array with zeros, or with the option `:value`. Each axis takes `{low, high}`, which
  cut if they are negative, or `{low, high, interior}` to add elements between its own as well.

      iex> [1, 2] |> Array.from_list(:s32) |> Array.pad([{1, 2}], value: 9) |> Array.to_list()
      [9, 1, 2, 9, 9]
  """
  @spec pad(t(), [padding()], keyword()) :: t()
  defbare pad(array, padding, options \\ []), to: :opencl_array

  @doc """
  A copy of the array with `part` in it, from a start along each axis. These are as for `slice/2`.

      iex> part = Array.from_list([7, 8], :s32)
      iex> Array.zeros(4, :s32) |> Array.put_slice([1], part) |> Array.to_list()
      [0, 7, 8, 0]
  """
  @spec put_slice(t(), start() | [start()], t(), keyword()) :: t()
  defbare put_slice(array, starts, part, options \\ []), to: :opencl_array

  @doc "A copy of the array. It is broadcast to the shape of `:into`, if that is given."
  @spec copy(t(), keyword()) :: t()
  defbare copy(array, options \\ []), to: :opencl_array

  @doc """
  A copy in another type. Integers wrap. Floats become integers by dropping the fraction, as far
  as the type reaches, and NaN becomes 0.
  """
  @spec as_type(t(), type(), keyword()) :: t()
  defbare as_type(array, type, options \\ []), to: :opencl_array

  @doc """
  Computes an expression for each element, in one kernel. Options: `:type`; for C, `:with` and
  `:preamble`; and for an Elixir kernel, `:checked`.

      iex> x = Array.from_list([1, 2, 3], :s32)
      iex> Array.to_list(Array.map([a: x, k: 3], "k * a + 1"))
      [4, 7, 10]
  """
  @spec map(inputs(), code(), keyword()) :: t()
  def map(inputs, expression, options \\ []),
    do: Launch.elementwise(:map, inputs, expression, options)

  @doc "`a + b`."
  @spec add(operand(), operand(), keyword()) :: t()
  defbare add(a, b, options \\ []), to: :opencl_array

  @doc "`a - b`."
  @spec subtract(operand(), operand(), keyword()) :: t()
  defbare subtract(a, b, options \\ []), to: :opencl_array

  @doc "`a * b`."
  @spec multiply(operand(), operand(), keyword()) :: t()
  defbare multiply(a, b, options \\ []), to: :opencl_array

  @doc "`a / b`, which for integers is f32."
  @spec divide(operand(), operand(), keyword()) :: t()
  defbare divide(a, b, options \\ []), to: :opencl_array

  @doc "Integer division towards zero. Dividing by zero gives 0."
  @spec quotient(operand(), operand(), keyword()) :: t()
  defbare quotient(a, b, options \\ []), to: :opencl_array

  @doc "The remainder with the sign of `a`. For integers, dividing by zero gives 0."
  @spec remainder(operand(), operand(), keyword()) :: t()
  defbare remainder(a, b, options \\ []), to: :opencl_array

  @doc "`a` to the power of `b`. For integers, a fraction gives 0."
  @spec pow(operand(), operand(), keyword()) :: t()
  defbare pow(a, b, options \\ []), to: :opencl_array

  @doc "The lesser of each pair, or NaN if either is."
  @spec minimum(operand(), operand(), keyword()) :: t()
  defbare minimum(a, b, options \\ []), to: :opencl_array

  @doc "The greater of each pair, or NaN if either is."
  @spec maximum(operand(), operand(), keyword()) :: t()
  defbare maximum(a, b, options \\ []), to: :opencl_array

  @doc "`a == b`, as 1 or 0 in u8."
  @spec equal(operand(), operand(), keyword()) :: t()
  defbare equal(a, b, options \\ []), to: :opencl_array

  @doc "`a != b`, as 1 or 0 in u8."
  @spec not_equal(operand(), operand(), keyword()) :: t()
  defbare not_equal(a, b, options \\ []), to: :opencl_array

  @doc "`a < b`, as 1 or 0 in u8."
  @spec less(operand(), operand(), keyword()) :: t()
  defbare less(a, b, options \\ []), to: :opencl_array

  @doc "`a <= b`, as 1 or 0 in u8."
  @spec less_equal(operand(), operand(), keyword()) :: t()
  defbare less_equal(a, b, options \\ []), to: :opencl_array

  @doc "`a > b`, as 1 or 0 in u8."
  @spec greater(operand(), operand(), keyword()) :: t()
  defbare greater(a, b, options \\ []), to: :opencl_array

  @doc "`a >= b`, as 1 or 0 in u8."
  @spec greater_equal(operand(), operand(), keyword()) :: t()
  defbare greater_equal(a, b, options \\ []), to: :opencl_array

  @doc "`-a`."
  @spec negate(t(), keyword()) :: t()
  defbare negate(a, options \\ []), to: :opencl_array

  @doc "The magnitude of each element."
  @spec abs(t(), keyword()) :: t()
  defbare abs(a, options \\ []), to: :opencl_array

  @doc "-1, 0 or 1. Zeros and NaN stay as they are."
  @spec sign(operand(), keyword()) :: t()
  defbare sign(a, options \\ []), to: :opencl_array

  @doc "e to the power of each element."
  @spec exp(operand(), keyword()) :: t()
  defbare exp(a, options \\ []), to: :opencl_array

  @doc "`exp(a) - 1`, accurate near zero."
  @spec expm1(operand(), keyword()) :: t()
  defbare expm1(a, options \\ []), to: :opencl_array

  @doc "The natural logarithm."
  @spec log(operand(), keyword()) :: t()
  defbare log(a, options \\ []), to: :opencl_array

  @doc "`log(1 + a)`, accurate near zero."
  @spec log1p(operand(), keyword()) :: t()
  defbare log1p(a, options \\ []), to: :opencl_array

  @doc "The logarithm to base 2."
  @spec log2(operand(), keyword()) :: t()
  defbare log2(a, options \\ []), to: :opencl_array

  @doc "The logarithm to base 10."
  @spec log10(operand(), keyword()) :: t()
  defbare log10(a, options \\ []), to: :opencl_array

  @doc "The square root."
  @spec sqrt(operand(), keyword()) :: t()
  defbare sqrt(a, options \\ []), to: :opencl_array

  @doc "`1 / sqrt(a)`."
  @spec rsqrt(operand(), keyword()) :: t()
  defbare rsqrt(a, options \\ []), to: :opencl_array

  @doc "The cube root."
  @spec cbrt(operand(), keyword()) :: t()
  defbare cbrt(a, options \\ []), to: :opencl_array

  @doc "The sine of an angle in radians."
  @spec sin(operand(), keyword()) :: t()
  defbare sin(a, options \\ []), to: :opencl_array

  @doc "The cosine of an angle in radians."
  @spec cos(operand(), keyword()) :: t()
  defbare cos(a, options \\ []), to: :opencl_array

  @doc "The tangent of an angle in radians."
  @spec tan(operand(), keyword()) :: t()
  defbare tan(a, options \\ []), to: :opencl_array

  @doc "The inverse sine."
  @spec asin(operand(), keyword()) :: t()
  defbare asin(a, options \\ []), to: :opencl_array

  @doc "The inverse cosine."
  @spec acos(operand(), keyword()) :: t()
  defbare acos(a, options \\ []), to: :opencl_array

  @doc "The inverse tangent."
  @spec atan(operand(), keyword()) :: t()
  defbare atan(a, options \\ []), to: :opencl_array

  @doc "The angle of the point whose y is `a` and whose x is `b`, from -pi to pi."
  @spec atan2(operand(), operand(), keyword()) :: t()
  defbare atan2(a, b, options \\ []), to: :opencl_array

  @doc "The hyperbolic sine."
  @spec sinh(operand(), keyword()) :: t()
  defbare sinh(a, options \\ []), to: :opencl_array

  @doc "The hyperbolic cosine."
  @spec cosh(operand(), keyword()) :: t()
  defbare cosh(a, options \\ []), to: :opencl_array

  @doc "The hyperbolic tangent."
  @spec tanh(operand(), keyword()) :: t()
  defbare tanh(a, options \\ []), to: :opencl_array

  @doc "The inverse hyperbolic sine."
  @spec asinh(operand(), keyword()) :: t()
  defbare asinh(a, options \\ []), to: :opencl_array

  @doc "The inverse hyperbolic cosine."
  @spec acosh(operand(), keyword()) :: t()
  defbare acosh(a, options \\ []), to: :opencl_array

  @doc "The inverse hyperbolic tangent."
  @spec atanh(operand(), keyword()) :: t()
  defbare atanh(a, options \\ []), to: :opencl_array

  @doc "The error function."
  @spec erf(operand(), keyword()) :: t()
  defbare erf(a, options \\ []), to: :opencl_array

  @doc "`1 - erf(a)`, accurate for large elements."
  @spec erfc(operand(), keyword()) :: t()
  defbare erfc(a, options \\ []), to: :opencl_array

  @doc "`1 / (1 + exp(-a))`."
  @spec sigmoid(operand(), keyword()) :: t()
  defbare sigmoid(a, options \\ []), to: :opencl_array

  @doc "Rounds down, and keeps the type."
  @spec floor(operand(), keyword()) :: t()
  defbare floor(a, options \\ []), to: :opencl_array

  @doc "Rounds up, and keeps the type."
  @spec ceil(operand(), keyword()) :: t()
  defbare ceil(a, options \\ []), to: :opencl_array

  @doc "Rounds to the nearest, with halves away from zero, and keeps the type."
  @spec round(operand(), keyword()) :: t()
  defbare round(a, options \\ []), to: :opencl_array

  @doc "Rounds towards zero, and keeps the type."
  @spec trunc(operand(), keyword()) :: t()
  defbare trunc(a, options \\ []), to: :opencl_array

  @doc "`minimum(maximum(a, low), high)`."
  @spec clip(operand(), operand(), operand(), keyword()) :: t()
  defbare clip(a, low, high, options \\ []), to: :opencl_array

  @doc "Whether neither is zero, as 1 or 0 in u8."
  @spec logical_and(operand(), operand(), keyword()) :: t()
  defbare logical_and(a, b, options \\ []), to: :opencl_array

  @doc "Whether either is not zero, as 1 or 0 in u8."
  @spec logical_or(operand(), operand(), keyword()) :: t()
  defbare logical_or(a, b, options \\ []), to: :opencl_array

  @doc "Whether just one is not zero, as 1 or 0 in u8."
  @spec logical_xor(operand(), operand(), keyword()) :: t()
  defbare logical_xor(a, b, options \\ []), to: :opencl_array

  @doc "Whether it is zero, as 1 or 0 in u8."
  @spec logical_not(operand(), keyword()) :: t()
  defbare logical_not(a, options \\ []), to: :opencl_array

  @doc "The bits that both integers have."
  @spec bitwise_and(operand(), operand(), keyword()) :: t()
  defbare bitwise_and(a, b, options \\ []), to: :opencl_array

  @doc "The bits that either integer has."
  @spec bitwise_or(operand(), operand(), keyword()) :: t()
  defbare bitwise_or(a, b, options \\ []), to: :opencl_array

  @doc "The bits that just one of the integers has."
  @spec bitwise_xor(operand(), operand(), keyword()) :: t()
  defbare bitwise_xor(a, b, options \\ []), to: :opencl_array

  @doc "The integer with every bit flipped."
  @spec bitwise_not(operand(), keyword()) :: t()
  defbare bitwise_not(a, options \\ []), to: :opencl_array

  @doc """
  Shifts `a` left by `b` bits. A negative count shifts right, and a large one shifts everything out.
  """
  @spec left_shift(operand(), operand(), keyword()) :: t()
  defbare left_shift(a, b, options \\ []), to: :opencl_array

  @doc "`left_shift/3` the other way. A signed integer keeps its sign."
  @spec right_shift(operand(), operand(), keyword()) :: t()
  defbare right_shift(a, b, options \\ []), to: :opencl_array

  @doc "How many bits of the integer are set."
  @spec population_count(operand(), keyword()) :: t()
  defbare population_count(a, options \\ []), to: :opencl_array

  @doc "How many bits are above the highest that is set."
  @spec count_leading_zeros(operand(), keyword()) :: t()
  defbare count_leading_zeros(a, options \\ []), to: :opencl_array

  @doc "Whether it, or a part of it, is NaN, as 1 or 0 in u8."
  @spec is_nan(operand(), keyword()) :: t()
  defbare is_nan(a, options \\ []), to: :opencl_array

  @doc "Whether it, or a part of it, is infinite, as 1 or 0 in u8."
  @spec is_infinity(operand(), keyword()) :: t()
  defbare is_infinity(a, options \\ []), to: :opencl_array

  @doc "The complex numbers with the real parts `a` and the imaginary parts `b`."
  @spec complex(operand(), operand(), keyword()) :: t()
  defbare complex(a, b, options \\ []), to: :opencl_array

  @doc "The real part."
  @spec real(operand(), keyword()) :: t()
  defbare real(a, options \\ []), to: :opencl_array

  @doc "The imaginary part, which for a real number is zero."
  @spec imag(operand(), keyword()) :: t()
  defbare imag(a, options \\ []), to: :opencl_array

  @doc "The complex conjugate."
  @spec conjugate(operand(), keyword()) :: t()
  defbare conjugate(a, options \\ []), to: :opencl_array

  @doc "The angle in the complex plane, from -pi to pi."
  @spec phase(operand(), keyword()) :: t()
  defbare phase(a, options \\ []), to: :opencl_array

  @doc "`a` where the mask is not zero, and `b` elsewhere."
  @spec select(t(), operand(), operand(), keyword()) :: t()
  defbare select(mask, a, b, options \\ []), to: :opencl_array

  @doc """
  Combines the elements into a number, which it waits for. With `:axis`, one or a list, it gives an
  array and does not wait, as it does with `:into`. `:keep_axes` leaves the reduced axes in the
  shape, with size 1.

  Other options: `:type`; `:commutative`, which lets your own operator run faster; and for that
  operator `:with` and `:preamble`.

      iex> Array.reduce(Array.from_list([1, 2, 4], :u8), {"a | b", 0})
      7
  """
  @spec reduce(t(), operator(), keyword()) :: value() | t()
  def reduce(array, operator, options \\ []),
    do: Launch.combine(:reduce, array, operator, options)

  @doc "`map/3` and then `reduce/3`, with no array between them."
  @spec map_reduce(inputs(), code(), operator(), keyword()) :: value() | t()
  def map_reduce(inputs, expression, operator, options \\ []),
    do: Launch.map_reduce(inputs, expression, operator, options)

  @doc """
  The sum, in 64 bits for integers. See `reduce/3`.

      iex> x = Array.from_list([[1, 2], [3, 4]], :s32)
      iex> {Array.sum(x), Array.to_list(Array.sum(x, axis: 0))}
      {10, [4, 6]}
  """
  @spec sum(t(), keyword()) :: value() | t()
  defbare sum(array, options \\ []), to: :opencl_array

  @doc "The product, in 64 bits for integers. See `reduce/3`."
  @spec product(t(), keyword()) :: value() | t()
  defbare product(array, options \\ []), to: :opencl_array

  @doc "The least element, or NaN if there is one. See `reduce/3`."
  @spec min(t(), keyword()) :: value() | t()
  defbare min(array, options \\ []), to: :opencl_array

  @doc "The greatest element, or NaN if there is one. See `reduce/3`."
  @spec max(t(), keyword()) :: value() | t()
  defbare max(array, options \\ []), to: :opencl_array

  @doc """
  The flat index of the first element that is `min/2`, or with `:axis` its index along that.
  """
  @spec argmin(t(), keyword()) :: non_neg_integer() | t()
  defbare argmin(array, options \\ []), to: :opencl_array

  @doc """
  The flat index of the first element that is `max/2`, or with `:axis` its index along that.
  """
  @spec argmax(t(), keyword()) :: non_neg_integer() | t()
  defbare argmax(array, options \\ []), to: :opencl_array

  @doc "Whether some element is not zero, as 1 or 0. It takes the axes of `reduce/3`."
  @spec any(t(), keyword()) :: value() | t()
  defbare any(array, options \\ []), to: :opencl_array

  @doc "Whether no element is zero, as 1 or 0. It takes the axes of `reduce/3`."
  @spec all(t(), keyword()) :: value() | t()
  defbare all(array, options \\ []), to: :opencl_array

  @doc """
  The mean, which is f32 for integers and 16-bit floats unless `:type` is given. It takes the axes
  of `reduce/3`.

      iex> x = Array.from_list([[1, 2], [3, 6]], :s32)
      iex> {Array.mean(x), Array.to_list(Array.mean(x, axis: 1, keep_axes: true))}
      {3.0, [[1.5], [4.5]]}
  """
  @spec mean(t(), keyword()) :: value() | t()
  defbare mean(array, options \\ []), to: :opencl_array

  @doc """
  The mean square of the deviations, with the options of `mean/2`. With `:ddof`, it divides by that
  many fewer elements: 1 gives the variance of a sample.
  """
  @spec variance(t(), keyword()) :: value() | t()
  defbare variance(array, options \\ []), to: :opencl_array

  @doc """
  The Euclidean length of the elements, with the options of `mean/2`. With `:order` as 1 it is the
  sum of their magnitudes, and as `:infinity` the largest.
  """
  @spec norm(t(), keyword()) :: value() | t()
  defbare norm(array, options \\ []), to: :opencl_array

  @doc """
  Reduces each window of the array, as pooling does. The window has a size for each axis.

  Options: `:strides` and `:dilations`, an integer or one for each axis; `:padding`, which is
  `:valid` for none, `:same`, or `{low, high}` for each axis; and `:type`. Padding is neutral, and
  counts as zeros in a mean.

      iex> x = Array.from_list([1, 5, 4, 2], :s32)
      iex> Array.to_list(Array.window_reduce(x, {2}, :max, strides: 2))
      [5, 4]
  """
  @spec window_reduce(t(), shape(), operator() | :mean, keyword()) :: t()
  def window_reduce(array, window, operator, options \\ []),
    do: Launch.windows(array, window, operator, options)

  @doc """
  The gradient of `window_reduce/4`, with its windows. `source` has an element for each window,
  which goes to that window's first extreme, or is spread over all of it. What meets in one place is
  added.

      iex> {x, source} = {Array.from_list([1, 5, 4, 2], :s32), Array.from_list([10, 20], :s32)}
      iex> Array.to_list(Array.window_scatter(x, source, {2}, :max, strides: 2))
      [0, 10, 20, 0]
  """
  @spec window_scatter(t(), t(), shape(), :min | :max | :sum | :mean, keyword()) :: t()
  defbare window_scatter(array, source, window, operator, options \\ []), to: :opencl_array

  @doc """
  The sum of the products of two vectors, or with `:axis` of any arrays that broadcast. Complex
  numbers are not conjugated. It also takes `:type`.
  """
  @spec dot(t(), t(), keyword()) :: value() | t()
  defbare dot(a, b, options \\ []), to: :opencl_array

  @doc """
  The product of matrices, or of a matrix and a vector in either order. Axes before the last two are
  a batch, and broadcast. It takes the option `:type`.

  With `:contract` as `{axes_of_a, axes_of_b}` it sums over those instead, and `:batch` pairs axes
  likewise. The result then has the batch's axes, the other axes of `a`, and the other axes of `b`.

      iex> x = Array.from_list([[1, 2], [3, 4]], :s32)
      iex> Array.to_list(Array.matmul(x, x, contract: {[1], [1]}))
      [[5, 11], [11, 25]]
  """
  @spec matmul(t(), t(), keyword()) :: t()
  defbare matmul(a, b, options \\ []), to: :opencl_array

  @doc """
  Slides filters over an array of `{batch, channels, ...}`. The kernel is `{filters, channels /
  groups, ...}` and is not flipped, as in neural networks. The result is `{batch, filters, ...}`.

  Options: `:strides`, `:padding` and `:dilations` as for `window_reduce/4`, for the axes after the
  first two; `:input_dilations`, which spreads the array out for a transposed convolution;
  `:groups`; and `:type`.

      iex> {x, kernel} = {Array.from_list([[[1, 2, 4]]], :f32), Array.from_list([[[-1, 1]]], :f32)}
      iex> Array.to_list(Array.conv(x, kernel))
      [[[1.0, 2.0]]]
  """
  @spec conv(t(), t(), keyword()) :: t()
  defbare conv(array, kernel, options \\ []), to: :opencl_array

  @doc """
  The x for which `matmul(a, x)` is `b`, a vector or a matrix, with any batch axes before those.
  Only the lower triangle of `a` is read. A zero on its diagonal gives infinities or NaN.

  Options: `:lower` as false reads the upper triangle; `:transpose` solves for the transpose of `a`;
  `:left_side` as false solves `matmul(x, a)`.

      iex> a = Array.from_list([[2, 0], [1, 4]], :f32)
      iex> Array.to_list(Array.triangular_solve(a, Array.from_list([4, 6], :f32)))
      [2.0, 1.0]
  """
  @spec triangular_solve(t(), t(), keyword()) :: t()
  defbare triangular_solve(a, b, options \\ []), to: :opencl_array

  @doc """
  Combines each element with all before it.

  Options: `:exclusive` leaves the element itself out; `:segments` is an array of the same shape,
  and the scan starts again wherever that is not zero; `:axis`, which is needed beyond one
  dimension; `:type`; and for your own operator `:with` and `:preamble`.
  """
  @spec scan(t(), operator(), keyword()) :: t()
  def scan(array, operator, options \\ []), do: Launch.combine(:scan, array, operator, options)

  @doc """
  `scan/3` with `:sum`. It keeps the array's type unless `:type` is given.

      iex> x = Array.from_list([1, 2, 3, 4], :s32)
      iex> starts = Array.from_list([0, 0, 1, 0], :u8)
      iex> Array.to_list(Array.cumulative_sum(x, segments: starts))
      [1, 3, 3, 7]
  """
  @spec cumulative_sum(t(), keyword()) :: t()
  defbare cumulative_sum(array, options \\ []), to: :opencl_array

  @doc """
  A vector of the first array's elements for which an expression holds, or a mask is not zero.
  Options: `:with`, `:preamble`.

      iex> Array.iota(6, :s32) |> Array.filter("x % 2 == 1") |> Array.to_list()
      [1, 3, 5]
  """
  @spec filter(inputs(), code() | t(), keyword()) :: t()
  def filter(inputs, predicate, options \\ []),
    do: Launch.elementwise(:filter, inputs, predicate, options)

  @doc "What `filter/3` keeps, and the rest, both in order."
  @spec partition(inputs(), code() | t(), keyword()) :: {t(), t()}
  def partition(inputs, predicate, options \\ []),
    do: Launch.elementwise(:partition, inputs, predicate, options)

  @doc "A vector without the elements that equal the one before. NaNs count as equal."
  @spec dedup(t()) :: t()
  defbare dedup(array), to: :opencl_array

  @doc "A sorted vector of the distinct elements."
  @spec unique(t()) :: t()
  defbare unique(array), to: :opencl_array

  @doc """
  Sorts in the order `:neg_infinity`, negative numbers, -0.0, 0.0, positive numbers, `:infinity`,
  `:nan`. Options: `:direction`, `:asc` or `:desc`; and `:axis`, which is needed beyond one
  dimension.
  """
  @spec sort(t(), keyword()) :: t()
  defbare sort(array, options \\ []), to: :opencl_array

  @doc """
  The indices, in s64, that `sort/2` would take. Equal elements keep their order in both
  directions.
  """
  @spec argsort(t(), keyword()) :: t()
  defbare argsort(array, options \\ []), to: :opencl_array

  @doc """
  Sorts a vector of keys, and with it the first axis of `values`. It is stable. Option:
  `:direction`.
  """
  @spec sort_by_key(t(), t(), keyword()) :: {t(), t()}
  defbare sort_by_key(keys, values, options \\ []), to: :opencl_array

  @doc """
  The `k` largest elements along the last axis, or `:axis`, and their indices in s64. The largest
  comes first, and of equals the earlier; the order is that of `sort/2`. With `:direction` as
  `:asc`, it gives the least.

      iex> {values, indices} = Array.top_k(Array.from_list([3, 9, 4, 9], :s32), 3)
      iex> {Array.to_list(values), Array.to_list(indices)}
      {[9, 9, 4], [1, 3, 2]}
  """
  @spec top_k(t(), non_neg_integer(), keyword()) :: {t(), t()}
  defbare top_k(array, k, options \\ []), to: :opencl_array

  @doc """
  For each of the values, in s64, how many elements of an ascending vector are below it. With
  `:side` as `:right`, equal ones count too.

      iex> sorted = Array.from_list([10, 20, 20, 30], :s32)
      iex> Array.to_list(Array.searchsorted(sorted, Array.from_list([20, 35], :s32)))
      [1, 4]
  """
  @spec searchsorted(t(), t(), keyword()) :: t()
  defbare searchsorted(sorted, values, options \\ []), to: :opencl_array

  @doc """
  The elements at `indices` along the first axis, or the option `:axis`, which the indices' axes
  replace.

  It waits to check the indices. With the option `:out_of_range` as `:skip` it does not wait, and
  an index that is out of range gives zeros.
  """
  @spec gather(t(), t(), keyword()) :: t()
  defbare gather(array, indices, options \\ []), to: :opencl_array

  @doc """
  In each line along `:axis`, the elements at that line's own indices, such as `argsort/2` gives.
  `:out_of_range` is as for `gather/3`.
  """
  @spec take_along_axis(t(), t(), keyword()) :: t()
  defbare take_along_axis(array, indices, options \\ []), to: :opencl_array

  @doc """
  The array with `values` at `indices` of its first axis. Of equal indices the last wins. With the
  option `:operator`, an element is combined with all of its values instead, in their order. `:axis`
  and `:out_of_range` are as for `gather/3`.

      iex> {groups, values} = {Array.from_list([1, 0, 1], :u8), Array.from_list([5, 7, 2], :s32)}
      iex> Array.zeros(2, :s32) |> Array.scatter(groups, values, operator: :sum) |> Array.to_list()
      [7, 7]
  """
  @spec scatter(t(), t(), operand(), keyword()) :: t()
  def scatter(array, indices, values, options \\ []),
    do: Launch.scatter(array, indices, values, options)

  @doc """
  Counts the elements, in u32, into equal bins over `:range`, `{low, high}`, of which the last
  includes `high`. Without a range, each integer is its own bin. Other elements are not counted.

  With `:weights`, an array of the same shape, each bin has the sum of its elements' weights.
  """
  @spec histogram(t(), pos_integer(), keyword()) :: t()
  defbare histogram(array, bins, options \\ []), to: :opencl_array

  @doc """
  The discrete Fourier transform along the last axis, or `:axis`, of any length. It is c128 for f64
  and c128, and otherwise c64. With `:length`, the axis is first cut or padded with zeros to that.

      iex> [1, 2] |> Array.from_list(:f32) |> Array.fft() |> Array.to_list()
      [{3.0, 0.0}, {-1.0, 0.0}]
  """
  @spec fft(t(), keyword()) :: t()
  defbare fft(array, options \\ []), to: :opencl_array

  @doc "The inverse of `fft/2`, with its options. It divides by the length."
  @spec ifft(t(), keyword()) :: t()
  defbare ifft(array, options \\ []), to: :opencl_array

  @doc """
  Gives a function that does what this one does, with its array functions fused into few kernels.
  See docs/graphs.md.

  It takes and returns arrays and numbers, in any tuples, lists and maps. It is traced once for each
  set of types and shapes. Its numbers are arguments of its kernels, and what it captures is
  constant.

      iex> f = Array.jit(fn x, k -> x |> Array.multiply(k) |> Array.add(1) |> Array.maximum(0) end)
      iex> Array.to_list(f.(Array.from_list([-1, 2], :s32), 3))
      [0, 7]
  """
  @spec jit(function()) :: function()
  def jit(function), do: jitted(bare(fn -> :opencl_array.jit(function) end))

  defp jitted(traced),
    do: :opencl_elixir.with_arity(traced, &bare(fn -> apply(traced, &1) end))

  @doc """
  The kernels, the buffers and the C that a function becomes for these arguments. It builds the
  kernels, and runs none. With `:format` as `:dot`, it gives the graph of kernels for Graphviz.
  """
  @spec explain(function(), [term()], keyword()) :: String.t()
  defbare explain(function, arguments, options \\ []), to: :opencl_array

  @doc """
  What `yes` gives if a number, or an array of one element, is not zero, and otherwise what `no`
  gives. Both are traced and must give the same shapes, and only one runs. It waits for the
  condition.

      iex> x = Array.from_list([1, -4], :s32)
      iex> flip = fn x -> Array.branch(Array.less(Array.sum(x), 0), fn -> Array.negate(x) end, fn -> x end) end
      iex> Array.to_list(Array.jit(flip).(x))
      [-1, 4]
  """
  @spec branch(operand() | boolean(), (() -> term()), (() -> term())) :: term()
  defbare branch(condition, yes, no), to: :opencl_array

  @doc """
  Replaces the state with what `body` gives for it, for as long as `condition` gives something other
  than zero. The state is arrays and numbers in any tuples, lists and maps, and keeps its shapes.
  Both functions are traced, and it waits for the condition once in each round.

      iex> large? = fn {x, _} -> Array.greater(Array.max(x), 1) end
      iex> halve = fn {x, count} -> {Array.divide(x, 2), Array.add(count, 1)} end
      iex> {x, count} = Array.while({Array.from_list([2, 8], :f32), 0}, large?, halve)
      iex> {Array.to_list(x), count}
      {[0.25, 1.0], 3}
  """
  @spec while(term(), (term() -> term()), (term() -> term())) :: term()
  defbare while(state, condition, body), to: :opencl_array

  @doc """
  Reads one of NumPy's `.npy` files, of any version, byte order and order of axes. Booleans become
  u8. It takes the option `:device` or `:queue`.
  """
  @spec load(Path.t(), keyword()) :: OpenCL.result(t())
  def load(path, options \\ []), do: result(:opencl_array.load(path, options))
  defbang load(path, options \\ [])

  @doc """
  Waits for the array, and writes it as a `.npy` file. A file that is there is replaced only once
  the new one is whole.
  """
  @spec save(t(), Path.t()) :: OpenCL.result()
  def save(array, path), do: result(:opencl_array.save(array, path))
  defbang save(array, path)

  # Elixir's own error for `array[0]` speaks only of the Access behaviour.
  @doc false
  @spec fetch(t(), term()) :: no_return()
  def fetch(_array, _index) do
    raise OpenCL.Error,
      reason: :invalid_argument,
      message:
        "array[index] works only in a kernel; use OpenCL.Array.at/2 or OpenCL.Array.slice/2"
  end
end
