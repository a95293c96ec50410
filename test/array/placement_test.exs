defmodule Array.PlacementTest do
  use Support.ArrayCase

  defp moves(x, where) do
    moved = Array.to_device(Array.slice(x, [:all, 1]), where)
    Array.copy(Array.like(x), into: x)
    doubled = Array.add(moved, moved)
    assert list(doubled) == [2, 6, 10]
    doubled
  end

  test "results stay on their inputs' queue, and mixing queues names both", %{queue: queue} do
    {x, y} = {Array.iota({3, 2}, :s32), Array.iota({3, 2}, :s32, queue: queue)}
    assert Array.queue(x) == Queue.default(Device.default!())
    assert Array.queue(Array.negate(y)) == queue
    both = for %{ref: {_, id, _}} <- [x.queue, queue], do: "queue #{id} on"

    for mix <- [
          fn -> Array.add(x, y) end,
          fn -> Array.map([x: x], "x", into: y) end,
          fn -> Array.map([x: x], "x + y[0]", with: [y: y]) end,
          fn -> Array.gather(x, y) end,
          fn -> Array.matmul(x, y) end,
          fn -> OpenCL.parallel_for(1, "x[0] = y[0];", x: x, y: y) end,
          fn -> OpenCL.parallel_for(1, "x[0] = 0;", [x: x], queue: queue) end
        ] do
      assert_refused(mix, ["to_device" | both])
    end

    assert Array.to_device(y, queue) == y
    assert Array.queue(moves(x, queue)) == queue
  end

  test "to_device is ordered after the work before it, also into another context", %{
    device: device
  } do
    for where <- [new_queue(), Queue.new!(Context.new!(device))] do
      x = Array.zeros(1, :u32)
      OpenCL.launch!(x.queue, kernel(device, spin_source()), [x, 30_000_000], global_size: 1)
      assert list(Array.to_device(x, where)) == [spun(0, 30_000_000)]
    end
  end

  @tag needs: :sub_devices
  test "sub-devices hold arrays", %{device: device} do
    [first, second | _] = Device.partition!(device, {:equally, 1})
    assert Array.device(moves(Array.iota({3, 2}, :s32, device: first), second)) == second
  end

  @tag needs: :two_platforms
  test "arrays move between platforms, where a seed gives the same numbers" do
    [first, second] =
      for platform <- OpenCL.Platform.list(), do: hd(OpenCL.Platform.devices(platform))

    assert Array.device(moves(Array.iota({3, 2}, :s32, device: first), second)) == second

    for type <- [:f32, :f64] do
      [a, b] =
        for device <- [first, second], do: Array.normal(10_000, type, seed: 9, device: device)

      assert Array.to_binary(a) == Array.to_binary(b)
    end
  end

  @tag needs: :out_of_order
  test "an out-of-order queue is refused" do
    assert_refused(
      fn -> Array.zeros(1, :u8, queue: new_queue(out_of_order: true)) end,
      "in-order"
    )
  end

  test "a device without doubles refuses them by name, and does the rest" do
    queue = styled_queue(:groups, %{f64: false})
    x = array([0.5, 1.5], :f32, queue)

    for doubles <- [
          fn -> Array.zeros(1, :f64, queue: queue) end,
          fn -> Array.as_type(x, :c128) end,
          fn -> Array.sum(x, type: :f64) end,
          fn -> Array.add(x, {:f64, 1}) end,
          fn -> Array.less(x, {:f64, 1}) end,
          fn -> Array.map([x: x, k: {:f64, 1}], "x * k", type: :f32) end
        ] do
      assert_refused(doubles, ["cl_khr_fp64", queue.device.name], :unsupported)
    end

    assert list(Array.histogram(x, 2, range: {0, 2})) == [1, 1]
  end

  @tag :oclgrind
  test "groups shrink to fit a device with little local memory" do
    queue = styled_queue(:groups, %{local_memory: 2048})
    values = random_list(1031, -999..999)
    x = array(values, :s64, queue)
    assert list(Array.sort(Array.as_type(x, :s16))) == Enum.sort(values)
    assert list(Array.cumulative_sum(x)) == Enum.scan(values, &+/2)

    rows = random_rows(37, 37, -9..9)

    identity =
      Array.equal(Array.iota({37, 1}, :s32, queue: queue), Array.iota(37, :s32, queue: queue))

    assert list(Array.matmul(array(rows, :s32, queue), identity)) == rows
  end

  test "operations return before they have run", %{queue: queue} do
    x = Array.iota(3, :s32, queue: queue)

    work = fn ->
      x |> Array.negate() |> Array.sort() |> Array.cumulative_sum() |> Array.sum(axis: 0)
    end

    gate = Event.new!(queue)
    Queue.barrier!(queue, wait_for: [gate])
    result = work.()
    assert_error(Queue.finish(queue, 20), :timeout)
    Event.complete!(gate)
    assert list(result) == -2 - 3 - 3
  end

  test "a repeated operation compiles nothing, allocates nothing, and fills nothing first" do
    Layer.run(fn ->
      x = Array.uniform(100_000, :f32, seed: 1)

      round = fn k ->
        in_process(fn ->
          y = Array.map([x: x, k: k], "k * x")
          Queue.finish!(x.queue)
          {Array.sum(y), Array.at(Array.sort(y), 0), Array.at(Array.cumulative_sum(y), 0)}
        end)

        Queue.finish!(x.queue)
        :opencl_collector.relieve()
      end

      counts = fn ->
        Enum.map(
          ~w(clBuildProgram clCreateKernel clCreateBuffer clEnqueueFillBuffer)a,
          &Layer.count/1
        )
      end

      Enum.each(1..20, round)
      assert [builds, _, allocations, _] = before = counts.()
      assert builds > 0 and allocations > 0
      Enum.each(21..30, round)
      assert counts.() == before
    end)
  end

  test "a queue's kernels are freed with it" do
    Layer.run(fn ->
      Device.default!()
      before = Layer.live()

      in_process(fn ->
        assert Array.sum(Array.iota(5, :s32, queue: Queue.new!(Context.new!(Device.default!())))) ==
                 10
      end)

      eventually(fn -> assert Layer.live() == before end)
    end)
  end

  test "processes share arrays and kernels", %{queue: queue} do
    x = Array.iota(20_000, :s32, queue: queue)
    sums = concurrently(1..50, &Array.sum(Array.cumulative_sum(Array.minimum(x, &1), type: :s64)))

    assert sums ==
             for(k <- 1..50, do: 0..19_999 |> Enum.scan(0, &(min(&1, k) + &2)) |> Enum.sum())
  end
end
