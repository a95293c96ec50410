defmodule Array.FftTest do
  use Support.ArrayCase

  defp dft(values, sign \\ -1) do
    length = length(values)
    indexed = Enum.with_index(values, &{with(x when is_number(x) <- &1, do: {x, 0}), &2})

    for k <- 0..(length - 1)//1 do
      Enum.reduce(indexed, {0, 0}, fn {{re, im}, n}, {sum_re, sum_im} ->
        angle = sign * 2 * :math.pi() * rem(k * n, length) / length
        {cos, sin} = {:math.cos(angle), :math.sin(angle)}
        {sum_re + re * cos - im * sin, sum_im + re * sin + im * cos}
      end)
    end
  end

  defp signal(length), do: for(_ <- 1..length//1, do: {Enum.random(-9..9), Enum.random(-9..9)})

  defp assert_near(array, expected, tolerance \\ 2.0e-6) do
    {computed, expected} = {List.flatten(list(array)), List.flatten(expected)}
    assert length(computed) == length(expected)
    largest = Enum.max([1 | for({re, im} <- expected, do: abs(re) + abs(im))])

    for {{re, im}, {want_re, want_im}} <- Enum.zip(computed, expected),
        do: assert(abs(re - want_re) + abs(im - want_im) <= tolerance * largest)
  end

  in_each_style do
    test "every length agrees with a direct DFT, in both directions", %{queue: queue} do
      long = if simulated?(), do: [], else: [97, 210, 256, 343, 509, 512, 1000]

      for length <- Enum.to_list(1..16) ++ long do
        values = signal(length)
        x = array(values, :c64, queue)
        assert_near(Array.fft(x), dft(values))
        assert_near(Array.ifft(x), for({a, b} <- dft(values, 1), do: {a / length, b / length}))
        assert list(x) == for({re, im} <- values, do: {re / 1, im / 1})
      end
    end

    test "any axis is transformed, and the others are batches", %{queue: queue} do
      planes = for _ <- 1..3, do: for(_ <- 1..11, do: signal(12))
      x = array(planes, :c64, queue)
      assert_near(Array.fft(x), for(rows <- planes, do: Enum.map(rows, &dft/1)))

      assert_near(
        Array.fft(x, axis: 1),
        for(rows <- planes, do: rows |> columns() |> Enum.map(&dft/1) |> columns())
      )

      assert_near(Array.ifft(Array.fft(x, axis: 0), axis: 0), planes)
    end
  end

  @tag needs: :f64
  test "doubles keep their precision", %{queue: queue} do
    for length <- [64, 101] do
      values = random_list(length, -9..9)
      spectrum = Array.fft(array(values, :f64, queue))
      assert Array.type(spectrum) == {:c, 128}
      assert_near(spectrum, dft(values), 1.0e-13)
    end
  end

  test "real numbers, slices, lengths and into", %{queue: queue} do
    x = array([1, 2, 3, 4, 5, 6, 7, 8], :s32, queue)
    assert_near(Array.fft(Array.slice(x, 1..7//2)), dft([2, 4, 6, 8]))
    assert_near(Array.fft(x, length: 4), dft([1, 2, 3, 4]))
    assert_near(Array.fft(Array.slice(x, 0..1), length: 4), dft([1, 2, 0, 0]))

    z = Array.as_type(x, :c64)
    Array.fft(z, into: z)
    assert_near(z, dft(Enum.to_list(1..8)))
    assert Array.shape(Array.fft(Array.zeros({3, 0}, :f32, queue: queue))) == {3, 0}
  end

  test "a long prime length finds its tone", %{queue: queue} do
    length = 100_003
    turns = "2.0f * (i * 777 % #{length}) / #{length}"

    tone =
      Array.map(
        Array.zeros(length, :c64, queue: queue),
        "(float2)(cospi(#{turns}), sinpi(#{turns}))"
      )

    power = Array.abs(Array.fft(tone))
    assert_in_delta Array.at(power, 777), length, 1
    assert Array.max(Array.scatter(power, array([777], :s32, queue), 0)) < 0.1
  end

  test "mistakes are named", %{queue: queue} do
    x = Array.zeros(4, :f32, queue: queue)
    assert_refused(fn -> Array.fft(x, axis: 1) end, "axis")
    assert_refused(fn -> Array.fft(x, length: -1) end, "length")
    assert_refused(fn -> Array.fft(x, into: x) end, ["into is f32", "c64"])
  end
end
