defmodule OpenCL do
  @moduledoc """
  Runs kernels on GPUs and CPUs, and has what is common to every handle: its facts and its release.

      iex> alias OpenCL.{Buffer, Device, Program, Queue}
      iex> queue = Queue.default(Device.default!())
      iex> source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }"
      iex> scale = queue |> Program.build!(source) |> Program.kernel!(:scale)
      iex> x = Buffer.from_binary!(queue, <<1::32-native, 2::32-native>>)
      iex> OpenCL.launch!(queue, scale, [x, 10], global_size: 2)
      iex> for <<n::32-native <- Buffer.read!(x)>>, do: n
      [10, 20]

  ## Where to look

  | To | Use |
  |---|---|
  | compute without writing a kernel | `OpenCL.Array` |
  | write kernels in Elixir | `OpenCL.Kernels`, `parallel_for/4` |
  | run your own OpenCL C | `OpenCL.Program`, `OpenCL.Buffer`, `launch/4` |
  | choose where work runs | `OpenCL.Device`, `OpenCL.Context`, `OpenCL.Queue` |
  | order work, and wait for it | `OpenCL.Event`, `OpenCL.Flow` |
  | survive a crashing kernel or driver | `OpenCL.Worker` |

  [Getting started](getting-started.md) walks through a first program.

  ## Conventions

  Any process of the node may use any handle, and garbage collection frees it. Calls that reach the
  driver return `{:error, %OpenCL.Error{}}` for whatever goes wrong, and have a `!` twin that raises
  it. Where a call takes a queue, a device stands for its default queue.

  The examples in this reference leave out `OpenCL.` before a module's name, as after
  `alias OpenCL.{Array, Buffer, Device, Program, Queue}`.
  """

  import OpenCL.Result

  alias OpenCL.{Array, Event, Flow, Queue}
  alias OpenCL.Kernels.Launch

  @typedoc "A value, or the error that says why there is none."
  @type result(value) :: {:ok, value} | {:error, OpenCL.Error.t()}

  @typedoc "Success without a value, or an error."
  @type result :: :ok | {:error, OpenCL.Error.t()}

  @typedoc "The struct of any OpenCL object, such as a device, a queue, a buffer or an array."
  @type handle :: %{:__struct__ => module(), :ref => term(), optional(atom()) => term()}

  @typedoc """
  Sizes in OpenCL's order, where the first varies fastest: `n`, `{x, y}` or `{x, y, z}`.
  """
  @type sizes :: :opencl.sizes()

  @typedoc """
  Sizes in an array's order, where the last varies fastest: `n`, `{rows, columns}` or three.
  """
  @type range :: :opencl.range()

  @typedoc "Which schedulers call the driver. See `set_policy/1`."
  @type policy :: :auto | :dirty | :inline

  @doc """
  Enqueues a kernel of an `OpenCL.Program` with its arguments, and returns its event at once.

  It is one atomic call, so processes can share a kernel. Each argument is checked against its
  parameter:

  | Parameter | Argument |
  |---|---|
  | `global` or `constant` pointer | a buffer, or `nil` |
  | `local` pointer | `{:local, bytes}` |
  | scalar | a number in its range, `:nan`, `:infinity` or `:neg_infinity` |
  | vector | a tuple of numbers |
  | struct | a binary of its size |
  | image, sampler, pipe | its handle |

  `{type, value}`, as in `{:uint, 7}` or `{:f32, 0.5}`, states a type. That is needed only when a
  driver does not report the parameters of a program that came without its source.

  An array is also a buffer. The launch is ordered with the array's own queue, in both directions.
  If the pointer is to another type than the array's, that is logged once.

  ## Options

  Give either `:global_size` or `:groups`.

    * `:global_size` - the number of work-items in all, as `{x, y}`, the reverse of a shape
    * `:groups` - the number of work-groups, which needs a `:group_size`
    * `:group_size` - the work-items in each group; by default the driver chooses
    * `:offset` - the first global index; by default zero
    * `:wait_for` - events that must complete first; by default none
    * `:svm` - shared buffers that the kernel reaches through pointers stored in memory; by
      default none

  ## Examples

      iex> device = Device.default!()
      iex> source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }"
      iex> scale = device |> Program.build!(source) |> Program.kernel!(:scale)
      iex> x = Array.from_list([1, 2, 3], :s32)
      iex> {:ok, _event} = OpenCL.launch(device, scale, [x, 10], global_size: 2, offset: 1)
      iex> Array.to_list(x)
      [1, 20, 30]
  """
  @spec launch(Flow.where(), OpenCL.Kernel.t(), [:opencl.argument()], keyword()) ::
          result(Event.t())
  def launch(_, %OpenCL.Kernels{}, _, _) do
    message = "launch takes a program's kernel; run an Elixir kernel with OpenCL.parallel_for/4"
    {:error, %OpenCL.Error{reason: :invalid_argument, message: message}}
  end

  def launch(queue, kernel, arguments, options),
    do: result(:opencl.launch(queue, kernel, arguments, options))

  defbang launch(queue, kernel, arguments, options)

  @doc """
  Runs `body` once for every index of a range, in no order, on the queue of its arrays.

  The range is `n`, `{rows, columns}` or three sizes. Like array functions it returns at once, and
  raises `OpenCL.Error`.

  The body is a kernel from `OpenCL.Kernels`, with its arguments in order, or else OpenCL C. In C
  the indices are `i`, `j` and `k`, and the arguments are named: an array is a pointer to its
  elements, `{:read, array}` a `const` one, and `{:local, type, count}` one to local memory.

  ## Options

    * `:group_size`, `:groups` - the work-items in a group and the number of groups, in the range's
      order; by default they suit the device. A body can use `barrier` if the groups cover the
      range exactly
    * `:checked` - tests every index of an Elixir kernel, and waits for it; by default the setting
      `checked`, which is `false`
    * `:preamble` - functions and macros for a body in C
    * `:device`, `:queue` - where to run if there is no array; by default on the default device
    * `:split`, `:halo` - share the work among a flow's devices; see
      [Flows](flows.md#several-devices)

  ## Examples

      iex> y = Array.zeros({2, 3}, :s32)
      iex> OpenCL.parallel_for({2, 3}, "y[3 * i + j] = scale * i + j;", y: y, scale: 10)
      iex> Array.to_list(y)
      [[0, 1, 2], [10, 11, 12]]
  """
  @spec parallel_for(range(), Array.code(), :opencl.named() | [term()], keyword()) :: :ok
  def parallel_for(range, body, arguments, options \\ []),
    do: Launch.parallel_for(range, body, arguments, options)

  @doc """
  Combines what `body` gives for every index of a range into a number, which it waits for.

  ## Options

  It takes those of `parallel_for/4`, with integers for the sizes, and:

    * `:operator` - how two values are combined, as a `t:OpenCL.Array.operator/0`; by default `:sum`
    * `:type`, `:commutative`, `:into` - as for `OpenCL.Array.reduce/3`

  ## Examples

      iex> OpenCL.parallel_reduce(4, "i * i", [])
      14
  """
  @spec parallel_reduce(range(), Array.code(), :opencl.named() | [term()], keyword()) ::
          Array.value() | Array.t()
  def parallel_reduce(range, body, arguments, options \\ []),
    do: Launch.parallel_reduce(range, body, arguments, options)

  @doc """
  Frees an object as soon as pending commands allow, without waiting for garbage collection.

  Using it afterwards is the error `:released`. Releasing again does nothing, and neither does
  releasing what is shared by the whole node: platforms, root devices, and default contexts and
  queues.

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 4)
      iex> OpenCL.release(buffer)
      :ok
      iex> {:error, error} = Buffer.read(buffer)
      iex> error.reason
      :released
  """
  @spec release(handle()) :: result()
  def release(handle), do: result(:opencl.release(handle))
  defbang release(handle)

  @doc """
  Returns all that the driver reports about an object, but for a program's binaries.

  Use it to see which keys `info/2` takes.

  ## Examples

      iex> {:ok, info} = OpenCL.info(Device.default!())
      iex> Map.take(info, [:available, :max_work_item_dimensions])
      %{available: true, max_work_item_dimensions: 3}
  """
  @spec info(handle()) :: result(%{atom() => term()})
  def info(handle) do
    with {:ok, all} <- result(:opencl.info(handle)) do
      {:ok, Map.new(all, fn {key, value} -> {key, absent_as_nil(value)} end)}
    end
  end

  defbang info(handle)

  @doc """
  Returns one fact about an object, such as a device's limit.

  A key is OpenCL's constant in lower case without its prefix, so `CL_DEVICE_MAX_COMPUTE_UNITS` is
  `:max_compute_units`.

  ## Examples

      iex> OpenCL.info(Device.default!(), :max_work_item_dimensions)
      {:ok, 3}
  """
  @spec info(handle(), atom()) :: result(term())
  def info(handle, key) do
    with {:ok, value} <- result(:opencl.info(handle, key)), do: {:ok, absent_as_nil(value)}
  end

  defbang info(handle, key)

  defp absent_as_nil(:undefined), do: nil
  defp absent_as_nil(value), do: value

  @doc """
  Returns the same object as a handle for the classic `:cl` module, so that a program can mix both.

  See [Migration](migration.md).

  ## Examples

      iex> device = OpenCL.to_classic(Device.default!())
      iex> :cl.get_device_info(device, :max_work_item_dimensions)
      {:ok, 3}
  """
  @spec to_classic(handle()) :: tuple()
  defbare to_classic(handle), to: :opencl

  @doc """
  Returns the struct for a handle of the classic `:cl` module.

  For a buffer or an image, use `from_classic/2`.

  ## Examples

      iex> device = Device.default!()
      iex> {:ok, classic} = :cl.create_context([OpenCL.to_classic(device)])
      iex> {:ok, context} = OpenCL.from_classic(classic)
      iex> context.devices == [device]
      true
  """
  @spec from_classic(tuple()) :: result(handle())
  def from_classic(handle), do: result(:opencl.from_classic(handle))
  defbang from_classic(handle)

  @doc """
  Returns the struct for a classic buffer or image, whose commands will go to `queue`.

  ## Examples

      iex> queue = Queue.default(Device.default!())
      iex> {:ok, classic} = :cl.create_buffer(OpenCL.to_classic(queue.context), [], 3, "abc")
      iex> {:ok, buffer} = OpenCL.from_classic(classic, queue)
      iex> Buffer.read(buffer)
      {:ok, "abc"}
  """
  @spec from_classic(tuple(), Queue.t()) :: result(handle())
  def from_classic(memory, queue), do: result(:opencl.from_classic(memory, queue))
  defbang from_classic(memory, queue)

  @doc """
  Enters the NIF on a normal scheduler and does nothing, to measure the least that a call costs.

  ## Examples

      iex> OpenCL.noop()
      :ok
  """
  @spec noop() :: :ok
  defdelegate noop, to: :opencl

  @doc """
  Enters the NIF on a normal scheduler and moves to a dirty one, to measure what that move costs.

  ## Examples

      iex> OpenCL.dynamic_noop()
      :ok
  """
  @spec dynamic_noop() :: :ok
  defdelegate dynamic_noop, to: :opencl

  @doc """
  Enters the NIF on a dirty CPU scheduler and does nothing, to measure what a dirty call costs.

  ## Examples

      iex> OpenCL.dirty_noop()
      :ok
  """
  @spec dirty_noop() :: :ok
  defdelegate dirty_noop, to: :opencl

  @doc """
  Times a plain function call and the three noops, to show what a dirty scheduler costs here.

  It needs no driver, and keeps the node's schedulers busy while it runs. `:opencl_bench.format/1`
  makes a table of the report.

  ## Options

    * `:processes` - a list of how many call at once; by default 1, and then 8 for each scheduler
    * `:time` - milliseconds to measure each row; by default 500
    * `:warmup` - milliseconds to run each row before that; by default 100
    * `:progress` - a function that gets each row's call and processes before it is measured
    * `:calls` - other `{name, fun}` to time in place of the usual four

  ## Examples

      iex> {:ok, report} = OpenCL.measure_noops(processes: [1], time: 5, warmup: 0)
      iex> Enum.map(report.rows, & &1.call)
      [:plain, :noop, :dynamic_noop, :dirty_noop]
  """
  @spec measure_noops(keyword()) :: result(:opencl_bench.report())
  def measure_noops(options \\ []), do: result(:opencl_bench.noops(options))
  defbang measure_noops(options \\ [])

  @doc """
  Returns the node's policy, which decides the schedulers that call the driver.

  See `set_policy/1`.

  ## Examples

      iex> OpenCL.policy() in [:auto, :dirty, :inline]
      true
  """
  @spec policy() :: policy()
  def policy, do: bare(&:opencl.policy/0)

  @doc """
  Chooses the schedulers that call the driver, for the whole node.

  | Policy | Driver calls run |
  |---|---|
  | `:auto` | on the caller's scheduler when that is safe, and otherwise on a dirty one |
  | `:dirty` | never on a normal scheduler |
  | `:inline` | on the caller's scheduler, but for builds and staging; for measuring only |

  A node starts with `:auto`, or with `config :cl, policy: policy`. See
  [Scheduling](scheduling.md#policies).

  ## Examples

      iex> earlier = OpenCL.policy()
      iex> OpenCL.set_policy(:dirty)
      :ok
      iex> OpenCL.policy()
      :dirty
      iex> OpenCL.set_policy(earlier)
      :ok
  """
  @spec set_policy(policy()) :: result()
  def set_policy(policy), do: result(:opencl.set_policy(policy))
  defbang set_policy(policy)

  @doc """
  Counts the calls of each operation by where they ran, to show what holds a scheduler.

  | Key | Value |
  |---|---|
  | `:class` | the operation's class in [Scheduling](scheduling.md) |
  | `:normal`, `:dirty`, `:thread` | the calls on that kind of scheduler, or on a thread of ours |
  | `:promoted` | the calls that moved to a dirty scheduler because earlier ones were slow |
  | `:slow` | the calls that held a normal scheduler for 200 µs or more |
  | `:max_normal_ns` | the longest that one held it |

  ## Examples

      iex> OpenCL.reset_stats()
      iex> OpenCL.dirty_noop()
      iex> Map.take(OpenCL.stats().dirty_noop, [:class, :dirty, :normal])
      %{class: :dirty, dirty: 1, normal: 0}
  """
  @spec stats() :: %{atom() => %{atom() => atom() | non_neg_integer()}}
  defdelegate stats, to: :opencl

  @doc """
  Sets every count in `stats/0` to zero, to start a measurement.

  ## Examples

      iex> OpenCL.dirty_noop()
      iex> OpenCL.reset_stats()
      :ok
      iex> OpenCL.stats().dirty_noop.dirty
      0
  """
  @spec reset_stats() :: :ok
  defdelegate reset_stats, to: :opencl

  @doc """
  Returns how much device memory this node holds, which the VM's own figures leave out.

  It gives the bytes `:allocated`, the part of them that is `:pooled` for reuse, and their `:peak`.
  `OpenCL.Context.memory/1` has the figures of one context.

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 4096)
      iex> OpenCL.memory().allocated >= buffer.size
      true
  """
  @spec memory() :: %{optional(:allocated | :pooled | :peak) => non_neg_integer()}
  defdelegate memory, to: :opencl

  @doc """
  Describes the devices with their filter strings and limits, or says why there are none.

  `mix opencl.info` prints this text.

  ## Examples

      iex> OpenCL.describe_devices() =~ Device.default!().name
      true
  """
  @spec describe_devices() :: String.t()
  def describe_devices, do: bare(&:opencl.describe_devices/0)

  @doc """
  Searches now for the tile and group sizes that a GPU runs quickest, and keeps them for later.

  It can take minutes, and changes no result. For each size that it searched, it gives the `:choice`
  and its `:time` as a fraction of the untuned time. The choices are stored beside the program
  cache. See [Warming up and tuning](tuning.md#tuning-a-gpu).

  ## Examples

  A CPU has nothing to tune:

      iex> OpenCL.tune(Device.select!("cpu"))
      {:ok, %{}}
  """
  @spec tune(OpenCL.Device.t()) :: result(:opencl.tuning())
  def tune(device), do: result(:opencl.tune(device))
  defbang tune(device)

  @doc """
  Compiles and caches the kernels for a sample of your work, so that no request waits for them.

  It calls `fun`, and returns what that gives once every program that was built meanwhile is in the
  cache. Later calls, and later VMs with that cache, then compile nothing for such work. See
  [Warming up and tuning](tuning.md#warming-the-cache).

  ## Examples

      iex> OpenCL.warm_up(fn -> Array.sum(Array.iota(4, :s32)) end)
      6
  """
  @spec warm_up((() -> term())) :: term()
  defbare warm_up(fun), to: :opencl

  @doc """
  Measures what a function's kernels and transfers cost on their devices.

  It calls `fun`, waits until the commands that it made have ended, and returns its value with an
  `OpenCL.Profile`. Any queue will do, and so will arrays, flows and Nx. See
  [Observing](observing.md#profiles).

  ## Options

    * `:processes` - whose commands count: `:own`, the default, for the caller with the processes
      that it has started, or `:all` for the whole node

  ## Examples

      iex> x = Array.from_list([3, 1, 2], :s32)
      iex> {total, report} = OpenCL.profile(fn -> Array.sum(x) end)
      iex> total
      6
      iex> for row <- report.kernels ++ report.transfers, do: {row.name, row.calls}
      [{"sum", 1}, {"read", 1}]
  """
  @spec profile((() -> term()), keyword()) :: {term(), OpenCL.Profile.t()}
  def profile(fun, options \\ []) do
    {value, report} = bare(fn -> :opencl.profile(fun, options) end)
    {value, OpenCL.Profile.new(report)}
  end
end
