//! The optional parts of OpenCL, and which of them a device has.

use super::quirks::{Quirk, Quirks};
use crate::driver::queries::Query;
use crate::sys::*;

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Images,
    ImagesFromBuffers,
    FillingImages,
    FillingBufferImages,
    Migration,
    HostAccessFlags,
    Pipes,
    CoarseSvm,
    FineSvm,
    SvmAtomics,
    IntermediateLanguage,
    SpecialisationConstants,
    BuiltInKernels,
    Compiler,
    Linker,
    OutOfOrderQueues,
    SubGroups,
    HostTimer,
    PartitionEqually,
    PartitionByCounts,
    PartitionByAffinity,
}

impl Feature {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Images => "images",
            Self::ImagesFromBuffers => "2D images made from buffers",
            Self::FillingBufferImages => "filling an image1d_buffer (fill its buffer instead)",
            Self::FillingImages => "filling images, from OpenCL 1.2",
            Self::Migration => "migrating memory, from OpenCL 1.2",
            Self::HostAccessFlags => "flags that limit the host's access, from OpenCL 1.2",
            Self::Pipes => "pipes",
            Self::CoarseSvm => "shared virtual memory",
            Self::FineSvm => "fine-grained shared virtual memory",
            Self::SvmAtomics => "atomics in shared virtual memory",
            Self::IntermediateLanguage => "SPIR-V programs",
            Self::SpecialisationConstants => "specialization constants",
            Self::BuiltInKernels => "built-in kernels",
            Self::Compiler => "compiling source",
            Self::Linker => "compiling and linking apart",
            Self::OutOfOrderQueues => "out-of-order queues",
            Self::SubGroups => "sub-groups",
            Self::HostTimer => "reading its clock",
            Self::PartitionEqually => "partitioning equally",
            Self::PartitionByCounts => "partitioning by counts",
            Self::PartitionByAffinity => "partitioning by affinity domain",
        }
    }
}

/// The loader has every function whatever the driver, so features go by version and capability.
pub(super) fn of(device: Query, platform: Query, version: (u32, u32), quirks: Quirks) -> Vec<Feature> {
    let since = |minimum, key| if version >= minimum { device.number(key).unwrap_or(0) } else { 0 };
    let has_text =
        |minimum, key| version >= minimum && device.text(key).is_ok_and(|text| !text.trim().is_empty());
    let svm = since((2, 0), CL_DEVICE_SVM_CAPABILITIES);
    let schemes = device.sizes(CL_DEVICE_PARTITION_PROPERTIES).unwrap_or_default();
    let splits = |scheme: isize| schemes.contains(&(scheme as usize));
    let il = has_text((2, 1), CL_DEVICE_IL_VERSION);
    let has_timer =
        version >= (2, 1) && platform.number(CL_PLATFORM_HOST_TIMER_RESOLUTION).is_ok_and(|ns| ns > 0);
    [
        (Feature::Images, since((1, 0), CL_DEVICE_IMAGE_SUPPORT) != 0),
        (Feature::ImagesFromBuffers, since((1, 2), CL_DEVICE_IMAGE_PITCH_ALIGNMENT) != 0),
        (Feature::FillingImages, version >= (1, 2)),
        (Feature::FillingBufferImages, !quirks.has(Quirk::BufferImageFillCrashes)),
        (Feature::Migration, version >= (1, 2)),
        (Feature::HostAccessFlags, version >= (1, 2)),
        (Feature::Pipes, since((2, 0), CL_DEVICE_MAX_PIPE_ARGS) != 0),
        (Feature::CoarseSvm, svm & CL_DEVICE_SVM_COARSE_GRAIN_BUFFER != 0),
        (Feature::FineSvm, svm & CL_DEVICE_SVM_FINE_GRAIN_BUFFER != 0),
        (Feature::SvmAtomics, svm & CL_DEVICE_SVM_ATOMICS != 0),
        (Feature::IntermediateLanguage, il),
        (Feature::SpecialisationConstants, il && version >= (2, 2)),
        (Feature::BuiltInKernels, has_text((1, 2), CL_DEVICE_BUILT_IN_KERNELS)),
        (Feature::Compiler, since((1, 0), CL_DEVICE_COMPILER_AVAILABLE) != 0),
        (Feature::Linker, since((1, 2), CL_DEVICE_LINKER_AVAILABLE) != 0),
        (
            Feature::OutOfOrderQueues,
            since((1, 0), CL_DEVICE_QUEUE_PROPERTIES) & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE != 0,
        ),
        (Feature::SubGroups, since((2, 1), CL_DEVICE_MAX_NUM_SUB_GROUPS) != 0),
        (Feature::HostTimer, has_timer),
        (Feature::PartitionEqually, splits(CL_DEVICE_PARTITION_EQUALLY)),
        (Feature::PartitionByCounts, splits(CL_DEVICE_PARTITION_BY_COUNTS)),
        (Feature::PartitionByAffinity, splits(CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN)),
    ]
    .into_iter()
    .filter_map(|(feature, present)| present.then_some(feature))
    .collect()
}
