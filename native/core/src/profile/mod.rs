//! Profiles: what the commands of some callers cost on their devices.
//!
//! While any profile is active, the host says for each call where it comes from ([`origin`]). A command made in
//! such a call carries a [`probe`], which gives its times to the [`log`] of each profile that the caller belongs to.

pub(crate) mod chrome;
pub mod log;
pub mod origin;
pub(crate) mod probe;
mod timeline;

use crate::runtime::caller::Caller;
use crate::runtime::spin_mutex::SpinMutex;
use log::Log;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::time::{Duration, Instant};

static ACTIVE: SpinMutex<Vec<Arc<Collector>>> = SpinMutex::new(Vec::new());
static IS_ACTIVE: AtomicBool = AtomicBool::new(false);

/// All that an ordinary call pays for profiles.
#[inline]
pub fn is_active() -> bool {
    IS_ACTIVE.load(Relaxed)
}

/// The id and the owner of each active profile.
pub fn active() -> Vec<(u64, Option<Caller>)> {
    ACTIVE.lock().iter().map(|profile| (profile.id, profile.owner)).collect()
}

/// `bytes` are all the device memory in use, just after an allocation.
pub(crate) fn note_memory(bytes: impl FnOnce() -> usize) {
    if is_active() {
        let bytes = bytes();
        ACTIVE.lock().iter().for_each(|profile| _ = profile.peak_memory.fetch_max(bytes, Relaxed));
    }
}

/// Adds compiling that has just ended to the profiles with these ids.
pub fn note_compiling(ids: &[u64], name: &Arc<str>, time: Duration) {
    let profiles = ACTIVE.lock().clone();
    for profile in profiles.iter().filter(|profile| ids.contains(&profile.id)) {
        let end = profile.began.elapsed();
        profile.log.lock().add_compiling(name.clone(), end.saturating_sub(time)..end);
    }
}

/// What the commands of a profile report to. They may outlive the profile itself.
struct Collector {
    id: u64,
    /// `None` takes every caller's commands.
    owner: Option<Caller>,
    began: Instant,
    log: Mutex<Log>,
    peak_memory: AtomicUsize,
    /// Its commands that have not ended, and those of them that wait for the host.
    pending: AtomicUsize,
    held: AtomicUsize,
    /// The commands of other callers.
    left_out: AtomicUsize,
}

/// Active until it is stopped or dropped.
pub struct Profile(Arc<Collector>);

pub struct Report {
    pub rows: Vec<log::Row>,
    pub compile_time: Duration,
    pub peak_memory: usize,
    pub left_out: usize,
    /// Commands that failed, that have not ended, or for which the driver gave no times.
    pub unmeasured: usize,
    pub trace: String,
    /// The commands that the trace has no room for.
    pub untraced: usize,
}

impl Profile {
    /// `in_use` is the device memory in use now.
    pub fn begin(owner: Option<Caller>, in_use: usize) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let collector = Arc::new(Collector {
            id: NEXT.fetch_add(1, Relaxed),
            owner,
            began: Instant::now(),
            log: Mutex::default(),
            peak_memory: in_use.into(),
            pending: 0.into(),
            held: 0.into(),
            left_out: 0.into(),
        });
        let mut active = ACTIVE.lock();
        active.push(collector.clone());
        IS_ACTIVE.store(true, SeqCst);
        Self(collector)
    }

    /// Takes no more commands. Those that it has still report to it.
    pub fn stop(&self) {
        let mut active = ACTIVE.lock();
        active.retain(|other| !Arc::ptr_eq(other, &self.0));
        IS_ACTIVE.store(!active.is_empty(), SeqCst);
    }

    /// Whether any of its commands has yet to end. Those that wait for the host count only `with_held`.
    pub fn is_pending(&self, with_held: bool) -> bool {
        let pending = self.0.pending.load(SeqCst);
        pending > if with_held { 0 } else { self.0.held.load(SeqCst) }
    }

    /// Takes what has been collected. It may take long.
    pub fn report(&self) -> Report {
        let pending = self.0.pending.load(SeqCst);
        let log = std::mem::take(&mut *self.0.log.lock());
        Report {
            compile_time: log.compile_time(),
            peak_memory: self.0.peak_memory.load(Relaxed),
            left_out: self.0.left_out.load(Relaxed),
            unmeasured: log.unmeasured + pending,
            trace: timeline::chrome(&log),
            untraced: log.untraced,
            rows: log.rows,
        }
    }
}

impl Drop for Profile {
    fn drop(&mut self) {
        self.stop();
        // A full log takes too long to free on a thread that must not block.
        let collector = self.0.clone();
        crate::runtime::reaper::defer(move || drop(collector));
    }
}
