defmodule OpenCL.Error do
  @moduledoc """
  The one exception. Match on `reason`; `message` says what was wrong and what to do.

  | `reason` | Meaning |
  |---|---|
  | `:invalid_argument` | a wrong term, range or kernel argument, caught before the driver |
  | `:device_not_found` | no device matches, or there is none |
  | `:unsupported` | the device lacks a feature |
  | `:index_out_of_range` | an index or a slice outside its array |
  | `:type_error` | in an Elixir kernel, with its file and line |
  | `:released` | the handle has been released |
  | `:timeout` | the command is still running |
  | `:command_failed` | a command failed after it was enqueued |
  | `:task_failed`, `:unwritten`, `:finalized`, `:recording` | in a flow; see docs/flows.md |
  | `:worker_lost`, `:raised` and others | from a worker; see docs/workers.md |
  | `:memory_limit`, `:queue_full` | a limit of the context or the queue |
  | `:build_program_failure` and others | the driver's error, named after its `code` |

  `call` is the OpenCL function that failed, and `log` the compiler's output. From a worker,
  `status` is how its node exited, and `cause` is the kind, reason and stack of an exception.
  """

  defexception [:reason, :message, :code, :call, :log, :status, :cause]

  @type t :: %__MODULE__{
          reason: atom(),
          message: String.t(),
          code: integer() | nil,
          call: atom() | nil,
          log: String.t() | nil,
          status: integer() | nil,
          cause: {:error | :exit | :throw, term(), Exception.stacktrace()} | nil
        }

  @doc """
  Makes the exception from an error of the Erlang API, with its terms spelt as in Elixir.

  It also takes the fields as a keyword list, as `raise/2` gives them.

      iex> {:error, error} = :opencl.set_policy(:fast)
      iex> error.message
      "policy must be auto, dirty or inline, got fast"
      iex> OpenCL.Error.exception(error).message
      "policy must be :auto, :dirty or :inline, got :fast"
  """
  @impl true
  @spec exception(:opencl.error() | keyword() | String.t()) :: t()
  def exception(%{parts: parts} = error),
    do: struct(__MODULE__, %{error | message: OpenCL.Spelling.message(parts)})

  def exception(%{} = error), do: struct(__MODULE__, error)
  def exception(fields), do: super(fields)
end
