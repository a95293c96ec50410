defmodule OpenCL.Kernels.Group do
  @moduledoc false
  # Types the built-in functions that need work-groups.

  alias OpenCL.Kernels.{Builder, Memory, Site, Value}

  @queries %{
    local_index: "get_local_id",
    group_index: "get_group_id",
    group_size: "get_local_size",
    groups: "get_num_groups"
  }

  @spec call(Builder.t(), atom(), [Value.t()], Site.t()) :: {Value.t(), Builder.t()}
  def call(%{dimensions: nil}, name, _, site),
    do:
      Site.mistyped!(
        site,
        "only the kernel of parallel_for can use #{name}; run it with OpenCL.parallel_for/4 and the option :group_size"
      )

  def call(builder, name, operands, site),
    do: in_group(Builder.use(builder, :groups), name, operands, site)

  defp in_group(builder, :barrier, [], _),
    do: {{:nothing, "barrier gives none"}, Builder.emit(builder, {:barrier})}

  defp in_group(builder, :local_array, operands, site),
    do: Memory.new(builder, :local, operands, site)

  defp in_group(builder, query, [], _) do
    axes =
      for axis <- (builder.dimensions - 1)..0//-1 do
        size = {:call, {:u, 64}, @queries[query], [{:literal, {:s, 32}, axis}]}
        {:scalar, Value.int(32), {:cast, {:s, 64}, size}}
      end

    {Memory.index(axes), builder}
  end

  # It is settled at once, since a barrier must not end up behind a condition.
  defp in_group(builder, name, [value], site) do
    {_, own, _} = Value.expect(value, [:integer, :float, :boolean], site, site)
    type = if own == :bool, do: Value.int(63), else: Value.join_types(own, Value.int(63))
    element = Value.ir_type(type)
    shared = "group_#{:opencl_elixir.type_name(element)}"
    operands = [{:address, element, shared, {:literal, {:s, 64}, 0}}, Value.convert(value, type)]

    %{builder | locals: Enum.uniq(builder.locals ++ [{shared, element, :group}])}
    |> Builder.settle(
      {:scalar, type, {:call, element, {:group, name, element}, operands}},
      :total
    )
  end
end
