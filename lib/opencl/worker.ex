defmodule OpenCL.Worker do
  @moduledoc """
  Workers: OpenCL in another node, which a crashing or endless kernel takes down in place of this
  one. See docs/workers.md.

      iex> worker = Worker.start_link!()
      iex> x = Worker.keep!(worker, &Array.iota/2, [5, :s32])
      iex> Worker.run(worker, &Array.sum/1, [x])
      {:ok, 10}

  A module of a script or IEx needs `use OpenCL.Worker`, or `use OpenCL.Kernels`, for its functions
  to run on a worker.

  A worker contains faults, and is no sandbox for untrusted code.
  """

  import OpenCL.Result

  alias OpenCL.Worker.Ref

  @type t :: GenServer.server()
  @typedoc "A list of workers, or the name of a group."
  @type pool :: [t()] | term()

  defmacro __using__(_), do: quote(do: @after_compile(OpenCL.Worker))

  @doc false
  @spec __after_compile__(Macro.Env.t(), binary()) :: :ok
  def __after_compile__(env, code), do: :opencl_elixir.remember_code(env.module, code)

  @doc """
  Starts a worker with a node of its own, which opens no port and is restarted whenever it is lost.

  ## Options

    * `:env` - variables for that node, such as `%{"OPENCL_DEVICE" => "gpu:1"}`
    * `:flags` - for its `erl`
    * `:node` - a connected node to use instead
    * `:name` - as for a `GenServer`
    * `:group` - the pool that it joins
  """
  @spec start_link(keyword()) :: OpenCL.result(pid())
  def start_link(options \\ []), do: result(:opencl_worker.start_link(options))
  defbang start_link(options \\ [])

  @doc "A supervisor's child with the options of `start_link/1`. Its id is its `:name`, if it has one."
  @spec child_spec(keyword()) :: Supervisor.child_spec()
  defdelegate child_spec(options), to: :opencl_worker

  @doc "Stops a worker that has no supervisor, and waits for its own node to end. It can be repeated."
  @spec stop(t()) :: :ok
  defdelegate stop(worker), to: :opencl_worker

  @doc """
  Calls `fun` on the worker's node, and gives its result. References among the arguments become
  their values.

  Options: `:timeout`; and `:on_timeout`, which is `:cancel` to stop the function, or `:kill` to
  kill the node too.
  """
  @spec run(t(), function(), [term()], keyword()) :: OpenCL.result(term())
  def run(worker, fun, arguments \\ [], options \\ []),
    do: outcome(:opencl_worker.run(worker, fun, arguments, options))

  defbang run(worker, fun, arguments \\ [], options \\ [])

  @doc """
  Like `run/4`, but the result stays on the worker, so it may have arrays and other handles. It is
  freed by `release/1`, or when the option `:owner`, by default the caller, exits.
  """
  @spec keep(t(), function(), [term()], keyword()) :: OpenCL.result(Ref.t())
  def keep(worker, fun, arguments \\ [], options \\ []),
    do: outcome(:opencl_worker.keep(worker, fun, arguments, options))

  defbang keep(worker, fun, arguments \\ [], options \\ [])

  @doc "Frees a kept value. Releasing again does nothing."
  @spec release(Ref.t()) :: OpenCL.result()
  def release(ref), do: result(:opencl_worker.release(ref))
  defbang release(ref)

  @doc """
  Calls `fun` with each input on one of the pool's workers, as a stream of what `run/4` would give
  for each, in order. Bad options raise when the stream starts.

  It takes the options of `run/4`; `:concurrency` (1), how many inputs each worker has at once; and
  `:retries` (0), how often an input is run again after its worker was lost.
  """
  @spec stream(pool(), Enumerable.t(), (term() -> term()), keyword()) :: Enumerable.t()
  def stream(pool, inputs, fun, options \\ []) do
    Stream.transform(
      inputs,
      fn -> throwing(fn -> :opencl_elixir.pool_new(pool, fun, options) end) end,
      &:opencl_elixir.pool_push(&2, &1),
      &drain(&1, []),
      &:opencl_elixir.pool_close/1
    )
    |> Stream.map(&outcome/1)
  end

  defp drain(pool, earlier) do
    case :opencl_elixir.pool_drain(pool) do
      {[], pool} -> {earlier, pool}
      {results, pool} -> drain(pool, earlier ++ results)
    end
  end

  defp outcome({:error, %{reason: :raised, cause: {kind, reason, stack}} = error}),
    do:
      result(
        {:error, %{error | message: "on the worker, " <> Exception.format(kind, reason, stack)}}
      )

  defp outcome(other), do: result(other)
end
