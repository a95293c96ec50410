//! The thread that releases driver objects, in the order they were dropped.

use crate::{Result, spare, workers};
use crossbeam_channel::{Receiver, Sender, unbounded};
use lazy_static::lazy_static;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

type Chore = Box<dyn FnOnce() + Send>;

/// While it naps, senders pay for no wake-up.
const NAP: Duration = Duration::from_millis(1);

lazy_static! {
    static ref CHORES: (Sender<Chore>, Receiver<Chore>) = unbounded();
}
static DEFERRED: AtomicU64 = AtomicU64::new(0);
static DONE: AtomicU64 = AtomicU64::new(0);

pub(crate) fn start() -> Result<()> {
    workers::large_thread("opencl_reaper").spawn(run).map(drop).map_err(workers::no_thread)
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
        let next =
            if spare::expire() { CHORES.1.recv_timeout(spare::KEPT_FOR).ok() } else { CHORES.1.recv().ok() };
        for chore in next.into_iter().chain(CHORES.1.try_iter()) {
            workers::survive(chore);
            DONE.fetch_add(1, SeqCst);
        }
        std::thread::sleep(NAP);
    }
}
