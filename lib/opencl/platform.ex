defmodule OpenCL.Platform do
  @moduledoc "Platforms: the installed drivers."

  import OpenCL.Result

  defstruct [:ref, :name]

  @type t :: %__MODULE__{ref: term(), name: String.t()}

  @doc "Every platform. The list is empty when no driver is installed."
  @spec list() :: [t()]
  def list, do: bare(&:opencl_platform.list/0)

  @doc "The platform's devices."
  @spec devices(t()) :: [OpenCL.Device.t()]
  def devices(platform), do: bare(fn -> :opencl_platform.devices(platform) end)
end
