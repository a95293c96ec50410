//! Allocates host memory without aborting, and caches that of large reads. Fresh pages cost several
//! times the copy into them, so memory that was just freed is kept for a moment.

use super::reaper;
use crate::{Error, Result};
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::time::{Duration, Instant};

pub(crate) const KEPT_FOR: Duration = Duration::from_millis(500);
const MOST_BYTES: usize = 1 << 30;
const MOST_BLOCKS: usize = 8;
/// A read can begin before our threads have let go of the one before. From this size on, waiting
/// for that costs far less than fresh pages.
const WORTH_WAITING: usize = 32 << 20;
const PATIENCE: Duration = Duration::from_millis(1);

static CACHE: Mutex<Cache> = Mutex::new(Cache::new());
static RETURNED: Condvar = Condvar::new();

struct Cache {
    /// Freed blocks, each with the time when it came, oldest first.
    idle: Vec<(Instant, Vec<u8>)>,
    /// The sizes of the blocks in use that are worth waiting for.
    lent: Vec<usize>,
    /// No block has come back since the last wait, so the program is keeping its results.
    is_wait_futile: bool,
}

fn fits(size: usize, len: usize) -> bool {
    (len..=len.saturating_add(len / 8)).contains(&size)
}

impl Cache {
    const fn new() -> Self {
        Self { idle: Vec::new(), lent: Vec::new(), is_wait_futile: false }
    }

    fn expects(&self, len: usize) -> bool {
        self.idle.is_empty() && !self.is_wait_futile && self.lent.iter().any(|&size| fits(size, len))
    }

    fn lend(&mut self, block: &Vec<u8>) {
        self.lent.extend(Some(block.capacity()).filter(|&size| size >= WORTH_WAITING));
    }

    fn take_back(&mut self, block: Vec<u8>) {
        if let Some(position) = self.lent.iter().position(|&size| size == block.capacity()) {
            self.lent.swap_remove(position);
        }
        self.idle.push((Instant::now(), block));
        self.is_wait_futile = false;
    }
}

/// An empty vector with a large capacity, which goes to the cache when it is dropped.
pub(crate) struct HostBuffer(pub Vec<u8>);

impl HostBuffer {
    pub fn new(len: usize) -> Result<Self> {
        let mut cache = CACHE.lock();
        if cache.expects(len) {
            cache.is_wait_futile =
                RETURNED.wait_for(&mut cache, PATIENCE).timed_out() && cache.idle.is_empty();
        }
        let block = match cache.idle.iter().rposition(|(_, block)| fits(block.capacity(), len)) {
            Some(position) => cache.idle.remove(position).1,
            None => {
                // Blocks that do not fit are freed first, so that the cache never adds to the peak.
                let useless = std::mem::take(&mut cache.idle);
                MutexGuard::unlocked(&mut cache, || {
                    drop(useless);
                    with_huge_pages(len)
                })?
            }
        };
        cache.lend(&block);
        Ok(Self(block))
    }
}

impl Drop for HostBuffer {
    fn drop(&mut self) {
        let mut cache = CACHE.lock();
        cache.take_back(std::mem::take(&mut self.0));
        RETURNED.notify_one();
        let (idle, mut surplus) = (&mut cache.idle, Vec::new());
        while idle.len() > MOST_BLOCKS
            || idle.iter().map(|(_, block)| block.capacity()).sum::<usize>() > MOST_BYTES
        {
            surplus.push(idle.remove(0));
        }
        // The chore also wakes the reaper, which frees the cached blocks once they are old.
        reaper::defer(move || drop(surplus));
    }
}

/// Frees what has been kept long enough. True if more is left.
pub(crate) fn expire() -> bool {
    let mut cache = CACHE.lock();
    let old = cache.idle.partition_point(|(since, _)| since.elapsed() >= KEPT_FOR);
    let (_expired, is_left) = (cache.idle.drain(..old).collect::<Vec<_>>(), !cache.idle.is_empty());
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_read_waits_only_for_a_block_that_may_come_back() {
        let (mut cache, block) = (Cache::new(), Vec::with_capacity(WORTH_WAITING));
        assert!(!cache.expects(WORTH_WAITING));
        cache.lend(&block);
        assert_eq!([1, 2].map(|times| cache.expects(times * WORTH_WAITING)), [true, false]);
        cache.is_wait_futile = true;
        assert!(!cache.expects(WORTH_WAITING));
        cache.take_back(block);
        cache.idle.clear();
        assert!(!cache.expects(WORTH_WAITING) && !cache.is_wait_futile);
    }
}
