defmodule OpenCL.Kernels.Pattern do
  @moduledoc false
  # Parses patterns.

  alias OpenCL.Kernels.{Scope, Site}

  @type t ::
          :any
          | {:bind, Scope.id()}
          | {:equals, Site.t(), number() | boolean() | {:variable, Scope.id()}}
          | {:tuple, Site.t(), [t()]}
          | {:both, t(), t()}

  @spec parse(Macro.t(), Scope.t()) :: {t(), Scope.t()}
  def parse(ast, scope), do: part(ast, scope, scope)

  @doc "For where nothing else could be tried."
  @spec parse_total(Macro.t(), Scope.t()) :: {t(), Scope.t()}
  def parse_total(ast, scope) do
    {pattern, bound} = parse(ast, scope)
    site = Site.new(ast, scope.site)

    unless total?(pattern),
      do:
        Site.unsupported!(
          site,
          "#{Site.quoted(site)} might not match, and a kernel cannot raise; use case, with a last clause `_ ->`"
        )

    {pattern, bound}
  end

  @spec total?(t()) :: boolean()
  def total?({:equals, _, _}), do: false
  def total?({:tuple, _, patterns}), do: Enum.all?(patterns, &total?/1)
  def total?({:both, left, right}), do: total?(left) and total?(right)
  def total?(_), do: true

  # `before` is the scope without this pattern's own variables.
  defp part(ast, scope, before),
    do: Scope.at(scope, ast, &form(Scope.expand_attribute(&1, ast), &1, before))

  defp form({:_, _, context}, scope, _) when is_atom(context), do: {:any, scope}

  defp form({name, _, context} = variable, scope, before)
       when is_atom(name) and is_atom(context) do
    key = Scope.key(variable)

    if scope.visible[key] == before.visible[key] do
      {id, scope} = Scope.bind(scope, variable)
      {{:bind, id}, scope}
    else
      {{:equals, scope.site, {:variable, scope.visible[key]}}, scope}
    end
  end

  defp form({:^, _, [{_, _, context} = variable]}, scope, before) when is_atom(context) do
    {id, pinned} = Scope.lookup(%{scope | visible: before.visible}, variable)
    {{:equals, scope.site, {:variable, id}}, %{pinned | visible: scope.visible}}
  end

  defp form({:-, _, [number]}, scope, before) when is_number(number),
    do: form(-number, scope, before)

  defp form(literal, scope, _) when is_number(literal) or is_boolean(literal),
    do: {{:equals, scope.site, literal}, scope}

  defp form({left, right}, scope, before), do: form({:{}, [], [left, right]}, scope, before)

  defp form({:{}, _, elements}, scope, before) do
    {patterns, scope} = Enum.map_reduce(elements, scope, &part(&1, &2, before))
    {{:tuple, scope.site, patterns}, scope}
  end

  defp form({:=, _, sides}, scope, before) do
    {[left, right], scope} = Enum.map_reduce(sides, scope, &part(&1, &2, before))
    {{:both, left, right}, scope}
  end

  defp form(_, %{site: site}, _) do
    Site.unsupported!(
      site,
      "a kernel's patterns are variables, numbers, booleans and tuples, not #{Site.quoted(site)}; " <>
        "match a tuple as {a, b}, read an element as x[0], and write one as x[0] = value"
    )
  end
end
