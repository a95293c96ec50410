//! The thread that notices when commands complete.
//!
//! Events with waiters get a driver callback, for latency. Everything else is found by a sweep,
//! which costs a command nothing and also covers callbacks that a driver never fires.

use crate::event::{Event, RETIRED_IN_PASSING};
use crate::queue::Queue;
use crate::{Result, driver, workers};
use crossbeam_channel::{Receiver, Sender, unbounded};
use lazy_static::lazy_static;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

const SHORTEST_PAUSE: Duration = Duration::from_millis(1);
const LONGEST_PAUSE: Duration = Duration::from_millis(8);
const WATCHED_SWEEP_PAUSE: Duration = Duration::from_millis(20);
/// A sweep that finds nothing is followed by a pause this many times its length.
const REST: u32 = 10;

enum Notice {
    Busy(Arc<Queue>),

    Watch(Arc<Event>),
    /// The callback of the event at this address fired. The address is only ever a key.
    Fired(usize),
}

lazy_static! {
    static ref NOTICES: (Sender<Notice>, Receiver<Notice>) = unbounded();
}
static BUSY_QUEUES: AtomicUsize = AtomicUsize::new(0);

pub(crate) fn start() -> Result<()> {
    // Flushing can run the compiler, or whole kernels on a simulator.
    workers::large_thread("opencl_tracker").spawn(run).map(drop).map_err(workers::no_thread)
}

/// Whether any queue has commands in flight.
pub fn is_busy() -> bool {
    BUSY_QUEUES.load(SeqCst) > 0
}

/// Sweeps `queue` until it is empty.
pub(crate) fn track(queue: Arc<Queue>) {
    BUSY_QUEUES.fetch_add(1, SeqCst);
    post(Notice::Busy(queue));
}

/// Calls the waiters of `event` once it has ended.
pub(crate) fn watch(event: Arc<Event>) {
    post(Notice::Watch(event));
}

pub(crate) fn ask_for_callback(event: &Event) {
    // Without the callback, the sweep still finds it.
    if let Some(raw) = event.raw() {
        let _ = driver::events::call_back(raw, key(event));
    }
}

/// Called on the driver's threads, or inside `ask_for_callback`: it must do nothing more than this.
pub(crate) fn fired(key: usize) {
    post(Notice::Fired(key));
}

pub(crate) fn key(event: &Event) -> usize {
    std::ptr::from_ref(event).addr()
}

fn post(notice: Notice) {
    // The receiver is static, so sending cannot fail.
    let _ = NOTICES.0.send(notice);
}

struct Tracker {
    queues: Vec<Arc<Queue>>,
    watched: FxHashMap<usize, Arc<Event>>,
    pause: Duration,
    next_sweep: Instant,
    next_watched_sweep: Instant,
}

fn run() {
    let mut tracker = Tracker {
        queues: Vec::new(),
        watched: FxHashMap::default(),
        pause: SHORTEST_PAUSE,
        next_sweep: Instant::now(),
        next_watched_sweep: Instant::now(),
    };
    loop {
        workers::survive(|| tracker.step());
    }
}

impl Tracker {
    fn step(&mut self) {
        let notice = if self.queues.is_empty() && self.watched.is_empty() {
            NOTICES.1.recv().ok()
        } else {
            NOTICES.1.recv_deadline(self.next_sweep).ok()
        };
        match notice {
            Some(Notice::Busy(queue)) => {
                let soon = Instant::now() + SHORTEST_PAUSE;
                let first = self.queues.is_empty();
                self.next_sweep = if first { soon } else { self.next_sweep.min(soon) };
                self.queues.push(queue);
            }
            Some(Notice::Watch(event)) => {
                event.attend();
                self.watched.insert(key(&event), event);
            }

            Some(Notice::Fired(key)) => self.confirm(key),
            None => {}
        }
        if Instant::now() >= self.next_sweep {
            self.sweep();
        }
    }

    fn confirm(&mut self, key: usize) {
        let Some(event) = self.watched.get(&key) else { return };
        let is_news = !event.is_settled();
        // Some drivers call back just before they publish the status.
        if event.poll_briefly() {
            // So that a waiter finds the memory of earlier commands free, and hears of those first.
            if is_news && event.queue.as_ref().is_some_and(|queue| queue.retire(RETIRED_IN_PASSING) > 1) {
                return fired(key);
            }
            event.deliver();
            self.watched.remove(&key);
        } else {
            self.next_watched_sweep = Instant::now();
            self.next_sweep = self.next_sweep.min(Instant::now() + SHORTEST_PAUSE);
        }
    }

    fn sweep(&mut self) {
        let began = Instant::now();
        let mut retired = 0;
        self.queues.retain(|queue| {
            retired += queue.sweep();
            let idle = queue.untrack_if_idle();
            BUSY_QUEUES.fetch_sub(usize::from(idle), SeqCst);
            !idle
        });
        self.pause = if retired > 0 {
            SHORTEST_PAUSE
        } else {
            (self.pause * 2).max(began.elapsed() * REST).min(LONGEST_PAUSE)
        };

        let began = Instant::now();
        if began >= self.next_watched_sweep {
            self.watched.retain(|_, event| {
                let settled = event.poll();
                if settled {
                    event.deliver();
                }
                !settled
            });
            let rest = (began.elapsed() * REST).min(Duration::from_secs(1));
            self.next_watched_sweep = Instant::now() + WATCHED_SWEEP_PAUSE.max(rest);
        }
        self.next_sweep = Instant::now() + self.pause;
    }
}
