defimpl Inspect, for: OpenCL.Array do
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

  defp values(array, sizes, options) do
    limit = if options.limit == :infinity, do: OpenCL.Array.size(array), else: options.limit

    case :opencl_elixir.first_values(array, limit, @timeout) do
      {:error, %{reason: :timeout}} -> "(still being computed)"
      {:error, %{reason: reason}} -> "(#{reason})"
      [] -> if 0 in sizes, do: "[]", else: "..."
      first -> nested(first, sizes, options)
    end
  end

  defp nested([value], [], options), do: to_doc(value, options)

  defp nested(values, [length | inner], options) do
    rows =
      values |> Enum.chunk_every(Enum.product(inner)) |> Enum.map(&nested(&1, inner, options))

    shown = if length(rows) < length, do: rows ++ ["..."], else: rows
    breaks = if inner == [], do: :flex, else: :strict
    all = %{options | limit: :infinity}
    container_doc("[", shown, "]", all, fn doc, _ -> doc end, separator: ",", break: breaks)
  end
end
