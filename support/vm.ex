defmodule Support.VM do
  @moduledoc """
  A VM of its own, for tests and benchmarks that need other settings or that might crash it.

  It runs over standard I/O, and is linked to the process that starts it.
  """

  @doc """
  Options: `:env`, `:flags` for `erl`, and `binding: :erlang_cl` for Debian's C binding in place
  of this one.
  """
  def start(options \\ []) do
    ours = Path.dirname(:code.which(:opencl))
    elixir = Path.wildcard(Path.join(:code.lib_dir(:elixir), "../{elixir,ex_unit,logger}/ebin"))
    binding = if options[:binding] == :erlang_cl, do: erlang_cl(), else: ours

    flags =
      ["-pa", binding, "-pz"] ++
        List.delete([ours | elixir], binding) ++ Keyword.get(options, :flags, [])

    {:ok, vm, _} =
      :peer.start_link(%{
        connection: :standard_io,
        exec: to_charlist(Path.join([:code.root_dir(), "bin", "erl"])),
        args: Enum.map(flags, &to_charlist/1),
        env:
          for(
            {name, value} <- Keyword.get(options, :env, []),
            do: {to_charlist(name), to_charlist(value)}
          ),
        wait_boot: 60_000
      })

    {:ok, _} = :peer.call(vm, :application, :ensure_all_started, [:elixir])

    :ok =
      :peer.call(vm, Application, :put_all_env, [[ex_unit: Application.get_all_env(:ex_unit)]])

    ^binding = Path.dirname(:peer.call(vm, :code, :which, [:cl]))
    # The C binding leaves this to its users, and without it PoCL aborts.
    if binding != ours, do: :peer.call(vm, :os, :set_signal, [:sigchld, :default])
    vm
  end

  @doc "Where Debian's erlang-cl is installed for this OTP, or `nil`."
  def erlang_cl,
    do: :code.lib_dir() |> Path.join("cl-1.*/ebin") |> Path.wildcard() |> List.first()

  @doc "Starts a VM, runs `fun` there, and stops it."
  def run(options \\ [], fun) do
    vm = start(options)

    try do
      call(vm, fun)
    after
      stop(vm)
    end
  end

  @doc "Runs `fun` there. A function from a script needs its module to `use OpenCL.Worker`."
  def call(vm, fun) do
    load(vm, elem(Function.info(fun, :module), 1))

    case :peer.call(vm, __MODULE__, :outcome, [fun], :infinity) do
      {:returned, value} -> value
      {:raised, kind, reason, stack} -> :erlang.raise(kind, reason, stack)
      {error, [_ | _] = stack} when is_exception(error) -> reraise error, stack
      signal -> exit(signal)
    end
  end

  # When a linked process takes the function down, some versions of peer return that as its value.
  @doc false
  def outcome(fun) do
    {caller, tag} = {self(), make_ref()}
    {_, monitor} = spawn_monitor(fn -> send(caller, {tag, attempt(fun)}) end)

    receive do
      {^tag, outcome} -> outcome
      {:DOWN, ^monitor, _, _, signal} -> signal
    end
  end

  defp attempt(fun) do
    {:returned, fun.()}
  catch
    kind, reason -> {:raised, kind, reason, __STACKTRACE__}
  end

  def load(vm, module) do
    with {:error, _} <- :peer.call(vm, :code, :ensure_loaded, [module]) do
      [code] = :opencl_code.code_of(module)
      {:module, _} = :peer.call(vm, :code, :load_binary, [module, ~c"script", code])
      :peer.call(vm, :opencl_code, :remember, [module, code])
    end
  end

  @doc "Returns when its OS process has gone, as after running a script, or in ten seconds."
  def stop(vm) do
    Process.unlink(vm)
    {:links, links} = Process.info(vm, :links) || {:links, []}
    os_pids = for port <- links, is_port(port), {_, id} <- [Port.info(port, :os_pid)], do: id
    :peer.stop(vm)
    Enum.each(os_pids, &await_exit(&1, 2000))
  catch
    :exit, _already_gone -> :ok
  end

  defp await_exit(os_pid, tries) do
    if tries > 0 and File.exists?("/proc/#{os_pid}") do
      Process.sleep(5)
      await_exit(os_pid, tries - 1)
    end
  end
end
