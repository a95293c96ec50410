defmodule TuningTest do
  @moduledoc "The search for a GPU's tile and group sizes."
  use Support.ArrayCase

  defp tuned(knob, candidate), do: styled_queue(:groups, %{choices: %{knob => candidate}})

  defp whole(shape, queue), do: Array.uniform(shape, :s32, seed: 1, range: {-9, 9}, queue: queue)

  # The oracle is the CPU's kernel, whose sums of small integers are exact too.
  @tag needs: :quick_compiler, oclgrind: true, timeout: :infinity
  test "every candidate is right" do
    {side, depth} = if simulated?(), do: {127, 17}, else: {509, 70}
    floats = &Array.as_type(whole(&1, &2), :f32)

    for {knob, work} <- [
          matmul_tile: &Array.matmul(floats.({side, depth}, &1), floats.({depth, side + 1}, &1)),
          sort_keys: &Array.argsort(Array.as_type(whole(4500, &1), :s16)),
          fft_group: &Array.round(Array.real(Array.ifft(Array.fft(floats.({5, 96}, &1))))),
          loop_points: &Array.negate(whole(2500, &1))
        ],
        expected = list(work.(styled_queue(:runs))),
        candidate <- :opencl_tuning.candidates(knob) do
      queue = styled_queue(:groups, %{choices: %{knob => candidate}, units: 1})
      assert {candidate, list(work.(queue))} == {candidate, expected}
    end
  end

  @tag needs: :quick_compiler
  test "no tile changes the last digit of a product" do
    results =
      for tile <- :opencl_tuning.candidates(:matmul_tile) do
        x = Array.normal({512, 512}, :f32, seed: 1, queue: tuned(:matmul_tile, tile))
        Array.to_binary(Array.matmul(x, x))
      end

    assert [_] = Enum.uniq(results)
  end

  defp on_gpu(folder, env \\ [], fun) do
    options = [env: [{"OPENCL_CACHE_DIR", folder} | env], commands: ["device all gpu"]]
    Layer.run(options, fn -> fun.(Device.default!()) end)
  end

  defp files(folder), do: Path.wildcard(Path.join(folder, "tuning/*"))
  defp choice(knob), do: :opencl_tuning.choice(Queue.default(Device.default!()), knob, 0)

  @tag needs: :quick_compiler, timeout: :infinity
  test "a search is kept for later VMs, and a damaged file is ignored" do
    folder = scratch()
    report = on_gpu(folder, &OpenCL.tune!/1)
    assert Enum.sort(Map.keys(report)) == Enum.sort(:opencl_tuning.knobs())

    for {knob, %{choice: choice, time: time}} <- report do
      assert choice in :opencl_tuning.candidates(knob) and time > 0 and time <= 1
      [file] = Enum.filter(files(folder), &String.ends_with?(&1, ".#{knob}"))
      assert :file.consult(file) == {:ok, [choice]}
      File.write!(file, if(knob == :sort_keys, do: "4.\n", else: "{{1,"))
    end

    assert on_gpu(folder, fn _ -> {choice(:sort_keys), choice(:fft_group)} end) == {4, 256}
  end

  test "large work starts a search, which waits until the node is idle" do
    folder = scratch()

    on_gpu(folder, [{"OPENCL_TUNE", ""}], fn _ ->
      assert Array.at(Array.negate(Array.iota(100, :s32)), 99) == -99
      refute Process.whereis(:opencl_tuner_loop_points)
      x = Array.iota(2 ** 18, :s32)
      eventually(fn -> assert Process.whereis(:opencl_tuner_loop_points) end)

      for _ <- 1..30 do
        assert Array.at(Array.negate(x), 7) == -7
        Process.sleep(100)
      end

      assert Layer.count(:clCreateContext) == 1
      eventually(fn -> assert [_] = files(folder) end, 20_000)
    end)
  end

  test "the setting turns that off" do
    on_gpu(scratch(), fn _ ->
      assert Array.at(Array.iota(2 ** 18, :s32), 7) == 7
      refute Process.whereis(:opencl_tuner_loop_points)
    end)
  end

  @tag needs: :pocl_cpu
  test "the task says that a CPU has nothing to tune, and names a bad argument" do
    run = &Mix.Tasks.Opencl.Tune.run/1

    if Device.default!().type == :cpu,
      do: assert(ExUnit.CaptureIO.capture_io(fn -> run.([]) end) =~ "nothing to tune")

    assert_raise Mix.Error, ~r/nonesuch/, fn -> run.(~w(--device nonesuch)) end
    assert_raise Mix.Error, ~r/cannot use gpu/, fn -> run.(~w(gpu)) end
    assert_error(OpenCL.tune(:gpu), :invalid_argument, "device")
  end
end
