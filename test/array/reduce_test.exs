defmodule Array.ReduceTest do
  use Support.ArrayCase

  # Composes maps x -> m * x + c, packed in 16 bits each. It is associative, and not commutative.
  @compose {"((a >> 16) * (b >> 16) << 16) | ((b >> 16) * (a & 65535) + b & 65535)", 65_536}

  defp compose(steps) do
    {m, c} =
      Enum.reduce(steps, {1, 0}, fn step, {m, c} ->
        {rem(m * div(step, 65_536), 65_536), rem(c * div(step, 65_536) + step, 65_536)}
      end)

    m * 65_536 + c
  end

  defp odd_steps(n),
    do: for(step <- random_list(n, 0..(2 ** 32 - 1)), do: Bitwise.bor(step, 65_536))

  in_each_style do
    test "sum, min, max, their places, and dot", %{queue: queue, lengths: lengths} do
      for n <- lengths, type <- [:s8, :f32] do
        values = random_list(n, -20..20)
        x = array(values, type, queue)
        assert Array.sum(x) == Enum.sum(values)
        assert Array.dot(x, x) == values |> Enum.map(&(&1 * &1)) |> Enum.sum()

        if n > 0 do
          assert Array.min(x) == Enum.min(values)
          greatest = Enum.max(values)
          assert Array.argmax(x) == Enum.find_index(values, &(&1 == greatest))
          assert Array.max(x) == greatest
        end
      end
    end

    test "extremes and their places, with NaN, both zeros and equals", %{queue: queue} do
      fill = List.duplicate(-1, 300)

      rows = [
        [-0.0, 0.0 | fill],
        [0.0, -0.0 | fill],
        fill ++ [:nan, :nan],
        fill ++ [:neg_infinity, :infinity]
      ]

      x = array(rows, :f32, queue)
      assert list(Array.argmax(x, axis: 1)) == [0, 0, 300, 301]
      assert list(Array.argmin(x, axis: 1)) == [2, 2, 300, 300]
      assert list(Array.max(x, axis: 1)) == [0, 0, :nan, :infinity]
      assert list(Array.min(x, axis: 1)) == [-1, -1, :nan, :neg_infinity]

      for {type, low, high} <- [
            {:s32, -(2 ** 31), 2 ** 31 - 1},
            {:u32, 0, 2 ** 32 - 1},
            {:s64, -1, 2 ** 40}
          ] do
        x = array([[low, high], [high, high], [low, low]], type, queue)

        assert {list(Array.argmax(x, axis: 0)), list(Array.argmin(x, axis: 0))} ==
                 {[1, 0], [0, 2]}
      end
    end

    test "an operator need not be commutative", %{queue: queue, lengths: lengths} do
      for n <- lengths, steps = odd_steps(n) do
        assert Array.reduce(array(steps, :u32, queue), @compose) == compose(steps)
      end

      for {height, width} <- [{3, 300}, {300, 3}],
          rows = for(_ <- 1..height, do: odd_steps(width)) do
        x = array(rows, :u32, queue)
        assert list(Array.reduce(x, @compose, axis: 1)) == Enum.map(rows, &compose/1)
        assert list(Array.reduce(x, @compose, axis: 0)) == Enum.map(columns(rows), &compose/1)
      end
    end

    test "along each axis", %{queue: queue} do
      sizes =
        [{1, 1}, {5, 63}, {129, 2}, {2, 1025}] ++
          if(simulated?(), do: [], else: [{3, 16_385}, {16_385, 3}])

      for {height, width} <- sizes, rows = random_rows(height, width, -99..99) do
        x = array(rows, :f32, queue)

        for {axis, lines} <- [{-1, rows}, {0, columns(rows)}] do
          assert list(Array.sum(x, axis: axis)) == Enum.map(lines, &Enum.sum/1)

          places =
            for line <- lines, least = Enum.min(line), do: Enum.find_index(line, &(&1 == least))

          assert list(Array.argmin(x, axis: axis)) == places
        end
      end

      cube = Array.iota({2, 3, 4}, :f32, queue: queue)

      assert list(Array.sum(cube, axis: 1)) ==
               for(i <- 0..1, do: for(k <- 0..3, do: 36 * i + 12 + 3 * k))

      assert list(Array.sum(Array.zeros({2, 0}, :f32, queue: queue), axis: 1)) == [0, 0]
      assert list(Array.sum(Array.zeros({0, 2}, :f32, queue: queue), axis: 0)) == [0, 0]
      assert list(Array.sum(Array.zeros({0, 2}, :f32, queue: queue), axis: 1)) == []
    end

    test "map_reduce broadcasts, and reads slices", %{queue: queue} do
      a = Array.slice(Array.iota({40, 6}, :s32, queue: queue), [:all, 1..5//2])
      b = array([1, 10, 100], :s32, queue)
      expected = Enum.sum(for i <- 0..39, j <- 0..2, do: (6 * i + 1 + 2 * j) * 10 ** j + 2)
      assert Array.map_reduce([a: a, b: b, k: 2], "a * b + k", :sum) == expected
    end

    @tag oclgrind: false
    test "sums of floats stay accurate", %{queue: queue} do
      ones = Array.full(40_000_000, 1, :f32, queue: queue)
      assert Array.sum(ones) == 4.0e7
      assert Array.reduce(ones, {"a + b", 0}) == 4.0e7
      assert list(Array.sum(Array.reshape(ones, {:auto, 2}), axis: 0)) == [2.0e7, 2.0e7]
      assert Array.at(Array.cumulative_sum(ones, into: ones), -1) == 4.0e7
      OpenCL.release!(ones)

      tenths = Array.full(10_000_000, 0.1, :f32, queue: queue)
      assert_in_delta Array.sum(tenths), 1.0e6, 5
      assert_in_delta Array.at(Array.cumulative_sum(tenths), -1), 1.0e6, 20
    end

    test "extremes follow the order of floats, and a NaN of either sign wins", %{queue: queue} do
      # Minus infinity, -2, -1, -1/2, 1/2, 1, 2 and infinity.
      order = [0xFF80, 0xC000, 0xBF80, 0xBF00, 0x3F00, 0x3F80, 0x4000, 0x7F80]
      pairs = for {low, i} <- Enum.with_index(order), high <- Enum.drop(order, i), do: {low, high}
      {nans, width} = {[0x7FC00000, 0xFFC00000, 0x7FFFFFFF, 0xFFFFFFFF], 37}

      rows =
        for({low, high} <- pairs, do: [high * 65_536 | List.duplicate(low * 65_536, width - 1)]) ++
          for nan <- nans, do: [nan | List.duplicate(0x3F800000, width - 1)]

      bytes = for row <- rows, bits <- Enum.shuffle(row), into: <<>>, do: <<bits::32-native>>
      x = bytes |> Array.from_binary(:f32, queue: queue) |> Array.reshape({length(rows), width})
      value = Map.new(Enum.zip(order, [:neg_infinity, -2, -1, -0.5, 0.5, 1, 2, :infinity]))

      expected =
        for({low, high} <- pairs, do: [value[low], value[high]]) ++
          for _ <- nans, do: [:nan, :nan]

      assert columns([list(Array.min(x, axis: 1)), list(Array.max(x, axis: 1))]) == expected
    end
  end

  test "NaN wins, and the first of equals is found" do
    x = Array.from_list([1, :neg_infinity, :nan, 5, :nan] ++ List.duplicate(0, 100), :f32)
    assert {Array.min(x), Array.max(x), Array.argmin(x), Array.argmax(x)} == {:nan, :nan, 2, 2}
    assert Array.argmin(Array.from_list([:infinity, :infinity], :f32)) == 0
  end

  test "sums and products are wide, for every kind of number" do
    assert Array.sum(Array.full(3, 2 ** 32 - 1, :u32)) == 3 * (2 ** 32 - 1)
    assert Array.product(Array.from_list(Enum.to_list(1..20), :u8)) == Enum.product(1..20)
    assert Array.product(Array.zeros(0, :u8)) == 1
    assert Array.sum(Array.full(5000, 1, :f16)) == 5000
    assert Array.max(Array.from_list([0.5, -2], :f16)) == 0.5
    assert Array.product(Array.full(33, {0, 1}, :c64)) == {0, 1}
    assert Array.sum(Array.full(2, 200, :u8), type: :u8) == 144
  end

  test "a result can stay on the device, and an operator can take arguments" do
    x = Array.from_list([3, 9, 4], :s32)
    total = Array.zeros({}, :s32)
    assert Array.sum(x, into: total) == total
    assert list(Array.subtract(x, total)) == [-13, -7, -12]
    assert Array.reduce(x, {"(a + b) % m", 0}, with: [m: 7], commutative: true) == 2

    Array.sum(x, into: Array.slice(x, 0))
    assert list(x) == [16, 9, 4]
  end

  test "bad reductions are refused" do
    x = Array.zeros({2, 0}, :s32)
    assert_refused(fn -> Array.min(x) end, ["no min", "{2, 0}"])
    assert_refused(fn -> Array.argmax(x, axis: 1) end, "no max")
    assert_refused(fn -> Array.sum(x, axis: 2) end, ["axis", "{2, 0}"])
    assert_refused(fn -> Array.reduce(x, "a + b") end, "{expression, neutral}")
    assert_refused(fn -> Array.reduce(x, {"a + b", 0.5}) end, "neutral")
    assert_refused(fn -> Array.dot(x, x) end, "matmul")
    assert_refused(fn -> Array.dot(Array.zeros(2, :u8), Array.zeros(1, :u8)) end, ["{2}", "{1}"])
    assert_refused(fn -> Array.max(Array.zeros(1, :c64)) end, "complex")
  end
end
