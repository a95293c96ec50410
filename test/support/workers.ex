defmodule Support.Workers do
  @moduledoc "What the worker tests share."

  alias OpenCL.Worker

  def os_pid(worker), do: Worker.run!(worker, &System.pid/0)

  def spool(worker), do: elem(:sys.get_state(worker).session.link, 3)

  @doc "How many other functions are running on the worker's node."
  def jobs(worker) do
    table = :sys.get_state(worker).session.table
    length(Worker.run!(worker, &:ets.match/2, [table, {{:job, :_}, :_}])) - 1
  end

  def running?(os_pid), do: stat(os_pid, 0) not in [nil, "Z"]
  def parent_of(os_pid), do: stat(os_pid, 1)

  defp stat(os_pid, field) do
    case File.read("/proc/#{os_pid}/stat") do
      {:ok, text} -> text |> String.split(") ") |> List.last() |> String.split() |> Enum.at(field)
      _ -> nil
    end
  end

  @doc "Named VMs that listen on loopback alone, with an epmd of their own. They are not yet connected."
  def start_cluster(count) do
    {:ok, socket} = :gen_tcp.listen(0, ip: {127, 0, 0, 1})
    {:ok, port} = :inet.port(socket)
    :gen_tcp.close(socket)
    epmd = Path.join([:code.root_dir(), "erts-#{:erlang.system_info(:version)}", "bin", "epmd"])
    daemon = Port.open({:spawn_executable, epmd}, args: ~w(-address 127.0.0.1 -port #{port}))
    {:os_pid, os_pid} = Port.info(daemon, :os_pid)
    ExUnit.Callbacks.on_exit(fn -> System.cmd("sh", ["-c", "kill #{os_pid}"]) end)
    Support.Case.eventually(fn -> await_epmd(epmd, port) end)
    cookie = Base.encode16(:rand.bytes(16))

    for index <- 1..count do
      name = :"node#{index}@127.0.0.1"

      flags =
        ~w(-name #{name} -setcookie #{cookie} -start_epmd false -connect_all false -kernel inet_dist_use_interface {127,0,0,1})

      vm = Support.VM.start(flags: flags, env: [{"ERL_EPMD_PORT", "#{port}"}])
      {vm, name}
    end
  end

  defp await_epmd(epmd, port) do
    {_, status} = System.cmd(epmd, ~w(-port #{port} -names), stderr_to_stdout: true)
    ExUnit.Assertions.assert(status == 0, "epmd has not started")
  end
end
