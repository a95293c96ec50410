defmodule OpenCL.Messages.WarningsTest do
  # It reads standard error, which all processes share.
  use ExUnit.Case, async: false

  import ExUnit.CaptureIO

  defp warnings(body) do
    module = "OpenCL.Messages.Warned#{System.unique_integer([:positive])}"
    capture_io(:stderr, fn -> Code.compile_string("defmodule #{module} do\n#{body}\nend") end)
  end

  for {title, body} <- [
        {"no kernel", "use OpenCL.Kernels"},
        {"Bitwise's operators without the import",
         "use OpenCL.Kernels\ndefkernel k(i, x), do: x[i] = i &&& 1"},
        {"Bitwise imported for a kernel",
         "use OpenCL.Kernels\nimport Bitwise\ndefkernel k(i, x), do: x[i] = i <<< 1"},
        {"Bitwise imported for a helper",
         "import Bitwise\nuse OpenCL.Kernels\ndefhelper h(a), do: bxor(a, 1)"},
        {"single functions imported",
         "use OpenCL.Kernels\nimport Bitwise, only: [bsr: 2, |||: 2]\n" <>
           "defkernel k(i, x), do: x[i] = i |> bsr(1) ||| 2"},
        {"Bitwise imported for an anonymous kernel",
         "import OpenCL.Kernels\ndef k do\nimport Bitwise\nkernel(&(&1 >>> 2))\nend"},
        {"Bitwise in a guard and in a capture",
         "use OpenCL.Kernels\nimport Bitwise, only: [&&&: 2, bor: 2]\ndef k, do: kernel(&bor/2)\n" <>
           "defhelper odd(n) when (n &&& 1) == 1, do: 1\ndefhelper odd(_), do: 0"},
        {"an import, an alias and an attribute that only a kernel uses",
         "use OpenCL.Kernels\nimport OpenCL.Array, only: [size: 1]\nalias OpenCL.Array\n@n 2\n" <>
           "defkernel k(i, x), do: x[i] = size(x) + Array.size(x) + @n"}
      ] do
    test "no warning with #{title}", do: assert(warnings(unquote(body)) == "")
  end

  test "an import that nothing uses is still reported" do
    assert warnings("use OpenCL.Kernels\nimport Bitwise\ndefkernel k(i, x), do: x[i] = i + 1") =~
             "unused import Bitwise"
  end
end
