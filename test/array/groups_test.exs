defmodule Array.GroupsTest do
  use Support.ArrayCase

  defp by_group(groups, values, count, fun) do
    members = Enum.group_by(Enum.zip(groups, values), &elem(&1, 0), &elem(&1, 1))
    for group <- 0..(count - 1), do: fun.(Map.get(members, group, []))
  end

  in_each_style do
    test "scatter with an operator groups by index", %{queue: queue} do
      long = if simulated?(), do: 600, else: 70_000

      for {length, used, count} <- [
            {0, 0..0, 2},
            {50, 0..8, 10},
            {long, 1..1, 3},
            {long, 0..299, 300}
          ] do
        {groups, values} = {random_list(length, used), random_list(length, -99..99)}

        arrays = [
          Array.full(count, 5, :s32, queue: queue),
          array(groups, :s64, queue),
          array(values, :s32, queue)
        ]

        assert both(&Array.scatter(&1, &2, &3, operator: :sum), arrays) ==
                 by_group(groups, values, count, &(5 + Enum.sum(&1)))
      end
    end

    test "your own operator meets the values in their order", %{queue: queue} do
      {groups, values} = {random_list(700, -1..3), random_list(700, 1..9999)}

      arrays = [
        Array.zeros(3, :s32, queue: queue),
        array(groups, :s64, queue),
        array(values, :s32, queue)
      ]

      assert both(
               &Array.scatter(&1, &2, &3, operator: {"a ? a : b", 0}, out_of_range: :skip),
               arrays
             ) ==
               by_group(groups, values, 3, &hd/1)
    end

    test "gather and scatter along another axis", %{queue: queue} do
      {x, indices} = {array([[1, 2, 3], [4, 5, 6]], :f32, queue), array([2, 0, 2], :s64, queue)}
      assert both(&Array.gather(&1, &2, axis: 1), [x, indices]) == [[3, 1, 3], [6, 4, 6]]
      values = array([[9, :nan, 7], [0, 8, 1]], :f32, queue)

      assert both(&Array.scatter(&1, &2, &3, axis: 1), [x, indices, values]) == [
               [:nan, 2, 7],
               [8, 5, 1]
             ]

      assert both(&Array.scatter(&1, &2, &3, axis: 1, operator: :max), [x, indices, values]) == [
               [:nan, 2, 9],
               [8, 5, 6]
             ]

      assert both(&Array.take_along_axis(&1, &2, axis: 1), [
               x,
               array([[2, 2], [1, 0]], :s64, queue)
             ]) == [[3, 3], [5, 4]]
    end

    test "a weighted histogram", %{queue: queue} do
      {values, weights} = {random_list(900, -2..21), Enum.map(random_list(900, -8..8), &(&1 / 4))}
      bins = Enum.map(values, &if(&1 == 20, do: 4, else: Integer.floor_div(&1, 4)))

      assert both(&Array.histogram(&1, 5, range: {0, 20}, weights: &2), [
               array(values, :f32, queue),
               array(weights, :f32, queue)
             ]) ==
               by_group(bins, weights, 5, &Enum.sum/1)
    end
  end

  test "the sum of a large group keeps its digits" do
    total = Array.scatter(Array.zeros(1, :f32), Array.zeros(1_000_000, :u8), 0.1, operator: :sum)
    assert_close(list(total), [100_000], 1.0e-5)
  end

  test "an index out of range is named, eagerly and traced" do
    {x, indices} = {Array.zeros({2, 3}, :s32), Array.from_list([[0], [3]], :s32)}

    for call <- [
          &Array.gather(&1, &2, axis: 1),
          &Array.take_along_axis(&1, &2, axis: 1),
          &Array.scatter(&1, &2, 1, axis: 1, operator: :sum)
        ],
        way <- [call, Array.jit(call)],
        do:
          assert_refused(
            fn -> way.(x, indices) end,
            ["the index 3 at [1, 0]", "axis 1"],
            :index_out_of_range
          )

    assert_refused(fn -> Array.histogram(x, 2, weights: indices) end, [
      "weights",
      "{2, 1}",
      "{2, 3}"
    ])
  end
end
