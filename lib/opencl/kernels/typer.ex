defmodule OpenCL.Kernels.Typer do
  @moduledoc false
  # Gives a parsed tree its types, for one set of arguments, and lowers it to statements of the IR.

  alias OpenCL.Kernels.{
    Arithmetic,
    Builder,
    Builtins,
    Control,
    Group,
    Memory,
    Parser,
    Random,
    Site,
    Value
  }

  @numbers [:integer, :float]

  @doc "Runs the first clause that matches the value."
  @spec clauses(Builder.t(), Value.t(), [Parser.clause()]) :: {Value.t(), Builder.t()}
  def clauses(builder, subject, [{first, _, _} | _] = clauses) do
    {subject, builder} = Builder.settle(builder, subject, first)
    try_clauses(builder, subject, clauses)
  end

  defp try_clauses(builder, subject, [{pattern, guard, body} | rest]) do
    {tests, builder} = match(builder, pattern, subject)
    matches = Enum.reduce(tests, Value.literal(true), &Control.both(&2, &1))

    # The parser has made sure that some clause matches.
    if rest == [] do
      eval(body, builder)
    else
      {condition, builder} = Control.shortcut(builder, :and, matches, &condition(guard, &1))
      Control.choose(builder, condition, &eval(body, &1), &try_clauses(&1, subject, rest))
    end
  end

  # Binds the pattern's variables to a settled value, and gives the conditions under which it matches.
  defp match(builder, :any, _), do: {[], builder}
  defp match(builder, {:bind, id}, value), do: {[], put_in(builder.variables[id], value)}

  defp match(builder, {:equals, site, wanted}, value) do
    wanted =
      with {:variable, id} <- wanted,
           do: builder.variables[id],
           else: (literal -> Value.literal(literal, builder.width))

    {[Arithmetic.compare(:===, value, wanted, site)], builder}
  end

  defp match(builder, {:both, left, right}, value),
    do: match_all(builder, [left, right], [value, value])

  defp match(builder, {:tuple, _, patterns}, {:tuple, values})
       when length(patterns) == length(values),
       do: match_all(builder, patterns, values)

  defp match(_, {:tuple, site, _}, value),
    do:
      Site.mistyped!(
        site,
        "this pattern cannot match what is #{Value.describe(value)}; " <>
          "give it that shape. An index is i for the range n, and {i, j} for {rows, columns}"
      )

  defp match_all(builder, patterns, values),
    do:
      Enum.flat_map_reduce(Enum.zip(patterns, values), builder, fn {pattern, value}, builder ->
        match(builder, pattern, value)
      end)

  defp bind(builder, pattern, value), do: elem(match(builder, pattern, value), 1)

  defp eval({:literal, _, value}, builder), do: {Value.literal(value, builder.width), builder}
  defp eval({:type, _, type}, builder), do: {{:type, type}, Builder.use(builder, {:type, type})}
  defp eval({:nothing, _}, builder), do: {{:nothing, "it can be nil"}, builder}
  defp eval({:variable, _, id}, builder), do: {Map.fetch!(builder.variables, id), builder}

  defp eval({:tuple, _, elements}, builder),
    do: with({values, builder} <- operands(elements, builder), do: {{:tuple, values}, builder})

  defp eval({:block, site, statements}, builder),
    do:
      Enum.reduce(statements, eval({:nothing, site}, builder), fn statement, {_, builder} ->
        eval(statement, builder)
      end)

  defp eval({:match, _, pattern, tree}, builder) do
    {value, builder} = eval(tree, builder)
    {value, builder} = Builder.settle(builder, value, pattern)
    {value, bind(builder, pattern, value)}
  end

  defp eval({:load, site, trees}, builder) do
    {[{:array, array}, index], builder} = typed(trees, [[:array]], site, builder)
    Memory.load(builder, array, index, site)
  end

  defp eval({:store, site, trees}, builder) do
    {[{:array, array}, index, value], builder} = typed(trees, [[:array]], site, builder)
    {{:nothing, "a write gives none"}, Memory.store(builder, array, index, value, site)}
  end

  defp eval({:atomic, site, name, trees}, builder) do
    {[{:array, array}, index | values], builder} = typed(trees, [[:array]], site, builder)
    Memory.atomic(builder, name, array, index, values, site)
  end

  defp eval({:if, _, condition, yes, no}, builder) do
    {condition, builder} = condition(condition, builder)
    Control.choose(builder, condition, &eval(yes, &1), &eval(no, &1))
  end

  defp eval({:truthy, _, tree}, builder) do
    {value, builder} = eval(tree, builder)
    {if(Value.kind(value) == :boolean, do: value, else: Value.literal(true)), builder}
  end

  defp eval({operator, _, left, right}, builder) when operator in [:and, :or] do
    {left, builder} = condition(left, builder)
    Control.shortcut(builder, operator, left, &condition(right, &1))
  end

  defp eval({:among, site, trees}, builder) do
    {values, builder} = operands(trees, builder)
    {{:tuple, [value | choices]}, builder} = Builder.settle(builder, {:tuple, values}, :value)

    {choices
     |> Enum.map(&Arithmetic.compare(:===, value, &1, site))
     |> Enum.reduce(Value.literal(false), &Control.either(&2, &1)), builder}
  end

  defp eval({:within, site, trees}, builder) do
    {[value | range], builder} = integers(trees, site, builder)
    {Control.within(value, range, site), builder}
  end

  defp eval({:case, _, subject, clauses}, builder) do
    {subject, builder} = eval(subject, builder)
    clauses(builder, subject, clauses)
  end

  defp eval({:inline, _, name, clauses, trees}, builder) do
    {values, builder} = operands(trees, builder)

    {{value, statements}, inner} =
      Builder.nested(builder, &clauses(&1, {:tuple, values}, clauses))

    heading = if statements == [], do: [], else: [{:comment, "#{name}/#{length(values)}"}]
    {value, Builder.emit(%{inner | variables: builder.variables}, heading ++ statements)}
  end

  defp eval({:for, site, pattern, range, state, body}, builder) do
    {id, initial} = state || {nil, {:tuple, site, []}}
    {initial, builder} = eval(initial, builder)
    {initial, builder} = Builder.settle(builder, initial, :initial)
    {range, builder} = integers(range, site, builder)

    {result, builder} =
      Control.over_range(builder, range, pattern, {initial, state_hint(body), site}, fn builder,
                                                                                        index,
                                                                                        state ->
        {next, builder} = eval(body, builder |> bind(pattern, index) |> bind({:bind, id}, state))
        {if(id, do: next, else: state), builder}
      end)

    {if(id, do: result, else: {:nothing, "a for without reduce: would be a list"}), builder}
  end

  defp eval({:while, site, pattern, initial, condition, body}, builder) do
    {initial, builder} = eval(initial, builder)

    Control.while(
      builder,
      {initial, pattern, site},
      &condition(condition, bind(&1, pattern, &2)),
      &eval(body, &1)
    )
  end

  defp eval({:builtin, site, builtin, trees}, builder), do: builtin(builtin, trees, site, builder)

  defp state_hint({:case, _, _, [{pattern, _, _} | _]}), do: pattern
  defp state_hint({:for, _, _, _, _, body}), do: state_hint(body)
  defp state_hint({:if, _, _, body, _}), do: state_hint(body)
  defp state_hint(_), do: :acc

  @spec builtin(Builtins.t(), [Parser.tree()], Site.t(), Builder.t()) :: {Value.t(), Builder.t()}
  defp builtin({_, :elem}, trees, site, builder) do
    {[{:tuple, elements}, index], builder} = typed(trees, [[:tuple], [:integer]], site, builder)
    Memory.tuple_element(builder, elements, index, site)
  end

  defp builtin({_, :tuple_size}, trees, site, builder) do
    {[{:tuple, elements}], builder} = typed(trees, [[:tuple]], site, builder)
    {Value.literal(length(elements)), builder}
  end

  defp builtin({:own, :as_type}, trees, site, builder) do
    {[value, {:type, type}], builder} =
      typed(trees, [[:boolean | @numbers], [:type]], site, builder)

    {Arithmetic.as_type(value, type, site), builder}
  end

  defp builtin({:own, query}, trees, site, builder) when query in [:shape, :size, :type] do
    {[{:array, array}], builder} = typed(trees, [[:array]], site, builder)

    {%{shape: {:tuple, array.sizes}, size: Memory.size(array), type: {:type, array.type}}[query],
     builder}
  end

  defp builtin({:own, :private_array}, trees, site, builder) do
    {values, builder} = operands(trees, builder)
    Memory.new(builder, :private, values, site)
  end

  defp builtin({:own, name}, trees, site, builder)
       when name in [:random_uniform, :random_normal] do
    {values, builder} = typed(trees, [[:integer], [:integer], [:type]], site, builder)
    {Random.call(name, values, site), builder}
  end

  defp builtin({:own, name}, trees, site, builder),
    do:
      with(
        {values, builder} <- operands(trees, builder),
        do: Group.call(builder, name, values, site)
      )

  defp builtin(builtin, trees, site, builder) do
    {values, builder} =
      typed(trees, Enum.map(trees, fn _ -> Arithmetic.takes(builtin) end), site, builder)

    {{:tuple, values}, builder} =
      if builtin == {Kernel, :**},
        do: Builder.settle(builder, {:tuple, values}, :base),
        else: {{:tuple, values}, builder}

    {Arithmetic.call(builtin, values, builder.width, site), builder}
  end

  # In Elixir every number is true, which is never what a kernel wants.
  defp condition(tree, builder),
    do:
      with(
        {[value], builder} <- typed([tree], [[:boolean]], elem(tree, 1), builder),
        do: {value, builder}
      )

  defp integers(trees, site, builder) do
    {values, builder} = typed(trees, Enum.map(trees, fn _ -> [:integer] end), site, builder)

    with {{:tuple, values}, builder} <- Builder.settle(builder, {:tuple, values}, :bound),
         do: {values, builder}
  end

  # The first operands must be of these kinds.
  defp typed(trees, kinds, site, builder) do
    {values, builder} = operands(trees, builder)

    for {value, allowed, tree} <- Enum.zip([values, kinds, trees]),
        do: Value.expect(value, allowed, elem(tree, 1), site)

    {values, builder}
  end

  # From left to right: an operand is settled if a later one has statements, which might write.
  defp operands([], builder), do: {[], builder}

  defp operands([tree | rest], builder) do
    {value, builder} = eval(tree, builder)
    {{others, statements}, builder} = Builder.nested(builder, &operands(rest, &1))

    {value, builder} =
      if statements == [], do: {value, builder}, else: Builder.settle(builder, value, :left)

    {[value | others], Builder.emit(builder, statements)}
  end
end
