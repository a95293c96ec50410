defmodule OpenCL.Kernels.Arithmetic do
  @moduledoc false
  # Types the operators and functions on numbers. Their meanings are those of opencl_rules. Where the
  # operands are known to be too small to overflow, C's own operator says the same more plainly.

  alias OpenCL.Kernels.{Builtins, Site, Tree, Value}

  @comparisons %{==: :equal, !=: :not_equal, ===: :equal, !==: :not_equal}
               |> Map.merge(%{<: :less, <=: :less_equal, >: :greater, >=: :greater_equal})
  @operations %{+: :add, -: :subtract, *: :multiply, /: :divide, **: :pow}
              |> Map.merge(%{min: :minimum, max: :maximum, fmod: :remainder})
              |> Map.merge(%{
                div: :quotient,
                rem: :remainder,
                floor_div: :floor_quotient,
                mod: :modulo
              })
              |> Map.merge(%{band: :bitwise_and, bor: :bitwise_or, bxor: :bitwise_xor})
              |> Map.merge(%{bnot: :bitwise_not, bsl: :left_shift, bsr: :right_shift})
  @bitwise %{band: "&", bor: "|", bxor: "^"}
  @roundings [:round, :trunc, :floor, :ceil]

  @doc "The kinds of value that each operand may be."
  @spec takes(Builtins.t()) :: [atom()]
  def takes({family, name}) when family in [Bitwise, Integer] or name in [:div, :rem],
    do: [:integer]

  def takes({_, :not}), do: [:boolean]

  def takes({_, name}) when name in [:==, :!=, :===, :!==],
    do: [:integer, :float, :boolean, :tuple]

  def takes(_), do: [:integer, :float]

  @doc "`width` is for a float that is made of integers."
  @spec call(Builtins.t(), [Value.t()], 32 | 64, Site.t()) :: Value.t()
  def call({family, name}, operands, width, _) when family == :math or name == :/,
    do: operate(name, operands, Value.join_types(common(operands), {:weak, width}))

  def call({_, :not}, [{_, _, code}], _, _),
    do: {:scalar, :bool, :opencl_elixir.operate(:logical_not, [code])}

  def call({_, name}, [a, b], _, site) when is_map_key(@comparisons, name),
    do: compare(name, a, b, site)

  def call({_, name}, [a, by], _, _) when name in [:bsl, :bsr], do: shift(name, a, by)
  def call({_, :+}, [a], _, _), do: a

  def call({_, name}, operands, _, _) do
    case common(operands) do
      {kind, _} = type when kind != :int -> real(name, operands, type)
      _ when name in @roundings -> hd(operands)
      :u64 -> unsigned(name, operands)
      type -> signed(name, operands, type)
    end
  end

  defp common(operands),
    do: operands |> Enum.map(&elem(&1, 1)) |> Enum.reduce(&Value.join_types/2)

  defp operate(name, operands, type) do
    operation =
      if {name, length(operands)} == {:-, 1}, do: :negate, else: @operations[name] || name

    {:scalar, type,
     :opencl_elixir.operate(operation, Enum.map(operands, &Value.convert(&1, type)))}
  end

  defp infix(operator, [a, b], type),
    do:
      {:scalar, type,
       {:infix, Value.ir_type(type), operator, Value.convert(a, type), Value.convert(b, type)}}

  defp real(:**, [{_, _, {:variable, _, _}} = a, {_, _, {:literal, _, 2}}], type),
    do: operate(:*, [a, a], type)

  defp real(name, [a], type) when name in @roundings do
    {_, _, whole} = if name == :trunc, do: a, else: operate(name, [a], type)
    {:scalar, Value.int(63), :opencl_elixir.convert(whole, {:s, 64})}
  end

  defp real(name, operands, type), do: operate(name, operands, type)

  defp signed(:-, [{_, _, code}], {:int, bits} = type) when bits < 63,
    do: {:scalar, type, {:prefix, {:s, 64}, "-", code}}

  defp signed(name, [{_, {_, a}, _}, {_, {_, b}, _}] = operands, _) when name in [:+, :-, :*] do
    case Value.int(if name == :*, do: a + b, else: max(a, b) + 1) do
      {:int, 63} = type -> operate(name, operands, type)
      type -> infix("#{name}", operands, type)
    end
  end

  defp signed(:band, [_, {_, type, {:literal, _, mask}}] = operands, _) when mask >= 0,
    do: infix("&", operands, type)

  defp signed(name, operands, {:int, bits}) when is_map_key(@bitwise, name),
    do: infix(@bitwise[name], operands, Value.int(bits + 1))

  defp signed(name, [{_, dividend, _}, {_, divisor, code}] = operands, _)
       when name in [:div, :floor_div, :rem, :mod] do
    type = if name in [:div, :floor_div], do: dividend, else: divisor

    case {name, code} do
      {:div, {:literal, _, n}} when n not in [0, -1] -> infix("/", operands, type)
      {:rem, {:literal, _, n}} when n not in [0, -1] -> infix("%", operands, type)
      _ -> operate(name, operands, type)
    end
  end

  defp signed(:bnot, operands, {:int, bits}), do: operate(:bnot, operands, Value.int(bits + 1))
  defp signed(:**, operands, _), do: operate(:**, operands, Value.int(63))
  defp signed(name, operands, type), do: operate(name, operands, type)

  # These choose by the operands' own signs.
  defp unsigned(name, operands) when name in [:min, :max] do
    chosen = :opencl_elixir.operate(@operations[name], Enum.map(operands, &elem(&1, 2)))
    {:scalar, :u64, :opencl_elixir.convert(chosen, {:u, 64})}
  end

  defp unsigned(:**, operands),
    do: {:scalar, :u64, Value.convert(operate(:**, operands, Value.int(63)), :u64)}

  defp unsigned(name, operands), do: operate(name, operands, :u64)

  defp shift(name, {_, type, code}, {_, _, count}) do
    case {name, type, count} do
      {:bsr, _, {:literal, _, n}} when n in 0..63 ->
        {:scalar, type, {:infix, Value.ir_type(type), ">>", code, count}}

      {:bsl, {:int, bits}, {:literal, _, n}} when n in 0..63 ->
        {:scalar, Value.int(bits + n), {:infix, {:s, 64}, "<<", code, count}}

      _ ->
        {:scalar, Value.join_types(type, Value.int(63)),
         :opencl_elixir.operate(@operations[name], [code, count])}
    end
  end

  @spec compare(atom(), Value.t(), Value.t(), Site.t()) :: Value.t()
  def compare(operator, a, b, site) do
    case {a, b} do
      {{:tuple, [_ | _] = left}, {:tuple, right}} when length(left) == length(right) ->
        parts = Enum.zip_with(left, right, &compare(operator, &1, &2, site))
        joint = if @comparisons[operator] == :equal, do: "&&", else: "||"
        Enum.reduce(parts, &infix(joint, [&2, &1], :bool))

      {{:scalar, left, _}, {:scalar, right, _}} ->
        type = Value.join_types(left, right)

        if type == nil or (operator in [:===, :!==] and Value.kind(a) != Value.kind(b)),
          do: never_equal(a, b, site)

        {:scalar, :bool, compare_scalars(@comparisons[operator], a, b, type)}

      _ ->
        never_equal(a, b, site)
    end
  end

  defp compare_scalars(comparison, a, b, type) do
    case {Value.kind(a), Value.kind(b)} do
      {:integer, :integer} ->
        :opencl_elixir.operate(comparison, [elem(a, 2), elem(b, 2)])

      {same, same} ->
        :opencl_elixir.operate(comparison, [Value.convert(a, type), Value.convert(b, type)])

      _ ->
        {:unlike, :bool, comparison, Enum.map([a, b], &{elem(&1, 1), exact(&1, type)})}
    end
  end

  defp exact({_, {:int, bits}, _} = small, {kind, width} = type)
       when (kind == :float and bits < 24) or (width == 64 and bits < 53),
       do: Value.convert(small, type)

  defp exact(value, _), do: Value.narrowest(value)

  @doc """
  Finishes the comparisons of integers with floats. A literal, or one of the `bare` floats among the
  parameters, is compared by its parts, since f32 may have lost the digits that decide.
  """
  @spec finish_comparisons(term(), [String.t()]) :: [:opencl_elixir.statement()]
  def finish_comparisons(statements, bare) do
    Tree.map(statements, fn
      {:unlike, :bool, comparison, [{left, a}, {right, b}]} ->
        case {parts(right, b, left, bare), parts(left, a, right, bare)} do
          {nil, nil} ->
            :opencl_elixir.operate(comparison, [a, b])

          {nil, parts} ->
            :opencl_elixir.operate({:split, :opencl_elixir.mirrored(comparison)}, [b | parts])

          {parts, _} ->
            :opencl_elixir.operate({:split, comparison}, [a | parts])
        end

      other ->
        other
    end)
  end

  defp parts({:weak, 32}, code, other, bare) do
    {sign, _} = type = Value.ir_type(other)

    named =
      &[
        {:variable, type, part_name(&1, :whole, sign)},
        {:variable, {:f, 32}, part_name(&1, :rest, sign)}
      ]

    case with({:cast, _, double} <- code, do: double) do
      {:literal, _, float} ->
        for {part, own} <- [whole: type, rest: {:f, 32}],
            do: {:literal, own, :opencl_elixir.split({part, type}, float)}

      {:variable, _, name} ->
        if name in bare, do: named.(name)

      _ ->
        nil
    end
  end

  defp parts(_, _, _, _), do: nil

  @doc "The parameter that has a part of a bare float."
  @spec part_name(String.t(), :whole | :rest, :s | :u) :: String.t()
  def part_name(name, part, sign), do: "#{name}_#{part}_#{sign}"

  @spec never_equal(Value.t(), Value.t(), Site.t()) :: no_return()
  defp never_equal(a, b, site),
    do:
      Site.mistyped!(
        site,
        "#{Value.describe(a)} never matches #{Value.describe(b)}; " <>
          "write the pattern in the value's own kind, or compare numbers with =="
      )

  @doc "As `Array.as_type/3` converts."
  @spec as_type(Value.t(), :opencl_elixir.type(), Site.t()) :: Value.t()
  def as_type(_, {:c, _}, site),
    do: Site.mistyped!(site, "a complex number is a tuple {re, im}, so convert its parts")

  # A literal would otherwise keep its digits for a later double.
  def as_type({_, {:weak, _}, code}, {:f, 32}, _),
    do: Value.of_element({:f, 32}, {:cast, {:f, 32}, code})

  def as_type(value, {:f, bits} = type, _) when bits >= 32,
    do: Value.of_element(type, Value.convert(value, {:float, bits}))

  def as_type({_, _, code}, type, _),
    do: Value.of_element(type, :opencl_elixir.convert(code, type))
end
