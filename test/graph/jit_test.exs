defmodule Graph.JitTest do
  use Support.ArrayCase
  use OpenCL.Kernels

  alias OpenCL.Flow

  @moduletag :oclgrind

  defp vector(values, type \\ :s32), do: Array.from_list(values, type)

  # A traced function that tells this process each time it is traced.
  defp counted(fun) do
    test = self()
    Array.jit(fn arguments -> send(test, :traced) && fun.(arguments) end)
  end

  defp traces do
    receive do
      :traced -> 1 + traces()
    after
      0 -> 0
    end
  end

  test "it takes and gives arrays and numbers, in tuples, lists and maps" do
    step = fn %{weights: [a, b], rate: rate}, {x, mode} ->
      y = x |> Array.multiply(a) |> Array.add(b)
      %{y: {y, [Array.multiply(y, rate)]}, total: Array.sum(y), rate: rate, mode: mode, fixed: 3}
    end

    arguments = [
      %{weights: [vector([2, 3]), vector([1])], rate: 0.5},
      {vector([10, 20]), "train"}
    ]

    assert both(step, arguments) ==
             %{y: {[21, 61], [[10.5, 30.5]]}, total: 82, rate: 0.5, mode: "train", fixed: 3}

    assert list(Array.jit(fn -> Array.iota(3, :u8) end).()) == [0, 1, 2]
  end

  test "it is traced once for each set of types and shapes" do
    f = counted(fn {x, k} -> Array.multiply(x, k) end)

    assert for(k <- [2.0, -0.5, :infinity], do: list(f.({vector([4]), k}))) == [
             [8],
             [-2],
             [:infinity]
           ]

    assert traces() == 1

    assert {list(f.({vector([4, 6]), 0.5})), list(f.({vector([1], :f32), 0.5})), traces()} ==
             {[2, 3], [0.5], 2}

    assert {list(f.({vector([5]), 2.0})), traces()} == {[10], 0}
  end

  test "an integer widens the result as it does in an eager call" do
    {f, x} = {Array.jit(&Array.add/2), vector([200], :u8)}

    for {k, type, sum} <- [
          {1, {:u, 8}, 201},
          {300, {:u, 16}, 500},
          {-201, {:s, 16}, -1},
          {56, {:u, 8}, 0}
        ],
        way <- [f, &Array.add/2],
        do: assert(Reference.contents(way.(x, k)) == {type, [1], [sum]})
  end

  test "slices are read where they are, from any offset" do
    {f, x} = {counted(&Array.negate/1), Array.iota({3, 4}, :s32)}

    assert for(j <- 0..3, do: list(f.(Array.slice(x, [:all, j])))) ==
             for(j <- 0..3, do: [-j, -4 - j, -8 - j])

    assert traces() == 1
  end

  test "no result shares memory with an argument, another result or a later call's" do
    f =
      Array.jit(fn x ->
        y = Array.add(x, 1)
        [x, Array.reshape(x, {1, 1}), y, y, Array.zeros(1, :s32)]
      end)

    x = vector([5])
    [first, second] = [f.(x), f.(x)]
    for {result, n} <- Enum.with_index(first), do: Array.add(result, 100 * n + 100, into: result)
    assert List.flatten(plain(first)) == [105, 205, 306, 406, 500]
    assert {List.flatten(plain(second)), list(x)} == {[5, 5, 6, 6, 0], [5]}
  end

  test "what it captures is read in each call" do
    table = vector([1, 2])
    f = Array.jit(&Array.add(&1, table))
    assert list(f.(vector([10, 10]))) == [11, 12]
    Array.negate(table, into: table)
    assert list(f.(vector([10, 10]))) == [9, 8]
    OpenCL.release(table)
    assert_refused(fn -> f.(vector([10, 10])) end, [], :released)
  end

  test "it may hold C, Elixir kernels and other traced functions" do
    double = Array.jit(&Array.add(&1, &1))

    f = fn x, k ->
      squares = Array.map([x: double.(x), k: k], "x * x + k")
      Array.reduce(Array.map(squares, kernel(&rem(&1, 7))), {"a * 10 + b", 0}, axis: 1)
    end

    assert both(f, [Array.from_list([[1], [2], [3]], :s32), 1]) == [5, 3, 2]
  end

  test "a checked kernel's bad index is reported after the run" do
    table = vector([7, 8])
    f = Array.jit(fn x -> Array.map(x, kernel(&table[&1]), checked: true) end)
    assert list(f.(vector([1, 0]))) == [8, 7]
    assert_refused(fn -> f.(vector([1, 2])) end, ["2"], :index_out_of_range)
  end

  test "random numbers are new in each call, unless they have a seed" do
    f =
      Array.jit(fn seed ->
        {Array.uniform(4, :u64), Array.uniform(4, :u64), Array.uniform(4, :u64, seed: seed)}
      end)

    [{a, b, seeded}, {c, _, again}, {_, _, other}] = for seed <- [1, 1, 2], do: plain(f.(seed))
    assert length(Enum.uniq([a, b, c, seeded, other])) == 5
    assert {seeded, again} == {list(Array.uniform(4, :u64, seed: 1)), seeded}
  end

  test "processes share one function" do
    f = Array.jit(fn x, k -> Array.sum(Array.sort(Array.multiply(x, k))) end)
    results = concurrently(1..8, fn k -> for _ <- 1..3, do: f.(Array.iota(50, :s32), k) end)
    assert results == for(k <- 1..8, do: List.duplicate(1225 * k, 3))
  end

  test "it runs in a flow, and in a recording", %{queue: queue} do
    f = Array.jit(fn x, k -> Array.cumulative_sum(Array.multiply(x, k)) end)
    flow = Flow.new!(queue)
    assert list(f.(f.(array([1, 2], :s32, flow), 2), 1)) == [2, 8]
    Flow.finalize!(flow)

    recording = Flow.record!(queue, [x: array([1, 2], :s32, queue), k: 2], &f.(&1.x, &1.k))
    Flow.replay!(recording, x: array([5, 6], :s32, queue), k: 10)
    assert list(recording.result) == [50, 110]
    Flow.replay!(recording)
    assert list(recording.result) == [2, 6]
  end

  test "what cannot be traced is named" do
    {x, other} = {vector([1, 2]), vector([0, 0])}

    for {fun, words} <- [
          {&Array.to_list/1, "to_list"},
          {&Array.at(&1, 0), "at"},
          {&Array.filter(&1, "x > 1"), "filter"},
          {&Array.unique/1, "unique"},
          {&Array.add(&1, 1, into: other), "into"},
          {&OpenCL.parallel_for(2, "x[i] = 0;", x: &1), "parallel_for"},
          {&(Array.sum(&1) + 1), "use add and multiply"}
        ],
        do: assert_refused(fn -> Array.jit(fun).(x) end, words, :untraceable)

    assert list(other) == [0, 0]
  end

  test "a traced array is of no use outside its trace" do
    test = self()
    Array.jit(&send(test, Array.negate(&1))).(vector([1]))
    assert_received %Array{} = stray
    assert inspect(stray) =~ "traced"

    for use <- [
          &Array.to_list/1,
          &Array.add(&1, 1),
          Array.jit(&Array.abs/1),
          &Array.jit(fn -> Array.abs(&1) end).()
        ],
        do: assert_refused(fn -> use.(stray) end, "traced", :untraceable)
  end

  test "the function's own exceptions pass through" do
    assert_raise KeyError, fn -> Array.jit(&Map.fetch!(&1, :none)).(%{x: vector([1])}) end
    assert list(Array.negate(vector([1]))) == [-1]
  end

  @tag oclgrind: false
  test "only so many signatures are kept" do
    f = counted(&Array.negate/1)
    for size <- 1..200, do: assert(Array.size(f.(Array.zeros(size, :s32))) == size)
    assert traces() == 200
    f.(Array.zeros(200, :s32))
    assert traces() == 0
    f.(Array.zeros(1, :s32))
    assert traces() == 1
  end

  @tag oclgrind: false
  test "new numbers and sizes compile nothing" do
    Layer.run(fn ->
      f =
        Array.jit(fn x, k ->
          Array.subtract(Array.multiply(x, k), Array.max(x, axis: 1, keep_axes: true))
        end)

      corner = fn shape, k -> Array.at(f.(Array.iota(shape, :f32), k), {0, 1}) end
      assert corner.({3, 40}, 2.0) == -37
      builds = Layer.count(:clBuildProgram)

      assert {corner.({3, 40}, 5.5), corner.({70, 41}, 1.0), corner.({2, 60}, 0.0)} ==
               {-33.5, -39, -59}

      assert builds > 0 and Layer.count(:clBuildProgram) == builds
    end)
  end

  @tag oclgrind: false
  test "a straight-line graph is submitted in one call of the NIF" do
    f = Array.jit(&(&1 |> Array.sort() |> Array.cumulative_sum() |> Array.reverse()))
    x = vector([3, 1, 2])
    assert list(f.(x)) == [6, 3, 1]

    # Tracing a NIF's calls changes the whole VM, and these tests run one at a time.
    worker = Task.async(fn -> receive(do: (:go -> f.(x))) end)
    :erlang.trace(worker.pid, true, [:call, :arity])
    :erlang.trace_pattern({:opencl_nif, :_, :_}, true, [])
    on_exit(fn -> :erlang.trace_pattern({:opencl_nif, :_, :_}, false, []) end)
    send(worker.pid, :go)
    assert list(Task.await(worker)) == [6, 3, 1]
    delivered = :erlang.trace_delivered(worker.pid)
    assert_receive {:trace_delivered, _, ^delivered}
    {:messages, messages} = Process.info(self(), :messages)
    called = for {:trace, _, :call, {:opencl_nif, name, _}} <- messages, do: name
    # The others check the argument and look the plan up.
    assert called == [:buffer_facts, :recall, :run_graph]
  end
end
