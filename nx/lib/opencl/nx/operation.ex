defmodule OpenCL.Nx.Operation do
  @moduledoc false
  # Renames a callback of Nx.Backend and its arguments as an operation of :opencl_tensor and its
  # operands. The backend and the compiler share it.

  @type t :: {:opencl_tensor.operation(), [Nx.Tensor.t()]}

  @unary ~w(exp expm1 log log1p sigmoid cos sin tan cosh sinh tanh acos asin atan acosh asinh atanh
            sqrt rsqrt cbrt erf erfc erf_inv abs bitwise_not ceil conjugate floor negate round sign
            count_leading_zeros population_count real imag is_nan is_infinity as_type bitcast
            reshape)a

  @binary ~w(add subtract multiply pow remainder divide atan2 quotient bitwise_and bitwise_or
             bitwise_xor left_shift right_shift equal not_equal greater less greater_equal
             less_equal logical_and logical_or logical_xor)a

  @same_name @unary ++ @binary ++ [:select, :clip]

  @reductions %{
    all: :all,
    any: :any,
    sum: :sum,
    product: :product,
    reduce_max: :max,
    reduce_min: :min
  }
  @windows %{window_sum: :sum, window_product: :product, window_max: :max, window_min: :min}
  @positions %{argmax: :max, argmin: :min}
  @scatters %{window_scatter_max: :max, window_scatter_min: :min}
  @transforms %{fft: :forward, ifft: :inverse}

  @cumulative %{
    Nx.Block.CumulativeSum => :sum,
    Nx.Block.CumulativeProduct => :product,
    Nx.Block.CumulativeMin => :min,
    Nx.Block.CumulativeMax => :max
  }

  @doc "The arguments are the callback's, without its output."
  @spec rename(atom(), [term()]) :: t()
  def rename(name, operands) when name in @same_name, do: {name, operands}
  def rename(:min, operands), do: {:minimum, operands}
  def rename(:max, operands), do: {:maximum, operands}
  def rename(:eye, []), do: {:eye, []}
  def rename(:iota, [axis]), do: {{:iota, axis || :none}, []}
  def rename(:squeeze, [tensor, _axes]), do: {:reshape, [tensor]}
  def rename(:broadcast, [tensor, _shape, axes]), do: {{:broadcast, axes}, [tensor]}

  def rename(name, [tensor, axes]) when name in [:transpose, :reverse],
    do: {{name, axes}, [tensor]}

  def rename(name, [tensors, axis]) when name in [:concatenate, :stack],
    do: {{name, axis}, tensors}

  def rename(:pad, [tensor, value, padding]), do: {{:pad, padding}, [tensor, value]}

  def rename(:slice, [tensor, starts, lengths, strides]),
    do: {{:slice, lengths, strides}, [tensor | Enum.map(starts, &start/1)]}

  def rename(:put_slice, [tensor, starts, part]),
    do: {:put_slice, [tensor, part | Enum.map(starts, &start/1)]}

  def rename(:gather, [tensor, indices, options]),
    do: {{:gather, options[:axes]}, [tensor, indices]}

  def rename(name, [tensor, indices, updates, options]) when name in [:indexed_add, :indexed_put],
    do: {{name, options[:axes]}, [tensor, indices, updates]}

  def rename(name, [tensor, options]) when is_map_key(@reductions, name),
    do: {{:reduce, @reductions[name], axes(options[:axes], tensor)}, [tensor]}

  def rename(name, [tensor, options]) when is_map_key(@positions, name) do
    axes = axes(options[:axis] && [options[:axis]], tensor)
    {{:position, @positions[name], axes, options[:tie_break]}, [tensor]}
  end

  def rename(name, [tensor, window, options]) when is_map_key(@windows, name),
    do: {{:window, @windows[name], window, window_options(options)}, [tensor]}

  def rename(name, [tensor, source, start, window, options]) when is_map_key(@scatters, name),
    do:
      {{:window_scatter, @scatters[name], window, window_options(options)},
       [tensor, source, start]}

  def rename(name, [tensor, options]) when name in [:sort, :argsort],
    do: {{name, options[:axis], options[:direction]}, [tensor]}

  def rename(:dot, [a, contracted_a, batch_a, b, contracted_b, batch_b]),
    do: {{:dot, {contracted_a, contracted_b}, {batch_a, batch_b}}, [a, b]}

  def rename(:conv, [input, kernel, options]) do
    renamed = %{
      strides: options[:strides],
      padding: options[:padding],
      dilations: options[:kernel_dilation],
      input_dilations: options[:input_dilation],
      groups: options[:feature_group_size],
      batch_groups: options[:batch_group_size],
      input_order: options[:input_permutation],
      kernel_order: options[:kernel_permutation],
      output_order: options[:output_permutation]
    }

    {{:conv, renamed}, [input, kernel]}
  end

  def rename(:triangular_solve, [a, b, options]) do
    renamed = %{
      lower: options[:lower],
      left_side: options[:left_side],
      transform: options[:transform_a]
    }

    {{:triangular_solve, renamed}, [a, b]}
  end

  def rename(name, [tensor, options]) when is_map_key(@transforms, name),
    do: {{:fft, @transforms[name], options[:axis], options[:length], options[:eps]}, [tensor]}

  @doc "An operation for each of a block's results, or nil if Nx's own definition serves."
  @spec block(struct()) :: [:opencl_tensor.operation()] | nil
  def block(%Nx.Block.Take{axis: axis}), do: [{:take, axis}]
  def block(%Nx.Block.TakeAlongAxis{axis: axis}), do: [{:take_along_axis, axis}]
  def block(%Nx.Block.TopK{k: k}), do: [{:top_k, k, :values}, {:top_k, k, :indices}]

  def block(%name{axis: axis, reverse: reverse?}) when is_map_key(@cumulative, name),
    do: [{:cumulative, @cumulative[name], axis, reverse?}]

  def block(_), do: nil

  @doc "What `reduce` or `window_reduce` goes over, its operands and its function."
  @spec fold(atom(), [term()]) :: {term(), [Nx.Tensor.t()], term()}
  def fold(:reduce, [tensor, start, options, fun]),
    do: {{:axes, axes(options[:axes], tensor)}, [tensor, start], fun}

  def fold(:window_reduce, [tensor, start, window, options, fun]),
    do: {{:windows, window, window_options(options)}, [tensor, start], fun}

  defp axes(axes, tensor), do: axes || Nx.axes(Nx.devectorize(tensor))

  defp start(%Nx.Tensor{} = tensor), do: tensor
  defp start(integer), do: Nx.tensor(integer, type: :s64, backend: Nx.BinaryBackend)

  defp window_options(options),
    do: %{
      strides: options[:strides],
      padding: options[:padding],
      dilations: options[:window_dilations] || 1
    }
end
