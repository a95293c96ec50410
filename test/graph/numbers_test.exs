defmodule Graph.NumbersTest do
  use Support.ArrayCase
  use OpenCL.Kernels

  @moduletag :oclgrind

  @most 2 ** 64 - 1

  defp vector(values, type \\ :s32), do: Array.from_list(values, type)
  defp traced(fun, arguments), do: plain(apply(Array.jit(fun), arguments))
  defp spread(x), do: Array.subtract(Array.max(x), Array.min(x))
  defp negatives(x), do: Array.sum(Array.less(x, 0))

  test "reductions' numbers compute in s64 and f32, whatever their arrays' types" do
    balance = &Array.subtract(Array.sum(Array.greater(&1, 0)), negatives(&1))
    assert traced(balance, [vector([-5, -1, 2])]) == -1
    assert traced(&Array.divide(&1, spread(&1)), [vector([-30_000, 30_000], :s16)]) == [-0.5, 0.5]
    assert traced(&Array.negate(spread(&1)), [vector([3, 200], :u8)]) == -197
    assert traced(&Array.negate(spread(&1)), [vector([3, 200], :u64)]) == -197
    assert traced(&spread/1, [vector([-60_000, 60_000], :f16)]) == 120_000
  end

  # Each of these meets the quirk byte_choice_crashes unless the generated code avoids it.
  test "a choice between a signed byte and a constant has the right value" do
    {map, constant} = {&:opencl_node.map/2, &:opencl_node.constant/2}
    {byte, wide} = {&constant.({:s, 8}, &1), &:opencl_node.cast(&1, {:s, 32})}
    large = fn -> constant.({:s, 32}, 300) end

    for {fun, expected} <- [
          {&map.(:minimum, [&1, byte.(-3)]), [-128, -3, -3, -3]},
          {&map.(:maximum, [byte.(1), &1]), [1, 1, 1, 127]},
          {&map.(:pow, [&1, byte.(-3)]), [0, -1, 1, 0]},
          {&map.(:select, [map.(:equal, [&1, byte.(1)]), byte.(-4), &1]), [-128, -1, -4, 127]},
          {&map.(:select, [map.(:less, [&1, byte.(0)]), wide.(&1), large.()]),
           [-128, -1, 300, 300]},
          {&map.(:minimum, [wide.(&1), large.()]), [-128, -1, 1, 127]},
          {&:opencl_node.pad(wide.(&1), [{1, 0, 0}], large.()), [300, -128, -1, 1, 127]}
        ],
        do: assert(list(Array.jit(fun).(vector([-128, -1, 1, 127], :s8))) == expected)
  end

  test "an extreme leaves its array's type as it is" do
    shifted = Array.jit(&Array.subtract(&1, Array.min(&1))).(vector([3, 200], :u8))
    assert Reference.contents(shifted) == {{:u, 8}, [2], [0, 197]}
  end

  test "a count is signed in C and in Elixir kernels" do
    f = fn x ->
      n = negatives(x)

      [
        Array.map([x: x, n: n], "x < n"),
        Array.map([x: x, n: n], "x / n"),
        Array.map(x, kernel(&div(&1, n))),
        Array.map(x, kernel(&((&1 - n) / 2)))
      ]
    end

    x = vector([-5, -1, 2])
    expected = [[1, 1, 0], [-2, 0, 1], [-2, 0, 1], [-3.5, -1.5, 0]]
    assert {plain(f.(x)), traced(f, [x])} == {expected, expected}
  end

  test "a negative one is less than an unsigned element in C" do
    f = &Array.map([u: &1, n: Array.min(&2)], "n < u")
    assert traced(f, [vector([1], :u32), vector([-1])]) == [1]
  end

  @tag needs: :f64
  test "a fraction of integers has the digits of the doubles beside it" do
    f = &Array.multiply(&1, Array.divide(1, &2))
    assert traced(f, [vector([1], :f64), 3]) == [1 / 3]
  end

  test "one that does not fit is an error in the call that has it" do
    for {fun, type, fitting, expected, unfit, words} <- [
          {&Array.full(1, Array.sum(&1), :u8), :u8, [200, 55], [255], [200, 56], ["u8", "256"]},
          {&Array.divide(&1, Array.sum(&1)), :f16, [8, 8], [0.5, 0.5], [4.0e4, 4.0e4], ["f16"]},
          {&Array.add(Array.max(&1), 1), :u64, [1, 2], 3, [1, @most], ["s64", "#{@most}"]}
        ] do
      f = Array.jit(fun)
      assert plain(f.(vector(fitting, type))) == expected
      assert_refused(fn -> f.(vector(unfit, type)) end, words)
    end
  end

  test "u64 keeps its whole range beside other numbers" do
    u = vector([1, @most], :u64)
    assert traced(&Array.subtract({:u64, Array.max(&1)}, 1), [u]) == @most - 1
    assert traced(&Array.greater(Array.max(&1), -1), [u]) == 1
    assert traced(&Array.less(&2, Array.max(&1)), [u, vector([-1])]) == [1]
    assert traced(&Array.subtract(&1, negatives(&2)), [u, vector([-1])]) == [0, @most - 1]
    assert Array.branch(1, fn -> Array.max(u) end, fn -> 0 end) == @most
    assert list(Array.branch(1, fn -> Array.max(u, axis: 0) end, fn -> 0 end)) == @most
  end

  test "a loop gives back a number that it does not change as it was" do
    count = fn {rate, n} -> {rate, Array.add(n, 1)} end
    assert Array.while({0.1, 0}, &Array.less(elem(&1, 1), 2), count) == {0.1, 2}

    widen = fn {x, n} -> {Array.as_type(x, :f32), Array.add(n, 1)} end
    {x, 2} = Array.while({vector([7]), 0}, &Array.less(elem(&1, 1), 2), widen)
    assert Reference.contents(x) == {{:f, 32}, [1], [7.0]}
  end

  test "a loop's condition that compares placeholders as terms is refused" do
    for condition <- [&(&1 > 0), &(&1 < 5)] do
      loop = fn -> Array.while(3, condition, &Array.subtract(&1, 1)) end
      assert_refused(loop, ["placeholders", "less"], :untraceable)
    end
  end
end
