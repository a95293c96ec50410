Code.require_file("support.exs", __DIR__)
Code.require_file("peers/peer.exs", __DIR__)

defmodule Bench.Gpu do
  alias Bench.Peer
  alias OpenCL.{Array, Buffer, Device, Queue}

  @help """
  Usage: mix run bench/gpu.exs [--rounds N] [--only REGEX] [--small] [--tune] [--no-peer]

  Times array functions on the default device against the targets for a GPU. Elementwise work and
  reductions should reach 85% of the bandwidth of a copy. The rest runs beside the libraries that
  python3, or $PYTHON, has:

      the vendor's   pip install cupy-cuda12x, or CuPy for ROCm; it takes its own first device
      CLBlast        pip install pyopencl, and libclblast, whose path $CLBLAST may give
      VkFFT          pip install pyopencl pyvkfft

  All take turns, and each figure is the median of 9 rounds (--rounds) after two to warm up. The run
  fails if the results differ. It needs 4 GiB on the device, or with --small a sixty-fourth of that.
  --tune searches for tile sizes first, as mix opencl.tune does.
  """

  @bandwidth 0.85

  def main do
    switches = [rounds: :integer, only: :string, small: :boolean, tune: :boolean, peer: :boolean]
    options = Bench.options(@help, switches)
    rounds = Keyword.get(options, :rounds, 9)
    if rounds < 1, do: Bench.usage_error("--rounds must be positive")

    Bench.describe_device()
    if options[:tune], do: IO.puts(inspect(OpenCL.tune!(Device.default!())) <> "\n")
    {queue, inputs} = {Queue.default(Device.default!()), inputs(options[:small])}
    chosen = &Enum.filter(&1, fn job -> elem(job, 0) =~ Regex.compile!(options[:only] || "") end)
    bandwidth(queue, inputs.x, chosen, rounds)

    Bench.with_folder(fn folder ->
      peer =
        Keyword.get(options, :peer, true) &&
          Peer.start("gpu.py", "numpy", [queue.device.name], Map.delete(inputs, :x), folder)

      rows = Enum.flat_map(chosen.(jobs(inputs)), &beside(&1, queue, peer, rounds))
      Bench.table([["work", "ms", "beside", "ms", "of that", "target"] | rows])
    end)
  end

  defp inputs(small?) do
    {count, side, points} = if small?, do: {2 ** 22, 512, 2 ** 20}, else: {2 ** 27, 4096, 2 ** 24}
    [re, im] = for seed <- 1..2, do: Array.normal(points, :f32, seed: seed)
    signal = Array.complex(re, im)

    %{
      x: Array.uniform(count, :f32, seed: 3),
      square: Array.uniform({side, side}, :f32, seed: 4),
      wide: Array.uniform({8, div(points, 16)}, :f32, seed: 5),
      tall: Array.uniform({div(points, 16), 8}, :f32, seed: 6),
      keys: re,
      signals: Array.reshape(Array.divide(signal, 32), {:auto, 1024}),
      signal: Array.divide(signal, :math.sqrt(points))
    }
  end

  # Each job has a name, and how many times it reads or writes the bytes of `x`.
  defp bandwidth(queue, %{shape: {count}} = x, chosen, rounds) do
    {y, copy, matrix} =
      {Array.copy(x), Buffer.new!(queue, 4 * count), Array.reshape(x, {:auto, 1024})}

    jobs =
      chosen.([
        {"2x", 2, fn -> Array.multiply(x, 2) end},
        {"x + y", 3, fn -> Array.add(x, y) end},
        {"exp", 2, fn -> Array.exp(x) end},
        {"sum", 1, fn -> Array.sum(x, axis: 0) end},
        {"argmax", 1, fn -> Array.argmax(x, axis: 0) end},
        {"sum of rows of 1024", 1, fn -> Array.sum(matrix, axis: 1) end},
        {"sum of 1024 columns", 1, fn -> Array.sum(matrix, axis: 0) end}
      ])

    jobs = [{"copy of #{div(count, 2 ** 18)} MiB", 2, fn -> Buffer.copy!(x, copy) end} | jobs]
    times = Bench.in_turns(for({_, _, job} <- jobs, do: fn -> timed(queue, job) end), rounds)
    rates = Enum.zip_with(jobs, times, &(4 * count * elem(&1, 1) / &2 / 1.0e6))

    rows =
      for {{name, _, _}, rate} <- Enum.zip(jobs, rates) do
        share = rate / hd(rates)
        missed = if share < @bandwidth, do: "MISSED ", else: ""
        [name, Bench.number(rate), Bench.number(share, 2), "#{missed}#{@bandwidth}"]
      end

    Bench.table([["work", "GB/s", "of a copy", "target"] | rows])
    IO.puts("")
  end

  # Its result is freed at once, so that the next takes the same memory.
  defp timed(queue, job) do
    :erlang.garbage_collect()
    Bench.milliseconds(queue, job)
  end

  # Each has a name, the name of the libraries' job, our way to do it, and the most for our time over
  # each library's.
  defp jobs(%{square: square, wide: wide, tall: tall} = inputs) do
    [
      {"matmul, #{inspect(square.shape)}", :matmul, fn -> Array.matmul(square, square) end,
       vendor: 1 / 0.7, CLBlast: 1},
      {"matmul, #{inspect(wide.shape)} by #{inspect(tall.shape)}", :matmul_deep,
       fn -> Array.matmul(wide, tall) end, CLBlast: 1},
      {"sort, #{inspect(inputs.keys.shape)}", :sort, fn -> Array.sort(inputs.keys) end,
       vendor: 2},
      {"FFT, #{inspect(inputs.signals.shape)}", :fft_rows, fn -> Array.fft(inputs.signals) end,
       vendor: 1.5, VkFFT: 1},
      {"FFT, #{inspect(inputs.signal.shape)}", :fft, fn -> Array.fft(inputs.signal) end,
       vendor: 1.5, VkFFT: 1}
    ]
  end

  defp beside({name, key, job, targets}, queue, peer, rounds) do
    Bench.progress(name)

    present =
      for {library, _} <- targets, peer && Peer.has?(peer, "#{library}.#{key}"), do: library

    timers = [fn -> timed(queue, job) end]

    [ours | theirs] =
      Peer.in_turns(peer, Enum.map(present, &"#{&1}.#{key}"), job.(), timers, rounds)

    for {library, time} <- Enum.zip(present, theirs) do
      [name, Bench.number(ours, 2), "#{library}", Bench.number(time, 2)] ++
        Bench.verdict(ours / time, targets[library])
    end
    |> then(&if(&1 == [], do: [[name, Bench.number(ours, 2), "", "", "", ""]], else: &1))
  end
end

Bench.Gpu.main()
