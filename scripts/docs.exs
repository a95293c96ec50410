# Builds the ExDoc site of both packages. It fails on any warning, and on a link that leads nowhere.
# Usage: MIX_ENV=prod mix run --no-start scripts/docs.exs FOLDER

Code.require_file("docs/outline.exs", __DIR__)
Code.require_file("docs/links.exs", __DIR__)

defmodule Docs do
  # Names in docs/, in reading order. A page that is not listed comes first, outside the groups.
  @guides [
    "First steps": ~w(getting-started tour images),
    "Coming from": ~w(from-numpy from-nx from-pyopencl migration),
    Computing: ~w(arrays graphs kernels nx programs flows workers),
    "In production": ~w(production observing tuning scheduling memory-and-safety drivers check),
    "The project": ~w(performance architecture LICENSE)
  ]

  def main([site]) do
    Enum.each([:ex_doc, :ex_unit], &Mix.ensure_application!/1)
    Enum.each([:ex_doc, :ex_unit], &({:ok, _} = Application.ensure_all_started(&1)))

    app = Mix.Project.app_path()
    ebins = [Path.join(app, "ebin"), outline_nx(Path.join(Mix.Project.build_path(), "cl_nx"))]
    edoc = rebuild_chunks(app)
    {_, ex_doc} = ExUnit.CaptureIO.with_io(:stderr, fn -> generate(site, ebins) end)

    case Enum.reject([edoc, ex_doc | Docs.Links.mend(site, pages())], &(&1 == "")) do
      [] -> IO.puts("Wrote #{site}/index.html")
      problems -> Mix.raise("the docs have faults:\n\n" <> Enum.join(problems, "\n"))
    end
  end

  # A build prints EDoc's warnings only once, and goes on. This returns them.
  defp rebuild_chunks(app) do
    File.rm_rf!(Path.join(app, "doc"))

    {output, 0} =
      System.cmd("escript", ["scripts/doc-chunks.escript", app], stderr_to_stdout: true)

    output
  end

  defp outline_nx(ebin) do
    File.rm_rf!(ebin)
    Docs.Outline.compile(Path.wildcard("nx/lib/**/*.ex"), ebin)
    Code.prepend_path(ebin)
    ebin
  end

  defp generate(site, ebins) do
    File.rm_rf!(site)

    ExDoc.generate_docs("OpenCL", Mix.Project.config()[:version],
      apps: [:cl],
      source_beam: ebins,
      output: site,
      main: "readme",
      extras: pages(),
      extra_section: "Guides",
      groups_for_extras:
        for({group, names} <- @guides, do: {group, Enum.flat_map(names, &guide/1)}),
      groups_for_modules: groups_for_modules(),
      groups_for_docs: groups_for_functions(),
      # That page is about the private modules.
      skip_undefined_reference_warnings_on: ["docs/architecture.md"]
    )
  end

  defp pages do
    listed = for {_, names} <- @guides, name <- names, page <- guide(name), do: page
    Enum.uniq(["README.md" | listed] ++ guide("*"))
  end

  defp guide("LICENSE"), do: ["LICENSE"]
  defp guide(name), do: Path.wildcard("docs/#{name}.{md,livemd}")

  # ExDoc reads `@doc group:` by itself only from 0.36. The groups keep the order of the source.
  defp groups_for_functions do
    names =
      for file <- Enum.flat_map(["lib", "nx/lib"], &Path.wildcard("#{&1}/**/*.ex")),
          [_, name] <- Regex.scan(~r/@doc group: "(.+?)"/, File.read!(file)),
          uniq: true,
          do: name

    [Types: &(&1[:kind] in [:type, :opaque])] ++
      for name <- names, do: {String.to_atom(name), &(&1[:group] == name)}
  end

  # A module goes in the first group that it matches.
  defp groups_for_modules do
    [
      "Elixir": ~r/^OpenCL(\.(Array|Kernels|Profile|Error))?$/,
      "Elixir: flows and workers": ~r/^OpenCL\.(Flow|Worker)\b/,
      "Elixir: OpenCL's objects": ~r/^OpenCL\.(?!Nx\b)/,
      "Nx (package cl_nx)": ~r/^OpenCL\.Nx\b/,
      Erlang: ~r/^opencl(_(array|profile|bench))?$/,
      "Erlang: flows and workers": ~r/^opencl_(flow|worker)$/,
      "Erlang: OpenCL's objects": ~r/^opencl_/,
      "Erlang: tonyrog/cl's API": ~r/^cl/
    ]
  end
end

Docs.main(System.argv())
