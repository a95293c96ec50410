defmodule Observing.ProfileTest do
  # A profile sees the memory and counts the commands of the whole node.
  use Support.Case, async: false
  use OpenCL.Kernels

  alias OpenCL.{Array, Flow, Profile}

  @twice __ENV__.line + 1
  defkernel twice(i, x) do
    x[i] = x[i] * 2
  end

  defp totals(rows), do: rows |> Enum.map(&{&1.name, &1.calls, &1.bytes}) |> Enum.sort()

  defp adder(queue, count \\ 1) do
    {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints(1..count))}

    {x,
     fn options -> OpenCL.launch!(queue, add, [x, ints([1])], [global_size: count] ++ options) end}
  end

  # The flag can be read only by setting it, which would race with the process that restores it.
  defp depth, do: length(hd(nested_stack(100)))

  # It has two call sites, since the VM merges equal frames.
  defp nested_stack(0), do: [elem(Process.info(self(), :current_stacktrace), 1)]
  defp nested_stack(level) when rem(level, 2) == 0, do: nested_stack(level - 1) ++ [:even]
  defp nested_stack(level), do: nested_stack(level - 1) ++ [:odd]

  test "each line's kernel has a row, on an ordinary queue", %{queue: queue, device: device} do
    {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints(1..100))}
    line = __ENV__.line

    {value, report} =
      OpenCL.profile(fn ->
        for _ <- 1..3, do: OpenCL.launch!(queue, add, [x, 1], global_size: 100)
        {:ok, event} = OpenCL.launch(queue, add, [x, 10], global_size: 100)
        event
      end)

    assert report.kernels |> Enum.map(&Map.drop(&1, [:time, :bandwidth])) |> Enum.sort() == [
             %{name: "add", file: "test/observing/profile_test.exs", device: device.name}
             |> Map.merge(%{line: line + 5, calls: 1, bytes: 400}),
             %{name: "add", file: "test/observing/profile_test.exs", device: device.name}
             |> Map.merge(%{line: line + 4, calls: 3, bytes: 1200})
           ]

    for row <- report.kernels, do: assert(row.bandwidth == row.bytes * 1.0e9 / row.time)
    assert %Profile{transfers: [], compile_time: 0, left_out: 0, unmeasured: 0} = report
    assert read_ints(x) == Enum.to_list(14..113)
    assert_error(Event.profile(value), :profiling_info_not_available)
  end

  test "the times are the driver's, and the longest row is first" do
    queue = new_queue(profiling: true)
    {spin, {x, add}} = {kernel(queue, spin_source()), adder(queue)}

    {[quick | slow], report} =
      OpenCL.profile(fn ->
        quick = add.([])
        [quick | for(_ <- 1..40, do: OpenCL.launch!(queue, spin, [x, 60_000], global_size: 1))]
      end)

    time = &Enum.sum(for event <- &1, times = Event.profile!(event), do: times.end - times.start)
    expected = Enum.sort([{time.(slow), "spin"}, {time.([quick]), "add"}], :desc)
    assert Enum.map(report.kernels, &{&1.time, &1.name}) == expected
    assert report.time >= time.([quick | slow])
  end

  test "transfers are counted by kind, with the zeroing of new memory", %{queue: queue} do
    {_, report} =
      OpenCL.profile(fn ->
        {x, y} = {Buffer.from_binary!(queue, pattern(1000)), Buffer.new!(queue, 4096)}
        Buffer.write!(x, pattern(30))
        Buffer.copy!(x, y, size: 500)
        Mapping.open!(y, [size: 64], & &1)
        assert Buffer.read!(y, size: 7) == pattern(7)
      end)

    assert totals(report.transfers) ==
             [{"copy", 1, 500}, {"fill", 1, 4096}, {"map", 1, 64}, {"read", 1, 7}] ++
               [{"unmap", 1, 64}, {"write", 1, 30}, {"write", 1, 1000}]

    assert Enum.all?(report.transfers, &(&1.file == "test/observing/profile_test.exs"))
  end

  test "a generated kernel is named by its operations, and counts what it touches",
       %{queue: queue} do
    x = Array.from_list(Enum.to_list(1..1000), :s32, queue: queue)
    fused = Array.jit(&(&1 |> Array.multiply(&1) |> Array.add(1) |> Array.sum()))

    {total, report} =
      OpenCL.profile(fn ->
        Array.negate(Array.slice(x, [0..9]))
        # Its several launches are one call.
        Array.sort(Array.iota(5000, :s32, queue: queue))
        for _ <- 1..2, do: fused.(x)
      end)

    assert total == [333_834_500, 333_834_500]

    assert [
             {"iota", 1, 20_000},
             {"multiply, add, sum", 2, fused_bytes},
             {"negate", 1, 80},
             {"sort", 1, 40_000}
           ] = totals(report.kernels)

    assert fused_bytes in [2 * 4004, 2 * 4008]
    assert report.compile_time in 1..report.time
  end

  test "a kernel in Elixir has its own name and line", %{queue: queue} do
    x = Array.from_list([1, 2, 3], :s32, queue: queue)
    {:ok, report} = OpenCL.profile(fn -> OpenCL.parallel_for(3, twice(), [x]) end)

    assert [%{name: "Observing.ProfileTest.twice", line: @twice, bytes: 12} = row] =
             report.kernels

    assert row.file == __ENV__.file
    assert Array.to_list(x) == [2, 4, 6]
  end

  test "a flow's commands count, and each of a replay's", %{queue: queue} do
    {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([0]))}
    launch = &OpenCL.launch!(&1, add, [x, 1], global_size: 1)
    recording = Flow.record!(queue, fn -> for _ <- 1..50, do: launch.(queue) end)

    {_, report} =
      OpenCL.profile(fn ->
        for _ <- 1..2, do: Flow.replay!(recording)
        Flow.run!(queue, fn flow -> for _ <- 1..3, do: launch.(flow) end)
      end)

    assert totals(report.kernels) == [{"add", 3, 12}, {"add", 100, 400}]
    assert read_ints(x) == [103]
  end

  test "the classic API's commands count", %{queue: queue} do
    {add, x} = {kernel(queue, add_source()), Buffer.from_binary!(queue, ints([0]))}
    [queue, add, x] = Enum.map([queue, add, x], &OpenCL.to_classic/1)
    {:ok, :ok} = {:cl.set_kernel_arg(add, 0, x), :cl.set_kernel_arg(add, 1, 1)}
    {_, report} = OpenCL.profile(fn -> :cl.nowait_enqueue_task(queue, add, []) end)
    assert totals(report.kernels) == [{"add", 1, 4}]
  end

  test "the caller's tasks count, and other processes only when asked", %{queue: queue} do
    {_, add} = adder(queue)

    {stranger, tasks} =
      {start_supervised!({Agent, fn -> 0 end}), start_supervised!(Task.Supervisor)}

    work = fn ->
      add.([])
      in_process(fn -> in_process(fn -> add.([]) end) end)
      tasks |> Task.Supervisor.async(fn -> add.([]) end) |> Task.await()
      for _ <- 1..2, do: Agent.get(stranger, fn _ -> Event.await!(add.([])) end)
    end

    calls = &Enum.sum(for row <- &1.kernels, do: row.calls)

    # The test's own process has started the supervisors, so the profiles are another's.
    {{_, own}, all} =
      in_process(fn -> OpenCL.profile(fn -> OpenCL.profile(work) end, processes: :all) end)

    assert {calls.(own), own.left_out, calls.(all), all.left_out} == {3, 2, 5, 0}
    assert inspect(own) =~ "other processes, left out (see the option processes): 2"
  end

  test "peak memory is the most in use at once" do
    VM.run(fn ->
      queue = Queue.new!(Context.new!([Device.default!()]))
      [held, freed] = for size <- [1024, 64 * 1024], do: Buffer.new!(queue, size * 1024)
      OpenCL.release!(freed)
      eventually(fn -> refute :opencl_nif.memory_stats().releasing end)

      {_, report} =
        OpenCL.profile(fn ->
          for _ <- 1..3,
              do:
                [2, 4]
                |> Enum.map(&Buffer.new!(queue, &1 * 1024 * 1024))
                |> Enum.each(&OpenCL.release!/1)
        end)

      assert report.peak_memory == (1 + 2 + 4) * 1024 * 1024
      OpenCL.release!(held)
    end)
  end

  test "compile time covers the builds" do
    Layer.run(fn ->
      queue = new_queue()
      Layer.delay(:clBuildProgram, 300)

      {_, report} =
        OpenCL.profile(fn ->
          Program.build!(queue, add_source(), cache: false)
          Process.sleep(200)
        end)

      assert report.compile_time in 300_000_000..(report.time - 200_000_000)
    end)
  end

  for {driver, commands} <- [
        "a discrete card": ["discrete", "jitter 7 5"],
        "OpenCL 1.1": ["version 1.1", "jitter 8 5"]
      ] do
    test "commands keep their order as profiles begin and end, on #{driver}" do
      Layer.run([commands: unquote(commands)], fn ->
        queue = new_queue()
        {spin, {x, add}} = {kernel(queue, spin_source()), adder(queue)}

        step = fn ->
          OpenCL.launch!(queue, spin, [x, {:u32, 30_000}], global_size: 1) && add.([])
        end

        for _ <- 1..10 do
          step.()
          {_, report} = OpenCL.profile(step)
          assert totals(report.kernels) == [{"add", 1, 4}, {"spin", 1, 4}]
        end

        step.()
        expected = Enum.reduce(1..21, 1, fn _, v -> spun(v, 30_000) + 1 end)
        assert Buffer.read!(x) == ints([expected])
        assert Layer.traffic().too_new == 0

        for {function, %{normal: _}} <- Layer.calls(),
            do: flunk("#{function} ran on a normal scheduler")
      end)
    end
  end

  @tag needs: :out_of_order
  test "an out-of-order queue keeps its barriers" do
    queue = new_queue(out_of_order: true)
    {spin, {x, add}} = {kernel(queue, spin_source()), adder(queue)}
    OpenCL.launch!(queue, spin, [x, 60_000], global_size: 1)
    Queue.barrier!(queue)
    {_, report} = OpenCL.profile(fn -> add.([]) end)
    assert totals(report.kernels) == [{"add", 1, 4}]
    assert Buffer.read!(x) == ints([spun(1, 60_000) + 1])
  end

  test "it works under every policy" do
    VM.run(fn ->
      queue = new_queue()
      {_, add} = adder(queue)

      for policy <- [:inline, :dirty, :auto] do
        OpenCL.set_policy(policy)
        {_, report} = OpenCL.profile(fn -> {add.([]), Buffer.from_binary!(queue, "12345")} end)
        assert totals(report.kernels ++ report.transfers) == [{"add", 1, 4}, {"write", 1, 5}]
      end
    end)
  end

  test "nothing is left of it, however it ends" do
    Layer.run(fn ->
      queue = new_queue()
      {{x, add}, usual, test} = {adder(queue), depth(), self()}

      assert {64, _} = OpenCL.profile(fn -> add.([]) && depth() end)

      assert_raise ArithmeticError, fn ->
        OpenCL.profile(fn -> add.([]) && raise(ArithmeticError) end)
      end

      assert depth() == usual

      endless = fn -> send(test, add.([])) && Process.sleep(:infinity) end
      owner = spawn(fn -> OpenCL.profile(endless) end)
      assert_receive %Event{}
      Process.exit(owner, :kill)
      eventually(fn -> assert {:opencl_nif.profiles(), depth()} == {[], usual} end)

      assert read_ints(x) == [4]
      Layer.reset()
      OpenCL.reset_stats()
      for _ <- 1..5, do: Event.await!(add.([]))
      assert %{profiled: %{normal: 0, dirty: 0}} = OpenCL.stats()

      assert Layer.count(:clGetEventProfilingInfo) + Layer.count(:clEnqueueBarrierWithWaitList) ==
               0
    end)
  end

  test "commands that fail, or that wait for a user event, are not waited for", %{queue: queue} do
    {x, add} = adder(queue)

    {open, report} =
      OpenCL.profile(fn ->
        [failed, open] = for _ <- 1..2, do: Event.new!(queue)
        doomed = add.(wait_for: [failed])
        Event.fail!(failed)
        assert_error(Event.await(doomed), :command_failed)
        add.(wait_for: [open])
        open
      end)

    assert %Profile{kernels: [], unmeasured: 2} = report
    Event.complete!(open)
    assert read_ints(x) == [2]
  end

  test "a driver that gives no times leaves its commands unmeasured" do
    Layer.run(fn ->
      {x, add} = adder(new_queue())
      Layer.fail(:clGetEventProfilingInfo, -7)
      {_, report} = OpenCL.profile(fn -> for _ <- 1..3, do: add.([]) end)
      assert {totals(report.kernels), report.unmeasured} == {[{"add", 2, 8}], 1}
      assert read_ints(x) == [4]
    end)
  end

  for {driver, options} <- ["a quick driver": [], "a discrete card": [commands: ["discrete"]]] do
    test "a refused change of queue fails no command, on #{driver}" do
      Layer.run(unquote(options), fn ->
        # The barriers are: the old queue's, the twin's, and the same two on the way back.
        refusals =
          [{:clCreateCommandQueue, 0}] ++
            for skip <- 0..3, do: {:clEnqueueBarrierWithWaitList, skip}

        for {{function, skip}, unmeasured} <- Enum.zip(refusals, [1, 1, 1, 0, 0]) do
          {x, add} = adder(new_queue())
          Event.await!(add.([]))
          Layer.fail(function, -35, skip: skip)
          {_, report} = OpenCL.profile(fn -> for _ <- 1..3, do: add.([]) end)
          assert [%{calls: calls}] = report.kernels
          assert {calls, report.unmeasured} == {3 - unmeasured, unmeasured}
          add.([])
          assert read_ints(x) == [6]
        end
      end)
    end
  end

  test "a flush that fails in a change of queue loses the context" do
    Layer.run(fn ->
      {x, add} = adder(new_queue())
      :ok = :logger.set_application_level(:cl, :none)
      Event.await!(add.([]))
      Layer.fail(:clFlush, -5)
      {result, _} = OpenCL.profile(fn -> Buffer.read(x) end)
      assert_error(result, :device_lost, "clFlush")
    end)
  end

  @tag needs: :intel_cpu
  test "the commands that it waits for get the core that Intel's runtime keeps for a waiter" do
    Layer.run(fn ->
      queue = new_queue()
      endless = kernel(queue, "kernel void stay(volatile global int *x) { while (!*x); }")
      x = Buffer.from_binary!(queue, ints([0]))
      Layer.reset()

      spawn(fn ->
        OpenCL.profile(fn -> OpenCL.launch!(queue, endless, [x], global_size: 1) end)
      end)

      eventually(fn -> assert %{other: _} = Layer.calls(:clWaitForEvents) end)
    end)
  end

  test "evaluated code does not get the line of what evaluates it", %{queue: queue} do
    {_, add} = adder(queue)
    x = Array.from_list([1, 2], :s32, queue: queue)

    for call <- ["OpenCL.Array.negate(x)", "[OpenCL.Array.negate(x)]"] do
      {{_, report}, _} = Code.eval_string("OpenCL.profile(fn -> #{call} end)", x: x)
      assert [%{name: "negate", file: nil, line: nil}] = report.kernels
    end

    compiled = fn -> [add.([])] end
    {{_, report}, _} = Code.eval_string("OpenCL.profile(compiled)", compiled: compiled)
    assert [%{file: "test/observing/profile_test.exs"}] = report.kernels
  end

  test "the report inspects as a table" do
    row = %{name: "add", file: "lib/a.ex", line: 7, device: "d", calls: 12, time: 1_234_567}
    row = Map.merge(row, %{bytes: 999_600, bandwidth: 8.1e8})

    read = %{
      row
      | name: "read",
        file: nil,
        line: nil,
        calls: 1,
        time: 0,
        bytes: 4,
        bandwidth: nil
    }

    report = %Profile{
      time: 20_000_000_000,
      compile_time: 99_960,
      peak_memory: 4096,
      kernels: [row],
      transfers: [read],
      left_out: 0,
      unmeasured: 3,
      untraced: 0
    }

    assert String.replace(inspect(report), ~r/ +$/m, "") <> "\n" == """
           #OpenCL.Profile<
             20.0 s in all: kernels 1.23 ms, transfers 0 ns, compiling 100 us; peak memory 4.10 kB

                time  calls    bytes  bandwidth  line        kernel
             1.23 ms     12  1.00 MB   810 MB/s  lib/a.ex:7  add

                time  calls    bytes  bandwidth  line        transfer
                0 ns      1      4 B          -  -           read

             commands that failed, still wait, or got no times from the driver: 3
           >
           """
  end

  @tag needs: :jq
  test "the trace has each command in order, with its file as text", %{queue: queue} do
    file = "a \"b\" \\ é\n.ex"
    {_, add} = adder(queue)
    source = "defmodule Observing.Oddly do def thrice(f), do: [f.([]), f.([]), f.([])] end"
    [{module, _}] = Code.compile_string(source, file)

    {_, report} =
      OpenCL.profile(fn -> {module.thrice(add), Program.build!(queue, add_source())} end)

    path = Path.join(scratch(), "trace.json")
    File.write!(path, Profile.to_chrome_trace(report))

    query =
      ~S{.traceEvents[] | select(.ph == "X") | [.name, .ts * 1000, .dur * 1000, (.args.file // "" | @base64)] | @tsv}

    {text, 0} = System.cmd("jq", ["-r", query, path])

    [{"build program", _, _, ""} | launches] =
      for line <- String.split(text, "\n", trim: true) do
        [name, start, length, place] = String.split(line, "\t")
        [start, length] = for number <- [start, length], do: round(elem(Float.parse(number), 0))
        {name, start, length, Base.decode64!(place)}
      end

    assert for({name, _, _, place} <- launches, do: {name, place}) ==
             List.duplicate({"add", file}, 3)

    assert Enum.sum(for {_, _, length, _} <- launches, do: length) == hd(report.kernels).time
    edges = Enum.flat_map(launches, fn {_, start, length, _} -> [start, start + length] end)
    assert edges == Enum.sort(edges)
    assert List.last(edges) <= report.time
  end

  test "bad arguments are named" do
    assert_raise Error, ~r/a function of no arguments/, fn -> OpenCL.profile(& &1) end
    assert_raise Error, ~r/processes must be/, fn -> OpenCL.profile(fn -> 1 end, processes: 2) end
    assert_raise Error, ~r/the report must be/, fn -> Profile.to_chrome_trace({1, 2}) end

    assert {:opencl, %{reason: :invalid_argument}} =
             catch_error(:opencl_profile.format(%Profile{}))
  end
end
