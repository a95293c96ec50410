# Draws the spectrogram of a rising tone and a steady one.
# Usage: mix run examples/spectrogram.exs [spectrogram.png]
Code.require_file("support.exs", __DIR__)

defmodule Spectrogram do
  use OpenCL.Kernels
  alias OpenCL.Array

  @samples 65_536
  @window 512
  @hop 128
  @frames div(@samples - @window, @hop) + 1
  @bins div(@window, 2)
  # In cycles per sample.
  @from 0.02
  @to 0.45

  defkernel cut({frame, n}, signal, frames) do
    hann = 0.5 - 0.5 * :math.cos(2 * :math.pi() * n / @window)
    frames[{frame, n}] = hann * signal[frame * @hop + n]
  end

  # Time runs to the right and frequency upwards, over 60 dB.
  defkernel shade({row, frame}, magnitudes, pixels) do
    decibels = 20 * :math.log10(magnitudes[{frame, @bins - 1 - row}] / (@window / 4) + 1.0e-9)
    pixels[{row, frame}] = round(255 * min(max(1 + decibels / 60, 0), 1))
  end

  def draw(%{signal: signal}) do
    frames = Array.empty({@frames, @window}, :f32, queue: Array.queue(signal))
    pixels = Array.empty({@bins, @frames}, :u8, queue: Array.queue(signal))
    OpenCL.parallel_for({@frames, @window}, cut(), [signal, frames])
    OpenCL.parallel_for({@bins, @frames}, shade(), [Array.abs(Array.fft(frames)), pixels])
    pixels
  end

  def main do
    slope = (@to - @from) / @samples
    tone = &:math.sin(2 * :math.pi() * &1)

    signal =
      for n <- 0..(@samples - 1),
          do: 0.9 * tone.(@from * n + slope * n * n / 2) + 0.05 * tone.(0.3 * n)

    rising =
      for frame <- 0..(@frames - 1),
          do: @bins - 1 - (@from + slope * (frame * @hop + @window / 2)) * @window

    [signal: Array.from_list(signal, :f32)]
    |> Example.three_ways(&draw/1, fn way, pixels ->
      brightest = Array.to_list(Array.argmax(pixels, axis: 0))
      Example.check!("the pitch of every frame #{way}", brightest, rising, 1)
    end)
    |> Example.write_png!("spectrogram.png")
  end
end

Example.run(&Spectrogram.main/0)
