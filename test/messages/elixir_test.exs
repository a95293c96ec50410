defmodule Messages.ElixirTest do
  use Support.Case

  import Support.Mistakes

  @unwrap ["{:ok, _}", "match {:ok, value}", "the function with a !"]

  describe "devices:" do
    mistakes(:elixir, [
      {"Queue.default(Device.default())", @unwrap},
      {"Queue.default(:gpu)", ["got :gpu", "OpenCL.Device.select/1"]},
      {"Queue.new(device, profile: true)", [":profiling", "got :profile"]},
      {"Queue.new(device, [:profiling])", ["a keyword list", "its name and its value"]},
      {"Device.select(type: :gpu)", [~s(such as "gpu,cpu"), "got [type: :gpu]"]},
      {"OpenCL.info(device, :memory)", "OpenCL.info/1 lists them"}
    ])
  end

  describe "buffers:" do
    mistakes(:elixir, [
      {"Buffer.new(256, queue)", "the queue comes first"},
      {"Buffer.new(queue, <<1, 2>>)", ["got <<1, 2>>", "OpenCL.Buffer.from_binary/2"]},
      {"Buffer.new(queue, 4, access: :read)", [":access", ":read_only, :read_write"]},
      {"Buffer.from_binary(queue, [1.0, 2.0])", ["into a binary", "OpenCL.Array.from_list/2"]},
      {"Buffer.from_binary(<<1>>, queue)", "the order of the arguments"},
      {"Buffer.read(Buffer.new(queue, 4))", ["around a buffer" | @unwrap]},
      {"Buffer.write(queue, buffer, <<1>>)", ["leave it out", "the option :queue"]},
      {"Buffer.read(buffer, 16)", ["a keyword list with any of", ":size"]},
      {"Buffer.read(OpenCL.to_classic(buffer))", "OpenCL.from_classic/1"},
      {"Image.new(queue, {4, 4}, :rgba)", "such as {:rgba, :unorm_int8}"}
    ])
  end

  describe "programs:" do
    mistakes(:elixir, [
      {"Program.build(source, queue)", "the order of the arguments"},
      {~s|Program.build(queue, "add.cl")|, "OpenCL.Program.build_file/2"},
      {"Program.build_file(queue, source)", "OpenCL.Program.build/2"},
      {~s|Program.build(queue, source, "-DN=4")|, [":options", ~s(got "-DN=4")]},
      {"Program.kernel(program, :ad)", "it has: add, fixed"},
      {"Program.kernel(source, :add)", "OpenCL.Program.build/2"},
      {~s|Program.kernel(Program.build!(queue, "int f(void) { return 1; }"), :f)|, "kernel void"}
    ])
  end

  describe "launches:" do
    mistakes(:elixir, [
      {"OpenCL.launch(queue, program, [buffer, 1], global_size: 4)", "OpenCL.Program.kernel/2"},
      {"OpenCL.launch(queue, add, [buffer, 1], [])", "as in [global_size: 1024]"},
      {"OpenCL.launch(queue, add, [buffer, 1], 4)", ["a keyword list", ":global_size"]},
      {"OpenCL.launch(queue, add, [buffer, 1], local_size: 2)", [":group_size", ":local_size"]},
      {~s|OpenCL.launch(queue, add, [buffer, 1], %{"global_size" => 4})|, "as an atom"},
      {"OpenCL.launch(queue, add, [1, buffer], global_size: 4)", "in the order of the kernel's"},
      {"OpenCL.launch(queue, add, [[1, 2], 1], global_size: 4)", "OpenCL.Buffer.from_binary/2"},
      {"OpenCL.launch(queue, add, [buffer, 1.5], global_size: 4)", ["int k", "round it"]},
      {"OpenCL.launch(queue, add, [buffer, :k], global_size: 4)", ["{:local, bytes}", "got :k"]},
      {"OpenCL.launch(queue, add, [x: buffer, k: 1], global_size: 4)", "without names"},
      {"OpenCL.launch(queue, add, [Buffer.new(queue, 4), 1], global_size: 1)", @unwrap},
      {"OpenCL.launch(queue, add, [buffer, 1], global_size: 0..3)", [":global_size", "a range"]},
      {"OpenCL.launch(queue, fixed, [buffer], global_size: 16, group_size: 4)",
       ["reqd_work_group_size(8, 1, 1)", "the group size 4", "set :group_size to 8"]},
      {"OpenCL.launch(queue, add, [buffer, 1], groups: 1, group_size: 1_048_576)",
       ["not 1048576", "make :group_size smaller"]},
      {"OpenCL.launch(queue, kernel(& &1), [x], global_size: 4)", "OpenCL.parallel_for/4"},
      {"Event.await([Queue.marker!(queue)])", "OpenCL.Event.await_all/1"},
      {"event = Queue.marker!(queue); Event.await!(event); Event.profile(event)",
       "OpenCL.Queue.new(device, profiling: true)"}
    ])
  end

  describe "arrays:" do
    mistakes(:elixir, [
      {"Array.from_list([1, 2], :float)", [":f32", "got :float"]},
      {~s|Array.from_list([1, 2], ~c"f32")|, ["it is an atom", "got #{inspect(~c"f32")}"]},
      {"Array.zeros(:f32, {2, 2})", "OpenCL.Array.zeros({2, 3}, :f32)"},
      {"Array.from_list(1..3, :s32)", "Enum.to_list/1"},
      {"Array.from_list([1.5], :s32)", ["for :s32", "a float type such as :f32"]},
      {"Array.from_list(<<1, 2>>, :u8)", "OpenCL.Array.from_binary/2"},
      {"Array.add(x, [1, 2, 3, 4])", "OpenCL.Array.from_list/2"},
      {"Array.add({:ok, x}, 1)", ["an array of :f32" | @unwrap]},
      {"Array.to_list(buffer)", "OpenCL.Array.from_buffer/2"},
      {"Array.to_list(Array.sum(x))", ["got 10.0", "needs no reading"]},
      {"Array.sum(matrix, 0)", ["a keyword list", ":axis"]},
      {"Array.sort(x, direction: :descending)", ":direction must be one of :asc, :desc"},
      {"Array.reshape(matrix, {-1, 2})", ":auto"},
      {"Array.at(matrix, [0, 1])", "as a tuple"},
      {"Array.slice(matrix, {0..1, 1})", "a list with one for each"},
      {"x[0]", "OpenCL.Array.at/2"},
      {~s|Array.map([x, x], "a + b")|, ["by name", "[a: a, k: 2]"]},
      {~s|Array.reduce(x, "a + b")|, [":sum", ~s({"a + b", 0})]}
    ])
  end

  describe "jit:" do
    mistakes(:elixir, [
      {"Array.jit(&(&1 * 2)).(x)", "OpenCL.Array.multiply(x, 2)"},
      {"Array.jit(&Array.to_list/1).(x)", "call it outside"},
      {"Array.jit(&Array.reshape(&1, {&2, 2})).(x, 2)", "let the function capture the number"}
    ])
  end

  describe "kernels:" do
    mistakes(:elixir, [
      {"Array.map(x, fn v -> v + 1 end)", "write kernel(fn ... end)"},
      {"Array.map(kernel(&(&1 + 1)), x)", "the order of the arguments"},
      {"Array.reduce(x, kernel(&(&1 + &2)))", "{kernel(&(&1 + &2)), 0}"},
      {"OpenCL.parallel_for(0..3, kernel(&(&2[&1] = 1)), [x])", "as 1024 or {rows, columns}"},
      {"OpenCL.parallel_for(4, kernel(&(&1[0] = 1)), [x])", "first parameter is the index"},
      {"OpenCL.parallel_for(4, kernel(&(&2[&1] = 1)), x)", "such as [x, 2]"},
      {"OpenCL.parallel_for(4, kernel(&(&2[&1] = 1)), [[1, 2]])", "OpenCL.Array.from_list/2"}
    ])
  end

  describe "flows:" do
    mistakes(:elixir, [
      {"Flow.run(queue, fn -> :ok end)", ["a function of one argument", "arity 0"]},
      {"Flow.task(Flow.new(queue), fn -> :ok end)", @unwrap},
      {"Flow.task(queue, [reads: [x]], fn -> :ok end)", [":read,", "got :reads"]},
      {"Flow.to_dot(Flow.new!(queue))", "[trace: true]"}
    ])
  end

  describe "workers:" do
    mistakes(:elixir, [
      {"Worker.run({:ok, self()}, &node/0)", @unwrap},
      {"Worker.run(:nobody, &node/0)", [":nobody", "OpenCL.Worker.start_link/1"]},
      {"Worker.run(self(), &node/0, timeout: 100)", "options come after"},
      {"Worker.run(self(), &Array.sum/1, [x])", "make it on the worker with keep"},
      {~s|Worker.start_link(name: "gpu")|, ["{:global, name}", ~s(got "gpu")]}
    ])
  end

  describe "settings:" do
    mistakes(:elixir, [
      {~s|Support.Mistakes.set(:memory_limit, "1GB"); Context.new(device)|,
       [":memory_limit", "in bytes", ~s("1GB")]},
      {~s|Support.Mistakes.set(:checked, "true"); Array.map(x, kernel(& &1))|,
       ["setting :checked", ~s(true or false, got "true")]},
      {~s|OpenCL.set_policy("dirty")|, [":auto, :dirty or :inline", ~s("dirty")]}
    ])
  end
end
