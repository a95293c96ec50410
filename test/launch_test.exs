defmodule LaunchTest do
  use Support.Case

  @moduletag :oclgrind

  # The bytes that a kernel receives for a parameter of this type, or the launch's error.
  defp receiver(queue, type, size, prelude \\ "") do
    store =
      kernel(
        queue,
        "#{prelude}\nkernel void store(global #{type} *out, #{type} value) { *out = value; }"
      )

    fn value ->
      out = Buffer.new!(queue, size)

      with {:ok, _} <- OpenCL.launch(queue, store, [out, value], global_size: 1),
           do: Buffer.read!(out)
    end
  end

  test "integers of every width arrive at both ends of their range, and not beyond", %{
    queue: queue
  } do
    types =
      for {name, bits} <- [char: 8, short: 16, int: 32, long: 64],
          sign <- ["", "u"],
          do: {sign, name, bits}

    parameters =
      Enum.map_join(types, fn {sign, name, _} -> ", #{sign}#{name} #{sign}#{name}_value" end)

    body = Enum.map_join(types, fn {sign, name, _} -> "*out++ = #{sign}#{name}_value;" end)
    store = kernel(queue, "kernel void store(global long *out#{parameters}) { #{body} }")
    out = Buffer.new!(queue, 64)
    launch = &OpenCL.launch(queue, store, [out | &1], global_size: 1)
    least = for {sign, _, bits} <- types, do: if(sign == "u", do: 0, else: -(2 ** (bits - 1)))
    most = for {sign, _, bits} <- types, do: 2 ** if(sign == "u", do: bits, else: bits - 1) - 1

    for {values, step} <- [{least, -1}, {most, 1}] do
      assert {:ok, _} = launch.(values)
      assert Buffer.read!(out) == for(n <- values, into: <<>>, do: <<n::64-native>>)

      for {{sign, name, _}, index} <- Enum.with_index(types) do
        assert_error(
          launch.(List.update_at(values, index, &(&1 + step))),
          :invalid_argument,
          "#{sign}#{name}_value"
        )
      end
    end
  end

  test "floats take integers, infinities and NaN, and refuse what would overflow", %{queue: queue} do
    float = receiver(queue, "float", 4)

    for given <- [2, 2.0, {:float, 2}, {:f32, 2.0}, {{:f, 32}, 2}, floats([2])],
        do: assert(float.(given) == floats([2]))

    assert Enum.map([:infinity, :neg_infinity, :nan], float) ==
             Enum.map([0x7F800000, 0xFF800000, 0x7FC00000], &ints([&1]))

    assert_error(float.(1.0e39), :invalid_argument, ["float value", "too large"])
    assert_error(float.({:double, 1.0}), :invalid_argument, ["type float", "type double"])
  end

  @tag needs: :f64
  test "doubles keep their precision", %{queue: queue} do
    assert receiver(queue, "double", 8).(0.1) == <<0.1::float-64-native>>
  end

  @tag needs: :f16, oclgrind: false
  test "halves", %{queue: queue} do
    half = receiver(queue, "half", 2, "#pragma OPENCL EXTENSION cl_khr_fp16 : enable")
    assert half.(-1.5) == <<0xBE00::16-native>>
    assert_error(half.(70_000), :invalid_argument, "too large for half")
  end

  test "vectors, with 3-vectors too", %{queue: queue} do
    int3 = receiver(queue, "int3", 16)

    for given <- [{1, -2, 3}, {:int3, {1, -2, 3}}],
        do: assert(binary_part(int3.(given), 0, 12) == ints([1, -2, 3]))

    assert_error(int3.({1, 2}), :invalid_argument, "3 numbers")
    assert_error(int3.(1), :invalid_argument, "3 numbers")
    assert receiver(queue, "float16", 64).(List.to_tuple(Enum.to_list(1..16))) == floats(1..16)
  end

  test "a typedef is checked as what it stands for, and a struct by its size", %{queue: queue} do
    assert receiver(queue, "u8", 4, "typedef float u8;").(300) == floats([300])

    point = receiver(queue, "struct point", 12, "struct point { float x, y; int id; };")
    assert point.([floats([1, 2]), ints([3])]) == floats([1, 2]) <> ints([3])
    assert_error(point.(floats([1, 2])), :invalid_argument, ["12 bytes", "8 bytes"])
  end

  test "however the typedef is spelled, and whatever macros are defined", %{queue: queue} do
    for {preamble, value, bytes} <- [
          {"typedef signed char t;", -3, <<-3>>},
          {"typedef char unsigned t;", 200, <<200>>},
          {"typedef short int signed a; typedef a t;", -2, <<-2::16-native>>},
          {"typedef long unsigned t;", 2 ** 63, <<2 ** 63::64-native>>},
          {"typedef enum { LOW = -1, HIGH } t;", -1, ints([-1])},
          {"#define uint int\ntypedef uint t;", -2, ints([-2])},
          {"typedef float t;\n#define float4 float\n#define float2 int", 2, floats([2])},
          {"typedef int t;\n#define float int\n#define enum\n#define sampler_t int", 2, ints([2])}
        ],
        do: assert(receiver(queue, "t", byte_size(bytes), preamble <> "\n").(value) == bytes)

    source = "typedef float t; kernel void k(global float *out, t v) { *out = v; }\n#define t int"
    out = Buffer.new!(queue, 4)

    OpenCL.launch!(queue, kernel(queue, source), [out, 2], global_size: 1)

    assert read_floats(out) == [2.0]
  end

  test "local memory, constant memory and null", %{queue: queue} do
    reverse =
      kernel(queue, """
      kernel void reverse(global int *x, local int *tile, constant int *add) {
        size_t i = get_local_id(0);
        tile[i] = x[get_global_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        x[get_global_id(0)] = tile[get_local_size(0) - 1 - i] + (add ? *add : 0);
      }
      """)

    x = Buffer.from_binary!(queue, ints(1..8))
    launch = &OpenCL.launch(queue, reverse, [x | &1], groups: 2, group_size: 4)
    assert {:ok, _} = launch.([{:local, 16}, nil])
    assert read_ints(x) == [4, 3, 2, 1, 8, 7, 6, 5]
    assert {:ok, _} = launch.([{:local, 16}, Buffer.from_binary!(queue, ints([10]))])
    assert read_ints(x) == Enum.to_list(11..18)

    assert_error(launch.([{:local, 2 ** 30}, nil]), :invalid_argument, [
      "local memory",
      queue.device.name
    ])

    assert_error(launch.([{:local, 0}, nil]), :invalid_argument, "tile")
    assert_error(launch.([x, nil]), :invalid_argument, ["tile", "{:local, bytes}", "a buffer"])
  end

  test "a wrong argument names the parameter and both types", %{queue: queue} do
    {add, x} = {kernel(queue, add_source()), Buffer.new!(queue, 4)}
    foreign = Buffer.new!(Queue.new!(Context.new!(queue.device)), 4)

    for {arguments, words} <- [
          {[7, 1], ["argument 0 (int* x) of kernel add", "a buffer", "integer 7"]},
          {[<<1::64>>, 1], ["int* x", "a buffer", "binary of 8 bytes"]},
          {[{:ulong, 1}, 1], ["int* x", "a buffer", "ulong"]},
          {[x, x], ["int k", "type int", "a buffer"]},
          {[x, 1.5], ["int k", "float 1.5"]},
          {[x, {:uint, 2 ** 40}], ["int k", "range of uint"]},
          {[x, {:uint, 2 ** 31}], ["int k", "range of int"]},
          {[x, 2 ** 100], ["int k", "more than 64 bits"]},
          {[x, :one], ["int k", "one"]},
          {[queue, 1], ["int* x", "a queue"]},
          {[foreign, 1], ["int* x", "another context"]},
          {[x], ["add(x, k)", "2 arguments, got 1"]}
        ] do
      assert_error(OpenCL.launch(queue, add, arguments, global_size: 1), :invalid_argument, words)
    end

    assert_error(
      OpenCL.launch(foreign.queue, add, [x, 1], global_size: 1),
      :invalid_argument,
      "another context"
    )

    assert read_ints(x) == [0]
  end

  test "sizes, groups and offsets in three dimensions", %{queue: queue} do
    shape =
      kernel(queue, """
      kernel void shape(global int *out) {
        #define EACH(f) (int3)(f(0), f(1), f(2))
        if (any(EACH(get_global_id) != EACH(get_global_offset))) return;
        vstore3(EACH(get_global_size), 0, out);
        vstore3(EACH(get_local_size), 1, out);
        vstore3(EACH(get_global_id), 2, out);
      }
      """)

    out = Buffer.new!(queue, 36)
    launch = &OpenCL.launch(queue, shape, [out], &1)
    assert {:ok, _} = launch.(groups: {3, 2, 1}, group_size: {2, 1, 4}, offset: {7, 8, 9})
    assert read_ints(out) == [6, 2, 4, 2, 1, 4, 7, 8, 9]
    assert {:ok, _} = launch.(global_size: [6, 2], group_size: [2, 1])
    assert {:ok, nothing} = launch.(global_size: 0)
    assert {Event.await(nothing), read_ints(out)} == {:ok, [6, 2, 1, 2, 1, 1, 0, 0, 0]}

    for {options, words} <- [
          {[], "either :global_size or :groups"},
          {[global_size: 4, groups: 2], "either :global_size or :groups"},
          {[groups: 2], "group_size"},
          {[global_size: {1, 1, 1, 1}], "global_size"},
          {[global_size: {4, 4}, group_size: 2], "dimensions"},
          {[global_size: 4, group_size: 0], "zero"},
          {[global_size: {2 ** 40, 2 ** 40}], "too large"},
          {[global_size: 2, offset: 2 ** 64 - 1], "offset"},
          {[global: 4], "global_size"}
        ] do
      assert_error(launch.(options), :invalid_argument, words)
    end

    assert {:error, %Error{call: :clEnqueueNDRangeKernel, code: code}} =
             launch.(groups: 1, group_size: 2 ** 20)

    assert code in [-54, -55]
  end

  test "100 processes launch one kernel, each with its own arguments", %{queue: queue} do
    add = kernel(queue, add_source())

    results =
      concurrently(1..100, fn n ->
        x = Buffer.new!(queue, 4)
        for _ <- 1..10, do: OpenCL.launch!(queue, add, [x, n], global_size: 1)
        read_ints(x)
      end)

    assert results == for(n <- 1..100, do: [10 * n])
  end

  @tag needs: :pipes, oclgrind: false
  test "a pipe carries packets from one kernel to another", %{queue: queue} do
    source = """
    kernel void produce(write_only pipe int p) { for (int i = 1; i <= 4; i++) write_pipe(p, &i); }
    kernel void consume(read_only pipe int p, global int *out) { for (int i = 0; i < 4; i++) read_pipe(p, out + i); }
    """

    kernels = queue |> Program.build!(source, options: "-cl-std=CL2.0") |> Program.kernels!()
    {pipe, out} = {Pipe.new!(queue, 4, 16), Buffer.new!(queue, 16)}
    OpenCL.launch!(queue, kernels["produce"], [pipe], global_size: 1)
    OpenCL.launch!(queue, kernels["consume"], [pipe, out], global_size: 1)
    assert read_ints(out) == [1, 2, 3, 4]
    assert %{type: :pipe, packet_size: 4, max_packets: 16} = OpenCL.info!(pipe)

    assert_error(
      OpenCL.launch(queue, kernels["produce"], [out], global_size: 1),
      :invalid_argument,
      "a pipe"
    )
  end

  @tag oclgrind: false
  test "launches of one kernel overlap on many queues, each larger than any before" do
    # In a VM of its own, since older versions of PoCL abort on this.
    VM.run(fn ->
      context = Context.new!(Device.default!())
      count = kernel(context, "kernel void count(global int *x) { x[get_global_id(0)]++; }")
      latest = :atomics.new(1, [])

      concurrently(1..8, fn _ ->
        queue = Queue.new!(context)
        x = Buffer.new!(queue, 4 * 8 * 500)

        sizes =
          for n <- 1..500 do
            size = :atomics.add_get(latest, 1, 1)
            OpenCL.launch!(queue, count, [x], global_size: size, group_size: 1)
            if rem(n, 4) == 0, do: Queue.finish!(queue)
            size
          end

        assert read_ints(x) == for(i <- 1..(8 * 500), do: Enum.count(sizes, &(&1 >= i)))
      end)
    end)
  end

  @tag needs: :pocl, oclgrind: false
  test "a feature that the device lacks is named, with the device", %{queue: queue} do
    assert_error(Pipe.new(queue, 4, 16), :unsupported, ["pipes", queue.device.name])
  end
end
