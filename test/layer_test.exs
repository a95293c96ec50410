defmodule LayerTest do
  @moduledoc """
  Shows that the test layer does what `Support.Layer` says, by raw calls from a C program.

  A user event holds a queue up, so whether a call blocks does not depend on the machine's speed.
  """
  use ExUnit.Case, async: true
  use OpenCL.Worker

  import Bitwise
  import Support.Caller

  alias Support.Layer

  if !System.find_executable("cc"), do: @moduletag(skip: "There is no C compiler")

  # How long to watch for something that must not happen.
  @while 150

  @cpu 2
  @gpu 4
  @alloc_host_ptr 16
  @copy_host_ptr 32
  @map_read 1
  @map_write 2
  @map_invalidate 4
  @exact_division 128
  @exact_option "-cl-fp32-correctly-rounded-divide-sqrt"

  @platform %{profile: 0x900, version: 0x901, name: 0x902}
  @device %{
    type: 0x1000,
    max_group: 0x1004,
    max_items: 0x1005,
    single_fp: 0x101B,
    profile: 0x102E,
    version: 0x102F,
    extensions: 0x1030,
    double_fp: 0x1032,
    unified: 0x1035,
    linker: 0x103E,
    svm: 0x1053
  }

  @increment "kernel void increment(global uchar *x) { x[get_global_id(0)] += 1; }"

  setup_all do
    folder = Path.join(System.tmp_dir!(), "cl_caller_#{System.pid()}")
    File.mkdir_p!(folder)
    on_exit(fn -> File.rm_rf!(folder) end)
    [program: compile(folder), folder: folder, library: Layer.library()]
  end

  setup test do
    socket = Path.join(test.folder, "#{System.unique_integer([:positive])}")
    Process.put(:socket, socket)
    load(test, test[:commands], socket)
    open()
  end

  describe "blocking" do
    test "block makes one function wait for its queue", %{queue: queue} = test do
      buffer = buffer(test, "abcd")
      tell("block clEnqueueFillBuffer")
      assert_returns(test, :clFlush, [queue])
      assert_blocks(test, :clEnqueueFillBuffer, [queue, buffer, "z", 1, 0, 4, 0, 0, 0])
      tell("block clFlush")
      assert_blocks(test, :clFlush, [queue])
      assert read(test, buffer, 4) == "zzzz"
    end

    test "a blocked release waits for every queue", test do
      assert_returns(test, :clReleaseMemObject, [buffer(test, "abcd")])
      tell("block clReleaseMemObject")
      assert_blocks(test, :clReleaseMemObject, [buffer(test, "abcd")])
    end

    test "block_transfers blocks all but pinned memory", %{queue: queue} = test do
      buffer = buffer(test, "abcd")
      {pinned, address} = pinned(test, 64)
      linear = &[queue, buffer, 0, 0, 4, &1, 0, 0, 0]
      zero = words([0, 0, 0])
      rectangle = &[queue, buffer, 0, zero, zero, words([2, 2, 1]), 0, 0, 0, 0, &1, 0, 0, 0]
      map = &[queue, &1, 0, @map_read, 0, 4, 0, 0, 0, 0]

      transfers = [
        clEnqueueReadBuffer: linear,
        clEnqueueWriteBuffer: linear,
        clEnqueueReadBufferRect: rectangle,
        clEnqueueWriteBufferRect: rectangle
      ]

      assert_returns(test, :clEnqueueReadBuffer, linear.("...."))
      tell("block_transfers")

      for {function, arguments} <- transfers do
        assert_blocks(test, function, arguments.("...."))
        assert_returns(test, function, arguments.(address + 8))
      end

      assert_blocks(test, :clEnqueueMapBuffer, map.(buffer))
      assert_returns(test, :clEnqueueMapBuffer, map.(pinned))
    end

    @tag commands: "depth 3; lazy_flush"
    test "depth blocks the command that finds the queue full", %{queue: queue} = test do
      gate = hold(test)
      for _ <- 1..2, do: marker(test)
      marker(%{test | queue: queue(test)})
      fourth = begin(:clEnqueueMarkerWithWaitList, [queue, 0, 0, 0])
      refute line(fourth, @while)
      release(gate)
      assert await_status(fourth) == [0]
    end
  end

  describe "callbacks and flushes" do
    test "a late callback comes after its delay, though the event is released", test do
      tell("callbacks late 300")
      gate = hold(test)
      event = marker(test)
      ok(:clSetEventCallback, [event, 0, :on_event, 0])
      ok(:clReleaseEvent, [event])
      start = System.monotonic_time(:millisecond)
      release(gate)
      ok(:clFlush, [test.queue])
      assert line(:on_event) == "0"
      assert System.monotonic_time(:millisecond) - start >= 300
    end

    test "callbacks never drops those that are set from then on", test do
      gate = hold(test)
      event = marker(test)
      ok(:clSetEventCallback, [event, 0, :on_event, 0])
      tell("callbacks never")
      ok(:clSetEventCallback, [event, 0, :on_event, 0])
      release(gate)
      assert wait(event) == 0
      assert line(:on_event) == "0"
      refute line(:on_event, @while)
    end

    @tag commands: "lazy_flush"
    test "lazy_flush starts a command at a flush, and not at a query", %{queue: queue} = test do
      buffer = buffer(test, "abcd")

      for flush <- [
            fn _ -> ok(:clFlush, [queue]) end,
            fn _ -> ok(:clFinish, [queue]) end,
            fn event -> assert wait(event) == 0 end,
            fn _ -> assert read(test, buffer, 4) == "zzzz" end,
            fn _ -> ok(:clReleaseCommandQueue, [queue]) end
          ] do
        event = enqueue(:clEnqueueFillBuffer, [queue, buffer, "z", 1, 0, 4])
        ok(:clSetEventCallback, [event, 0, :on_event, 0])
        assert event_status(event) > 0
        refute line(:on_event, @while)
        flush.(event)
        assert line(:on_event) == "0"
      end
    end
  end

  describe "faults" do
    @tag commands: "fault silent -5 1"
    test "a silent fault fails one launch, and later ones succeed", test do
      buffer = buffer(test, "aaaa")
      kernel = kernel(test, buffer)
      gate = hold(test)
      [first, faulty, last] = for _ <- 1..3, do: launch(test, kernel)
      ok(:clSetEventCallback, [faulty, 0, :on_event, 0])
      refute line(:on_error, @while)
      release(gate)

      assert Enum.map([first, faulty, last], &wait/1) == [0, -14, 0]
      assert Enum.map([first, faulty, last], &event_status/1) == [0, -5, 0]
      assert line(:on_event) == "-5"
      assert line(:on_error) == "test layer: a kernel faulted on the device with code -5"
      assert read(test, buffer, 4) == "cccc"
      # CL_EVENT_COMMAND_TYPE is CL_COMMAND_NDRANGE_KERNEL.
      assert number(info(:clGetEventInfo, [faulty, 0x11D1])) == 0x11F0
    end

    test "a sticky fault loses its context, and no other", %{queue: queue} = test do
      other = open()
      buffer = buffer(test, "aaaa")
      kernel = kernel(test, buffer)
      tell("fault sticky -36")
      gate = hold(test)
      [faulty, behind] = for _ <- 1..2, do: launch(test, kernel)
      ok(:clSetEventCallback, [behind, 0, :on_event, 0])
      release(gate)

      assert wait(faulty) == -36
      assert line(:on_error) =~ "with code -36"
      assert line(:on_event) == "-36"
      assert event_status(behind) == {:error, -36}
      assert status(:clFlush, [queue]) == [-36]
      assert status(:clFinish, [queue]) == [-36]
      assert status(:clEnqueueMarkerWithWaitList, [queue, 0, 0, 0]) == [-36]
      assert create(:clCreateBuffer, [test.context, 0, 4, 0]) == {:error, -36}
      assert create(:clCreateCommandQueue, [test.context, test.device, 0]) == {:error, -36}
      ok(:clReleaseKernel, [kernel])
      assert read(other, buffer(other, "fine"), 4) == "fine"

      tell("reset")
      assert read(test, buffer, 4) == "aaaa"
    end

    test "corrupt inverts the last byte of a read, and not the buffer's", test do
      buffer = buffer(test, <<1, 2, 3, 4>>)
      tell("corrupt")
      assert read(test, buffer, 4) == <<1, 2, 3, 251>>
      tell("reset")
      assert read(test, buffer, 4) == <<1, 2, 3, 4>>
    end

    @tag commands: "crash clFinish"
    test "crash aborts in that function", %{queue: queue} do
      ok(:clFlush, [queue])
      begin(:clFinish, [queue])
      assert_receive {_, {:exit_status, 134}}
    end
  end

  describe "memory" do
    @tag commands: "late_allocation 1000"
    test "late_allocation fails the first use that passes the limit", %{queue: queue} = test do
      [first, second] = for _ <- 1..2, do: create!(:clCreateBuffer, [test.context, 0, 600, 0])
      fill = &hd(status(:clEnqueueFillBuffer, [queue, &1, "z", 1, 0, 4, 0, 0, 0]))
      {pinned, _} = pinned(test, 2000)
      kernel = kernel(test, second)

      assert Enum.map([first, first, second], fill) == [0, 0, -4]
      assert try_launch(test, kernel, 4, 0) == -4
      ok(:clEnqueueCopyBuffer, [queue, first, pinned, 0, 0, 4, 0, 0, 0])
      ok(:clReleaseMemObject, [first])
      assert fill.(second) == 0
    end

    @tag commands: "separate_memory"
    test "separate_memory has garbage in new buffers, and is not unified", test do
      buffer = create!(:clCreateBuffer, [test.context, 1, 4, 0])
      assert read(test, buffer, 4) == <<0xA5, 0xA5, 0xA5, 0xA5>>
      # CL_MEM_FLAGS
      assert number(info(:clGetMemObjectInfo, [buffer, 0x1101])) == 1
      assert number(device(test, :unified)) == 0
    end

    @tag needs: :fine_svm
    test "separate_memory has no fine-grained SVM", test do
      # CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER
      fine = [test.context, 0x401, 64, 0]
      assert call(:clSVMAlloc, fine) != [0]
      tell("separate_memory")
      assert call(:clSVMAlloc, fine) == [0]
      assert number(device(test, :svm)) == 1
    end

    @tag commands: "separate_memory"
    test "a map is a copy, which only an unmap for writing puts back", %{queue: queue} = test do
      for {flags, mapped, result} <- [
            {@map_read, "bc", "abcd"},
            {@map_write, "bc", "aXYd"},
            {@map_invalidate, <<0xDE, 0xDE>>, "aXYd"}
          ] do
        buffer = buffer(test, "abcd")
        gate = hold(test)
        address = create!(:clEnqueueMapBuffer, [queue, buffer, 0, flags, 1, 2, 0, 0, 0])
        assert peek(address, 2) == <<0xDE, 0xDE>>
        release(gate)
        ok(:clFinish, [queue])
        assert peek(address, 2) == mapped
        poke(address, "XY")
        assert read(test, buffer, 4) == "abcd"
        assert wait(enqueue(:clEnqueueUnmapMemObject, [queue, buffer, address])) == 0
        assert read(test, buffer, 4) == result
      end
    end

    @tag commands: "separate_memory", needs: :images
    test "a map of an image is a copy too", %{queue: queue} = test do
      # CL_RGBA, CL_UNSIGNED_INT8
      format = <<0x10B5::native-32, 0x10DA::native-32>>
      pixels = "aaaabbbbccccdddd"
      image = create!(:clCreateImage2D, [test.context, @copy_host_ptr, format, 2, 2, 0, pixels])
      column = [words([1, 0, 0]), words([1, 2, 1]), <<0::64>>, 0]
      address = create!(:clEnqueueMapImage, [queue, image, 1, @map_write] ++ column ++ [0, 0, 0])
      assert peek(address, 8) == "bbbbdddd"
      poke(address, "XXXXYYYY")
      enqueue(:clEnqueueUnmapMemObject, [queue, image, address])
      whole = [words([0, 0, 0]), words([2, 2, 1]), 0, 0, pixels]

      assert [_, _, "aaaaXXXXccccYYYY"] =
               ok(:clEnqueueReadImage, [queue, image, 1] ++ whole ++ [0, 0, 0])
    end

    @tag commands: "max_fill 4"
    test "max_fill refuses a fill of that size", %{queue: queue} = test do
      buffer = buffer(test, "abcd")
      assert [-30, _] = status(:clEnqueueFillBuffer, [queue, buffer, "y", 1, 0, 4, 0, 0, 0])
      enqueue(:clEnqueueFillBuffer, [queue, buffer, "z", 1, 0, 3])
      assert read(test, buffer, 4) == "zzzd"
    end

    test "traffic counts each kind of transfer, until a reset", %{queue: queue} = test do
      buffer = buffer(test, :binary.copy("a", 100))
      {staging, address} = pinned(test, 1024)
      argument = create!(:clCreateBuffer, [test.context, @alloc_host_ptr, 16, 0])
      transfer = &enqueue(&1, [queue, buffer, 0, 0, &2, &3])

      transfer.(:clEnqueueWriteBuffer, 1, address)
      second = transfer.(:clEnqueueWriteBuffer, 2, address + 64)
      transfer.(:clEnqueueReadBuffer, 4, address + 129)
      wait(second)
      transfer.(:clEnqueueReadBuffer, 8, address + 192)
      transfer.(:clEnqueueWriteBuffer, 3, "abc")
      read(test, buffer, 32)
      enqueue(:clEnqueueFillBuffer, [queue, buffer, "z", 1, 0, 50])
      enqueue(:clEnqueueFillBuffer, [queue, buffer, "z", 1, 0, 20])
      for memory <- [argument, buffer], do: wait(launch(test, kernel(test, memory)))
      ok(:clReleaseMemObject, [argument])

      assert traffic() == %{
               pinned_written: 3,
               pinned_read: 12,
               pageable_written: 103,
               pageable_read: 32,
               unaligned_pinned: 1,
               most_pinned_in_flight: 3,
               peak_pinned_bytes: 1040,
               largest_fill: 50,
               pinned_arguments: 1,
               too_new: 0
             }

      wait(enqueue(:clEnqueueUnmapMemObject, [queue, staging, address]))
      tell("reset")
      assert Enum.reject(traffic(), &match?({_, 0}, &1)) == [peak_pinned_bytes: 1024]
    end
  end

  describe "the compiler" do
    test "no_argument_info hides what the options asked for", test do
      {0, program} = build(test, @increment, "-cl-kernel-arg-info -DA=1")
      assert ask("options") == "-cl-kernel-arg-info -DA=1"
      kernel = create!(:clCreateKernel, [program, "increment\0"])
      # CL_KERNEL_ARG_NAME
      assert info(:clGetKernelArgInfo, [kernel, 0, 0x119A]) == "x\0"
      tell("no_argument_info")
      assert info(:clGetKernelArgInfo, [kernel, 0, 0x119A]) == {:error, -19}
    end

    @tag commands: "max_group 2"
    test "max_group limits devices, kernels, launches and builds", test do
      assert number(device(test, :max_group)) == 2
      assert device(test, :max_items) == words([2, 2, 2])
      kernel = kernel(test, buffer(test, "abcd"))
      # CL_KERNEL_WORK_GROUP_SIZE
      assert number(info(:clGetKernelWorkGroupInfo, [kernel, test.device, 0x11B0])) == 2
      assert try_launch(test, kernel, 4, words([4])) == -54
      assert try_launch(test, kernel, 4, words([2])) == 0

      requiring = &"__attribute__((reqd_work_group_size(#{&1}, 1, 1))) #{@increment}"
      assert {0, _} = build(test, requiring.(2), "")
      assert {-11, program} = build(test, requiring.(4), "")
      # CL_PROGRAM_BUILD_LOG
      assert info(:clGetProgramBuildInfo, [program, test.device, 0x1183]) =~ "limit of 2"
      assert create(:clCreateKernel, [program, "increment\0"]) == {:error, -45}
    end

    test "exact_division decides the claim, and whether the option builds", test do
      tell("exact_division on")
      assert (number(device(test, :single_fp)) &&& @exact_division) != 0
      assert {0, _} = build(test, @increment, @exact_option)
      tell("exact_division off")
      assert (number(device(test, :single_fp)) &&& @exact_division) == 0
      assert {-43, _} = build(test, @increment, @exact_option)
    end
  end

  describe "identity" do
    test "a device is the kind of GPU that its index was given", test do
      tell("device 0 integrated")
      assert {number(device(test, :type)), number(device(test, :unified))} == {@gpu, 1}
      tell("device 0 gpu")
      assert {number(device(test, :type)), number(device(test, :unified))} == {@gpu, 0}
      assert first(:clGetDeviceIDs, [test.platform, @gpu]) == test.device
      properties = words([0x1084, test.platform, 0])
      assert {:ok, _} = create(:clCreateContextFromType, [properties, @gpu, 0, 0])
      tell("device all gpu")
      assert [-1, _] = status(:clGetDeviceIDs, [test.platform, @cpu, 0, 0, <<0::32>>])
    end

    @tag needs: :debian_pocl
    test "an index picks one device of several", test do
      env = [OPENCL_TEST_LAYER: "device 1 gpu; broken_device 2", OPENCL_TEST_LAYER_SOCKET: nil]
      three = "pthread pthread pthread"
      start([test.program], [OPENCL_LAYERS: test.library, POCL_DEVICES: three] ++ env)
      platform = first(:clGetPlatformIDs, [])
      [all] = ok(:clGetDeviceIDs, [platform, 0xFFFFFFFF, 3, words([0, 0, 0]), 0])
      devices = for <<device::native-64 <- all>>, do: device

      assert Enum.map(devices, &device(%{device: &1}, :type)) ==
               [words([@cpu]), words([@gpu]), {:error, -33}]

      assert first(:clGetDeviceIDs, [platform, @gpu]) == Enum.at(devices, 1)
    end

    test "a broken device or platform is listed, and answers nothing", test do
      tell("broken_device 1")
      tell("broken_platform 1")
      assert device(test, :version) =~ "OpenCL"
      assert platform(test, :version) =~ "OpenCL"
      tell("broken_device 0")
      assert first(:clGetDeviceIDs, [test.platform, 0xFFFFFFFF]) == test.device
      assert device(test, :version) == {:error, -33}
      tell("broken_platform 0")
      assert first(:clGetPlatformIDs, []) == test.platform
      assert platform(test, :version) == {:error, -32}
      assert [-32, _] = status(:clGetDeviceIDs, [test.platform, 0xFFFFFFFF, 0, 0, <<0::32>>])
    end

    @tag commands: "version 1.1"
    test "version 1.1 refuses and counts what is newer", %{queue: queue} = test do
      assert platform(test, :version) =~ "OpenCL 1.1 "
      assert device(test, :version) =~ "OpenCL 1.1 "
      assert device(test, :linker) == {:error, -30}
      buffer = buffer(test, "abcd")
      assert wait(launch(test, kernel(test, buffer))) == 0
      assert read(test, buffer, 4) == "bcde"
      assert traffic().too_new == 0

      assert [-59, _] = status(:clEnqueueFillBuffer, [queue, buffer, "z", 1, 0, 4, 0, 0, 0])
      assert {-43, _} = build(test, @increment, "-cl-kernel-arg-info")
      assert {-43, _} = build(test, @increment, "-cl-std=CL1.2")
      map = [queue, buffer, 1, @map_invalidate, 0, 4, 0, 0, 0]
      assert create(:clEnqueueMapBuffer, map) == {:error, -30}
      assert traffic().too_new == 4
    end

    @tag commands: "embedded"
    test "an embedded device has no 64-bit numbers", test do
      assert platform(test, :profile) == "EMBEDDED_PROFILE\0"
      assert device(test, :profile) == "EMBEDDED_PROFILE\0"
      assert number(device(test, :double_fp)) == 0
      assert device(test, :extensions) =~ "cl_khr_byte_addressable_store"
      refute device(test, :extensions) =~ ~r/fp64|int64/
    end
  end

  describe "control" do
    @tag commands: " platform_name At load ; ; max_group 2"
    test "a reset goes back to the commands given at load time", test do
      assert platform(test, :name) == "At load\0"
      tell("platform_name Later on")
      assert platform(test, :name) == "Later on\0"
      tell("reset")
      assert platform(test, :name) == "At load\0"
      assert number(device(test, :max_group)) == 2
    end

    test "a bad command is refused, and at load time ends the process", test do
      for command <- ["depth 0", "block clNothing", "fault silent 5", "callbacks", "version 9"],
          do: assert(ask(command) == "error: #{command}")

      load(test, "lazy_flush; nonsense", nil)
      begin(:clGetPlatformIDs, [0, 0, <<0::32>>])
      assert line(:OPENCL_TEST_LAYER) =~ "nonsense"
      assert_receive {_, {:exit_status, 2}}
    end

    test "scripts/discrete-card gives the whole profile, with no socket", test do
      script = Path.expand("../scripts/discrete-card", __DIR__)
      start([script, test.program], OPENCL_LAYERS: nil, OPENCL_TEST_LAYER_SOCKET: nil)
      %{queue: queue} = card = open()
      assert {number(device(card, :type)), number(device(card, :unified))} == {@gpu, 0}

      buffer = create!(:clCreateBuffer, [card.context, 0, 4, 0])
      kernel = kernel(card, buffer)
      ok(:clSetEventCallback, [launch(card, kernel), 0, :on_event, 0])
      refute line(:on_event, @while)
      assert_blocks(card, :clEnqueueReadBuffer, [queue, buffer, 0, 0, 4, "....", 0, 0, 0])
      assert line(:on_event) == "0"
      assert read(card, buffer, 4) == <<0xA6, 0xA6, 0xA6, 0xA6>>
    end

    test "each function of Support.Layer gives a command that the layer knows" do
      Layer.run(fn ->
        for {function, arguments} <- [
              block: [:clFlush],
              block_transfers: [],
              depth: [2],
              callbacks_late: [1],
              callbacks_never: [],
              lazy_flush: [],
              fault: [:sticky, -5, [skip: 1]],
              no_argument_info: [],
              bare_binaries: [],
              late_allocation: [:device],
              separate_memory: [],
              max_fill: [8],
              corrupt: [],
              crash: [:clEnqueueTask],
              platform_name: ["Two\nlines"],
              device: [:all, :integrated],
              broken_device: [9],
              broken_platform: [9],
              version: ["1.1"],
              embedded: [],
              max_group: [4],
              exact_division: [:on],
              discrete: []
            ] do
          assert apply(Layer, function, arguments) == "ok"
          Layer.reset()
        end

        assert Layer.traffic().pinned_read == 0
        assert Layer.options() == ""
      end)
    end

    test "Layer.run trusts the driver only if it is given no commands" do
      env = fn -> Enum.map(~w(OPENCL_TEST_LAYER OPENCL_QUIRKS), &System.get_env(&1, "")) end
      assert Layer.run(env) == ["", "+never_blocks"]
      assert Layer.run([trusted: false], env) == ["", ""]
      assert Layer.run([commands: ["lock", "depth 2"]], env) == ["lock;depth 2", ""]
    end
  end

  defp load(test, commands, socket) do
    start([test.program],
      OPENCL_LAYERS: test.library,
      OPENCL_TEST_LAYER: commands,
      OPENCL_TEST_LAYER_SOCKET: socket
    )
  end

  defp ask(command), do: Layer.ask(Process.get(:socket), command)
  defp tell(command), do: assert(ask(command) == "ok")

  defp traffic do
    for [_, name, count] <- Regex.scan(~r/(\w+)=(\d+)/, ask("traffic")),
        into: %{},
        do: {String.to_atom(name), String.to_integer(count)}
  end

  defp open do
    platform = first(:clGetPlatformIDs, [])
    device = first(:clGetDeviceIDs, [platform, 0xFFFFFFFF])
    context = create!(:clCreateContext, [0, 1, words([device]), :on_error, 0])
    objects = %{platform: platform, device: device, context: context}
    Map.put(objects, :queue, queue(objects))
  end

  defp first(function, arguments), do: number(hd(ok(function, arguments ++ [1, <<0::64>>, 0])))
  defp queue(test), do: create!(:clCreateCommandQueue, [test.context, test.device, 0])
  defp platform(test, key), do: info(:clGetPlatformInfo, [test.platform, @platform[key]])
  defp device(test, key), do: info(:clGetDeviceInfo, [test.device, @device[key]])

  defp buffer(test, bytes),
    do: create!(:clCreateBuffer, [test.context, @copy_host_ptr, byte_size(bytes), bytes])

  defp pinned(test, size) do
    buffer = create!(:clCreateBuffer, [test.context, @alloc_host_ptr, size, 0])
    flags = @map_read ||| @map_write
    {buffer, create!(:clEnqueueMapBuffer, [test.queue, buffer, 1, flags, 0, size, 0, 0, 0])}
  end

  defp read(test, buffer, size) do
    room = :binary.copy(".", size)
    hd(ok(:clEnqueueReadBuffer, [test.queue, buffer, 1, 0, size, room, 0, 0, 0]))
  end

  defp build(test, source, options) do
    [text, _] = call(:strdup, [source <> "\0"])
    program = create!(:clCreateProgramWithSource, [test.context, 1, words([text]), 0])
    {hd(status(:clBuildProgram, [program, 0, 0, options <> "\0", 0, 0])), program}
  end

  defp kernel(test, buffer) do
    assert {0, program} = build(test, @increment, "")
    kernel = create!(:clCreateKernel, [program, "increment\0"])
    ok(:clSetKernelArg, [kernel, 0, 8, words([buffer])])
    kernel
  end

  defp enqueue(function, arguments),
    do: number(List.last(ok(function, arguments ++ [0, 0, <<0::64>>])))

  defp marker(test), do: enqueue(:clEnqueueMarkerWithWaitList, [test.queue])

  defp launch(test, kernel),
    do: enqueue(:clEnqueueNDRangeKernel, [test.queue, kernel, 1, 0, words([4]), 0])

  defp try_launch(test, kernel, size, group) do
    arguments = [test.queue, kernel, 1, 0, words([size]), group, 0, 0, 0]
    hd(status(:clEnqueueNDRangeKernel, arguments))
  end

  defp wait(event), do: hd(status(:clWaitForEvents, [1, words([event])]))

  defp event_status(event),
    do: with(<<code::signed-native-32>> <- info(:clGetEventInfo, [event, 0x11D3]), do: code)

  # Nothing later in the queue runs until release/1.
  defp hold(test) do
    gate = create!(:clCreateUserEvent, [test.context])
    ok(:clEnqueueBarrierWithWaitList, [test.queue, 1, words([gate]), 0])
    gate
  end

  defp release(gate), do: ok(:clSetUserEventStatus, [gate, 0])

  defp assert_blocks(test, function, arguments) do
    gate = hold(test)
    begin(function, arguments)
    refute line(function, @while), "#{function} did not block"
    release(gate)
    assert_succeeds(function)
  end

  defp assert_returns(test, function, arguments) do
    gate = hold(test)
    assert_succeeds(begin(function, arguments))
    release(gate)
    ok(:clFinish, [test.queue])
  end

  defp assert_succeeds(:clEnqueueMapBuffer), do: assert(await(:clEnqueueMapBuffer) != [0])
  defp assert_succeeds(function), do: assert([0 | _] = await_status(function))

  defp words(numbers), do: for(number <- numbers, into: <<>>, do: <<number::native-64>>)

  defp number(bytes), do: :binary.decode_unsigned(bytes, :erlang.system_info(:endian))
end
