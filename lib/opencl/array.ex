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

  import Kernel, except: [abs: 1, max: 2, min: 2]
  import OpenCL.Result

  alias OpenCL.{Buffer, Device, Flow, Queue}
  alias OpenCL.Kernels.Launch

  defstruct [:ref, :type, :shape, :queue]

  @type t :: %__MODULE__{ref: term(), type: type(), shape: tuple(), queue: Queue.t() | Flow.t()}
  @typedoc "`:f32` or `{:f, 32}`, and likewise s8 to s64, u8 to u64, f16, f64, c64 and c128."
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

      iex> Array.iota({3, 4}, :s32) |> Array.slice([-1, 3..0//-2]) |> Array.to_list()
      [11, 9]
  """
  @spec slice(t(), cut() | [cut()]) :: t()
  defbare slice(array, cuts), to: :opencl_array

  @doc "A copy with the axes reversed, or in the order of the option `:axes`."
  @spec transpose(t(), keyword()) :: t()
  defbare transpose(array, options \\ []), to: :opencl_array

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

  @doc "`a` where the mask is not zero, and `b` elsewhere."
  @spec select(t(), operand(), operand(), keyword()) :: t()
  defbare select(mask, a, b, options \\ []), to: :opencl_array

  @doc """
  Combines the elements into a number, which it waits for. With `:axis` or `:into` it gives an
  array, and does not wait. Other options: `:type`; `:commutative`, which lets your own operator
  run faster; and for that operator `:with` and `:preamble`.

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

  @doc """
  The sum of the products of two vectors, or with `:axis` of any arrays that broadcast. Complex
  numbers are not conjugated. It also takes `:type`.
  """
  @spec dot(t(), t(), keyword()) :: value() | t()
  defbare dot(a, b, options \\ []), to: :opencl_array

  @doc "The product of matrices, or of a matrix and a vector in either order. Option: `:type`."
  @spec matmul(t(), t(), keyword()) :: t()
  defbare matmul(a, b, options \\ []), to: :opencl_array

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
  The elements, or rows of the first axis, at `indices`.

  It waits to check the indices. With the option `:out_of_range` as `:skip` it does not wait, and
  an index that is out of range gives zeros.
  """
  @spec gather(t(), t(), keyword()) :: t()
  defbare gather(array, indices, options \\ []), to: :opencl_array

  @doc """
  The array with `values` at `indices` of its first axis. Of equal indices the last wins.
  `:out_of_range` is as for `gather/3`.
  """
  @spec scatter(t(), t(), operand(), keyword()) :: t()
  defbare scatter(array, indices, values, options \\ []), to: :opencl_array

  @doc """
  Counts the elements, in u32, into equal bins over `:range`, `{low, high}`, of which the last
  includes `high`. Without a range, each integer is its own bin. Other elements are not counted.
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
end
