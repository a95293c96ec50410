defmodule OpenCL.Check do
  @moduledoc false
  # The command line of `mix opencl.check` and of the bundle, and the check that needs Elixir.

  use OpenCL.Kernels

  alias OpenCL.Array

  @switches [device: :string, only: :string, timeout: :integer, help: :boolean]

  @spec options() :: String.t()
  def options do
    """
    Options:

        --device FILTER    check one device, such as gpu or opencl:cpu:0, and not all
        --only NAME,...    run only these checks
        --timeout SECONDS  how long one check may take before it counts as hung (120)
    """
  end

  @doc "Exits with 1 if a check fails, and with 2 for a bad command line."
  @spec main([String.t()]) :: :ok
  def main(arguments) do
    case OptionParser.parse(arguments, strict: @switches) do
      {given, [], []} ->
        if given[:help], do: IO.write(options()), else: check(given)

      {_, extra, bad} ->
        stop(2, "cannot use #{hd(Enum.map(bad, &elem(&1, 0)) ++ extra)}\n\n#{options()}")
    end
  end

  defp check(given) do
    options = [
      device: given[:device],
      only: given[:only] && Enum.map(String.split(given[:only], ","), &String.to_atom/1),
      timeout: given[:timeout] && 1000 * given[:timeout],
      checks: [elixir_kernel: &elixir_kernel/1]
    ]

    case :opencl.check(options) do
      :ok -> :ok
      {:error, %{reason: :invalid_argument, message: message}} -> stop(2, message)
      {:error, %{message: message}} -> stop(1, message)
    end
  end

  @spec stop(1 | 2, String.t()) :: no_return()
  defp stop(status, message) do
    IO.puts(:stderr, String.trim_trailing(message))
    exit({:shutdown, status})
  end

  defkernel collatz(i, steps, longest) do
    {_, count} =
      while {n, count} = {i + 1, 0}, n != 1 do
        {if(rem(n, 2) == 0, do: div(n, 2), else: 3 * n + 1), count + 1}
      end

    steps[i] = count
    atomic_max(longest[0], count)
  end

  defp elixir_kernel(queue) do
    [steps, longest] = for size <- [5000, 1], do: Array.zeros(size, :s32, queue: queue)
    OpenCL.parallel_for(5000, collatz(), [steps, longest])
    expected = Enum.map(1..5000, &steps_to_one/1)

    with :ok <- same("the Collatz steps", Array.to_list(steps), expected),
         do: same("their atomic maximum", Array.to_list(longest), [Enum.max(expected)])
  end

  defp steps_to_one(1), do: 0
  defp steps_to_one(n) when rem(n, 2) == 0, do: 1 + steps_to_one(div(n, 2))
  defp steps_to_one(n), do: 1 + steps_to_one(3 * n + 1)

  defp same(what, got, expected) do
    case Enum.find(Enum.zip(got, expected), fn {a, b} -> a != b end) do
      nil -> :ok
      {a, b} -> {:failed, "#{what}: an element is #{a}, and should be #{b}"}
    end
  end
end
