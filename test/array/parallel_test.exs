defmodule Array.ParallelTest do
  use Support.ArrayCase

  # Counts the visits to each point. The last element counts those outside the range.
  defp visits(range, queue, options \\ []) do
    [a, b, c] = Enum.take(Tuple.to_list(range) ++ [1, 1], 3)
    seen = Array.zeros(a * b * c + 1, :s32, queue: queue)
    missing = Enum.at(["long j = 0, k = 0;", "long k = 0;", ""], tuple_size(range) - 1)

    body = """
    #{missing}
    bool inside = i >= 0 && i < a && j >= 0 && j < b && k >= 0 && k < c;
    atomic_inc(seen + (inside ? (i * b + j) * c + k : a * b * c));
    """

    assert OpenCL.parallel_for(range, body, [seen: seen, a: a, b: b, c: c], options) == :ok
    assert list(seen) == List.duplicate(1, a * b * c) ++ [0]
  end

  in_each_style do
    test "every index runs once, and no other", %{queue: queue, lengths: lengths} do
      for n <- lengths, do: visits({n}, queue)

      for range <- [{0, 3}, {1, 1}, {37, 41}, {263, 3}, {2, 0, 2}, {5, 7, 11}],
          do: visits(range, queue)

      unless simulated?(), do: visits({70_001, 2}, queue)
    end

    test "parallel_reduce, over each number of dimensions", %{queue: queue, lengths: lengths} do
      for n <- lengths do
        assert OpenCL.parallel_reduce(n, "i ^ 5", [], queue: queue) ==
                 Enum.sum(for i <- 0..(n - 1)//1, do: Bitwise.bxor(i, 5))
      end

      for {a, b} <- [{7, 3}, {3, 67}] do
        expected = Enum.sum(for i <- 0..(a - 1), j <- 0..(b - 1), do: (i + 1) * rem(j, 5))
        assert OpenCL.parallel_reduce({a, b}, "(i + 1) * (j % 5)", [], queue: queue) == expected
      end

      x = array([0.5, 2, -1], :f32, queue)
      body = "if (k == 65) return 100 * i + x[j]; return 0;"
      assert OpenCL.parallel_reduce({2, 3, 67}, body, [x: x], operator: :max) == 102
    end
  end

  @tag :oclgrind
  test "sizes can be overridden", %{queue: queue} do
    visits({101}, queue, group_size: 7)
    visits({1001}, queue, groups: 2)
    visits({13, 11}, queue, group_size: {2, 3}, groups: {2, 1})
    visits({3, 3, 3}, queue, group_size: {2, 1, 2}, groups: {5, 5, 5})

    sizes = Array.zeros(4, :s32, queue: queue)

    body =
      "if (i + j == 0) for (int d = 0; d < 2; d++) s[d] = get_local_size(d), s[2 + d] = get_num_groups(d);"

    OpenCL.parallel_for({10, 20}, body, [s: sizes], group_size: {2, 8})
    assert list(sizes) == [8, 2, 3, 5]

    for options <- [[group_size: 7], [group_size: 1], [groups: 3]] do
      assert OpenCL.parallel_reduce(1009, "i % 10", [], [queue: queue] ++ options) == 4536
    end

    assert OpenCL.parallel_reduce(1009, "get_local_size(0)", [], group_size: 7, operator: :min) ==
             7

    assert_refused(fn -> visits({5}, queue, group_size: 2 ** 20) end, [
      "1048576",
      queue.device.name
    ])

    assert_refused(fn -> OpenCL.parallel_reduce(5, "i", [], group_size: 2 ** 20) end, "1048576")
    assert_refused(fn -> visits({5, 5}, queue, group_size: 5) end, "two positive integers")
    assert_refused(fn -> visits({5}, queue, groups: 0) end, "a positive integer")
  end

  @tag :oclgrind
  test "groups that cover the range can share local memory", %{queue: queue} do
    x = Array.iota(12, :s32, queue: queue)

    body =
      "int own = get_local_id(0); t[own] = x[i]; barrier(CLK_LOCAL_MEM_FENCE); x[i] = t[3 - own];"

    arguments = [x: x, t: {:local, :s32, 4}]
    OpenCL.parallel_for(12, body, arguments, group_size: 4)
    assert list(x) == [3, 2, 1, 0, 7, 6, 5, 4, 11, 10, 9, 8]

    assert_refused(fn -> OpenCL.parallel_for(11, body, arguments, group_size: 4) end, "barrier")
    assert_refused(fn -> OpenCL.parallel_for(12, body, arguments) end, "barrier")
  end

  @tag needs: :f64
  test "local doubles make a body's literals doubles" do
    x = Array.zeros(1, :s32)
    body = "t[0] = 16777217.0; x[i] = t[0];"
    OpenCL.parallel_for(1, body, [x: x, t: {:local, :f64, 1}], group_size: 1)
    assert list(x) == [16_777_217]
  end

  test "a body writes through slices, with or without gaps" do
    x = Array.iota({3, 3}, :s32)

    arguments = [
      row: Array.slice(x, 2),
      first: Array.slice(x, [0..1, 0]),
      second: Array.slice(x, [:all, 1])
    ]

    OpenCL.parallel_for(2, "first[i] = -1 - i; row[1 + i] = 10 * second[i];", arguments)
    assert list(x) == [[-1, 1, 2], [-2, 4, 5], [6, 10, 40]]
  end

  test "a body of parallel_reduce runs once for each index, and can write" do
    x = Array.iota(50_000, :s32)
    assert OpenCL.parallel_reduce(50_000, "x[i]++ < 7", x: x) == 7
    assert list(x) == Enum.to_list(1..50_000)

    assert OpenCL.parallel_reduce(999, "m[i] * i", [m: {:read, Array.full(999, 1, :u8)}],
             operator: :max
           ) == 998
  end

  test "bad launches are refused" do
    x = Array.zeros(1, :s32)
    assert_refused(fn -> OpenCL.parallel_for({1, 1, 1, 1}, "x[0] = 1;", x: x) end, "1 to 3")

    assert_refused(
      fn -> OpenCL.parallel_for(1, "x[0] = 1;", x: x, group_size: 1) end,
      "is an option"
    )

    assert_refused(
      fn -> OpenCL.parallel_reduce(9, "1.0 / (i + 1)", []) end,
      "option :type",
      :build_program_failure
    )

    assert_refused(fn -> OpenCL.parallel_for(-1, "x[0] = 1;", x: x) end, "range")
    assert_refused(fn -> OpenCL.parallel_for(1, "x[0] = i;", x: x, i: 1) end, "index")
    assert_refused(fn -> OpenCL.parallel_for(1, "x[0] = 1;", [x]) end, "by name")

    assert_refused(fn -> OpenCL.parallel_for(1, "x[0] = k;", x: x, k: {:u8, 256}) end, [
      "k",
      "256"
    ])

    assert_refused(
      fn -> OpenCL.parallel_for(1, "\nx[j] = 1;", x: x) end,
      "body:2:3",
      :build_program_failure
    )
  end
end
