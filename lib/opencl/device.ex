defmodule OpenCL.Device do
  @moduledoc """
  Finds the GPUs and CPUs that work can run on, and chooses among them.

      iex> device = Device.default!()
      iex> OpenCL.info!(device, :max_compute_units) > 0
      true

  Only the first call asks the driver. `OpenCL.info/2` gives a device's limits and features, and
  `mix opencl.info` prints the main ones.
  """

  import OpenCL.Result

  defstruct [:ref, :name, :type, :filter]

  @typedoc "A device, with its `:name`, its `:type`, and the `:filter` that selects it."
  @type t :: %__MODULE__{
          ref: term(),
          name: String.t(),
          type: :gpu | :cpu | :accelerator | :custom,
          filter: String.t() | nil
        }

  @doc """
  Returns the devices of every platform, or an empty list when no driver is installed.

  ## Examples

      iex> Device.default!() in Device.list()
      true
  """
  @spec list() :: [t()]
  def list, do: bare(&:opencl_device.list/0)

  @doc """
  Returns the first device that a filter or a predicate accepts.

  A filter is alternatives of `backend:type:index` separated by commas, with any part left out:
  `"gpu"`, `"opencl:cpu:0"`, `"gpu,cpu"`, `"1"`. The index counts matching devices from zero.

  ## Examples

      iex> {:ok, device} = Device.select("gpu,cpu")
      iex> device.type in [:gpu, :cpu]
      true

      iex> {:error, error} = Device.select(&(&1.name == "Abacus"))
      iex> error.reason
      :device_not_found
  """
  @spec select(String.t() | atom() | non_neg_integer() | (t() -> as_boolean(term()))) ::
          OpenCL.result(t())
  def select(filter), do: result(:opencl_device.select(filter))
  defbang select(filter)

  @doc """
  Returns the device that work runs on when none is named.

  That is the one which the filter in `OPENCL_DEVICE` or `config :cl, device: filter` selects.
  Without either it is a GPU if there is one, and a discrete one before an integrated one. It is
  chosen once.

  ## Examples

      iex> Device.default() == {:ok, Array.device(Array.zeros(1, :f32))}
      true
  """
  @spec default() :: OpenCL.result(t())
  def default, do: result(:opencl_device.default())
  defbang default()

  @doc """
  Returns the filter that selects this device, such as `"opencl:gpu:0"`, to put in a setting.

  It raises for a sub-device, which has none.

  ## Examples

      iex> device = Device.default!()
      iex> Device.select!(Device.filter_string(device)) == device
      true
  """
  @spec filter_string(t()) :: String.t()
  def filter_string(device), do: bare(fn -> :opencl_device.filter_string(device) end)

  @doc """
  Splits a device into sub-devices, which each have some of its compute units.

  The partition is `{:equally, units}`, `{:by_counts, [units]}` or `{:by_affinity_domain, domain}`.
  The device's `:partition_properties` in `OpenCL.info/2` say which it can do.

  ## Examples

      iex> {:ok, [part | _]} = Device.partition(Device.default!(), {:equally, 1})
      iex> OpenCL.info!(part, :max_compute_units)
      1
  """
  @spec partition(t(), :opencl_device.partition()) :: OpenCL.result([t()])
  def partition(device, partition), do: result(:opencl_device.partition(device, partition))
  defbang partition(device, partition)

  @doc """
  Reads the device's clock and the driver's host clock together, in nanoseconds.

  Use it to place the times of `OpenCL.Event.profile/1` on the host's clock. A device without such
  clocks gives the error `:unsupported`.

  ## Examples

      iex> {:ok, earlier} = Device.clocks(Device.default!())
      iex> {:ok, later} = Device.clocks(Device.default!())
      iex> later.device >= earlier.device and later.host >= earlier.host
      true
  """
  @spec clocks(t()) :: OpenCL.result(%{device: integer(), host: integer()})
  def clocks(device), do: result(:opencl_device.clocks(device))
  defbang clocks(device)
end
