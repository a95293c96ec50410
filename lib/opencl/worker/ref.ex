defmodule OpenCL.Worker.Ref do
  @moduledoc "Stands for a value on a worker's node. See `OpenCL.Worker.keep/4`."

  @derive {Inspect, only: [:worker, :id]}
  defstruct [:worker, :life, :id]

  @type t :: %__MODULE__{}
end
