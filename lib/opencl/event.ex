defmodule OpenCL.Event do
  @moduledoc """
  Waits for commands, and orders them across queues.

      iex> buffer = Buffer.new!(Device.default!(), 2)
      iex> written = Buffer.write!(buffer, "hi")
      iex> read = Buffer.read_async!(buffer, queue: Queue.new!(Device.default!()), wait_for: [written])
      iex> Event.await(read)
      {:ok, "hi"}

  Each command returns an event, which any process can await or give to another command as
  `:wait_for`. Waiting parks no scheduler. A command that waits for a failed one fails too. `new/2`
  makes an event that the host completes.
  """

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @typedoc "The event of a command, or a user event."
  @type t :: %__MODULE__{ref: term()}

  @doc """
  Waits for a command, for up to `timeout` milliseconds.

  A read gives its bytes, as often as it is awaited. After the error `:timeout` the command goes on,
  and can be awaited again.

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 2)
      iex> Event.await(Buffer.write!(buffer, "hi"))
      :ok
      iex> Event.await(Buffer.read_async!(buffer), 60_000)
      {:ok, "hi"}
  """
  @spec await(t(), timeout()) :: :ok | OpenCL.result(binary())
  def await(event, timeout \\ :infinity), do: result(:opencl_event.await(event, timeout))
  defbang await(event, timeout \\ :infinity)

  @doc """
  Waits for several commands within one timeout, and returns their values in order.

  If one fails, it returns the first error.

  ## Examples

      iex> buffer = Buffer.new!(Device.default!(), 2)
      iex> Event.await_all([Buffer.write!(buffer, "hi"), Buffer.read_async!(buffer)])
      {:ok, [:ok, "hi"]}
  """
  @spec await_all([t()], timeout()) :: OpenCL.result([:ok | binary()])
  def await_all(events, timeout \\ :infinity),
    do: result(:opencl_event.await_all(events, timeout))

  defbang await_all(events, timeout \\ :infinity)

  @doc """
  Has a message sent when a command ends, so that a process such as a `GenServer` need not wait.

  The message is `{:opencl, ref, outcome}`, with the reference that this returns, and is sent once.
  The outcome is what `await/2` would return.

  ## Options

    * `:to` - the pid that gets it; by default the caller

  ## Examples

      iex> buffer = Buffer.from_binary!(Device.default!(), "hi")
      iex> {:ok, ref} = Event.notify(Buffer.read_async!(buffer))
      iex> receive do: ({:opencl, ^ref, outcome} -> outcome)
      {:ok, "hi"}
  """
  @spec notify(t(), keyword()) :: OpenCL.result(reference())
  def notify(event, options \\ []),
    do: result(:opencl_elixir.notify(event, options, %OpenCL.Error{}))

  defbang notify(event, options \\ [])

  @doc """
  Returns when a finished command ran, in nanoseconds on the device's clock.

  The times are when it was `:queued`, when it was sent to the device (`:submit`), its `:start` and
  its `:end`. Its queue must have been created with `profiling: true`.

  ## Examples

      iex> queue = Queue.new!(Device.default!(), profiling: true)
      iex> event = Buffer.fill!(Buffer.new!(queue, 1024), <<1>>)
      iex> Event.await!(event)
      iex> {:ok, times} = Event.profile(event)
      iex> times.end >= times.start
      true
  """
  @spec profile(t()) :: OpenCL.result(%{atom() => non_neg_integer()})
  def profile(event), do: result(:opencl_event.profile(event))
  defbang profile(event)

  @doc """
  Creates a user event, which holds back the commands that wait for it until the host ends it.

  End it with `complete/1` or `fail/1`. It also fails if it is dropped or released, or if its owner
  exits first.

  ## Options

    * `:owner` - that process; by default the caller

  ## Examples

      iex> queue = Queue.new!(Device.default!())
      iex> {:ok, go} = Event.new(queue)
      iex> read = Buffer.read_async!(Buffer.from_binary!(queue, "hi"), wait_for: [go])
      iex> {:error, error} = Event.await(read, 10)
      iex> error.reason
      :timeout
      iex> Event.complete!(go)
      iex> Event.await(read)
      {:ok, "hi"}
  """
  @spec new(Context.like(), keyword()) :: OpenCL.result(t())
  def new(context, options \\ []), do: result(:opencl_event.new(context, options))
  defbang new(context, options \\ [])

  @doc """
  Completes a user event, which lets the commands that wait for it run.

  ## Examples

      iex> go = Event.new!(Device.default!())
      iex> Event.complete(go)
      :ok
      iex> Event.await(go)
      :ok
  """
  @spec complete(t()) :: OpenCL.result()
  def complete(event), do: result(:opencl_event.complete(event))
  defbang complete(event)

  @doc """
  Fails a user event, and with it the commands that wait for it.

  ## Examples

      iex> queue = Queue.new!(Device.default!())
      iex> go = Event.new!(queue)
      iex> write = Buffer.write!(Buffer.new!(queue, 2), "hi", wait_for: [go])
      iex> Event.fail(go)
      :ok
      iex> {:error, error} = Event.await(write)
      iex> error.reason
      :command_failed
  """
  @spec fail(t()) :: OpenCL.result()
  def fail(event), do: result(:opencl_event.fail(event))
  defbang fail(event)
end
