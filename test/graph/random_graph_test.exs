defmodule Graph.RandomGraphTest do
  @moduledoc "`GRAPH_SEED` and `GRAPH_ROUNDS` make it search further."
  use Support.ArrayCase

  alias Support.RandomGraph

  defp agree(queue, first, rounds, steps) do
    first = first + String.to_integer(System.get_env("GRAPH_SEED", "0"))

    for seed <-
          first..(first + String.to_integer(System.get_env("GRAPH_ROUNDS", "#{rounds}")) - 1) do
      {inputs, fun, expected, story} = RandomGraph.generate(seed, steps)
      arrays = Enum.map(inputs, &Reference.upload(&1, queue))

      for {way, run} <- [fused: Array.jit(fun), eager: fun],
          {result, wanted} <- Enum.zip(run.(arrays), expected) do
        assert {seed, way, story, Reference.contents(result)} ==
                 {seed, way, story, Reference.contents(wanted)}
      end
    end
  end

  in_each_style do
    @tag timeout: :infinity
    test "fused, eager and plain Elixir agree", %{queue: queue, style: style} do
      agree(queue, if(style == :runs, do: 0, else: 100), if(simulated?(), do: 12, else: 3), 10)
    end

    @tag needs: :quick_compiler, oclgrind: false, timeout: :infinity
    test "and on more and longer graphs", %{queue: queue, style: style} do
      agree(queue, if(style == :runs, do: 200, else: 300), 12, 16)
    end
  end
end
