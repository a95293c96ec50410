defmodule DocsTest do
  use Support.Case

  doctest OpenCL
  doctest Buffer
  doctest Device
  doctest Event
  doctest Mapping

  defp code_blocks(file, language) do
    for [_, code] <- Regex.scan(~r/^```#{language}\n(.*?)^```/ms, File.read!(file)), do: code
  end

  test "the README's Elixir kernel gives the result that it shows" do
    [code] = Enum.filter(code_blocks("README.md", "elixir"), &(&1 =~ "kernel void"))
    [_, shown] = Regex.run(~r/#=> (.*)/, code)
    assert elem(Code.eval_string(code), 0) == elem(Code.eval_string(shown), 0)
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
