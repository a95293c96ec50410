defmodule Gpu.CardTest do
  @moduledoc "A card with memory of its own."
  use Support.Case

  alias OpenCL.{Array, Flow}

  @card [commands: ["discrete"]]
  @mib 1_048_576

  test "large transfers go through a few aligned, pinned buffers, in chunks that overlap" do
    Layer.run(@card, fn ->
      sizes = [@mib, @mib + 1, 9 * @mib - 3, 20 * @mib]

      for size <- sizes do
        data = pattern(size)
        x = Buffer.from_binary!(new_queue(), data)
        assert :copy_host_ptr in OpenCL.info!(x, :flags)
        assert Buffer.read!(x) == data
        y = Buffer.new!(new_queue(), size + 7)
        Buffer.write!(y, data, offset: 5)
        assert Buffer.read!(y, offset: 4, size: size + 2) == <<0, data::binary, 0>>
      end

      traffic = Layer.traffic()
      assert %{pageable_read: 0, pageable_written: 0, unaligned_pinned: 0} = traffic
      assert traffic.pinned_written == 2 * Enum.sum(sizes)
      assert traffic.most_pinned_in_flight == 2

      concurrently(1..12, fn n ->
        data = :binary.copy(<<n>>, 6 * @mib)
        assert Buffer.read!(Buffer.from_binary!(new_queue(), data)) == data
      end)

      assert Layer.traffic().peak_pinned_bytes < 33 * @mib
    end)
  end

  test "where memory is unified, nothing is pinned" do
    Layer.run([commands: ["device all integrated"]], fn ->
      data = pattern(5 * @mib)
      assert Buffer.read!(Buffer.from_binary!(new_queue(), data)) == data
      assert Layer.traffic().peak_pinned_bytes == 0
    end)
  end

  test "a pinned transfer that is refused halfway is an error, and the next one is right" do
    Layer.run(@card, fn ->
      data = pattern(16 * @mib)
      x = Buffer.from_binary!(new_queue(), data)
      Layer.fail(:clEnqueueReadBuffer, -59, skip: 2)
      assert {:error, %Error{code: -59}} = Buffer.read(x)
      assert Buffer.read!(x) == data
    end)
  end

  test "an upload that fails on the device is an error, whatever the wait says" do
    Layer.run(@card, fn ->
      queue = new_queue()
      Buffer.from_binary!(queue, pattern(2 * @mib))
      Layer.fail_next_command(-5)

      assert %{code: -5} =
               assert_error(Buffer.from_binary(queue, pattern(2 * @mib)), :device_lost)
    end)
  end

  test "working buffers live on the device, the classic ones too, unless the user asks" do
    Layer.run(@card, fn ->
      queue = new_queue()
      add = kernel(queue, add_source())
      context = OpenCL.to_classic(OpenCL.info!(queue, :context))

      pinned_after = fn buffer ->
        Event.await!(OpenCL.launch!(queue, add, [buffer, 1], global_size: 1))
        Layer.traffic().pinned_arguments
      end

      {:ok, classic} = :cl.create_buffer(context, [:read_write], 64)
      assert :cl.get_mem_object_info(classic, :flags) == {:ok, [:read_write, :alloc_host_ptr]}
      assert pinned_after.(classic) == 0
      assert pinned_after.(Buffer.new!(queue, 64)) == 0
      assert pinned_after.(Buffer.new!(queue, 64, pinned: true)) == 1
      assert pinned_after.(elem(:cl.create_buffer(context, [:alloc_host_ptr], 64), 1)) == 2
    end)
  end

  test "memory that runs out at its first use is collected, and then reported" do
    Layer.run([commands: ["discrete", "late_allocation #{10 * @mib}"]], fn ->
      queue = new_queue()

      for n <- 1..12 do
        assert in_process(fn ->
                 Array.sum(Array.full(@mib + 4096 * n * n, 1, :s32, queue: queue))
               end) ==
                 @mib + 4096 * n * n
      end

      assert_error(
        Buffer.fill(Buffer.new!(queue, 11 * @mib), "x"),
        :mem_object_allocation_failure
      )

      assert Buffer.read!(Buffer.from_binary!(queue, "alive")) == "alive"
    end)
  end

  @tag needs: :large_buffers
  test "a fill of more than 2 GiB works" do
    Layer.run(@card, fn ->
      size = 2048 * @mib + 8
      x = Buffer.new!(new_queue(), size)
      Buffer.fill!(x, "abcd")

      for offset <- [0, 1024 * @mib - 4, 2048 * @mib - 4, size - 8],
          do: assert(Buffer.read!(x, offset: offset, size: 8) == "abcdabcd")

      assert Layer.traffic().largest_fill <= 1024 * @mib
    end)
  end

  @tag needs: :pocl
  test "devices of one context copy directly" do
    Layer.run([env: two_devices()] ++ @card, fn ->
      context = Context.new!(Device.list())
      queues = for device <- Device.list(), do: Queue.new!(context, device: device)
      x = Array.iota(1000, :s32, queue: hd(queues))

      Flow.run!(
        queues,
        &Array.negate(Array.to_device(x, Flow.on(&1, 1)), into: Array.to_device(x, Flow.on(&1, 1)))
      )

      assert {Layer.count(:clEnqueueReadBuffer), Layer.count(:clEnqueueCopyBuffer)} == {0, 2}
      assert Array.to_list(x) == Enum.to_list(0..-999//-1)
      for seed <- 1..3, do: Support.FlowCase.assert_random_graph(queues, seed, 60)
    end)
  end
end
