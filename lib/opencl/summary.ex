defmodule OpenCL.Summary do
  @moduledoc false
  # One line about a handle, from its fields alone: inspecting never calls the driver.

  @spec of(OpenCL.handle()) :: String.t()
  def of(%module{} = handle), do: "##{inspect(module)}<#{details(handle)}>"

  defp details(%{filter: _, name: name} = device), do: "#{where(device)} #{name}"
  defp details(%{name: name}), do: name

  defp details(%{devices: devices} = context),
    do: "#{id(context)} on #{Enum.map_join(devices, ", ", &where/1)}"

  defp details(%{id: id, device: device}), do: "#{id} on #{where(device)}"
  defp details(%{device: device} = queue), do: "#{id(queue)} on #{where(device)}"

  defp details(%{format: {order, channel}, size: size, type: type, queue: %{device: device}}) do
    "#{type} #{size |> Tuple.to_list() |> Enum.join("x")} #{order} #{channel} on #{where(device)}"
  end

  defp details(%{size: size, queue: %{device: device}}), do: "#{size} bytes on #{where(device)}"
  defp details(handle), do: id(handle)

  @spec where(OpenCL.Device.t()) :: String.t()
  def where(%{filter: nil} = device), do: "sub-device #{id(device)}"
  def where(%{filter: filter}), do: filter

  defp id(%{ref: {_tag, id, _resource}}), do: id
end
