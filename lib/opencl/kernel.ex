defmodule OpenCL.Kernel do
  @moduledoc """
  Tells what a kernel of an `OpenCL.Program` takes, and what it needs from a device.

  Get one from `OpenCL.Program.kernel/2`, and run it with `OpenCL.launch/4`. Neither needs this
  module to be aliased, which would hide Elixir's `Kernel`. For kernels written in Elixir, see
  `OpenCL.Kernels`.
  """

  import OpenCL.Result

  alias OpenCL.Device

  defstruct [:ref, :name]

  @typedoc "A kernel of a program, with its `:name`."
  @type t :: %__MODULE__{ref: term(), name: String.t()}

  @doc """
  Describes each of the kernel's parameters, with its `:name`, its `:type_name` and its qualifiers.

  A driver may not know them for a program that came without its source.

  ## Examples

      iex> source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }"
      iex> scale = Device.default!() |> Program.build!(source) |> Program.kernel!(:scale)
      iex> {:ok, parameters} = OpenCL.Kernel.parameters(scale)
      iex> Enum.map(parameters, &{&1.name, &1.type_name, &1.address_qualifier})
      [{"x", "int*", :global}, {"k", "int", :private}]
  """
  @spec parameters(t()) :: OpenCL.result([%{atom() => term()}])
  def parameters(kernel), do: result(:opencl_kernel.parameters(kernel))
  defbang parameters(kernel)

  @doc """
  Returns the kernel's limits on a device, to choose a `:group_size` by.

  Among them are `:work_group_size`, the most work-items in a group, and `:local_mem_size`.

  ## Examples

      iex> device = Device.default!()
      iex> source = "kernel __attribute__((reqd_work_group_size(4, 1, 1))) void k(global int *x) {}"
      iex> kernel = device |> Program.build!(source) |> Program.kernel!(:k)
      iex> {:ok, info} = OpenCL.Kernel.work_group_info(kernel, device)
      iex> info.compile_work_group_size
      [4, 1, 1]
  """
  @spec work_group_info(t(), Device.t()) :: OpenCL.result(%{atom() => term()})
  def work_group_info(kernel, device), do: result(:opencl_kernel.work_group_info(kernel, device))
  defbang work_group_info(kernel, device)

  @doc """
  Returns one fact about how a device divides the kernel's groups into sub-groups.

  | Key | Input |
  |---|---|
  | `:max_num_sub_groups`, `:compile_num_sub_groups` | none |
  | `:max_sub_group_size_for_ndrange`, `:sub_group_count_for_ndrange` | a group size |
  | `:local_size_for_sub_group_count` | a count |

  ## Examples

      iex> device = Device.default!()
      iex> source = "kernel void scale(global int *x, int k) { x[get_global_id(0)] *= k; }"
      iex> scale = device |> Program.build!(source) |> Program.kernel!(:scale)
      iex> OpenCL.Kernel.sub_group_info(scale, device, :sub_group_count_for_ndrange, 1)
      {:ok, 1}
  """
  @spec sub_group_info(t(), Device.t(), atom(), OpenCL.sizes()) :: OpenCL.result(term())
  def sub_group_info(kernel, device, key, input \\ []),
    do: result(:opencl_kernel.sub_group_info(kernel, device, key, input))

  defbang sub_group_info(kernel, device, key, input \\ [])
end
