defmodule OpenCL.Kernels do
  @moduledoc """
  Kernels written in Elixir. See docs/kernels.md for the language.

      defmodule K do
        use OpenCL.Kernels

        defkernel axpy(i, a, x, y) do
          y[i] = a * x[i] + y[i]
        end
      end

      OpenCL.parallel_for(n, K.axpy(), [2, x, y])

  A kernel is compiled for its arguments' types when it first meets them. What the language lacks
  is a compile error; a type error raises `OpenCL.Error` with the reason `:type_error`.
  """

  alias OpenCL.Kernels.{Call, Definitions, Listing}

  @derive {Inspect, only: [:name]}
  defstruct [:name, :id, :code, helpers: [], captured: []]

  @type t :: %__MODULE__{name: String.t()}

  @doc "Imports `defkernel/2`, `defhelper/2` and `kernel/1`."
  defmacro __using__(_options) do
    quote do
      import OpenCL.Kernels, only: [defkernel: 2, defhelper: 2, kernel: 1]
      Definitions.start(__MODULE__)
      @before_compile Definitions
      use OpenCL.Worker
    end
  end

  @doc """
  Defines a function of no arguments that returns the kernel.

  Under `OpenCL.parallel_for/4` and `OpenCL.parallel_reduce/4`, the first parameter is the index.
  """
  defmacro defkernel(head, blocks) do
    quote bind_quoted: [defined: define(:kernel, head, blocks)] do
      with {name, true} <- defined do
        def unquote(name)(), do: __opencl__({:kernel, unquote(name)})

        # Inside defn, Nx calls another module's function by this name.
        @doc false
        def unquote(:"__defn:#{name}__")(), do: unquote(name)()
      end
    end
  end

  @doc "Defines a function for kernels to call, from this module or any other. It cannot recurse."
  defmacro defhelper(head, blocks), do: define(:helper, head, blocks)

  # It is parsed while the module's body runs, when attributes have their values.
  defp define(kind, head, blocks) do
    [head, blocks] = Enum.map([head, blocks], &Macro.escape(&1, unquote: true))
    quote do: Definitions.define(__ENV__, unquote(kind), unquote(head), unquote(blocks))
  end

  @doc """
  Makes a kernel of an anonymous function, for wherever C is taken. What it captures becomes
  arguments, so other numbers or arrays compile nothing.

      iex> import OpenCL.Kernels
      iex> {x, limit} = {OpenCL.Array.iota(5, :s32), 2}
      iex> x |> OpenCL.Array.map(kernel(&min(&1, limit))) |> OpenCL.Array.to_list()
      [0, 1, 2, 2, 2]
  """
  defmacro kernel(function), do: Definitions.anonymous(__CALLER__, function)

  @doc false
  @spec __capture__(t(), [term()]) :: t()
  def __capture__(kernel, values), do: %{kernel | captured: values}

  @doc """
  The OpenCL C function that the kernel becomes for these arguments.

  Options: `:as`, which is `:parallel_for` (the default), `:parallel_reduce` or `:map`;
  `:dimensions`, by default as many as the index's pattern has; and `:checked`.
  """
  @spec to_c(t(), [term()], keyword()) :: String.t()
  def to_c(kernel, arguments, options \\ []),
    do: describe(kernel, arguments, options, &Listing.source/4)

  @doc """
  Each array that the kernel is given or captures and then uses, with `:read`, `:write` or
  `:read_write`. It takes the options of `to_c/3`.
  """
  @spec accesses(t(), [term()], keyword()) :: [{OpenCL.Array.t(), :read | :write | :read_write}]
  def accesses(kernel, arguments, options \\ []),
    do: describe(kernel, arguments, options, &Listing.accesses/4)

  defp describe(kernel, arguments, options, fun) do
    OpenCL.Result.throwing(fn ->
      unless is_struct(kernel, __MODULE__),
        do: :opencl_elixir.invalid(:kernel, "one of defkernel or kernel/1", kernel)

      given = :opencl_elixir.options(options, %{as: :parallel_for, dimensions: nil, checked: nil})
      role = Listing.role(kernel, given)

      {code, leaves} =
        Call.specialise(kernel, role, arguments, Call.checked?(checked: given.checked))

      fun.(kernel, role, code, leaves)
    end)
  end
end
