defmodule TourTest do
  @moduledoc "Runs the notebook's cells, and compares its pictures with plain Elixir's."

  use ExUnit.Case

  import ExUnit.CaptureIO

  # These two take the place of Kino, which only displays. The header is that of its `:pixel` format.
  defmodule Kino.Image do
    def new(<<height::32, width::32, channels, data::binary>>, :pixel)
        when channels in 1..4 and byte_size(data) == height * width * channels,
        do: {:picture, {height, width, channels}, :binary.bin_to_list(data)}
  end

  defmodule Kino.Layout do
    def grid(items, columns: count) when length(items) == count, do: items
  end

  @height 256
  @width 384

  setup_all do
    ["Mix.install" <> _ | cells] =
      for [_, cell] <- Regex.scan(~r/^```elixir\n(.*?)^```/ms, File.read!("docs/tour.livemd")),
          do: cell

    {{outputs, _}, printed} =
      with_io(fn ->
        start = {[], Code.env_for_eval(file: "docs/tour.livemd")}
        Enum.map_reduce(["alias TourTest.Kino" | cells], start, &evaluate/2)
      end)

    [ripple, short, middle, long, fractal, fractal, edges] =
      for {:picture, _, _} = picture <- List.flatten(outputs), do: picture

    %{
      outputs: outputs,
      printed: printed,
      ripple: ripple,
      interference: [{12, short}, {24, middle}, {48, long}],
      fractal: fractal,
      edges: edges
    }
  end

  defp evaluate(cell, {binding, env}) do
    {output, binding, env} = Code.eval_quoted_with_env(Code.string_to_quoted!(cell), binding, env)

    {output, {binding, env}}
  end

  test "it lists the devices", %{outputs: outputs, printed: printed} do
    device = OpenCL.Device.default!()
    assert device in outputs
    assert printed =~ device.name
  end

  test "array functions draw a ripple", %{ripple: picture} do
    assert_heights(picture, &ripple(&1, {128, 192}, 32))
  end

  test "one fused kernel draws two ripples", %{interference: pictures, outputs: outputs} do
    for {length, picture} <- pictures do
      assert_heights(
        picture,
        &((ripple(&1, {128, 144}, length) + ripple(&1, {128, 240}, length)) / 2)
      )
    end

    assert Enum.any?(outputs, &match?("1 kernel, " <> _, &1))
  end

  test "a kernel draws the Mandelbrot set", %{fractal: fractal} do
    assert {:picture, {@height, @width, 3}, bytes} = fractal

    expected =
      for {row, column} <- pixels() do
        glow = escape(0.0, 0.0, column / 128 - 2.125, row / 128 - 1, 0)
        [min(12 * glow, 255), min(6 * glow, 255), min(24 * glow, 160)]
      end

    # Near the set's edge the count depends on rounding, and Elixir has doubles.
    differing = Enum.zip_with(Enum.chunk_every(bytes, 3), expected, &(&1 != &2))
    assert Enum.count(differing, & &1) < @height * @width / 1000
  end

  test "a kernel finds its edges", %{fractal: {:picture, _, bytes}, edges: edges} do
    sums = bytes |> Enum.chunk_every(3) |> Enum.map(&Enum.sum/1) |> List.to_tuple()
    at = &elem(sums, min(max(&1, 0), @height - 1) * @width + min(max(&2, 0), @width - 1))
    along_row = &(at.(&1, &2 - 1) + 2 * at.(&1, &2) + at.(&1, &2 + 1))
    along_column = &(at.(&1 - 1, &2) + 2 * at.(&1, &2) + at.(&1 + 1, &2))

    expected =
      for {row, column} <- pixels() do
        down = along_row.(row + 1, column) - along_row.(row - 1, column)
        across = along_column.(row, column + 1) - along_column.(row, column - 1)
        min(div(abs(down) + abs(across), 6), 255)
      end

    assert {:picture, {@height, @width, 1}, actual} = edges
    assert Enum.find(Enum.zip([pixels(), actual, expected]), fn {_, a, b} -> a != b end) == nil
  end

  test "a profile names both kernels, and counts the bytes read", %{outputs: outputs} do
    assert %OpenCL.Profile{kernels: kernels, transfers: [read]} = List.last(outputs)

    assert Enum.sort(for row <- kernels, do: {row.name, row.calls}) == [
             {"Tour.Filter.sobel", 1},
             {"Tour.Fractal.mandelbrot", 1}
           ]

    assert read.bytes == @height * @width
  end

  defp pixels, do: for(row <- 0..(@height - 1), column <- 0..(@width - 1), do: {row, column})

  defp ripple({row, column}, {y, x}, wavelength),
    do: :math.cos(2 * :math.pi() * :math.sqrt((row - y) ** 2 + (column - x) ** 2) / wavelength)

  # A byte is its height's grey without the fraction, give or take the rounding of f32.
  defp assert_heights(picture, height) do
    assert {:picture, {@height, @width, 1}, bytes} = picture
    errors = Enum.zip_with(pixels(), bytes, &abs(127.5 * (height.(&1) + 1) - 0.5 - &2))
    assert Enum.max(errors) < 0.55
  end

  defp escape(_, _, _, _, 64), do: 0
  defp escape(x, y, _, _, steps) when x * x + y * y > 4, do: steps

  defp escape(x, y, cx, cy, steps),
    do: escape(x * x - y * y + cx, 2 * x * y + cy, cx, cy, steps + 1)
end
