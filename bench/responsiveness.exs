Code.require_file("support.exs", __DIR__)

defmodule Bench.Responsiveness do
  use OpenCL.Worker
  import Support.Ticker
  alias Support.{Layer, VM}

  @help """
  Usage: mix run bench/responsiveness.exs [--delay MS] [--rounds N]

  The worst gap of a 1 ms ticker on one scheduler, while the driver takes 200 ms (--delay) for
  each allocation, release and first launch, and holds one lock across its calls. The same classic
  calls run under each policy, and under Debian's erlang-cl where it is installed.
  Shown are the median and the worst of 3 rounds (--rounds).
  """

  @source "kernel void k(global int *x) { x[0] += 1; }"
  @buffers 6

  def main do
    options = Bench.options(@help, delay: :integer, rounds: :integer)
    {delay, rounds} = {options[:delay] || 200, options[:rounds] || 3}
    Bench.describe_device()

    policies =
      for policy <- ~w(auto dirty inline), do: {policy, [flags: ~w(+S 1 -cl policy #{policy})]}

    others =
      if VM.erlang_cl(), do: [{"erlang-cl", [flags: ~w(+S 1), binding: :erlang_cl]}], else: []

    rows =
      for {name, vm} <- policies ++ others do
        Bench.progress(name)
        {idle, busy} = Enum.unzip(Layer.run(vm, fn -> measure(delay, rounds) end))

        gaps = [
          Bench.median(idle),
          Bench.median(busy),
          Enum.max(busy),
          Bench.median(busy) - Bench.median(idle)
        ]

        [name | Enum.map(gaps, &Bench.number/1)]
      end

    Bench.table([["worst gap in ms", "idle", "working", "worst round", "over idle"] | rows])
  end

  defp measure(delay, rounds) do
    setup = :clu.setup()
    {:ok, program} = :clu.build_source(setup, @source)

    # The driver compiles on its own threads at the very first launch, which is not what is measured.
    work(setup, program, 0)
    Layer.lock()
    for call <- [:clCreateBuffer, :clReleaseMemObject], do: Layer.delay(call, delay)
    Layer.delay_first(:clEnqueueNDRangeKernel, delay)

    for _ <- 1..rounds do
      {microseconds, busy} = :timer.tc(fn -> worst_gap(fn -> work(setup, program, delay) end) end)
      {worst_gap(fn -> Process.sleep(div(microseconds, 1000)) end), busy}
    end
  end

  # A process allocates, launches a new kernel and drops its buffers, while another keeps making cheap calls.
  defp work(setup, program, delay) do
    {:ok, queue} = :cl.create_queue(:clu.context(setup), :clu.device(setup), [])
    bystander = spawn(fn -> keep_waiting(queue) end)

    Task.await(Task.async(fn -> allocate_and_launch(setup, program, queue) end), :infinity)
    Process.sleep(delay * (@buffers + 1))
    Process.exit(bystander, :kill)
  end

  defp allocate_and_launch(setup, program, queue) do
    # Buffers made with data are never pooled, so each is really allocated and released.
    buffers =
      for _ <- 1..@buffers, do: elem(:cl.create_buffer(:clu.context(setup), [], 4, <<0::32>>), 1)

    {:ok, kernel} = :cl.create_kernel(program, ~c"k")
    :ok = :cl.set_kernel_arg(kernel, 0, hd(buffers))
    :ok = :cl.nowait_enqueue_task(queue, kernel, [])
    {:ok, read} = :cl.enqueue_read_buffer(queue, hd(buffers), 0, 4, [])
    {:ok, <<1::32-native>>} = :cl.wait(read)
    Enum.each(buffers, &:cl.release_mem_object/1)
  end

  defp keep_waiting(queue) do
    {:ok, marker} = :cl.enqueue_marker(queue)
    {:ok, :completed} = :cl.wait(marker)
    Process.sleep(5)
    keep_waiting(queue)
  end
end

Bench.Responsiveness.main()
