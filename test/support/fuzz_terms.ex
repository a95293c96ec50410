defmodule Support.FuzzTerms do
  @moduledoc "Terms that suit a function's spec, and junk that does not."

  import Support.Case, only: [pattern: 1]

  alias OpenCL.{Array, Buffer, Device, Flow, Image, Mapping, Program, Queue, Sampler}

  @option_keys ~w(offset size origin region row_pitch slice_pitch host_origin host_row_pitch host_slice_pitch
                  from_offset to_offset from_origin to_origin from_row_pitch to_row_pitch to_slice_pitch
                  queue wait_for timeout data buffer type access host_access pinned svm live to device
                  global_size groups group_size out_of_order profiling max_bytes pool_cap memory_limit options
                  cache headers constants normalized addressing filter owner)a

  @source "kernel void k(global int *x, int n, local int *l, float2 v) {}"

  @array_option_keys ~w(shape type into axis axes seed range mean std_dev with preamble commutative exclusive
                        segments direction out_of_range operator group_size groups device queue length split halo
                        keep_axes ddof order strides dilations input_dilations padding contract batch lower
                        transpose left_side side weights value format)a

  def world do
    device = Device.default!()
    queue = Queue.new!(device)
    program = Program.build!(queue, @source)
    buffer = Buffer.new!(queue, 1024)
    kernel = Program.kernel!(program, :k)
    arguments = [buffer, 1, {:local, 4}, {1, 2}]
    :ok = :clu.apply_kernel_args(OpenCL.to_classic(kernel), arguments)

    %{
      platform: OpenCL.info!(device, :platform),
      device: device,
      context: queue.context,
      queue: queue,
      buffer: buffer,
      image: Image.new!(queue, {8, 8}, {:rgba, :unorm_int8}),
      sampler: Sampler.new!(queue),
      mapping: Mapping.new!(Buffer.new!(queue, 64)),
      program: program,
      kernel: kernel,
      event: Queue.marker!(queue),
      released: tap(Buffer.new!(queue, 4), &OpenCL.release!/1),
      arguments: arguments
    }
  end

  def array_world do
    queue = Queue.default(Device.default!())
    matrix = Array.iota({3, 3}, :s32)

    %{
      device: queue.device,
      queue: queue,
      event: Queue.marker!(queue),
      buffer: Buffer.new!(queue, 16),
      array: Array.iota(3, :s32),
      matrix: matrix,
      slice: Array.slice(matrix, [:all, 0]),
      empty: Array.zeros({0, 3}, :s32),
      scalar: Array.zeros({}, :s32),
      released: tap(Array.zeros(3, :s32), &OpenCL.release!/1)
    }
  end

  @flow_option_keys ~w(name read write read_write wait_for max_commands trace owner timeout on_timeout
                       concurrency retries x k)a

  @doc "For flows and for the worker that is registered under this module's name."
  def flow_world do
    queue = Queue.new!(Device.default!())
    flow = Flow.new!([queue, Queue.new!(queue)], trace: true, concurrency: 1)
    x = Array.zeros(3, :s32, queue: flow)

    %{
      device: queue.device,
      queue: queue,
      flow: flow,
      x: x,
      event: Queue.marker!(queue),
      recording: Flow.record!(flow, [x: x, k: 1], &Array.add(&1.x, &1.k))
    }
  end

  @doc "Arguments for `{module, type}` pairs, of which at most one is junk."
  def arguments(types, world) do
    wrong = :rand.uniform(length(types) + 1) - 1

    for {type, index} <- Enum.with_index(types),
        do: if(index == wrong, do: junk(world), else: suitable(type, world))
  end

  defp suitable({module, {:user_type, _, :t, []}}, world) when module in [:opencl_array, Array],
    do: named(:array, world)

  defp suitable({module, {:user_type, _, :t, []}}, _)
       when module in [:opencl_worker, OpenCL.Worker],
       do: __MODULE__

  defp suitable({_, {:type, _, :fun, [{:type, _, :product, parameters}, _]}}, _),
    do: Enum.at([fn -> [] end, & &1, &[&1, &2]], length(parameters))

  defp suitable({module, {:user_type, line, :t, []}}, world),
    do: suitable({module, {:remote_type, line, [{:atom, 0, module}, nil, []]}}, world)

  defp suitable({module, {:type, _, :union, types}}, world),
    do: suitable({module, Enum.random(types)}, world)

  defp suitable(
         {_, {:type, _, :list, [{:remote_type, _, [_, {:atom, _, :argument}, _]}]}},
         world
       ),
       do: kernel_arguments(world)

  defp suitable({_, {:type, _, :list, [{:user_type, _, :argument, _}]}}, world),
    do: kernel_arguments(world)

  defp suitable({module, {:type, _, :list, [type]}}, world),
    do: for(_ <- 1..Enum.random(0..2)//1, do: suitable({module, type}, world))

  defp suitable({_, {:type, _, :record, [{:atom, _, :cl}]}}, world),
    do: {:cl, world.platform.ref, [world.device.ref], world.context.ref}

  defp suitable({_, {:type, _, :record, _}}, _),
    do: List.to_tuple([:cl_image_desc, :image3d] ++ sizes(6) ++ [0, 0, :undefined])

  defp suitable({_, {:remote_type, _, [{:atom, _, module}, _, _]}}, _)
       when module in [:file, Path],
       do: Enum.random(["x.npy", ~c"x.npy", ".", "absent/x.npy"])

  defp suitable({_, {:remote_type, _, [_, {:atom, _, name}, _]}}, world)
       when name not in [:t, :like],
       do: named(name, world)

  defp suitable({_, {:remote_type, _, [{:atom, _, module}, _, _]}}, world),
    do: world[noun(module)] || named(:iodata, world)

  defp suitable({_, {kind, _, name, _}}, world) when kind in [:type, :user_type],
    do: named(name, world)

  defp suitable(_, world), do: junk(world)

  defp noun(module),
    do:
      "#{module}"
      |> String.split([".", "_"])
      |> List.last()
      |> String.downcase()
      |> String.to_atom()

  defp named(name, %{array: _} = world) when name in [:options, :keyword] do
    value = fn -> Enum.random([junk(world), junk(world), 0, -1, true, named(:array, world)]) end
    for key <- Enum.take_random(@array_option_keys, Enum.random([0, 1, 1])), do: {key, value.()}
  end

  defp named(name, %{flow: _} = world) when name in [:options, :keyword, :inputs] do
    value = fn -> Enum.random([junk(world), junk(world), 1, world.x, Flow.token()]) end
    for key <- Enum.take_random(@flow_option_keys, Enum.random([0, 1, 1])), do: {key, value.()}
  end

  defp named(:start, %{array: _} = world), do: Enum.random([0, 1, world.scalar])

  defp named(:padding, world),
    do: Enum.random([{1, 1}, {-1, 0, 2}, {junk(world), 0}, {0, 0, junk(world)}])

  defp named(:where, %{flow: flow} = world), do: Enum.random([flow, flow, world.queue])
  defp named(:start, world), do: Enum.random([world.queue, [world.queue, junk(world)]])
  defp named(:recording, world), do: world.recording
  defp named(:function, _), do: fn -> 1 end
  defp named(:pool, _), do: [__MODULE__]

  defp named(name, world) when name in [:array, :operand],
    do: world[Enum.random(~w(array array array matrix matrix slice empty scalar)a)]

  defp named(name, world) when name in [:inputs, :named],
    do: [x: named(:array, world)] ++ Enum.random([[], [], [k: junk(world)]])

  defp named(:range, _), do: Enum.random([3, {3}, {1, 3}, 0])
  defp named(:shape, _), do: Enum.random([3, {3, 3}, {0}, {}])
  defp named(:type, _), do: Enum.random([:s32, :s32, {:f, 32}])
  defp named(name, _) when name in [:value, :integer], do: Enum.random(-1..3)
  defp named(:nested, world), do: Enum.random([[1, 2], [[1], [junk(world)]]])
  defp named(:code, _), do: "1"
  defp named(:operator, world), do: Enum.random([:sum, :max, {"a + b", junk(world)}])
  defp named(:cut, world), do: Enum.random([:all, 0, 1..2, {junk(world), 1, junk(world)}])

  defp named(name, world) when name in [:options, :keyword] do
    options =
      for key <- Enum.take_random(@option_keys, Enum.random([0, 0, 1, 1, 2])),
          do: {key, junk(world)}

    Enum.random([options, options, [global_size: Enum.random(1..4)] ++ options])
  end

  defp named(:cl_mem, world), do: Enum.random([world.buffer, world.buffer, world.image]).ref
  defp named(:cl_platform_id, world), do: world.platform.ref
  defp named(:cl_device_id, world), do: world.device.ref

  defp named(:cl_program, world),
    do: elem(:cl.create_program_with_source(world.context.ref, @source), 1)

  defp named(name, world) when name in [:where, :context], do: world.queue
  defp named(:memory, world), do: Enum.random([world.buffer, world.image])
  defp named(:handle, world), do: world |> Map.delete(:arguments) |> Map.values() |> Enum.random()
  defp named(:sizes, _), do: sizes(Enum.random(1..3))
  defp named(:flags, _), do: Enum.random([[], [], :read_only, [:read, :write], :all])
  defp named(:boolean, _), do: Enum.random([true, false])
  defp named(:timeout, _), do: Enum.random([0, 1, :infinity])
  defp named(:format, _), do: {:rgba, :unorm_int8}

  defp named(:tuple, _),
    do: Enum.random([{:rgba, :unorm_int8}, {:equally, 1}, List.to_tuple(sizes(2)), {1, 2, 3, 4}])

  defp named(:atom, _),
    do:
      Enum.random(~w(name size context devices format status log k region image2d clamp linear)a)

  defp named(name, _) when name in [:size, :pos_integer, :non_neg_integer], do: hd(sizes(1))

  defp named(name, _) when name in [:iodata, :binary, :chardata],
    do: Enum.random(["", "k", "ab", pattern(16), pattern(256), @source])

  defp named(name, world) do
    if match?("cl_" <> _, "#{name}"), do: world[noun(name)].ref, else: junk(world)
  end

  defp kernel_arguments(world),
    do: List.replace_at(world.arguments, Enum.random(0..5), junk(world))

  defp sizes(count), do: for(_ <- 1..count, do: Enum.random([0, 0, 0, 1, 1, 2, 4, 8, 16, 128]))

  # No size here is both huge and valid, since an empty kernel would then run for minutes.
  defp junk(world) do
    number = fn ->
      Enum.random([
        -1,
        0,
        1,
        3,
        8,
        9,
        255,
        1024,
        1025,
        2 ** 41,
        2 ** 62,
        2 ** 63,
        2 ** 64 - 1,
        2 ** 64,
        -(2 ** 70)
      ])
    end

    handle = fn -> named(:handle, world) end

    Enum.random([
      number,
      number,
      number,
      handle,
      fn -> handle.().ref end,
      fn ->
        Map.put(
          handle.(),
          Enum.random(~w(ref type shape queue id base places inputs)a),
          junk(world)
        )
      end,
      fn -> [handle.()] end,
      fn -> %{handle.() | ref: handle.().ref} end,
      fn -> put_elem(handle.().ref, 2, Enum.random([make_ref(), elem(handle.().ref, 2), 1])) end,
      fn -> %{handle.() | ref: {:slice, handle.().ref, number.(), [number.()]}} end,
      fn -> {number.(), number.()} end,
      fn -> [number.(), number.(), number.()] end,
      fn ->
        {Enum.random([:local, :int, :float2, :half, :equally, :by_counts, {:f, 32}]), junk(world)}
      end,
      fn -> [junk(world) | junk(world)] end,
      fn ->
        Enum.random([
          nil,
          true,
          :undefined,
          :all,
          :none,
          :infinity,
          :fine,
          :"ünï→",
          1.5,
          1.0e308,
          self(),
          make_ref(),
          & &1
        ])
      end,
      fn ->
        Enum.random([
          "",
          <<0>>,
          <<255, 254>>,
          <<1::3>>,
          pattern(70_000),
          ~c"a\0b",
          [0x110000],
          [[], [[]]],
          %{},
          %{ref: 1},
          {}
        ])
      end,
      fn ->
        Enum.random([
          List.duplicate(1, 2000),
          List.duplicate(world.event, 300),
          Tuple.duplicate(1, 17)
        ])
      end
    ]).()
  end
end
