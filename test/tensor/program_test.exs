defmodule Tensor.ProgramTest do
  use Support.TensorCase
  use OpenCL.Kernels

  @moduletag :oclgrind
  @scalar [{{:s, 32}, {}}]
  @flag [{{:u, 8}, {}}]
  @pair [{{:s, 32}, {2}}]

  defp program(steps, results), do: %{steps: steps, results: results}

  # It sends the tensor itself, which is read only after the run.
  defp hook(label, name, outputs) do
    {{:hook, fn [tensor], to -> send(to, {label, tensor}) end, 1}, [name, name], outputs}
  end

  defp hooked do
    receive do
      {label, %{place: _} = tensor} -> [{label, elements(tensor)} | hooked()]
    after
      0 -> []
    end
  end

  describe "a branch" do
    test "runs only the steps of its side, and once those that both need", %{queue: queue} do
      steps = [
        hook(:both, {0, 2}, @pair),
        {:negate, [{1, 1}], @pair},
        hook(:yes, {2, 1}, @pair),
        {{:take, 0}, [{1, 1}, {0, 3}], @pair},
        hook(:no, {4, 1}, @pair),
        {{:branch}, [{0, 1}, {3, 1}, {5, 1}], @pair},
        hook(:after, {6, 1}, @pair)
      ]

      call = &run(queue, program(steps, [{7, 1}]), [s32(&1), s32([3, 4]), s32(&2)], self())
      assert call.(2, [9, 9]) == [[-3, -4]]
      assert hooked() == [both: [3, 4], yes: [-3, -4], after: [-3, -4]]
      assert call.(0, [1, 0]) == [[4, 3]]
      assert hooked() == [both: [3, 4], no: [4, 3], after: [4, 3]]
      assert_fails(fn -> call.(0, [9, 9]) end, :index_out_of_range, "index 9")
    end

    test "guards a step that another needs too, and calls their hook once in each round", %{
      queue: queue
    } do
      # The state is a counter, a table, and the sum of two branches that each read it while they may.
      guarded = &{{:branch}, [{&1, 1}, {3, 1}, {0, 1}], @scalar}

      body = [
        {:less, [{0, 1}, {0, 4}], @flag},
        {{:take, 0}, [{0, 2}, {0, 1}], @scalar},
        hook(:read, {2, 1}, @scalar),
        guarded.(1),
        {:less, [{4, 1}, {0, 4}], @flag},
        guarded.(5),
        {:add, [{6, 1}, {0, 3}], @scalar},
        constant(s32(1)),
        {:add, [{0, 1}, {8, 1}], @scalar}
      ]

      condition = program([constant(s32(4)), {:less, [{0, 1}, {1, 1}], @flag}], [{2, 1}])
      loop = {:while, condition, program(body, [{9, 1}, {0, 2}, {7, 1}, {0, 4}])}
      step = {loop, Enum.map(1..4, &{0, &1}), @scalar ++ @pair ++ @scalar ++ @scalar}

      assert run(
               queue,
               program([step], [{1, 3}]),
               [s32(0), s32([-10, 20]), s32(0), s32(2)],
               self()
             ) == [-10 + 1 + 2 + 3]

      assert hooked() == [read: -10, read: 20]
    end

    test "in a chain of forty is traced once, though both sides use the one before", %{
      queue: queue
    } do
      for size <- [2, 5000], vector = [{{:s, 32}, {size}}] do
        steps =
          Enum.flat_map(0..39, fn link ->
            before = if link == 0, do: {0, 2}, else: {3 * link, 1}

            [
              {:add, [before, {0, 1}], vector},
              {:negate, [before], vector},
              {{:branch}, [{0, 1}, {3 * link + 1, 1}, {3 * link + 2, 1}], vector}
            ]
          end)

        if size == 2 or not simulated?() do
          for {condition, expected} <- [{2, 85}, {0, 5}] do
            assert run(queue, program(steps, [{120, 1}]), [
                     s32(condition),
                     s32(List.duplicate(5, size))
                   ]) ==
                     [List.duplicate(expected, size)]
          end
        end
      end
    end
  end

  describe "a loop" do
    # The state is a counter, its limit, and a pair that swaps with another.
    defp swapping(more) do
      condition = program([{:less, [{0, 1}, {0, 2}], @flag}], [{1, 1}])

      steps = [
        constant(s32(1)),
        {:add, [{0, 1}, {1, 1}], @scalar},
        {:add, [{0, 3}, {0, 1}], @pair} | more
      ]

      {:while, condition, program(steps, [{2, 1}, {0, 2}, {0, 4}, {length(steps), 1}])}
    end

    defp swapped(rounds) do
      Enum.reduce(0..(rounds - 1)//1, [[1, 2], [10, 20]], fn i, [a, b] ->
        [b, Enum.map(a, &(&1 + i))]
      end)
    end

    test "gives the same whether its rounds are known, few, many or none", %{queue: queue} do
      for rounds <- [0, 5, 301], limit <- [{2, 1}, {0, 3}] do
        loop =
          {swapping([]), [{1, 1}, limit, {0, 1}, {0, 2}], @scalar ++ @scalar ++ @pair ++ @pair}

        program =
          program([constant(s32(0)), constant(s32(rounds)), loop], [{3, 1}, {3, 3}, {3, 4}])

        assert run(queue, program, [s32([1, 2]), s32([10, 20]), s32(rounds)]) == [
                 rounds | swapped(rounds)
               ]
      end
    end

    test "calls its hooks in each round, though nothing uses what it changes", %{queue: queue} do
      loop =
        {swapping([hook(:round, {3, 1}, @pair)]), Enum.map(1..4, &{0, &1}),
         @scalar ++ @scalar ++ @pair ++ @pair}

      assert run(
               queue,
               program([loop], [{1, 2}]),
               [s32(0), s32(3), s32([1, 2]), s32([10, 20])],
               self()
             ) == [3]

      assert hooked() == [round: [1, 2], round: [11, 21], round: [3, 4]]
    end

    test "that hashes with a table of shifts is one launch", %{queue: queue} do
      words = [{{:u, 32}, {2}}]
      table = tensor([13, 15, 26, 6], {:u, 8})
      condition = program([constant(s32(4)), {:less, [{0, 1}, {1, 1}], @flag}], [{2, 1}])

      body = [
        {{:slice, [1], [1]}, [{0, 2}, {0, 1}], [{{:u, 8}, {1}}]},
        {:add, [{0, 3}, {0, 4}], words},
        {:left_shift, [{0, 4}, {1, 1}], words},
        {:bitwise_xor, [{2, 1}, {3, 1}], words},
        constant(s32(1)),
        {:add, [{0, 1}, {5, 1}], @scalar}
      ]

      steps = [
        constant(s32(0)),
        constant(table),
        {{:while, condition, program(body, [{6, 1}, {0, 2}, {2, 1}, {4, 1}])},
         [{1, 1}, {2, 1}, {0, 1}, {0, 2}], @scalar ++ [{{:u, 8}, {4}}] ++ words ++ words},
        {{:concatenate, 0}, [{3, 3}, {3, 4}], [{{:u, 32}, {4}}]}
      ]

      mix = fn shift, {a, b} ->
        {rem(a + b, 2 ** 32), rem(Bitwise.bxor(a + b, b * 2 ** shift), 2 ** 32)}
      end

      {as, bs} =
        Enum.unzip(for pair <- [{1, 3}, {2, 4}], do: Enum.reduce([13, 15, 26, 6], pair, mix))

      given = [tensor([1, 2], {:u, 32}), tensor([3, 4], {:u, 32})]
      assert run(queue, program(steps, [{4, 1}]), given) == [as ++ bs]

      assert %{plan: %{segments: [{:native, _, _, [_, _], [_]}]}} =
               :opencl_tensor.compile(program(steps, [{4, 1}]), words ++ words, place(queue))
    end
  end

  describe "a fold" do
    defp fold(queue, over, steps, shape) do
      step =
        {{:fold, over, program(steps, [{length(steps), 1}])}, [{0, 1}, {0, 2}],
         [{{:s, 32}, shape}]}

      hd(run(queue, program([step], [{1, 1}]), [s32([[1, 2, 3], [4, 5, 6]]), s32(7)]))
    end

    @digits [
      constant(s32(10)),
      {:multiply, [{0, 2}, {1, 1}], @scalar},
      {:add, [{2, 1}, {0, 1}], @scalar}
    ]

    test "takes its elements in order, and its first total once", %{queue: queue} do
      assert fold(queue, {:axes, [1]}, @digits, {2}) == [7123, 7456]
      assert fold(queue, {:axes, [0, 1]}, @digits, {}) == 7_123_456
      assert fold(queue, {:axes, [0]}, [{:add, [{0, 2}, {0, 1}], @scalar}], {3}) == [12, 14, 16]
      assert fold(queue, {:axes, [0]}, [{:add, [{0, 2}, {0, 2}], @scalar}], {3}) == [28, 28, 28]
    end

    test "pads its windows with that total", %{queue: queue} do
      options = %{strides: [1, 2], dilations: 1, padding: [{0, 0}, {1, 0}]}
      assert fold(queue, {:windows, {1, 2}, options}, @digits, {2, 2}) == [[771, 723], [774, 756]]
    end

    test "may do more than arithmetic", %{queue: queue} do
      steps = [
        constant(s32([0, 9, 8, 7, 6, 5, 4])),
        {{:take, 0}, [{1, 1}, {0, 1}], @scalar},
        {:subtract, [{2, 1}, {0, 2}], @scalar}
      ]

      assert fold(queue, {:axes, [1]}, steps, {2}) == [1, -2]
    end
  end

  test "a host function's results go on in the graph, and must be as it said", %{queue: queue} do
    steps = [
      {:negate, [{0, 1}], @pair},
      {{:host, fn [given], result -> [given, result.(elements(given))] end}, [{1, 1}],
       @pair ++ @scalar},
      {:multiply, [{2, 1}, {2, 2}], @pair}
    ]

    call = &run(queue, program(steps, [{3, 1}]), [s32([1, 2])], &1)
    assert call.(&s32(Enum.sum(&1))) == [[3, 6]]
    assert_fails(fn -> call.(&s32/1) end, :invalid_argument, ["s32 and shape {}", "shape {2}"])
  end

  defkernel shift(i, by, x, y) do
    y[i] = y[i] + x[i + by]
  end

  describe "a kernel" do
    defp shifting(count, options) do
      {:arrays, &OpenCL.Kernels.Launch.traced_for(count, shift(), &1, options)}
    end

    test "writes a copy, so that its tensors and other calls are as they were", %{queue: queue} do
      vector = [{{:s, 32}, {3}}]
      step = &{shifting(2, []), [{0, 1}, {0, 2}, &1], @scalar ++ vector ++ vector}

      program =
        program([step.({0, 2}), step.({0, 2}), step.({1, 3})], [{0, 2}, {1, 3}, {2, 3}, {3, 3}])

      assert run(queue, program, [s32(1), s32([1, 2, 3])]) == [
               [1, 2, 3],
               [3, 5, 3],
               [3, 5, 3],
               [5, 8, 3]
             ]
    end

    test "that is checked reports its index at the end of the run", %{queue: queue} do
      step = {shifting(2, checked: true), [{0, 1}, {0, 2}, {0, 2}], @scalar ++ @pair ++ @pair}
      call = fn -> run(queue, program([step], [{1, 3}]), [s32(1), s32([1, 2])]) end
      assert_refused(call, ["index 2", "{2}"], :index_out_of_range)
    end

    test "that maps tells its result's type and shape without running" do
      fun = &[Array.map(&1, kernel(fn a, b -> a / b end))]

      assert :opencl_tensor.outputs(fun, [{{:s, 8}, {2, 1}}, {{:u, 4}, {3}}]) == [
               {{:f, 32}, {2, 3}}
             ]

      assert :opencl_tensor.outputs(fun, [{{:f, 64}, {2}}, {{:s, 32}, {}}]) == [{{:f, 64}, {2}}]
    end
  end
end
