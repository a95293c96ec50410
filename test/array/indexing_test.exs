defmodule Array.IndexingTest do
  use Support.ArrayCase

  in_each_style do
    test "gather, and scatter with the last of equal indices", %{queue: queue, lengths: lengths} do
      table = random_list(300, -999..999)

      for n <- lengths do
        {indices, values} = {random_list(n, 0..299), random_list(n, -999..999)}
        {x, at} = {array(table, :s32, queue), array(indices, :s32, queue)}
        assert list(Array.gather(x, at)) == Enum.map(indices, &Enum.at(table, &1))

        last = Map.new(Enum.zip(indices, values))
        expected = Enum.with_index(table, &Map.get(last, &2, &1))
        assert list(Array.scatter(x, at, array(values, :s32, queue))) == expected
      end
    end

    test "histograms of few and of many bins", %{queue: queue, lengths: lengths} do
      for n <- lengths, bins <- [7, 4097], values = random_list(n, -2..(bins + 2)) do
        counts = Enum.frequencies(values)

        assert list(Array.histogram(array(values, :s16, queue), bins)) ==
                 for(bin <- 0..(bins - 1), do: counts[bin] || 0)
      end
    end
  end

  test "rows are gathered and scattered" do
    x = Array.iota({3, 2}, :f32)
    at = Array.from_list([[2], [0]], :u8)
    assert list(Array.gather(x, at)) == [[[4, 5]], [[0, 1]]]
    assert list(Array.scatter(x, at, Array.from_list([8, 9], :f32))) == [[8, 9], [2, 3], [8, 9]]
    Array.scatter(x, at, :nan, into: x)
    assert list(x) == [[:nan, :nan], [2, 3], [:nan, :nan]]

    assert_refused(fn -> Array.scatter(x, at, Array.zeros(2, :s32)) end, "array of :f32")
    assert_refused(fn -> Array.scatter(x, at, Array.zeros({2, 2, 2}, :f32)) end, "{2, 1, 2}")
    assert_refused(fn -> Array.gather(x, x) end, "integers")
  end

  @tag :oclgrind
  test "an index out of range is an error that changes nothing, or is skipped on request" do
    x = Array.from_list([1, 2, 3], :s32)

    for bad <- [3, -1, 2 ** 40, -(2 ** 63)] do
      at = Array.from_list([0, bad, 9], :s64)

      assert_refused(
        fn -> Array.gather(x, at) end,
        ["index #{bad} at [1]", "{3}"],
        :index_out_of_range
      )

      assert_refused(
        fn -> Array.scatter(x, at, 7, into: x) end,
        "index #{bad} at [1]",
        :index_out_of_range
      )

      assert list(x) == [1, 2, 3]
      assert list(Array.gather(x, at, out_of_range: :skip)) == [1, 0, 0]
      assert list(Array.scatter(x, at, 7, out_of_range: :skip)) == [7, 2, 3]
    end

    assert_refused(
      fn -> Array.gather(Array.zeros(0, :s32), Array.zeros(1, :s64)) end,
      "has 0",
      :index_out_of_range
    )
  end

  test "the edges of a histogram's bins are exact, and take no doubles" do
    for {low, high, bins} <- [{-1, 1, 2}, {0, 1, 10}, {-3, 1000, 7}, {-(2 ** 127), 2 ** 127, 5}] do
      edges = for k <- 1..(bins - 1), do: low + (high - low) * k / bins
      near = for edge <- edges, step <- -2..2, do: edge * (1 + step * 6.0e-8) + step * 1.0e-30
      x = Array.from_list(near, :f32)

      counts =
        Enum.frequencies_by(list(x), fn value ->
          {top, bottom} = Float.ratio(value)
          div((top - low * bottom) * bins, (high - low) * bottom)
        end)

      count = &Array.histogram(&1, bins, range: {low, high})
      assert list(count.(x)) == Enum.map(0..(bins - 1), &Map.get(counts, &1, 0))
      refute Array.explain(count, [x]) =~ "double"
    end
  end

  test "a subnormal just below the range is never in the last bin" do
    queue = styled_queue(:groups, %{options: ["-cl-denorms-are-zero"]})

    assert [_, 0, 0, 0] =
             list(Array.histogram(array([-1.0e-40, 0.1], :f32, queue), 4, range: {0, 1}))
  end

  test "a histogram's range includes both ends, and nothing else" do
    x = Array.from_list([-1.5, -1, 0, 0.99, 1, 2, 2.5, :nan, :infinity], :f32)
    assert list(Array.histogram(x, 3, range: {-1, 2})) == [1, 2, 2]

    assert list(Array.histogram(Array.iota(100, :f32), 100, range: {0, 100})) ==
             List.duplicate(1, 100)

    assert list(Array.histogram(Array.from_list([0.7, 1.1], :f32), 1, range: {0.7, 1.1})) == [2]
    assert_refused(fn -> Array.histogram(x, 3) end, "range")
    assert_refused(fn -> Array.histogram(x, 3, range: {1, 1}) end, "below")
    assert_refused(fn -> Array.histogram(x, 0, range: {0, 1}) end, "bins")
  end
end
