device = OpenCL.Device.default!()
f64? = "cl_khr_fp64" in OpenCL.info!(device, :extensions)
features = [f64: f64?, no_f64: not f64?, two_devices: length(OpenCL.Device.list()) > 1]
missing = for {feature, false} <- features, do: feature
IO.puts("Testing on #{device.name}, without the tests that need #{inspect(missing)}")

defmodule OpenCL.Nx.Case do
  @moduledoc "Compares tensors with those of Nx.BinaryBackend."

  import ExUnit.Assertions

  @doc "Asserts that `fun` gives what it does in plain Nx, on the backend and on the compiler."
  def assert_agrees(fun, arguments) do
    expected = apply(fun, arguments)
    on_device = Enum.map(arguments, &Nx.backend_copy(&1, OpenCL.Nx.Backend))

    assert_same(
      Nx.with_default_backend(OpenCL.Nx.Backend, fn -> apply(fun, on_device) end),
      expected
    )

    assert_same(Nx.Defn.jit_apply(fun, arguments, compiler: OpenCL.Nx), expected)
  end

  def assert_same(got, expected) do
    [got, expected] =
      for container <- [got, expected], do: Nx.Defn.Composite.flatten_list([container])

    assert Enum.map(got, &Nx.to_template/1) == Enum.map(expected, &Nx.to_template/1)

    for {ours, theirs} <- Enum.zip(got, expected) do
      assert %OpenCL.Nx.Backend{} = ours.data
      [ours, theirs] = for tensor <- [ours, theirs], do: Nx.devectorize(Nx.backend_copy(tensor))

      if Nx.Type.integer?(ours.type),
        do: assert(ours == theirs),
        else:
          assert(Nx.to_number(Nx.all_close(ours, theirs, atol: 1.0e-4)) == 1,
            left: ours,
            right: theirs
          )
    end
  end
end

ExUnit.start(
  exclude: Enum.map(missing, &{:needs, &1}),
  timeout: 300_000,
  assert_receive_timeout: 10_000
)
