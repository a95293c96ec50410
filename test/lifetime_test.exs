defmodule LifetimeTest do
  @moduledoc "A command owns what it uses, whoever dies, releases or collects garbage."
  use Support.Case

  @large 4_000_000

  # Keeps the device busy, so that the commands after it are pending in the driver.
  defp occupy(queue, steps \\ 300_000_000) do
    OpenCL.launch!(queue, kernel(queue, spin_source()), [Buffer.new!(queue, 4), steps],
      global_size: 1
    )
  end

  defp churn_binaries,
    do: for(_ <- 1..20, do: in_process(fn -> byte_size(:binary.copy(<<255>>, @large)) end))

  test "a write keeps its data when its event and its process are gone", %{queue: queue} do
    buffers = for _ <- 1..3, do: Buffer.new!(queue, @large)
    occupy(queue)

    in_process(fn ->
      [whole, parts, grown] = buffers
      Buffer.write!(whole, pattern(@large))
      Buffer.write!(parts, [pattern(@large)])
      growing = pattern(@large - 1) <> binary_part(pattern(@large), @large - 1, 1)
      Buffer.write!(grown, growing)
      byte_size(growing <> pattern(10 * @large))
    end)

    churn_binaries()
    for buffer <- buffers, do: assert(Buffer.read!(buffer) == pattern(@large))
  end

  test "a read gives the same bytes each time, even after its owner was killed", %{queue: queue} do
    {buffer, test} = {Buffer.from_binary!(queue, pattern(@large)), self()}
    occupy(queue)

    owner =
      spawn(fn ->
        read = Buffer.read_async!(buffer)
        send(test, read)
        Event.await(read)
      end)

    assert_receive %Event{} = read
    Process.exit(owner, :kill)
    Buffer.fill!(buffer, <<0>>)

    for _ <- 1..3 do
      assert Event.await!(read) == pattern(@large)
      :erlang.garbage_collect()
      churn_binaries()
    end
  end

  test "reads that nobody awaits leak nothing" do
    Layer.run(fn ->
      buffer = Buffer.from_binary!(Device.default!(), pattern(1_000_000))
      {objects, binaries} = {Layer.live(), :erlang.memory(:binary)}
      in_process(fn -> Enum.each(1..500, fn _ -> Buffer.read_async!(buffer) end) end)
      Process.exit(spawn(fn -> Buffer.read!(buffer) end), :kill)

      eventually(fn ->
        assert Layer.live() == objects and :erlang.memory(:binary) < binaries + 1_000_000
      end)

      assert Buffer.read!(buffer) == pattern(1_000_000)
    end)
  end

  test "a large binary goes to the driver and comes back without a second copy" do
    VM.run(fn ->
      size = 128 * 1024 * 1024
      {buffer, data} = {Buffer.new!(Device.default!(), size), :binary.copy(<<7>>, size)}
      buffer |> Buffer.fill!(<<1>>) |> Event.await!()
      before = peak_resident()
      buffer |> Buffer.write!(data) |> Event.await!()
      assert peak_resident() - before < size / 4
      result = Buffer.read!(buffer)
      assert peak_resident() - before < size * 1.25
      assert result == data
    end)
  end

  test "releasing everything during a kernel leaves its result right, and later use an error", %{
    device: device
  } do
    context = Context.new!(device)
    {queue, other} = {Queue.new!(context), Queue.new!(context)}
    program = Program.build!(context, spin_source())

    {spin, x, out} =
      {Program.kernel!(program, :spin), Buffer.new!(queue, 4), Buffer.new!(other, 4)}

    running = OpenCL.launch!(queue, spin, [x, 300_000_000], global_size: 1)
    copied = Buffer.copy!(x, out)

    for handle <- [running, x, spin, program, queue, context],
        _ <- 1..2,
        do: assert(OpenCL.release(handle) == :ok)

    for result <- [
          Event.await(running),
          Buffer.read(x, queue: other),
          OpenCL.launch(other, spin, [out, 1], global_size: 1),
          OpenCL.launch(other, kernel(device, spin_source()), [x, 1], global_size: 1),
          Program.kernel(program, :spin),
          Queue.finish(queue),
          Buffer.new(other, 4),
          OpenCL.info(x)
        ] do
      assert_error(result, :released)
    end

    assert Buffer.read!(out, wait_for: [copied]) == ints([spun(0, 300_000_000)])
  end

  test "what the whole node shares cannot be released", %{device: device} do
    queue = Queue.default(device)
    for handle <- [queue, queue.context, device], do: OpenCL.release!(handle)
    assert Buffer.read!(Buffer.from_binary!(device, "still")) == "still"
  end

  test "a handle of another node is an error", %{queue: queue} do
    foreign = VM.run(fn -> Buffer.new!(Device.default!(), 4) end)

    assert_error(Buffer.read(foreign, queue: queue), :invalid_argument, ["buffer", "another node"])

    launch = OpenCL.launch(queue, kernel(queue, add_source()), [foreign, 1], global_size: 1)
    assert_error(launch, :invalid_argument, ["int* x", "another node"])
  end

  test "100,000 events collected during a long kernel are released off the schedulers" do
    Layer.run(fn ->
      {queue, objects} = {Queue.new!(Context.new!(Device.default!(), pool_cap: 0)), Layer.live()}

      in_process(fn ->
        events = for _ <- 1..100_000, do: Queue.marker!(queue)
        occupy(queue, 1_000_000_000)
        length(events)
      end)

      eventually(fn -> assert Layer.live() == objects end)
      assert Map.keys(Layer.calls(:clReleaseEvent)) == [:other]
      assert Queue.finish(queue) == :ok
    end)
  end
end
