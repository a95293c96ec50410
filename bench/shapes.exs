Code.require_file("support.exs", __DIR__)

defmodule Bench.Shapes do
  alias OpenCL.{Array, Device, Queue}

  @help """
  Usage: mix run bench/shapes.exs [--elements N] [--rounds N] [--only REGEX]

  Looks for shapes on which an algorithm is much slower than on others. Each is timed on square, tall,
  wide, prime and batched shapes of about 2M elements (--elements), as the least of 5 rounds
  (--rounds). A figure is the time over that for the square, after both are divided by their work. For
  a product that is its multiplications and 16 for each element read or written, and otherwise the
  elements. A CPU runs one style of kernels and any other device the other, so run it on both.
  """

  def main do
    options = Bench.options(@help, elements: :integer, rounds: :integer, only: :string)
    {count, rounds} = {Keyword.get(options, :elements, 2 ** 21), Keyword.get(options, :rounds, 5)}
    if rounds < 1 or count < 2 ** 16, do: Bench.usage_error("give a round, and 65536 elements")
    only = Regex.compile!(Keyword.get(options, :only, ""))

    Bench.describe_device()
    shapes = shapes(count)

    rows =
      for {name, type, fun} <- algorithms(), name =~ only do
        row(
          name,
          rounds,
          for({_, shape} <- shapes, do: {Tuple.product(shape), fun, type, [shape]})
        )
      end

    if rows != [],
      do: Bench.table([["work", "square ms" | Enum.map(tl(shapes), &"#{elem(&1, 0)}")] | rows])

    if "matmul" =~ only, do: products(count, rounds)
  end

  defp shapes(count) do
    side = 2 ** round(:math.log2(count) / 2 - 0.25)

    [
      square: {side, div(count, side)},
      "n x 2": {div(count, 2), 2},
      "n x 17": {div(count, 17), 17},
      "n x 100": {div(count, 100), 100},
      "100 x n": {100, 2 ** round(:math.log2(count / 100))},
      "2 x n": {2, div(count, 2)},
      primes: {prime(side), prime(div(count, side))},
      "8 x m x m": {8, div(side, 2), div(count, 4 * side)},
      "n x 5 x 3": {div(count, 15), 5, 3}
    ]
  end

  defp prime(from),
    do: Enum.find(from..2//-1, fn n -> Enum.all?(2..(n - 1), &(rem(n, &1) > 0)) end)

  defp algorithms do
    along =
      for {name, type, fun} <- [
            {"sum", :f32, &Array.sum/2},
            {"argmax", :f32, &Array.argmax/2},
            {"scan", :f32, &Array.cumulative_sum/2},
            {"sort", :f32, &Array.sort/2},
            {"argsort", :f32, &Array.argsort/2},
            {"top_k", :f32, &Array.top_k(&1, 2, &2)},
            {"fft", :c64, &Array.fft/2},
            {"less the maximum", :f32,
             &Array.subtract(&1, Array.max(&1, [keep_axes: true] ++ &2))}
          ],
          {word, axis} <- [rows: -1, columns: -2],
          do: {"#{name} of #{word}", type, &fun.(&1, axis: axis)}

    [{"transpose", :f32, &swap_last/1} | along]
  end

  defp swap_last(%{shape: {_, _}} = x), do: Array.transpose(x)
  defp swap_last(x), do: Array.transpose(x, axes: [0, 2, 1])

  defp products(count, rounds) do
    side = 2 ** round(:math.log2(count) / 2 - 1.25)
    odd = prime(side)

    sizes = [
      {1, side, side, side},
      {1, odd, odd, odd},
      {1, 2, div(count, 4), 2},
      {1, 8, div(count, 16), 8},
      {1, 40, div(count, 80), 40},
      {1, div(count, 4), 2, 2},
      {1, div(count, 16), 8, 8},
      {1, 2, 2, div(count, 4)},
      {1, 2 * side, 2, 2 * side},
      {1, 2, 2 * side, 2 * side},
      {1, 2 * side, 2 * side, 2},
      {1, 1, 2 * side, 2 * side},
      {1, 2 * side, 2 * side, 1},
      {div(count, 27), 3, 3, 3},
      {div(count, 192), 8, 8, 8},
      {div(count, 12_288), 64, 64, 64}
    ]

    jobs =
      for {batch, m, k, n} <- sizes do
        work = batch * (m * k * n + 16 * (m * k + k * n + m * n))
        {work, &Array.matmul/2, :f32, [{batch, m, k}, {batch, k, n}]}
      end

    [_, square | ratios] = row("matmul", rounds, jobs)
    names = for {batch, m, k, n} <- sizes, do: "#{batch} of {#{m}, #{k}} by {#{k}, #{n}}"
    IO.puts("")

    Bench.table([
      ["matmul", "of the square"] | Enum.zip_with([names, ["#{square} ms" | ratios]], & &1)
    ])
  end

  defp row(name, rounds, jobs) do
    Bench.progress(name)
    [{work, first} | others] = Enum.map(jobs, &measure(&1, rounds))

    [
      name,
      Bench.number(first) | for({own, ms} <- others, do: Bench.number(ms / own / (first / work)))
    ]
  end

  defp measure({work, fun, type, shapes}, rounds) do
    queue = Queue.default(Device.default!())
    inputs = for shape <- shapes, do: Array.as_type(Array.uniform(shape, :f32, seed: 1), type)

    times =
      for _ <- 0..rounds do
        :erlang.garbage_collect()
        Bench.milliseconds(queue, fn -> apply(fun, inputs) end)
      end

    {work, Enum.min(times)}
  end
end

Bench.Shapes.main()
