defmodule Array.SortTest do
  use Support.ArrayCase

  defp order(values, direction),
    do:
      values
      |> Enum.with_index()
      |> Enum.sort_by(&elem(&1, 0), direction)
      |> Enum.map(&elem(&1, 1))

  in_each_style do
    test "sort", %{queue: queue, lengths: lengths} do
      for n <- lengths, values = random_list(n, -(2 ** 31)..(2 ** 31 - 1)) do
        x = array(values, :s32, queue)
        assert list(Array.sort(x)) == Enum.sort(values)
        assert list(x) == values
      end
    end

    test "argsort is stable in both directions", %{queue: queue, lengths: lengths} do
      for n <- lengths, values = random_list(n, -40..40), direction <- [:asc, :desc] do
        assert list(Array.argsort(array(values, :s8, queue), direction: direction)) ==
                 order(values, direction)
      end
    end

    test "rows of any length are sorted each by itself", %{queue: queue} do
      long = if simulated?(), do: [], else: [{3, 2048}, {2, 70_001}]

      for {height, width} <- [{37, 1}, {35, 10}, {17, 33}, {2, 2100} | long] do
        rows = random_rows(height, width, -300..300)
        x = array(rows, :s16, queue)
        assert list(Array.sort(x, axis: 1)) == Enum.map(rows, &Enum.sort/1)
        assert list(Array.argsort(x, axis: 1)) == Enum.map(rows, &order(&1, :asc))
      end
    end

    @tag oclgrind: false
    test "keys of 64 bits, and the greatest keys, on a small device", %{style: style} do
      queue = styled_queue(style, %{group: 32, local_memory: 16_384, units: 1})

      for n <- [1000, 5003] do
        values = Enum.map(random_list(n, 0..(2 ** 64 + 2 ** 62)), &min(&1, 2 ** 64 - 1))
        assert list(Array.argsort(array(values, :u64, queue))) == order(values, :asc)
      end
    end

    @tag needs: :f64
    test "floats of each size sort with their special values", %{queue: queue} do
      sorted = [:neg_infinity, -1000.0, -1.5, -0.0, 0.0, 0.25, 1000.0, :infinity, :nan, :nan]

      for {_, bits} = type <- [{:f, 16}, {:f, 32}, {:f, 64}] do
        some = Array.to_binary(array(Enum.shuffle(Enum.drop(sorted, -1)), type, queue))
        negative_nan = <<-1::size(bits)>>
        x = Array.from_binary(negative_nan <> some, type, queue: queue)
        assert inspect(list(Array.sort(x))) == inspect(sorted)
        assert inspect(list(Array.sort(x, direction: :desc))) == inspect(Enum.reverse(sorted))
      end
    end
  end

  test "every integer type sorts over its whole range, also in place" do
    for kind <- [:s, :u], bits <- [8, 16, 32, 64] do
      x = Array.uniform(1009, {kind, bits}, seed: bits)
      values = list(x)
      Array.sort(x, into: x)
      assert list(x) == Enum.sort(values)
    end
  end

  test "sorting along an axis" do
    rows = random_rows(300, 7, -9..9)
    x = Array.from_list(rows, :s8)
    assert list(Array.sort(x, axis: 1)) == Enum.map(rows, &Enum.sort/1)
    assert list(Array.sort(x, axis: 0)) == columns(Enum.map(columns(rows), &Enum.sort/1))
    assert list(Array.argsort(x, axis: 0)) == columns(Enum.map(columns(rows), &order(&1, :asc)))
    assert list(Array.sort(Array.zeros({2, 0}, :s8), axis: 1)) == [[], []]
  end

  test "sort_by_key moves rows with their keys" do
    {keys, rows} = {random_list(101, -5..5), random_rows(101, 2, 0..999)}
    {a, b} = Array.sort_by_key(Array.from_list(keys, :s8), Array.from_list(rows, :f32))
    assert Enum.zip(list(a), list(b)) == List.keysort(Enum.zip(keys, rows), 0)

    assert {%{shape: {0}}, %{shape: {0, 2}}} =
             Array.sort_by_key(Array.zeros(0, :s8), Array.zeros({0, 2}, :f32))

    assert_refused(fn -> Array.sort_by_key(a, Array.zeros(3, :u8)) end, ["{101}", "{3}"])
    assert_refused(fn -> Array.sort(Array.zeros(1, :c64)) end, "complex")
    assert_refused(fn -> Array.sort(a, direction: :up) end, "desc")
  end
end
