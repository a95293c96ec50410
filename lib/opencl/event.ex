defmodule OpenCL.Event do
  @moduledoc """
  Events: waiting for commands, which parks no scheduler, and events that the host completes.
  """

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @type t :: %__MODULE__{ref: term()}

  @doc """
  Waits for the command. A read gives its bytes, as often as it is awaited. After a timeout the
  command goes on, and can be awaited again.
  """
  @spec await(t(), timeout()) :: :ok | OpenCL.result(binary())
  def await(event, timeout \\ :infinity), do: result(:opencl_event.await(event, timeout))
  defbang await(event, timeout \\ :infinity)

  @doc """
  Waits for them all within one timeout, and gives their values in order or the first error.
  """
  @spec await_all([t()], timeout()) :: OpenCL.result([:ok | binary()])
  def await_all(events, timeout \\ :infinity),
    do: result(:opencl_event.await_all(events, timeout))

  defbang await_all(events, timeout \\ :infinity)

  @doc """
  Has `{:opencl, ref, outcome}` sent once, when the command ends, to the caller or the pid in
  `:to`. The outcome is what `await/2` would return.

      iex> buffer = OpenCL.Buffer.from_binary!(OpenCL.Device.default!(), "hi")
      iex> ref = buffer |> OpenCL.Buffer.read_async!() |> OpenCL.Event.notify!()
      iex> receive do: ({:opencl, ^ref, outcome} -> outcome)
      {:ok, "hi"}
  """
  @spec notify(t(), keyword()) :: OpenCL.result(reference())
  def notify(event, options \\ []),
    do: result(:opencl_elixir.notify(event, options, %OpenCL.Error{}))

  defbang notify(event, options \\ [])

  @doc """
  The device's clock in nanoseconds when a finished command was `:queued` and sent to the device
  (`:submit`), and at its `:start` and `:end`. Its queue must have been created with `:profiling`.
  """
  @spec profile(t()) :: OpenCL.result(%{atom() => non_neg_integer()})
  def profile(event), do: result(:opencl_event.profile(event))
  defbang profile(event)

  @doc """
  A user event, which commands can wait for. It fails if it is dropped or released, or if its
  `:owner`, by default the caller, exits before it is completed.
  """
  @spec new(Context.like(), keyword()) :: OpenCL.result(t())
  def new(context, options \\ []), do: result(:opencl_event.new(context, options))
  defbang new(context, options \\ [])

  @doc "Completes a user event."
  @spec complete(t()) :: OpenCL.result()
  def complete(event), do: result(:opencl_event.complete(event))
  defbang complete(event)

  @doc "Fails a user event, and with it the commands that wait for it."
  @spec fail(t()) :: OpenCL.result()
  def fail(event), do: result(:opencl_event.fail(event))
  defbang fail(event)
end
