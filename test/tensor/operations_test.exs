defmodule Tensor.OperationsTest do
  use Support.TensorCase

  @moduletag :oclgrind
  @s32 {:s, 32}
  @f32 {:f, 32}

  defp matrix, do: s32([[1, 2, 3], [4, 5, 6]])

  test "making and rearranging", %{queue: queue} do
    assert operate(queue, {:iota, 1}, [], {:u, 2}, {1, 5}) == [[0, 1, 2, 3, 0]]
    assert operate(queue, :eye, [], @s32, {2, 2, 3}) == List.duplicate([[1, 0, 0], [0, 1, 0]], 2)
    assert operate(queue, {:constant, s32(7).data}, [], @s32, {2}) == [7, 7]

    assert operate(queue, {:broadcast, [0]}, [s32([1, 2])], @s32, {2, 3}) == [
             [1, 1, 1],
             [2, 2, 2]
           ]

    assert operate(queue, {:transpose, [1, 0]}, [matrix()], @s32, {3, 2}) == [
             [1, 4],
             [2, 5],
             [3, 6]
           ]

    assert operate(queue, {:reverse, [1]}, [matrix()], @s32) == [[3, 2, 1], [6, 5, 4]]

    assert operate(queue, {:pad, [{1, -1, 1}]}, [s32([1, 2]), f32(0.5)], @f32, {3}) == [
             0.5,
             1,
             0.5
           ]

    assert operate(queue, {:stack, 1}, [s32([1, 2]), f32([3, 4])], @f32, {2, 2}) == [
             [1, 3],
             [2, 4]
           ]

    assert operate(queue, {:concatenate, 0}, Enum.map(1..11, &s32([&1])), @s32, {11}) ==
             Enum.to_list(1..11)
  end

  test "the start of a slice is moved to keep it inside", %{queue: queue} do
    x = s32([0, 1, 2, 3, 4])

    for {start, first} <- [{-2, 0}, {1, 1}, {9, 2}] do
      assert operate(queue, {:slice, [3], [2]}, [x, s32(start)], @s32, {2}) == [first, first + 2]

      known = %{
        steps: [constant(s32(start)), {{:slice, [3], [1]}, [{0, 1}, {1, 1}], [{@s32, {3}}]}],
        results: [{2, 1}]
      }

      assert run(queue, known, [x]) == [Enum.to_list(first..(first + 2))]
    end

    assert operate(queue, :put_slice, [x, f32([0.5, 0.5]), tensor(2 ** 64 - 1, {:u, 64})], @f32) ==
             [0, 1, 2, 0.5, 0.5]

    assert operate(queue, :put_slice, [x, s32([5, 6, 7, 8, 9]), s32(3)], @s32) == [5, 6, 7, 8, 9]
  end

  test "indices name positions along any axes", %{queue: queue} do
    cube = %{s32(Enum.to_list(0..11)) | shape: {2, 3, 2}}
    pairs = s32([[1, 0], [0, 1], [1, 0]])

    assert operate(queue, {:gather, [0, 2]}, [cube, pairs], @s32, {3, 3}) == [
             [6, 8, 10],
             [1, 3, 5],
             [6, 8, 10]
           ]

    assert operate(queue, {:take, 1}, [matrix(), s32([2, 0])], @s32, {2, 2}) == [[3, 1], [6, 4]]

    assert operate(queue, {:take_along_axis, 1}, [matrix(), s32([[2], [0]])], @s32, {2, 1}) == [
             [3],
             [4]
           ]

    updates = [matrix(), s32([[2], [0], [2]]), f32([[10, 20], [30, 40], [50, 60.5]])]
    assert operate(queue, {:indexed_add, [1]}, updates, @f32) == [[31, 2, 63], [44, 5, 86.5]]
    assert operate(queue, {:indexed_put, [1]}, updates, @f32) == [[30, 2, 50], [40, 5, 60.5]]
  end

  test "an index out of bounds is an error, even if its flat position is inside", %{queue: queue} do
    for {operation, operands, shape, words} <- [
          {{:gather, [0, 1]}, [s32([[0, 0], [0, 3]])], {2},
           "index 3 is out of bounds for axis 1 in shape {2, 3}"},
          {{:take, 0}, [s32(-1)], {3}, "index -1 is out of bounds for axis 0"},
          {{:indexed_add, [0, 1]}, [s32([[2, 0]]), s32([1])], {2, 3},
           "index 2 is out of bounds for axis 0"}
        ],
        operands = [matrix() | operands] do
      eager = fn -> :opencl_tensor.apply(operation, operands, {@s32, shape}, place(queue)) end
      step = {operation, Enum.map(1..length(operands), &{0, &1}), [{@s32, shape}]}
      compiled = fn -> run(queue, %{steps: [step], results: [{1, 1}]}, operands) end
      for way <- [eager, compiled], do: assert_fails(way, :index_out_of_range, words)
    end
  end

  test "positions, orders and running totals", %{queue: queue} do
    x = f32([[3, 1, 3, 1], [:nan, 0, :nan, 9]])

    for {name, ties, expected} <- [
          {:max, :low, [0, 2]},
          {:max, :high, [2, 2]},
          {:min, :low, [1, 2]}
        ],
        do: assert(operate(queue, {:position, name, [1], ties}, [x], @s32, {2}) == expected)

    zeros = f32([0.0, -1, 0.0 * -1, 0.0])
    assert operate(queue, {:argsort, 0, :asc}, [zeros], @s32) == [1, 0, 2, 3]
    assert operate(queue, {:top_k, 2, :indices}, [s32([1, 7, 7, 3])], @s32, {2}) == [1, 2]
    assert operate(queue, {:top_k, 2, :values}, [s32([1, 7, 9, 3])], @s32, {2}) == [9, 7]

    assert operate(queue, {:cumulative, :sum, 1, true}, [matrix()], @s32) == [
             [6, 5, 3],
             [15, 11, 6]
           ]

    assert operate(queue, {:reduce, :all, [1]}, [x], {:u, 8}, {2}) == [1, 0]
  end

  test "a window's share goes to its last extreme, and never to padding", %{queue: queue} do
    scatter = &{:window_scatter, :max, {2}, %{strides: &1, dilations: 1, padding: [{1, 0}]}}
    x = f32([-4, -2, -2, -3])

    assert operate(queue, scatter.(1), [x, f32([1, 2, 4, 8]), s32(100)], @f32) == [
             101,
             102,
             112,
             100
           ]

    assert operate(queue, scatter.(2), [x, f32([1, 2]), s32(0)], @f32) == [1, 0, 2, 0]
  end

  test "triangular systems, which must be regular", %{queue: queue} do
    solve = &{:triangular_solve, %{lower: true, left_side: true, transform: &1}}

    assert operate(queue, solve.(:transpose), [s32([[2, 9], [1, 4]]), s32([4, 8])], @f32, {2}) ==
             [1, 2]

    singular = fn ->
      operate(queue, solve.(:none), [s32([[2, 9], [1, 0]]), s32([4, 8])], @f32, {2})
    end

    assert_fails(singular, :singular, "singular matrix")
  end

  test "what is negligible in a spectrum becomes zero", %{queue: queue} do
    assert operate(queue, {:fft, :forward, 0, 2, 0.5}, [f32([1, 0.75, 9])], {:c, 64}, {2}) == [
             {1.75, 0},
             {0, 0}
           ]
  end

  defp transposed(tensor, axes) do
    shape = Enum.map(axes, &Enum.at(tensor.shape, &1))

    Reference.new(
      tensor.type,
      shape,
      &tensor.at[for({_, i} <- Enum.sort(Enum.zip(axes, &1)), do: i)]
    )
  end

  defp product(a, b) do
    [[rows, depth], [_, columns]] = [a.shape, b.shape]

    Reference.new(@f32, [rows, columns], fn [i, j] ->
      Enum.sum(for k <- 0..(depth - 1), do: a.at[[i, k]] * b.at[[k, j]])
    end)
  end

  # Of images {batch, channels, height, width}, from the definition.
  defp convolved(x, w, options) do
    %{
      strides: [sh, sw],
      padding: [{top, bottom}, {left, right}],
      dilations: [dh, dw],
      input_dilations: [gh, gw]
    } = options

    {[batch, _, height, width], [filters, each, kh, kw]} = {x.shape, w.shape}
    batch = div(batch, options.batch_groups)

    count = fn size, gap, ends, length, dilation, stride ->
      div((size - 1) * gap + ends - (length - 1) * dilation, stride) + 1
    end

    shape = [
      batch,
      filters,
      count.(height, gh, top + bottom, kh, dh, sh),
      count.(width, gw, left + right, kw, dw, sw)
    ]

    Reference.new(@f32, shape, fn [n, f, i, j] ->
      {group, part} = {div(f * options.groups, filters), div(f * options.batch_groups, filters)}

      Enum.sum(
        for [c, a, b] <- Reference.indices([each, kh, kw]),
            {y, z} = {i * sh + a * dh - top, j * sw + b * dw - left},
            rem(y, gh) == 0 and rem(z, gw) == 0,
            do:
              Map.get(x.at, [part * batch + n, group * each + c, div(y, gh), div(z, gw)], 0) *
                w.at[[f, c, a, b]]
      )
    end)
  end

  in_each_style do
    test "products of transposed matrices and vectors, and one that is then transposed", %{
      queue: queue
    } do
      for {rows, depth, columns} <- [{1, 9, 5}, {5, 9, 1}, {7, 19, 67}],
          turned <- [false, true] do
        [a, b] = for shape <- [[rows, depth], [depth, columns]], do: random_tensor(@f32, shape)
        given = for own <- [a, b], do: tensor(if(turned, do: transposed(own, [1, 0]), else: own))
        dot = {:dot, if(turned, do: {[0], [1]}, else: {[1], [0]}), {[], []}}

        steps = [
          {dot, [{0, 1}, {0, 2}], [{@f32, {rows, columns}}]},
          {{:transpose, [1, 0]}, [{1, 1}], [{@f32, {columns, rows}}]}
        ]

        for {result, expected} <- [{1, product(a, b)}, {2, transposed(product(a, b), [1, 0])}] do
          [got] = run(queue, %{steps: Enum.take(steps, result), results: [{result, 1}]}, given)
          assert List.flatten(got) == Reference.flat(expected)
        end
      end
    end

    test "convolution is the same whichever axis is innermost", %{queue: queue} do
      plain = %{
        strides: [1, 1],
        padding: [{0, 0}, {0, 0}],
        dilations: [1, 1],
        input_dilations: [1, 1],
        groups: 1,
        batch_groups: 1
      }

      spread = %{
        strides: [2, 1],
        padding: [{2, 1}, {-1, 2}],
        dilations: [1, 2],
        input_dilations: [2, 1],
        groups: 2
      }

      for {changes, of_kernel} <- [
            {spread, [8, 2, 3, 2]},
            {%{groups: 4}, [8, 1, 2, 2]},
            {%{batch_groups: 2}, [8, 4, 2, 2]}
          ],
          axes <- [[0, 1, 2, 3], [0, 2, 3, 1], [1, 2, 3, 0]] do
        {x, w, options} =
          {random_tensor(@f32, [2, 4, 4, 5]), random_tensor(@f32, of_kernel),
           Map.merge(plain, changes)}

        order = for {_, position} <- Enum.sort(Enum.with_index(axes)), do: position

        conv =
          {:conv,
           Map.merge(options, %{input_order: order, kernel_order: order, output_order: order})}

        expected = transposed(convolved(x, w, options), axes)
        given = for own <- [x, w], do: tensor(transposed(own, axes))

        assert List.flatten(operate(queue, conv, given, @f32, List.to_tuple(expected.shape))) ==
                 Reference.flat(expected)
      end
    end
  end

  @tag oclgrind: false
  test "windows that are too large to copy at once are taken in parts", %{queue: queue} do
    # Each image is its own number everywhere, and the windows of all five take 180 MiB.
    options = %{
      strides: [1],
      padding: [{0, 0}],
      dilations: [1],
      input_dilations: [1],
      groups: 1,
      batch_groups: 1
    }

    conv =
      &{:conv,
       Map.merge(options, %{input_order: &1, kernel_order: [0, 1, 2], output_order: [0, 1, 2]})}

    apply = &:opencl_tensor.apply(&1, &2, {@f32, &3}, place(queue))
    images = apply.({:iota, 0}, [], {5, 6143, 1})
    ones = &apply.({:constant, f32(1).data}, [], {4, &1, 3072})

    each = apply.(conv.([0, 2, 1]), [images, ones.(1)], {5, 4, 3072})

    assert Enum.map(elements(each), &Enum.uniq(List.flatten(&1))) ==
             for(n <- 0..4, do: [3072 * n])

    summed = apply.(conv.([2, 0, 1]), [images, ones.(5)], {1, 4, 3072})
    assert Enum.uniq(List.flatten(elements(summed))) == [3072 * 10]
  end
end
