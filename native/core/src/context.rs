//! Contexts.

use crate::device::{self, Device, Feature};
use crate::driver::{self, Owned};
use crate::held::Held;
use crate::pool::Pool;
use crate::sys::*;
use crate::{Error, Result, workers};
use parking_lot::Mutex;
use std::sync::Arc;

pub struct Context {
    pub pool: Arc<Pool>,
    pub(crate) raw: Owned<driver::Context>,
    pub devices: Vec<Arc<Device>>,
    /// Locked before `first_use`, and across the driver calls that release its commands.
    pub(crate) held: Mutex<Vec<Held>>,
    /// Locked while memory is first used.
    pub(crate) first_use: Mutex<()>,
}

impl Context {
    pub fn new(
        given: &[Arc<Device>],
        pool_cap: Option<usize>,
        memory_limit: Option<usize>,
    ) -> Result<Arc<Self>> {
        let devices = distinct(given);
        let Some(first) = devices.first() else {
            return Err(Error::invalid(CL_INVALID_VALUE, "a context needs at least one device"));
        };
        if let Some(other) = devices.iter().find(|device| !Arc::ptr_eq(&device.platform, &first.platform)) {
            let message = format!(
                "\"{}\" and \"{}\" are on different platforms, so each needs its own context",
                first.name, other.name
            );
            return Err(Error::invalid(CL_INVALID_DEVICE, message));
        }
        let raw = workers::on_large_stack(|| driver::objects::context(&device::raws(&devices)))?;
        Ok(Arc::new(Self {
            pool: Pool::new(pool_cap, memory_limit, max_allocation(&devices)),
            raw,
            devices,
            first_use: Mutex::default(),
            held: Mutex::default(),
        }))
    }

    pub(crate) fn position(&self, device: &Arc<Device>) -> Result<usize> {
        self.devices.iter().position(|own| Arc::ptr_eq(own, device)).ok_or_else(|| {
            Error::invalid(
                CL_INVALID_DEVICE,
                format!("the device \"{}\" is not one of the context's", device.name),
            )
        })
    }

    /// The given devices, checked to be the context's; or all of them when none is given.
    pub fn choose(&self, given: &[Arc<Device>]) -> Result<Vec<Arc<Device>>> {
        given.iter().try_for_each(|device| self.position(device).map(drop))?;
        Ok(distinct(if given.is_empty() { &self.devices } else { given }))
    }

    pub(crate) fn check_owns(&self, what: impl std::fmt::Display, owner: &Self) -> Result<()> {
        if std::ptr::eq(self, owner) {
            return Ok(());
        }
        Err(Error::invalid(CL_INVALID_CONTEXT, format!("{what} belongs to another context")))
    }

    pub(crate) fn require_on_any(&self, feature: Feature) -> Result<()> {
        let mut results = self.devices.iter().map(|device| device.require(feature));
        results.find(Result::is_ok).unwrap_or_else(|| device::require_all(&self.devices, feature))
    }

    /// The most that one of the devices can allocate at once.
    pub fn max_allocation(&self) -> usize {
        max_allocation(&self.devices)
    }

    /// Checks the size of memory, or of data on its way to or from it.
    pub(crate) fn check_size(&self, bytes: usize, code: i32) -> Result<()> {
        let most = self.max_allocation();
        if (1..=most).contains(&bytes) {
            return Ok(());
        }
        Err(Error::invalid(
            code,
            format!("size must be from 1 to the device's limit of {most} bytes, got {bytes}"),
        ))
    }
}

fn max_allocation(devices: &[Arc<Device>]) -> usize {
    devices.iter().map(|device| device.max_allocation).max().unwrap_or(0)
}

fn distinct(devices: &[Arc<Device>]) -> Vec<Arc<Device>> {
    let mut distinct: Vec<Arc<Device>> = Vec::new();
    for device in devices {
        if !distinct.iter().any(|seen| Arc::ptr_eq(seen, device)) {
            distinct.push(device.clone());
        }
    }
    distinct
}
