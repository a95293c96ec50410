defmodule PathTest do
  @moduledoc "From a device to a result, through each front door, with nothing cached or started."
  use Support.Case

  @source "kernel void axpy(float a, global const float *x, global float *y) { size_t i = get_global_id(0); y[i] += a * x[i]; }"

  setup do
    %{cold: [env: [{"POCL_CACHE_DIR", scratch()}, {"OPENCL_CACHE_DIR", scratch()}]]}
  end

  defp x, do: floats(1..100)
  defp y, do: floats(List.duplicate(0.5, 100))
  defp expected, do: floats(for n <- 1..100, do: 2 * n + 0.5)

  test "Elixir", %{cold: cold} do
    VM.run(cold, fn ->
      {:ok, device} = Device.select("gpu,cpu")
      {:ok, context} = Context.new(device)
      {:ok, queue} = Queue.new(context)
      {:ok, program} = Program.build(context, @source)
      {:ok, axpy} = Program.kernel(program, "axpy")
      {:ok, x} = Buffer.new(queue, 400)
      {:ok, y} = Buffer.from_binary(queue, y())
      {:ok, written} = Buffer.write(x, x())
      {:ok, done} = OpenCL.launch(queue, axpy, [2, x, y], global_size: 100, wait_for: [written])
      assert Event.await(done, 60_000) == :ok
      assert Buffer.read(y) == {:ok, expected()}

      for handle <- [done, x, y, axpy, program, queue, context],
          do: assert(OpenCL.release(handle) == :ok)
    end)
  end

  test "Erlang", %{cold: cold} do
    VM.run(cold, fn ->
      {:ok, device} = :opencl_device.select(~c"gpu,cpu")
      queue = :opencl_queue.default(device)
      {:ok, program} = :opencl_program.build(queue, to_charlist(@source))
      {:ok, axpy} = :opencl_program.kernel(program, :axpy)
      {:ok, x} = :opencl_buffer.from_binary(queue, x())
      {:ok, y} = :opencl_buffer.new(queue, 400, %{data: y()})
      {:ok, _} = :opencl.launch(queue, axpy, [2.0, x, y], %{groups: 25, group_size: 4})
      {:ok, read} = :opencl_buffer.read_async(y)
      {:ok, ref} = :opencl_event.notify(read)
      assert_receive {:opencl, ^ref, {:ok, result}}, 60_000
      assert result == expected()
      assert :opencl.release(y) == :ok
      assert {:error, error} = :opencl_buffer.read(y)
      assert error == %{reason: :released, message: "buffer is a buffer that has been released"}
    end)
  end

  test "classic", %{cold: cold} do
    VM.run(cold, fn ->
      setup = :clu.setup(:all)
      {:ok, queue} = :cl.create_queue(:clu.context(setup), :clu.device(setup), [])
      {:ok, program} = :clu.build_source(setup, @source)
      {:ok, axpy} = :cl.create_kernel(program, ~c"axpy")
      {:ok, x} = :cl.create_buffer(:clu.context(setup), [:read_only], 400)
      {:ok, y} = :cl.create_buffer(:clu.context(setup), [], 400, y())
      {:ok, written} = :cl.enqueue_write_buffer(queue, x, 0, 400, x(), [])
      :ok = :clu.apply_kernel_args(axpy, [2.0, x, y])
      {:ok, done} = :cl.enqueue_nd_range_kernel(queue, axpy, [100], [], [written])
      {:ok, read} = :cl.enqueue_read_buffer(queue, y, 0, 400, [done])
      assert :cl.wait_for_events([done, read]) == [{:ok, :completed}, {:ok, expected()}]
      assert :clu.teardown(setup) == :ok
      refute List.keymember?(Application.started_applications(), :cl, 0)
    end)
  end
end
