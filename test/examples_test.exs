defmodule ExamplesTest do
  use Support.Case

  import ExUnit.CaptureIO

  defp run(name, arguments \\ []) do
    before = System.argv()
    System.argv(arguments)
    on_exit(fn -> System.argv(before) end)
    capture_io(fn -> Code.require_file("examples/#{name}.exs") end)
  end

  for name <- ~w(saxpy nbody heat tiled_matmul worker similarity kmeans) do
    @tag oclgrind: name == "tiled_matmul"
    test "#{name} checks its result" do
      assert run(unquote(name)) =~ "is right"
    end
  end

  for name <- ~w(conjugate_gradient fft_convolution radar) do
    test "#{name} checks and times a queue, a flow and a replay" do
      assert run(unquote(name)) =~ ~r/(is right.*\n +[\d.]+ ms .*\n.*){3}/
    end
  end

  pictures = [{"mandelbrot", 768, 576, 3}, {"blur", 320, 200, 1}, {"spectrogram", 509, 256, 1}]

  for {name, width, height, channels} <- pictures do
    test "#{name} checks its result, and writes a PNG" do
      path = Path.join(scratch(), "picture.png")
      assert run(unquote(name), [path]) =~ "is right"

      assert <<0x89, "PNG", _::32, 13::32, "IHDR", unquote(width)::32, unquote(height)::32, _::72,
               size::32, "IDAT", data::binary-size(size), crc::32, 0::32, "IEND",
               _::32>> = File.read!(path)

      assert crc == :erlang.crc32(["IDAT", data])
      assert byte_size(:zlib.uncompress(data)) == unquote(height * (1 + width * channels))
    end
  end

  test "a wrong result fails an example" do
    Code.require_file("examples/support.exs")

    assert_raise RuntimeError, ~r/wrong/, fn ->
      apply(Example, :check!, ["it", [1, 2], [1, 3], 0.5])
    end
  end
end
