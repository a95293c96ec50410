defmodule Messages.SpellingTest do
  use Support.Case

  alias OpenCL.{Array, Flow, Worker}

  defp got(term) do
    {:error, erlang} = :opencl_queue.finish(Device.default!(), term)
    {:error, elixir} = Queue.finish(Device.default!(), term)
    for %{message: message} <- [erlang, elixir], do: List.last(String.split(message, ", got "))
  end

  test "each language gets a term as it would write it" do
    for {term, erlang} <- [
          {:f32, "f32"},
          {Enum, "'Elixir.Enum'"},
          {"x", ~S|<<"x">>|},
          {"é", ~S|<<"é"/utf8>>|},
          {~c"gpu", ~S|"gpu"|},
          {[global_size: 4], "[{global_size, 4}]"},
          {%{global_size: {4, 2.5}}, ~S|#{global_size => {4, 2.5}}|},
          {"`f32`", ~S|<<"`f32`">>|}
        ],
        do: assert(got(term) == [erlang, inspect(term)])

    assert got([64, 64]) == ["[64, 64]", "[64, 64]"]
  end

  test "an error keeps no large term and no handle", %{queue: queue} do
    shared = Enum.reduce(1..100, :leaf, fn _, tree -> [tree, tree] end)

    for {term, words} <- [
          {shared, "a list that begins with"},
          {:binary.copy(<<1>>, 1_000_000), "a binary of 1000000 bytes"},
          {Map.new(1..1000, &{&1, &1}), "a map of size 1000"},
          {{:key, queue}, "around a queue"},
          {2 ** 10_000, "more than 64 bits"},
          {URI.parse("x"), "%URI{}"},
          {[1 | 2], "an improper list"}
        ] do
      {:error, error} = :opencl_queue.finish(queue, term)
      assert error.message =~ words
      assert :erlang.external_size(error) < 600
    end
  end

  test "an Erlang error has parts only if it quotes a term", %{queue: queue} do
    assert {:error, plain} = :opencl_buffer.new(queue, 0)
    refute Map.has_key?(plain, :parts)
    assert {:error, error} = Buffer.new(queue, 4, access: :none)
    assert Map.keys(error) == Map.keys(%Error{})
  end

  test "users' text is not taken for code", %{queue: queue} do
    program = Program.build!(queue, add_source())
    assert_error(Program.kernel(program, "`f32`"), :invalid_argument, "`f32`")
    assert_error(Array.load("`f32`.npy"), :enoent, "/`f32`.npy")
    assert_error(Device.select("`f32`"), :invalid_argument, ~s("`f32`"))
  end

  test "an error from a worker is spelt for the caller" do
    worker = start_supervised!(Worker)
    call = [worker, &:opencl_array.iota/2, [4, :float]]
    assert_error(apply(Worker, :run, call), :invalid_argument, "and :c128, got :float")
    assert {:error, %{message: message}} = apply(:opencl_worker, :run, call)
    assert message =~ "and c128, got float"
  end

  test "a notification of a launch that was refused late is spelt too", %{queue: queue} do
    source =
      "kernel __attribute__((reqd_work_group_size(2, 1, 1))) void k(global int *x) { *x = 1; }"

    {gate, arguments} = {Event.new!(queue), [Buffer.new!(queue, 4)]}
    options = [global_size: 4, group_size: 4, wait_for: [gate]]
    event = OpenCL.launch!(queue, kernel(queue, source), arguments, options)
    {elixir, {:ok, erlang}} = {Event.notify!(event), :opencl_event.notify(event)}
    Event.complete!(gate)
    assert_receive {:opencl, ^elixir, {:error, %Error{} = error}}
    assert error.message =~ "set :group_size to 2"
    assert Map.keys(error) == Map.keys(%Error{})
    assert_receive {:opencl, ^erlang, {:error, %{message: message}}}
    assert message =~ "set group_size to 2"
  end

  test "what a task raised is named without either language's terms", %{queue: queue} do
    for {raising, name} <- [
          {&Map.fetch!(%{}, &1), "badkey"},
          {&raise(KeyError, key: &1), "KeyError"}
        ] do
      flow = Flow.new!(queue)
      x = Array.zeros(1, :u8, queue: flow)
      catch_error(Flow.task(flow, [write: [x]], fn -> raising.(:key) end))
      assert assert_raise(Error, fn -> Array.to_list(x) end).message =~ ~r/it raised #{name}$/
    end
  end

  test "each function that a message names exists in both languages" do
    named =
      for file <- Path.wildcard("src/**/*.erl") ++ Path.wildcard("native/*/src/**/*.rs"),
          line <- File.stream!(file),
          not String.starts_with?(String.trim(line), ["%", "//"]),
          [_, module, name, arity] <- Regex.scan(~r/`(opencl\w*):(\w+)\/(\d)`/, line),
          uniq: true,
          do: {module, name, arity}

    assert length(named) > 10

    for {module, name, arity} <- named do
      elixir = OpenCL.Spelling.message([{:code, "#{module}:#{name}/#{arity}"}])
      owner = String.replace_suffix(elixir, ".#{name}/#{arity}", "")

      for module <- [:"#{module}", Module.concat([owner])] do
        assert function_exported?(
                 Code.ensure_loaded!(module),
                 :"#{name}",
                 String.to_integer(arity)
               ),
               elixir
      end
    end
  end
end
