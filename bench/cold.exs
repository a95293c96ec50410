Code.require_file("support.exs", __DIR__)

defmodule Bench.Cold do
  use OpenCL.Worker
  alias OpenCL.{Array, Device, Queue}
  alias Support.VM

  @help """
  Usage: mix run bench/cold.exs [--rounds N]

  Times the first call of each algorithm in a new VM, whose compiler one kernel has started: with
  empty caches, and with those that OpenCL.warm_up has filled. The target for the first is 3 times a
  trivial kernel's. It then times a graph of twelve different kernels, built side by side and by one
  scheduler. Each figure is the median of 3 rounds (--rounds).
  """

  @functions ~w(exp log sqrt sin tanh erf asin atan sinh cbrt log1p expm1)a

  def main do
    rounds = Keyword.get(Bench.options(@help, rounds: :integer), :rounds, 3)
    if rounds < 1, do: Bench.usage_error("--rounds must be positive")
    Bench.describe_device()

    [cold, warm, [together], [in_turn]] =
      for(
        round <- 1..rounds,
        do: Bench.progress("round #{round}") && Bench.with_folder(&starts/1)
      )
      |> Enum.zip_with(fn times -> Enum.zip_with(times, &Bench.median/1) end)

    rows =
      for {{name, _}, empty, filled} <- Enum.zip([algorithms(), cold, warm]),
          do:
            [name, Bench.number(empty) | Bench.verdict(empty / hd(cold), 3)] ++
              [Bench.number(filled)]

    Bench.table([["first call", "empty, ms", "of trivial", "target", "warm, ms"] | rows])
    IO.puts("\nThe graph takes #{round(together)} ms, and #{round(in_turn)} ms on one scheduler.")
  end

  defp starts(folder) do
    start = fn caches, flags, jobs ->
      env =
        for name <- ~w(POCL_CACHE_DIR OPENCL_CACHE_DIR MESA_SHADER_CACHE_DIR CUDA_CACHE_PATH),
            do: {name, Path.join([folder, caches, name])}

      File.mkdir_p!(Path.join(folder, caches))
      VM.run([env: env, flags: flags], fn -> OpenCL.warm_up(fn -> first_calls(jobs) end) end)
    end

    graph = [
      graph: &Array.jit(fn x -> for(name <- @functions, do: apply(Array, name, [x])) end).(&1.x)
    ]

    [
      start.("a", [], algorithms()),
      start.("a", [], algorithms()),
      start.("b", [], graph),
      start.("c", ~w(+S 1), graph)
    ]
  end

  defp algorithms do
    [
      {"a trivial kernel", &Array.add(&1.x, &1.x)},
      {"sum", &Array.sum(&1.x)},
      {"sum of columns", &Array.sum(&1.matrix, axis: 0)},
      {"argmax", &Array.argmax(&1.x)},
      {"variance", &Array.variance(&1.x)},
      {"transpose", &Array.transpose(&1.matrix)},
      {"scan", &Array.cumulative_sum(&1.x)},
      {"filter", &Array.filter(&1.x, "x < 0.5")},
      {"histogram", &Array.histogram(&1.x, 10, range: {0, 1})},
      {"sort", &Array.sort(&1.x)},
      {"argsort", &Array.argsort(&1.x)},
      {"sort of rows", &Array.sort(&1.matrix, axis: 1)},
      {"top_k", &Array.top_k(&1.x, 5)},
      {"matmul", &Array.matmul(&1.matrix, &1.matrix)},
      {"conv", &Array.conv(Array.reshape(&1.x, {1, 4, 128, 128}), &1.filters)},
      {"FFT", &Array.fft(&1.signal)},
      {"FFT of a prime", &Array.fft(&1.signal, length: 509)},
      {"normal", &Array.normal(&1.x.shape, :f32, seed: 1)}
    ]
  end

  defp first_calls(jobs) do
    Application.load(:cl)
    Enum.each(Application.spec(:cl, :modules), &Code.ensure_loaded/1)
    queue = Queue.default(Device.default!())
    numbers = for n <- 1..65_536, into: <<>>, do: <<:math.fmod(n * 0.618, 1)::float-32-native>>
    x = Array.from_binary(numbers, :f32)

    inputs = %{
      x: x,
      matrix: Array.reshape(x, {256, 256}),
      signal: Array.from_binary(numbers, :c64, shape: {32, 1024}),
      filters: Array.from_binary(binary_part(numbers, 0, 1152), :f32, shape: {8, 4, 3, 3})
    }

    Array.to_binary(Array.negate(x))

    for {_, job} <- jobs do
      {microseconds, _} = :timer.tc(fn -> {job.(inputs), Queue.finish!(queue)} end)
      microseconds / 1000
    end
  end
end

Bench.Cold.main()
