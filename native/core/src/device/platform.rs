//! Platforms and their devices, found once for the life of the process.

use super::Device;
use super::quirks::Quirk;
use crate::Result;
use crate::driver::{self, Owned, queries::Query};
use crate::runtime::blocking::{self, Drivers};
use crate::runtime::spin_mutex::SpinMutex;
use crate::runtime::{reaper, signals, thread_pool};
use crate::sys::*;
use lazy_static::lazy_static;
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

/// A driver's answers that never change, by their query.
pub(crate) type FixedInfo = SpinMutex<BTreeMap<u32, Arc<[u8]>>>;

pub struct Platform {
    pub(crate) raw: Owned<driver::Platform>,
    pub name: String,
    pub version: String,
    pub driver: Drivers,
    pub(crate) fixed_info: FixedInfo,
}

pub struct Installed {
    pub platform: Arc<Platform>,
    pub devices: Vec<Arc<Device>>,
}

lazy_static! {
    /// Drivers lose devices when several threads enumerate them for the first time.
    static ref DISCOVERING: Mutex<()> = Mutex::default();
    static ref REAPER: Result<()> = reaper::start();
}
static INSTALLED: OnceLock<Vec<Installed>> = OnceLock::new();

/// Fails with `no_library` when there is no OpenCL loader. A failure is not remembered.
pub fn installed() -> Result<&'static [Installed]> {
    if let Some(installed) = INSTALLED.get() {
        return Ok(installed);
    }
    blocking::check_may_block()?;
    let _alone = DISCOVERING.lock();
    if let Some(installed) = INSTALLED.get() {
        return Ok(installed);
    }
    let found = thread_pool::on_large_stack(Drivers::ALL, || signals::keeping_signals(discover))?;
    Ok(INSTALLED.get_or_init(|| found))
}

fn discover() -> Result<Vec<Installed>> {
    driver::library()?;
    signals::allow_waiting_for_children();
    REAPER.clone()?;
    let (mut installed, mut device_count) = (Vec::new(), 0);
    for raw in driver::objects::platforms()? {
        let Some(platform) = unless_broken(Platform::describe(raw, installed.len()))? else { continue };
        let mut devices = Vec::new();
        for (raw, is_default) in unless_broken(driver::objects::devices(&platform.raw))?.unwrap_or_default() {
            let Some(device) = unless_broken(Device::root(raw, &platform, device_count, is_default))? else {
                continue;
            };
            if device.quirks.has(Quirk::NotThreadSafe) {
                blocking::serialise();
            }
            if device.quirks.has(Quirk::MiscountsLoadedKernels) {
                driver::pocl::keep_kernels_loaded();
            }
            devices.push(device);
            device_count += 1;
        }
        installed.push(Installed { platform, devices });
    }
    Ok(installed)
}

/// A platform or a device that does not answer must not hide the others. A lack of host memory may
/// pass, so it is an error, and the next call looks again.
fn unless_broken<T>(answer: Result<T>) -> Result<Option<T>> {
    match answer {
        Err(error) if error.code() == Some(CL_OUT_OF_HOST_MEMORY) => Err(error),
        other => Ok(other.ok()),
    }
}

impl Platform {
    fn describe(raw: Owned<driver::Platform>, index: usize) -> Result<Arc<Self>> {
        let query = Query::Platform(&raw);
        let (name, version) = (query.text(CL_PLATFORM_NAME)?, query.text(CL_PLATFORM_VERSION)?);
        Ok(Arc::new(Self {
            raw,
            name,
            version,
            driver: Drivers::of_platform(index),
            fixed_info: FixedInfo::default(),
        }))
    }

    /// It is only a hint, and OpenCL 1.1 has no such call for one platform.
    pub fn unload_compiler(&self) -> Result<()> {
        if super::parse_version(&self.version) < (1, 2) {
            return Ok(());
        }
        let _slow = blocking::slow(self.driver)?;
        driver::programs::unload_compiler(&self.raw)
    }
}
