defmodule OpenCL.Nx.Tensor do
  @moduledoc false
  # Nx's tensors to and from those of :opencl_tensor, and where options place them.

  alias OpenCL.Nx.Backend

  @type place :: :opencl_tensor.place()

  @doc "One of another backend is read to the host."
  @spec unwrap(Nx.Tensor.t()) :: :opencl_tensor.t()
  def unwrap(%Nx.Tensor{data: %Backend{data: %Nx.Defn.Expr{}}}) do
    raise ArgumentError,
          "the function of Nx.reduce or Nx.window_reduce runs on the device, so it cannot read " <>
            "its arguments. Use Nx.select/3, or for if and while a defn with compiler: OpenCL.Nx"
  end

  def unwrap(%Nx.Tensor{data: %Backend{data: data, place: place}} = tensor),
    do: %{type: tensor.type, shape: shape(tensor), data: data, place: place}

  def unwrap(%Nx.Tensor{data: %Nx.Defn.Expr{}} = tensor) do
    raise ArgumentError,
          "cannot pass a tensor expression as argument to defn, got: #{inspect(tensor)}"
  end

  def unwrap(%Nx.Tensor{} = tensor), do: on_host(tensor, bits(tensor))

  @spec on_host(Nx.Tensor.t(), bitstring()) :: :opencl_tensor.t()
  def on_host(template, bits),
    do: %{type: template.type, shape: shape(template), data: bits, place: nil}

  # By struct/2, since Nx.Tensor.t/0 has no room for a backend's fields and Dialyzer would object.
  @spec wrap(:opencl_tensor.t(), Nx.Tensor.t()) :: Nx.Tensor.t()
  def wrap(%{data: data, place: place}, template),
    do: struct(template, data: %Backend{data: data, place: place})

  @doc "The container of templates, with these tensors in their places."
  @spec fill(Nx.Container.t(), [:opencl_tensor.t()]) :: Nx.Container.t()
  def fill(templates, tensors) do
    {filled, []} =
      Nx.Defn.Composite.traverse(templates, tensors, fn template, [tensor | rest] ->
        {wrap(tensor, template), rest}
      end)

    filled
  end

  @doc "A container without its data, which may be an expression."
  @spec templates(Nx.Container.t()) :: Nx.Container.t()
  def templates(container),
    do: Nx.Defn.Composite.traverse(container, &%{&1 | data: %Nx.TemplateBackend{}})

  @spec output(Nx.Tensor.t()) :: :opencl_tensor.output()
  def output(tensor), do: {tensor.type, shape(tensor)}

  # Vectorised axes are ordinary first axes to a backend.
  defp shape(%{vectorized_axes: [], shape: shape}), do: shape
  defp shape(tensor), do: Nx.devectorize(tensor).shape

  @spec bits(Nx.Tensor.t()) :: bitstring()
  def bits(%Nx.Tensor{data: %backend{}} = tensor),
    do: backend.to_binary(Nx.devectorize(tensor), Tuple.product(shape(tensor)))

  @doc "The bits of one element, as Nx encodes it."
  @spec encode(term(), Nx.Type.t()) :: bitstring()
  def encode(number, type),
    do:
      Nx.BinaryBackend.constant(%Nx.Tensor{type: type, shape: {}, names: []}, number, []).data.state

  @doc "What the options leave open is taken from `fallback`, and then from the configuration."
  @spec place(keyword(), place() | nil) :: place()
  def place(options, fallback \\ nil) do
    where = options[:queue] || options[:device] || fallback[:queue]

    as_single =
      with nil <- options[:f64_as_f32],
           nil <- fallback[:f64_as_f32],
           do: Application.get_env(:cl_nx, :f64_as_f32, false)

    call(fn -> :opencl_tensor.place(where, as_single) end)
  end

  @doc "The place of the first of our tensors, or else that of the default backend if it is ours."
  @spec place_of([Nx.Tensor.t()]) :: place() | nil
  def place_of(tensors) do
    ours = for %{data: %Backend{} = data} <- tensors, do: data

    case {Enum.find(ours, &is_map(&1.data)) || List.first(ours), Nx.default_backend()} do
      {%Backend{place: place}, _} -> place
      {nil, {Backend, options}} -> place(options)
      {nil, _} -> nil
    end
  end

  @doc "Calls the main application. What Nx's own backend refuses is an `ArgumentError` here too."
  @spec call((() -> value)) :: value when value: term()
  def call(fun) do
    fun.()
  catch
    :error, {:opencl, %{reason: reason} = error}
    when reason in [:index_out_of_range, :singular] ->
      reraise ArgumentError, OpenCL.Error.exception(error).message, __STACKTRACE__

    :error, {:opencl, error} ->
      reraise OpenCL.Error, error, __STACKTRACE__
  end
end
