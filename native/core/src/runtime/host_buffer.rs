//! Allocates host memory without aborting, and caches that of large reads. Fresh pages cost several
//! times the copy into them, so memory that was just freed is kept for a moment.

use super::reaper;
use crate::{Error, Result};
use parking_lot::{Condvar, Mutex};
use std::time::{Duration, Instant};

pub(crate) const KEPT_FOR: Duration = Duration::from_millis(500);
const MOST_BYTES: usize = 1 << 30;
const MOST_BLOCKS: usize = 8;
/// A read can begin before our threads have let go of the one before. From this size on, waiting
/// for that costs far less than fresh pages.
const WORTH_WAITING: usize = 32 << 20;
const PATIENCE: Duration = Duration::from_millis(1);

/// Freed blocks, each with the time when it came, oldest first.
static CACHE: Mutex<Vec<(Instant, Vec<u8>)>> = Mutex::new(Vec::new());
static RETURNED: Condvar = Condvar::new();

/// An empty vector with a large capacity, which goes to the cache when it is dropped.
pub(crate) struct HostBuffer(pub Vec<u8>);

impl HostBuffer {
    pub fn new(len: usize) -> Result<Self> {
        let mut cache = CACHE.lock();
        if len >= WORTH_WAITING && cache.is_empty() {
            RETURNED.wait_for(&mut cache, PATIENCE);
        }
        let fits = cache.iter().rposition(|(_, block)| (len..=len + len / 8).contains(&block.capacity()));
        if let Some(position) = fits {
            return Ok(Self(cache.remove(position).1));
        }
        // Blocks that do not fit are freed first, so that the cache never adds to the peak.
        let useless = std::mem::take(&mut *cache);
        drop(cache);
        drop(useless);
        with_huge_pages(len).map(Self)
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        let mut cache = CACHE.lock();
        cache.push((Instant::now(), std::mem::take(&mut self.0)));
        RETURNED.notify_one();
        let mut surplus = Vec::new();
        while cache.len() > MOST_BLOCKS
            || cache.iter().map(|(_, block)| block.capacity()).sum::<usize>() > MOST_BYTES
        {
            surplus.push(cache.remove(0));
        }
        // The chore also wakes the reaper, which frees the cached blocks once they are old.
        reaper::defer(move || drop(surplus));
    }
}

/// Frees what has been kept long enough. True if more is left.
pub(crate) fn expire() -> bool {
    let mut cache = CACHE.lock();
    let old = cache.partition_point(|(since, _)| since.elapsed() >= KEPT_FOR);
    let (_expired, is_left) = (cache.drain(..old).collect::<Vec<_>>(), !cache.is_empty());
    drop(cache);
    is_left
}

/// An empty vector, or an error where `Vec::with_capacity` would abort the process.
pub fn with_capacity(len: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(len).map_err(|_| out_of_memory(len))?;
    Ok(bytes)
}

/// The same, asking the system for pages that take fewer faults to fill.
fn with_huge_pages(len: usize) -> Result<Vec<u8>> {
    #[allow(unused_mut)]
    let mut bytes = with_capacity(len)?;
    #[cfg(target_os = "linux")]
    {
        const HUGE_PAGE: usize = 2 << 20;
        let skipped = bytes.as_ptr().align_offset(HUGE_PAGE).min(len);
        // SAFETY: the range lies inside the vector's room, and this advice changes no byte.
        unsafe { libc::madvise(bytes.as_mut_ptr().add(skipped).cast(), len - skipped, libc::MADV_HUGEPAGE) };
    }
    Ok(bytes)
}

fn out_of_memory(len: usize) -> Error {
    Error::new("out_of_host_memory", format!("cannot allocate {len} bytes of host memory"))
        .with_code(crate::sys::CL_OUT_OF_HOST_MEMORY)
}
