defmodule Support.Layer do
  @moduledoc """
  Steers native/test_layer, which makes the real driver slow, faulty or like a GPU's, and counts
  its calls.

  `run/2` starts a VM with the layer. The other functions are called inside that VM. Each names the
  command that does the same at load time. Use that for what a platform or device says of itself,
  since the binding asks only once.
  """

  @native Path.expand("../native", __DIR__)

  @doc """
  Runs `fun` in a VM with the layer. It takes the options of `Support.VM.start/1`, and:

    * `:commands`, which the layer obeys when it loads and again at each `reset/0`
    * `:trusted`, whether the binding is told that the driver never blocks. It is true unless
      `:commands` is given.
  """
  def run(options \\ [], fun) do
    socket =
      Path.join(
        System.tmp_dir!(),
        "cl_layer_#{System.pid()}_#{System.unique_integer([:positive])}"
      )

    trusted? = Keyword.get(options, :trusted, not Keyword.has_key?(options, :commands))

    env = [
      {"OPENCL_LAYERS", library()},
      {"OPENCL_TEST_LAYER_SOCKET", socket},
      {"OPENCL_TEST_LAYER", Enum.join(Keyword.get(options, :commands, []), ";")},
      {"OPENCL_QUIRKS", if(trusted?, do: "+never_blocks", else: "")}
    ]

    try do
      Support.VM.run(Keyword.update(options, :env, env, &(env ++ &1)), fun)
    after
      File.rm(socket)
    end
  end

  @doc "Builds the layer, and gives the path for `OPENCL_LAYERS`."
  def library do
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

  @doc """
  `block FUNCTION`: an enqueue, a map or `clFlush` returns only when its queue has drained, its own
  command included. A call with no queue, such as a release, first waits for every queue.
  """
  def block(function), do: "ok" = ask("block #{function}")

  @doc """
  `block_transfers`: every read, write and map blocks as with `block/1`, unless it is pinned. A
  transfer is pinned if its host pointer lies in a mapped `CL_MEM_ALLOC_HOST_PTR` buffer, and a map
  if it is of such a buffer.
  """
  def block_transfers, do: "ok" = ask("block_transfers")

  @doc "`depth N`: an enqueue blocks while `count` commands of its queue are unfinished."
  def depth(count), do: "ok" = ask("depth #{count}")

  @doc "`callbacks late MS`: the event callbacks that are set from now on come `ms` late."
  def callbacks_late(ms), do: "ok" = ask("callbacks late #{ms}")

  @doc "`callbacks never`: the event callbacks that are set from now on never come."
  def callbacks_never, do: "ok" = ask("callbacks never")

  @doc """
  `lazy_flush`: a command does not start until its queue is flushed, finished, released or blocked
  in, or one of its events is waited for. A status query, a callback and a wait list in another
  queue flush nothing.
  """
  def lazy_flush, do: "ok" = ask("lazy_flush")

  @doc """
  `fault MODE CODE [SKIP]`: the next launch, after `:skip` others, is accepted and does not run.
  When its turn comes, the context's callback is told "test layer: a kernel faulted on the device
  with code CODE". Then, on that context alone and until `reset/0`:

    * `:silent`: its event's status is `code`, and a wait for it fails with -14. Later commands run
      and report success.
    * `:sticky`: every wait, status query, flush, enqueue, new queue and allocation fails with
      `code`, which callbacks carry too. Releases work. The commands behind it in its queue do not
      run, while those already in other queues do.
  """
  def fault(mode, code, options \\ []),
    do: "ok" = ask("fault #{mode} #{code} #{options[:skip] || 0}")

  @doc "`no_argument_info`: `clGetKernelArgInfo` gives `CL_KERNEL_ARG_INFO_NOT_AVAILABLE`."
  def no_argument_info, do: "ok" = ask("no_argument_info")

  @doc "`bare_binaries`: the same, but only for programs made from binaries, as OpenCL allows."
  def bare_binaries, do: "ok" = ask("bare_binaries")

  @doc """
  `late_allocation BYTES`: a buffer or image is charged from its first use by a command until its
  release, and an enqueue that would pass `bytes` fails with `CL_MEM_OBJECT_ALLOCATION_FAILURE`.
  Memory that is in use already counts, in every context. Pinned buffers do not. `:device` stands
  for the device's whole memory.
  """
  def late_allocation(bytes), do: "ok" = ask("late_allocation #{bytes}")

  @doc """
  `separate_memory`: memory is not unified, there is no fine-grained SVM, and new buffers of up to
  64 MiB hold bytes of 0xA5. A map gives a copy, which holds 0xDE until the map has run and again
  after the unmap. The unmap writes it back if it was mapped for writing. Memory with
  `CL_MEM_ALLOC_HOST_PTR`, `CL_MEM_USE_HOST_PTR` or a `CL_MEM_HOST_*` flag is mapped as usual.
  `max_fill/1` is 2 GiB unless it is set.
  """
  def separate_memory, do: "ok" = ask("separate_memory")

  @doc "`max_fill BYTES`: a buffer's fill of `bytes` or more fails with `CL_INVALID_VALUE`."
  def max_fill(bytes), do: "ok" = ask("max_fill #{bytes}")

  @doc """
  `corrupt`: every read blocks, and gives one byte inverted: the last, or the first of a rectangle
  or an image.
  """
  def corrupt, do: "ok" = ask("corrupt")

  @doc "`crash FUNCTION`: that call aborts the process."
  def crash(function), do: "ok" = ask("crash #{function}")

  @doc "`platform_name TEXT`: every platform has this name."
  def platform_name(text), do: "ok" = ask("platform_name #{String.replace(text, "\n", " ")}")

  @doc """
  `device INDEX KIND`: the device is a GPU, with unified memory if it is `:integrated` and without
  if it is `:gpu`. The index counts from 0 through all platforms, or is `:all`.
  """
  def device(index, kind), do: "ok" = ask("device #{index} #{kind}")

  @doc "`broken_device INDEX`: it is listed, and its info queries fail with `CL_INVALID_DEVICE`."
  def broken_device(index), do: "ok" = ask("broken_device #{index}")

  @doc """
  `broken_platform INDEX`: it is listed, and its info queries and `clGetDeviceIDs` fail with
  `CL_INVALID_PLATFORM`.
  """
  def broken_platform(index), do: "ok" = ask("broken_platform #{index}")

  @doc """
  `version 1.1`: the version strings say so. Newer functions, program queries, build options and
  flags of memory and maps are refused, and counted as `:too_new` in `traffic/0`. Newer queries of a
  platform or device fail and are not counted. `exact_division/1` is off.
  """
  def version(version), do: "ok" = ask("version #{version}")

  @doc """
  `embedded`: the profile is `EMBEDDED_PROFILE`, with no 64-bit integers and no doubles. The compiler
  still accepts them.
  """
  def embedded, do: "ok" = ask("embedded")

  @doc """
  `max_group N`: the work-group limits of devices and kernels are at most `size`. A launch with
  larger groups fails, as does `clBuildProgram` if a kernel's `reqd_work_group_size` is larger.
  """
  def max_group(size), do: "ok" = ask("max_group #{size}")

  @doc """
  `exact_division on|off`: whether devices claim `CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT`. When it is
  `:off`, the build option is refused.
  """
  def exact_division(switch), do: "ok" = ask("exact_division #{switch}")

  @doc """
  `discrete`: `device all gpu`, `separate_memory`,
  `block_transfers`, `depth 1024`, `callbacks late 20`, `lazy_flush`, `bare_binaries` and
  `late_allocation device`.
  """
  def discrete, do: "ok" = ask("discrete")

  @doc """
  Counts since the last reset:

    * `:pinned_read`, `:pinned_written`, `:pageable_read`, `:pageable_written`: the bytes of reads
      and writes, by their host memory. Creation with `CL_MEM_COPY_HOST_PTR` is a pageable write.
      Maps are not counted.
    * `:unaligned_pinned`: pinned transfers whose pointer is not a multiple of 64
    * `:most_pinned_in_flight`: the most pinned transfers at once whose end the application had not
      seen. It sees that by a wait, status query, callback or blocking call, for the transfer or for
      a later command of its in-order queue.
    * `:peak_pinned_bytes`: the most bytes of live `CL_MEM_ALLOC_HOST_PTR` buffers
    * `:largest_fill`: the bytes of the largest fill of a buffer that was asked for
    * `:pinned_arguments`: the `CL_MEM_ALLOC_HOST_PTR` buffers among the arguments of each launch
    * `:too_new`: the calls that `version/1` refused
  """
  def traffic, do: Map.new(items("traffic"), &List.to_tuple/1)

  @doc "The options of the latest `clBuildProgram` since the last reset."
  def options, do: ask("options")

  @doc "Goes back to the commands given at load time, and forgets the calls and the traffic."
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
    ask(System.fetch_env!("OPENCL_TEST_LAYER_SOCKET"), command)
  end

  @doc "Gives a command to the layer of any process, by the path of its socket, and gets the answer."
  def ask(path, command) do
    {:ok, socket} =
      :gen_tcp.connect({:local, path}, 0, [:binary, active: false, packet: :line, buffer: 65_536])

    :ok = :gen_tcp.send(socket, [command, ?\n])
    {:ok, answer} = :gen_tcp.recv(socket, 0)
    :ok = :gen_tcp.close(socket)
    String.trim(answer)
  end
end
