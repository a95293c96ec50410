defmodule OpenCL.Flow.Token do
  @moduledoc "Orders tasks without holding data. See `OpenCL.Flow.token/0`."

  defstruct [:id]

  @type t :: %__MODULE__{}
end
