//! How much a queue has in flight, and its limits on that.

use crate::runtime::spin_mutex::SpinMutex;
use crate::{Error, Result};
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// How long a full queue that waits for a user event can stand still before it is an error.
const STALL: Duration = Duration::from_secs(5);

#[derive(Clone, Copy)]
pub struct Limits {
    pub commands: usize,
    /// Host memory that pending reads and writes hold.
    pub bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { commands: 1 << 17, bytes: 256 << 20 }
    }
}

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Load {
    limits: Limits,
    commands: AtomicUsize,
    bytes: AtomicUsize,
    settled: AtomicUsize,
    /// When it was first found full, and how many commands had settled by then.
    full_since: SpinMutex<Option<(Instant, usize)>>,
}

impl Load {
    pub fn new(limits: Limits) -> Self {
        Self { limits, ..Self::default() }
    }

    pub fn commands(&self) -> usize {
        self.commands.load(SeqCst)
    }

    pub fn add(&self, bytes: usize) {
        self.commands.fetch_add(1, SeqCst);
        self.bytes.fetch_add(bytes, SeqCst);
    }

    pub fn remove(&self, bytes: usize) {
        self.commands.fetch_sub(1, SeqCst);
        self.bytes.fetch_sub(bytes, SeqCst);
    }

    pub fn settle(&self, bytes: usize) {
        self.remove(bytes);
        self.settled.fetch_add(1, SeqCst);
    }

    /// Asks the caller to come back later if the queue is full, unless it `waits_for_user` and so may
    /// never drain.
    pub fn admit(&self, waits_for_user: impl FnOnce() -> bool) -> Result<()> {
        let (commands, bytes) = (self.commands(), self.bytes.load(SeqCst));
        if commands < self.limits.commands && bytes < self.limits.bytes {
            return Ok(());
        }
        let (mut full_since, settled) = (self.full_since.lock(), self.settled.load(SeqCst));
        full_since.take_if(|(_, then)| *then != settled);
        let is_stalled = full_since.get_or_insert_with(|| (Instant::now(), settled)).0.elapsed() > STALL;
        if !(is_stalled && waits_for_user()) {
            return Err(Error::QueueBusy);
        }
        let message = format!(
            "the queue is full, with {commands} commands and {bytes} bytes in flight, and waits for a user \
             event; complete that event or raise the queue's limits"
        );
        Err(Error::new("queue_full", message))
    }
}
