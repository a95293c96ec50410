defmodule Support.Ticker do
  @moduledoc "A process that ticks every millisecond, to show how long a scheduler was held."

  @doc "The longest time between two ticks during `work`, in milliseconds."
  def worst_gap(work) do
    began = System.monotonic_time(:microsecond)
    ticker = Task.async(fn -> tick(began, 0) end)
    work.()
    send(ticker.pid, :stop)
    Task.await(ticker, :infinity) / 1000
  end

  defp tick(last, worst) do
    stop? = receive do: (:stop -> true), after: (1 -> false)
    now = System.monotonic_time(:microsecond)
    if stop?, do: max(worst, now - last), else: tick(now, max(worst, now - last))
  end
end
