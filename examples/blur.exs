# Blurs a test card. Usage: mix run examples/blur.exs [FILE.png]
Code.require_file("support.exs", __DIR__)

defmodule Blur do
  use OpenCL.Kernels
  alias OpenCL.Array

  @weights {1, 4, 6, 4, 1}

  defkernel card({row, column}, image) do
    image[{row, column}] =
      if rem(div(row, 16) + div(column, 16), 2) == 0, do: 255, else: rem(row, 200)
  end

  defkernel blur({row, column}, from, to) do
    {height, width} = shape(from)

    total =
      for down <- -2..2, across <- -2..2, reduce: 0 do
        total ->
          pixel = from[{clamp(row + down, height), clamp(column + across, width)}]
          total + elem(@weights, down + 2) * elem(@weights, across + 2) * pixel
      end

    to[{row, column}] = div(total + 128, 256)
  end

  defhelper clamp(index, size), do: index |> max(0) |> min(size - 1)

  def in_elixir(bytes, {height, width}) do
    for row <- 0..(height - 1), column <- 0..(width - 1) do
      for down <- -2..2, across <- -2..2, reduce: 128 do
        total ->
          at =
            min(max(row + down, 0), height - 1) * width + min(max(column + across, 0), width - 1)

          total + elem(@weights, down + 2) * elem(@weights, across + 2) * :binary.at(bytes, at)
      end
      |> div(256)
    end
  end

  def main do
    shape = {200, 320}
    {sharp, soft} = {Array.zeros(shape, :u8), Array.zeros(shape, :u8)}
    OpenCL.parallel_for(shape, card(), [sharp])
    OpenCL.parallel_for(shape, blur(), [sharp, soft])
    Example.check!("the blur", Array.to_list(soft), in_elixir(Array.to_binary(sharp), shape))
    Example.write_png!(soft, "blur.png")
  end
end

Example.run(&Blur.main/0)
