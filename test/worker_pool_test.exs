defmodule WorkerPoolTest do
  use Support.Case

  import Support.Workers

  alias OpenCL.{Array, Worker}

  defp start_group(count) do
    group = make_ref()
    for id <- 1..count, do: start_supervised!({Worker, group: group}, id: id)
    group
  end

  defp triangle(n), do: Array.sum(Array.iota(n + 1, :s32))

  # Kills its node the first time that it gets `doomed`, and notes every run in a file.
  defp fragile(folder, doomed) do
    fn n ->
      path = Path.join(folder, "#{n}")
      first? = not File.exists?(path)
      File.write!(path, ".", [:append])
      if n == doomed and first?, do: System.cmd("sh", ["-c", "kill -KILL #{System.pid()}"])
      triangle(n)
    end
  end

  defp runs(folder, range),
    do: for(n <- range, do: byte_size(File.read!(Path.join(folder, "#{n}"))))

  defp triangles(range), do: for(n <- range, do: {:ok, div(n * (n + 1), 2)})

  test "results come in order, from every worker, with bounded concurrency" do
    work = fn n ->
      began = System.os_time()
      Process.sleep(rem(7 * n, 20))
      {n, System.pid(), began, System.os_time()}
    end

    results =
      for {:ok, result} <- Worker.stream(start_group(2), 1..60, work, concurrency: 3), do: result

    assert Enum.map(results, &elem(&1, 0)) == Enum.to_list(1..60)
    assert [_, _] = by_node = Map.values(Enum.group_by(results, &elem(&1, 1)))

    for spans <- by_node do
      at_once =
        for {_, _, time, _} <- spans,
            do: Enum.count(spans, fn {_, _, from, to} -> from <= time and time < to end)

      assert Enum.max(at_once) in 2..3
    end
  end

  test "an endless stream is taken only as far as needed, and halting stops the rest" do
    {worker, taken} = {start_supervised!(Worker), :counters.new(1, [])}
    inputs = Stream.each(Stream.iterate(1, &(&1 + 1)), fn _ -> :counters.add(taken, 1, 1) end)
    work = fn n -> if n == 4, do: Process.sleep(:infinity), else: n end

    assert Enum.take(Worker.stream([worker], inputs, work), 3) == [ok: 1, ok: 2, ok: 3]
    assert :counters.get(taken, 1) <= 8
    eventually(fn -> assert jobs(worker) == 0 end)
    refute_received _
  end

  test "the input of a lost worker is run again only when asked" do
    {group, once, again} = {start_group(2), scratch(), scratch()}
    {lost, others} = List.pop_at(Enum.to_list(Worker.stream(group, 0..9, fragile(once, 4))), 4)
    assert assert_error(lost, :worker_lost).status == 137

    assert {others, runs(once, 0..9)} ==
             {List.delete_at(triangles(0..9), 4), List.duplicate(1, 10)}

    assert Enum.to_list(Worker.stream(group, 0..9, fragile(again, 4), retries: 1)) ==
             triangles(0..9)

    assert runs(again, 0..9) == [1, 1, 1, 1, 2, 1, 1, 1, 1, 1]
  end

  test "Erlang maps lists, and folds inputs that come when needed" do
    worker = start_supervised!(Worker)

    assert {:ok, [{:ok, 6}, {:error, %{reason: :raised}}]} =
             :opencl_worker.map([:nobody, worker], [3, :x], &triangle/1)

    from = fn from, n -> if n > 20, do: [], else: [n | fn -> from.(from, n + 1) end] end
    add = fn {:ok, n}, total -> total + n end
    assert :opencl_worker.fold([worker], from.(from, 1), &(&1 * &1), add, 0, %{}) == {:ok, 2870}

    assert {:ok, [{:error, %{reason: :worker_unavailable}}]} =
             :opencl_worker.map([:nobody], [1], & &1)

    assert {:error, %{reason: :worker_unavailable}} = :opencl_worker.map(:no_group, [1], & &1)

    assert {:ok, [{:error, timeout}]} =
             :opencl_worker.map([worker], [:infinity], &Process.sleep/1, %{timeout: 20})

    assert Map.keys(timeout) == [:message, :reason]
  end

  test "nodes on loopback share a job, and each item is answered once when one is killed" do
    [{home, _} | others] = start_cluster(4)
    {nodes, folder} = {Enum.map(others, &elem(&1, 1)), scratch()}

    VM.call(home, fn ->
      for node <- nodes, do: true = Node.connect(node)
      workers = for node <- nodes, do: Worker.start_link!(node: node, group: :cluster)
      refs = for worker <- workers, do: Worker.keep!(worker, &Array.iota/2, [4, :s32])

      assert Enum.to_list(Worker.stream(:cluster, 0..39, fragile(folder, 17), retries: 1)) ==
               triangles(0..39)

      assert runs(folder, 0..39) == List.replace_at(List.duplicate(1, 40), 17, 2)

      sums = Enum.zip_with(workers, refs, &Worker.run(&1, fn x -> Array.sum(x) end, [&2]))
      assert [lost] = sums -- [{:ok, 6}, {:ok, 6}]
      assert_error(lost, :worker_unavailable, "not connected")

      assert_error(
        Worker.run(
          hd(workers -- [Enum.at(workers, Enum.find_index(sums, &(&1 == lost)))]),
          & &1,
          [refs]
        ),
        :stale_reference,
        "another"
      )
    end)
  end

  test "a group includes the workers of connected nodes, and an attached node forgets a stopped worker" do
    [{home, _}, {away, name}] = start_cluster(2)
    VM.call(away, fn -> Process.unlink(Worker.start_link!(group: :shared)) end)

    VM.call(home, fn ->
      true = Node.connect(name)
      data = pattern(100_000)

      eventually(fn ->
        assert :opencl_worker.map(:shared, [data], &{&1, triangle(3)}) == {:ok, [ok: {data, 6}]}
      end)

      attached = Worker.start_link!(node: name)
      Worker.keep!(attached, fn -> Array.zeros(1_000_000, :s32) end)

      in_use = fn ->
        with m <- :erpc.call(name, OpenCL, :memory, []), do: m.allocated - m.pooled
      end

      assert in_use.() >= 4_000_000
      Worker.stop(attached)
      eventually(fn -> assert in_use.() == 0 end)
    end)
  end
end
