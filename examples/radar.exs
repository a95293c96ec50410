# Finds targets that are weaker than the noise in a radar's echoes: pulse compression, Doppler
# filtering and CFAR detection. Usage: mix run examples/radar.exs
Code.require_file("support.exs", __DIR__)

defmodule Radar do
  use OpenCL.Kernels
  alias OpenCL.Array

  @pulses 64
  @ranges 1024
  @chirp 64
  # Each is a Doppler bin, a range bin and an amplitude. The noise has an amplitude of 1.4.
  @targets [{5, 200, 0.3}, {40, 610, 0.2}, {41, 900, 0.15}]
  @guard 3
  @training 24
  @threshold 25

  # A target is a peak that stands far above the mean of its neighbours in range.
  defkernel detect({doppler, range}, power, found) do
    own = power[{doppler, range}]

    {noise, highest} =
      for distance <- 1..(@guard + @training), reduce: {0.0, 0.0} do
        {noise, highest} ->
          before = power[{doppler, rem(range + @ranges - distance, @ranges)}]
          beyond = power[{doppler, rem(range + distance, @ranges)}]

          {if(distance > @guard, do: noise + before + beyond, else: noise),
           max(highest, max(before, beyond))}
      end

    found[{doppler, range}] = own > highest and own > @threshold * noise / (2 * @training)
  end

  def process(%{echoes: echoes, chirp: chirp}) do
    spectra = [e: Array.fft(echoes), c: Array.fft(chirp, length: @ranges)]
    compressed = Array.ifft(Array.map(spectra, "c64_mul(e, c64_conj(c))"))
    power = Array.map(Array.fft(compressed, axis: 0), "dot(x, x)", type: :f32)
    found = Array.like(power, type: :u8)
    OpenCL.parallel_for({@pulses, @ranges}, detect(), [power, found])
    found
  end

  defp phase(n), do: :math.pi() * n * n / @chirp

  defp echo(pulse, range) do
    for {doppler, start, amplitude} <- @targets,
        (range - start) in 0..(@chirp - 1),
        reduce: {:rand.normal(), :rand.normal()} do
      {re, im} ->
        angle = phase(range - start) + 2 * :math.pi() * doppler * pulse / @pulses
        {re + amplitude * :math.cos(angle), im + amplitude * :math.sin(angle)}
    end
  end

  def main do
    :rand.seed(:exsss, {1, 2, 3})
    chirp = for n <- 0..(@chirp - 1), do: {:math.cos(phase(n)), :math.sin(phase(n))}

    echoes =
      for pulse <- 0..(@pulses - 1), do: for(range <- 0..(@ranges - 1), do: echo(pulse, range))

    inputs = [echoes: Array.from_list(echoes, :c64), chirp: Array.from_list(chirp, :c64)]

    Example.three_ways(inputs, &process/1, fn way, found ->
      cells = Array.filter(Array.iota({@pulses, @ranges}, :s32, queue: Array.queue(found)), found)
      targets = for cell <- Array.to_list(cells), do: [div(cell, @ranges), rem(cell, @ranges)]

      Example.check!(
        "the list of targets #{way}",
        targets,
        for({d, r, _} <- @targets, do: [d, r])
      )
    end)
  end
end

Example.run(&Radar.main/0)
