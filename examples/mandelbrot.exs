# Draws the Mandelbrot set. Usage: mix run examples/mandelbrot.exs [FILE.png]
Code.require_file("support.exs", __DIR__)

defmodule Mandelbrot do
  use OpenCL.Kernels
  alias OpenCL.Array

  @limit 100

  defkernel escape({row, column}, steps, pitch) do
    {cx, cy} = {column * pitch - 2.25, row * pitch - 1.125}

    {_, _, n} =
      while {x, y, n} = {0.0, 0.0, 0}, n < @limit and x * x + y * y <= 4 do
        {x * x - y * y + cx, 2 * x * y + cy, n + 1}
      end

    steps[{row, column}] = n
  end

  defkernel paint({row, column, channel}, pixels, steps) do
    n = steps[{row, column}]
    glow = :math.pow(n / @limit, elem({0.9, 0.6, 0.35}, channel))
    pixels[{row, column, channel}] = if n == @limit, do: 0, else: round(255 * glow)
  end

  def in_elixir({height, width}, pitch) do
    for row <- 0..(height - 1),
        column <- 0..(width - 1),
        do: count(0.0, 0.0, column * pitch - 2.25, row * pitch - 1.125, 0)
  end

  defp count(x, y, cx, cy, n) when n < @limit and x * x + y * y <= 4,
    do: count(x * x - y * y + cx, 2 * x * y + cy, cx, cy, n + 1)

  defp count(_, _, _, _, n), do: n

  def main do
    {{height, width} = shape, pitch} = {{576, 768}, 1 / 256}
    steps = Array.zeros(shape, :s32)
    OpenCL.parallel_for(shape, escape(), [steps, pitch])

    # Near the set's edge the count depends on rounding, and Elixir has doubles.
    same = Enum.zip_with(List.flatten(Array.to_list(steps)), in_elixir(shape, pitch), &(&1 == &2))
    Example.check!("the Mandelbrot set", Enum.count(same, & &1) / length(same), 1, 0.002)

    pixels = Array.zeros({height, width, 3}, :u8)
    OpenCL.parallel_for(Array.shape(pixels), paint(), [pixels, steps])
    Example.write_png!(pixels, "mandelbrot.png")
  end
end

Example.run(&Mandelbrot.main/0)
