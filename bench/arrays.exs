Code.require_file("support.exs", __DIR__)
Code.require_file("peers/peer.exs", __DIR__)

defmodule Bench.Arrays do
  alias Bench.Peer
  alias OpenCL.{Array, Buffer, Device, Queue}

  @help """
  Usage: mix run bench/arrays.exs [--rounds N] [--scale N] [--only WORD] [--no-peer]

  Times array operations beside a copy on the device, and beside PyOpenCL with its memory pool on
  the same device, if python3 has it. This installs it, with PoCL 7.1:

      scripts/toolchain --with pyopencl pocl mix run bench/arrays.exs

  The two take turns, and each figure is the median of 9 rounds (--rounds) after two to warm up.
  Each round makes a new result and leaves it to the garbage collector. --scale multiplies the
  lengths, and --only picks the rows that contain a word.

  Both get the same inputs and do the same number of operations. The run fails if their results
  differ, or if any result has a NaN.
  """

  @length 16 * 1024 * 1024
  @prime 16_777_213

  def main do
    switches = [rounds: :integer, scale: :integer, only: :string, peer: :boolean]
    options = Bench.options(@help, switches)
    {rounds, scale} = {Keyword.get(options, :rounds, 9), Keyword.get(options, :scale, 1)}
    if rounds < 1 or scale < 1, do: Bench.usage_error("--rounds and --scale must be positive")

    Bench.describe_device()
    Bench.with_folder(&run(&1, rounds, scale, options))
  end

  defp run(folder, rounds, scale, options) do
    queue = Queue.default(Device.default!())
    inputs = inputs(scale * @length)

    peer =
      Keyword.get(options, :peer, true) &&
        Peer.start("arrays.py", "pyopencl", [queue.device.name], inputs, folder)

    [copy | others] = jobs(queue, inputs, scale)
    chosen = for {name, _, _} = job <- others, name =~ Keyword.get(options, :only, ""), do: job
    [{_, limit, _} | _] = times = Enum.map([copy | chosen], &measure(&1, queue, peer, rounds))

    rows =
      for {name, ours, theirs} <- times do
        beside = if theirs, do: [Bench.number(theirs), ratio(theirs, ours)], else: ["", ""]
        [name, Bench.number(ours), ratio(ours, limit) | beside]
      end

    Bench.table([["work", "ms", "of a copy", "PyOpenCL ms", "faster"] | rows])
    IO.puts("\nAt most #{div(OpenCL.memory().peak, 1024 * 1024)} MiB of device memory.")
  end

  defp ratio(a, b), do: Bench.number(a / b, 2) <> "x"

  defp inputs(n) do
    %{
      x: Array.uniform(n, :f32, seed: 1),
      y: Array.uniform(n, :f32, seed: 2),
      integers: Array.uniform(n, :s32, seed: 3, range: {-100, 100}),
      keys: Array.uniform(div(n, 4), :u32, seed: 4)
    }
  end

  # Each has a name, our way to do it, and the name of the peer's. Those with a peer come before
  # parallel_for, which changes `y`.
  defp jobs(queue, %{x: x, y: y, integers: integers, keys: keys}, scale) do
    {n, side} = {scale * @length, round(1024 * :math.pow(scale, 1 / 3))}
    ascending = Array.iota(div(n, 4), :u32)
    [from, to] = for _ <- 1..2, do: Buffer.new!(queue, 4 * n)
    Buffer.fill!(from, <<1>>)
    matrix = Array.reshape(x, {:auto, 4096})
    {row, square} = {Array.slice(y, {0, 4096}), Array.uniform({side, side}, :f32, seed: 5)}
    {many, fewer} = {"#{16 * scale}M", "#{4 * scale}M"}

    loop = fn count ->
      OpenCL.parallel_for(count, "y[i] = k * x[i] - y[i];", k: 2.0, x: x, y: y)
      y
    end

    [
      {"copy, #{many} f32", fn -> Buffer.copy!(from, to) end, nil},
      {"2x + y, as two operations", fn -> Array.add(Array.multiply(x, 2), y) end, "expression"},
      {"2x + y, as one kernel", fn -> Array.map([k: 2.0, x: x, y: y], "k * x + y") end, "fused"},
      {"sum, #{many} f32", fn -> Array.sum(x) end, "sum"},
      {"dot, #{many} f32", fn -> Array.dot(x, y) end, "dot"},
      {"scan, #{many} s32", fn -> Array.cumulative_sum(integers) end, "scan"},
      {"sort, #{fewer} u32", fn -> Array.sort(keys) end, "sort"},
      {"sort, #{fewer} u32 in order", fn -> Array.sort(ascending) end, nil},
      {"argsort, #{fewer} u32", fn -> Array.argsort(keys) end, nil},
      {"parallel_for, #{many}", fn -> loop.(n) end, nil},
      {"parallel_for, a prime near that", fn -> loop.(n - @length + @prime) end, nil},
      {"argmax, #{many} f32", fn -> Array.argmax(x) end, nil},
      {"filter half of #{many} s32", fn -> Array.filter(integers, "x < 0") end, nil},
      {"histogram, #{many} f32", fn -> Array.histogram(x, 256, range: {0, 1}) end, nil},
      {"normal, #{many} f32", fn -> Array.normal(n, :f32, seed: 1) end, nil},
      {"add a row to each of #{many} f32", fn -> Array.add(matrix, row) end, nil},
      {"sum of columns, #{many} f32", fn -> Array.sum(matrix, axis: 0) end, nil},
      {"transpose, #{many} f32", fn -> Array.transpose(matrix) end, nil},
      {"matrix times vector, #{many} f32", fn -> Array.matmul(matrix, row) end, nil},
      {"matmul, #{side} x #{side} f32", fn -> Array.matmul(square, square) end, nil}
    ]
  end

  defp measure({name, job, their_job}, queue, peer, rounds) do
    Bench.progress(name)
    Queue.finish!(queue)

    {ours, theirs} =
      for _ <- -1..rounds do
        {microseconds, _} = :timer.tc(fn -> {job.(), Queue.finish!(queue)} end)
        {microseconds / 1000, peer && their_job && Peer.time(peer, their_job)}
      end
      |> Enum.drop(2)
      |> Enum.unzip()

    check(name, job.(), peer && their_job && Peer.result(peer, their_job))
    {name, Bench.median(ours), Bench.median(theirs)}
  end

  # With no peer, a result is compared with itself, which still finds a NaN.
  defp check(name, %Array{} = result, theirs) do
    ours = Array.to_binary(result)
    Bench.agree!(name, result.type, ours, theirs || ours, tolerance: 1.0e-4)
  end

  defp check(_, %OpenCL.Event{} = copied, _), do: OpenCL.Event.await!(copied)
  defp check(name, number, theirs), do: check(name, Array.from_list([number], :f32), theirs)
end

Bench.Arrays.main()
