defmodule OpenCL.Kernels.Optimiser do
  @moduledoc false
  # Rewrites a kernel's statements to run faster, with the same results. Elixir kernels count in
  # 64-bit integers where C would use `int`, and these rewrites remove the cost of that.

  alias OpenCL.Kernels.{Emitter, Tree}

  # The most nodes that a loop may have once it is unrolled.
  @largest_unrolled 4000
  @small 0..0x1FFFFFFF

  @spec apply([Emitter.statement()]) :: [Emitter.statement()]
  def apply(statements) do
    counters = counters(Tree.nodes(statements))
    Tree.map(statements, &(&1 |> narrow(counters) |> unroll()))
  end

  # Unrolls a short loop, so that the C compiler can fold the offsets and look-ups of its index.
  defp unroll({:for, _, _, _, _, _} = loop),
    do: if(size(loop) <= @largest_unrolled, do: {:unrolled, loop}, else: loop)

  defp unroll(other), do: other

  defp size(
         {:for, _, {:literal, first, _}, {:infix, _, _, {:literal, last, _}}, {:literal, step, _},
          body}
       )
       when step != 0,
       do: (abs(div(last - first, step)) + 1) * size(body)

  defp size(tuple) when elem(tuple, 0) in [:for, :while] or elem(tuple, 1) == "barrier",
    do: @largest_unrolled + 1

  defp size(tuple) when is_tuple(tuple), do: 1 + size(Tuple.to_list(tuple))
  defp size(list) when is_list(list), do: list |> Enum.map(&size/1) |> Enum.sum()
  defp size(_), do: 0

  # The variables that can be an `int`: those that start small, and that a `while` loop raises by a
  # small step up to a small limit.
  defp counters(nodes) do
    constants = for {:constant, _, name, code} <- nodes, into: %{}, do: {{:name, name}, code}

    for {:while, condition, body} <- nodes,
        {:infix, below, {:name, name} = variable, {:literal, limit, "long"}} <-
          conjuncts(condition),
        below in ["<", "<="] and limit in @small,
        [{:literal, first, _}, next] <- [for({:assign, ^variable, code} <- nodes, do: code)],
        {:call, "ocl_add", [^variable, {:literal, step, _}]} <- [Map.get(constants, next, next)],
        first in @small and step in @small and {:assign, variable, next} in body,
        do: name
  end

  defp conjuncts({:infix, "&&", left, right}), do: conjuncts(left) ++ conjuncts(right)
  defp conjuncts(condition), do: [condition]

  defp narrow({:variable, "long", name, nil} = declaration, counters),
    do: if(name in counters, do: {:variable, "int", name, nil}, else: declaration)

  defp narrow({:name, name} = variable, counters),
    do: if(name in counters, do: {:cast, "long", variable}, else: variable)

  defp narrow({:assign, {:cast, "long", variable}, code}, _), do: {:assign, variable, code}
  defp narrow(other, _), do: other
end
