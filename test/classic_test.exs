defmodule ClassicTest do
  @moduledoc "What the classic API corrects or adds, which the differential test cannot compare."
  use Support.Case
  require Record

  Record.defrecordp(
    :image_desc,
    :cl_image_desc,
    Record.extract(:cl_image_desc, from: "include/cl.hrl")
  )

  setup do
    setup = :clu.setup()
    {:ok, queue} = :cl.create_queue(:clu.context(setup), :clu.device(setup), [:profiling_enable])
    %{clu: setup, context: :clu.context(setup), q: queue}
  end

  defp ok({:ok, value}), do: value

  defp classic_kernel(setup, source),
    do:
      setup
      |> :clu.build_source(source)
      |> ok()
      |> :cl.create_kernels_in_program()
      |> ok()
      |> hd()

  defp read(queue, buffer, size),
    do: queue |> :cl.enqueue_read_buffer(buffer, 0, size, []) |> ok() |> :cl.wait() |> ok()

  defp gate(context), do: context |> OpenCL.from_classic!() |> Event.new!()

  test "finish waits for the device", %{clu: clu, context: context, q: q} do
    {spin, x} = {classic_kernel(clu, spin_source()), ok(:cl.create_buffer(context, [], 4))}
    :ok = :clu.apply_kernel_args(spin, [x, 200_000_000])
    event = ok(:cl.enqueue_task(q, spin, []))
    assert :cl.finish(q) == :ok
    assert :cl.get_event_info(event, :execution_status) == {:ok, :complete}

    times = ok(:cl.get_event_profiling_info(event))
    assert Keyword.keys(times) == :cl.event_profiling_info()
    assert times[:command_end] > times[:command_start]
  end

  test "a failed build is an error", %{context: context} do
    program = ok(:cl.create_program_with_source(context, "kernel void k() { oops; }"))
    assert :cl.build_program(program, [], "") == {:error, :build_program_failure}
    ref = ok(:cl.async_build_program(program, [], ~c""))
    assert_receive {:cl_async, ^ref, {:error, :build_program_failure}}
    assert {:error, _} = :cl.build_program(program, [], "-bogus")
    assert :cl.create_program_with_source(context, "") == {:error, :invalid_value}
  end

  test "one wait does not block another, and a timeout leaves no message", %{
    clu: clu,
    context: context,
    q: q
  } do
    gate = gate(context)

    blocked =
      ok(:cl.enqueue_marker_with_wait_list(q, List.duplicate(OpenCL.to_classic(gate), 500)))

    ref = ok(:cl.async_wait_for_event(blocked))
    assert :cl.wait(blocked, 1) == {:error, :timeout}

    other = ok(:cl.create_queue(context, :clu.device(clu), []))
    assert :cl.wait(ok(:cl.enqueue_marker(other))) == {:ok, :completed}
    Event.complete!(gate)
    assert_receive {:cl_event, ^ref, :complete}
    refute_receive _, 50
  end

  test "short data is padded for a buffer, and refused for an image", %{context: context, q: q} do
    size = 64 * 1024 * 1024

    assert read(q, ok(:cl.create_buffer(context, [], size, "abcd")), size) ==
             <<"abcd", 0::size(size - 4)-unit(8)>>

    assert_raise ArgumentError, fn ->
      :cl.create_image2d(context, [], {:rgba, :unorm_int8}, 4096, 4096, 0, "abcd")
    end
  end

  test "a badarg explains itself in the shell", %{q: q} do
    explained =
      try do
        :cl.enqueue_read_buffer(q, q, 0, 1, [])
      catch
        :error, :badarg -> to_string(:erl_error.format_exception(:error, :badarg, __STACKTRACE__))
      end

    assert explained =~ "buffer must be a buffer or an image, got a queue"
  end

  test "an integer for a float is converted, 3-vectors work, and ranges are checked", %{
    clu: clu,
    context: context,
    q: q
  } do
    k =
      classic_kernel(
        clu,
        "kernel void k(global float *out, float a, int3 v, uint n) { *out = a + v.z + n; }"
      )

    out = ok(:cl.create_buffer(context, [], 4))
    :ok = :clu.apply_kernel_args(k, [out, 2, {:int3, {1, 2, 30}}, 0])
    :ok = :cl.nowait_enqueue_task(q, k, [])
    assert read(q, out, 4) == floats([32])
    assert_raise ArgumentError, fn -> :cl.set_kernel_arg(k, 3, {:uint, 2 ** 40}) end
    assert :cl.set_kernel_arg(k, 0, <<1::64>>) == {:error, :invalid_arg_value}
  end

  test "images from the record's defaults, and copies between them", %{context: context, q: q} do
    description = image_desc(image_type: :image2d, image_width: 2, image_height: 1)

    [from, to] =
      for data <- ["abcdefgh", ""],
          do: ok(:cl.create_image(context, [], {:rgba, :unorm_int8}, description, data))

    copied = ok(:cl.enqueue_copy_image(q, from, to, [1], [0], [1], []))

    assert :cl.wait(ok(:cl.enqueue_read_image(q, to, [], [2], 0, 0, [copied]))) ==
             {:ok, <<"efgh", 0::32>>}

    assert :cl.wait(ok(:cl.enqueue_map_image(q, from, :read, [1], [1], []))) == {:ok, "efgh"}
  end

  test "a read mapping gives its bytes, and unmap works", %{context: context, q: q} do
    buffer = ok(:cl.create_buffer(context, [], 6, "mapped"))
    assert :cl.wait(ok(:cl.enqueue_map_buffer(q, buffer, [:read], 1, 3, []))) == {:ok, "app"}
    assert :cl.get_mem_object_info(buffer, :map_count) == {:ok, 1}
    assert :cl.wait(ok(:cl.enqueue_unmap_mem_object(q, buffer, []))) == {:ok, :completed}
    eventually(fn -> assert :cl.get_mem_object_info(buffer, :map_count) == {:ok, 0} end)
    assert :cl.enqueue_unmap_mem_object(q, buffer, []) == {:error, :invalid_value}
  end

  test "each process launches with its own arguments, or else with another's", %{
    clu: clu,
    context: context,
    q: q
  } do
    add = classic_kernel(clu, add_source())

    results =
      concurrently(1..100, fn n ->
        x = ok(:cl.create_buffer(context, [], 4))
        :ok = :clu.apply_kernel_args(add, [x, n])
        Process.sleep(1)
        :ok = :cl.nowait_enqueue_task(q, add, [])
        read(q, x, 4)
      end)

    assert results == for(n <- 1..100, do: ints([n]))

    x = ok(:cl.create_buffer(context, [], 4))
    in_process(fn -> :ok = :clu.apply_kernel_args(add, [x, 7]) end)
    :ok = :cl.nowait_enqueue_task(q, add, [])
    assert read(q, x, 4) == ints([7])
  end

  test "handles pass between the APIs", %{clu: clu, context: context, q: q} do
    queue = OpenCL.from_classic!(q)
    assert {OpenCL.to_classic(queue), OpenCL.to_classic(queue.context)} == {q, context}
    assert queue.device in Device.list()

    classic = ok(:cl.create_buffer(context, [], 4, ints([1])))
    assert_error(OpenCL.from_classic(classic), :invalid_argument, "queue")
    x = OpenCL.from_classic!(classic, queue)

    event =
      OpenCL.launch!(queue, OpenCL.from_classic!(classic_kernel(clu, add_source())), [x, 2],
        global_size: 1
      )

    assert :cl.wait(OpenCL.to_classic(event)) == {:ok, :completed}
    assert read(q, classic, 4) == ints([3])

    OpenCL.release!(x)
    assert :cl.enqueue_read_buffer(q, classic, 0, 4, []) == {:error, :released}
  end

  test "the versioned modules delegate, with their own device keys", %{clu: clu} do
    device = :clu.device(clu)
    assert hd(:cl.versions()) == {3, 0}
    assert Keyword.keys(ok(:cl10.get_device_info(device))) == :cl.device_info_10([])
    assert :opencl_c_version in (:cl11.device_info() -- :cl10.device_info())
    assert :cl12.get_device_info(device, :linker_available) == {:ok, true}
  end

  @tag needs: :pipes
  test "pipes", %{context: context} do
    assert :cl.get_mem_object_info(ok(:cl.create_pipe(context, [], 4, 8)), :object_type) ==
             {:ok, :pipe}
  end

  @tag needs: :spirv
  test "SPIR-V", %{context: context, q: q} do
    program = ok(:cl.create_program_with_il(context, spirv_module()))
    :ok = :cl.build_program(program, [], "")
    {k, out} = {ok(:cl.create_kernel(program, "k")), ok(:cl.create_buffer(context, [], 4))}
    :ok = :cl.set_kernel_arg(k, 0, out)
    :ok = :cl.nowait_enqueue_task(q, k, [])
    assert read(q, out, 4) == ints([7])
  end
end
