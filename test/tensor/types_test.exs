defmodule Tensor.TypesTest do
  use Support.TensorCase

  @moduletag :oclgrind

  # The number that each pattern without a sign stands for, by the formats' definition.
  defp magnitudes(digits, bias, count) do
    for bits <- 0..(count - 1) do
      {exponent, fraction} = {div(bits, 2 ** digits), rem(bits, 2 ** digits) / 2 ** digits}

      if exponent == 0,
        do: fraction * 2 ** (1 - bias),
        else: (1 + fraction) * 2.0 ** (exponent - bias)
    end
  end

  for {type, digits, bias, finite, beyond, too_large} <- [
        {{:f, 8}, 2, 15, 124, [:infinity, :nan, :nan, :nan], 124},
        {{:f8_e4m3fn, 8}, 3, 7, 127, [:nan], 126}
      ] do
    test "#{inspect(type)} widens exactly, and rounds to the nearest or the even", %{queue: queue} do
      type = unquote(type)
      sizes = magnitudes(unquote(digits), unquote(bias), unquote(finite))

      negated =
        Enum.map(
          sizes ++ unquote(beyond),
          &if(is_float(&1), do: -&1, else: %{infinity: :neg_infinity}[&1] || &1)
        )

      assert operate(queue, :as_type, [tensor(Enum.to_list(0..255), type)], {:f, 32}) ==
               sizes ++ unquote(beyond) ++ negated

      cases =
        for {[low, high], bits} <- Enum.with_index(Enum.chunk_every(sizes, 2, 1, :discard)),
            {part, expected} <- [
              {0, bits},
              {0.49, bits},
              {0.5, bits + rem(bits, 2)},
              {0.51, bits + 1}
            ],
            do: {low + part * (high - low), expected}

      {numbers, expected} =
        Enum.unzip(
          cases ++
            [
              {-1, 128 + Enum.find_index(sizes, &(&1 == 1))},
              {1.0e9, unquote(too_large)},
              {:infinity, unquote(too_large)}
            ]
        )

      assert operate(queue, :as_type, [f32(numbers)], type) == expected
      nan = tensor(operate(queue, :as_type, [f32([:nan, 0])], type), type)
      assert operate(queue, :as_type, [nan], {:f, 32}) == [:nan, 0.0]
    end
  end

  test "8-bit floats are computed as numbers and moved as bits", %{queue: queue} do
    # 1, 2, -4 and 0.5.
    x = tensor([0x3C, 0x40, 0xC4, 0x38], {:f, 8})
    assert operate(queue, :add, [x, x], {:f, 8}) == [0x40, 0x44, 0xC8, 0x3C]
    assert operate(queue, {:sort, 0, :asc}, [x], {:f, 8}) == [0xC4, 0x38, 0x3C, 0x40]
    assert operate(queue, :bitcast, [x], {:s, 8}) == [0x3C, 0x40, -0x3C, 0x38]
  end

  test "integers of 2 and 4 bits wrap, and are packed on the host", %{queue: queue} do
    x = tensor([7, -8, -1, 3, 0], {:s, 4})
    assert operate(queue, :add, [x, tensor(1, {:s, 4})], {:s, 4}) == [-8, -7, 0, 4, 1]
    assert operate(queue, :bitcast, [x], {:u, 4}) == [7, 8, 15, 3, 0]
    assert operate(queue, :population_count, [x], {:s, 4}) == [3, 1, 4, 2, 0]
    assert operate(queue, :count_leading_zeros, [x], {:s, 4}) == [1, 0, 0, 2, 4]
    assert operate(queue, :as_type, [x], {:u, 2}) == [3, 0, 3, 3, 0]

    assert operate(queue, :as_type, [f32([1.9, :infinity, :neg_infinity, :nan])], {:s, 2}) == [
             1,
             1,
             -2,
             0
           ]

    window = {:window, :max, {1}, %{strides: 1, dilations: 1, padding: [{1, 0}]}}
    assert operate(queue, window, [x], {:s, 4}, {6}) == [-8, 7, -8, -1, 3, 0]

    assert :opencl_tensor.to_binary(:opencl_tensor.transfer(x, place(queue)), 3) ==
             <<7::4, 8::4, 15::4>>
  end

  test "operands take the result's type, but comparisons are exact", %{queue: queue} do
    bytes = tensor([200, 100], {:u, 8})
    assert operate(queue, {:reduce, :sum, [0]}, [bytes], {:u, 32}, {}) == 300
    assert operate(queue, :divide, [bytes, s32(8)], {:f, 32}) == [25.0, 12.5]
    assert operate(queue, :add, [tensor([2048], {:f, 16}), s32(3)], {:f, 16}) == [2052.0]
    assert operate(queue, :less, [f32([16_777_216]), s32([16_777_217])], {:u, 8}) == [1]
    assert operate(queue, :as_type, [tensor([{2.5, 9}, {-3, 1}], {:c, 64})], {:s, 32}) == [2, -3]
  end

  describe "on a device without doubles," do
    setup do: %{queue: styled_queue(:runs, %{f64: false})}

    test "f64 is an error that names the option", %{queue: queue} do
      for tensor <- [tensor([1.0], {:f, 64}), tensor(1.0, {:f, 64}), tensor([1.0], {:c, 128})],
          do:
            assert_fails(
              fn -> :opencl_tensor.transfer(tensor, place(queue)) end,
              :unsupported,
              "f64_as_f32: true"
            )

      assert_fails(
        fn -> operate(queue, :as_type, [f32([1])], {:f, 64}) end,
        :unsupported,
        "f64_as_f32"
      )
    end

    test "the option computes it as f32, and keeps its type and its bits", %{queue: queue} do
      place = place(queue, true)
      x = tensor([0.1, 1.0e300, :neg_infinity, :nan], {:f, 64})

      assert operate(place, :add, [x, x], {:f, 64}) == [
               Reference.fit(0.2, {:f, 32}),
               :infinity,
               :neg_infinity,
               :nan
             ]

      assert operate(place, :multiply, [tensor([{0, 2}], {:c, 128}), s32(3)], {:c, 128}) == [
               {0.0, 6.0}
             ]

      numbers = [1.5, -0.15625, 0.0, :infinity]
      bits = [0x3FF8000000000000, 0xBFC4000000000000, 0, 0x7FF0000000000000]
      assert operate(place, :bitcast, [tensor(numbers, {:f, 64})], {:u, 64}) == bits
      more = tensor([0x3FB999999999999A, 0x7E00000000000000, 0x7FF8000000000001 | bits], {:u, 64})

      assert operate(place, :bitcast, [more], {:f, 64}) == [
               Reference.fit(0.1, {:f, 32}),
               :infinity,
               :nan | numbers
             ]
    end
  end

  @tag needs: :f64
  test "doubles move between places that hold them differently", %{queue: queue} do
    exact = :opencl_tensor.transfer(tensor([0.1], {:f, 64}), place(queue))

    for where <- [queue, new_queue()] do
      single = :opencl_tensor.copy(exact, place(where, true))
      assert elements(:opencl_tensor.copy(single, place(queue))) == [Reference.fit(0.1, {:f, 32})]
    end

    assert elements(exact) == [0.1]
  end
end
