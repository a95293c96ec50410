defmodule OpenCL.Nx.MixProject do
  use Mix.Project

  # The package calls a private module of cl, so the two have the same version.
  @version "2.0.0"

  def project do
    [
      app: :cl_nx,
      version: @version,
      description: "An Nx backend and compiler for any OpenCL device",
      elixir: "~> 1.17",
      deps: deps(Mix.env()),
      package: [licenses: ["Apache-2.0"], links: %{}, files: ~w(LICENSE README.md lib mix.exs)]
    ]
  end

  def cli, do: [preferred_envs: ["hex.build": :hex, "hex.publish": :hex]]

  def application, do: [env: [add_backend_on_inspect: true, f64_as_f32: false]]

  # A Hex package may depend only on other Hex packages.
  defp deps(:hex), do: deps([], [])
  defp deps(_), do: deps(cl_source(), nx_source())

  defp deps(cl, nx), do: [{:cl, @version, cl}, {:nx, "~> 0.13.0", nx}]

  # In the repository, cl is the folder above.
  defp cl_source,
    do: if(File.exists?(Path.join(__DIR__, "../src/cl.app.src")), do: [path: ".."], else: [])

  # To test against a checkout of Nx.
  defp nx_source, do: if(path = System.get_env("NX_PATH"), do: [path: path], else: [])
end
