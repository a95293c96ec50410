//! Platforms and devices: what they can do, and what their drivers are known to do.

mod features;
pub mod platform;
pub mod quirks;

pub use features::Feature;

use crate::driver::{self, Owned, queries::Query};
use crate::runtime::blocking;
use crate::sys::*;
use crate::{Error, Message, Result};
use platform::{FixedInfo, Platform};
use quirks::{Quirk, Quirks};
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
    pub quirks: Quirks,
    /// Whether the host and the device share their memory, so that a transfer is a plain copy.
    pub(crate) has_unified_memory: bool,
    pub version: (u32, u32),
    /// Everything that decides whether a binary built for one device suits another.
    pub(crate) identity: String,
    pub(crate) max_allocation: usize,
    pub(crate) local_memory: usize,
    /// The most work-items in a group, in all and along each axis.
    pub(crate) max_group: (usize, Vec<usize>),
    pub(crate) base_alignment: usize,
    pub(crate) address_bits: u32,
    compute_units: usize,
    features: Vec<Feature>,
    pub(crate) fixed_info: FixedInfo,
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
        let driver_version = query.text(CL_DRIVER_VERSION)?;
        let is_cpu = type_bits & CL_DEVICE_TYPE_CPU != 0;
        let quirks = Quirks::of(&platform.name, name.trim(), &driver_version, is_cpu);
        let identity = [&platform.name, &platform.version, &name, &version_text, &driver_version];
        Ok(Self {
            platform: platform.clone(),
            parent: None,
            root_index,
            is_platform_default: false,
            name: name.trim().into(),
            type_bits,
            quirks,
            // OpenCL 2.0 deprecates the query.
            has_unified_memory: query.number(CL_DEVICE_HOST_UNIFIED_MEMORY).map_or(is_cpu, |flag| flag != 0),
            version,
            identity: identity.map(String::as_str).join("\n"),
            max_allocation: size(CL_DEVICE_MAX_MEM_ALLOC_SIZE)?,
            local_memory: size(CL_DEVICE_LOCAL_MEM_SIZE)?,
            max_group: (size(CL_DEVICE_MAX_WORK_GROUP_SIZE)?, query.sizes(CL_DEVICE_MAX_WORK_ITEM_SIZES)?),
            base_alignment: (size(CL_DEVICE_MEM_BASE_ADDR_ALIGN)? / 8).max(1),
            address_bits: query.number(CL_DEVICE_ADDRESS_BITS)? as u32,
            compute_units: size(CL_DEVICE_MAX_COMPUTE_UNITS)?,
            features: features::of(query, Query::Platform(&platform.raw), version, quirks),
            fixed_info: FixedInfo::default(),
            raw,
        })
    }

    /// Whether a call to its driver may wait behind a busy queue. Only the quirks table can say no.
    pub fn may_block(&self) -> bool {
        !self.quirks.has(Quirk::NeverBlocks)
    }

    /// Its driver, if a thread that must not block ever calls that.
    pub fn quick_driver(&self) -> blocking::Drivers {
        if self.may_block() { blocking::Drivers::NONE } else { self.platform.driver }
    }

    /// Refuses a thread that must not block, unless the driver is known never to.
    pub(crate) fn check_callable(&self) -> Result<()> {
        if self.may_block() { blocking::check_may_block() } else { Ok(()) }
    }

    pub(crate) fn is_before_1_2(&self) -> bool {
        self.version < (1, 2)
    }

    pub fn require(&self, feature: Feature) -> Result<()> {
        if self.features.contains(&feature) { Ok(()) } else { Err(self.lacks(feature.name())) }
    }

    pub(crate) fn lacks(&self, what: impl Into<Message>) -> Error {
        let message = Message::from(format!("the device \"{}\" does not support ", self.name)).then(what);
        Error::new("unsupported", message).advising("use another device").with_code(CL_INVALID_OPERATION)
    }

    pub fn partition(self: &Arc<Self>, scheme: &Partition) -> Result<Vec<Arc<Self>>> {
        let _slow = blocking::slow(self.platform.driver)?;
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
        let part = |raw: Owned<driver::Device>| {
            let raw = if self.quirks.has(Quirk::FreesUsedSubDevices) { raw.never_released() } else { raw };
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
        self.check_callable()?;
        driver::queries::clocks(&self.raw)
    }
}

pub(crate) fn raws(devices: &[Arc<Device>]) -> Vec<&Owned<driver::Device>> {
    devices.iter().map(|device| &device.raw).collect()
}

pub(crate) fn require_all(devices: &[Arc<Device>], feature: Feature) -> Result<()> {
    devices.iter().try_for_each(|device| device.require(feature))
}

/// From "OpenCL MAJOR.MINOR whatever the vendor adds".
fn parse_version(text: &str) -> (u32, u32) {
    let numbers = text.split_whitespace().nth(1).and_then(|word| word.split_once('.'));
    numbers.and_then(|(major, minor)| Some((major.parse().ok()?, minor.parse().ok()?))).unwrap_or((1, 0))
}
