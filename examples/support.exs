defmodule Example do
  @moduledoc "What the examples share."

  alias OpenCL.{Array, Flow}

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

  @doc """
  Runs `body` with a map of `inputs` on a plain queue, on a flow and as a replay. It gives each
  result to `check` with the way's name, prints the best of three times, and returns the last result.
  """
  def three_ways(inputs, body, check) do
    queue = OpenCL.Queue.default(OpenCL.Device.default!())
    flow = Flow.new!(queue)
    joined = Map.new(inputs, fn {name, array} -> {name, Array.to_device(array, flow)} end)
    recording = Flow.record!(queue, inputs, body)

    ways = [
      {"on a queue", queue, fn -> body.(Map.new(inputs)) end},
      {"on a flow", flow, fn -> body.(joined) end},
      {"as a replay", queue, fn -> Flow.replay!(recording) && recording.result end}
    ]

    for {way, where, run} <- ways do
      {microseconds, result} =
        Enum.min_by(for(_ <- 1..3, do: Flow.time!(where, run)), &elem(&1, 0))

      check.(way, result)
      IO.puts("  #{Float.round(microseconds / 1000, 2)} ms #{way}")
    end

    Flow.finalize!(flow)
    recording.result
  end

  @doc "Writes u8 of `{height, width}` or `{height, width, 3}` to the script's argument, or to `name`."
  def write_png!(pixels, name) do
    [height, width | colour] = Tuple.to_list(Array.shape(pixels))
    bytes = Array.to_binary(pixels)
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
