defmodule Support.Caller do
  @moduledoc """
  Raw OpenCL calls in a C program, test/fixtures/caller.c, which has the test layer and no binding.

  A process has one such program at a time. An argument is an integer, a binary to point to, or the
  callback `:on_event` or `:on_error`. A call gives its result, then its binaries as it left them.
  """

  import ExUnit.Assertions

  @source Path.expand("../fixtures/caller.c", __DIR__)

  @doc "Compiles the program into `folder`."
  def compile(folder) do
    path = Path.join(folder, "caller")
    {_, 0} = System.cmd("cc", ["-Wall", "-Werror", @source, "-o", path, "-pthread", "-ldl"])
    path
  end

  @doc "Starts a command line that runs the program. A variable that is `nil` is unset."
  def start([program | arguments], env) do
    env = for {name, value} <- env, do: {~c"#{name}", if(value, do: ~c"#{value}", else: false)}
    options = [:binary, :exit_status, :stderr_to_stdout, line: 65_536, args: arguments, env: env]
    Process.put(__MODULE__, Port.open({:spawn_executable, program}, options))
  end

  def call(function, arguments), do: function |> begin(arguments) |> await()

  @doc "Makes a call that returns a status, and gives that first."
  def status(function, arguments), do: function |> begin(arguments) |> await_status()

  @doc "Makes a call that must succeed, and gives its binaries."
  def ok(function, arguments) do
    assert {^function, [0 | binaries]} = {function, status(function, arguments)}
    binaries
  end

  @doc "Makes a call whose last argument, which is added here, is for its status."
  def create(function, arguments) do
    [result | binaries] = call(function, arguments ++ [<<1::32>>])

    case List.last(binaries) do
      <<0::32>> -> {:ok, result}
      <<code::signed-native-32>> -> {:error, code}
    end
  end

  def create!(function, arguments) do
    assert {:ok, result} = create(function, arguments)
    result
  end

  @doc "Makes a `clGet*Info` call, and gives the bytes of the answer."
  def info(function, arguments) do
    case status(function, arguments ++ [8192, <<0::8192*8>>, <<0::64>>]) do
      [0, bytes, <<size::native-64>>] -> binary_part(bytes, 0, size)
      [code | _] -> {:error, code}
    end
  end

  def peek(address, size),
    do: List.last(call(:memcpy, [<<0::size(size)-unit(8)>>, address, size]))

  def poke(address, bytes), do: call(:memcpy, [address, bytes, byte_size(bytes)])

  @doc "Starts a call and does not wait for it."
  def begin(function, arguments) do
    words = for a <- arguments, do: if(is_binary(a), do: " x#{Base.encode16(a)}", else: " #{a}")
    Port.command(Process.get(__MODULE__), ["#{function}", words, ?\n])
    function
  end

  def await(function) do
    [result | binaries] = String.split(line(function) || flunk("#{function} did not return"))
    [String.to_integer(result) | Enum.map(binaries, &Base.decode16!/1)]
  end

  def await_status(function) do
    [result | binaries] = await(function)
    <<code::signed-32>> = <<result::32>>
    [code | binaries]
  end

  @doc "The rest of the next line that a function or a callback writes, or `nil` after `ms`."
  def line(name, ms \\ 30_000) do
    {port, prefix} = {Process.get(__MODULE__), "#{name} "}

    receive do
      {^port, {:data, {:eol, line}}} when binary_part(line, 0, byte_size(prefix)) == prefix ->
        String.replace_prefix(line, prefix, "")

      {^port, {:exit_status, status}} ->
        flunk("the program ended with #{status}: #{inspect(Process.info(self(), :messages))}")
    after
      ms -> nil
    end
  end
end
