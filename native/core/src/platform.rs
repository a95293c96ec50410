//! Platforms, found once for the life of the process.

use crate::device::Device;
use crate::driver::{self, Owned, queries::Query};
use crate::sys::*;
use crate::{Result, pace, process, reaper, tracker, workers};
use lazy_static::lazy_static;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

pub struct Platform {
    pub(crate) raw: Owned<driver::Platform>,
    pub name: String,
    pub version: String,
}

pub struct Installed {
    pub platform: Arc<Platform>,
    pub devices: Vec<Arc<Device>>,
}

lazy_static! {
    /// Drivers lose devices when several threads enumerate them for the first time.
    static ref DISCOVERING: Mutex<()> = Mutex::default();
    static ref SERVICES: Result<()> = reaper::start().and_then(|()| tracker::start()).and_then(|()| crate::staging::start());
}
static INSTALLED: OnceLock<Vec<Installed>> = OnceLock::new();

/// Fails with `no_library` when there is no OpenCL loader. A failure is not remembered.
pub fn installed() -> Result<&'static [Installed]> {
    if let Some(installed) = INSTALLED.get() {
        return Ok(installed);
    }
    pace::needs_time()?;
    let _alone = DISCOVERING.lock();
    if let Some(installed) = INSTALLED.get() {
        return Ok(installed);
    }
    let found = workers::on_large_stack(|| process::keeping_signals(discover))?;
    Ok(INSTALLED.get_or_init(|| found))
}

fn discover() -> Result<Vec<Installed>> {
    driver::library()?;
    process::allow_waiting_for_children();
    SERVICES.clone()?;
    let mut installed = Vec::new();
    let mut device_count = 0;
    for raw in driver::objects::platforms()? {
        let query = Query::Platform(&raw);
        let (name, version) = (query.text(CL_PLATFORM_NAME)?, query.text(CL_PLATFORM_VERSION)?);
        if name == "Oclgrind" {
            // The simulator has no locks of its own.
            driver::serialise();
        }
        let platform = Arc::new(Platform { raw, name, version });
        let mut devices = Vec::new();
        for (raw, is_default) in driver::objects::devices(&platform.raw).or_else(no_devices)? {
            devices.push(Device::root(raw, &platform, device_count, is_default)?);
            device_count += 1;
        }
        installed.push(Installed { platform, devices });
    }
    Ok(installed)
}

/// A driver whose hardware is absent or broken must not hide the others.
fn no_devices<T>(error: crate::Error) -> Result<Vec<T>> {
    if error.code() == Some(CL_OUT_OF_HOST_MEMORY) { Err(error) } else { Ok(Vec::new()) }
}

impl Platform {
    pub fn unload_compiler(&self) -> Result<()> {
        let _slow = pace::slow()?;
        driver::programs::unload_compiler(&self.raw)
    }
}
