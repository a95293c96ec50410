defmodule OpenCL do
  @moduledoc """
  OpenCL for Elixir: launching kernels, what every handle can do, and scheduling.

      iex> queue = OpenCL.Queue.default(OpenCL.Device.default!())
      iex> source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }"
      iex> scale = queue |> OpenCL.Program.build!(source) |> OpenCL.Program.kernel!(:scale)
      iex> x = OpenCL.Buffer.from_binary!(queue, <<1::32-native, 2::32-native>>)
      iex> OpenCL.launch!(queue, scale, [x, 10], global_size: 2)
      iex> for <<n::32-native <- OpenCL.Buffer.read!(x)>>, do: n
      [10, 20]

  Any process of the node may use any handle. Calls that reach the driver return
  `{:error, %OpenCL.Error{}}` for whatever goes wrong, and have a `!` twin that raises it.
  """

  import OpenCL.Result

  alias OpenCL.{Array, Event, Flow, Queue}
  alias OpenCL.Kernels.Launch

  @type result(value) :: {:ok, value} | {:error, OpenCL.Error.t()}
  @type result :: :ok | {:error, OpenCL.Error.t()}
  @type handle :: %{:__struct__ => module(), :ref => term(), optional(atom()) => term()}
  @typedoc "In OpenCL's order, where the first varies fastest: `n`, `{x, y}` or `{x, y, z}`."
  @type sizes :: :opencl.sizes()
  @typedoc "In an array's order, where the last varies fastest: `n`, `{rows, columns}` or three."
  @type range :: :opencl.range()
  @type policy :: :auto | :dirty | :inline

  @doc """
  Enqueues a kernel with its arguments, as one atomic call.

  Each argument is checked against its parameter:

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

    * `:global_size` - the number of work-items in all, as `{x, y}`, the reverse of a shape; or
    * `:groups` - the number of work-groups, which needs a `:group_size`
    * `:group_size` - the work-items in each group; by default the driver chooses
    * `:offset` - the first global index
    * `:wait_for` - events that must complete first
    * `:svm` - shared buffers that the kernel reaches through pointers stored in memory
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
  Enqueues `body` once for every index of a range, on the queue of its arrays.

  The range is `n`, `{rows, columns}` or three sizes. Like array functions it returns at once, and
  raises `OpenCL.Error`.

  The body is a kernel from `OpenCL.Kernels`, with its arguments in order, or else OpenCL C. In C
  the indices are `i`, `j` and `k`, and the arguments are named: an array is a pointer to its
  elements, `{:read, array}` a `const` one, and `{:local, type, count}` one to local memory.

      iex> y = OpenCL.Array.zeros({2, 3}, :s32)
      iex> OpenCL.parallel_for({2, 3}, "y[3 * i + j] = scale * i + j;", y: y, scale: 10)
      iex> OpenCL.Array.to_list(y)
      [[0, 1, 2], [10, 11, 12]]

  ## Options

    * `:group_size`, `:groups` - override the sizes that suit the device, in the range's order.
      A body can use `barrier` if the groups cover the range exactly
    * `:checked` - tests every index of an Elixir kernel, and waits for it
    * `:preamble` - functions and macros for a body in C
    * `:device`, `:queue` - where to run if there is no array
    * `:split`, `:halo` - share the work among a flow's devices; see docs/flows.md
  """
  @spec parallel_for(range(), Array.code(), :opencl.named() | [term()], keyword()) :: :ok
  def parallel_for(range, body, arguments, options \\ []),
    do: Launch.parallel_for(range, body, arguments, options)

  @doc """
  Combines what `body` gives for every index of a range into a number, which it waits for.

      iex> OpenCL.parallel_reduce(4, "i * i", [])
      14

  It takes the options of `parallel_for/4`, with integers for the sizes; `:operator`, by default
  `:sum`; and `:type`, `:commutative` and `:into` as `OpenCL.Array.reduce/3` does.
  """
  @spec parallel_reduce(range(), Array.code(), :opencl.named() | [term()], keyword()) ::
          Array.value() | Array.t()
  def parallel_reduce(range, body, arguments, options \\ []),
    do: Launch.parallel_reduce(range, body, arguments, options)

  @doc """
  Frees the object as soon as pending commands allow. Using it afterwards is an error.

  Releasing again does nothing, and neither does releasing what is shared by the whole node:
  platforms, root devices, and default contexts and queues. Garbage collection frees the rest.
  """
  @spec release(handle()) :: result()
  def release(handle), do: result(:opencl.release(handle))
  defbang release(handle)

  @doc "Every answer that the object has, but for a program's binaries."
  @spec info(handle()) :: result(%{atom() => term()})
  def info(handle) do
    with {:ok, all} <- result(:opencl.info(handle)) do
      {:ok, Map.new(all, fn {key, value} -> {key, absent_as_nil(value)} end)}
    end
  end

  defbang info(handle)

  @doc """
  One answer. A key is OpenCL's constant in lower case without its prefix.

      iex> OpenCL.info(OpenCL.Device.default!(), :max_work_item_dimensions)
      {:ok, 3}
  """
  @spec info(handle(), atom()) :: result(term())
  def info(handle, key) do
    with {:ok, value} <- result(:opencl.info(handle, key)), do: {:ok, absent_as_nil(value)}
  end

  defbang info(handle, key)

  defp absent_as_nil(:undefined), do: nil
  defp absent_as_nil(value), do: value

  @doc "The same object as a handle for the `:cl` module."
  @spec to_classic(handle()) :: tuple()
  defbare to_classic(handle), to: :opencl

  @doc "The same object as a modern handle. For a buffer or an image, use `from_classic/2`."
  @spec from_classic(tuple()) :: result(handle())
  def from_classic(handle), do: result(:opencl.from_classic(handle))
  defbang from_classic(handle)

  @doc "A classic buffer or image as a modern one, whose commands go to `queue`."
  @spec from_classic(tuple(), Queue.t()) :: result(handle())
  def from_classic(memory, queue), do: result(:opencl.from_classic(memory, queue))
  defbang from_classic(memory, queue)

  @doc "Enters the NIF on a normal scheduler and does nothing."
  @spec noop() :: :ok
  defdelegate noop, to: :opencl

  @doc "Enters on a normal scheduler, then moves itself to a dirty one."
  @spec dynamic_noop() :: :ok
  defdelegate dynamic_noop, to: :opencl

  @doc "Enters on a dirty CPU scheduler and does nothing."
  @spec dirty_noop() :: :ok
  defdelegate dirty_noop, to: :opencl

  @doc """
  Measures the noops on this node, with the options of `:opencl_bench.noops/1`.

  `:opencl_bench.format/1` makes a table of the report.
  """
  @spec measure_noops(keyword()) :: result(:opencl_bench.report())
  def measure_noops(options \\ []), do: result(:opencl_bench.noops(options))
  defbang measure_noops(options \\ [])

  @doc "Where driver calls run; see docs/scheduling.md."
  @spec policy() :: policy()
  def policy, do: bare(&:opencl.policy/0)

  @doc "Sets the policy for the whole node."
  @spec set_policy(policy()) :: result()
  def set_policy(policy), do: result(:opencl.set_policy(policy))
  defbang set_policy(policy)

  @doc """
  For each operation: its `:class`; how many calls ran on a `:normal` scheduler, a `:dirty` one or
  a `:thread` of ours; how many were `:promoted`; how many were `:slow`, holding a normal scheduler
  for 200 µs or more; and `:max_normal_ns`, the longest that one held it.
  """
  @spec stats() :: %{atom() => %{atom() => atom() | non_neg_integer()}}
  defdelegate stats, to: :opencl

  @doc "Sets every count in `stats/0` to zero."
  @spec reset_stats() :: :ok
  defdelegate reset_stats, to: :opencl

  @doc "The device bytes that this node has `:allocated`, the part that is `:pooled`, and the `:peak`."
  @spec memory() :: %{optional(:allocated | :pooled | :peak) => non_neg_integer()}
  defdelegate memory, to: :opencl

  @doc "The devices with their filter strings and limits, or why there are none."
  @spec describe_devices() :: String.t()
  def describe_devices, do: bare(&:opencl.describe_devices/0)

  @doc """
  Searches now for the tile and group sizes that a GPU runs quickest, and keeps them beside the
  program cache. It can take minutes. No result changes, and a CPU has nothing to tune.
  See docs/tuning.md.
  """
  @spec tune(OpenCL.Device.t()) :: result(:opencl.tuning())
  def tune(device), do: result(:opencl.tune(device))
  defbang tune(device)

  @doc """
  Calls a function that does a sample of your work, and returns what it gives once every program
  that was built meanwhile is in the cache. Later calls, and later VMs with that cache, then compile
  nothing for such work.

      iex> OpenCL.warm_up(fn -> OpenCL.Array.sum(OpenCL.Array.iota(4, :s32)) end)
      6
  """
  @spec warm_up((() -> term())) :: term()
  defbare warm_up(fun), to: :opencl
end
