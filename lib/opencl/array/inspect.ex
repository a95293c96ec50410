defimpl Inspect, for: OpenCL.Array do
  # An array of more elements than `:limit` shows its corners, as in NumPy.
  import Inspect.Algebra

  # Inspecting must not hang behind a long kernel.
  @timeout 1000

  @spec inspect(OpenCL.Array.t(), Inspect.Opts.t()) :: Inspect.Algebra.t()
  def inspect(%{ref: {:traced, _, _}} = array, _), do: "#OpenCL.Array<#{kind(array)} traced>"

  def inspect(%{shape: shape, queue: %{device: device}} = array, options) do
    sizes = Tuple.to_list(shape)
    heading = "#OpenCL.Array<#{kind(array)} on #{OpenCL.Summary.where(device)}"
    group(concat([nest(glue(heading, values(array, sizes, options)), 2), ">"]))
  end

  defp kind(%{type: type, shape: shape}),
    do: "#{:opencl_elixir.type_name(type)}#{Enum.map_join(Tuple.to_list(shape), &"[#{&1}]")}"

  defp values(_, _, %{limit: 0}), do: "..."

  defp values(array, sizes, options) do
    ends = for count <- shown(sizes, options.limit), do: {count - div(count, 2), div(count, 2)}

    case :opencl_elixir.corners(array, ends, @timeout) do
      {:error, %{reason: :timeout}} -> "(still being computed)"
      {:error, %{reason: reason}} -> "(#{reason})"
      [] -> "[]"
      values -> nested(values, Enum.zip(sizes, ends), options)
    end
  end

  # How many indices of each axis to show, with at most `limit` elements in all.
  defp shown(sizes, limit) do
    if limit == :infinity or Enum.product(sizes) <= limit,
      do: sizes,
      else: widen(Enum.map(sizes, &{1, &1}), limit)
  end

  # Each axis in turn, from the last, gains an index at both ends for as long as one can.
  defp widen(axes, limit) do
    total = axes |> Enum.map(&elem(&1, 0)) |> Enum.product()

    {wider, _} =
      List.foldr(axes, {[], total}, fn {count, size}, {later, total} ->
        more = min(size, 2 * (div(count, 2) + 1))
        grown = div(total, count) * more

        if grown <= limit,
          do: {[{more, size} | later], grown},
          else: {[{count, size} | later], total}
      end)

    if wider == axes, do: Enum.map(axes, &elem(&1, 0)), else: widen(wider, limit)
  end

  defp nested([value], [], options), do: to_doc(value, options)

  defp nested(values, [{size, {first, last}} | inner], options) do
    rows =
      values
      |> Enum.chunk_every(div(length(values), first + last))
      |> Enum.map(&nested(&1, inner, options))

    shown = if first + last < size, do: List.insert_at(rows, first, "..."), else: rows
    breaks = if inner == [], do: :flex, else: :strict
    all = %{options | limit: :infinity}
    container_doc("[", shown, "]", all, fn doc, _ -> doc end, separator: ",", break: breaks)
  end
end
