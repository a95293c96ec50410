defmodule Array.ElementaryTest do
  @moduledoc "A CPU has our own functions of f32, and a GPU its driver's."
  use Support.ArrayCase

  defp references do
    [
      log2: &:math.log2/1,
      log10: &:math.log10/1,
      log1p: &if(abs(&1) < 1.0e-6, do: &1 - &1 * &1 / 2, else: :math.log(1 + &1)),
      expm1: &if(abs(&1) < 1.0e-6, do: &1 + &1 * &1 / 2, else: :math.exp(&1) - 1),
      cbrt: &if(&1 < 0, do: -:math.pow(-&1, 1 / 3), else: :math.pow(&1, 1 / 3))
    ] ++
      for name <- ~w(sin cos tan asin acos atan sinh cosh asinh acosh atanh erfc)a,
          do: {name, &apply(:math, name, [&1])}
  end

  # One launch computes several of them.
  defp all(x),
    do: Array.jit(&Array.stack(for {name, _} <- references(), do: apply(Array, name, [&1]))).(x)

  defp samples(queue) do
    count = if simulated?(), do: 20, else: 1500

    sizes =
      for _ <- 1..count, range <- [-30..127, -4..7], do: :rand.uniform() * 2 ** Enum.random(range)

    # The floats that lie nearest to a multiple of a quarter turn.
    hard = [1.5707964, 3.1415927, 252.89821, 16_367_173 * 2.0 ** 72, 1.0, 0.5, 88.7, 89.4]
    array(Enum.map(sizes, &(&1 * Enum.random([-1, 1]))) ++ hard, :f32, queue)
  end

  defp exact(fun, arguments) do
    apply(fun, arguments)
  rescue
    ArithmeticError -> nil
  end

  # Of results that are normal floats.
  defp assert_ulps(name, rows, got, fun, most) do
    checked =
      for {arguments, value} <- Enum.zip(rows, got),
          wanted = exact(fun, arguments),
          abs(wanted) > 1.2e-38 and abs(wanted) < 3.4e38 do
        ulp = 2 ** (floor(:math.log2(abs(wanted))) - 23)

        assert is_float(value) and abs(value - wanted) <= most * ulp,
               inspect({name, arguments, value, wanted})
      end

    assert length(checked) > div(length(rows), 20)
  end

  in_each_style do
    test "each is accurate over all floats", %{queue: queue, style: style} do
      x = samples(queue)
      rows = Enum.map(list(x), &[&1])

      for {{name, fun}, got} <- Enum.zip(references(), list(all(x))) do
        most = if style == :groups, do: 16, else: if(name == :erfc, do: 6, else: 4)
        assert_ulps(name, rows, got, fun, most)
      end
    end

    test "and so are those of two", %{queue: queue, style: style} do
      {x, most} = {samples(queue), if(style == :runs, do: 4, else: 16)}
      y = Array.reverse(x)
      rows = columns([list(x), list(y)])
      assert_ulps(:pow, rows, list(Array.pow(x, y)), &:math.pow/2, most)
      assert_ulps(:atan2, rows, list(Array.atan2(x, y)), &:math.atan2/2, most)
      assert_ulps(:remainder, rows, list(Array.remainder(x, y)), &:math.fmod/2, 0)
      assert list(Array.pow(x, 2)) == list(Array.multiply(x, x))
    end
  end

  describe "on a CPU," do
    setup do: %{queue: styled_queue(:runs)}

    test "a result that a float holds is exact", %{queue: queue} do
      pairs = for x <- -12..12, y <- 0..6, do: [x, y]
      [x, y] = for part <- columns(pairs), do: array(part, :f32, queue)
      assert list(Array.pow(x, y)) == for([x, y] <- pairs, do: x ** y)
      assert list(Array.cbrt(Array.pow(x, 3))) == list(x)

      assert list(Array.log10(array(Enum.map(0..10, &(10 ** &1)), :f32, queue))) ==
               Enum.to_list(0..10)

      powers = array(Enum.map(-126..127, &(2 ** &1)), :f32, queue)
      assert list(Array.log2(powers)) == Enum.to_list(-126..127)
    end

    test "zeros, infinities and NaN give what C says", %{queue: queue} do
      x = array([-0.0, :infinity, :neg_infinity, :nan, -1], :f32, queue)
      {up, down, turn} = {:infinity, :neg_infinity, :math.pi() / 2}
      got = Map.new(Enum.zip(Keyword.keys(references()), list(all(x))))

      for {name, wanted} <- [
            log2: [down, up, :nan, :nan, :nan],
            log1p: [0, up, :nan, :nan, down],
            expm1: [0, up, -1, :nan, :math.exp(-1) - 1],
            cbrt: [0, up, down, :nan, -1],
            sin: [0, :nan, :nan, :nan, :math.sin(-1)],
            acos: [turn, :nan, :nan, :nan, 2 * turn],
            atan: [0, turn, -turn, :nan, -turn / 2],
            sinh: [0, up, down, :nan, :math.sinh(-1)],
            cosh: [1, up, up, :nan, :math.cosh(1)],
            asinh: [0, up, down, :nan, :math.asinh(-1)],
            acosh: [:nan, up, :nan, :nan, :nan],
            atanh: [0, :nan, :nan, :nan, down],
            erfc: [1, 0, 2, :nan, :math.erfc(-1)]
          ],
          do: assert_close(got[name], wanted)

      cases = [
        [:nan, 0, 1],
        [1, :nan, 1],
        [-1, up, 1],
        [-1, :nan, :nan],
        [-2, 0.5, :nan],
        [-0.0, -3, down],
        [0, -0.5, up],
        [down, 3, down],
        [down, 0.5, up],
        [0.5, up, 0],
        [0.5, down, up],
        [-2, 1.0e10, up]
      ]

      [x, y, wanted] = columns(cases)
      assert list(Array.pow(array(x, :f32, queue), array(y, :f32, queue))) == wanted
    end
  end
end
