defmodule OpenCL.Nx.Kernels do
  @moduledoc false
  # Elixir kernels on tensors. A call is an Nx.runtime_call/4 that our compiler recognises and traces.
  # Any other compiler makes the call, so the kernel runs there too.

  alias OpenCL.Array
  alias OpenCL.Nx.{Compiler, Tensor}

  @spec map(term(), term(), keyword()) :: Nx.Tensor.t()
  def map(inputs, kernel, options) do
    options = Keyword.validate!(options, [:type, :checked])
    {tensors, slots} = split(if(is_list(inputs), do: inputs, else: [inputs]))

    [%{vectorized_axes: vectorized} | _] =
      tensors = Nx.broadcast_vectors(tensors, align_ranks: true)

    tensors = align(tensors, length(vectorized))
    fun = &[Array.map(join(slots, &1), kernel, options)]

    [{type, shape}] =
      Tensor.call(fn -> :opencl_tensor.outputs(fun, Enum.map(tensors, &Tensor.output/1)) end)

    {result} = call(fun, tensors, [Nx.template(shape, type)])
    Nx.vectorize(result, vectorized)
  end

  # Vectorised axes come first, so the others are given the same rank in order to broadcast.
  defp align(tensors, 0), do: tensors

  defp align(tensors, _) do
    rank = tensors |> Enum.map(&Nx.rank/1) |> Enum.max()

    for tensor <- tensors do
      sizes = List.duplicate(1, rank - Nx.rank(tensor)) ++ Tuple.to_list(tensor.shape)
      tensor |> Nx.reshape(List.to_tuple(sizes)) |> Nx.devectorize(keep_names: false)
    end
  end

  @spec parallel_for(term(), term(), term(), keyword()) :: tuple()
  def parallel_for(range, kernel, arguments, options) when is_tuple(arguments) do
    options = Keyword.validate!(options, [:group_size, :groups, :checked])
    {tensors, slots} = split(Tuple.to_list(arguments))

    if Enum.any?(tensors, &(&1.vectorized_axes != [])),
      do: raise(ArgumentError, "parallel_for takes no vectorized tensors; see Nx.devectorize/1")

    fun = fn arrays ->
      results = OpenCL.Kernels.Launch.traced_for(range, kernel, join(slots, arrays), options)
      for {:tensor, result} <- Enum.zip(slots, results), do: result
    end

    results = call(fun, tensors, Enum.map(tensors, &Nx.to_template/1))
    List.to_tuple(join(slots, Tuple.to_list(results)))
  end

  def parallel_for(_, _, other, _),
    do: raise(ArgumentError, "the kernel's arguments must be a tuple, got: #{inspect(other)}")

  defp split(arguments) do
    case Enum.filter(arguments, &is_struct(&1, Nx.Tensor)) do
      [] ->
        raise ArgumentError,
              "a kernel needs a tensor among its arguments, got: #{inspect(arguments)}"

      tensors ->
        {tensors,
         Enum.map(arguments, &if(is_struct(&1, Nx.Tensor), do: :tensor, else: {:fixed, &1}))}
    end
  end

  defp join([:tensor | slots], [value | values]), do: [value | join(slots, values)]
  defp join([{:fixed, term} | slots], values), do: [term | join(slots, values)]
  defp join([], []), do: []

  defp call(fun, tensors, outputs) do
    outputs = List.to_tuple(outputs)

    Nx.runtime_call(
      outputs,
      List.to_tuple(tensors),
      [arrays: fun, outputs: outputs],
      &__MODULE__.run/2
    )
  end

  @doc "The function on arrays, if a runtime call is one of ours."
  @spec on_arrays(function(), keyword()) :: function() | nil
  def on_arrays(fun, options), do: if(fun == (&__MODULE__.run/2), do: options[:arrays])

  @spec run(tuple(), keyword()) :: tuple()
  def run(tensors, options) do
    Compiler.call(options, Tuple.to_list(tensors), fn parameters ->
      call(options[:arrays], parameters, Tuple.to_list(options[:outputs]))
    end)
  end
end
