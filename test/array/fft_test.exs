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

    test "a length of several passes, in rows and in columns", %{queue: queue} do
      for length <- if(simulated?(), do: [4608], else: [8192, 15_120, 2 ** 19]) do
        # Impulses give a sum of a few tones, which can be checked everywhere.
        impulses = for _ <- 1..4, into: %{}, do: {Enum.random(0..(length - 1)), Enum.random(1..9)}
        values = for n <- 0..(length - 1), do: Map.get(impulses, n, 0)

        spectrum =
          for k <- 0..(length - 1) do
            angle = &(-2 * :math.pi() * rem(k * &1, length) / length)
            part = fn wave -> Enum.sum(for {n, size} <- impulses, do: size * wave.(angle.(n))) end
            {part.(&:math.cos/1), part.(&:math.sin/1)}
          end

        x = Array.broadcast(array(values, :c64, queue), {2, length})
        assert_near(Array.slice(Array.fft(x), [1]), spectrum)
        of_columns = Array.fft(Array.transpose(x), axis: 0)
        assert_near(Array.slice(of_columns, [:all, 1]), spectrum)

        assert_near(
          Array.slice(Array.ifft(of_columns, axis: 0), [:all, 0]),
          Enum.map(values, &{&1, 0})
        )
      end
    end

    test "many rows, and many columns", %{queue: queue} do
      rows = for _ <- 1..35, do: signal(40)
      x = array(rows, :c64, queue)
      assert_near(Array.fft(x), Enum.map(rows, &dft/1))
      assert_near(Array.fft(x, axis: 0), columns(Enum.map(columns(rows), &dft/1)))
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

  test "its tables serve a flow, a recording and a loop", %{queue: queue} do
    values = signal(8)
    {x, y} = {array(values, :c64, queue), Array.zeros(8, :c64, queue: queue)}
    OpenCL.Flow.replay!(OpenCL.Flow.record!(queue, fn -> Array.fft(x, into: y) end))
    assert_near(y, dft(values))

    flow = OpenCL.Flow.new!([queue, OpenCL.Queue.new!(OpenCL.Context.new!(queue.device))])

    for place <- 0..1,
        do: assert_near(Array.fft(array(values, :c64, OpenCL.Flow.on(flow, place))), dft(values))

    {_, twice} =
      Array.while({0, x}, &Array.less(elem(&1, 0), 2), fn {n, z} ->
        {Array.add(n, 1), Array.fft(z)}
      end)

    assert_near(twice, dft(dft(values)))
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
    assert_refused(fn -> Array.fft(x, into: x) end, [":into is :f32", ":c64"])
  end
end
