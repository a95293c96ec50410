defmodule Compare.Contender do
  @moduledoc "Each contender of bench/compare.exs is a process of the OS that waits for its turn."

  use OpenCL.Worker
  alias Compare.Work
  alias Support.VM

  # Long enough for the memory of earlier reads to be given back.
  @pause 1000

  def ours, do: ["Elixir", "Erlang", "classic"]

  @doc "Those that can run here, by name."
  def start_all(flags, folder) do
    vms = [
      {"Elixir", :elixir, []},
      {"Erlang", :erlang, []},
      {"classic", :classic, []},
      {"erlang-cl", :classic, [binding: :erlang_cl]}
    ]

    for(
      {name, api, options} <- vms,
      options == [] or VM.erlang_cl(),
      do: {name, vm(api, [flags: flags] ++ options)}
    ) ++
      python() ++ native(folder)
  end

  defp vm(api, options) do
    vm = VM.start(options)
    VM.load(vm, Work)
    VM.call(vm, fn -> Work.prepare(api) end)
    {:vm, vm, VM.call(vm, &System.pid/0)}
  end

  defp python do
    case Bench.python_with("pyopencl") do
      nil -> []
      python -> [{"PyOpenCL", program(python, ["-W", "ignore", Path.join(__DIR__, "peer.py")])}]
    end
  end

  defp native(folder) do
    path = Path.join(folder, "native")

    {_, 0} = System.cmd("cc", ["-O2", Path.join(__DIR__, "native.c"), "-o", path, "-lOpenCL"])

    [{"native", program(path, [])}]
  end

  defp program(path, arguments) do
    port =
      Port.open({:spawn_executable, path}, [
        :binary,
        :exit_status,
        line: 100,
        args: arguments ++ [Work.source()]
      ])

    {:program, port, elem(Port.info(port, :os_pid), 1)}
  end

  @doc "The seconds for each of `count`, or nil for work that only a VM can do."
  def time(contender, {:in_a_row, work}, count) do
    time(contender, work, 1)
    time(contender, work, count)
  end

  # A binary is new memory, so the other programs read into new memory too.
  def time(contender, {:after_a_pause, :read}, count) do
    Process.sleep(@pause)
    time(contender, if(elem(contender, 0) == :vm, do: :read, else: :read_fresh), count)
  end

  def time({:vm, vm, _}, work, count), do: VM.call(vm, fn -> Work.run(work, count) end) / count
  def time(_, work, _) when work == :noop or is_tuple(work), do: nil

  def time({:program, port, _}, work, count),
    do: String.to_float(ask(port, "#{work} #{count}")) / count

  @doc "The sum of the 32-bit words that the work produces, or nil for the noop."
  def result(_, :noop), do: nil
  def result(contender, {pace, work}) when pace != :crowd, do: result(contender, work)
  def result({:vm, vm, _}, work), do: VM.call(vm, fn -> Work.result(work) end)
  def result(contender, {:crowd, _}), do: result(contender, :round_trip)
  def result({:program, port, _}, work), do: String.to_integer(ask(port, "#{work} 0"))

  defp ask(port, request) do
    Port.command(port, request <> "\n")

    receive do
      {^port, {:data, {:eol, line}}} -> line
      {^port, {:exit_status, status}} -> raise "a contender exited with status #{status}"
    end
  end

  @doc "By how many MiB it grows at most, while it does the work once."
  def growth({_, _, os_pid} = contender, work) do
    Process.sleep(@pause)
    File.write!("/proc/#{os_pid}/clear_refs", "5")
    before = Bench.status("VmRSS", os_pid)
    time(contender, work, 1)
    div(Bench.status("VmHWM", os_pid) - before, 1024)
  end

  @doc "Since the last time: how many calls held a normal scheduler for 200 µs, and how many there were."
  def slow_calls({:vm, vm, _}) do
    VM.call(vm, fn ->
      stats = Map.values(Map.drop(OpenCL.stats(), [:stats, :reset_stats]))
      OpenCL.reset_stats()
      {Enum.sum(Enum.map(stats, & &1.slow)), Enum.sum(Enum.map(stats, &(&1.normal + &1.dirty)))}
    end)
  end

  def stop({:vm, vm, _}), do: VM.stop(vm)
  def stop({:program, port, _}), do: Port.close(port)
end
