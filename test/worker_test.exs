defmodule WorkerTest do
  use Support.Case

  import Support.Workers

  alias OpenCL.{Array, Worker}

  setup do: %{worker: start_supervised!(Worker)}

  defp wild_write do
    x = Array.zeros(8, :s32)
    OpenCL.parallel_for(8, "x[(i + 1) << 40] = 1;", x: x)
    Array.sum(x)
  end

  defp endless do
    x = Array.zeros(1, :s32)
    OpenCL.parallel_for(1, "while (!*(volatile global int *) x);", x: x)
    Array.sum(x)
  end

  test "a function runs in another process of the OS, with its own environment and no port" do
    worker =
      start_supervised!(
        {Worker, name: :own, env: %{"OPENCL_DEVICE" => "cpu:7"}, flags: ["+S", "1"]}
      )

    assert Worker.run!(:own, &System.pid/0) != System.pid()
    assert_error(Worker.run(worker, &Device.default!/0), :device_not_found, "cpu:7")
    assert Worker.run!(worker, &System.schedulers/0) == 1
    refute Worker.run!(worker, &Node.alive?/0)

    links =
      for fd <- Path.wildcard("/proc/#{os_pid(worker)}/fd/*"),
          {:ok, to} <- [File.read_link(fd)],
          do: to

    inodes = for "socket:[" <> rest <- links, do: String.trim_trailing(rest, "]")

    networked =
      Enum.flat_map(
        ~w(tcp tcp6 udp udp6),
        &with(
          {:ok, table} <- File.read("/proc/net/#{&1}"),
          do: String.split(table),
          else: (_ -> [])
        )
      )

    assert links != [] and inodes -- networked == inodes
  end

  test "large data goes both ways, and leaves no file", %{worker: worker} do
    data = pattern(8_000_000)

    assert Worker.run!(worker, &(&1 |> Array.from_binary(:u8) |> Array.to_binary()), [data]) ==
             data

    for _ <- 1..5,
        do:
          assert(
            [_] =
              Enum.take(
                Worker.stream([worker], 1..9, fn _ -> pattern(4_000_000) end, concurrency: 4),
                1
              )
          )

    eventually(fn -> assert File.ls!(spool(worker)) == [] end)
  end

  test "large binaries keep their places, also in a file that held more", %{worker: worker} do
    for size <- [900_000, 70_000] do
      [a, b] = [pattern(size), :binary.copy(<<7>>, size + 1)]
      term = %{a => [{b, <<a::binary, 1::3>>} | a], captured: fn -> b end}
      assert Worker.run!(worker, &{&1, &1.captured.()}, [term]) == {term, b}
    end
  end

  test "values stay on the worker until they are released or their owner exits", %{worker: worker} do
    in_use = fn ->
      Worker.run!(worker, fn -> with m <- OpenCL.memory(), do: m.allocated - m.pooled end)
    end

    x = Worker.keep!(worker, fn -> Array.full(1_000_000, 2, :s32) end)
    pair = Worker.keep!(worker, &%{both: {&1, Array.negate(&1)}}, [x])

    assert Worker.run!(worker, fn [%{both: {a, b}}] -> Array.dot(a, b) end, [[pair]]) ==
             -4_000_000

    Worker.release!(pair)
    eventually(fn -> assert_error(Worker.run(worker, & &1, [pair]), :released) end)
    eventually(fn -> assert in_use.() in 4_000_000..4_500_000 end)

    theirs = in_process(fn -> Worker.keep!(worker, &Array.negate/1, [x]) end)
    eventually(fn -> assert_error(Worker.run(worker, &Array.sum/1, [theirs]), :released) end)
    eventually(fn -> assert in_use.() in 4_000_000..4_500_000 end)
    assert Worker.run!(worker, &Array.sum/1, [x]) == 2_000_000
  end

  test "a crash gives every caller the exit status, and the worker goes on", %{worker: worker} do
    {old, before} = {Worker.keep!(worker, fn -> 1 end), os_pid(worker)}

    waiting =
      for _ <- 1..3, do: Task.async(fn -> Worker.run(worker, &Process.sleep/1, [:infinity]) end)

    eventually(fn -> assert jobs(worker) == 3 end)

    for result <- [Worker.run(worker, &wild_write/0) | Task.await_many(waiting)],
        do: assert(assert_error(result, :worker_lost, ["139", "segmentation"]).status == 139)

    assert Worker.run!(worker, fn -> Array.sum(Array.iota(5, :s32)) end) == 10
    assert os_pid(worker) != before
    assert_error(Worker.run(worker, & &1, [old]), :stale_reference, "before")
  end

  test "the status survives callers who keep sending", %{worker: worker} do
    for _ <- 1..3 do
      doomed = os_pid(worker)

      busy =
        Task.async(fn ->
          concurrently(1..4, fn _ ->
            Enum.find(
              Stream.repeatedly(fn -> Worker.run(worker, &System.pid/0) end),
              &(&1 != {:ok, doomed})
            )
          end)
        end)

      assert %{status: 3} = assert_error(Worker.run(worker, &:erlang.halt/1, [3]), :worker_lost)
      for {:error, error} <- Task.await(busy, :infinity), do: assert(error.status == 3)
    end
  end

  # A signal takes effect only once its thread is scheduled, and the other threads run until then.
  defp freeze(pid) do
    System.cmd("sh", ["-c", "kill -STOP #{pid}"])

    eventually(fn ->
      assert [_ | _] = threads = Path.wildcard("/proc/#{pid}/task/*/status")
      for thread <- threads, do: assert(File.read!(thread) =~ ~r/^State:\s+T/m)
    end)
  end

  test "a timeout stops the function, or kills the node", %{worker: worker} do
    first = os_pid(worker)
    assert_error(Worker.run(worker, &Process.sleep/1, [:infinity], timeout: 50), :timeout)
    eventually(fn -> assert jobs(worker) == 0 end)
    assert os_pid(worker) == first

    bystander = Task.async(fn -> Worker.run(worker, &Process.sleep/1, [:infinity]) end)

    assert_error(
      Worker.run(worker, &endless/0, [], timeout: 1500, on_timeout: :kill),
      :timeout,
      "killed"
    )

    assert_error(Task.await(bystander), :worker_lost, "another call")
    refute running?(first)

    freeze(os_pid(worker))

    assert_error(
      Worker.run(worker, &byte_size/1, [pattern(100)], timeout: 50, on_timeout: :kill),
      :timeout
    )

    assert Worker.run(worker, &(&1 + 1), [1], timeout: 60_000) == {:ok, 2}

    :sys.suspend(worker)
    assert_error(Worker.run(worker, fn -> 1 end, [], timeout: 20), :timeout, "not ready")
    :sys.resume(worker)
    assert :sys.get_state(worker).leases == %{}
    refute_received _
  end

  test "a caller's exit stops its function", %{worker: worker} do
    caller = spawn(fn -> Worker.run(worker, &Process.sleep/1, [:infinity]) end)
    eventually(fn -> assert jobs(worker) == 1 end)
    Process.exit(caller, :kill)
    eventually(fn -> assert jobs(worker) == 0 end)
  end

  test "what a worker prints arrives whole, on either stream" do
    script = ~S"""
    {ok, W} = opencl_worker:start_link(#{}),
    Print = fun(To, Text) -> opencl_worker:run(W, fun file:write/2, [To, Text]) end,
    [{ok, ok} = Print(standard_error, <<195, 188, 226, 134, 146>>) || _ <- [1, 2]],
    {ok, ok} = Print(standard_io, <<"out">>),
    timer:sleep(500),
    halt().
    """

    erl = Path.join(:code.root_dir(), "bin/erl")
    arguments = ["-noshell", "-pa", Path.dirname(:code.which(:opencl)), "-eval", script]
    {printed, 0} = System.cmd(erl, arguments, stderr_to_stdout: true, env: [{"LC_ALL", "C"}])
    assert String.replace(printed, "out", "") =~ "ü→ü→"
    assert printed =~ "out"
  end

  test "a kernel's printf may have any bytes, and a function's output goes to the group leader" do
    script = ~S"""
    {ok, W} = opencl_worker:start_link(#{}),
    Print = fun() ->
        X = opencl_array:zeros(1, s32),
        opencl:parallel_for(1, "printf(\"caf\\303\\251 \\317\\200\\n\"); x[0] = 7;", [{x, X}]),
        opencl_array:to_list(X)
    end,
    [{ok, [7]} = opencl_worker:run(W, Print) || _ <- [1, 2, 3]],
    halt().
    """

    erl = Path.join(:code.root_dir(), "bin/erl")
    arguments = ["-noshell", "-pa", Path.dirname(:code.which(:opencl)), "-eval", script]
    assert System.cmd(erl, arguments) == {String.duplicate("café π\n", 3), 0}

    assert ExUnit.CaptureIO.capture_io(fn ->
             worker = Worker.start_link!()
             Worker.run!(worker, &IO.puts/1, ["π"])
             GenServer.stop(worker)
           end) == "π\n"
  end

  test "no process or file outlives its worker, or a VM that is killed", %{worker: worker} do
    {node, folder} = {os_pid(worker), spool(worker)}
    stop_supervised!(:opencl_worker)
    refute running?(node) or File.exists?(folder)

    vm = VM.start()
    Process.unlink(vm)

    {parent, node, folder} =
      VM.call(vm, fn ->
        worker = Worker.start_link!()
        Process.unlink(worker)

        {System.pid(), os_pid(worker), spool(worker)}
        |> tap(fn _ -> Worker.run(worker, &endless/0, [], timeout: 2000) end)
      end)

    family = [node, parent_of(node)]
    assert Enum.all?(family, &running?/1)
    System.cmd("sh", ["-c", "kill -KILL #{parent}"])
    eventually(fn -> refute Enum.any?(family, &running?/1) or File.exists?(folder) end)
  end

  test "functions and kernels of a shell or a script run, or the error says what to do", %{
    worker: worker
  } do
    define = fn name, uses, value ->
      Code.put_compiler_option(:ignore_module_conflict, true)
      Code.eval_string("defmodule #{name} do\n#{uses}\ndef f(x), do: #{value}\nend")
      Code.put_compiler_option(:ignore_module_conflict, false)
    end

    typed = fn code ->
      Worker.run(worker, elem(Code.eval_string("import OpenCL.Kernels, warn: false; #{code}"), 0))
    end

    assert typed.("k = 3; fn -> OpenCL.parallel_reduce(4, kernel(&(k * &1)), []) end") ==
             {:ok, 18}

    define.(
      "Typed.Inner",
      "use OpenCL.Kernels\ndefkernel k(i), do: i * i",
      "OpenCL.parallel_reduce(x, k(), [])"
    )

    define.("Typed.Outer", "use OpenCL.Worker", "Typed.Inner.f(x) + 1")
    assert typed.("fn -> Typed.Outer.f(4) end") == {:ok, 15}
    define.("Typed.Inner", "use OpenCL.Worker", "-x")
    assert typed.("fn -> Typed.Outer.f(4) end") == {:ok, -3}

    define.("Typed.Plain", "", "fn -> x end")

    assert_error(typed.("fn -> Typed.Plain.f(1) end"), :missing_code, [
      "Typed.Plain",
      "use OpenCL.Worker"
    ])

    assert_error(typed.("Typed.Plain.f(1)"), :missing_code, ["Typed.Plain", "use OpenCL.Worker"])
    define.("Typed.Plain", "use OpenCL.Worker", "fn -> x end")
    assert typed.("fn -> hd(Enum.map([1], &Typed.Plain.f/1)).() end") == {:ok, 1}

    define.("Typed.Inner", "", "0 * x")
    assert_error(typed.("fn -> Typed.Outer.f(4) end"), :missing_code, "Typed.Inner")
  end

  test "a module on disk that is compiled again is not run in its old version" do
    folder = scratch()
    Code.prepend_path(folder)
    on_exit(fn -> Code.delete_path(folder) end)

    compile = fn module, body ->
      :code.purge(module)
      :code.delete(module)
      [{_, code}] = Code.compile_string("defmodule #{inspect(module)}, do: def(f, do: #{body})")
      File.write!(Path.join(folder, "#{module}.beam"), code)
    end

    compile.(OnDisk.Inner, ":old")
    compile.(OnDisk.Outer, "OnDisk.Inner.f()")

    {worker, outer} =
      {start_supervised!(Worker, id: :later), Function.capture(OnDisk.Outer, :f, 0)}

    assert Worker.run(worker, outer) == {:ok, :old}
    File.rm!(Path.join(folder, "#{OnDisk.Inner}.beam"))
    compile.(OnDisk.Inner, ":new")
    assert Worker.run(worker, outer) == {:ok, :new}
  end

  test "what goes wrong in a function comes back as an error", %{worker: worker} do
    error =
      assert_error(Worker.run(worker, fn -> raise "no input" end), :raised, [
        "no input",
        "worker_test.exs"
      ])

    assert {:error, %RuntimeError{}, [_ | _]} = error.cause
    assert_error(Worker.run(worker, fn -> Process.exit(self(), :kill) end), :raised, "killed")
    assert_error(Worker.run(worker, fn -> apply(Nowhere, :f, []) end), :raised, "Nowhere.f/0")
    assert_error(Worker.run(worker, fn -> Array.iota(-1, :s32) end), :invalid_argument, "shape")

    assert {:error, %{reason: :raised, message: text}} =
             :opencl_worker.run(worker, &:erlang.hd/1, [[]])

    assert text =~ "hd/1"
  end

  test "mistakes are named", %{worker: worker, queue: queue} do
    ref = Worker.keep!(worker, fn -> 1 end)
    assert_error(Worker.run(worker, fn -> Array.iota(1, :s32) end), :invalid_argument, "use keep")
    assert_error(Worker.run(worker, fn -> queue end), :invalid_argument, "of this node")
    assert_error(Worker.run(worker, fn -> ref end), :invalid_argument, "as an argument")

    assert_error(
      Worker.run(worker, fn -> 1 end, timeout: 5),
      :invalid_argument,
      "options come after"
    )

    assert_error(
      Worker.run(worker, fn -> 1 end, [], on_timeout: :halt),
      :invalid_argument,
      ":cancel, :kill"
    )

    assert_error(Worker.run(:nobody, fn -> 1 end), :worker_unavailable)
    assert_error(Worker.run("nobody", fn -> 1 end), :invalid_argument, "a pid or a name")

    assert_error(
      Worker.start_link(node: :"absent@127.0.0.1"),
      :worker_unavailable,
      "not connected"
    )

    assert_error(Worker.start_link(env: [1]), :invalid_argument, "env")
    assert_error(Worker.start_link(flags: ["-eval", "halt(4)"]), :worker_unavailable)
  end
end
