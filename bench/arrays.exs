Code.require_file("support.exs", __DIR__)
Code.require_file("peers/peer.exs", __DIR__)

defmodule Bench.Arrays do
  alias Bench.Peer
  alias OpenCL.{Array, Device, Queue}

  @help """
  Usage: mix run bench/arrays.exs [--rounds N] [--only REGEX] [--no-peer]

  Times array functions on a CPU beside the faster of NumPy and XLA, as far as python3, or $PYTHON,
  has them (pip install numpy jax). For a GPU, see bench/gpu.exs.

  All take turns, 30 ms apart, and each figure is the median of 15 rounds (--rounds) after two to
  warm up. Each round makes a new result and leaves it to the garbage collector. XLA's functions are
  compiled, and ours are eager. The run fails if the results differ, or if any has a NaN.
  """

  @length 16 * 1024 * 1024
  @functions ~w(exp expm1 log1p sqrt cbrt sin cos tan asin acos atan sinh cosh tanh asinh atanh floor)a

  def main do
    options = Bench.options(@help, rounds: :integer, only: :string, peer: :boolean)
    rounds = Keyword.get(options, :rounds, 15)
    if rounds < 1, do: Bench.usage_error("--rounds must be positive")

    Bench.describe_device()
    Bench.with_folder(&run(&1, rounds, options))
  end

  defp run(folder, rounds, options) do
    {inputs, only} = {inputs(), Regex.compile!(Keyword.get(options, :only, ""))}
    peer? = Keyword.get(options, :peer, true)
    peer = peer? && Peer.start("arrays.py", "numpy", [], inputs, folder)
    rows = for job <- jobs(inputs), elem(job, 0) =~ only, do: measure(job, peer, rounds)
    Bench.table([["work", "ms", "NumPy", "XLA", "of the faster", "target"] | rows])
  end

  defp inputs do
    [x, y] = for seed <- 1..2, do: Array.uniform(@length, :f32, seed: seed)
    part = &Array.copy(Array.reshape(Array.slice(x, {0, Tuple.product(&1)}), &1))
    [re, im] = for seed <- 3..4, do: Array.normal(div(@length, 4), :f32, seed: seed)
    signal = Array.complex(re, im)

    %{
      x: x,
      y: y,
      above_one: Array.add(x, 1),
      matrix: Array.reshape(x, {4096, 4096}),
      rows: Array.normal({4096, 1000}, :f32, seed: 5, std_dev: 3),
      integers: Array.uniform(@length, :s32, seed: 6, range: {-100, 100}),
      keys: re,
      short_rows: part.({400_000, 10}),
      square: part.({1024, 1024}),
      wide: part.({8, 500_000}),
      tall: part.({500_000, 8}),
      signal: Array.divide(signal, 2048),
      signals: Array.reshape(Array.divide(signal, 32), {4096, 1024}),
      small: part.({128, 10})
    }
  end

  # Each has a name, the name of the peers' job, a target, and our way to do it.
  defp jobs(%{x: x, y: y, small: small} = inputs) do
    [
      {"2x + y, 16M", :axpy, 0.66, fn -> Array.add(Array.multiply(x, 2), y) end},
      {"transpose, 4096²", :transpose, 0.66, fn -> Array.transpose(inputs.matrix) end},
      {"filter half, 16M", :filter, 0.66, fn -> Array.filter(x, "x < 0.5") end},
      {"histogram, 16M", :histogram, 0.66, fn -> Array.histogram(x, 256, range: {0, 1}) end},
      {"sum, 16M", :sum, 1, fn -> Array.sum(x) end},
      {"argmax, 16M", :argmax, 1, fn -> Array.argmax(x) end},
      {"pow(x, 2), 16M", :square, 1, fn -> Array.pow(x, 2) end},
      {"softmax, {4096, 1000}", :softmax, 1.5, fn -> softmax(inputs.rows) end},
      {"scan, 16M s32", :scan, nil, fn -> Array.cumulative_sum(inputs.integers) end},
      {"sort, 4M", :sort, 1.5, fn -> Array.sort(inputs.keys) end},
      {"argsort, 4M", :argsort, nil, fn -> Array.argsort(inputs.keys) end},
      {"sort of rows, {400000, 10}", :sort_rows, 1,
       fn -> Array.sort(inputs.short_rows, axis: 1) end},
      {"matmul, 1024²", :matmul, 1.25, fn -> Array.matmul(inputs.square, inputs.square) end},
      {"matmul, {8, 500000} by {500000, 8}", :matmul_deep, 1.25,
       fn -> Array.matmul(inputs.wide, inputs.tall) end},
      {"FFT, 4096 rows of 1024", :fft_rows, 1.25, fn -> Array.fft(inputs.signals) end},
      {"FFT, 4M", :fft, 1, fn -> Array.fft(inputs.signal) end},
      {"add, {128, 10}, 1,000 in a row", :small, 1.25,
       fn -> Enum.reduce(1..1000, small, fn _, total -> Array.add(total, small) end) end}
    ] ++ functions(inputs)
  end

  defp functions(%{x: x, y: y, above_one: above_one}) do
    for {names, arguments} <- [
          {@functions, [x]},
          {~w(log log2 log10 acosh)a, [above_one]},
          {~w(pow atan2)a, [x, y]}
        ],
        name <- names,
        do: {"function #{name}, 16M", name, nil, fn -> apply(Array, name, arguments) end}
  end

  defp softmax(x) do
    powers = Array.exp(Array.subtract(x, Array.max(x, axis: -1, keep_axes: true)))
    Array.divide(powers, Array.sum(powers, axis: -1, keep_axes: true))
  end

  defp measure({name, key, target, job}, peer, rounds) do
    Bench.progress(name)
    queue = Queue.default(Device.default!())
    sides = for side <- ["NumPy", "XLA"], peer && Peer.has?(peer, "#{side}.#{key}"), do: side
    {jobs, timer} = {Enum.map(sides, &"#{&1}.#{key}"), fn -> Bench.milliseconds(queue, job) end}
    [ours | theirs] = Peer.in_turns(peer, jobs, comparable(job.()), [timer], rounds)
    shown = Map.new(Enum.zip(sides, Enum.map(theirs, &Bench.number/1)))
    verdict = if theirs == [], do: ["", ""], else: Bench.verdict(ours / Enum.min(theirs), target)
    [name, Bench.number(ours), shown["NumPy"] || "", shown["XLA"] || "" | verdict]
  end

  # JAX has no 64-bit integers, so all give counts and indices in 32 bits.
  defp comparable(%Array{type: {_, 64}} = array) when array.type != {:c, 64},
    do: Array.as_type(array, :s32)

  defp comparable(%Array{} = array), do: array
  defp comparable(index) when is_integer(index), do: Array.from_list([index], :s32)
  defp comparable(number), do: Array.from_list([number], :f32)
end

Bench.Arrays.main()
