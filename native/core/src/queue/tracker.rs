//! The thread that notices when commands end, and tells their waiters.
//!
//! An event with waiters gets a driver callback, for latency. Everything else is found by sweeping the
//! busy queues, which costs a command nothing. Unless a driver is known to call back promptly, the sweeps
//! come quickly for as long as someone waits. With no busy queue the thread sleeps.

use super::event::{Event, Waiter};
use super::state::State;
use super::{Queue, held, staging};
use crate::device::Device;
use crate::device::quirks::Quirk;
use crate::driver::submission::Callback;
use crate::memory::context::{Context, LOSS_LISTENER};
use crate::runtime::exit::BusyQueue;
use crate::runtime::{blocking, thread_pool};
use crate::{Error, Result};
use crossbeam_channel::{Receiver, Sender, bounded, unbounded};
use lazy_static::lazy_static;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// Between sweeps. The pause doubles while they find nothing.
const PAUSE: RangeInclusive<Duration> = Duration::from_millis(1)..=Duration::from_millis(8);
/// The same while a waiter cannot rely on a callback.
const POLLING_PAUSE: RangeInclusive<Duration> = Duration::from_micros(50)..=Duration::from_micros(400);
/// Between looks at every watched event, which a sweep of a long out-of-order queue may not reach soon.
const WATCHED_PAUSE: Duration = Duration::from_millis(20);
/// Work that finds nothing is followed by a pause this many times its length.
const REST: u32 = 10;

enum Notice {
    Busy(Arc<Queue>, BusyQueue),
    Watch(Arc<Event>),
    /// The callback of the event with this key fired.
    Fired(usize),
    Settled(Arc<Event>, BTreeMap<u64, Waiter>),
    /// Look at everything now. Dropping the sender says that it is done.
    Sweep(Option<Sender<()>>),
    Lost(Arc<Device>, Error),
}

/// The host's, called on this thread once for each context that is lost. It must not block.
pub static LOSS_REPORTER: OnceLock<fn(&Device, &Error)> = OnceLock::new();

lazy_static! {
    static ref NOTICES: (Sender<Notice>, Receiver<Notice>) = unbounded();
    // Flushing can run the compiler.
    static ref STARTED: Result<()> =
        thread_pool::large_thread("opencl_tracker").spawn(run).map(drop).map_err(thread_pool::no_thread);
}

pub(super) fn start() -> Result<()> {
    LOSS_LISTENER.get_or_init(|| on_loss);
    STARTED.clone()
}

fn on_loss(context: &Context) {
    // A sweep fails the pending commands of a lost context.
    post(Notice::Sweep(None));
    context
        .check_alive()
        .err()
        .into_iter()
        .for_each(|why| post(Notice::Lost(context.devices[0].clone(), why)));
}

/// Sweeps `queue` until it is empty.
pub(super) fn track(queue: Arc<Queue>) {
    post(Notice::Busy(queue, BusyQueue::count()));
}

/// Sees to it that the end of `event` is noticed soon.
pub(super) fn watch(event: Arc<Event>) {
    post(Notice::Watch(event));
}

pub(super) fn deliver(event: Arc<Event>, waiters: BTreeMap<u64, Waiter>) {
    post(Notice::Settled(event, waiters));
}

/// Returns once every queue has been looked at, so that any fault so far is known.
pub fn sweep_now() -> Result<()> {
    blocking::check_may_block()?;
    start()?;
    let (done, is_done) = bounded(0);
    post(Notice::Sweep(Some(done)));
    let _ = is_done.recv();
    Ok(())
}

pub(super) struct Fired;

impl Callback for Fired {
    fn fired(key: usize) {
        post(Notice::Fired(key));
    }
}

/// Names an event to its callback, by an address that is never followed, so that a late callback is harmless.
pub(super) fn key(event: &Event) -> usize {
    std::ptr::from_ref(event).addr()
}

fn post(notice: Notice) {
    // The receiver is static, so sending cannot fail.
    let _ = NOTICES.0.send(notice);
}

struct Tracker {
    queues: Vec<(Arc<Queue>, BusyQueue)>,
    watched: FxHashMap<usize, Arc<Event>>,
    pause: Duration,
    next_sweep: Instant,
    next_watched_sweep: Instant,
}

fn run() {
    let mut tracker = Tracker {
        queues: Vec::new(),
        watched: FxHashMap::default(),
        pause: *PAUSE.start(),
        next_sweep: Instant::now(),
        next_watched_sweep: Instant::now(),
    };
    loop {
        thread_pool::survive(|| tracker.step());
    }
}

fn needs_polling(queue: &Queue) -> bool {
    !queue.device.quirks.has(Quirk::PromptCallbacks) && queue.is_watched()
}

impl Tracker {
    fn step(&mut self) {
        let notice = if self.queues.is_empty() {
            NOTICES.1.recv().ok()
        } else {
            NOTICES.1.recv_deadline(self.next_sweep).ok()
        };
        match notice {
            Some(Notice::Busy(queue, count)) => {
                if self.queues.is_empty() {
                    self.next_sweep = Instant::now() + *PAUSE.start();
                }
                self.sweep_soon(&queue);
                self.queues.push((queue, count));
            }
            Some(Notice::Watch(event)) => self.attend(event),
            Some(Notice::Fired(key)) => self.confirm(key),
            Some(Notice::Settled(event, waiters)) => {
                self.watched.remove(&key(&event));
                let outcome = event.outcome().expect("it has settled");
                waiters.into_values().for_each(|waiter| waiter(outcome.clone()));
            }
            Some(Notice::Sweep(_done)) => {
                self.next_watched_sweep = Instant::now();
                self.sweep();
                held::fail_those_of_lost_contexts();
                self.queues.iter().for_each(|(queue, _)| assist_profiled(queue));
            }
            Some(Notice::Lost(device, why)) => {
                LOSS_REPORTER.get().into_iter().for_each(|report| report(&device, &why))
            }
            None => {}
        }
        if !self.queues.is_empty() && Instant::now() >= self.next_sweep {
            self.sweep();
        }
    }

    fn sweep_soon(&mut self, queue: &Queue) {
        if needs_polling(queue) {
            self.pause = *POLLING_PAUSE.start();
        }
        self.next_sweep = self.next_sweep.min(Instant::now() + self.pause.min(*PAUSE.start()));
    }

    /// For an event's first waiter: gets the command running, and its end reported.
    fn attend(&mut self, event: Arc<Event>) {
        if event.context.is_lost() {
            event.poll();
        }
        match (event.state(), &event.queue) {
            (State::Complete | State::Failed, _) => return,
            (State::Staged, Some(queue)) if !queue.context.may_block => staging::request(queue),
            (State::Submitted, Some(queue)) => {
                flush(queue);
                event.ask_for_callback();
            }
            _ => {}
        }
        if let Some(queue) = event.queue.as_ref().filter(|queue| needs_polling(queue)) {
            self.sweep_soon(queue);
        }
        self.watched.insert(key(&event), event);
    }

    fn confirm(&mut self, key: usize) {
        // Some drivers call back just before they publish the status.
        if self.watched.get(&key).is_some_and(|event| !event.poll_briefly()) {
            self.next_watched_sweep = Instant::now();
            self.next_sweep = self.next_sweep.min(Instant::now() + *PAUSE.start());
        }
    }

    fn sweep(&mut self) {
        let (began, mut settled) = (Instant::now(), 0);
        self.queues.retain(|(queue, _)| {
            if !queue.staging.is_empty() && !queue.staging.is_being_submitted() {
                staging::request(queue);
            }
            flush(queue);
            settled += queue.flight.sweep(queue.in_order && !queue.context.is_lost());
            is_still_busy(queue)
        });
        let is_polling =
            self.queues.iter().any(|(queue, _)| needs_polling(queue) && !queue.flight.is_empty());
        let is_starting =
            || self.queues.iter().any(|(queue, _)| needs_polling(queue) && !queue.staging.is_empty());
        let pauses = if is_polling || is_starting() { POLLING_PAUSE } else { PAUSE };
        let longer = (self.pause * 2).max(began.elapsed() * REST);
        self.pause = if settled > 0 { *pauses.start() } else { longer.clamp(*pauses.start(), *pauses.end()) };

        let began = Instant::now();
        if began >= self.next_watched_sweep {
            self.watched.values().for_each(|event| _ = event.poll());
            let is_unordered = self.queues.iter().any(|(queue, _)| needs_polling(queue) && !queue.in_order);
            let least = if is_unordered { self.pause } else { WATCHED_PAUSE };
            self.next_watched_sweep =
                Instant::now() + (began.elapsed() * REST).clamp(least, Duration::from_secs(1));
        }
        self.next_sweep = Instant::now() + self.pause;
    }
}

/// A driver that may block is flushed by its submitter, so that it cannot keep this thread.
fn flush(queue: &Queue) {
    if !queue.context.may_block {
        // A failure is a loss, which the commands' events report.
        let _ = queue.flush_submitted();
    }
}

/// A profile awaits its commands by sweeps. With no wait in the driver, it would time them a core short.
fn assist_profiled(queue: &Queue) {
    if queue.device.quirks.has(Quirk::WorksInWaits) {
        queue.flight.newest_where(Event::wants_times).iter().for_each(Event::ask_for_callback);
    }
}

fn is_still_busy(queue: &Queue) -> bool {
    // Staging is looked at first, since a command joins the flight before it leaves there.
    let has_work = || !(queue.staging.is_empty() && queue.flight.is_empty());
    if has_work() {
        return true;
    }
    // A command that comes now either sees the flag down and reports the queue anew, or is seen here.
    queue.is_tracked.store(false, SeqCst);
    has_work() && !queue.is_tracked.swap(true, SeqCst)
}
