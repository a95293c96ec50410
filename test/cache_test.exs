defmodule CacheTest do
  use Support.Case

  setup do
    folder = scratch()
    %{folder: folder, cached: [env: [{"OPENCL_CACHE_DIR", folder}]]}
  end

  defp compilations, do: :clCreateProgramWithSource |> Layer.calls() |> Map.values() |> Enum.sum()

  defp add_one(where \\ Device.default!()) do
    queue = Queue.new!(where)
    {add, x} = {kernel(queue, add_source()), Buffer.new!(queue, 4)}
    OpenCL.launch!(queue, add, [x, 1], global_size: 1)
    assert_error(OpenCL.launch(queue, add, [x, 1.5], global_size: 1), :invalid_argument, "int k")
    assert read_ints(x) == [1]
  end

  test "many processes and contexts compile once, and the next VM not at all", %{cached: cached} do
    Layer.run(cached, fn ->
      concurrently(
        1..40,
        &add_one(if &1 <= 3, do: Context.new!(Device.default!()), else: Device.default!())
      )

      assert compilations() == 1
      Program.build!(Device.default!(), add_source(), cache: false)
      Program.build!(Device.default!(), add_source(), options: "-DOTHER")
      assert compilations() == 3
    end)

    Layer.run(cached, fn ->
      # As with the drivers that drop this from their binaries.
      Layer.fail(:clGetKernelArgInfo, -19, times: 100)
      add_one()
      assert compilations() == 0
    end)
  end

  test "a changed include is noticed", %{queue: queue, folder: folder} do
    File.write!(Path.join(folder, "outer.h"), ~s(#include "inner.h"\n))
    source = ~s|#include <outer.h>\nkernel void k(global int *out) { *out = N; }|

    for n <- [1, 2, 1] do
      File.write!(Path.join(folder, "inner.h"), "#define N #{n}\n")
      out = Buffer.new!(queue, 4)
      OpenCL.launch!(queue, kernel(queue, source, options: "-I #{folder}"), [out], global_size: 1)
      assert read_ints(out) == [n]
    end
  end

  test "VMs that fill the cache at once leave one whole entry, and damage is repaired", %{
    cached: cached,
    folder: folder
  } do
    concurrently(1..3, fn _ -> VM.run(cached, fn -> add_one() end) end)
    assert [entry] = Path.wildcard(Path.join(folder, "*"), match_dot: true)
    whole = File.read!(entry)

    for {contents, expected} <- [
          {whole, 0},
          {binary_part(whole, 0, byte_size(whole) - 9), 1},
          {nil, 0}
        ] do
      if contents, do: File.write!(entry, contents)
      assert Layer.run(cached, fn -> add_one() && compilations() end) == expected
    end
  end

  test "an entry that the driver refuses is rebuilt", %{cached: cached} do
    VM.run(cached, fn -> add_one() end)

    Layer.run(cached, fn ->
      Layer.fail(:clCreateProgramWithBinary, -42)
      add_one()
      assert compilations() == 1
    end)
  end

  test "the folder stays within its size, and keeps files that are not ours", %{
    cached: cached,
    folder: folder
  } do
    File.write!(Path.join(folder, "notes.txt"), pattern(1000))
    VM.run(cached, fn -> add_one() end)
    [first] = Path.wildcard(Path.join(folder, "*.clprogram"))
    limit = div(File.stat!(first).size * 5, 2)

    VM.run([flags: ~w(-cl cache_size #{limit})] ++ cached, fn ->
      for n <- 1..3, do: Program.build!(Device.default!(), add_source() <> "//#{n}")
    end)

    assert [_, _] = kept = Path.wildcard(Path.join(folder, "*.clprogram"))
    refute first in kept
    assert File.exists?(Path.join(folder, "notes.txt"))
  end

  test "a folder that cannot be written only loses the caching, and is logged once", %{
    folder: folder
  } do
    File.write!(Path.join(folder, "file"), "")
    below = Path.join(folder, "file/below")

    VM.run([env: [{"OPENCL_CACHE_DIR", Path.join(folder, "new/cache")}]], fn ->
      Support.Observer.start()
      Program.build!(Device.default!(), add_source(), options: "-DWRITABLE")
      refute_received {:log, :warning, _}

      System.put_env("OPENCL_CACHE_DIR", below)
      add_one()
      assert_received {:log, :warning, warning}
      assert warning =~ "cannot write to its program cache in #{below},"
      Program.build!(Device.default!(), add_source(), options: "-DAGAIN")
      refute_received {:log, :warning, _}
    end)
  end

  test "the settings true and nil mean the usual folder, and name none", %{folder: folder} do
    VM.run([env: [{"OPENCL_CACHE_DIR", ""}, {"XDG_CACHE_HOME", Path.join(folder, "home")}]], fn ->
      File.cd!(folder)

      for setting <- [true, nil] do
        Application.put_env(:cl, :cache_dir, setting)
        options = [options: "-DSETTING_#{setting}"]
        OpenCL.warm_up(fn -> Program.build!(Device.default!(), add_source(), options) end)
      end
    end)

    assert File.ls!(folder) == ["home"]
    assert length(File.ls!(Path.join(folder, "home/beam_opencl"))) == 2
  end

  @tag needs: :build_warnings
  test "a hit keeps the build's warnings, in memory and on disk", %{cached: cached} do
    source = "#warning #{System.os_time()}_look_here\n" <> add_source()

    log = fn ->
      device = Device.default!()
      Program.build_info!(Program.build!(Context.new!(device), source), device).log
    end

    [first, second] = VM.run(cached, fn -> [log.(), log.()] end)
    assert first =~ "look_here"
    assert {second, Layer.run(cached, fn -> {log.(), compilations()} end)} == {first, {first, 0}}
  end

  @tag needs: :pocl
  test "where binaries take a compiler, they are asked for only once the node is idle", %{
    cached: cached,
    folder: folder
  } do
    Layer.run(cached, fn ->
      queue = new_queue()
      {x, spin} = {Buffer.new!(queue, 4), kernel(queue, spin_source(), cache: false)}
      entries = fn -> Path.wildcard(Path.join(folder, "*.clprogram")) end
      OpenCL.launch!(queue, spin, [x, 2_000_000_000], global_size: 1)
      Program.build!(queue, add_source() <> spin_source())
      assert {Queue.finish(queue), entries.()} == {:ok, []}
      eventually(fn -> assert [_] = entries.() end, 3000)
    end)
  end

  test "the folder is private whatever the umask, and an entry that others can write is not run",
       %{folder: parent} do
    folder = Path.join(parent, "new/programs")

    script =
      "{ok, _} = opencl_program:build(element(2, opencl_device:default()), \"#{add_source()}\"), halt()."

    erl = [
      Path.join(:code.root_dir(), "bin/erl"),
      "-noshell",
      "-pa",
      Path.dirname(:code.which(:opencl)),
      "-eval",
      script
    ]

    env = [{"OPENCL_CACHE_DIR", folder}]
    assert {_, 0} = System.cmd("sh", ["-c", ~s(umask 000; exec "$@"), "sh" | erl], env: env)

    [entry] = Path.wildcard(Path.join(folder, "*"))

    modes =
      for path <- [Path.dirname(folder), folder, entry],
          do: Bitwise.band(File.stat!(path).mode, 0o777)

    assert modes == [0o700, 0o700, 0o600]

    for {mode, expected} <- [{0o600, 0}, {0o666, 1}] do
      File.chmod!(entry, mode)
      assert Layer.run([env: env], fn -> add_one() && compilations() end) == expected
    end
  end

  test "a shared program cannot be rebuilt under its other users", %{queue: queue} do
    program = OpenCL.to_classic(Program.build!(queue, add_source()))
    assert :cl.build_program(program, [], "-DX") == {:error, :invalid_operation}
  end
end
