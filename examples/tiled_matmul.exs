# Multiplies matrices through tiles in local memory. Usage: mix run examples/tiled_matmul.exs
Code.require_file("support.exs", __DIR__)

defmodule TiledMatmul do
  use OpenCL.Kernels
  alias OpenCL.Array

  @tile 16

  # Every work-item must reach each barrier, so the range is rounded up to whole tiles.
  defkernel product({i, j}, a, b, c) do
    {of_a, of_b} = {local_array(:f32, {@tile, @tile}), local_array(:f32, {@tile, @tile})}
    {row, column} = local_index()

    sum =
      for start <- 0..(elem(shape(a), 1) - 1)//@tile, reduce: 0 do
        sum ->
          of_a[{row, column}] = at(a, i, start + column)
          of_b[{row, column}] = at(b, start + row, j)
          barrier()

          sum =
            for k <- 0..(@tile - 1),
                reduce: sum,
                do: (sum -> sum + of_a[{row, k}] * of_b[{k, column}])

          barrier()
          sum
      end

    if inside?(c, i, j), do: c[{i, j}] = sum
  end

  defhelper at(matrix, i, j), do: if(inside?(matrix, i, j), do: matrix[{i, j}], else: 0)
  defhelper inside?(matrix, i, j), do: i < elem(shape(matrix), 0) and j < elem(shape(matrix), 1)

  def multiply(a, b, c) do
    [rows, columns] = for size <- Tuple.to_list(Array.shape(c)), do: @tile * ceil(size / @tile)
    OpenCL.parallel_for({rows, columns}, product(), [a, b, c], group_size: {@tile, @tile})
  end

  def in_elixir(a, b) do
    columns = Enum.zip_with(b, & &1)

    for row <- a,
        do: for(column <- columns, do: Enum.zip_reduce(row, column, 0.0, &(&1 * &2 + &3)))
  end

  def main do
    {a, b} = {Array.uniform({70, 45}, :f32, seed: 1), Array.uniform({45, 101}, :f32, seed: 2)}
    c = Array.zeros({70, 101}, :f32)
    multiply(a, b, c)

    Example.check!(
      "the product",
      Array.to_list(c),
      in_elixir(Array.to_list(a), Array.to_list(b)),
      1.0e-4
    )
  end
end

Example.run(&TiledMatmul.main/0)
