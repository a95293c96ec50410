defmodule Bench do
  @moduledoc "What the benchmarks share."

  @pause 30

  @doc "Parses the command line, or prints `help` and exits."
  def options(help, switches) do
    # A search in the background would take the device from a peer.
    System.put_env("OPENCL_TUNE", "false")

    case OptionParser.parse(System.argv(), strict: [help: :boolean] ++ switches) do
      {options, [], []} ->
        if options[:help], do: stop(:stdio, help, 0), else: options

      {_, extra, bad} ->
        usage_error("cannot use #{hd(Enum.map(bad, &elem(&1, 0)) ++ extra)}\n\n#{help}")
    end
  end

  def usage_error(message), do: stop(:stderr, String.trim_trailing(message) <> "\n", 2)

  defp stop(device, text, status) do
    IO.write(device, text)
    System.halt(status)
  end

  @doc "Progress goes to standard error, so that results can be piped."
  def progress(text), do: IO.puts(:stderr, "  #{text}")

  def microseconds(fun) do
    began = System.monotonic_time(:nanosecond)
    fun.()
    (System.monotonic_time(:nanosecond) - began) / 1000
  end

  @doc "The time of `fun`, until the queue has done what it was given."
  def milliseconds(queue, fun),
    do: microseconds(fn -> {fun.(), OpenCL.Queue.finish!(queue)} end) / 1000

  @doc """
  The median of what each timer gives, over so many rounds after two to warm up. They take turns with a
  pause between them, because idle threads spin for a while and would take the next one's cores.
  """
  def in_turns(timers, rounds) do
    for(_ <- -1..rounds, do: Enum.map(timers, &(Process.sleep(@pause) && &1.())))
    |> Enum.drop(2)
    |> Enum.zip_with(&median/1)
  end

  @doc "A ratio, and the target that it should not be above."
  def verdict(ratio, nil), do: [number(ratio, 2), ""]

  def verdict(ratio, target),
    do: [number(ratio, 2), if(ratio > target, do: "MISSED ", else: "") <> number(target, 2)]

  @doc """
  Raises unless two results, as bytes of `type`, agree. Floats may differ by `:tolerance` times
  one more than their size, and a `:share` of the elements by more. A NaN or an infinity always fails.
  """
  def agree!(what, type, ours, theirs, options \\ [])

  def agree!(what, {:c, bits}, ours, theirs, options),
    do: agree!(what, {:f, div(bits, 2)}, ours, theirs, options)

  def agree!(what, type, ours, theirs, options) do
    if byte_size(ours) != byte_size(theirs) or ours == "",
      do: raise("#{what}: the results have #{byte_size(ours)} and #{byte_size(theirs)} bytes")

    count = div(8 * byte_size(ours), elem(type, 1))

    case differing(type, ours, theirs, Keyword.get(options, :tolerance, 0), 0) do
      :not_finite ->
        raise "#{what}: a result has a NaN or an infinity"

      differing ->
        if differing > count * Keyword.get(options, :share, 0),
          do: raise("#{what}: #{differing} of #{count} elements differ"),
          else: :ok
    end
  end

  defp differing(_, <<>>, <<>>, _, count), do: count

  # A float pattern matches only finite numbers. With a constant size it is much quicker.
  for bits <- [32, 64] do
    defp differing(
           {:f, unquote(bits)} = type,
           <<a::float-native-size(unquote(bits)), ours::binary>>,
           <<b::float-native-size(unquote(bits)), theirs::binary>>,
           tolerance,
           count
         ) do
      count = if abs(a - b) <= tolerance * (1 + abs(b)), do: count, else: count + 1
      differing(type, ours, theirs, tolerance, count)
    end
  end

  defp differing({:f, _}, _, _, _, _), do: :not_finite

  defp differing({_, bits} = type, ours, theirs, tolerance, count) do
    <<a::size(bits), ours::binary>> = ours
    <<b::size(bits), theirs::binary>> = theirs
    differing(type, ours, theirs, tolerance, if(a == b, do: count, else: count + 1))
  end

  def median(numbers), do: Enum.at(Enum.sort(numbers), div(length(numbers), 2))

  def number(value, decimals \\ 1), do: :erlang.float_to_binary(value / 1, decimals: decimals)

  @doc "Prints rows of strings, with the first column on the left and the rest on the right."
  def table(rows) do
    widths =
      Enum.zip_with(rows, fn column -> column |> Enum.map(&String.length/1) |> Enum.max() end)

    for [first | rest] <- rows do
      cells = Enum.zip_with(rest, tl(widths), &String.pad_leading/2)
      IO.puts(Enum.join([String.pad_trailing(first, hd(widths)) | cells], "  "))
    end
  end

  @doc "A figure of an OS process, such as `VmRSS` in KiB."
  def status(field, os_pid \\ "self") do
    [_, value] = Regex.run(~r/#{field}:\s*(\d+)/, File.read!("/proc/#{os_pid}/status"))
    String.to_integer(value)
  end

  @doc "A Python that has this module, or nil."
  def python_with(module) do
    python = System.find_executable(System.get_env("PYTHON", "python3"))

    (python &&
       elem(System.cmd(python, ["-c", "import #{module}"], stderr_to_stdout: true), 1) == 0 &&
       python) || nil
  end

  def driver do
    %{platform: platform, driver_version: version} = OpenCL.info!(OpenCL.Device.default!())

    name =
      if platform.name =~ "Portable", do: "PoCL", else: hd(String.split(platform.name, ~r/\W/))

    "#{name} #{hd(Regex.run(~r/[\d]+\.?\d*/, version))}"
  end

  def describe_device do
    device = OpenCL.Device.default!()

    IO.puts(
      "OTP #{System.otp_release()}, #{device.name}, driver #{OpenCL.info!(device, :driver_version)}\n"
    )
  end

  @doc "Calls `fun` with a new folder, and removes that afterwards."
  def with_folder(fun) do
    folder =
      Path.join(
        System.tmp_dir!(),
        "cl_bench_#{System.pid()}_#{System.unique_integer([:positive])}"
      )

    File.mkdir_p!(folder)

    try do
      fun.(folder)
    after
      File.rm_rf!(folder)
    end
  end
end
