//! The thread that releases driver objects, in the order they were dropped.

use super::host_buffer;
use crate::Result;
use crate::runtime::thread_pool;
use crossbeam_channel::{Receiver, Sender, unbounded};
use lazy_static::lazy_static;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

type Chore = Box<dyn FnOnce() + Send>;

/// The reaper sleeps this long between rounds, so that a stream of chores does not pay to wake it for each.
const NAP: Duration = Duration::from_millis(1);

lazy_static! {
    static ref CHORES: (Sender<Chore>, Receiver<Chore>) = unbounded();
}
static DEFERRED: AtomicU64 = AtomicU64::new(0);
static DONE: AtomicU64 = AtomicU64::new(0);

pub(crate) fn start() -> Result<()> {
    thread_pool::large_thread("opencl_reaper").spawn(run).map(drop).map_err(thread_pool::no_thread)
}

pub fn defer(chore: impl FnOnce() + Send + 'static) {
    DEFERRED.fetch_add(1, SeqCst);
    // The receiver is static, so sending cannot fail.
    let _ = CHORES.0.send(Box::new(chore));
}

/// How many chores wait for the reaper.
pub fn backlog() -> u64 {
    let done = DONE.load(SeqCst);
    DEFERRED.load(SeqCst) - done
}

fn run() {
    loop {
        let next = if host_buffer::expire() {
            CHORES.1.recv_timeout(host_buffer::KEPT_FOR).ok()
        } else {
            CHORES.1.recv().ok()
        };
        for chore in next.into_iter().chain(CHORES.1.try_iter()) {
            thread_pool::survive(chore);
            DONE.fetch_add(1, SeqCst);
        }
        std::thread::sleep(NAP);
    }
}
