defmodule OpenCL.Kernels.Emitter do
  @moduledoc false
  # Prints typed statements as OpenCL C.

  @type expression ::
          {:name, String.t()}
          | {:literal, number() | atom(), c_type :: String.t()}
          | {:call, String.t(), [expression()]}
          | {:prefix | :cast, String.t(), expression()}
          | {:infix, String.t(), expression(), expression()}
          | {:choose, expression(), expression(), expression()}
          | {:index, expression(), expression()}
          | {:narrowed, double :: expression()}
          | {:field, expression(), String.t()}
  @type statement ::
          {:constant | :carried | :variable, c_type :: String.t(), name :: String.t(),
           expression() | nil}
          | {:table, String.t(), String.t(), [expression()]}
          | {:assign, expression(), expression()}
          | {:do | :return, expression()}
          | {:if, expression(), [statement()], [statement()]}
          | {:for, String.t(), expression(), expression(), expression(), [statement()]}
          | {:while, expression(), [statement()]}
          | {:unrolled, statement()}
          | {:comment, String.t()}
          | :break

  # From the loosest. C's own order among the bitwise operators is not worth a reader's trust.
  @levels [~w(||), ~w(&&), ~w(== != < <= > >=), ~w(& | ^ << >>), ~w(+ -), ~w(* / %)]
  @binding for {operators, level} <- Enum.with_index(@levels, 1),
               operator <- operators,
               into: %{},
               do: {operator, level}
  @additive 5
  @unary 7
  @tightest 8
  @specials %{nan: "NAN", infinity: "INFINITY", neg_infinity: "-INFINITY"}
  @f32_overflow 3.4028235677973366e38

  @spec statements([statement()], non_neg_integer()) :: String.t()
  def statements(statements, depth \\ 1), do: IO.iodata_to_binary(lines(statements, depth))

  defp lines([{:variable, type, name, nil}, {:assign, {:name, name}, code} | rest], depth),
    do: lines([{:variable, type, name, code} | rest], depth)

  defp lines([statement | rest], depth),
    do: [indent(depth), statement(statement, depth), "\n" | lines(rest, depth)]

  defp lines([], _), do: []

  defp indent(depth), do: String.duplicate("  ", depth)
  defp block(statements, depth), do: ["{\n", lines(statements, depth + 1), indent(depth), "}"]

  defp statement({:constant, type, name, code}, depth),
    do: ["const ", statement({:variable, type, name, code}, depth)]

  defp statement({:carried, type, name, code}, depth),
    do: ["OCL_CARRIED ", statement({:variable, type, name, code}, depth)]

  defp statement({:variable, type, name, nil}, _), do: [type, " ", name, ";"]
  defp statement({:variable, type, name, code}, _), do: [type, " ", name, " = ", print(code), ";"]

  defp statement({:table, type, name, codes}, _),
    do: ["const ", type, " ", name, "[] = {", list(codes), "};"]

  defp statement({:assign, place, code}, _), do: [print(place), " = ", print(code), ";"]
  defp statement({:do, code}, _), do: [print(code), ";"]
  defp statement({:return, code}, _), do: ["return ", print(code), ";"]
  defp statement({:comment, text}, _), do: ["// ", String.replace(text, ~r"[^A-Za-z0-9_/]", "")]
  defp statement(:break, _), do: "break;"

  defp statement({:while, condition, body}, depth),
    do: ["while (", print(condition), ") ", block(body, depth)]

  defp statement({:unrolled, loop}, depth),
    do: ["#pragma unroll\n", indent(depth), statement(loop, depth)]

  defp statement({:for, name, first, condition, step, body}, depth),
    do: [
      "for (long #{name} = #{print(first)}; #{print(condition)}; #{name} += #{print(step)}) ",
      block(body, depth)
    ]

  defp statement({:if, condition, yes, no}, depth) do
    otherwise =
      case no do
        [] -> []
        [{:if, _, _, _} = next] -> [" else ", statement(next, depth)]
        _ -> [" else ", block(no, depth)]
      end

    ["if (", print(condition), ") ", block(yes, depth), otherwise]
  end

  defp list(codes), do: Enum.map_intersperse(codes, ", ", &print/1)

  # In parentheses if it binds less tightly than `least`.
  defp print(code, least \\ 0) do
    {text, level} = expression(code)
    if level < least, do: ["(", text, ")"], else: text
  end

  defp expression({:name, name}), do: {name, @tightest}
  defp expression({:call, name, codes}), do: {[name, "(", list(codes), ")"], @tightest}

  defp expression({:index, array, offset}),
    do: {[print(array), "[", print(offset), "]"], @tightest}

  defp expression({:field, code, part}), do: {[print(code, @tightest), ".", part], @tightest}
  defp expression({:prefix, operator, code}), do: {[operator, print(code, @tightest)], @unary}
  defp expression({:narrowed, code}), do: expression({:cast, "float", code})
  defp expression({:cast, type, code}), do: {["(", type, ") ", print(code, @unary)], @unary}

  defp expression({:choose, test, yes, no}),
    do: {[print(test, 1), " ? ", print(yes, 1), " : ", print(no)], 0}

  defp expression({:infix, operator, left, right}) do
    level = @binding[operator]
    {of_left, of_right} = if level in 3..4, do: {@additive, @additive}, else: {level, level + 1}
    {[print(left, of_left), " ", operator, " ", print(right, of_right)], level}
  end

  defp expression({:literal, value, type}) do
    text = literal(value, type)
    {text, if(String.starts_with?(text, ["-", "("]), do: @unary, else: @tightest)}
  end

  defp literal(value, "bool"), do: "#{value}"
  defp literal(value, "ulong"), do: "#{Integer.mod(value, 2 ** 64)}UL"

  defp literal(value, "long") when value >= 0x8000000000000000,
    do: literal(value - 2 ** 64, "long")

  defp literal(-0x8000000000000000, "long"), do: "LONG_MIN"
  defp literal(value, "long"), do: "#{value}L"
  defp literal(value, "double") when is_atom(value), do: "(double) #{@specials[value]}"
  defp literal(value, "double"), do: Float.to_string(value / 1)
  defp literal(value, "float") when is_atom(value), do: @specials[value]

  defp literal(value, "float") when abs(value) >= @f32_overflow,
    do: if(value > 0, do: "INFINITY", else: "-INFINITY")

  defp literal(value, "float"), do: Float.to_string(value / 1) <> "f"
end
