defmodule Array.MapTest do
  use Support.ArrayCase

  in_each_style do
    test "map fuses arrays, scalars and the index", %{queue: queue, lengths: lengths} do
      for n <- lengths do
        {a, b} = {random_list(n, -99..99), random_list(n, 0..255)}

        result =
          Array.map([a: array(a, :s32, queue), b: array(b, :u8, queue), k: n], "k * a + b - i")

        assert list(result) ==
                 for({{a, b}, i} <- Enum.with_index(Enum.zip(a, b)), do: n * a + b - i)
      end
    end

    test "each element has its own private arrays", %{queue: queue} do
      result =
        Array.map(
          Array.iota(1000, :s32, queue: queue),
          "int t[3] = {x, 2 * x, 3 * x}; return t[i % 3];"
        )

      assert list(result) == for(i <- 0..999, do: i * (1 + rem(i, 3)))
    end

    test "a preamble's names do not reach our kernels", %{queue: queue} do
      preamble =
        "#define RUNS 100\n#define width 2\n#define HEAD 3\n#define kept 1\nint scan(int T) { return T; }"

      result =
        Array.filter(Array.iota(5000, :s32, queue: queue), "scan(x) < RUNS + width // return",
          preamble: preamble
        )

      assert list(result) == Enum.to_list(0..101)
    end

    test "shapes broadcast", %{queue: queue} do
      a = Array.iota({3, 1, 5}, :s32, queue: queue)
      b = Array.iota({4, 1}, :s32, queue: queue)
      expected = for i <- 0..2, do: for(j <- 0..3, do: for(k <- 0..4, do: 5 * i + k - j))
      assert list(Array.subtract(a, b)) == expected
      assert list(Array.subtract(10, b)) == [[10], [9], [8], [7]]
      assert Array.shape(Array.add(b, Array.zeros(0, :s32, queue: queue))) == {4, 0}

      assert_refused(fn -> Array.add(a, Array.reshape(b, 4)) end, ["a has {3, 1, 5}", "b has {4}"])
    end
  end

  test "an expression can have statements, a preamble, and whole arrays" do
    table = Array.from_list([10, 20, 30], :s32)
    options = [with: [table: table, n: 3], preamble: "int twice(int v) { return 2 * v; }"]
    result = Array.map(Array.iota(5, :s32), "int at = x % n; return twice(table[at]);", options)
    assert list(result) == [20, 40, 60, 20, 40]

    Array.map(table, "table[2 - i]", with: [table: table], into: table)
    assert list(table) == [30, 20, 10]
  end

  test "it takes many inputs, whose names may be those that our own code uses" do
    names = ~w(i index row column width run T GROUP VALUE place value operand0)a
    inputs = for {name, k} <- Enum.with_index(names), do: {name, Array.full(2, 2 ** k, :s32)}
    assert list(Array.map(inputs, Enum.join(names, " + "))) == [4095, 4095]
  end

  @tag needs: :f64
  test "numbers and literals are as wide as the work" do
    assert list(Array.map([x: Array.zeros(1, :f32), k: 0.1], "sizeof(k) + sizeof(0.1)")) == [8.0]
    assert list(Array.map([x: Array.zeros(1, :f64), k: 0.1], "x + k + 0.1")) == [0.2]
    assert list(Array.map([x: Array.zeros(1, :s64), k: 1], "k << 40")) == [2 ** 40]
    assert list(Array.map([x: Array.zeros(1, :u8), k: {:u16, 1}], "sizeof(k)")) == [2]
    assert list(Array.map([x: Array.zeros(1, :u32), k: -1], "x > k")) == [1]
    assert list(Array.map([x: Array.full(1, 0.1, :f16), k: {:f16, 0.1}], "x == k")) == [1]
    assert list(Array.as_type(Array.full(1, 1.0004882813, :f64), :f16)) == [1.0009765625]
  end

  test "code that does not compile is explained in the user's terms" do
    x = Array.zeros(1, :f32)
    compile = :build_program_failure

    error =
      assert_refused(
        fn -> Array.map([a: x, k: 3], "k * b") end,
        [~s(the expression "k * b"), "float a, int k", "expression:1:5", "'b'"],
        compile
      )

    assert error.log =~ "undeclared"
    assert_refused(fn -> Array.map(x, "if (x > 0) return 1;") end, "return", compile)
    assert_refused(fn -> Array.map(x, "x", preamble: "\nint f(") end, "preamble", compile)
    assert_refused(fn -> Array.reduce(x, {"a +", 0}) end, ~s(operator "a +"), compile)
    assert_refused(fn -> Array.map(x, "float s; return s + x;") end, "uninitialized", compile)
    assert_refused(fn -> Array.map(x, "x / 2", type: :s32) end, "option :type", compile)
    assert_refused(fn -> Array.map(x, :sum) end, ["expression", "string"])
    assert_refused(fn -> Array.map([k: 1], "k") end, "must include an array")
  end

  test "a name stays a name" do
    x = Array.zeros(1, :f32)

    for name <- [:"a) { return 1; } void f(int b", :"a\n", :int, :float4, :kernel, :é] do
      assert_refused(fn -> Array.map([{name, x}], "1") end, "identifier")
    end

    assert_refused(fn -> Array.map([a: x, a: x], "a") end, "given twice")
  end

  test "into must suit the result" do
    x = Array.zeros(3, :f32)
    assert_refused(fn -> Array.add(x, 1, into: Array.zeros(2, :f32)) end, ["{2}", "{3}"])
    assert_refused(fn -> Array.less(x, 1, into: x) end, ["f32", "u8"])
    assert list(Array.map(x, "(int) (x + 1.75)", into: Array.zeros(3, :u8))) == [1, 1, 1]
  end

  test "integer arithmetic wraps, and division never traps" do
    values = [-2_147_483_648, -7, -1, 0, 1, 2, 7, 2_147_483_647]
    {a, b} = {Array.from_list(Enum.map(values, &[&1]), :s32), Array.from_list(values, :s32)}
    wrap = &(Integer.mod(&1 + 2 ** 31, 2 ** 32) - 2 ** 31)
    flag = fn compare -> &if(compare.(&1, &2), do: 1, else: 0) end

    for {operation, expected} <- [
          add: &+/2,
          subtract: &-/2,
          multiply: &*/2,
          quotient: &if(&2 == 0, do: 0, else: div(&1, &2)),
          remainder: &if(&2 == 0, do: 0, else: rem(&1, &2)),
          minimum: &min/2,
          maximum: &max/2,
          equal: flag.(&==/2),
          not_equal: flag.(&!=/2),
          less: flag.(&</2),
          less_equal: flag.(&<=/2),
          greater: flag.(&>/2),
          greater_equal: flag.(&>=/2)
        ] do
      assert {operation, list(apply(Array, operation, [a, b]))} ==
               {operation, for(x <- values, do: for(y <- values, do: wrap.(expected.(x, y))))}
    end

    assert list(Array.negate(b)) == Enum.map(values, &wrap.(-&1))
    assert list(Array.abs(b)) == Enum.map(values, &wrap.(abs(&1)))
    powers = Array.pow(Array.from_list([[-1], [3]], :s32), Array.from_list([-3, 0, 5, 21], :s32))
    assert list(powers) == [[-1, 1, -1, -1], [0, 1, 243, wrap.(3 ** 21)]]
  end

  test "float arithmetic keeps the special values" do
    {a, b} = {Array.from_list([1, -7, 0, :nan], :f32), Array.from_list([0, 2, 0, 1], :f32)}
    assert list(Array.divide(a, b)) == [:infinity, -3.5, :nan, :nan]
    assert list(Array.remainder(a, b)) == [:nan, -1.0, :nan, :nan]
    assert list(Array.minimum(b, a)) == [0.0, -7.0, 0.0, :nan]
    assert list(Array.not_equal(a, a)) == [0, 0, 0, 1]

    assert list(Array.select(Array.less(a, b), a, :infinity)) == [
             :infinity,
             -7.0,
             :infinity,
             :infinity
           ]

    assert_in_delta Array.at(Array.pow(a, b), 1), 49, 1.0e-4
    assert_refused(fn -> Array.quotient(a, b) end, "divide")
  end

  test "complex and half arithmetic" do
    z = Array.from_list([{3, 4}], :c64)
    assert list(Array.multiply(z, {1, 2})) == [{-5.0, 10.0}]
    assert list(Array.add(z, Array.from_list([1], :u8))) == [{4.0, 4.0}]
    assert list(Array.map(z, "x.y")) == [{4.0, 0.0}]
    assert list(Array.map(z, "c64_conj(x);")) == [{3.0, -4.0}]
    assert list(Array.equal(z, {3, 4})) == [1]
    assert_in_delta Array.at(Array.abs(z), 0), 5, 1.0e-5
    {re, im} = Array.at(Array.divide(Array.multiply(z, 1.0e30), {0, 1.0e30}), 0)
    assert abs(re - 4) + abs(im + 3) < 1.0e-5
    assert_refused(fn -> Array.less(z, z) end, "complex")

    half = Array.from_list([0.1, 2048], :f16)
    assert list(Array.add(half, 1)) == [1.099609375, 2048.0]
    assert list(Array.equal(half, 0.1)) == [1, 0]
  end

  @tag needs: :f64
  test "types meet as they do in Nx" do
    for {a, b, type} <- [
          {:u8, :s8, {:s, 16}},
          {:u64, :s8, {:s, 64}},
          {:s64, :f16, {:f, 16}},
          {:f64, :c64, {:c, 128}},
          {:u8, 255, {:u, 8}},
          {:u8, 256, {:u, 16}},
          {:u8, -1, {:s, 16}},
          {:s32, 0.5, {:f, 32}},
          {:f16, 0.5, {:f, 16}},
          {:f32, {0, 1}, {:c, 64}},
          {:f32, {:f64, 1}, {:f, 64}}
        ] do
      b = if is_atom(b), do: Array.zeros(0, b), else: b
      assert Array.type(Array.add(Array.zeros(0, a), b)) == type
    end

    assert list(Array.divide(Array.from_list([1], :s8), 2)) == [0.5]
    assert list(Array.greater(Array.from_list([0, 2 ** 63], :u64), -1)) == [1, 1]
    assert list(Array.less(Array.from_list([-1, 5], :s8), 2 ** 63)) == [1, 1]
    assert_refused(fn -> Array.add(Array.zeros(1, :s32), 2 ** 64) end, "s64")
  end

  test "as_type wraps integers, and saturates floats" do
    floats = Array.from_list([-1.9, 1.9, 1.0e10, :neg_infinity, :nan], :f32)
    assert list(Array.as_type(floats, :s8)) == [-1, 1, 127, -128, 0]
    assert list(Array.as_type(Array.from_list([-1, 257], :s32), :u8)) == [255, 1]
    assert list(Array.as_type(Array.from_list([2.5], :f16), :c64)) == [{2.5, 0.0}]
    assert_refused(fn -> Array.as_type(Array.zeros(0, :c64), :f32) end, "x.x")
  end
end
