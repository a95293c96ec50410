defmodule OpenCL.Context do
  @moduledoc "Contexts: devices that share memory, programs and events."

  import OpenCL.Result

  alias OpenCL.Device

  defstruct [:ref, :devices]

  @type t :: %__MODULE__{ref: term(), devices: [Device.t()]}
  @typedoc "A queue stands for its context, and a device for its default context."
  @type like :: t() | OpenCL.Flow.where()

  @doc """
  A context over one device, or several of one platform.

  ## Options

    * `:pool_cap` - how many bytes of freed memory are kept for reuse
    * `:memory_limit` - how many bytes may be allocated in all
  """
  @spec new(Device.t() | [Device.t()], keyword()) :: OpenCL.result(t())
  def new(devices, options \\ []), do: result(:opencl_context.new(devices, options))
  defbang new(devices, options \\ [])

  @doc "The context that the whole node shares for this device, created on first use."
  @spec default(Device.t()) :: t()
  def default(device), do: bare(fn -> :opencl_context.default(device) end)

  @doc """
  The bytes `:allocated` and `:pooled`, the pool's `:hits` and `:misses`, and the context's
  options.
  """
  @spec memory(like()) :: OpenCL.result(%{atom() => non_neg_integer() | :infinity})
  def memory(context), do: result(:opencl_context.memory(context))
  defbang memory(context)

  @doc """
  Gives the pool's memory back to the driver, and returns how many bytes that was. It also lets go
  of the tables that FFTs keep, which are made again when needed.
  """
  @spec trim(like()) :: OpenCL.result(non_neg_integer())
  def trim(context), do: result(:opencl_context.trim(context))
  defbang trim(context)
end
