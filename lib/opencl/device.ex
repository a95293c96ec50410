defmodule OpenCL.Device do
  @moduledoc "Devices, and choosing among them. Only the first call asks the driver."

  import OpenCL.Result

  defstruct [:ref, :name, :type, :filter]

  @type t :: %__MODULE__{
          ref: term(),
          name: String.t(),
          type: :gpu | :cpu | :accelerator | :custom,
          filter: String.t() | nil
        }

  @doc "The devices of every platform. The list is empty when no driver is installed."
  @spec list() :: [t()]
  def list, do: bare(&:opencl_device.list/0)

  @doc """
  The first device that a filter or a predicate accepts.

  A filter is alternatives of `backend:type:index` separated by commas, with any part left out:
  `"gpu"`, `"opencl:cpu:0"`, `"gpu,cpu"`, `"1"`. The index counts matching devices from zero.

      iex> {:ok, device} = OpenCL.Device.select("gpu,cpu")
      iex> OpenCL.Device.select(OpenCL.Device.filter_string(device)) == {:ok, device}
      true
  """
  @spec select(String.t() | atom() | non_neg_integer() | (t() -> as_boolean(term()))) ::
          OpenCL.result(t())
  def select(filter), do: result(:opencl_device.select(filter))
  defbang select(filter)

  @doc """
  The device that the filter in `OPENCL_DEVICE` or `config :cl, device: filter` selects; without
  either, a GPU if there is one, and a discrete one before an integrated one. It is chosen once.
  """
  @spec default() :: OpenCL.result(t())
  def default, do: result(:opencl_device.default())
  defbang default()

  @doc "The filter that selects this device. A sub-device has none."
  @spec filter_string(t()) :: String.t()
  def filter_string(device), do: bare(fn -> :opencl_device.filter_string(device) end)

  @doc """
  Splits a device into sub-devices: `{:equally, units}`, `{:by_counts, [units]}` or
  `{:by_affinity_domain, domain}`.
  """
  @spec partition(t(), :opencl_device.partition()) :: OpenCL.result([t()])
  def partition(device, partition), do: result(:opencl_device.partition(device, partition))
  defbang partition(device, partition)

  @doc """
  The clock of profiling times and the driver's host clock, read together, in nanoseconds.
  """
  @spec clocks(t()) :: OpenCL.result(%{device: integer(), host: integer()})
  def clocks(device), do: result(:opencl_device.clocks(device))
  defbang clocks(device)
end
