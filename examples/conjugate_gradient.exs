# Solves a Poisson problem by conjugate gradients, with every scalar kept on the device.
# Usage: mix run examples/conjugate_gradient.exs
Code.require_file("support.exs", __DIR__)

defmodule ConjugateGradient do
  use OpenCL.Kernels
  alias OpenCL.Array

  @side 64
  @shift 0.1
  @iterations 80

  # The matrix is never stored: it is the five-point Laplacian, shifted, with zeros beyond the edge.
  defkernel multiply(n, x, product) do
    {row, column} = {div(n, @side), rem(n, @side)}
    above = if row > 0, do: x[n - @side], else: 0.0
    below = if row < @side - 1, do: x[n + @side], else: 0.0
    left = if column > 0, do: x[n - 1], else: 0.0
    right = if column < @side - 1, do: x[n + 1], else: 0.0
    product[n] = (4 + @shift) * x[n] - above - below - left - right
  end

  def solve(%{b: b}) do
    {x, residual, direction, product} =
      {Array.like(b), Array.copy(b), Array.copy(b), Array.like(b)}

    # With an axis, a dot product is an array, so the host never waits for it.
    dot = &Array.dot(&1, &2, axis: 0)
    along = kernel(fn from, step, top, bottom -> from + top / bottom * step end)
    against = kernel(fn from, step, top, bottom -> from - top / bottom * step end)

    for _ <- 1..@iterations, reduce: dot.(residual, residual) do
      error ->
        OpenCL.parallel_for(@side * @side, multiply(), [direction, product])
        curvature = dot.(direction, product)
        Array.map([x, direction, error, curvature], along, into: x)
        Array.map([residual, product, error, curvature], against, into: residual)
        next = dot.(residual, residual)
        Array.map([residual, direction, next, error], along, into: direction)
        next
    end

    x
  end

  def main do
    cells = for row <- 0..(@side - 1), column <- 0..(@side - 1), do: {row, column}

    truth =
      Map.new(cells, fn {i, j} ->
        {{i, j}, :math.sin(i / 5) * :math.cos(j / 7) + rem(i * j, 3) / 4}
      end)

    b =
      for {i, j} <- cells do
        around =
          for cell <- [{i - 1, j}, {i + 1, j}, {i, j - 1}, {i, j + 1}], do: truth[cell] || 0

        (4 + @shift) * truth[{i, j}] - Enum.sum(around)
      end

    Example.three_ways([b: Array.from_list(b, :f32)], &solve/1, fn way, x ->
      Example.check!("the solution #{way}", Array.to_list(x), Enum.map(cells, &truth[&1]), 0.001)
    end)
  end
end

Example.run(&ConjugateGradient.main/0)
