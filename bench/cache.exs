Code.require_file("support.exs", __DIR__)

defmodule Bench.Cache do
  use OpenCL.Worker
  alias Support.VM

  @help """
  Usage: mix run bench/cache.exs [--rounds N]

  The time from source to a kernel's first result in a new VM: with nothing cached, with only the
  driver's own cache, and with the program cache. The program has one kernel, or twenty of which
  one is launched. The median of 5 rounds (--rounds) is shown.
  """

  @source """
  kernel void escape(global int *steps, float scale) {
    float2 c = (float2)(get_global_id(0), get_global_id(1)) * scale - 2.0f, z = 0;
    int n = 0;
    for (; n < 100 && dot(z, z) < 4; n++) z = (float2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) + c;
    steps[get_global_id(1) * get_global_size(0) + get_global_id(0)] = n;
  }
  """

  def main do
    rounds = Keyword.get(Bench.options(@help, rounds: :integer), :rounds, 5)
    Bench.describe_device()

    columns =
      for kernels <- [1, 20] do
        for round <- 1..rounds do
          Bench.progress("#{kernels} kernels, round #{round}")
          Bench.with_folder(&starts(&1, source(kernels)))
        end
        |> Enum.zip_with(&Bench.median/1)
        |> then(fn [cold | _] = medians ->
          Enum.map(medians, &[Bench.number(&1), Bench.number(&1 / cold, 3)])
        end)
      end

    labels = [
      ["cold, without the program cache"],
      ["cold, filling it"],
      ["warm, the driver's cache only"],
      ["warm"]
    ]

    rows = Enum.zip_with([labels | columns], &Enum.concat/1)
    Bench.table([["start", "1 kernel, ms", "of cold", "20 kernels, ms", "of cold"] | rows])
    IO.puts("\nThe target for filling is 1.5.")
  end

  defp source(kernels),
    do: Enum.map_join(1..kernels, &String.replace(@source, "escape", "escape#{&1}"))

  defp starts(folder, source) do
    start = fn caches, cache? ->
      env = [
        {"POCL_CACHE_DIR", Path.join([folder, caches, "pocl"])},
        {"OPENCL_CACHE_DIR", Path.join([folder, caches, "programs"])}
      ]

      VM.run([env: env], fn -> first_result(source, cache?) end)
    end

    [
      start.("without", false),
      start.("with", true),
      start.("without", false),
      start.("with", true)
    ]
  end

  defp first_result(source, cache?) do
    # Loading modules and starting the driver take the same time either way.
    steps = OpenCL.Buffer.new!(OpenCL.Device.default!(), 64)
    Enum.each(Application.spec(:cl, :modules), &Code.ensure_loaded/1)
    OpenCL.Buffer.read!(steps)

    {microseconds, <<1::32-native, _::binary-size(36), 100::32-native, _::binary>>} =
      :timer.tc(fn ->
        escape =
          steps.queue
          |> OpenCL.Program.build!(source, cache: cache?)
          |> OpenCL.Program.kernel!(:escape1)

        OpenCL.launch!(steps.queue, escape, [steps, 1], global_size: {4, 4})
        OpenCL.Buffer.read!(steps)
      end)

    microseconds / 1000
  end
end

Bench.Cache.main()
