defmodule OpenCL.Mapping do
  @moduledoc """
  Gives the host access to a buffer or an image, without a command for each read and write.

      iex> buffer = Buffer.from_binary!(Device.default!(), "cat")
      iex> Mapping.open!(buffer, &Mapping.write!(&1, "b"))
      iex> Buffer.read!(buffer)
      "bat"

  Bytes are copied in and out, so no binary ever changes, and access after the unmap is an error. A
  mapping that is dropped is unmapped. Mappings need a plain queue, and not a flow.
  """

  import OpenCL.Result

  alias OpenCL.{Buffer, Event, Image}

  defstruct [:ref, :size, :row_pitch, :slice_pitch, :queue]

  @typedoc "A mapping of `:size` bytes. The pitches of a mapped image are the driver's choice."
  @type t :: %__MODULE__{
          ref: term(),
          size: pos_integer(),
          row_pitch: non_neg_integer(),
          slice_pitch: non_neg_integer(),
          queue: OpenCL.Queue.t()
        }

  @doc """
  Waits for earlier commands, and maps a buffer or an image until `unmap/2`.

  `open/3` does both around a function.

  ## Options

    * `:access` - `:read_write`, the default, `:read_only` or `:write_only`
    * `:offset`, `:size` - the part of a buffer; by default all
    * `:origin`, `:region` - the part of an image; by default all
    * `:live` - `true` maps fine-grained shared memory at once, and lets kernels use it meanwhile
    * `:timeout` - how many milliseconds to wait; by default `:infinity`
    * `:queue` - by default the memory's own
    * `:wait_for` - events that must complete first

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hello")
      iex> {:ok, mapping} = Mapping.new(buffer, offset: 1, size: 3, access: :read_only)
      iex> Mapping.read!(mapping)
      "ell"
      iex> Event.await(Mapping.unmap!(mapping))
      :ok
  """
  @spec new(Buffer.t() | Image.t(), keyword()) :: OpenCL.result(t())
  def new(memory, options \\ []), do: result(:opencl_mapping.new(memory, options))
  defbang new(memory, options \\ [])

  @doc """
  Calls `fun` with a mapping, and returns what it gives.

  It then unmaps and waits for that, even if `fun` raises. It takes the options of `new/2`.

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hello")
      iex> Mapping.open(buffer, [access: :read_only], &Mapping.read!/1)
      {:ok, "hello"}
  """
  @spec open(Buffer.t() | Image.t(), keyword(), (t() -> term())) :: OpenCL.result(term())
  def open(memory, options \\ [], fun), do: result(:opencl_mapping.open(memory, options, fun))
  defbang open(memory, options \\ [], fun)

  @doc """
  Copies bytes out of the mapping.

  ## Options

    * `:offset` - the first byte, counted in the mapping; by default 0
    * `:size` - how many; by default all to its end

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hello")
      iex> Mapping.open!(buffer, &Mapping.read(&1, offset: 3))
      {:ok, "lo"}
  """
  @spec read(t(), keyword()) :: OpenCL.result(binary())
  def read(mapping, options \\ []), do: result(:opencl_mapping.read(mapping, options))
  defbang read(mapping, options \\ [])

  @doc """
  Copies `data` into the mapping.

  ## Options

    * `:offset` - where it goes, counted in the mapping; by default 0

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "cat")
      iex> Mapping.open!(buffer, &Mapping.write(&1, "u", offset: 1))
      :ok
      iex> Buffer.read!(buffer)
      "cut"
  """
  @spec write(t(), iodata(), keyword()) :: OpenCL.result()
  def write(mapping, data, options \\ []),
    do: result(:opencl_mapping.write(mapping, data, options))

  defbang write(mapping, data, options \\ [])

  @doc """
  Ends the mapping, and returns an event after which commands see what was written.

  ## Options

    * `:queue` - by default the one that mapped it
    * `:wait_for` - events that must complete first

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "cat")
      iex> mapping = Mapping.new!(buffer)
      iex> Mapping.write!(mapping, "h")
      iex> {:ok, event} = Mapping.unmap(mapping)
      iex> Buffer.read!(buffer, wait_for: [event])
      "hat"
  """
  @spec unmap(t(), keyword()) :: OpenCL.result(Event.t())
  def unmap(mapping, options \\ []), do: result(:opencl_mapping.unmap(mapping, options))
  defbang unmap(mapping, options \\ [])
end
