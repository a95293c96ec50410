Code.require_file("support.exs", __DIR__)
Code.require_file("../examples/support.exs", __DIR__)
Enum.each(~w(mandelbrot blur nbody heat tiled_matmul), &Example.load/1)

defmodule Bench.Kernels do
  alias OpenCL.{Array, Device, Program, Queue}

  @help """
  Usage: mix run bench/kernels.exs [--rounds N] [--no-plain]

  Times the examples' Elixir kernels beside the same kernels in OpenCL C (bench/kernels.cl), in
  turns, and checks that they agree. Times are the median of 21 rounds (--rounds), and the ratio is
  the median of each round's own. Plain Elixir on one core runs once, for scale.
  """

  def main do
    options = Bench.options(@help, rounds: :integer, plain: :boolean)
    rounds = Keyword.get(options, :rounds, 21)
    if rounds < 1, do: Bench.usage_error("--rounds must be positive")

    Bench.describe_device()
    queue = Queue.default(Device.default!())
    kernels = queue |> Program.build_file!(Path.join(__DIR__, "kernels.cl")) |> Program.kernels!()

    rows =
      for job <- jobs(&OpenCL.launch!(queue, kernels[&1], &2, &3)),
          do: measure(job, queue, rounds, options)

    Bench.table([["kernel", "Elixir ms", "C ms", "ratio", "plain Elixir ms"] | rows])
  end

  # Each has a name, an array like its result, and the three ways to compute that.
  defp jobs(launch) do
    {n, side, pitch} = {1024, 2050, 1 / 400}
    image = Array.uniform({n, n}, :u8, seed: 1)
    bodies = Array.uniform({4096, 4}, :f32, seed: 2)
    plate = Array.uniform({side, side}, :f32, seed: 3)
    matrix = Array.uniform({512, 512}, :f32, seed: 4)

    [
      {"Mandelbrot, #{n} x #{n}", Array.like(image, type: :s32),
       &OpenCL.parallel_for({n, n}, Mandelbrot.escape(), [&1, pitch]),
       &launch.("escape", [&1, n, pitch], global_size: {n, n}),
       fn -> Mandelbrot.in_elixir({n, n}, pitch) end},
      {"blur, #{n} x #{n}", image, &OpenCL.parallel_for({n, n}, Blur.blur(), [image, &1]),
       &launch.("blur", [image, &1, n, n], global_size: {n, n}),
       fn -> Blur.in_elixir(Array.to_binary(image), {n, n}) end},
      {"n-body, 4096", Array.like(bodies, shape: {4096, 3}),
       &OpenCL.parallel_for(4096, NBody.accelerate(), [bodies, &1]),
       &launch.("accelerate", [bodies, &1, 4096], global_size: 4096),
       fn -> NBody.in_elixir(Array.to_list(bodies)) end},
      {"heat, #{side} x #{side}", plate,
       &OpenCL.parallel_for({side - 2, side - 2}, Heat.step(), [plate, &1]),
       &launch.("heat", [plate, &1, side], global_size: {side - 2, side - 2}),
       fn -> Heat.in_elixir(Array.to_list(plate)) end},
      {"tiled product, 512 x 512", matrix, &TiledMatmul.multiply(matrix, matrix, &1),
       &launch.("product", [matrix, matrix, &1, 512, 512, 512],
         global_size: {512, 512},
         group_size: {16, 16}
       ), fn -> with(rows <- Array.to_list(matrix), do: TiledMatmul.in_elixir(rows, rows)) end}
    ]
  end

  defp measure({name, like, in_elixir, in_c, plain}, queue, rounds, options) do
    Bench.progress(name)
    {ours, theirs} = {Array.like(like), Array.like(like)}
    time = &Bench.milliseconds(queue, fn -> &1.(&2) end)
    [_, _ | times] = for _ <- -1..rounds, do: {time.(in_elixir, ours), time.(in_c, theirs)}

    # Rounding moves a few of Mandelbrot's points across the boundary.
    Bench.agree!(name, like.type, Array.to_binary(ours), Array.to_binary(theirs),
      tolerance: 1.0e-3,
      share: 1 / 500
    )

    {elixir, c} = Enum.unzip(times)
    ratio = Bench.median(for {elixir, c} <- times, do: elixir / c)

    scale =
      if Keyword.get(options, :plain, true),
        do: "#{div(elem(:timer.tc(plain), 0), 1000)}",
        else: ""

    [
      name,
      Bench.number(Bench.median(elixir), 2),
      Bench.number(Bench.median(c), 2),
      Bench.number(ratio, 2) <> "x",
      scale
    ]
  end
end

Bench.Kernels.main()
