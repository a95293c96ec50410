defmodule OpenCL.Flow do
  @moduledoc """
  Task flows: work ordered by the data that it touches, across queues and devices. See
  docs/flows.md.

      iex> Flow.run!(Device.default!(), fn flow ->
      ...>   x = Array.iota(3, :s32, queue: flow)
      ...>   Array.add(Array.multiply(x, 10), Array.negate(x))
      ...> end)
      ...> |> Array.to_list()
      [0, 9, 18]

  A flow goes wherever a queue does, and what runs, waits or records here also takes a plain queue.
  """

  import OpenCL.Result

  alias OpenCL.{Context, Device, Event, Queue}
  alias OpenCL.Flow.{Recording, Token}

  defstruct [:ref, :id, :context, :device, :base, :places]

  @type t :: %__MODULE__{context: Context.t(), device: Device.t()}
  @type where :: t() | Queue.t() | Device.t()
  @typedoc "A device stands for its default queue."
  @type start :: Queue.t() | Device.t() | [Queue.t() | Device.t()]

  @doc """
  A flow that follows the work of these queues, and runs on their devices: by default on the first.

  ## Options

    * `:trace` - keeps its history for `to_dot/1` and `to_chrome_trace/1`
    * `:concurrency` - how many commands may run at once on each device; by default 4
    * `:max_commands` - how many may wait behind each of those before callers are made to; by
      default 2048
    * `:owner` - the process whose exit finalizes it; by default the caller
  """
  @spec new(start(), keyword()) :: OpenCL.result(t())
  def new(queues, options \\ []), do: result(:opencl_flow.new(queues, options))
  defbang new(queues, options \\ [])

  @doc """
  Calls `fun` with a new flow, and finalizes that even if `fun` raises. Arrays and buffers in what
  it returns are put back on their plain queues.
  """
  @spec run(start(), keyword(), (t() -> term())) :: OpenCL.result(term())
  def run(queues, options \\ [], fun), do: result(:opencl_flow.run(queues, options, fun))
  defbang run(queues, options \\ [], fun)

  @doc """
  The same flow, running commands on another of its devices, given as that device, its queue or
  its index. A plain queue has only itself to offer.
  """
  @spec on(where(), Device.t() | Queue.t() | non_neg_integer()) :: where()
  defbare on(where, device), to: :opencl_flow

  @doc """
  Calls `fun` now, and makes one task of the commands that it gives to the flow. If `fun` raises,
  the task fails.

  ## Options

    * `:name` - for errors, graphs and traces
    * `:read`, `:write`, `:read_write` - an array, a buffer, an image or a token, or a list of
      them. `:write` promises to set every element
    * `:wait_for` - events that must complete first
  """
  @spec task(where(), keyword(), (() -> term())) :: OpenCL.result(term())
  def task(where, options \\ [], fun), do: result(:opencl_flow.task(where, options, fun))
  defbang task(where, options \\ [], fun)

  @doc "Something for tasks to read and write that holds no data, and so only orders them."
  @spec token() :: Token.t()
  defdelegate token, to: :opencl_flow

  @doc """
  An event that ends after everything so far, with the first failure if there was one. Later work
  on the flow's plain queues waits for it, and the caller does not.
  """
  @spec fence(where()) :: OpenCL.result(Event.t())
  def fence(where), do: result(:opencl_flow.fence(where))
  defbang fence(where)

  @doc "Waits for everything so far, and gives the first failure if there was one. The flow goes on."
  @spec sync(where(), timeout()) :: OpenCL.result()
  def sync(where, timeout \\ :infinity), do: result(:opencl_flow.sync(where, timeout))
  defbang sync(where, timeout \\ :infinity)

  @doc """
  Waits as `sync/2` does, and frees the flow's queues and copies. Using the flow afterwards is an
  error. A plain queue is only waited for.
  """
  @spec finalize(where()) :: OpenCL.result()
  def finalize(where), do: result(:opencl_flow.finalize(where))
  defbang finalize(where)

  @doc "Calls `fun` between two syncs, and gives the microseconds up to the second with its value."
  @spec time(where(), (() -> term())) :: OpenCL.result({non_neg_integer(), term()})
  def time(where, fun), do: result(:opencl_flow.time(where, fun))
  defbang time(where, fun)

  @doc "Keeps the commands that `fun` gives to a queue or to one device of a flow, and runs none."
  @spec record(where(), (() -> term())) :: OpenCL.result(Recording.t())
  def record(where, fun), do: result(:opencl_flow.record(where, fun))
  defbang record(where, fun)

  @doc """
  The same, with arrays, buffers and numbers that a replay can replace. `fun` gets them in a map,
  where each number is a placeholder that can be given to kernels and to array arithmetic.

      iex> x = Array.from_list([1, 2], :s32)
      iex> recording = Flow.record!(Array.queue(x), [k: 1], &Array.multiply(x, &1.k))
      iex> Flow.replay!(recording, k: 7)
      iex> Array.to_list(recording.result)
      [7, 14]
  """
  @spec record(where(), :opencl_flow.inputs(), (map() -> term())) :: OpenCL.result(Recording.t())
  def record(where, inputs, fun), do: result(:opencl_flow.record(where, inputs, fun))
  defbang record(where, inputs, fun)

  @doc """
  Enqueues all of a recording's commands in one call. Inputs that are not given are the recorded
  ones. Option: `:wait_for`.
  """
  @spec replay(Recording.t(), :opencl_flow.inputs(), keyword()) :: OpenCL.result(Event.t())
  def replay(recording, inputs \\ [], options \\ []),
    do: result(:opencl_flow.replay(recording, inputs, options))

  defbang replay(recording, inputs \\ [], options \\ [])

  @doc """
  The tasks of a flow with `:trace`, and what each followed, for Graphviz. It works after
  `finalize/1` too.
  """
  @spec to_dot(t()) :: OpenCL.result(String.t())
  def to_dot(flow), do: result(:opencl_flow.to_dot(flow))
  defbang to_dot(flow)

  @doc "When the finished commands of a flow with `:trace` ran, as JSON that Perfetto and Chrome open."
  @spec to_chrome_trace(t()) :: OpenCL.result(String.t())
  def to_chrome_trace(flow), do: result(:opencl_flow.to_chrome_trace(flow))
  defbang to_chrome_trace(flow)
end
