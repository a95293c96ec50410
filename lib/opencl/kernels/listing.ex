defmodule OpenCL.Kernels.Listing do
  @moduledoc false
  # What a user can ask about a specialised kernel.

  alias OpenCL.{Array, Kernels}
  alias OpenCL.Kernels.Specialiser

  @spec role(Kernels.t(), map()) :: Specialiser.role()
  def role(kernel, options) do
    dimensions =
      case {options.dimensions, :erlang.binary_to_term(kernel.code).clauses} do
        {nil, [{{_, _, [{:tuple, _, axes} | _]}, _, _} | _]} when length(axes) in 2..3 ->
          length(axes)

        {nil, _} ->
          1

        {stated, _} when stated in 1..3 ->
          stated

        {other, _} ->
          :opencl_elixir.invalid(":dimensions", "1, 2 or 3", other)
      end

    range = Specialiser.range(List.duplicate(1, dimensions))

    :opencl_elixir.choice(:as, options,
      parallel_for: {:for, range},
      parallel_reduce: {:reduce, range, nil},
      map: {:map, nil}
    )
  end

  @spec source(Kernels.t(), Specialiser.role(), Specialiser.t(), tuple()) :: String.t()
  def source(kernel, role, code, leaves) do
    count = if match?({:map, _}, role), do: 0, else: length(elem(role, 1))
    indices = for name <- Enum.take(~w(i j k), count), do: {name, {:value, {:s, 64}}}

    :opencl_elixir.print_function(%{
      name: String.replace(kernel.name, ~r/[^A-Za-z0-9]+/, "_"),
      returns: if(code.type, do: :opencl_elixir.value_type(code.type), else: :void),
      parameters:
        indices ++ for({name, source} <- code.parameters, do: {name, declaration(source, leaves)}),
      body: :erlang.binary_to_term(elem(code.body, 1))
    })
  end

  defp declaration(source, leaves) do
    case source do
      :fault -> {:write, {:s, 64}}
      {:local, type, _} -> {:local, type}
      {:size, _, _} -> {:value, {:s, 64}}
      {:boolean, _} -> {:value, {:u, 8}}
      {:number, _, {:whole, type}} -> {:value, type}
      {:number, _, {:rest, _}} -> {:value, {:f, 32}}
      {:number, _, type} -> {:value, :opencl_elixir.value_type(type)}
      {:element, leaf} -> {:value, :opencl_elixir.value_type(elem(leaves, leaf).type)}
      {access, leaf} when access in [:read, :unused] -> {:read, elem(leaves, leaf).type}
      {_, leaf} -> {:write, elem(leaves, leaf).type}
    end
  end

  @spec accesses(Kernels.t(), Specialiser.role(), Specialiser.t(), tuple()) :: [
          {Array.t(), atom()}
        ]
  def accesses(_, _, code, leaves) do
    for {_, {access, leaf}} when access in [:read, :write, :read_write, :element] <-
          code.parameters,
        do: {elem(leaves, leaf), if(access == :element, do: :read, else: access)}
  end
end
