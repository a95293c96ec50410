defmodule Support.FlowCase do
  @moduledoc "What the flow tests share."

  use ExUnit.CaseTemplate

  alias OpenCL.{Array, Flow}

  using do
    quote do
      use Support.ArrayCase
      import Support.FlowCase
      alias OpenCL.Flow
    end
  end

  @doc "A queue in a context of its own, which shares no memory with any other."
  def far_queue(device \\ OpenCL.Device.default!()),
    do: OpenCL.Queue.new!(OpenCL.Context.new!([device]))

  @doc "The names of a traced flow's tasks, and its edges by name."
  def graph(flow) do
    dot = Flow.to_dot!(flow)
    names = for [_, id, name] <- Regex.scan(~r/t(\d+) \[label="(.*)", fill/, dot), do: {id, name}
    name = &elem(List.keyfind(names, &1, 0), 1)

    edges =
      for [_, from, to] <- Regex.scan(~r/t(\d+) -> t(\d+)/, dot), do: {name.(from), name.(to)}

    {Enum.map(names, &elem(&1, 1)), edges}
  end

  @doc "The sizes of the copies between a traced flow's devices."
  def transfers(flow),
    do: for("send " <> rest <- elem(graph(flow), 0), do: elem(Integer.parse(rest), 0))

  @doc """
  Submits seeded random tasks on random devices, and asserts that the arrays end as they do when
  lists are taken through the same tasks one by one.
  """
  def assert_random_graph(queues, seed, count) do
    :rand.seed(:exsss, {seed, 7, 7})
    start = for n <- 0..5, into: %{}, do: {n, Enum.to_list((10 * n)..(10 * n + 7))}

    arrays =
      Map.new(start, fn {n, list} ->
        {n, Array.from_list(list, :u32, queue: Enum.random(queues))}
      end)

    {expected, reads} =
      Flow.run!(queues, fn flow ->
        joined = Map.new(arrays, fn {n, array} -> {n, Array.to_device(array, flow)} end)

        Enum.reduce(1..count, {start, []}, fn _, {model, reads} ->
          place = Flow.on(flow, Enum.random(0..(length(queues) - 1)))
          [a, b, to] = Enum.take(Enum.shuffle(0..5), 3)
          on = &Array.to_device(joined[&1], place)

          {values, read} =
            random_task(Enum.random(1..7), place, Enum.map([a, b, to], &{on.(&1), model[&1]}))

          {%{model | to => values}, read ++ reads}
        end)
      end)

    for {event, values} <- reads,
        do: assert(OpenCL.Event.await!(event) == Support.Case.ints(values))

    assert Map.new(arrays, fn {n, array} -> {n, Array.to_list(array)} end) == expected
  end

  defp random_task(kind, place, [{a, as}, {b, bs}, {to, tos}]) do
    wrap = &Bitwise.band(&1, 0xFFFFFFFF)
    k = Enum.random(1..6)

    case kind do
      1 ->
        Array.map([a: a, b: b], "3 * a + b", into: to)
        {Enum.zip_with(as, bs, &wrap.(3 * &1 + &2)), []}

      2 ->
        body = "y[i] = 5 * y[i] + a[7 - i];"
        OpenCL.parallel_for(8, body, [y: to, a: {:read, a}], split: k > 3)
        {Enum.zip_with(tos, Enum.reverse(as), &wrap.(5 * &1 + &2)), []}

      3 ->
        OpenCL.Buffer.write!(to, Support.Case.ints([k, k]), offset: 4 * k)
        {tos |> List.replace_at(k, k) |> List.replace_at(k + 1, k), []}

      4 ->
        OpenCL.Buffer.copy!(a, to, size: 4 * k)
        {Enum.take(as, k) ++ Enum.drop(tos, k), []}

      5 ->
        {tos, [{OpenCL.Buffer.read_async!(a, offset: 4 * k), Enum.drop(as, k)}]}

      6 ->
        Flow.task!(place, [read: b, write: to], fn ->
          OpenCL.parallel_for(8, "y[i] = b[i] + 1;", y: to, b: b)
          OpenCL.parallel_for(8, "y[i] *= 3;", y: to)
        end)

        {Enum.map(bs, &wrap.(3 * (&1 + 1))), []}

      7 ->
        body = "y[i] = a[max(i - 1, 0L)] + a[min(i + 1, 7L)];"
        OpenCL.parallel_for(8, body, [y: to, a: {:read, a}], split: true, halo: 1)
        {for(i <- 0..7, do: wrap.(Enum.at(as, max(i - 1, 0)) + Enum.at(as, min(i + 1, 7)))), []}
    end
  end
end
