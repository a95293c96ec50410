defmodule Flow.ReplayTest do
  use Support.FlowCase
  use OpenCL.Kernels

  defkernel(axpy(i, a, x, y), do: y[i] = a * x[i] + y[i])

  for kind <- [:queue, :flow] do
    describe "on a #{kind}," do
      @describetag :oclgrind
      setup %{queue: queue},
        do: %{where: if(unquote(kind == :flow), do: Flow.new!(queue), else: queue)}

      test "nothing runs until a replay, and each replay runs it all", %{where: where} do
        {x, add} = {array([1, 2], :s32, where), Support.Case.kernel(where, add_source())}

        recording =
          Flow.record!(where, fn ->
            for k <- 1..3, do: OpenCL.launch!(where, add, [x, k], global_size: 2)
          end)

        assert list(x) == [1, 2]
        for _ <- 1..5, do: Flow.replay!(recording)
        assert list(x) == [31, 32]
      end

      test "numbers and arrays can be replaced", %{where: where} do
        add = Support.Case.kernel(where, add_source())

        recording =
          Flow.record!(where, [a: 2, k: {:s32, 0}, x: array([1, 2], :s32, where)], fn %{
                                                                                        a: a,
                                                                                        k: k,
                                                                                        x: x
                                                                                      } ->
            y = Array.map([x: x, k: k], "x + k")
            OpenCL.parallel_for(2, axpy(), [a, x, y])
            OpenCL.launch!(where, add, [y, k], global_size: 2)
            Array.multiply(y, a)
          end)

        replayed = &(Flow.replay!(recording, &1) && list(recording.result))
        assert replayed.(a: 10, k: 1) == [130, 240]
        assert replayed.(x: array([5, 7], :s32, where)) == [30, 42]
        assert replayed.([]) == [6, 12]
      end

      test "what was made while recording starts afresh in each replay", %{where: where} do
        recording =
          Flow.record!(where, fn ->
            {zeros, given} = {Array.zeros(2, :s32, queue: where), array([1, 3], :s32, where)}
            Array.add(zeros, given, into: zeros)
            Array.add(given, given, into: given)
            {zeros, Array.histogram(Array.sort(given), 7)}
          end)

        for _ <- 1..3 do
          Flow.replay!(recording)
          {sums, counts} = recording.result
          assert {list(sums), list(counts)} == {[1, 3], [0, 0, 1, 0, 0, 0, 1]}
        end
      end

      test "reading back or waiting while recording is an error", %{where: where} do
        x = array([1], :s32, where)

        Flow.record!(where, fn ->
          assert_refused(fn -> Array.sum(x) end, "cannot read back while recording", :recording)
          assert_error(Buffer.read_async(x), :recording, "read back")
          assert_error(Mapping.new(x), :recording, "map memory")
          assert_error(Flow.sync(where), :recording, "wait")
          assert_error(Event.await(Buffer.fill!(x, <<0>>)), :recording, "wait")

          assert_error(
            Buffer.fill(x, <<0>>, wait_for: [Event.new!(where)]),
            :recording,
            "outside"
          )
        end)

        assert list(x) == [1]
      end
    end
  end

  test "inputs can swap, but not come to share what is written", %{queue: queue} do
    {a, b} = {array([1], :s32, queue), array([0], :s32, queue)}
    step = Flow.record!(queue, [from: a, to: b], &Array.add(&1.from, 1, into: &1.to))
    for _ <- 1..3, do: Flow.replay!(step) && Flow.replay!(step, from: b, to: a)
    assert {list(a), list(b)} == {[7], [6]}
    assert_error(Flow.replay(step, from: b), :invalid_argument, "share")
  end

  test "processes that replay at once do not share temporaries", %{queue: queue} do
    body = fn %{x: x, y: y} -> Array.copy(Enum.reduce(1..50, x, &Array.add(&2, &1)), into: y) end

    recording =
      Flow.record!(queue, [x: array([0], :s32, queue), y: array([0], :s32, queue)], body)

    concurrently(1..4, fn n ->
      {x, y} = {array([n], :s32, queue), array([0], :s32, queue)}
      for _ <- 1..100, do: assert(Flow.replay!(recording, x: x, y: y) && list(y) == [n + 1275])
    end)
  end

  test "a replay in a flow is a task, with its data brought to it", %{queue: queue} do
    flow = Flow.new!([queue, far_queue()])
    x = array([1, 2], :s32, flow)
    far = Array.to_device(x, Flow.on(flow, 1))
    triple = Flow.record!(Flow.on(flow, 1), fn -> Array.multiply(far, 3, into: far) end)
    for _ <- 1..2, do: Flow.replay!(triple) && Array.add(x, 1, into: x)
    assert list(x) == [13, 22]

    assert_refused(
      fn -> Flow.record(flow, fn -> Array.negate(far) end) end,
      "stays on",
      :recording
    )
  end

  test "a recording can hold replays, and keeps its memory", %{queue: queue} do
    {x, y} = {array([2], :f32, queue), Array.zeros(1, :c64, queue: queue)}

    inner =
      Flow.record!(
        queue,
        [k: 1.0],
        &Array.add(y, Array.multiply(Array.as_type(x, :c64), &1.k), into: y)
      )

    outer = Flow.record!(queue, fn -> for k <- [0.5, 4], do: Flow.replay!(inner, k: k) end)
    OpenCL.release!(x)
    for _ <- 1..2, do: Flow.replay!(outer)
    assert list(y) == [{18.0, 0.0}]
  end

  test "wrong replacements are named, and run nothing", %{queue: queue} do
    x = array([1], :u8, queue)
    recording = Flow.record!(queue, [x: x, k: 1], &Array.add(&1.x, &1.k, into: &1.x))
    refused = &assert_error(Flow.replay(recording, &1), :invalid_argument, &2)
    assert_error(Flow.record(queue, [a: x, b: x], & &1), :invalid_argument, "share")
    assert_error(Flow.record(Flow.new!(queue), [x: x], & &1), :invalid_argument, "to_device")
    refused.([y: 1], "no input called :y")
    refused.([k: 300], "300")
    refused.([k: x], "k must be a number")
    refused.([x: array([1, 2], :u8, queue)], "u8 of shape {1}")
    refused.([x: array([1], :u8, new_queue())], "to_device")
    assert list(x) == [1]

    assert_refused(
      fn -> Flow.record(queue, [k: 1], &Array.full(1, &1.k, :s32)) end,
      "placeholder"
    )
  end

  test "a replay is one native call, and one that the driver stops is not run again" do
    Layer.run(fn ->
      queue = new_queue()
      {x, add} = {Buffer.from_binary!(queue, ints([0])), Support.Case.kernel(queue, add_source())}

      recording =
        Flow.record!(queue, fn ->
          for _ <- 1..10, do: OpenCL.launch!(queue, add, [x, 1], global_size: 1)
        end)

      OpenCL.reset_stats()
      Flow.replay!(recording)

      assert [replay: 1] ==
               for(
                 {name, s} <- OpenCL.stats(),
                 (n = s.normal + s.dirty) > 0,
                 name != :reset_stats,
                 do: {name, n}
               )

      Layer.fail(:clEnqueueNDRangeKernel, -5, skip: 3)
      assert_error(Event.await(Flow.replay!(recording)), :command_failed, "after 3 commands")
      assert_error(Buffer.read(x), :command_failed, "an earlier command")
      assert read_ints(x) == [13]
    end)
  end
end
