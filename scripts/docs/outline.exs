defmodule Docs.Outline do
  @moduledoc """
  Compiles only what ExDoc reads of some modules: their docs, types, specs and the heads of their
  functions. So the site can show `cl_nx` on a machine that has no Nx.
  """

  @doc "Writes the outline of each public module of `files` into the folder `ebin`."
  def compile(files, ebin) do
    File.mkdir_p!(ebin)

    for file <- files,
        {:defmodule, meta, [name, [do: body]]} <- forms(Code.string_to_quoted!(File.read!(file))),
        not Enum.any?(forms(body), &match?({:@, _, [{:moduledoc, _, [false]}]}, &1)),
        outline = {:defmodule, meta, [name, [do: {:__block__, [], outline(forms(body))}]]},
        {module, beam} <- Code.compile_quoted(outline, file) do
      File.write!(Path.join(ebin, "#{module}.beam"), beam)
      module
    end
  end

  defp forms({:__block__, _, forms}), do: forms
  defp forms(form), do: [form]

  # A function is kept if it has a spec, as all that is public has. Callbacks have none.
  defp outline(forms) do
    specs = for {:@, _, [{:spec, _, [spec]}]} <- forms, do: spec |> head() |> key()
    {kept, _} = Enum.flat_map_reduce(forms, specs, &keep/2)
    kept
  end

  defp keep({:@, _, [{name, _, _}]} = form, specs)
       when name in [:moduledoc, :doc, :typedoc, :type, :opaque, :spec, :deprecated],
       do: {[form], specs}

  defp keep({:alias, meta, [names | options]}, specs),
    do: {[{:alias, meta, [names, [warn: false] ++ List.flatten(options)]}], specs}

  defp keep({:defstruct, _, _} = form, specs), do: {[form], specs}

  defp keep({kind, meta, [call | _]}, specs) when kind in [:def, :defn, :deftransform] do
    {name, _, parameters} = head = head(call)

    if key(head) in specs do
      # The bare head gives the docs their names for the parameters.
      clause = {name, meta, Enum.map(parameters || [], fn _ -> Macro.var(:_, nil) end)}
      {[{:def, meta, [head]}, {:def, meta, [clause, [do: nil]]}], specs -- [key(head)]}
    else
      {[], specs}
    end
  end

  defp keep(_, specs), do: {[], specs}

  defp head({operator, _, [call, _]}) when operator in [:when, :"::"], do: head(call)

  defp head({name, meta, parameters}),
    do: {name, meta, Enum.with_index(parameters || [], &parameter/2)}

  defp parameter({:\\, meta, [pattern, default]}, index),
    do: {:\\, meta, [parameter(pattern, index), default]}

  defp parameter({:=, _, [_, pattern]}, index), do: parameter(pattern, index)
  defp parameter({_, _, context} = variable, _) when is_atom(context), do: variable
  defp parameter(_, index), do: Macro.var(:"arg#{index + 1}", nil)

  defp key({name, _, parameters}), do: {name, length(parameters)}
end
