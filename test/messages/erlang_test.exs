defmodule Messages.ErlangTest do
  use Support.Case

  import Support.Mistakes

  @unwrap ["{ok, _}", "match {ok, Value} and pass the value"]

  describe "devices:" do
    mistakes(:erlang, [
      {"opencl_queue:default(opencl_device:default())", @unwrap},
      {"opencl_queue:default(gpu)", ["got gpu", "opencl_device:select/1"]},
      {"opencl_queue:new(Device, [profiling])", ["a map", "its name and its value"]},
      {~S|opencl_queue:new(Device, #{<<"profiling">> => true})|, [~s(<<"profiling">>), "atom"]},
      {~S|opencl_device:select(#{type => gpu})|, [~s("gpu,cpu"), ~S|got #{type => gpu}|]}
    ])
  end

  describe "buffers:" do
    mistakes(:erlang, [
      {"opencl_buffer:new(256, Queue)", "the queue comes first"},
      {"opencl_buffer:new(Queue, <<1, 2>>)", "opencl_buffer:from_binary/2"},
      {"opencl_buffer:new(Queue, 16, [read_only])", ["any of access", "got [read_only]"]},
      {"opencl_buffer:from_binary(Queue, [1.0])", "opencl_array:from_list/2"},
      {"opencl_buffer:read(Queue, Buffer)", "leave it out"},
      {"opencl_buffer:read(opencl_buffer:new(Queue, 4))", @unwrap},
      {"opencl_buffer:new(opencl:to_classic(Queue), 4)", "opencl:from_classic/1"},
      {"opencl_image:new(Queue, {4, 4}, rgba)", "such as {rgba, unorm_int8}"}
    ])
  end

  describe "programs:" do
    mistakes(:erlang, [
      {"opencl_program:build(binary_to_list(Source), Queue)",
       [~s(a string that begins with "kernel), "the order of the arguments"]},
      {~s|opencl_program:build(Queue, "add.cl")|, "opencl_program:build_file/2"},
      {"opencl_program:build_file(Queue, Source)", "opencl_program:build/2"},
      {~s|opencl_program:build(Queue, Source, "-D N=4")|, ["cache, options", ~s(got "-D N=4")]},
      {"opencl_program:kernel(opencl_program:build(Queue, Source), add)", @unwrap}
    ])
  end

  describe "launches:" do
    mistakes(:erlang, [
      {~S|opencl:launch(Queue, Program, [Buffer, 1], #{global_size => 4})|,
       "opencl_program:kernel/2"},
      {~S|opencl:launch(Queue, Add, [Buffer, 1], #{})|, ~S|#{global_size => 1024}|},
      {"opencl:launch(Queue, Add, [Buffer, 1], [4])", ["global_size", "got [4]"]},
      {~S|opencl:launch(Queue, Add, [Buffer], #{global_size => 4})|, "add(x, k) takes 2"},
      {~S|opencl:launch(Queue, Add, [Buffer, k], #{global_size => 4})|, "{local, Bytes}"},
      {~S|opencl:launch(Queue, Fixed, [Buffer], #{groups => {2, 1}, group_size => {4, 2}})|,
       ["reqd_work_group_size(8, 1, 1)", "the group size {4, 2}", "set group_size to {8, 1}"]},
      {~S|opencl:launch(Queue, Add, [Buffer, 1], #{global_size => 10, group_size => 4})|,
       "round the global size up to 12"},
      {"{ok, E} = opencl_queue:marker(Queue), opencl_event:await([E])",
       "opencl_event:await_all/1"}
    ])
  end

  describe "arrays:" do
    mistakes(:erlang, [
      {~s|opencl_array:from_list([1], "f32")|, [~s(got "f32"), "it is an atom"]},
      {"opencl_array:from_list(f32, [1])", "opencl_array:zeros({2, 3}, f32)"},
      {"opencl_array:from_list({1, 2, 3}, u8)", "make a list of it"},
      {"opencl_array:from_binary([64, 64], u8)", ["got [64, 64]", "opencl_array:from_list/2"]},
      {~S|opencl_array:zeros(4, f32, #{device => gpu})|, "opencl_device:select/1"},
      {"opencl_array:add(X, Buffer)", "opencl_array:from_buffer/2"},
      {"opencl_array:at(X, 4)", "indices count from 0"},
      {"opencl_array:sort(X, desc)", ["direction", "got desc"]},
      {~s|opencl_array:save("x.npy", X)|, "the order of the arguments"},
      {~s|opencl_array:sum(opencl_array:load("none.npy"))|, ["none.npy", "handle that error"]},
      {"opencl_array:pad(X, 1)", "a list with {Low, High}"}
    ])
  end

  describe "jit:" do
    mistakes(:erlang, [
      {"(opencl_array:jit(fun(V) -> V * 2 end))(X)", "opencl_array:multiply(X, 2)"},
      {"(opencl_array:jit(fun opencl_array:to_list/1))(X)", "call it outside"}
    ])
  end

  describe "kernels:" do
    mistakes(:erlang, [
      {"opencl_array:map(X, fun(V) -> V + 1 end)", ["OpenCL C as a string", ~s("2 * x")]},
      {~s|opencl_array:map("x + 1", X)|, "the order of the arguments"},
      {~S|opencl_array:map(#{"a" => X}, "a + 1")|, "names are atoms"},
      {~s|opencl_array:map(X, "X + 1")|, "It can use float x"},
      {"opencl_array:reduce(X, fun erlang:max/2)", ["{Expression, Neutral}", ~s({"a + b", 0})]},
      {~s|opencl:parallel_for(4, "x[i] = i;", [X])|, ~S|#{a => A, k => 2}|},
      {~S|opencl:parallel_for(lists:seq(0, 3), "x[i] = i;", #{x => X})|, "{Rows, Columns}"}
    ])
  end

  describe "flows:" do
    mistakes(:erlang, [
      {"opencl_flow:run(fun(_) -> ok end, Queue)", "it comes last"},
      {"opencl_flow:new(opencl_device:default())", @unwrap},
      {"{ok, Flow} = opencl_flow:new(Queue), opencl_flow:to_dot(Flow)", ~S|#{trace => true}|}
    ])
  end

  describe "workers:" do
    mistakes(:erlang, [
      {"opencl_worker:run(nobody, fun erlang:node/0)", "opencl_worker:start_link/1"},
      {~S|opencl_worker:run(self(), fun erlang:node/0, #{timeout => 100})|, "write [] for none"},
      {"opencl_worker:map([self()], fun erlang:abs/1, [1])", "it follows the inputs"},
      {"opencl_worker:map(self(), [1], fun erlang:abs/1)", "a list of them"},
      {~S|opencl_worker:start_link(#{env => ["A=1"]})|, ["a name and a value", ~s("A=1")]}
    ])
  end

  describe "settings:" do
    mistakes(:erlang, [
      {~s|'Elixir.Support.Mistakes':set(pool_cap, "1GB"), opencl_context:new(Device)|,
       ["pool_cap", "in bytes"]},
      {~s|opencl:set_policy(<<"dirty">>)|, ["auto, dirty or inline", ~s(<<"dirty">>)]}
    ])
  end
end
