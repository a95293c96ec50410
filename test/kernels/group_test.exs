defmodule Kernels.GroupTest do
  use Support.ArrayCase
  use OpenCL.Kernels

  @moduletag :oclgrind
  @side 4

  defkernel transpose_tiles({i, j}, x, where) do
    tile = local_array(type(x), {@side, @side + 1})
    {row, column} = local_index()
    tile[{row, column}] = x[{i, j}]
    barrier()
    x[{i, j}] = tile[{column, row}]

    if {row, column} == {0, 0} do
      {{down, across}, {_, count}, {height, _}} = {group_index(), groups(), group_size()}
      where[down * count + across] = i * height + j
    end
  end

  test "a group shares local memory behind a barrier" do
    {x, where} = {Array.iota({4, 8}, :s16), Array.zeros(2, :s32)}
    OpenCL.parallel_for({4, 8}, transpose_tiles(), [x, where], group_size: {@side, @side})
    assert list(x) == for(i <- 0..3, do: for(j <- 0..7, do: 8 * rem(j, 4) + 4 * div(j, 4) + i))
    assert list(where) == [0, 4]

    assert_refused(fn -> OpenCL.parallel_for({4, 8}, transpose_tiles(), [x, where]) end, [
      "transpose_tiles",
      "group_size"
    ])

    assert_refused(
      fn -> OpenCL.parallel_for({4, 7}, transpose_tiles(), [x, where], group_size: {4, 4}) end,
      "divides"
    )
  end

  test "atomics, on global and local memory" do
    n = 256
    ints = Array.from_list([0, 999, -999, -1, 0, 0, 0, 0], :s32)
    {tickets, floats} = {Array.zeros(n, :s32), Array.zeros(2, :f32)}

    race =
      kernel(fn i ->
        tickets[i] = atomic_add(ints[0], 1)
        atomic_min(ints[1], 5 - i)
        atomic_max(ints[2], i)
        atomic_and(ints[3], Bitwise.bnot(i))
        atomic_or(ints[4], i)
        atomic_xor(ints[5], i + 1)
        if atomic_compare_exchange(ints[6], 0, i + 1) == 0, do: atomic_add(ints[7], 1)
        atomic_add(floats[0], 0.5)

        total = local_array(:f32, 1)
        if local_index() == 0, do: total[0] = 0
        barrier()
        atomic_add(total[0], 0.25)
        barrier()
        if local_index() == 0, do: atomic_exchange(floats[1], total[0])
      end)

    OpenCL.parallel_for(n, race, [], group_size: 16)
    assert [256, -250, 255, -256, 255, 256, winner, 1] = list(ints)
    assert winner in 1..n
    assert {Enum.sort(list(tickets)), list(floats)} == {Enum.to_list(0..(n - 1)), [128, 4]}
  end

  test "sums, extremes and scans over a group of any size" do
    values = random_list(60, -200..200)
    {x, out} = {Array.from_list(values, :s16), Array.zeros({60, 5}, :f32)}

    summarise =
      kernel(fn i ->
        out[{i, 0}] = group_sum(x[i] * 1000)
        out[{i, 1}] = group_min(x[i]) + group_max(x[i] / 2)
        out[{i, 2}] = group_cumulative_sum(x[i] > 0)
        out[{i, 3}] = group_cumulative_min(x[i])
        out[{i, 4}] = group_cumulative_max(x[i])
      end)

    for size <- [1, 12] do
      OpenCL.parallel_for(60, summarise, [], group_size: size)

      expected =
        for group <- Enum.chunk_every(values, size), count <- 1..size do
          so_far = Enum.take(group, count)

          [
            1000 * Enum.sum(group),
            Enum.min(group) + Enum.max(group) / 2,
            Enum.count(so_far, &(&1 > 0)),
            Enum.min(so_far),
            Enum.max(so_far)
          ]
        end

      assert list(out) == expected
    end
  end

  defkernel race_widely(i, totals) do
    atomic_add(totals[0], i * 0x1_0000_0001)
    atomic_max(totals[1], i * 0x1_0000_0000)
    atomic_min(totals[2], -i * 0x1_0000_0000)
  end

  @tag needs: :atomics64
  test "atomics on 64 bits" do
    totals = Array.zeros(3, :s64)
    OpenCL.parallel_for(100, race_widely(), [totals])
    assert list(totals) == [4950 * (2 ** 32 + 1), 99 * 2 ** 32, -99 * 2 ** 32]
  end

  test "and a device without them says so" do
    totals = Array.zeros(3, :s64, queue: styled_queue(:groups, %{atomics64: false}))
    error = assert_raise OpenCL.Error, fn -> OpenCL.parallel_for(1, race_widely(), [totals]) end
    assert error.message =~ "cl_khr_int64"
  end
end
