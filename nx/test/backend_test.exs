defmodule OpenCL.Nx.BackendTest do
  use ExUnit.Case

  import OpenCL.Nx.Case

  alias OpenCL.Nx.Backend

  doctest Backend

  defp x, do: Nx.tensor([[0.5, -0.25, 0.75], [0.125, 0.625, -0.875]], names: [:rows, :columns])
  defp n, do: Nx.tensor([[5, 1, 3], [2, 7, 7]], type: :s16)

  defp each(names, arguments),
    do: List.to_tuple(for name <- names, do: apply(Nx, name, arguments))

  test "elementwise operations" do
    unary =
      ~w(exp expm1 log log1p sigmoid cos sin tan cosh sinh tanh acos asin atan asinh atanh sqrt
               rsqrt cbrt erf erfc erf_inv ceil floor negate round sign is_nan is_infinity conjugate)a

    assert_agrees(&{each(unary, [Nx.abs(&1)]), Nx.acosh(Nx.add(&1, 2))}, [x()])
    assert_agrees(&each(~w(real imag phase)a, [Nx.complex(&1, 2)]), [x()])
    assert_agrees(&each(~w(bitwise_not count_leading_zeros population_count)a, [&1]), [n()])

    binary =
      ~w(add subtract multiply pow remainder divide atan2 min max equal not_equal greater less
                greater_equal less_equal logical_and logical_or logical_xor)a

    assert_agrees(&each(binary, [&1, &2]), [x(), n()])

    assert_agrees(
      &each(~w(quotient bitwise_and bitwise_or bitwise_xor left_shift right_shift)a, [&1, 2]),
      [n()]
    )

    assert_agrees(
      &{Nx.select(&2, &1, 1), Nx.clip(&1, 0, 0.6), Nx.bitcast(&1, :u32), Nx.as_type(&2, :s4)},
      [x(), n()]
    )
  end

  test "rearranging and indexing" do
    assert_agrees(
      fn x, at ->
        {Nx.transpose(x), Nx.reverse(x), Nx.broadcast(x, {2, 2, 3}),
         Nx.squeeze(Nx.new_axis(x, 0)), Nx.pad(x, 9, [{1, 0, 1}, {0, -1, 0}]),
         Nx.slice(x, [0, at[0][0]], [2, 2], strides: [2, 1]),
         Nx.put_slice(x, [1, 1], Nx.eye({1, 2})), Nx.concatenate([x, x], axis: 1),
         Nx.stack([x, x], axis: 1), Nx.gather(x, at), Nx.take(x, at, axis: 1),
         Nx.take_along_axis(x, at, axis: 1), Nx.indexed_add(x, at, Nx.iota({2})),
         Nx.indexed_put(x, at, Nx.iota({2}))}
      end,
      [x(), Nx.tensor([[1, 0], [0, 2]])]
    )
  end

  test "reductions, windows and sorting" do
    window = [strides: [1, 2], padding: :same, window_dilations: [1, 2]]
    digits = &Nx.add(&1, Nx.multiply(&2, 10))

    assert_agrees(
      fn n ->
        {each(~w(all any sum product reduce_max reduce_min)a, [n, [axes: [1], keep_axes: true]]),
         each(~w(argmax argmin)a, [n, [axis: 1, tie_break: :high]]), Nx.argmax(n),
         Nx.top_k(n, k: 2), each(~w(sort argsort)a, [n, [axis: 1, direction: :desc]]),
         each(~w(cumulative_sum cumulative_product cumulative_min cumulative_max)a, [
           n,
           [axis: 1, reverse: true]
         ]), each(~w(window_sum window_product window_max window_min)a, [n, {2, 2}, window]),
         each(~w(window_scatter_max window_scatter_min)a, [n, Nx.tensor([[1, 2]]), 0, {2, 2}]),
         Nx.reduce(n, 0, [axes: [1], type: :s32], digits),
         Nx.window_reduce(Nx.as_type(n, :s32), 0, {1, 2}, digits)}
      end,
      [n()]
    )
  end

  test "a reduction's function may come from the evaluator, or capture tensors" do
    squares =
      Nx.Defn.jit(&Nx.reduce(&1, 0, fn a, b -> Nx.add(Nx.pow(a, 2), b) end),
        compiler: Nx.Defn.Evaluator
      )

    [x, k] = for values <- [[1, 2, 3], 10], do: Nx.tensor(values, backend: Backend)
    assert Nx.to_number(Nx.with_default_backend(Backend, fn -> squares.(x) end)) == 14

    assert Nx.to_number(
             Nx.reduce(x, 0, &Nx.add(Nx.multiply(&2, k), Nx.logical_not(&1) |> Nx.add(&1)))
           ) == 123

    assert_raise ArgumentError, ~r/cannot read its arguments/, fn ->
      Nx.reduce(x, 0, &(Nx.to_number(&1) + &2))
    end
  end

  test "products, convolutions and transforms" do
    last = [0, 2, 1]

    options = [
      strides: 2,
      padding: [{1, 2}],
      input_dilation: 2,
      kernel_dilation: 2,
      feature_group_size: 2,
      input_permutation: last,
      kernel_permutation: [2, 1, 0],
      output_permutation: last
    ]

    assert_agrees(
      &{Nx.dot(&1, [1], [0], &1, [1], [0]), Nx.conv(&1, Nx.iota({2, 2, 6}), options),
       Nx.fft(&1, length: 3), Nx.ifft(&1, axis: 1)},
      [Nx.sin(Nx.iota({2, 5, 4}))]
    )
  end

  test "Nx.LinAlg, Nx.Random and vectorised tensors" do
    a = Nx.tensor([[4.0, 1, 2], [1, 5, 3], [2, 3, 6]])

    assert_agrees(
      &{Nx.LinAlg.qr(&1), Nx.LinAlg.cholesky(&1), Nx.LinAlg.invert(&1),
       elem(Nx.LinAlg.svd(&1), 1),
       Nx.LinAlg.triangular_solve(&1, &1, lower: false, left_side: false, transform_a: :transpose)},
      [a]
    )

    assert_agrees(
      &{Nx.Random.randint(&1, 0, 100, shape: {5}), Nx.Random.normal(&1, shape: {3})},
      [Nx.Random.key(7)]
    )

    assert_agrees(&Nx.sum(Nx.multiply(&1, Nx.iota({3}))), [Nx.vectorize(a, :batch)])
  end

  test "what Nx refuses is refused in its words" do
    on_device = Nx.backend_copy(x(), Backend)

    assert_raise ArgumentError, "index 2 is out of bounds for axis 0 in shape {2, 3}", fn ->
      Nx.take(on_device, Nx.tensor([2]))
    end

    assert_raise ArgumentError, ~r/to_array/, fn -> Nx.to_pointer(on_device) end

    assert_raise ArgumentError, ~r/unknown keys \[:devise\]/, fn ->
      Nx.tensor(1, backend: {Backend, devise: 0})
    end

    assert_raise OpenCL.Error, ~r/no device matches/, fn ->
      Nx.tensor([1], backend: {Backend, device: "custom:9"})
    end
  end

  test "copying, transferring and releasing" do
    on_device = Nx.backend_transfer(x(), Backend)
    assert Nx.backend_transfer(Nx.flatten(on_device)) == Nx.flatten(x())
    assert Nx.backend_copy(on_device) == x()
    assert Nx.to_binary(on_device, limit: 1) == <<0.5::float-32-native>>

    assert {Nx.backend_deallocate(on_device), Nx.backend_deallocate(on_device)} ==
             {:ok, :already_deallocated}

    assert_raise OpenCL.Error, ~r/released/, fn -> Nx.add(on_device, 1) end
  end

  test "batches" do
    whole = Nx.iota({2}, backend: Backend)
    Enum.each(Nx.to_batched(whole, 2), &Nx.backend_deallocate/1)
    assert Nx.to_list(whole) == [0, 1]

    for leftover <- [:repeat, :discard] do
      batches =
        &List.to_tuple(
          Enum.to_list(Nx.to_batched(Nx.iota({5, 2}, backend: &1), 2, leftover: leftover))
        )

      assert_same(batches.(Backend), batches.(Nx.BinaryBackend))
    end
  end

  test "inspecting names the device, unless that is turned off" do
    tensor = Nx.backend_copy(x(), Backend)
    assert inspect(tensor) =~ "OpenCL.Nx.Backend<#{OpenCL.Device.default!().filter}>"
    Application.put_env(:cl_nx, :add_backend_on_inspect, false)
    on_exit(fn -> Application.put_env(:cl_nx, :add_backend_on_inspect, true) end)

    for limit <- [2, :infinity],
        do: assert(inspect(tensor, limit: limit) == inspect(x(), limit: limit))
  end

  @tag needs: :f64
  test "doubles are doubles" do
    assert Nx.to_list(Nx.divide(Nx.tensor([1], type: :f64, backend: Backend), 3)) == [1 / 3]
  end

  @tag needs: :no_f64
  test "without doubles, the error names the option" do
    assert_raise OpenCL.Error, ~r/f64_as_f32/, fn ->
      Nx.tensor([1], type: :f64, backend: Backend)
    end
  end

  test "f64_as_f32 keeps the type and computes in singles" do
    third = Nx.to_list(Nx.tensor([1 / 3]))
    eager = Nx.divide(Nx.tensor([1], type: :f64, backend: {Backend, f64_as_f32: true}), 3)

    compiled =
      Nx.Defn.jit(&Nx.divide(&1, 3), compiler: OpenCL.Nx, f64_as_f32: true).(
        Nx.tensor([1], type: :f64)
      )

    for tensor <- [eager, compiled],
        do: assert({tensor.type, Nx.to_list(tensor)} == {{:f, 64}, third})
  end
end
