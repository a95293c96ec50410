defmodule FuzzTest do
  @moduledoc """
  Calls every public function with wrong and boundary terms, in a VM of its own.

  Each function starts from arguments that suit its spec, so that a wrong one gets past the others.
  `FUZZ_SEED` and `FUZZ_ROUNDS` make it search further.
  """
  use Support.Case

  alias Support.FuzzTerms

  @modern ~w(opencl opencl_platform opencl_device opencl_context opencl_queue opencl_buffer opencl_image
             opencl_sampler opencl_pipe opencl_mapping opencl_program opencl_kernel opencl_event)a
  @other ~w(opencl_array opencl_flow opencl_worker)a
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
  @skipped ~w(module_info __info__ __struct__ print_devices measure_noops set_policy start_link stop stream
              check tune __after_compile__ MACRO-__using__)

  test "no term crashes, hangs or leaks, and every failure has the documented form" do
    Layer.run(fn ->
      Queue.default(Device.default!())
      objects = Layer.live()
      keeps? = :opencl_info.has_quirk(Device.default!(), :frees_used_sub_devices)
      kept = if keeps?, do: [:device], else: []

      fuzz(
        @modern ++ @classic ++ @elixir,
        &(not parallel?(&1)),
        &FuzzTerms.world/0,
        1000
      )

      x = Buffer.from_binary!(Device.default!(), ints([1]))
      assert read_ints(x) == [1]
      OpenCL.release!(x)

      eventually(fn ->
        Context.trim!(Device.default!())
        assert Map.drop(Layer.live(), kept) == objects
      end)
    end)
  end

  # Most of its time goes to compiling, and the checks that it is after come before any driver.
  @tag needs: :quick_compiler, timeout: :infinity
  test "the same holds for arrays" do
    folder = scratch()

    Layer.run(fn ->
      # Any text may be taken for a file to save.
      File.cd!(folder)
      Application.put_env(:cl, :memory_limit, 64 * 1024 * 1024)
      fuzz([:opencl_array, OpenCL.Array], fn _ -> true end, &FuzzTerms.array_world/0, 300)
      fuzz([:opencl, OpenCL], &parallel?/1, &FuzzTerms.array_world/0, 10)

      eventually(fn ->
        Context.trim!(Device.default!())
        assert OpenCL.memory().allocated == 0
      end)
    end)
  end

  test "the same holds for flows and workers" do
    VM.run(fn ->
      OpenCL.Worker.start_link!(name: FuzzTerms)
      modules = [:opencl_flow, OpenCL.Flow, :opencl_worker, OpenCL.Worker]
      fuzz(modules, fn _ -> true end, &FuzzTerms.flow_world/0, 100)
      assert OpenCL.Worker.run(FuzzTerms, fn -> 1 end) == {:ok, 1}
    end)
  end

  defp parallel?(function), do: function in [:parallel_for, :parallel_reduce]

  # At least `least` calls must be accepted, and as many refused.
  defp fuzz(modules, wanted?, new_world, least) do
    seed = String.to_integer(System.get_env("FUZZ_SEED", "1"))
    rounds = String.to_integer(System.get_env("FUZZ_ROUNDS", "25"))

    tallies =
      for module <- modules do
        in_process(fn ->
          :rand.seed(:exsss, {seed, :erlang.phash2(module), 0})

          rounds =
            if module in ([:cl, :clu] ++ @modern ++ @other), do: rounds, else: div(rounds, 8)

          for {function, types} <- functions(module),
              wanted?.(function),
              world = new_world.(),
              _ <- 1..rounds do
            attempt(module, function, FuzzTerms.arguments(types, world))
          end
        end)
      end

    %{accepted: accepted, refused: refused} = Enum.frequencies(List.flatten(tallies))
    assert accepted > least
    assert refused > least
  end

  defp functions(module) do
    {:ok, specs} = Code.Typespec.fetch_specs(module)
    specs = Map.new(specs)

    for {function, arity} <- module.module_info(:exports),
        String.trim_trailing("#{function}", "!") not in @skipped do
      # An Elixir function with defaults has a spec only for its longest form. A function comes last in both.
      [{:type, _, :fun, [{:type, _, :product, types}, _]} | _] =
        Enum.find_value(arity..(arity + 2), &specs[{function, &1}])

      kept =
        if match?({:type, _, :fun, _}, List.last(types)),
          do: Enum.take(types, arity - 1) ++ [List.last(types)],
          else: Enum.take(types, arity)

      {function, Enum.map(kept, &{module, &1})}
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

  defp may_raise?(module, {:opencl, error}) when module in @modern or module in @other,
    do: is_error?(module, error)

  defp may_raise?(module, reason), do: elixir?(module) and is_error?(module, reason)

  defp is_error?(:clu, _), do: true

  defp is_error?(module, reason) when module in @classic,
    do: is_atom(reason) and reason != :internal_error

  defp is_error?(module, error) do
    match?(%{reason: reason, message: <<_, _::binary>>} when reason != :internal_error, error) and
      is_struct(error, Error) == elixir?(module)
  end

  defp elixir?(module), do: module in [OpenCL.Array, OpenCL.Flow, OpenCL.Worker | @elixir]
end
