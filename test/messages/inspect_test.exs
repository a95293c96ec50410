defmodule Messages.InspectTest do
  use Support.Case

  alias OpenCL.Array

  defp counting(shape),
    do: Array.from_list(Enum.to_list(0..(Tuple.product(shape) - 1)), :s32, shape: shape)

  defp values(array, limit) do
    [_, values] = Regex.run(~r/ on \S+ (.*)>$/, inspect(array, limit: limit, width: :infinity))
    values
  end

  test "a matrix shows its corners, a row on each line" do
    assert inspect(counting({100, 100}), limit: 16, pretty: true, width: 60) == """
           #OpenCL.Array<s32[100][100] on #{Device.default!().filter}
             [
               [0, 1, ..., 98, 99],
               [100, 101, ..., 198, 199],
               ...,
               [9800, 9801, ..., 9898, 9899],
               [9900, 9901, ..., 9998, 9999]
             ]>\
           """
  end

  test "so does any other rank, and a short axis leaves its share to the others" do
    assert values(counting({1000}), 4) == "[0, 1, ..., 998, 999]"
    assert values(counting({2, 100}), 8) == "[[0, 1, ..., 98, 99], [100, 101, ..., 198, 199]]"
    assert values(counting({100, 1}), 4) == "[[0], [1], ..., [98], [99]]"

    assert values(counting({10, 10, 10}), 8) ==
             "[[[0, ..., 9], ..., [90, ..., 99]], ..., [[900, ..., 909], ..., [990, ..., 999]]]"
  end

  test "a slice shows its own elements" do
    slice = Array.slice(counting({10, 10}), [8..1//-1, 1..9//2])
    assert values(slice, 4) == "[[81, ..., 89], ..., [11, ..., 19]]"

    assert values(slice, :infinity) ==
             inspect(Array.to_list(slice), limit: :infinity, charlists: :as_lists)
  end

  test "no more elements than the limit are shown, and all of them if they fit" do
    for shape <- [{7}, {3, 5}, {2, 3, 4}, {2, 2, 2, 2, 2}], limit <- 0..33 do
      shown =
        for [n] <- Regex.scan(~r/\d+/, values(counting(shape), limit)), do: String.to_integer(n)

      assert length(shown) in min(limit, 1)..limit
      assert shown == Enum.uniq(Enum.sort(shown))
      if Tuple.product(shape) <= limit, do: assert(length(shown) == Tuple.product(shape))
    end
  end

  test "only what is shown is read, and no kernel runs" do
    x = Array.from_binary(<<0::size(8 * 4 * 1000 * 1000)>>, :s32, shape: {1000, 1000})
    {test, read} = {self(), {:opencl_nif, :_, :_}}
    inspecting = spawn_link(fn -> receive do: (:go -> send(test, {:shown, values(x, 36)})) end)
    :erlang.trace_pattern(read, true, [:local])
    on_exit(fn -> :erlang.trace_pattern(read, false, [:local]) end)
    :erlang.trace(inspecting, true, [:call])
    send(inspecting, :go)
    assert_receive {:shown, _}
    delivered = :erlang.trace_delivered(inspecting)
    assert_receive {:trace_delivered, _, ^delivered}

    {:messages, messages} = Process.info(self(), :messages)

    calls =
      for {:trace, _, :call, {_, name, arguments}} <- messages, uniq: true, do: {name, arguments}

    assert Enum.sum(for {:read, [_, _, bytes | _]} <- calls, do: bytes) == 36 * 4
    assert for({name, _} <- calls, name in [:launch, :run_graph], do: name) == []
  end
end
