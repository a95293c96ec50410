defmodule OpenCL.Flow.Recording do
  @moduledoc """
  Holds commands for `OpenCL.Flow.replay/3` to enqueue again and again.

  `OpenCL.Flow.record/3` makes one. It keeps all of its arrays, temporary ones too.
  """

  defstruct [:ref, :queue, :inputs, :result, slices: %{}]

  @typedoc """
  A recording, whose `:result` is what the recorded function returned.

  Each replay fills the arrays in that again.
  """
  @type t :: %__MODULE__{result: term()}
end
