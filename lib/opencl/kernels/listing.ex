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
          :opencl_elixir.invalid(:dimensions, "1, 2 or 3", other)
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
    indices =
      if match?({:map, _}, role),
        do: [],
        else: Enum.take(["long i", "long j", "long k"], length(elem(role, 1)))

    parameters =
      for {name, source} <- code.parameters, do: "#{declaration(source, leaves)}#{name}"

    returns = if code.type, do: :opencl_elixir.c_value_type(code.type), else: "void"
    name = String.replace(kernel.name, ~r/[^A-Za-z0-9]+/, "_")
    "#{returns} #{name}(#{Enum.join(indices ++ parameters, ", ")}) {\n#{code.text}}\n"
  end

  defp declaration(source, leaves) do
    :opencl_elixir.c_parameter(
      case source do
        :fault -> {:write, {:s, 64}}
        {:constant, {:local, type, _}} -> {:local, type}
        {:constant, _} -> {:scalar, {:f, 64}}
        {:size, _, _} -> {:scalar, {:s, 64}}
        {:boolean, _} -> {:scalar, {:u, 8}}
        {:number, _, type} -> {:scalar, type}
        {:element, leaf} -> {:scalar, elem(leaves, leaf).type}
        {access, leaf} when access in [:read, :unused] -> {:read, elem(leaves, leaf).type}
        {_, leaf} -> {:write, elem(leaves, leaf).type}
      end
    )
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
