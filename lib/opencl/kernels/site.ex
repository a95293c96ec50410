defmodule OpenCL.Kernels.Site do
  @moduledoc false
  # Where an expression stands in the user's source, for errors.

  defstruct [:file, :line, :code]

  @type t :: %__MODULE__{file: String.t(), line: non_neg_integer(), code: Macro.t()}

  # Every node keeps its site, so each holds only the top of its expression.
  @depth 6
  @omitted {:..., [], nil}

  @spec new(Macro.t(), t()) :: t()
  def new(ast, outer) do
    meta = with {_, meta, _} <- ast, do: meta, else: (_ -> [])
    %{outer | line: meta[:line] || outer.line, code: trim(ast, @depth)}
  end

  defp trim({name, _, context}, _) when is_atom(context), do: {name, [], nil}
  defp trim({:__aliases__, _, _} = alias, _), do: alias
  defp trim({_, _, _}, 0), do: @omitted

  defp trim({call, meta, arguments}, depth),
    do: {call, Keyword.take(meta, [:no_parens]), trim(arguments, depth - 1)}

  defp trim({block, _}, _) when block in [:do, :else], do: {block, @omitted}
  defp trim({left, right}, depth), do: {trim(left, depth), trim(right, depth)}
  defp trim(list, depth) when is_list(list), do: Enum.map(list, &trim(&1, depth))
  defp trim(literal, _), do: literal

  @spec quoted(t()) :: String.t()
  def quoted(site), do: "`#{site.code |> Macro.to_string() |> String.replace(~r/\s+/, " ")}`"

  @spec place(t()) :: String.t()
  def place(site), do: "#{Path.relative_to_cwd(site.file)}:#{site.line}"

  @spec unsupported!(t(), String.t()) :: no_return()
  def unsupported!(site, description),
    do: raise(CompileError, file: site.file, line: site.line, description: description)

  @doc "The specialiser catches this, and adds the kernel's name."
  @spec mistyped!(t(), String.t()) :: no_return()
  def mistyped!(site, why), do: throw({:mistyped, site, why})
end
