defmodule InfoTest do
  use Support.Case

  test "answers have modern shapes, and related handles equal the originals", %{device: device} do
    context = Context.new!(device)
    queue = Queue.new!(context, profiling: true)
    buffer = Buffer.new!(queue, 1000, access: :read_only, host_access: :write_only)
    program = Program.build!(context, add_source(), options: "-DUNUSED")
    add = Program.kernel!(program, :add)
    event = Queue.marker!(queue)
    Event.await!(event)

    assert %{
             platform: platform,
             parent_device: nil,
             max_work_item_sizes: [_, _, _],
             available: true
           } = info = OpenCL.info!(device)

    assert device.type in info.type
    assert "cl_khr_byte_addressable_store" in info.extensions
    assert OpenCL.info!(platform, :name) == platform.name
    assert %{devices: [^device], num_devices: 1} = OpenCL.info!(context)

    assert %{context: ^context, device: ^device, properties: [:profiling_enable]} =
             OpenCL.info!(queue)

    assert %{context: ^context, size: 1000, type: :buffer, flags: [:read_only, :host_write_only]} =
             OpenCL.info!(buffer)

    assert %{context: ^context, devices: [^device], kernel_names: ["add"], num_kernels: 1} =
             OpenCL.info!(program)

    assert OpenCL.info!(program, :source) == add_source()

    assert %{status: :success, options: "-DUNUSED", binary_type: :executable} =
             Program.build_info!(program, device)

    assert %{program: ^program, context: ^context, function_name: "add", num_args: 2} =
             OpenCL.info!(add)

    assert %{command_queue: ^queue, command_type: :marker, execution_status: :complete} =
             OpenCL.info!(event)

    assert [
             %{name: "x", type_name: "int*", address_qualifier: :global},
             %{name: "k", type_qualifier: []}
           ] = OpenCL.Kernel.parameters!(add)

    assert OpenCL.Kernel.work_group_info!(add, device).work_group_size in 1..info.max_work_group_size
    assert_error(OpenCL.info(device, :colour), :invalid_argument, ["device keys", "colour"])
  end

  @tag needs: :clinfo
  test "the device's answers are those of clinfo", %{device: device} do
    {raw, 0} = System.cmd("clinfo", ["--raw"])

    theirs =
      for [_, key, value] <- Regex.scan(~r/^\[\w+\/0\]\s+CL_DEVICE_(\w+)\s+(\S.*)$/m, raw),
          do: {key, value}

    ours =
      Map.drop(OpenCL.info!(device), [
        :global_mem_size,
        :max_mem_alloc_size,
        :max_clock_frequency,
        :image_max_buffer_size
      ])

    compared =
      for {key, value} <- ours,
          {_, shown} <- List.wrap(List.keyfind(theirs, String.upcase("#{key}"), 0)) do
        cond do
          is_boolean(value) ->
            assert {key, shown} == {key, if(value, do: "CL_TRUE", else: "CL_FALSE")}

          is_integer(value) ->
            assert {key, elem(Code.eval_string(shown), 0)} == {key, value}

          is_binary(value) ->
            assert {key, String.trim(shown)} == {key, String.trim(value)}

          key == :extensions ->
            assert String.split(shown) == value

          true ->
            false
        end
      end

    assert Enum.count(compared, & &1) > 60
  end

  test "a device of OpenCL 3.0 answers the newest keys", %{device: device} do
    assert {3, 0, _} = OpenCL.info!(device, :numeric_version)
    assert {"OpenCL C", {1, 2, 0}} in OpenCL.info!(device, :opencl_c_all_versions)
    assert :order_relaxed in OpenCL.info!(device, :atomic_memory_capabilities)
  end

  @tag needs: :sub_groups
  test "sub-group sizes agree with each other", %{device: device} do
    ask = &OpenCL.Kernel.sub_group_info(kernel(device, add_source()), device, &1, &2)
    {:ok, size} = ask.(:max_sub_group_size_for_ndrange, 64)
    assert ask.(:sub_group_count_for_ndrange, 64) == {:ok, div(64, size)}
    assert_error(ask.(:sub_group_count_for_ndrange, []), :invalid_argument, "a group size")
  end

  test "the clocks advance, or the device is said to lack them", %{device: device} do
    if OpenCL.info!(OpenCL.info!(device, :platform), :host_timer_resolution) > 0 do
      before = Device.clocks!(device)
      Process.sleep(2)
      assert Device.clocks!(device).device > before.device
    else
      assert_error(Device.clocks(device), :unsupported, ["clock", device.name])
    end
  end
end
