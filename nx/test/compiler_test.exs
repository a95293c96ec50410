defmodule OpenCL.Nx.CompilerTest do
  use ExUnit.Case

  import Nx.Defn
  import OpenCL.Nx.Case

  doctest OpenCL.Nx

  defp ours(fun, options \\ []), do: jit(fun, [compiler: OpenCL.Nx] ++ options)
  defp device(tensor), do: OpenCL.Nx.to_array(tensor).queue.device

  defn collatz(%{n: n, scale: {scale, _}}) do
    {_, steps} =
      while {n, steps = 0}, n > 1 do
        cond do
          rem(n, 4) == 0 -> {div(n, 4), steps + 2}
          rem(n, 2) == 0 -> {div(n, 2), steps + 1}
          true -> {3 * n + 1, steps + 1}
        end
      end

    %{steps: steps, scaled: {scale * steps}}
  end

  test "loops, branches and containers" do
    assert_agrees(&collatz/1, [%{n: Nx.tensor(27), scale: {Nx.tensor([0.5, 2]), Nx.tensor(0)}}])
  end

  defn pooled_gradient(x, w) do
    grad({x, w}, fn {x, w} ->
      x |> Nx.conv(w, padding: :same) |> Nx.tanh() |> Nx.window_max({1, 1, 2}) |> Nx.mean()
    end)
  end

  test "gradients" do
    assert_agrees(&pooled_gradient/2, [Nx.sin(Nx.iota({2, 2, 6})), Nx.cos(Nx.iota({4, 2, 3}))])
  end

  defn hooked(x) do
    {_, x} =
      while {i = 0, x}, i < 2 do
        {i + 1, hook(x + 1, :round)}
      end

    hook(%{twice: 2 * x}, :last).twice
  end

  test "hooks are those of each call" do
    test = self()
    report = fn label -> &send(test, {label, Nx.backend_copy(&1)}) end
    assert Nx.to_number(ours(&hooked/1).(1)) == 6

    for label <- [:first, :second] do
      ours(&hooked/1, hooks: %{round: report.(label), last: report.(:last)}).(1)
      [two, three] = [Nx.tensor(2), Nx.tensor(3)]

      assert Process.info(test, :messages) ==
               {:messages, [{label, two}, {label, three}, {:last, %{twice: Nx.tensor(6)}}]}

      for _ <- 1..3, do: assert_received(_)
    end
  end

  def on_host({x, y}, options),
    do: Nx.tensor(Enum.sort(Nx.to_list(x) ++ Nx.to_list(y), options[:order]))

  defn sorted(x), do: 10 * Nx.runtime_call(Nx.iota({4}), {x, -x}, [order: :desc], &on_host/2)

  test "a runtime call" do
    assert Nx.to_list(ours(&sorted/1).(Nx.tensor([1, 2]))) == [20, 10, -10, -20]
  end

  test "a function is traced once for each signature, however many processes call it" do
    test = self()
    fun = fn x -> send(test, {:traced, x.shape}) && Nx.add(x, 1) end
    call = &Nx.to_number(Nx.sum(ours(fun).(Nx.iota({rem(&1, 2) + 1}))))

    assert 1..8 |> Task.async_stream(call, timeout: :infinity) |> Enum.frequencies() == %{
             {:ok, 1} => 4,
             {:ok, 3} => 4
           }

    assert Nx.to_list(compile(fun, [Nx.template({2}, :s32)], compiler: OpenCL.Nx).(Nx.iota({2}))) ==
             [1, 2]

    for shape <- [{1}, {2}], do: assert_received({:traced, ^shape})
    refute_received {:traced, _}
    ours(fun, cache: false).(Nx.iota({1}))
    assert_received {:traced, {1}}
  end

  test "a function is traced again once a module that it calls has been recompiled" do
    module = Module.concat(__MODULE__, Changing)
    fun = ours(&module.f/1)
    outer = ours(fn x -> module.f(x) end)

    for k <- [2, 3, 2] do
      Code.with_diagnostics(fn ->
        Code.compile_string("defmodule #{module} do import Nx.Defn; defn f(x), do: x * #{k} end")
      end)

      assert Enum.map([fun, outer], &Nx.to_number(&1.(5))) == [5 * k, 5 * k]
    end
  end

  @tag needs: :two_devices
  test "a function runs where it is told to, or else where its arguments are" do
    [first, second | _] = OpenCL.Device.list()
    x = Nx.iota({2}, backend: {OpenCL.Nx.Backend, device: second})
    assert device(ours(&Nx.negate/1).(x)) == second
    moved = ours(&Nx.negate/1, device: first.filter).(x)
    assert {device(moved), Nx.to_list(moved)} == {first, [0, -1]}

    assert device(Nx.iota({2}, backend: to_backend(compiler: OpenCL.Nx, device: second))) ==
             second
  end

  @tag needs: :two_devices
  test "a serving has a partition on each device" do
    test = self()

    serving =
      Nx.Serving.new(
        fn options ->
          double = jit(&Nx.multiply(&1, 2), options)

          fn batch ->
            result = double.(batch)
            # Held, so that the other request has to take the other partition.
            send(test, {:running, self(), device(result)})
            receive do: (:go -> result)
          end
        end,
        compiler: OpenCL.Nx
      )

    start_supervised!(
      {Nx.Serving, serving: serving, name: __MODULE__, batch_size: 1, partitions: true}
    )

    tasks =
      for n <- 1..2,
          do:
            Task.async(fn ->
              Nx.Serving.batched_run(__MODULE__, Nx.Batch.stack([Nx.tensor([n])]))
            end)

    assert_receive {:running, one, first}
    assert_receive {:running, other, second}
    Enum.each([one, other], &send(&1, :go))
    assert first != second
    assert Enum.map(Task.await_many(tasks), &Nx.to_list/1) == [[[2]], [[4]]]

    assert OpenCL.Nx.__partitions_options__(devices: ["0", "1"], cache: false) ==
             for(d <- ["0", "1"], do: [device: d, cache: false])
  end
end
