//! Every info query: its name, its code, the form of its answer, and the version that added it.

use super::{Form::*, Key};
use crate::runtime::names::*;
use crate::sys::*;

macro_rules! keys {
    ($($name:literal $code:ident $form:expr $(, since $major:literal $minor:literal)?;)*) => {
        &[$(Key { name: $name, code: $code, form: $form, since: keys!(@since $($major $minor)?) }),*]
    };
    (@since) => { (1, 0) };
    (@since $major:literal $minor:literal) => { ($major, $minor) };
}

pub const PLATFORM: &[Key] = keys! {
    "profile" CL_PLATFORM_PROFILE Text;
    "version" CL_PLATFORM_VERSION Text;
    "name" CL_PLATFORM_NAME Text;
    "vendor" CL_PLATFORM_VENDOR Text;
    "extensions" CL_PLATFORM_EXTENSIONS Words;
    "host_timer_resolution" CL_PLATFORM_HOST_TIMER_RESOLUTION Number, since 2 1;
    "numeric_version" CL_PLATFORM_NUMERIC_VERSION Version, since 3 0;
    "extensions_with_version" CL_PLATFORM_EXTENSIONS_WITH_VERSION Versions, since 3 0;
};

pub const DEVICE: &[Key] = keys! {
    "type" CL_DEVICE_TYPE Bits(DEVICE_TYPES);
    "name" CL_DEVICE_NAME Text;
    "vendor" CL_DEVICE_VENDOR Text;
    "vendor_id" CL_DEVICE_VENDOR_ID Number;
    "driver_version" CL_DRIVER_VERSION Text;
    "profile" CL_DEVICE_PROFILE Text;
    "version" CL_DEVICE_VERSION Text;
    "opencl_c_version" CL_DEVICE_OPENCL_C_VERSION Text;
    "extensions" CL_DEVICE_EXTENSIONS Words;
    "platform" CL_DEVICE_PLATFORM Platform;
    "available" CL_DEVICE_AVAILABLE Live(&Flag);
    "compiler_available" CL_DEVICE_COMPILER_AVAILABLE Flag;
    "linker_available" CL_DEVICE_LINKER_AVAILABLE Flag;
    "built_in_kernels" CL_DEVICE_BUILT_IN_KERNELS Items;
    "max_compute_units" CL_DEVICE_MAX_COMPUTE_UNITS Number;
    "max_work_item_dimensions" CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS Number;
    "max_work_group_size" CL_DEVICE_MAX_WORK_GROUP_SIZE Number;
    "max_work_item_sizes" CL_DEVICE_MAX_WORK_ITEM_SIZES Sizes;
    "preferred_vector_width_char" CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR Number;
    "preferred_vector_width_short" CL_DEVICE_PREFERRED_VECTOR_WIDTH_SHORT Number;
    "preferred_vector_width_int" CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT Number;
    "preferred_vector_width_long" CL_DEVICE_PREFERRED_VECTOR_WIDTH_LONG Number;
    "preferred_vector_width_float" CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT Number;
    "preferred_vector_width_double" CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE Number;
    "preferred_vector_width_half" CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF Number;
    "native_vector_width_char" CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR Number;
    "native_vector_width_short" CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT Number;
    "native_vector_width_int" CL_DEVICE_NATIVE_VECTOR_WIDTH_INT Number;
    "native_vector_width_long" CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG Number;
    "native_vector_width_float" CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT Number;
    "native_vector_width_double" CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE Number;
    "native_vector_width_half" CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF Number;
    "max_clock_frequency" CL_DEVICE_MAX_CLOCK_FREQUENCY Number;
    "address_bits" CL_DEVICE_ADDRESS_BITS Number;
    "max_mem_alloc_size" CL_DEVICE_MAX_MEM_ALLOC_SIZE Number;
    "max_read_image_args" CL_DEVICE_MAX_READ_IMAGE_ARGS Number;
    "max_write_image_args" CL_DEVICE_MAX_WRITE_IMAGE_ARGS Number;
    "image2d_max_width" CL_DEVICE_IMAGE2D_MAX_WIDTH Number;
    "image2d_max_height" CL_DEVICE_IMAGE2D_MAX_HEIGHT Number;
    "image3d_max_width" CL_DEVICE_IMAGE3D_MAX_WIDTH Number;
    "image3d_max_height" CL_DEVICE_IMAGE3D_MAX_HEIGHT Number;
    "image3d_max_depth" CL_DEVICE_IMAGE3D_MAX_DEPTH Number;
    "image_max_buffer_size" CL_DEVICE_IMAGE_MAX_BUFFER_SIZE Number;
    "image_max_array_size" CL_DEVICE_IMAGE_MAX_ARRAY_SIZE Number;
    "max_samplers" CL_DEVICE_MAX_SAMPLERS Number;
    "max_parameter_size" CL_DEVICE_MAX_PARAMETER_SIZE Number;
    "mem_base_addr_align" CL_DEVICE_MEM_BASE_ADDR_ALIGN Number;
    "min_data_type_align_size" CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE Number;
    "global_mem_cacheline_size" CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE Number;
    "global_mem_cache_size" CL_DEVICE_GLOBAL_MEM_CACHE_SIZE Number;
    "global_mem_size" CL_DEVICE_GLOBAL_MEM_SIZE Number;
    "max_constant_buffer_size" CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE Number;
    "max_constant_args" CL_DEVICE_MAX_CONSTANT_ARGS Number;
    "local_mem_size" CL_DEVICE_LOCAL_MEM_SIZE Number;
    "profiling_timer_resolution" CL_DEVICE_PROFILING_TIMER_RESOLUTION Number;
    "printf_buffer_size" CL_DEVICE_PRINTF_BUFFER_SIZE Number;
    "partition_max_sub_devices" CL_DEVICE_PARTITION_MAX_SUB_DEVICES Number;
    "image_pitch_alignment" CL_DEVICE_IMAGE_PITCH_ALIGNMENT Number;
    "image_base_address_alignment" CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT Number;
    "image_support" CL_DEVICE_IMAGE_SUPPORT Flag;
    "error_correction_support" CL_DEVICE_ERROR_CORRECTION_SUPPORT Flag;
    "host_unified_memory" CL_DEVICE_HOST_UNIFIED_MEMORY Flag;
    "endian_little" CL_DEVICE_ENDIAN_LITTLE Flag;
    "preferred_interop_user_sync" CL_DEVICE_PREFERRED_INTEROP_USER_SYNC Flag;
    "single_fp_config" CL_DEVICE_SINGLE_FP_CONFIG Bits(FLOAT_CAPABILITIES);
    "double_fp_config" CL_DEVICE_DOUBLE_FP_CONFIG Bits(FLOAT_CAPABILITIES);
    "half_fp_config" CL_DEVICE_HALF_FP_CONFIG Bits(FLOAT_CAPABILITIES);
    "global_mem_cache_type" CL_DEVICE_GLOBAL_MEM_CACHE_TYPE Choice(CACHE_TYPES);
    "local_mem_type" CL_DEVICE_LOCAL_MEM_TYPE Choice(LOCAL_MEMORY_TYPES);
    "execution_capabilities" CL_DEVICE_EXECUTION_CAPABILITIES Bits(EXECUTION_CAPABILITIES);
    "queue_properties" CL_DEVICE_QUEUE_PROPERTIES Bits(QUEUE_PROPERTIES);
    "queue_on_host_properties" CL_DEVICE_QUEUE_ON_HOST_PROPERTIES Bits(QUEUE_PROPERTIES);
    "parent_device" CL_DEVICE_PARENT_DEVICE Parent;
    "partition_properties" CL_DEVICE_PARTITION_PROPERTIES Partitions;
    "partition_affinity_domain" CL_DEVICE_PARTITION_AFFINITY_DOMAIN Bits(AFFINITY_DOMAINS);
    "partition_type" CL_DEVICE_PARTITION_TYPE PartitionType;
    "reference_count" CL_DEVICE_REFERENCE_COUNT Live(&Number);
    "max_read_write_image_args" CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS Number, since 2 0;
    "max_global_variable_size" CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE Number, since 2 0;
    "global_variable_preferred_total_size" CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE Number, since 2 0;
    "queue_on_device_preferred_size" CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE Number, since 2 0;
    "queue_on_device_max_size" CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE Number, since 2 0;
    "max_on_device_queues" CL_DEVICE_MAX_ON_DEVICE_QUEUES Number, since 2 0;
    "max_on_device_events" CL_DEVICE_MAX_ON_DEVICE_EVENTS Number, since 2 0;
    "max_pipe_args" CL_DEVICE_MAX_PIPE_ARGS Number, since 2 0;
    "pipe_max_active_reservations" CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS Number, since 2 0;
    "pipe_max_packet_size" CL_DEVICE_PIPE_MAX_PACKET_SIZE Number, since 2 0;
    "preferred_platform_atomic_alignment" CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT Number, since 2 0;
    "preferred_global_atomic_alignment" CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT Number, since 2 0;
    "preferred_local_atomic_alignment" CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT Number, since 2 0;
    "queue_on_device_properties" CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES Bits(QUEUE_PROPERTIES), since 2 0;
    "svm_capabilities" CL_DEVICE_SVM_CAPABILITIES Bits(SVM_CAPABILITIES), since 2 0;
    "il_version" CL_DEVICE_IL_VERSION Words, since 2 1;
    "max_num_sub_groups" CL_DEVICE_MAX_NUM_SUB_GROUPS Number, since 2 1;
    "sub_group_independent_forward_progress" CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS Flag, since 2 1;
    "numeric_version" CL_DEVICE_NUMERIC_VERSION Version, since 3 0;
    "extensions_with_version" CL_DEVICE_EXTENSIONS_WITH_VERSION Versions, since 3 0;
    "ils_with_version" CL_DEVICE_ILS_WITH_VERSION Versions, since 3 0;
    "built_in_kernels_with_version" CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION Versions, since 3 0;
    "opencl_c_all_versions" CL_DEVICE_OPENCL_C_ALL_VERSIONS Versions, since 3 0;
    "opencl_c_features" CL_DEVICE_OPENCL_C_FEATURES Versions, since 3 0;
    "atomic_memory_capabilities" CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES Bits(ATOMIC_CAPABILITIES), since 3 0;
    "atomic_fence_capabilities" CL_DEVICE_ATOMIC_FENCE_CAPABILITIES Bits(ATOMIC_CAPABILITIES), since 3 0;
    "device_enqueue_capabilities" CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES Bits(ENQUEUE_CAPABILITIES), since 3 0;
    "preferred_work_group_size_multiple" CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE Number, since 3 0;
    "latest_conformance_version_passed" CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED Text, since 3 0;
    "non_uniform_work_group_support" CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT Flag, since 3 0;
    "work_group_collective_functions_support" CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT Flag, since 3 0;
    "generic_address_space_support" CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT Flag, since 3 0;
    "pipe_support" CL_DEVICE_PIPE_SUPPORT Flag, since 3 0;
    "compute_capability_major_nv" CL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV Number;
    "compute_capability_minor_nv" CL_DEVICE_COMPUTE_CAPABILITY_MINOR_NV Number;
    "registers_per_block_nv" CL_DEVICE_REGISTERS_PER_BLOCK_NV Number;
    "warp_size_nv" CL_DEVICE_WARP_SIZE_NV Number;
    "gpu_overlap_nv" CL_DEVICE_GPU_OVERLAP_NV Flag;
    "kernel_exec_timeout_nv" CL_DEVICE_KERNEL_EXEC_TIMEOUT_NV Flag;
    "device_integrated_memory_nv" CL_DEVICE_INTEGRATED_MEMORY_NV Flag;
};

pub const CONTEXT: &[Key] = keys! {
    "reference_count" CL_CONTEXT_REFERENCE_COUNT Number;
    "num_devices" CL_CONTEXT_NUM_DEVICES Number;
    "devices" CL_CONTEXT_DEVICES Devices;
    "properties" CL_CONTEXT_PROPERTIES Sizes;
};

pub const QUEUE: &[Key] = keys! {
    "context" CL_QUEUE_CONTEXT Context;
    "device" CL_QUEUE_DEVICE Device;
    "reference_count" CL_QUEUE_REFERENCE_COUNT Number;
    "properties" CL_QUEUE_PROPERTIES Bits(QUEUE_PROPERTIES);
    "properties_array" CL_QUEUE_PROPERTIES_ARRAY Longs, since 3 0;
    "size" CL_QUEUE_SIZE Absent, since 2 0;
    "device_default" CL_QUEUE_DEVICE_DEFAULT Absent, since 2 1;
};

pub const MEMORY: &[Key] = keys! {
    "type" CL_MEM_TYPE Choice(MEMORY_TYPES);
    "flags" CL_MEM_FLAGS Bits(MEMORY_FLAGS);
    "size" CL_MEM_SIZE Number;
    "host_ptr" CL_MEM_HOST_PTR Number;
    "map_count" CL_MEM_MAP_COUNT Number;
    "reference_count" CL_MEM_REFERENCE_COUNT Number;
    "context" CL_MEM_CONTEXT Context;
    "associated_memobject" CL_MEM_ASSOCIATED_MEMOBJECT Parent;
    "offset" CL_MEM_OFFSET Number;
    "uses_svm_pointer" CL_MEM_USES_SVM_POINTER Flag, since 2 0;
    "properties" CL_MEM_PROPERTIES Longs, since 3 0;
};

pub const IMAGE: &[Key] = keys! {
    "format" CL_IMAGE_FORMAT Format;
    "element_size" CL_IMAGE_ELEMENT_SIZE Number;
    "row_pitch" CL_IMAGE_ROW_PITCH Number;
    "slice_pitch" CL_IMAGE_SLICE_PITCH Number;
    "width" CL_IMAGE_WIDTH Number;
    "height" CL_IMAGE_HEIGHT Number;
    "depth" CL_IMAGE_DEPTH Number;
    "array_size" CL_IMAGE_ARRAY_SIZE Number;
    "buffer" CL_IMAGE_BUFFER Parent;
    "num_mip_levels" CL_IMAGE_NUM_MIP_LEVELS Number;
    "num_samples" CL_IMAGE_NUM_SAMPLES Number;
};

pub const PIPE: &[Key] = keys! {
    "packet_size" CL_PIPE_PACKET_SIZE Number;
    "max_packets" CL_PIPE_MAX_PACKETS Number;
    "properties" CL_PIPE_PROPERTIES Sizes, since 3 0;
};

pub const SAMPLER: &[Key] = keys! {
    "reference_count" CL_SAMPLER_REFERENCE_COUNT Number;
    "context" CL_SAMPLER_CONTEXT Context;
    "normalized_coords" CL_SAMPLER_NORMALIZED_COORDS Flag;
    "addressing_mode" CL_SAMPLER_ADDRESSING_MODE Choice(ADDRESSING_MODES);
    "filter_mode" CL_SAMPLER_FILTER_MODE Choice(FILTER_MODES);
    "properties" CL_SAMPLER_PROPERTIES Longs, since 3 0;
};

pub const PROGRAM: &[Key] = keys! {
    "reference_count" CL_PROGRAM_REFERENCE_COUNT Number;
    "context" CL_PROGRAM_CONTEXT Context;
    "num_devices" CL_PROGRAM_NUM_DEVICES Number;
    "devices" CL_PROGRAM_DEVICES Devices;
    "source" CL_PROGRAM_SOURCE Text;
    "il" CL_PROGRAM_IL Bytes, since 2 1;
    "binary_sizes" CL_PROGRAM_BINARY_SIZES Sizes;
    "binaries" CL_PROGRAM_BINARIES Bytes;
    "num_kernels" CL_PROGRAM_NUM_KERNELS Number;
    "kernel_names" CL_PROGRAM_KERNEL_NAMES Items;
    "scope_global_ctors_present" CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT Flag, since 2 2;
    "scope_global_dtors_present" CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT Flag, since 2 2;
};

pub const BUILD: &[Key] = keys! {
    "status" CL_PROGRAM_BUILD_STATUS Choice(BUILD_STATUSES);
    "options" CL_PROGRAM_BUILD_OPTIONS Text;
    "log" CL_PROGRAM_BUILD_LOG Text;
    "binary_type" CL_PROGRAM_BINARY_TYPE Choice(BINARY_TYPES);
    "global_variable_total_size" CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE Number, since 2 0;
};

pub const KERNEL: &[Key] = keys! {
    "function_name" CL_KERNEL_FUNCTION_NAME Text;
    "num_args" CL_KERNEL_NUM_ARGS Number;
    "reference_count" CL_KERNEL_REFERENCE_COUNT Number;
    "context" CL_KERNEL_CONTEXT Context;
    "program" CL_KERNEL_PROGRAM Program;
    "attributes" CL_KERNEL_ATTRIBUTES Text;
};

pub const WORK_GROUP: &[Key] = keys! {
    "work_group_size" CL_KERNEL_WORK_GROUP_SIZE Number;
    "compile_work_group_size" CL_KERNEL_COMPILE_WORK_GROUP_SIZE Sizes;
    "local_mem_size" CL_KERNEL_LOCAL_MEM_SIZE Number;
    "preferred_work_group_size_multiple" CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE Number;
    "private_mem_size" CL_KERNEL_PRIVATE_MEM_SIZE Number;
    "global_work_size" CL_KERNEL_GLOBAL_WORK_SIZE Sizes;
};

pub const SUB_GROUP: &[Key] = keys! {
    "max_sub_group_size_for_ndrange" CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE Number;
    "sub_group_count_for_ndrange" CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE Number;
    "local_size_for_sub_group_count" CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT Sizes;
    "max_num_sub_groups" CL_KERNEL_MAX_NUM_SUB_GROUPS Number;
    "compile_num_sub_groups" CL_KERNEL_COMPILE_NUM_SUB_GROUPS Number;
};

pub const PARAMETER: &[Key] = keys! {
    "address_qualifier" CL_KERNEL_ARG_ADDRESS_QUALIFIER Choice(ADDRESS_QUALIFIERS);
    "access_qualifier" CL_KERNEL_ARG_ACCESS_QUALIFIER Choice(ACCESS_QUALIFIERS);
    "type_name" CL_KERNEL_ARG_TYPE_NAME Text;
    "type_qualifier" CL_KERNEL_ARG_TYPE_QUALIFIER Bits(TYPE_QUALIFIERS);
    "name" CL_KERNEL_ARG_NAME Text;
};

pub const EVENT: &[Key] = keys! {
    "command_queue" CL_EVENT_COMMAND_QUEUE Queue;
    "context" CL_EVENT_CONTEXT Context;
    "command_type" CL_EVENT_COMMAND_TYPE Choice(COMMAND_TYPES);
    "reference_count" CL_EVENT_REFERENCE_COUNT Number;
    "execution_status" CL_EVENT_COMMAND_EXECUTION_STATUS Status;
};

pub const PROFILE: &[Key] = keys! {
    "queued" CL_PROFILING_COMMAND_QUEUED Number;
    "submit" CL_PROFILING_COMMAND_SUBMIT Number;
    "start" CL_PROFILING_COMMAND_START Number;
    "end" CL_PROFILING_COMMAND_END Number;
    "complete" CL_PROFILING_COMMAND_COMPLETE Number, since 2 0;
};
