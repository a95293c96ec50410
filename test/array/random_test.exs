defmodule Array.RandomTest do
  use Support.ArrayCase
  import Bitwise

  @seed 0x0123456789ABCDEF

  # Philox4x32-10, as two 64-bit halves.
  defp philox(seed, counter) do
    {a, b, c, d} =
      Enum.reduce(0..9, {counter, 0, 0, 0}, fn round, {a, b, c, d} ->
        {of_a, of_c} = {a * 0xD2511F53, c * 0xCD9E8D57}

        {low_key, high_key} =
          {word(seed + round * 0x9E3779B9), word((seed >>> 32) + round * 0xBB67AE85)}

        {of_c >>> 32 |> bxor(b) |> bxor(low_key), word(of_c),
         of_a >>> 32 |> bxor(d) |> bxor(high_key), word(of_a)}
      end)

    {a <<< 32 ||| b, c <<< 32 ||| d}
  end

  defp word(n), do: n &&& 0xFFFFFFFF
  defp fraction(bits, digits), do: (bits >>> (64 - digits)) / 2 ** digits
  defp stream(n), do: for(i <- 0..(n - 1), do: philox(@seed, i))

  test "the generator gives Philox's published answer for a zero key and counter" do
    assert philox(0, 0) == {0x6627E8D5E169C58D, 0xBC57AC4C9B00DBD8}
    assert list(Array.uniform(1, :u64, seed: 0)) == [0x6627E8D5E169C58D]
  end

  in_each_style do
    @tag needs: :f64
    test "numbers depend on the seed and the index alone", %{queue: queue} do
      options = [seed: @seed, queue: queue]
      dice = Array.uniform({3, 7}, :s8, [range: {-3, 3}] ++ options)
      assert List.flatten(list(dice)) == for({bits, _} <- stream(21), do: ((bits * 6) >>> 64) - 3)

      for {type, digits, tolerance} <- [{:f32, 24, 2.0e-6}, {:f64, 53, 4.0e-15}] do
        assert list(Array.uniform(263, type, options)) ==
                 for({bits, _} <- stream(263), do: fraction(bits, digits))

        for {{first, second}, value} <-
              Enum.zip(stream(263), list(Array.normal(263, type, options))) do
          radius = :math.sqrt(-2 * :math.log(1 - fraction(first, digits)))

          assert_in_delta value,
                          radius * :math.sin((fraction(second, digits) - 0.5) * :math.pi()),
                          tolerance
        end
      end
    end
  end

  test "the distributions have their moments and bounds" do
    n = 400_000
    normal = Array.normal(n, :f32, seed: 1, mean: 5, std_dev: 2)
    assert_in_delta Array.sum(normal) / n, 5, 0.02
    assert_in_delta Array.map_reduce(normal, "(x - 5) * (x - 5)", :sum) / n, 4, 0.05
    assert_in_delta Array.sum(Array.greater(normal, 9)) / n, 0.02275, 0.001

    coarse = list(Array.uniform(1000, :f16, seed: 1, range: {1024, 1027}))
    assert :lists.usort(coarse) == [1024, 1025, 1026]
    wide = list(Array.uniform(1000, :f32, seed: 1, range: {-3.0e38, 3.0e38}))
    assert Enum.min(wide) < -2.9e38 and Enum.max(wide) > 2.9e38
    assert list(Array.uniform(4, :u64)) != list(Array.uniform(4, :u64))
  end

  test "bad options are refused" do
    assert_refused(fn -> Array.uniform(1, :u8, range: {0, 257}) end, "256")
    assert_refused(fn -> Array.uniform(1, :f32, range: {1, 0}) end, "below")
    assert_refused(fn -> Array.uniform(1, :f32, range: {1, 1.00000001}) end, "below")
    assert_refused(fn -> Array.uniform(1, :f32, seed: -1) end, "seed")
    assert_refused(fn -> Array.normal(1, :s32) end, "f32")
    assert_refused(fn -> Array.normal(1, :f32, std_dev: -1) end, "std_dev")
  end
end
