defmodule FaultTest do
  @moduledoc "Fails each driver call of a whole program in turn."
  use Support.Case

  @tag needs: :intel_cpu
  test "a large fill that is refused halfway is an error, and can be made again" do
    Layer.run(fn ->
      buffer = Buffer.from_binary!(new_queue(), pattern(4_000_000))
      Layer.fail(:clEnqueueCopyBuffer, -59, skip: 2)
      assert {:error, %Error{code: -59}} = Buffer.fill(buffer, "ab")
      Buffer.fill!(buffer, "cd")
      assert Buffer.read!(buffer) == :binary.copy("cd", 2_000_000)
    end)
  end

  test "a replay that runs out of memory halfway does not run its first steps again" do
    Layer.run(fn ->
      queue = new_queue()
      {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([0]))}
      steps = fn -> for k <- [1, 10], do: OpenCL.launch!(queue, add, [x, k], global_size: 1) end
      recording = OpenCL.Flow.record!(queue, steps)
      Layer.fail(:clEnqueueNDRangeKernel, -4, skip: 1)
      assert_error(OpenCL.Flow.replay(recording), :command_failed, "stopped after 1")
      assert read_ints(x) == [1]
    end)
  end

  @code -59

  # Failures of these are absorbed: nobody is there to hear of them, or there is another way.
  @absorbed ~w(clGetEventInfo clWaitForEvents clSetEventCallback clFlush)a

  defp program(device) do
    with {:ok, context} <- Context.new(device, pool_cap: 0),
         {:ok, queue} <- Queue.new(context, profiling: true),
         {:ok, program} <- Program.build(context, add_source(), cache: false),
         {:ok, add} <- Program.kernel(program, :add),
         {:ok, x} <- Buffer.new(queue, 1024),
         {:ok, y} <- Buffer.from_binary(queue, ints(1..4), svm: :coarse),
         {:ok, part} <- Buffer.sub_buffer(x, 0, 16),
         {:ok, image} <- Image.new(queue, {2, 2}, {:rgba, :unsigned_int8}),
         {:ok, _} <- Sampler.new(context),
         {:ok, gate} <- Event.new(context),
         {:ok, held} <- Buffer.copy(y, part, wait_for: [gate]),
         :ok <- Event.complete(gate),
         :ok <- Event.await(held),
         {:ok, _} <- Buffer.write(x, ints([10])),
         {:ok, _} <- OpenCL.launch(queue, add, [y, 1], global_size: 4),
         {:ok, launch} <- OpenCL.launch(queue, add, [part, 1], global_size: 4),
         {:ok, _} <- Buffer.copy_rect(x, y, {4, 2}, []),
         {:ok, _} <- Image.fill(image, {0, 0, 0, 0}, region: 1),
         {:ok, _} <- Image.copy(part, image),
         {:ok, _} <- Queue.migrate(queue, [x]),
         {:ok, _} <- Queue.barrier(queue),
         {:ok, pixels} <- Image.read(image),
         {:ok, mapped} <- Mapping.open(part, [], &Mapping.read!/1),
         {:ok, bytes} <- Buffer.read(y, size: 8),
         :ok <- Queue.finish(queue),
         {:ok, _} <- :cl.get_event_profiling_info(OpenCL.to_classic(launch), :command_end),
         do: {:ok, [pixels, mapped, bytes]}
  end

  @tag needs: :coarse_svm
  test "the error arrives or is harmless, and every object is released" do
    Layer.run(fn ->
      device = Device.default!()
      run = fn -> in_process(fn -> program(device) end) end
      right = {:ok, [ints([11, 3, 4, 5]), ints([11, 3, 4, 5]), ints([11, 3])]}
      Layer.reset()
      assert run.() == right
      eventually(fn -> assert Layer.live() == %{} end)

      calls =
        for {function, threads} <- Layer.calls(), do: {function, Enum.sum(Map.values(threads))}

      assert length(calls) > 40

      # A release that fails cannot be repeated safely, so the object is lost; see the next test.
      for {function, count} <- calls, not release?(function), skip <- 0..(min(count, 8) - 1) do
        Layer.reset()
        Layer.fail(function, @code, skip: skip)

        case run.() do
          {:error, %Error{code: code, message: message}} ->
            assert {function, code} ==
                     {function, if(function == :clSVMAlloc, do: -4, else: @code)}

            assert message =~ "#{function}"

          {:error, :invalid_operation} ->
            assert function == :clGetEventProfilingInfo

          result ->
            # An allocation that gives no reason is tried again.
            assert {function, result} == {function, right}
            assert function in [:clSVMAlloc | @absorbed]
        end

        eventually(fn -> assert {function, skip, Layer.live()} == {function, skip, %{}} end)
      end
    end)
  end

  @tag needs: :coarse_svm
  test "a release that fails costs that object and nothing else" do
    Layer.run(fn ->
      device = Device.default!()

      kinds = [
        clReleaseMemObject: :mem,
        clReleaseEvent: :event,
        clReleaseKernel: :kernel,
        clReleaseSampler: :sampler
      ]

      for {function, _} <- kinds, do: Layer.fail(function, @code)
      assert {:ok, _} = in_process(fn -> program(device) end)
      eventually(fn -> assert Layer.live() == Map.new(kinds, &{elem(&1, 1), 1}) end)
    end)
  end

  defp release?(function),
    do: function == :clSVMFree or String.starts_with?("#{function}", "clRelease")
end
