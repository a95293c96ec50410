//! Host memory for large reads. Fresh pages cost several times the copy into them, so memory that
//! was just freed is kept for a moment.

use crate::{Result, host, reaper};
use parking_lot::{Condvar, Mutex};
use std::time::{Duration, Instant};

pub(crate) const KEPT_FOR: Duration = Duration::from_millis(500);
const MOST_BYTES: usize = 1 << 30;
const MOST_BLOCKS: usize = 8;
/// A read can begin before our threads have let go of the one before. From this size on, waiting
/// for that costs far less than fresh pages.
const WORTH_WAITING: usize = 32 << 20;
const PATIENCE: Duration = Duration::from_millis(1);

/// Oldest first.
static SPARE: Mutex<Vec<(Instant, Vec<u8>)>> = Mutex::new(Vec::new());
static RETURNED: Condvar = Condvar::new();

/// An empty vector with room, which becomes spare when it is dropped.
pub(crate) struct Room(pub Vec<u8>);

impl Room {
    pub fn new(len: usize) -> Result<Self> {
        let mut spare = SPARE.lock();
        if len >= WORTH_WAITING && spare.is_empty() {
            RETURNED.wait_for(&mut spare, PATIENCE);
        }
        let fits = spare.iter().rposition(|(_, block)| (len..=len + len / 8).contains(&block.capacity()));
        if let Some(position) = fits {
            return Ok(Self(spare.remove(position).1));
        }
        // Spare memory must not add to the peak.
        let useless = std::mem::take(&mut *spare);
        drop(spare);
        drop(useless);
        host::with_huge_pages(len).map(Self)
    }
}

impl Drop for Room {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        spare.push((Instant::now(), std::mem::take(&mut self.0)));
        RETURNED.notify_one();
        let mut surplus = Vec::new();
        while spare.len() > MOST_BLOCKS
            || spare.iter().map(|(_, block)| block.capacity()).sum::<usize>() > MOST_BYTES
        {
            surplus.push(spare.remove(0));
        }
        // This also wakes the reaper, to free the rest in time.
        reaper::defer(move || drop(surplus));
    }
}

/// Frees what has been kept long enough. True if more is left.
pub(crate) fn expire() -> bool {
    let mut spare = SPARE.lock();
    let old = spare.partition_point(|(since, _)| since.elapsed() >= KEPT_FOR);
    let (_expired, is_left) = (spare.drain(..old).collect::<Vec<_>>(), !spare.is_empty());
    drop(spare);
    is_left
}
