defmodule Kernels.RandomProgramTest do
  @moduledoc "`FUZZ_SEED` and `FUZZ_ROUNDS` make it search further."
  use Support.ArrayCase

  alias Support.RandomProgram

  @moduletag :oclgrind
  @moduletag needs: :f64, timeout: :infinity
  @expressions 12
  @inputs 40

  test "the device computes what Elixir does", %{queue: queue} do
    seed = String.to_integer(System.get_env("FUZZ_SEED", "1"))

    for round <- 1..div(String.to_integer(System.get_env("FUZZ_ROUNDS", "25")), 3) do
      :rand.seed(:exsss, {seed, round, 0})
      [as, bs, fs] = for _ <- 1..3, do: random_list(@inputs, -99..99)
      {fs, table} = {Enum.map(fs, &(&1 / 8)), random_list(8, 0..255)}

      programs =
        for _ <- 1..@expressions,
            do:
              RandomProgram.expression(
                Enum.random([:int, :float]),
                %{a: :int, b: :int, f: :float},
                4
              )

      out = Array.zeros({@inputs, @expressions}, :f64, queue: queue)

      inputs = [
        array(as, :s32, queue),
        array(bs, :s8, queue),
        array(fs, :f64, queue),
        array(table, :u8, queue)
      ]

      OpenCL.parallel_for(@inputs, to_kernel(programs), [out | inputs])

      for {program, computed} <- Enum.zip(programs, columns(list(out))) do
        host = to_function(program)

        expected =
          Enum.zip_with(
            [as, bs, fs],
            &host.(&1, Map.new(Enum.with_index(table, fn n, i -> {i, n} end)))
          )

        assert computed == expected,
               "round #{round}: #{inspect({computed, expected})}\n#{Macro.to_string(program)}"
      end
    end
  end

  defp to_kernel(programs) do
    [a, b, f, table] = Enum.map(~w(a b f table)a, &Macro.var(&1, nil))

    stores =
      for {program, column} <- Enum.with_index(programs),
          do: quote(do: out[{row, unquote(column)}] = unquote(program))

    evaluate(
      quote do
        require OpenCL.Kernels

        OpenCL.Kernels.kernel(fn row, out, as, bs, fs, unquote(table) ->
          {unquote(a), unquote(b), unquote(f)} = {as[row], bs[row], fs[row]}
          unquote_splicing(stores)
        end)
      end
    )
  end

  defp to_function(program) do
    [a, b, f, table] = Enum.map(~w(a b f table)a, &Macro.var(&1, nil))

    generated =
      Macro.prewalk(program, &Macro.update_meta(&1, fn meta -> [generated: true] ++ meta end))

    evaluate(
      quote do
        import RandomProgram, only: [while: 3], warn: false

        fn [unquote(a), unquote(b), unquote(f)], unquote(table) ->
          {unquote(generated), unquote([a, b, f, table])} |> elem(0)
        end
      end
    )
  end

  # Random programs compute values that they never use, and are warned of it.
  defp evaluate(code) do
    {{value, _}, _} = ExUnit.CaptureIO.with_io(:stderr, fn -> Code.eval_quoted(code) end)
    value
  end
end
