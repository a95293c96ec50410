defmodule Support.ClassicScript do
  @moduledoc """
  Classic calls to make under both bindings. `run/0` gives each result by its label, with every
  handle replaced by its tag and the order in which it first appeared.
  """

  @source """
  kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }
  kernel void mixed(global const float *restrict a, constant int *b, local int *c, global volatile int *d,
                    read_only image2d_t image, sampler_t sampler, global const int *e) {}
  kernel void scalars(global float *out, char a, uchar b, short c, ushort d, int e, uint f, long g, ulong h,
                      float i, double j, float4 v, int2 w, float16 m) {
    float all[] = {a, b, c, d, e, f, g, h, i, j, v.x, v.w, w.y, m.sf};
    for (int n = 0; n < 14; n++) out[n] = all[n];
  }
  """

  def run do
    Process.put(:results, [])
    setup = :clu.setup()
    {context, device} = {:clu.context(setup), :clu.device(setup)}
    queue = made(:create_queue, [context, device, [:profiling_enable]])
    on = %{setup: setup, context: context, device: device, queue: queue}

    for part <- [&devices/1, &buffers/1, &images/1, &programs/1, &kernels/1, &events/1],
        do: part.(on)

    {results, _} = Enum.map_reduce(Enum.reverse(Process.get(:results)), %{}, &anonymous/2)
    results
  end

  defp note(label, fun) do
    result =
      try do
        fun.()
      catch
        :error, reason -> {:raised, reason}
      end

    Process.put(:results, [{label, result} | Process.get(:results)])
    result
  end

  defp call(module \\ :cl, function, arguments) do
    note({module, function, Enum.map(arguments, &brief/1)}, fn ->
      apply(module, function, arguments)
    end)
  end

  defp brief(term), do: if(is_binary(term) and byte_size(term) > 64, do: :data, else: term)

  defp made(function, arguments) do
    {:ok, handle} = call(function, arguments)
    handle
  end

  defp waited(function, arguments) do
    with {:ok, event} <- call(function, arguments) do
      call(:wait, [event])
      call(:get_event_info, [event, :command_type])
    end
  end

  # Reference counts depend on when things are collected, so only their type is compared.
  defp every_key(topic, arguments, more \\ []) do
    get = :"get_#{topic}_info"
    keys = note({topic, :keys}, fn -> apply(:cl, :"#{topic}_info", []) -- newer_keys() end)

    for key <- keys ++ more ++ [:no_such_key] do
      note({topic, key}, fn ->
        with {:ok, value} <- apply(:cl, get, arguments ++ [key]), do: steady(key, value)
      end)
    end

    note({topic, :all}, fn ->
      for {key, value} <- elem(apply(:cl, get, arguments), 1),
          key not in newer_keys(),
          do: {key, steady(key, value)}
    end)
  end

  defp newer_keys, do: [:max_read_write_image_args, :il_version]

  defp steady(key, count) when key in [:reference_count, :global_mem_size], do: is_integer(count)

  # erlang-cl leaves the upper half of these uninitialised.
  defp steady(key, n) when key in [:partition_max_sub_devices, :image_pitch_alignment],
    do: rem(n, 2 ** 32)

  defp steady(:binaries, binaries), do: Enum.map(binaries, &is_binary/1)
  defp steady(:binary_sizes, sizes), do: Enum.map(sizes, &(&1 > 0))
  defp steady(_, value), do: value

  defp anonymous({tag, id, resource} = handle, seen)
       when is_integer(id) and is_reference(resource) do
    seen = Map.put_new(seen, handle, Enum.count(seen, &(elem(elem(&1, 0), 0) == tag)))
    {{tag, if(tag == :event_t, do: :any, else: seen[handle])}, seen}
  end

  defp anonymous(tuple, seen) when is_tuple(tuple) do
    {list, seen} = anonymous(Tuple.to_list(tuple), seen)
    {List.to_tuple(list), seen}
  end

  defp anonymous(list, seen) when is_list(list), do: Enum.map_reduce(list, seen, &anonymous/2)
  defp anonymous(ref, seen) when is_reference(ref), do: {:ref, seen}
  defp anonymous(other, seen), do: {other, seen}

  defp devices(%{setup: setup, device: device, context: context, queue: queue}) do
    for function <- [:start, :noop, :get_device_ids, :unload_compiler], do: call(function, [])
    [platform] = made(:get_platform_ids, [])
    note(:versions, fn -> Enum.take(:cl.versions(), -3) end)
    note(:setup, fn -> setup end)

    for type <- [:cpu, :gpu, :all, :default, [:gpu, :cpu], :toaster],
        do: call(:get_device_ids, [platform, type])

    for type <- [:cpu, :gpu], do: call(:create_context_from_type, [type])

    for function <- [:device_info_10, :device_info_11, :device_info_12],
        do: call(function, [[:tail]])

    for module <- [:cl10, :cl11, :cl12], do: call(module, :get_device_info, [device, :name])

    every_key(:platform, [platform])
    every_key(:device, [device], [:half_fp_config, :image_pitch_alignment, :warp_size_nv])
    every_key(:context, [context])
    every_key(:queue, [queue])

    for partition <- [
          {:equally, 1},
          {:by_counts, [1, 1]},
          {:by_affinity_domain, :numa},
          {:equally, 0},
          :halves
        ] do
      with {:ok, [part | _]} <- call(:create_sub_devices, [device, partition]) do
        for key <- [:parent_device, :partition_type, :max_compute_units],
            do: call(:get_device_info, [part, key])
      end
    end

    call(:create_queue, [context, device, :profiling_enable])
    call(:create_queue, [context, device, [:fast]])
    call(:create_context, [[queue]])
    call(:set_queue_property, [queue, [:profiling_enable], true])
    call(:unload_platform_compiler, [platform])
    call(:clu, :setup, [:gpu])

    for name <- [~c"cl_khr_fp64", :cl_khr_fp64, ~c"cl_khr_fp"],
        do: call(:clu, :devices_has_extension, [setup, name])
  end

  defp buffers(%{context: context, queue: queue}) do
    data = Support.Case.pattern(512)
    empty = made(:create_buffer, [context, :read_write, 1000])
    full = made(:create_buffer, [context, [], 4, [data]])
    part = made(:create_sub_buffer, [full, [:read_only], :region, [128, 128]])
    for buffer <- [empty, full, part], do: every_key(:mem_object, [buffer])

    for arguments <- [
          [[], 0],
          [[], -1],
          [[:bogus], 4],
          [[:read_only, :write_only], 4],
          [[:use_host_ptr], 4, "abcd"],
          [[], 4, :data]
        ] do
      call(:create_buffer, [context | arguments])
    end

    for region <- [[1, 4], [384, 256], [0]],
        do: call(:create_sub_buffer, [full, [], :region, region])

    waited(:enqueue_fill_buffer, [queue, empty, "ab", 0, 1000, []])
    waited(:enqueue_write_buffer, [queue, empty, 2, 3, "xyz cut off", []])
    call(:nowait_enqueue_write_buffer, [queue, empty, 8, 1, "!", []])
    waited(:enqueue_copy_buffer, [queue, part, empty, 1, 10, 4, []])

    waited(:enqueue_write_buffer_rect, [
      queue,
      empty,
      [16, 0, 0],
      [0, 0, 0],
      [2, 2, 1],
      4,
      0,
      0,
      0,
      "1234",
      []
    ])

    # Waiting for this event crashes erlang-cl.
    call(:enqueue_copy_buffer_rect, [queue, full, empty, [0, 1], [24], [2, 2], 8, 0, 4, 0, []])
    waited(:enqueue_migrate_mem_objects, [queue, [empty], [], []])
    waited(:enqueue_read_buffer, [queue, empty, 0, 32, []])

    waited(:enqueue_read_buffer_rect, [
      queue,
      full,
      [1, 1, 0],
      [0, 0, 0],
      [3, 2, 1],
      8,
      0,
      0,
      0,
      []
    ])

    call(:enqueue_read_buffer, [queue, empty, 999, 2, []])
    call(:enqueue_read_buffer, [queue, context, 0, 2, []])
    call(:enqueue_read_buffer, [queue, empty, 0, 2, [:event]])
    call(:enqueue_write_buffer, [queue, empty, 0, 8, "short", []])
    call(:enqueue_fill_buffer, [queue, empty, "abc", 0, 6, []])
    call(:enqueue_copy_buffer, [queue, empty, empty, 0, 1, 4, []])

    for function <- [:release_mem_object, :release_mem_object, :retain_mem_object],
        do: call(function, [part])

    waited(:enqueue_read_buffer, [queue, part, 0, 4, []])
  end

  defp images(%{context: context, queue: queue}) do
    {format, data} = {{:rgba, :unsigned_int8}, Support.Case.pattern(64)}
    call(:get_supported_image_formats, [context, [:read_write], :image2d])
    flat = made(:create_image2d, [context, [:read_only], format, 4, 4, 0, data])

    deep =
      made(:create_image3d, [
        context,
        [],
        {:cl_image_format, :rgba, :unsigned_int8},
        2,
        2,
        4,
        0,
        0,
        data
      ])

    description = {:cl_image_desc, :image2d, 4, 4, 1, 1, 0, 0, 0, 0, :undefined}
    blank = made(:create_image, [context, [:read_write], format, description, ""])

    for image <- [flat, deep, blank],
        topic <- [:image, :mem_object],
        do: every_key(topic, [image])

    every_key(:sampler, [made(:create_sampler, [context, true, :repeat, :linear])])
    call(:create_sampler, [context, true, :sideways, :linear])
    call(:create_image2d, [context, [], {:rgba, :bytes}, 4, 4, 0, ""])

    buffer = made(:create_buffer, [context, [], 64, data])

    waited(:enqueue_fill_image, [
      queue,
      blank,
      Support.Case.ints([1, 2, 3, 4]),
      [0, 0, 0],
      [4, 4, 1],
      []
    ])

    waited(:enqueue_write_image, [queue, blank, [1, 1], [2, 1], 0, 0, "abcdefgh", []])
    call(:nowait_enqueue_write_image, [queue, blank, [], [1], 0, 0, "wxyz", []])
    waited(:enqueue_copy_buffer_to_image, [queue, buffer, blank, 4, [0, 3], [2, 1], []])
    waited(:enqueue_read_image, [queue, blank, [0, 0], [4, 4], 0, 0, []])
    waited(:enqueue_read_image, [queue, deep, [1, 1, 1], [1, 1, 2], 0, 0, []])
    waited(:enqueue_copy_image_to_buffer, [queue, flat, buffer, [1, 2], [2, 2], 0, []])
    waited(:enqueue_read_buffer, [queue, buffer, 0, 20, []])
    call(:enqueue_read_image, [queue, flat, [3, 3], [2, 2], 0, 0, []])
  end

  defp programs(%{setup: setup, context: context, device: device}) do
    program = made(:create_program_with_source, [context, [@source]])
    call(:get_program_build_info, [program, device, :status])
    call(:create_kernel, [program, ~c"add"])
    ref = made(:async_build_program, [program, [device], ~c"-DX=1"])
    note(:async_build, fn -> receive do: ({:cl_async, ^ref, _} = message -> message) end)
    every_key(:program, [program])
    every_key(:program_build, [program, device], [:binary_type])

    {:ok, {devices, binaries}} = :clu.get_program_binaries(program)
    note(:build_binary, fn -> :clu.build_binary(setup, {devices, binaries}) end)
    call(:clu, :build_source_file, [setup, ~c"missing.cl"])
    call(:clu, :compile_file, [~c"missing.cl"])

    note(:failed_build, fn ->
      {:error, {statuses, [log]}} = :clu.build_source(setup, "kernel void k() { oops; }")
      {statuses, to_string(log) =~ "oops"}
    end)

    header = made(:create_program_with_source, [context, "#define N 3"])

    unit =
      made(:create_program_with_source, [
        context,
        ~s|#include "n.h"\nkernel void k(global int *x) { *x = N; }|
      ])

    call(:compile_program, [unit, [device], ~c"", [header], [~c"n.h"]])
    call(:get_program_build_info, [unit, device, :binary_type])
    linked = made(:link_program, [context, [device], ~c"", [unit]])
    call(:get_program_build_info, [linked, device, :binary_type])
    {ref, _} = made(:async_link_program, [context, [device], ~c"", [unit]])
    note(:async_link, fn -> receive do: ({:cl_async, ^ref, _} = message -> message) end)
    call(:create_program_with_builtin_kernels, [context, [device], ~c"pocl.add.i8"])
    call(:create_program_with_builtin_kernels, [context, [device], ~c"nope"])
  end

  defp kernels(%{setup: setup, context: context, device: device, queue: queue}) do
    {:ok, program} = call(:clu, :build_source, [setup, @source, ~c"-cl-kernel-arg-info"])

    for kernel <- made(:create_kernels_in_program, [program]),
        do: call(:get_kernel_info, [kernel, :function_name])

    [add, mixed, scalars] =
      for name <- [~c"add", ~c"mixed", ~c"scalars"], do: made(:create_kernel, [program, name])

    call(:create_kernel, [program, ~c"absent"])
    every_key(:kernel, [add])

    every_key(:kernel_workgroup, [add, device], [
      :preferred_work_group_size_multiple,
      :private_mem_size,
      :global_work_size
    ])

    every_key(:kernel_arg, [mixed, 0])
    call(:get_kernel_arg_info, [mixed])
    call(:get_kernel_arg_info, [mixed, 9, :name])

    x = made(:create_buffer, [context, [], 56, <<0::56*8>>])
    call(:enqueue_task, [queue, add, []])

    for {index, value} <- [
          {2, 1},
          {0, 1},
          {1, x},
          {1, {:short, 1}},
          {1, "ab"},
          {1, :one},
          {1, {:quad, 1}},
          {1, {:int2, {1}}},
          {-1, 1}
        ] do
      call(:set_kernel_arg, [add, index, value])
    end

    call(:set_kernel_arg_size, [mixed, 2, 64])
    call(:clu, :apply_kernel_args, [add, [x]])
    call(:clu, :apply_kernel_args, [add, [x, :one]])
    call(:clu, :apply_kernel_args, [add, [x, {:uint, 4_294_967_295}]])
    waited(:enqueue_nd_range_kernel, [queue, add, [4], [], []])
    call(:set_kernel_arg, [add, 1, [<<5>>, 0, <<0, 0>>]])
    waited(:enqueue_task, [queue, add, []])
    call(:nowait_enqueue_task, [queue, add, []])
    call(:nowait_enqueue_nd_range_kernel, [queue, add, [2], [2], []])
    call(:enqueue_nd_range_kernel, [queue, add, [1], [1], [], false])

    for {global, local} <- [{[4], [3]}, {[4], [1, 1]}, {[], []}, {[4], [8192]}],
        do: call(:enqueue_nd_range_kernel, [queue, add, global, local, []])

    waited(:enqueue_read_buffer, [queue, x, 0, 20, []])

    small = [char: -1, uchar: 255, short: -2, ushort: 3]
    wide = [long: -6, ulong: 7]
    vectors = [{:float4, {1.0, 2.0, 3.0, 4.0}}, {:int2, {8, 9}}, Support.Case.floats(1..16)]

    call(:clu, :apply_kernel_args, [
      scalars,
      [x | small] ++ [-4, 5] ++ wide ++ [0.5, {:double, 0.25} | vectors]
    ])

    waited(:enqueue_task, [queue, scalars, []])
    waited(:enqueue_read_buffer, [queue, x, 0, 56, []])
  end

  defp events(%{setup: setup, context: context, queue: queue}) do
    buffer = made(:create_buffer, [context, [], 4, "abcd"])
    read = made(:enqueue_read_buffer, [queue, buffer, 0, 4, []])
    marker = made(:enqueue_marker, [queue])
    call(:wait_for_events, [[read, marker]])
    every_key(:event, [marker])

    for event <- [made(:enqueue_read_buffer, [queue, buffer, 0, 2, []]), marker] do
      ref = made(:async_wait_for_event, [event])
      note(:async_wait, fn -> receive do: ({:cl_event, ^ref, _} = message -> message) end)
    end

    for function <- [:async_flush, :async_finish] do
      ref = made(function, [queue])
      note(function, fn -> receive do: ({:cl_async, ^ref, _} = message -> message) end)
    end

    for function <- [:enqueue_marker_with_wait_list, :enqueue_barrier_with_wait_list],
        do: waited(function, [queue, [marker]])

    for function <- [:enqueue_barrier, :flush, :finish, :release_queue, :retain_queue],
        do: call(function, [queue])

    call(:wait_for_event, [marker])
    call(:wait, [queue])
    call(:release_event, [:not_an_event])
    call(:clu, :wait_complete, [marker])
    call(:clu, :teardown, [setup])
    call(:stop, [])
    note(:mailbox, fn -> Process.info(self(), :messages) end)
  end
end
