defmodule MixedModelTest do
  @moduledoc """
  Seeded random work on arrays of several queues and a flow, with views, kills and releases, against
  lists. A read gives the model's value, or an error once a task of its own flow has been killed.
  Several players share the queues, and none may hear of another's failure.
  """
  use Support.FlowCase

  @size 8
  @source """
  kernel void blend(global const uint *a, global uint *to, uint k) {
    size_t i = get_global_id(0);
    to[i] = 3 * to[i] + a[i] + k;
  }
  """
  @operations ~w(launch launch launch launch write copy view task read read read move replace)a

  for trusted? <- [true, false] do
    test "every read is right or an error, #{if trusted?, do: "inline", else: "by submitters"}" do
      Layer.run([trusted: unquote(trusted?)], fn ->
        # Commands that are not ordered then really overtake each other.
        Layer.jitter(1, 2)
        in_process(&play/0)
        eventually(fn -> assert Layer.live() == %{} end)
      end)
    end
  end

  defp play do
    context = Context.new!(Device.default!())
    queues = for _ <- 1..3, do: Queue.new!(context)
    far = far_queue()
    kernels = Map.new([context, far.context], &{&1, kernel(&1, @source)})
    world = %{queues: queues, far: far, kernels: kernels}

    for kills? <- [false, true] do
      world = Map.put(world, :kills?, kills?)
      play = fn player -> for n <- 1..8, do: episode(world, {player, n, 0}) end
      outcomes = 1..4 |> concurrently(play) |> List.flatten() |> Enum.frequencies()
      assert outcomes.right > 200 and Map.has_key?(outcomes, :error) == kills?
    end
  end

  defp episode(world, {_, n, _} = seed) do
    :rand.seed(:exsss, seed)
    flow = Flow.new!([Enum.random(world.queues) | if(rem(n, 2) == 0, do: [world.far], else: [])])

    state =
      Map.merge(world, %{
        flow: flow,
        homes: [flow, flow | world.queues],
        arrays: %{},
        killed?: false,
        outcomes: []
      })

    state = Enum.reduce(0..4, state, &replace(&2, &1))
    operations = if world.kills?, do: [:kill | @operations], else: @operations

    state =
      Enum.reduce(1..60, state, fn _, state ->
        [a, to | _] = Enum.shuffle(0..4)
        attempt(state, to, &step(Enum.random(operations), &1, &1.arrays[a], to))
      end)

    ending = Flow.finalize(flow)
    if state.killed?, do: assert_error(ending, :task_failed), else: assert(ending == :ok)

    Enum.reduce(0..4, %{state | homes: world.queues}, fn key, state ->
      attempt(state, key, fn state ->
        {array, values} = state.arrays[key]
        check(state, list(Array.to_device(array, hd(world.queues))), values)
      end)
    end).outcomes
  end

  defp attempt(state, key, step) do
    step.(state)
  rescue
    error in OpenCL.Error ->
      unless state.killed? and error.reason == :task_failed, do: reraise(error, __STACKTRACE__)
      replace(%{state | outcomes: [:error | state.outcomes]}, key)
  end

  defp check(state, read, values) do
    assert read == values
    %{state | outcomes: [:right | state.outcomes]}
  end

  defp replace(state, key) do
    values = random_list(@size, 0..99)
    put(state, key, array(values, :u32, Enum.random(state.homes)), values)
  end

  defp put(state, key, array, values), do: put_in(state.arrays[key], {array, values})

  # `:unknown` is what a killed task has left, and equals no read.
  defp update(state, key, inputs, fun) do
    {array, values} = state.arrays[key]
    put(state, key, array, if(:unknown in [values | inputs], do: :unknown, else: fun.(values)))
  end

  defp anywhere(state) do
    places = for index <- 0..(length(state.flow.places) - 1), do: Flow.on(state.flow, index)
    Enum.random(places ++ state.queues)
  end

  defp blend(state, where, a, to, k),
    do: OpenCL.launch!(where, state.kernels[where.context], [a, to, k], global_size: @size)

  defp blended(as, tos, k), do: Enum.zip_with(as, tos, &Bitwise.band(3 * &2 + &1 + k, 0xFFFFFFFF))

  defp step(:launch, state, {a, as}, to) do
    k = Enum.random(1..9)
    blend(state, anywhere(state), a, elem(state.arrays[to], 0), k)
    update(state, to, [as], &blended(as, &1, k))
  end

  defp step(:write, state, _, to) do
    at = Enum.random(0..(@size - 1))
    Buffer.write!(elem(state.arrays[to], 0), ints([at]), offset: 4 * at, queue: anywhere(state))
    update(state, to, [], &List.replace_at(&1, at, at))
  end

  defp step(:copy, state, {a, as}, to) do
    Buffer.copy!(a, elem(state.arrays[to], 0), size: 12)
    update(state, to, [as], &(Enum.take(as, 3) ++ Enum.drop(&1, 3)))
  end

  # Views that overlap: the even elements take the first half, reversed.
  defp step(:view, state, _, to) do
    {x, _} = state.arrays[to]
    Array.add(Array.slice(x, 3..0//-1), 0, into: Array.slice(x, 0..7//2))

    update(state, to, [], fn values ->
      for {value, i} <- Enum.with_index(values),
          do: if(rem(i, 2) == 0, do: Enum.at(values, 3 - div(i, 2)), else: value)
    end)
  end

  defp step(:task, state, {a, as}, to) do
    Flow.task!(state.flow, fn ->
      for k <- 1..2, do: blend(state, state.flow, a, elem(state.arrays[to], 0), k)
    end)

    update(state, to, [as], &blended(as, blended(as, &1, 1), 2))
  end

  defp step(:kill, state, {a, _}, to) do
    {x, _} = state.arrays[to]

    {victim, monitor} =
      spawn_monitor(fn ->
        Flow.task(state.flow, fn ->
          kernel = state.kernels[state.flow.context]
          half = OpenCL.launch(state.flow, kernel, [a, x, 1], global_size: div(@size, 2))
          with {:ok, _} <- half, do: Process.exit(self(), :kill)
        end)
      end)

    assert_receive {:DOWN, ^monitor, _, ^victim, reason}
    if reason == :killed, do: put(%{state | killed?: true}, to, x, :unknown), else: state
  end

  defp step(:read, state, _, key) do
    {x, values} = state.arrays[key]

    case Enum.random(1..3) do
      1 ->
        check(state, list(x), values)

      2 ->
        check(state, Enum.reverse(list(Array.slice(x, 7..0//-1))), values)

      3 ->
        check(
          state,
          for(<<n::32-native <- Buffer.read!(x, queue: anywhere(state))>>, do: n),
          values
        )
    end
  end

  defp step(:move, state, {a, as}, to),
    do: put(state, to, Array.to_device(Array.copy(a), Enum.random(state.queues)), as)

  # Whatever is pending on the array must still see it.
  defp step(:replace, state, _, key) do
    {x, _} = state.arrays[key]
    OpenCL.release!(x)
    assert_refused(fn -> list(x) end, "released", :released)
    replace(state, key)
  end
end
