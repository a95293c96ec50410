defmodule Graph.ColdStartTest do
  @moduledoc "What is compiled, and when."
  use Support.ArrayCase

  for style <- [:runs, :groups] do
    test "in #{style}, going from one element to two compiles nothing" do
      Layer.run(fn ->
        queue = styled_queue(unquote(style))

        for {name, work} <- [
              multiply: &Array.multiply(&1, 3),
              add: &Array.add(&1, Array.copy(&1)),
              map: &Array.map(&1, "x + i"),
              sum: &Array.sum/1,
              argmax: &Array.argmax/1,
              mean: &Array.mean/1,
              dot: &Array.dot(&1, &1),
              scan: &Array.cumulative_sum/1,
              sort: &Array.sort/1,
              argsort: &Array.argsort/1,
              filter: &Array.filter(&1, "x > 0"),
              histogram: &Array.histogram(&1, 4, range: {0, 4}),
              gather: &Array.gather(&1, Array.as_type(Array.multiply(&1, 0), :s32)),
              uniform: &Array.uniform(&1.shape, :f32, queue: queue),
              jit: Array.jit(&Array.exp(Array.add(&1, 1)))
            ] do
          [one, two] =
            for values <- [[1], [1, 2]] do
              work.(array(values, :f32, queue))
              Layer.count(:clBuildProgram)
            end

          assert {name, two} == {name, one}
        end
      end)
    end
  end

  test "a graph's programs are built side by side" do
    Layer.run([flags: ~w(+S 2:2), env: [{"OPENCL_CACHE_DIR", scratch()}]], fn ->
      x = Array.from_list([1, 2], :s32)
      Layer.delay(:clBuildProgram, 60_000)
      spawn(fn -> Array.jit(&{Array.add(&1, 71), Array.sum(&1)}).(x) end)
      eventually(fn -> assert Layer.count(:clCreateProgramWithSource) == 2 end)
    end)
  end

  test "a mistake in one of them is the caller's error, and leaves no message", %{queue: queue} do
    Process.flag(:trap_exit, true)
    x = array([1, 2], :s32, queue)
    both = Array.jit(&{Array.negate(&1), Array.map(&1, "x +", type: :s32), Array.abs(&1)})
    assert_refused(fn -> both.(x) end, "x +", :build_program_failure)
    refute_received _
  end

  test "a warm-up returns with its programs on disk, and another VM compiles nothing" do
    folder = scratch()
    options = [env: [{"OPENCL_CACHE_DIR", folder}]]
    work = fn -> Array.sum(Array.sort(Array.from_list([3, 1, 2], :s32))) end

    Layer.run(options, fn ->
      assert OpenCL.warm_up(work) == 6
      assert [_, _] = Path.wildcard(Path.join(folder, "*.clprogram"))
    end)

    Layer.run(options, fn ->
      assert work.() == 6
      assert Layer.count(:clCreateProgramWithSource) == 0
    end)
  end

  test "a warm-up passes on what its function raises, and refuses anything else" do
    assert_raise RuntimeError, fn -> OpenCL.warm_up(fn -> raise "no model" end) end
    assert_refused(fn -> OpenCL.warm_up(& &1) end, "no arguments")
  end

  test "the kept plan of a call tells its operands apart, and still checks them", %{queue: queue} do
    [x, y] = for values <- [[1, 2], [10, 30]], do: array(values, :s32, queue)

    assert Enum.map([[x, x], [x, y], [y, x], [y, y]], &list(apply(Array, :subtract, &1))) == [
             [0, 0],
             [-9, -28],
             [9, 28],
             [0, 0]
           ]

    assert list(Enum.reduce(1..3000, x, fn _, total -> Array.add(total, y) end)) == [
             30_001,
             90_002
           ]

    assert_refused(
      fn -> Array.subtract(x, %{array([1], :s32, queue) | shape: {2}}) end,
      "fields of b"
    )

    OpenCL.release!(y)
    assert_refused(fn -> Array.subtract(x, y) end, "b is an array", :released)
  end
end
