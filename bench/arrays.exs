Code.require_file("support.exs", __DIR__)

defmodule Bench.Arrays do
  alias OpenCL.{Array, Buffer, Device, Queue}

  @help """
  Usage: mix run bench/arrays.exs [--rounds N] [--scale N] [--only WORD] [--no-peer]

  Times array operations beside a copy on the device, and beside PyOpenCL with its memory pool on
  the same device, if python3 has it. This installs it, with PoCL 7.1:

      scripts/toolchain --with pyopencl pocl mix run bench/arrays.exs

  The two take turns, and each figure is the median of 9 rounds (--rounds) after two to warm up.
  Each round makes a new result and leaves it to the garbage collector. --scale multiplies the
  lengths, and --only picks the rows that contain a word.
  """

  @length 16 * 1024 * 1024
  @prime 16_777_213

  def main do
    switches = [rounds: :integer, scale: :integer, only: :string, peer: :boolean]
    options = Bench.options(@help, switches)
    {rounds, scale} = {Keyword.get(options, :rounds, 9), Keyword.get(options, :scale, 1)}
    if rounds < 1 or scale < 1, do: Bench.usage_error("--rounds and --scale must be positive")

    Bench.describe_device()
    queue = Queue.default(Device.default!())
    peer = Keyword.get(options, :peer, true) && start_peer(queue.device, scale * @length)
    [copy | others] = jobs(queue, scale)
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

  defp jobs(queue, scale) do
    {n, side} = {scale * @length, round(1024 * :math.pow(scale, 1 / 3))}
    [x, y] = for seed <- 1..2, do: Array.uniform(n, :f32, seed: seed)
    integers = Array.uniform(n, :s32, seed: 3, range: {-100, 100})
    keys = Array.uniform(div(n, 4), :u32, seed: 4)
    ascending = Array.iota(div(n, 4), :u32)
    [from, to] = for _ <- 1..2, do: Buffer.new!(queue, 4 * n)
    Buffer.fill!(from, <<1>>)
    matrix = Array.reshape(x, {:auto, 4096})
    {row, square} = {Array.slice(y, {0, 4096}), Array.uniform({side, side}, :f32, seed: 5)}
    {many, fewer} = {"#{16 * scale}M", "#{4 * scale}M"}
    axpy = fn -> Array.map([k: 2.0, x: x, y: y], "k * x + y") end

    loop = fn count ->
      OpenCL.parallel_for(count, "y[i] = k * x[i] - y[i];", k: 2.0, x: x, y: y)
    end

    [
      {"copy, #{many} f32", fn -> Buffer.copy!(from, to) end, nil},
      {"2x + y, beside an array expression", axpy, "expression"},
      {"2x + y, beside ElementwiseKernel", axpy, "fused"},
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
        {microseconds / 1000, peer && their_job && ask(peer, their_job)}
      end
      |> Enum.drop(2)
      |> Enum.unzip()

    {name, Bench.median(ours), Bench.median(theirs)}
  end

  defp start_peer(device, length) do
    if python = Bench.python_with("pyopencl") do
      script = Path.join(__DIR__, "arrays.py")
      arguments = ["-W", "ignore", script, device.name, "#{length}", "#{div(length, 4)}"]

      peer =
        Port.open({:spawn_executable, python}, [:binary, :exit_status, line: 200, args: arguments])

      IO.puts(answer(peer) <> "\n")
      peer
    else
      IO.puts("python3 has no PyOpenCL; see --help\n")
      nil
    end
  end

  defp ask(peer, job) do
    Port.command(peer, job <> "\n")
    String.to_float(answer(peer))
  end

  defp answer(peer) do
    receive do
      {^peer, {:data, {:eol, line}}} -> line
      {^peer, {:exit_status, status}} -> raise "PyOpenCL exited with status #{status}"
    end
  end
end

Bench.Arrays.main()
