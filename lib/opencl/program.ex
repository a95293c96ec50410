defmodule OpenCL.Program do
  @moduledoc """
  Builds OpenCL C, SPIR-V or binaries into the kernels that `OpenCL.launch/4` runs.

      iex> device = Device.default!()
      iex> source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }"
      iex> scale = device |> Program.build!(source) |> Program.kernel!(:scale)
      iex> x = Array.from_list([1, 2], :s32)
      iex> OpenCL.launch!(device, scale, [x, 10], global_size: 2)
      iex> Array.to_list(x)
      [10, 20]

  Compilers run on threads of our own while the caller waits in `receive`. A failed build gives an
  `OpenCL.Error` with the compiler's `:log`. [Programs](programs.md) covers includes and the cache.
  """

  import OpenCL.Result

  alias OpenCL.Context

  defstruct [:ref]

  @typedoc "A program, or a compiled unit or a library for `link/3`."
  @type t :: %__MODULE__{ref: term()}

  @doc """
  Builds OpenCL C for the devices of a context.

  ## Options

    * `:options` - the compiler's command line, such as `"-D N=4 -cl-mad-enable"`
    * `:cache` - `false` leaves out the [program cache](programs.md#the-cache); by default `true`

  ## Examples

      iex> device = Device.default!()
      iex> source = "kernel void set(global int *x) { *x = N; }"
      iex> {:ok, program} = Program.build(device, source, options: "-D N=4")
      iex> x = Array.zeros(1, :s32)
      iex> OpenCL.launch!(device, Program.kernel!(program, :set), [x], global_size: 1)
      iex> Array.to_list(x)
      [4]
  """
  @spec build(Context.like(), IO.chardata(), keyword()) :: OpenCL.result(t())
  def build(context, source, options \\ []),
    do: result(:opencl_program.build(context, source, options))

  defbang build(context, source, options \\ [])

  @doc """
  Builds the OpenCL C in a file.

  Its includes are also looked for beside it, and messages name it. It takes the options of
  `build/3`.

  ## Examples

      iex> File.write!("clear.cl", "kernel void clear(global int *x) { *x = 0; }")
      iex> {:ok, program} = Program.build_file(Device.default!(), "clear.cl")
      iex> Map.keys(Program.kernels!(program))
      ["clear"]
  """
  @spec build_file(Context.like(), Path.t(), keyword()) :: OpenCL.result(t())
  def build_file(context, path, options \\ []),
    do: result(:opencl_program.build_file(context, path, options))

  defbang build_file(context, path, options \\ [])

  @doc """
  Builds a program from the binaries of an earlier one, with one for each of the context's devices.

  `OpenCL.info(program, :binaries)` gives them. They are code that the driver trusts, so load only
  your own.

  ## Options

    * `:options` - the compiler's command line

  ## Examples

      iex> device = Device.default!()
      iex> built = Program.build!(device, "kernel void clear(global int *x) { *x = 0; }")
      iex> {:ok, program} = Program.from_binaries(device, OpenCL.info!(built, :binaries))
      iex> Map.keys(Program.kernels!(program))
      ["clear"]
  """
  @spec from_binaries(Context.like(), [binary()], keyword()) :: OpenCL.result(t())
  def from_binaries(context, binaries, options \\ []),
    do: result(:opencl_program.from_binaries(context, binaries, options))

  defbang from_binaries(context, binaries, options \\ [])

  @doc """
  Builds a SPIR-V module, on devices whose `:il_version` has that.

  The module is code that the driver trusts, so load only your own.

  ## Options

    * `:options` - the compiler's command line
    * `:constants` - specialization constants, as a list of `{id, {type, value}}`

  ## Examples

  With a module whose kernel `k` stores its constant 1:

      iex> {device, x} = {Device.default!(), Array.zeros(1, :s32)}
      iex> module = File.read!("store_constant.spv")
      iex> {:ok, program} = Program.from_il(device, module, constants: [{1, {:int, 42}}])
      iex> OpenCL.launch!(device, Program.kernel!(program, :k), [x], global_size: 1)
      iex> Array.to_list(x)
      [42]
  """
  @spec from_il(Context.like(), binary(), keyword()) :: OpenCL.result(t())
  def from_il(context, module, options \\ []),
    do: result(:opencl_program.from_il(context, module, options))

  defbang from_il(context, module, options \\ [])

  @doc """
  Makes a program of kernels that the devices have built in.

  The key `:built_in_kernels` of `OpenCL.info/2` gives a device's names. Another name is the error
  `:unsupported`.

  ## Examples

  On a PoCL that has such kernels:

      {:ok, program} = Program.built_in(device, ["pocl.add.i8"])
      add = Program.kernel!(program, "pocl.add.i8")
  """
  @spec built_in(Context.like(), [String.t()]) :: OpenCL.result(t())
  def built_in(context, names), do: result(:opencl_program.built_in(context, names))
  defbang built_in(context, names)

  @doc """
  Compiles one unit of source, for `link/3`.

  ## Options

    * `:options` - the compiler's command line
    * `:headers` - a map from the names that the source includes to their text

  ## Examples

      iex> device = Device.default!()
      iex> source = ~s[#include "n.h"\\nint scaled(int x) { return N * x; }]
      iex> {:ok, unit} = Program.compile(device, source, headers: %{"n.h" => "#define N 4"})
      iex> Program.build_info!(unit, device).binary_type
      :compiled_object
  """
  @spec compile(Context.like(), IO.chardata(), keyword()) :: OpenCL.result(t())
  def compile(context, source, options \\ []),
    do: result(:opencl_program.compile(context, source, options))

  defbang compile(context, source, options \\ [])

  @doc """
  Links compiled units and libraries into a program.

  ## Options

    * `:options` - the linker's command line; with `"-create-library"` the result is a library

  ## Examples

      iex> device = Device.default!()
      iex> helper = Program.compile!(device, "int four(void) { return 4; }")
      iex> source = "int four(void); kernel void set(global int *x) { *x = four(); }"
      iex> {:ok, program} = Program.link(device, [Program.compile!(device, source), helper])
      iex> Map.keys(Program.kernels!(program))
      ["set"]
  """
  @spec link(Context.like(), [t()], keyword()) :: OpenCL.result(t())
  def link(context, programs, options \\ []),
    do: result(:opencl_program.link(context, programs, options))

  defbang link(context, programs, options \\ [])

  @doc """
  Returns the kernel of that name, for `OpenCL.launch/4`.

  Processes can share it, so get it once and keep it.

  ## Examples

      iex> program = Program.build!(Device.default!(), "kernel void clear(global int *x) { *x = 0; }")
      iex> {:ok, kernel} = Program.kernel(program, :clear)
      iex> kernel.name
      "clear"
  """
  @spec kernel(t(), atom() | String.t()) :: OpenCL.result(OpenCL.Kernel.t())
  def kernel(program, name), do: result(:opencl_program.kernel(program, name))
  defbang kernel(program, name)

  @doc """
  Returns every kernel of the program, in a map by name.

  ## Examples

      iex> program = Program.build!(Device.default!(), "kernel void clear(global int *x) { *x = 0; }")
      iex> {:ok, kernels} = Program.kernels(program)
      iex> Map.keys(kernels)
      ["clear"]
  """
  @spec kernels(t()) :: OpenCL.result(%{String.t() => OpenCL.Kernel.t()})
  def kernels(program), do: result(:opencl_program.kernels(program))
  defbang kernels(program)

  @doc """
  Returns how the build went for a device, with the compiler's warnings.

  The map has the `:status`, the `:options`, the `:log` and the `:binary_type`.

  ## Examples

      iex> device = Device.default!()
      iex> program = Program.build!(device, "kernel void clear(global int *x) { *x = 0; }")
      iex> {:ok, info} = Program.build_info(program, device)
      iex> {info.status, info.binary_type}
      {:success, :executable}
  """
  @spec build_info(t(), OpenCL.Device.t()) :: OpenCL.result(%{atom() => term()})
  def build_info(program, device), do: result(:opencl_program.build_info(program, device))
  defbang build_info(program, device)
end
