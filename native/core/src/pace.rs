//! Keeps threads that must not block away from slow driver calls.
//!
//! Inside [`hurried`], anything that may be slow returns [`Error::WouldBlock`] before it has had
//! any effect. Some drivers hold one lock across all calls, so a quick call is also refused while
//! a slow one is in flight, and a slow one waits for the quick ones that have already begun.

use crate::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// The most bytes that a hurried thread copies, or hands to a driver that may copy them at once.
pub const QUICK_BYTES: usize = 64 << 10;
/// About the cost of moving to another thread, so waiting longer for a lock would not pay.
const LOCK_SPIN: Duration = Duration::from_micros(20);

static QUICK_CALLS: AtomicUsize = AtomicUsize::new(0);
static SLOW_CALLS: AtomicUsize = AtomicUsize::new(0);
static SLOW_CALLS_BEGUN: AtomicUsize = AtomicUsize::new(0);

static STOPPED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static HURRIED: Cell<bool> = const { Cell::new(false) };
}

pub fn hurried<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            HURRIED.set(self.0);
        }
    }
    let _restore = Restore(HURRIED.replace(true));
    work()
}

pub fn is_hurried() -> bool {
    HURRIED.get()
}

/// For long work of our own, which holds no lock of the driver's.
pub fn needs_time() -> Result<()> {
    if is_hurried() { Err(Error::WouldBlock) } else { Ok(()) }
}

pub fn needs_time_to_copy(bytes: usize) -> Result<()> {
    if bytes > QUICK_BYTES { needs_time() } else { Ok(()) }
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
    if !is_hurried() {
        return Ok(None);
    }
    // Each side announces itself before it looks for the other, so one always sees the other.
    let call = InFlight::enter(&QUICK_CALLS);
    if SLOW_CALLS.load(SeqCst) > 0 || crate::driver::is_serialised() {
        return Err(Error::WouldBlock);
    }
    Ok(Some(call))
}

/// Held around driver calls that may take long.
pub fn slow() -> Result<InFlight> {
    needs_time()?;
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

/// Takes a lock that its holders keep across driver calls.
pub fn lock<T>(mutex: &Mutex<T>) -> Result<MutexGuard<'_, T>> {
    if !is_hurried() {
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
    fn a_hurried_thread_is_refused_whatever_may_block() {
        assert!(matches!(hurried(slow), Err(Error::WouldBlock)));

        let mutex = Mutex::new(());
        let held = mutex.lock();
        assert!(matches!(hurried(|| lock(&mutex)), Err(Error::WouldBlock)));
        drop(held);
        assert!(hurried(|| lock(&mutex)).is_ok());

        let _slow = slow().unwrap();
        assert!(matches!(hurried(quick), Err(Error::WouldBlock)));
        assert!(quick().is_ok());
    }
}
