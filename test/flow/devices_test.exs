defmodule Flow.DevicesTest do
  use Support.FlowCase
  use OpenCL.Kernels

  defkernel blur({row, column}, now, next) do
    {i, j} = {row + 1, column + 1}

    next[{i, j}] =
      rem(now[{i - 1, j}] + now[{i + 1, j}] + 2 * now[{i, j - 1}] + now[{i, j + 1}], 1000)
  end

  defp blurred(rows) do
    inner =
      for [above, row, below] <- Enum.chunk_every(rows, 3, 1, :discard) do
        cells =
          Enum.zip_with([tl(above), tl(below), row, Enum.drop(row, 2)], fn [a, b, c, d] ->
            rem(a + b + 2 * c + d, 1000)
          end)

        [hd(row) | cells] ++ [List.last(row)]
      end

    [hd(rows) | inner] ++ [List.last(rows)]
  end

  # A stencil whose steps exchange one row each way, and reductions in order.
  defp assert_splits([_, _] = queues) do
    rows = random_rows(23, 10, 0..999)
    flow = Flow.new!(queues, trace: true)

    {plate, _} =
      for _ <- 1..6, reduce: {array(rows, :s32, flow), array(rows, :s32, flow)} do
        {now, next} ->
          OpenCL.parallel_for({21, 8}, blur(), [now, next], split: true, halo: 1)
          {next, now}
      end

    assert Enum.take(transfers(flow), -8) == List.duplicate(40, 8)
    expected = Enum.reduce(1..6, rows, fn _, rows -> blurred(rows) end)
    weighted = kernel(fn {i, j} -> i * plate[{i, j}] end)

    assert OpenCL.parallel_reduce({23, 10}, weighted, [], split: [1, 3], halo: 0) ==
             Enum.sum(Enum.with_index(expected, &(Enum.sum(&1) * &2)))

    assert OpenCL.parallel_reduce(9, "i + 1", [],
             queue: flow,
             split: true,
             operator: {"b ? b : a", 0}
           ) == 9

    assert list(plate) == expected
    assert_random_graph(queues, 1, 80)
  end

  @tag :oclgrind
  test "work is split between two contexts", %{queue: queue} do
    assert_splits([queue, far_queue()])
  end

  @tag needs: :pocl
  test "between two devices" do
    VM.run([env: two_devices()], fn ->
      [one, other] = Device.list()
      assert_splits([Queue.default(one), Queue.default(other)])

      flow = Flow.new!([one, other])
      x = Array.zeros(2, :s32, queue: flow)
      OpenCL.parallel_for(2, "x[i] = i + 1;", [x: x], device: other)
      assert Array.device(Array.to_device(x, Flow.on(flow, other))) == other
      assert list(x) == [1, 2]
    end)
  end

  @tag needs: :sub_devices
  test "between sub-devices of one context", %{device: device} do
    [one, other | _] = Device.partition!(device, {:equally, 1})
    context = Context.new!([one, other])
    assert_splits(for part <- [one, other], do: Queue.new!(context, device: part))
  end

  @tag needs: :two_platforms
  test "between platforms" do
    assert_splits(
      for platform <- Enum.take(OpenCL.Platform.list(), 2),
          do: Queue.default(hd(OpenCL.Platform.devices(platform)))
    )
  end

  test "data is copied once to where it is read, and again only when it has changed", %{
    queue: queue
  } do
    flow = Flow.new!([queue, far_queue()], trace: true)
    x = array([1, 2, 3], :s32, flow)
    far = Array.to_device(x, Flow.on(flow, 1))
    assert {Array.sum(far), Array.max(far), transfers(flow)} == {6, 3, [12]}

    Buffer.write!(x, ints([9]), offset: 4)
    assert {list(far), transfers(flow)} == {[1, 9, 3], [12, 4]}
  end

  test "write skips the copy, and so do zeros", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()], trace: true)
    far = Flow.on(flow, 1)
    [x, y] = for _ <- 1..2, do: Array.to_device(array([1, 2], :s32, flow), far)
    Flow.task!(far, [write: x], fn -> OpenCL.parallel_for(2, "x[i] = 7;", x: x) end)
    Array.add(x, Array.to_device(Array.zeros(2, :s32, queue: flow), far), into: y)
    assert {list(y), transfers(flow)} == {[7, 7], []}
  end

  test "writing a slice or a sub-buffer elsewhere keeps the rest", %{queue: queue} do
    x = Array.iota(2048, :s32, queue: queue)
    part = Buffer.sub_buffer!(x, 4096, 8)

    Flow.run!([queue, far_queue()], fn flow ->
      far = Flow.on(flow, 1)
      slice = Array.slice(Array.to_device(x, far), 1..2)
      Flow.task!(far, [write: slice], fn -> OpenCL.parallel_for(2, "s[i] = -1;", s: slice) end)
      OpenCL.launch!(far, Support.Case.kernel(far, add_source()), [part, 10_000], global_size: 2)
    end)

    assert list(x) ==
             [0, -1, -1] ++ Enum.to_list(3..1023) ++ [11_024, 11_025] ++ Enum.to_list(1026..2047)
  end

  test "what changed on its plain queue is copied anew", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    x = array([1], :s32, queue)
    far = Array.to_device(x, Flow.on(flow, 1))
    assert list(far) == [1]
    Flow.sync!(flow)
    Array.add(x, 1, into: x)
    assert list(far) == [2]

    gate = Event.new!(queue)
    read = Buffer.read_async!(x, wait_for: [gate])
    Array.add(far, 100, into: far)
    fence = Flow.fence!(flow)
    assert_error(Event.await(fence, 50), :timeout)
    Event.complete!(gate)
    assert {Event.await!(read), list(x)} == {ints([2]), [102]}
  end

  test "a sync inside a task writes back", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    far = Array.to_device(array([1], :s32, queue), Flow.on(flow, 1))
    Array.add(far, 10, into: far)
    assert Flow.task!(flow, [], fn -> list(Array.to_device(far, queue)) end) == [11]
  end

  test "a copy waits for no reader of other bytes", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])

    {far, gate, x} =
      {Flow.on(flow, 1), Event.new!(flow), Buffer.from_binary!(queue, ints([1, 2]))}

    first = Buffer.read_async!(x, queue: far, size: 4, wait_for: [gate])
    assert Buffer.read!(x, queue: far, timeout: 5000) == ints([1, 2])
    Buffer.write!(x, ints([7, 8]), queue: far)
    Event.complete!(gate)
    assert Event.await!(first) == ints([1])
  end

  test "copies that wait for a slow device are bounded", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()], trace: true, max_commands: 3)
    {far, gate, x} = {Flow.on(flow, 1), Event.new!(flow), Buffer.new!(flow, 400)}
    for at <- 0..9, do: Buffer.write!(x, ints([at]), offset: 8 * at)
    Flow.task!(far, [write: x, wait_for: [gate]], fn -> :ok end)
    reader = Task.async(fn -> Buffer.read!(x, queue: far, size: 80) end)
    eventually(fn -> assert transfers(flow) == [4, 4, 4] end)
    assert {Task.yield(reader, 100), transfers(flow)} == {nil, [4, 4, 4]}
    Event.complete!(gate)
    assert Task.await(reader) == ints(Enum.flat_map(0..9, &[&1, 0]))
  end

  test "what the host may not touch stays in its context", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    x = Buffer.from_binary!(queue, ints([1]), host_access: :read_only)

    assert_error(
      Buffer.fill(x, <<0>>, queue: Flow.on(flow, 1)),
      :invalid_argument,
      "another context"
    )

    assert {Flow.finalize(flow), read_ints(x)} == {:ok, [1]}
  end

  test "without a halo every share sees all of an array, as it was before", %{queue: queue} do
    flow = Flow.new!([queue, far_queue(), far_queue()])
    {x, y} = {Array.iota(7, :s32, queue: flow), Array.zeros(7, :s32, queue: flow)}
    OpenCL.parallel_for(7, "y[i] = x[6 - i];", [x: x, y: y], split: true)
    OpenCL.parallel_for(7, "x[i] = 2 * y[6 - i];", [x: x, y: y], split: true)
    assert list(x) == [0, 2, 4, 6, 8, 10, 12]

    two = Array.zeros(2, :s32, queue: flow)
    OpenCL.parallel_for(2, "y[i] = i + 1;", [y: two], split: true)
    assert list(two) == [1, 2]
  end

  test "what cannot be split is refused", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])

    launch =
      &fn -> OpenCL.parallel_for(4, "x[0] = 1;", [x: Array.zeros(3, :s32, queue: flow)], &1) end

    assert_refused(launch.(split: true), ["x may be written", "{3}", "{:read, array}"])
    assert_refused(launch.(split: [1]), "1 weights, but the flow has 2")
    assert_refused(launch.(split: true, halo: -1), "halo")
    assert_refused(launch.(split: true, group_size: 2), "its own groups")
  end
end
