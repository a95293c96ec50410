defmodule Mix.Tasks.Opencl.Check do
  @shortdoc "Tests the OpenCL devices, and prints a report"
  @moduledoc """
  Tests each OpenCL device against values computed on the host, and prints a report fit for a bug
  report. It exits with 1 if a check fails. See docs/check.md.

  #{OpenCL.Check.options()}
  """

  use Mix.Task

  @requirements ["app.config"]

  @impl true
  @spec run([String.t()]) :: :ok
  def run(arguments), do: OpenCL.Check.main(arguments)
end
