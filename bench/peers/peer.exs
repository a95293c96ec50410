defmodule Bench.Peer do
  @moduledoc "A Python script that takes turns with a benchmark. See serve.py for its side."

  alias OpenCL.Array

  @doc "Starts the script with the inputs, which are named arrays. It gives nil without `module`."
  def start(script, module, arguments, inputs, folder) do
    if python = Bench.python_with(module) do
      for {name, array} <- inputs, do: Array.save!(array, Path.join(folder, "#{name}.npy"))
      arguments = ["-B", "-W", "ignore", Path.join(__DIR__, script), folder | arguments]

      peer =
        Port.open({:spawn_executable, python}, [:binary, :exit_status, line: 200, args: arguments])

      IO.puts(answer(peer) <> "\n")
      peer
    else
      IO.puts("python3 has no #{module}; see --help\n")
      nil
    end
  end

  @doc "Whether it knows a job."
  def has?(peer, job) do
    Port.command(peer, "has #{job}\n")
    answer(peer) == "true"
  end

  @doc "The milliseconds that it takes for a job."
  def time(peer, job) do
    Port.command(peer, "time #{job}\n")
    String.to_float(answer(peer))
  end

  @doc "The bytes of a job's result."
  def result(peer, job) do
    Port.command(peer, "result #{job}\n")
    File.read!(answer(peer))
  end

  @doc """
  The median times of our timers and then of its jobs, whose results must agree with our array. With
  no job, that is compared with itself, which still finds a NaN.
  """
  def in_turns(peer, jobs, %Array{} = array, timers, rounds) do
    ours = Array.to_binary(array)
    if jobs == [], do: Bench.agree!("our result", array.type, ours, ours)
    for job <- jobs, do: Bench.agree!(job, array.type, ours, result(peer, job), tolerance: 1.0e-4)
    Bench.in_turns(timers ++ for(job <- jobs, do: fn -> time(peer, job) end), rounds)
  end

  defp answer(peer) do
    receive do
      {^peer, {:data, {:eol, line}}} -> line
      {^peer, {:exit_status, status}} -> raise "the peer exited with status #{status}"
    end
  end
end
