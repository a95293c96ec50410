defmodule OpenCL.Kernels.Value do
  @moduledoc false
  # What an expression is once its types are known. Tuples exist only here: in the IR they are their elements.

  alias OpenCL.Kernels.{Advice, Site}

  @typedoc """
  `{:int, bits}` is a 64-bit integer known to be at most `2 ** bits` either way. A `:weak` float comes
  from literals and bare numbers: it has a width, but yields to an element's.
  """
  @type scalar :: :bool | {:int, 0..63} | :u64 | {:float | :weak, 32 | 64}
  @type array :: %{
          name: String.t(),
          type: :opencl_elixir.type(),
          sizes: [t()],
          space: atom(),
          origin: term()
        }
  @type t ::
          {:scalar, scalar(), :opencl_elixir.expression()}
          | {:tuple, [t()]}
          | {:array, array()}
          | {:type, :opencl_elixir.type()}
          | {:nothing, why :: String.t()}

  # Devices turn an int into a float far faster than a long.
  @int_bits 30

  @spec literal(number() | boolean() | atom(), 32 | 64) :: t()
  def literal(value, width \\ 32) do
    type =
      cond do
        is_boolean(value) -> :bool
        not is_integer(value) -> {:weak, width}
        value >= 2 ** 63 -> :u64
        true -> int(length(Integer.digits(abs(value), 2)))
      end

    {:scalar, type, {:literal, ir_type(type), value}}
  end

  @spec int(non_neg_integer()) :: scalar()
  def int(bits), do: {:int, min(bits, 63)}

  @spec ir_type(scalar()) :: :opencl_elixir.type() | :bool
  def ir_type(:bool), do: :bool
  def ir_type({:int, _}), do: {:s, 64}
  def ir_type(:u64), do: {:u, 64}
  def ir_type({_, width}), do: {:f, width}

  @doc "A variable or a parameter."
  @spec variable(scalar(), String.t()) :: t()
  def variable(type, name), do: {:scalar, type, {:variable, ir_type(type), name}}

  @spec kind(t()) :: :boolean | :integer | :float | :tuple | :array | :type | :nothing
  def kind({:scalar, :bool, _}), do: :boolean
  def kind({:scalar, {kind, _}, _}) when kind != :int, do: :float
  def kind({:scalar, _, _}), do: :integer
  def kind({kind, _}), do: kind

  @spec describe(t()) :: String.t()
  def describe({:tuple, elements}), do: "a tuple of #{length(elements)}"
  def describe({:array, array}), do: "an array of :#{:opencl_elixir.type_name(array.type)}"
  def describe({:nothing, why}), do: "without a value (#{why})"
  def describe(value), do: if(kind(value) == :integer, do: "an integer", else: "a #{kind(value)}")

  @doc "Throws unless the value is of one of the kinds. `site` is the value's own."
  @spec expect(t(), [atom()], Site.t(), Site.t()) :: t()
  def expect(value, kinds, site, within) do
    wanted = %{
      [:integer, :float] => "a number",
      [:integer] => "an integer",
      [:array] => "an array"
    }

    if kind(value) not in kinds do
      subject = if site == within, do: "it", else: Site.quoted(site)

      Site.mistyped!(
        within,
        Advice.add(
          "#{subject} must be #{wanted[kinds] || "a " <> Enum.join(kinds, " or ")}, but is #{describe(value)}",
          Advice.kind(kinds, kind(value))
        )
      )
    end

    value
  end

  @doc "The type that holds both, or nil."
  @spec join_types(scalar(), scalar()) :: scalar() | nil
  def join_types(same, same), do: same
  def join_types(a, b) when :bool in [a, b], do: nil
  def join_types(a, b), do: Enum.max_by([a, b], &rank/1)

  defp rank({:int, bits}), do: {0, bits}
  defp rank(:u64), do: {1, 0}
  defp rank({:weak, width}), do: {2, width}
  defp rank({:float, width}), do: {3, width}

  @doc "A value with the types that hold both, and the code of the first."
  @spec join(t(), t()) :: t()
  def join({:nothing, _} = nothing, _), do: nothing
  def join(_, {:nothing, _} = nothing), do: nothing

  def join({:scalar, a, code} = first, {:scalar, b, _} = second),
    do: if(type = join_types(a, b), do: {:scalar, type, code}, else: clash(first, second))

  def join({:tuple, a}, {:tuple, b}) when length(a) == length(b) do
    elements = Enum.zip_with(a, b, &join/2)
    Enum.find(elements, {:tuple, elements}, &(kind(&1) == :nothing))
  end

  def join(same, same), do: same
  def join({:array, _}, {:array, _}), do: {:nothing, "a kernel cannot choose between arrays"}
  def join(first, second), do: clash(first, second)

  defp clash(first, second),
    do: {:nothing, "it is #{describe(first)} one way and #{describe(second)} another"}

  @doc "The code of a scalar in another type."
  @spec convert(t(), scalar()) :: :opencl_elixir.expression()
  def convert({:scalar, from, code}, to) do
    case {code, ir_type(from), ir_type(to)} do
      {_, same, same} ->
        code

      {{:literal, _, value}, _, {:f, _} = type} when not is_boolean(value) ->
        {:literal, type, value}

      {{:literal, _, value}, _, {kind, 64} = type} when is_integer(value) ->
        least = if kind == :s, do: -(2 ** 63), else: 0
        {:literal, type, Integer.mod(value - least, 2 ** 64) + least}

      # A bare float that arrived as a double has kept its digits.
      {{:cast, _, {:variable, {:f, 64}, _} = double}, _, {:f, 64}} when from == {:weak, 32} ->
        double

      {_, _, type} ->
        :opencl_elixir.convert(narrowest({:scalar, from, code}), type)
    end
  end

  @doc "Its code in the narrowest type that is known to hold it."
  @spec narrowest(t()) :: :opencl_elixir.expression()
  def narrowest({:scalar, type, code}) do
    case {type, code} do
      {_, {:literal, _, _}} -> code
      {{:int, bits}, {:cast, _, narrow}} when bits < 63 and elem(narrow, 1) != {:u, 64} -> narrow
      {{:int, bits}, _} when bits <= @int_bits -> {:cast, {:s, 32}, code}
      _ -> code
    end
  end

  @doc "The code of each scalar in `value`, in the types of `like`."
  @spec codes(t(), t()) :: [:opencl_elixir.expression()]
  def codes(value, {:scalar, type, _}), do: [convert(value, type)]

  def codes({:tuple, values}, {:tuple, likes}),
    do: Enum.concat(Enum.zip_with(values, likes, &codes/2))

  def codes(_, _), do: []

  @doc "Maps over the scalars of a value, in order."
  @spec map_reduce(t(), acc, (t(), acc -> {t(), acc})) :: {t(), acc} when acc: term()
  def map_reduce({:scalar, _, _} = scalar, acc, fun), do: fun.(scalar, acc)

  def map_reduce({:tuple, elements}, acc, fun) do
    {elements, acc} = Enum.map_reduce(elements, acc, &map_reduce(&1, &2, fun))
    {{:tuple, elements}, acc}
  end

  def map_reduce(other, acc, _), do: {other, acc}

  @doc "What an element of `type` is to a kernel. A complex one is `{re, im}`, and its code must be a name."
  @spec of_element(:opencl_elixir.type(), :opencl_elixir.expression()) :: t()
  def of_element({:s, 64}, code), do: {:scalar, int(63), code}
  def of_element({:u, 64}, code), do: {:scalar, :u64, code}

  def of_element({kind, bits}, code) when kind in [:f, :bf],
    do: {:scalar, {:float, max(bits, 32)}, :opencl_elixir.convert(code, {:f, max(bits, 32)})}

  def of_element({:c, bits}, code),
    do:
      {:tuple,
       for(
         part <- [:x, :y],
         real = {:f, div(bits, 2)},
         do: of_element(real, {:part, real, part, code})
       )}

  def of_element({_, bits}, code), do: {:scalar, int(bits), {:cast, {:s, 64}, code}}

  @doc "The code of the value as `type` is computed. A float never turns into an integer unasked."
  @spec to_element(t(), :opencl_elixir.type(), Site.t()) :: :opencl_elixir.expression()
  def to_element(value, {family, bits} = type, site) do
    case {kind(value), family, value} do
      {:tuple, :c, {:tuple, [_, _] = parts}} ->
        [re, im] = Enum.map(parts, &to_element(&1, {:f, div(bits, 2)}, site))
        {:complex, type, re, im}

      {kind, :c, _} when kind in [:integer, :float] ->
        to_element({:tuple, [value, literal(0)]}, type, site)

      {kind, _, _} when kind in [:integer, :float, :boolean] and family in [:f, :bf] ->
        convert(value, {:float, max(bits, 32)})

      {kind, _, {_, _, code}} when kind in [:integer, :boolean] and family in [:s, :u] ->
        :opencl_elixir.convert(code, type)

      {kind, _, _} ->
        advice =
          if kind == :float, do: "use round, trunc or as_type", else: Advice.kind([:float], kind)

        Site.mistyped!(
          site,
          Advice.add(
            ":#{:opencl_elixir.type_name(type)} cannot hold what is #{describe(value)}",
            advice
          )
        )
    end
  end
end
