defmodule OpenCL.Nx.KernelsTest do
  use ExUnit.Case

  import Nx.Defn

  alias OpenCL.Array

  defmodule K do
    use OpenCL.Kernels

    defkernel axpy(i, a, x, y) do
      y[i] = a * x[i] + y[i]
    end

    defkernel leaky(x, slope) do
      if x > 0, do: x, else: slope * x
    end
  end

  defn mixed(a, x) do
    {_, _, y} = OpenCL.Nx.parallel_for(Nx.size(x), K.axpy(), {a, x, x + 1})
    x + OpenCL.Nx.map([y, 0.5], K.leaky())
  end

  test "kernels are called inside defn, by any compiler, and outside it" do
    x = Nx.tensor([-3.0, 2.0])

    for options <- [[compiler: OpenCL.Nx], [compiler: Nx.Defn.Evaluator]],
        {a, expected} <- [{2, [-7, 9]}, {0.5, [-4.75, 6]}],
        do: assert(Nx.to_list(jit(&mixed/2, options).(a, x)) == expected)

    assert Nx.to_list(OpenCL.Nx.map([x, 2], K.leaky(), type: :f16)) == [-6, 2]
  end

  defn smooth(x) do
    grad(x, fn x ->
      OpenCL.Nx.map([x, 0.25], K.leaky())
      |> custom_grad([x], &[&1 * Nx.select(x > 0, 1, 0.25)])
      |> Nx.sum()
    end)
  end

  test "a kernel has the gradient that it is given" do
    assert Nx.to_list(jit(&smooth/1, compiler: OpenCL.Nx).(Nx.tensor([-1.0, 1.0]))) == [0.25, 1]
  end

  test "a map broadcasts vectorised tensors" do
    slopes = Nx.vectorize(Nx.tensor([1, 10]), :slope)
    result = OpenCL.Nx.map([Nx.tensor([-1, 2]), slopes], K.leaky())
    assert {result.vectorized_axes, Nx.to_list(result)} == {[slope: 2], [[-1, 2], [-10, 2]]}
  end

  test "wrong arguments say what is wanted" do
    assert_raise ArgumentError, ~r/must be a tuple/, fn ->
      OpenCL.Nx.parallel_for(1, K.axpy(), [1])
    end

    assert_raise ArgumentError, ~r/needs a tensor/, fn -> OpenCL.Nx.map([1, 2], K.leaky()) end
    assert_raise OpenCL.Error, ~r/leaky/, fn -> OpenCL.Nx.map(Nx.iota({2}), K.leaky()) end
  end

  test "tensors and arrays are the same memory" do
    array = Array.from_list([1, 2], :s32)
    tensor = OpenCL.Nx.from_array(array)
    OpenCL.parallel_for(2, K.axpy(), [2, array, OpenCL.Nx.to_array(tensor)])
    assert {Array.to_list(array), Nx.to_list(tensor)} == {[3, 6], [3, 6]}
  end
end
