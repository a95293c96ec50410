defmodule ImageTest do
  use Support.Case

  @moduletag needs: :images
  @moduletag :oclgrind
  @bytes {:rgba, :unsigned_int8}

  for {type, size, coordinates} <- [
        {:image1d, {5}, "x"},
        {:image1d_array, {5, 3}, "(int2)(x, y)"},
        {:image2d, {5, 3}, "(int2)(x, y)"},
        {:image2d_array, {5, 3, 2}, "(int4)(x, y, z, 0)"},
        {:image3d, {5, 3, 2}, "(int4)(x, y, z, 0)"}
      ] do
    test "#{type} starts as zeros, and holds what is written for the host and for kernels", %{
      queue: queue
    } do
      size = unquote(Macro.escape(size))
      data = pattern(4 * Tuple.product(size))
      image = Image.new!(queue, size, @bytes, type: unquote(type))
      assert {image.type, image.size, image.format} == {unquote(type), size, @bytes}
      assert Image.read!(image) == :binary.copy(<<0>>, byte_size(data))
      Image.write!(image, data)
      assert Image.read!(image) == data

      unpack =
        kernel(queue, """
        kernel void unpack(read_only #{unquote(type)}_t image, global uchar4 *out) {
          int x = get_global_id(0), y = get_global_id(1), z = get_global_id(2);
          out[(z * 3 + y) * 5 + x] = convert_uchar4(read_imageui(image, #{unquote(coordinates)}));
        }
        """)

      for source <- [image, Image.new!(queue, size, @bytes, type: unquote(type), data: data)] do
        out = Buffer.new!(queue, byte_size(data))
        OpenCL.launch!(queue, unpack, [source, out], global_size: size)
        assert Buffer.read!(out) == data
      end
    end
  end

  test "an image made from a buffer shares its bytes", %{queue: queue} do
    buffer = Buffer.new!(queue, 16)
    image = Image.new!(queue, {4}, @bytes, buffer: buffer)
    Buffer.write!(buffer, "abcd", offset: 4)

    assert {image.type, Image.read!(image, region: 3)} ==
             {:image1d_buffer, <<0::32, "abcd", 0::32>>}

    assert OpenCL.info!(image, :buffer) == buffer
    assert_error(Image.new(queue, {5}, @bytes, buffer: buffer), :invalid_argument, "past the end")
  end

  # Oclgrind ignores the pitch of initial data, and counts the padded formats otherwise.
  @tag oclgrind: false
  test "regions and pitches, with zeros for padding", %{queue: queue} do
    image = Image.new!(queue, {2, 2}, @bytes, data: "aaaabbbb....ccccdddd", row_pitch: 12)
    assert Image.read!(image) == "aaaabbbbccccdddd"
    assert Image.read!(image, origin: {1, 0}, row_pitch: 8) == <<"bbbb", 0::32, "dddd", 0::32>>
    Image.write!(image, "1111....2222", region: {1, 2}, row_pitch: 8)
    assert Event.await!(Image.read_async!(image)) == "1111bbbb2222dddd"

    layers = Image.new!(queue, {1, 2}, @bytes, type: :image1d_array, data: "aaaabbbb")
    assert Image.read!(layers, slice_pitch: 8) == <<"aaaa", 0::32, "bbbb", 0::32>>
    volume = Image.new!(queue, {1, 2, 2}, @bytes, data: "aaaabbbbccccdddd")
    assert Image.read!(volume, origin: {0, 1}, slice_pitch: 8) == <<"bbbb", 0::32, "dddd", 0::32>>
  end

  test "fills, and copies between images and buffers", %{queue: queue} do
    {image, other} = {Image.new!(queue, {2, 2}, @bytes), Image.new!(queue, {2, 2}, @bytes)}
    buffer = Buffer.from_binary!(queue, "....wxyz........")
    Image.fill!(image, {?a, ?b, ?c, ?d}, origin: {1, 0})
    Image.copy!(buffer, image, from_offset: 4, to_origin: {0, 1}, region: {1, 1})
    Image.copy!(image, other, from_origin: {0, 1})
    Image.copy!(other, buffer, to_offset: 8, region: {2, 1})
    assert Buffer.read!(buffer) == "....wxyzwxyzabcd"

    real = Image.new!(queue, {1, 1}, {:rgba, :float})
    Image.fill!(real, {0.5, 1, -2, 0})
    assert Image.read!(real) == floats([0.5, 1, -2, 0])
    assert_error(Image.copy(real, image), :invalid_argument, "different formats")
  end

  test "a sampler interpolates, and a kernel writes an image", %{queue: queue} do
    stretch =
      kernel(queue, """
      kernel void stretch(read_only image2d_t from, sampler_t sampler, write_only image2d_t to) {
        int x = get_global_id(0);
        write_imagef(to, (int2)(x, 0), read_imagef(from, sampler, (float2)(0.5f + 0.5f * x, 0.5f)));
      }
      """)

    from = Image.new!(queue, {2, 1}, {:rgba, :float}, data: floats([0, 2, 4, 6, 8, 10, 12, 14]))

    {to, sampler} =
      {Image.new!(queue, {4, 1}, {:rgba, :float}), Sampler.new!(queue, filter: :linear)}

    OpenCL.launch!(queue, stretch, [from, sampler, to], global_size: 4)
    assert Image.read!(to) == floats([0, 2, 4, 6, 4, 6, 8, 10, 8, 10, 12, 14, 8, 10, 12, 14])

    assert %{filter_mode: :linear, addressing_mode: :clamp_to_edge, normalized_coords: false} =
             OpenCL.info!(sampler)

    for {arguments, words} <- [
          {[Buffer.new!(queue, 4), sampler, to], ["image2d_t from", "a 2D image", "a buffer"]},
          {[Image.new!(queue, {2}, @bytes), sampler, to], ["a 2D image", "a 1D image"]},
          {[from, <<1::64>>, to], ["a sampler", "binary of 8 bytes"]}
        ] do
      assert_error(
        OpenCL.launch(queue, stretch, arguments, global_size: 1),
        :invalid_argument,
        words
      )
    end
  end

  @tag needs: :images_from_buffers, oclgrind: false
  test "copying an image onto its own new buffer shows nothing of an earlier owner", %{
    queue: queue
  } do
    earlier = Buffer.new!(queue, 4096)
    Event.await!(Buffer.fill!(earlier, <<255>>))
    OpenCL.release!(earlier)
    buffer = Buffer.new!(queue, 4096)
    _refused_or_not = Image.copy(Image.new!(queue, {256, 4}, @bytes, buffer: buffer), buffer)
    assert Buffer.read!(buffer) == <<0::4096*8>>
  end

  test "a mapped image has the driver's pitch", %{queue: queue} do
    image = Image.new!(queue, {2, 2}, @bytes, data: "aaaabbbbccccdddd")

    Mapping.open!(image, [origin: {1, 0}], fn mapping ->
      assert Mapping.read!(mapping) == <<"bbbb", 0::size(mapping.row_pitch - 4)-unit(8), "dddd">>
      Mapping.write!(mapping, "DDDD", offset: mapping.row_pitch)
    end)

    assert Image.read!(image) == "aaaabbbbccccDDDD"
  end

  @tag oclgrind: false
  test "every supported format holds its bytes", %{queue: queue} do
    formats = Image.formats!(queue)
    assert @bytes in formats

    for {order, type} = format <- formats, is_atom(order) and is_atom(type) do
      size = 6 * OpenCL.info!(Image.new!(queue, {3, 2}, format), :element_size)
      assert Image.read!(Image.new!(queue, {3, 2}, format)) == <<0::size(size)-unit(8)>>
      assert Image.read!(Image.new!(queue, {3, 2}, format, data: pattern(size))) == pattern(size)
    end
  end

  test "too little data, and regions or pitches that reach too far, are errors", %{
    queue: queue,
    device: device
  } do
    image = Image.new!(queue, {2, 2}, @bytes)
    huge = Bitwise.bsl(1, 62)

    for {result, words} <- [
          {Image.new(queue, {4096, 4096}, @bytes, data: "abcd"), "4 bytes"},
          {Image.new(queue, {huge, huge}, @bytes), "limit"},
          {Image.new(queue, {2, 0}, @bytes), "zero"},
          {Image.new(queue, {2, 2}, @bytes, type: :image3d), "depth"},
          {Image.new(queue, {2, 2}, {:rgba, :byte}), "channel type"},
          {Image.write(image, pattern(16), row_pitch: 4096), "4104 are needed"},
          {Image.write(image, pattern(17)), "17 bytes"},
          {Image.read(image, row_pitch: 4), "at least 8"},
          {Image.read(image, row_pitch: huge), "limit"},
          {Image.read(image, origin: {1, 1}, region: {2, 1}), "inside the image"},
          {Image.copy(image, Buffer.new!(queue, 15)), "destination"},
          {Image.copy(image, image), "overlap"},
          {Image.fill(image, {0.5, 0, 0, 0}), "color"},
          {Buffer.read(image), "a 2D image"}
        ] do
      assert_error(result, :invalid_argument, words)
    end

    assert_error(Image.new(queue, {2, 2}, {:rgb, :unorm_int_101010_2}), :unsupported, [
      "rgb",
      device.name
    ])
  end
end
