Code.require_file("support.exs", __DIR__)

defmodule WorkerBench do
  use OpenCL.Worker
  alias OpenCL.{Array, Worker}

  @help """
  Measures a call and a transfer through a worker, beside the same function in this VM.

  Usage: mix run bench/worker.exs [--mib N]
  """

  def main do
    mib = Keyword.get(Bench.options(@help, mib: :integer), :mib, 64)
    Bench.describe_device()
    {start, worker} = :timer.tc(&Worker.start_link!/0)
    data = :binary.copy(<<1>>, mib * 1024 * 1024)
    upload = &Array.at(Array.from_binary(&1, :u8), 0)
    {size, small} = {byte_size(data), fn -> Array.iota(1000, :f32) end}
    large = fn -> Array.zeros(size, :u8) end
    {call, rate} = {&"#{Bench.number(&1)} µs", &"#{round(size / &1)} MB/s"}

    rows =
      for {name, fun, here, there, rounds, show} <- [
            {"an empty function", fn -> :ok end, [], [], 2001, call},
            {"the sum of a kept array", &Array.sum/1, [small.()], [Worker.keep!(worker, small)],
             2001, call},
            {"#{mib} MiB to the device", upload, [data], [data], 7, rate},
            {"#{mib} MiB from the device", &Array.to_binary/1, [large.()],
             [Worker.keep!(worker, large)], 7, rate}
          ] do
        ways = [fn -> apply(fun, here) end, fn -> Worker.run!(worker, fun, there) end]

        [local, remote] =
          Enum.zip_with(
            for(_ <- 1..rounds, do: Enum.map(ways, &Bench.microseconds/1)),
            &Bench.median/1
          )

        [name, show.(local), show.(remote), Bench.number(remote / local)]
      end

    Bench.table([["", "in this VM", "on a worker", "times as long"] | rows])
    IO.puts("\nStarting the worker took #{div(start, 1000)} ms.")
  end
end

WorkerBench.main()
