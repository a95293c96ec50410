for file <- ~w(support compare/work compare/contender),
    do: Code.require_file("#{file}.exs", __DIR__)

defmodule Compare do
  alias Compare.Contender

  @help """
  Usage: mix run bench/compare.exs [--rounds N] [--only WORK] [--busy-wait on|off] [--csv FILE]

  Runs the same work through our three APIs, Debian's erlang-cl, PyOpenCL where it is installed, and
  a loop in C. Each has its own OS process, and they take turns for every round (15). It does so with
  the VM's busy waiting on and then off. `make compare` runs it on every driver.

  A time is the median, ± half the range of the middle half. A ratio is the median of each round's
  own: our time over the peer's. --csv appends the ratios, for bench/chart.exs. The run fails if
  the contenders' results differ.
  """

  @busy_waiting [{"on", []}, {"off", ~w(+sbwt none +sbwtdcpu none +sbwtdio none)}]

  # The name, the work, how often in a round, the peer, and the most for our modern and classic APIs.
  @works [
    {"noop", :noop, 1_000_000, "erlang-cl", {1.1, 1.1}},
    {"enqueue", :enqueue, 2000, "erlang-cl", {0.8, 1.0}},
    {"the same, until done", :drain, 2000, "erlang-cl", {nil, nil}},
    {"launch and wait", :round_trip, 2000, "erlang-cl", {0.75, 0.75}},
    {"write, launch, read", :small_transfer, 1000, "erlang-cl", {0.8, 0.8}},
    {"write 256 MiB", :write, 3, "native", {1 / 0.95, 1 / 0.95}},
    {"read 256 MiB", {:in_a_row, :read}, 3, "native", {1 / 0.95, 1 / 0.95}},
    {"the first after a pause", {:after_a_pause, :read}, 1, "native", {1.1, 1.1}},
    {"allocate 64 MiB", :churn, 16, "erlang-cl", {0.25, 0.25}},
    {"1,000 processes", {:crowd, 1000}, 20_000, "erlang-cl", {0.5, 0.5}},
    {"10,000 processes", {:crowd, 10_000}, 30_000, "erlang-cl", {0.5, 0.5}}
  ]

  def main do
    options =
      Bench.options(@help, rounds: :integer, only: :string, busy_wait: :string, csv: :string)

    works = Enum.filter(@works, &(elem(&1, 0) =~ Keyword.get(options, :only, "")))
    Bench.describe_device()

    for {mode, flags} <- @busy_waiting, options[:busy_wait] in [nil, mode] do
      Bench.with_folder(fn folder ->
        contenders = Contender.start_all(flags, folder)

        results =
          for work <- works, do: measure(work, contenders, Keyword.get(options, :rounds, 15))

        IO.puts("Busy waiting #{mode}\n")
        report(results, Enum.map(contenders, &elem(&1, 0)))
        if options[:csv], do: File.write!(options[:csv], csv(results, mode), [:append])
        Enum.each(contenders, &Contender.stop(elem(&1, 1)))
      end)
    end
  end

  defp measure({name, work, count, peer, {modern, classic}}, contenders, rounds) do
    Bench.progress(name)
    ours = Enum.filter(contenders, &(elem(&1, 0) in Contender.ours()))

    round = fn ->
      Map.new(Enum.shuffle(contenders), fn {who, it} -> {who, Contender.time(it, work, count)} end)
    end

    round.()
    for {_, it} <- ours, do: Contender.slow_calls(it)
    times = for _ <- 1..rounds, do: round.()

    ratios =
      for {who, _} <- ours, hd(times)[peer] do
        {who, Bench.median(for one <- times, do: one[who] / one[peer]),
         if(who == "classic", do: classic, else: modern)}
      end

    {slow, calls} = Enum.unzip(for {_, it} <- ours, do: Contender.slow_calls(it))

    growth =
      if work in [:write, {:after_a_pause, :read}],
        do: Enum.max(for {_, it} <- ours, do: Contender.growth(it, work))

    check(name, work, contenders)

    %{
      name: name,
      times: times,
      peer: peer,
      ratios: ratios,
      slow: {Enum.sum(slow), Enum.sum(calls)},
      growth: growth
    }
  end

  defp check(name, work, contenders) do
    results = for {who, it} <- contenders, result = Contender.result(it, work), do: {who, result}

    if length(Enum.uniq_by(results, &elem(&1, 1))) > 1,
      do: raise("#{name}: the contenders' results differ: #{inspect(results)}")
  end

  defp report(results, names) do
    Bench.table([
      ["µs each" | names]
      | for(one <- results, do: [one.name | Enum.map(names, &spread(one.times, &1))])
    ])

    IO.puts("")

    rows =
      for %{ratios: [{_, _, most} | _]} = one <- results do
        verdicts =
          for {_, ratio, most} <- one.ratios,
              do: Bench.number(ratio, 2) <> if(most && ratio > most, do: " MISSED", else: "")

        slow =
          with {slow, calls} <- one.slow,
               do:
                 "#{slow} of #{calls}" <>
                   if(calls >= 1000 and slow > calls / 1000, do: " MISSED", else: "")

        [one.name, one.peer, if(most, do: Bench.number(most, 2), else: "") | verdicts] ++
          [slow, "#{one.growth}"]
      end

    Bench.table([
      ["ratio", "to", "target" | Contender.ours()] ++ ["calls over 200 µs", "MiB grown"] | rows
    ])

    IO.puts("")
  end

  defp spread(times, who) do
    case Enum.sort(for one <- times, one[who], do: 1.0e6 * one[who]) do
      [] ->
        ""

      sorted ->
        [low, median, high] = for part <- 1..3, do: Enum.at(sorted, div(part * length(sorted), 4))
        decimals = Enum.count([100, 10, 1], &(median < &1))
        "#{Bench.number(median, decimals)} ±#{round(50 * (high - low) / median)}%"
    end
  end

  defp csv(results, mode) do
    for one <- results,
        {who, ratio, most} <- one.ratios,
        do: [
          Enum.map_join(
            [Bench.driver(), mode, one.name, one.peer, who, ratio, most],
            ",",
            &~s("#{&1}")
          ),
          "\n"
        ]
  end
end

Compare.main()
