defmodule Array.SearchTest do
  use Support.ArrayCase

  defp top(values, k, direction \\ :desc) do
    values
    |> Enum.with_index()
    |> Enum.sort_by(&Reference.rank(elem(&1, 0)), direction)
    |> Enum.take(k)
    |> Enum.unzip()
  end

  in_each_style do
    test "top_k gives the largest first, and of equals the earlier", %{queue: queue} do
      long = if simulated?(), do: 1100, else: 70_001

      for {length, k} <- [{1, 1}, {9, 0}, {9, 9}, {long, 1}, {long, 10}, {long, 64}, {300, 65}] do
        values = random_list(length, -500..500)
        assert both(&Array.top_k(&1, k), [array(values, :s32, queue)]) == top(values, k)
      end

      rising = Enum.to_list(1..long)
      assert plain(Array.top_k(array(rising, :s32, queue), 5)) == top(rising, 5)
    end

    test "top_k along an axis, either way, with special values", %{queue: queue} do
      rows = for _ <- 1..7, do: random_list(3, [-1.5, 0.0, 2.0, :nan, :infinity, :neg_infinity])

      for direction <- [:desc, :asc] do
        {values, indices} = rows |> columns() |> Enum.map(&top(&1, 4, direction)) |> Enum.unzip()

        assert both(&Array.top_k(&1, 4, axis: 0, direction: direction), [array(rows, :f32, queue)]) ==
                 {columns(values), columns(indices)}
      end
    end

    test "searchsorted counts what is below, exactly", %{queue: queue} do
      for length <- [0, 1, 2, 100] do
        {sorted, wanted} = {Enum.sort(random_list(length, 0..40)), Enum.to_list(-1..41)}
        arrays = [array(sorted, :u64, queue), array(wanted, :s8, queue)]

        for {side, below?} <- [left: &</2, right: &<=/2] do
          assert both(&Array.searchsorted(&1, &2, side: side), arrays) ==
                   for(n <- wanted, do: Enum.count(sorted, &below?.(&1, n)))
        end
      end

      floats = array([:neg_infinity, 1, :infinity, :nan], :f32, queue)
      assert list(Array.searchsorted(floats, floats)) == [0, 1, 2, 3]
      assert list(Array.searchsorted(floats, floats, side: :right)) == [1, 2, 3, 4]
    end
  end

  test "what cannot be searched is refused" do
    x = Array.zeros({2, 3}, :f32)
    assert_refused(fn -> Array.top_k(x, 4) end, ["k", "from 0 to 3", "{2, 3}"])
    assert_refused(fn -> Array.top_k(Array.zeros(3, :c64), 1) end, ["real"])
    assert_refused(fn -> Array.searchsorted(x, x) end, ["a vector"])
  end
end
