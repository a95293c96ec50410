defmodule OpenCL.Nx.MixProject do
  use Mix.Project

  def project do
    {:ok, [{:application, :cl, cl}]} = :file.consult(Path.join(__DIR__, "../src/cl.app.src"))

    [
      app: :cl_nx,
      version: to_string(cl[:vsn]),
      description: "An Nx backend and compiler for any OpenCL device",
      elixir: "~> 1.17",
      deps: [{:cl, path: ".."}, {:nx, "~> 0.13.0", nx_source()}]
    ]
  end

  def application, do: [env: [add_backend_on_inspect: true, f64_as_f32: false]]

  # To test against a checkout of Nx.
  defp nx_source, do: if(path = System.get_env("NX_PATH"), do: [path: path], else: [])
end
