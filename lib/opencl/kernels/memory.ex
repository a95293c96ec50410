defmodule OpenCL.Kernels.Memory do
  @moduledoc false
  # Types what a kernel does with arrays: indexing, checking, atomics, and the group's own memory.

  alias OpenCL.Kernels.{Builder, Site, Value}

  @atomics %{atomic_exchange: "atomic_xchg", atomic_compare_exchange: "atomic_cmpxchg"}
  @group_queries %{
    local_index: "get_local_id",
    group_index: "get_group_id",
    group_size: "get_local_size",
    groups: "get_num_groups"
  }

  @spec load(Builder.t(), Value.array(), Value.t(), Site.t()) :: {Value.t(), Builder.t()}
  def load(builder, %{type: type} = array, index, site) do
    {offset, inside, builder} =
      locate(Builder.use(builder, {:read, array.name}), array, index, site)

    pointer = {:name, array.name}

    code =
      if type == {:f, 16},
        do: {:call, "vload_half", [offset, pointer]},
        else: {:index, pointer, offset}

    element(builder, type, unless_outside(code, inside), match?({:c, _}, type))
  end

  defp unless_outside(code, nil), do: code
  defp unless_outside(code, inside), do: {:choose, inside, code, {:name, "0"}}

  defp element(builder, type, code, false), do: {Value.of_element(type, code), builder}

  defp element(builder, type, code, true) do
    {name, builder} = Builder.name(builder, :element)

    {Value.of_element(type, {:name, name}),
     Builder.emit(builder, {:constant, :opencl_elixir.c_value_type(type), name, code})}
  end

  @spec store(Builder.t(), Value.array(), Value.t(), Value.t(), Site.t()) :: Builder.t()
  def store(builder, %{type: type} = array, index, value, site) do
    {offset, inside, builder} = locate(writing(builder, array, site), array, index, site)
    {code, pointer} = {Value.to_element(value, type, site), {:name, array.name}}

    statement =
      if type == {:f, 16},
        do: {:do, {:call, "vstore_half", [code, offset, pointer]}},
        else: {:assign, {:index, pointer, offset}, code}

    Builder.emit(builder, if(inside, do: {:if, inside, [statement], []}, else: statement))
  end

  defp writing(builder, array, site) do
    unless builder.writes?,
      do: Site.mistyped!(site, "only the kernel of parallel_for or parallel_reduce can write")

    Builder.use(builder, {:write, array.name})
  end

  @doc "Gives what the element held before."
  @spec atomic(Builder.t(), atom(), Value.array(), Value.t(), [Value.t()], Site.t()) ::
          {Value.t(), Builder.t()}
  def atomic(builder, name, %{type: type} = array, index, values, site) do
    function =
      case {name, type} do
        {:atomic_add, {:f, 32}} ->
          "ocl_atomic_add_#{array.space}"

        {:atomic_exchange, {:f, 32}} ->
          @atomics[name]

        {_, {family, 32}} when family in [:s, :u] ->
          @atomics[name] || "#{name}"

        _ ->
          Site.mistyped!(
            site,
            "atomics need s32 or u32, or f32 to add or exchange, but this is #{:opencl_elixir.type_name(type)}"
          )
      end

    builder = builder |> writing(array, site) |> Builder.use({:read, array.name})
    {offset, inside, builder} = locate(builder, array, index, site)

    operands =
      for value <- values,
          do: {:cast, :opencl_elixir.c_storage_type(type), Value.to_element(value, type, site)}

    code = {:call, function, [{:prefix, "&", {:index, {:name, array.name}, offset}} | operands]}
    element(builder, type, unless_outside(code, inside), true)
  end

  # The flat offset, and in checked mode whether the index is inside the array.
  defp locate(builder, array, index, site) do
    {index, builder} =
      if builder.fault, do: Builder.settle(builder, index, :index), else: {index, builder}

    rank = length(array.sizes)

    {indices, sizes} =
      case index do
        {:tuple, indices} when length(indices) == rank ->
          {indices, array.sizes}

        {:tuple, indices} ->
          Site.mistyped!(site, "the array has #{rank} axes, but the index has #{length(indices)}")

        flat ->
          {[flat], [size(array)]}
      end

    for part <- indices,
        Value.kind(part) != :integer,
        do: Site.mistyped!(site, "an index must be an integer, but is #{Value.describe(part)}")

    axes =
      Enum.zip_with(indices, sizes, fn part, {_, _, size} ->
        {Value.convert(part, Value.int(63)), size}
      end)

    {inside, builder} =
      if builder.fault && axes != [], do: check(builder, array, axes, site), else: {nil, builder}

    {offset(axes), inside, builder}
  end

  defp offset([]), do: {:literal, 0, "long"}

  defp offset([{first, _} | inner]),
    do:
      Enum.reduce(inner, first, fn {index, size}, outer ->
        {:infix, "+", {:infix, "*", outer, size}, index}
      end)

  defp check(builder, array, axes, site) do
    tests = for {index, size} <- axes, do: {:infix, "<", {:cast, "ulong", index}, size}

    {{_, _, inside}, builder} =
      Builder.settle(
        builder,
        {:scalar, :bool, Enum.reduce(tests, &{:infix, "&&", &2, &1})},
        :inside
      )

    checks = builder.checks ++ [%{site: site, origin: array.origin, axes: length(axes)}]
    fault = {:name, builder.fault}
    first? = {:call, "ocl_is_first_fault", [fault, {:literal, length(checks), "long"}]}

    record =
      for {{index, _}, axis} <- Enum.with_index(axes),
          do: {:do, {:call, "ocl_record", [fault, {:literal, axis, "long"}, index]}}

    {inside,
     Builder.emit(
       %{builder | checks: checks},
       {:if, {:infix, "&&", {:prefix, "!", inside}, first?}, record, []}
     )}
  end

  @spec size(Value.array()) :: Value.t()
  def size(%{sizes: []}), do: Value.literal(1)

  def size(%{sizes: sizes}),
    do:
      {:scalar, Value.int(48),
       sizes |> Enum.map(&elem(&1, 2)) |> Enum.reduce(&{:infix, "*", &2, &1})}

  @doc "An element of a tuple. With an index that is not constant, the tuple becomes a table."
  @spec tuple_element(Builder.t(), [Value.t()], Value.t(), Site.t()) :: {Value.t(), Builder.t()}
  def tuple_element(builder, elements, {_, _, {:literal, index, _}}, site) do
    unless index in 0..(length(elements) - 1)//1,
      do: Site.mistyped!(site, "the tuple has #{length(elements)} elements")

    {Enum.at(elements, index), builder}
  end

  def tuple_element(builder, elements, index, site) do
    case Enum.reduce(elements, List.first(elements), &Value.join/2) do
      {:scalar, type, _} ->
        {name, builder} = Builder.name(builder, :table)

        builder =
          Builder.emit(
            builder,
            {:table, Value.c_type(type), name, Enum.map(elements, &Value.convert(&1, type))}
          )

        {offset, inside, builder} =
          locate(builder, fixed(name, nil, [length(elements)], :private), index, site)

        {{:scalar, type, unless_outside({:index, {:name, name}, offset}, inside)}, builder}

      _ ->
        Site.mistyped!(
          site,
          "with an index that is not constant, the tuple must be all numbers or all booleans"
        )
    end
  end

  defp fixed(name, type, sizes, space),
    do: %{
      name: name,
      type: type,
      sizes: Enum.map(sizes, &Value.literal/1),
      space: space,
      origin: {:fixed, List.to_tuple(sizes)}
    }

  @doc "The built-in functions that need work-groups."
  @spec group(Builder.t(), atom(), [Value.t()], Site.t()) :: {Value.t(), Builder.t()}
  def group(%{dimensions: nil}, name, _, site),
    do: Site.mistyped!(site, "only the kernel of parallel_for can use #{name}")

  def group(builder, name, operands, site),
    do: in_group(Builder.use(builder, :groups), name, operands, site)

  defp in_group(builder, :barrier, [], _) do
    barrier = {:call, "barrier", [{:name, "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"}]}
    {{:nothing, "barrier gives none"}, Builder.emit(builder, {:do, barrier})}
  end

  defp in_group(builder, :local_array, [{:type, type}, shape], site) do
    sizes =
      for size <- with({:tuple, sizes} <- shape, do: sizes, else: (size -> [size])) do
        with {_, {:int, _}, {:literal, size, _}} when size > 0 <- size,
             do: size,
             else:
               (_ -> Site.mistyped!(site, "the sizes of local memory must be positive constants"))
      end

    {name, builder} = Builder.name(builder, :shared)

    {{:array, fixed(name, type, sizes, :local)},
     %{builder | locals: builder.locals ++ [{name, type, Enum.product(sizes)}]}}
  end

  defp in_group(_, :local_array, _, site),
    do: Site.mistyped!(site, "local_array takes a type and a shape")

  defp in_group(builder, query, [], _) do
    axes =
      for axis <- (builder.dimensions - 1)..0//-1,
          do: {:call, @group_queries[query], [{:name, "#{axis}"}]}

    {index(Enum.map(axes, &{:scalar, Value.int(32), {:cast, "long", &1}})), builder}
  end

  @doc "One dimension is a number, and more are a tuple."
  @spec index([Value.t()]) :: Value.t()
  def index([only]), do: only
  def index(axes), do: {:tuple, axes}
end
