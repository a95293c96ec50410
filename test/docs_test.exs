defmodule DocsTest do
  use Support.Case

  # A block that ends with a line `#=> value` or `%=> value` must give that value. The package for Nx
  # runs those of its own guide.
  for file <- ["README.md" | Path.wildcard("docs/*.md") -- ["docs/nx.md"]],
      {[_, language, block], index} <-
        Enum.with_index(Regex.scan(~r/^```(elixir|erlang)\n(.*?)^```/ms, File.read!(file)), 1),
      [code, shown] <- [String.split(block, ~r/^[#%]=> /m)] do
    test "block #{index} of #{file} gives the result that it shows" do
      assert evaluate(unquote(language), unquote(code)) ==
               evaluate(unquote(language), unquote(shown))
    end
  end

  defp evaluate("elixir", code), do: elem(Code.eval_string(code), 0)

  defp evaluate("erlang", code) do
    ended = code |> String.trim() |> String.trim_trailing(".") |> Kernel.<>(".")
    {:ok, tokens, _} = :erl_scan.string(to_charlist(ended))
    {:ok, expressions} = :erl_parse.parse_exprs(tokens)
    elem(:erl_eval.exprs(expressions, []), 1)
  end

  test "the table in docs/drivers.md is the table of quirks" do
    documented = Regex.scan(~r/^\| `\w+` \| .* \|$/m, File.read!("docs/drivers.md"))

    actual =
      for {name, drivers, all?, behaviour, remedy} <- :opencl_nif.quirk_table() do
        scope = if all?, do: ", on every driver"
        ["| `#{name}` | #{Enum.join(drivers, "; ")} | #{behaviour} | #{remedy}#{scope} |"]
      end

    assert documented == actual
  end

  test "the table in docs/scheduling.md is the dispatch table" do
    documented =
      for [_, class, names] <-
            Regex.scan(~r/^\| `(\w+)` \| (`.*) \|$/m, File.read!("docs/scheduling.md")),
          class in ~w(inline dynamic dirty thread),
          [_, name] <- Regex.scan(~r/`(\w+)`/, names),
          do: {name, class}

    actual = for {name, %{class: class}} <- OpenCL.stats(), do: {"#{name}", "#{class}"}
    assert Enum.sort(documented) == Enum.sort(actual)
  end
end
