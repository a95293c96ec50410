defmodule OpenCL.Nx do
  @moduledoc """
  Compiles Nx's numerical definitions for an OpenCL device, and fuses them into few kernels.

      iex> f = Nx.Defn.jit(&Nx.sum(Nx.multiply(&1, &1)), compiler: OpenCL.Nx)
      iex> Nx.to_number(f.(Nx.tensor([1, 2, 3])))
      14

  To use it everywhere, with `OpenCL.Nx.Backend` for the operations outside `defn`:

      config :nx, default_backend: OpenCL.Nx.Backend, default_defn_options: [compiler: OpenCL.Nx]

  This module also converts between tensors and arrays, and runs Elixir kernels on tensors. See
  [Nx, Axon and Bumblebee](nx.md).

  ## Options

    * `:device` - an `OpenCL.Device`, or a filter such as `"gpu"`; by default that of the arguments,
      or else of the default backend, or else the default device
    * `:queue` - an `OpenCL.Queue` to use instead of the device's default one
    * `:f64_as_f32` - whether to hold and compute f64 as f32, and c128 as c64; by default the
      setting of that name in `config :cl_nx`, which is `false`
    * `:devices` - the devices or filters of an `Nx.Serving`'s partitions; by default those of the
      default device's platform and type
    * `:hooks` - as in `Nx.Defn.Kernel.hook/3`
    * `:cache` - `false` traces the function anew in each call

  Options that are meant for other compilers are ignored.
  """

  @behaviour Nx.Defn.Compiler

  import Nx.Defn

  alias OpenCL.{Array, Platform}
  alias OpenCL.Nx.{Backend, Compiler, Kernels, Tensor}

  @doc """
  Views an `OpenCL.Array` as a tensor, with no copy.

  They share their memory, so writing the array changes the tensor. Either can be released while the
  other goes on.

  ## Examples

      iex> [1, 2] |> OpenCL.Array.from_list(:s32) |> OpenCL.Nx.from_array() |> Nx.to_list()
      [1, 2]
  """
  @spec from_array(Array.t()) :: Nx.Tensor.t()
  def from_array(array) do
    as_single = Application.get_env(:cl_nx, :f64_as_f32, false)

    %{type: type, shape: shape} =
      tensor = Tensor.call(fn -> :opencl_tensor.from_array(array, as_single) end)

    Tensor.wrap(tensor, Nx.template(shape, type))
  end

  @doc """
  Views a tensor as an `OpenCL.Array`, which shares its memory.

  A tensor of another backend is copied to the device.

  ## Examples

      iex> Nx.iota({3}, backend: OpenCL.Nx.Backend) |> OpenCL.Nx.to_array() |> OpenCL.Array.sum()
      3
  """
  @spec to_array(Nx.Tensor.t()) :: Array.t()
  def to_array(%Nx.Tensor{} = tensor) do
    source = %{Tensor.unwrap(tensor) | place: Tensor.place([], Tensor.place_of([tensor]))}
    Tensor.call(fn -> :opencl_tensor.to_array(source) end)
  end

  def to_array(other) do
    raise ArgumentError,
          "expected a tensor, as Nx.tensor/2 or from_array/1 gives, got: #{inspect(other)}"
  end

  @doc """
  Computes an Elixir kernel for each element of a tensor, or of a list of tensors and numbers.

  It is `OpenCL.Array.map/3` for tensors, inside `defn` or outside it. The kernel is fused with the
  operations around it. Give it a gradient with `Nx.Defn.Kernel.custom_grad/3`.

  ## Options

    * `:type` - of the result; by default it follows from what the kernel computes
    * `:checked` - tests every index of the kernel, and waits for it

  ## Examples

      iex> import OpenCL.Kernels
      iex> [Nx.iota({4}), 2] |> OpenCL.Nx.map(kernel(&min(&1, &2))) |> Nx.to_list()
      [0, 1, 2, 2]
  """
  @spec map(Nx.Tensor.t() | [Nx.Tensor.t() | number()], OpenCL.Kernels.t(), keyword()) ::
          Nx.Tensor.t()
  deftransform map(inputs, kernel, options \\ []), do: Kernels.map(inputs, kernel, options)

  @doc """
  Runs an Elixir kernel for every index of a range, on a tuple of tensors and numbers.

  It is `OpenCL.parallel_for/4` for tensors, inside `defn` or outside it. Tensors never change, so
  it gives the tuple as the kernel leaves it. A tensor with no axes is a number to the kernel.

  ## Options

    * `:group_size`, `:groups` - the work-items in a group and the number of groups; by default they
      suit the device
    * `:checked` - tests every index of the kernel, and waits for it

  ## Examples

      iex> import OpenCL.Kernels
      iex> scale = kernel(fn i, k, x -> x[i] = k * x[i] end)
      iex> {_, x} = OpenCL.Nx.parallel_for(3, scale, {10, Nx.iota({3})})
      iex> Nx.to_list(x)
      [0, 10, 20]
  """
  @spec parallel_for(Array.shape(), OpenCL.Kernels.t(), tuple(), keyword()) :: tuple()
  deftransform parallel_for(range, kernel, arguments, options \\ []),
    do: Kernels.parallel_for(range, kernel, arguments, options)

  @impl true
  def __jit__(key, parameters, trace, calls, options) do
    for arguments <- calls do
      tensors = Enum.map(arguments, & &1.())
      place = Tensor.place(options, Tensor.place_of(tensors))
      Compiler.compile(key, parameters, trace, options, place).(tensors)
    end
  end

  @impl true
  def __compile__(key, parameters, trace, options) do
    run =
      Compiler.compile(
        key,
        parameters,
        trace,
        options,
        Tensor.place(options, Tensor.place_of([]))
      )

    fn calls -> for arguments <- calls, do: run.(Enum.map(arguments, & &1.())) end
  end

  @impl true
  def __to_backend__(options),
    do: {Backend, Map.to_list(Tensor.place(options, Tensor.place_of([])))}

  @impl true
  def __partitions_options__(options) do
    cond do
      devices = options[:devices] ->
        for device <- devices, do: on(options, device)

      options[:device] || options[:queue] ->
        [options]

      true ->
        for device <- alike(Tensor.place(options, Tensor.place_of([])).queue.device),
            do: on(options, device)
    end
  end

  defp on(options, device),
    do: [device: device] ++ Keyword.drop(options, [:device, :devices, :queue])

  # Another platform's device may be the same hardware.
  defp alike(device) do
    platforms = Enum.map(Platform.list(), &Platform.devices/1)
    Enum.filter(Enum.find(platforms, [device], &(device in &1)), &(&1.type == device.type))
  end
end
