defmodule Support.Layer do
  @moduledoc """
  Steers native/test_layer, which makes the real driver slow or faulty and counts its calls.

  `run/2` starts a VM with the layer. The other functions are called inside that VM.
  """

  @native Path.expand("../native", __DIR__)

  def run(options \\ [], fun) do
    socket =
      Path.join(
        System.tmp_dir!(),
        "cl_layer_#{System.pid()}_#{System.unique_integer([:positive])}"
      )

    env = [{"OPENCL_LAYERS", library()}, {"OPENCL_TEST_LAYER_SOCKET", socket}]

    try do
      Support.VM.run(Keyword.update(options, :env, env, &(env ++ &1)), fun)
    after
      File.rm(socket)
    end
  end

  defp library do
    with nil <- :persistent_term.get(__MODULE__, nil) do
      build =
        ~w(build --quiet --release --locked --package opencl_test_layer --message-format=json)

      {messages, 0} = System.cmd("cargo", build, cd: @native)
      [_, path] = Regex.run(~r/"([^"]*opencl_test_layer\.(?:so|dylib))"/, messages)
      :persistent_term.put(__MODULE__, path)
      path
    end
  end

  def delay(function, ms), do: "ok" = ask("delay #{function} #{ms}")

  @doc "Delays only the first call for each kernel or buffer."
  def delay_first(function, ms), do: "ok" = ask("delay_first #{function} #{ms}")

  def fail(function, code, options \\ []) do
    "ok" = ask("fail #{function} #{code} #{options[:skip] || 0} #{options[:times] || 1}")
  end

  @doc "Has every command that completes report `code` as its status."
  def final_status(code), do: "ok" = ask("status #{code}")

  @doc "The same for the next command alone."
  def fail_next_command(code), do: "ok" = ask("spoil #{code}")

  @doc "Holds some commands up on the device, for up to `ms`."
  def jitter(seed, ms), do: "ok" = ask("jitter #{seed} #{ms}")

  @doc "Makes every call hold one lock."
  def lock, do: "ok" = ask("lock")

  @doc "Removes delays, faults and the lock, and forgets the calls."
  def reset, do: "ok" = ask("reset")

  @doc "The calls of each function by the VM's type of thread: `:normal`, `:dirty` or `:other`."
  def calls do
    for [function, thread, count] <- items("calls"), reduce: %{} do
      calls -> put_in(calls, [Access.key(function, %{}), thread], count)
    end
  end

  def calls(function) when is_atom(function), do: Map.get(calls(), function, %{})

  def count(function), do: function |> calls() |> Map.values() |> Enum.sum()

  @doc "How many objects of each kind have been created and not released."
  def live, do: Map.new(items("live"), &List.to_tuple/1)

  defp items(command) do
    for item <- String.split(ask(command)) do
      [names, count] = String.split(item, "=")
      Enum.map(String.split(names, ":"), &String.to_atom/1) ++ [String.to_integer(count)]
    end
  end

  defp ask(command) do
    # The loader starts the layer when it first looks for platforms.
    {:ok, _} = :cl.get_platform_ids()
    address = {:local, System.fetch_env!("OPENCL_TEST_LAYER_SOCKET")}

    {:ok, socket} =
      :gen_tcp.connect(address, 0, [:binary, active: false, packet: :line, buffer: 65_536])

    :ok = :gen_tcp.send(socket, [command, ?\n])
    {:ok, answer} = :gen_tcp.recv(socket, 0)
    :ok = :gen_tcp.close(socket)
    String.trim(answer)
  end
end
