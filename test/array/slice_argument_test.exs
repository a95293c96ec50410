defmodule Array.SliceArgumentTest do
  use Support.ArrayCase

  alias OpenCL.Flow

  @moduletag :oclgrind

  setup %{queue: queue}, do: %{add: kernel(queue, add_source())}

  test "a kernel changes a slice's own elements, wherever they lie", %{queue: queue, add: add} do
    for where <- [queue, Flow.new!(queue)],
        range <- [0..9, 1024..1100, 3..40, 5..900//7, 20..1//-1] do
      x = Array.iota(1200, :s32, queue: where)
      OpenCL.launch!(where, add, [Array.slice(x, range), 5000], global_size: Range.size(range))
      assert list(x) == for(i <- 0..1199, do: if(i in range, do: i + 5000, else: i))
    end
  end

  test "it sees a slice in the slice's order, beside others of the same array", %{queue: queue} do
    source =
      "kernel void swap(global int *a, global int *b) { int i = get_global_id(0), t = a[i]; a[i] = b[i]; b[i] = t; }"

    x = Array.iota({3, 3}, :s32, queue: queue)
    slices = [Array.slice(x, [:all, 0]), Array.slice(x, [2..0//-1, 2])]
    OpenCL.launch!(queue, kernel(queue, source), slices, global_size: 3)
    assert list(x) == [[8, 1, 6], [5, 4, 3], [2, 7, 0]]
  end

  test "a slice that is given twice is one memory", %{queue: queue} do
    source =
      "kernel void both(global int *a, global int *b) { int i = get_global_id(0); a[i] += 10; b[i] *= 2; }"

    x = Array.iota(4, :s32, queue: queue)
    slices = [Array.slice(x, 1..2), Array.slice(x, 1..2)]
    OpenCL.launch!(queue, kernel(queue, source), slices, global_size: 2)
    assert list(x) == [0, 22, 24, 3]
  end

  test "its event comes after the slice has the results", %{queue: queue, add: add} do
    {x, other} = {Array.iota(4, :s32, queue: queue), new_queue()}
    gate = Event.new!(queue)

    event =
      OpenCL.launch!(other, add, [Array.slice(x, 1..3//2), 10], global_size: 2, wait_for: [gate])

    Event.complete!(gate)
    Event.await!(event)
    assert list(x) == [0, 11, 2, 13]
  end

  test "a recording launches on slices, and takes others in their place", %{
    queue: queue,
    add: add
  } do
    x = Array.iota({2, 3}, :s32, queue: queue)
    column = &Array.slice(x, [:all, &1])

    recording =
      Flow.record!(queue, [part: column.(0), middle: column.(1)], fn %{part: part, middle: middle} ->
        OpenCL.launch!(queue, add, [part, 10], global_size: 2)
        OpenCL.launch!(queue, add, [middle, 100], global_size: 2)
        Array.negate(part)
      end)

    Flow.replay!(recording)
    assert {list(x), list(recording.result)} == {[[10, 101, 2], [13, 104, 5]], [-10, -13]}
    Flow.replay!(recording, part: column.(2))
    assert {list(x), list(recording.result)} == {[[10, 201, 12], [13, 204, 15]], [-12, -15]}
  end

  test "it refuses a slice whose memory it also writes by another way", %{queue: queue, add: add} do
    x = Array.iota(4, :s32, queue: queue)
    body = &(OpenCL.launch!(queue, add, [x, 1], global_size: 4) && Array.negate(&1.part))

    assert_refused(fn -> Flow.record!(queue, [part: Array.slice(x, 1..2)], body) end, [
      "part",
      "copy it first"
    ])
  end
end
