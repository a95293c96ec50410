defmodule OpenCL.Flow.Recording do
  @moduledoc """
  Commands that can be replayed. See `OpenCL.Flow.record/3`.

  `result` is what the recorded function returned. Each replay fills the arrays in it again.
  """

  defstruct [:ref, :queue, :inputs, :result, slices: %{}]

  @type t :: %__MODULE__{result: term()}
end
