defmodule OpenCL.Kernels.Memory do
  @moduledoc false
  # Types what a kernel does with arrays: indexing, checking, atomics, and arrays of its own.

  alias OpenCL.Kernels.{Advice, Builder, Site, Value}

  # A CPU driver keeps those of a whole group on one thread's stack.
  @most_private_bytes 4096
  @atomics for space <- [:global, :local],
               name <- ~w(add min max and or xor exchange compare_exchange),
               into: %{},
               do: {{space, :"atomic_#{name}"}, :"#{space}_#{name}"}
  @long {:s, 64}

  @spec load(Builder.t(), Value.array(), Value.t(), Site.t()) :: {Value.t(), Builder.t()}
  def load(builder, %{type: type} = array, index, site) do
    {offset, inside, builder} =
      locate(Builder.use(builder, {:read, array.name}), array, index, site)

    code = unless_outside({:load, type, array.name, offset}, inside)
    element(builder, type, code, match?({:c, _}, type))
  end

  defp unless_outside(code, nil), do: code

  defp unless_outside(code, inside) do
    type = elem(code, 1)
    {:select, type, inside, code, {:literal, type, if(type == :bool, do: false, else: 0)}}
  end

  defp element(builder, type, code, false), do: {Value.of_element(type, code), builder}

  defp element(builder, type, code, true) do
    {name, builder} = Builder.name(builder, :element)

    variable = {:variable, type, name}
    {Value.of_element(type, variable), Builder.emit(builder, {:constant, variable, code})}
  end

  @spec store(Builder.t(), Value.array(), Value.t(), Value.t(), Site.t()) :: Builder.t()
  def store(builder, %{type: type} = array, index, value, site) do
    {offset, inside, builder} = locate(writing(builder, array, site), array, index, site)
    code = :opencl_elixir.convert(Value.to_element(value, type, site), type)
    statement = {:assign, {:load, type, array.name, offset}, code}
    Builder.emit(builder, if(inside, do: {:branch, inside, [statement], []}, else: statement))
  end

  defp writing(builder, %{space: :private}, _), do: builder

  defp writing(builder, array, site) do
    unless builder.writes?,
      do:
        Site.mistyped!(
          site,
          "only the kernel of parallel_for or parallel_reduce can write; return the value instead"
        )

    Builder.use(builder, {:write, array.name})
  end

  @doc "Gives what the element held before."
  @spec atomic(Builder.t(), atom(), Value.array(), Value.t(), [Value.t()], Site.t()) ::
          {Value.t(), Builder.t()}
  def atomic(builder, name, %{type: type} = array, index, values, site) do
    kinds = if name in [:atomic_add, :atomic_exchange], do: [:s, :u, :f], else: [:s, :u]

    unless elem(type, 0) in kinds and elem(type, 1) >= 32,
      do:
        Site.mistyped!(
          site,
          "atomics need :s32 or :u32, :s64 or :u64, or :f32 or :f64 to add or exchange, " <>
            "but this is :#{:opencl_elixir.type_name(type)}; give the array one of those types"
        )

    function =
      @atomics[{array.space, name}] ||
        Site.mistyped!(site, "a private array needs no atomics; write x[i] = x[i] + value")

    builder = builder |> writing(array, site) |> Builder.use({:read, array.name})
    {offset, inside, builder} = locate(builder, array, index, site)

    operands = Enum.map(values, &Value.to_element(&1, type, site))

    code =
      {:call, type, {:atomic, function, type}, [{:address, type, array.name, offset} | operands]}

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
          Site.mistyped!(
            site,
            "the array has #{rank} axes, but the index has #{length(indices)}; " <>
              "give one for each axis, or a single flat index"
          )

        flat ->
          {[flat], [size(array)]}
      end

    for part <- indices,
        Value.kind(part) != :integer,
        do:
          Site.mistyped!(
            site,
            Advice.add(
              "an index must be an integer, but is #{Value.describe(part)}",
              Advice.kind([:integer], Value.kind(part))
            )
          )

    axes =
      Enum.zip_with(indices, sizes, fn part, {_, _, size} ->
        {Value.convert(part, Value.int(63)), size}
      end)

    {inside, builder} =
      if builder.fault && axes != [], do: check(builder, array, axes, site), else: {nil, builder}

    {offset(axes), inside, builder}
  end

  defp offset([]), do: {:literal, @long, 0}

  defp offset([{first, _} | inner]),
    do:
      Enum.reduce(inner, first, fn {index, size}, outer ->
        {:infix, @long, "+", {:infix, @long, "*", outer, size}, index}
      end)

  defp check(builder, array, axes, site) do
    tests = for {index, size} <- axes, do: {:infix, :bool, "<", {:cast, {:u, 64}, index}, size}

    {{_, _, inside}, builder} =
      Builder.settle(
        builder,
        {:scalar, :bool, Enum.reduce(tests, &{:infix, :bool, "&&", &2, &1})},
        :inside
      )

    checks = builder.checks ++ [%{site: site, origin: array.origin, axes: length(axes)}]

    operands = [
      {:address, @long, builder.fault, {:literal, @long, 0}},
      {:literal, {:s, 32}, length(checks)}
    ]

    first? = {:call, :bool, {:atomic, :is_first_fault, {:s, 32}}, operands}

    record =
      for {{index, _}, axis} <- Enum.with_index(axes),
          do: {:assign, {:load, @long, builder.fault, {:literal, @long, 1 + axis}}, index}

    {inside,
     Builder.emit(
       %{builder | checks: checks},
       {:branch, {:infix, :bool, "&&", {:prefix, :bool, "!", inside}, first?}, record, []}
     )}
  end

  @spec size(Value.array()) :: Value.t()
  def size(%{sizes: []}), do: Value.literal(1)

  def size(%{sizes: sizes}),
    do:
      {:scalar, Value.int(48),
       sizes |> Enum.map(&elem(&1, 2)) |> Enum.reduce(&{:infix, @long, "*", &2, &1})}

  @doc "An element of a tuple. With an index that is not constant, the tuple becomes a table."
  @spec tuple_element(Builder.t(), [Value.t()], Value.t(), Site.t()) :: {Value.t(), Builder.t()}
  def tuple_element(builder, elements, {_, _, {:literal, _, index}}, site) do
    unless index in 0..(length(elements) - 1)//1,
      do:
        Site.mistyped!(
          site,
          "the tuple has #{length(elements)} elements; elem counts them from 0"
        )

    {Enum.at(elements, index), builder}
  end

  def tuple_element(builder, elements, index, site) do
    case Enum.reduce(elements, List.first(elements), &Value.join/2) do
      {:scalar, type, _} ->
        {name, builder} = Builder.name(builder, :table)

        builder =
          Builder.emit(
            builder,
            {:array, Value.ir_type(type), name, length(elements),
             Enum.map(elements, &Value.convert(&1, type))}
          )

        {offset, inside, builder} =
          locate(builder, fixed(name, nil, [length(elements)], :private), index, site)

        {{:scalar, type, unless_outside({:load, Value.ir_type(type), name, offset}, inside)},
         builder}

      _ ->
        Site.mistyped!(
          site,
          "with an index that is not constant, the tuple must be all numbers or all booleans; " <>
            "choose among its elements with case"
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

  @doc "An array of the work-item's own, which starts as zeros, or one that its group shares."
  @spec new(Builder.t(), :private | :local, [Value.t()], Site.t()) :: {Value.t(), Builder.t()}
  def new(builder, space, [{:type, {_, bits} = type}, shape], site) do
    sizes =
      for size <- with({:tuple, sizes} <- shape, do: sizes, else: (size -> [size])) do
        with {_, {:int, _}, {:literal, _, size}} when size > 0 <- size,
             do: size,
             else:
               (_ ->
                  Site.mistyped!(
                    site,
                    "the sizes of #{space} memory must be positive constants; write numbers or module attributes"
                  ))
      end

    {name, builder} = Builder.name(builder, if(space == :local, do: :shared, else: :own))
    {count, array} = {Enum.product(sizes), {:array, fixed(name, type, sizes, space)}}
    bytes = builder.private_bytes + count * div(bits, 8)

    cond do
      space == :local ->
        {array, %{builder | locals: builder.locals ++ [{name, type, count}]}}

      bytes <= @most_private_bytes ->
        {array, Builder.emit(%{builder | private_bytes: bytes}, {:array, type, name, count, []})}

      true ->
        Site.mistyped!(
          site,
          "its private arrays take #{bytes} bytes, of at most #{@most_private_bytes}; " <>
            "make them smaller, or pass an array to work in"
        )
    end
  end

  def new(_, space, _, site),
    do:
      Site.mistyped!(
        site,
        "#{space}_array takes a type and a shape, as in #{space}_array(:f32, 16)"
      )

  @doc "One dimension is a number, and more are a tuple."
  @spec index([Value.t()]) :: Value.t()
  def index([only]), do: only
  def index(axes), do: {:tuple, axes}
end
