defmodule OpenCL.Profile do
  @moduledoc """
  The report of `OpenCL.profile/2`: what a function's kernels and transfers cost on their devices.

  It inspects as a table, and `to_chrome_trace/1` gives it to Perfetto. Times are in nanoseconds,
  sizes in bytes and bandwidths in bytes a second. [Observing](observing.md#profiles) says what
  each figure counts.

      iex> x = OpenCL.Array.from_list([3, 1, 2], :s32)
      iex> {_, report} = OpenCL.profile(fn -> OpenCL.Array.sort(x) end)
      iex> for kernel <- report.kernels, do: {kernel.name, kernel.calls}
      [{"sort", 1}]
  """

  defstruct ~w(time compile_time peak_memory kernels transfers left_out unmeasured untraced trace)a

  @typedoc """
  `time` runs until the last command has ended. The rows have the longest first. `left_out` counts
  the commands of other processes, `unmeasured` those that failed or got no times, and `untraced`
  those that the trace has no room for.
  """
  @type t :: %__MODULE__{
          time: non_neg_integer(),
          compile_time: non_neg_integer(),
          peak_memory: non_neg_integer(),
          kernels: [row()],
          transfers: [row()],
          left_out: non_neg_integer(),
          unmeasured: non_neg_integer(),
          untraced: non_neg_integer(),
          trace: binary()
        }

  @typedoc "The totals of one kernel, or of one kind of transfer, from one line on one device."
  @type row :: %{
          name: String.t(),
          file: String.t() | nil,
          line: non_neg_integer() | nil,
          device: String.t(),
          calls: non_neg_integer(),
          time: non_neg_integer(),
          bytes: non_neg_integer(),
          bandwidth: float() | nil
        }

  @doc """
  The report as JSON in the Chrome trace format, which [Perfetto](https://ui.perfetto.dev) opens.

  Write it to a file, and open that there.

      iex> x = OpenCL.Array.from_list([3, 1, 2], :s32)
      iex> {_, report} = OpenCL.profile(fn -> OpenCL.Array.sort(x) end)
      iex> OpenCL.Profile.to_chrome_trace(report) =~ ~s("name":"sort")
      true
  """
  @spec to_chrome_trace(t()) :: binary()
  def to_chrome_trace(report),
    do: OpenCL.Result.bare(fn -> :opencl_profile.to_chrome_trace(report) end)

  @doc false
  @spec new(:opencl_profile.t()) :: t()
  def new(report) do
    row = &Map.new(&1, fn {key, value} -> {key, if(value != :undefined, do: value)} end)
    rows = Map.new([:kernels, :transfers], &{&1, Enum.map(report[&1], row)})
    struct!(__MODULE__, Map.merge(report, rows))
  end

  defimpl Inspect do
    import Inspect.Algebra

    def inspect(report, _) do
      lines = report |> :opencl_profile.format() |> String.split("\n") |> Enum.map(&string/1)
      table = Enum.reduce(lines, empty(), &concat([&2, line(), &1]))
      concat(["#OpenCL.Profile<", nest(table, 2), line(), ">"])
    end
  end
end
