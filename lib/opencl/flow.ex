defmodule OpenCL.Flow do
  @moduledoc """
  Orders work by the data that it touches, across queues and devices, so that you wire no events.

      iex> Flow.run!(Device.default!(), fn flow ->
      ...>   x = Array.iota(3, :s32, queue: flow)
      ...>   Array.add(Array.multiply(x, 10), Array.negate(x))
      ...> end)
      ...> |> Array.to_list()
      [0, 9, 18]

  In the order of submission, a read waits for the last write, and a write for earlier reads and
  writes. The rest may overlap, as the product and the negation above do.

  A flow goes wherever a queue does, and what runs, waits or records here also takes a plain queue.
  The guide [Flows](flows.md) covers failures, several devices and the limits of recordings.
  """

  import OpenCL.Result

  alias OpenCL.{Context, Device, Event, Queue}
  alias OpenCL.Flow.{Recording, Token}

  defstruct [:ref, :id, :context, :device, :base, :places]

  @typedoc "A flow, with the `:context` and the `:device` that its commands run on."
  @type t :: %__MODULE__{context: Context.t(), device: Device.t()}

  @typedoc "Where commands go: a flow, a queue, or a device, which stands for its default queue."
  @type where :: t() | Queue.t() | Device.t()

  @typedoc "The queues that a flow starts from. A device stands for its default queue."
  @type start :: Queue.t() | Device.t() | [Queue.t() | Device.t()]

  @doc """
  Starts a flow that follows the work of these queues, and runs on their devices.

  Commands run on the first, unless `on/2` chooses another. End it with `finalize/1`, or use
  `run/3`, which does both.

  ## Options

    * `:trace` - `true` keeps its history for `to_dot/1` and `to_chrome_trace/1`
    * `:concurrency` - how many commands may run at once on each device; by default 4
    * `:max_commands` - how many may wait behind each of those before callers are made to; by
      default 2048
    * `:owner` - the process whose exit finalizes it; by default the caller

  ## Examples

      iex> {:ok, flow} = Flow.new(Device.default!())
      iex> Array.iota(3, :s32, queue: flow) |> Array.multiply(10) |> Array.to_list()
      [0, 10, 20]
      iex> Flow.finalize(flow)
      :ok
  """
  @doc group: "Starting and ending"
  @spec new(start(), keyword()) :: OpenCL.result(t())
  def new(queues, options \\ []), do: result(:opencl_flow.new(queues, options))

  @doc group: "Starting and ending"
  defbang new(queues, options \\ [])

  @doc """
  Calls `fun` with a new flow, waits for its work, and returns what `fun` gives.

  The flow is finalized even if `fun` raises. Arrays and buffers in the result are put back on their
  plain queues. It takes the options of `new/2`.

  ## Examples

      iex> x = Array.from_list([1, 2], :s32)
      iex> {:ok, y} = Flow.run(Array.queue(x), &Array.multiply(Array.to_device(x, &1), 10))
      iex> Array.to_list(Array.add(x, y))
      [11, 22]
  """
  @doc group: "Starting and ending"
  @spec run(start(), keyword(), (t() -> term())) :: OpenCL.result(term())
  def run(queues, options \\ [], fun), do: result(:opencl_flow.run(queues, options, fun))

  @doc group: "Starting and ending"
  defbang run(queues, options \\ [], fun)

  @doc """
  Returns the same flow, running its commands on another of its devices.

  Name that by the device, its queue or its index. Data is copied to where it is needed. A plain
  queue has only itself to offer.

  ## Examples

  Two contexts on one device stand in for two devices here:

      iex> queues = for _ <- 1..2, do: Queue.new!(Context.new!(Device.default!()))
      iex> Flow.run!(queues, fn flow ->
      ...>   x = Array.from_list([1, 2], :s32, queue: Flow.on(flow, 0))
      ...>   y = Array.from_list([10, 20], :s32, queue: Flow.on(flow, 1))
      ...>   Array.to_list(Array.add(x, y))
      ...> end)
      [11, 22]
  """
  @doc group: "Tasks"
  @spec on(where(), Device.t() | Queue.t() | non_neg_integer()) :: where()
  defbare on(where, device), to: :opencl_flow

  @doc """
  Makes one task of the commands that `fun` gives to the flow, to name them or say what they touch.

  It calls `fun` now, and returns what that gives. If `fun` raises, the task fails.

  ## Options

    * `:name` - for errors, graphs and traces
    * `:read`, `:write`, `:read_write` - an array, a buffer, an image or a token, or a list of them.
      `:write` promises to set every element
    * `:wait_for` - events that must complete first

  ## Examples

      iex> flow = Flow.new!(Device.default!())
      iex> x = Array.empty(3, :s32, queue: flow)
      iex> Flow.task(flow, [name: "count", write: x], fn -> OpenCL.parallel_for(3, "x[i] = i;", x: x) end)
      {:ok, :ok}
      iex> Array.to_list(x)
      [0, 1, 2]
  """
  @doc group: "Tasks"
  @spec task(where(), keyword(), (() -> term())) :: OpenCL.result(term())
  def task(where, options \\ [], fun), do: result(:opencl_flow.task(where, options, fun))

  @doc group: "Tasks"
  defbang task(where, options \\ [], fun)

  @doc """
  Creates something for tasks to read and write that holds no data, and so only orders them.

  ## Examples

  The second fill runs after the first, though they share no memory:

      iex> {flow, turn} = {Flow.new!(Device.default!()), Flow.token()}
      iex> {a, b} = {Buffer.new!(flow, 4), Buffer.new!(flow, 4)}
      iex> first = Flow.task!(flow, [write: turn], fn -> Buffer.fill!(a, "a") end)
      iex> second = Flow.task!(flow, [read: turn], fn -> Buffer.fill!(b, "b") end)
      iex> Event.await!(second)
      iex> OpenCL.info!(first, :execution_status)
      :complete
  """
  @doc group: "Tasks"
  @spec token() :: Token.t()
  defdelegate token, to: :opencl_flow

  @doc """
  Returns an event that ends after everything so far, with the first failure if there was one.

  Later work on the flow's plain queues waits for it, and the caller does not.

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 2)
      iex> flow = Flow.new!(buffer.queue)
      iex> Buffer.write!(buffer, "hi", queue: flow)
      iex> {:ok, _event} = Flow.fence(flow)
      iex> Buffer.read!(buffer)
      "hi"
  """
  @doc group: "Waiting"
  @spec fence(where()) :: OpenCL.result(Event.t())
  def fence(where), do: result(:opencl_flow.fence(where))

  @doc group: "Waiting"
  defbang fence(where)

  @doc """
  Waits for everything so far, and returns the first failure if there was one.

  The flow goes on. `timeout` is in milliseconds.

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 2)
      iex> flow = Flow.new!(buffer.queue)
      iex> Buffer.write!(buffer, "hi", queue: flow)
      iex> Flow.sync(flow)
      :ok
      iex> Buffer.read!(buffer)
      "hi"
  """
  @doc group: "Waiting"
  @spec sync(where(), timeout()) :: OpenCL.result()
  def sync(where, timeout \\ :infinity), do: result(:opencl_flow.sync(where, timeout))

  @doc group: "Waiting"
  defbang sync(where, timeout \\ :infinity)

  @doc """
  Waits as `sync/2` does, and frees the flow's queues and copies.

  Using the flow afterwards is the error `:finalized`. A plain queue is only waited for.

  ## Examples

      iex> flow = Flow.new!(Device.default!())
      iex> Flow.finalize(flow)
      :ok
      iex> {:error, error} = Flow.fence(flow)
      iex> error.reason
      :finalized
  """
  @doc group: "Starting and ending"
  @spec finalize(where()) :: OpenCL.result()
  def finalize(where), do: result(:opencl_flow.finalize(where))

  @doc group: "Starting and ending"
  defbang finalize(where)

  @doc """
  Measures how long the work of `fun` takes, up to its end on the device.

  It calls `fun` between two syncs, and gives the microseconds up to the second with its value.

  ## Examples

      iex> x = Array.from_list([1, 2], :s32)
      iex> {:ok, {microseconds, y}} = Flow.time(Array.queue(x), fn -> Array.multiply(x, 10) end)
      iex> {microseconds > 0, Array.to_list(y)}
      {true, [10, 20]}
  """
  @doc group: "Waiting"
  @spec time(where(), (() -> term())) :: OpenCL.result({non_neg_integer(), term()})
  def time(where, fun), do: result(:opencl_flow.time(where, fun))

  @doc group: "Waiting"
  defbang time(where, fun)

  @doc """
  Keeps the commands that `fun` gives to a queue or to one device of a flow, for `replay/3`.

  It runs none of them, so `fun` cannot read or wait. See
  [Record and replay](flows.md#record-and-replay).

  ## Examples

      iex> x = Array.from_list([1, 2], :s32)
      iex> {:ok, step} = Flow.record(Array.queue(x), fn -> Array.multiply(x, 10, into: x) end)
      iex> for _ <- 1..3, do: Flow.replay!(step)
      iex> Array.to_list(x)
      [1000, 2000]
  """
  @doc group: "Recording"
  @spec record(where(), (() -> term())) :: OpenCL.result(Recording.t())
  def record(where, fun), do: result(:opencl_flow.record(where, fun))

  @doc group: "Recording"
  defbang record(where, fun)

  @doc """
  Records as `record/2` does, with arrays, buffers and numbers that a replay can replace.

  `fun` gets the inputs in a map, where each number is a placeholder that can be given to kernels
  and to array arithmetic.

  ## Examples

      iex> x = Array.from_list([1, 2], :s32)
      iex> {:ok, recording} = Flow.record(Array.queue(x), [k: 1], &Array.multiply(x, &1.k))
      iex> Flow.replay!(recording, k: 7)
      iex> Array.to_list(recording.result)
      [7, 14]
  """
  @doc group: "Recording"
  @spec record(where(), :opencl_flow.inputs(), (map() -> term())) :: OpenCL.result(Recording.t())
  def record(where, inputs, fun), do: result(:opencl_flow.record(where, inputs, fun))

  @doc group: "Recording"
  defbang record(where, inputs, fun)

  @doc """
  Enqueues all of a recording's commands in one call, and returns their event.

  Inputs that are not given are the recorded ones. A number keeps the type that it had while
  recording, and an array its type and shape.

  ## Options

    * `:wait_for` - events that must complete first

  ## Examples

      iex> x = Array.from_list([1, 2], :s32)
      iex> recording = Flow.record!(Array.queue(x), [x: x], &Array.multiply(&1.x, 10))
      iex> {:ok, _event} = Flow.replay(recording, x: Array.from_list([3, 4], :s32))
      iex> Array.to_list(recording.result)
      [30, 40]
  """
  @doc group: "Recording"
  @spec replay(Recording.t(), :opencl_flow.inputs(), keyword()) :: OpenCL.result(Event.t())
  def replay(recording, inputs \\ [], options \\ []),
    do: result(:opencl_flow.replay(recording, inputs, options))

  @doc group: "Recording"
  defbang replay(recording, inputs \\ [], options \\ [])

  @doc """
  Draws the tasks of a flow, and what each followed, in Graphviz's language.

  The flow must have been started with `trace: true`. It works after `finalize/1` too.

  ## Examples

      iex> flow = Flow.new!(Device.default!(), trace: true)
      iex> Flow.task!(flow, [name: "greet"], fn -> Buffer.write!(Buffer.new!(flow, 2), "hi") end)
      iex> {:ok, dot} = Flow.to_dot(flow)
      iex> dot =~ "digraph" and dot =~ "greet"
      true
  """
  @doc group: "Tracing"
  @spec to_dot(t()) :: OpenCL.result(String.t())
  def to_dot(flow), do: result(:opencl_flow.to_dot(flow))

  @doc group: "Tracing"
  defbang to_dot(flow)

  @doc """
  Exports when a flow's finished commands ran, as JSON that Perfetto and Chrome open.

  The flow must have been started with `trace: true`.

  ## Examples

      iex> flow = Flow.new!(Device.default!(), trace: true)
      iex> Flow.task!(flow, [name: "greet"], fn -> Buffer.write!(Buffer.new!(flow, 2), "hi") end)
      iex> Flow.sync!(flow)
      iex> {:ok, json} = Flow.to_chrome_trace(flow)
      iex> json =~ "traceEvents" and json =~ "greet"
      true
  """
  @doc group: "Tracing"
  @spec to_chrome_trace(t()) :: OpenCL.result(String.t())
  def to_chrome_trace(flow), do: result(:opencl_flow.to_chrome_trace(flow))

  @doc group: "Tracing"
  defbang to_chrome_trace(flow)
end
