defmodule StorageTest do
  @moduledoc "Every command on every kind of storage, since drivers crash on the rarer pairs."
  use Support.Case

  @moduletag needs: :images
  @bytes {:rgba, :unsigned_int8}

  for svm <- [false, :coarse, :fine], part? <- [false, true] do
    if svm, do: @tag(needs: :"#{svm}_svm")

    test "a #{if part?, do: "sub-buffer", else: "buffer"} with svm: #{svm}" do
      VM.run(fn ->
        queue = new_queue()
        whole = Buffer.new!(queue, 1024, svm: unquote(svm))
        offset = unquote(if part?, do: 512, else: 0)
        buffer = if offset > 0, do: Buffer.sub_buffer!(whole, offset, 64), else: whole

        {other, image} =
          {Buffer.from_binary!(queue, "12345678"),
           Image.new!(queue, {1, 1}, @bytes, data: "pixl")}

        Buffer.fill!(buffer, ".", size: 32)
        Buffer.write!(buffer, "ab")
        Buffer.copy!(other, buffer, to_offset: 2, size: 2)
        Buffer.write_rect!(buffer, "cd", {1, 2}, origin: 4, row_pitch: 6)
        Buffer.copy_rect!(other, buffer, {1, 2}, from_row_pitch: 4, to_origin: 5, to_row_pitch: 6)
        Image.copy!(image, buffer, to_offset: 12)
        Image.copy!(buffer, image)

        OpenCL.launch!(queue, kernel(queue, add_source()), [buffer, 0x01010101],
          global_size: 1,
          offset: 4
        )

        Queue.migrate!(queue, [buffer])
        Mapping.open!(buffer, [offset: 20, size: 2], &Mapping.write!(&1, "mm"))
        Buffer.copy!(buffer, other, size: 2)
        Buffer.copy_rect!(buffer, other, {1, 2}, from_origin: 4, from_row_pitch: 6, to_origin: 2)

        expected = "ab12c1....d5pixl////mm.."
        assert Buffer.read!(buffer, size: 24) == expected
        assert Buffer.read!(whole, offset: offset, size: 24) == expected
        assert Buffer.read_rect!(buffer, {2, 2}, row_pitch: 12) == "abpi"
        assert {Buffer.read!(other), Image.read!(image)} == {"abcd5678", "ab12"}
      end)
    end
  end

  # Its kernels and fills would use the start of the whole buffer.
  @tag needs: :rusticl
  test "Rusticl is given no image over a sub-buffer", %{queue: queue} do
    part = Buffer.sub_buffer!(Buffer.new!(queue, 1024), 512, 64)
    assert_error(Image.new(queue, {6}, @bytes, buffer: part), :unsupported, "sub-buffer")
  end

  for part? <- [false, true] do
    if part?, do: @tag(needs: :images_over_sub_buffers)

    test "an image over a #{if part?, do: "sub-buffer", else: "buffer"}" do
      VM.run(fn ->
        queue = new_queue()
        whole = Buffer.new!(queue, 1024)
        offset = unquote(if part?, do: 512, else: 0)

        image =
          Image.new!(queue, {6}, @bytes,
            buffer: if(offset > 0, do: Buffer.sub_buffer!(whole, offset, 64), else: whole)
          )

        {buffer, other} =
          {Buffer.from_binary!(queue, "buf1...."),
           Image.new!(queue, {2}, @bytes, data: "img1....")}

        with {:error, _} = refused <- Image.fill(image, {?f, ?i, ?l, ?l}) do
          assert_error(refused, :unsupported, "fill its buffer")
          assert OpenCL.info!(queue.device, :driver_version) =~ ~r/^3\./
          Buffer.fill!(whole, "fill")
        end

        Image.write!(image, "writ", origin: 1, region: 1)
        Image.copy!(buffer, image, to_origin: 2, region: 1)
        Image.copy!(other, image, to_origin: 3, region: 1)
        Mapping.open!(image, [origin: 4, region: 1], &Mapping.write!(&1, "mapd"))
        Image.copy!(image, buffer, from_origin: 1, region: 1, to_offset: 4)
        Image.copy!(image, other, from_origin: 4, region: 1, to_origin: 1)

        assert Image.read!(image) == "fillwritbuf1img1mapdfill"
        assert Buffer.read!(whole, offset: offset, size: 24) == "fillwritbuf1img1mapdfill"
        assert {Buffer.read!(buffer), Image.read!(other)} == {"buf1writ", "img1mapd"}

        last =
          kernel(
            queue,
            "kernel void last(read_only image1d_buffer_t i, global uchar4 *o) { *o = convert_uchar4(read_imageui(i, 4)); }"
          )

        OpenCL.launch!(queue, last, [image, buffer], global_size: 1)
        assert Buffer.read!(buffer, size: 4) == "mapd"
      end)
    end
  end
end
