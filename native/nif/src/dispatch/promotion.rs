//! Remembers which devices are slow at one operation.

use std::sync::atomic::{AtomicU16, AtomicU64, Ordering::Relaxed};
use std::time::Duration;

/// A call this long is slow: well above a healthy enqueue, and below the millisecond of a time slice.
pub const SLOW: Duration = Duration::from_micros(200);
/// One fast call is owed for each such time in a slow one. The dirty hops that follow a stall
/// then cost a fraction of the stall, and a false alarm from a preempted thread is soon over.
const OWED: std::ops::RangeInclusive<u64> = 4..=1000;
/// Devices beyond this many share their records.
const DEVICES: usize = 32;

/// `SLOW` in nanoseconds, unless a test has raised it so that a busy machine cannot decide where calls run.
static THRESHOLD: AtomicU64 = AtomicU64::new(SLOW.as_nanos() as u64);

pub fn set_threshold(time: Duration) {
    THRESHOLD.store(time.as_nanos() as u64, Relaxed);
}

/// For each device, how many calls must still be measured fast before one runs inline.
pub struct Promotion([AtomicU16; DEVICES]);

impl Promotion {
    /// Nothing runs inline until it has been seen to be fast once.
    pub const fn new() -> Self {
        Self([const { AtomicU16::new(1) }; DEVICES])
    }

    pub fn applies(&self, device: usize) -> bool {
        self.0[device % DEVICES].load(Relaxed) > 0
    }

    /// A time that another call's slowness may explain is `excused`. True if calls ran inline until this one.
    pub fn record(&self, device: usize, time: Duration, excused: impl FnOnce() -> bool) -> bool {
        let owed = &self.0[device % DEVICES];
        let multiple = time.as_nanos() as u64 / THRESHOLD.load(Relaxed);
        if multiple == 0 {
            let _ = owed.fetch_update(Relaxed, Relaxed, |owed| owed.checked_sub(1));
            return false;
        }
        !excused() && owed.fetch_max(multiple.clamp(*OWED.start(), *OWED.end()) as u16, Relaxed) == 0
    }
}
