Code.require_file("support.exs", __DIR__)
Code.require_file("peers/peer.exs", __DIR__)

defmodule Bench.Graphs do
  alias Bench.Peer
  alias OpenCL.{Array, Device, Queue}

  @help """
  Usage: mix run bench/graphs.exs [--rounds N] [--no-peer]

  Times traced functions beside the same calls made eagerly, and beside XLA if python3, or $PYTHON,
  has JAX (pip install jax). All take turns, 30 ms apart, and each figure is the median of 31 rounds
  (--rounds) after two to warm up. Each round makes a new result and leaves it to the garbage
  collector. The run fails if the results differ.

  It then times the first call of large graphs whose kernels are already built.
  """

  def one(x, k), do: Array.multiply(x, k)

  def ten(x, k) do
    y = x |> Array.multiply(k) |> Array.subtract(0.5) |> Array.abs() |> Array.add(x)

    y
    |> Array.multiply(y)
    |> Array.maximum(0.25)
    |> Array.multiply(k)
    |> Array.minimum(9)
    |> Array.negate()
    |> Array.add(1)
  end

  def softmax(x) do
    powers = Array.exp(Array.subtract(x, Array.max(x, axis: -1, keep_axes: true)))
    Array.divide(powers, Array.sum(powers, axis: -1, keep_axes: true))
  end

  def layer_norm(x, gain, bias) do
    rows = [axis: -1, keep_axes: true]
    scale = Array.rsqrt(Array.add(Array.variance(x, rows), 1.0e-5))

    x
    |> Array.subtract(Array.mean(x, rows))
    |> Array.multiply(scale)
    |> Array.multiply(gain)
    |> Array.add(bias)
  end

  def main do
    options = Bench.options(@help, rounds: :integer, peer: :boolean)
    rounds = Keyword.get(options, :rounds, 31)
    if rounds < 1, do: Bench.usage_error("--rounds must be positive")

    Bench.describe_device()
    Bench.with_folder(&fused(&1, rounds, Keyword.get(options, :peer, true)))
    IO.puts("")
    planning()
  end

  defp fused(folder, rounds, peer?) do
    inputs = [
      x: x = Array.uniform(16 * 1024 * 1024, :f32, seed: 1),
      rows: rows = Array.normal({4096, 1000}, :f32, seed: 2, std_dev: 3),
      gain: gain = Array.normal(1000, :f32, seed: 3),
      bias: bias = Array.normal(1000, :f32, seed: 4)
    ]

    peer = peer? && Peer.start("graphs.py", "jax", [], inputs, folder)

    [steps, of_rows] =
      for jobs <- [
            [{"one step, 16M f32", :one, [x, 1.5]}, {"ten steps", :ten, [x, 1.5]}],
            [
              {"softmax, {4096, 1000}", :softmax, [rows]},
              {"layer norm, {4096, 1000}", :layer_norm, [rows, gain, bias]}
            ]
          ],
          do: measure(jobs, peer, rounds)

    table =
      for {name, kernels, [traced, eager | theirs]} <- steps ++ of_rows do
        beside = for xla <- theirs, do: [Bench.number(xla), Bench.number(traced / xla, 2)]
        [name, kernels, Bench.number(traced), Bench.number(eager) | List.first(beside, ["", ""])]
      end

    Bench.table([["work", "kernels", "traced ms", "eager ms", "XLA ms", "of XLA"] | table])
    [one, ten] = for {_, _, [traced | _]} <- steps, do: traced
    IO.puts("\nTen steps take #{Bench.number(ten / one, 2)} times one. The target is 1.2.")
  end

  defp measure(jobs, peer, rounds) do
    contenders =
      for {name, function, arguments} <- jobs do
        Bench.progress(name)
        eager = Function.capture(__MODULE__, function, length(arguments))
        traced = Array.jit(eager)
        [ours, unfused] = for way <- [traced, eager], do: Array.to_binary(apply(way, arguments))
        others = [unfused | if(peer, do: [Peer.result(peer, function)], else: [])]
        for theirs <- others, do: Bench.agree!(name, {:f, 32}, ours, theirs, tolerance: 1.0e-5)

        timers = for way <- [traced, eager], do: fn -> milliseconds(way, arguments) end
        theirs = if peer, do: [fn -> Peer.time(peer, function) end], else: []
        {name, hd(String.split(Array.explain(traced, arguments))), timers ++ theirs}
      end

    times = Bench.in_turns(Enum.flat_map(contenders, &elem(&1, 2)), rounds)

    for {{name, kernels, _}, own} <-
          Enum.zip(contenders, Enum.chunk_every(times, div(length(times), length(jobs)))),
        do: {name, kernels, own}
  end

  defp milliseconds(fun, arguments),
    do: Bench.milliseconds(Queue.default(Device.default!()), fn -> apply(fun, arguments) end)

  # Each layer is a product and three elementwise operations.
  defp planning do
    x = Array.iota({8, 8}, :f32)

    layer = fn _, y ->
      y |> Array.matmul(x) |> Array.add(x) |> Array.tanh() |> Array.multiply(y)
    end

    first_call = &milliseconds(Array.jit(fn x -> Enum.reduce(1..div(&1, 4), x, layer) end), [x])
    first_call.(100)

    rows =
      for count <- [100, 1000, 10_000] do
        time = Bench.median(for _ <- 1..5, do: first_call.(count))
        ["#{count}", Bench.number(time), Bench.number(1000 * time / count)]
      end

    Bench.table([["operations", "first call, ms", "µs for each"] | rows])
  end
end

Bench.Graphs.main()
