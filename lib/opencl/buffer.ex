defmodule OpenCL.Buffer do
  @moduledoc """
  Holds bytes on a device, for kernels of your own to read and write.

      iex> buffer = Buffer.new!(Device.default!(), 6)
      iex> Buffer.write!(buffer, "abc", offset: 2)
      iex> Buffer.read(buffer)
      {:ok, <<0, 0, "abc", 0>>}

  A buffer belongs to the context of the queue that it is created on, and its commands go to that
  queue. Commands return an `OpenCL.Event` at once; only `read/2` and `read_rect/3` wait. Offsets
  and sizes are in bytes. For memory with a type and a shape, use `OpenCL.Array`.
  """

  import OpenCL.Result

  alias OpenCL.{Event, Queue}

  defstruct [:ref, :size, :queue]

  @typedoc "A buffer, with its `:size` in bytes and the `:queue` that its commands go to."
  @type t :: %__MODULE__{ref: term(), size: pos_integer(), queue: Queue.t() | OpenCL.Flow.t()}

  # The options of every command, as lines of their docs.
  @command """
    * `:queue` - where the command goes; by default to the buffer's own
    * `:wait_for` - events that must complete first\
  """

  @doc """
  Creates a buffer of `size` bytes, which reads as zeros.

  ## Options

    * `:access` - what kernels may do: `:read_write`, the default, `:read_only` or `:write_only`
    * `:host_access` - the same for the host, or `:none`
    * `:pinned` - `true` takes memory that the host can map cheaply
    * `:svm` - takes shared virtual memory: `:coarse`, `:fine`, or `:atomics` for fine with atomics
    * `:data` - exactly `size` bytes to start with

  ## Examples

      iex> {:ok, buffer} = Buffer.new(Device.default!(), 4)
      iex> Buffer.read!(buffer)
      <<0, 0, 0, 0>>
  """
  @spec new(OpenCL.Flow.where(), pos_integer(), keyword()) :: OpenCL.result(t())
  def new(queue, size, options \\ []), do: result(:opencl_buffer.new(queue, size, options))
  defbang new(queue, size, options \\ [])

  @doc """
  Creates a buffer that holds `data`.

  It takes the options of `new/3`, but for `:data`.

  ## Examples

      iex> {:ok, buffer} = Buffer.from_binary(Device.default!(), ["ab", "c"], access: :read_only)
      iex> {buffer.size, Buffer.read!(buffer)}
      {3, "abc"}
  """
  @spec from_binary(OpenCL.Flow.where(), iodata(), keyword()) :: OpenCL.result(t())
  def from_binary(queue, data, options \\ []),
    do: result(:opencl_buffer.from_binary(queue, data, options))

  defbang from_binary(queue, data, options \\ [])

  @doc """
  Takes a part of a buffer as a buffer of its own, which shares those bytes.

  `offset` must be a multiple of the device's `:mem_base_addr_align`, which is in bits.

  ## Options

    * `:access` - narrows what kernels may do; by default as for the whole buffer

  ## Examples

      iex> device = Device.default!()
      iex> step = div(OpenCL.info!(device, :mem_base_addr_align), 8)
      iex> buffer = Buffer.new!(device, 2 * step)
      iex> {:ok, part} = Buffer.sub_buffer(buffer, step, 2)
      iex> Buffer.write!(part, "hi")
      iex> Buffer.read!(buffer, offset: step, size: 2)
      "hi"
  """
  @spec sub_buffer(t(), non_neg_integer(), pos_integer(), keyword()) :: OpenCL.result(t())
  def sub_buffer(buffer, offset, size, options \\ []),
    do: result(:opencl_buffer.sub_buffer(buffer, offset, size, options))

  defbang sub_buffer(buffer, offset, size, options \\ [])

  @doc """
  Returns the address of a buffer in shared virtual memory, to store elsewhere as a pointer.

  The buffer must have been created with `:svm`. Name it in the option `:svm` of each
  `OpenCL.launch/4` that follows the pointer.

  ## Examples

      iex> device = Device.default!()
      iex> target = Buffer.from_binary!(device, <<7::32-native>>, svm: :coarse)
      iex> {:ok, address} = Buffer.address(target)
      iex> table = Buffer.from_binary!(device, <<address::64-native>>)
      iex> source = "kernel void bump(global ulong *table) { *(global int *)table[0] += 1; }"
      iex> bump = device |> Program.build!(source) |> Program.kernel!(:bump)
      iex> OpenCL.launch!(device, bump, [table], global_size: 1, svm: [target])
      iex> Buffer.read!(target)
      <<8::32-native>>
  """
  @spec address(t()) :: OpenCL.result(pos_integer())
  def address(buffer), do: result(:opencl_buffer.address(buffer))
  defbang address(buffer)

  @doc """
  Enqueues a write of all of `data`, and returns its event.

  ## Options

    * `:offset` - where it goes; by default 0
  #{@command}

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hello")
      iex> {:ok, _event} = Buffer.write(buffer, "p!", offset: 3)
      iex> Buffer.read!(buffer)
      "help!"
  """
  @spec write(t(), iodata(), keyword()) :: OpenCL.result(Event.t())
  def write(buffer, data, options \\ []), do: result(:opencl_buffer.write(buffer, data, options))
  defbang write(buffer, data, options \\ [])

  @doc """
  Waits for the buffer's bytes, and returns them.

  ## Options

    * `:offset` - the first byte; by default 0
    * `:size` - how many; by default all to the end
    * `:timeout` - how many milliseconds to wait; by default `:infinity`
  #{@command}

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hello")
      iex> Buffer.read(buffer, offset: 1, size: 3)
      {:ok, "ell"}
  """
  @spec read(t(), keyword()) :: OpenCL.result(binary())
  def read(buffer, options \\ []), do: result(:opencl_buffer.read(buffer, options))
  defbang read(buffer, options \\ [])

  @doc """
  Enqueues a read, and returns an event that gives the bytes when it is awaited.

  It takes the options of `read/2`, but for `:timeout`.

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hello")
      iex> {:ok, event} = Buffer.read_async(buffer, size: 2)
      iex> Event.await(event)
      {:ok, "he"}
  """
  @spec read_async(t(), keyword()) :: OpenCL.result(Event.t())
  def read_async(buffer, options \\ []), do: result(:opencl_buffer.read_async(buffer, options))
  defbang read_async(buffer, options \\ [])

  @doc """
  Enqueues a copy from one buffer to another, on the queue of `from`, and returns its event.

  ## Options

    * `:from_offset`, `:to_offset` - where it starts in each; by default 0
    * `:size` - how many bytes; by default the rest of `from`
  #{@command}

  ## Examples

      iex> device = Device.default!()
      iex> {from, to} = {Buffer.from_binary!(device, "ab"), Buffer.from_binary!(device, "....")}
      iex> {:ok, _event} = Buffer.copy(from, to, to_offset: 1)
      iex> Buffer.read!(to)
      ".ab."
  """
  @spec copy(t(), t(), keyword()) :: OpenCL.result(Event.t())
  def copy(from, to, options \\ []), do: result(:opencl_buffer.copy(from, to, options))
  defbang copy(from, to, options \\ [])

  @doc """
  Enqueues a command that repeats a pattern over the buffer, and returns its event.

  The pattern has 1, 2, 4, ... or 128 bytes, and the offset and the size are multiples of that.

  ## Options

    * `:offset` - the first byte; by default 0
    * `:size` - how many; by default all to the end
  #{@command}

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 6)
      iex> {:ok, _event} = Buffer.fill(buffer, "ab")
      iex> Buffer.read!(buffer)
      "ababab"
  """
  @spec fill(t(), iodata(), keyword()) :: OpenCL.result(Event.t())
  def fill(buffer, pattern, options \\ []),
    do: result(:opencl_buffer.fill(buffer, pattern, options))

  defbang fill(buffer, pattern, options \\ [])

  @doc """
  Enqueues a write of a box, such as a block of a matrix, and returns its event.

  The region is `{bytes, rows}` or `{bytes, rows, slices}`, and so is an origin. A pitch is the
  bytes from one row or slice to the next.

  ## Options

    * `:origin`, `:row_pitch`, `:slice_pitch` - place the box in the buffer; by default it is at the
      start, and packed
    * `:host_origin`, `:host_row_pitch`, `:host_slice_pitch` - the same in the data
  #{@command}

  ## Examples

      iex> grid = Buffer.from_binary!(Device.default!(), "........")
      iex> {:ok, _event} = Buffer.write_rect(grid, "abcd", {2, 2}, origin: {1, 0}, row_pitch: 4)
      iex> Buffer.read!(grid)
      ".ab..cd."
  """
  @spec write_rect(t(), iodata(), OpenCL.sizes(), keyword()) :: OpenCL.result(Event.t())
  def write_rect(buffer, data, region, options \\ []),
    do: result(:opencl_buffer.write_rect(buffer, data, region, options))

  defbang write_rect(buffer, data, region, options \\ [])

  @doc """
  Waits for a box of the buffer's bytes, and returns them.

  It takes the options of `write_rect/4`, and `:timeout` as `read/2` does. Padding in the result is
  zero.

  ## Examples

      iex> grid = Buffer.from_binary!(Device.default!(), "abcdefgh")
      iex> Buffer.read_rect(grid, {2, 2}, origin: {1, 0}, row_pitch: 4)
      {:ok, "bcfg"}
  """
  @spec read_rect(t(), OpenCL.sizes(), keyword()) :: OpenCL.result(binary())
  def read_rect(buffer, region, options \\ []),
    do: result(:opencl_buffer.read_rect(buffer, region, options))

  defbang read_rect(buffer, region, options \\ [])

  @doc """
  Enqueues a read of a box, and returns an event that gives the bytes when it is awaited.

  It takes the options of `write_rect/4`.

  ## Examples

      iex> grid = Buffer.from_binary!(Device.default!(), "abcdefgh")
      iex> {:ok, column} = Buffer.read_rect_async(grid, {1, 2}, row_pitch: 4)
      iex> Event.await(column)
      {:ok, "ae"}
  """
  @spec read_rect_async(t(), OpenCL.sizes(), keyword()) :: OpenCL.result(Event.t())
  def read_rect_async(buffer, region, options \\ []),
    do: result(:opencl_buffer.read_rect_async(buffer, region, options))

  defbang read_rect_async(buffer, region, options \\ [])

  @doc """
  Enqueues a copy of a box from one buffer to another, and returns its event.

  The region, origins and pitches are as for `write_rect/4`.

  ## Options

    * `:from_origin`, `:from_row_pitch`, `:from_slice_pitch` - place the box in `from`; by default
      it is at the start, and packed
    * `:to_origin`, `:to_row_pitch`, `:to_slice_pitch` - the same in `to`
  #{@command}

  ## Examples

      iex> device = Device.default!()
      iex> {grid, block} = {Buffer.from_binary!(device, "abcdefgh"), Buffer.new!(device, 4)}
      iex> {:ok, _event} = Buffer.copy_rect(grid, block, {2, 2}, from_row_pitch: 4)
      iex> Buffer.read!(block)
      "abef"
  """
  @spec copy_rect(t(), t(), OpenCL.sizes(), keyword()) :: OpenCL.result(Event.t())
  def copy_rect(from, to, region, options \\ []),
    do: result(:opencl_buffer.copy_rect(from, to, region, options))

  defbang copy_rect(from, to, region, options \\ [])
end
