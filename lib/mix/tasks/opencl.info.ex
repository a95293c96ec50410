defmodule Mix.Tasks.Opencl.Info do
  @shortdoc "Prints the OpenCL devices"
  @moduledoc """
  Prints the OpenCL devices with their filter strings and limits, or why there are none.

  It also explains a GPU driver that lacks the `.icd` file that makes it visible, or fails to load. It
  takes no options. In a release, `OpenCL.describe_devices/0` gives the same text.

  ## Examples

      $ mix opencl.info
  """

  use Mix.Task

  @requirements ["app.config"]

  @impl true
  @spec run([String.t()]) :: :ok
  def run([]), do: IO.write(OpenCL.describe_devices())
  def run(_), do: Mix.raise("mix opencl.info takes no arguments")
end
