//! The names of OpenCL's enumerations and bit fields: the constant in lower case, less its prefix.

use crate::sys::*;

#[derive(Clone, Copy)]
pub struct Names(pub &'static [(&'static str, u64)]);

impl Names {
    pub fn code(self, name: &str) -> Option<u64> {
        self.0.iter().find(|row| row.0 == name).map(|row| row.1)
    }

    pub fn name(self, code: u64) -> Option<&'static str> {
        self.0.iter().find(|row| row.1 == code).map(|row| row.0)
    }

    pub fn names_of_bits(self, bits: u64) -> impl Iterator<Item = &'static str> {
        self.0.iter().filter(move |row| row.1 & bits != 0).map(|row| row.0)
    }
}

/// A signed constant is named by its 32 bits, which is how drivers report it.
macro_rules! names {
    ($($name:literal => $code:expr),*) => { Names(&[$(($name, $code as u32 as u64)),*]) };
}

pub const DEVICE_TYPES: Names = names! {
    "default" => CL_DEVICE_TYPE_DEFAULT, "cpu" => CL_DEVICE_TYPE_CPU, "gpu" => CL_DEVICE_TYPE_GPU,
    "accelerator" => CL_DEVICE_TYPE_ACCELERATOR, "custom" => CL_DEVICE_TYPE_CUSTOM
};
pub const FLOAT_CAPABILITIES: Names = names! {
    "denorm" => CL_FP_DENORM, "inf_nan" => CL_FP_INF_NAN,
    "round_to_nearest" => CL_FP_ROUND_TO_NEAREST, "round_to_zero" => CL_FP_ROUND_TO_ZERO,
    "round_to_inf" => CL_FP_ROUND_TO_INF, "fma" => CL_FP_FMA, "soft_float" => CL_FP_SOFT_FLOAT,
    "correctly_rounded_divide_sqrt" => CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT
};
pub const CACHE_TYPES: Names = names! {
    "none" => CL_NONE, "read_only" => CL_READ_ONLY_CACHE, "read_write" => CL_READ_WRITE_CACHE
};
pub const LOCAL_MEMORY_TYPES: Names = names! {
    "none" => CL_NONE, "local" => CL_LOCAL, "global" => CL_GLOBAL
};
pub const EXECUTION_CAPABILITIES: Names = names! {
    "kernel" => CL_EXEC_KERNEL, "native_kernel" => CL_EXEC_NATIVE_KERNEL
};
pub const QUEUE_PROPERTIES: Names = names! {
    "out_of_order_exec_mode_enable" => CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
    "profiling_enable" => CL_QUEUE_PROFILING_ENABLE, "on_device" => CL_QUEUE_ON_DEVICE,
    "on_device_default" => CL_QUEUE_ON_DEVICE_DEFAULT
};
pub const PARTITIONS: Names = names! {
    "equally" => CL_DEVICE_PARTITION_EQUALLY, "by_counts" => CL_DEVICE_PARTITION_BY_COUNTS,
    "by_affinity_domain" => CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN
};
pub const AFFINITY_DOMAINS: Names = names! {
    "numa" => CL_DEVICE_AFFINITY_DOMAIN_NUMA, "l4_cache" => CL_DEVICE_AFFINITY_DOMAIN_L4_CACHE,
    "l3_cache" => CL_DEVICE_AFFINITY_DOMAIN_L3_CACHE,
    "l2_cache" => CL_DEVICE_AFFINITY_DOMAIN_L2_CACHE,
    "l1_cache" => CL_DEVICE_AFFINITY_DOMAIN_L1_CACHE,
    "next_partitionable" => CL_DEVICE_AFFINITY_DOMAIN_NEXT_PARTITIONABLE
};
pub const SVM_CAPABILITIES: Names = names! {
    "coarse_grain_buffer" => CL_DEVICE_SVM_COARSE_GRAIN_BUFFER,
    "fine_grain_buffer" => CL_DEVICE_SVM_FINE_GRAIN_BUFFER,
    "fine_grain_system" => CL_DEVICE_SVM_FINE_GRAIN_SYSTEM, "atomics" => CL_DEVICE_SVM_ATOMICS
};
pub const ATOMIC_CAPABILITIES: Names = names! {
    "order_relaxed" => CL_DEVICE_ATOMIC_ORDER_RELAXED,
    "order_acq_rel" => CL_DEVICE_ATOMIC_ORDER_ACQ_REL,
    "order_seq_cst" => CL_DEVICE_ATOMIC_ORDER_SEQ_CST,
    "scope_work_item" => CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM,
    "scope_work_group" => CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
    "scope_device" => CL_DEVICE_ATOMIC_SCOPE_DEVICE,
    "scope_all_devices" => CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES
};
pub const ENQUEUE_CAPABILITIES: Names = names! {
    "supported" => CL_DEVICE_QUEUE_SUPPORTED,
    "replaceable_default" => CL_DEVICE_QUEUE_REPLACEABLE_DEFAULT
};
pub const MEMORY_FLAGS: Names = names! {
    "read_write" => CL_MEM_READ_WRITE, "write_only" => CL_MEM_WRITE_ONLY,
    "read_only" => CL_MEM_READ_ONLY, "use_host_ptr" => CL_MEM_USE_HOST_PTR,
    "alloc_host_ptr" => CL_MEM_ALLOC_HOST_PTR, "copy_host_ptr" => CL_MEM_COPY_HOST_PTR,
    "host_write_only" => CL_MEM_HOST_WRITE_ONLY, "host_read_only" => CL_MEM_HOST_READ_ONLY,
    "host_no_access" => CL_MEM_HOST_NO_ACCESS,
    "svm_fine_grain_buffer" => CL_MEM_SVM_FINE_GRAIN_BUFFER, "svm_atomics" => CL_MEM_SVM_ATOMICS,
    "kernel_read_and_write" => CL_MEM_KERNEL_READ_AND_WRITE
};
pub const MEMORY_TYPES: Names = names! {
    "buffer" => CL_MEM_OBJECT_BUFFER, "image2d" => CL_MEM_OBJECT_IMAGE2D,
    "image3d" => CL_MEM_OBJECT_IMAGE3D, "image2d_array" => CL_MEM_OBJECT_IMAGE2D_ARRAY,
    "image1d" => CL_MEM_OBJECT_IMAGE1D, "image1d_array" => CL_MEM_OBJECT_IMAGE1D_ARRAY,
    "image1d_buffer" => CL_MEM_OBJECT_IMAGE1D_BUFFER, "pipe" => CL_MEM_OBJECT_PIPE
};
pub const MIGRATION_FLAGS: Names = names! {
    "host" => CL_MIGRATE_MEM_OBJECT_HOST,
    "content_undefined" => CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED
};
pub const MAP_FLAGS: Names = names! {
    "read" => CL_MAP_READ, "write" => CL_MAP_WRITE
};
pub const CHANNEL_ORDERS: Names = names! {
    "r" => CL_R, "a" => CL_A, "rg" => CL_RG, "ra" => CL_RA, "rgb" => CL_RGB, "rgba" => CL_RGBA,
    "bgra" => CL_BGRA, "argb" => CL_ARGB, "intensity" => CL_INTENSITY, "luminance" => CL_LUMINANCE,
    "rx" => CL_Rx, "rgx" => CL_RGx, "rgbx" => CL_RGBx, "depth" => CL_DEPTH,
    "depth_stencil" => CL_DEPTH_STENCIL, "srgb" => CL_sRGB, "srgbx" => CL_sRGBx,
    "srgba" => CL_sRGBA, "sbgra" => CL_sBGRA, "abgr" => CL_ABGR
};
pub const CHANNEL_TYPES: Names = names! {
    "snorm_int8" => CL_SNORM_INT8, "snorm_int16" => CL_SNORM_INT16, "unorm_int8" => CL_UNORM_INT8,
    "unorm_int16" => CL_UNORM_INT16, "unorm_short_565" => CL_UNORM_SHORT_565,
    "unorm_short_555" => CL_UNORM_SHORT_555, "unorm_int_101010" => CL_UNORM_INT_101010,
    "signed_int8" => CL_SIGNED_INT8, "signed_int16" => CL_SIGNED_INT16,
    "signed_int32" => CL_SIGNED_INT32, "unsigned_int8" => CL_UNSIGNED_INT8,
    "unsigned_int16" => CL_UNSIGNED_INT16, "unsigned_int32" => CL_UNSIGNED_INT32,
    "half_float" => CL_HALF_FLOAT, "float" => CL_FLOAT, "unorm_int24" => CL_UNORM_INT24,
    "unorm_int_101010_2" => CL_UNORM_INT_101010_2
};
pub const ADDRESSING_MODES: Names = names! {
    "none" => CL_ADDRESS_NONE, "clamp_to_edge" => CL_ADDRESS_CLAMP_TO_EDGE,
    "clamp" => CL_ADDRESS_CLAMP, "repeat" => CL_ADDRESS_REPEAT,
    "mirrored_repeat" => CL_ADDRESS_MIRRORED_REPEAT
};
pub const FILTER_MODES: Names = names! {
    "nearest" => CL_FILTER_NEAREST, "linear" => CL_FILTER_LINEAR
};
pub const BUILD_STATUSES: Names = names! {
    "success" => CL_BUILD_SUCCESS, "none" => CL_BUILD_NONE, "error" => CL_BUILD_ERROR,
    "in_progress" => CL_BUILD_IN_PROGRESS
};
pub const BINARY_TYPES: Names = names! {
    "none" => CL_PROGRAM_BINARY_TYPE_NONE,
    "compiled_object" => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
    "library" => CL_PROGRAM_BINARY_TYPE_LIBRARY, "executable" => CL_PROGRAM_BINARY_TYPE_EXECUTABLE
};
pub const ADDRESS_QUALIFIERS: Names = names! {
    "global" => CL_KERNEL_ARG_ADDRESS_GLOBAL, "local" => CL_KERNEL_ARG_ADDRESS_LOCAL,
    "constant" => CL_KERNEL_ARG_ADDRESS_CONSTANT, "private" => CL_KERNEL_ARG_ADDRESS_PRIVATE
};
pub const ACCESS_QUALIFIERS: Names = names! {
    "read_only" => CL_KERNEL_ARG_ACCESS_READ_ONLY, "write_only" => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
    "read_write" => CL_KERNEL_ARG_ACCESS_READ_WRITE, "none" => CL_KERNEL_ARG_ACCESS_NONE
};
pub const TYPE_QUALIFIERS: Names = names! {
    "const" => CL_KERNEL_ARG_TYPE_CONST, "restrict" => CL_KERNEL_ARG_TYPE_RESTRICT,
    "volatile" => CL_KERNEL_ARG_TYPE_VOLATILE, "pipe" => CL_KERNEL_ARG_TYPE_PIPE
};
pub const EXECUTION_STATUSES: Names = names! {
    "complete" => CL_COMPLETE, "running" => CL_RUNNING, "submitted" => CL_SUBMITTED,
    "queued" => CL_QUEUED
};
pub const COMMAND_TYPES: Names = names! {
    "ndrange_kernel" => CL_COMMAND_NDRANGE_KERNEL, "task" => CL_COMMAND_TASK,
    "read_buffer" => CL_COMMAND_READ_BUFFER, "write_buffer" => CL_COMMAND_WRITE_BUFFER,
    "copy_buffer" => CL_COMMAND_COPY_BUFFER, "read_image" => CL_COMMAND_READ_IMAGE,
    "write_image" => CL_COMMAND_WRITE_IMAGE, "copy_image" => CL_COMMAND_COPY_IMAGE,
    "copy_image_to_buffer" => CL_COMMAND_COPY_IMAGE_TO_BUFFER,
    "copy_buffer_to_image" => CL_COMMAND_COPY_BUFFER_TO_IMAGE,
    "map_buffer" => CL_COMMAND_MAP_BUFFER, "map_image" => CL_COMMAND_MAP_IMAGE,
    "unmap_mem_object" => CL_COMMAND_UNMAP_MEM_OBJECT, "marker" => CL_COMMAND_MARKER,
    "read_buffer_rect" => CL_COMMAND_READ_BUFFER_RECT,
    "write_buffer_rect" => CL_COMMAND_WRITE_BUFFER_RECT,
    "copy_buffer_rect" => CL_COMMAND_COPY_BUFFER_RECT, "user" => CL_COMMAND_USER,
    "barrier" => CL_COMMAND_BARRIER, "migrate_mem_objects" => CL_COMMAND_MIGRATE_MEM_OBJECTS,
    "fill_buffer" => CL_COMMAND_FILL_BUFFER, "fill_image" => CL_COMMAND_FILL_IMAGE
};
