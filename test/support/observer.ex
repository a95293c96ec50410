defmodule Support.Observer do
  @moduledoc """
  Sends a VM's telemetry and logs to the calling process. It replaces any `telemetry` there with
  a module that has only `execute/3`, so use it in a VM of its own.
  """

  def start do
    Process.register(self(), __MODULE__)

    execute =
      quote do
        def execute(name, measurements, metadata),
          do: send(unquote(__MODULE__), {name, measurements, metadata})
      end

    Module.create(:telemetry, execute, __ENV__)
    :logger.remove_handler(:default)
    :ok = :logger.add_handler(__MODULE__, __MODULE__, %{})
  end

  @doc false
  def log(%{level: level, msg: {format, arguments}}, _) when is_list(format),
    do: send(__MODULE__, {:log, level, to_string(:io_lib.format(format, arguments))})

  def log(other, _), do: send(__MODULE__, {:log, other.level, inspect(other.msg)})
end
