defmodule Kernels.CacheTest do
  @moduledoc "The cache of compiled kernels. Each test has a VM, and so a cache, of its own."
  use Support.Case, async: true
  import OpenCL.Kernels, only: [kernel: 1]
  alias OpenCL.Array

  @quiet [flags: ~w(-kernel logger_level none)]

  defp fetch(key, value), do: :opencl_cache.fetch(key, fn -> value end)
  defp cached?(key), do: fetch(key, :missing) != :missing
  defp settle, do: :sys.get_state(:opencl_cache)

  # A process that asks for `key`. If it comes to compute, it says so and runs what it is sent.
  defp caller(key) do
    test = self()

    compute = fn ->
      send(test, {:computing, self()})
      receive(do: ({:run, fun} -> fun.()))
    end

    spawn(fn ->
      try do
        send(test, {self(), :opencl_cache.fetch(key, compute)})
      catch
        kind, reason -> send(test, {self(), {kind, reason}})
      end
    end)
  end

  # One caller that is computing, and five that the server has made wait for it.
  defp crowd(key) do
    holder = caller(key)
    assert_receive {:computing, ^holder}
    waiters = for _ <- 1..5, do: caller(key)
    eventually(fn -> assert [{_, [_, _, _, _, _]}] = Map.values(settle().locks) end)
    {holder, waiters}
  end

  defp assert_one_takes_over(callers) do
    assert_receive {:computing, next}
    send(next, {:run, fn -> :second end})
    for pid <- callers, do: assert_receive({^pid, :second})
    refute_received {:computing, _}
    assert settle().locks == %{}
  end

  # How often `fun` makes any process call the function.
  defp count_calls({module, _, _} = function, fun) do
    Code.ensure_loaded!(module)
    1 = :erlang.trace_pattern(function, true, [:call_count])
    fun.()
    {:call_count, count} = :erlang.trace_info(function, :call_count)
    count
  end

  test "callers share one value, and other keys do not wait for it" do
    VM.run(fn ->
      {holder, waiters} = crowd(:key)
      assert fetch(:other, 1) == 1
      send(holder, {:run, fn -> :first end})
      for pid <- [holder | waiters], do: assert_receive({^pid, :first})
      refute_received {:computing, _}
    end)
  end

  test "when the computing caller raises or is killed, one other takes over" do
    VM.run(fn ->
      {holder, waiters} = crowd(:raises)
      send(holder, {:run, fn -> :erlang.error(:broken) end})
      assert_receive {^holder, {:error, :broken}}
      assert_one_takes_over(waiters)

      {holder, [leaver | waiters]} = crowd(:dies)
      for pid <- [leaver, holder], do: Process.exit(pid, :kill)
      assert_one_takes_over(waiters)
    end)
  end

  test "a refusal reaches those who waited, and is not kept" do
    VM.run(fn ->
      {holder, waiters} = crowd(:key)
      send(holder, {:run, fn -> throw(:refused) end})
      for pid <- [holder | waiters], do: assert_receive({^pid, {:throw, :refused}})
      assert fetch(:key, 1) == 1
    end)
  end

  for started? <- [true, false] do
    test "killing the cache strands no caller, with the application started: #{started?}" do
      VM.run(@quiet, fn ->
        if unquote(started?), do: :ok = Application.start(:cl)
        {holder, waiters} = crowd(:key)
        Process.exit(Process.whereis(:opencl_cache), :kill)
        assert_one_takes_over(waiters)
        send(holder, {:run, fn -> :first end})
        assert_receive {^holder, :first}
        assert fetch(:key, :third) == :second
      end)
    end
  end

  test "the application adopts, restarts and stops the cache, and kernels work throughout" do
    VM.run(@quiet, fn ->
      x = Array.iota(3, :s32)
      works = fn -> assert Array.to_list(Array.map(x, kernel(&(&1 * 2)))) == [0, 2, 4] end
      children = fn -> Supervisor.which_children(:opencl_supervisor) end
      supervised = fn -> elem(List.keyfind(children.(), :opencl_cache, 0), 1) end

      works.()
      first = Process.whereis(:opencl_cache)
      :ok = Application.start(:cl)
      assert supervised.() == first
      Process.exit(first, :kill)
      eventually(fn -> assert supervised.() not in [first, :restarting] end)
      assert supervised.() == Process.whereis(:opencl_cache)

      :ok = Application.stop(:cl)
      assert Process.whereis(:opencl_cache) == nil

      for step <- [:unload, :start, :stop] do
        works.()
        :ok = apply(Application, step, [:cl])
      end

      works.()
      assert :application.get_application(Process.whereis(:opencl_cache)) == :undefined
    end)
  end

  test "past 4,096 entries the unused go, and one in use stays" do
    VM.run(fn ->
      for key <- 1..10_000, do: assert({fetch(key, key), fetch(:hot, key)} == {key, 1})
      settle()
      assert :ets.info(:opencl_cache, :size) == 4096
      assert Enum.map([10_000, 6000, 5000, 1], &cached?/1) == [true, true, false, false]
    end)
  end

  test "past 32 MiB the oldest go, and a larger entry is kept alone" do
    VM.run(fn ->
      mib = &:binary.copy(<<1>>, &1 * 1024 * 1024)

      keys = fn ->
        settle() && Enum.sort(List.flatten(:ets.match(:opencl_cache, {:"$1", :_, :_})))
      end

      for key <- 1..5, do: fetch(key, mib.(10))
      assert keys.() == [3, 4, 5]
      fetch(6, mib.(40))
      assert keys.() == [6]
      fetch(7, :small)
      assert keys.() == [7]
    end)
  end

  test "concurrent first uses of a kernel make its IR once and its program once" do
    VM.run(fn ->
      x = Array.iota(3, :s32)
      Array.to_list(x)

      use_it = fn ->
        results = concurrently(1..20, fn k -> Array.to_list(Array.map(x, kernel(&(&1 + k)))) end)
        assert results == for(k <- 1..20, do: [k, k + 1, k + 2])
      end

      programs = fn -> assert count_calls({:opencl_build, :generated, 3}, use_it) == 1 end
      assert count_calls({:opencl_optimiser, :run, 1}, programs) == 1
    end)
  end

  test "new kernels and new argument types add no atom and no persistent term" do
    VM.run(fn ->
      x = Array.iota(3, :s32)
      sizes = fn -> {:erlang.system_info(:atom_count), :persistent_term.info().count} end

      # Each member of a captured tuple is a parameter with a name of its own.
      run = fn count ->
        numbers = List.to_tuple(Enum.to_list(1..count))
        add = kernel(fn element -> element + elem(numbers, 1) end)
        assert Array.to_list(Array.map(x, add)) == [2, 3, 4]
      end

      run.(2)
      before = sizes.()
      run.(20)
      assert sizes.() == before
    end)
  end

  test "a user's name cannot clash unnoticed with one that the compiler made" do
    x = Array.iota(3, :s32)

    assert_raise Error, ~r/the name value_1 is given twice/, fn ->
      Array.map(x, kernel(fn value -> value + 1 end), with: [value_1: 5])
    end
  end
end
