defmodule Mix.Tasks.Compile.OpenclNif do
  @moduledoc false
  use Mix.Task.Compiler

  @impl true
  def run(_arguments) do
    OpenCL.MixProject.escript("native/build.escript", []) == 0 ||
      Mix.raise("the NIF of cl could not be built; see the message above")

    # Where priv is copied and not linked, the copy must include the library.
    Mix.Project.build_structure()
    {:noop, []}
  end
end

defmodule Mix.Tasks.Compile.OpenclDocs do
  @moduledoc false
  use Mix.Task.Compiler

  @script "scripts/doc-chunks.escript"

  # The script starts a VM, so it runs only after the Erlang compiler has had work to do.
  @impl true
  def run(arguments) do
    app = Mix.Project.app_path()
    stamp = Path.join(app, "doc/chunks/digests")
    inputs = [@script | Mix.Tasks.Compile.Erlang.manifests()]

    if "--force" in arguments or Mix.Utils.stale?(inputs, [stamp]) do
      if OpenCL.MixProject.escript(@script, [app]) == 0, do: File.touch!(stamp)
    end

    {:noop, []}
  end
end

defmodule OpenCL.MixProject do
  use Mix.Project

  def project do
    app = app()

    [
      app: :cl,
      version: to_string(app[:vsn]),
      description: to_string(app[:description]),
      elixir: "~> 1.14",
      compilers: [:opencl_nif] ++ Mix.compilers() ++ [:opencl_docs],
      elixirc_paths: elixirc_paths(Mix.env()),
      erlc_options: erlc_options(Mix.env()),
      test_ignore_filters: [&String.starts_with?(&1, "test/fixtures/")],
      deps: [],
      package: package(app)
    ]
  end

  def application, do: Keyword.take(app(), [:mod, :registered])

  # Runs a step of the build that rebar3 shares, and returns its exit status.
  def escript(script, arguments) do
    escript = Path.join([:code.root_dir(), "bin", "escript"])
    arguments = [Path.join(__DIR__, script) | arguments]
    elem(System.cmd(escript, arguments, into: IO.stream(:stdio, :line)), 1)
  end

  # rebar3 reads the same file.
  defp app do
    {:ok, [{:application, :cl, app}]} = :file.consult(Path.join(__DIR__, "src/cl.app.src"))
    app
  end

  defp package(app) do
    lists =
      for key <- [:licenses, :build_tools, :files], do: {key, Enum.map(app[key], &to_string/1)}

    [links: Map.new(app[:links], fn {name, url} -> {"#{name}", "#{url}"} end)] ++ lists
  end

  # support/ serves both the tests and the benchmarks.
  defp elixirc_paths(:test), do: ["lib", "support", "test/support"]
  defp elixirc_paths(:dev), do: ["lib", "support"]
  defp elixirc_paths(_), do: ["lib"]

  # A dependency is built as :prod, where a newer compiler's warning must not stop the user.
  defp erlc_options(:prod), do: [:debug_info]
  defp erlc_options(_), do: [:debug_info, :warnings_as_errors, :warn_missing_spec]
end
