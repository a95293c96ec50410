defmodule Kernels.ArrayFunctionsTest do
  use Support.ArrayCase
  use OpenCL.Kernels

  @moduletag :oclgrind

  defmacrop square(x), do: quote(bind_quoted: [x: x], do: x * x)

  @tag needs: :f64
  test "bare floats keep their digits for a double, unless they are cast", %{queue: queue} do
    {one, dt} = {array([1], :s32, queue), 0.1}
    both = kernel(&{as_type(&1, :f64) * dt, as_type(&1, :f64) * as_type(0.1, :f32)})
    assert list(Array.map(one, both)) == [{0.1, 0.10000000149011612}]
  end

  test "totals and results are as wide as they need to be", %{queue: queue} do
    {large, unsigned} = {array([100_000, 3], :s32, queue), array([1, 3], :u32, queue)}
    count = [operator: {kernel(&+/2), 0}, queue: queue]
    assert OpenCL.parallel_reduce(1000, kernel(&(&1 >= 0)), [], count) == 1000
    assert Array.map_reduce(large, kernel(&(1 + square(&1))), :max) == 10_000_000_001
    assert Array.map_reduce(unsigned, kernel(&(&1 - 10)), :sum) == -16
    assert list(Array.map(large, kernel(&(as_type(&1, :s64) * &1)))) == [10_000_000_000, 9]

    assert list(Array.map(array([-1], :f32, queue), kernel(&(round(&1) - size(unsigned))))) == [
             -3
           ]

    huge = array([5, 2 ** 63 + 1], :u64, queue)
    assert list(Array.map(huge, kernel(&(&1 in 6..0xFFFFFFFFFFFFFFFF)), type: :f32)) == [0, 1]
  end

  in_each_style do
    test "functions stand for C in map, reduce, scan and filter", %{queue: queue} do
      values = random_list(1031, 0..9)

      {x, squares, m} =
        {array(values, :s32, queue), array(Enum.map(0..9, &(&1 * &1)), :u8, queue), 7}

      modular = {kernel(fn a, b -> rem(a + b, m) end), 0}

      assert list(Array.map([x, 3], kernel(fn v, k -> k * squares[v] - m end))) ==
               Enum.map(values, &(3 * &1 * &1 - 7))

      assert Array.reduce(x, modular) == rem(Enum.sum(values), 7)

      assert Array.map_reduce(x, kernel(&(squares[&1] + m)), modular) ==
               rem(Enum.sum(Enum.map(values, &(&1 * &1))), 7)

      assert list(Array.scan(x, modular)) == Enum.scan(values, 0, &rem(&1 + &2, 7))
      assert list(Array.filter(x, kernel(&(squares[&1] > m)))) == Enum.filter(values, &(&1 > 2))
    end
  end

  test "the result's type follows from the function and the arrays" do
    [bytes, words, halves] = for type <- [:u8, :u32, :f16], do: Array.full(1, 200, type)

    for {result, type, value} <- [
          {Array.map(bytes, kernel(&(2 * &1))), {:s, 32}, 400},
          {Array.map(bytes, kernel(&(2 * &1)), type: :u8), {:u, 8}, 144},
          {Array.map(words, kernel(&(&1 + 1))), {:u, 32}, 201},
          {Array.map(halves, kernel(&(&1 / 8))), {:f, 16}, 25},
          {Array.map(halves, kernel(&round/1)), {:s, 64}, 200},
          {Array.map(bytes, kernel(&(&1 > 7))), {:u, 8}, 1},
          {Array.map(bytes, kernel(&{&1, 0.5})), {:c, 64}, {200, 0.5}}
        ] do
      assert {Array.type(result), list(result)} == {type, [value]}
    end
  end

  test "C and Elixir mix, and clauses work" do
    x = Array.iota(6, :s32)
    larger = {kernel(&max/2), 0}
    assert Array.map_reduce([a: x, k: 2], "k * a", larger) == 10
    assert Array.map_reduce(x, kernel(&(&1 > 2)), :sum) == 3
    assert Array.map_reduce(x, kernel(&(&1 * 1_000_000_000)), :sum) == 15_000_000_000
    assert Array.map_reduce(x, kernel(&(&1 + 1)), {"a * b", 1}) == 720
    assert OpenCL.parallel_reduce(6, "x[i]", [x: x], operator: larger) == 5

    {small, large} =
      Array.partition(
        x,
        kernel(fn
          0 -> false
          n when n < 3 -> true
          _ -> false
        end)
      )

    assert {list(small), list(large)} == {[1, 2], [0, 3, 4, 5]}
  end

  test "a plain function is refused with what to write" do
    x = Array.zeros(1, :s32)
    assert_refused(fn -> Array.map(x, & &1) end, "kernel(fn")
    assert_refused(fn -> Array.reduce(x, {&+/2, 0}) end, "kernel(fn")
  end

  @tag oclgrind: false
  test "other captured numbers and arrays compile nothing" do
    Layer.run(fn ->
      scaled = fn n, k ->
        table = Array.iota(n, :s64)
        Array.sum(Array.map(table, kernel(&(k * table[&1]))))
      end

      assert scaled.(3, 2) == 6
      {builds, kept} = {Layer.count(:clBuildProgram), :ets.info(:opencl_cache, :size)}
      assert scaled.(5, -(2 ** 40)) == -10 * 2 ** 40
      assert {Layer.count(:clBuildProgram), :ets.info(:opencl_cache, :size)} == {builds, kept}
      assert builds > 0
    end)
  end
end
