# Moves bodies under each other's gravity. Usage: mix run examples/nbody.exs
Code.require_file("support.exs", __DIR__)

defmodule NBody do
  use OpenCL.Kernels
  alias OpenCL.Array

  # Keeps the force between near bodies finite.
  @softening 0.01

  # Each row of `bodies` is x, y, z and a mass.
  defkernel accelerate(i, bodies, accelerations) do
    {x, y, z} = position(bodies, i)

    {ax, ay, az} =
      for other <- 0..(elem(shape(bodies), 0) - 1)//1, reduce: {0, 0, 0} do
        {ax, ay, az} ->
          {ox, oy, oz} = position(bodies, other)
          {dx, dy, dz} = {ox - x, oy - y, oz - z}
          square = dx * dx + dy * dy + dz * dz + @softening
          pull = bodies[{other, 3}] / (square * :math.sqrt(square))
          {ax + dx * pull, ay + dy * pull, az + dz * pull}
      end

    accelerations[{i, 0}] = ax
    accelerations[{i, 1}] = ay
    accelerations[{i, 2}] = az
  end

  defhelper position(bodies, i), do: {bodies[{i, 0}], bodies[{i, 1}], bodies[{i, 2}]}

  def in_elixir(bodies) do
    for [x, y, z, _] <- bodies do
      for [ox, oy, oz, mass] <- bodies, reduce: [0.0, 0.0, 0.0] do
        [ax, ay, az] ->
          {dx, dy, dz} = {ox - x, oy - y, oz - z}
          square = dx * dx + dy * dy + dz * dz + @softening
          pull = mass / (square * :math.sqrt(square))
          [ax + dx * pull, ay + dy * pull, az + dz * pull]
      end
    end
  end

  def main do
    {count, dt} = {500, 0.001}
    bodies = Array.uniform({count, 4}, :f32, seed: 1)
    {positions, masses} = {Array.slice(bodies, [:all, 0..2]), Array.slice(bodies, [:all, 3..3])}
    {velocities, accelerations} = {Array.like(positions), Array.like(positions)}
    advance = kernel(fn value, rate -> value + dt * rate end)

    for _ <- 1..20 do
      OpenCL.parallel_for(count, accelerate(), [bodies, accelerations])
      Array.map([velocities, accelerations], advance, into: velocities)
      Array.map([positions, velocities], advance, into: positions)
    end

    OpenCL.parallel_for(count, accelerate(), [bodies, accelerations])

    Example.check!(
      "gravity",
      Array.to_list(accelerations),
      in_elixir(Array.to_list(bodies)),
      0.05
    )

    Example.check!(
      "momentum",
      Array.to_list(Array.dot(masses, velocities, axis: 0)),
      [0, 0, 0],
      0.01
    )
  end
end

Example.run(&NBody.main/0)
