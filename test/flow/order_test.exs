defmodule Flow.OrderTest do
  use Support.FlowCase

  @copy "kernel void copy(global const int *from, global int *to) { to[0] = from[0]; }"

  defp held(flow, options, fun) do
    gate = Event.new!(flow)
    Flow.task!(flow, [wait_for: [gate]] ++ options, fun)
    gate
  end

  defp assert_waits(event), do: assert_error(Event.await(event, 50), :timeout)

  @tag :oclgrind
  test "random graphs give what running them one by one gives", %{queue: queue} do
    for seed <- 1..4, do: assert_random_graph([queue], seed, 120)
    for seed <- 5..8, do: assert_random_graph([queue, far_queue(), new_queue()], seed, 120)
  end

  test "also when the driver delays commands at random" do
    Layer.run(fn ->
      queues = [new_queue(), far_queue()]
      assert_random_graph(queues, 1, 30)

      for seed <- 2..4 do
        Layer.jitter(seed, 3)
        assert_random_graph([hd(queues)], seed, 100)
        assert_random_graph(queues, seed, 100)
      end
    end)
  end

  test "reads wait for the last write, and writes for reads and writes", %{queue: queue} do
    flow = Flow.new!(queue, trace: true)
    [x, y] = for _ <- 1..2, do: Array.zeros(4, :s32, queue: flow)
    step = fn name, uses -> Flow.task!(flow, [name: name] ++ uses, fn -> :ok end) end
    step.("w", write: x)
    step.("r1", read: x)
    step.("r2", read: Array.slice(x, 1..2), write: y)
    step.("rw", read_write: x)
    step.("other", read: y)

    assert {_, edges} = graph(flow)

    assert edges == [
             {"w", "r1"},
             {"w", "r2"},
             {"w", "rw"},
             {"r1", "rw"},
             {"r2", "rw"},
             {"r2", "other"}
           ]
  end

  test "array operations and kernels declare their own uses", %{queue: queue} do
    import OpenCL.Kernels
    flow = Flow.new!(queue, trace: true)
    x = Array.iota(4, :s32, queue: flow)
    {y, z} = {Array.negate(x), Array.like(x)}
    OpenCL.parallel_for(4, kernel(fn i -> z[i] = x[i] end), [])
    OpenCL.launch!(flow, Support.Case.kernel(queue, @copy), [x, y], global_size: 1)

    assert {["iota", "negate", fun, "copy"], edges} = graph(flow)
    assert edges == [{"iota", "negate"}, {"iota", fun}, {"iota", "copy"}, {"negate", "copy"}]
    assert {list(y), list(z)} == {[0, -1, -2, -3], [0, 1, 2, 3]}
  end

  test "independent tasks are not ordered", %{queue: queue} do
    flow = Flow.new!(queue)
    shared = array([1, 2], :s32, flow)
    first = Array.like(shared)
    gate = held(flow, [], fn -> Array.add(shared, 10, into: first) end)
    dependant = Buffer.read_async!(Array.negate(first))

    for k <- 1..10, do: assert(list(Array.multiply(shared, k)) == [k, 2 * k])
    assert_waits(dependant)
    Event.complete!(gate)
    assert Event.await!(dependant) == ints([-11, -12])
  end

  @tag needs: :pocl
  test "a short task overtakes a long one on the device", %{queue: queue} do
    spin = kernel(queue, spin_source())
    flow = Flow.new!(queue)
    [slow, quick] = for _ <- 1..2, do: Buffer.from_binary!(flow, ints([1]))
    Event.await!(OpenCL.launch!(flow, spin, [quick, 0], global_size: 1))

    long = OpenCL.launch!(flow, spin, [slow, 4_000_000_000], global_size: 1)
    OpenCL.launch!(flow, spin, [quick, 5], global_size: 1)
    assert Buffer.read!(quick) == ints([spun(1, 5)])
    assert_error(Event.await(long, 0), :timeout)
    assert Buffer.read!(slow) == ints([spun(1, 4_000_000_000)])
  end

  test "tokens give order without data, also between contexts", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    {token, far} = {Flow.token(), Flow.on(flow, 1)}
    gate = held(flow, [write: token], fn -> :ok end)
    later = Flow.task!(far, [read: token], fn -> Buffer.fill!(Buffer.new!(far, 4), <<1>>) end)
    free = Flow.task!(far, [write: Flow.token()], fn -> Queue.marker!(far) end)

    assert Event.await(free) == :ok
    assert_waits(later)
    Event.complete!(gate)
    assert Event.await(later) == :ok
  end

  test "a sub-buffer counts as its parent", %{queue: queue} do
    flow = Flow.new!(queue)
    whole = Buffer.new!(flow, 8192)
    part = Buffer.sub_buffer!(whole, 4096, 4)
    gate = held(flow, [], fn -> Buffer.write!(part, ints([7])) end)
    read = Buffer.read_async!(whole, offset: 4096, size: 4)
    assert_waits(read)
    Event.complete!(gate)
    assert Event.await!(read) == ints([7])
  end

  test "a flow follows its queue, and the queue follows a fence", %{queue: queue} do
    x = array([1], :s32, queue)
    before = Event.new!(queue)
    Buffer.write!(x, ints([5]), wait_for: [before])

    flow = Flow.new!(queue)
    joined = Array.to_device(x, flow)
    Array.multiply(joined, 2, into: joined)
    inside = held(flow, [], fn -> Array.add(joined, 1, into: joined) end)
    fence = Flow.fence!(flow)
    read = Buffer.read_async!(x)

    Event.complete!(before)
    assert_waits(fence)
    assert_waits(read)
    Event.complete!(inside)
    assert Event.await!(read) == ints([11])
    assert Event.await(fence) == :ok
  end

  test "data that its queue is still making after the flow began is waited for", %{queue: queue} do
    flow = Flow.new!(queue)
    {x, gate} = {Buffer.new!(queue, 4), Event.new!(queue)}
    Buffer.write!(x, ints([5]), wait_for: [gate])
    read = Buffer.read_async!(x, queue: flow)
    assert_waits(read)
    Event.complete!(gate)
    assert Event.await!(read) == ints([5])
  end

  test "a barrier orders everything", %{queue: queue} do
    flow = Flow.new!(queue)
    gate = held(flow, [], fn -> :ok end)
    Queue.barrier!(flow)
    later = Buffer.fill!(Buffer.new!(flow, 4), <<1>>)
    assert_waits(later)
    Event.complete!(gate)
    assert Event.await(later) == :ok
  end

  test "the same code runs on a queue and on a flow", %{queue: queue} do
    body = fn where ->
      {token, x} = {Flow.token(), Array.to_device(array([3, 1, 2], :s32, queue), where)}
      y = Array.empty(3, :s32, queue: Flow.on(where, 0))

      {microseconds, total} =
        Flow.time!(where, fn ->
          Flow.task!(where, [read: x, write: [y, token]], fn -> Array.sort(x, into: y) end)
          OpenCL.parallel_reduce(3, "i * y[i]", [y: {:read, y}], split: true)
        end)

      assert Event.await(Flow.fence!(where)) == :ok
      assert {Flow.sync(where), Flow.sync(where), Queue.flush(where)} == {:ok, :ok, :ok}
      assert microseconds > 0
      sorted = list(Array.cumulative_sum(y))
      assert Flow.finalize(where) == :ok
      {total, sorted}
    end

    for where <- [queue, Flow.new!(queue), Flow.new!([queue, far_queue()])],
        do: assert(body.(where) == {8, [1, 3, 6]})
  end

  test "many processes share a flow, and a long chain is no trouble", %{queue: queue} do
    add = kernel(queue, add_source())
    flow = Flow.new!(queue, max_commands: 500)
    x = Buffer.new!(flow, 4)

    concurrently(1..20, fn k ->
      for _ <- 1..500, do: OpenCL.launch!(flow, add, [x, k], global_size: 1)
    end)

    assert read_ints(x) == [500 * 210]
  end
end
