defmodule OpenCL.Nx.Backend do
  @moduledoc """
  Keeps Nx's tensors on an OpenCL device, and runs each operation there.

      iex> x = Nx.tensor([1, 2, 3], backend: OpenCL.Nx.Backend)
      iex> x |> Nx.multiply(10) |> Nx.to_list()
      [10, 20, 30]

  An operation runs where its largest tensor is, and returns before the device has finished. The
  compiler `OpenCL.Nx` fuses a whole `defn`. See [Nx, Axon and Bumblebee](nx.md).

  ## Options

  Give them as in `Nx.global_default_backend({OpenCL.Nx.Backend, device: "gpu"})`.

    * `:device` - an `OpenCL.Device`, or a filter such as `"gpu"`; by default the default device
    * `:queue` - an `OpenCL.Queue` to use instead of the device's default one
    * `:f64_as_f32` - as for `OpenCL.Nx`
  """

  @behaviour Nx.Backend

  alias OpenCL.Nx.{Compiler, Operation, Symbol, Tensor}

  # Nx's types for these callbacks are not what it calls them with, or expects of them.
  @dialyzer {:nowarn_function, to_batched: 3, inspect: 2}

  @derive {Inspect, only: []}
  defstruct [:data, :place]

  @typedoc "The data of a tensor on this backend."
  @type t :: %__MODULE__{}

  @impl true
  def init(options), do: Keyword.validate!(options, [:device, :queue, :f64_as_f32])

  # Nx calls init/1 for a default backend, but not for one that a single call names.
  defp place(options), do: Tensor.place(init(options))

  @impl true
  def from_binary(out, bits, options), do: transfer(Tensor.on_host(out, bits), out, options)

  @impl true
  def constant(%{shape: {}} = out, number, options),
    do: from_binary(out, Tensor.encode(number, out.type), options)

  def constant(out, number, options),
    do: run({{:constant, Tensor.encode(number, out.type)}, []}, out, place(options))

  @impl true
  def eye(out, options), do: run(Operation.rename(:eye, []), out, place(options))

  @impl true
  def iota(out, axis, options),
    do: run(Operation.rename(:iota, [axis]), out, place(options))

  @impl true
  def to_binary(tensor, limit),
    do: Tensor.call(fn -> :opencl_tensor.to_binary(Tensor.unwrap(tensor), limit) end)

  @impl true
  def backend_deallocate(tensor), do: :opencl_tensor.release(Tensor.unwrap(tensor))

  @impl true
  def backend_copy(tensor, __MODULE__, options) do
    copy = Tensor.call(fn -> :opencl_tensor.copy(Tensor.unwrap(tensor), place(options)) end)
    Tensor.wrap(copy, tensor)
  end

  def backend_copy(tensor, Nx.Tensor, options),
    do: backend_copy(tensor, Nx.BinaryBackend, options)

  def backend_copy(tensor, backend, options),
    do: backend.from_binary(tensor, Tensor.bits(tensor), options)

  @impl true
  def backend_transfer(tensor, __MODULE__, options),
    do: transfer(Tensor.unwrap(tensor), tensor, options)

  def backend_transfer(tensor, backend, options) do
    copy = backend_copy(tensor, backend, options)
    backend_deallocate(tensor)
    copy
  end

  defp transfer(source, out, options) do
    moved = Tensor.call(fn -> :opencl_tensor.transfer(source, place(options)) end)
    Tensor.wrap(moved, out)
  end

  @impl true
  def to_batched(%{shape: shape} = out, tensor, options) do
    {size, total} = {elem(shape, 0), elem(tensor.shape, 0)}
    count = div(if(options[:leftover] == :repeat, do: total + size - 1, else: total), size)
    [_ | sizes] = Tuple.to_list(shape)
    # Nx.slice_along_axis would give a whole tensor back as itself, with no handle of its own.
    rows = &Nx.slice(tensor, [&1 | Enum.map(sizes, fn _ -> 0 end)], [&2 | sizes])

    batch = fn
      first when first + size <= total -> rows.(first, size)
      first -> Nx.concatenate([rows.(first, total - first), rows.(0, first + size - total)])
    end

    Stream.map(0..(count - 1)//1, &%{out | data: batch.(&1 * size).data})
  end

  @impl true
  def inspect(%{data: %{place: %{queue: %{device: device}}}} = tensor, %{limit: limit} = options) do
    bits = to_binary(tensor, if(limit == :infinity, do: limit, else: limit + 1))
    elements = Nx.Backend.inspect(tensor, bits, options)

    if Application.get_env(:cl_nx, :add_backend_on_inspect, true) do
      header = "OpenCL.Nx.Backend<#{device.filter || device.name}>"
      Inspect.Algebra.concat([header, Inspect.Algebra.line(), elements])
    else
      elements
    end
  end

  @impl true
  @spec from_pointer(term(), term(), term(), term(), term()) :: no_return()
  def from_pointer(_, _, _, _, _),
    do: raise(ArgumentError, "an OpenCL buffer has no address; use OpenCL.Nx.from_array/1")

  @impl true
  @spec to_pointer(term(), term()) :: no_return()
  def to_pointer(_, _),
    do: raise(ArgumentError, "an OpenCL buffer has no address; use OpenCL.Nx.to_array/1")

  # Nx's own blocks, such as those of Nx.LinAlg, are compiled whole. A user's may do anything.
  @impl true
  def block(%name{} = block, _output, arguments, fun) do
    if match?(["Nx", "Block" | _], Module.split(name)) and
         not Enum.any?(arguments, &Symbol.symbol?/1) do
      {tensors, options} = Enum.split_while(arguments, &(not is_list(&1)))

      Compiler.call(
        {block, options, fun},
        tensors,
        &Nx.Defn.Expr.block(block, nil, &1 ++ options, fun)
      )
    else
      apply(fun, [block | arguments])
    end
  end

  @impl true
  def reduce(out, tensor, start, options, fun),
    do: fold(:reduce, out, [tensor, start], [options], fun)

  @impl true
  def window_reduce(out, tensor, start, window, options, fun),
    do: fold(:window_reduce, out, [tensor, start], [window, options], fun)

  # The function may have captured anything, so it is traced in every call.
  defp fold(name, out, tensors, options, fun) do
    expression = &apply(Nx.Defn.Expr, name, [out, &1, &2 | options] ++ [Symbol.tracing(fun)])
    place = Map.to_list(Tensor.place_of(tensors))

    Nx.Defn.jit_apply(
      expression,
      tensors,
      [compiler: OpenCL.Nx, cache: false, on_conflict: :force] ++ place
    )
  end

  for {name, arity} <- Nx.Backend.behaviour_info(:callbacks),
      not Module.defines?(__MODULE__, {name, arity}) do
    arguments = Macro.generate_arguments(arity - 1, __MODULE__)

    @impl true
    def unquote(name)(out, unquote_splicing(arguments)) do
      {_, operands} = operation = Operation.rename(unquote(name), unquote(arguments))

      if Enum.any?(operands, &Symbol.symbol?/1),
        do: Symbol.apply(unquote(name), [out | unquote(arguments)]),
        else: run(operation, out, Tensor.place_of(operands) || Tensor.place([]))
    end
  end

  defp run({operation, operands}, out, place) do
    inputs = Enum.map(operands, &Tensor.unwrap/1)

    Tensor.wrap(
      Tensor.call(fn -> :opencl_tensor.apply(operation, inputs, Tensor.output(out), place) end),
      out
    )
  end
end
