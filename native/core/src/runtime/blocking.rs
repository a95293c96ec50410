//! Keeps threads that must not block away from slow driver calls.
//!
//! Inside [`without_blocking`], anything that may be slow returns [`Error::WouldBlock`] before it has
//! had any effect. Some drivers hold one lock across all calls, whatever the device. So a quick call is also
//! refused while a slow one is in the same driver, and a slow one waits for the quick ones that have begun.

use crate::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The most bytes that a thread that must not block copies, or hands to a driver that may copy them at once.
pub const QUICK_BYTES: usize = 64 << 10;
/// How long a thread that must not block waits for a lock: about the cost of moving to another thread.
const LOCK_SPIN: Duration = Duration::from_micros(20);

/// A count for each driver.
type Counts = [AtomicUsize; u8::BITS as usize];

static QUICK_CALLS: Counts = [const { AtomicUsize::new(0) }; u8::BITS as usize];
static SLOW_CALLS: Counts = [const { AtomicUsize::new(0) }; u8::BITS as usize];
static SLOW_CALLS_BEGUN: Counts = [const { AtomicUsize::new(0) }; u8::BITS as usize];

static STOPPED: AtomicBool = AtomicBool::new(false);
static SERIALISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static MUST_NOT_BLOCK: Cell<bool> = const { Cell::new(false) };
}

/// The drivers that a call may enter, a bit for each platform. A ninth platform shares the bit of the first.
#[derive(Clone, Copy)]
pub struct Drivers(u8);

impl Drivers {
    pub const NONE: Self = Self(0);
    pub const ALL: Self = Self(u8::MAX);

    pub(crate) fn of_platform(index: usize) -> Self {
        Self(1 << (index % u8::BITS as usize))
    }

    pub fn and(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    fn among(self, counts: &Counts) -> impl Iterator<Item = &AtomicUsize> {
        let mut rest = self.0;
        std::iter::from_fn(move || {
            let count = counts.get(rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(count)
        })
    }

    fn total(self, counts: &Counts) -> usize {
        self.among(counts).map(|count| count.load(SeqCst)).fold(0, usize::wrapping_add)
    }

    fn add_one(self, counts: &Counts) {
        self.among(counts).for_each(|count| _ = count.fetch_add(1, SeqCst));
    }
}

/// Runs `work` as a thread that must not block, such as a normal scheduler.
pub fn without_blocking<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            MUST_NOT_BLOCK.set(self.0);
        }
    }
    let _restore = Restore(MUST_NOT_BLOCK.replace(true));
    work()
}

pub fn must_not_block() -> bool {
    MUST_NOT_BLOCK.get()
}

/// Refuses a thread that must not block. Call it before work that is long, or that waits.
pub fn check_may_block() -> Result<()> {
    if must_not_block() { Err(Error::WouldBlock) } else { Ok(()) }
}

/// The same, only if copying this many bytes is long.
pub fn check_may_copy(bytes: usize) -> Result<()> {
    if bytes > QUICK_BYTES { check_may_block() } else { Ok(()) }
}

/// From now on only one thread at a time calls a driver, so no call is quick.
pub(crate) fn serialise() {
    SERIALISED.store(true, SeqCst);
}

pub(crate) fn is_serialised() -> bool {
    SERIALISED.load(SeqCst)
}

/// Counts its holder as in flight until dropped.
pub struct InFlight(Drivers, &'static Counts);

impl InFlight {
    fn enter(drivers: Drivers, counts: &'static Counts) -> Self {
        drivers.add_one(counts);
        Self(drivers, counts)
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.among(self.1).for_each(|count| _ = count.fetch_sub(1, SeqCst));
    }
}

/// Held around driver calls that are expected to return at once.
pub fn quick(drivers: Drivers) -> Result<Option<InFlight>> {
    if !must_not_block() {
        return Ok(None);
    }
    // Quick and slow calls each count themselves before they look for the other, so one always sees the other.
    let call = InFlight::enter(drivers, &QUICK_CALLS);
    if drivers.total(&SLOW_CALLS) > 0 || is_serialised() {
        return Err(Error::WouldBlock);
    }
    Ok(Some(call))
}

/// Held around driver calls that may take long.
pub fn slow(drivers: Drivers) -> Result<InFlight> {
    check_may_block()?;
    let call = InFlight::enter(drivers, &SLOW_CALLS);
    drivers.add_one(&SLOW_CALLS_BEGUN);
    while STOPPED.load(SeqCst) {
        std::thread::park();
    }
    while drivers.total(&QUICK_CALLS) > 0 {
        std::thread::yield_now();
    }
    Ok(call)
}

/// For the process's exit: no slow call begins after this. True if any call is still in flight.
pub fn stop_slow_calls() -> bool {
    STOPPED.store(true, SeqCst);
    has_calls_in_flight()
}

pub(crate) fn has_calls_in_flight() -> bool {
    Drivers::ALL.total(&SLOW_CALLS) + Drivers::ALL.total(&QUICK_CALLS) > 0
}

pub fn slow_if(condition: bool, drivers: Drivers) -> Result<Option<InFlight>> {
    condition.then(|| slow(drivers)).transpose()
}

/// Takes a lock that may be held for long. A thread that must not block gives up after a moment.
pub fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    if !must_not_block() {
        return Ok(mutex.lock());
    }
    let mut began = None;
    loop {
        if let Some(guard) = mutex.try_lock() {
            return Ok(guard);
        }
        if began.get_or_insert_with(Instant::now).elapsed() > LOCK_SPIN {
            return Err(Error::WouldBlock);
        }
        std::hint::spin_loop();
    }
}

/// Times a call, and knows whether a slow call may be to blame for its duration.
pub struct Stopwatch {
    drivers: Drivers,
    began: Instant,
    others_in_flight: bool,
    slow_calls_begun: usize,
}

impl Stopwatch {
    pub fn start(drivers: Drivers, own: Option<&InFlight>) -> Self {
        let own = own.map_or(0, |own| own.0.among(&SLOW_CALLS).count());
        Self {
            drivers,
            slow_calls_begun: drivers.total(&SLOW_CALLS_BEGUN),
            others_in_flight: drivers.total(&SLOW_CALLS) > own,
            began: Instant::now(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn overlapped_slow_call(&self) -> bool {
        self.others_in_flight || self.drivers.total(&SLOW_CALLS_BEGUN) != self.slow_calls_begun
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_must_not_block_is_refused_whatever_may_block() {
        assert!(matches!(without_blocking(|| slow(Drivers::ALL)), Err(Error::WouldBlock)));

        let mutex = Mutex::new(());
        let held = mutex.lock();
        assert!(matches!(without_blocking(|| lock(&mutex)), Err(Error::WouldBlock)));
        drop(held);
        assert!(without_blocking(|| lock(&mutex)).is_ok());

        let [busy, other] = [1, 2].map(Drivers::of_platform);
        let _slow = slow(busy).unwrap();
        assert!(matches!(without_blocking(|| quick(busy.and(other))), Err(Error::WouldBlock)));
        assert!(without_blocking(|| quick(other)).is_ok());
        assert!(quick(busy).is_ok());
    }
}
