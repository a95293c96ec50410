defmodule OpenCL.Mapping do
  @moduledoc """
  Host access to a buffer or an image without a command for each read and write.

  Bytes are copied in and out, so no binary ever changes, and access after the unmap is an error.
  A mapping that is dropped is unmapped. The pitches of a mapped image are the driver's choice.

      iex> buffer = OpenCL.Buffer.from_binary!(OpenCL.Device.default!(), "cat")
      iex> OpenCL.Mapping.open!(buffer, [], &OpenCL.Mapping.write!(&1, "b"))
      iex> OpenCL.Buffer.read!(buffer)
      "bat"
  """

  import OpenCL.Result

  alias OpenCL.{Buffer, Event, Image}

  defstruct [:ref, :size, :row_pitch, :slice_pitch, :queue]

  @type t :: %__MODULE__{
          ref: term(),
          size: pos_integer(),
          row_pitch: non_neg_integer(),
          slice_pitch: non_neg_integer(),
          queue: OpenCL.Queue.t()
        }

  @doc """
  Maps memory, waiting for earlier commands.

  ## Options

    * `:access` - `:read_write`, `:read_only` or `:write_only`
    * `:offset`, `:size` - the part of a buffer
    * `:origin`, `:region` - the part of an image
    * `:live` - maps fine-grained shared memory at once, and lets kernels use it meanwhile
    * `:queue`, `:wait_for`, `:timeout`
  """
  @spec new(Buffer.t() | Image.t(), keyword()) :: OpenCL.result(t())
  def new(memory, options \\ []), do: result(:opencl_mapping.new(memory, options))
  defbang new(memory, options \\ [])

  @doc "Calls `fun` with a mapping, then unmaps and waits for that, even if `fun` raises."
  @spec open(Buffer.t() | Image.t(), keyword(), (t() -> term())) :: OpenCL.result(term())
  def open(memory, options \\ [], fun), do: result(:opencl_mapping.open(memory, options, fun))
  defbang open(memory, options \\ [], fun)

  @doc "Copies out `:size` bytes from `:offset` in the mapping, by default to its end."
  @spec read(t(), keyword()) :: OpenCL.result(binary())
  def read(mapping, options \\ []), do: result(:opencl_mapping.read(mapping, options))
  defbang read(mapping, options \\ [])

  @doc "Copies `data` in at `:offset`."
  @spec write(t(), iodata(), keyword()) :: OpenCL.result()
  def write(mapping, data, options \\ []),
    do: result(:opencl_mapping.write(mapping, data, options))

  defbang write(mapping, data, options \\ [])

  @doc "Ends the mapping. Commands after the event see what was written."
  @spec unmap(t(), keyword()) :: OpenCL.result(Event.t())
  def unmap(mapping, options \\ []), do: result(:opencl_mapping.unmap(mapping, options))
  defbang unmap(mapping, options \\ [])
end
