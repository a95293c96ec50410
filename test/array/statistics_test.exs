defmodule Array.StatisticsTest do
  use Support.ArrayCase

  defp mean(values), do: Enum.sum(values) / length(values)

  defp variance(values, lost),
    do: Enum.sum(for n <- values, do: (n - mean(values)) ** 2) / (length(values) - lost)

  in_each_style do
    test "several axes, dropped or kept", %{queue: queue} do
      x = random_tensor({:s, 8}, [3, 4, 2, 5], -100..100)

      for axes <- [[0, 2], [3, 1, 2], []] do
        sums = Reference.reduce(x, axes, {:s, 64}, &Enum.sum/1)
        assert_gives(sums, [x], queue, &Array.sum(&1, axis: axes))
      end

      greatest = Array.max(Reference.upload(x, queue), axis: [0, -1], keep_axes: true)

      assert Reference.contents(greatest) ==
               {{:s, 8}, [1, 4, 2, 1],
                Reference.flat(Reference.reduce(x, [0, 3], x.type, &Enum.max/1))}

      assert both(&Array.sum(&1, keep_axes: true), [array([[1, 2]], :u8, queue)]) == [[3]]
    end

    test "your own operator meets the elements of several axes in order", %{queue: queue} do
      x = random_tensor({:s, 32}, [3, 2, 4], 1..99)
      last = Reference.reduce(x, [0, 2], x.type, &List.last/1)
      assert_gives(last, [x], queue, &Array.reduce(&1, {"b ? b : a", 0}, axis: [2, 0]))
    end

    test "mean, variance and norm", %{queue: queue} do
      tensor = random_tensor({:f, 32}, [4, 37], 1..99)
      x = Reference.upload(tensor, queue)
      along = &Reference.flat(Reference.reduce(tensor, [&1], {:f, 64}, &2))
      length = &:math.sqrt(Enum.sum(for n <- &1, do: n * n))

      assert_close(both(&Array.mean/1, [x]), mean(Reference.flat(tensor)))

      assert_close(
        both(&Array.variance(&1, axis: 1, ddof: 1), [x]),
        along.(1, &variance(&1, 1)),
        1.0e-5
      )

      assert_close(both(&Array.norm(&1, axis: 0), [x]), along.(0, length))

      assert both(&{Array.norm(&1, order: 1), Array.norm(&1, order: :infinity)}, [
               array([3, -4], :f32, queue)
             ]) == {7, 4}
    end

    test "any and all", %{queue: queue} do
      x = array([[0, 0], [0, :nan], [0.5, -1]], :f32, queue)

      assert both(&{Array.any(&1, axis: 1), Array.all(&1, axis: 1)}, [x]) ==
               {[0, 1, 1], [0, 0, 1]}

      assert both(&{Array.any(&1), Array.all(&1)}, [Array.zeros(0, :f32, queue: queue)]) == {0, 1}
    end
  end

  test "large, tiny and close values keep their digits" do
    assert Array.mean(Array.full(1000, 250, :u8)) == 250
    assert_close(Array.variance(Array.from_list([10_000, 10_001, 10_002], :f32)), 2 / 3)
    assert_close(Array.variance(Array.from_list(Enum.map(0..2, &(2 ** 62 + &1)), :s64)), 2 / 3)

    for scale <- [1.0e30, 1.0e-30],
        do: assert_close(Array.norm(Array.from_list([3 * scale, 4 * scale], :f32)), 5 * scale)

    assert_close(Array.norm(Array.from_list([{3, 4}, {0, -12}], :c64)), 13)
  end

  test "nothing has no mean, and no length" do
    empty = Array.zeros({0, 2}, :f32)

    assert {list(Array.mean(empty, axis: 0)), Array.variance(empty), Array.norm(empty)} ==
             {[:nan, :nan], :nan, 0}
  end

  test "bad axes and options are named" do
    x = Array.zeros({2, 3}, :f32)
    assert_refused(fn -> Array.sum(x, axis: [1, -1]) end, ["axis"])
    assert_refused(fn -> Array.mean(x, axis: [2]) end, ["{2, 3}"])
    assert_refused(fn -> Array.mean(x, type: :s32) end, ["type", "float"])
    assert_refused(fn -> Array.variance(x, ddof: -1) end, ["ddof"])
    assert_refused(fn -> Array.norm(x, order: 3) end, ["order"])
  end
end
