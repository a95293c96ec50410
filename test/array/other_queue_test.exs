defmodule Array.OtherQueueTest do
  @moduledoc "An array that is given to a command on another queue than its own."
  use Support.FlowCase

  @spins 50_000_000

  defp spin(where, x, options \\ []) do
    kernel = kernel(where.context, spin_source())
    OpenCL.launch!(where, kernel, [x, @spins], [global_size: 1] ++ options)
  end

  defp places(queue), do: [queue, new_queue(), Flow.new!(queue), Flow.new!(new_queue())]

  test "a launch comes after the array's earlier work, and before its later work", %{queue: queue} do
    for home <- places(queue), where <- places(queue) do
      x = array([1], :u32, home)
      spin(home, x)
      spin(where, x)
      assert list(Array.add(x, 0)) == [spun(1, 2 * @spins)]
    end
  end

  test "a later write waits for a launch that only reads", %{queue: queue} do
    late = kernel(queue, "kernel void k(global const int *x, global int *y) { *y = *x; }")
    other = new_queue()
    {x, y} = {array([1], :s32, queue), Buffer.new!(other, 4)}
    spin(other, Buffer.new!(other, 4))
    OpenCL.launch!(other, late, [x, y], global_size: 1)
    Array.add(x, 1, into: x)
    assert {list(x), read_ints(y)} == {[2], [1]}
  end

  test "so are transfers, mappings and replays ordered", %{queue: queue} do
    other = new_queue()
    expected = ints([spun(1, @spins)])
    busy = fn -> tap(array([1], :u32, queue), &spin(queue, &1)) end
    assert Buffer.read!(busy.(), queue: other) == expected
    assert Mapping.open!(busy.(), [queue: other], &Mapping.read!/1) == expected

    x = busy.()
    Buffer.copy!(Buffer.from_binary!(other, ints([7])), x)
    assert list(x) == [7]

    recording = Flow.record!(other, fn -> spin(other, x) end)
    spin(queue, x)
    Flow.replay!(recording)
    assert list(x) == [spun(7, 2 * @spins)]
  end

  test "what a flow writes on another device comes back", %{queue: queue} do
    x = array([1], :u32, queue)
    spin(Flow.on(Flow.new!([queue, far_queue()]), 1), x)
    assert list(x) == [spun(1, @spins)]
  end

  test "a flow's failure reaches the array", %{queue: queue} do
    {flow, x} = {Flow.new!(queue), array([1], :u32, queue)}
    gate = Event.new!(flow)
    launch = spin(flow, x, wait_for: [gate])
    Event.fail!(gate)
    assert_error(Event.await(launch), :task_failed)
    assert_refused(fn -> list(x) end, "spin", :task_failed)
  end

  test "other arrays, and other queues, are not held up", %{queue: queue} do
    [x, y, z] = for n <- 1..3, do: array([n], :u32, queue)
    gate = Event.new!(queue)
    spin(new_queue(), x, wait_for: [gate])
    spin(new_queue(), y)
    assert {list(y), list(z)} == {[spun(2, @spins)], [3]}
    assert_refused(fn -> Array.to_list(x, timeout: 20) end, "20 ms", :timeout)
    Event.complete!(gate)
    assert list(x) == [spun(1, @spins)]
  end
end
