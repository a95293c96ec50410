defmodule Array.ElementwiseTest do
  use Support.ArrayCase

  import Bitwise

  @moduletag :oclgrind

  # Several functions of the same operands, each for one row, so that they take one build.
  defp rows(names, operands) do
    fused = fn operands ->
      which = Array.iota({length(names), 1}, :s32, queue: hd(operands).queue)

      names
      |> Enum.map(&apply(Array, &1, operands))
      |> Enum.with_index()
      |> Enum.reduce(0, fn {own, row}, rest ->
        Array.select(Array.equal(which, row), own, rest)
      end)
    end

    Map.new(Enum.zip(names, list(Array.jit(fused).(operands))))
  end

  defp reals do
    [
      exp: &:math.exp/1,
      expm1: &(2 * :math.sinh(&1 / 2) * :math.exp(&1 / 2)),
      log1p: &(2 * :math.atanh(&1 / (2 + &1))),
      rsqrt: &(1 / :math.sqrt(&1)),
      cbrt: &:math.pow(&1, 1 / 3),
      sigmoid: &(1 / (1 + :math.exp(-&1)))
    ] ++
      for name <-
            ~w(log log2 log10 sqrt sin cos tan asin acos atan sinh cosh tanh asinh atanh erf erfc)a,
          do: {name, &apply(:math, name, [&1])}
  end

  defp check_reals(type, fraction, compute) do
    values = Enum.map([1.0e-6, 0.03, 0.25, 0.5, 0.7, 0.96], &Reference.fit(&1, type))
    got = compute.(Keyword.keys(reals()), [Array.from_list(values, type)])

    for {name, fun} <- reals(),
        do: assert_close([name | got[name]], [name | Enum.map(values, fun)], fraction)
  end

  defp eagerly(names, operands), do: Map.new(names, &{&1, list(apply(Array, &1, operands))})

  test "functions of floats are within a few digits", do: check_reals({:f, 32}, 2.0e-6, &rows/2)

  @tag needs: :quick_compiler
  test "and so is each by itself", do: check_reals({:f, 32}, 2.0e-6, &eagerly/2)

  @tag needs: :f64
  test "and of doubles", do: check_reals({:f, 64}, 1.0e-14, &rows/2)

  test "exp is accurate over its whole range, and sigmoid in its tails" do
    values = for n <- -870..885//3, do: Reference.fit(n / 10 + 0.013, {:f, 32})
    x = Array.from_list(values, :f32)
    assert_close(list(Array.exp(x)), Enum.map(values, &:math.exp/1), 4.0e-7)
    assert_close(list(Array.sigmoid(x)), Enum.map(values, &(1 / (1 + :math.exp(-&1)))), 1.0e-6)
  end

  test "special values" do
    x = Array.from_list([:neg_infinity, -200, 0, 200, :infinity, :nan], :f32)

    assert rows(~w(exp sigmoid tanh erf sign is_nan is_infinity logical_not)a, [x]) == %{
             exp: [0, 0, 1, :infinity, :infinity, :nan],
             sigmoid: [0, 0, 0.5, 1, 1, :nan],
             tanh: [-1, -1, 0, 1, 1, :nan],
             erf: [-1, -1, 0, 1, 1, :nan],
             sign: [-1, -1, 0, 1, 1, :nan],
             is_nan: [0, 0, 0, 0, 0, 1],
             is_infinity: [1, 0, 0, 0, 1, 0],
             logical_not: [0, 0, 1, 0, 0, 0]
           }

    assert rows(~w(log sqrt acosh)a, [Array.from_list([-1, 0, 1], :s8)]) ==
             %{log: [:nan, :neg_infinity, 0], sqrt: [:nan, 0, 1], acosh: [:nan, :nan, 0]}

    assert both(&Array.clip/3, [x, -1, 2.5]) == [-1, -1, 0, 2.5, 2.5, :nan]
    assert both(&Array.as_type(&1, :s8), [x]) == [-128, -128, 0, 127, 127, 0]
  end

  test "rounding keeps the type" do
    x = Array.from_list([-2.5, -0.4, 0.49999997, 1.5, 2.5, 8_388_609], :f32)

    assert rows(~w(floor ceil round trunc)a, [x]) == %{
             floor: [-3, -1, 0, 1, 2, 8_388_609],
             ceil: [-2, 0, 1, 2, 3, 8_388_609],
             round: [-3, 0, 0, 2, 3, 8_388_609],
             trunc: [-2, 0, 0, 1, 2, 8_388_609]
           }

    assert both(&Array.round/1, [Array.from_list([2 ** 62 + 1], :s64)]) == [2 ** 62 + 1]
  end

  test "logic and angles" do
    {a, b} = {Array.from_list([0, 0, -2, 0.5], :f32), Array.from_list([0, 3, 0, 256], :s32)}
    got = rows(~w(logical_and logical_or logical_xor atan2)a, [a, b])

    assert {got.logical_and, got.logical_or, got.logical_xor} ==
             {[0, 0, 0, 1], [0, 1, 1, 1], [0, 1, 1, 0]}

    assert_close(got.atan2, [0, 0, -:math.pi() / 2, :math.atan2(0.5, 256)])
  end

  for {_, width} = type <- [{:s, 8}, {:u, 16}, {:s, 32}, {:u, 64}] do
    test "the bits of #{inspect(type)}" do
      {type, width} = {unquote(type), unquote(width)}
      fit = &Reference.fit(&1, type)
      xs = Enum.map([0, -1, 1, 77, -100, 2 ** (width - 1), 5, -3], fit)
      ys = Enum.map([3, 1, width - 1, width, 100, 2, 0, -2], fit)
      {x, y} = {Array.from_list(xs, type), Array.from_list(ys, type)}
      digits = &Integer.digits(&1 &&& 2 ** width - 1, 2)

      binary = [
        bitwise_and: &band/2,
        bitwise_or: &bor/2,
        bitwise_xor: &bxor/2,
        left_shift: &bsl(&1, min(&2, 64)),
        right_shift: &bsr(&1, min(&2, 64))
      ]

      assert rows(Keyword.keys(binary), [x, y]) ==
               Map.new(binary, fn {name, fun} ->
                 {name, Enum.zip_with(xs, ys, &fit.(fun.(&1, &2)))}
               end)

      assert rows(~w(bitwise_not population_count count_leading_zeros)a, [x]) == %{
               bitwise_not: Enum.map(xs, &fit.(bnot(&1))),
               population_count: Enum.map(xs, &Enum.sum(digits.(&1))),
               count_leading_zeros:
                 Enum.map(xs, &if(&1 == 0, do: width, else: width - length(digits.(&1))))
             }
    end
  end

  test "the parts and the functions of complex numbers" do
    z = Array.complex(Array.from_list([3, -1], :s32), Array.from_list([-4, 0], :s32))
    assert {z.type, list(z)} == {{:c, 64}, [{3, -4}, {-1, 0}]}
    parts = rows(~w(real imag abs phase)a, [z])
    assert {parts.real, parts.imag} == {[3, -1], [-4, 0]}
    assert_close([parts.abs, parts.phase], [[5, 1], [:math.atan2(-4, 3), :math.pi()]])

    {x, y} = {0.5, -1.25}
    {sin, cos, sinh, cosh} = {:math.sin(x), :math.cos(x), :math.sinh(y), :math.cosh(y)}
    {size, angle} = {:math.sqrt(x * x + y * y), :math.atan2(y, x)}

    expected = [
      conjugate: {x, -y},
      exp: {:math.exp(x) * :math.cos(y), :math.exp(x) * :math.sin(y)},
      log: {:math.log(size), angle},
      sqrt: {:math.sqrt(size) * :math.cos(angle / 2), :math.sqrt(size) * :math.sin(angle / 2)},
      sin: {sin * cosh, cos * sinh},
      cos: {cos * cosh, -sin * sinh},
      tan: {sin * cos / (cos * cos + sinh * sinh), sinh * cosh / (cos * cos + sinh * sinh)}
    ]

    got = rows(Keyword.keys(expected), [Array.from_list([{x, y}], :c64)])
    for {name, value} <- expected, do: assert_close([name | got[name]], [name, value], 5.0e-6)
  end

  test "16-bit floats round to the nearest, after each operation" do
    values = [
      1 + 2 ** -8,
      1 + 3 * 2 ** -8,
      1 + 2 ** -11,
      -257,
      65_520,
      3.4e38,
      1.0e-7,
      :nan,
      :infinity
    ]

    singles = Enum.map(values, &Reference.fit(&1, {:f, 32}))

    for type <- [{:bf, 16}, {:f, 16}] do
      fit = &Reference.fit(&1, type)
      expected = Enum.map(singles, fit)
      assert list(Array.from_list(Enum.take(singles, 4), type)) == Enum.take(expected, 4)
      assert both(&Array.as_type(&1, type), [Array.from_list(singles, :f32)]) == expected

      assert both(&Array.subtract(Array.add(&1, 2048), 2048), [Array.from_list([0.5, 17], type)]) ==
               Enum.map([0.5, 17], &(fit.(&1 + 2048) - 2048))

      assert Array.sum(Array.full(5000, 1, type)) == 5000
    end

    assert Array.to_binary(Array.from_list([1, -2], :bf16)) ==
             <<0x3F80::16-native, 0xC000::16-native>>

    assert list(Array.sort(Array.from_list([:nan, 2, -3], :bf16))) == [-3, 2, :nan]
    # Through an f32 that was rounded to the nearest, this would be a tie.
    assert list(Array.as_type(Array.from_list([2 ** 40 + 2 ** 32 + 1], :s64), :bf16)) == [
             2 ** 40 + 2 ** 33
           ]
  end

  test "an operand of the wrong kind is refused" do
    {x, z} = {Array.from_list([1.5], :f32), Array.from_list([{1, 2}], :c64)}
    assert_refused(fn -> Array.bitwise_and(x, 1) end, ["bitwise_and needs integers", "f32"])
    assert_refused(fn -> Array.floor(z) end, ["floor needs real numbers", "c64"])
    assert_refused(fn -> Array.clip(z, 0, 1) end, ["clip needs real numbers"])
    assert_refused(fn -> Array.exp(1.0) end, ["array"])
  end
end
