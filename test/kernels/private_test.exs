defmodule Kernels.PrivateTest do
  @moduledoc "What a work-item has by itself: its arrays and its random numbers."
  use Support.ArrayCase
  use OpenCL.Kernels

  @moduletag :oclgrind

  defkernel commonest_digit(n) do
    counts = private_array(:s32, 10)

    for _ <- 1..6, reduce: n do
      rest ->
        counts[rem(rest, 10)] = counts[rem(rest, 10)] + 1
        div(rest, 10)
    end

    for digit <- 1..9, reduce: 0 do
      best -> if counts[digit] > counts[best], do: digit, else: best
    end
  end

  test "a private array starts as zeros in each work-item" do
    numbers = random_list(300, 100_000..999_999)

    expected =
      for n <- numbers,
          do: Enum.max_by(0..9, fn digit -> Enum.count(Integer.digits(n), &(&1 == digit)) end)

    assert list(Array.map(Array.from_list(numbers, :s32), commonest_digit())) == expected
  end

  test "its indices are checked, and its size is limited" do
    x = Array.from_list([0, 4], :s32)

    read =
      kernel(fn i ->
        own = private_array(:f32, {2, 2})
        own[{1, i}]
      end)

    assert_refused(fn -> Array.map(x, read, checked: true) end, ["4"], :index_out_of_range)

    large =
      kernel(fn i ->
        own = private_array(:s64, 600)
        own[i]
      end)

    assert assert_raise(OpenCL.Error, fn -> Array.map(x, large) end).message =~
             "4800 bytes, of at most 4096"
  end

  test "random numbers are the arrays', at an index" do
    {indices, seed} = {Array.iota(101, :s64), 2 ** 62 + 9}

    for {own, array} <- [
          {kernel(&random_uniform(seed, &1)), Array.uniform(101, :f32, seed: seed)},
          {kernel(&random_uniform(seed, &1, :u64)), Array.uniform(101, :u64, seed: seed)},
          {kernel(&random_normal(seed, &1)), Array.normal(101, :f32, seed: seed)}
        ],
        do: assert(Reference.contents(Array.map(indices, own)) == Reference.contents(array))
  end
end
