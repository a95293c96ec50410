Code.require_file("../scripts/docs/links.exs", __DIR__)
Code.require_file("../scripts/docs/outline.exs", __DIR__)

defmodule SiteTest do
  @moduledoc "The steps that `make docs` adds to ExDoc."
  use ExUnit.Case, async: true

  setup do: %{root: Support.Case.scratch()}

  # Returns the page of docs/guide.md once it is mended, and the problems.
  defp mend(root, html) do
    for {path, text} <- [
          {"site/guide.html", html},
          {"site/other.html", ~s(<h2 id="the-vm-s-cores"></h2><p id="await!/1"></p>)},
          {"docs/chart.svg", "<svg/>"},
          {"examples/blur.exs", "blur"}
        ] do
      File.mkdir_p!(Path.dirname(Path.join(root, path)))
      File.write!(Path.join(root, path), text)
    end

    problems = Docs.Links.mend(Path.join(root, "site"), ["docs/guide.md", "docs/other.md"], root)
    {File.read!(Path.join(root, "site/guide.html")), problems}
  end

  test "a guide's name becomes a link, except in a link, code or a tag", %{root: root} do
    same =
      ~s(<a href="other.html">docs/other.md</a><pre>docs/other.md</pre><p title="docs/other.md">)

    assert mend(root, same <> "See docs/other.md.") ==
             {same <> ~s(See <a href="other.html">docs/other.md</a>.), []}
  end

  test "a fragment gets ExDoc's spelling", %{root: root} do
    same = ~s(<a href="other.html#await!/1"></a><a href="https://example.invalid/#a"></a>)

    assert mend(root, same <> ~s(<a href="other.html#the-vms-cores"></a>)) ==
             {same <> ~s(<a href="other.html#the-vm-s-cores"></a>), []}
  end

  test "pictures and linked files are copied into the site", %{root: root} do
    assert mend(root, ~s(<img src="chart.svg"><a href="../examples/blur.exs"></a>)) ==
             {~s(<img src="files/docs/chart.svg"><a href="files/examples/blur.exs"></a>), []}

    assert File.read!(Path.join(root, "site/files/docs/chart.svg")) == "<svg/>"
    assert File.read!(Path.join(root, "site/files/examples/blur.exs")) == "blur"
  end

  test "each link that leads nowhere is reported", %{root: root} do
    html = ~s(<img src="gone.png"><a href="other.html#gone"></a><a href="#lost"></a> docs/gone.md)
    {_, problems} = mend(root, html)

    assert Enum.sort(problems) ==
             for(
               url <- ~w(#lost gone.html gone.png other.html#gone),
               do: "docs/guide.md: the link #{url} leads nowhere"
             )
  end

  test "the outline of cl_nx has its public modules and docs, with no Nx", %{root: root} do
    # In another VM, since tests compile without docs.
    script = ~s|Docs.Outline.compile(Path.wildcard("nx/lib/**/*.ex"), hd(System.argv()))|
    arguments = ["-r", "scripts/docs/outline.exs", "-e", script, root]
    assert System.cmd("elixir", arguments, stderr_to_stdout: true) == {"", 0}
    assert Enum.sort(File.ls!(root)) == ["Elixir.OpenCL.Nx.Backend.beam", "Elixir.OpenCL.Nx.beam"]

    {:docs_v1, _, _, _, _, _, entries} = Code.fetch_docs(Path.join(root, "Elixir.OpenCL.Nx.beam"))

    signatures =
      for {{:function, _, _}, _, [signature], %{"en" => _}, _} <- entries, do: signature

    assert length(signatures) ==
             length(Regex.scan(~r/^  @doc "/m, File.read!("nx/lib/opencl/nx.ex")))

    assert "to_array(tensor)" in signatures
    assert "map(inputs, kernel, options \\\\ [])" in signatures
  end
end
