Code.require_file("support.exs", __DIR__)

defmodule Bench.Profile do
  alias OpenCL.{Array, Buffer, Device, Program, Queue}

  @help """
  Measures what a profile adds to the work inside it, beside the same work without one. Each time
  runs until the device is done, and a profile's includes making its report.

  Usage: mix run bench/profile.exs [--rounds N]
  """

  def main do
    rounds = Keyword.get(Bench.options(@help, rounds: :integer), :rounds, 21)
    Bench.describe_device()
    queue = Queue.new!(Device.default!())
    source = "kernel void count(global int *x) { x[0]++; }"
    count = queue |> Program.build!(source) |> Program.kernel!(:count)
    {x, matrix} = {Buffer.new!(queue, 4), Array.full({512, 512}, 1, :f32, queue: queue)}

    launch = fn -> OpenCL.launch!(queue, count, [x], global_size: 1) end

    works = [
      {"one tiny launch, after a pause", 1, launch},
      {"a tiny launch", 2000, launch},
      {"matmul, 512 x 512", 50, fn -> OpenCL.release!(Array.matmul(matrix, matrix)) end}
    ]

    rows =
      for {name, times, once} <- works do
        run = fn -> Enum.each(1..times, fn _ -> once.() end) end
        ways = [run, fn -> %{unmeasured: 0} = elem(OpenCL.profile(run), 1) end]
        timers = for way <- ways, do: fn -> 1000 * Bench.milliseconds(queue, way) / times end
        [plain, profiled] = Bench.in_turns(timers, rounds)
        [name, Bench.number(plain), Bench.number(profiled), Bench.number(profiled / plain, 2)]
      end

    Bench.table([["Work", "µs", "µs in a profile", "Ratio"] | rows])
  end
end

Bench.Profile.main()
