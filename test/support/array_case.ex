defmodule Support.ArrayCase do
  @moduledoc "What the array tests share. `in_each_style` runs tests on the CPU and the GPU kernels."

  use ExUnit.CaseTemplate

  alias OpenCL.Array

  using do
    quote do
      use Support.Case
      import Support.ArrayCase
      alias OpenCL.Array

      setup do
        :rand.seed(:exsss, {1, 2, 3})
        :ok
      end
    end
  end

  @doc "Each test gets a `queue` in one style, and `lengths` around that style's sizes."
  defmacro in_each_style(do: tests) do
    quote do
      for style <- [:runs, :groups] do
        describe "in #{style}," do
          @describetag style: style, oclgrind: true
          setup %{style: style}, do: %{queue: styled_queue(style), lengths: lengths(style)}
          unquote(tests)
        end
      end
    end
  end

  def styled_queue(style, changes \\ %{}) do
    queue = Support.Case.new_queue()
    :ok = :opencl_target.override(queue, Map.merge(%{style: style, loops: style}, changes))
    queue
  end

  def lengths(style) do
    around = fn sizes -> Enum.flat_map(sizes, &[&1 - 1, &1, &1 + 1]) end

    case {style, simulated?()} do
      {:runs, false} -> [0, 1, 2, 3, 251, 40_009] ++ around.([16, 128, 512, 2048, 16_384])
      {:groups, false} -> [0, 1, 2, 3, 251, 40_009] ++ around.([256, 1024, 2048, 4096, 16_384])
      {:runs, true} -> [0, 1, 131, 16_411]
      {:groups, true} -> [0, 1, 257, 4099]
    end
  end

  def simulated?, do: OpenCL.Device.default!().name =~ "Oclgrind"

  def random_list(length, range), do: for(_ <- 1..length//1, do: Enum.random(range))

  def random_rows(rows, columns, range), do: for(_ <- 1..rows//1, do: random_list(columns, range))

  def columns(rows), do: Enum.zip_with(rows, & &1)

  def array(list, type, queue), do: Array.from_list(list, type, queue: queue)

  def list(array), do: Array.to_list(array)

  @doc "Asserts that `fun` raises with this reason and all of `words`."
  def assert_refused(fun, words, reason \\ :invalid_argument) do
    Support.Case.assert_error({:error, assert_raise(OpenCL.Error, fun)}, reason, words)
  end
end
