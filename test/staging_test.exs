defmodule StagingTest do
  @moduledoc "Small writes and repeated launches reach the driver in batches, which must not show."
  use Support.Case

  @mix "kernel void blend(global uint *x, uint k) { x[0] = 31 * x[0] + k; }"

  defp blended(start, ks), do: Enum.reduce(ks, start, &Bitwise.band(31 * &2 + &1, 0xFFFFFFFF))

  defp launcher(queue, x) do
    blend = kernel(queue, @mix)
    launch = &OpenCL.launch!(queue, blend, [x, &1], global_size: 1)
    # Only a launch that the driver has accepted before is staged.
    Event.await!(launch.(0))
    launch
  end

  test "commands keep their order, on their queue and for another", %{queue: queue} do
    x = Buffer.new!(queue, 4)
    {launch, other} = {launcher(queue, x), new_queue()}

    for count <- [1, 2, 23, 24, 25, 26, 500] do
      Buffer.write!(x, ints([count]))
      last = List.last(Enum.map(1..count, launch))
      where = if rem(count, 2) == 0, do: [], else: [queue: other, wait_for: [last]]
      assert Buffer.read!(x, where) == ints([blended(count, 1..count)])
    end
  end

  test "they run although nobody waits or flushes", %{queue: queue} do
    x = Buffer.new!(queue, 4)
    last = List.last(Enum.map(1..5, launcher(queue, x)))
    eventually(fn -> assert OpenCL.info!(last, :execution_status) == :complete end)
  end

  test "a waiter is not kept by a long kernel behind its own", %{queue: queue} do
    {x, spin} = {Buffer.new!(queue, 4), kernel(queue, spin_source())}
    launch = &OpenCL.launch!(queue, spin, [x, &1], global_size: 1)
    Event.await!(launch.(1))

    events = Enum.map([30_000_000, 1, 1, 1_000_000_000], launch)
    [first, second, third, long] = Enum.map(events, &Event.notify!/1)
    for ref <- [first, second, third], do: assert_receive({:opencl, ^ref, :ok})
    refute_received {:opencl, ^long, _}
    assert_receive {:opencl, ^long, :ok}, 60_000
  end

  test "small writes give back their share of the queue's bytes", %{device: device} do
    queue = Queue.new!(device, max_bytes: 10_000)
    x = Buffer.new!(queue, 4096)
    for n <- 1..3000, do: Buffer.write!(x, ints(List.duplicate(n, 1024)))
    assert read_ints(x) == List.duplicate(3000, 1024)
  end

  test "a batch leaves the scheduler, and the driver's refusal of a part is not lost" do
    Layer.run(fn ->
      queue = new_queue()
      x = Buffer.new!(queue, 4)
      launch = launcher(queue, x)
      Layer.reset()
      # While the first is slow to enqueue, the others pile up behind it.
      Layer.delay_first(:clEnqueueNDRangeKernel, 1000)
      Buffer.write!(x, ints([0]))
      Enum.each(1..5000, launch)
      assert Buffer.read!(x) == ints([blended(0, 1..5000)])
      assert Map.get(Layer.calls(:clEnqueueNDRangeKernel), :normal, 0) <= 24

      # A small write to memory in use is always staged, so its refusal comes late.
      Layer.fail(:clEnqueueWriteBuffer, -59)
      assert {:ok, event} = Buffer.write(x, ints([1]))
      assert %{code: -59} = assert_error(Event.await(event), :command_failed)

      assert_error(Buffer.read(x), :command_failed, "an earlier command")
      assert Buffer.read!(x) == ints([blended(0, 1..5000)])
    end)
  end

  test "a late refusal goes to its own process and to readers of its memory, and to no other" do
    Layer.run(fn ->
      queue = new_queue()
      [x, unrelated] = for n <- 1..2, do: Buffer.from_binary!(queue, ints([n]))
      Event.await!(Buffer.write!(x, ints([1])))
      Layer.fail(:clEnqueueWriteBuffer, -59)
      Buffer.write!(x, ints([7]))

      in_process(fn ->
        assert {read_ints(unrelated), Queue.finish(queue)} == {[2], :ok}
        for _ <- 1..2, do: assert_error(Buffer.read(x), :command_failed, "an earlier command")
      end)

      assert read_ints(unrelated) == [2]
      assert_error(Queue.finish(queue), :command_failed, "an earlier command")
      assert_error(Buffer.read(x), :command_failed, "an earlier command")
      assert {in_process(fn -> read_ints(x) end), Queue.finish(queue)} == {[1], :ok}
    end)
  end

  test "a refusal behind a user event is heard from its event, by its own process alone" do
    Layer.run(fn ->
      queue = new_queue()
      [x, y] = for n <- 1..2, do: Buffer.from_binary!(queue, ints([n]))

      refuse = fn buffers ->
        gate = Event.new!(queue)
        writes = for buffer <- buffers, do: Buffer.write!(buffer, ints([7]), wait_for: [gate])
        Layer.fail(:clEnqueueWriteBuffer, -59, times: length(buffers))
        Event.complete!(gate)
        for write <- writes, do: assert({:error, _} = in_process(fn -> Event.await(write) end))
        writes
      end

      [write] = refuse.([x])
      assert_error(in_process(fn -> Buffer.read(x) end), :command_failed, "an earlier command")
      assert {:error, _} = Event.await(write)
      assert {Queue.finish(queue), read_ints(x)} == {:ok, [1]}

      [first, _unheard] = refuse.([x, y])
      assert {:error, _} = Event.await(first)
      assert_error(Queue.finish(queue), :command_failed, "an earlier command")
      assert_error(Buffer.read(y), :command_failed, "an earlier command")
      assert {read_ints(x), read_ints(y)} == {[1], [2]}
    end)
  end

  test "work that is cancelled with another process's user event does not pass for done", %{
    queue: queue
  } do
    [x, y] = for n <- 1..2, do: Buffer.from_binary!(queue, ints([n]))
    gate = Event.new!(queue)
    Queue.barrier!(queue, wait_for: [gate])
    last = in_process(fn -> Buffer.write!(x, ints([7])) && Buffer.write!(y, ints([8])) end)
    Event.fail!(gate)
    assert_error(Event.await(last), :command_failed)
    for buffer <- [x, y], do: assert_error(Buffer.read(buffer), :command_failed, "user event")
  end

  test "the memory of a large read is reused only when its binary has gone", %{queue: queue} do
    size = 3_000_000
    x = Buffer.new!(queue, size)

    kept =
      for n <- 1..12 do
        Buffer.fill!(x, <<n>>)
        in_process(fn -> assert Buffer.read!(x) == :binary.copy(<<n>>, size) end)
        Buffer.read!(x)
      end

    assert kept == for(n <- 1..12, do: :binary.copy(<<n>>, size))
  end
end
