defmodule OpenCL.Flow.Token do
  @moduledoc """
  Orders the tasks of a flow without holding data.

  `OpenCL.Flow.token/0` makes one.
  """

  defstruct [:id]

  @typedoc "A token."
  @type t :: %__MODULE__{}
end
