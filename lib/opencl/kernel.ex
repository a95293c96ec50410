defmodule OpenCL.Kernel do
  @moduledoc """
  What a kernel takes and needs. Get one from `OpenCL.Program.kernel/2`, and run it with
  `OpenCL.launch/4`; neither needs this module to be aliased.
  """

  import OpenCL.Result

  alias OpenCL.Device

  defstruct [:ref, :name]

  @type t :: %__MODULE__{ref: term(), name: String.t()}

  @doc "Each parameter's `:name`, `:type_name` and qualifiers."
  @spec parameters(t()) :: OpenCL.result([%{atom() => term()}])
  def parameters(kernel), do: result(:opencl_kernel.parameters(kernel))
  defbang parameters(kernel)

  @doc "The kernel's limits on a device: `:work_group_size`, `:local_mem_size` and the like."
  @spec work_group_info(t(), Device.t()) :: OpenCL.result(%{atom() => term()})
  def work_group_info(kernel, device), do: result(:opencl_kernel.work_group_info(kernel, device))
  defbang work_group_info(kernel, device)

  @doc """
  `:max_num_sub_groups` or `:compile_num_sub_groups`; `:max_sub_group_size_for_ndrange` or
  `:sub_group_count_for_ndrange`, given a group size; or `:local_size_for_sub_group_count`, given
  a count.
  """
  @spec sub_group_info(t(), Device.t(), atom(), OpenCL.sizes()) :: OpenCL.result(term())
  def sub_group_info(kernel, device, key, input \\ []),
    do: result(:opencl_kernel.sub_group_info(kernel, device, key, input))

  defbang sub_group_info(kernel, device, key, input \\ [])
end
