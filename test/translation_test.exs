defmodule TranslationTest do
  @moduledoc "Runs our column of the tables for those who come from NumPy, Nx and PyOpenCL."

  use Support.Case

  alias OpenCL.Array

  cells = fn line -> line |> String.split("|") |> Enum.map(&String.trim/1) end

  for file <- ~w(docs/from-numpy.md docs/from-nx.md docs/from-pyopencl.md) do
    page = File.read!(file)
    [_, prelude] = Regex.run(~r/^```elixir\n(alias OpenCL.*?)^```/ms, page)

    # Of each row, the cell under "Here", and the next one with its heading.
    rows =
      for [table] <- Regex.scan(~r/(?:^\|.*\n)+/m, page),
          [headings, _rule | rows] = table |> String.split("\n", trim: true) |> Enum.map(cells),
          at = Enum.find_index(headings, &(&1 == "Here")),
          row <- rows,
          do: {Enum.at(row, at), Enum.at(headings, at + 1), Enum.at(row, at + 1)}

    if rows == [], do: raise("#{file} has no table with the column Here")

    for {{call, heading, shown}, index} <- Enum.with_index(rows, 1) do
      test "row #{index} of #{file}: #{call}" do
        check(unquote(prelude), code(unquote(call)), unquote(heading), unquote(shown))
      end
    end
  end

  defp check(prelude, call, "Gives", "raises " <> reason) do
    error = assert_raise Error, fn -> evaluate(prelude <> call) end
    assert inspect(error.reason) == code(reason)
  end

  defp check(prelude, call, "Gives", shown),
    do: assert_matches(prelude, code(shown), plain(evaluate(prelude <> call)))

  defp check(prelude, call, "`a` then holds", shown),
    do: assert_matches(prelude, code(shown), evaluate(prelude <> call <> "\nBuffer.read!(a)"))

  # What is shown is a pattern, so that `%Event{}` stands for any event, and 1 is not 1.0.
  defp assert_matches(prelude, pattern, value) do
    [aliases | _] = String.split(prelude, "\n")
    matches? = evaluate("#{aliases}\n&match?(#{pattern}, &1)")
    assert matches?.(value), "the page shows #{pattern}, but the call gives #{inspect(value)}"
  end

  defp code(cell) do
    assert [_, code] = Regex.run(~r/^`([^`]+)`$/, cell)
    code
  end

  defp evaluate(code), do: elem(Code.eval_string(code), 0)

  defp plain(%Array{} = array), do: Array.to_list(array)
  defp plain({first, second}), do: {plain(first), plain(second)}
  defp plain(other), do: other
end
