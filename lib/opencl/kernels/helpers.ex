defmodule OpenCL.Kernels.Helpers do
  @moduledoc false
  # Keeps kernels up to date with the helpers of other modules, which can be recompiled without them.
  #
  # A kernel has a copy of each helper from when it was compiled. That is used only on a node that
  # lacks the helper's module.

  alias OpenCL.Kernels.{Site, Tree}

  @typedoc "The module is there as a function, by which a worker finds the code to ship."
  @type t :: {(term() -> term()), {atom(), arity()}}
  @typedoc "A helper as its module gives it: a digest, the helpers that it calls, and its definition."
  @type export :: {binary(), [t()], binary()}
  @type current :: %{t() => export() | :removed | :absent}

  @spec export(map()) :: export()
  def export(definition) do
    code = :erlang.term_to_binary(definition)
    {:erlang.md5(code), called_by(definition), code}
  end

  @doc "The helpers of other modules that have been put into a definition."
  @spec called_by(map()) :: [t()]
  def called_by(definition) do
    for {:inline, _, {module, name}, _, operands} <- Tree.nodes(definition.clauses),
        uniq: true,
        do: helper(module, name, operands)
  end

  defp helper(module, name, operands),
    do: {Function.capture(module, :__opencl__, 1), {name, length(operands)}}

  @spec module(t()) :: module()
  def module({function, _}), do: elem(Function.info(function, :module), 1)

  @doc "These helpers and all that they call, as they are now."
  @spec current([t()], current()) :: current()
  def current(helpers, found \\ %{})
  def current([], found), do: found
  def current([helper | rest], found) when is_map_key(found, helper), do: current(rest, found)

  def current([helper | rest], found) do
    export = find(helper)
    called = if is_tuple(export), do: elem(export, 1), else: []
    current(called ++ rest, Map.put(found, helper, export))
  end

  defp find({function, name_and_arity} = helper) do
    cond do
      not Code.ensure_loaded?(module(helper)) -> :absent
      not function_exported?(module(helper), :__opencl__, 1) -> :removed
      true -> function.({:helper, name_and_arity}) || :removed
    end
  end

  @doc "What changes whenever one of them does."
  @spec version(current()) :: [binary() | atom()]
  def version(current), do: for({_, export} <- current, do: with({id, _, _} <- export, do: id))

  @doc "The tree with each helper's current clauses."
  @spec refresh(term(), current(), [t()]) :: term()
  def refresh(tree, current, callers \\ [])

  def refresh({:inline, site, {module, name}, copy, operands}, current, callers) do
    helper = helper(module, name, operands)
    called = Exception.format_mfa(module, name, length(operands))
    if helper in callers, do: Site.mistyped!(site, "#{called} now calls itself; use for or while")

    clauses =
      case Map.fetch!(current, helper) do
        {_, _, code} ->
          :erlang.binary_to_term(code).clauses

        :absent ->
          copy

        :removed ->
          Site.mistyped!(
            site,
            "#{called} is no longer a defhelper; define it again, or recompile this kernel without it"
          )
      end

    {:inline, site, name, refresh(clauses, current, [helper | callers]),
     refresh(operands, current, callers)}
  end

  def refresh(list, current, callers) when is_list(list),
    do: Enum.map(list, &refresh(&1, current, callers))

  def refresh(tuple, current, callers) when is_tuple(tuple),
    do: tuple |> Tuple.to_list() |> refresh(current, callers) |> List.to_tuple()

  def refresh(other, _, _), do: other
end
