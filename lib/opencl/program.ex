defmodule OpenCL.Program do
  @moduledoc """
  Programs. Compilers run on threads of our own while the caller waits in `receive`.

  The option `:options` is the compiler's command line, such as `"-D N=4 -cl-mad-enable"`.
  A failed build gives an error with the compiler's `log`.
  """

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @type t :: %__MODULE__{ref: term()}

  @doc """
  Builds source for the context's devices, through the program cache unless `cache: false`.
  """
  @spec build(Context.like(), IO.chardata(), keyword()) :: OpenCL.result(t())
  def build(context, source, options \\ []),
    do: result(:opencl_program.build(context, source, options))

  defbang build(context, source, options \\ [])

  @doc """
  Like `build/3` for a file. Its includes are also looked for beside it, and messages name it.
  """
  @spec build_file(Context.like(), Path.t(), keyword()) :: OpenCL.result(t())
  def build_file(context, path, options \\ []),
    do: result(:opencl_program.build_file(context, path, options))

  defbang build_file(context, path, options \\ [])

  @doc """
  Builds what `OpenCL.info(program, :binaries)` gave: one for each of the context's devices.
  Binaries are code that the driver trusts, so load only your own.
  """
  @spec from_binaries(Context.like(), [binary()], keyword()) :: OpenCL.result(t())
  def from_binaries(context, binaries, options \\ []),
    do: result(:opencl_program.from_binaries(context, binaries, options))

  defbang from_binaries(context, binaries, options \\ [])

  @doc """
  Builds a SPIR-V module. `:constants` sets specialization constants: `[{id, {:int, 4}}]`.
  """
  @spec from_il(Context.like(), binary(), keyword()) :: OpenCL.result(t())
  def from_il(context, module, options \\ []),
    do: result(:opencl_program.from_il(context, module, options))

  defbang from_il(context, module, options \\ [])

  @doc "A program of kernels named in the devices' `:built_in_kernels`."
  @spec built_in(Context.like(), [String.t()]) :: OpenCL.result(t())
  def built_in(context, names), do: result(:opencl_program.built_in(context, names))
  defbang built_in(context, names)

  @doc "Compiles source for `link/3`. `:headers` maps the names that it includes to their text."
  @spec compile(Context.like(), IO.chardata(), keyword()) :: OpenCL.result(t())
  def compile(context, source, options \\ []),
    do: result(:opencl_program.compile(context, source, options))

  defbang compile(context, source, options \\ [])

  @doc """
  Links compiled programs and libraries. With `"-create-library"` the result is a library.
  """
  @spec link(Context.like(), [t()], keyword()) :: OpenCL.result(t())
  def link(context, programs, options \\ []),
    do: result(:opencl_program.link(context, programs, options))

  defbang link(context, programs, options \\ [])

  @doc "The kernel of that name."
  @spec kernel(t(), atom() | String.t()) :: OpenCL.result(OpenCL.Kernel.t())
  def kernel(program, name), do: result(:opencl_program.kernel(program, name))
  defbang kernel(program, name)

  @doc "Every kernel, by its name."
  @spec kernels(t()) :: OpenCL.result(%{String.t() => OpenCL.Kernel.t()})
  def kernels(program), do: result(:opencl_program.kernels(program))
  defbang kernels(program)

  @doc "The `:status`, `:options`, `:log` and `:binary_type` of the build for a device."
  @spec build_info(t(), OpenCL.Device.t()) :: OpenCL.result(%{atom() => term()})
  def build_info(program, device), do: result(:opencl_program.build_info(program, device))
  defbang build_info(program, device)
end
