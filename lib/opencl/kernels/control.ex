defmodule OpenCL.Kernels.Control do
  @moduledoc false
  # Lowers branches and loops, which in Elixir have values and in the IR have variables.

  alias OpenCL.Kernels.{Arithmetic, Builder, Pattern, Site, Value}

  @type step :: (Builder.t() -> {Value.t(), Builder.t()})
  @typedoc "A loop's first value, what to call it, and where the loop is."
  @type state :: {Value.t(), Pattern.t() | atom(), Site.t()}

  @spec both(Value.t(), Value.t()) :: Value.t()
  def both(a, b), do: logical("&&", true, a, b)

  @spec either(Value.t(), Value.t()) :: Value.t()
  def either(a, b), do: logical("||", false, a, b)

  defp logical(_, neutral, {_, _, {:literal, _, neutral}}, b), do: b
  defp logical(_, neutral, a, {_, _, {:literal, _, neutral}}), do: a

  defp logical(operator, _, {_, _, a}, {_, _, b}),
    do: {:scalar, :bool, {:infix, :bool, operator, a, b}}

  @doc "The right side runs only if it is needed."
  @spec shortcut(Builder.t(), :and | :or, Value.t(), step()) :: {Value.t(), Builder.t()}
  def shortcut(builder, operator, left, right) do
    {{value, statements}, builder} = Builder.nested(builder, right)

    {right, decided} =
      {&{value, Builder.emit(&1, statements)}, &{Value.literal(operator == :or), &1}}

    case {statements, operator} do
      {[], :and} -> {both(left, value), builder}
      {[], :or} -> {either(left, value), builder}
      {_, :and} -> choose(builder, left, right, decided)
      {_, :or} -> choose(builder, left, decided, right)
    end
  end

  @spec choose(Builder.t(), Value.t(), step(), step()) :: {Value.t(), Builder.t()}
  def choose(builder, {_, _, {:literal, _, true}}, yes, _), do: yes.(builder)

  def choose(builder, {_, _, condition}, yes, no) do
    {{first, first_statements}, builder} = Builder.nested(builder, yes)
    {{second, second_statements}, builder} = Builder.nested(builder, no)

    case {Value.join(first, second), first_statements ++ second_statements} do
      {{:scalar, type, _}, []} ->
        {{:scalar, type,
          {:select, Value.ir_type(type), condition, Value.convert(first, type),
           Value.convert(second, type)}}, builder}

      {joined, _} ->
        {result, builder} = Builder.declare(builder, joined, :result)
        yes = first_statements ++ Builder.assignments(result, first)

        {result,
         Builder.emit(
           builder,
           {:branch, condition, yes, second_statements ++ Builder.assignments(result, second)}
         )}
    end
  end

  @doc "Whether a settled integer is in a settled range."
  @spec within(Value.t(), [Value.t()], Site.t()) :: Value.t()
  def within(value, [first, last | _] = range, site) do
    call = &Arithmetic.call({Kernel, &1}, [&2, &3], 32, site)

    {step, zero} = {step(range), Value.literal(0)}

    on_step =
      if match?({_, _, {:literal, _, n}} when n in [1, -1], step),
        do: Value.literal(true),
        else: call.(:==, call.(:rem, call.(:-, value, first), step), zero)

    both(both(reached(first, value, step), reached(value, last, step)), on_step)
  end

  # Without a step, Elixir counts down when the last is below the first.
  defp step([_, _, step]), do: {:scalar, elem(step, 1), Value.convert(step, Value.int(63))}

  defp step([{_, _, {:literal, _, first}}, {_, _, {:literal, _, last}}]),
    do: Value.literal(if first <= last, do: 1, else: -1)

  defp step([{_, _, first}, {_, _, last}]) do
    ascends = :opencl_elixir.operate(:less_equal, [first, last])
    {:scalar, Value.int(1), {:select, {:s, 64}, ascends, long(1), long(-1)}}
  end

  defp long(integer), do: {:literal, {:s, 64}, integer}

  # Whether `to` is not behind `from`. A step of zero reaches nothing.
  defp reached({_, _, from}, {_, _, to}, {_, _, step}) do
    test = &:opencl_elixir.operate(&1, [&2, &3])
    {up, down} = {test.(:less_equal, from, to), test.(:greater_equal, from, to)}

    code =
      case step do
        {:literal, _, n} when n != 0 ->
          if n > 0, do: up, else: down

        _ ->
          descends = test.(:logical_and, test.(:less, step, long(0)), down)
          {:select, :bool, test.(:greater, step, long(0)), up, descends}
      end

    {:scalar, :bool, code}
  end

  @spec over_range(
          Builder.t(),
          [Value.t()],
          Pattern.t(),
          state(),
          (Builder.t(), Value.t(), Value.t() -> {Value.t(), Builder.t()})
        ) ::
          {Value.t(), Builder.t()}
  def over_range(builder, [first, last | _] = range, pattern, state, body) do
    {{_, _, by} = step, builder} = Builder.settle(builder, step(range), :step)
    {name, builder} = Builder.name(builder, Builder.word(pattern))
    type = with :u64 <- Value.join_types(elem(first, 1), elem(last, 1)), do: Value.int(63)
    {_, _, variable} = index = Value.variable(type, name)

    {_, _, condition} =
      reached(index, {:scalar, Value.int(63), Value.convert(last, Value.int(63))}, step)

    loop(builder, state, fn builder, variables ->
      {{next, statements}, builder} =
        Builder.nested(builder, &advance(variables, body.(&1, index, variables)))

      {next,
       Builder.emit(
         builder,
         {:for, variable, Value.convert(first, type), condition, by, statements}
       )}
    end)
  end

  @spec while(Builder.t(), state(), (Builder.t(), Value.t() -> {Value.t(), Builder.t()}), step()) ::
          {Value.t(), Builder.t()}
  def while(builder, state, condition, body) do
    loop(builder, state, fn builder, variables ->
      {{{_, _, go_on}, before}, builder} = Builder.nested(builder, &condition.(&1, variables))
      {{next, statements}, builder} = Builder.nested(builder, &advance(variables, body.(&1)))
      leave = {:branch, {:prefix, :bool, "!", go_on}, [{:break}], []}

      loop =
        if before == [],
          do: {:while, go_on, statements},
          else: {:while, {:literal, :bool, true}, before ++ [leave | statements]}

      {next, Builder.emit(builder, loop)}
    end)
  end

  # All of the next state is computed before any of it is set, since its parts may swap.
  defp advance(variables, {next, builder}) do
    if Value.join(variables, next) == variables do
      {next, builder} = Builder.carry(builder, next, variables)
      {next, Builder.emit(builder, Builder.assignments(variables, next))}
    else
      {next, builder}
    end
  end

  # The state's types widen until a round no longer changes them: `reduce: 0` may turn out to be a float.
  defp loop(builder, {initial, hint, site}, round, like \\ nil) do
    {like, _} = Value.map_reduce(like || initial, nil, &{unbounded(&1), &2})
    {variables, started} = Builder.declare(builder, like, hint)

    {next, finished} =
      round.(Builder.emit(started, Builder.assignments(variables, initial)), variables)

    case Value.join(variables, next) do
      {:nothing, why} ->
        Site.mistyped!(
          site,
          "each round must give a state like the first, but #{why}; end the body with the whole next state"
        )

      ^variables ->
        {variables, finished}

      wider ->
        loop(builder, {initial, hint, site}, round, wider)
    end
  end

  defp unbounded({:scalar, {:int, _}, code}), do: {:scalar, Value.int(63), code}
  defp unbounded(scalar), do: scalar
end
