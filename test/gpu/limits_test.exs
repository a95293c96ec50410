defmodule Gpu.LimitsTest do
  @moduledoc "Devices and drivers that offer less than a CPU's."
  use Support.Case
  use OpenCL.Kernels

  alias OpenCL.{Array, Flow}

  defkernel scale(i, x, y, k) do
    y[i] = x[i] * k
  end

  defp use_arrays(queue) do
    x = Array.from_list([3.0, 1.0, 2.0, 4.0], :f32, queue: queue)
    square = Array.reshape(x, {2, 2})
    assert Array.sum(Array.add(x, 1)) == 14.0
    assert Array.to_list(Array.sort(x)) == [1.0, 2.0, 3.0, 4.0]
    assert Array.to_list(Array.cumulative_sum(x)) == [3.0, 4.0, 6.0, 10.0]
    assert Array.to_list(Array.sum(square, axis: 0)) == [5.0, 5.0]

    assert Array.to_list(Array.matmul(square, Array.transpose(square))) == [
             [10.0, 10.0],
             [10.0, 20.0]
           ]

    y = Array.full(4, 0, :f32, queue: queue)
    OpenCL.parallel_for(4, scale(), [x, y, 2.0])
    assert Array.to_list(y) == [6.0, 2.0, 4.0, 8.0]

    {negated, sum} =
      Flow.run!(queue, fn flow ->
        shared = Array.to_device(x, flow)
        {Array.to_list(Array.negate(shared)), Array.sum(shared)}
      end)

    assert {negated, sum} == {[-3.0, -1.0, -2.0, -4.0], 10.0}
  end

  test "arrays, Elixir kernels and flows need no argument info, and nothing bad is cached" do
    cache = [{"OPENCL_CACHE_DIR", scratch()}]

    Layer.run([commands: ["no_argument_info"], env: cache], fn ->
      for style <- [:runs, :groups] do
        queue = new_queue()
        :opencl_target.override(queue, %{style: style, loops: style})
        use_arrays(queue)
      end

      # Only `const` tells the flow that both tasks merely read.
      flow = Flow.new!(new_queue(), trace: true)
      x = Array.from_list([1], :s32, queue: flow)
      Enum.each([&Array.negate/1, &Array.abs/1], & &1.(x))
      refute {"negate", "abs"} in elem(Support.FlowCase.graph(flow), 1)
      kernel(flow, add_source())
    end)

    Layer.run([env: cache], fn ->
      queue = new_queue()
      x = Buffer.new!(queue, 4)
      OpenCL.launch!(queue, kernel(queue, add_source()), [x, 5], global_size: 1)
      assert read_ints(x) == [5]
    end)
  end

  test "typedefs and structs are measured within the device's group size" do
    Layer.run([commands: ["max_group 4"]], fn ->
      source = """
      typedef double_or_float real;
      typedef struct { int numbers[300]; } table;
      kernel void k(global float *out, real a, table t) { *out = a * t.numbers[299]; }
      """

      queue = new_queue()

      {k, out} =
        {kernel(queue, source, options: "-Ddouble_or_float=float"), Buffer.new!(queue, 4)}

      OpenCL.launch!(queue, k, [out, 1.5, ints(1..300)], global_size: 1)
      assert read_floats(out) == [450.0]

      assert_error(
        OpenCL.launch(queue, k, [out, 1.5, "short"], global_size: 1),
        :invalid_argument,
        "1200 bytes"
      )
    end)
  end

  test "generated kernels ask for exact division only of a device that has it" do
    for switch <- [:on, :off] do
      Layer.run([commands: ["exact_division #{switch}"]], fn ->
        x = Array.from_list([1.0], :f32, queue: new_queue())
        # The layer's claim is not the real driver's, which may refuse the option.
        try do
          Array.divide(x, 3)
        rescue
          error in Error -> assert switch == :on and error.reason == :invalid_build_options
        end

        assert Layer.options() =~ "-cl-fp32-correctly-rounded-divide-sqrt" == (switch == :on)
      end)
    end
  end

  @tag needs: :exact_division
  test "there, f32 division and square root are correctly rounded", %{queue: queue} do
    :rand.seed(:exsss, {1, 2, 3})
    narrow = fn list -> for <<n::float-32-native <- floats(list)>>, do: n end
    [as, bs] = for _ <- 1..2, do: narrow.(for _ <- 1..5000, do: :rand.uniform() * 1000 + 0.001)
    [a, b] = for list <- [as, bs], do: Array.from_list(list, :f32, queue: queue)
    # Doubles have enough digits that rounding twice changes nothing.
    assert Array.to_list(Array.divide(a, b)) == narrow.(Enum.zip_with(as, bs, &(&1 / &2)))
    assert Array.to_list(Array.map([a: a], "sqrt(a)")) == narrow.(Enum.map(as, &:math.sqrt/1))
  end

  @tag needs: :pocl
  test "a device that does not answer hides no other" do
    Layer.run([commands: ["broken_device 0"], env: two_devices()], fn ->
      assert [device] = Device.list()
      assert Buffer.read!(Buffer.from_binary!(device, "second")) == "second"
    end)
  end

  @tag needs: :two_platforms
  test "nor does a platform" do
    Layer.run([commands: ["broken_platform 0"]], fn ->
      assert [_] = OpenCL.Platform.list()
      assert Buffer.read!(Buffer.from_binary!(Device.default!(), "second")) == "second"
    end)
  end

  @tag needs: :images
  test "an OpenCL 1.1 device does what it can, and names what it cannot" do
    Layer.run([commands: ["version 1.1"]], fn ->
      {queue, other} = {new_queue(), new_queue()}
      use_arrays(queue)

      x = Buffer.new!(queue, 1_000_000)
      filled = Buffer.fill!(x, "ab", offset: 2, size: 999_996)
      Queue.barrier!(other, wait_for: [filled])
      assert Buffer.read!(x, queue: other) == <<0, 0>> <> :binary.copy("ab", 499_998) <> <<0, 0>>

      OpenCL.launch!(queue, kernel(queue, add_source()), [x, {:int, 1}], global_size: 1)
      assert Buffer.read!(x, size: 4) == <<1, 0, "ab">>

      image = Image.new!(queue, {2, 1}, {:rgba, :unsigned_int8})
      assert Image.read!(image) == <<0::64>>
      assert OpenCL.info!(queue.device).version =~ "1.1"

      for {result, what} <- [
            {Image.fill(image, {1, 1, 1, 1}), "filling images"},
            {Image.new(queue, {2}, {:rgba, :unsigned_int8}), "a 1D image"},
            {Queue.migrate(queue, [x]), "migrating"},
            {Buffer.new(queue, 4, host_access: :none), "host's access"},
            {Program.compile(queue, add_source()), "linking"}
          ],
          do: assert_error(result, :unsupported, what)

      assert Layer.traffic().too_new == 0
    end)
  end

  test "an embedded device without 64-bit integers runs kernels, and says why it has no arrays" do
    Layer.run([commands: ["embedded"]], fn ->
      queue = new_queue()
      x = Buffer.new!(queue, 4)
      OpenCL.launch!(queue, kernel(queue, add_source()), [x, 5], global_size: 1)
      assert read_ints(x) == [5]

      error = assert_raise Error, fn -> Array.iota(3, :s32, queue: queue) end
      assert error.reason == :unsupported and error.message =~ "64-bit integers"
    end)
  end
end
