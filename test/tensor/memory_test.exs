defmodule Tensor.MemoryTest do
  use Support.TensorCase

  alias :opencl_tensor, as: Tensor

  @pair {{:s, 32}, {2}}

  test "arrays and tensors share their memory, and each can be released alone", %{queue: queue} do
    array = array([[1, 2], [3, 4]], :s32, queue)

    [whole, column] =
      for part <- [array, Array.slice(array, [:all, 1])], do: Tensor.from_array(part, false)

    flat = Tensor.apply(:reshape, [whole], {{:s, 32}, {4}}, place(queue))
    Array.negate(Tensor.to_array(flat), into: Tensor.to_array(flat))
    assert {list(array), elements(column)} == {[[-1, -2], [-3, -4]], [-2, -4]}
    assert operate(queue, :abs, [column], {:s, 32}) == [2, 4]

    assert {Tensor.release(whole), Tensor.release(whole)} == {:ok, :already_deallocated}
    assert_fails(fn -> elements(whole) end, :released, "released")
    OpenCL.release!(array)
    assert {elements(flat), elements(column)} == {[-1, -2, -3, -4], [-2, -4]}
  end

  test "memory that is shared counts once, until its last handle goes" do
    held = &:opencl_nif.memory_stats/0

    assert [1, 1, 0] ==
             VM.run(fn ->
               before = held.().held
               array = OpenCL.Array.zeros(2 ** 20, :u8)
               tensor = :opencl_tensor.from_array(array, false)

               for step <- [
                     fn -> :ok end,
                     fn -> OpenCL.release!(array) end,
                     fn -> :opencl_tensor.release(tensor) end
                   ],
                   do: step.() && div(held.().held - before, 2 ** 20)
             end)
  end

  test "a copy is apart from its source, and a transfer releases that", %{queue: queue} do
    source = Tensor.transfer(s32([1, 2]), place(queue))
    copy = Tensor.copy(source, place(queue))
    Array.negate(Tensor.to_array(copy), into: Tensor.to_array(copy))
    assert Tensor.transfer(source, place(queue)) == source
    moved = Tensor.transfer(source, place(new_queue()))
    assert {elements(moved), Tensor.release(source)} == {[1, 2], :already_deallocated}
    assert elements(Tensor.apply(:subtract, [moved, copy], @pair, place(nil))) == [2, 4]
  end

  test "an operation runs where its largest tensor is", %{queue: queue} do
    [small, large] = [
      Tensor.transfer(s32([1]), place(nil)),
      Tensor.transfer(s32([1, 2]), place(queue))
    ]

    assert Tensor.apply(:add, [small, large], @pair, place(nil)).place == large.place
    assert Tensor.apply(:add, [s32(1), s32([1, 2])], @pair, large.place).place == large.place
  end

  test "results that are inputs, constants or each other outlive each other", %{queue: queue} do
    program = %{
      steps: [constant(s32([5, 6])), {:negate, [{0, 1}], [@pair]}],
      results: [{0, 1}, {1, 1}, {2, 1}, {2, 1}]
    }

    {compiled, x} =
      {Tensor.compile(program, [@pair], place(queue)), Tensor.transfer(s32([1, 2]), place(queue))}

    for _ <- 1..2 do
      [same, fixed, first, second] = Tensor.run(compiled, [x], nil, place(queue))
      assert {elements(same), elements(fixed)} == {[1, 2], [5, 6]}
      Array.negate(Tensor.to_array(fixed), into: Tensor.to_array(fixed))
      Enum.each([same, fixed, first], &Tensor.release/1)
      assert {elements(x), elements(second)} == {[1, 2], [-1, -2]}
    end
  end

  test "a tensor whose fields do not fit its data is refused", %{queue: queue} do
    x = Tensor.transfer(s32([1, 2]), place(queue))
    compiled = Tensor.compile(%{steps: [], results: [{0, 1}]}, [@pair], place(queue))

    for forged <- [
          %{x | shape: {9}},
          %{x | type: {:s, 64}},
          %{x | data: <<1>>},
          %{x | type: {:s, 3}},
          %{x | data: nil},
          :x
        ],
        way <- [
          &Tensor.apply(:negate, [&1], @pair, place(queue)),
          &Tensor.run(compiled, [&1], nil, place(queue)),
          &Tensor.to_array/1
        ],
        do: assert_fails(fn -> way.(forged) end, :invalid_argument, "tensor")

    assert_fails(
      fn -> Tensor.run(compiled, [s32([1])], nil, place(queue)) end,
      :invalid_argument,
      "shape {1}"
    )

    assert_fails(
      fn -> Tensor.apply(:negate, [x], {{:s, 32}, {9}}, place(queue)) end,
      :invalid_argument,
      "{9}"
    )

    assert_fails(fn -> Tensor.to_array(tensor([1], {:u, 4})) end, :invalid_argument, "no type u4")
    assert_fails(fn -> place("nothing") end, :invalid_argument, "nothing")
  end

  test "a key is computed once for a place, however many ask", %{queue: queue} do
    test = self()

    ask =
      &Tensor.cached(:key, &1, fn -> send(test, :computed) && Process.sleep(50) && make_ref() end)

    assert [_] =
             1..20
             |> Task.async_stream(fn _ -> ask.(place(queue)) end, max_concurrency: 20)
             |> Enum.uniq()

    assert_received :computed
    refute_received :computed
    assert ask.(place(queue, true)) != ask.(place(queue))
  end

  test "a long run of calls, each on the results of the last, keeps its memory flat" do
    {total, peak} =
      VM.run(fn ->
        {place, vector} = {:opencl_tensor.place(nil, false), {{:s, 32}, {2 ** 20}}}

        steps = [
          constant(s32(1)),
          {:add, [{0, 1}, {1, 1}], [vector]},
          {{:reverse, [0]}, [{2, 1}], [vector]}
        ]

        compiled = :opencl_tensor.compile(%{steps: steps, results: [{3, 1}]}, [vector], place)
        first = [:opencl_tensor.apply({:iota, :none}, [], vector, place)]

        [last] =
          Enum.reduce(1..500, first, fn _, state ->
            :opencl_tensor.run(compiled, state, nil, place)
          end)

        {:opencl_tensor.to_binary(last, 1), :opencl_nif.memory_stats().peak}
      end)

    # It allocates 2 GiB in all.
    assert {total, peak < 400 * 2 ** 20} == {<<500::32-native>>, true}
  end
end
