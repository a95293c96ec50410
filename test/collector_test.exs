defmodule CollectorTest do
  @moduledoc "Garbage in a node that has other work, each test in a VM of its own."
  use Support.Case

  @mib 1024 * 1024

  defp allocate(queue, mib \\ 16),
    do: Event.await!(Buffer.fill!(Buffer.new!(queue, mib * @mib), <<1>>))

  # They call no module: loading one makes garbage, which the VM collects unasked.
  defp idle_processes(count) do
    for _ <- 1..count, do: spawn(fn -> receive do: (:stop -> :ok) end)
  end

  # It never calls the binding, and has room for every message, so the VM never collects it.
  defp sink do
    Process.spawn(fn -> Stream.run(Stream.repeatedly(fn -> receive do: (_ -> :ok) end)) end,
      min_heap_size: 1_000_000
    )
  end

  test "no allocation waits for a process that is in a dirty call" do
    VM.run(fn ->
      queue = Queue.new!(Context.new!(Device.default!(), memory_limit: 400 * @mib))
      test = self()

      stuck =
        spawn(fn ->
          allocate(queue) && send(test, :used) && :erts_debug.dirty_io(:wait, 100_000)
        end)

      assert_receive :used
      live = for _ <- 1..24, do: Buffer.new!(queue, 16 * @mib)
      assert_error(Buffer.new(queue, 32 * @mib), :memory_limit)
      assert Process.alive?(stuck) and length(live) == 24
    end)
  end

  test "servers' garbage is collected, and in a large node no other process is" do
    VM.run(fn ->
      {queue, [idle | _]} = {new_queue(), idle_processes(5000)}
      :erlang.trace(idle, true, [:garbage_collection])

      servers =
        for _ <- 1..50, do: elem(Agent.start(fn -> 0 end, spawn_opt: [min_heap_size: 100_000]), 1)

      live = for _ <- 1..10, do: Buffer.new!(queue, 16 * @mib)

      for server <- servers,
          _ <- 1..3,
          do: Agent.get(server, fn _ -> allocate(queue) end, :infinity)

      assert OpenCL.memory().peak < 640 * @mib and length(live) == 10
      refute_received {:trace, ^idle, _, _}
    end)
  end

  test "so is what a server drops long after its last call" do
    VM.run(fn ->
      {queue, _} = {new_queue(), idle_processes(5000)}
      kept = fn -> for _ <- 1..20, do: Buffer.new!(queue, 16 * @mib) end
      {:ok, server} = Agent.start(kept, spawn_opt: [min_heap_size: 100_000], timeout: :infinity)
      for _ <- 1..20, do: allocate(queue)
      Agent.update(server, fn _ -> nil end)
      own = for _ <- 1..20, do: Buffer.new!(queue, 16 * @mib)
      eventually(fn -> assert :opencl_nif.memory_stats().held < 500 * @mib end)
      assert length(own) == 20
    end)
  end

  test "a process that was only sent handles is collected before an error, or when memory is large" do
    VM.run(fn ->
      {sink, _} = {sink(), idle_processes(5000)}
      limited = Queue.new!(Context.new!(Device.default!(), memory_limit: 64 * @mib))
      for _ <- 1..20, do: send(sink, Buffer.new!(limited, 16 * @mib))

      # Never used, so they take no real memory.
      queue = new_queue()
      for _ <- 1..100, do: send(sink, Buffer.new!(queue, 16 * @mib))
      eventually(fn -> assert :opencl_nif.memory_stats().held < 1024 * @mib end)
    end)
  end

  test "processes that have exited are forgotten" do
    VM.run(fn ->
      concurrently(1..2000, fn _ -> OpenCL.memory() end)
      eventually(fn -> assert :opencl_nif.users(:all) == [self()] end)
    end)
  end

  test "the pools of a device's contexts keep one cap between them, and the newest buffers" do
    VM.run(fn ->
      queues =
        for _ <- 1..12 do
          queue = Queue.new!(Context.new!(Device.default!()))
          OpenCL.release!(Buffer.new!(queue, 64 * @mib))
          queue
        end

      eventually(fn ->
        pooled = for queue <- queues, do: div(Context.memory!(queue).pooled, @mib)
        assert pooled == List.duplicate(0, 8) ++ List.duplicate(64, 4)
      end)
    end)
  end

  test "a loop that drops large results reuses their memory", %{device: device} do
    queue = Queue.new!(Context.new!(device))

    in_process(fn ->
      x = OpenCL.Array.iota(2 ** 19, :s32, queue: queue)
      for _ <- 1..30, do: OpenCL.Array.negate(x) && Queue.finish!(queue)
      assert Context.memory!(queue).misses < 15
    end)
  end
end
