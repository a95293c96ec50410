defmodule Support.Case do
  @moduledoc "What the tests share. Each gets the default `device` and a `queue` of its own."

  use ExUnit.CaseTemplate

  using do
    quote do
      use OpenCL.Worker
      import Support.Case

      alias OpenCL.{
        Buffer,
        Context,
        Device,
        Error,
        Event,
        Image,
        Mapping,
        Pipe,
        Program,
        Queue,
        Sampler
      }

      alias Support.{Layer, VM}
    end
  end

  setup do
    %{device: OpenCL.Device.default!(), queue: new_queue()}
  end

  def new_queue(options \\ []), do: OpenCL.Queue.new!(OpenCL.Device.default!(), options)

  @doc "The only kernel in `source`."
  def kernel(where, source, options \\ []) do
    [kernel] =
      where |> OpenCL.Program.build!(source, options) |> OpenCL.Program.kernels!() |> Map.values()

    kernel
  end

  def add_source, do: "kernel void add(global int *x, int k) { x[get_global_id(0)] += k; }"

  @doc "Steps a generator `n` times, which takes a CPU about a nanosecond each. See `spun/2`."
  def spin_source do
    """
    kernel void spin(global uint *x, uint n) {
      uint v = x[0];
      for (uint i = 0; i < n; i++) v = v * 1664525u + 1013904223u;
      x[0] = v;
    }
    """
  end

  @doc "What the spin kernel makes of `start`, by repeated squaring."
  def spun(start, n), do: spun(start, n, 1_664_525, 1_013_904_223)
  defp spun(v, 0, _, _), do: v

  defp spun(v, n, a, c) do
    v = if rem(n, 2) == 1, do: wrap(v * a + c), else: v
    spun(v, div(n, 2), wrap(a * a), wrap(a * c + c))
  end

  defp wrap(n), do: Bitwise.band(n, 0xFFFFFFFF)

  def ints(numbers), do: for(n <- numbers, into: <<>>, do: <<n::32-native>>)
  def floats(numbers), do: for(n <- numbers, into: <<>>, do: <<n::float-32-native>>)
  def read_ints(buffer), do: for(<<n::32-signed-native <- OpenCL.Buffer.read!(buffer)>>, do: n)
  def read_floats(buffer), do: for(<<n::float-32-native <- OpenCL.Buffer.read!(buffer)>>, do: n)

  @doc "Bytes that differ from their neighbours and are never zero."
  def pattern(size),
    do: binary_part(:binary.copy(Enum.into(1..251, <<>>, &<<&1>>), div(size, 251) + 1), 0, size)

  @doc "Asserts an error with this reason whose message has all of `words`."
  def assert_error(result, reason, words \\ []) do
    assert {:error, %OpenCL.Error{reason: ^reason, message: message} = error} = result
    for word <- List.wrap(words), do: assert(message =~ word)
    error
  end

  @doc "Repeats `fun` until its assertions hold, for up to ten seconds."
  def eventually(fun, tries \\ 1000) do
    fun.()
  rescue
    error in ExUnit.AssertionError ->
      if tries == 0, do: reraise(error, __STACKTRACE__)
      Process.sleep(10)
      eventually(fun, tries - 1)
  end

  @doc "Runs `fun` in a process that then exits, so that all it made is dropped."
  def in_process(fun), do: fun |> Task.async() |> Task.await(:infinity)

  @doc "Runs `fun` on each item, all at once."
  def concurrently(items, fun),
    do: items |> Enum.map(&Task.async(fn -> fun.(&1) end)) |> Task.await_many(:infinity)

  @doc "The most memory that this VM has had resident, in bytes."
  def peak_resident do
    [_, kib] = Regex.run(~r/VmHWM:\s*(\d+)/, File.read!("/proc/self/status"))
    1024 * String.to_integer(kib)
  end

  @doc "A new folder, removed after the test."
  def scratch do
    name = "cl_test_#{System.pid()}_#{System.unique_integer([:positive])}"
    folder = Path.join(System.tmp_dir!(), name)
    File.mkdir_p!(folder)
    ExUnit.Callbacks.on_exit(fn -> File.rm_rf!(folder) end)
    folder
  end

  @doc "The module in test/fixtures/store_constant.spvasm."
  def spirv_module do
    assemble = ~w(--target-env spv1.0 test/fixtures/store_constant.spvasm -o -)
    {module, 0} = System.cmd("spirv-as", assemble)
    module
  end

  @doc "The environment in which PoCL has two devices."
  def two_devices do
    name = if OpenCL.Device.default!().name =~ ~r/^pthread/, do: "pthread", else: "cpu"
    [{"POCL_DEVICES", "#{name} #{name}"}]
  end
end
