defmodule OpenCL.Kernels do
  @moduledoc """
  Turns a subset of Elixir into kernels, with no type declarations.

      iex> import OpenCL.Kernels
      iex> {x, y} = {Array.from_list([1, 2], :s32), Array.from_list([10, 20], :s32)}
      iex> OpenCL.parallel_for(2, kernel(fn i -> y[i] = 2 * x[i] + y[i] end), [])
      iex> Array.to_list(y)
      [12, 24]

  Write one in place with `kernel/1`, or name it in a module with `defkernel/2`. Run it with
  `OpenCL.parallel_for/4` or `OpenCL.parallel_reduce/4`, or give it to an array function that takes
  code, such as `OpenCL.Array.map/3`.

  A kernel is compiled for its arguments' types when it first meets them. What the language lacks is
  a compile error; a type error raises `OpenCL.Error` with the reason `:type_error`.

  [Kernels in Elixir](kernels.md#the-language) has the language, with its loops, atomics,
  work-groups and random numbers, and
  [where it differs from Elixir](kernels.md#differences-from-elixir).
  """

  alias OpenCL.Kernels.{Call, Definitions, Listing}

  @derive {Inspect, only: [:name]}
  defstruct [:name, :id, :code, helpers: [], captured: []]

  @typedoc "A kernel from `defkernel/2` or `kernel/1`, with the `:name` that errors call it by."
  @type t :: %__MODULE__{name: String.t()}

  @doc """
  Prepares a module to define kernels, and imports `defkernel/2`, `defhelper/2` and `kernel/1`.

  It also does what `use OpenCL.Worker` does.

  ## Examples

      iex> defmodule Activations do
      ...>   use OpenCL.Kernels
      ...>   defkernel relu(x), do: max(x, 0)
      ...> end
      iex> [-1, 2] |> Array.from_list(:s32) |> Array.map(Activations.relu()) |> Array.to_list()
      [0, 2]
  """
  defmacro __using__(_options) do
    quote do
      import OpenCL.Kernels, only: [defkernel: 2, defhelper: 2, kernel: 1]
      Definitions.start(__MODULE__)
      @before_compile Definitions
      use OpenCL.Worker
    end
  end

  @doc """
  Defines a kernel, as a function of no arguments that returns it.

  Under `OpenCL.parallel_for/4` and `OpenCL.parallel_reduce/4`, the first parameter is the index: a
  number, `{i, j}` or `{i, j, k}`, as the range is. Under `OpenCL.Array.map/3`, the parameters are
  elements.

  ## Examples

      iex> defmodule Blas do
      ...>   use OpenCL.Kernels
      ...>
      ...>   defkernel axpy(i, a, x, y) do
      ...>     y[i] = a * x[i] + y[i]
      ...>   end
      ...> end
      iex> {x, y} = {Array.from_list([1, 2], :s32), Array.from_list([10, 20], :s32)}
      iex> OpenCL.parallel_for(2, Blas.axpy(), [2, x, y])
      iex> Array.to_list(y)
      [12, 24]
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

  @doc """
  Defines a function for kernels to call, from this module or any other.

  It can have clauses and guards, and cannot recurse.

  ## Examples

      iex> defmodule Collatz do
      ...>   use OpenCL.Kernels
      ...>
      ...>   defhelper next(n) when rem(n, 2) == 0, do: div(n, 2)
      ...>   defhelper next(n), do: 3 * n + 1
      ...>
      ...>   defkernel two_steps(n), do: next(next(n))
      ...> end
      iex> [3, 8] |> Array.from_list(:s32) |> Array.map(Collatz.two_steps()) |> Array.to_list()
      [5, 2]
  """
  defmacro defhelper(head, blocks), do: define(:helper, head, blocks)

  # It is parsed while the module's body runs, when attributes have their values.
  defp define(kind, head, blocks) do
    [head, blocks] = Enum.map([head, blocks], &Macro.escape(&1, unquote: true))
    quote do: Definitions.define(__ENV__, unquote(kind), unquote(head), unquote(blocks))
  end

  @doc """
  Makes a kernel of a `fn` or a `&`, for wherever C is taken.

  What it captures becomes arguments, so other numbers or arrays compile nothing.

  ## Examples

      iex> import OpenCL.Kernels
      iex> {x, limit} = {Array.iota(5, :s32), 2}
      iex> x |> Array.map(kernel(&min(&1, limit))) |> Array.to_list()
      [0, 1, 2, 2, 2]
  """
  defmacro kernel(function), do: Definitions.anonymous(__CALLER__, function)

  @doc false
  @spec __capture__(t(), [term()]) :: t()
  def __capture__(kernel, values), do: %{kernel | captured: values}

  @doc """
  Returns the OpenCL C function that a kernel becomes for these arguments.

  The arguments are those that a launch would get, without the index.

  ## Options

    * `:as` - how it would be run: `:parallel_for`, the default, `:parallel_reduce` or `:map`
    * `:dimensions` - of the range; by default as many as the index's pattern has
    * `:checked` - whether every index is tested; by default the setting `checked`

  ## Examples

      iex> import OpenCL.Kernels
      iex> c = to_c(kernel(fn i, x -> x[i] = 2 * x[i] end), [Array.zeros(4, :f32)])
      iex> c =~ "global float *"
      true
  """
  @spec to_c(t(), [term()], keyword()) :: String.t()
  def to_c(kernel, arguments, options \\ []),
    do: describe(kernel, arguments, options, &Listing.source/4)

  @doc """
  Tells which arrays a kernel reads and which it writes, for these arguments.

  Each array that it is given or captures and then uses comes with `:read`, `:write` or
  `:read_write`. It takes the options of `to_c/3`.

  ## Examples

      iex> import OpenCL.Kernels
      iex> {x, y} = {Array.zeros(4, :f32), Array.zeros(4, :f32)}
      iex> accesses(kernel(fn i, from, to -> to[i] = from[i] end), [x, y]) == [{x, :read}, {y, :write}]
      true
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
