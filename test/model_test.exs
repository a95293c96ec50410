defmodule ModelTest do
  @moduledoc """
  Random operations from many processes on shared queues, a pool and a kernel, against plain
  binaries, while other processes doing the same are killed.
  """
  use Support.Case

  @source "kernel void add(global uchar *x, uchar k) { x[get_global_id(0)] += k; }"

  test "every read matches the model, and nothing leaks" do
    Layer.run(fn ->
      device = Device.default!()

      in_process(fn ->
        context = Context.new!(device, pool_cap: 1_000_000)

        shared = %{
          queues: for(_ <- 1..3, do: Queue.new!(context, max_commands: 200)),
          add: kernel(context, @source)
        }

        killer = spawn_link(fn -> kill_victims(shared, 1000) end)
        checks = concurrently(1..12, &play(shared, &1, 400))
        assert Enum.sum(checks) > 500
        send(killer, :stop)
      end)

      eventually(fn -> assert Layer.live() == %{} end)
    end)
  end

  defp kill_victims(shared, seed) do
    # Victims have a queue of their own, since a user event that dies fails what is behind it.
    queues = [Queue.new!(hd(shared.queues).context)]
    {victim, monitor} = spawn_monitor(fn -> play(%{shared | queues: queues}, seed, 1_000_000) end)
    Process.sleep(rem(seed, 7))
    Process.exit(victim, :kill)
    assert_receive {:DOWN, ^monitor, _, _, :killed}

    receive do
      :stop -> :ok
    after
      0 -> kill_victims(shared, seed + 1)
    end
  end

  # Returns how many reads it checked.
  defp play(shared, seed, steps) do
    :rand.seed(:exsss, seed)
    queue = Enum.random(shared.queues)
    state = %{queue: queue, add: shared.add, a: fresh(queue), b: fresh(queue), reads: []}

    operations =
      ~w(write fill copy launch classic_launch map read read gated replace swap collect)a

    state = Enum.reduce(1..steps, state, fn _, state -> step(Enum.random(operations), state) end)
    for {read, expected} <- state.reads, do: assert(Event.await!(read) == expected)
    length(state.reads)
  end

  defp fresh(queue) do
    size = Enum.random([1, 7, 256, 1000, 1024, 70_000])
    {Buffer.new!(queue, size), <<0::size(size)-unit(8)>>}
  end

  defp range(bytes) do
    offset = Enum.random([0, :rand.uniform(byte_size(bytes)) - 1])
    {offset, Enum.random([byte_size(bytes) - offset, :rand.uniform(byte_size(bytes) - offset)])}
  end

  # Applies a command to a random range of the first buffer. It returns the range's new bytes.
  defp change(%{a: {buffer, bytes}} = state, command) do
    {offset, size} = range(bytes)
    <<head::binary-size(offset), old::binary-size(size), tail::binary>> = bytes
    %{state | a: {buffer, head <> command.(buffer, offset, old) <> tail}}
  end

  defp added(bytes, k), do: for(<<byte <- bytes>>, into: <<>>, do: <<byte + k>>)

  defp step(:write, state),
    do:
      change(
        state,
        &tap(:rand.bytes(byte_size(&3)), fn data -> Buffer.write!(&1, data, offset: &2) end)
      )

  defp step(:fill, state) do
    change(state, fn buffer, offset, old ->
      byte = :rand.bytes(1)
      Buffer.fill!(buffer, byte, offset: offset, size: byte_size(old))
      :binary.copy(byte, byte_size(old))
    end)
  end

  defp step(:copy, %{b: {from, source}} = state) do
    change(state, fn buffer, offset, old ->
      size = min(byte_size(old), byte_size(source))
      Buffer.copy!(from, buffer, to_offset: offset, size: size)
      binary_part(source, 0, size) <> binary_part(old, size, byte_size(old) - size)
    end)
  end

  defp step(:launch, state) do
    change(state, fn buffer, offset, old ->
      k = :rand.uniform(255)

      OpenCL.launch!(state.queue, state.add, [buffer, k],
        groups: byte_size(old),
        group_size: 1,
        offset: offset
      )

      added(old, k)
    end)
  end

  defp step(:classic_launch, %{a: {buffer, bytes}} = state) do
    k = :rand.uniform(255)
    :ok = :clu.apply_kernel_args(state.add.ref, [buffer.ref, k])

    :ok =
      :cl.nowait_enqueue_nd_range_kernel(
        state.queue.ref,
        state.add.ref,
        [byte_size(bytes)],
        [1],
        []
      )

    %{state | a: {buffer, added(bytes, k)}}
  end

  defp step(:map, state) do
    change(state, fn buffer, offset, old ->
      Mapping.open!(buffer, [offset: offset, size: byte_size(old)], fn mapping ->
        assert Mapping.read!(mapping) == old
        tap(added(old, 1), &Mapping.write!(mapping, &1))
      end)
    end)
  end

  defp step(:read, %{a: {buffer, bytes}} = state) do
    {offset, size} = range(bytes)

    %{
      state
      | reads: [
          {Buffer.read_async!(buffer, offset: offset, size: size),
           binary_part(bytes, offset, size)}
          | state.reads
        ]
    }
  end

  defp step(:gated, state) do
    gate = Event.new!(state.queue)
    Queue.barrier!(state.queue, wait_for: [gate])
    :erlang.yield()
    Event.complete!(gate)
    state
  end

  defp step(:replace, %{a: {buffer, _}} = state) do
    if :rand.uniform(2) == 1, do: OpenCL.release!(buffer)
    %{state | a: fresh(state.queue)}
  end

  defp step(:swap, state), do: %{state | a: state.b, b: state.a}
  defp step(:collect, state), do: tap(state, fn _ -> :erlang.garbage_collect() end)
end
