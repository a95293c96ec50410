defmodule Array.ScanTest do
  use Support.ArrayCase

  defp exclusive(values), do: Enum.drop([0 | Enum.scan(values, &+/2)], -1)

  in_each_style do
    test "inclusive and exclusive sums, and an operator that is not commutative", context do
      for n <- context.lengths do
        values = for value <- random_list(n, -20..200), do: min(value, 0)
        x = array(values, :s32, context.queue)
        assert list(Array.cumulative_sum(x)) == Enum.scan(values, &+/2)
        assert list(Array.cumulative_sum(x, exclusive: true)) == exclusive(values)
        latest = Array.scan(x, {"b != 0 ? b : a", 0}, into: x)
        assert list(latest) == Enum.scan(values, &if(&1 != 0, do: &1, else: &2))
      end
    end

    test "segments, short and long", %{queue: queue, lengths: lengths} do
      for n <- lengths, one_in <- [3, 9000] do
        values = random_list(n, -9..9)
        flags = for draw <- random_list(n, 1..one_in), do: if(draw == 1, do: 7, else: 0)
        ids = Enum.scan(flags, &+/2)

        segments =
          for chunk <- Enum.chunk_by(Enum.zip(ids, values), &elem(&1, 0)),
              do: Enum.map(chunk, &elem(&1, 1))

        {x, options} = {array(values, :s32, queue), [segments: array(flags, :u8, queue)]}

        assert list(Array.cumulative_sum(x, options)) ==
                 Enum.flat_map(segments, &Enum.scan(&1, fn a, b -> a + b end))

        assert list(Array.cumulative_sum(x, [exclusive: true] ++ options)) ==
                 Enum.flat_map(segments, &exclusive/1)
      end
    end

    test "filter, partition, dedup and unique", %{queue: queue, lengths: lengths} do
      for n <- lengths, values = random_list(n, -4..4) do
        x = array(values, :s8, queue)
        {kept, rest} = Array.partition([a: x, limit: 1], "a > limit")
        assert {list(kept), list(rest)} == Enum.split_with(values, &(&1 > 1))
        assert list(Array.filter([a: x, limit: 4], "a > limit")) == []
        assert list(Array.filter(x, x)) == Enum.reject(values, &(&1 == 0))
        assert list(Array.dedup(x)) == Enum.dedup(values)
        assert list(Array.unique(x)) == :lists.usort(values)
      end
    end
  end

  test "a scan runs along an axis, which must be named" do
    rows = random_rows(5, 7, 0..99)
    x = Array.from_list(rows, :f16)
    running_max = fn lines -> Enum.map(lines, &Enum.scan(&1, fn a, b -> max(a, b) end)) end
    assert list(Array.scan(x, :max, axis: 1)) == running_max.(rows)
    assert list(Array.scan(x, :max, axis: 0)) == columns(running_max.(columns(rows)))

    assert_refused(fn -> Array.cumulative_sum(x) end, ["{5, 7}", "axis"])

    assert_refused(
      fn -> Array.cumulative_sum(x, axis: 0, segments: Array.zeros(7, :u8)) end,
      "{7}"
    )
  end

  test "a scan can widen its type" do
    assert list(Array.cumulative_sum(Array.full(3, 200, :u8), type: :u32)) == [200, 400, 600]
  end

  test "selecting flattens, reads slices, and takes NaNs as equal" do
    x = Array.from_list([[:nan, :nan, 1], [1, -0.0, 0]], :f32)
    assert list(Array.dedup(x)) == [:nan, 1, 0]
    assert list(Array.unique(x)) == [0, 1, :nan]
    assert list(Array.dedup(Array.full(2, {:nan, 1}, :c64))) == [{:nan, 1}]
    assert_refused(fn -> Array.filter(%{value: x, keep: x}, "keep") end, "as a list")
    assert list(Array.filter(Array.slice(x, [:all, 0]), "i == 1")) == [1]
    assert_refused(fn -> Array.filter(x, Array.zeros(2, :u8)) end, ["{2, 3}", "the mask has {2}"])
  end

  test "a count that the driver corrupts is an error, and bounds no kernel" do
    Layer.run([commands: ["corrupt"]], fn ->
      x = Array.iota(5000, :s32)
      assert_refused(fn -> Array.filter(x, "x > 2") end, ["counted -", "of 5000"], :device_fault)
    end)
  end
end
