Code.require_file("../bench/support.exs", __DIR__)

defmodule BenchTest do
  @moduledoc "The comparison that keeps a benchmark from timing a wrong result."
  use ExUnit.Case, async: true
  import Support.Case, only: [floats: 1, ints: 1]

  defp refusal(type, ours, theirs, options \\ []) do
    assert_raise(RuntimeError, fn -> Bench.agree!("work", type, ours, theirs, options) end).message
  end

  test "floats agree within the tolerance, and integers exactly" do
    assert Bench.agree!("work", {:f, 32}, floats([1, 1000]), floats([1, 1000.5]), tolerance: 0.001)

    assert refusal({:f, 32}, floats([1, 1000]), floats([1, 1002]), tolerance: 0.001) =~ "1 of 2"
    assert refusal({:s, 32}, ints([1, 1000]), ints([1, 1001]), tolerance: 0.1) =~ "1 of 2"
    assert Bench.agree!("work", {:s, 32}, ints([1, 2]), ints([1, 3]), share: 0.5)
  end

  test "a NaN or an infinity fails on either side or both, whatever is allowed" do
    for bits <- [0x7FC00000, 0x7F800000],
        {bad, good} = {floats([1]) <> ints([bits]), floats([1, 2])},
        {ours, theirs} <- [{bad, good}, {good, bad}, {bad, bad}] do
      assert refusal({:f, 32}, ours, theirs, tolerance: 1.0e9, share: 1) =~ "NaN"
    end
  end

  test "a result that is short or empty fails" do
    assert refusal({:s, 32}, ints([1]), ints([1, 2])) =~ "4 and 8 bytes"
    assert refusal({:s, 32}, "", "") =~ "0 and 0 bytes"
  end
end
