defmodule Flow.KilledTest do
  @moduledoc "A task whose function never returns."
  use Support.FlowCase

  # Returns as soon as the exit is known, so that no notice to the flow could be relied on.
  defp killed_in(flow, options, fun) do
    task = fn -> fun.() && Process.exit(self(), :kill) end
    {_, monitor} = spawn_monitor(fn -> Flow.task(flow, options, task) end)
    assert_receive {:DOWN, ^monitor, _, _, :killed}
  end

  defp assert_failed(fun), do: assert_refused(fun, ["half", "exited"], :task_failed)

  test "fails, with what it declared or wrote, and nothing else", %{queue: queue} do
    for queues <- [[queue], [queue, far_queue()]] do
      flow = Flow.new!(queues)
      [declared, written, read, follower] = for _ <- 1..4, do: array([1, 2], :s32, flow)
      token = Flow.token()

      killed_in(Flow.on(flow, length(queues) - 1), [name: "half", write: [declared, token]], fn ->
        Array.add(Array.slice(read, 0..0), 1, into: Array.slice(written, 0..0))
      end)

      Flow.task!(flow, [read: token], fn -> Array.negate(follower, into: follower) end)
      for x <- [declared, written, follower], do: assert_failed(fn -> list(x) end)
      assert list(read) == [1, 2]
      assert_failed(fn -> Flow.sync!(flow) end)
    end
  end

  test "fails before its first command, and inside another task", %{queue: queue} do
    flow = Flow.new!(queue)
    [x, y] = for _ <- 1..2, do: array([1], :s32, flow)
    killed_in(flow, [name: "half", write: x], fn -> true end)
    assert_failed(fn -> list(x) end)

    killed_in(flow, [name: "half"], fn ->
      Flow.task!(flow, [write: y], fn -> Array.negate(y, into: y) end)
    end)

    assert_failed(fn -> list(y) end)
  end

  test "fails an array from outside the flow, though the flow is not used again", %{queue: queue} do
    {flow, x} = {Flow.new!(queue), array([1, 2], :s32, queue)}
    killed_in(flow, [name: "half"], fn -> Buffer.write!(x, ints([7]), queue: flow) end)
    assert_failed(fn -> list(x) end)
    # A flow that was collected meanwhile would have failed the task for another reason.
    assert_failed(fn -> Flow.sync!(flow) end)
  end

  test "what it left is still an error after the flow has ended", %{queue: queue} do
    x = array([1, 2], :s32, queue)
    flow = Flow.new!(queue)
    killed_in(flow, [name: "half"], fn -> Buffer.write!(Array.to_device(x, flow), ints([7])) end)
    assert_failed(fn -> Flow.finalize!(flow) end)
    assert_failed(fn -> list(x) end)
    Array.copy(array([3, 4], :s32, queue), into: x)
    assert list(x) == [3, 4]
  end

  test "a plain queue gets an error for what its dependants should have written", %{queue: queue} do
    add = kernel(queue.context, "kernel void add(global int *a, global int *to) { *to += *a; }")
    flow = Flow.new!(queue)
    [input, output] = for _ <- 1..2, do: Buffer.from_binary!(queue, ints([5]))
    token = Flow.token()
    killed_in(flow, [name: "half", write: token], fn -> true end)

    Flow.task!(flow, [read: [token, input]], fn ->
      OpenCL.launch!(flow, add, [input, output], global_size: 1)
    end)

    Flow.fence!(flow)
    assert_failed(fn -> Buffer.read!(output) end)
    assert Buffer.read!(input) == ints([5])
    Buffer.write!(output, ints([6]))
    assert_failed(fn -> Flow.finalize!(flow) end)
    assert Buffer.read!(output) == ints([6])
  end

  test "what it left is an error when the flow ends with its owner", %{queue: queue} do
    {x, test} = {array([1, 2], :s32, queue), self()}

    spawn(fn ->
      flow = Flow.new!(queue)

      Flow.task(flow, [name: "half"], fn ->
        Buffer.write!(Array.to_device(x, flow), ints([7]))
        send(test, flow)
        Process.exit(self(), :kill)
      end)
    end)

    assert_receive %Flow{}
    eventually(fn -> assert_error(Buffer.read(x), :task_failed, "half") end)
  end

  test "a task that raises after releasing what it declared fails too", %{queue: queue} do
    flow = Flow.new!(queue)
    x = array([1], :s32, flow)
    task = fn -> OpenCL.release!(x) && raise "gone" end
    assert_raise RuntimeError, fn -> Flow.task(flow, [write: x], task) end
    assert_error(Flow.sync(flow), :task_failed, "gone")
  end

  test "a task that is only slow, or whose process exits afterwards, succeeds", %{queue: queue} do
    {flow, test} = {Flow.new!(queue), self()}
    x = array([1], :s32, flow)

    slow =
      Task.async(fn ->
        Flow.task!(flow, [read_write: x], fn ->
          send(test, :begun)
          receive do: (:go -> Array.negate(x, into: x))
        end)
      end)

    assert_receive :begun
    assert Flow.sync(flow) == :ok
    send(slow.pid, :go)
    Task.await(slow)
    assert {list(x), Flow.sync(flow)} == {[-1], :ok}
  end
end
