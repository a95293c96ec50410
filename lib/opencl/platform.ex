defmodule OpenCL.Platform do
  @moduledoc """
  Lists the installed drivers, which OpenCL calls platforms.

  Most programs need only `OpenCL.Device`. `OpenCL.info/1` gives a platform's vendor, version and
  extensions.
  """

  import OpenCL.Result

  defstruct [:ref, :name]

  @typedoc "A platform, with its `:name`."
  @type t :: %__MODULE__{ref: term(), name: String.t()}

  @doc """
  Returns every platform, or an empty list when no driver is installed.

  ## Examples

      iex> OpenCL.info!(Device.default!(), :platform) in Platform.list()
      true
  """
  @spec list() :: [t()]
  def list, do: bare(&:opencl_platform.list/0)

  @doc """
  Returns the devices of one platform.

  ## Examples

      iex> Enum.flat_map(Platform.list(), &Platform.devices/1) == Device.list()
      true
  """
  @spec devices(t()) :: [OpenCL.Device.t()]
  def devices(platform), do: bare(fn -> :opencl_platform.devices(platform) end)
end
