Code.require_file("support.exs", __DIR__)

defmodule FlowBench do
  alias OpenCL.{Buffer, Device, Flow, Program, Queue}

  @help """
  Measures what it costs the host to submit tasks to a flow and to replay a recording, beside plain
  launches of the same tiny kernel.

  Usage: mix run bench/flow.exs [--rounds N]
  """

  @source "kernel void advance(global const int *from, global int *to) { to[0] = from[0] + 1; }"
  @batch 100

  def main do
    rounds = Keyword.get(Bench.options(@help, rounds: :integer), :rounds, 201)
    Bench.describe_device()
    queue = Queue.new!(Device.default!())
    kernel = queue |> Program.build!(@source) |> Program.kernel!(:advance)
    submission(queue, kernel, rounds)
    IO.puts("")
    scaling(queue, kernel)
  end

  # Each launch reads what the one before wrote.
  defp chain(where) do
    [a, b] = for _ <- 1..2, do: Buffer.from_binary!(where, <<0::32>>)
    List.flatten(List.duplicate([{a, b}, {b, a}], div(@batch, 2)))
  end

  defp launch(where, kernel, {from, to}),
    do: OpenCL.launch!(where, kernel, [from, to], global_size: 1)

  defp launches(where, kernel, pairs), do: fn -> Enum.each(pairs, &launch(where, kernel, &1)) end

  defp submission(queue, kernel, rounds) do
    flow = Flow.new!(queue)
    {plain, tasks} = {launches(queue, kernel, chain(queue)), chain(flow)}
    apart = for {from, _} <- chain(flow), do: {from, Buffer.from_binary!(flow, <<0::32>>)}
    recording = Flow.record!(queue, plain)

    declared = fn {from, to} = pair ->
      Flow.task!(flow, [name: :step, read: from, write: to], fn -> launch(flow, kernel, pair) end)
    end

    ways = [
      {"plain launches", queue, plain},
      {"tasks in a chain", flow, launches(flow, kernel, tasks)},
      {"independent tasks", flow, launches(flow, kernel, apart)},
      {"named and declared tasks", flow, fn -> Enum.each(tasks, declared) end},
      {"one replay", queue, fn -> Flow.replay!(recording) end}
    ]

    times = for _ <- 0..rounds, do: for({_, where, run} <- ways, do: submit(where, run))
    medians = Enum.zip_with(tl(times), fn pairs -> Enum.zip_with(pairs, &Bench.median/1) end)

    rows =
      for {{name, _, _}, [submitted, done]} <- Enum.zip(ways, medians),
          do: [
            name,
            Bench.number(submitted),
            Bench.number(submitted / hd(hd(medians)), 2),
            Bench.number(done)
          ]

    Bench.table([["#{@batch} kernels as", "µs to submit", "of plain", "µs until done"] | rows])
  end

  defp submit(where, run) do
    submitted = Bench.microseconds(run)
    [submitted, submitted + Bench.microseconds(fn -> Flow.sync!(where) end)]
  end

  # Nothing waits between the batches, and one buffer is read by every task and never written.
  defp scaling(queue, kernel) do
    rows =
      for count <- [1000, 10_000, 100_000, 1_000_000] do
        flow = Flow.new!(queue)
        shared = Buffer.from_binary!(flow, <<0::32>>)
        batch = launches(flow, kernel, for({_, to} <- chain(flow), do: {shared, to}))

        {times, peaks} =
          Enum.unzip(
            for _ <- 1..div(count, @batch), do: {elem(:timer.tc(batch), 0), Bench.status("VmRSS")}
          )

        Flow.finalize!(flow)
        per_task = &Bench.number(&1 / @batch, 2)

        [
          "#{count}",
          per_task.(Bench.median(times)),
          per_task.(Enum.sum(times) / length(times)),
          "#{div(Enum.max(peaks), 1024)}"
        ]
      end

    Bench.table([["tasks in one flow", "median µs each", "mean", "peak resident MiB"] | rows])
  end
end

FlowBench.main()
