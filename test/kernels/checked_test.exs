defmodule Kernels.CheckedTest do
  use Support.ArrayCase
  use OpenCL.Kernels

  @moduletag :oclgrind

  @line __ENV__.line + 2
  defkernel shift({i, j}, from, to, by) do
    to[{i, j + by}] = fetch(from, i)
  end

  defhelper fetch(from, i), do: from[i]

  defp assert_caught(fun, words), do: assert_refused(fun, words, :index_out_of_range)

  test "a bad write is reported with its kernel, line, index and shape, and not made" do
    {from, to} = {Array.from_list([7, 8], :s32), Array.zeros({2, 3}, :s32)}
    OpenCL.parallel_for({2, 1}, shift(), [from, to, 2], checked: true)
    assert list(to) == [[0, 0, 7], [0, 0, 8]]

    for by <- [3, -1, 2 ** 40] do
      assert_caught(
        fn -> OpenCL.parallel_for({1, 1}, shift(), [from, to, by], checked: true) end,
        [
          "CheckedTest.shift",
          "checked_test.exs:#{@line}:",
          "to[{i, j + by}]",
          "index {0, #{by}}",
          "shape {2, 3}"
        ]
      )
    end

    assert list(to) == [[0, 0, 7], [0, 0, 8]]
  end

  test "so is a bad read in a helper, of a table, of local memory or by an atomic" do
    {one, to} = {Array.zeros(1, :s32), Array.zeros({2, 3}, :s32)}
    run = &OpenCL.parallel_for(&1, &2, &3, checked: true, group_size: &1)

    assert_caught(fn -> run.({2, 1}, shift(), [one, to, 0]) end, [
      "exs:#{@line + 3}:",
      "from[i]",
      "index 1",
      "shape {1}"
    ])

    assert_caught(fn -> run.(3, kernel(fn i -> to[i] = elem({1, 2}, i) end), []) end, [
      "index 2",
      "shape {2}"
    ])

    assert_caught(fn -> run.(2, kernel(&atomic_add(one[&1], 1)), []) end, [
      "atomic_add",
      "index 1"
    ])

    assert_caught(
      fn ->
        run.(
          4,
          kernel(fn i ->
            t = local_array(:u8, 3)
            t[i] = 0
            barrier()
          end),
          []
        )
      end,
      ["index 3", "shape {3}"]
    )
  end

  test "the setting checks every kernel, and an index that is never reached is fine" do
    Application.put_env(:cl, :checked, true)
    on_exit(fn -> Application.delete_env(:cl, :checked) end)
    {x, table} = {Array.iota(4, :s32), Array.iota(3, :s32)}

    assert list(Array.filter(x, kernel(&(&1 < 3 and table[&1] > 0)))) == [1, 2]
    assert_caught(fn -> Array.map(x, kernel(&table[&1])) end, "index 3")

    assert_caught(
      fn -> Array.reduce(x, {kernel(fn a, b -> max(a, b) + table[b] * 0 end), 0}) end,
      "index 3"
    )

    assert_caught(fn -> OpenCL.parallel_reduce(5, kernel(&x[&1]), []) end, "index 4")
  end

  test "in a flow the fault is waited for, and fetched from the device that ran the kernel", %{
    queue: queue
  } do
    flow = OpenCL.Flow.new!([queue, Support.FlowCase.far_queue()])

    for index <- 0..1 do
      x = Array.iota(4, :s32, queue: OpenCL.Flow.on(flow, index))
      table = Array.iota(3, :s32, queue: flow)
      {lookup, options} = {kernel(&table[&1]), [checked: true]}
      operator = {kernel(fn a, b -> max(a, b) + table[b] * 0 end), 0}

      for call <- [
            fn -> Array.map(x, lookup, options) end,
            fn -> Array.filter(x, kernel(&(table[&1] > 0)), options) end,
            fn -> Array.map_reduce(x, lookup, :sum, options) end,
            fn -> Array.scan(x, operator, options) end,
            fn -> OpenCL.parallel_for(4, kernel(fn i -> x[i] = table[i] + i end), [], options) end
          ],
          do: assert_caught(call, "index 3")
    end
  end
end
