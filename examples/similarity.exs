# Finds the vectors, among a million, that point most nearly as each query does.
# Usage: mix run examples/similarity.exs
Code.require_file("support.exs", __DIR__)

defmodule Similarity do
  alias OpenCL.Array

  def unit(vectors), do: Array.divide(vectors, Array.norm(vectors, axis: 1, keep_axes: true))

  # The cosines of the ten nearest to each query, and their rows.
  def nearest(queries, library),
    do: queries |> unit() |> Array.matmul(library, contract: {1, 1}) |> Array.top_k(10)

  def in_elixir(query, bytes) do
    {size, length} = {4 * length(query), :math.sqrt(Enum.sum(for q <- query, do: q * q))}
    cosines = for <<vector::binary-size(size) <- bytes>>, do: dot(query, vector, 0.0) / length
    cosines |> Enum.with_index() |> Enum.sort(:desc) |> Enum.take(10) |> Enum.unzip()
  end

  defp dot([q | query], <<x::float-32-native, rest::binary>>, sum),
    do: dot(query, rest, sum + q * x)

  defp dot([], <<>>, sum), do: sum

  def main do
    library = Array.jit(&unit/1).(Array.normal({1_000_000, 32}, :f32, seed: 1))
    queries = Array.normal({8, 32}, :f32, seed: 2)
    search = Array.jit(&nearest/2)
    found = fn -> search.(queries, library) |> Tuple.to_list() |> Enum.map(&Array.to_list/1) end

    # The first call compiles.
    [[cosines | _], [rows | _]] = found.()
    {microseconds, _} = :timer.tc(found)
    IO.puts("8 queries took #{div(microseconds, 1000)} ms. The first found #{inspect(rows)}")

    expected = in_elixir(hd(Array.to_list(queries)), Array.to_binary(library))
    Example.check!("the search", [cosines, rows], Tuple.to_list(expected), 1.0e-5)
  end
end

Example.run(&Similarity.main/0)
