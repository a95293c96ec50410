defmodule Array.ViewTest do
  use Support.ArrayCase

  test "reshape shares memory, and infers one size" do
    x = Array.iota(6, :s32)
    matrix = Array.reshape(x, {:auto, 2})
    Array.negate(x, into: x)
    assert list(matrix) == [[0, -1], [-2, -3], [-4, -5]]
    assert list(Array.reshape(Array.slice(matrix, [:all, 0]), {1, 3})) == [[0, -2, -4]]
    assert Array.at(matrix, {-1, 0}) == -4

    assert_refused(fn -> Array.reshape(x, {4, :auto}) end, ["{6}", "{4, :auto}"])
    assert_refused(fn -> Array.at(matrix, 1) end, "each axis")
  end

  test "a slice outside the array is refused" do
    x = Array.zeros({3, 4}, :u8)

    for {cuts, words} <- [
          {[3], ["3 reaches outside axis 0", "{3, 4}"]},
          {[0, -5], ["-5 reaches outside axis 1"]},
          {[:all, 2..4], ["2..4 reaches outside axis 1"]},
          {[{1, 3, -1}], ["axis 0"]}
        ] do
      assert_refused(fn -> Array.slice(x, cuts) end, words, :index_out_of_range)
    end

    for {cuts, words} <- [
          {[Range.new(1, -1, -1)], ["1..-1//1"]},
          {[0, 0, 0], ["fewer than 3 axes"]},
          {[{0, 1, 0}], ["a slice must be"]}
        ] do
      assert_refused(fn -> Array.slice(x, cuts) end, words)
    end
  end

  test "into is safe against an overlap by way of a sub-buffer", %{queue: queue} do
    buffer = Buffer.from_binary!(queue, ints(0..1023))
    front = Array.from_buffer(Buffer.sub_buffer!(buffer, 0, 2048), :s32)
    Array.copy(Array.slice(Array.from_buffer(buffer, :s32), 511..0//-1), into: front)
    assert list(front) == Enum.to_list(511..0//-1)
  end

  in_each_style do
    test "batches of matrices are transposed, whatever their sides", %{queue: queue} do
      for {height, width} <- [{16, 16}, {17, 131}, {150, 33}, {40, 2}], type <- [:u8, :s64] do
        matrices = for _ <- 1..2, do: random_rows(height, width, 0..255)

        assert list(Array.transpose(array(matrices, type, queue), axes: [0, 2, 1])) ==
                 Enum.map(matrices, &columns/1)
      end
    end

    # Only the last elements are computed, so the matrix takes no memory.
    test "an index is divided exactly on both sides of 2^31", %{queue: queue} do
      for {height, width} <- [
            {46_337, 46_341},
            {2, 2 ** 30 - 1},
            {2 ** 30 - 1, 2},
            {65_537, 65_539}
          ] do
        count = height * width

        last =
          Array.jit(fn ->
            turned = Array.transpose(Array.iota({height, width}, :s64, queue: queue))
            Array.slice(Array.reshape(turned, {count}), {count - 70_000, 70, 1000})
          end)

        assert list(last.()) ==
                 for(
                   n <- (count - 70_000)..(count - 1)//1000,
                   do: rem(n, height) * width + div(n, height)
                 )
      end
    end

    test "slices take what Enum.slice does", %{queue: queue} do
      rows = random_rows(7, 9, 0..999)
      x = array(rows, :s32, queue)

      for down <- [0..-1//1, 2..5//1, 1..6//2, 3..3//1, 4..3//1],
          across <- [0..8//1, -3..-1//1, 0..-1//4] do
        expected = rows |> Enum.slice(down) |> Enum.map(&Enum.slice(&1, across))
        assert list(Array.slice(x, [down, across])) == expected
      end

      backwards = Array.slice(x, [-1..0//-1, {8, 5, -2}])

      assert list(backwards) ==
               for(row <- Enum.reverse(rows), do: row |> Enum.reverse() |> Enum.take_every(2))

      assert list(Array.slice(backwards, [0, 1])) == rows |> List.last() |> Enum.at(6)
    end

    test "writing into a slice changes its parent, even from an overlapping one", %{queue: queue} do
      x = Array.zeros({3, 3}, :s32, queue: queue)
      Array.copy(array(7, :s32, queue), into: Array.slice(x, [:all, 1]))
      assert list(x) == [[0, 7, 0], [0, 7, 0], [0, 7, 0]]

      y = Array.iota(1000, :s32, queue: queue)
      Array.copy(Array.slice(y, 0..-2//1), into: Array.slice(y, 1..-1//1))
      assert list(y) == [0 | Enum.to_list(0..998)]
    end

    test "transpose, around the tile's size", %{queue: queue} do
      for {height, width} <- [{1, 1}, {1, 5}, {31, 33}, {32, 64}, {67, 2}] do
        rows = random_rows(height, width, 0..999)
        assert list(Array.transpose(array(rows, :u16, queue))) == columns(rows)
      end

      square = Array.iota({2, 2}, :u16, queue: queue)
      assert list(Array.transpose(square, into: square)) == [[0, 2], [1, 3]]
      assert Array.shape(Array.transpose(Array.zeros({0, 3}, :u16, queue: queue))) == {3, 0}

      cube = Array.iota({2, 3, 4}, :s32, queue: queue)
      expected = for k <- 0..3, do: for(i <- 0..1, do: for(j <- 0..2, do: 12 * i + 4 * j + k))
      assert list(Array.transpose(cube, axes: [-1, 0, 1])) == expected
      assert_refused(fn -> Array.transpose(cube, axes: [0, 0, 1]) end, "each axis")
    end
  end

  test "into a view of the same memory at another width reads before it writes", %{queue: queue} do
    count = 100_000
    buffer = Buffer.from_binary!(queue, pattern(4 * count))

    [bytes, words] =
      for type <- [:u8, :u32], do: Array.slice(Array.from_buffer(buffer, type), 1..(count - 1))

    Array.as_type(bytes, :u32, into: words)
    assert list(words) == tl(:binary.bin_to_list(pattern(count)))
  end
end
