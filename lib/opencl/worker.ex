defmodule OpenCL.Worker do
  @moduledoc """
  Runs OpenCL in another node, which a crashing or endless kernel takes down in place of this one.

      iex> worker = Worker.start_link!()
      iex> x = Worker.keep!(worker, &Array.iota/2, [5, :s32])
      iex> Worker.run(worker, &Array.sum/1, [x])
      {:ok, 10}

  A module of a script or IEx needs `use OpenCL.Worker`, or `use OpenCL.Kernels`, for its functions
  to run on a worker.

  A worker contains faults, and is no sandbox for untrusted code. The guide [Workers](workers.md)
  lists what can go wrong, and the error for each case.
  """

  import OpenCL.Result

  alias OpenCL.Worker.Ref

  @typedoc "A worker's pid or name."
  @type t :: GenServer.server()
  @typedoc "A list of workers, or the name of a group."
  @type pool :: [t()] | term()

  @doc """
  Lets the functions of a module that exists only in memory run on a worker.

  A script or IEx defines such modules. One that is compiled to a file does not need this.

  ## Examples

      iex> defmodule Job do
      ...>   use OpenCL.Worker
      ...>   def length_of(list), do: list |> Array.from_list(:s32) |> Array.size()
      ...> end
      iex> Worker.run(Worker.start_link!(), &Job.length_of/1, [[7, 8, 9]])
      {:ok, 3}
  """
  defmacro __using__(_), do: quote(do: @after_compile(OpenCL.Worker))

  @doc false
  @spec __after_compile__(Macro.Env.t(), binary()) :: :ok
  def __after_compile__(env, code), do: :opencl_elixir.remember_code(env.module, code)

  @doc """
  Starts a worker with a node of its own, which opens no port and is restarted whenever it is lost.

  ## Options

    * `:env` - variables for that node, such as `%{"OPENCL_DEVICE" => "gpu:1"}`
    * `:flags` - a list of arguments for its `erl`
    * `:node` - a connected node to use instead, which cannot go with those two
    * `:name` - as for a `GenServer`
    * `:group` - the pool that it joins, for `stream/4`

  ## Examples

      iex> {:ok, worker} = Worker.start_link(env: %{"OPENCL_TUNE" => "false"})
      iex> Worker.run(worker, &System.get_env/1, ["OPENCL_TUNE"])
      {:ok, "false"}
  """
  @spec start_link(keyword()) :: OpenCL.result(pid())
  def start_link(options \\ []), do: result(:opencl_worker.start_link(options))
  defbang start_link(options \\ [])

  @doc """
  Returns the specification that starts a worker under a supervisor.

  It takes the options of `start_link/1`. Its id is the `:name`, if there is one.

  ## Examples

      iex> {:ok, supervisor} = Supervisor.start_link([{Worker, name: :gpu}], strategy: :one_for_one)
      iex> Worker.run(:gpu, fn -> Array.size(Array.zeros(3, :f32)) end)
      {:ok, 3}
      iex> Supervisor.stop(supervisor)
      :ok
  """
  @spec child_spec(keyword()) :: Supervisor.child_spec()
  defdelegate child_spec(options), to: :opencl_worker

  @doc """
  Stops a worker that has no supervisor, and waits for its own node to end.

  It can be repeated.

  ## Examples

      iex> worker = Worker.start_link!()
      iex> Worker.stop(worker)
      :ok
      iex> {:error, error} = Worker.run(worker, &Device.list/0)
      iex> error.reason
      :worker_unavailable
  """
  @spec stop(t()) :: :ok
  defdelegate stop(worker), to: :opencl_worker

  @doc """
  Calls `fun` on the worker's node, and returns its result.

  References among the arguments become their values. The result cannot have arrays or other
  handles; use `keep/4` for those. If the node crashes, the error is `:worker_lost`, and if `fun`
  raises anything but an `OpenCL.Error`, it is `:raised`.

  ## Options

    * `:timeout` - how many milliseconds to wait; by default `:infinity`
    * `:on_timeout` - `:cancel`, the default, stops the function but not its kernels; `:kill` kills
      the node too

  ## Examples

      iex> worker = Worker.start_link!()
      iex> total = fn n -> Array.sum(Array.iota(n, :s32)) end
      iex> Worker.run(worker, total, [5], timeout: 60_000, on_timeout: :kill)
      {:ok, 10}
  """
  @spec run(t(), function(), [term()], keyword()) :: OpenCL.result(term())
  def run(worker, fun, arguments \\ [], options \\ []),
    do: outcome(:opencl_worker.run(worker, fun, arguments, options))

  defbang run(worker, fun, arguments \\ [], options \\ [])

  @doc """
  Calls `fun` as `run/4` does, but leaves the result on the worker and returns a reference to it.

  So the result may have arrays and other handles. It is freed by `release/1`, or when its owner
  exits. After the node was lost, using the reference is the error `:stale_reference`.

  ## Options

    * `:owner` - that process; by default the caller
    * `:timeout`, `:on_timeout` - as for `run/4`

  ## Examples

      iex> worker = Worker.start_link!()
      iex> {:ok, x} = Worker.keep(worker, fn -> Array.from_list([1, 2], :s32) end)
      iex> Worker.run(worker, &Array.to_list/1, [x])
      {:ok, [1, 2]}
  """
  @spec keep(t(), function(), [term()], keyword()) :: OpenCL.result(Ref.t())
  def keep(worker, fun, arguments \\ [], options \\ []),
    do: outcome(:opencl_worker.keep(worker, fun, arguments, options))

  defbang keep(worker, fun, arguments \\ [], options \\ [])

  @doc """
  Frees a value that `keep/4` left on a worker.

  Releasing again does nothing.

  ## Examples

      iex> worker = Worker.start_link!()
      iex> x = Worker.keep!(worker, &Array.zeros/2, [3, :f32])
      iex> Worker.release(x)
      :ok
      iex> {:error, error} = Worker.run(worker, &Array.to_list/1, [x])
      iex> error.reason
      :released
  """
  @spec release(Ref.t()) :: OpenCL.result()
  def release(ref), do: result(:opencl_worker.release(ref))
  defbang release(ref)

  @doc """
  Calls `fun` with each input on one of a pool's workers, and streams the results in order.

  Each result is what `run/4` would give. Inputs are taken only as workers become free. Bad options
  raise when the stream starts.

  ## Options

    * `:concurrency` - how many inputs each worker has at once; by default 1
    * `:retries` - how often an input is run again after its worker was lost; by default 0
    * `:timeout`, `:on_timeout` - as for `run/4`, for each input

  ## Examples

      iex> pool = [Worker.start_link!(), Worker.start_link!()]
      iex> pool |> Worker.stream(1..2, &Array.to_list(Array.full(&1, 1, :s32))) |> Enum.to_list()
      [ok: [1], ok: [1, 1]]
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
