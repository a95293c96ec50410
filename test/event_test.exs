defmodule EventTest do
  use Support.Case

  test "a wait times out, leaves the mailbox clean, and can be repeated", %{queue: queue} do
    gate = Event.new!(queue)
    read = Buffer.read_async!(Buffer.from_binary!(queue, "late"), wait_for: [gate])
    assert_error(Event.await(read, 5), :timeout, "5 ms")
    assert_error(Event.await_all([read], 5), :timeout)
    assert_error(Queue.finish(queue, 0), :timeout)

    assert %{execution_status: :queued, command_type: :read_buffer, command_queue: ^queue} =
             OpenCL.info!(read)

    assert %{execution_status: :submitted, command_type: :user, command_queue: nil} =
             OpenCL.info!(gate)

    Event.complete!(gate)
    assert Event.await_all([gate, read]) == {:ok, [:ok, "late"]}
    assert_error(Event.complete(gate), :invalid_argument, "already")
    assert_error(Event.complete(read), :invalid_argument, "a user event")
    refute_receive _, 50
  end

  test "timeouts that race with completion leave no message", %{queue: queue} do
    {spin, x} = {kernel(queue, spin_source()), Buffer.new!(queue, 4)}
    for n <- 1..500, do: Event.await(OpenCL.launch!(queue, spin, [x, n * 400], global_size: 1), 0)
    assert Buffer.read!(x) == ints([spun(0, 400 * Enum.sum(1..500))])
    refute_receive _, 50
  end

  test "a message comes once, before or after completion, to whoever is named", %{queue: queue} do
    gate = Event.new!(queue)
    read = Buffer.read_async!(Buffer.from_binary!(queue, "news"), wait_for: [gate])
    early = Event.notify!(read)
    other = Task.async(fn -> receive do: ({:opencl, ref, outcome} -> {ref, outcome}) end)
    ref = Event.notify!(read, to: other.pid)
    refute_receive {:opencl, _, _}, 20

    Event.complete!(gate)
    assert_receive {:opencl, ^early, {:ok, "news"}}
    assert Task.await(other) == {ref, {:ok, "news"}}
    late = Event.notify!(read)
    assert_receive {:opencl, ^late, {:ok, "news"}}
    refute_receive _, 50
  end

  test "a wait list can be very long, and can span queues", %{queue: queue} do
    {x, gate, other} = {Buffer.new!(queue, 4000), Event.new!(queue), new_queue()}
    writes = for n <- 0..999, do: Buffer.write!(x, ints([n]), offset: 4 * n, wait_for: [gate])
    read = Buffer.read_async!(x, queue: other, wait_for: writes)
    Event.complete!(gate)
    assert Event.await!(read) == ints(0..999)
  end

  test "an in-order queue keeps its order behind a user event", %{queue: queue} do
    {x, first, second} = {Buffer.new!(queue, 1), Event.new!(queue), Event.new!(queue)}
    Buffer.write!(x, "1", wait_for: [first])
    Buffer.write!(x, "2", wait_for: [second])
    read = Buffer.read_async!(x)
    Event.complete!(second)
    assert Buffer.read!(x, queue: new_queue()) == <<0>>
    Event.complete!(first)
    assert Event.await!(read) == "2"
  end

  @tag needs: :out_of_order
  test "an out-of-order queue lets commands pass a blocked one, but not a barrier" do
    queue = new_queue(out_of_order: true)
    {x, y, gate} = {Buffer.new!(queue, 1), Buffer.from_binary!(queue, "y"), Event.new!(queue)}
    Buffer.write!(x, "x", wait_for: [gate])
    marker = Queue.marker!(queue)
    assert Buffer.read!(y) == "y"
    Queue.barrier!(queue)
    read = Buffer.read_async!(x)
    for event <- [marker, read], do: assert_error(Event.await(event, 20), :timeout)
    Event.complete!(gate)
    assert Event.await_all!([marker, read]) == [:ok, "x"]
  end

  test "profiling gives ordered times, and says when it is off", %{queue: plain} do
    queue = new_queue(profiling: true)

    event =
      OpenCL.launch!(queue, kernel(queue, spin_source()), [Buffer.new!(queue, 4), 1_000_000],
        global_size: 1
      )

    Event.await!(event)
    times = Event.profile!(event)

    assert times.queued <= times.submit and times.submit <= times.start and
             times.start < times.end

    marker = Queue.marker!(plain)
    Event.await!(marker)
    assert_error(Event.profile(marker), :profiling_info_not_available, "created with profiling")
  end

  for {how, words} <- [fail: "was failed", release: "dropped", owner_exit: "owner"] do
    test "when a user event ends by #{how}, every waiter gets an error and the queue goes on", %{
      queue: queue
    } do
      owner = spawn(fn -> Process.sleep(:infinity) end)
      {x, gate} = {Buffer.from_binary!(queue, "old"), Event.new!(queue, owner: owner)}
      write = Buffer.write!(x, "new", wait_for: [gate])

      events = [
        write,
        Buffer.read_async!(x),
        Buffer.read_async!(x, queue: new_queue(), wait_for: [write])
      ]

      waiters = for event <- events, _ <- 1..3, do: Task.async(fn -> Event.await(event) end)
      ref = Event.notify!(gate)

      case Function.identity(unquote(how)) do
        :fail -> Event.fail!(gate)
        :release -> OpenCL.release!(gate)
        :owner_exit -> Process.exit(owner, :kill)
      end

      for outcome <- Task.await_many(waiters),
          do: assert_error(outcome, :command_failed, unquote(words))

      assert_receive {:opencl, ^ref, {:error, %Error{reason: :command_failed}}}
      assert_error(Buffer.read(x, wait_for: [write]), :command_failed)
      assert Buffer.read!(x) == "old"
      assert OpenCL.release(gate) == :ok
    end
  end

  test "a command that fails after it was enqueued fails every waiter" do
    Layer.run(fn ->
      queue = new_queue()
      {x, gate} = {Buffer.from_binary!(queue, "data"), Event.new!(queue)}
      refused = Buffer.write!(x, "lost", wait_for: [gate])
      Layer.fail(:clEnqueueWriteBuffer, -30)
      Event.complete!(gate)
      assert_error(Event.await(refused), :invalid_value, "clEnqueueWriteBuffer")

      Layer.final_status(-5)
      read = Buffer.read_async!(x)

      for outcome <- concurrently(1..5, fn _ -> Event.await(read) end),
          do: assert_error(outcome, :command_failed, "-5")

      assert :cl.wait(OpenCL.to_classic(read)) == {:error, :out_of_resources}
      assert OpenCL.info!(read, :execution_status) == -5
    end)
  end

  test "a wait ends even if the driver never calls back" do
    Layer.run(fn ->
      queue = new_queue()
      {spin, x} = {kernel(queue, spin_source()), Buffer.new!(queue, 4)}
      Layer.fail(:clSetEventCallback, 0, times: 100)
      OpenCL.launch!(queue, spin, [x, 200_000_000], global_size: 1)
      assert Buffer.read!(x) == ints([spun(0, 200_000_000)])
      assert Layer.calls(:clSetEventCallback) != %{}
    end)
  end

  @tag needs: :out_of_order, oclgrind: false
  test "many markers behind a user event take memory in proportion" do
    VM.run(fn ->
      queue = new_queue(out_of_order: true)
      gate = Event.new!(queue)
      Queue.marker!(queue, wait_for: [gate])
      before = peak_resident()
      last = Enum.reduce(1..10_000, nil, fn _, _ -> Queue.marker!(queue) end)
      assert peak_resident() - before < 100_000_000
      assert_error(Event.await(last, 0), :timeout)
      # Completing it would hand them to the driver, and PoCL takes cubic time over those.
      Event.fail!(gate)
      assert_error(Event.await(last), :command_failed)
    end)
  end

  @tag needs: :out_of_order
  test "an unmap waits for its user event, though the mapping's handle is gone" do
    Layer.run(fn ->
      queue = new_queue(out_of_order: true)
      {mapping, gate} = {Mapping.new!(Buffer.new!(queue, 4)), Event.new!(queue)}
      unmapped = Mapping.unmap!(mapping, wait_for: [gate])
      assert_error(Event.await(unmapped, 50), :timeout)
      assert Layer.calls(:clEnqueueUnmapMemObject) == %{}
      Event.complete!(gate)
      assert Event.await(unmapped) == :ok
      assert Layer.count(:clEnqueueUnmapMemObject) == 1
    end)
  end
end
