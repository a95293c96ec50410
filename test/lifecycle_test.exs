defmodule LifecycleTest do
  @moduledoc "Exits, signals and code loading, with work in flight."
  use Support.Case

  # Starts `erl` on work that would take minutes, and gives its port once that has begun.
  defp busy_vm(ending) do
    script = """
    Q = opencl_queue:default(element(2, opencl_device:default())),
    {ok, P} = opencl_program:build(Q, #{inspect(spin_source())}),
    {ok, K} = opencl_program:kernel(P, spin),
    {ok, X} = opencl_buffer:new(Q, 4),
    [{ok, _} = opencl:launch(Q, K, [X, 4000000000], [{global_size, 1}]) || _ <- lists:seq(1, 100)],
    Source = ["kernel void k(global float *a, float x) { *a = N", lists:duplicate(300, " + sin(x)"), "; }"],
    Build = fun(N) -> opencl_program:build(Q, Source, [{cache, false}, {options, "-DN=" ++ integer_to_list(N)}]) end,
    spawn(fun() -> lists:foreach(Build, lists:seq(1, 1000)) end),
    timer:sleep(100),
    io:format("busy~n"),
    #{ending}.
    """

    arguments = ["-noshell", "-pa", Path.dirname(:code.which(:cl)), "-eval", script]
    env = [{~c"POCL_CACHE_DIR", to_charlist(scratch())}]

    port =
      Port.open({:spawn_executable, System.find_executable("erl")}, [
        :exit_status,
        :stderr_to_stdout,
        line: 1000,
        args: arguments,
        env: env
      ])

    assert_receive {^port, {:data, {:eol, ~c"busy"}}}, 60_000
    port
  end

  for ending <- ["halt(7)", "init:stop(7)"] do
    test "#{ending} during a kernel and a build exits with its status" do
      port = busy_vm(unquote(ending))
      assert_receive {^port, {:exit_status, 7}}
      refute_received {^port, {:data, _}}
    end
  end

  test "SIGTERM during a kernel and a build is the VM's orderly stop" do
    port = busy_vm("ok")
    {:os_pid, pid} = Port.info(port, :os_pid)
    :os.cmd(~c"kill -TERM #{pid}")
    assert_receive {^port, {:exit_status, 0}}
  end

  test "the VM keeps its signal handlers" do
    VM.run([env: [{"POCL_CACHE_DIR", scratch()}]], fn ->
      :ok = :os.set_signal(:sigusr1, :ignore)
      :ok = :os.set_signal(:sighup, :ignore)
      x = Buffer.new!(Device.default!(), 4)
      OpenCL.launch!(x.queue, kernel(x.queue, add_source(), cache: false), [x, 1], global_size: 1)
      assert read_ints(x) == [1]
      [_, ignored] = Regex.run(~r/SigIgn:\s*(\w+)/, File.read!("/proc/self/status"))
      assert Bitwise.band(String.to_integer(ignored, 16), 0x201) == 0x201
    end)
  end

  test "handles survive reloading the modules and restarting the application" do
    VM.run([flags: ~w(-kernel logger_level error)], fn ->
      :ok = Application.start(:cl)
      queue = Queue.default(Device.default!())
      {add, x, gate} = {kernel(queue, add_source()), Buffer.new!(queue, 4), Event.new!(queue)}
      ref = Event.notify!(OpenCL.launch!(queue, add, [x, 1], global_size: 1, wait_for: [gate]))

      for module <- Application.spec(:cl, :modules),
          module != :opencl_nif,
          not (inspect(module) =~ "Support"),
          _ <- 1..2 do
        :code.purge(module)
        assert :code.load_file(module) == {:module, module}
      end

      assert :code.load_file(:opencl_nif) == {:error, :on_load_failure}
      for step <- [:stop, :unload, :start], do: :ok = apply(Application, step, [:cl])

      Event.complete!(gate)
      assert_receive {:opencl, ^ref, :ok}
      OpenCL.launch!(queue, add, [x, 1], global_size: 1)
      assert {read_ints(x), Queue.default(Device.default!())} == {[2], queue}
    end)
  end

  test "even deleting the NIF's module, with work in flight, leaves the VM standing" do
    VM.run(fn ->
      queue = new_queue()
      x = Buffer.new!(queue, 4)

      ref =
        Event.notify!(
          OpenCL.launch!(queue, kernel(queue, spin_source()), [x, 300_000_000], global_size: 1)
        )

      read = Event.notify!(Buffer.read_async!(Buffer.new!(queue, 5000)))
      assert :code.delete(:opencl_nif)
      :code.purge(:opencl_nif)
      assert_receive {:opencl, ^ref, :ok}
      assert_receive {:opencl, ^read, {:ok, <<0::5000*8>>}}
      assert {:error, %Error{}} = Buffer.read(x)
      assert {:error, %Error{}} = Buffer.new(Device.default!(), 4)
    end)
  end
end
