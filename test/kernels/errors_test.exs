defmodule Kernels.ErrorsTest do
  use Support.ArrayCase

  # The body starts on line 4.
  defp compile(body, helpers \\ "") do
    module = "Kernels.ErrorsTest.K#{System.unique_integer([:positive])}"

    source =
      "defmodule #{module} do\nuse OpenCL.Kernels\ndefkernel k(i, x, n) do\n#{body}\nend\n#{helpers}\nend"

    [{module, _}] = Code.compile_string(source, "mine.ex")
    module.k()
  end

  test "what a kernel cannot do is a compile error at its line" do
    for {body, words} <- [
          {~s|x[i] = "a"|, "not supported"},
          {"y = [1, 2]", "`[1, 2]` is not supported"},
          {"x[i] = Enum.sum(x)", "Enum.sum/1"},
          {"x[i] = missing(1)", "missing/1"},
          {"x[i] = y", ~s(undefined variable "y")},
          {"if n > 0, do: y = 1; x[i] = y", ~s(undefined variable "y")},
          {"x[i] = @none", "@none"},
          {"x[i] = n.field", "bind it"},
          {"f = fn a -> a end", "not supported"},
          {"x[i] = %{a: 1}", "not supported"},
          {"raise :oops", "not supported"},
          {"x[i] = with(a <- 1, do: a)", "not supported"},
          {"{1, y} = {n, n}", "might not match"},
          {"[y] = n", "patterns"},
          {"case n do 1 -> 2 end", "always matches"},
          {"cond do n > 0 -> 1 end", "true ->"},
          {"for j <- [1, 2], do: j", "range"},
          {"for j <- 1..2, into: x, do: j", "only reduce:"},
          {"for j <- 1..2, reduce: 0, do: j", "clauses"},
          {"while n > 0 do 1 end", "while state = initial"},
          {"x[i] = (y = 1) + 1", "line of its own"},
          {"atomic_add(x, 1)", "counts[i]"},
          {"x[i] = div(1, 0)", "always fails"},
          {"x[i] = n |> abs() + 1", "pip"},
          {"x[i] = NotYet.helper(n)", "not compiled yet"},
          {"x[i] = n + 2 ** 64", "64 bits"}
        ] do
      error = assert_raise CompileError, fn -> compile("_ = 0\n" <> body) end
      assert {body, Path.basename(error.file), error.line} == {body, "mine.ex", 5}
      assert error.description =~ words
    end

    for {helpers, words} <- [
          {"defhelper f(a), do: g(a)\ndefhelper g(a), do: f(a)", "calls itself"},
          {"defhelper f(0), do: 1", "always matches"},
          {"defhelper max(a, b), do: a + b", "built into"},
          {"def f(a), do: a", "defhelper"}
        ] do
      assert assert_raise(CompileError, fn -> compile("f(1)", helpers) end).description =~ words
    end
  end

  test "a type error names its line and expression" do
    arguments = [Array.zeros({2, 2}, :s32), 1.5]

    for {body, words} <- [
          {"x[i] = div(x[i], n + 1)",
           ["`div(x[i], n + 1)`", "`n + 1` must be an integer, but is a float"]},
          {"x[i] = n", ["`x[i] = n`", "s32 cannot hold", "round"]},
          {"x[n] = 1", ["an index must be an integer"]},
          {"x[{i, i, i}] = 1", ["2 axes", "has 3"]},
          {"n[0] = 1", ["`n` must be an array"]},
          {"x[i] = x + 1", ["`x` must be a number, but is an array of :s32"]},
          {"if i, do: x[i] = 1", ["`i`", "must be a boolean"]},
          {"x[i] = 1 + if(n > 0, do: 1)", ["can be nil"]},
          {"x[i] = -if(n > 0, do: 1, else: {1, 2})",
           ["an integer one way and a tuple of 2 another"]},
          {"{a, b} = i", ["`{a, b}`", "an integer"]},
          {"case n do 1 -> 1; _ -> 2 end", ["a float never matches an integer"]},
          {"for j <- 0..n, do: j", ["`n` must be an integer"]},
          {"for j <- 0..3, reduce: 0, do: (a -> {a, j})", ["each round"]},
          {"x[i] = elem({1, 2}, 2)", ["2 elements"]},
          {"local_array(:f32, i)", ["constants"]},
          {"atomic_min(local_array(:f32, 1)[0], 1)", [":s32 or :u32"]}
        ] do
      kernel = compile("_ = 0\n" <> body)

      assert_refused(
        fn -> OpenCL.parallel_for(1, kernel, arguments) end,
        ["mine.ex:5:", kernel.name | words],
        :type_error
      )
    end
  end

  test "a rebinding that a loop would lose is warned of" do
    lost = "s = 0\nfor d <- 0..2, do: s = s + d\nx[i] = s + n"

    assert ExUnit.CaptureIO.capture_io(:stderr, fn -> compile(lost) end) =~
             ~r/"s" is never used.*reduce:.*mine.ex:5/s

    assert ExUnit.CaptureIO.capture_io(:stderr, fn -> compile("n = n + 1\nx[i] = n") end) == ""
  end

  test "what C could not take is refused in Elixir's terms" do
    arguments = [Array.zeros(1, :s64), 1]
    run = &fn -> OpenCL.parallel_for(1, &1, arguments) end
    assert_refused(run.(compile("x[i] == n")), ["mine.ex:3", "nothing is stored"], :type_error)
    long = "x[i] = " <> Enum.join(List.duplicate("n", 300), " + ")
    assert_refused(run.(compile(long)), "nest more than", :type_error)
    assert_refused(fn -> Array.map(hd(arguments), {compile("n"), 0}) end, "expression")
    assert_refused(fn -> Array.reduce(hd(arguments), compile("n")) end, "got an Elixir kernel")

    assert assert_raise(CompileError, fn -> compile("n\nrescue _ -> 1") end).description =~
             "one do"
  end

  test "a kernel in the wrong place, or with the wrong arguments, is refused" do
    {x, store} = {Array.zeros(1, :s32), compile("x[0] = n")}

    assert_refused(fn -> OpenCL.parallel_for(1, store, [x]) end, [
      "3 parameters",
      "the index and 1 arguments"
    ])

    assert_refused(fn -> OpenCL.parallel_for(1, store, x: x, n: 1) end, "in order")
    assert_refused(fn -> OpenCL.parallel_for(1, store, [x, "1"]) end, "numbers")
    assert_refused(fn -> OpenCL.parallel_for(1, store, [x, 2 ** 64]) end, "64")

    assert_refused(
      fn -> OpenCL.parallel_reduce(1, store, [x, 1]) end,
      "a write gives none",
      :type_error
    )

    assert_refused(fn -> Array.filter([x, x, 1], compile("n")) end, "boolean", :type_error)

    assert_refused(
      fn -> Array.map([x, x, 1], compile("barrier()")) end,
      "parallel_for",
      :type_error
    )

    assert_refused(
      fn -> Array.map([x, x, 0.5], compile("n"), type: :s32) end,
      "round",
      :type_error
    )

    require OpenCL.Kernels

    assert_refused(
      fn -> Array.map(x, OpenCL.Kernels.kernel(&(x[0] = &1))) end,
      "can write",
      :type_error
    )
  end
end
