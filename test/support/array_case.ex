defmodule Support.ArrayCase do
  @moduledoc "What the array tests share. `in_each_style` runs tests on the CPU and the GPU kernels."

  use ExUnit.CaseTemplate

  alias OpenCL.Array
  alias Support.Reference

  using do
    quote do
      use Support.Case
      import Support.ArrayCase
      alias OpenCL.Array
      alias Support.Reference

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

  @doc "Calls `fun` eagerly and traced, asserts that they agree, and gives the result as lists."
  def both(fun, arguments) do
    eager = plain(apply(fun, arguments))
    assert plain(apply(Array.jit(fun), arguments)) == eager
    eager
  end

  @doc "The term with lists in place of its arrays."
  def plain(%Array{} = array), do: list(array)
  def plain(list) when is_list(list), do: Enum.map(list, &plain/1)
  def plain(map) when is_map(map), do: Map.new(map, fn {key, value} -> {key, plain(value)} end)
  def plain(tuple) when is_tuple(tuple), do: List.to_tuple(plain(Tuple.to_list(tuple)))
  def plain(other), do: other

  @doc "Asserts that `fun` gives a tensor of `Support.Reference` for others, eagerly and traced."
  def assert_gives(expected, tensors, queue, fun) do
    arrays = Enum.map(tensors, &Reference.upload(&1, queue))

    for way <- [fun, Array.jit(fun)],
        do: assert(Reference.contents(apply(way, arrays)) == Reference.contents(expected))
  end

  def random_tensor(type, shape, range \\ -9..9),
    do: Reference.new(type, shape, fn _ -> Enum.random(range) end)

  @doc "Asserts that numbers, in any lists and pairs, are within a fraction of their size."
  def assert_close(got, expected, fraction \\ 2.0e-6) do
    assert near?(got, expected, fraction),
      message: "not within #{fraction}",
      left: got,
      right: expected
  end

  defp near?(a, b, fraction) when is_list(a) and length(a) == length(b),
    do: Enum.all?(Enum.zip_with(a, b, &near?(&1, &2, fraction)))

  defp near?({a, b}, {c, d}, fraction), do: near?([a, b], [c, d], fraction)
  defp near?(a, b, by) when is_number(a) and is_number(b), do: abs(a - b) <= by * abs(b)
  defp near?(a, b, _), do: a == b

  @doc "Asserts that `fun` raises with this reason and all of `words`."
  def assert_refused(fun, words, reason \\ :invalid_argument) do
    Support.Case.assert_error({:error, assert_raise(OpenCL.Error, fun)}, reason, words)
  end
end
