defmodule Support.ErlangReference do
  @moduledoc """
  Reads the EDoc comments of the public Erlang modules, and runs the examples in them.

  An example is a block of code whose last line is `%=> Result`. The result is a value, whose floats
  have four decimals, or a pattern if it has `_` or `:=`. In a module's doc, the block that follows
  the words "examples of this module use" binds variables for the examples of its functions.
  """

  defmodule Entry do
    @moduledoc "What documents a module, a function or a type. `blocks` are `{code, result | nil}`."
    defstruct [:kind, :name, :arity, :equiv, text: "", blocks: []]
  end

  @root Path.expand("../..", __DIR__)

  @doc "The source files of the modules that are not marked `@private`."
  def public_files do
    for file <- Path.wildcard(Path.join(@root, "src/**/*.erl")),
        not (File.read!(file) =~ ~r/^%% @(private|hidden)/m),
        do: file
  end

  def module(file), do: file |> Path.basename(".erl") |> String.to_atom()

  ## Reading

  @doc "An entry for the module, and for each type and each function that has a spec."
  def entries(file) do
    {entries, _} = Enum.flat_map_reduce(forms(file), nil, &entry/2)
    entries
  end

  defp forms(file) do
    {:ok, forms} = :epp.parse_file(to_charlist(file), [])
    forms
  end

  # The types in include/cl.hrl belong to the programs that include it, and to no reference.
  defp entry({:attribute, _, :file, {file, _}}, _) do
    if Path.basename(file) == "cl.hrl",
      do: {[], nil},
      else: {[], file |> File.read!() |> String.split("\n")}
  end

  defp entry(_, nil), do: {[], nil}

  defp entry({:attribute, line, :module, name}, lines),
    do: {[parse(above(lines, line), :module, name, nil)], lines}

  defp entry({:attribute, line, :spec, {{name, arity}, _}}, lines),
    do: {[parse(above(lines, line), :function, name, arity)], lines}

  defp entry({:attribute, line, kind, {name, _, parameters}}, lines)
       when kind in [:type, :opaque],
       do: {[parse(below(lines, line), :type, name, length(parameters))], lines}

  defp entry(_, lines), do: {[], lines}

  defp above(lines, line),
    do: lines |> Enum.take(line - 1) |> Enum.reverse() |> comment() |> Enum.reverse()

  # EDoc looks for a type's doc after the full stop that ends it.
  defp below(lines, line) do
    rest = lines |> Enum.drop(line - 1) |> Enum.drop_while(&(not String.ends_with?(&1, ".")))
    comment(tl(rest))
  end

  defp comment(lines) do
    for line <- Enum.take_while(lines, &String.starts_with?(&1, "%%")),
        do: String.replace(line, ~r/^%% ?/, "")
  end

  defp parse(lines, kind, name, arity) do
    text = Enum.join(lines, "\n")
    entry = %Entry{kind: kind, name: name, arity: arity, text: text}
    %{entry | blocks: blocks(text), equiv: equiv(text)}
  end

  defp blocks(text) do
    for [_, block] <- Regex.scan(~r/^```\n(.*?)^'''/ms, text) do
      case String.split(block, ~r/^%=> /m) do
        [code] -> {code, nil}
        [code, result] -> {code, result}
      end
    end
  end

  defp equiv(text) do
    with [_, call] <- Regex.run(~r/^@equiv (.*)/ms, text) do
      case expressions(call) do
        [{:call, _, {:atom, _, name}, arguments}] ->
          {nil, name, length(arguments)}

        [{:call, _, {:remote, _, {:atom, _, module}, {:atom, _, name}}, arguments}] ->
          {module, name, length(arguments)}
      end
    end
  end

  ## What is missing

  @doc "A sentence for each part of a module that lacks its doc or its example."
  def faults(file) do
    [head | entries] = entries(file)
    exports = for {:attribute, _, :export, names} <- forms(file), name <- names, do: name

    functions =
      for %{kind: :function, name: name, arity: arity} = entry <- entries,
          {name, arity} in exports,
          into: %{},
          do: {{name, arity}, entry}

    exported =
      for {name, arity} <- exports,
          do: {"#{name}/#{arity}", function_fault(functions[{name, arity}], head.name, functions)}

    types = for %{kind: :type, text: ""} = type <- entries, do: {"#{type.name}()", "has no doc"}

    for {what, fault} <- [{"the module", doc_fault(head)} | exported] ++ types,
        fault != nil,
        do: "#{what} #{fault}"
  end

  defp function_fault(nil, _, _), do: "has no spec"

  # The function that it is equivalent to has the example.
  defp function_fault(%{equiv: {other, name, arity}}, _, functions) do
    public? =
      if other,
        do: public?(other) and {name, arity} in other.module_info(:exports),
        else: is_map_key(functions, {name, arity})

    unless public?, do: "is equivalent to a function that is not public"
  end

  defp function_fault(entry, module, _) do
    calls? = fn {code, result} -> result != nil and code =~ "#{module}:#{entry.name}(" end

    doc_fault(entry) ||
      unless(Enum.any?(entry.blocks, calls?), do: "is not called by its example")
  end

  defp doc_fault(%{text: "@doc " <> _, blocks: blocks}),
    do: if(Enum.all?(blocks, &match?({_, nil}, &1)), do: "has no example")

  defp doc_fault(_), do: "has no doc"

  defp public?(module), do: Enum.any?(public_files(), &(module(&1) == module))

  ## Running

  @doc "The variables that a module's doc binds for the examples of its functions."
  def variables(file) do
    case String.split(hd(entries(file)).text, ~r/examples\s+of\s+this\s+module\s+use/) do
      [_] -> []
      [_, rest] -> rest |> blocks() |> hd() |> elem(0) |> evaluate([]) |> elem(1)
    end
  end

  @doc "The value of `code`, and the variables after it."
  def evaluate(code, variables) do
    {:value, value, bound} = code |> expressions() |> with_records() |> :erl_eval.exprs(variables)
    {value, bound}
  end

  # As in a shell that has read the records of cl.hrl.
  defp with_records(expressions) do
    header = forms(Path.join(@root, "include/cl.hrl"))
    records = for {:attribute, _, :record, _} = record <- header, do: record
    example = {:function, 1, :example, 0, [{:clause, 1, [], [], expressions}]}

    {:function, _, _, _, [{:clause, _, _, _, expanded}]} =
      List.last(:erl_expand_records.module(records ++ [example], []))

    expanded
  end

  @doc "Whether `value` is the result that an example shows."
  def shows?(result, value) do
    if Enum.any?(tokens(result), &(match?({:var, _, :_}, &1) or match?({:":=", _}, &1))),
      do: elem(evaluate("case Value of #{result} -> true; _ -> false end", Value: value), 0),
      else: alike?(elem(evaluate(result, []), 0), value)
  end

  defp alike?(a, b) when is_float(a) and is_float(b), do: abs(a - b) < 1.0e-4
  defp alike?([a | more_a], [b | more_b]), do: alike?(a, b) and alike?(more_a, more_b)

  defp alike?(a, b) when is_tuple(a) and is_tuple(b),
    do: alike?(Tuple.to_list(a), Tuple.to_list(b))

  defp alike?(a, b), do: a === b

  defp expressions(code) do
    {:ok, expressions} = :erl_parse.parse_exprs(tokens(code))
    expressions
  end

  defp tokens(code) do
    ended = code |> String.trim() |> String.trim_trailing(".") |> Kernel.<>(".")
    {:ok, tokens, _} = :erl_scan.string(to_charlist(ended))
    tokens
  end
end
