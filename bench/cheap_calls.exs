Code.require_file("support.exs", __DIR__)

defmodule Bench.CheapCalls do
  use OpenCL.Worker
  alias Support.VM

  @help """
  Usage: mix run bench/cheap_calls.exs [--rounds N]

  Times the calls that must stay cheap, beside Debian's erlang-cl where it is installed.
  Each binding runs in a VM of its own, in alternating rounds (21). Times are the median round,
  and the ratio is the median of each round's own, since a machine's speed drifts.
  """

  @source "kernel void k(global int *x, int a, int b) { x[0] = a + b; }"

  def main do
    rounds = Keyword.get(Bench.options(@help, rounds: :integer), :rounds, 21)
    Bench.describe_device()
    {ours, theirs} = {VM.start(), VM.erlang_cl() && VM.start(binding: :erlang_cl)}

    rows =
      for {label, call, reference} <- [
            {"cl:noop/0", :classic_noop, :classic_noop},
            {"OpenCL.noop/0", :noop, :classic_noop},
            {"Device.default/0", :default_device, nil},
            {"Device.filter_string/1", :filter_string, nil},
            {"Device.select/1", :select, nil},
            {"Queue.default/1", :default_queue, nil},
            {"launch and wait, classic", :classic_round_trip, :classic_round_trip},
            {"launch and wait, modern", :round_trip, :classic_round_trip}
          ] do
        Bench.progress(label)

        pairs =
          for _ <- 1..rounds,
              do: {time(ours, call), theirs && reference && time(theirs, reference)}

        [own, other] = for side <- Tuple.to_list(Enum.unzip(pairs)), do: Bench.median(side)

        [
          label,
          Bench.number(own)
          | if(other,
              do: [Bench.number(other), Bench.number(ratio(pairs), 2) <> "x"],
              else: ["", ""]
            )
        ]
      end

    Bench.table([["call", "ns", "erlang-cl", "ratio"] | rows])
  end

  defp ratio(pairs), do: Bench.median(for {own, other} <- pairs, do: own / other)

  defp time(vm, call) do
    VM.call(vm, fn ->
      {:ok, %{rows: [row]}} =
        :opencl_bench.noops(calls: [{call, prepare(call)}], processes: [1], time: 40, warmup: 20)

      row.median_ns
    end)
  end

  defp prepare(:classic_noop), do: &:cl.noop/0
  defp prepare(:noop), do: &OpenCL.noop/0
  defp prepare(:default_device), do: &OpenCL.Device.default/0
  defp prepare(:filter_string), do: on_device(&OpenCL.Device.filter_string/1)
  defp prepare(:select), do: on_device(&OpenCL.Device.select(&1.filter))
  defp prepare(:default_queue), do: on_device(&OpenCL.Queue.default/1)

  defp prepare(:classic_round_trip) do
    setup = :clu.setup()
    {:ok, queue} = :cl.create_queue(:clu.context(setup), :clu.device(setup), [])
    {:ok, program} = :clu.build_source(setup, @source)
    {:ok, kernel} = :cl.create_kernel(program, ~c"k")
    {:ok, x} = :cl.create_buffer(:clu.context(setup), [], 4)

    fn ->
      :ok = :cl.set_kernel_arg(kernel, 0, x)
      :ok = :cl.set_kernel_arg(kernel, 1, 1)
      :ok = :cl.set_kernel_arg(kernel, 2, 2)
      {:ok, event} = :cl.enqueue_nd_range_kernel(queue, kernel, [1], [1], [])
      {:ok, :completed} = :cl.wait(event)
    end
  end

  defp prepare(:round_trip) do
    queue = OpenCL.Queue.default(OpenCL.Device.default!())
    kernel = queue |> OpenCL.Program.build!(@source) |> OpenCL.Program.kernel!(:k)
    x = OpenCL.Buffer.new!(queue, 4)

    fn ->
      queue
      |> OpenCL.launch!(kernel, [x, 1, 2], global_size: 1, group_size: 1)
      |> OpenCL.Event.await!()
    end
  end

  defp on_device(fun) do
    device = OpenCL.Device.default!()
    fn -> fun.(device) end
  end
end

Bench.CheapCalls.main()
