defmodule Gpu.BlockingTest do
  @moduledoc "Drivers that block behind a busy queue, call back late, or wait for a flush."
  use Support.Case

  alias OpenCL.{Array, Flow}

  defp all_threads,
    do: Layer.calls() |> Map.values() |> Enum.flat_map(&Map.keys/1) |> Enum.uniq()

  # One of each kind of call, with its result checked.
  defp use_everything(queue, add) do
    x = Buffer.new!(queue, 64)
    Buffer.write!(x, ints(1..16))
    event = OpenCL.launch!(queue, add, [x, 1], global_size: 16)
    Queue.flush!(queue)
    assert is_map(OpenCL.info!(event)) and is_map(OpenCL.info!(x)) and is_map(OpenCL.info!(add))
    assert Buffer.read_rect!(x, {4, 2}, row_pitch: 8) == ints([2, 4])
    Buffer.fill!(x, ints([7]), size: 8)
    Buffer.copy!(x, Buffer.new!(queue, 64))
    Mapping.open!(x, [], &Mapping.write!(&1, ints([9])))
    assert Enum.take(read_ints(x), 3) == [9, 7, 4]

    {:ok, read} =
      :cl.enqueue_read_buffer(OpenCL.to_classic(queue), OpenCL.to_classic(x), 0, 4, [])

    assert :cl.wait(read) == {:ok, ints([9])}

    array = Array.from_list([1, 2, 3], :s32, queue: queue)
    assert Array.sum(Array.add(array, 1)) == 9
    doubled = Flow.run!(queue, &Array.add(Array.to_device(array, &1), Array.to_device(array, &1)))
    assert Array.to_list(doubled) == [2, 4, 6]

    recording = Flow.record!(queue, fn -> OpenCL.launch!(queue, add, [x, 1], global_size: 1) end)
    for _ <- 1..2, do: Flow.replay!(recording)
    assert hd(read_ints(x)) == 11
    OpenCL.release!(x)
    Queue.finish!(queue)
  end

  test "a normal scheduler never calls an unknown driver, however fast it has been" do
    Layer.run([trusted: false], fn ->
      queue = new_queue()
      add = kernel(queue, add_source())
      for _ <- 1..100, do: use_everything(queue, add)
      assert Enum.sort(all_threads()) == [:dirty, :other]
    end)
  end

  test "it does call one that is known never to block" do
    Layer.run(fn ->
      queue = new_queue()
      :ok = :opencl_nif.set_promotion_threshold(10_000)
      add = kernel(queue, add_source())
      for _ <- 1..10, do: use_everything(queue, add)
      assert :normal in all_threads()
    end)
  end

  for commands <- [
        ["block_transfers"],
        ["block clEnqueueNDRangeKernel", "block clFlush", "block clReleaseMemObject"],
        ["depth 2", "lazy_flush", "callbacks never"],
        ["discrete"]
      ] do
    test "results are right with #{Enum.join(commands, ", ")}" do
      Layer.run([commands: unquote(commands)], fn ->
        queue = new_queue()
        add = kernel(queue, add_source())
        concurrently(1..3, fn _ -> for _ <- 1..5, do: use_everything(new_queue(), add) end)
        refute :normal in all_threads()
      end)
    end
  end

  test "a blocked transfer keeps no scheduler, no caller and no other queue" do
    Layer.run([commands: ["block_transfers"], flags: ~w(+S 1 +SDcpu 1)], fn ->
      {queue, other} = {new_queue(), new_queue()}
      {x, y} = {Buffer.from_binary!(queue, "x"), Buffer.from_binary!(other, "y")}
      Buffer.write!(x, "x")
      Buffer.fill!(y, "y")
      Enum.each([queue, other], &Queue.finish!/1)

      Layer.delay(:clEnqueueReadBuffer, 60_000)
      read = Buffer.read_async!(x)
      eventually(fn -> assert Layer.count(:clEnqueueReadBuffer) == 1 end)
      behind = Buffer.write!(x, "z")

      assert OpenCL.dirty_noop() == :ok
      assert Event.await(Buffer.fill!(y, "w"), 30_000) == :ok
      for event <- [read, behind], do: assert_error(Event.await(event, 0), :timeout)
    end)
  end

  test "queues that wait for each other keep their order, though nothing runs unflushed" do
    Layer.run([commands: ["lazy_flush", "block_transfers"]], fn ->
      queues = for _ <- 1..3, do: new_queue()
      blend = kernel(hd(queues), "kernel void k(global uint *x, uint k) { *x = 31 * *x + k; }")
      x = Buffer.new!(hd(queues), 4)

      last =
        Enum.reduce(1..600, [], fn k, waits ->
          queue = Enum.at(queues, rem(k * k + div(k, 7), 3))
          [OpenCL.launch!(queue, blend, [x, k], global_size: 1, wait_for: waits)]
        end)

      expected = Enum.reduce(1..600, 0, &Bitwise.band(31 * &2 + &1, 0xFFFFFFFF))
      assert Buffer.read!(x, wait_for: last) == ints([expected])
    end)
  end

  test "another queue follows the first write to new memory, though the driver does not have it yet" do
    Layer.run([trusted: false], fn ->
      context = Context.new!(Device.default!())
      {queue, other} = {Queue.new!(context), Queue.new!(context)}
      used = Buffer.new!(queue, 4096)
      Event.await!(Buffer.fill!(used, <<9>>))
      OpenCL.release!(used)
      eventually(fn -> assert Context.memory!(context).pooled == 4096 end)

      # The driver knows a pooled block, so the write returns at once, and waits behind the barrier.
      x = Buffer.new!(queue, 4096)
      Layer.delay(:clEnqueueBarrierWithWaitList, 300)
      Queue.barrier!(queue)
      Buffer.write!(x, pattern(4096))
      assert Buffer.read!(x, queue: other) == pattern(4096)
    end)
  end

  test "queues that race for the first use of the same memory all finish" do
    Layer.run([trusted: false], fn ->
      context = Context.new!(Device.default!())
      queues = for _ <- 1..4, do: Queue.new!(context)

      for _ <- 1..200 do
        buffers = for _ <- 1..4, do: Buffer.new!(hd(queues), 64)

        copy = fn {queue, turn} ->
          [a, b, c, d] = Enum.drop(buffers, turn) ++ Enum.take(buffers, turn)
          for {from, to} <- [{a, b}, {c, d}], do: Buffer.copy!(from, to, queue: queue)
        end

        pairs = Enum.with_index(queues ++ queues, &{&1, rem(div(&2, 2), 4)})

        for {:ok, events} <- Task.async_stream(pairs, copy, max_concurrency: 8),
            do: Event.await_all!(events)

        for buffer <- buffers, do: assert(Buffer.read!(buffer) == <<0::64*8>>)
        Enum.each(buffers, &OpenCL.release!/1)
      end
    end)
  end

  test "the driver's refusal of a new launch is still the caller's error, and has no effect" do
    Layer.run([trusted: false], fn ->
      queue = new_queue()
      {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([1, 2, 3]))}
      Layer.fail(:clEnqueueNDRangeKernel, -54)
      launch = fn -> OpenCL.launch(queue, add, [x, 1], global_size: 3) end
      assert_error(launch.(), :invalid_work_group_size, "kernel add")
      assert {:ok, _} = launch.()
      assert read_ints(x) == [2, 3, 4]
    end)
  end

  test "a late refusal is an error from every result that depends on it" do
    Layer.run([trusted: false], fn ->
      queue = new_queue()
      x = Array.from_list([1, 2], :s32, queue: queue)
      # With its memory in the pool and its range seen, the next such launch is not waited for.
      in_process(fn -> assert Array.to_list(Array.negate(x)) == [-1, -2] end)
      eventually(fn -> assert Context.memory!(queue).pooled > 0 end)

      Layer.fail(:clEnqueueNDRangeKernel, -59)
      y = Array.negate(x)
      assert_error(Queue.finish(queue), :command_failed, "an earlier command")

      for use <- [&Array.to_list/1, &Array.to_list/1, &Array.sum/1, &Array.add(&1, x)] do
        assert %{code: -59} = assert_raise(Error, fn -> use.(y) end)
      end

      assert Array.to_list(Array.negate(x)) == [-1, -2]
    end)
  end

  test "the result of a launch that was cancelled is an error, and not zeros", %{queue: queue} do
    {x, gate} = {Array.from_list([1, 2], :s32, queue: queue), Event.new!(queue)}
    Queue.barrier!(queue, wait_for: [gate])
    y = Array.negate(x)
    Event.fail!(gate)
    assert assert_raise(Error, fn -> Array.to_list(y) end).message =~ "user event was failed"
    assert Array.to_list(Array.copy(x, into: y)) == [1, 2]
  end

  test "a held command that the driver refuses fails those that were held behind it", %{
    queue: queue
  } do
    {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([1, 2, 3]))}
    gate = Event.new!(queue)
    OpenCL.launch!(queue, add, [x, 1], global_size: 3, group_size: 1_000_000, wait_for: [gate])
    read = Buffer.read_async!(x)
    Event.complete!(gate)
    assert_error(Event.await(read), :command_failed, "kernel add")
  end

  test "what a failed task left unwritten is an error after its flow, and in the next", %{
    queue: queue
  } do
    far = Queue.new!(Context.new!(Device.default!()))
    {flow, x} = {Flow.new!([queue, far]), Array.from_list([1, 2], :s32, queue: queue)}
    {gate, there} = {Event.new!(flow), Array.to_device(x, Flow.on(flow, 1))}

    new =
      Flow.task!(flow, [name: "a", wait_for: [gate]], fn ->
        Array.negate(Array.to_device(x, flow))
      end)

    Flow.task!(flow, [name: "b", wait_for: [gate]], fn -> Array.negate(there, into: there) end)
    Event.fail!(gate)
    assert_error(Flow.finalize(flow), :task_failed)

    for array <- [new, x], next <- [queue, Flow.on(Flow.new!([queue, far]), 1)] do
      error =
        assert_raise Error, fn ->
          array |> Array.to_device(queue) |> Array.to_device(next) |> Array.sum()
        end

      assert error.reason == :task_failed
    end
  end

  test "a wait that needs polling ends, and then nothing polls" do
    Layer.run([commands: ["callbacks never"]], fn ->
      queue = new_queue()
      {spin, x} = {kernel(queue, spin_source()), Buffer.new!(queue, 4)}
      OpenCL.launch!(queue, spin, [x, 50_000_000], global_size: 1)
      assert Buffer.read!(x) == ints([spun(0, 50_000_000)])

      # Nor for a waiter of the host's own event.
      gate = Event.new!(queue)
      ref = Event.notify!(Queue.marker!(queue, wait_for: [gate]))
      eventually(fn -> refute :opencl_nif.memory_stats().running end)
      Layer.reset()
      refute_receive {:opencl, ^ref, _}, 100
      assert Layer.count(:clGetEventInfo) == 0
      Event.complete!(gate)
      assert_receive {:opencl, ^ref, :ok}
    end)
  end
end
