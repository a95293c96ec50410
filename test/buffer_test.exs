defmodule BufferTest do
  use Support.Case

  @moduletag :oclgrind

  test "writes, reads, copies and fills parts of a buffer", %{queue: queue} do
    {a, b} = {Buffer.new!(queue, 12), Buffer.from_binary!(queue, ["ab", [?c | "d"], "efgh"])}
    Buffer.fill!(a, "xy", offset: 2, size: 4)
    Buffer.copy!(b, a, from_offset: 5, to_offset: 7)
    Buffer.write!(a, [?!], offset: 11)
    assert Buffer.read!(a) == <<0, 0, "xyxy", 0, "fgh", 0, "!">>
    assert Buffer.read!(a, offset: 7, size: 2) == "fg"
    assert inspect(a) == "#OpenCL.Buffer<12 bytes on #{queue.device.filter}>"
  end

  @tag oclgrind: false
  test "a fill of any size sets its range and no more", %{device: device} do
    properties = OpenCL.info!(device, :queue_properties)

    for options <- [[], [profiling: true], [out_of_order: true]],
        options != [out_of_order: true] or :out_of_order_exec_mode_enable in properties,
        queue = new_queue(options),
        unit <- ["a", "ab", "aaaa", "abcd", pattern(16), pattern(128)],
        width = byte_size(unit),
        {offset, size} <- [
          {0, 256},
          {width, 3 * width},
          {128, 1_048_576},
          {width, 1_500_032 + width}
        ] do
      buffer = Buffer.new!(queue, offset + size + 5)
      filled = Buffer.fill!(buffer, unit, offset: offset, size: size)

      assert Buffer.read!(buffer, wait_for: [filled]) ==
               <<0::size(8 * offset), :binary.copy(unit, div(size, width))::binary, 0::40>>

      assert OpenCL.info!(filled, :command_type) == :fill_buffer
    end
  end

  test "every size around the thresholds comes back whole", %{queue: queue} do
    for size <- [1, 63, 64, 65, 1024, 1025, 65_536, 65_537, 3_000_001] do
      <<_::3, unaligned::binary-size(size), _::5>> = <<0::3, pattern(size)::binary, 0::5>>

      for data <- [pattern(size), unaligned, [[], pattern(size)]] do
        buffer = Buffer.new!(queue, size)
        Buffer.write!(buffer, data)
        assert Buffer.read!(buffer) == pattern(size)
      end
    end
  end

  test "moving no bytes is not an error", %{queue: queue} do
    buffer = Buffer.from_binary!(queue, "abcd")
    assert Event.await(Buffer.write!(buffer, "", offset: 4)) == :ok
    assert Buffer.read!(buffer, offset: 4) == ""
  end

  test "ranges and terms that are wrong name the argument", %{queue: queue} do
    buffer = Buffer.new!(queue, 8)
    huge = Bitwise.bsl(1, 64) - 1

    for {result, words} <- [
          {Buffer.new(queue, 0), "size"},
          {Buffer.new(queue, huge), "device's limit"},
          {Buffer.new(queue, -1), "size"},
          {Buffer.new(:gpu, 1), "queue"},
          {Buffer.new(queue, 1, acces: :read_only), ["acces", "access"]},
          {Buffer.new(queue, 64 * 1024 * 1024, data: "abcd"), "4 bytes"},
          {Buffer.write(buffer, "123456789"), "8 bytes"},
          {Buffer.write(buffer, [1, 256]), ["data", "256"]},
          {Buffer.write(buffer, <<1::3>>), "bitstring"},
          {Buffer.write(queue, "1"), ["buffer", "a queue"]},
          {Buffer.read(buffer, offset: huge, size: 2), "offset"},
          {Buffer.read(buffer, timeout: -1), "timeout"},
          {Buffer.read(buffer, wait_for: [buffer]), ["wait_for", "an event"]},
          {Buffer.fill(buffer, "abc"), "pattern"},
          {Buffer.fill(buffer, "ab", offset: 1, size: 2), "multiples"},
          {Buffer.copy(buffer, buffer, to_offset: 2, size: 4), "overlap"},
          {Buffer.copy(buffer, Buffer.new!(queue, 4)), "destination"},
          {Buffer.read(buffer, queue: Queue.new!(Context.new!(queue.device))), "another context"}
        ] do
      assert_error(result, :invalid_argument, words)
    end

    assert Buffer.read!(buffer) == <<0::64>>
  end

  test "a list that shares its parts cannot make the VM flatten for ever", %{queue: queue} do
    doubled = Enum.reduce(1..70, [pattern(1_000_000)], fn _, list -> [list | list] end)
    assert_error(Buffer.write(Buffer.new!(queue, 8), doubled), :invalid_argument, "more than")
  end

  test "a sub-buffer shares its parent's bytes, and outlives its release", %{
    queue: queue,
    device: device
  } do
    step = div(OpenCL.info!(device, :mem_base_addr_align), 8)
    parent = Buffer.new!(queue, 4 * step)
    part = Buffer.sub_buffer!(parent, step, 2 * step)
    inner = Buffer.sub_buffer!(part, step, 8)
    OpenCL.launch!(queue, kernel(queue, add_source()), [inner, 7], global_size: 2)
    assert Buffer.read!(parent, offset: 2 * step - 4, size: 16) == ints([0, 7, 7, 0])
    assert %{associated_memobject: ^parent, size: 8} = OpenCL.info!(inner)

    assert_error(Buffer.sub_buffer(parent, 1, 4), :invalid_argument, "alignment")
    assert_error(Buffer.sub_buffer(part, step, step + 1), :invalid_argument, "past the end")

    assert_error(
      Buffer.copy(inner, parent, to_offset: 2 * step + 4),
      :invalid_argument,
      "overlap"
    )

    OpenCL.release!(parent)
    assert read_ints(inner) == [7, 7]
  end

  test "rectangles", %{queue: queue} do
    grid = [row_pitch: 4, slice_pitch: 12]
    buffer = Buffer.from_binary!(queue, "abcdefghijklmnopqrstuvwx")
    assert Buffer.read_rect!(buffer, {2, 2, 2}, [origin: {1, 1}] ++ grid) == "fgjkrsvw"

    padded =
      Buffer.read_rect_async!(buffer, {2, 2}, [host_origin: {1, 1}, host_row_pitch: 4] ++ grid)

    assert Event.await!(padded) == <<0, 0, 0, 0, 0, "ab", 0, 0, "ef", 0>>

    Buffer.write_rect!(buffer, "12.34", {2, 2}, [origin: {2, 0, 1}, host_row_pitch: 3] ++ grid)
    assert Buffer.read!(buffer) == "abcdefghijklmn12qr34uvwx"

    other = Buffer.new!(queue, 6)

    Buffer.copy_rect!(buffer, other, {2, 2},
      from_origin: {2, 3},
      from_row_pitch: 4,
      to_origin: 1,
      to_row_pitch: 3
    )

    assert Buffer.read!(other) == <<0, "12", 0, "34">>

    for {result, words} <- [
          {Buffer.write_rect(buffer, "1234", {2, 2}, host_row_pitch: 4096), "4098 are needed"},
          {Buffer.read_rect(buffer, {2, 7}, row_pitch: 4), "past the end"},
          {Buffer.read_rect(buffer, {2, 3}, host_row_pitch: Bitwise.bsl(1, 63)), "too large"},
          {Buffer.read_rect(buffer, {2, 0}), "empty"}
        ] do
      assert_error(result, :invalid_argument, words)
    end
  end

  test "migration keeps the contents", %{queue: queue} do
    buffer = Buffer.from_binary!(queue, "kept")

    for to <- [:host, :device],
        do: assert(Event.await(Queue.migrate!(queue, [buffer], to: to)) == :ok)

    assert Buffer.read!(buffer) == "kept"
  end

  describe "a mapping" do
    test "reads and writes within its range, and not after the unmap", %{queue: queue} do
      buffer = Buffer.from_binary!(queue, "abcdefgh", pinned: true)
      mapping = Mapping.new!(buffer, offset: 2, size: 4)
      before = Mapping.read!(mapping)
      Mapping.write!(mapping, "XY", offset: 1)
      assert {before, Mapping.read!(mapping, offset: 1)} == {"cdef", "XYf"}
      assert_error(Mapping.write(mapping, "XY", offset: 3), :invalid_argument, "past the end")

      Mapping.unmap!(mapping)
      assert_error(Mapping.read(mapping), :released)
      assert Buffer.read!(buffer) == "abcXYfgh"
    end

    test "allows only its access", %{queue: queue} do
      buffer = Buffer.new!(queue, 4)

      assert_error(
        Mapping.open!(buffer, [access: :read_only], &Mapping.write(&1, "x")),
        :invalid_argument,
        "writing"
      )

      assert_error(
        Mapping.open!(buffer, [access: :write_only], &Mapping.read/1),
        :invalid_argument,
        "reading"
      )
    end

    @tag oclgrind: false
    test "ends when it is dropped, or when its function raises", %{queue: queue} do
      buffer = Buffer.new!(queue, 4)
      in_process(fn -> Mapping.write!(Mapping.new!(buffer), "left") end)
      eventually(fn -> assert OpenCL.info!(buffer, :map_count) == 0 end)

      assert_raise RuntimeError, fn ->
        Mapping.open(buffer, [], &(send(self(), &1) && raise("inside")))
      end

      # Drivers lower the count a moment after the unmap has completed.
      eventually(fn -> assert OpenCL.info!(buffer, :map_count) == 0 end)
      assert_received %Mapping{} = mapping
      assert_error(Mapping.read(mapping), :released)
      assert Buffer.read!(buffer) == "left"
    end
  end
end
