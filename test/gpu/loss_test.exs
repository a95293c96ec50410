defmodule Gpu.LossTest do
  @moduledoc "A kernel that faults on the device, with drivers that then fail every call or none."
  use Support.Case

  alias OpenCL.{Array, Flow}

  @explanation "a kernel faulted on the device"

  defp assert_lost(result) do
    assert {:error, %Error{reason: reason, code: -5, message: message}} = result
    assert reason in [:device_lost, :command_failed]
    assert message =~ "is lost"
    assert message =~ @explanation
  end

  for mode <- [:silent, :sticky], trusted <- [true, false] do
    @how "a #{mode} fault on a driver that #{if trusted, do: "never blocks", else: "may block"}"

    test "after #{@how}, every waiter and later call of the context gets the explanation" do
      Layer.run([trusted: unquote(trusted)], fn ->
        {queue, other, apart} =
          {new_queue(), new_queue(), Queue.new!(Context.new!(Device.default!()))}

        context = OpenCL.info!(queue, :context)
        {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([1]))}
        spared = Buffer.from_binary!(apart, "kept")
        Event.await!(OpenCL.launch!(queue, add, [x, 1], global_size: 1))

        {start, never} = {Event.new!(queue), Event.new!(queue)}
        launch = OpenCL.launch!(queue, add, [x, 1], global_size: 1, wait_for: [start])

        events = [
          launch,
          Buffer.read_async!(x),
          Buffer.read_async!(x, queue: other, wait_for: [launch]),
          Queue.marker!(new_queue(), wait_for: [never]),
          never
        ]

        waiters = for event <- events, do: Task.async(fn -> Event.await(event) end)
        Layer.fault(unquote(mode), -5)
        Event.complete!(start)
        Enum.each(Task.await_many(waiters, 30_000), &assert_lost/1)

        later = [
          Buffer.read(x),
          Buffer.write(x, ints([1])),
          OpenCL.launch(other, add, [x, 1], global_size: 1),
          Queue.finish(other),
          Queue.flush(other),
          Buffer.new(queue, 4),
          Queue.new(context),
          Event.new(context),
          Program.build(context, add_source()),
          Mapping.new(x),
          Flow.new(queue)
        ]

        Enum.each(later, &assert_lost/1)
        assert [{:error, %{reason: :device_lost}}] = Enum.uniq(later)
        assert :cl.finish(OpenCL.to_classic(queue)) == {:error, :out_of_resources}
        assert Buffer.read!(spared) == "kept"
      end)
    end

    test "after #{@how}, no array reads as zeros, and a restarted process works again" do
      Layer.run([trusted: unquote(trusted)], fn ->
        work = fn ->
          [1, 2] |> Array.from_list(:s32) |> Array.negate() |> Array.add(1) |> Array.to_list()
        end

        {:ok, supervisor} =
          Supervisor.start_link([{Agent, fn -> Array.queue(Array.iota(1, :s32)) end}],
            strategy: :one_for_one
          )

        agent = fn -> supervisor |> Supervisor.which_children() |> hd() |> elem(1) end
        first = agent.()
        old = Agent.get(first, & &1)
        assert work.() == [0, -1]

        bystander = spawn_link(fn -> receive do: (:stop -> :ok) end)
        :erlang.trace(bystander, true, [:garbage_collection])
        Layer.fault(unquote(mode), -5)
        assert_lost({:error, assert_raise(Error, work)})
        refute_received {:trace, ^bystander, _, _}

        :logger.set_module_level(:supervisor, :none)
        Process.exit(first, :kill)
        eventually(fn -> assert is_pid(agent.()) and agent.() != first end)
        assert Agent.get(agent.(), & &1) != old
        assert work.() == [0, -1]
        assert_lost(Queue.finish(old))
      end)
    end
  end

  for call <- [:clGetEventInfo, :clWaitForEvents, :clFlush] do
    test "a driver that fails every #{call} gives an error, and not an endless wait" do
      Layer.run(fn ->
        x = Buffer.from_binary!(new_queue(), "data")
        Layer.fail(unquote(call), -9999, times: 1_000_000)
        assert %{code: -9999} = assert_error(Buffer.read(x), :device_lost, "#{unquote(call)}")
      end)
    end
  end

  test "an allocation that meets a fault nobody has seen yet does not collect the node" do
    Layer.run(fn ->
      queue = new_queue()
      {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([1]))}
      bystander = spawn_link(fn -> receive do: (:stop -> :ok) end)
      :erlang.trace(bystander, true, [:garbage_collection])
      Layer.fault(:sticky, -5)
      OpenCL.launch(queue, add, [x, 1], global_size: 1)

      Stream.repeatedly(fn -> Buffer.from_binary(queue, "new") end)
      |> Enum.find(&match?({:error, _}, &1))
      |> assert_lost()

      refute_received {:trace, ^bystander, _, _}
    end)
  end

  test "a command that is refused for a fault on another queue reports the loss" do
    Layer.run([trusted: false], fn ->
      {queue, other} = {new_queue(), new_queue()}
      {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([1]))}
      # These would show the fault, so they are slow and the refusal comes first.
      Layer.delay(:clGetEventInfo, 500)
      Layer.delay(:clFlush, 500)
      Layer.fault(:sticky, -5)
      OpenCL.launch!(queue, add, [x, 1], global_size: 1)

      Stream.repeatedly(fn -> with {:ok, event} <- Queue.marker(other), do: Event.await(event) end)
      |> Enum.find(&(&1 != :ok))
      |> assert_lost()
    end)
  end

  test "a staged command that is refused on a normal scheduler reports the loss" do
    Layer.run(fn ->
      queue = new_queue()
      {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([1]))}
      launch = fn -> OpenCL.launch!(queue, add, [x, 1], global_size: 1) end
      Event.await!(launch.())
      assert read_ints(x) == [2]

      # These would show the fault, so the tracker is held up in one and the refusal comes first.
      telling = [:clFlush, :clGetEventInfo]
      Layer.reset()
      Enum.each(telling, &Layer.delay(&1, 500))
      Layer.fault(:sticky, -5)
      launch.()
      eventually(fn -> assert Enum.any?(telling, &(Layer.count(&1) > 0)) end)
      OpenCL.launch(queue, add, [x, 1], global_size: 1)
      assert_lost(Buffer.read(x))
    end)
  end

  test "a flow names the task that faulted, and its other context finishes" do
    Layer.run([trusted: false], fn ->
      {near, far} = {new_queue(), Queue.new!(Context.new!(Device.default!()))}
      flow = Flow.new!([near, far])
      [x, y] = for place <- 0..1, do: Array.from_list([1], :s32, queue: Flow.on(flow, place))
      Flow.sync!(flow)
      Layer.fault(:silent, -5)
      z = Flow.task!(flow, [name: "culprit"], fn -> Array.negate(x) end)

      error = assert_raise(Error, fn -> Array.to_list(z) end)
      assert %{reason: :task_failed, code: -5} = error
      assert error.message =~ ~s(task "culprit") and error.message =~ @explanation
      assert Array.to_list(Array.negate(y)) == [-1]
      assert_error(Flow.finalize(flow), :task_failed, "culprit")
      assert Queue.finish(far) == :ok
    end)
  end

  test "a lost context's objects are released" do
    Layer.run([trusted: false], fn ->
      in_process(fn ->
        queue = Queue.new!(Context.new!(Device.default!()))
        {add, x} = {kernel(queue, add_source(), cache: false), Buffer.new!(queue, 4)}
        Layer.fault(:sticky, -5)
        OpenCL.launch(queue, add, [x, 1], global_size: 1)
        assert_lost(Buffer.read(x))
      end)

      eventually(fn -> assert Layer.live() == %{} end)
    end)
  end
end
