defmodule Docs.Links do
  @moduledoc """
  Makes the links of ExDoc's site work. The guides are written to be read in the repository, and the
  modules' docs in a shell, so three things need mending:

    * `docs/NAME.md` in a module's text becomes a link.
    * A picture or a source file that a guide links to is copied into the site.
    * A fragment is spelled as git hosts spell a heading, and ExDoc puts its hyphens elsewhere.
  """

  @doc """
  Rewrites the pages in the folder `site`, and returns a sentence for each link that leads nowhere.
  `guides` are the paths of their sources, from `root`.
  """
  def mend(site, guides, root \\ ".") do
    sources = Map.new(guides, &{page(&1), &1})
    names = for name <- File.ls!(site), Path.extname(name) == ".html", do: name
    pages = Map.new(names, &{&1, File.read!(Path.join(site, &1))})
    ids = Map.new(pages, fn {name, html} -> {name, captures(~r/\sid="([^"]+)"/, html)} end)
    context = %{site: site, root: Path.expand(root), ids: ids, sources: sources}

    Enum.flat_map(Enum.sort(pages), fn {name, html} ->
      {parts, problems} =
        ~r/<(?:a|img)\s[^>]*?\b(?:href|src)="\K[^"]*/
        |> Regex.split(link_guides(html), include_captures: true)
        |> Enum.chunk_every(2)
        |> Enum.map_reduce([], &mend_link(&1, &2, name, context))

      File.write!(Path.join(site, name), parts)

      for url <- Enum.uniq(problems),
          do: "#{sources[name] || name}: the link #{url} leads nowhere"
    end)
  end

  defp page(guide), do: String.downcase(Path.rootname(Path.basename(guide))) <> ".html"

  defp captures(regex, text), do: List.flatten(Regex.scan(regex, text, capture: :all_but_first))

  # The first alternatives step over what is a link already, a block of code, or a tag.
  defp link_guides(html) do
    pattern =
      ~r/<(a|pre|title)\b.*?<\/\1>|<[^>]*>|(?<![\w\/])(docs\/[\w-]+\.(?:live)?md)(#[\w-]+)?/s

    Regex.replace(pattern, html, fn
      skipped, _, "", _ -> skipped
      text, _, guide, fragment -> ~s(<a href="#{page(guide)}#{fragment}">#{text}</a>)
    end)
  end

  defp mend_link([text], problems, _, _), do: {text, problems}

  defp mend_link([text, url], problems, name, context) do
    case target(URI.parse(url), url, name, context) do
      nil -> {[text, url], [url | problems]}
      mended -> {[text, mended], problems}
    end
  end

  defp target(%URI{scheme: nil, host: nil, path: path, fragment: fragment}, url, name, context) do
    cond do
      ids = context.ids[path || name] -> anchor(path, fragment, ids)
      not (path =~ "..") and File.regular?(Path.join(context.site, path)) -> url
      source = context.sources[name] -> copy(path, Path.dirname(source), context)
      true -> nil
    end
  end

  defp target(_elsewhere, url, _, _), do: url

  defp anchor(path, fragment, _) when fragment in [nil, ""], do: path || "#"

  defp anchor(path, fragment, ids) do
    id =
      Enum.find(ids, &(&1 in [fragment, URI.decode(fragment)])) ||
        Enum.find(ids, &(letters(&1) == letters(fragment)))

    id && "#{path}##{if id == URI.decode(fragment), do: fragment, else: id}"
  end

  defp letters(id), do: String.replace(id, ["-", "_"], "")

  defp copy(path, folder, %{root: root, site: site}) do
    file = Path.expand(URI.decode(path), Path.join(root, folder))

    if File.regular?(file) and String.starts_with?(file, root <> "/") do
      copy = Path.join("files", Path.relative_to(file, root))
      File.mkdir_p!(Path.dirname(Path.join(site, copy)))
      File.cp!(file, Path.join(site, copy))
      URI.encode(copy)
    end
  end
end
