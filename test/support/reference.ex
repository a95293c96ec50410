defmodule Support.Reference do
  @moduledoc """
  Arrays in plain Elixir, one element at a time, to check the device against. It shares no code with
  the product. A tensor maps each index, a list, to a number, `:nan` or an infinity.
  """

  defstruct [:type, :shape, :at]

  def new(type, shape, fun) do
    %__MODULE__{type: type, shape: shape, at: Map.new(indices(shape), &{&1, fit(fun.(&1), type)})}
  end

  def indices([]), do: [[]]

  def indices([size | rest]),
    do: for(i <- 0..(size - 1)//1, tail <- indices(rest), do: [i | tail])

  def flat(tensor), do: Enum.map(indices(tensor.shape), &tensor.at[&1])

  def from_flat(values, type, shape) do
    at = Map.new(Enum.zip(indices(shape), values))
    new(type, shape, &at[&1])
  end

  def upload(tensor, queue),
    do: OpenCL.Array.from_list(flat(tensor), tensor.type, shape: tensor.shape, queue: queue)

  @doc "The type, the shape and the elements of an array or a tensor."
  def contents(%__MODULE__{} = tensor), do: {tensor.type, tensor.shape, flat(tensor)}

  def contents(array),
    do: {array.type, Tuple.to_list(array.shape), List.flatten([OpenCL.Array.to_list(array)])}

  @doc "The element that an index of a larger shape broadcasts from."
  def stretched(tensor, index) do
    own = Enum.take(index, -length(tensor.shape))
    Map.fetch!(tensor.at, Enum.zip_with(own, tensor.shape, &if(&2 == 1, do: 0, else: &1)))
  end

  @doc "Calls `fun` with the elements along `axes` for each index of the others."
  def reduce(tensor, axes, type, fun) do
    kept = for {size, axis} <- Enum.with_index(tensor.shape), axis not in axes, do: size
    without = &for({i, axis} <- Enum.with_index(&1), axis not in axes, do: i)
    groups = Enum.group_by(indices(tensor.shape), without, &tensor.at[&1])
    new(type, kept, &fun.(Map.get(groups, &1, [])))
  end

  @doc "Replaces each line along an axis with what `fun` gives for it."
  def lines(tensor, axis, fun) do
    all = Enum.group_by(indices(tensor.shape), &List.delete_at(&1, axis), &tensor.at[&1])
    done = Map.new(all, fn {others, line} -> {others, List.to_tuple(fun.(line))} end)
    new(tensor.type, tensor.shape, &elem(done[List.delete_at(&1, axis)], Enum.at(&1, axis)))
  end

  def float?({kind, _}), do: kind in [:f, :bf]

  @doc "Nx's promotion."
  def merge({kind, a}, {kind, b}), do: {kind, max(a, b)}
  def merge({:u, a}, {:s, b}), do: {:s, max(b, min(2 * a, 64))}
  def merge({:s, _} = a, {:u, _} = b), do: merge(b, a)
  def merge(a, b), do: Enum.max_by([a, b], &Map.get(%{f: 2, bf: 1}, elem(&1, 0), 0))

  @doc "What an element of the type holds for this number."
  def fit(value, {kind, bits}) when kind in [:s, :u] do
    least = if kind == :s, do: -(2 ** (bits - 1)), else: 0

    case value do
      integer when is_integer(integer) -> Integer.mod(integer - least, 2 ** bits) + least
      :nan -> 0
      :infinity -> least + 2 ** bits - 1
      :neg_infinity -> least
      float -> float |> trunc() |> max(least) |> min(least + 2 ** bits - 1)
    end
  end

  def fit(value, _) when is_atom(value), do: value
  def fit(zero, _) when zero == 0, do: 0.0
  def fit(value, {:f, 64}), do: value / 1

  # To the nearest multiple of the last digit's worth, and between two to the even one.
  def fit(value, type) do
    {digits, least, most} =
      %{{:f, 16} => {11, -14, 15}, {:bf, 16} => {8, -126, 127}, {:f, 32} => {24, -126, 127}}[type]

    {top, bottom} = if is_integer(value), do: {abs(value), 1}, else: Float.ratio(abs(value))
    bits = &length(Integer.digits(&1, 2))
    last = max(bits.(top) - bits.(bottom), least) - digits + 1
    {top, bottom} = {top * 2 ** max(-last, 0), bottom * 2 ** max(last, 0)}
    {whole, twice} = {div(top, bottom), 2 * rem(top, bottom)}
    up? = twice > bottom or (twice == bottom and rem(whole, 2) == 1)
    size = if(up?, do: whole + 1, else: whole) * :math.pow(2, last)
    signed(if(size >= :math.pow(2, most + 1), do: :infinity, else: size), value)
  end

  defp signed(size, like), do: if(less?(like, 0), do: negate(size), else: size)

  def negate(a) when is_number(a), do: -a
  def negate(a), do: %{nan: :nan, infinity: :neg_infinity, neg_infinity: :infinity}[a]

  def add(a, b) when is_number(a) and is_number(b), do: a + b
  def add(a, b) when is_number(a), do: b
  def add(a, b) when is_number(b) or a == b, do: a
  def add(_, _), do: :nan

  def multiply(a, b) when is_number(a) and is_number(b), do: a * b
  def multiply(a, b) when :nan in [a, b] or a == 0 or b == 0, do: :nan
  def multiply(a, b), do: :infinity |> signed(a) |> signed(b)

  def less?(a, b), do: :nan not in [a, b] and rank(a) < rank(b)
  def equal?(a, b), do: :nan not in [a, b] and rank(a) == rank(b)

  @doc "Orders numbers as sorting does. Elixir compares a large integer with a float exactly."
  def rank(:neg_infinity), do: {0, 0}
  def rank(:infinity), do: {2, 0}
  def rank(:nan), do: {3, 0}
  def rank(number), do: {1, number}

  def maximum(a, b), do: if(:nan in [a, b], do: :nan, else: Enum.max_by([a, b], &rank/1))
  def minimum(a, b), do: if(:nan in [a, b], do: :nan, else: Enum.min_by([a, b], &rank/1))
end
