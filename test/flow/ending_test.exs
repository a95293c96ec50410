defmodule Flow.EndingTest do
  use Support.FlowCase

  test "a failed task fails its dependants by its name, and the rest finish", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    {gate, x} = {Event.new!(flow), array([1, 2], :s32, flow)}
    y = Flow.task!(flow, [name: "load", wait_for: [gate]], fn -> Array.add(x, 1) end)
    z = y |> Array.to_device(Flow.on(flow, 1)) |> Array.negate() |> Array.abs()
    independent = Array.multiply(x, 3)
    Event.fail!(gate)

    for array <- [y, z, Array.add(z, independent)],
        do: assert_refused(fn -> list(array) end, ~s(task "load" failed: ), :task_failed)

    assert list(independent) == [3, 6]
    for _ <- 1..2, do: assert_error(Flow.sync(flow), :task_failed, ["load", "user event"])
    assert_error(Event.await(Flow.fence!(flow)), :task_failed, "load")
    assert_error(Flow.finalize(flow), :task_failed, "load")
    assert list(array([4], :s32, queue)) == [4]
  end

  test "so does a task whose function raises, on every device", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    [declared, touched, spared] = for _ <- 1..3, do: array([1], :s32, flow)

    assert_raise RuntimeError, fn ->
      Flow.task(Flow.on(flow, 1), [name: :parse, write: declared], fn ->
        Array.add(spared, 1, into: touched)
        raise "bad header"
      end)
    end

    for x <- [declared, touched],
        use <- [&Array.sum/1, &Array.to_device(&1, queue)],
        do: assert_refused(fn -> use.(x) end, ["parse", "bad header"], :task_failed)

    assert list(Array.to_device(spared, queue)) == [1]
  end

  test "so does one that fails on the device, whatever the driver says of the others" do
    Layer.run(fn ->
      flow = Flow.new!(new_queue())
      add = kernel(flow, add_source())
      [x, other] = for _ <- 1..2, do: Buffer.from_binary!(flow, ints([1]))
      for buffer <- [x, other], do: OpenCL.launch!(flow, add, [buffer, 1], global_size: 1)
      Flow.sync!(flow)

      gate = Event.new!(flow)

      Flow.task!(flow, [name: "first", wait_for: [gate]], fn ->
        OpenCL.launch!(flow, add, [x, 1], global_size: 1)
      end)

      Flow.task!(flow, [name: "second"], fn ->
        OpenCL.launch!(flow, add, [x, 1], global_size: 1)
      end)

      read = Buffer.read_async!(x)
      Layer.fail_next_command(-5)
      Event.complete!(gate)

      assert %{code: -5} = assert_error(Event.await(read), :task_failed, ~s(task "first" failed))
      assert read_ints(other) == [2]
    end)
  end

  test "a command that is refused leaves the flow as it was", %{queue: queue} do
    flow = Flow.new!(queue)
    {x, add} = {array([1], :s32, flow), kernel(queue, add_source())}
    assert {:error, _} = OpenCL.launch(flow, add, [x, 1], global_size: 3, group_size: 2)

    assert_error(
      OpenCL.launch(flow, add, [Buffer.new!(far_queue(), 4), 1], global_size: 1),
      :invalid_argument,
      "not one of the flow's"
    )

    assert {list(x), Flow.sync(flow)} == {[1], :ok}
  end

  test "reading what nothing wrote is an error", %{queue: queue} do
    flow = Flow.new!(queue)
    x = Array.empty(4, :s32, queue: flow)
    assert_refused(fn -> Array.negate(x) end, ["negate", "nothing has written"], :unwritten)
    assert_refused(fn -> list(x) end, "nothing has written", :unwritten)
    assert_error(Flow.task(flow, [name: "t", read_write: x], fn -> :ok end), :unwritten, ~s("t"))
    Array.copy(Array.iota(4, :s32, queue: flow), into: x)
    assert list(x) == [0, 1, 2, 3]

    gaps = Array.slice(Array.empty(4, :s32, queue: flow), 0..2//2)
    OpenCL.parallel_for(2, "y[i] = 5;", y: gaps)
    assert list(gaps) == [5, 5]
  end

  test "a finalized flow refuses everything but letting its arrays go", %{queue: queue} do
    flow = Flow.new!(queue)
    x = Array.add(array([1], :s32, flow), 1)
    assert Flow.finalize(flow) == :ok

    for result <- [
          Flow.finalize(flow),
          Flow.sync(flow),
          Flow.fence(flow),
          Buffer.read(x),
          Flow.task(flow, [], fn -> 1 end)
        ],
        do: assert_error(result, :finalized)

    assert_refused(fn -> Array.negate(x) end, "to_device", :finalized)
    assert list(Array.to_device(x, queue)) == [2]
  end

  test "a scope that ends or raises, an owner that exits and a dropped flow all write back", %{
    queue: queue
  } do
    {queues, parent} = {[queue, far_queue()], self()}
    x = array([0], :s32, queue)

    add_far = fn flow ->
      far = Array.to_device(x, Flow.on(flow, 1))
      Array.add(far, 1, into: far)
      send(parent, {:flow, flow})
      far
    end

    assert %{result: [{result}]} = Flow.run!(queues, &%{result: [{add_far.(&1)}]})
    assert {Array.queue(result), list(result), list(x)} == {queue, [1], [1]}
    assert_raise RuntimeError, fn -> Flow.run(queues, &(add_far.(&1) && raise("stop"))) end
    assert list(x) == [2]
    in_process(fn -> add_far.(Flow.new!(queues)) end)

    for _ <- 1..3 do
      assert_receive {:flow, flow}
      eventually(fn -> assert_error(Flow.sync(flow), :finalized) end)
    end

    assert list(x) == [3]

    in_process(fn ->
      far = Array.to_device(x, Flow.on(Flow.new!(queues, owner: parent), 1))
      Array.add(far, 1, into: far) && :ok
    end)

    eventually(fn -> assert list(x) == [4] end)
  end

  test "finalizing frees the flow's queues, events and copies" do
    Layer.run(fn ->
      queues = [new_queue(), far_queue()]
      x = array([1, 2], :s32, hd(queues))

      work = fn flow ->
        Flow.sync!(flow) &&
          x |> Array.to_device(Flow.on(flow, 1)) |> then(&Array.negate(&1, into: &1)) && :ok
      end

      live = fn ->
        Enum.each(queues, &Context.trim!/1) && Map.take(Layer.live(), [:queue, :mem, :event])
      end

      before =
        eventually(fn ->
          assert %{mem: 1} = idle = live.()
          refute Map.has_key?(idle, :event)
          idle
        end)

      flow = Flow.new!(queues)
      in_process(fn -> work.(flow) && Flow.finalize!(flow) end)
      eventually(fn -> assert live.() == before end)
      assert_error(Flow.sync(flow), :finalized)
      assert list(x) == [-1, -2]
    end)
  end

  test "a flow holds no memory of arrays that are gone", %{queue: queue} do
    far = far_queue()
    flow = Flow.new!([far, queue])

    for _ <- 1..300 do
      x = Array.full(65_536, 1, :s32, queue: flow)
      y = Array.negate(Array.to_device(x, Flow.on(flow, 1)))
      assert Array.sum(Array.to_device(y, flow)) == -65_536
      Enum.each([x, y], &OpenCL.release!/1)
    end

    assert Context.memory!(far).allocated < 4_000_000
  end

  test "mistakes are named", %{queue: queue} do
    {flow, plain} = {Flow.new!(queue), array([1], :s32, queue)}
    assert_error(Flow.new([]), :invalid_argument, "needs a device")
    assert_error(Flow.new(flow), :invalid_argument, "got a flow")

    assert_error(Flow.task(flow, [read: plain], fn -> 1 end), :invalid_argument, [
      "flow",
      "to_device"
    ])

    assert_error(Flow.task(flow, [write: 7], fn -> 1 end), :invalid_argument, "write must be")
    assert_error(Flow.to_dot(flow), :invalid_argument, "trace")
    assert_refused(fn -> Flow.on(flow, 1) end, "one of the flow's devices")

    assert_refused(fn -> Array.add(plain, array([1], :s32, flow)) end, [
      "queue",
      "flow",
      "to_device"
    ])

    assert inspect(flow) =~ ~r/^#OpenCL.Flow<\d+ on opencl:/
  end
end
