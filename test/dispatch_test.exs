defmodule DispatchTest do
  @moduledoc "Where calls run. The layer asks the VM for the thread's type inside each driver call."
  use Support.Case

  @launch :clEnqueueNDRangeKernel

  defp threads(function), do: function |> Layer.calls() |> Map.keys()

  defp threads_of(function, action) do
    before = Layer.calls(function)
    action.()
    for {thread, count} <- Layer.calls(function), count != before[thread], do: thread
  end

  # No call takes this long by chance, so only the layer decides what is promoted.
  @threshold_ms 500

  # A release counts as a slow call, beside which nothing runs inline.
  defp await_releases do
    :erlang.garbage_collect()
    eventually(fn -> refute :opencl_nif.memory_stats().releasing end)
  end

  # A launch that has been seen to be fast, and so runs inline.
  defp warm_launch(queue \\ new_queue()) do
    :ok = :opencl_nif.set_promotion_threshold(@threshold_ms)
    {add, x} = {kernel(queue, add_source()), Buffer.new!(queue, 4)}
    launch = fn -> queue |> OpenCL.launch!(add, [x, 1], global_size: 1) |> Event.await!() end
    # The first may be slow, as it compiles. That is paid off by four fast calls.
    for _ <- 1..12, do: launch.()
    await_releases()
    assert threads_of(@launch, launch) == [:normal]
    launch
  end

  test "the VM's own trace shows which noops reach a dirty scheduler" do
    dirty? = fn noop ->
      pid = spawn(fn -> receive do: (:go -> noop.()) end)
      :erlang.trace(pid, true, [:running, :scheduler_id, :procs])
      send(pid, :go)

      Stream.repeatedly(fn -> receive do: (trace when elem(trace, 1) == pid -> trace) end)
      |> Enum.take_while(&(elem(&1, 2) != :exit))
      |> Enum.any?(&match?({:trace, _, :in, _, 0}, &1))
    end

    OpenCL.noop()
    :cl.noop()

    noops = [
      &OpenCL.noop/0,
      &OpenCL.dynamic_noop/0,
      &OpenCL.dirty_noop/0,
      &:cl.noop/0,
      &:cl.noop_/0,
      &:cl.dirty_noop/0
    ]

    assert Enum.map(noops, dirty?) == [false, true, true, false, true, true]
  end

  test "stats count calls by where they ran, and only time spent on a normal scheduler" do
    OpenCL.reset_stats()
    for _ <- 1..3, do: {OpenCL.dynamic_noop(), OpenCL.dirty_noop()}
    Program.build!(Device.default!(), add_source())
    stats = OpenCL.stats()
    assert %{class: :dirty, normal: 0, dirty: 3, thread: 0, max_normal_ns: 0} = stats.dirty_noop
    assert %{class: :dynamic, normal: 0, dirty: 3, max_normal_ns: entered} = stats.dynamic_noop
    assert entered > 0
    assert %{class: :thread, normal: 0, dirty: 0, thread: 1} = stats.build_cached
    assert %{normal: 1, dirty: 0} = stats.reset_stats
  end

  test "allocation is dirty, builds and releases are on our threads, and small commands are inline" do
    Layer.run(fn ->
      queue = Queue.new!(Context.new!(Device.default!(), pool_cap: 0))
      warm_launch(queue)
      # The launch's kernel is released only once it has been collected.
      await_releases()
      OpenCL.release!(Buffer.new!(queue, 64))
      eventually(fn -> assert threads(:clReleaseMemObject) == [:other] end)
      eventually(fn -> assert threads(:clReleaseKernel) == [:other] end)
      assert threads(:clCreateBuffer) == [:dirty]
      assert threads(:clCreateCommandQueue) == [:dirty]

      for call <- [:clCreateContext, :clBuildProgram, :clCreateKernel, :clGetProgramInfo] do
        assert threads(call) == [:other]
      end

      assert %{normal: 0, dirty: 1} = OpenCL.stats().create_context
      assert threads(:clFinish) == []
    end)
  end

  test "what may be slow leaves the scheduler even when the same operation is known to be fast" do
    Layer.run(fn ->
      queue = new_queue()
      # Made first, so that the pool has no used memory to give it.
      fresh_buffer = Buffer.new!(queue, 5)
      warm_launch(queue)
      buffer = Buffer.from_binary!(queue, pattern(1_000_000))

      write =
        &threads_of(:clEnqueueWriteBuffer, fn -> &1 |> Buffer.write!(&2) |> Event.await!() end)

      # Too large to be staged, and small enough to be quick.
      quick = pattern(20_000)
      write.(buffer, quick)

      for {target, data} <- [
            {buffer, pattern(1_000_000)},
            {buffer, List.duplicate(1, 5000)},
            {fresh_buffer, "first"}
          ] do
        await_releases()
        assert write.(buffer, quick) == [:normal]
        assert write.(target, data) == [:dirty]
      end

      {add, fresh} = {kernel(queue, add_source()), kernel(queue, add_source())}

      launch = fn kernel, group ->
        fn ->
          Event.await!(
            OpenCL.launch!(queue, kernel, [buffer, 1], global_size: 2, group_size: group)
          )
        end
      end

      for first <- [launch.(fresh, 1), launch.(add, 2)] do
        for _ <- 1..12, do: launch.(add, 1).()
        await_releases()
        assert threads_of(@launch, launch.(add, 1)) == [:normal]
        dirty = OpenCL.stats().launch.dirty
        # The dirty scheduler hands a first launch to a stack that has room for a compiler.
        assert threads_of(@launch, first) == [:other]
        assert OpenCL.stats().launch.dirty == dirty + 1
      end
    end)
  end

  test "a call measured slow is promoted, until it is measured fast again" do
    Layer.run(fn ->
      launch = warm_launch()
      OpenCL.reset_stats()
      Layer.delay(@launch, @threshold_ms + 50)
      assert for(_ <- 1..2, do: threads_of(@launch, launch)) == [[:normal], [:dirty]]

      Layer.reset()
      threads = for _ <- 1..6, do: hd(threads_of(@launch, launch))
      assert threads == [:dirty, :dirty, :dirty, :dirty, :normal, :normal]
      assert OpenCL.stats().launch.promoted == 5
    end)
  end

  test "a call that is slow from the start never runs inline" do
    Layer.run(fn ->
      Layer.delay(:clEnqueueMarkerWithWaitList, 3)
      queue = new_queue()
      for _ <- 1..10, do: Queue.finish!(queue)
      assert Layer.calls(:clEnqueueMarkerWithWaitList) == %{dirty: 10}
    end)
  end

  test "a cheap call is promoted while a slow one may hold the driver's lock" do
    Layer.run(fn ->
      launch = warm_launch()
      Layer.reset()
      Layer.lock()
      Layer.delay(:clCreateBuffer, 1000)
      allocation = Task.async(fn -> Buffer.new!(Device.default!(), 100_000) end)
      eventually(fn -> assert threads(:clCreateBuffer) == [:dirty] end)
      assert threads_of(@launch, launch) == [:dirty]
      _kept = Task.await(allocation)
      await_releases()
      assert threads_of(@launch, launch) == [:normal]
    end)
  end

  test "the dirty policy keeps every driver call off normal schedulers, and inline keeps them on" do
    Layer.run([flags: ~w(-cl policy dirty)], fn ->
      work = fn ->
        queue = new_queue()

        {add, x} =
          {kernel(queue, add_source(), cache: false), Buffer.from_binary!(queue, ints([0]))}

        for _ <- 1..50, do: queue |> OpenCL.launch!(add, [x, 1], global_size: 1) |> Event.await!()
        assert read_ints(x) == [50]
        Layer.calls() |> Map.values() |> Enum.flat_map(&Map.keys/1) |> Enum.uniq() |> Enum.sort()
      end

      assert work.() == [:dirty, :other]
      assert OpenCL.policy() == :dirty

      OpenCL.set_policy!(:inline)
      Layer.reset()
      assert work.() == [:normal, :other]
      assert threads(:clCreateBuffer) == [:normal]
      assert threads(:clBuildProgram) == [:other]
      assert_error(OpenCL.set_policy(:fast), :invalid_argument, ":auto, :dirty or :inline")
    end)
  end

  test "1,000 processes waiting on events leave the only dirty schedulers free" do
    VM.run([flags: ~w(+S 1 +SDcpu 1 +SDio 1)], fn ->
      queue = new_queue()
      {spin, x} = {kernel(queue, spin_source()), Buffer.new!(queue, 4)}

      running =
        for _ <- 1..1000, do: OpenCL.launch!(queue, spin, [x, 4_000_000_000], global_size: 1)

      waiters = for event <- running, do: spawn(fn -> Event.await(event) end)

      eventually(fn ->
        assert Enum.all?(
                 Enum.drop(waiters, 100),
                 &(Process.info(&1, :status) == {:status, :waiting})
               )
      end)

      assert OpenCL.dirty_noop() == :ok
      assert {:ok, _} = File.stat(".")
      assert_error(Event.await(List.last(running), 0), :timeout)
    end)
  end

  test "source that overflows a dirty scheduler's stack builds and runs", %{queue: queue} do
    source =
      "kernel void deep(global int *a, int x) { a[0] = 1" <>
        String.duplicate(" + x*x", 3000) <> "; }"

    a = Buffer.new!(queue, 4)
    OpenCL.launch!(queue, kernel(queue, source), [a, 2], global_size: 1)
    assert read_ints(a) == [12_001]
  end

  test "an application can measure the noops on its own node" do
    assert {:ok, report} = OpenCL.measure_noops(time: 5, warmup: 1, processes: [1, 3])

    assert Enum.map(report.rows, &{&1.call, &1.processes}) ==
             for(
               processes <- [1, 3],
               call <- [:plain, :noop, :dynamic_noop, :dirty_noop],
               do: {call, processes}
             )

    assert Enum.all?(report.rows, &(&1.median_ns > 0 and &1.p99_ns >= &1.median_ns))
    assert :opencl_bench.format(report) =~ "A dirty hop adds"
    assert_error(OpenCL.measure_noops(processes: 0), :invalid_argument, "processes")
  end

  @tag needs: :two_platforms
  test "a build moves only its own driver's calls off the scheduler" do
    Layer.run(fn ->
      [one, other] =
        for platform <- Enum.take(OpenCL.Platform.list(), 2),
            do: Queue.new!(Enum.find(Device.list(), &(OpenCL.info!(&1, :platform) == platform)))

      {near, far} = {warm_launch(one), warm_launch(other)}
      Layer.delay(:clBuildProgram, 3000)
      builds = Layer.count(:clBuildProgram)
      build = Task.async(fn -> Program.build!(one, add_source(), cache: false) end)
      eventually(fn -> assert Layer.count(:clBuildProgram) > builds end)
      assert {threads_of(@launch, near), threads_of(@launch, far)} == {[:dirty], [:normal]}
      Task.await(build, :infinity)
    end)
  end
end
