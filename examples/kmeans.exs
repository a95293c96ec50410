# Finds clusters of points with k-means, whose whole loop is one traced function.
# Usage: mix run examples/kmeans.exs
Code.require_file("support.exs", __DIR__)

defmodule KMeans do
  alias OpenCL.Array

  # The gaps between every point and every centre are fused into the sum, and never stored.
  def labels(points, centres) do
    {count, width} = Array.shape(points)
    gaps = Array.subtract(Array.reshape(points, {count, 1, width}), centres)
    gaps |> Array.multiply(gaps) |> Array.sum(axis: 2) |> Array.argmin(axis: 1)
  end

  def step(points, centres) do
    {labels, {k, _}} = {labels(points, centres), Array.shape(centres)}
    sums = Array.scatter(Array.like(centres), labels, points, operator: :sum, out_of_range: :skip)
    sizes = labels |> Array.histogram(k) |> Array.reshape({k, 1})
    # A centre without points stays where it is.
    Array.select(sizes, Array.divide(sums, sizes), centres)
  end

  def fit(points, centres, most_rounds) do
    moving? = &Array.logical_and(Array.greater(&1.moved, 0), Array.less(&1.rounds, most_rounds))

    Array.while(%{centres: centres, moved: :infinity, rounds: 0}, moving?, fn state ->
      centres = step(points, state.centres)
      moved = Array.norm(Array.subtract(centres, state.centres), order: :infinity)
      %{centres: centres, moved: moved, rounds: Array.add(state.rounds, 1)}
    end)
  end

  def step_in_elixir(points, centres) do
    distance = &Enum.sum(Enum.zip_with(&1, &2, fn a, b -> (a - b) * (a - b) end))
    clusters = Enum.group_by(points, fn point -> Enum.min_by(centres, &distance.(&1, point)) end)
    for centre <- centres, do: Enum.zip_with(clusters[centre], &(Enum.sum(&1) / length(&1)))
  end

  def main do
    {count, k, width} = {100_000, 5, 3}
    homes = Array.uniform({k, 1, width}, :f32, seed: 1, range: {-20, 20})
    around = Array.add(homes, Array.normal({k, div(count, k), width}, :f32, seed: 2))
    points = Array.reshape(around, {count, width})
    start = Array.gather(points, Array.uniform(k, :s64, seed: 3, range: {0, count}))

    %{centres: centres, rounds: rounds} = Array.jit(&fit/3).(points, start, 500)
    centres = Array.to_list(centres)
    IO.inspect(centres, label: "after #{rounds} rounds")

    # Once it has settled, each centre is the mean of the points that are nearest to it.
    Example.check!("k-means", centres, step_in_elixir(Array.to_list(points), centres), 1.0e-3)
  end
end

Example.run(&KMeans.main/0)
