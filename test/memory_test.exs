defmodule MemoryTest do
  @moduledoc "Device memory stays bounded, and is reused without showing anyone's bytes."
  use Support.Case

  @mib 1024 * 1024

  defp private_queue(options \\ []), do: Queue.new!(Context.new!(Device.default!(), options))

  # Leaves one block in the pool, full of 0xFF.
  defp leave_dirty_block(queue, size) do
    buffer = Buffer.new!(queue, size)
    buffer |> Buffer.fill!(<<255>>) |> Event.await!()
    OpenCL.release!(buffer)
    eventually(fn -> assert Context.memory!(queue).pooled >= size end)
  end

  # In a process of its own, which takes its garbage with it.
  defp transform(queue) do
    in_process(fn ->
      signal = OpenCL.Array.from_list([1, 2, 3, 4], :f32, queue: queue)
      spectrum = OpenCL.Array.to_list(OpenCL.Array.fft(signal))
      assert spectrum == [{10, 0}, {-2, 2}, {-2, 0}, {-2, -2}]
    end)
  end

  defp dropper(:elixir),
    do: fn -> Device.default!() |> Buffer.new!(16 * @mib) |> Buffer.fill!(<<1>>) end

  defp dropper(:erlang) do
    data = :binary.copy(<<1>>, 16 * @mib)
    fn -> {:ok, _} = :opencl_buffer.from_binary(Device.default!(), data) end
  end

  defp dropper(:classic) do
    setup = :clu.setup()
    {:ok, queue} = :cl.create_queue(:clu.context(setup), :clu.device(setup), [])

    fn ->
      {:ok, buffer} = :cl.create_buffer(:clu.context(setup), [], 16 * @mib)
      {:ok, _} = :cl.enqueue_fill_buffer(queue, buffer, <<1>>, 0, 16 * @mib, [])
    end
  end

  defp dropper(:another_process) do
    sink =
      Process.spawn(fn -> Stream.run(Stream.repeatedly(fn -> receive do: (_ -> :ok) end)) end,
        min_heap_size: 5_000_000
      )

    data = :binary.copy(<<1>>, 16 * @mib)
    fn -> send(sink, Buffer.from_binary!(Device.default!(), data)) end
  end

  for api <- [:elixir, :erlang, :classic, :another_process] do
    test "dropping 200 buffers of 16 MiB from a large heap peaks under 512 MiB: #{api}" do
      VM.run(fn ->
        drop = dropper(unquote(api))
        Process.flag(:min_heap_size, 5_000_000)
        :erlang.garbage_collect()
        Queue.finish!(Queue.default(Device.default!()))
        before = peak_resident()
        Enum.each(1..200, fn _ -> drop.() end)
        assert OpenCL.memory().peak in (16 * @mib)..(512 * @mib)
        assert peak_resident() - before < 512 * @mib
      end)
    end
  end

  test "memory that is really in use may grow, and is kept", %{queue: queue} do
    buffers = for n <- 1..20, do: {n, Buffer.from_binary!(queue, :binary.copy(<<n>>, 16 * @mib))}
    for {n, buffer} <- buffers, do: assert(Buffer.read!(buffer, offset: 16 * @mib - 1) == <<n>>)
    for {_, buffer} <- buffers, do: OpenCL.release!(buffer)
  end

  test "a pool hit calls no driver and runs inline, and trim gives the memory back" do
    Layer.run(fn ->
      queue = private_queue()
      leave_dirty_block(queue, 100_000)
      Layer.reset()
      OpenCL.reset_stats()
      buffer = Buffer.new!(queue, 99_999)
      assert Layer.calls(:clCreateBuffer) == %{}
      assert %{pooled_buffer: %{normal: 1}, create_buffer: %{dirty: 0}} = OpenCL.stats()
      assert %{hits: 1, misses: 1, pooled: 0, allocated: 106_496} = Context.memory!(queue)
      assert_error(Buffer.read(buffer, size: 100_000), :invalid_argument, "99999 bytes")

      OpenCL.release!(buffer)
      assert Context.trim!(queue) == 106_496

      eventually(fn ->
        assert {Layer.live()[:mem], Context.memory!(queue).allocated} == {nil, 0}
      end)
    end)
  end

  test "reused memory reads as zeros, however it is first used" do
    queue = private_queue()
    other = Queue.new!(queue.context)
    add = kernel(queue, add_source())

    for first_use <- [
          & &1,
          &Buffer.write!(&1, <<0>>),
          &Buffer.write_rect!(&1, <<0, 0>>, {1, 2}, row_pitch: 4095),
          &OpenCL.launch!(queue, add, [&1, 0], global_size: 1),
          &Buffer.fill!(Buffer.sub_buffer!(&1, 0, 8), <<0>>),
          &assert(
            Mapping.open!(&1, [], fn mapping -> Mapping.read!(mapping) end) == <<0::4096*8>>
          ),
          &Buffer.fill!(&1, <<1>>,
            wait_for: [tap(Event.new!(queue), fn gate -> send(self(), gate) end)]
          )
        ] do
      Context.trim!(queue)
      leave_dirty_block(queue, 4096)
      hits = Context.memory!(queue).hits
      buffer = Buffer.new!(queue, 4096)
      assert Context.memory!(queue).hits == hits + 1
      first_use.(buffer)
      assert Buffer.read!(buffer, queue: other) == <<0::4096*8>>
    end

    assert_received %Event{}
  end

  test "another queue never sees old bytes while the first write is pending" do
    queue = private_queue()
    spin = kernel(queue, spin_source())
    leave_dirty_block(queue, 4096)
    buffer = Buffer.new!(queue, 4096)
    OpenCL.launch!(queue, spin, [Buffer.new!(queue, 4), 300_000_000], global_size: 1)
    Buffer.write!(buffer, pattern(4096))
    assert Buffer.read!(buffer, queue: Queue.new!(queue.context)) == pattern(4096)
  end

  test "memory that a pending command uses is not reused" do
    queue = private_queue()
    {gate, buffer} = {Event.new!(queue), Buffer.new!(queue, 4096)}
    Buffer.write!(buffer, pattern(4096))
    read = Buffer.read_async!(buffer, wait_for: [gate])
    OpenCL.release!(buffer)
    queue.context |> Queue.new!() |> Buffer.new!(4096) |> Buffer.fill!(<<9>>) |> Event.await!()
    assert Context.memory!(queue).hits == 0
    Event.complete!(gate)
    assert Event.await!(read) == pattern(4096)
  end

  test "the pool keeps no more than its cap" do
    queue = private_queue(pool_cap: 3 * 4096)

    for buffer <- Enum.map([4096, 4096, 4096, 4096, 20_000], &Buffer.new!(queue, &1)),
        do: OpenCL.release!(buffer)

    eventually(fn -> assert %{pooled: 12_288, allocated: 12_288} = Context.memory!(queue) end)
  end

  test "by default the pool keeps large buffers only while others are in use" do
    queue = private_queue()
    [live, freed] = for _ <- 1..2, do: Buffer.new!(queue, 320 * @mib)
    OpenCL.release!(freed)
    assert Context.memory!(queue).pooled == 320 * @mib
    OpenCL.release!(live)
    eventually(fn -> assert %{pooled: 0, allocated: 0} = Context.memory!(queue) end)
  end

  test "at a context's limit, garbage and the pool make room before it is an error" do
    queue = private_queue(memory_limit: 16 * @mib)
    for n <- 1..60, do: Buffer.fill!(Buffer.new!(queue, div(@mib, 2) + n * 20_000), <<1>>)
    whole = Buffer.new!(queue, 16 * @mib)
    assert_error(Buffer.new(queue, 1), :memory_limit, ["limit of #{16 * @mib}", "release"])
    OpenCL.release!(whole)
    assert Buffer.read!(Buffer.new!(queue, 1)) == <<0>>
  end

  test "trimming frees the tables that FFTs keep, in that context alone" do
    [queue, other] = for _ <- 1..2, do: private_queue()
    Enum.each([queue, other], &transform/1)

    eventually(fn ->
      Context.trim!(queue)
      assert Context.memory!(queue).allocated == 0
    end)

    assert %{allocated: allocated, pooled: pooled} = Context.memory!(other)
    assert allocated > pooled
    transform(queue)
  end

  test "at a context's limit, the tables that FFTs keep make room too" do
    queue = private_queue(memory_limit: @mib)
    transform(queue)
    assert {:ok, whole} = Buffer.new(queue, @mib)
    OpenCL.release!(whole)
    transform(queue)
  end

  test "when the driver is out of memory: trim, collect, retry, and then an error" do
    Layer.run(fn ->
      queue = private_queue()
      leave_dirty_block(queue, 4096)
      Layer.fail(:clCreateBuffer, -4, times: 2)
      assert {:ok, _} = Buffer.new(queue, @mib)
      assert Context.memory!(queue).pooled == 0

      Layer.fail(:clCreateBuffer, -4, times: 3)

      error =
        assert_error(
          Buffer.new(queue, 2 * @mib),
          :mem_object_allocation_failure,
          "release buffers"
        )

      assert {error.code, error.call} == {-4, :clCreateBuffer}
    end)
  end

  for {limit, admitted} <- [{[max_commands: 5], 5}, {[max_bytes: 2500], 3}] do
    test "a producer is slowed at #{inspect(limit)}, and loses nothing" do
      queue = new_queue(unquote(limit))
      {gate, x, test} = {Event.new!(queue), Buffer.new!(queue, 20_000), self()}

      producer =
        Task.async(fn ->
          for n <- 0..19,
              do:
                send(
                  test,
                  Buffer.write!(x, :binary.copy(<<n>>, 1000), offset: 1000 * n, wait_for: [gate])
                )
        end)

      for _ <- 1..unquote(admitted), do: assert_receive(%Event{})
      refute_receive %Event{}, 100
      Event.complete!(gate)
      Task.await(producer)
      assert Buffer.read!(x) == for(n <- 0..19, into: <<>>, do: :binary.copy(<<n>>, 1000))
    end
  end

  test "a full queue that waits for its own producer is an error, not a hang" do
    queue = new_queue(max_commands: 1)
    gate = Event.new!(queue)
    Queue.marker!(queue, wait_for: [gate])
    assert_error(Queue.marker(queue), :queue_full, "user event")
    Event.complete!(gate)
    assert Queue.finish(queue) == :ok
  end

  test "a timeout covers the wait for room in a queue" do
    queue = new_queue(max_commands: 2)
    x = OpenCL.Array.from_list([1, 2, 3], :s32, queue: queue)
    gaps = OpenCL.Array.slice(x, 0..2//2)
    assert OpenCL.Array.to_list(gaps, timeout: 60_000) == [1, 3]
    gate = Event.new!(queue)
    for _ <- 1..2, do: Queue.marker!(queue, wait_for: [gate])

    for result <- [
          Buffer.read(x, timeout: 30),
          Queue.finish(queue, 30),
          Mapping.new(x, timeout: 30)
        ],
        do: assert_error(result, :timeout, "30 ms")

    for read <- [
          &OpenCL.Array.to_binary(x, &1),
          &OpenCL.Array.to_list(gaps, &1),
          &OpenCL.Array.at(x, 0, &1)
        ],
        do: assert(%{reason: :timeout} = assert_raise(Error, fn -> read.(timeout: 30) end))

    Event.complete!(gate)
    assert OpenCL.Array.at(x, 2) == 3
  end
end
