//! Keeps threads that must not block away from slow driver calls.
//!
//! Inside [`without_blocking`], anything that may be slow returns [`Error::WouldBlock`] before it has
//! had any effect. Some drivers hold one lock across all calls, so a quick call is also refused while
//! a slow one is in flight, and a slow one waits for the quick ones that have already begun.

use crate::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The most bytes that a thread that must not block copies, or hands to a driver that may copy them at once.
pub const QUICK_BYTES: usize = 64 << 10;
/// How long a thread that must not block waits for a lock: about the cost of moving to another thread.
const LOCK_SPIN: Duration = Duration::from_micros(20);

static QUICK_CALLS: AtomicUsize = AtomicUsize::new(0);
static SLOW_CALLS: AtomicUsize = AtomicUsize::new(0);
static SLOW_CALLS_BEGUN: AtomicUsize = AtomicUsize::new(0);

static STOPPED: AtomicBool = AtomicBool::new(false);
static SERIALISED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static MUST_NOT_BLOCK: Cell<bool> = const { Cell::new(false) };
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
pub struct InFlight(&'static AtomicUsize);

impl InFlight {
    fn enter(counter: &'static AtomicUsize) -> Self {
        counter.fetch_add(1, SeqCst);
        Self(counter)
    }
}

impl Drop for InFlight {
    fn drop(&mut self) {
        self.0.fetch_sub(1, SeqCst);
    }
}

/// Held around driver calls that are expected to return at once.
pub fn quick() -> Result<Option<InFlight>> {
    if !must_not_block() {
        return Ok(None);
    }
    // Quick and slow calls each count themselves before they look for the other, so one always sees the other.
    let call = InFlight::enter(&QUICK_CALLS);
    if SLOW_CALLS.load(SeqCst) > 0 || is_serialised() {
        return Err(Error::WouldBlock);
    }
    Ok(Some(call))
}

/// Held around driver calls that may take long.
pub fn slow() -> Result<InFlight> {
    check_may_block()?;
    let call = InFlight::enter(&SLOW_CALLS);
    SLOW_CALLS_BEGUN.fetch_add(1, SeqCst);
    while STOPPED.load(SeqCst) {
        std::thread::park();
    }
    while QUICK_CALLS.load(SeqCst) > 0 {
        std::thread::yield_now();
    }
    Ok(call)
}

/// For the process's exit: no slow call begins after this. True if any call is still in flight.
pub fn stop_slow_calls() -> bool {
    STOPPED.store(true, SeqCst);
    SLOW_CALLS.load(SeqCst) + QUICK_CALLS.load(SeqCst) > 0
}

pub fn slow_if(condition: bool) -> Result<Option<InFlight>> {
    condition.then(slow).transpose()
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
    began: Instant,
    others_in_flight: bool,
    slow_calls_begun: usize,
}

impl Stopwatch {
    pub fn start(own: Option<&InFlight>) -> Self {
        Self {
            slow_calls_begun: SLOW_CALLS_BEGUN.load(SeqCst),
            others_in_flight: SLOW_CALLS.load(SeqCst) > usize::from(own.is_some()),
            began: Instant::now(),
        }
    }

    pub fn elapsed(&self) -> Duration {
        self.began.elapsed()
    }

    pub fn overlapped_slow_call(&self) -> bool {
        self.others_in_flight || SLOW_CALLS_BEGUN.load(SeqCst) != self.slow_calls_begun
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_thread_that_must_not_block_is_refused_whatever_may_block() {
        assert!(matches!(without_blocking(slow), Err(Error::WouldBlock)));

        let mutex = Mutex::new(());
        let held = mutex.lock();
        assert!(matches!(without_blocking(|| lock(&mutex)), Err(Error::WouldBlock)));
        drop(held);
        assert!(without_blocking(|| lock(&mutex)).is_ok());

        let _slow = slow().unwrap();
        assert!(matches!(without_blocking(quick), Err(Error::WouldBlock)));
        assert!(quick().is_ok());
    }
}
