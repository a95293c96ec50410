defmodule OpenCL.Worker.Ref do
  @moduledoc """
  Stands for a value on a worker's node.

  `OpenCL.Worker.keep/4` makes one.
  """

  @derive {Inspect, only: [:worker, :id]}
  defstruct [:worker, :life, :id]

  @typedoc "A reference to a kept value, to pass among the arguments of `OpenCL.Worker.run/4`."
  @type t :: %__MODULE__{}
end
