//! Stops `exit` from tearing a driver down under the threads that are still using it.
//!
//! `exit` runs the destructors of a compiler's globals, which crashes a build in progress. So while
//! there is work in flight, the process ends at once with the same status.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

static BUSY_QUEUES: AtomicUsize = AtomicUsize::new(0);
static BUSY_SPELLS: AtomicUsize = AtomicUsize::new(0);

/// Called while drivers still work. It must return within a few seconds.
pub(crate) static BEFORE_EXIT: OnceLock<fn()> = OnceLock::new();

/// Counts a queue as having commands in flight, until it is dropped.
pub(crate) struct BusyQueue(());

impl BusyQueue {
    pub fn count() -> Self {
        BUSY_QUEUES.fetch_add(1, SeqCst);
        BUSY_SPELLS.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for BusyQueue {
    fn drop(&mut self) {
        BUSY_QUEUES.fetch_sub(1, SeqCst);
    }
}

pub fn has_busy_queues() -> bool {
    BUSY_QUEUES.load(SeqCst) > 0
}

/// How often a queue has become busy.
pub fn busy_spells() -> usize {
    BUSY_SPELLS.load(SeqCst)
}

/// Call it on each thread that may call `exit`. It does nothing without the GNU C library.
pub fn guard_exit() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    gnu::GUARD.with(|_| {});
}

#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod gnu {
    use crate::runtime::blocking;
    use std::ffi::{c_int, c_void};

    unsafe extern "C" {
        fn on_exit(handler: extern "C" fn(c_int, *mut c_void), data: *mut c_void) -> c_int;
    }

    pub struct Guard;

    thread_local! {
        pub static GUARD: Guard = const { Guard };
    }

    // Handlers run newest first, and drivers keep adding theirs. `exit` drops its thread's
    // locals before it runs any, so one that is added here comes first.
    impl Drop for Guard {
        fn drop(&mut self) {
            // SAFETY: the library is never unloaded, and the handler ignores its data.
            unsafe { on_exit(exiting, std::ptr::null_mut()) };
        }
    }

    extern "C" fn exiting(status: c_int, _: *mut c_void) {
        super::BEFORE_EXIT.get().into_iter().for_each(|finish| finish());
        if blocking::stop_slow_calls() || super::has_busy_queues() {
            // SAFETY: a null stream means all of them, and `_exit` may be called at any time.
            unsafe {
                libc::fflush(std::ptr::null_mut());
                libc::_exit(status);
            }
        }
    }
}
