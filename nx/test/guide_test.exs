defmodule OpenCL.Nx.GuideTest do
  use ExUnit.Case

  @guide Path.expand("../../docs/nx.md", __DIR__)

  # A block that ends with a line `#=> value` must give that value.
  for {[_, block], index} <-
        Enum.with_index(Regex.scan(~r/^```elixir\n(.*?)^```/ms, File.read!(@guide)), 1),
      [code, shown] <- [String.split(block, ~r/^#=> /m)] do
    test "block #{index} of the guide gives the result that it shows" do
      Nx.default_backend(OpenCL.Nx.Backend)
      Nx.Defn.default_options(compiler: OpenCL.Nx)
      assert elem(Code.eval_string(unquote(code)), 0) == elem(Code.eval_string(unquote(shown)), 0)
    end
  end
end
