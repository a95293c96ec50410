defmodule OpenCL.Sampler do
  @moduledoc "Samplers: how a kernel reads an image."

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @type t :: %__MODULE__{ref: term()}

  @doc """
  A sampler.

  ## Options

    * `:normalized` - whether coordinates run from 0 to 1; `false` by default
    * `:filter` - `:nearest` (the default) or `:linear`
    * `:addressing` - `:clamp_to_edge` (the default), `:clamp`, `:repeat`, `:mirrored_repeat`
      or `:none`
  """
  @spec new(Context.like(), keyword()) :: OpenCL.result(t())
  def new(context, options \\ []), do: result(:opencl_sampler.new(context, options))
  defbang new(context, options \\ [])
end
