defmodule OpenCL.Array do
  @moduledoc """
  Computes on a device with typed, shaped arrays, and no kernel to write.

      iex> x = Array.from_list([3, 1, 2], :s32)
      iex> x |> Array.multiply(10) |> Array.sort() |> Array.to_list()
      [10, 20, 30]

  An array is device memory that knows its type, its shape and its queue. Functions return values,
  and raise `OpenCL.Error`. They enqueue their work on their inputs' queue and return at once,
  unless they give numbers, check indices, or their result's size depends on the data. The first use
  of an operation compiles a kernel; see `OpenCL.warm_up/1`.

  Each call is a trip through memory, so use `jit/1` to fuse a chain of them. The guide
  [Arrays](arrays.md) has the whole of the rules below.

  ## Shapes and types

  Operands broadcast from the last axis, where sizes must be equal or 1. A negative axis counts from
  the end. When types meet, the wider wins, and a float wins over an integer. A bare number keeps
  the array's type if it fits. Where a result may have a fraction, integers give `:f32`.

      iex> column = Array.from_list([[10], [20]], :s32)
      iex> sums = Array.add(column, Array.from_list([0.5, 1.5], :f32))
      iex> {Array.type(sums), Array.to_list(sums)}
      {{:f, 32}, [[10.5, 11.5], [20.5, 21.5]]}

  ## Writing in place

  Functions return new arrays, but most take the option `:into`, an array to write instead. It must
  have the result's type and shape, and may overlap the inputs. `slice/2`, `reshape/2` and
  `squeeze/2` share their array's memory, so writing to one changes the other.

      iex> x = Array.from_list([1, 2, 3], :s32)
      iex> Array.multiply(x, 10, into: x)
      iex> Array.to_list(x)
      [10, 20, 30]
  """

  import Kernel, except: [abs: 1, max: 2, min: 2, floor: 1, ceil: 1, round: 1, trunc: 1]
  import OpenCL.Result

  alias OpenCL.{Buffer, Device, Flow, Queue}
  alias OpenCL.Kernels.Launch

  defstruct [:ref, :type, :shape, :queue]

  @typedoc "An array. Its `:type`, `:shape` and `:queue` can be read and matched."
  @type t :: %__MODULE__{ref: term(), type: type(), shape: tuple(), queue: Queue.t() | Flow.t()}

  @typedoc """
  `:f32` or `{:f, 32}`, and likewise s8 to s64, u8 to u64, f16, bf16, f64, c64 and c128.

  The types f64 and c128 need a device with doubles.
  """
  @type type :: :opencl_array.type()

  @typedoc "The size of each axis, as a tuple or a list. An integer is the length of a vector."
  @type shape :: :opencl_array.shape()

  @typedoc "A number, `:nan`, `:infinity` or `:neg_infinity`. A complex number is `{re, im}`."
  @type value :: :opencl_array.value()

  @typedoc "A value, or lists of values that are nested once for each axis."
  @type nested :: :opencl_array.nested()

  @typedoc "An array, or a number for all elements. `{:f64, 0.1}` states a number's type."
  @type operand :: t() | value() | {type(), value()}

  @typedoc """
  What `t:code/0` computes with: for C by name, and for an Elixir kernel in order.

  In C, an array that is given by itself is called `x`.
  """
  @type inputs :: t() | [operand()] | keyword(operand()) | %{atom() => operand()}

  @typedoc "An Elixir kernel, or OpenCL C: an expression, or statements with a `return`."
  @type code :: OpenCL.Kernels.t() | :opencl_array.code()

  @typedoc """
  How a reduction or a scan combines two values.

  Your own is `{code, neutral}`: an associative expression in `a` and `b`, or a kernel of two
  arguments, with the value that changes nothing.
  """
  @type operator :: :sum | :product | :min | :max | {code(), value()}

  @typedoc "What `slice/2` takes from one axis."
  @type cut :: Range.t() | :opencl_array.cut()

  @typedoc "Where a part begins along an axis: an integer, or an array with no axes."
  @type start :: integer() | t()

  @typedoc "What `pad/3` adds to one axis: `{low, high}` or `{low, high, interior}`."
  @type padding :: :opencl_array.padding()

  # Options that many functions share, as lines of their docs.
  @into "  * `:into` - an array to write in place of a new one"
  @only_into "## Options\n\n#{@into}"
  @place "  * `:device`, `:queue` - where the array lives; by default on the default device"
  @timeout "  * `:timeout` - how many milliseconds to wait; by default `:infinity`"

  @axes """
    * `:axis` - an axis or a list to reduce, which gives an array; by default all, into a number
    * `:keep_axes` - `true` leaves the reduced axes in the shape, with size 1, and gives an array\
  """

  @statistic """
  #{@axes}
    * `:type` - a float or a complex type; by default f32 for integers and 16-bit floats
  #{@into}\
  """

  @windows """
    * `:strides` - the step between windows, or a list with one for each axis; by default 1
    * `:dilations` - the step between a window's elements, likewise; by default 1
    * `:padding` - `:valid`, the default, for none; `:same`; or `{low, high}` for each axis\
  """

  @code """
    * `:with` - more names for your C: numbers, and arrays, which are pointers there
    * `:preamble` - functions and macros for your C
    * `:checked` - only with an Elixir kernel: tests its every index, and waits for it\
  """

  @doc """
  Returns the type of the elements, as a tuple.

  ## Examples

      iex> Array.type(Array.zeros(3, :f32))
      {:f, 32}
  """
  @doc group: "Properties"
  @spec type(t()) :: type()
  defbare type(array), to: :opencl_array

  @doc """
  Returns the size of each axis, as a tuple.

  ## Examples

      iex> Array.shape(Array.from_list([[1, 2, 3], [4, 5, 6]], :s32))
      {2, 3}
  """
  @doc group: "Properties"
  @spec shape(t()) :: tuple()
  defbare shape(array), to: :opencl_array

  @doc """
  Returns the number of elements.

  ## Examples

      iex> Array.size(Array.zeros({2, 3}, :f32))
      6
  """
  @doc group: "Properties"
  @spec size(t()) :: non_neg_integer()
  defbare size(array), to: :opencl_array

  @doc """
  Returns the queue or the flow that the work on an array or a buffer goes to.

  ## Examples

      iex> x = Array.zeros(3, :f32)
      iex> Array.queue(x) == Queue.default(Device.default!())
      true
  """
  @doc group: "Properties"
  @spec queue(t() | Buffer.t()) :: Queue.t() | Flow.t()
  defbare queue(array), to: :opencl_array

  @doc """
  Returns the device that the work on an array or a buffer runs on.

  ## Examples

      iex> Array.device(Array.zeros(3, :f32)) == Device.default!()
      true
  """
  @doc group: "Properties"
  @spec device(t() | Buffer.t()) :: Device.t()
  defbare device(array), to: :opencl_array

  @doc """
  Creates an array from nested lists, or one with no axes from a number.

  ## Options

    * `:shape` - by default that of the lists
  #{@place}

  ## Examples

      iex> [[1, 2], [3, 4]] |> Array.from_list(:f32) |> Array.to_list()
      [[1.0, 2.0], [3.0, 4.0]]

      iex> [1, 2, 3] |> Array.from_list(:s32, shape: {3, 1}) |> Array.to_list()
      [[1], [2], [3]]
  """
  @doc group: "Creating"
  @spec from_list(nested(), type(), keyword()) :: t()
  defbare from_list(list, type, options \\ []), to: :opencl_array

  @doc """
  Creates an array from native-endian, row-major bytes.

  ## Options

    * `:shape` - by default a vector of all the bytes
  #{@place}

  ## Examples

      iex> <<1, 2, 3, 4>> |> Array.from_binary(:u8, shape: {2, 2}) |> Array.to_list()
      [[1, 2], [3, 4]]
  """
  @doc group: "Creating"
  @spec from_binary(binary(), type(), keyword()) :: t()
  defbare from_binary(binary, type, options \\ []), to: :opencl_array

  @doc """
  Views all of an `OpenCL.Buffer` as an array, which shares its memory and its queue.

  ## Options

    * `:shape` - by default a vector

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), <<1, 2, 3>>)
      iex> x = Array.from_buffer(buffer, :u8)
      iex> Buffer.write!(buffer, <<9>>)
      iex> Array.to_list(x)
      [9, 2, 3]
  """
  @doc group: "Creating"
  @spec from_buffer(Buffer.t(), type(), keyword()) :: t()
  defbare from_buffer(buffer, type, options \\ []), to: :opencl_array

  @doc """
  Creates an array of zeros.

  ## Options

  #{@place}

  ## Examples

      iex> Array.to_list(Array.zeros({2, 2}, :s32))
      [[0, 0], [0, 0]]
  """
  @doc group: "Creating"
  @spec zeros(shape(), type(), keyword()) :: t()
  defbare zeros(shape, type, options \\ []), to: :opencl_array

  @doc """
  Creates an array that is yet to be written.

  In an `OpenCL.Flow`, reading it first is the error `:unwritten`. On a queue it reads as zeros.

  ## Options

  #{@place}

  ## Examples

      iex> result = Array.empty(2, :s32)
      iex> Array.multiply(Array.from_list([1, 2], :s32), 10, into: result)
      iex> Array.to_list(result)
      [10, 20]
  """
  @doc group: "Creating"
  @spec empty(shape(), type(), keyword()) :: t()
  defbare empty(shape, type, options \\ []), to: :opencl_array

  @doc """
  Creates an array with `value` in every element.

  ## Options

  #{@place}

  ## Examples

      iex> Array.to_list(Array.full(3, 0.5, :f32))
      [0.5, 0.5, 0.5]
  """
  @doc group: "Creating"
  @spec full(shape(), value(), type(), keyword()) :: t()
  defbare full(shape, value, type, options \\ []), to: :opencl_array

  @doc """
  Creates an array that counts from zero, with each element's index.

  ## Options

    * `:axis` - takes the index along this axis; by default the flat index
  #{@place}

  ## Examples

      iex> Array.to_list(Array.iota({2, 3}, :s32))
      [[0, 1, 2], [3, 4, 5]]

      iex> Array.to_list(Array.iota({2, 3}, :s32, axis: 0))
      [[0, 0, 0], [1, 1, 1]]
  """
  @doc group: "Creating"
  @spec iota(shape(), type(), keyword()) :: t()
  defbare iota(shape, type, options \\ []), to: :opencl_array

  @doc """
  Creates zeros with the type, the shape and the queue of another array.

  ## Options

    * `:type`, `:shape` - to use in place of the array's
    * `:device`, `:queue` - where the new array lives; by default on the array's queue

  ## Examples

      iex> [7, 8] |> Array.from_list(:s32) |> Array.like(type: :f32) |> Array.to_list()
      [0.0, 0.0]
  """
  @doc group: "Creating"
  @spec like(t(), keyword()) :: t()
  defbare like(array, options \\ []), to: :opencl_array

  @doc """
  Creates an array of random numbers that are spread evenly over a range.

  They are not fit for cryptography.

  ## Options

    * `:range` - `{low, high}`, without `high`; by default `{0, 1}` for floats, and the whole type
      for integers
    * `:seed` - from 0 to 2^64 - 1. The same seed gives the same bits on every device; by default
      one is drawn
  #{@place}

  ## Examples

      iex> roll = fn -> Array.to_list(Array.uniform(100, :s32, range: {1, 7}, seed: 42)) end
      iex> roll.() |> Enum.uniq() |> Enum.sort()
      [1, 2, 3, 4, 5, 6]
      iex> roll.() == roll.()
      true
  """
  @doc group: "Creating"
  @spec uniform(shape(), type(), keyword()) :: t()
  defbare uniform(shape, type, options \\ []), to: :opencl_array

  @doc """
  Creates an array of normally distributed random floats.

  ## Options

    * `:mean` - by default 0
    * `:std_dev` - the standard deviation; by default 1
    * `:seed` - as for `uniform/3`
  #{@place}

  ## Examples

      iex> heights = Array.normal(10_000, :f32, mean: 170, std_dev: 5, seed: 1)
      iex> round(Array.mean(heights))
      170
  """
  @doc group: "Creating"
  @spec normal(shape(), type(), keyword()) :: t()
  defbare normal(shape, type, options \\ []), to: :opencl_array

  @doc """
  Waits for the array, and returns its native-endian, row-major bytes.

  ## Options

  #{@timeout}

  ## Examples

      iex> [[1, 2], [3, 4]] |> Array.from_list(:u8) |> Array.to_binary()
      <<1, 2, 3, 4>>
  """
  @doc group: "Reading, moving and files"
  @spec to_binary(t(), keyword()) :: binary()
  defbare to_binary(array, options \\ []), to: :opencl_array

  @doc """
  Waits for the array, and returns its elements as nested lists.

  An array with no axes gives its one value.

  ## Options

  #{@timeout}

  ## Examples

      iex> [[1, :nan], [0.5, :infinity]] |> Array.from_list(:f32) |> Array.to_list()
      [[1.0, :nan], [0.5, :infinity]]
  """
  @doc group: "Reading, moving and files"
  @spec to_list(t(), keyword()) :: nested()
  defbare to_list(array, options \\ []), to: :opencl_array

  @doc """
  Waits for one element, and returns it.

  The index is an integer for a vector, and otherwise a tuple. A negative one counts from the end.

  ## Options

  #{@timeout}

  ## Examples

      iex> Array.at(Array.from_list([[1, 2], [3, 4]], :s32), {-1, 0})
      3
  """
  @doc group: "Reading, moving and files"
  @spec at(t(), integer() | tuple(), keyword()) :: value()
  defbare at(array, index, options \\ []), to: :opencl_array

  @doc """
  Moves an array to another queue or flow, or to a device's default queue, of any platform.

  The result is a copy, unless the array is there already. Between contexts it waits for the array.
  A flow and the queues that it was started from share their arrays without a copy, and leaving a
  flow waits for it.

  ## Examples

      iex> other = Queue.new!(Context.new!(Device.default!()))
      iex> x = [1, 2] |> Array.from_list(:s32) |> Array.to_device(other)
      iex> {Array.queue(x) == other, Array.to_list(x)}
      {true, [1, 2]}
  """
  @doc group: "Reading, moving and files"
  @spec to_device(t(), Flow.where()) :: t()
  defbare to_device(array, where), to: :opencl_array

  @doc """
  Gives the same elements another shape, of which one size may be `:auto`.

  The result shares the array's memory, unless that is a slice with gaps.

  ## Examples

      iex> Array.iota(6, :s32) |> Array.reshape({2, :auto}) |> Array.to_list()
      [[0, 1, 2], [3, 4, 5]]
  """
  @doc group: "Rearranging"
  @spec reshape(t(), shape() | :auto) :: t()
  defbare reshape(array, shape), to: :opencl_array

  @doc """
  Takes a part of the array, which shares its memory.

  The first axes each take a cut, and the others are whole:

  | Cut | Takes |
  |---|---|
  | a range, such as `1..3` or `3..0//-1` | those indices |
  | `:all` | the whole axis |
  | an index | that one, and drops the axis |
  | `{start, length}`, `{start, length, step}` | `length` indices from `start` |

  A negative index counts from the end, and one outside the array is an error. An index or a start
  may also be an array with no axes. It is then clamped so that the part lies inside, and the result
  is a copy.

  ## Examples

      iex> x = Array.iota({3, 4}, :s32)
      iex> Array.to_list(Array.slice(x, 1))
      [4, 5, 6, 7]
      iex> Array.to_list(Array.slice(x, [:all, {1, 2}]))
      [[1, 2], [5, 6], [9, 10]]
      iex> Array.to_list(Array.slice(x, [-1, 3..0//-2]))
      [11, 9]
  """
  @doc group: "Rearranging"
  @spec slice(t(), cut() | [cut()]) :: t()
  defbare slice(array, cuts), to: :opencl_array

  @doc """
  Copies the array with its axes in another order.

  ## Options

    * `:axes` - a list of every axis in the new order; by default they are reversed
  #{@into}

  ## Examples

      iex> [[1, 2, 3], [4, 5, 6]] |> Array.from_list(:s32) |> Array.transpose() |> Array.to_list()
      [[1, 4], [2, 5], [3, 6]]
  """
  @doc group: "Rearranging"
  @spec transpose(t(), keyword()) :: t()
  defbare transpose(array, options \\ []), to: :opencl_array

  @doc """
  Drops axes of size 1, and shares the array's memory.

  ## Options

    * `:axis` - the axis to drop, or a list; by default all of size 1

  ## Examples

      iex> x = Array.zeros({1, 3, 1}, :f32)
      iex> {Array.shape(Array.squeeze(x)), Array.shape(Array.squeeze(x, axis: 0))}
      {{3}, {3, 1}}
  """
  @doc group: "Rearranging"
  @spec squeeze(t(), keyword()) :: t()
  defbare squeeze(array, options \\ []), to: :opencl_array

  @doc """
  Copies the array so that it runs backwards.

  ## Options

    * `:axis` - the axis to reverse, or a list; by default all
  #{@into}

  ## Examples

      iex> [[1, 2], [3, 4]] |> Array.from_list(:s32) |> Array.reverse(axis: 1) |> Array.to_list()
      [[2, 1], [4, 3]]
  """
  @doc group: "Rearranging"
  @spec reverse(t(), keyword()) :: t()
  defbare reverse(array, options \\ []), to: :opencl_array

  @doc """
  Copies the array as often as it takes to fill a shape, as an operand of `add/3` is repeated.

  #{@only_into}

  ## Examples

      iex> [1, 2] |> Array.from_list(:s32) |> Array.broadcast({2, 2}) |> Array.to_list()
      [[1, 2], [1, 2]]
  """
  @doc group: "Rearranging"
  @spec broadcast(t(), shape(), keyword()) :: t()
  defbare broadcast(array, shape, options \\ []), to: :opencl_array

  @doc """
  Joins arrays along an axis that they have, in the type in which they meet.

  ## Options

    * `:axis` - by default the first
  #{@into}

  ## Examples

      iex> {a, b} = {Array.from_list([[1], [2]], :s32), Array.from_list([[3], [4]], :s32)}
      iex> Array.to_list(Array.concatenate([a, b], axis: 1))
      [[1, 3], [2, 4]]
  """
  @doc group: "Rearranging"
  @spec concatenate([t()], keyword()) :: t()
  defbare concatenate(arrays, options \\ []), to: :opencl_array

  @doc """
  Joins arrays of one shape along a new axis.

  ## Options

    * `:axis` - the place of the new axis; by default the first
  #{@into}

  ## Examples

      iex> {a, b} = {Array.from_list([1, 2], :s32), Array.from_list([3, 4], :s32)}
      iex> Array.to_list(Array.stack([a, b]))
      [[1, 2], [3, 4]]
  """
  @doc group: "Rearranging"
  @spec stack([t()], keyword()) :: t()
  defbare stack(arrays, options \\ []), to: :opencl_array

  @doc """
  Surrounds the array with a value.

  Each axis takes `{low, high}`, which cut if they are negative, or `{low, high, interior}` to add
  elements between its own as well.

  ## Options

    * `:value` - a number, or an array with no axes; by default 0
  #{@into}

  ## Examples

      iex> [1, 2] |> Array.from_list(:s32) |> Array.pad([{1, 2}], value: 9) |> Array.to_list()
      [9, 1, 2, 9, 9]
  """
  @doc group: "Rearranging"
  @spec pad(t(), [padding()], keyword()) :: t()
  defbare pad(array, padding, options \\ []), to: :opencl_array

  @doc """
  Copies the array with `part` put into it, from a start along each axis.

  The starts are as for `slice/2`.

  #{@only_into}

  ## Examples

      iex> part = Array.from_list([7, 8], :s32)
      iex> Array.zeros(4, :s32) |> Array.put_slice([1], part) |> Array.to_list()
      [0, 7, 8, 0]
  """
  @doc group: "Rearranging"
  @spec put_slice(t(), start() | [start()], t(), keyword()) :: t()
  defbare put_slice(array, starts, part, options \\ []), to: :opencl_array

  @doc """
  Copies the array into memory of its own, or into another array.

  ## Options

    * `:into` - an array to write, to whose shape the input is broadcast

  ## Examples

      iex> x = Array.zeros({2, 2}, :s32)
      iex> Array.copy(Array.from_list([7, 8], :s32), into: Array.slice(x, 1))
      iex> Array.to_list(x)
      [[0, 0], [7, 8]]
  """
  @doc group: "Rearranging"
  @spec copy(t(), keyword()) :: t()
  defbare copy(array, options \\ []), to: :opencl_array

  @doc """
  Converts each element to another type.

  Integers wrap. Floats become integers by dropping the fraction, as far as the type reaches, and
  NaN becomes 0.

  #{@only_into}

  ## Examples

      iex> [1.9, 300, :nan] |> Array.from_list(:f32) |> Array.as_type(:u8) |> Array.to_list()
      [1, 255, 0]
  """
  @doc group: "Rearranging"
  @spec as_type(t(), type(), keyword()) :: t()
  defbare as_type(array, type, options \\ []), to: :opencl_array

  @doc """
  Computes an expression of your own for each element, in one kernel.

  The expression is OpenCL C, which names its inputs and has the flat index as `i`, or a kernel from
  `OpenCL.Kernels.kernel/1`, which takes them in order. The inputs broadcast. See
  [Your own C](arrays.md#your-own-c).

  ## Options

    * `:type` - of the result; by default that of `:into`, or else for C the type in which the
      inputs meet, and for a kernel [what it computes](kernels.md#anonymous-functions)
  #{@code}
  #{@into}

  ## Examples

      iex> x = Array.from_list([1, 2, 3], :s32)
      iex> Array.to_list(Array.map([a: x, k: 3], "k * a + 1"))
      [4, 7, 10]

      iex> import OpenCL.Kernels
      iex> x = Array.from_list([1, 2, 3], :s32)
      iex> Array.to_list(Array.map([x, 3], kernel(fn a, k -> k * a + 1 end)))
      [4, 7, 10]
  """
  @doc group: "Arithmetic"
  @spec map(inputs(), code(), keyword()) :: t()
  def map(inputs, expression, options \\ []),
    do: Launch.elementwise(:map, inputs, expression, options)

  @doc """
  Adds `a` and `b`, element by element.

  Integers wrap.

  #{@only_into}

  ## Examples

      iex> {a, b} = {Array.from_list([1, 2], :s32), Array.from_list([10, 20], :s32)}
      iex> Array.to_list(Array.add(a, b))
      [11, 22]
  """
  @doc group: "Arithmetic"
  @spec add(operand(), operand(), keyword()) :: t()
  defbare add(a, b, options \\ []), to: :opencl_array

  @doc """
  Subtracts `b` from `a`, element by element.

  #{@only_into}

  ## Examples

      iex> [5, 7] |> Array.from_list(:s32) |> Array.subtract(1) |> Array.to_list()
      [4, 6]
  """
  @doc group: "Arithmetic"
  @spec subtract(operand(), operand(), keyword()) :: t()
  defbare subtract(a, b, options \\ []), to: :opencl_array

  @doc """
  Multiplies `a` and `b`, element by element.

  For the product of matrices, use `matmul/3`.

  #{@only_into}

  ## Examples

      iex> [1, 2] |> Array.from_list(:s32) |> Array.multiply(10) |> Array.to_list()
      [10, 20]
  """
  @doc group: "Arithmetic"
  @spec multiply(operand(), operand(), keyword()) :: t()
  defbare multiply(a, b, options \\ []), to: :opencl_array

  @doc """
  Divides `a` by `b`, element by element.

  Integers give f32. To keep them integers, use `quotient/3`.

  #{@only_into}

  ## Examples

      iex> [1, 6] |> Array.from_list(:s32) |> Array.divide(4) |> Array.to_list()
      [0.25, 1.5]
  """
  @doc group: "Arithmetic"
  @spec divide(operand(), operand(), keyword()) :: t()
  defbare divide(a, b, options \\ []), to: :opencl_array

  @doc """
  Divides the integers of `a` by those of `b`, rounding towards zero.

  Dividing by zero gives 0.

  #{@only_into}

  ## Examples

      iex> [7, -7] |> Array.from_list(:s32) |> Array.quotient(2) |> Array.to_list()
      [3, -3]
  """
  @doc group: "Arithmetic"
  @spec quotient(operand(), operand(), keyword()) :: t()
  defbare quotient(a, b, options \\ []), to: :opencl_array

  @doc """
  Computes the remainder of dividing `a` by `b`, which has the sign of `a`.

  For integers, dividing by zero gives 0.

  #{@only_into}

  ## Examples

      iex> [7, -7] |> Array.from_list(:s32) |> Array.remainder(3) |> Array.to_list()
      [1, -1]
  """
  @doc group: "Arithmetic"
  @spec remainder(operand(), operand(), keyword()) :: t()
  defbare remainder(a, b, options \\ []), to: :opencl_array

  @doc """
  Raises `a` to the power of `b`, element by element.

  For integers, a result that would be a fraction is 0.

  #{@only_into}

  ## Examples

      iex> {a, b} = {Array.from_list([2, 3], :s32), Array.from_list([10, -1], :s32)}
      iex> Array.to_list(Array.pow(a, b))
      [1024, 0]
  """
  @doc group: "Arithmetic"
  @spec pow(operand(), operand(), keyword()) :: t()
  defbare pow(a, b, options \\ []), to: :opencl_array

  @doc """
  Takes the lesser of each pair of elements, or NaN if either is.

  #{@only_into}

  ## Examples

      iex> [1, 5] |> Array.from_list(:s32) |> Array.minimum(3) |> Array.to_list()
      [1, 3]
  """
  @doc group: "Arithmetic"
  @spec minimum(operand(), operand(), keyword()) :: t()
  defbare minimum(a, b, options \\ []), to: :opencl_array

  @doc """
  Takes the greater of each pair of elements, or NaN if either is.

  #{@only_into}

  ## Examples

      iex> [-2, 5] |> Array.from_list(:s32) |> Array.maximum(0) |> Array.to_list()
      [0, 5]
  """
  @doc group: "Arithmetic"
  @spec maximum(operand(), operand(), keyword()) :: t()
  defbare maximum(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` equals `b`, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, 2, 3] |> Array.from_list(:s32) |> Array.equal(2) |> Array.to_list()
      [0, 1, 0]
  """
  @doc group: "Comparisons and logic"
  @spec equal(operand(), operand(), keyword()) :: t()
  defbare equal(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` differs from `b`, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, 2, 3] |> Array.from_list(:s32) |> Array.not_equal(2) |> Array.to_list()
      [1, 0, 1]
  """
  @doc group: "Comparisons and logic"
  @spec not_equal(operand(), operand(), keyword()) :: t()
  defbare not_equal(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` is less than `b`, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, 2, 3] |> Array.from_list(:s32) |> Array.less(2) |> Array.to_list()
      [1, 0, 0]
  """
  @doc group: "Comparisons and logic"
  @spec less(operand(), operand(), keyword()) :: t()
  defbare less(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` is at most `b`, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, 2, 3] |> Array.from_list(:s32) |> Array.less_equal(2) |> Array.to_list()
      [1, 1, 0]
  """
  @doc group: "Comparisons and logic"
  @spec less_equal(operand(), operand(), keyword()) :: t()
  defbare less_equal(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` is greater than `b`, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, 2, 3] |> Array.from_list(:s32) |> Array.greater(2) |> Array.to_list()
      [0, 0, 1]
  """
  @doc group: "Comparisons and logic"
  @spec greater(operand(), operand(), keyword()) :: t()
  defbare greater(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` is at least `b`, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, 2, 3] |> Array.from_list(:s32) |> Array.greater_equal(2) |> Array.to_list()
      [0, 1, 1]
  """
  @doc group: "Comparisons and logic"
  @spec greater_equal(operand(), operand(), keyword()) :: t()
  defbare greater_equal(a, b, options \\ []), to: :opencl_array

  @doc """
  Changes the sign of each element.

  #{@only_into}

  ## Examples

      iex> [1, -2] |> Array.from_list(:s32) |> Array.negate() |> Array.to_list()
      [-1, 2]
  """
  @doc group: "Arithmetic"
  @spec negate(t(), keyword()) :: t()
  defbare negate(a, options \\ []), to: :opencl_array

  @doc """
  Computes the magnitude of each element, which for a complex number is real.

  #{@only_into}

  ## Examples

      iex> [1, -2] |> Array.from_list(:s32) |> Array.abs() |> Array.to_list()
      [1, 2]
  """
  @doc group: "Arithmetic"
  @spec abs(t(), keyword()) :: t()
  defbare abs(a, options \\ []), to: :opencl_array

  @doc """
  Computes the sign of each element, as -1, 0 or 1.

  Zeros and NaN stay as they are.

  #{@only_into}

  ## Examples

      iex> [-5, 0, 3] |> Array.from_list(:s32) |> Array.sign() |> Array.to_list()
      [-1, 0, 1]
  """
  @doc group: "Arithmetic"
  @spec sign(operand(), keyword()) :: t()
  defbare sign(a, options \\ []), to: :opencl_array

  @doc """
  Raises e to the power of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.exp(x)), do: Float.round(y, 3)
      [1.0, 2.718]
  """
  @doc group: "Mathematical functions"
  @spec exp(operand(), keyword()) :: t()
  defbare exp(a, options \\ []), to: :opencl_array

  @doc """
  Computes `exp(a) - 1` for each element, accurately near zero.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.expm1(x)), do: Float.round(y, 3)
      [0.0, 1.718]
  """
  @doc group: "Mathematical functions"
  @spec expm1(operand(), keyword()) :: t()
  defbare expm1(a, options \\ []), to: :opencl_array

  @doc """
  Computes the natural logarithm of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([2, 100], :f32)
      iex> for y <- Array.to_list(Array.log(x)), do: Float.round(y, 3)
      [0.693, 4.605]
  """
  @doc group: "Mathematical functions"
  @spec log(operand(), keyword()) :: t()
  defbare log(a, options \\ []), to: :opencl_array

  @doc """
  Computes `log(1 + a)` for each element, accurately near zero.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.log1p(x)), do: Float.round(y, 3)
      [0.0, 0.693]
  """
  @doc group: "Mathematical functions"
  @spec log1p(operand(), keyword()) :: t()
  defbare log1p(a, options \\ []), to: :opencl_array

  @doc """
  Computes the logarithm to base 2 of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0.5, 8], :f32)
      iex> for y <- Array.to_list(Array.log2(x)), do: Float.round(y, 3)
      [-1.0, 3.0]
  """
  @doc group: "Mathematical functions"
  @spec log2(operand(), keyword()) :: t()
  defbare log2(a, options \\ []), to: :opencl_array

  @doc """
  Computes the logarithm to base 10 of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([10, 1000], :f32)
      iex> for y <- Array.to_list(Array.log10(x)), do: Float.round(y, 3)
      [1.0, 3.0]
  """
  @doc group: "Mathematical functions"
  @spec log10(operand(), keyword()) :: t()
  defbare log10(a, options \\ []), to: :opencl_array

  @doc """
  Computes the square root of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([2, 9], :f32)
      iex> for y <- Array.to_list(Array.sqrt(x)), do: Float.round(y, 3)
      [1.414, 3.0]
  """
  @doc group: "Mathematical functions"
  @spec sqrt(operand(), keyword()) :: t()
  defbare sqrt(a, options \\ []), to: :opencl_array

  @doc """
  Computes `1 / sqrt(a)` for each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([4, 100], :f32)
      iex> for y <- Array.to_list(Array.rsqrt(x)), do: Float.round(y, 3)
      [0.5, 0.1]
  """
  @doc group: "Mathematical functions"
  @spec rsqrt(operand(), keyword()) :: t()
  defbare rsqrt(a, options \\ []), to: :opencl_array

  @doc """
  Computes the cube root of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([-8, 27], :f32)
      iex> for y <- Array.to_list(Array.cbrt(x)), do: Float.round(y, 3)
      [-2.0, 3.0]
  """
  @doc group: "Mathematical functions"
  @spec cbrt(operand(), keyword()) :: t()
  defbare cbrt(a, options \\ []), to: :opencl_array

  @doc """
  Computes the sine of each element, an angle in radians.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, :math.pi() / 4], :f32)
      iex> for y <- Array.to_list(Array.sin(x)), do: Float.round(y, 3)
      [0.0, 0.707]
  """
  @doc group: "Mathematical functions"
  @spec sin(operand(), keyword()) :: t()
  defbare sin(a, options \\ []), to: :opencl_array

  @doc """
  Computes the cosine of each element, an angle in radians.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, :math.pi() / 4], :f32)
      iex> for y <- Array.to_list(Array.cos(x)), do: Float.round(y, 3)
      [1.0, 0.707]
  """
  @doc group: "Mathematical functions"
  @spec cos(operand(), keyword()) :: t()
  defbare cos(a, options \\ []), to: :opencl_array

  @doc """
  Computes the tangent of each element, an angle in radians.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, :math.pi() / 4], :f32)
      iex> for y <- Array.to_list(Array.tan(x)), do: Float.round(y, 3)
      [0.0, 1.0]
  """
  @doc group: "Mathematical functions"
  @spec tan(operand(), keyword()) :: t()
  defbare tan(a, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse sine of each element, in radians.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 0.5], :f32)
      iex> for y <- Array.to_list(Array.asin(x)), do: Float.round(y, 3)
      [0.0, 0.524]
  """
  @doc group: "Mathematical functions"
  @spec asin(operand(), keyword()) :: t()
  defbare asin(a, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse cosine of each element, in radians.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 0.5], :f32)
      iex> for y <- Array.to_list(Array.acos(x)), do: Float.round(y, 3)
      [1.571, 1.047]
  """
  @doc group: "Mathematical functions"
  @spec acos(operand(), keyword()) :: t()
  defbare acos(a, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse tangent of each element, in radians.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 0.5], :f32)
      iex> for y <- Array.to_list(Array.atan(x)), do: Float.round(y, 3)
      [0.0, 0.464]
  """
  @doc group: "Mathematical functions"
  @spec atan(operand(), keyword()) :: t()
  defbare atan(a, options \\ []), to: :opencl_array

  @doc """
  Computes the angle of each point whose y is `a` and whose x is `b`, from -pi to pi.

  #{@only_into}

  ## Examples

      iex> {y, x} = {Array.from_list([1, 1], :f32), Array.from_list([1, -1], :f32)}
      iex> for angle <- Array.to_list(Array.atan2(y, x)), do: Float.round(angle, 3)
      [0.785, 2.356]
  """
  @doc group: "Mathematical functions"
  @spec atan2(operand(), operand(), keyword()) :: t()
  defbare atan2(a, b, options \\ []), to: :opencl_array

  @doc """
  Computes the hyperbolic sine of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.sinh(x)), do: Float.round(y, 3)
      [0.0, 1.175]
  """
  @doc group: "Mathematical functions"
  @spec sinh(operand(), keyword()) :: t()
  defbare sinh(a, options \\ []), to: :opencl_array

  @doc """
  Computes the hyperbolic cosine of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.cosh(x)), do: Float.round(y, 3)
      [1.0, 1.543]
  """
  @doc group: "Mathematical functions"
  @spec cosh(operand(), keyword()) :: t()
  defbare cosh(a, options \\ []), to: :opencl_array

  @doc """
  Computes the hyperbolic tangent of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.tanh(x)), do: Float.round(y, 3)
      [0.0, 0.762]
  """
  @doc group: "Mathematical functions"
  @spec tanh(operand(), keyword()) :: t()
  defbare tanh(a, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse hyperbolic sine of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.asinh(x)), do: Float.round(y, 3)
      [0.0, 0.881]
  """
  @doc group: "Mathematical functions"
  @spec asinh(operand(), keyword()) :: t()
  defbare asinh(a, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse hyperbolic cosine of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([2, 3], :f32)
      iex> for y <- Array.to_list(Array.acosh(x)), do: Float.round(y, 3)
      [1.317, 1.763]
  """
  @doc group: "Mathematical functions"
  @spec acosh(operand(), keyword()) :: t()
  defbare acosh(a, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse hyperbolic tangent of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 0.5], :f32)
      iex> for y <- Array.to_list(Array.atanh(x)), do: Float.round(y, 3)
      [0.0, 0.549]
  """
  @doc group: "Mathematical functions"
  @spec atanh(operand(), keyword()) :: t()
  defbare atanh(a, options \\ []), to: :opencl_array

  @doc """
  Computes the error function of each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.erf(x)), do: Float.round(y, 3)
      [0.0, 0.843]
  """
  @doc group: "Mathematical functions"
  @spec erf(operand(), keyword()) :: t()
  defbare erf(a, options \\ []), to: :opencl_array

  @doc """
  Computes `1 - erf(a)` for each element, accurately for large ones.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 1], :f32)
      iex> for y <- Array.to_list(Array.erfc(x)), do: Float.round(y, 3)
      [1.0, 0.157]
  """
  @doc group: "Mathematical functions"
  @spec erfc(operand(), keyword()) :: t()
  defbare erfc(a, options \\ []), to: :opencl_array

  @doc """
  Computes the logistic function, `1 / (1 + exp(-a))`, for each element.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([0, 2], :f32)
      iex> for y <- Array.to_list(Array.sigmoid(x)), do: Float.round(y, 3)
      [0.5, 0.881]
  """
  @doc group: "Mathematical functions"
  @spec sigmoid(operand(), keyword()) :: t()
  defbare sigmoid(a, options \\ []), to: :opencl_array

  @doc """
  Rounds each element down, and keeps the type.

  #{@only_into}

  ## Examples

      iex> [-1.5, 2.5] |> Array.from_list(:f32) |> Array.floor() |> Array.to_list()
      [-2.0, 2.0]
  """
  @doc group: "Arithmetic"
  @spec floor(operand(), keyword()) :: t()
  defbare floor(a, options \\ []), to: :opencl_array

  @doc """
  Rounds each element up, and keeps the type.

  #{@only_into}

  ## Examples

      iex> [-1.5, 2.5] |> Array.from_list(:f32) |> Array.ceil() |> Array.to_list()
      [-1.0, 3.0]
  """
  @doc group: "Arithmetic"
  @spec ceil(operand(), keyword()) :: t()
  defbare ceil(a, options \\ []), to: :opencl_array

  @doc """
  Rounds each element to the nearest whole number, with halves away from zero, and keeps the type.

  #{@only_into}

  ## Examples

      iex> [-1.5, 2.5] |> Array.from_list(:f32) |> Array.round() |> Array.to_list()
      [-2.0, 3.0]
  """
  @doc group: "Arithmetic"
  @spec round(operand(), keyword()) :: t()
  defbare round(a, options \\ []), to: :opencl_array

  @doc """
  Rounds each element towards zero, and keeps the type.

  #{@only_into}

  ## Examples

      iex> [-1.5, 2.5] |> Array.from_list(:f32) |> Array.trunc() |> Array.to_list()
      [-1.0, 2.0]
  """
  @doc group: "Arithmetic"
  @spec trunc(operand(), keyword()) :: t()
  defbare trunc(a, options \\ []), to: :opencl_array

  @doc """
  Limits each element to the range from `low` to `high`, as `minimum(maximum(a, low), high)`.

  #{@only_into}

  ## Examples

      iex> [-5, 3, 20] |> Array.from_list(:s32) |> Array.clip(0, 10) |> Array.to_list()
      [0, 3, 10]
  """
  @doc group: "Arithmetic"
  @spec clip(operand(), operand(), operand(), keyword()) :: t()
  defbare clip(a, low, high, options \\ []), to: :opencl_array

  @doc """
  Tests where neither `a` nor `b` is zero, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> {a, b} = {Array.from_list([0, 0, 5], :s32), Array.from_list([0, 7, 7], :s32)}
      iex> Array.to_list(Array.logical_and(a, b))
      [0, 0, 1]
  """
  @doc group: "Comparisons and logic"
  @spec logical_and(operand(), operand(), keyword()) :: t()
  defbare logical_and(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where `a` or `b` is not zero, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> {a, b} = {Array.from_list([0, 0, 5], :s32), Array.from_list([0, 7, 7], :s32)}
      iex> Array.to_list(Array.logical_or(a, b))
      [0, 1, 1]
  """
  @doc group: "Comparisons and logic"
  @spec logical_or(operand(), operand(), keyword()) :: t()
  defbare logical_or(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests where just one of `a` and `b` is not zero, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> {a, b} = {Array.from_list([0, 0, 5], :s32), Array.from_list([0, 7, 7], :s32)}
      iex> Array.to_list(Array.logical_xor(a, b))
      [0, 1, 0]
  """
  @doc group: "Comparisons and logic"
  @spec logical_xor(operand(), operand(), keyword()) :: t()
  defbare logical_xor(a, b, options \\ []), to: :opencl_array

  @doc """
  Tests which elements are zero, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [0, 5] |> Array.from_list(:s32) |> Array.logical_not() |> Array.to_list()
      [1, 0]
  """
  @doc group: "Comparisons and logic"
  @spec logical_not(operand(), keyword()) :: t()
  defbare logical_not(a, options \\ []), to: :opencl_array

  @doc """
  Keeps the bits that both integers have.

  #{@only_into}

  ## Examples

      iex> [0b1100] |> Array.from_list(:s32) |> Array.bitwise_and(0b1010) |> Array.to_list()
      [0b1000]
  """
  @doc group: "Bits"
  @spec bitwise_and(operand(), operand(), keyword()) :: t()
  defbare bitwise_and(a, b, options \\ []), to: :opencl_array

  @doc """
  Keeps the bits that either integer has.

  #{@only_into}

  ## Examples

      iex> [0b1100] |> Array.from_list(:s32) |> Array.bitwise_or(0b1010) |> Array.to_list()
      [0b1110]
  """
  @doc group: "Bits"
  @spec bitwise_or(operand(), operand(), keyword()) :: t()
  defbare bitwise_or(a, b, options \\ []), to: :opencl_array

  @doc """
  Keeps the bits that just one of the integers has.

  #{@only_into}

  ## Examples

      iex> [0b1100] |> Array.from_list(:s32) |> Array.bitwise_xor(0b1010) |> Array.to_list()
      [0b0110]
  """
  @doc group: "Bits"
  @spec bitwise_xor(operand(), operand(), keyword()) :: t()
  defbare bitwise_xor(a, b, options \\ []), to: :opencl_array

  @doc """
  Flips every bit of each integer.

  #{@only_into}

  ## Examples

      iex> [0, 15] |> Array.from_list(:u8) |> Array.bitwise_not() |> Array.to_list()
      [255, 240]
  """
  @doc group: "Bits"
  @spec bitwise_not(operand(), keyword()) :: t()
  defbare bitwise_not(a, options \\ []), to: :opencl_array

  @doc """
  Shifts the integers of `a` left by `b` bits.

  A negative count shifts right, and a large one shifts everything out.

  #{@only_into}

  ## Examples

      iex> [1, 3] |> Array.from_list(:s32) |> Array.left_shift(4) |> Array.to_list()
      [16, 48]
  """
  @doc group: "Bits"
  @spec left_shift(operand(), operand(), keyword()) :: t()
  defbare left_shift(a, b, options \\ []), to: :opencl_array

  @doc """
  Shifts the integers of `a` right by `b` bits.

  A signed integer keeps its sign. A negative count shifts left, and a large one shifts everything
  out.

  #{@only_into}

  ## Examples

      iex> [16, -16] |> Array.from_list(:s32) |> Array.right_shift(2) |> Array.to_list()
      [4, -4]
  """
  @doc group: "Bits"
  @spec right_shift(operand(), operand(), keyword()) :: t()
  defbare right_shift(a, b, options \\ []), to: :opencl_array

  @doc """
  Counts the bits that are set in each integer.

  #{@only_into}

  ## Examples

      iex> [0, 7, -1] |> Array.from_list(:s32) |> Array.population_count() |> Array.to_list()
      [0, 3, 32]
  """
  @doc group: "Bits"
  @spec population_count(operand(), keyword()) :: t()
  defbare population_count(a, options \\ []), to: :opencl_array

  @doc """
  Counts the bits above the highest that is set in each integer.

  #{@only_into}

  ## Examples

      iex> [0, 1, 255] |> Array.from_list(:s32) |> Array.count_leading_zeros() |> Array.to_list()
      [32, 31, 24]
  """
  @doc group: "Bits"
  @spec count_leading_zeros(operand(), keyword()) :: t()
  defbare count_leading_zeros(a, options \\ []), to: :opencl_array

  @doc """
  Tests which elements are NaN, or have a part that is, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, :nan, :infinity] |> Array.from_list(:f32) |> Array.is_nan() |> Array.to_list()
      [0, 1, 0]
  """
  @doc group: "Comparisons and logic"
  @spec is_nan(operand(), keyword()) :: t()
  defbare is_nan(a, options \\ []), to: :opencl_array

  @doc """
  Tests which elements are infinite, or have a part that is, as 1 or 0 in u8.

  #{@only_into}

  ## Examples

      iex> [1, :nan, :infinity] |> Array.from_list(:f32) |> Array.is_infinity() |> Array.to_list()
      [0, 0, 1]
  """
  @doc group: "Comparisons and logic"
  @spec is_infinity(operand(), keyword()) :: t()
  defbare is_infinity(a, options \\ []), to: :opencl_array

  @doc """
  Makes complex numbers of the real parts `a` and the imaginary parts `b`.

  #{@only_into}

  ## Examples

      iex> {a, b} = {Array.from_list([1, 2], :f32), Array.from_list([3, 4], :f32)}
      iex> Array.to_list(Array.complex(a, b))
      [{1.0, 3.0}, {2.0, 4.0}]
  """
  @doc group: "Complex numbers"
  @spec complex(operand(), operand(), keyword()) :: t()
  defbare complex(a, b, options \\ []), to: :opencl_array

  @doc """
  Takes the real part of each element.

  #{@only_into}

  ## Examples

      iex> [{1, 2}, {3, -4}] |> Array.from_list(:c64) |> Array.real() |> Array.to_list()
      [1.0, 3.0]
  """
  @doc group: "Complex numbers"
  @spec real(operand(), keyword()) :: t()
  defbare real(a, options \\ []), to: :opencl_array

  @doc """
  Takes the imaginary part of each element, which for a real number is zero.

  #{@only_into}

  ## Examples

      iex> [{1, 2}, {3, -4}] |> Array.from_list(:c64) |> Array.imag() |> Array.to_list()
      [2.0, -4.0]
  """
  @doc group: "Complex numbers"
  @spec imag(operand(), keyword()) :: t()
  defbare imag(a, options \\ []), to: :opencl_array

  @doc """
  Computes the complex conjugate of each element.

  #{@only_into}

  ## Examples

      iex> [{1, 2}, {3, -4}] |> Array.from_list(:c64) |> Array.conjugate() |> Array.to_list()
      [{1.0, -2.0}, {3.0, 4.0}]
  """
  @doc group: "Complex numbers"
  @spec conjugate(operand(), keyword()) :: t()
  defbare conjugate(a, options \\ []), to: :opencl_array

  @doc """
  Computes each element's angle in the complex plane, from -pi to pi.

  #{@only_into}

  ## Examples

      iex> x = Array.from_list([{0, 1}, {1, -1}], :c64)
      iex> for y <- Array.to_list(Array.phase(x)), do: Float.round(y, 3)
      [1.571, -0.785]
  """
  @doc group: "Complex numbers"
  @spec phase(operand(), keyword()) :: t()
  defbare phase(a, options \\ []), to: :opencl_array

  @doc """
  Chooses `a` where the mask is not zero, and `b` elsewhere.

  All three broadcast.

  #{@only_into}

  ## Examples

      iex> {mask, x} = {Array.from_list([1, 0, 1], :u8), Array.from_list([7, 8, 9], :s32)}
      iex> Array.to_list(Array.select(mask, x, -1))
      [7, -1, 9]
  """
  @doc group: "Comparisons and logic"
  @spec select(t(), operand(), operand(), keyword()) :: t()
  defbare select(mask, a, b, options \\ []), to: :opencl_array

  @doc """
  Combines the elements with an operator, into a number or along some axes.

  It waits for a number. With `:axis`, `:keep_axes` or `:into` it gives an array and does not wait.

  ## Options

  #{@axes}
    * `:type` - in which to combine; by default that of `:into`, or else the array's. `:sum` and
      `:product` widen integers to 64 bits, and 16-bit floats to f32
    * `:commutative` - `true` promises that the order of your operator's operands does not matter,
      which lets it run faster
  #{@code}
  #{@into}

  ## Examples

      iex> Array.reduce(Array.from_list([1, 2, 4], :u8), {"a | b", 0})
      7
  """
  @doc group: "Reductions"
  @spec reduce(t(), operator(), keyword()) :: value() | t()
  def reduce(array, operator, options \\ []),
    do: Launch.combine(:reduce, array, operator, options)

  @doc """
  Computes an expression for each element and combines the results, with no array between.

  It is `map/3` and then `reduce/3`, and takes the options of `reduce/3`.

  ## Examples

      iex> {x, y} = {Array.from_list([1, 5, 3], :s32), Array.from_list([2, 1, 3], :s32)}
      iex> Array.map_reduce([x: x, y: y], "(x - y) * (x - y)", :sum)
      17
  """
  @doc group: "Reductions"
  @spec map_reduce(inputs(), code(), operator(), keyword()) :: value() | t()
  def map_reduce(inputs, expression, operator, options \\ []),
    do: Launch.map_reduce(inputs, expression, operator, options)

  @doc """
  Adds up the elements, in 64 bits for integers.

  It takes the options of `reduce/3`, and like that gives a number or an array.

  ## Examples

      iex> x = Array.from_list([[1, 2], [3, 4]], :s32)
      iex> Array.sum(x)
      10
      iex> Array.to_list(Array.sum(x, axis: 0))
      [4, 6]
  """
  @doc group: "Reductions"
  @spec sum(t(), keyword()) :: value() | t()
  defbare sum(array, options \\ []), to: :opencl_array

  @doc """
  Multiplies the elements together, in 64 bits for integers.

  It takes the options of `reduce/3`, and like that gives a number or an array.

  ## Examples

      iex> Array.product(Array.from_list([2, 3, 4], :s32))
      24
  """
  @doc group: "Reductions"
  @spec product(t(), keyword()) :: value() | t()
  defbare product(array, options \\ []), to: :opencl_array

  @doc """
  Finds the least element, or NaN if there is one.

  It takes the options of `reduce/3`, and like that gives a number or an array. It raises for no
  elements. To compare two arrays, use `minimum/3`.

  ## Examples

      iex> Array.min(Array.from_list([3, 1, 2], :s32))
      1
  """
  @doc group: "Reductions"
  @spec min(t(), keyword()) :: value() | t()
  defbare min(array, options \\ []), to: :opencl_array

  @doc """
  Finds the greatest element, or NaN if there is one.

  It takes the options of `reduce/3`, and like that gives a number or an array. It raises for no
  elements. To compare two arrays, use `maximum/3`.

  ## Examples

      iex> Array.max(Array.from_list([1, 3, 2], :s32))
      3
  """
  @doc group: "Reductions"
  @spec max(t(), keyword()) :: value() | t()
  defbare max(array, options \\ []), to: :opencl_array

  @doc """
  Finds the index of the first element that is `min/2`.

  That is the flat index, or with `:axis` an array of the indices along that.

  ## Options

  #{@axes}
  #{@into}

  ## Examples

      iex> Array.argmin(Array.from_list([3, 1, 2, 1], :s32))
      1
  """
  @doc group: "Reductions"
  @spec argmin(t(), keyword()) :: non_neg_integer() | t()
  defbare argmin(array, options \\ []), to: :opencl_array

  @doc """
  Finds the index of the first element that is `max/2`.

  That is the flat index, or with `:axis` an array of the indices along that.

  ## Options

  #{@axes}
  #{@into}

  ## Examples

      iex> scores = Array.from_list([[1, 7, 2], [9, 0, 9]], :s32)
      iex> Array.to_list(Array.argmax(scores, axis: 1))
      [1, 0]
  """
  @doc group: "Reductions"
  @spec argmax(t(), keyword()) :: non_neg_integer() | t()
  defbare argmax(array, options \\ []), to: :opencl_array

  @doc """
  Tells whether some element is not zero, as 1 or 0.

  Both are truthy in Elixir, so compare the result with 1.

  ## Options

  #{@axes}
  #{@into}

  ## Examples

      iex> Array.any(Array.from_list([0, 0, 5], :s32))
      1
  """
  @doc group: "Reductions"
  @spec any(t(), keyword()) :: value() | t()
  defbare any(array, options \\ []), to: :opencl_array

  @doc """
  Tells whether no element is zero, as 1 or 0.

  Both are truthy in Elixir, so compare the result with 1.

  ## Options

  #{@axes}
  #{@into}

  ## Examples

      iex> Array.all(Array.from_list([1, 0, 5], :s32))
      0
  """
  @doc group: "Reductions"
  @spec all(t(), keyword()) :: value() | t()
  defbare all(array, options \\ []), to: :opencl_array

  @doc """
  Computes the mean of the elements.

  ## Options

  #{@statistic}

  ## Examples

      iex> x = Array.from_list([[1, 2], [3, 6]], :s32)
      iex> Array.mean(x)
      3.0
      iex> Array.to_list(Array.mean(x, axis: 1, keep_axes: true))
      [[1.5], [4.5]]
  """
  @doc group: "Reductions"
  @spec mean(t(), keyword()) :: value() | t()
  defbare mean(array, options \\ []), to: :opencl_array

  @doc """
  Computes the mean square of the elements' deviations from their mean.

  ## Options

    * `:ddof` - divides by this many fewer elements, so 1 gives a sample's variance; by default 0
  #{@statistic}

  ## Examples

      iex> x = Array.from_list([1, 3], :f32)
      iex> {Array.variance(x), Array.variance(x, ddof: 1)}
      {1.0, 2.0}
  """
  @doc group: "Reductions"
  @spec variance(t(), keyword()) :: value() | t()
  defbare variance(array, options \\ []), to: :opencl_array

  @doc """
  Computes the Euclidean length of the elements, or another norm.

  ## Options

    * `:order` - 1 for the sum of their magnitudes, or `:infinity` for the largest; by default 2
  #{@statistic}

  ## Examples

      iex> [3, -4] |> Array.from_list(:f32) |> Array.norm() |> Float.round(3)
      5.0
  """
  @doc group: "Reductions"
  @spec norm(t(), keyword()) :: value() | t()
  defbare norm(array, options \\ []), to: :opencl_array

  @doc """
  Reduces each window of the array, as pooling does.

  The window has a size for each axis. The operator is a `t:operator/0` or `:mean`. Padding is
  neutral, and counts as zeros in a mean.

  ## Options

  #{@windows}
    * `:type` - in which to combine
  #{@code}
  #{@into}

  ## Examples

      iex> x = Array.from_list([1, 5, 4, 2], :s32)
      iex> Array.to_list(Array.window_reduce(x, {2}, :max, strides: 2))
      [5, 4]
  """
  @doc group: "Reductions"
  @spec window_reduce(t(), shape(), operator() | :mean, keyword()) :: t()
  def window_reduce(array, window, operator, options \\ []),
    do: Launch.windows(array, window, operator, options)

  @doc """
  Sends values back to the windows that they came from, which is the gradient of `window_reduce/4`.

  `source` has an element for each window, which goes to that window's first extreme, or is spread
  over all of it. What meets in one place is added.

  ## Options

  #{@windows}
  #{@into}

  ## Examples

      iex> {x, source} = {Array.from_list([1, 5, 4, 2], :s32), Array.from_list([10, 20], :s32)}
      iex> Array.to_list(Array.window_scatter(x, source, {2}, :max, strides: 2))
      [0, 10, 20, 0]
  """
  @doc group: "Reductions"
  @spec window_scatter(t(), t(), shape(), :min | :max | :sum | :mean, keyword()) :: t()
  defbare window_scatter(array, source, window, operator, options \\ []), to: :opencl_array

  @doc """
  Sums the products of two vectors' elements, into a number that it waits for.

  Complex numbers are not conjugated. For matrices, use `matmul/3`.

  ## Options

    * `:axis` - an axis or a list to sum over, of any arrays that broadcast; it then gives an array
    * `:keep_axes` - `true` leaves those axes in the shape, with size 1
    * `:type` - in which to sum; by default that in which the arrays meet, with integers in 64 bits
  #{@into}

  ## Examples

      iex> Array.dot(Array.from_list([1, 2, 3], :s32), Array.from_list([4, 5, 6], :s32))
      32
  """
  @doc group: "Linear algebra and transforms"
  @spec dot(t(), t(), keyword()) :: value() | t()
  defbare dot(a, b, options \\ []), to: :opencl_array

  @doc """
  Multiplies matrices, or a matrix and a vector in either order.

  Axes before the last two are a batch, and broadcast.

  ## Options

    * `:contract` - `{axes_of_a, axes_of_b}` to sum over instead. The result then has the batch's
      axes, the other axes of `a`, and the other axes of `b`
    * `:batch` - with `:contract`, pairs the axes of a batch likewise
    * `:type` - of the result; by default that in which the arrays meet
  #{@into}

  ## Examples

      iex> x = Array.from_list([[1, 2], [3, 4]], :s32)
      iex> Array.to_list(Array.matmul(x, x))
      [[7, 10], [15, 22]]
      iex> Array.to_list(Array.matmul(x, x, contract: {[1], [1]}))
      [[5, 11], [11, 25]]
  """
  @doc group: "Linear algebra and transforms"
  @spec matmul(t(), t(), keyword()) :: t()
  defbare matmul(a, b, options \\ []), to: :opencl_array

  @doc """
  Slides filters over an array, as the convolution of a neural network does.

  The array is `{batch, channels, ...}`. The kernel is `{filters, channels / groups, ...}` and is
  not flipped. The result is `{batch, filters, ...}`.

  ## Options

  The first four are for the axes after the first two.

  #{@windows}
    * `:input_dilations` - spreads the array out, for a transposed convolution; by default 1
    * `:groups` - splits the channels and the filters into groups that do not mix; by default 1
    * `:type` - of the result; by default that in which the arrays meet
  #{@into}

  ## Examples

      iex> {x, kernel} = {Array.from_list([[[1, 2, 4]]], :f32), Array.from_list([[[-1, 1]]], :f32)}
      iex> Array.to_list(Array.conv(x, kernel))
      [[[1.0, 2.0]]]
  """
  @doc group: "Linear algebra and transforms"
  @spec conv(t(), t(), keyword()) :: t()
  defbare conv(array, kernel, options \\ []), to: :opencl_array

  @doc """
  Finds the `x` for which `matmul(a, x)` is `b`, where `a` is triangular.

  `b` is a vector or a matrix, with any batch axes before those. Only one triangle of `a` is read. A
  zero on its diagonal gives infinities or NaN.

  ## Options

    * `:lower` - `false` reads the upper triangle; by default `true`
    * `:transpose` - `true` solves for the transpose of `a`
    * `:left_side` - `false` solves `matmul(x, a)`; by default `true`
  #{@into}

  ## Examples

      iex> a = Array.from_list([[2, 0], [1, 4]], :f32)
      iex> Array.to_list(Array.triangular_solve(a, Array.from_list([4, 6], :f32)))
      [2.0, 1.0]
  """
  @doc group: "Linear algebra and transforms"
  @spec triangular_solve(t(), t(), keyword()) :: t()
  defbare triangular_solve(a, b, options \\ []), to: :opencl_array

  @doc """
  Combines each element with all before it, as a running total does.

  ## Options

    * `:axis` - needed beyond one dimension
    * `:exclusive` - `true` leaves the element itself out
    * `:segments` - an array of the same shape; the scan starts again wherever that is not zero
    * `:type` - in which to combine; by default that of `:into`, or else the array's
  #{@code}
  #{@into}

  ## Examples

      iex> [1, 3, 2, 5] |> Array.from_list(:s32) |> Array.scan(:max) |> Array.to_list()
      [1, 3, 3, 5]
  """
  @doc group: "Scans and filters"
  @spec scan(t(), operator(), keyword()) :: t()
  def scan(array, operator, options \\ []), do: Launch.combine(:scan, array, operator, options)

  @doc """
  Computes the running total of the elements.

  It takes the options of `scan/3`, and keeps the array's type unless `:type` is given.

  ## Examples

      iex> x = Array.from_list([1, 2, 3, 4], :s32)
      iex> Array.to_list(Array.cumulative_sum(x))
      [1, 3, 6, 10]
      iex> starts = Array.from_list([0, 0, 1, 0], :u8)
      iex> Array.to_list(Array.cumulative_sum(x, segments: starts))
      [1, 3, 3, 7]
  """
  @doc group: "Scans and filters"
  @spec cumulative_sum(t(), keyword()) :: t()
  defbare cumulative_sum(array, options \\ []), to: :opencl_array

  @doc """
  Keeps the elements for which an expression holds, or a mask is not zero.

  The inputs and the expression are as for `map/3`. The result is a vector of the first array's
  elements, in order. It waits to learn the length.

  ## Options

  #{@code}

  ## Examples

      iex> Array.iota(6, :s32) |> Array.filter("x % 2 == 1") |> Array.to_list()
      [1, 3, 5]
  """
  @doc group: "Scans and filters"
  @spec filter(inputs(), code() | t(), keyword()) :: t()
  def filter(inputs, predicate, options \\ []),
    do: Launch.elementwise(:filter, inputs, predicate, options)

  @doc """
  Splits the elements into those that `filter/3` keeps and the rest, both in order.

  It takes the options of `filter/3`.

  ## Examples

      iex> {odd, even} = Array.partition(Array.iota(6, :s32), "x % 2 == 1")
      iex> {Array.to_list(odd), Array.to_list(even)}
      {[1, 3, 5], [0, 2, 4]}
  """
  @doc group: "Scans and filters"
  @spec partition(inputs(), code() | t(), keyword()) :: {t(), t()}
  def partition(inputs, predicate, options \\ []),
    do: Launch.elementwise(:partition, inputs, predicate, options)

  @doc """
  Drops each element that equals the one before, and gives a vector.

  NaNs count as equal. It waits to learn the length.

  ## Examples

      iex> [3, 3, 1, 1, 3] |> Array.from_list(:s32) |> Array.dedup() |> Array.to_list()
      [3, 1, 3]
  """
  @doc group: "Scans and filters"
  @spec dedup(t()) :: t()
  defbare dedup(array), to: :opencl_array

  @doc """
  Finds the distinct elements, as a sorted vector.

  It waits to learn the length.

  ## Examples

      iex> [3, 3, 1, 1, 3] |> Array.from_list(:s32) |> Array.unique() |> Array.to_list()
      [1, 3]
  """
  @doc group: "Scans and filters"
  @spec unique(t()) :: t()
  defbare unique(array), to: :opencl_array

  @doc """
  Sorts the elements along one axis.

  The order is `:neg_infinity`, negative numbers, -0.0, 0.0, positive numbers, `:infinity`, `:nan`.

  ## Options

    * `:axis` - needed beyond one dimension
    * `:direction` - `:asc` or `:desc`; by default `:asc`
  #{@into}

  ## Examples

      iex> x = Array.from_list([3, 1, 2], :s32)
      iex> Array.to_list(Array.sort(x))
      [1, 2, 3]
      iex> Array.to_list(Array.sort(x, direction: :desc))
      [3, 2, 1]
  """
  @doc group: "Sorting"
  @spec sort(t(), keyword()) :: t()
  defbare sort(array, options \\ []), to: :opencl_array

  @doc """
  Finds the indices, in s64, that would sort the array.

  Equal elements keep their order in both directions. It takes the options of `sort/2`.

  ## Examples

      iex> [30, 10, 20] |> Array.from_list(:s32) |> Array.argsort() |> Array.to_list()
      [1, 2, 0]
  """
  @doc group: "Sorting"
  @spec argsort(t(), keyword()) :: t()
  defbare argsort(array, options \\ []), to: :opencl_array

  @doc """
  Sorts a vector of keys, and with it the first axis of `values`.

  Equal keys keep their order.

  ## Options

    * `:direction` - `:asc` or `:desc`; by default `:asc`

  ## Examples

      iex> {ages, ids} = {Array.from_list([30, 10, 20], :s32), Array.from_list([7, 8, 9], :s32)}
      iex> {ages, ids} = Array.sort_by_key(ages, ids)
      iex> {Array.to_list(ages), Array.to_list(ids)}
      {[10, 20, 30], [8, 9, 7]}
  """
  @doc group: "Sorting"
  @spec sort_by_key(t(), t(), keyword()) :: {t(), t()}
  defbare sort_by_key(keys, values, options \\ []), to: :opencl_array

  @doc """
  Finds the `k` largest elements along one axis, and their indices in s64.

  The largest comes first, and of equals the earlier. The order is that of `sort/2`.

  ## Options

    * `:axis` - by default the last
    * `:direction` - `:asc` finds the least; by default `:desc`

  ## Examples

      iex> {values, indices} = Array.top_k(Array.from_list([3, 9, 4, 9], :s32), 3)
      iex> {Array.to_list(values), Array.to_list(indices)}
      {[9, 9, 4], [1, 3, 2]}
  """
  @doc group: "Sorting"
  @spec top_k(t(), non_neg_integer(), keyword()) :: {t(), t()}
  defbare top_k(array, k, options \\ []), to: :opencl_array

  @doc """
  Finds where each value belongs in an ascending vector: how many elements are below it, in s64.

  ## Options

    * `:side` - `:right` counts equal elements too; by default `:left`
  #{@into}

  ## Examples

      iex> sorted = Array.from_list([10, 20, 20, 30], :s32)
      iex> Array.to_list(Array.searchsorted(sorted, Array.from_list([20, 35], :s32)))
      [1, 4]
  """
  @doc group: "Sorting"
  @spec searchsorted(t(), t(), keyword()) :: t()
  defbare searchsorted(sorted, values, options \\ []), to: :opencl_array

  @doc """
  Picks the elements at `indices` along one axis, which the indices' axes replace.

  ## Options

    * `:axis` - by default the first
    * `:out_of_range` - with `:error`, the default, it waits to check the indices, and raises
      `:index_out_of_range`. With `:skip` it does not wait, and such an index gives zeros. A
      negative index is out of range
  #{@into}

  ## Examples

      iex> {x, indices} = {Array.from_list([10, 20, 30], :s32), Array.from_list([2, 0, 2], :s32)}
      iex> Array.to_list(Array.gather(x, indices))
      [30, 10, 30]
  """
  @doc group: "Indexing and grouping"
  @spec gather(t(), t(), keyword()) :: t()
  defbare gather(array, indices, options \\ []), to: :opencl_array

  @doc """
  Picks from each line along an axis the elements at that line's own indices.

  The indices have the array's shape but for that axis, as those of `argsort/2` and `top_k/3` do.

  ## Options

    * `:axis` - needed beyond one dimension
    * `:out_of_range` - as for `gather/3`
  #{@into}

  ## Examples

      iex> x = Array.from_list([[10, 20], [30, 40]], :s32)
      iex> Array.to_list(Array.take_along_axis(x, Array.from_list([[1], [0]], :s32), axis: 1))
      [[20], [30]]
  """
  @doc group: "Indexing and grouping"
  @spec take_along_axis(t(), t(), keyword()) :: t()
  defbare take_along_axis(array, indices, options \\ []), to: :opencl_array

  @doc """
  Copies the array with `values` put at `indices` along one axis, or combined with what is there.

  Of equal indices the last wins. With an operator it is a group-by, whose result is the same in
  every run.

  ## Options

    * `:operator` - a `t:operator/0` that combines an element with all of its values, in their order
    * `:axis` - by default the first
    * `:out_of_range` - as for `gather/3`; `:skip` drops the values at such indices
  #{@code}
  #{@into}

  ## Examples

      iex> {groups, values} = {Array.from_list([1, 0, 1], :s32), Array.from_list([5, 4, 2], :s32)}
      iex> Array.zeros(2, :s32) |> Array.scatter(groups, values, operator: :sum) |> Array.to_list()
      [4, 7]
  """
  @doc group: "Indexing and grouping"
  @spec scatter(t(), t(), operand(), keyword()) :: t()
  def scatter(array, indices, values, options \\ []),
    do: Launch.scatter(array, indices, values, options)

  @doc """
  Counts the elements that fall into each of `bins` equal bins, in u32.

  Elements outside the bins are not counted.

  ## Options

    * `:range` - `{low, high}`, whose last bin includes `high`. Floats need it; without it, each
      integer from zero is its own bin
    * `:weights` - an array of the same shape; each bin then has the sum of its elements' weights
  #{@into}

  ## Examples

      iex> [0, 2, 2, 7] |> Array.from_list(:s32) |> Array.histogram(3) |> Array.to_list()
      [1, 0, 2]
  """
  @doc group: "Indexing and grouping"
  @spec histogram(t(), pos_integer(), keyword()) :: t()
  defbare histogram(array, bins, options \\ []), to: :opencl_array

  @doc """
  Computes the discrete Fourier transform along one axis.

  Any length works, and those with no prime factor above 7 are fastest. The result is c128 for f64
  and c128, and otherwise c64.

  ## Options

    * `:axis` - by default the last
    * `:length` - first cuts the axis to this, or pads it with zeros
  #{@into}

  ## Examples

      iex> [1, 2] |> Array.from_list(:f32) |> Array.fft() |> Array.to_list()
      [{3.0, 0.0}, {-1.0, 0.0}]
  """
  @doc group: "Linear algebra and transforms"
  @spec fft(t(), keyword()) :: t()
  defbare fft(array, options \\ []), to: :opencl_array

  @doc """
  Computes the inverse of `fft/2`, which divides by the length.

  It takes the options of `fft/2`.

  ## Examples

      iex> [{3, 2}, {-1, 0}] |> Array.from_list(:c64) |> Array.ifft() |> Array.to_list()
      [{1.0, 1.0}, {2.0, 1.0}]
  """
  @doc group: "Linear algebra and transforms"
  @spec ifft(t(), keyword()) :: t()
  defbare ifft(array, options \\ []), to: :opencl_array

  @doc """
  Returns a function that does what this one does, with its array functions fused into few kernels.

  It takes and returns arrays and numbers, in any tuples, lists and maps. It is traced once for each
  set of types and shapes. Its numbers are arguments of its kernels, and the numbers that it
  captures are constant. Make it once and keep it, since its plans live in it.

  While it is traced, arrays and numbers are placeholders, so use `less/3`, `select/4` and
  `branch/3` in place of Elixir's `<` and `if`. [Graphs](graphs.md) says what can be traced, and
  what is fused.

  ## Examples

      iex> f = Array.jit(fn x, k -> x |> Array.multiply(k) |> Array.add(1) |> Array.maximum(0) end)
      iex> Array.to_list(f.(Array.from_list([-1, 2], :s32), 3))
      [0, 7]
  """
  @doc group: "Graphs"
  @spec jit(function()) :: function()
  def jit(function), do: jitted(bare(fn -> :opencl_array.jit(function) end))

  defp jitted(traced),
    do: :opencl_elixir.with_arity(traced, &bare(fn -> apply(traced, &1) end))

  @doc """
  Describes the kernels, the buffers and the C that a function becomes for these arguments.

  It builds the kernels, and runs none.

  ## Options

    * `:format` - `:text`, the default, or `:dot` for the graph of kernels in Graphviz's language

  ## Examples

      iex> f = fn x, k -> x |> Array.multiply(k) |> Array.add(1) |> Array.maximum(0) end
      iex> f |> Array.explain([Array.zeros(2, :s32), 3]) |> String.split("\\n") |> hd()
      "1 kernel, 0 temporary buffers of 0 bytes"
  """
  @doc group: "Graphs"
  @spec explain(function(), [term()], keyword()) :: String.t()
  defbare explain(function, arguments, options \\ []), to: :opencl_array

  @doc """
  Runs one of two functions, chosen by a value on the device, also inside `jit/1`.

  It gives what `yes` gives if the condition, a number or an array of one element, is not zero, and
  otherwise what `no` gives. Both are traced and must give the same shapes, and only one runs. It
  waits for the condition.

  ## Examples

      iex> flip =
      ...>   Array.jit(fn x ->
      ...>     Array.branch(Array.less(Array.sum(x), 0), fn -> Array.negate(x) end, fn -> x end)
      ...>   end)
      iex> Array.to_list(flip.(Array.from_list([1, -4], :s32)))
      [-1, 4]
  """
  @doc group: "Graphs"
  @spec branch(operand() | boolean(), (() -> term()), (() -> term())) :: term()
  defbare branch(condition, yes, no), to: :opencl_array

  @doc """
  Repeats `body` on a state for as long as a value on the device is not zero, also inside `jit/1`.

  `condition` and `body` each get the state, and `body` gives the next. The state is arrays and
  numbers in any tuples, lists and maps, and keeps its shapes. Both functions are traced, and it
  waits for the condition once in each round.

  ## Examples

      iex> large? = fn {x, _} -> Array.greater(Array.max(x), 1) end
      iex> halve = fn {x, count} -> {Array.divide(x, 2), Array.add(count, 1)} end
      iex> {x, count} = Array.while({Array.from_list([2, 8], :f32), 0}, large?, halve)
      iex> {Array.to_list(x), count}
      {[0.25, 1.0], 3}
  """
  @doc group: "Graphs"
  @spec while(term(), (term() -> term()), (term() -> term())) :: term()
  defbare while(state, condition, body), to: :opencl_array

  @doc """
  Reads an array from one of NumPy's `.npy` files.

  The file can be of any version, byte order and order of axes. Booleans become u8.
  [Arrays](arrays.md#files) lists the errors.

  ## Options

  #{@place}

  ## Examples

      iex> Array.save!(Array.from_list([[1, 2], [3, 4]], :s32), "weights.npy")
      iex> {:ok, x} = Array.load("weights.npy")
      iex> Array.to_list(x)
      [[1, 2], [3, 4]]
  """
  @doc group: "Reading, moving and files"
  @spec load(Path.t(), keyword()) :: OpenCL.result(t())
  def load(path, options \\ []), do: result(:opencl_array.load(path, options))

  @doc group: "Reading, moving and files"
  defbang load(path, options \\ [])

  @doc """
  Waits for the array, and writes it as a `.npy` file for NumPy or `load/2`.

  A file that is there is replaced only once the new one is whole. NumPy has no bf16, so save that
  as f32.

  ## Examples

      iex> Array.save(Array.from_list([1, 2], :f32), "x.npy")
      :ok
      iex> Array.to_list(Array.load!("x.npy"))
      [1.0, 2.0]
  """
  @doc group: "Reading, moving and files"
  @spec save(t(), Path.t()) :: OpenCL.result()
  def save(array, path), do: result(:opencl_array.save(array, path))

  @doc group: "Reading, moving and files"
  defbang save(array, path)
end
