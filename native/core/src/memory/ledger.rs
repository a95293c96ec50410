//! Counts the memory that a garbage collector cannot see, and says when to collect.

use crate::{Error, Result};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

/// Memory may grow by this much, or by half if that is more, between collections.
const MIN_HEADROOM: usize = 128 << 20;

pub struct Account(AtomicUsize);

/// Device memory that the driver has given us.
pub static ALLOCATED: Account = Account::new();
/// The part of that which lies idle in pools.
pub static POOLED: Account = Account::new();
/// Device memory that the host's handles keep alive.
pub static HELD: Account = Account::new();
/// Host memory that handles keep alive: the results of events' reads, and contexts' pinned buffers.
pub static HOST: Account = Account::new();

static PEAK: AtomicUsize = AtomicUsize::new(0);
/// The least memory in use since the last collection.
static FLOOR: AtomicUsize = AtomicUsize::new(0);

impl Account {
    const fn new() -> Self {
        Self(AtomicUsize::new(0))
    }

    pub fn bytes(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn charge(&'static self, bytes: usize) -> Charge {
        self.0.fetch_add(bytes, Relaxed);
        if ALLOCATED.bytes() > PEAK.load(Relaxed) {
            PEAK.fetch_max(ALLOCATED.bytes(), Relaxed);
        }
        Charge { account: self, bytes }
    }
}

/// Bytes that count towards an account until this is dropped.
pub struct Charge {
    account: &'static Account,
    bytes: usize,
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.account.0.fetch_sub(self.bytes, Relaxed);
    }
}

pub fn peak() -> usize {
    PEAK.load(Relaxed)
}

/// What handles, pending commands and the reaper's backlog keep alive.
pub fn in_use() -> usize {
    on_devices() + HOST.bytes()
}

/// The part of that which is device memory.
pub fn on_devices() -> usize {
    ALLOCATED.bytes().saturating_sub(POOLED.bytes())
}

fn headroom(floor: usize) -> usize {
    MIN_HEADROOM.max(floor / 2)
}

/// Refuses to let memory grow further until the caller has collected garbage.
pub(crate) fn check_pressure() -> Result<()> {
    let in_use = in_use();
    let floor = FLOOR.fetch_min(in_use, Relaxed).min(in_use);
    if in_use - floor >= headroom(floor) { Err(Error::MemoryPressure) } else { Ok(()) }
}

/// A collection has done enough once use is down to this.
pub fn goal() -> usize {
    let floor = FLOOR.load(Relaxed);
    floor + headroom(floor) / 2
}

/// Accepts what a collection left behind as live.
pub fn accept_growth() {
    FLOOR.store(in_use(), Relaxed);
}
