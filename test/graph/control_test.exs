defmodule Graph.ControlTest do
  use Support.ArrayCase

  @moduletag :oclgrind

  defp collatz(n) do
    {_, steps} =
      Array.while({n, 0}, fn {n, _} -> Array.greater(n, 1) end, fn {n, steps} ->
        odd = fn -> Array.add(Array.multiply(n, 3), 1) end

        {Array.branch(Array.bitwise_and(n, 1), odd, fn -> Array.quotient(n, 2) end),
         Array.add(steps, 1)}
      end)

    steps
  end

  test "a branch inside a loop, on values of the device" do
    assert for(n <- [1, 6, 27], do: both(&collatz/1, [Array.from_list(n, :s64)])) == [0, 8, 111]
  end

  test "nested loops use arguments and what the outer ones computed" do
    table = fn x, rounds ->
      doubled = Array.multiply(x, 2)

      Array.while(%{i: 0, sum: x}, &Array.less(&1.i, rounds), fn %{i: i, sum: sum} ->
        {_, sum} =
          Array.while({0, sum}, &Array.less_equal(elem(&1, 0), i), fn {j, sum} ->
            {Array.add(j, 1), Array.add(sum, doubled)}
          end)

        %{i: Array.add(i, 1), sum: sum}
      end)
    end

    {f, x} = {Array.jit(table), Array.from_list([1, 10], :s32)}

    assert for(n <- [0, 4], do: plain(f.(x, n))) == [
             %{i: 0, sum: [1, 10]},
             %{i: 4, sum: [21, 210]}
           ]
  end

  test "a loop walks over an array, and swaps its state" do
    fill = fn out ->
      Array.while({0, 0, 1, out}, &Array.less(elem(&1, 0), 7), fn {i, a, b, out} ->
        {Array.add(i, 1), b, Array.add(a, b), Array.put_slice(out, [i], Array.reshape(a, {1}))}
      end)
    end

    out = Array.zeros(7, :s64)
    assert both(fill, [out]) == {7, 13, 21, [0, 1, 1, 2, 3, 5, 8]}
    assert Array.sum(out) == 0
  end

  test "the state widens to what the body gives, and so do the branches" do
    x = Array.from_list([1.5, 2], :f32)
    assert Array.while(0, &Array.less(&1, 5), &Array.add(&1, Array.sum(x))) == 7.0
    either = &Array.branch(&1, fn -> Array.iota(2, :s32) end, fn -> x end)

    assert for(flag <- [true, 0], do: Reference.contents(either.(flag))) == [
             {{:f, 32}, [2], [0, 1]},
             {{:f, 32}, [2], [1.5, 2]}
           ]
  end

  test "a loop that never runs gives a copy" do
    x = Array.from_list([1], :s32)
    y = Array.while(x, &Array.less(&1, 0), &Array.add(&1, 1))
    Array.add(y, 5, into: y)
    assert {list(x), list(y)} == {[1], [6]}
  end

  test "only the branch that runs checks its indices" do
    {x, far} = {Array.from_list([4], :s32), Array.from_list([3], :s32)}
    f = Array.jit(&Array.branch(&1, fn -> Array.gather(x, far) end, fn -> x end))
    assert list(f.(0)) == [4]
    assert_refused(fn -> f.(1) end, ["the index 3"], :index_out_of_range)
  end

  @tag oclgrind: false
  test "a long loop has flat memory" do
    VM.run(fn ->
      state = {0, Array.zeros(1_000_000, :f32)}

      run = fn rounds ->
        Array.while(state, &Array.less(elem(&1, 0), rounds), fn {i, x} ->
          {Array.add(i, 1), Array.add(x, 1)}
        end)
      end

      run.(5)
      before = peak_resident()
      assert Array.at(elem(run.(500), 1), -1) == 500
      assert peak_resident() - before < 200_000_000
    end)
  end

  test "what does not fit together is named" do
    x = Array.zeros(2, :s32)

    for {call, words} <- [
          {fn -> Array.branch(x, fn -> x end, fn -> x end) end,
           ["one number", "{2}", "any and all"]},
          {fn -> Array.branch(1, fn -> x end, fn -> Array.zeros(3, :s32) end) end,
           ["{2}", "{3}"]},
          {fn -> Array.branch(1, fn -> {:ok, x} end, fn -> {:error, x} end) end,
           ["the same tuples"]},
          {fn -> Array.while(x, &Array.any/1, &Array.concatenate([&1, &1])) end,
           ["the state has", "{4}"]},
          {fn -> Array.while(x, &Array.any/1, fn -> x end) end, ["functions of the state"]}
        ],
        do: assert_refused(call, words)
  end
end
