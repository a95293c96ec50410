Code.require_file("support.exs", __DIR__)

defmodule Bench.LargeNode do
  @moduledoc "Long-lived servers that leave arrays as garbage, with and without a crowd of idle processes."
  alias OpenCL.{Array, Context}

  @mib 2 ** 20
  @live 20
  @size 16 * @mib
  @requests 500
  @rounds 5
  @nodes [
    {"one server", 1, 0},
    {"200 servers", 200, 0},
    {"200 servers and 100,000 idle processes", 200, 100_000}
  ]

  def run do
    live = for _ <- 1..@live, do: Array.full(@size, 1, :u8)
    rounds = for round <- 1..@rounds, do: Enum.map(@nodes, &measure(&1, round))
    [empty | _] = times = Enum.zip_with(rounds, & &1)
    ratio = &Bench.median(Enum.zip_with(&1, empty, fn own, base -> mean(own) / mean(base) end))

    Bench.table([
      ["a new array, beside", "mean µs", "median µs", "p99 µs", "of one server's mean"]
      | for {{name, _, _}, own} <- Enum.zip(@nodes, times) do
          all = own |> List.flatten() |> Enum.sort()
          figures = [mean(all), Bench.median(all), Enum.at(all, div(99 * length(all), 100))]
          [name | Enum.map(figures, &Bench.number(&1, 0))] ++ [Bench.number(ratio.(own), 2)]
        end
    ])

    cap = Context.memory!(Array.queue(hd(live))).pool_cap

    IO.puts("""

    The target is 2. The peak was #{div(OpenCL.memory().peak, @mib)} MiB, with #{div(@live * @size, @mib)} MiB live. \
    Its target is twice that and the pool's limit of #{div(cap, @mib)} MiB.
    """)

    Enum.each(live, &OpenCL.release!/1)
    Context.trim!(Array.queue(hd(live)))
  end

  defp mean(numbers), do: Enum.sum(numbers) / length(numbers)

  # Microseconds to make each array, collections included.
  defp measure({name, servers, idle}, round) do
    Bench.progress("#{name}, round #{round}")
    :rand.seed(:exsss, round)
    crowd = for _ <- 1..idle//1, do: spawn_link(fn -> receive(do: (:stop -> :ok)) end)
    servers = for _ <- 1..servers, do: elem(Agent.start_link(fn -> nil end), 1)

    times =
      for _ <- 1..@requests do
        {server, size} = {Enum.random(servers), :rand.uniform(@size)}
        Agent.get(server, fn _ -> request(size) end, :infinity)
      end

    Enum.each(servers, &Agent.stop/1)
    Enum.each(crowd, &send(&1, :stop))
    Process.sleep(500)
    times
  end

  defp request(size) do
    {time, array} = :timer.tc(fn -> Array.full(size, 1, :u8) end)
    1 = Array.at(array, size - 1)
    time
  end
end

defmodule Bench.Soak do
  alias OpenCL.{Buffer, Event, Mapping, Program, Queue}

  @help """
  Usage: mix run bench/soak.exs [--operations N]

  Runs a million (--operations) mixed operations from short-lived processes, checking every read,
  and shows memory and threads after each tenth. It fails if either is still growing in the second
  half. Then it times allocations in servers that leave garbage, in an empty node and in a large
  one. It reads /proc, so it needs Linux.
  """

  @source "kernel void add(global uchar *x, uchar k) { x[get_global_id(0)] += k; }"
  @processes 8
  @operations_per_visit 10

  def main do
    operations = Keyword.get(Bench.options(@help, operations: :integer), :operations, 1_000_000)
    Bench.describe_device()
    device = OpenCL.Device.default!()
    visits = max(1, div(operations, 10 * @processes * @operations_per_visit))

    samples =
      for tenth <- 1..10 do
        1..@processes
        |> Enum.map(fn _ -> Task.async(fn -> work(device, visits) end) end)
        |> Task.await_many(:infinity)

        done = tenth * visits * @processes * @operations_per_visit
        Bench.progress("#{done} operations")
        Process.sleep(100)

        [
          done,
          Bench.status("VmRSS") / 1024,
          :erlang.memory(:total) / 2 ** 20,
          OpenCL.memory().allocated / 2 ** 20,
          Bench.status("Threads")
        ]
      end

    rows =
      for sample <- samples,
          do: Enum.map(sample, &if(is_float(&1), do: Bench.number(&1), else: "#{&1}"))

    Bench.table([["operations", "resident MiB", "VM MiB", "device MiB", "threads"] | rows])
    verdict(Enum.split(samples, 5))
    # Last, since the memory that it leaves behind would hide growth.
    IO.puts("")
    Bench.LargeNode.run()
  end

  defp verdict({first, second}) do
    most = fn samples, column -> samples |> Enum.map(&Enum.at(&1, column)) |> Enum.max() end
    {memory, threads} = {most.(second, 1) / most.(first, 1), most.(second, 4) - most.(first, 4)}

    IO.puts(
      "\nSecond half beside the first: #{Bench.number(memory, 2)}x the resident memory, and threads differ by #{threads}."
    )

    # Workers for builds come and go with demand, up to one for each process.
    if memory > 1.15 or threads > @processes, do: System.halt(1)
  end

  defp work(device, visits) do
    queue = Queue.new!(device)
    add = queue |> Program.build!(@source) |> Program.kernel!(:add)
    for _ <- 1..visits, reduce: :ok, do: (_ -> visit(queue, add))
  end

  defp visit(queue, add) do
    {size, k} = {Enum.random([64, 4096, 100_000]), Enum.random(1..100)}
    x = Buffer.new!(queue, size)
    y = Buffer.from_binary!(queue, :binary.copy(<<k>>, 64))
    gate = Event.new!(queue)
    Buffer.copy!(y, x, wait_for: if(k <= 5, do: [gate], else: []))
    Event.complete!(gate)
    OpenCL.launch!(queue, add, [x, k], global_size: 32)
    :ok = :clu.apply_kernel_args(OpenCL.to_classic(add), [OpenCL.to_classic(x), 1])

    :ok =
      :cl.nowait_enqueue_nd_range_kernel(
        OpenCL.to_classic(queue),
        OpenCL.to_classic(add),
        [32],
        [],
        []
      )

    if k > 90, do: Mapping.open!(x, [], &Mapping.read!/1), else: Buffer.read_async!(x)
    expected = <<2 * k + 1, k>>
    ^expected = Buffer.read!(x, offset: 31, size: 2)
    if rem(k, 2) == 0, do: OpenCL.release!(x), else: :ok
  end
end

Bench.Soak.main()
