defmodule OpenCL.Pipe do
  @moduledoc """
  Carries packets from one kernel to another, first in and first out.

  Only kernels read and write a pipe. They need OpenCL C 2.0, and a device whose `:max_pipe_args` is
  not zero.
  """

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @typedoc "A pipe."
  @type t :: %__MODULE__{ref: term()}

  @doc """
  Creates a pipe for up to `max_packets` packets of `packet_size` bytes.

  ## Examples

      iex> device = Device.default!()
      iex> source = "kernel void put(write_only pipe int p, int n) { write_pipe(p, &n); }" <>
      ...>   "kernel void take(read_only pipe int p, global int *x) { read_pipe(p, x); }"
      iex> kernels = device |> Program.build!(source, options: "-cl-std=CL2.0") |> Program.kernels!()
      iex> {:ok, pipe} = Pipe.new(device, 4, 16)
      iex> x = Array.zeros(1, :s32)
      iex> OpenCL.launch!(device, kernels["put"], [pipe, 7], global_size: 1)
      iex> OpenCL.launch!(device, kernels["take"], [pipe, x], global_size: 1)
      iex> Array.to_list(x)
      [7]
  """
  @spec new(Context.like(), pos_integer(), pos_integer()) :: OpenCL.result(t())
  def new(context, packet_size, max_packets),
    do: result(:opencl_pipe.new(context, packet_size, max_packets))

  defbang new(context, packet_size, max_packets)
end
