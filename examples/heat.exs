# Lets heat spread over a plate whose edges keep their temperature. Usage: mix run examples/heat.exs
Code.require_file("support.exs", __DIR__)

defmodule Heat do
  use OpenCL.Kernels
  alias OpenCL.Array

  @rate 0.2

  # Its range is the plate without the edges.
  defkernel step({row, column}, now, next) do
    {i, j} = {row + 1, column + 1}
    around = now[{i - 1, j}] + now[{i + 1, j}] + now[{i, j - 1}] + now[{i, j + 1}]
    next[{i, j}] = now[{i, j}] + @rate * (around - 4 * now[{i, j}])
  end

  def in_elixir(rows) do
    inner =
      for [above, row, below] <- Enum.chunk_every(rows, 3, 1, :discard) do
        cells =
          Enum.zip_with([tl(above), row, tl(row), Enum.drop(row, 2), tl(below)], fn
            [up, left, own, right, down] -> own + @rate * (up + down + left + right - 4 * own)
          end)

        [hd(row) | cells] ++ [List.last(row)]
      end

    [hd(rows) | inner] ++ [List.last(rows)]
  end

  def main do
    {height, width, steps} = {61, 83, 200}

    start = [
      List.duplicate(100.0, width) | List.duplicate(List.duplicate(0.0, width), height - 1)
    ]

    {plate, _} =
      for _ <- 1..steps, reduce: {Array.from_list(start, :f32), Array.from_list(start, :f32)} do
        {now, next} ->
          OpenCL.parallel_for({height - 2, width - 2}, step(), [now, next])
          {next, now}
      end

    expected = Enum.reduce(1..steps, start, fn _, rows -> in_elixir(rows) end)
    Example.check!("the temperature after #{steps} steps", Array.to_list(plate), expected, 0.001)
  end
end

Example.run(&Heat.main/0)
