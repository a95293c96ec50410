//! A lock for a few fields that several schedulers use at once.

use parking_lot::{Mutex, MutexGuard};

/// Tries before the thread parks, which take a few microseconds in all.
const SPINS: u32 = 256;

/// Spins before it parks. A plain mutex soon yields the core, and on a busy machine does not get it
/// back for milliseconds.
#[derive(Default)]
pub struct SpinMutex<T>(Mutex<T>);

impl<T> SpinMutex<T> {
    pub const fn new(value: T) -> Self {
        Self(Mutex::new(value))
    }

    pub fn lock(&self) -> MutexGuard<'_, T> {
        let attempt = |_| {
            self.0.try_lock().or_else(|| {
                std::hint::spin_loop();
                None
            })
        };
        (0..SPINS).find_map(attempt).unwrap_or_else(|| self.0.lock())
    }
}
