defmodule DeviceTest do
  use Support.Case

  test "every device is on a platform, and its filter string selects it" do
    assert Enum.flat_map(OpenCL.Platform.list(), &OpenCL.Platform.devices/1) == Device.list()
    assert Device.default!() in Device.list()

    for device <- Device.list(),
        do: assert(Device.select!(Device.filter_string(device)) == device)
  end

  @tag needs: :pocl_cpu
  test "filters in every spelling" do
    VM.run([env: two_devices()], fn ->
      [first, second] = Device.list()
      assert {first.filter, second.filter} == {"opencl:cpu:0", "opencl:cpu:1"}

      for filter <- [
            "cpu",
            "0",
            "opencl",
            "",
            "gpu,cpu",
            " GPU ,\tCpu ",
            "opencl:cpu",
            "::0",
            "7,0",
            :cpu,
            ~c"cpu"
          ] do
        assert Device.select!(filter) == first
      end

      for filter <- [
            "1",
            "cpu:1",
            "opencl:1",
            "opencl::1",
            " OpenCL : CPU : 1 ",
            "cpu:2,cpu:1,cpu:0",
            1
          ] do
        assert Device.select!(filter) == second
      end

      assert Device.select!(&(&1 != first)) == second

      for filter <- ["gpu", "gpu,", "cpu:2", fn _ -> nil end] do
        assert_error(Device.select(filter), :device_not_found, [
          "opencl:cpu:0",
          "opencl:cpu:1",
          first.name
        ])
      end
    end)
  end

  test "a malformed filter names the part that is wrong" do
    for {filter, part} <- [
          {"cuda:gpu", "cuda"},
          {"cpu:-1", "-1"},
          {"0:cpu", "cpu"},
          {"cpu,gpuu", "gpuu"}
        ] do
      assert_error(Device.select(filter), :invalid_argument, ~s(unexpected "#{part}"))
    end

    for filter <- [1.5, <<255>>, {:gpu}],
        do: assert_error(Device.select(filter), :invalid_argument, "filter")
  end

  @tag needs: :pocl_cpu
  test "the default comes from the environment, then from config" do
    default = fn env, flags ->
      VM.run([env: two_devices() ++ env, flags: flags], &Device.default/0)
    end

    config = ["-cl", "device", ~s("cpu:1")]
    assert {:ok, %{filter: "opencl:cpu:1"}} = default.([], config)
    assert {:ok, %{filter: "opencl:cpu:0"}} = default.([{"OPENCL_DEVICE", "cpu:0"}], config)
    assert_error(default.([{"OPENCL_DEVICE", "gpu"}], []), :device_not_found, "gpu")
  end

  @tag needs: :rusticl
  test "Rusticl gets the kernels for GPUs, even where it calls itself a CPU" do
    VM.run([env: [{"RUSTICL_DEVICE_TYPE", "cpu"}]], fn ->
      assert Device.default!().type == :cpu
      assert :opencl_target.profile(new_queue()).style == :groups
    end)
  end

  test "selection, fixed info and the default queue ask the driver only once" do
    Layer.run(fn ->
      use_device = fn ->
        device = Device.default!()

        {Device.select!(Device.filter_string(device)), OpenCL.info!(device, :max_compute_units),
         Queue.default(device)}
      end

      Layer.reset()

      assert [{device, _, queue} = first] =
               Enum.uniq(concurrently(1..50, fn _ -> use_device.() end))

      assert Layer.live() == %{context: 1, queue: 1}
      assert Context.default(device) == queue.context

      Layer.reset()
      assert use_device.() == first
      assert Layer.calls() == %{}
    end)
  end

  test "without a driver the noops work, the list is empty, and selecting says what to install" do
    VM.run([env: [{"OCL_ICD_VENDORS", scratch()}, {"OCL_ICD_FILENAMES", ""}]], fn ->
      assert {OpenCL.noop(), OpenCL.dynamic_noop(), OpenCL.dirty_noop()} == {:ok, :ok, :ok}
      assert {Device.list(), OpenCL.Platform.list()} == {[], []}
      assert_error(Device.select("gpu,cpu"), :device_not_found, ["no driver", "pocl-opencl-icd"])
      assert :opencl.describe_devices() =~ "pocl-opencl-icd"
      assert :clu.setup() == {:error, {:device_not_found, :all}}
    end)
  end

  @tag needs: :system_loader
  test "without an OpenCL library it is just as quiet, and says to install the loader" do
    folder = scratch()
    File.write!(Path.join(folder, "libOpenCL.so.1"), "not a library")
    script = ~S|ok = cl:noop(), [] = opencl_device:list(), opencl:print_devices(), halt().|
    arguments = ["-noshell", "-pa", Path.dirname(:code.which(:cl)), "-eval", script]

    assert {output, 0} =
             System.cmd("erl", arguments,
               env: [{"LD_LIBRARY_PATH", folder}],
               stderr_to_stdout: true
             )

    assert output =~
             ~r/\AThere is no OpenCL device: the OpenCL library could not be loaded.*ocl-icd-libopencl1.*\n\z/
  end

  test "mix opencl.info shows each device's filter string and limits", %{device: device} do
    output = ExUnit.CaptureIO.capture_io(fn -> Mix.Tasks.Opencl.Info.run([]) end)
    assert output =~ "#{device.filter}  #{device.name} (default)"
    assert output =~ "up to #{OpenCL.info!(device, :max_work_group_size)} ("
  end

  @tag needs: :sub_devices
  test "sub-devices run kernels and know their parent", %{device: device} do
    units = OpenCL.info!(device, :max_compute_units)
    assert length(Device.partition!(device, {:equally, 1})) == units
    assert [_, part] = Device.partition!(device, {:by_counts, [1, 1]})
    assert %{max_compute_units: 1, parent_device: ^device} = OpenCL.info!(part)
    assert_raise Error, ~r/sub-device/, fn -> Device.filter_string(part) end

    x = Buffer.from_binary!(part, ints([1, 2]))
    OpenCL.launch!(part, kernel(part, add_source()), [x, 5], global_size: 2)
    assert read_ints(x) == [6, 7]

    for bad <- [{:equally, 0}, {:equally, units + 1}, {:by_counts, []}, {:by_counts, [units, 1]}] do
      assert_error(Device.partition(device, bad), :invalid_argument, "compute unit")
    end
  end

  @tag needs: :sub_devices
  test "a sub-device can be dropped while the driver still has events of its queue" do
    # The C library then scribbles over freed memory, so that using any crashes.
    env = [{"GLIBC_TUNABLES", "glibc.malloc.perturb=165:glibc.malloc.tcache_count=0"}]

    Layer.run([commands: ["callbacks late 300"], env: env], fn ->
      in_process(fn ->
        [part | _] = Device.partition!(Device.default!(), {:equally, 1})
        queue = Queue.new!(Context.new!(part))
        x = Buffer.new!(queue, 4)
        OpenCL.launch!(queue, kernel(queue, spin_source()), [x, 20_000_000], global_size: 1)
        assert Buffer.read!(x) == ints([spun(0, 20_000_000)])
      end)

      eventually(fn -> assert Map.delete(Layer.live(), :device) == %{} end)
      Process.sleep(600)
      assert read_ints(Buffer.from_binary!(Device.default!(), ints([7]))) == [7]
    end)
  end

  test "partitioning by affinity works, or names what the device lacks", %{device: device} do
    result = Device.partition(device, {:by_affinity_domain, :next_partitionable})

    if :by_affinity_domain in OpenCL.info!(device, :partition_properties),
      do: assert({:ok, [_, _ | _]} = result),
      else: assert_error(result, :unsupported, ["affinity", device.name])
  end

  @tag needs: :pocl
  test "a context over two devices shares programs, buffers and events" do
    VM.run([env: two_devices()], fn ->
      context = Context.new!(Device.list())
      [one, other] = for device <- context.devices, do: Queue.new!(context, device: device)
      assert [one.device, other.device] == Device.list()
      {add, x} = {kernel(context, add_source()), Buffer.new!(one, 8)}
      first = OpenCL.launch!(one, add, [x, 1], global_size: 2)
      moved = Queue.migrate!(other, [x], wait_for: [first])
      second = OpenCL.launch!(other, add, [x, 10], global_size: 2, wait_for: [moved])
      assert Buffer.read!(x, wait_for: [second]) == ints([11, 11])

      alone = Context.new!(one.device)

      assert_error(
        Queue.new(alone, device: other.device),
        :invalid_argument,
        "not one of the context's"
      )
    end)
  end

  @tag needs: :two_platforms
  test "devices of two platforms cannot share a context" do
    devices = Enum.uniq_by(Device.list(), &OpenCL.info!(&1, :platform))
    assert_error(Context.new(devices), :invalid_argument, "different platforms")
  end
end
