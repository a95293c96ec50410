defmodule OpenCL.Spelling do
  @moduledoc false
  # Spells the parts of an error's message for Elixir. `opencl_message` defines them.

  @spec message([:opencl_elixir.part()]) :: String.t()
  def message(parts), do: Enum.map_join(parts, &part/1)

  defp part({:term, term}), do: inspect(term, inspect_fun: &document/2)
  defp part({:code, source}), do: code(source)
  defp part({:elixir, words}), do: words
  defp part({:erlang, _}), do: ""
  defp part(words), do: words

  # Left to itself, Inspect shows the shape [64, 64] as a charlist.
  defp document(term, options) do
    charlists = if :opencl_elixir.is_text(term), do: :as_charlists, else: :as_lists
    Inspect.inspect(term, %{options | charlists: charlists})
  end

  # What is not an Erlang expression, such as a shell's command, is the same in both languages.
  defp code(source) do
    with {:ok, tokens, _} <- :erl_scan.string(String.to_charlist(source <> ".")),
         {:ok, [expression]} <- :erl_parse.parse_exprs(tokens) do
      expression(expression)
    else
      _ -> source
    end
  end

  defp expression({:var, _, name}), do: Macro.underscore(Atom.to_string(name))
  defp expression({:tuple, _, elements}), do: "{#{all(elements)}}"
  defp expression({:map, _, _} = options), do: "[#{keywords(options)}]"
  defp expression({:string, _, characters}), do: inspect(List.to_string(characters))
  defp expression({:cons, _, _, _} = list), do: "[#{all(elements(list))}]"

  defp expression({:op, _, :/, {:remote, _, _, _} = function, {:integer, _, arity}}),
    do: "#{expression(function)}/#{arity}"

  defp expression({:remote, _, {:atom, _, module}, {:atom, _, name}}),
    do: "#{module(Atom.to_string(module))}.#{name}"

  defp expression({:call, _, function, arguments}) do
    name = with {:atom, _, name} <- function, do: name, else: (remote -> expression(remote))
    last = &if(match?({:map, _, _}, &1), do: keywords(&1), else: expression(&1))
    "#{name}(#{Enum.map_join(arguments, ", ", last)})"
  end

  defp expression(literal), do: inspect(:erl_parse.normalise(literal))

  defp all(expressions), do: Enum.map_join(expressions, ", ", &expression/1)

  defp elements({:cons, _, head, tail}), do: [head | elements(tail)]
  defp elements({nil, _}), do: []

  # Where Erlang's API takes a map, Elixir's takes a keyword list.
  defp keywords({:map, _, fields}) do
    Enum.map_join(fields, ", ", fn {_, _, {:atom, _, key}, value} ->
      "#{key}: #{expression(value)}"
    end)
  end

  defp module("opencl"), do: "OpenCL"
  defp module("opencl_" <> noun), do: "OpenCL." <> Macro.camelize(noun)
  defp module(other), do: ":" <> other
end
