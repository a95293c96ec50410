defmodule Mix.Tasks.Opencl.Tune do
  @shortdoc "Finds the tile and group sizes that each GPU runs quickest"
  @moduledoc """
  Searches for the tile and group sizes that each GPU runs quickest, and keeps them for later.

  They are stored beside the program cache. It can take minutes, and changes no result. In a
  release, use `OpenCL.tune/1`. See [Warming up and tuning](tuning.md#tuning-a-gpu).

  ## Options

      --device FILTER    tune one device, such as gpu or opencl:gpu:0, and not all

  ## Examples

      $ mix opencl.tune
      $ mix opencl.tune --device gpu
  """

  use Mix.Task

  alias OpenCL.Device

  @requirements ["app.config"]

  @impl true
  @spec run([String.t()]) :: :ok
  def run(arguments) do
    case OptionParser.parse!(arguments, strict: [device: :string]) do
      {[], []} -> tune(Device.list())
      {given, []} -> tune([Device.select!(given[:device])])
      {_, [extra | _]} -> Mix.raise("cannot use #{extra}; the only option is --device FILTER")
    end
  rescue
    error in OpenCL.Error -> Mix.raise(Exception.message(error))
  end

  defp tune([]), do: Mix.raise(String.trim_trailing(OpenCL.describe_devices()))

  defp tune(devices) do
    Enum.each(devices, fn device ->
      Mix.shell().info("#{device.filter} (#{device.name})")
      Enum.each(lines(OpenCL.tune!(device)), &Mix.shell().info("  " <> &1))
    end)
  end

  defp lines(tuning) when tuning == %{}, do: ["a CPU has nothing to tune"]

  defp lines(tuning) do
    for {knob, %{choice: choice, time: time}} <- Enum.sort(tuning),
        do: "#{knob}: #{inspect(choice)}, in #{round(100 * time)}% of the untuned time"
  end
end
