defmodule OpenCL.Buffer do
  @moduledoc """
  Buffers: linear device memory. Offsets and sizes are in bytes.

  A buffer belongs to the context of the queue that it is created on, and its commands go to that
  queue. Every command also takes the options `:queue` and `:wait_for`. Commands return an event
  at once; only `read/2` and `read_rect/3` wait, for up to their `:timeout`.

      iex> buffer = OpenCL.Buffer.new!(OpenCL.Device.default!(), 6)
      iex> OpenCL.Buffer.write!(buffer, "abc", offset: 2)
      iex> OpenCL.Buffer.read(buffer)
      {:ok, <<0, 0, "abc", 0>>}
  """

  import OpenCL.Result

  alias OpenCL.{Event, Queue}

  defstruct [:ref, :size, :queue]

  @type t :: %__MODULE__{ref: term(), size: pos_integer(), queue: Queue.t() | OpenCL.Flow.t()}

  @doc """
  A buffer that reads as zeros. A device stands for its default queue.

  ## Options

    * `:access` - by kernels: `:read_write`, `:read_only` or `:write_only`
    * `:host_access` - the same, or `:none`
    * `:pinned` - memory that the host can map cheaply
    * `:svm` - shared virtual memory: `:coarse`, `:fine`, or fine with `:atomics`
    * `:data` - exactly `size` bytes to start with
  """
  @spec new(OpenCL.Flow.where(), pos_integer(), keyword()) :: OpenCL.result(t())
  def new(queue, size, options \\ []), do: result(:opencl_buffer.new(queue, size, options))
  defbang new(queue, size, options \\ [])

  @doc "A buffer that holds `data`. It takes the other options of `new/3`."
  @spec from_binary(OpenCL.Flow.where(), iodata(), keyword()) :: OpenCL.result(t())
  def from_binary(queue, data, options \\ []),
    do: result(:opencl_buffer.from_binary(queue, data, options))

  defbang from_binary(queue, data, options \\ [])

  @doc """
  A part of a buffer, sharing its bytes. `offset` must be a multiple of the device's
  `:mem_base_addr_align`, which is in bits. The option `:access` narrows the buffer's own.
  """
  @spec sub_buffer(t(), non_neg_integer(), pos_integer(), keyword()) :: OpenCL.result(t())
  def sub_buffer(buffer, offset, size, options \\ []),
    do: result(:opencl_buffer.sub_buffer(buffer, offset, size, options))

  defbang sub_buffer(buffer, offset, size, options \\ [])

  @doc "The address of shared virtual memory, to store in other memory as a pointer."
  @spec address(t()) :: OpenCL.result(pos_integer())
  def address(buffer), do: result(:opencl_buffer.address(buffer))
  defbang address(buffer)

  @doc "Writes all of `data` at `:offset`."
  @spec write(t(), iodata(), keyword()) :: OpenCL.result(Event.t())
  def write(buffer, data, options \\ []), do: result(:opencl_buffer.write(buffer, data, options))
  defbang write(buffer, data, options \\ [])

  @doc "Reads `:size` bytes from `:offset`, by default to the end."
  @spec read(t(), keyword()) :: OpenCL.result(binary())
  def read(buffer, options \\ []), do: result(:opencl_buffer.read(buffer, options))
  defbang read(buffer, options \\ [])

  @doc "Like `read/2`, but awaiting the event gives the bytes."
  @spec read_async(t(), keyword()) :: OpenCL.result(Event.t())
  def read_async(buffer, options \\ []), do: result(:opencl_buffer.read_async(buffer, options))
  defbang read_async(buffer, options \\ [])

  @doc """
  Copies `:size` bytes, by default the rest of `from`, from `:from_offset` to `:to_offset`. The
  command goes to the queue of `from`.
  """
  @spec copy(t(), t(), keyword()) :: OpenCL.result(Event.t())
  def copy(from, to, options \\ []), do: result(:opencl_buffer.copy(from, to, options))
  defbang copy(from, to, options \\ [])

  @doc "Repeats a pattern of 1, 2, 4, ... or 128 bytes over `:size` bytes from `:offset`."
  @spec fill(t(), iodata(), keyword()) :: OpenCL.result(Event.t())
  def fill(buffer, pattern, options \\ []),
    do: result(:opencl_buffer.fill(buffer, pattern, options))

  defbang fill(buffer, pattern, options \\ [])

  @doc """
  Writes a box of `{bytes, rows, slices}`. `:origin`, `:row_pitch` and `:slice_pitch` place it in
  the buffer, and `:host_origin`, `:host_row_pitch` and `:host_slice_pitch` in the data. Pitches
  are packed by default.
  """
  @spec write_rect(t(), iodata(), OpenCL.sizes(), keyword()) :: OpenCL.result(Event.t())
  def write_rect(buffer, data, region, options \\ []),
    do: result(:opencl_buffer.write_rect(buffer, data, region, options))

  defbang write_rect(buffer, data, region, options \\ [])

  @doc "Reads a box, with the options of `write_rect/4`. Padding in the result is zero."
  @spec read_rect(t(), OpenCL.sizes(), keyword()) :: OpenCL.result(binary())
  def read_rect(buffer, region, options \\ []),
    do: result(:opencl_buffer.read_rect(buffer, region, options))

  defbang read_rect(buffer, region, options \\ [])

  @doc "Like `read_rect/3`, but awaiting the event gives the bytes."
  @spec read_rect_async(t(), OpenCL.sizes(), keyword()) :: OpenCL.result(Event.t())
  def read_rect_async(buffer, region, options \\ []),
    do: result(:opencl_buffer.read_rect_async(buffer, region, options))

  defbang read_rect_async(buffer, region, options \\ [])

  @doc """
  Copies a box, placed by `:from_origin`, `:from_row_pitch`, `:from_slice_pitch` and their `to_`
  twins.
  """
  @spec copy_rect(t(), t(), OpenCL.sizes(), keyword()) :: OpenCL.result(Event.t())
  def copy_rect(from, to, region, options \\ []),
    do: result(:opencl_buffer.copy_rect(from, to, region, options))

  defbang copy_rect(from, to, region, options \\ [])
end
