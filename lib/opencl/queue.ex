defmodule OpenCL.Queue do
  @moduledoc """
  Orders the commands that wait for a device.

      iex> queue = Queue.new!(Device.default!())
      iex> buffer = Buffer.new!(queue, 2)
      iex> Buffer.write!(buffer, "hi")
      iex> Buffer.read!(buffer)
      "hi"

  Commands run in the order that they were enqueued, unless the queue is `:out_of_order`. Any number
  of processes may share a queue. Each device has a `default/1` one; make your own so that work need
  not wait behind that of others. An `OpenCL.Flow` orders commands by their data instead.
  """

  import OpenCL.Result

  alias OpenCL.{Context, Device, Event}

  defstruct [:ref, :context, :device]

  @typedoc "A queue, with its `:context` and its `:device`."
  @type t :: %__MODULE__{ref: term(), context: Context.t(), device: Device.t()}

  @doc """
  Creates a queue in a context, or in a device's default context.

  ## Options

    * `:device` - one of the context's; by default its first, or that of the queue given in its
      place
    * `:out_of_order` - `true` lets commands overlap unless events order them
    * `:profiling` - `true` records the times that `OpenCL.Event.profile/1` gives
    * `:max_commands` - how many may be in flight before callers are made to wait
    * `:max_bytes` - the same for the host bytes of pending reads and writes

  [Limits](memory-and-safety.md#limits) has the defaults of the last two.

  ## Examples

      iex> {:ok, queue} = Queue.new(Device.default!(), profiling: true)
      iex> OpenCL.info!(queue, :properties)
      [:profiling_enable]
  """
  @spec new(Context.like(), keyword()) :: OpenCL.result(t())
  def new(context, options \\ []), do: result(:opencl_queue.new(context, options))
  defbang new(context, options \\ [])

  @doc """
  Returns the in-order queue that the whole node shares for a device.

  It is created on first use, and is what a device stands for where a call takes a queue.

  ## Examples

      iex> device = Device.default!()
      iex> Buffer.new!(device, 4).queue == Queue.default(device)
      true
  """
  @spec default(Device.t()) :: t()
  defbare default(device), to: :opencl_queue

  @doc """
  Sends the queue's commands to the device now, without waiting for them.

  That happens within milliseconds anyway.

  ## Examples

      iex> queue = Queue.new!(Device.default!())
      iex> Buffer.fill!(Buffer.new!(queue, 1024), <<1>>)
      iex> Queue.flush(queue)
      :ok
  """
  @spec flush(OpenCL.Flow.where()) :: OpenCL.result()
  def flush(queue), do: result(:opencl_queue.flush(queue))
  defbang flush(queue)

  @doc """
  Waits for every command enqueued so far, for up to `timeout` milliseconds.

  ## Examples

      iex> queue = Queue.new!(Device.default!())
      iex> event = Buffer.fill!(Buffer.new!(queue, 1024), <<1>>)
      iex> Queue.finish(queue)
      :ok
      iex> OpenCL.info!(event, :execution_status)
      :complete
  """
  @spec finish(OpenCL.Flow.where(), timeout()) :: OpenCL.result()
  def finish(queue, timeout \\ :infinity), do: result(:opencl_queue.finish(queue, timeout))
  defbang finish(queue, timeout \\ :infinity)

  @doc """
  Returns an event that completes after all earlier commands, or after some events.

  ## Options

    * `:wait_for` - the events to follow in place of all earlier commands

  ## Examples

      iex> queue = Queue.new!(Device.default!())
      iex> Buffer.fill!(Buffer.new!(queue, 1024), <<1>>)
      iex> {:ok, marker} = Queue.marker(queue)
      iex> Event.await(marker)
      :ok
  """
  @spec marker(OpenCL.Flow.where(), keyword()) :: OpenCL.result(Event.t())
  def marker(queue, options \\ []), do: result(:opencl_queue.marker(queue, options))
  defbang marker(queue, options \\ [])

  @doc """
  Enqueues a marker that later commands wait for, even on an out-of-order queue.

  It takes the options of `marker/2`.

  ## Examples

      iex> {first, second} = {Queue.new!(Device.default!()), Queue.new!(Device.default!())}
      iex> buffer = Buffer.new!(first, 2)
      iex> {:ok, _event} = Queue.barrier(second, wait_for: [Buffer.write!(buffer, "hi")])
      iex> Buffer.read!(buffer, queue: second)
      "hi"
  """
  @spec barrier(OpenCL.Flow.where(), keyword()) :: OpenCL.result(Event.t())
  def barrier(queue, options \\ []), do: result(:opencl_queue.barrier(queue, options))
  defbang barrier(queue, options \\ [])

  @doc """
  Enqueues a move of buffers or images ahead of their use, and returns its event.

  Their contents stay the same.

  ## Options

    * `:to` - `:device`, the default, for the queue's device, or `:host`
    * `:wait_for` - events that must complete first

  ## Examples

      iex> queue = Queue.new!(Device.default!())
      iex> {:ok, event} = Queue.migrate(queue, [Buffer.from_binary!(queue, "hi")])
      iex> Event.await(event)
      :ok
  """
  @spec migrate(OpenCL.Flow.where(), [OpenCL.Buffer.t() | OpenCL.Image.t()], keyword()) ::
          OpenCL.result(Event.t())
  def migrate(queue, memories, options \\ []),
    do: result(:opencl_queue.migrate(queue, memories, options))

  defbang migrate(queue, memories, options \\ [])
end
