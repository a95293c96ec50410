defmodule Array.AssemblyTest do
  use Support.ArrayCase

  in_each_style do
    test "concatenate and stack, along each axis and across types", %{queue: queue} do
      {a, b} = {random_tensor({:s, 8}, [2, 3, 2]), random_tensor({:f, 32}, [2, 3, 2])}

      for axis <- [0, 2] do
        joined =
          Reference.new({:f, 32}, List.update_at(a.shape, axis, &(3 * &1)), fn index ->
            Enum.at([a, b, a], div(Enum.at(index, axis), 2)).at[
              List.update_at(index, axis, &rem(&1, 2))
            ]
          end)

        assert_gives(joined, [a, b], queue, &Array.concatenate([&1, &2, &1], axis: axis))
      end

      stacked =
        Reference.new(
          {:f, 32},
          [2, 3, 2, 2],
          &Enum.at([a, b], List.last(&1)).at[Enum.drop(&1, -1)]
        )

      assert_gives(stacked, [a, b], queue, &Array.stack([&1, &2], axis: -1))
    end

    test "many parts, of which some are empty or slices", %{queue: queue} do
      x = Array.iota(100, :s32, queue: queue)
      parts = fn x -> Array.concatenate(for n <- 0..99, do: Array.slice(x, [{n, rem(n, 2)}])) end
      assert both(parts, [x]) == Enum.to_list(1..99//2)
      assert both(&Array.stack([&1, Array.negate(&1)]), [array(7, :s32, queue)]) == [7, -7]
    end

    test "pad adds and cuts, at the ends and between", %{queue: queue} do
      x = random_tensor({:s, 16}, [3, 4], 1..9)

      for padding <- [[{1, 2, 0}, {0, 1, 0}], [{-1, 1, 1}, {2, -3, 2}], [{-3, 2, 0}, {0, 0, 0}]] do
        shape =
          Enum.zip_with(x.shape, padding, fn n, {low, high, gap} ->
            low + high + n + (n - 1) * gap
          end)

        placed =
          Map.new(x.at, fn {index, value} ->
            {Enum.zip_with(index, padding, fn i, {low, _, gap} -> low + i * (gap + 1) end), value}
          end)

        expected = Reference.new(x.type, shape, &Map.get(placed, &1, -7))
        assert_gives(expected, [x], queue, &Array.pad(&1, padding, value: -7))
      end

      assert both(&Array.pad(&1, [{1, 1}]), [Array.zeros(0, :u8, queue: queue)]) == [0, 0]
    end

    test "reverse, broadcast and squeeze", %{queue: queue} do
      x = array([[[1, 2, 3]], [[4, 5, 6]]], :s32, queue)
      assert both(&Array.reverse/1, [x]) == [[[6, 5, 4]], [[3, 2, 1]]]
      assert both(&Array.squeeze(Array.reverse(&1, axis: -1)), [x]) == [[3, 2, 1], [6, 5, 4]]

      assert both(&Array.broadcast(Array.slice(&1, [:all, :all, 1..1]), {1, 2, 2, 2}), [x]) ==
               [[[[2, 2], [2, 2]], [[5, 5], [5, 5]]]]
    end

    test "a start on the device is clamped, and leaves the original as it was", %{queue: queue} do
      {x, part} = {Array.iota({3, 4}, :s32, queue: queue), array([[-1, -2]], :s32, queue)}

      for {start, type, at} <- [
            {1, :s64, 1},
            {-5, :s64, 0},
            {2 ** 63 - 1, :s64, 2},
            {2 ** 64 - 1, :u64, 2}
          ] do
        start = array(start, type, queue)
        assert both(&Array.slice(&1, [&2, {&2, 2}]), [x, start]) == [5 * at, 5 * at + 1]

        assert List.flatten(both(&Array.put_slice(&1, [2, &2], &3), [x, start, part])) ==
                 Enum.to_list(0..11) |> List.replace_at(8 + at, -1) |> List.replace_at(9 + at, -2)
      end

      assert List.flatten(list(x)) == Enum.to_list(0..11)
    end
  end

  test "shapes that do not fit are named" do
    {a, b} = {Array.zeros({2, 3}, :f32), Array.zeros({3, 3}, :f32)}

    for {call, words} <- [
          {fn -> Array.concatenate([a, b], axis: 1) end, ["{2, 3}", "{3, 3}"]},
          {fn -> Array.stack([a, b]) end, ["{2, 3}", "{3, 3}"]},
          {fn -> Array.concatenate([]) end, ["array"]},
          {fn -> Array.pad(a, [{1, 1}]) end, ["padding"]},
          {fn -> Array.pad(a, [{-3, 0}, {0, 0}]) end, ["padding"]},
          {fn -> Array.squeeze(a, axis: 0) end, ["{2, 3}"]},
          {fn -> Array.broadcast(a, {3, 3}) end, ["{2, 3}", "{3, 3}"]}
        ],
        do: assert_refused(call, words)

    assert_refused(fn -> Array.put_slice(b, [2, 0], a) end, ["{3, 3}"], :index_out_of_range)
  end
end
