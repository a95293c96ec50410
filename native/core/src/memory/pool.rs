//! A context's device memory: its byte limit, and freed buffers kept for reuse.
//!
//! The pools of one device together keep no more than the largest of their caps, since a context that its
//! user has dropped lives on until it is collected.

use crate::driver::svm::SharedBlock;
use crate::driver::{Mem, Owned};
use crate::memory::ledger::{self, Charge};
use crate::runtime::reaper;
use crate::sys::CL_MEM_OBJECT_ALLOCATION_FAILURE;
use crate::{Error, Result};
use lazy_static::lazy_static;
use parking_lot::Mutex;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::Relaxed, Ordering::SeqCst};
use std::sync::{Arc, Weak};

/// Unless a cap is given, the pool keeps this much, or `SPARES` times what is in use if that is more.
const LEAST_CAP: usize = 256 << 20;
/// The pool's size as a multiple of what is in use: enough for any array operation's temporaries and result.
const SPARES: usize = 4;
const MAX_BLOCKS: usize = 1024;
const SMALLEST_BIN: usize = 256;
/// Eight bins to each doubling waste at most an eighth of a block.
const BINS_PER_DOUBLING_LOG2: u32 = 3;

lazy_static! {
    static ref POOLS: Mutex<Vec<Weak<Pool>>> = Mutex::default();
}

/// Dates the idle blocks of all pools.
static CLOCK: AtomicU64 = AtomicU64::new(0);
static IS_BALANCE_DUE: AtomicBool = AtomicBool::new(false);

/// Bytes counted against a context's limit and in the ledger.
pub(crate) struct Reservation {
    bytes: usize,
    total: Arc<AtomicUsize>,
    _charge: Charge,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Relaxed);
    }
}

/// One memory object of the driver's.
pub(crate) struct Block {
    pub raw: Owned<Mem>,
    pub shared: Option<Arc<SharedBlock>>,
    /// A bit for each of the context's devices that has used it. Drivers allocate on first use.
    pub used_on: AtomicU64,
}

impl Block {
    pub fn new(raw: Owned<Mem>, shared: Option<Arc<SharedBlock>>, reservation: Option<Reservation>) -> Self {
        // The bytes stay counted until the reaper has really released them.
        Self { raw: raw.keeping(reservation), shared, used_on: AtomicU64::new(0) }
    }
}

/// Blocks are interchangeable when their size and memory flags are equal.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Bin {
    pub bytes: usize,
    pub flags: u64,
}

#[derive(Default)]
struct Idle {
    by_age: BTreeMap<u64, (Bin, Block, Charge)>,
    by_bin: BTreeSet<(Bin, u64)>,
    bytes: usize,
    /// The bytes of the blocks that will come back.
    lent: usize,
    hits: u64,
    misses: u64,
}

impl Idle {
    fn remove(&mut self, age: u64) -> Option<Block> {
        let (bin, block, _charge) = self.by_age.remove(&age)?;
        self.by_bin.remove(&(bin, age));
        self.bytes -= bin.bytes;
        Some(block)
    }

    fn oldest(&self) -> Option<u64> {
        self.by_age.keys().next().copied()
    }

    fn shrink_to(&mut self, bytes: usize) {
        while self.bytes > bytes || self.by_age.len() > MAX_BLOCKS {
            let Some(oldest) = self.oldest() else { break };
            self.remove(oldest);
        }
    }
}

pub struct Pool {
    /// The root index of its context's first device.
    device: usize,
    least_cap: usize,
    most_cap: AtomicUsize,
    limit: Option<usize>,
    allocated: Arc<AtomicUsize>,
    idle: Mutex<Idle>,
}

pub struct Stats {
    pub allocated: usize,
    pub pooled: usize,
    pub hits: u64,
    pub misses: u64,
    pub cap: usize,
    pub limit: Option<usize>,
}

impl Pool {
    pub(crate) fn new(
        device: usize,
        cap: Option<usize>,
        limit: Option<usize>,
        max_allocation: usize,
    ) -> Arc<Self> {
        let (least_cap, most_cap) = cap.map_or((LEAST_CAP, max_allocation.max(LEAST_CAP)), |cap| (cap, cap));
        let (allocated, idle) = Default::default();
        let pool = Arc::new(Self { device, least_cap, most_cap: most_cap.into(), limit, allocated, idle });
        let mut pools = POOLS.lock();
        pools.retain(|pool| pool.strong_count() > 0);
        pools.push(Arc::downgrade(&pool));
        pool
    }

    fn cap(&self, idle: &Idle) -> usize {
        idle.lent.saturating_mul(SPARES).max(self.least_cap).min(self.most_cap.load(Relaxed))
    }

    /// The bin that serves `bytes`, unless such a buffer is not pooled.
    pub(crate) fn bin(&self, bytes: usize, flags: u64) -> Option<Bin> {
        let bytes = bin_size(bytes)?;
        // Under a limit, rounding up must not be what makes an allocation fail.
        let fits = bytes <= self.most_cap.load(Relaxed) && self.limit.is_none_or(|limit| bytes <= limit / 8);
        fits.then_some(Bin { bytes, flags })
    }

    pub fn has(&self, bytes: usize, flags: u64) -> bool {
        let is_idle = |bin| self.idle.lock().by_bin.range((bin, 0)..=(bin, u64::MAX)).next().is_some();
        self.bin(bytes, flags).is_some_and(is_idle)
    }

    pub(crate) fn take(&self, bin: Bin) -> Option<Block> {
        let mut idle = self.idle.lock();
        let &(_, newest) = idle.by_bin.range((bin, 0)..=(bin, u64::MAX)).next_back()?;
        idle.hits += 1;
        idle.lent += bin.bytes;
        idle.remove(newest)
    }

    pub(crate) fn count_miss(&self, bin: Option<Bin>) {
        let mut idle = self.idle.lock();
        idle.misses += 1;
        idle.lent += bin.map_or(0, |bin| bin.bytes);
    }

    /// Takes back a block that no command uses any more, or `None` for one that cannot be reused.
    pub(crate) fn put(&self, bin: Bin, block: Option<Block>) {
        let mut idle = self.idle.lock();
        idle.lent -= bin.bytes;
        let cap = self.cap(&idle);
        if let Some(block) = block.filter(|_| bin.bytes <= cap) {
            let age = CLOCK.fetch_add(1, Relaxed);
            idle.by_age.insert(age, (bin, block, ledger::POOLED.charge(bin.bytes)));
            idle.by_bin.insert((bin, age));
            idle.bytes += bin.bytes;
        }
        idle.shrink_to(cap);
        if ledger::POOLED.bytes() > cap && !IS_BALANCE_DUE.swap(true, SeqCst) {
            reaper::defer(balance);
        }
    }

    pub(crate) fn reserve(&self, bytes: usize) -> Result<Reservation> {
        ledger::check_pressure()?;
        self.reserve_despite_pressure(bytes)
    }

    pub(super) fn reserve_despite_pressure(&self, bytes: usize) -> Result<Reservation> {
        let limit = self.limit.unwrap_or(usize::MAX);
        let grow = |total: usize| total.checked_add(bytes).filter(|&sum| sum <= limit);
        match self.allocated.fetch_update(Relaxed, Relaxed, grow) {
            Ok(_) => Ok(Reservation {
                bytes,
                total: self.allocated.clone(),
                _charge: ledger::ALLOCATED.charge(bytes),
            }),
            Err(total) => Err(Error::new(
                "memory_limit",
                format!(
                    "cannot allocate {bytes} bytes: {total} of the context's limit of {limit} are \
                     in use; release buffers or raise memory_limit"
                ),
            )
            .with_code(CL_MEM_OBJECT_ALLOCATION_FAILURE)),
        }
    }

    /// Hands every idle block to the reaper, and returns their bytes.
    pub(super) fn trim(&self) -> usize {
        let mut idle = self.idle.lock();
        let blocks = std::mem::take(&mut idle.by_age);
        idle.by_bin.clear();
        // One chore, since a full pool is too much to drop on a thread that must not block.
        reaper::defer(move || drop(blocks));
        std::mem::take(&mut idle.bytes)
    }

    /// Trims the pool and keeps nothing from now on.
    pub(super) fn close(&self) {
        self.most_cap.store(0, Relaxed);
        self.trim();
    }

    pub fn stats(&self) -> Stats {
        let idle = self.idle.lock();
        Stats {
            allocated: self.allocated.load(Relaxed),
            pooled: idle.bytes,
            hits: idle.hits,
            misses: idle.misses,
            cap: self.cap(&idle),
            limit: self.limit,
        }
    }
}

fn all() -> Vec<Arc<Pool>> {
    POOLS.lock().iter().filter_map(Weak::upgrade).collect()
}

pub fn trim_all() -> usize {
    all().iter().map(|pool| pool.trim()).sum()
}

/// Frees each device's oldest idle blocks, until its pools together are within the largest of their caps.
fn balance() {
    IS_BALANCE_DUE.store(false, SeqCst);
    let mut pools = all();
    pools.sort_by_key(|pool| pool.device);
    for pools in pools.chunk_by(|one, other| one.device == other.device) {
        let stats: Vec<_> = pools.iter().map(|pool| pool.stats()).collect();
        let cap = stats.iter().map(|stats| stats.cap).max().unwrap_or(0);
        let mut surplus = stats.iter().map(|stats| stats.pooled).sum::<usize>().saturating_sub(cap);
        while surplus > 0
            && let Some((age, pool)) = pools
                .iter()
                .filter_map(|pool| Some((pool.idle.lock().oldest()?, pool)))
                .min_by_key(|&(age, _)| age)
        {
            let mut idle = pool.idle.lock();
            let before = idle.bytes;
            idle.remove(age);
            surplus = surplus.saturating_sub(before - idle.bytes);
        }
    }
}

fn bin_size(bytes: usize) -> Option<usize> {
    let bytes = bytes.max(SMALLEST_BIN);
    bytes.checked_next_multiple_of(1 << (bytes.ilog2() - BINS_PER_DOUBLING_LOG2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bins_cover_the_size_and_waste_at_most_an_eighth() {
        for bytes in (SMALLEST_BIN..70_000).chain([1 << 30, (1 << 30) + 1]) {
            let bin = bin_size(bytes).unwrap();
            assert!(bin >= bytes && bin - bytes <= bytes / 8, "{bytes} -> {bin}");
            assert_eq!(bin_size(bin), Some(bin));
        }
        assert_eq!(bin_size(1), Some(SMALLEST_BIN));
        assert_eq!(bin_size(usize::MAX), None);
    }
}
