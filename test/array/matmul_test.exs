defmodule Array.MatmulTest do
  use Support.ArrayCase

  defp dot(a, b), do: Enum.sum(Enum.zip_with(a, b, &*/2))

  defp product(a, b) do
    columns = columns(b)
    for row <- a, do: Enum.map(columns, &dot(row, &1))
  end

  in_each_style do
    test "matrices, around the sizes of tiles", %{queue: queue} do
      large = if simulated?(), do: [], else: [{64, 256, 64}, {193, 257, 33}, {65, 513, 129}]

      for {rows, depth, columns} <- [{1, 1, 1}, {5, 7, 17}, {67, 9, 3} | large] do
        {a, b} = {random_rows(rows, depth, -9..9), random_rows(depth, columns, -9..9)}

        for type <- [:f32, :s64] do
          assert list(Array.matmul(array(a, type, queue), array(b, type, queue))) == product(a, b)
        end
      end
    end

    test "either input may be transposed, or a slice at any offset", %{queue: queue} do
      {a, b} = {random_rows(20, 24, -9..9), random_rows(24, 36, -9..9)}

      for {of_a, of_b, offset} <- [{1, 0, 4}, {0, 1, 4}, {1, 0, 1}, {0, 1, 2}] do
        [x, y] =
          for rows <- [
                if(of_a == 1, do: a, else: columns(a)),
                if(of_b == 0, do: b, else: columns(b))
              ] do
            padded = array(Enum.map(rows, &(List.duplicate(99, offset) ++ &1)), :f32, queue)
            Array.slice(padded, [:all, {offset, length(hd(rows))}])
          end

        assert list(Array.matmul(x, y, contract: {[of_a], [of_b]})) == product(a, b)
      end
    end

    test "a device's groups may be tiny", %{style: style} do
      rows = random_rows(16, 8, -9..9)

      for group <- [1, 8] do
        x = array(rows, :f32, styled_queue(style, %{group: group}))
        assert list(Array.matmul(x, x, contract: {[0], [0]})) == product(columns(rows), rows)
      end
    end

    test "a long depth is cut into parts, whose sum goes on to what uses it", %{queue: queue} do
      for {rows, depth, columns} <- [{2, 9001, 2}, {5, 4500, 6}] do
        {a, b} = {random_rows(rows, depth, -9..9), random_rows(depth, columns, -9..9)}
        batch = array([a, Enum.reverse(a)], :f32, queue)
        stacked = array([b, b], :f32, queue)
        expected = for row <- product(a, b), do: Enum.map(row, &max(&1, 0))

        assert both(&Array.maximum(Array.matmul(&1, &2), 0), [batch, stacked]) == [
                 expected,
                 Enum.reverse(expected)
               ]
      end
    end

    @tag oclgrind: false
    test "a long product of matrices stays accurate", %{queue: queue} do
      tenths = Array.full({8, 200_000}, 0.1, :f32, queue: queue)
      product = Array.matmul(tenths, Array.full({200_000, 8}, 1, :f32, queue: queue))
      assert_in_delta Array.at(product, {7, 7}), 20_000, 1
    end

    @tag oclgrind: false
    test "a long product stays accurate", %{queue: queue} do
      tenths = Array.full({1, 200_000}, 0.1, :f32, queue: queue)
      product = Array.matmul(tenths, Array.full({200_000, 1}, 1, :f32, queue: queue))
      assert_in_delta Array.at(product, {0, 0}), 20_000, 0.5
    end

    test "a matrix and a vector, in either order", %{queue: queue} do
      for {height, width} <- [{1, 1}, {3, 257}, {131, 5}] do
        rows = random_rows(height, width, -9..9)
        {across, down} = {random_list(width, -9..9), random_list(height, -9..9)}
        matrix = array(rows, :f32, queue)

        assert list(Array.matmul(matrix, array(across, :f32, queue))) ==
                 Enum.map(rows, &dot(&1, across))

        assert list(Array.matmul(array(down, :f32, queue), matrix)) ==
                 Enum.map(columns(rows), &dot(&1, down))
      end
    end
  end

  test "a large product on a GPU needs no large temporary" do
    queue = styled_queue(:groups)

    large = fn ->
      x = Array.as_type(Array.iota({16_384, 16_384}, :s32, queue: queue), :f32)
      Array.matmul(x, x)
    end

    assert Array.explain(large, []) =~ "1 temporary buffer of #{2 ** 30} bytes"
  end

  test "other types, slices, empty sizes, and in place" do
    a = Array.from_list([[100, -2], [3, 4]], :s8)
    assert list(Array.matmul(a, a)) == [[10, 48], [56, 10]]
    assert list(Array.matmul(a, a, type: :f16)) == [[9992, -208], [312, 10]]

    assert list(Array.matmul(Array.slice(a, [:all, 1..1]), Array.from_list([[{0, 1}]], :c64))) ==
             [[{0, -2}], [{0, 4}]]

    assert list(Array.matmul(Array.zeros({1, 0}, :f32), Array.zeros({0, 2}, :f32))) == [[0, 0]]

    x = Array.iota({2, 2}, :f32)
    assert list(Array.matmul(x, x, into: x)) == [[2, 3], [6, 11]]
    assert_refused(fn -> Array.matmul(x, Array.zeros({3, 2}, :f32)) end, ["{2, 2}", "{3, 2}"])
  end
end
