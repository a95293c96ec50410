defmodule Messages.KernelLanguageTest do
  use Support.Case

  alias OpenCL.{Array, Kernels}

  defp to_c(body) do
    module = "Messages.K#{System.unique_integer([:positive])}"

    source =
      "defmodule #{module} do\nuse OpenCL.Kernels\ndefkernel k(i, x, n) do\n#{body}\nend\nend"

    [{module, _}] = Code.compile_string(source)
    Kernels.to_c(module.k(), [Array.zeros({2, 2}, :s32), 1.5])
  end

  @sum "x[i] = for j <- 0..(size(x) - 1)//1, reduce: 0 do total -> total + x[j] end"

  # The mistake, the advice, and what following it gives.
  for {mistake, advice, mended} <- [
        {"x[i] = round(sqrt(n))", "write :math.sqrt/1", "x[i] = round(:math.sqrt(n))"},
        {"x[i] = Float.floor(n)", "write floor/1", "x[i] = floor(n)"},
        {"x[i] = min(1, 2, i)", "write min/2", "x[i] = min(1, min(2, i))"},
        {"x[get_global_id(0)] = 1", "the kernel's first parameter", "x[i] = 1"},
        {"x[i] = length(x)", "write size(x)", "x[i] = size(x)"},
        {"x[i] = Enum.at(x, 0)", "read an element with x[i]", "x[i] = x[0]"},
        {"x[i] = Enum.reduce(0..3, 0, &(x[&1] + &2))", "reduce: 0 do total ->", @sum},
        {"for v <- x, do: v", "0..(size(x) - 1)//1", @sum},
        {"x[i] = for j <- 0..3, do: x[j]", "each for a reduce:", @sum},
        {"x[i] = OpenCL.Array.add(x, 1)", "single elements", "x[i] = x[i] + 1"},
        {"x[i] = round(:rand.uniform())", "random_uniform(seed, i)",
         "x[i] = round(random_uniform(1, i))"},
        {~S|IO.puts("at #{i}")|, "store the value in an array", "x[i] = i"},
        {"y = [1, 2]", "write a tuple", "x[i] = elem({1, 2}, i)"},
        {"y = %{a: 1}", "a variable for each key", "a = 1; x[i] = a"},
        {"f = fn a -> a end", "defhelper", nil},
        {"x[i] = twice(i)", "define it with defhelper", nil},
        {"if n < 0, do: raise(:negative)", "store a flag", "if n < 0, do: x[0] = 1"},
        {"if n < 0, do: return(0)", "its last expression", "if n >= 0, do: x[i] = 1"},
        {"x[i] = as_type(n, :int)", ":f32, :s32", "x[i] = as_type(n, :s32)"},
        {"x[i] = as_type(:s32, n)", "as_type(x, :f32)", "x[i] = as_type(n, :s32)"},
        {"if n > 0, do: y = 1; x[i] = y", "`y = if ...`",
         "y = if(n > 0, do: 1, else: 0); x[i] = y"},
        {"x[i] = n.size", "`n.size`; bind it to a variable outside", nil},
        {"{1, y} = {i, i}", "use case", "x[i] = case {i, i} do {1, y} -> y; _ -> 0 end"},
        {"x[i][0] = 1", "x[{i, j}]", "x[{i, 0}] = 1"},
        {"x[i / 2] = 1", "div in place of /", "x[div(i, 2)] = 1"},
        {"x[i] = x + 1", "as in x[i]", "x[i] = x[i] + 1"},
        {"if i, do: x[i] = 1", "x != 0", "if i != 0, do: x[i] = 1"},
        {"x[i] = if(n > 0, do: 1)", "give each if an else", "x[i] = if(n > 0, do: 1, else: 0)"},
        {"x[i] = 1 + (n > 0)", "if(test, do: 1, else: 0)",
         "x[i] = 1 + if(n > 0, do: 1, else: 0)"},
        {"{a, b} = i", "{i, j} for {rows, columns}", nil},
        {"x[{i, i, i}] = 1", "one for each axis", "x[{i, i}] = 1"},
        {"x[i] = private_array(4, :s32)[0]", "private_array(:f32, 16)",
         "x[i] = private_array(:s32, 4)[0]"}
      ] do
    test "`#{mistake}` is told what to write instead" do
      assert %kind{} = error = catch_error(to_c(unquote(mistake)))
      assert kind in [CompileError, Error]
      assert Exception.message(error) =~ unquote(advice)
      for mended <- List.wrap(unquote(mended)), do: assert(to_c(mended) =~ "] = ")
    end
  end
end
