defmodule Example do
  @moduledoc "What the examples share."

  @doc "Runs an example, unless `load/1` only wants its module."
  def run(main), do: unless(Process.get(__MODULE__), do: main.())

  def load(name) do
    Process.put(__MODULE__, :loading)
    Code.require_file("#{name}.exs", __DIR__)
    Process.delete(__MODULE__)
  end

  @doc "Raises, so that the script fails, unless the numbers agree within `tolerance`."
  def check!(what, computed, expected, tolerance \\ 0) do
    {computed, expected} = {List.flatten([computed]), List.flatten([expected])}
    errors = Enum.zip_with(computed, expected, &abs(&1 - &2))

    if length(computed) != length(expected) or Enum.max(errors) > tolerance,
      do: raise("#{what} is wrong, by up to #{Enum.max(errors)}")

    IO.puts("#{what} is right on #{OpenCL.Device.default!().name}")
  end

  @doc "Writes u8 of `{height, width}` or `{height, width, 3}` to the script's argument, or to `name`."
  def write_png!(pixels, name) do
    [height, width | colour] = Tuple.to_list(OpenCL.Array.shape(pixels))
    bytes = OpenCL.Array.to_binary(pixels)
    row = div(byte_size(bytes), height)
    header = <<width::32, height::32, 8, if(colour == [], do: 0, else: 2), 0, 0, 0>>
    data = :zlib.compress(for <<line::binary-size(row) <- bytes>>, do: [0, line])

    chunks =
      for {type, body} <- [{"IHDR", header}, {"IDAT", data}, {"IEND", ""}],
          do: [<<byte_size(body)::32>>, type, body, <<:erlang.crc32([type, body])::32>>]

    path = List.first(System.argv(), name)
    File.write!(path, [<<0x89, "PNG\r\n", 0x1A, "\n">>, chunks])
    IO.puts("wrote #{path}")
  end
end
