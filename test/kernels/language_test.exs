defmodule Kernels.LanguageTest.Shared do
  use OpenCL.Kernels

  defhelper clamp(x, low, high), do: x |> max(low) |> min(high)
  defmacro twice(x), do: quote(do: with_temporary(unquote(x)))

  defmacro with_temporary(x),
    do:
      quote(
        do:
          if(true,
            do:
              (
                t = unquote(x)
                t + t
              ),
            else: 0
          )
      )
end

defmodule Kernels.LanguageTest do
  use Support.ArrayCase
  use OpenCL.Kernels

  import Kernels.LanguageTest.Shared, only: [twice: 1, with_temporary: 1]
  alias Kernels.LanguageTest.Shared

  @moduletag :oclgrind

  defkernel axpy(i, a, x, y) do
    y[i] = a * x[i] + y[i]
  end

  in_each_style do
    test "one kernel serves any types and lengths", %{queue: queue, lengths: lengths} do
      for n <- lengths, type <- [:s32, :f32] do
        {x, y} = {Array.iota(n, type, queue: queue), Array.full(n, 1, type, queue: queue)}
        assert OpenCL.parallel_for(n, axpy(), [2, x, y]) == :ok
        assert list(y) == for(i <- 0..(n - 1)//1, do: 2 * i + 1)
      end
    end

    test "indices follow the shape, and reductions take the last value", %{queue: queue} do
      cube = Array.zeros({2, 3, 4}, :s32, queue: queue)

      fill =
        kernel(fn {i, j, k} = index ->
          {_, rows, _} = shape(cube)
          cube[index] = (i * rows + j) * elem(Array.shape(cube), 2) + k + size(cube)
        end)

      OpenCL.parallel_for({2, 3, 4}, fill, [])
      assert List.flatten(list(cube)) == Enum.to_list(24..47)
      assert OpenCL.parallel_reduce(24, kernel(fn i, c -> c[i] / 2 end), [cube]) == 426

      assert OpenCL.parallel_reduce({3, 4}, kernel(fn {j, k} -> cube[{1, j, k}] end), [],
               operator: :min
             ) == 36
    end
  end

  @weights {0.25, 0.5, 0.25}
  @taps -1..1
  @doc "A kernel can have docs."
  defkernel smooth(i, from, to) do
    to[i] =
      for tap <- @taps, reduce: 0 do
        sum -> sum + elem(@weights, tap + 1) * from[Shared.clamp(i + tap, 0, size(from) - 1)]
      end
  end

  @weights :changed_later

  test "attributes, tables and another module's helpers" do
    to = Array.zeros(4, :f32)
    OpenCL.parallel_for(4, smooth(), [Array.from_list([4, 0, 8, 0], :u8), to])
    assert {list(to), @weights} == {[3.0, 3.0, 4.0, 2.0], :changed_later}
  end

  defp on_device(values, type, function, options \\ []),
    do: values |> Array.from_list(type) |> Array.map(function, options) |> list()

  test "helpers have clauses and guards, return tuples, and may be defined later" do
    assert on_device([6, 27, 1], :s32, kernel(&collatz(&1))) == [8, 111, 0]

    assert on_device([0, 1, 10, 90], :s64, kernel(&elem(fibonacci(&1), 0))) == [
             0,
             1,
             55,
             2_880_067_194_370_816_120
           ]
  end

  defhelper collatz(start) do
    {_, steps} = while {n, steps} = {start, 0}, n != 1, do: {next(n), steps + 1}
    steps
  end

  defhelper next(n) when rem(n, 2) == 0, do: div(n, 2)
  defhelper next(n), do: 3 * n + 1
  defhelper fibonacci(n), do: for(_ <- 1..n//1, reduce: {0, 1}, do: ({a, b} -> {b, a + b}))

  test "what looks like Elixir means the same" do
    assert on_device([7, -7], :s32, kernel(&(&1 / 2))) == [3.5, -3.5]
    assert on_device([200], :u8, kernel(&(&1 * &1 - 50_000))) == [-10_000]
    assert on_device([2_000_000_000], :s32, kernel(&div(&1 * 3, 4))) == [1_500_000_000]

    digits =
      kernel(fn n ->
        for a <- 2..n, b <- 1..2, c = a * b, c != 2, reduce: 0, do: (all -> 10 * all + c)
      end)

    assert on_device([3, 2, 0], :s32, digits) == [436, 4, 4100]

    shadowing =
      kernel(fn t ->
        if t > 0, do: t = -1
        limit = twice(t + 1)

        case t * 3 do
          ^limit -> t
          _ -> -t
        end
      end)

    assert on_device([2, 5], :s32, shadowing) == [2, -5]
  end

  defhelper bump(x),
    do:
      (
        x[0] = x[0] + 1
        x[0]
      )

  test "effects happen from left to right, and only where Elixir would get to them" do
    {x, out} = {Array.from_list([10], :s32), Array.zeros(3, :s32)}

    effects =
      kernel(fn _ ->
        out[0] = x[0] * 100 + bump(x)
        out[1] = x[0] < 0 and bump(x) > 0
        out[2] = x[0] > 0 and bump(x) > 0
      end)

    OpenCL.parallel_for(1, effects, [])
    assert {list(out), list(x)} == {[1011, 0, 1], [12]}
  end

  test "integers wrap at 64 bits, and division by zero gives zero" do
    edges = [-(2 ** 63), 2 ** 63 - 1, 3]
    wrap = &(Integer.mod(&1 + 2 ** 63, 2 ** 64) - 2 ** 63)

    assert on_device(edges, :s64, kernel(&(&1 * &1 + &1 - -&1))) ==
             Enum.map(edges, &wrap.(&1 * &1 + 2 * &1))

    assert on_device(edges, :s64, kernel(&(&1 + 1 > &1))) == [1, 0, 1]

    assert on_device([0, -1, 2], :s64, kernel(&(div(-(2 ** 63), &1) + rem(7, &1)))) == [
             0,
             -(2 ** 63),
             1 - 2 ** 62
           ]

    assert on_device([-70, -1, 64], :s64, kernel(&Bitwise.bsl(-6, &1))) == [-1, -3, 0]

    assert on_device([2 ** 64 - 1], :u64, kernel(&(div(&1, 2) + Bitwise.bsr(&1, 63)))) == [
             2 ** 63
           ]

    assert on_device(
             [3],
             :s64,
             kernel(&(&1 ** 39 + as_type(&1 * 100, :u8) + as_type(-1.0e9 * &1, :s8)))
           ) == [3 ** 39 + 44 - 128]
  end

  @tag needs: :f64
  test "the functions of :math" do
    names =
      ~w(sin cos tan asin acos atan sinh cosh tanh asinh atanh exp log log2 log10 sqrt erf erfc floor ceil)a

    calls =
      for(name <- names, do: ":math.#{name}(x)") ++
        [
          ":math.acosh(1 + x)",
          ":math.atan2(x, -2)",
          ":math.pow(x, 3)",
          ":math.pi() * x ** 2",
          "2 ** x"
        ]

    source =
      "require OpenCL.Kernels; OpenCL.Kernels.kernel(fn i, x, out -> out[i] = elem({#{Enum.join(calls, ", ")}}, i) end)"

    out = Array.zeros(length(calls), :f64)
    OpenCL.parallel_for(length(calls), elem(Code.eval_string(source), 0), [0.3, out])

    for {call, value} <- Enum.zip(calls, list(out)),
        do: assert_in_delta(value, elem(Code.eval_string(call, x: 0.3), 0), 1.0e-14)
  end

  @tag needs: :f64
  test "a literal or a bare number does not drag f32 work into f64" do
    {x, wide} = {Array.full(1, 3, :f32), Array.zeros(2, :f64)}
    <<single::float-32>> = <<3 * 0.10000000149011612::float-32>>

    mixed =
      kernel(fn _, k ->
        wide[0] = x[0] * 0.1 * k
        wide[1] = as_type(x[0], :f64) * 0.1
      end)

    OpenCL.parallel_for(1, mixed, [1.0])
    assert list(wide) == [single, 3 * 0.1]
    refute OpenCL.Kernels.to_c(smooth(), [x, x]) =~ "double"

    assert_refused(
      fn ->
        Array.map(
          Array.zeros(1, :f32, queue: styled_queue(:runs, %{f64: false})),
          kernel(&round(as_type(&1, :f64)))
        )
      end,
      "cl_khr_fp64",
      :unsupported
    )
  end

  test "halves, complex numbers, and arguments that are tuples or booleans" do
    {z, h} = {Array.from_list([{1, 2}], :c64), Array.from_list([0.5], :f16)}

    rotate =
      kernel(fn i, {c, s}, {_, conjugate?} ->
        {re, im} = z[i]
        z[i] = {re * c - im * s, if(conjugate?, do: -1, else: 1) * (re * s + im * c)}
        h[i] = h[i] + as_type(c, type(h))
      end)

    OpenCL.parallel_for(1, rotate, [{{:f32, 3}, 1}, {0, true}])
    assert {list(z), list(h)} == {[{1.0, -7.0}], [3.5]}
  end

  test "any variable name works" do
    names =
      kernel(fn int, {global, _kernel, ocl_add, größe, long?, k_1, k, 数} ->
        return = int + global + _kernel + ocl_add
        {barrier, double, cl_khr_fp64, sqrt} = {return * größe, long? + k_1, k - 1, 数 * 1}
        barrier + double + cl_khr_fp64 + round(:math.sqrt(sqrt))
      end)

    assert on_device([1], :s32, kernel(& &1)) == [1]
    assert OpenCL.parallel_reduce(1, names, [{1, 2, 3, 4, 5, 6, 7, 9}]) == 24 + 11 + 6 + 3
  end

  test "the C is readable, and the compiler knows what is read and written" do
    [x, y, z] = for _ <- 1..3, do: Array.zeros(1, :f32)

    assert OpenCL.Kernels.to_c(axpy(), [2.0, x, y]) == """
           void Kernels_LanguageTest_axpy(long i, float a_1, global const float *x_1, global float *y_1) {
             y_1[i] = a_1 * x_1[i] + y_1[i];
           }
           """

    assert OpenCL.Kernels.accesses(axpy(), [2.0, x, y]) == [{x, :read}, {y, :read_write}]
    through_helper = kernel(fn _, to, unused -> to[0] = size(unused) + bump(z) end)
    assert OpenCL.Kernels.accesses(through_helper, [x, y]) == [{x, :write}, {z, :read_write}]
    assert inspect(axpy()) =~ "LanguageTest.axpy"
  end
end
