defmodule OpenCL.Kernels.Arithmetic do
  @moduledoc false
  # Types the operators and functions on numbers. C's own operator is used wherever it means the same.

  alias OpenCL.Kernels.{Builtins, Site, Value}

  @comparisons [:==, :!=, :===, :!==, :<, :<=, :>, :>=]
  @wrapping %{+: "ocl_add", -: "ocl_subtract", *: "ocl_multiply"}
  @bitwise %{band: "&", bor: "|", bxor: "^"}
  @roundings %{round: "round", floor: "floor", ceil: "ceil"}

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
  def call({:math, name}, operands, width, _),
    do: function("#{name}", operands, float(operands, width))

  def call({_, :/}, operands, width, _), do: infix("/", operands, float(operands, width))
  def call({_, :not}, [{_, _, code}], _, _), do: {:scalar, :bool, {:prefix, "!", code}}
  def call({_, name}, [a, b], _, site) when name in @comparisons, do: compare(name, a, b, site)

  def call({_, name}, [{_, type, _} = a, by], _, _) when name in [:bsl, :bsr],
    do: shift(name, a, by, type)

  def call({_, name}, operands, _, _) do
    case common(operands) do
      {:int, _} = type -> signed(name, operands, type)
      :u64 -> unsigned(name, operands)
      type -> real(name, operands, type)
    end
  end

  defp common(operands),
    do: operands |> Enum.map(&elem(&1, 1)) |> Enum.reduce(&Value.join_types/2)

  defp float(operands, width), do: Value.join_types(common(operands), {:weak, width})

  defp infix(operator, [a, b], type, result \\ nil),
    do:
      {:scalar, result || type,
       {:infix, operator, Value.convert(a, type), Value.convert(b, type)}}

  defp prefix(operator, {:scalar, type, code}), do: {:scalar, type, {:prefix, operator, code}}

  defp function(name, operands, type),
    do: {:scalar, type, {:call, name, Enum.map(operands, &Value.convert(&1, type))}}

  @spec compare(atom(), Value.t(), Value.t(), Site.t()) :: Value.t()
  def compare(operator, a, b, site) do
    strict? = operator in [:===, :!==]
    c_operator = String.slice("#{operator}", 0, 2)

    case {a, b} do
      {{:tuple, [_ | _] = left}, {:tuple, right}} when length(left) == length(right) ->
        parts = Enum.zip_with(left, right, &compare(operator, &1, &2, site))
        Enum.reduce(parts, &infix(if(c_operator == "==", do: "&&", else: "||"), [&2, &1], :bool))

      {{:scalar, left, _}, {:scalar, right, _}} ->
        type = Value.join_types(left, right)

        if type == nil or (strict? and Value.kind(a) != Value.kind(b)),
          do: never_equal(a, b, site)

        infix(c_operator, [a, b], type, :bool)

      _ ->
        never_equal(a, b, site)
    end
  end

  @spec never_equal(Value.t(), Value.t(), Site.t()) :: no_return()
  defp never_equal(a, b, site),
    do: Site.mistyped!(site, "#{Value.describe(a)} never matches #{Value.describe(b)}")

  defp real(:+, [a], _), do: a
  defp real(:-, [a], _), do: prefix("-", a)
  defp real(name, operands, type) when name in [:+, :-, :*], do: infix("#{name}", operands, type)

  defp real(name, operands, type) when name in [:abs, :min, :max],
    do: function("f#{name}", operands, type)

  defp real(:**, [{_, _, {:name, _}} = a, {_, _, {:literal, 2, _}}], type),
    do: infix("*", [a, a], type)

  defp real(:**, operands, type), do: function("pow", operands, type)

  defp real(rounding, [{_, _, code}], _) do
    whole = if name = @roundings[rounding], do: {:call, name, [code]}, else: code
    {:scalar, Value.int(63), {:call, "convert_long_sat", [whole]}}
  end

  defp signed(name, [a], _) when name in [:+, :round, :trunc, :floor, :ceil], do: a

  defp signed(:-, [a], {:int, 63} = type),
    do: function("ocl_subtract", [Value.literal(0), a], type)

  defp signed(:-, [a], _), do: prefix("-", a)

  defp signed(:bnot, [{_, _, code}], {:int, bits}),
    do: {:scalar, Value.int(bits + 1), {:prefix, "~", code}}

  defp signed(:abs, [{_, _, code}], type),
    do: {:scalar, type, {:call, "as_long", [{:call, "abs", [code]}]}}

  defp signed(name, operands, type) when name in [:min, :max],
    do: function("#{name}", operands, type)

  defp signed(:**, operands, _), do: function("ocl_power", operands, Value.int(63))

  defp signed(name, [{_, {_, a}, _}, {_, {_, b}, _}] = operands, _)
       when is_map_key(@wrapping, name) do
    case Value.int(if name == :*, do: a + b, else: max(a, b) + 1) do
      {:int, 63} = type -> function(@wrapping[name], operands, type)
      type -> infix("#{name}", operands, type)
    end
  end

  defp signed(:band, [_, {_, type, {:literal, mask, _}}] = operands, _) when mask >= 0,
    do: infix("&", operands, type)

  defp signed(name, operands, {:int, bits}) when is_map_key(@bitwise, name),
    do: infix(@bitwise[name], operands, Value.int(bits + 1))

  defp signed(name, [{_, dividend, _}, {_, divisor, code}] = operands, _) do
    type = if name in [:div, :floor_div], do: dividend, else: divisor

    case {name, code} do
      {:div, {:literal, n, _}} when n not in [0, -1] -> infix("/", operands, type)
      {:rem, {:literal, n, _}} when n not in [0, -1] -> infix("%", operands, type)
      _ -> function("ocl_#{name}", operands, type)
    end
  end

  defp unsigned(:-, [a]), do: prefix("-", a)
  defp unsigned(:bnot, [a]), do: prefix("~", a)
  defp unsigned(_, [a]), do: a
  defp unsigned(name, operands) when name in [:min, :max], do: function("#{name}", operands, :u64)

  defp unsigned(name, operands) when name in [:div, :floor_div],
    do: function("ocl_unsigned_div", operands, :u64)

  defp unsigned(name, operands) when name in [:rem, :mod],
    do: function("ocl_unsigned_rem", operands, :u64)

  defp unsigned(:**, operands),
    do: {:scalar, :u64, Value.convert(function("ocl_power", operands, Value.int(63)), :u64)}

  defp unsigned(name, operands), do: infix(@bitwise[name] || "#{name}", operands, :u64)

  defp shift(name, {_, _, code}, by, type) do
    case {name, type, Value.convert(by, Value.int(63))} do
      {:bsr, _, {:literal, n, _} = count} when n in 0..63 ->
        {:scalar, type, {:infix, ">>", code, count}}

      {:bsl, {:int, bits}, {:literal, n, _} = count} when n in 0..63 ->
        {:scalar, Value.int(bits + n), {:infix, "<<", code, count}}

      {_, :u64, count} ->
        {:scalar, :u64, {:call, "ocl_unsigned_#{name}", [code, count]}}

      {_, _, count} ->
        {:scalar, Value.int(63), {:call, "ocl_#{name}", [code, count]}}
    end
  end

  @doc "As `Array.as_type/3` converts."
  @spec as_type(Value.t(), :opencl_elixir.type(), Site.t()) :: Value.t()
  def as_type({_, _, code} = value, type, site) do
    c_type = :opencl_elixir.c_value_type(type)

    converted =
      case {Value.kind(value), type} do
        {_, {:c, _}} ->
          Site.mistyped!(site, "a complex number is a tuple {re, im}, so convert its parts")

        {_, {:f, 16}} ->
          {:call, "ocl_nearest_half", [Value.convert(value, {:float, 32})]}

        # A literal or a bare number would otherwise keep its digits for a later double.
        {:float, {:f, 32}} ->
          {:cast, "float", code}

        {_, {:f, bits}} ->
          Value.convert(value, {:float, bits})

        {:float, _} ->
          {:call, "convert_#{c_type}_sat", [code]}

        _ ->
          {:cast, c_type, code}
      end

    Value.of_element(type, converted)
  end
end
