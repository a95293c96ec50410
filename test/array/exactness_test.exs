defmodule Array.ExactnessTest do
  @moduledoc "Results that C's own conversions would get wrong, in every front end."
  use Support.ArrayCase
  use OpenCL.Kernels

  import Bitwise

  @moduletag :oclgrind
  @stamp 1_700_000_000
  @comparisons ~w(less less_equal equal not_equal greater greater_equal)a

  @edges %{
    {:s, 32} => [-(2 ** 31), -1, 0, 2 ** 24, 2 ** 24 + 1, 2 ** 31 - 1],
    {:u, 32} => [0, 1, 2 ** 24 + 1, 2 ** 31, 2 ** 32 - 1],
    {:s, 64} => [-(2 ** 63), -(2 ** 53) - 1, -1, 0, @stamp + 1, 2 ** 53 + 1, 2 ** 63 - 1],
    {:u, 64} => [0, 5, 2 ** 53 + 1, 2 ** 63, 2 ** 64 - 1],
    {:f, 32} => [:neg_infinity, -(2 ** 63), -1, -0.5, 0, 2 ** 24, @stamp, 2 ** 63, 2 ** 64, :nan],
    {:f, 64} => [-(2 ** 53), -0.5, @stamp + 0.5, 2 ** 53, 2 ** 63, 2 ** 64, :infinity, :nan]
  }

  # All six comparisons, as the bits of one number.
  defp bits(a, b) do
    {below, same, above} = {Reference.less?(a, b), Reference.equal?(a, b), Reference.less?(b, a)}
    flags = [below, below or same, same, not same, above, above or same]
    Integer.undigits(Enum.map(flags, &if(&1, do: 1, else: 0)), 2)
  end

  defp array_bits(a, b) do
    @comparisons
    |> Enum.map(&apply(Array, &1, [a, b]))
    |> Enum.reduce(&Array.add(&1, Array.add(&2, &2)))
  end

  defkernel kernel_bits(a, b) do
    if(a < b, do: 32, else: 0) + if(a <= b, do: 16, else: 0) + if(a == b, do: 8, else: 0) +
      if(a != b, do: 4, else: 0) + if(a > b, do: 2, else: 0) + if(a >= b, do: 1, else: 0)
  end

  defp edges(type), do: Enum.map(@edges[type], &Reference.fit(&1, type))

  defp compare_all(pairs) do
    for {first, second} <- pairs do
      a = Array.from_list(Enum.map(edges(first), &[&1]), first)
      b = Array.from_list(edges(second), second)
      expected = for x <- edges(first), do: for(y <- edges(second), do: bits(x, y))
      assert list(Array.jit(&array_bits/2).(a, b)) == expected
      assert list(Array.map([a, b], kernel_bits())) == expected
    end
  end

  describe "comparisons are exact" do
    test "between signed, unsigned and float elements" do
      compare_all([
        {{:u, 64}, {:s, 64}},
        {{:s, 32}, {:u, 32}},
        {{:s, 64}, {:f, 32}},
        {{:f, 32}, {:u, 64}},
        {{:s, 32}, {:f, 32}}
      ])
    end

    @tag needs: :f64
    test "beside doubles", do: compare_all([{{:s, 64}, {:f, 64}}, {{:f, 64}, {:u, 64}}])

    test "beside numbers that the elements' type does not hold" do
      numbers = [-1, -0.5, @stamp + 0.5, 2 ** 63, 2 ** 64 + 0.0, 1.0e300, :neg_infinity, :nan]

      for type <- [{:s, 64}, {:u, 64}], number <- numbers do
        x = Array.from_list(edges(type), type)
        expected = for y <- edges(type), do: bits(y, number)
        assert {number, list(Array.jit(&array_bits/2).(x, number))} == {number, expected}
      end

      stamps = Array.from_list([@stamp + 1, @stamp], :s64)
      assert list(Array.greater(stamps, @stamp + 0.5)) == [1, 0]
      assert list(Array.greater(@stamp + 0.5, stamps)) == [0, 1]
      assert list(Array.less(Array.from_list([2 ** 24], :f32), 2 ** 24 + 1)) == [1]
    end

    test "beside a kernel's literals and numbers" do
      {stamps, limit} = {Array.from_list([@stamp + 1, @stamp], :s64), @stamp + 0.5}
      assert list(Array.map(Array.from_list([5], :u64), kernel(&(&1 > -1)))) == [1]
      assert list(Array.map(stamps, kernel(&(&1 > 1_700_000_000.5)))) == [1, 0]
      assert list(Array.map(stamps, kernel(&(&1 > limit)))) == [1, 0]

      assert list(Array.map(Array.from_list([2 ** 64 - 1], :u64), kernel(&max(&1, -1)))) == [
               2 ** 64 - 1
             ]
    end

    test "beside the numbers of a replay", %{queue: queue} do
      stamps = array([@stamp + 1, @stamp], :s64, queue)
      recording = OpenCL.Flow.record!(queue, [t: 0.5], &Array.greater(stamps, &1.t))
      OpenCL.Flow.replay!(recording, t: @stamp + 0.5)
      assert list(recording.result) == [1, 0]
    end

    test "but a bare float is rounded as float elements were" do
      assert both(&Array.equal/2, [Array.from_list([0.1, 0.2], :f32), 0.1]) == [1, 0]
    end
  end

  test "a comment, a string or a name changes no result" do
    x = Array.from_list([0.1], :f32)

    for code <- [
          "x == 0.1 /* not a double */",
          "x == 0.1 // return a double",
          "/* return; barrier( # */ x == 0.1; // the end",
          "sizeof(\"double return\") > 0 && x == 0.1"
        ],
        do: assert({code, list(Array.map(x, code, type: :u8))} == {code, [1]})

    assert list(Array.map([doubled: x, returned: 0], "doubled == 0.1 + returned", type: :u8)) == [
             1
           ]

    out = Array.zeros(3, :s32)
    OpenCL.parallel_for(3, "out[i] = i; // no barrier(CLK_LOCAL_MEM_FENCE) needed", out: out)
    assert list(out) == [0, 1, 2]
  end

  test "a reduction keeps the sign and the range of what its body gives" do
    x = Array.from_list([200, 10, 3], :u8)
    assert OpenCL.parallel_reduce(2, "x[i + 1] - x[i]", x: x) == -197
    assert OpenCL.parallel_reduce(2, "x[i + 1] - x[i]", [x: x], operator: :min) == -190
    assert OpenCL.parallel_reduce(3, "x[i] * x[i]", [x: x], operator: :max) == 40_000
    assert OpenCL.parallel_reduce(3, "if (i == 0) return -1; return x[i] * 0.5;", x: x) == 5.5
    assert Array.map_reduce(x, "-x", :sum) == -213
    assert Array.map_reduce(x, "(ulong) x << 56", :max) == 200 <<< 56
    assert Array.map_reduce(x, kernel(&(&1 - 100)), :min) == -97
  end

  test "the greater of NaN and a number is NaN in every front end" do
    {a, b} = {Array.from_list([:nan, 1, 3], :f32), Array.from_list([2, :nan, 4], :f32)}
    assert both(&Array.maximum/2, [a, b]) == [:nan, :nan, 4]
    assert list(Array.map([a, b], kernel(&max(&1, &2)))) == [:nan, :nan, 4]
    assert list(Array.map([a, b], kernel(&min(&1, &2)))) == [:nan, :nan, 3]
  end

  test "zeros keep their signs, though they compare as equal" do
    signs = fn x -> Array.divide(1, x) end
    x = Array.from_list([-1], :f32)
    minus = list(Array.multiply(x, 0)) |> hd()

    padded = fn x ->
      Array.concatenate(
        for zero <- [0.0, minus], do: signs.(Array.pad(x, [{1, -1}], value: zero))
      )
    end

    assert both(padded, [x]) == [:infinity, :neg_infinity]

    filled =
      &Array.concatenate(
        for zero <- [0.0, minus], do: signs.(Array.full(1, zero, :f32, queue: &1.queue))
      )

    assert both(filled, [x]) == [:infinity, :neg_infinity]

    assert for(zero <- [0.0, minus], do: list(Array.divide(x, zero))) == [
             [:neg_infinity],
             [:infinity]
           ]
  end

  test "zero times infinity is NaN, though the graph has the zero" do
    times = &{Array.multiply(Array.like(&1), &1), Array.multiply(Array.sum(&2, axis: 0), &1)}

    assert both(times, [Array.from_list([:infinity], :f32), Array.zeros(0, :f32)]) ==
             {[:nan], [:nan]}
  end

  # The expected values are NumPy's, where it does not overflow on the way.
  test "complex division by zero, by infinity and at extreme sizes" do
    cases = [
      {{2, 3}, {0, 0}, {:infinity, :infinity}},
      {{-2, 0}, {0, 0}, {:neg_infinity, :nan}},
      {{0, 0}, {0, 0}, {:nan, :nan}},
      {{2, 3}, {:infinity, 0}, {0, 0}},
      {{2, 3}, {1, :neg_infinity}, {0, 0}},
      {{:infinity, 1}, {2, 1}, {:infinity, :neg_infinity}},
      {{1, 1}, {:nan, 0}, {:nan, :nan}},
      {{3.0e38, 3.0e38}, {3.0e38, 3.0e38}, {1, 0}},
      {{4.0e30, 2.0e30}, {0, 2.0e30}, {1, -2}},
      {{4.0e-30, 2.0e-30}, {1.0e-30, 1.0e-30}, {3, -1}}
    ]

    [a, b, expected] = columns(Enum.map(cases, &Tuple.to_list/1))
    {a, b} = {Array.from_list(a, :c64), Array.from_list(b, :c64)}
    assert_close(both(&Array.divide/2, [a, b]), expected)
    assert_close(list(Array.map([a: a, b: b], "c64_div(a, b)")), expected)
    assert list(Array.divide(Array.from_list([{2, 3}], :c64), 0)) == [{:infinity, :infinity}]
  end

  in_each_style do
    test "integers are binned exactly, with no doubles", %{style: style} do
      queue = styled_queue(style, %{f64: false})

      for {type, low, high, bins} <- [
            {:s64, @stamp, @stamp + 3600, 60},
            {:s64, -(2 ** 63), 2 ** 63 - 1, 7},
            {:s64, 2 ** 62, 2 ** 62 + 10, 3},
            {:u64, 2 ** 63 - 5, 2 ** 64 - 1, 1000},
            {:s64, -10.5, 20.25, 9},
            # The widest range whose fractions fit one word, and the next.
            {:s64, 0, 2 ** 22 - 1, 1021},
            {:s64, 0, 2 ** 22, 1021}
          ] do
        [from, to] =
          for bound <- [low, high], do: if(is_float(bound), do: trunc(4 * bound), else: 4 * bound)

        near_edges =
          for bin <- 0..bins,
              step <- -1..1,
              do: div(from + div(bin * (to - from), bins), 4) + step

        values =
          Enum.filter(
            near_edges,
            &(&1 >= -(2 ** 63) and &1 < 2 ** if(type == :u64, do: 64, else: 63))
          )

        counts =
          for(
            n <- values,
            (4 * n) in from..to,
            do: min(div((4 * n - from) * bins, to - from), bins - 1)
          )
          |> Enum.frequencies()

        assert list(Array.histogram(array(values, type, queue), bins, range: {low, high})) ==
                 Enum.map(0..(bins - 1), &Map.get(counts, &1, 0))
      end
    end
  end
end
