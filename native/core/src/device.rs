//! Devices, what they can do, and their partitions.

use crate::driver::{self, Owned, queries::Query};
use crate::info::Value;
use crate::platform::Platform;
use crate::sys::*;
use crate::{Error, Result, fill, pace};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::Arc;

pub struct Device {
    pub(crate) raw: Owned<driver::Device>,
    pub platform: Arc<Platform>,
    pub parent: Option<Arc<Device>>,
    /// The position of this device, or of the one that it is a part of, among all root devices.
    pub root_index: usize,
    pub is_platform_default: bool,
    pub name: String,
    pub type_bits: u64,
    /// See [`crate::assist`].
    pub(crate) works_in_waits: bool,
    pub(crate) fills: fill::Method,
    pub version: (u32, u32),
    /// Everything that decides whether a binary built for one device suits another.
    pub(crate) identity: String,
    pub(crate) max_allocation: usize,
    pub(crate) local_memory: usize,
    pub(crate) base_alignment: usize,
    pub(crate) address_bits: u32,
    compute_units: usize,
    features: Vec<Feature>,
    pub(crate) fixed_info: Mutex<BTreeMap<u32, Value>>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Images,
    ImagesFromBuffers,
    FillingBufferImages,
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
    fn name(self) -> &'static str {
        match self {
            Self::Images => "images",
            Self::ImagesFromBuffers => "2D images made from buffers",
            Self::FillingBufferImages => "filling an image1d_buffer (fill its buffer instead)",
            Self::Pipes => "pipes",
            Self::CoarseSvm => "shared virtual memory",
            Self::FineSvm => "fine-grained shared virtual memory",
            Self::SvmAtomics => "atomics in shared virtual memory",
            Self::IntermediateLanguage => "SPIR-V programs",
            Self::SpecialisationConstants => "specialization constants",
            Self::BuiltInKernels => "built-in kernels",
            Self::Compiler => "compiling source",
            Self::Linker => "linking programs",
            Self::OutOfOrderQueues => "out-of-order queues",
            Self::SubGroups => "sub-groups",
            Self::HostTimer => "reading its clock",
            Self::PartitionEqually => "partitioning equally",
            Self::PartitionByCounts => "partitioning by counts",
            Self::PartitionByAffinity => "partitioning by affinity domain",
        }
    }
}

pub enum Partition {
    Equally(usize),
    ByCounts(Vec<usize>),
    ByAffinity(u64),
}

impl Device {
    pub(crate) fn root(
        raw: Owned<driver::Device>,
        platform: &Arc<Platform>,
        index: usize,
        is_default: bool,
    ) -> Result<Arc<Self>> {
        let device = Self::describe(raw, platform, index)?;
        Ok(Arc::new(Self { is_platform_default: is_default, ..device }))
    }

    fn describe(raw: Owned<driver::Device>, platform: &Arc<Platform>, root_index: usize) -> Result<Self> {
        let query = Query::Device(&raw);
        let size = |key| query.number(key).map(|n| usize::try_from(n).unwrap_or(usize::MAX));
        let (name, version_text) = (query.text(CL_DEVICE_NAME)?, query.text(CL_DEVICE_VERSION)?);
        let (version, type_bits) = (parse_version(&version_text), query.number(CL_DEVICE_TYPE)?);
        let is_cpu_of = |maker| type_bits & CL_DEVICE_TYPE_CPU != 0 && platform.name.starts_with(maker);
        let identity =
            [&platform.name, &platform.version, &name, &version_text, &query.text(CL_DRIVER_VERSION)?];
        Ok(Self {
            platform: platform.clone(),
            parent: None,
            root_index,
            is_platform_default: false,
            name: name.trim().into(),
            type_bits,
            works_in_waits: is_cpu_of("Intel"),
            fills: match () {
                () if is_cpu_of("Intel") => fill::Method::Doubling,
                () if is_cpu_of("Portable") => fill::Method::BestPattern,
                () => fill::Method::AsGiven,
            },
            version,
            identity: identity.map(String::as_str).join("\n"),
            max_allocation: size(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            local_memory: size(CL_DEVICE_LOCAL_MEM_SIZE)?,
            base_alignment: (size(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? / 8).max(1),
            address_bits: query.number(CL_DEVICE_ADDRESS_BITS)? as u32,
            compute_units: size(CL_DEVICE_MAX_COMPUTE_UNITS)?,
            features: features(query, Query::Platform(&platform.raw), version),
            fixed_info: Mutex::default(),
            raw,
        })
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.features.contains(&feature) { Ok(()) } else { Err(self.lacks(feature.name())) }
    }

    pub(crate) fn lacks(&self, what: &str) -> Error {
        Error::new(
            "unsupported",
            format!("the device \"{}\" does not support {what}; use another device", self.name),
        )
        .with_code(CL_INVALID_OPERATION)
    }

    pub fn partition(self: &Arc<Self>, scheme: &Partition) -> Result<Vec<Arc<Self>>> {
        let _slow = pace::slow()?;
        let (feature, properties) = match scheme {
            Partition::Equally(units) => {
                (Feature::PartitionEqually, vec![CL_DEVICE_PARTITION_EQUALLY, *units as isize])
            }
            Partition::ByCounts(counts) => {
                let counts = counts.iter().map(|&count| count as isize);
                (
                    Feature::PartitionByCounts,
                    [CL_DEVICE_PARTITION_BY_COUNTS].into_iter().chain(counts).collect(),
                )
            }
            Partition::ByAffinity(domain) => {
                (Feature::PartitionByAffinity, vec![CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, *domain as isize])
            }
        };
        self.require(feature).map_err(|error| error.with_code(CL_INVALID_VALUE))?;
        match scheme {
            Partition::Equally(units) => self.check_units(&[*units], CL_INVALID_VALUE)?,
            Partition::ByCounts(counts) => self.check_units(counts, CL_INVALID_DEVICE_PARTITION_COUNT)?,
            Partition::ByAffinity(_) => {}
        }
        let part = |raw| {
            let device = Self::describe(raw, &self.platform, self.root_index)?;
            Ok(Arc::new(Self { parent: Some(self.clone()), ..device }))
        };
        driver::objects::sub_devices(&self.raw, &properties)?.into_iter().map(part).collect()
    }

    fn check_units(&self, counts: &[usize], code: i32) -> Result<()> {
        let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count));
        if counts.is_empty() || counts.contains(&0) || total > self.compute_units {
            let message = format!(
                "each part needs at least one compute unit, and \"{}\" has {} in all",
                self.name, self.compute_units
            );
            return Err(Error::invalid(code, message));
        }
        Ok(())
    }

    /// The device's and the host's clocks at one moment, in nanoseconds.
    pub fn clocks(&self) -> Result<(u64, u64)> {
        self.require(Feature::HostTimer)?;
        driver::queries::clocks(&self.raw)
    }
}

pub(crate) fn raws(devices: &[Arc<Device>]) -> Vec<&Owned<driver::Device>> {
    devices.iter().map(|device| &device.raw).collect()
}

pub(crate) fn require_all(devices: &[Arc<Device>], feature: Feature) -> Result<()> {
    devices.iter().try_for_each(|device| device.require(feature))
}

/// The loader has every function whatever the driver, so features go by version and capability.
fn features(device: Query, platform: Query, version: (u32, u32)) -> Vec<Feature> {
    let since = |minimum, key| if version >= minimum { device.number(key).unwrap_or(0) } else { 0 };
    let has_text =
        |minimum, key| version >= minimum && device.text(key).is_ok_and(|text| !text.trim().is_empty());
    let svm = since((2, 0), CL_DEVICE_SVM_CAPABILITIES);
    let schemes = device.sizes(CL_DEVICE_PARTITION_PROPERTIES).unwrap_or_default();
    let splits = |scheme: isize| schemes.contains(&(scheme as usize));
    let is_pocl_3 = platform.text(CL_PLATFORM_VERSION).is_ok_and(|text| text.contains("PoCL 3."));
    let il = has_text((2, 1), CL_DEVICE_IL_VERSION);
    let has_timer =
        version >= (2, 1) && platform.number(CL_PLATFORM_HOST_TIMER_RESOLUTION).is_ok_and(|ns| ns > 0);
    [
        (Feature::Images, since((1, 0), CL_DEVICE_IMAGE_SUPPORT) != 0),
        (Feature::ImagesFromBuffers, since((1, 2), CL_DEVICE_IMAGE_PITCH_ALIGNMENT) != 0),
        // It crashes.
        (Feature::FillingBufferImages, !is_pocl_3),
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

/// From "OpenCL MAJOR.MINOR whatever the vendor adds".
fn parse_version(text: &str) -> (u32, u32) {
    let numbers = text.split_whitespace().nth(1).and_then(|word| word.split_once('.'));
    numbers.and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?))).unwrap_or((1, 0))
}
