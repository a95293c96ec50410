# Crashes a worker with a wild write, and goes on. Usage: mix run examples/worker.exs
Code.require_file("support.exs", __DIR__)

defmodule Survivor do
  use OpenCL.Kernels
  alias OpenCL.{Array, Worker}

  defkernel(square(i, x, stride), do: x[i * stride] = i * i)

  def sum_of_squares(count, stride) do
    x = Array.zeros(count, :s64)
    OpenCL.parallel_for(count, square(), [x, stride])
    Array.sum(x)
  end

  def main do
    {:ok, _} = Supervisor.start_link([{Worker, name: :device}], strategy: :one_for_one)

    # A CPU driver's process dies of this, and a GPU's driver reports it.
    {:error, error} = Worker.run(:device, &sum_of_squares/2, [1000, 2 ** 36])
    IO.puts("the wild write gave: #{error.message}")

    total = Worker.run!(:device, &sum_of_squares/2, [1000, 1])
    Example.check!("the sum of squares", total, div(999 * 1000 * 1999, 6))
  end
end

Example.run(&Survivor.main/0)
