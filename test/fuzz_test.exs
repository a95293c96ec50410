defmodule FuzzTest do
  @moduledoc """
  Calls every public function with wrong and boundary terms, in a VM of its own.

  Each function starts from arguments that suit its spec, so that a wrong one gets past the others.
  `FUZZ_SEED` and `FUZZ_ROUNDS` make it search further.
  """
  use Support.Case

  @modern ~w(opencl opencl_platform opencl_device opencl_context opencl_queue opencl_buffer opencl_image
             opencl_sampler opencl_pipe opencl_mapping opencl_program opencl_kernel opencl_event)a
  @classic ~w(cl clu cl10 cl11 cl12)a
  @elixir [
    OpenCL,
    OpenCL.Platform,
    OpenCL.Kernel,
    Device,
    Context,
    Queue,
    Buffer,
    Image,
    Sampler,
    Pipe,
    Mapping,
    Program,
    Event
  ]

  # These print, take long on purpose, or change the node for the calls after them.
  @skipped ~w(module_info __info__ __struct__ print_devices measure_noops set_policy)

  @option_keys ~w(offset size origin region row_pitch slice_pitch host_origin host_row_pitch host_slice_pitch
                  from_offset to_offset from_origin to_origin from_row_pitch to_row_pitch to_slice_pitch
                  queue wait_for timeout data buffer type access host_access pinned svm live to device
                  global_size groups group_size out_of_order profiling max_bytes pool_cap memory_limit options
                  cache headers constants normalized addressing filter owner)a

  @source "kernel void k(global int *x, int n, local int *l, float2 v) {}"

  test "no term crashes, hangs or leaks, and every failure has the documented form" do
    seed = String.to_integer(System.get_env("FUZZ_SEED", "1"))
    rounds = String.to_integer(System.get_env("FUZZ_ROUNDS", "25"))

    Layer.run(fn ->
      Queue.default(Device.default!())
      objects = Layer.live()

      tallies =
        for module <- @modern ++ @classic ++ @elixir do
          in_process(fn ->
            :rand.seed(:exsss, {seed, :erlang.phash2(module), 0})
            rounds = if module in [:cl, :clu | @modern], do: rounds, else: div(rounds, 8)

            for {function, types} <- functions(module), world = world(), _ <- 1..rounds do
              attempt(module, function, arguments(types, world))
            end
          end)
        end

      %{accepted: accepted, refused: refused} = Enum.frequencies(List.flatten(tallies))
      assert accepted > 1000 and refused > 1000

      x = Buffer.from_binary!(Device.default!(), ints([1]))
      assert read_ints(x) == [1]
      OpenCL.release!(x)

      eventually(fn ->
        Context.trim!(Device.default!())
        assert Layer.live() == objects
      end)
    end)
  end

  defp functions(module) do
    {:ok, specs} = Code.Typespec.fetch_specs(module)
    specs = Map.new(specs)

    for {function, arity} <- module.module_info(:exports),
        String.trim_trailing("#{function}", "!") not in @skipped do
      # An Elixir function with defaults has a spec only for its longest form.
      [{:type, _, :fun, [{:type, _, :product, types}, _]} | _] =
        Enum.find_value(arity..(arity + 1), &specs[{function, &1}])

      {function, Enum.map(Enum.take(types, arity), &{module, &1})}
    end
  end

  defp attempt(module, function, arguments) do
    call = fn -> Exception.format_mfa(module, function, arguments) end

    try do
      apply(module, function, arguments)
    catch
      :error, reason ->
        assert may_raise?(module, reason),
               "#{call.()} raised #{Exception.format(:error, reason, __STACKTRACE__)}"

        :refused
    else
      {:error, error} ->
        assert is_error?(module, error), "#{call.()} gave #{inspect(error)}"
        :refused

      _ ->
        :accepted
    end
  end

  defp may_raise?(:clu, _), do: true

  defp may_raise?(module, reason) when module in @classic,
    do: reason in [:badarg, :function_clause, :deprecated]

  defp may_raise?(module, {:opencl, error}) when module in @modern, do: is_error?(module, error)
  defp may_raise?(module, reason), do: module in @elixir and is_error?(module, reason)

  defp is_error?(:clu, _), do: true

  defp is_error?(module, reason) when module in @classic,
    do: is_atom(reason) and reason != :internal_error

  defp is_error?(module, error) do
    match?(%{reason: reason, message: <<_, _::binary>>} when reason != :internal_error, error) and
      is_struct(error, Error) == module in @elixir
  end

  defp world do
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

  defp arguments(types, world) do
    wrong = :rand.uniform(length(types) + 1) - 1

    for {type, index} <- Enum.with_index(types),
        do: if(index == wrong, do: junk(world), else: suitable(type, world))
  end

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
      fn -> [handle.()] end,
      fn -> %{handle.() | ref: handle.().ref} end,
      fn -> put_elem(handle.().ref, 2, Enum.random([make_ref(), elem(handle.().ref, 2), 1])) end,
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
