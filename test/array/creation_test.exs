defmodule Array.CreationTest do
  use Support.ArrayCase

  test "every integer type holds its extremes, in the layout of Nx, and nothing beyond them" do
    for kind <- [:s, :u], bits <- [8, 16, 32, 64] do
      least = if kind == :s, do: -(2 ** (bits - 1)), else: 0
      most = least + 2 ** bits - 1
      x = Array.from_list([least, most], :"#{kind}#{bits}")

      assert {Array.type(x), Array.shape(x), Array.size(x)} == {{kind, bits}, {2}, 2}
      assert Array.to_binary(x) == <<least::size(bits)-native, most::size(bits)-native>>
      assert list(x) == [least, most]
      assert_refused(fn -> Array.from_list([0, most + 1], {kind, bits}) end, ["[1]", "#{most}"])
      assert_refused(fn -> Array.from_list([least - 1], {kind, bits}) end, "#{kind}#{bits}")
    end
  end

  @tag needs: :f64
  test "floats and complex numbers round-trip with their special values" do
    for {type, largest} <- [f16: 65504.0, f32: 3.4028234663852886e38, f64: 1.7976931348623157e308] do
      values = [1.5, -largest, :nan, :infinity, :neg_infinity]
      assert list(Array.from_list(values, type)) == values
      assert_refused(fn -> Array.from_list([2 * trunc(largest)], type) end, "#{type}")
    end

    assert Array.to_binary(Array.from_list([1, :nan], :f16)) ==
             <<0x3C00::16-native, 0x7E00::16-native>>

    for type <- [:c64, :c128] do
      given = [{1, -2.5}, 3, %{re: :nan, im: 0.5}]
      assert list(Array.from_list(given, type)) == [{1.0, -2.5}, {3.0, 0.0}, {:nan, 0.5}]
    end
  end

  test "shapes come from nesting or the option, and may be empty or have no axes" do
    assert Array.shape(Array.from_list([[[1], [2]], [[3], [4]], [[5], [6]]], :u8)) == {3, 2, 1}
    assert list(Array.from_binary("abcdef", :u8, shape: {3, 2})) == [~c"ab", ~c"cd", ~c"ef"]
    assert list(Array.from_list([1, 2], :u8, shape: [2, 1])) == [[1], [2]]

    for value <- [7, [], [[], []]], do: assert(list(Array.from_list(value, :s32)) == value)
    assert list(Array.from_binary("", :f32, shape: {0, 5})) == []
  end

  test "bad data is refused with its cause" do
    for {fun, words} <- [
          {fn -> Array.from_list([[1, 2], [3]], :s32) end, ["ragged", "[1]", "list of 2"]},
          {fn -> Array.from_list([[1], 2], :s32) end, ["ragged"]},
          {fn -> Array.from_list([[1, 2], [3, [4]]], :s32) end, ["[1, 1]", "[4]"]},
          {fn -> Array.from_list([1 | 2], :s32) end, ["an improper list"]},
          {fn -> Array.from_list([1.5], :s32) end, ["integer", "1.5"]},
          {fn -> Array.from_list([:nan], :u8) end, ["nan"]},
          {fn -> Array.from_list([1], :f24) end, ["type", "f24"]},
          {fn -> Array.from_binary("abcde", :f32) end, ["5 bytes", "f32"]},
          {fn -> Array.from_binary("abcd", :u8, shape: {2, 3}) end, ["{2, 3}", "6", "4"]},
          {fn -> Array.zeros({2, -1}, :u8) end, ["shape"]},
          {fn -> Array.full(3, 256, :u8) end, ["256", "u8"]},
          {fn -> Array.iota(257, :u8) end, ["last index", "256"]},
          {fn -> Array.zeros(1, :u8, devise: 1) end, ["devise", "device"]}
        ] do
      assert_refused(fun, words)
    end

    assert_refused(fn -> Array.zeros(2 ** 46, :f32) end, ["f32", "limit"])
  end

  test "an array whose fields were changed never reaches a kernel" do
    x = Array.iota(4, :u8)
    slice = Array.slice(x, 1..2)

    for forged <- [%{x | shape: {4000}}, %{x | type: {:f, 64}}, %{slice | shape: {4}}] do
      assert_refused(fn -> Array.sum(forged) end, "do not fit its memory")
    end
  end

  in_each_style do
    test "zeros, full, iota and like", %{queue: queue, lengths: lengths} do
      for n <- lengths do
        assert list(Array.full(n, -3, :s16, queue: queue)) == List.duplicate(-3, n)
        x = Array.iota(n, :s32, queue: queue)
        assert list(x) == Enum.to_list(0..(n - 1)//1)
        like = Array.like(x)
        OpenCL.release!(x)
        assert {list(like), like.queue} == {List.duplicate(0, n), queue}
      end

      assert list(Array.iota({2, 3}, :f32, axis: 0, queue: queue)) == [[0, 0, 0], [1, 1, 1]]
      assert list(Array.like(Array.zeros(5, :u8), shape: 1, type: :c64)) == [{0.0, 0.0}]
    end
  end

  test "arrays and buffers stand for each other", %{queue: queue} do
    buffer = Buffer.from_binary!(queue, ints([1, 2, 3, 4]))
    x = Array.from_buffer(buffer, :s32, shape: {2, 2})
    add = kernel(queue, add_source())
    OpenCL.launch!(queue, add, [x, 10], global_size: 4)

    assert list(x) == [[11, 12], [13, 14]]
    assert read_ints(buffer) == [11, 12, 13, 14]
    assert {Array.queue(buffer), Array.device(buffer)} == {queue, queue.device}

    assert_error(Buffer.read(Array.slice(x, 1)), :invalid_argument, "a slice of an array")

    OpenCL.release!(x)
    assert_refused(fn -> Array.sum(x) end, "released", :released)
  end

  test "inspect shows the type, shape, device and values" do
    on = "on #{Device.filter_string(Device.default!())}"
    x = Array.iota({2, 3}, :u8)
    assert inspect(x) == "#OpenCL.Array<u8[2][3] #{on} [[0, 1, 2], [3, 4, 5]]>"
    assert inspect(x, limit: 4) == "#OpenCL.Array<u8[2][3] #{on} [[0, ..., 2], [3, ..., 5]]>"
    assert inspect(Array.slice(x, [:all, 1])) == "#OpenCL.Array<u8[2] #{on} [1, 4]>"
    assert inspect(Array.from_list(:nan, :f32)) == "#OpenCL.Array<f32 #{on} :nan>"
    assert inspect(Array.zeros(10_000_000, :u8), limit: 2) =~ "[0, ..., 0]>"
    assert inspect(Array.zeros({0, 2}, :u8)) =~ " []>"
    OpenCL.release!(x)
    assert inspect(x) =~ "(released)"
  end

  test "inspect does not hang behind a busy queue", %{queue: queue} do
    x = Array.zeros(1, :u8, queue: queue)
    gate = Event.new!(queue)
    Queue.barrier!(queue, wait_for: [gate])
    assert inspect(x) =~ "still being computed"
    Event.complete!(gate)
  end

  test "Erlang has the same arrays, with maps for names and options" do
    x = :opencl_array.from_list([1, 2, 3], {:s, 32})
    y = :opencl_array.map(%{a: x, k: 0.5}, ~c"k * a", %{type: :f32})
    assert :ok = :opencl.parallel_for(3, "y[i] += 1;", %{y: y})
    assert :opencl_array.to_list(y) == [1.5, 2.0, 2.5]
    assert {:opencl, %{reason: :invalid_argument}} = catch_error(:opencl_array.sum(:x))
  end
end
