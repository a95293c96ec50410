defmodule OpenCL.Queue do
  @moduledoc "Queues: where commands wait for a device. Any number of processes may share one."

  import OpenCL.Result

  alias OpenCL.{Context, Device, Event}

  defstruct [:ref, :context, :device]

  @type t :: %__MODULE__{ref: term(), context: Context.t(), device: Device.t()}

  @doc """
  A new queue.

  ## Options

    * `:device` - by default the context's first
    * `:out_of_order` - lets commands overlap unless events order them
    * `:profiling` - records the times that `OpenCL.Event.profile/1` gives
    * `:max_commands`, `:max_bytes` - how much may be in flight before callers are made to wait
  """
  @spec new(Context.like(), keyword()) :: OpenCL.result(t())
  def new(context, options \\ []), do: result(:opencl_queue.new(context, options))
  defbang new(context, options \\ [])

  @doc "The in-order queue that the whole node shares for this device, created on first use."
  @spec default(Device.t()) :: t()
  defbare default(device), to: :opencl_queue

  @doc "Sends the queue's commands to the device now. That happens within milliseconds anyway."
  @spec flush(OpenCL.Flow.where()) :: OpenCL.result()
  def flush(queue), do: result(:opencl_queue.flush(queue))
  defbang flush(queue)

  @doc "Waits for every command enqueued so far."
  @spec finish(OpenCL.Flow.where(), timeout()) :: OpenCL.result()
  def finish(queue, timeout \\ :infinity), do: result(:opencl_queue.finish(queue, timeout))
  defbang finish(queue, timeout \\ :infinity)

  @doc "An event that completes after those in `:wait_for`, or else after all earlier commands."
  @spec marker(OpenCL.Flow.where(), keyword()) :: OpenCL.result(Event.t())
  def marker(queue, options \\ []), do: result(:opencl_queue.marker(queue, options))
  defbang marker(queue, options \\ [])

  @doc "A marker that later commands wait for, even on an out-of-order queue."
  @spec barrier(OpenCL.Flow.where(), keyword()) :: OpenCL.result(Event.t())
  def barrier(queue, options \\ []), do: result(:opencl_queue.barrier(queue, options))
  defbang barrier(queue, options \\ [])

  @doc """
  Moves memory ahead of its use. Options: `:to`, the queue's `:device` or the `:host`;
  `:wait_for`.
  """
  @spec migrate(OpenCL.Flow.where(), [OpenCL.Buffer.t() | OpenCL.Image.t()], keyword()) ::
          OpenCL.result(Event.t())
  def migrate(queue, memories, options \\ []),
    do: result(:opencl_queue.migrate(queue, memories, options))

  defbang migrate(queue, memories, options \\ [])
end
