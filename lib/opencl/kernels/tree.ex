defmodule OpenCL.Kernels.Tree do
  @moduledoc false
  # Walks trees of tuples and lists, parsed or typed.

  @doc "Calls `fun` on each tuple, after those inside it."
  @spec map(term(), (tuple() -> term())) :: term()
  def map(list, fun) when is_list(list), do: Enum.map(list, &map(&1, fun))

  def map(tuple, fun) when is_tuple(tuple),
    do: tuple |> Tuple.to_list() |> map(fun) |> List.to_tuple() |> fun.()

  def map(other, _), do: other

  @spec nodes(term()) :: [tuple()]
  def nodes(list) when is_list(list), do: Enum.flat_map(list, &nodes/1)
  def nodes(tuple) when is_tuple(tuple), do: [tuple | nodes(Tuple.to_list(tuple))]
  def nodes(_), do: []
end
