# Filters a batch of signals by multiplying spectra. Usage: mix run examples/fft_convolution.exs
Code.require_file("support.exs", __DIR__)

defmodule FftConvolution do
  alias OpenCL.Array

  @signals 8
  @samples 4000
  @taps 97

  # The two forward transforms share no data, so a flow lets them overlap.
  def convolve(%{signals: signals, filter: filter}) do
    length = @samples + @taps - 1

    product =
      Array.multiply(Array.fft(signals, length: length), Array.fft(filter, length: length))

    Array.map(Array.ifft(product), "x.x", type: :f32)
  end

  def in_elixir(signal, filter) do
    {padding, reversed} = {List.duplicate(0, @taps - 1), Enum.reverse(filter)}

    for window <- Enum.chunk_every(padding ++ signal ++ padding, @taps, 1, :discard),
        do: Enum.sum(Enum.zip_with(window, reversed, &*/2))
  end

  def main do
    signals = Array.uniform({@signals, @samples}, :f32, range: {-1, 1}, seed: 1)
    filter = for n <- 1..@taps, do: :math.sin(:math.pi() * n / (@taps + 1)) * n / @taps
    expected = for signal <- Array.to_list(signals), do: in_elixir(signal, filter)

    Example.three_ways(
      [signals: signals, filter: Array.from_list(filter, :f32)],
      &convolve/1,
      fn way, result ->
        Example.check!("the convolution #{way}", Array.to_list(result), expected, 0.0001)
      end
    )
  end
end

Example.run(&FftConvolution.main/0)
