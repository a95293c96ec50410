defmodule Graph.FusionTest do
  use Support.ArrayCase

  defp softmax(x) do
    powers = Array.exp(Array.subtract(x, Array.max(x, axis: -1, keep_axes: true)))
    Array.divide(powers, Array.sum(powers, axis: -1, keep_axes: true))
  end

  defp layer_norm(x, gain) do
    rows = [axis: -1, keep_axes: true]
    scale = Array.rsqrt(Array.add(Array.variance(x, rows), 1.0e-5))
    x |> Array.subtract(Array.mean(x, rows)) |> Array.multiply(scale) |> Array.multiply(gain)
  end

  defp summary(fun, arguments), do: hd(String.split(Array.explain(fun, arguments), "\n"))

  # Asserts that it is one kernel, and gives its result.
  defp fused(fun, arguments) do
    assert summary(fun, arguments) == "1 kernel, 0 temporary buffers of 0 bytes"
    list(apply(Array.jit(fun), arguments))
  end

  in_each_style do
    test "a chain over views is one kernel", %{queue: queue} do
      chain = fn x ->
        padded = x |> Array.transpose() |> Array.reverse(axis: 0) |> Array.pad([{0, 0}, {1, 0}])
        Enum.reduce(1..10, Array.reshape(padded, {3, 3, 1}), &Array.add/2)
      end

      assert List.flatten(fused(chain, [array([[1, 2, 3], [4, 5, 6]], :s32, queue)])) ==
               [55, 58, 61, 55, 57, 60, 55, 56, 59]
    end

    test "a reduction computes what it reads", %{queue: queue} do
      distances = fn a, b ->
        gaps = Array.subtract(Array.reshape(a, {2, 1, 2}), b)
        Array.sum(Array.multiply(gaps, gaps), axis: 2)
      end

      points = array([[0, 0], [3, 4]], :f32, queue)
      assert fused(distances, [points, points]) == [[0, 25], [25, 0]]
    end

    test "softmax and layer norm are one kernel each", %{queue: queue} do
      for width <- if(simulated?(), do: [300], else: [3, 1000]) do
        rows = random_rows(5, width, -20..20)
        {x, gain} = {array(rows, :f32, queue), Array.full(width, 2, :f32, queue: queue)}

        assert_close(
          fused(&softmax/1, [x]),
          for(
            row <- rows,
            total = Enum.sum(Enum.map(row, &:math.exp/1)),
            do: Enum.map(row, &(:math.exp(&1) / total))
          ),
          1.0e-5
        )

        normed =
          for row <- rows do
            mean = Enum.sum(row) / width
            deviation = :math.sqrt(Enum.sum(for n <- row, do: (n - mean) ** 2) / width + 1.0e-5)
            for n <- row, do: 2 * (n - mean) / deviation
          end

        assert_close(fused(&layer_norm/2, [x, gain]), normed, 1.0e-4)
      end
    end

    test "a row's costly elements serve its reductions and its results, in any order", %{
      queue: queue
    } do
      total = &Array.sum(&1, axis: -1, keep_axes: true)

      uses = fn x ->
        {powers, sines} = {Array.exp(x), Array.add(Array.sin(x), 2)}

        [
          Array.sum(powers, axis: -1),
          Array.subtract(x, Array.log(total.(powers))),
          Array.divide(Array.add(powers, Array.reverse(powers, axis: -1)), total.(powers)),
          Array.divide(Array.add(powers, sines), Array.add(total.(powers), total.(sines))),
          Array.greater(powers, Array.divide(total.(powers), elem(Array.shape(x), 1)))
        ]
      end

      for width <- if(simulated?(), do: [70], else: [15, 2049, 20_011]) do
        rows = random_rows(3, width, -3..3)

        expected =
          for row <- rows do
            {powers, sines} = {Enum.map(row, &:math.exp/1), Enum.map(row, &(:math.sin(&1) + 2))}
            sum = Enum.sum(powers)

            [
              sum,
              Enum.map(row, &(&1 - :math.log(sum))),
              Enum.zip_with(powers, Enum.reverse(powers), &((&1 + &2) / sum)),
              Enum.zip_with(powers, sines, &((&1 + &2) / (sum + Enum.sum(sines)))),
              Enum.map(powers, &if(&1 > sum / width, do: 1, else: 0))
            ]
          end

        # One at a time, so that nothing is stored for another's sake.
        for {values, index} <- Enum.with_index(columns(expected)) do
          traced = Array.jit(&Enum.at(uses.(&1), index))
          assert_close(list(traced.(array(rows, :f32, queue))), values, 2.0e-5)
        end
      end
    end

    test "a product computes what follows it", %{queue: queue} do
      dense = fn x, weights, bias ->
        x |> Array.matmul(Array.transpose(weights)) |> Array.add(bias) |> Array.maximum(0)
      end

      arrays =
        for rows <- [[[1, 2], [3, 4]], [[1, 0], [0, 1], [-1, -1]], [10, 20, 5]],
            do: array(rows, :f32, queue)

      assert fused(dense, arrays) == [[11, 22, 2], [13, 24, 0]]
    end

    test "more operands than a kernel takes are split between kernels", %{queue: queue} do
      arrays = for n <- 1..150, do: array([n, -n], :s64, queue)

      assert list(Array.jit(&Enum.reduce(&1, fn a, b -> Array.add(a, b) end)).(arrays)) == [
               11_325,
               -11_325
             ]
    end
  end

  test "dead work is dropped, and repeated work is done once" do
    x = Array.from_list([1, 2], :s32)

    wasteful = fn x ->
      Array.sort(x) && Array.add(Array.cumulative_sum(x), Array.cumulative_sum(x))
    end

    assert summary(wasteful, [x]) == summary(&Array.multiply(Array.cumulative_sum(&1), 2), [x])
    assert list(Array.jit(wasteful).(x)) == [2, 6]
  end

  test "a chain of products takes turns on two buffers" do
    x = Array.from_list([[1, 1], [0, 1]], :f32)
    power = fn x -> Enum.reduce(1..9, x, fn _, y -> Array.matmul(y, x) end) end
    assert summary(power, [x]) == "9 kernels, 1 temporary buffer of 16 bytes"
    assert list(Array.jit(power).(x)) == [[1, 10], [0, 1]]
  end

  # In reductions of the VM. Those of garbage collection grow with the machine's load, so the heap
  # is large enough to need little.
  test "the work of tracing and planning grows as the graph does" do
    Process.flag(:min_heap_size, 10_000_000)
    :erlang.garbage_collect()
    x = Array.from_list([[1, 1], [0, 1]], :s32)

    work = fn steps ->
      f =
        Array.jit(fn x ->
          Enum.reduce(1..steps, x, fn _, y ->
            y |> Array.matmul(x) |> Array.add(x) |> Array.subtract(x)
          end)
        end)

      {:reductions, before} = Process.info(self(), :reductions)
      assert list(f.(x)) == [[1, steps + 1], [0, 1]]
      elem(Process.info(self(), :reductions), 1) - before
    end

    # A graph whose kernels are not all built is planned twice.
    work.(340)
    assert work.(3400) < 12 * work.(340)
  end

  test "explain shows buffers, launches and C" do
    text = Array.explain(&softmax/1, [Array.zeros({4, 9}, :f32)])

    for part <- [
          "buffer 0: input, f32 {4, 9}",
          "buffer 1: result, f32 {4, 9}",
          "reads 0, writes 1; max, view, subtract, exp",
          "float"
        ],
        do: assert(text =~ part)

    assert_refused(fn -> Array.explain(&softmax/1, []) end, ["the arguments"])
  end

  @tag needs: :graphviz
  test "and draws a graph that Graphviz reads" do
    loop = fn x ->
      Array.while(Array.map(x, "x /* \" } */"), &Array.any/1, &Array.quotient(&1, 2))
    end

    path = Path.join(scratch(), "plan.dot")
    File.write!(path, Array.explain(loop, [Array.zeros(3, :s32)], format: :dot))
    assert {picture, 0} = System.cmd("dot", ["-Tsvg", path], stderr_to_stdout: true)
    for word <- ["while", "quotient", "s32 {3}"], do: assert(picture =~ word)
  end

  test "a GPU's convolution gathers its windows inside the product" do
    queue = styled_queue(:groups)

    arguments =
      for shape <- [{2, 4, 20, 20}, {8, 4, 3, 3}], do: Array.zeros(shape, :f32, queue: queue)

    assert Array.explain(&Array.conv/2, arguments) =~ "1 kernel, 0 temporary"
  end
end
