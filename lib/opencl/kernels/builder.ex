defmodule OpenCL.Kernels.Builder do
  @moduledoc false
  # The typer's state: the statements so far, their names, and what they use.

  alias OpenCL.Kernels.{Pattern, Value}

  defstruct [
    :width,
    :dimensions,
    :fault,
    tag: "",
    writes?: false,
    exact_floats?: false,
    statements: [],
    variables: %{},
    names: %{},
    uses: MapSet.new(),
    locals: [],
    private_bytes: 0,
    checks: []
  ]

  @typedoc """
  `width` is that of weak floats, `dimensions` is set only under `parallel_for`, and `fault` only in
  checked mode. With `exact_floats?`, bare floats arrive as doubles. `tag` keeps the names of two functions in one program apart.
  """
  @type t :: %__MODULE__{}

  @spec emit(t(), :opencl_elixir.statement() | [:opencl_elixir.statement()]) :: t()
  def emit(builder, statements),
    do: %{builder | statements: Enum.reverse(List.wrap(statements), builder.statements)}

  @doc "Gives the statements of `fun` instead of emitting them."
  @spec nested(t(), (t() -> {result, t()})) :: {{result, [:opencl_elixir.statement()]}, t()}
        when result: term()
  def nested(builder, fun) do
    {result, inner} = fun.(%{builder | statements: []})
    {{result, Enum.reverse(inner.statements)}, %{inner | statements: builder.statements}}
  end

  @spec use(t(), term()) :: t()
  def use(builder, what), do: %{builder | uses: MapSet.put(builder.uses, what)}

  @doc "The number keeps it clear of every word that C or a driver reserves."
  @spec name(t(), atom() | String.t()) :: {String.t(), t()}
  def name(builder, hint) do
    word =
      "#{hint}"
      |> String.replace(~r/[^A-Za-z0-9_]/, "")
      |> String.trim("_")
      |> String.slice(0, 64)

    word = if word =~ ~r/^(?!ocl|cl_)[a-z]/, do: word, else: "v" <> word
    number = Map.get(builder.names, word, 0) + 1
    {"#{word}_#{builder.tag}#{number}", put_in(builder.names[word], number)}
  end

  @doc "Computes the value now, so that its code can be repeated or used after a write."
  @spec settle(t(), Value.t(), Pattern.t() | atom()) :: {Value.t(), t()}
  def settle(builder, value, hint) do
    each_scalar(builder, value, hint, fn {:scalar, type, code} = scalar, hint, builder ->
      if settled?(type, code),
        do: {scalar, builder},
        else: define(builder, :constant, type, hint, code)
    end)
  end

  defp settled?(type, {:part, _, _, code}), do: settled?(type, code)
  defp settled?({:weak, _}, {:cast, _, {:variable, {:f, 64}, _}}), do: true
  defp settled?(_, code), do: elem(code, 0) in [:variable, :literal]

  @doc "A loop's next state. Unlike `settle/3`, it copies what is a variable already."
  @spec carry(t(), Value.t(), Value.t()) :: {Value.t(), t()}
  def carry(builder, {:tuple, _} = next, variables) do
    own = Value.codes(variables, variables)

    each_scalar(builder, next, :next, fn {_, type, code}, hint, builder ->
      define(builder, if(code in own, do: :carried, else: :constant), type, hint, code)
    end)
  end

  def carry(builder, next, _), do: {next, builder}

  @doc "Variables with the types of `like`, and no value yet."
  @spec declare(t(), Value.t(), Pattern.t() | atom()) :: {Value.t(), t()}
  def declare(builder, like, hint),
    do:
      each_scalar(builder, like, hint, fn {_, type, _}, hint, builder ->
        define(builder, :declare, type, hint, nil)
      end)

  defp define(builder, kind, type, hint, code) do
    {name, builder} = name(builder, hint)
    {_, _, variable} = value = Value.variable(type, name)
    {value, emit(builder, if(code, do: {kind, variable, code}, else: {kind, variable}))}
  end

  @spec assignments(Value.t(), Value.t()) :: [:opencl_elixir.statement()]
  def assignments(variables, value) do
    for {variable, code} <-
          Enum.zip(Value.codes(variables, variables), Value.codes(value, variables)),
        variable != code,
        do: {:assign, variable, code}
  end

  defp each_scalar(builder, {:tuple, elements}, hint, fun) do
    {elements, builder} =
      elements
      |> Enum.zip(hints(hint, length(elements)))
      |> Enum.map_reduce(builder, fn {element, hint}, builder ->
        each_scalar(builder, element, hint, fun)
      end)

    {{:tuple, elements}, builder}
  end

  defp each_scalar(builder, {:scalar, _, _} = scalar, hint, fun),
    do: fun.(scalar, word(hint), builder)

  defp each_scalar(builder, other, _, _), do: {other, builder}

  @doc "Names follow the pattern that a value is bound to."
  @spec hints(Pattern.t() | atom(), non_neg_integer()) :: [Pattern.t() | atom()]
  def hints({:tuple, _, patterns}, count) when length(patterns) == count, do: patterns
  def hints(hint, count), do: List.duplicate(word(hint), count)

  @spec word(Pattern.t() | atom()) :: atom()
  def word({:bind, {name, _}}), do: name
  def word(name) when is_atom(name) and name != :any, do: name
  def word(_), do: :value
end
