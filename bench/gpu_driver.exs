Code.require_file("support.exs", __DIR__)

defmodule Bench.GpuDriver do
  use OpenCL.Worker
  import Support.Ticker
  alias OpenCL.{Array, Buffer, Device, Event, Program, Queue}
  alias Support.Layer

  @help """
  Usage: mix run bench/gpu_driver.exs [--rounds N]

  How the binding fares, on one scheduler, when the test layer makes the driver behave as GPU
  drivers are reported to. Each figure stands beside the same with the defence switched off, by
  telling the binding that the driver has no such habit. Shown is the median of 5 rounds (--rounds).
  """

  @source """
  kernel void spin(global uint *x, uint n) {
    uint v = x[0];
    for (uint i = 0; i < n; i++) v = v * 1664525u + 1013904223u;
    x[0] = v;
  }
  """

  def main do
    rounds = Bench.options(@help, rounds: :integer)[:rounds] || 5
    Bench.describe_device()
    tickers(rounds)
    waits(rounds)
    costs(rounds)
  end

  defp run(commands, quirks, fun),
    do: Layer.run([commands: commands, flags: ~w(+S 1), env: [{"OPENCL_QUIRKS", quirks}]], fun)

  # Gives a function that launches a kernel of about so many milliseconds.
  defp spinner(queue) do
    {spin, x} = {Program.kernel!(Program.build!(queue, @source), :spin), Buffer.new!(queue, 4)}
    launch = &OpenCL.launch!(queue, spin, [x, &1], global_size: 1)
    Event.await!(launch.(1))
    {microseconds, _} = :timer.tc(fn -> Event.await!(launch.(200_000_000)) end)
    &launch.(round(&1 * 1000 * 200_000_000 / microseconds))
  end

  defp tickers(rounds) do
    rows =
      for {habit, commands} <- [
            {"transfers block", ["block_transfers"]},
            {"every enqueue and flush blocks", ["depth 1", "block clFlush"]}
          ],
          # A VM for each round, so that each call meets the busy queue for the first time.
          gaps = &for(_ <- 1..rounds, do: run(commands, &1, fn -> gaps() end)),
          [ours, off] = Enum.map(["", "+never_blocks"], gaps),
          {name, _} <- hd(ours) do
        median = fn all, side -> Bench.median(for gaps <- all, do: elem(gaps[name], side)) end
        figures = [median.(ours, 0), median.(ours, 1), median.(off, 1)]
        ["#{habit}: #{name}" | Enum.map(figures, &Bench.number/1)]
      end

    Bench.table([["worst gap in ms, behind a kernel of 300 ms", "idle", "working", "off"] | rows])
  end

  defp gaps do
    queue = Queue.new!(Device.default!())
    {spin, x} = {spinner(queue), Buffer.from_binary!(queue, :binary.copy(<<7>>, 16_384))}
    array = Array.iota(100, :s32, queue: queue)
    [classic_queue, classic_x] = Enum.map([queue, x], &OpenCL.to_classic/1)

    calls = [
      read: fn -> <<7>> = Buffer.read!(x, size: 1) end,
      write: fn -> Event.await!(Buffer.write!(x, :binary.copy(<<7>>, 16_384))) end,
      rectangle: fn -> <<7, 7>> = Buffer.read_rect!(x, {1, 2}, row_pitch: 8) end,
      sum: fn -> 4950 = Array.sum(array) end,
      classic: fn ->
        {:ok, read} = :cl.enqueue_read_buffer(classic_queue, classic_x, 0, 1, [])
        {:ok, <<7>>} = :cl.wait(read)
      end
    ]

    for {name, call} <- calls do
      for _ <- 1..2000, do: call.()

      {name,
       {worst_gap(fn -> Process.sleep(300) end), worst_gap(fn -> spin.(300) && call.() end)}}
    end
  end

  defp waits(rounds) do
    rows =
      for habit <- ["callbacks late 20", "callbacks never"],
          [ours, off] =
            Enum.map(["", "+prompt_callbacks"], &run([habit], &1, fn -> lags(rounds) end)),
          {{ms, lag}, {_, lag_off}} <- Enum.zip(ours, off) do
        ["#{habit}: #{ms} ms" | Enum.map([max(1, ms / 10), lag, lag_off], &Bench.number(&1, 2))]
      end

    IO.puts("")
    Bench.table([["ms from launch to wake, less the kernel", "target", "ours", "off"] | rows])
  end

  defp lags(rounds) do
    spin = spinner(Queue.new!(Device.default!(), profiling: true))

    for ms <- [1, 10, 100] do
      lags =
        for _ <- 1..(4 * rounds + 1) do
          {microseconds, event} = :timer.tc(fn -> tap(spin.(ms), &Event.await!/1) end)
          times = Event.profile!(event)
          microseconds / 1000 - (times.end - times.start) / 1.0e6
        end

      {ms, Enum.at(Enum.sort(lags), 2 * rounds)}
    end
  end

  defp costs(rounds) do
    measure = fn -> for _ <- 1..rounds, do: cost() end
    all = Enum.map(["", "+never_blocks +prompt_callbacks"], &run([], &1, measure))

    rows =
      for {name, _} <- hd(hd(all)) do
        [
          "#{name}"
          | for(costs <- all, do: Bench.number(Bench.median(for it <- costs, do: it[name])))
        ]
      end

    IO.puts("")
    Bench.table([["the price of the defences", "ours", "off"] | rows])
  end

  defp cost do
    queue = Queue.new!(Device.default!())
    spin = spinner(queue)
    {enqueues, _} = :timer.tc(fn -> for _ <- 1..1000, do: spin.(0) end)
    Queue.finish!(queue)
    {waits, _} = :timer.tc(fn -> for _ <- 1..1000, do: Event.await!(spin.(0)) end)

    # Somebody waits, but for the host.
    gate = Event.new!(queue)
    Event.notify!(Queue.marker!(queue, wait_for: [gate]))
    Process.sleep(100)
    before = our_wakeups()
    Process.sleep(1000)
    idle = our_wakeups() - before
    Event.complete!(gate)

    [
      "an enqueue, µs": enqueues / 1000,
      "a launch and wait, µs": waits / 1000,
      "wakeups of our threads in an idle second": idle
    ]
  end

  defp our_wakeups do
    for file <- Path.wildcard("/proc/self/task/*/status"),
        {:ok, status} <- [File.read(file)],
        status =~ ~r/^Name:\s+opencl_(tracker|reaper)/,
        reduce: 0 do
      sum ->
        sum +
          String.to_integer(List.last(Regex.run(~r/^voluntary_ctxt_switches:\s*(\d+)/m, status)))
    end
  end
end

Bench.GpuDriver.main()
