defmodule Observing.EventsTest do
  use Support.Case

  alias OpenCL.{Array, Worker}
  alias Support.Observer

  defp span(name) do
    assert_received {[:opencl, ^name, :start], %{monotonic_time: began, system_time: _}, start}
    context = start.telemetry_span_context
    assert_received {[:opencl, ^name, how], times, %{telemetry_span_context: ^context} = metadata}
    assert times.duration == times.monotonic_time - began
    assert Map.take(metadata, Map.keys(start)) == start
    {how, System.convert_time_unit(times.duration, :native, :millisecond), metadata}
  end

  defp outcome(queue, options \\ []) do
    OpenCL.warm_up(fn -> Program.build!(queue, add_source(), options) end)
    assert {:stop, _, %{generated: false, cache: cache, device: name}} = span(:build)
    assert name == queue.device.name
    cache
  end

  test "a build is a span, with where its program came from" do
    options = [env: [{"OPENCL_CACHE_DIR", scratch()}]]

    VM.run(options, fn ->
      Observer.start()
      queue = new_queue()
      assert [outcome(queue), outcome(queue)] == [:miss, :memory]
      assert outcome(queue, cache: false) == :off

      assert_error(Program.build(queue, "kernel void broken("), :build_program_failure)
      assert {:exception, _, %{kind: :error, reason: reason, stacktrace: [_ | _]}} = span(:build)
      assert reason.reason == :build_program_failure

      {:ok, program} =
        :cl.create_program_with_source(OpenCL.to_classic(queue.context), add_source())

      assert :cl.build_program(program, [], "") == :ok
      assert {:stop, _, %{cache: :off, device: name}} = span(:build)
      assert name == queue.device.name
    end)

    VM.run(options, fn ->
      Observer.start()
      assert outcome(new_queue()) == :disk
    end)
  end

  test "compiling a graph is a span, and running it again emits nothing" do
    VM.run(fn ->
      Observer.start()
      x = Array.from_list([1, 2], :s32)
      f = Array.jit(&Array.negate(Array.abs(&1)))
      assert Array.to_list(f.(x)) == [-1, -2]
      assert {:stop, inner, %{generated: true}} = span(:build)
      assert {:stop, outer, %{launches: 1, operations: 3, device: name}} = span(:compile)
      assert outer >= inner and name == Device.default!().name

      assert Array.to_list(f.(x)) == [-1, -2]
      for name <- [:build, :compile], do: refute_received({[:opencl, ^name, _], _, _})
    end)
  end

  test "a long build is logged while it lasts, and when it has ended" do
    Layer.run(fn ->
      Observer.start()
      queue = new_queue()
      Application.put_env(:cl, :log_builds_after, 60_000)
      Program.build!(queue, add_source())
      refute_received {:log, _, _}

      Application.put_env(:cl, :log_builds_after, 50)
      Layer.delay(:clBuildProgram, 1500)
      task = Task.async(fn -> Array.to_list(Array.iota(2, :s16, queue: queue)) end)
      assert_receive {:log, :notice, "OpenCL is compiling 1 generated kernel for " <> device}
      assert device =~ queue.device.name
      assert Task.yield(task, 0) == nil
      assert Task.await(task, :infinity) == [0, 1]
      assert_received {:log, :notice, "OpenCL compiled 1 generated kernel for " <> rest}
      assert rest =~ ~r/ in \d+\.\d s$/

      Program.build!(queue, spin_source())
      assert_received {:log, :notice, "OpenCL compiled a program for " <> _}

      assert_error(Program.build(queue, "kernel void broken("), :build_program_failure)
      assert_received {:log, :notice, "OpenCL failed to compile a program for " <> _}

      Application.put_env(:cl, :log_builds_after, "soon")
      assert_error(Program.build(queue, add_source()), :invalid_argument, "log_builds_after")
    end)
  end

  test "memory pressure says what caused it and what was freed" do
    VM.run(fn ->
      Observer.start()
      {queue, size} = {new_queue(), 32 * 1024 * 1024}
      # An idle process never collects its garbage by itself.
      {:ok, idle} = Agent.start_link(fn -> for _ <- 1..3, do: Buffer.new!(queue, size) end)
      Agent.update(idle, fn _ -> nil end)
      assert length(for _ <- 1..3, do: Buffer.new!(queue, size)) == 3
      assert_received {[:opencl, :memory, :pressure], measurements, %{cause: :growth}}
      assert measurements.freed >= size and measurements.duration > 0

      small = Queue.new!(Context.new!([Device.default!()], memory_limit: size))
      kept = Buffer.new!(small, size)
      assert_error(Buffer.new(small, size), :memory_limit)

      assert_received {[:opencl, :memory, :pressure], %{in_use: used},
                       %{cause: :allocation_failed}}

      assert used >= kept.size
    end)
  end

  test "a promotion is reported once, and not for each call that follows" do
    Layer.run(fn ->
      Observer.start()
      :ok = :opencl_nif.set_promotion_threshold(500)
      queue = new_queue()
      for _ <- 1..12, do: Queue.finish!(queue)
      :erlang.garbage_collect()
      eventually(fn -> refute :opencl_nif.memory_stats().releasing end)

      Layer.delay(:clEnqueueMarkerWithWaitList, 550)
      events = for _ <- 1..3, do: Queue.marker!(queue)
      :sys.get_state(:opencl_notices)
      assert_received {[:opencl, :scheduler, :promotion], %{duration: duration}, metadata}
      assert metadata == %{operation: :marker, device: queue.device.name}
      assert System.convert_time_unit(duration, :native, :millisecond) >= 550
      refute_received {[:opencl, :scheduler, :promotion], _, _}
      Event.await_all!(events)
    end)
  end

  test "a policy that moves no call reports no promotion" do
    for policy <- [:dirty, :inline] do
      Layer.run(fn ->
        Observer.start()
        :ok = :opencl_nif.set_promotion_threshold(100)
        queue = new_queue()
        OpenCL.set_policy(policy)
        for _ <- 1..12, do: Queue.finish!(queue)
        :erlang.garbage_collect()
        eventually(fn -> refute :opencl_nif.memory_stats().releasing end)

        Layer.delay(:clEnqueueMarkerWithWaitList, 150)
        Queue.finish!(queue)
        :sys.get_state(:opencl_notices)
        refute_received {[:opencl, :scheduler, :promotion], _, _}
      end)
    end
  end

  test "a lost device is reported and logged once, though nobody waits" do
    Layer.run(fn ->
      Observer.start()
      queue = new_queue()
      {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([0]))}
      Layer.fault(:silent, -5)
      for _ <- 1..3, do: OpenCL.launch(queue, add, [x, 1], global_size: 1)

      assert_receive {[:opencl, :device, :lost], %{system_time: _}, %{device: name, message: why}}
      assert name == queue.device.name
      assert why =~ "is lost, with its memory: a command failed on the device, with status -5"
      assert_received {:log, :error, "OpenCL: " <> ^why}

      assert_error(Queue.finish(queue), :device_lost)
      :sys.get_state(:opencl_notices)
      refute_received {[:opencl, :device, :lost], _, _}
    end)
  end

  test "each end of a worker's node is reported, and all but a stop are logged" do
    VM.run(fn ->
      Observer.start()
      {:ok, worker} = Worker.start_link(name: :gpu)
      _kept = Worker.keep!(worker, &System.pid/0)

      assert_error(Worker.run(worker, &:erlang.halt/1, [139]), :worker_lost)
      assert_received {[:opencl, :worker, :exit], %{lost: 2}, crash}
      assert %{worker: :gpu, cause: :lost, status: 139} = crash
      assert_received {:log, :error, "OpenCL worker gpu: the worker's node exited with" <> rest}
      assert rest =~ "status 139, a segmentation fault"

      Worker.run!(worker, &System.pid/0)
      options = [timeout: 100, on_timeout: :kill]
      assert_error(Worker.run(worker, &Process.sleep/1, [:infinity], options), :timeout)
      assert_receive {[:opencl, :worker, :exit], _, %{cause: :timeout}}
      assert_received {:log, :warning, "OpenCL worker gpu: the worker's node was killed" <> _}

      Worker.run!(worker, &System.pid/0)
      GenServer.stop(worker)
      assert_received {[:opencl, :worker, :exit], %{lost: 0}, stop}
      assert %{cause: :shutdown, message: "the worker was stopped"} = stop
      refute_received {:log, _, _}
    end)
  end
end
