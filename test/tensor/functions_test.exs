defmodule Tensor.FunctionsTest do
  use Support.TensorCase

  @moduletag :oclgrind

  defp erf_inv(x) when x < 0, do: -erf_inv(-x)

  defp erf_inv(x) do
    below? = if x < 0.5, do: &(:math.erf(&1) < x), else: &(:math.erfc(&1) > 1 - x)

    Enum.reduce(1..120, {0.0, 8.0}, fn _, {low, high} ->
      if below?.((low + high) / 2), do: {(low + high) / 2, high}, else: {low, (low + high) / 2}
    end)
    |> elem(0)
  end

  for {bits, last, fraction, needs} <- [{32, 24, 1.0e-6, []}, {64, 53, 2.0e-14, [needs: :f64]}] do
    @tag needs
    test "erf_inv in f#{bits}, up to the last number below 1", %{queue: queue} do
      type = {:f, unquote(bits)}
      near_ends = for power <- 1..unquote(last), x <- [2 ** -power, 2 ** -power - 1], do: x
      xs = Enum.map(near_ends ++ for(n <- 1..99, do: n / 100), &Reference.fit(&1, type))

      assert_close(
        operate(queue, :erf_inv, [tensor(xs, type)], type),
        Enum.map(xs, &erf_inv/1),
        unquote(fraction)
      )

      assert operate(queue, :erf_inv, [tensor([0, 1, -1, 1.5, :nan], type)], type) ==
               [0.0, :infinity, :neg_infinity, :nan, :nan]
    end
  end

  defp times({a, b}, {c, d}), do: {a * c - b * d, a * d + b * c}
  defp over(z, {c, d}), do: times(z, {c / (c * c + d * d), -d / (c * c + d * d)})
  defp exp({a, b}), do: {:math.exp(a) * :math.cos(b), :math.exp(a) * :math.sin(b)}
  defp sin({a, b}), do: {:math.sin(a) * :math.cosh(b), :math.cos(a) * :math.sinh(b)}
  defp cos({a, b}), do: {:math.cos(a) * :math.cosh(b), -:math.sin(a) * :math.sinh(b)}
  defp sinh({a, b}), do: {:math.sinh(a) * :math.cos(b), :math.cosh(a) * :math.sin(b)}
  defp cosh({a, b}), do: {:math.cosh(a) * :math.cos(b), :math.sinh(a) * :math.sin(b)}

  test "complex inverses give the principal value in every quadrant", %{queue: queue} do
    # Each of these lies in the principal range of the inverses that it is given to.
    centred = [{0.4, 0.3}, {-0.7, 0.9}, {-1.2, -0.2}, {1.1, -1.3}]
    right = [{0.4, 0.3}, {2.7, 0.9}, {2.2, -1.2}, {1.1, -1.3}]
    narrow = [{2.0, 1.0}, {0.5, -0.4}]

    for {name, forward, points} <- [
          {:asin, &sin/1, centred},
          {:asinh, &sinh/1, centred},
          {:atan, &over(sin(&1), cos(&1)), centred},
          {:atanh, &over(sinh(&1), cosh(&1)), centred},
          {:acos, &cos/1, right},
          {:acosh, &cosh/1, right},
          {:cbrt, &times(&1, times(&1, &1)), narrow},
          {:rsqrt, &over({1, 0}, times(&1, &1)), right},
          {:log1p, &{elem(exp(&1), 0) - 1, elem(exp(&1), 1)}, [{1.0e-6, 2.0e-6} | centred]},
          {:expm1, fn {a, b} -> {:math.log((1 + a) ** 2 + b * b) / 2, :math.atan2(b, 1 + a)} end,
           [{1.0e-6, 2.0e-6} | right]}
        ] do
      given = tensor(Enum.map(points, forward), {:c, 64})
      assert_close(operate(queue, name, [given], {:c, 64}), points, 2.0e-5)
    end
  end

  test "complex numbers as truth, and as real ones", %{queue: queue} do
    z = tensor([{0, 0}, {0, 2}, {3, 0}], {:c, 64})
    assert operate(queue, :logical_xor, [z, s32(1)], {:u, 8}) == [1, 0, 0]
    assert operate(queue, :select, [z, s32(5), f32(0.5)], {:f, 32}) == [0.5, 5.0, 5.0]

    assert_close(operate(queue, :atan2, [z, s32(3)], {:c, 64}), [
      {0, 0},
      {:nan, :nan},
      {:math.pi() / 4, 0}
    ])
  end

  test "a power with a known exponent is that with any other", %{queue: queue} do
    x = f32([-3, 0.5, 0, :neg_infinity, :nan])

    for {exponent, expected} <- [
          {1, [-3, 0.5, 0, :neg_infinity, :nan]},
          {2.0, [9, 0.25, 0, :infinity, :nan]},
          {3, [-27, 0.125, 0, :neg_infinity, :nan]},
          {-1, [-1 / 3, 2, :infinity, 0, :nan]},
          {4, [81, 0.0625, 0, :infinity, :nan]}
        ],
        do:
          assert_close(
            elements(
              :opencl_tensor.apply(:pow, [x, f32(exponent)], {{:f, 32}, {5}}, place(queue))
            ),
            expected
          )

    assert operate(queue, :pow, [s32([1291, -2]), s32(3)], {:s, 32}) == [1291 ** 3 - 2 ** 32, -8]
  end

  test "clip keeps NaN, and a shift keeps the result's type", %{queue: queue} do
    assert operate(queue, :clip, [f32([-5, 1.5, :nan, 9]), s32(0), s32(2)], {:f, 32}) == [
             0,
             1.5,
             :nan,
             2
           ]

    assert operate(queue, :left_shift, [tensor([255], {:u, 8}), s32(4)], {:s, 32}) == [4080]
  end

  test "a large u64 beside a signed integer keeps its value", %{queue: queue} do
    {big, type} = {2 ** 64 - 2, {:s, 64}}
    [x, y] = [tensor([big, big, 3], {:u, 64}), tensor([10, -128, -2], {:s, 8})]
    assert operate(queue, :quotient, [x, y], type) == [div(big, 10), div(big, -128), -1]
    assert operate(queue, :remainder, [x, y], type) == [rem(big, 10), rem(big, -128), 1]
    assert operate(queue, :remainder, [y, x], type) == [10, -128, -2]
    assert operate(queue, :right_shift, [x, s32(10)], type) == [div(big, 1024), div(big, 1024), 0]
    assert operate(queue, :clip, [x, s32(5), s32(10)], type) == [10, 10, 5]
  end

  in_each_style do
    test "log, tanh and erf of f32 are within their limits over their whole range", %{
      queue: queue
    } do
      step = if simulated?(), do: 9_999_991, else: 100_003
      xs = for bits <- 0x00800000..0x7F7FFFFF//step, <<x::float-32>> <- [<<bits::32>>], do: x
      near_one = for n <- -50..50, n != 0, do: 1 + n * 2 ** -23
      xs = xs ++ near_one ++ for(n <- 1..500, do: n / 128)
      both_signs = xs ++ Enum.map(xs, &(-&1))

      # These are OpenCL's limits for a driver's own.
      for {name, xs, digits} <- [{:log, xs, 3}, {:tanh, both_signs, 5}, {:erf, both_signs, 16}] do
        got = list(apply(Array, name, [array(xs, :f32, queue)]))
        assert_close(got, Enum.map(xs, &apply(:math, name, [&1])), digits * 2 ** -23)
      end

      ends = array([0, :infinity, :neg_infinity, :nan, -1], :f32, queue)
      assert list(Array.log(ends)) == [:neg_infinity, :infinity, :nan, :nan, :nan]
      assert Enum.take(list(Array.tanh(ends)), 4) == [0, 1, -1, :nan]
      assert Enum.take(list(Array.erf(ends)), 4) == [0, 1, -1, :nan]
    end
  end
end
