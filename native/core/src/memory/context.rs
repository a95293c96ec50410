//! Contexts, which own memory and are lost as a whole when one of their devices faults.

use super::pinned::PinnedPool;
use super::pool::Pool;
use crate::device::{self, Device, Feature};
use crate::driver::{self, Owned, notices};
use crate::runtime::error::{DEVICE_LOST, code_name};
use crate::runtime::spin_mutex::SpinMutex;
use crate::runtime::{blocking, thread_pool};
use crate::sys::*;
use crate::{Error, Result};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// A driver's notice from longer before a fault was seen is about something else.
const NOTICE_LEAD: Duration = Duration::from_secs(2);
const MAX_NOTICES: usize = 4;

/// Called whenever a context is lost. It must not block.
pub(crate) static LOSS_LISTENER: OnceLock<fn(&Context)> = OnceLock::new();

/// Aligned, so that its fields share no cache line with its `Arc`'s count, which every command changes.
#[repr(align(64))]
pub struct Context {
    pub pool: Arc<Pool>,
    pub(crate) pinned: PinnedPool,
    pub(crate) raw: Owned<driver::Context>,
    pub devices: Vec<Arc<Device>>,
    pub(crate) serial: u64,
    /// Whether a call to the driver may wait behind a busy queue, on any of its devices.
    pub(crate) may_block: bool,
    /// Held while a command claims the first use of its memory, so that it claims all or nothing.
    pub(crate) claims: SpinMutex<()>,
    loss: OnceLock<Loss>,
}

struct Loss {
    cause: Error,
    seen_at: Instant,
    /// From the driver's callback, which may come later than the fault.
    explanation: OnceLock<String>,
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
        let serial = super::next_serial();
        let create = || driver::objects::context(&device::raws(&devices), serial as usize);
        Ok(Arc::new(Self {
            raw: thread_pool::on_large_stack(first.platform.driver, create)?,
            pool: Pool::new(first.root_index, pool_cap, memory_limit, max_allocation(&devices)),
            pinned: PinnedPool::default(),
            serial,
            may_block: devices.iter().any(|device| device.may_block()),
            devices,
            claims: SpinMutex::default(),
            loss: OnceLock::new(),
        }))
    }

    pub(crate) fn driver(&self) -> blocking::Drivers {
        self.devices[0].platform.driver
    }

    /// Refuses a thread that must not block, unless the driver is known never to.
    pub(crate) fn check_callable(&self) -> Result<()> {
        if self.may_block { blocking::check_may_block() } else { Ok(()) }
    }

    pub fn is_lost(&self) -> bool {
        self.loss.get().is_some()
    }

    /// Fails with `device_lost` after a fault. OpenCL then promises nothing of the context, not even errors.
    pub(crate) fn check_alive(&self) -> Result<()> {
        self.loss.get().map_or(Ok(()), |loss| Err(self.explain(loss)))
    }

    /// Records a fault. False if there had been one already.
    pub(crate) fn lose(&self, cause: Error) -> bool {
        // The usual advice, to free memory or to check arguments, does not apply.
        let cause = cause.edit(|failure| {
            if let (Some(call), Some(code)) = (failure.call, failure.code) {
                failure.message = format!("{call} failed with {} ({code})", code_name(code));
            }
        });
        let is_first =
            self.loss.set(Loss { cause, seen_at: Instant::now(), explanation: OnceLock::new() }).is_ok();
        if is_first {
            self.stop_pooling();
            LOSS_LISTENER.get().into_iter().for_each(|listener| listener(self));
        }
        is_first
    }

    /// What a caller should hear of a failed driver call. If that was a wait, a status query or a flush,
    /// nothing says that commands still run, so the context is lost.
    pub(crate) fn after_failure(&self, error: Error) -> Error {
        if let Error::Failed(failure) = &error
            && matches!(failure.call, Some("clWaitForEvents" | "clGetEventInfo" | "clFlush"))
        {
            self.lose(error.clone());
        }
        self.check_alive().err().unwrap_or(error)
    }

    pub(crate) fn has_recent_notice(&self) -> bool {
        !notices::of_context(self.serial as usize, |time| time.elapsed() <= NOTICE_LEAD).is_empty()
    }

    fn explain(&self, loss: &Loss) -> Error {
        let mut texts = notices::of_context(self.serial as usize, |time| time + NOTICE_LEAD >= loss.seen_at);
        texts.dedup();
        if !texts.is_empty() {
            let latest = &texts[texts.len().saturating_sub(MAX_NOTICES)..];
            loss.explanation
                .get_or_init(|| format!(" The driver says: {}.", latest.join("; ").trim_end_matches('.')));
        }
        let (name, explanation) = (&self.devices[0].name, loss.explanation.get().map_or("", String::as_str));
        loss.cause.clone().because(DEVICE_LOST).edit(|failure| {
            failure.message = format!(
                "the context on \"{name}\" is lost, with its memory: {}.{explanation} \
                 Create a new context; the default one is replaced at its next use",
                failure.message
            );
        })
    }

    /// Frees what the pools keep, and returns the bytes of device memory among it.
    pub fn trim(&self) -> usize {
        self.pinned.trim();
        self.pool.trim()
    }

    /// The same, and keeps no device memory from now on.
    pub fn stop_pooling(&self) {
        self.pinned.trim();
        self.pool.close();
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
