defmodule Compare.Work do
  @moduledoc "The work of bench/compare.exs in each API. It runs in the contender's own VM."

  use OpenCL.Worker
  alias OpenCL.{Buffer, Event, Program, Queue}

  @ballast 100_000
  @small 4 * 1024
  @scratch 64 * 1024 * 1024
  @large 256 * 1024 * 1024

  def source, do: "kernel void k(global int *x, int a, int b) { x[0] = a + b; }"

  def prepare(api) do
    data =
      {:binary.copy(<<1>>, @small),
       :binary.copy(:binary.copy(<<1>>, @small), div(@large, @small))}

    %{new: new, fill: fill, contents: contents, large: large} = works = works(api, data)

    :persistent_term.put(
      __MODULE__,
      Map.merge(works, %{
        read: fn _ -> collected(dropped(contents.(large, @large))) end,
        churn: &fill.(new.(@scratch), @scratch, &1)
      })
    )
  end

  @doc "The seconds for `count` times the work."
  def run({:crowd, processes}, count), do: run(:shared_trip, count, &crowd(&1, &2, processes))
  def run(:drain, count), do: seconds(fn -> run(:enqueue, count) end)
  def run(work, count), do: run(work, count, &repeat/2)

  defp run(work, count, how) do
    %{^work => once, finish: finish} = :persistent_term.get(__MODULE__)
    seconds = how.(once, count)
    finish.()
    seconds
  end

  @doc "Does the work once on buffers that are set afresh, and sums the 32-bit words that it produces."
  def result(work) do
    %{small: small, large: large, fill: fill, contents: contents} =
      api = :persistent_term.get(__MODULE__)

    fill.(small, @small, 0)

    bytes =
      case work do
        :small_transfer -> with({bytes, _event} <- api.small_transfer.(1), do: bytes)
        :write -> fill.(large, @large, 0) && api.write.(1) && contents.(large, @large)
        :read -> fill.(large, @large, 3) && contents.(large, @large)
        :churn -> api.new.(@scratch) |> tap(&fill.(&1, @scratch, 5)) |> contents.(@scratch)
        {:crowd, processes} -> run(work, processes) && contents.(small, @small)
        _launch -> run(work, 1) && contents.(small, @small)
      end

    for <<word::32-native <- bytes>>, reduce: 0, do: (sum -> sum + word)
  end

  defp repeat(once, count), do: seconds(fn -> loop(once, count) end)

  defp loop(_, 0), do: :ok

  defp loop(once, n) do
    once.(n)
    loop(once, n - 1)
  end

  # The C binding crashes when its table of objects shrinks and grows again. These keep it large.
  defp add_ballast do
    unless function_exported?(:cl, :noop_, 0) or :persistent_term.get(:ballast, nil) do
      context = :clu.context(:clu.setup())
      :persistent_term.put(:ballast, for(_ <- 1..@ballast, do: :cl.create_buffer(context, [], 4)))
    end
  end

  defp crowd(once, count, processes) do
    add_ballast()

    members =
      for _ <- 1..processes,
          do: spawn_monitor(fn -> receive(do: (:go -> loop(once, div(count, processes)))) end)

    seconds(fn ->
      for {pid, _} <- members, do: send(pid, :go)
      for _ <- members, do: receive(do: ({:DOWN, _, _, _, reason} -> :normal = reason))
    end)
  end

  defp seconds(fun) do
    began = System.monotonic_time(:nanosecond)
    fun.()
    (System.monotonic_time(:nanosecond) - began) / 1.0e9
  end

  # A result that is no longer needed goes before the next is read, as it does in the other programs.
  defp dropped(<<_::binary-size(@large)>>), do: :ok
  defp collected(:ok), do: :erlang.garbage_collect()

  defp works(:elixir, {few, many}) do
    queue = Queue.new!(hd(OpenCL.Device.list()))
    kernel = queue |> Program.build!(source()) |> Program.kernel!(:k)
    {small, large} = {Buffer.new!(queue, @small), Buffer.new!(queue, @large)}
    launch = &OpenCL.launch!(queue, kernel, [small, &1, &1], global_size: 1, group_size: 1)

    %{
      noop: fn _ -> OpenCL.noop() end,
      enqueue: launch,
      round_trip: &Event.await!(launch.(&1)),
      shared_trip: &Event.await!(launch.(&1)),
      small_transfer: &(Buffer.write!(small, few) && launch.(&1) && Buffer.read!(small)),
      write: fn _ -> Event.await!(Buffer.write!(large, many)) end,
      small: small,
      large: large,
      new: &Buffer.new!(queue, &1),
      fill: fn buffer, _, word -> Event.await!(Buffer.fill!(buffer, <<word::32-native>>)) end,
      contents: fn buffer, _ -> Buffer.read!(buffer) end,
      finish: fn -> Queue.finish!(queue) end
    }
  end

  defp works(:erlang, {few, many}) do
    queue = ok(:opencl_queue.new(hd(:opencl_device.list())))
    kernel = ok(:opencl_program.kernel(ok(:opencl_program.build(queue, source())), :k))
    new = &ok(:opencl_buffer.new(queue, &1))
    {small, large, wait} = {new.(@small), new.(@large), &(:ok = :opencl_event.await(ok(&1)))}
    launch = &:opencl.launch(queue, kernel, [small, &1, &1], %{global_size: 1, group_size: 1})

    %{
      noop: fn _ -> :opencl.noop() end,
      enqueue: &ok(launch.(&1)),
      round_trip: &wait.(launch.(&1)),
      shared_trip: &wait.(launch.(&1)),
      small_transfer:
        &(ok(:opencl_buffer.write(small, few)) && ok(launch.(&1)) &&
            ok(:opencl_buffer.read(small))),
      write: fn _ -> wait.(:opencl_buffer.write(large, many)) end,
      small: small,
      large: large,
      new: new,
      fill: fn buffer, _, word -> wait.(:opencl_buffer.fill(buffer, <<word::32-native>>)) end,
      contents: fn buffer, _ -> ok(:opencl_buffer.read(buffer)) end,
      finish: fn -> :ok = :opencl_queue.finish(queue) end
    }
  end

  defp works(:classic, {few, many}) do
    [device | _] = ok(:cl.get_device_ids(hd(ok(:cl.get_platform_ids())), :all))
    context = ok(:cl.create_context([device]))

    {queue, program} =
      {ok(:cl.create_queue(context, device, [])),
       ok(:cl.create_program_with_source(context, source()))}

    :ok = :cl.build_program(program, [device], ~c"")

    {kernel, new} =
      {ok(:cl.create_kernel(program, ~c"k")), &ok(:cl.create_buffer(context, [], &1))}

    {small, large, wait} = {new.(@small), new.(@large), &ok(:cl.wait(ok(&1)))}

    launch = fn n ->
      :ok = :cl.set_kernel_arg(kernel, 0, small)
      :ok = :cl.set_kernel_arg(kernel, 1, n)
      :ok = :cl.set_kernel_arg(kernel, 2, n)
      :cl.enqueue_nd_range_kernel(queue, kernel, [1], [1], [])
    end

    wait.(launch.(1))

    # The C binding frees a write's data with its event, so that must outlive the read.
    small_transfer = fn n ->
      written = ok(:cl.enqueue_write_buffer(queue, small, 0, @small, few, []))
      ok(launch.(n))
      {wait.(:cl.enqueue_read_buffer(queue, small, 0, @small, [])), written}
    end

    %{
      noop: fn _ -> :cl.noop() end,
      enqueue: &ok(launch.(&1)),
      round_trip: &wait.(launch.(&1)),
      # The C binding crashes if processes set a kernel's arguments at once, so these keep the first.
      shared_trip: fn _ -> wait.(:cl.enqueue_nd_range_kernel(queue, kernel, [1], [1], [])) end,
      small_transfer: small_transfer,
      write: fn _ -> wait.(:cl.enqueue_write_buffer(queue, large, 0, @large, many, [])) end,
      small: small,
      large: large,
      new: new,
      fill: &wait.(:cl.enqueue_fill_buffer(queue, &1, <<&3::32-native>>, 0, &2, [])),
      contents: &wait.(:cl.enqueue_read_buffer(queue, &1, 0, &2, [])),
      finish: fn -> :ok = :cl.finish(queue) end
    }
  end

  defp ok({:ok, value}), do: value
end
