defmodule OpenCL.Pipe do
  @moduledoc "Pipes: queues of packets that one kernel writes and another reads."

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @type t :: %__MODULE__{ref: term()}

  @doc "A pipe for up to `max_packets` packets of `packet_size` bytes."
  @spec new(Context.like(), pos_integer(), pos_integer()) :: OpenCL.result(t())
  def new(context, packet_size, max_packets),
    do: result(:opencl_pipe.new(context, packet_size, max_packets))

  defbang new(context, packet_size, max_packets)
end
