Code.require_file("support.exs", __DIR__)

defmodule Bench.Noop do
  @help """
  Usage: mix run bench/noop.exs [options]

  Measures what a call into the NIF costs: plain, rescheduled as dirty, and always dirty.
  It needs no OpenCL driver.

    --time MS          how long each row is measured (500)
    --warmup MS        how long each row runs before that (100)
    --processes N,...  how many processes call at once (1, and 8 for each scheduler)
    --format FORMAT    table, csv or json (table)
    --help

  Busy waiting decides what a dirty hop costs. To measure without it, as in many containers:
    ELIXIR_ERL_OPTIONS="+sbwt none +sbwtdcpu none +sbwtdio none" mix run bench/noop.exs
  """

  @columns [:call, :processes, :median_ns, :p99_ns, :ratio, :calls_per_second]

  def main do
    options =
      Bench.options(@help, time: :integer, warmup: :integer, processes: :string, format: :string)

    format = Keyword.get(options, :format, "table")
    if format not in ~w(table csv json), do: Bench.usage_error("--format is table, csv or json")

    settings = [
      time: options[:time],
      warmup: options[:warmup],
      processes:
        options[:processes] && Enum.map(String.split(options[:processes], ","), &count/1),
      progress:
        &Bench.progress("#{&1} from #{&2} #{if &2 == 1, do: "process", else: "processes"}")
    ]

    case OpenCL.measure_noops(settings) do
      {:ok, report} -> IO.write(render(format, report))
      {:error, error} -> Bench.usage_error(error.message)
    end
  end

  defp count(text) do
    case Integer.parse(String.trim(text)) do
      {count, ""} -> count
      _ -> text
    end
  end

  defp render("table", report), do: ["\n", :opencl_bench.format(report)]
  defp render("json", report), do: [json(report), "\n"]

  defp render("csv", report) do
    rows = for row <- report.rows, do: Enum.map(@columns, &plain(row[&1]))
    for cells <- [@columns | rows], do: [Enum.join(cells, ","), "\n"]
  end

  defp plain(value), do: if(is_float(value), do: Bench.number(value, 2), else: to_string(value))

  # Every string in a report is a word of ours or the value of a flag that the VM accepted.
  defp json(%{} = map),
    do: [
      "{",
      Enum.map_intersperse(map, ",", fn {key, value} -> [json(key), ":", json(value)] end),
      "}"
    ]

  defp json(list) when is_list(list), do: ["[", Enum.map_intersperse(list, ",", &json/1), "]"]
  defp json(number) when is_number(number), do: plain(number)
  defp json(word), do: inspect(to_string(word))
end

Bench.Noop.main()
