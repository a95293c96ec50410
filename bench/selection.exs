Code.require_file("support.exs", __DIR__)

alias OpenCL.{Device, Queue}

Bench.options(
  "Usage: mix run bench/selection.exs\n\nTimes choosing a device, which must stay cheap.\n",
  []
)

Bench.describe_device()
device = Device.default!()

calls = [
  "Device.default/0": &Device.default/0,
  "Device.filter_string/1": fn -> Device.filter_string(device) end,
  "Device.select/1": fn -> Device.select(device.filter) end,
  "Queue.default/1": fn -> Queue.default(device) end
]

%{rows: rows} = OpenCL.measure_noops!(calls: calls, processes: [1])

Bench.table([
  ["call", "ns"] | Enum.zip_with(calls, rows, &["#{elem(&1, 0)}", Bench.number(&2.median_ns)])
])
