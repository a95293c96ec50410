defmodule Support.RandomProgram do
  @moduledoc """
  Random expressions in the kernel language, which Elixir can evaluate too.

  Integers stay small and floats stay multiples of 1/64, so that the two must agree exactly.
  """

  # Few names, so that they are often rebound and shadowed. Most mean something to C.
  @names ~w(int float i kernel x_1 long? barrier)a

  @doc "What `while` means, for Elixir."
  defmacro while({:=, _, [pattern, initial]}, condition, do: body) do
    quote generated: true do
      Enum.reduce_while(Stream.cycle([nil]), unquote(initial), fn _, unquote(pattern) = state ->
        if unquote(condition), do: {:cont, unquote(body)}, else: {:halt, state}
      end)
    end
  end

  @doc "`scope` maps names to `:int`, `:float` or `:bool`. There is an integer array `table` of 8."
  def expression(type, scope, depth)
  def expression(type, scope, 0), do: leaf(type, scope)

  def expression(type, scope, depth) do
    any = fn type -> expression(type, scope, :rand.uniform(depth) - 1) end
    if :rand.uniform(5) <= 2, do: control(type, scope, depth, any), else: operation(type, any)
  end

  defp leaf(type, scope) do
    variables = for {name, ^type} <- scope, do: Macro.var(name, nil)

    literal = %{
      int: Enum.random(-9..9),
      float: Enum.random(-20..20) / 4,
      bool: :rand.uniform(2) == 1
    }

    Enum.random([literal[type] | variables ++ variables])
  end

  defp operation(:int, any) do
    [a, b] = [any.(:int), any.(:int)]

    Enum.random([
      fn -> quote do: rem(unquote({Enum.random([:+, :-, :*]), [], [a, b]}), 1009) end,
      fn -> {Enum.random([:min, :max]), [], [a, b]} end,
      fn -> {Enum.random([:div, :rem]), [], [a, quote(do: Bitwise.bor(unquote(b), 1))]} end,
      fn ->
        quote do:
                Integer.unquote(Enum.random([:mod, :floor_div]))(
                  unquote(a),
                  Bitwise.bor(unquote(b), 1)
                )
      end,
      fn ->
        quote do: Bitwise.unquote(Enum.random([:band, :bor, :bxor]))(unquote(a), unquote(b))
      end,
      fn ->
        quote do:
                rem(
                  Bitwise.unquote(Enum.random([:bsl, :bsr]))(unquote(a), rem(unquote(b), 20)),
                  1009
                )
      end,
      fn -> {Enum.random([:-, :abs]), [], [a]} end,
      fn -> quote do: unquote(a) |> Bitwise.bnot() |> div(3) end,
      fn -> {Enum.random([:round, :trunc, :floor, :ceil]), [], [any.(:float)]} end,
      fn -> quote do: unquote(Macro.var(:table, nil))[Integer.mod(unquote(a), 8)] end,
      fn -> quote do: elem({unquote(a), 7, unquote(b)}, abs(rem(unquote(any.(:int)), 3))) end
    ]).()
  end

  defp operation(:float, any) do
    [a, b] = [any.(:float), any.(Enum.random([:int, :float]))]

    Enum.random([
      fn ->
        quote do: :math.fmod(unquote({Enum.random([:+, :-]), [], Enum.shuffle([a, b])}), 64)
      end,
      fn -> quote do: :math.fmod(unquote(a) * unquote(any.(:int)), 64) end,
      fn -> quote do: rem(unquote(any.(:int)), 99) / unquote(Enum.random([2, -8, 64])) end,
      fn -> {Enum.random([:min, :max]), [], [a, any.(:float)]} end,
      fn -> {Enum.random([:-, :abs]), [], [a]} end,
      fn -> quote do: :math.floor(unquote(a)) end
    ]).()
  end

  defp operation(:bool, any) do
    number = fn -> any.(Enum.random([:int, :float])) end
    small = fn -> quote do: rem(unquote(any.(:int)), 5) end

    Enum.random([
      fn -> {Enum.random([:<, :<=, :>, :>=, :==, :!=]), [], [number.(), number.()]} end,
      fn -> {Enum.random([:and, :or, :&&, :||, :==]), [], [any.(:bool), any.(:bool)]} end,
      fn -> {Enum.random([:not, :!]), [], [any.(:bool)]} end,
      fn -> quote do: {unquote(small.()), unquote(any.(:bool))} != {unquote(small.()), true} end,
      fn -> quote do: unquote(small.()) in unquote(range(small)) end,
      fn -> quote do: unquote(small.()) in [1, unquote(small.())] end
    ]).()
  end

  defp range(small) do
    step = Enum.random([1, 2, -1, -3, quote(do: Bitwise.bor(unquote(small.()), 1))])
    {:"..//", [], [small.(), small.(), step]}
  end

  defp control(type, scope, depth, any) do
    [first, second] = Enum.take_random(@names, 2)
    [x, y] = [Macro.var(first, nil), Macro.var(second, nil)]
    other = Enum.random([:int, :float, :bool])
    inner = fn type, bound -> expression(type, Map.merge(scope, Map.new(bound)), depth - 1) end
    small = fn -> quote do: rem(unquote(any.(:int)), 4) end

    Enum.random([
      fn ->
        {Enum.random([:if, :unless]), [], [any.(:bool), [do: any.(type), else: any.(type)]]}
      end,
      fn ->
        quote do
          if unquote(any.(:bool)) do
            {unquote(x), unquote(y)} = {unquote(any.(other)), unquote(any.(:int))}

            if unquote(y) > 0,
              do: unquote(x) = unquote(inner.(:int, [{first, other}, {second, :int}]))

            unquote(y) = unquote(inner.(type, [{first, other}, {second, :int}]))
            unquote(inner.(type, [{first, other}, {second, type}]))
          else
            unquote(any.(type))
          end
        end
      end,
      fn ->
        quote do
          cond do
            unquote(any.(:bool)) -> unquote(any.(type))
            unquote(any.(:bool)) -> unquote(any.(type))
            true -> unquote(any.(type))
          end
        end
      end,
      fn ->
        quote do
          case {unquote(small.()), unquote(small.())} do
            {0, unquote(x)} -> unquote(inner.(type, [{first, :int}]))
            {unquote(x), unquote(x)} -> unquote(inner.(type, [{first, :int}]))
            {_, unquote(y)} when unquote(y) < 0 -> unquote(inner.(type, [{second, :int}]))
            _ -> unquote(any.(type))
          end
        end
      end,
      fn ->
        quote do
          for unquote(x) <- unquote(range(small)),
              unquote(inner.(:bool, [{first, :int}])),
              reduce: unquote(any.(type)) do
            unquote(y) -> unquote(inner.(type, [{first, :int}, {second, type}]))
          end
        end
      end,
      fn ->
        quote do
          elem(
            while {unquote(x), unquote(y)} = {unquote(small.()), unquote(any.(type))},
                  unquote(x) < 3 do
              {unquote(x) + 1, unquote(inner.(type, [{first, :int}, {second, type}]))}
            end,
            1
          )
        end
      end
    ]).()
  end
end
