defmodule OpenCL.Context do
  @moduledoc """
  Groups devices that share memory, programs and events.

  Each device has a `default/1` context, which is enough for most programs. Make your own to share
  buffers between devices, or to give a part of your system a limit on its memory. See
  [Memory and safety](memory-and-safety.md#memory).
  """

  import OpenCL.Result

  alias OpenCL.Device

  defstruct [:ref, :devices]

  @typedoc "A context, with its `:devices`."
  @type t :: %__MODULE__{ref: term(), devices: [Device.t()]}

  @typedoc "A context. A queue or a flow stands for its own, and a device for its default one."
  @type like :: t() | OpenCL.Flow.where()

  @doc """
  Creates a context over one device, or several of one platform.

  ## Options

    * `:pool_cap` - how many bytes of freed memory are kept for reuse
    * `:memory_limit` - how many bytes may be allocated in all

  Each is by default the [setting](getting-started.md#settings) of that name.

  ## Examples

      iex> {:ok, context} = Context.new(Device.default!(), memory_limit: 1_000_000)
      iex> {:error, error} = Buffer.new(Queue.new!(context), 2_000_000)
      iex> error.reason
      :memory_limit
  """
  @spec new(Device.t() | [Device.t()], keyword()) :: OpenCL.result(t())
  def new(devices, options \\ []), do: result(:opencl_context.new(devices, options))
  defbang new(devices, options \\ [])

  @doc """
  Returns the context that the whole node shares for a device.

  It is created on first use.

  ## Examples

      iex> device = Device.default!()
      iex> Context.default(device) == Queue.default(device).context
      true
  """
  @spec default(Device.t()) :: t()
  def default(device), do: bare(fn -> :opencl_context.default(device) end)

  @doc """
  Returns how much memory the context holds, and how well its pool works.

  | Key | Value |
  |---|---|
  | `:allocated` | the bytes that it has from the driver |
  | `:pooled` | the part of them that is kept for reuse |
  | `:hits`, `:misses` | the allocations that the pool could and could not serve |
  | `:pool_cap`, `:memory_limit` | as for `new/2` |

  `OpenCL.memory/0` covers the whole node.

  ## Examples

      iex> context = Context.new!(Device.default!())
      iex> OpenCL.release(Buffer.new!(Queue.new!(context), 4096))
      iex> {:ok, memory} = Context.memory(context)
      iex> Map.take(memory, [:allocated, :hits, :misses])
      %{allocated: 4096, hits: 0, misses: 1}
  """
  @spec memory(like()) :: OpenCL.result(%{atom() => non_neg_integer() | :infinity})
  def memory(context), do: result(:opencl_context.memory(context))
  defbang memory(context)

  @doc """
  Gives the pool's memory back to the driver, and returns how many bytes that was.

  It also lets go of the tables that FFTs keep, which are made again when needed.

  ## Examples

      iex> context = Context.new!(Device.default!())
      iex> OpenCL.release(Buffer.new!(Queue.new!(context), 4096))
      iex> Context.trim(context)
      {:ok, 4096}
  """
  @spec trim(like()) :: OpenCL.result(non_neg_integer())
  def trim(context), do: result(:opencl_context.trim(context))
  defbang trim(context)
end
