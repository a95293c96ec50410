defmodule Mix.Tasks.Opencl.Check do
  @shortdoc "Tests the OpenCL devices, and prints a report"
  @moduledoc """
  Tests each OpenCL device against values computed on the host, and prints a report.

  The report is fit for a bug report. Only a worker loads the driver, so one that crashes or hangs
  costs a line of it. The task exits with 1 if a check fails, and with 2 for a bad command line. See
  [Checking a machine](check.md).

  #{OpenCL.Check.options()}
  ## Examples

      $ mix opencl.check
      $ mix opencl.check --device gpu --only sort,fft
  """

  use Mix.Task

  @requirements ["app.config"]

  @impl true
  @spec run([String.t()]) :: :ok
  def run(arguments), do: OpenCL.Check.main(arguments)
end
