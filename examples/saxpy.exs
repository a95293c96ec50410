# y = a * x + y on the default device. Exits with an error if the result is wrong.
alias OpenCL.{Buffer, Device, Program, Queue}

source = """
kernel void saxpy(float a, global const float *x, global float *y) {
  size_t i = get_global_id(0);
  y[i] = a * x[i] + y[i];
}
"""

n = 100_000
floats = fn fun -> for i <- 1..n, into: <<>>, do: <<fun.(i)::float-32-native>> end

device = Device.default!()
queue = Queue.default(device)
saxpy = queue |> Program.build!(source) |> Program.kernel!(:saxpy)
x = Buffer.from_binary!(queue, floats.(& &1))
y = Buffer.from_binary!(queue, floats.(fn _ -> 0.5 end))

OpenCL.launch!(queue, saxpy, [2, x, y], global_size: n)

if Buffer.read!(y) != floats.(&(2 * &1 + 0.5)), do: raise("the result is wrong")
IO.puts("saxpy of #{n} floats is right on #{Device.filter_string(device)}, #{device.name}")
