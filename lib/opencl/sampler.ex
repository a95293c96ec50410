defmodule OpenCL.Sampler do
  @moduledoc """
  Tells a kernel how to read an `OpenCL.Image` between its pixels and beyond its edges.

  A sampler is the argument for a `sampler_t` parameter. [An image filter](images.md) uses one.
  """

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @typedoc "A sampler."
  @type t :: %__MODULE__{ref: term()}

  @doc """
  Creates a sampler.

  ## Options

    * `:normalized` - whether coordinates run from 0 to 1; by default `false`
    * `:filter` - `:nearest`, the default, or `:linear`
    * `:addressing` - what lies beyond the edges: `:clamp_to_edge`, the default, `:clamp`,
      `:repeat`, `:mirrored_repeat` or `:none`

  ## Examples

      iex> {:ok, sampler} = Sampler.new(Device.default!(), normalized: true, addressing: :repeat)
      iex> OpenCL.info(sampler, :addressing_mode)
      {:ok, :repeat}
  """
  @spec new(Context.like(), keyword()) :: OpenCL.result(t())
  def new(context, options \\ []), do: result(:opencl_sampler.new(context, options))
  defbang new(context, options \\ [])
end
