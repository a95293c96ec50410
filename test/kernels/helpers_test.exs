defmodule Kernels.HelpersTest do
  @moduledoc "Helpers whose module is compiled again, as in IEx, while their callers' is not."
  use Support.ArrayCase

  defp define(name, body) do
    :code.purge(name)
    :code.delete(name)
    Code.eval_string("defmodule #{inspect(name)} do\nuse OpenCL.Kernels\n#{body}\nend")
  end

  defp on_one(kernel), do: hd(list(Array.map(Array.from_list([1], :s32), kernel)))

  test "a kernel uses the latest body, at any depth, even if it was made earlier" do
    define(Inner, "defhelper f(a), do: a * 2")
    define(Outer, "defhelper f(a), do: own(a)\ndefhelper own(a), do: Inner.f(a) + 1")
    define(Caller, "defkernel k(x), do: Outer.f(Inner.f(x))")
    {anonymous, _} = Code.eval_string("import OpenCL.Kernels; kernel(&Outer.f/1)")
    kernels = [apply(Caller, :k, []), anonymous]
    assert Enum.map(kernels, &on_one/1) == [5, 3]

    define(Inner, "defhelper f(a), do: a * 10")
    assert Enum.map(kernels, &on_one/1) == [101, 11]

    define(Newer, "defhelper f(a), do: a + 7")
    define(Outer, "defhelper f(a), do: Newer.f(a)")
    assert Enum.map(kernels, &on_one/1) == [17, 8]
    define(Newer, "defhelper f(a), do: a + 8")
    assert Enum.map(kernels, &on_one/1) == [18, 9]
  end

  test "one that has gone or now recurses is an error, and an unloaded module leaves its copy" do
    define(First, "defhelper f(a), do: a * 2")
    define(Second, "defhelper f(a), do: First.f(a)\ndefkernel k(x), do: First.f(x)")
    kernel = apply(Second, :k, [])

    define(First, "defhelper f(a), do: Second.f(a)")
    assert_refused(fn -> on_one(kernel) end, "First.f/1 now calls itself", :type_error)
    define(First, "defhelper g(a), do: a")
    assert_refused(fn -> on_one(kernel) end, "First.f/1 is no longer", :type_error)

    :code.purge(First)
    :code.delete(First)
    assert on_one(kernel) == 2
  end

  test "a worker uses the latest too" do
    worker = start_supervised!(OpenCL.Worker)
    define(Shipped, "defhelper f(a), do: a * 2")
    define(Shipper, "defkernel k(x), do: Shipped.f(x)")
    run = fn -> OpenCL.Worker.run!(worker, &on_one/1, [apply(Shipper, :k, [])]) end
    assert run.() == 2
    define(Shipped, "defhelper f(a), do: a * 3")
    assert run.() == 3
  end
end
