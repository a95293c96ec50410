//! Commands that wait on the host for a moment, to reach the driver together.
//!
//! Waking a driver's threads costs more than the rest of an enqueue. So a small write, or a launch
//! that has been accepted before for a queue that has work anyway, is only noted. Whoever next
//! needs the queue hands over all that are noted, or else a thread of our own does.

use crate::brief::Brief;
use crate::command::Action;
use crate::event::{Event, RETIRED_IN_PASSING};
use crate::queue::Queue;
use crate::transfer::{At, Place};
use crate::{Error, Result, pace, workers};
use crossbeam_channel::{Receiver, Sender, unbounded};
use lazy_static::lazy_static;
use parking_lot::Mutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// A hurried thread hands over no more than this many, and with more the submitter is asked to.
const BATCH: usize = 24;

/// Drivers may copy these at once, a whole batch of them.
const SMALL_WRITE: usize = 8 << 10;
/// For each command, and far above what a busy machine alone explains.
const SLUGGISH: Duration = Duration::from_millis(1);

lazy_static! {
    static ref REQUESTS: (Sender<Arc<Queue>>, Receiver<Arc<Queue>>) = unbounded();
}

#[derive(Default)]
pub(crate) struct Staging {
    /// Never held across a driver call.
    commands: Brief<VecDeque<(Arc<Event>, Action)>>,
    /// Held while they are handed over, which keeps their order.
    turn: Mutex<()>,
    /// It falls only once the driver has them.
    count: AtomicUsize,
    is_requested: AtomicBool,
    /// The last batch was slow, so hurried threads must stay clear of the next.
    is_sluggish: AtomicBool,
    /// What the driver said of one whose event may never be looked at.
    refusal: Mutex<Option<Error>>,
}

impl Staging {
    pub fn is_empty(&self) -> bool {
        self.count.load(SeqCst) == 0
    }

    /// Whether a waiter had better leave them to the submitter.
    pub fn are_taken_care_of(&self) -> bool {
        self.is_requested.load(SeqCst) || self.turn.is_locked()
    }

    pub fn take_refusal(&self) -> Result<()> {
        self.refusal.lock().take().map_or(Ok(()), |error| Err(error.about("an earlier command failed")))
    }
}

/// Whether `action` can only be refused for lack of resources, and gains by waiting.
pub(crate) fn suits(queue: &Queue, action: &Action) -> bool {
    let is_proven = match action {
        // Elsewhere a launch may be on trial for its speed, which needs the driver.
        Action::Launch(launch) => pace::is_hurried() && queue.in_flight() > 0 && launch.is_proven_on(queue),
        // Nothing can see it before a later command or a wait, so even an idle queue loses nothing.
        Action::Write { to: Place { memory, at: At::Offset(_) }, source, .. } => {
            pace::is_hurried()
                && source.size() <= SMALL_WRITE
                && memory.parent.is_none()
                && !memory.limits_host
        }
        Action::Replay(replay) => !replay.is_first(),
        _ => false,
    };
    queue.may_stage
        && is_proven
        && action.memories().all(|memory| memory.storage().contents.are_defined() && !memory.is_new_to(queue))
}

pub(crate) fn stage(queue: &Arc<Queue>, event: &Arc<Event>, action: Action) {
    let is_large = matches!(action, Action::Replay(_));
    event.note_staged(&action);
    let count = queue.staging.count.fetch_add(1, SeqCst) + 1;
    queue.staging.commands.lock().push_back((event.clone(), action));
    if count == 1 {
        queue.track();
    }
    if is_large || count > BATCH {
        request(queue);
    }
}

pub(crate) fn request(queue: &Arc<Queue>) {
    if !queue.staging.is_requested.swap(true, SeqCst) {
        // The receiver is static, so sending cannot fail.
        let _ = REQUESTS.0.send(queue.clone());
    }
}

/// Gives the driver everything that was staged before this call.
pub(crate) fn hand_over(queue: &Queue) -> Result<()> {
    let staging = &queue.staging;
    if staging.is_empty() {
        return Ok(());
    }
    let _turn = pace::lock(&staging.turn)?;
    let _slow = pace::slow_if(staging.is_sluggish.load(SeqCst))?;
    let mut batch = {
        let mut commands = staging.commands.lock();
        if commands.len() > BATCH || commands.iter().any(|(_, action)| matches!(action, Action::Replay(_))) {
            pace::needs_time()?;
        }
        let room = VecDeque::with_capacity(commands.len().min(4 * BATCH));
        std::mem::replace(&mut *commands, room)
    };
    let (began, length) = (Instant::now(), batch.len() as u32);
    while let Some((event, action)) = batch.pop_front() {
        match queue.enqueue(&action, &[]) {
            Ok(raw) => {
                // One callback settles several before it too.
                let is_followed = batch.front().is_some_and(|(next, _)| next.is_watched());
                queue.note_enqueued(
                    &event,
                    raw,
                    action,
                    !is_followed || batch.len() % RETIRED_IN_PASSING == 0,
                );
            }
            Err(error @ Error::Failed(_)) => {
                let error = error.because("command_failed");
                if event.task.is_none() {
                    staging.refusal.lock().get_or_insert(error.clone());
                }
                event.fail(error);
            }
            Err(not_now) => {
                let mut commands = staging.commands.lock();
                batch.into_iter().rev().chain([(event, action)]).for_each(|it| commands.push_front(it));
                return Err(not_now);
            }
        }
        staging.count.fetch_sub(1, SeqCst);
    }
    staging.is_sluggish.store(began.elapsed() > SLUGGISH * length.max(4), SeqCst);
    Ok(())
}

/// The submitter is not the tracker, whose waiters a long batch would keep.
pub(crate) fn start() -> Result<()> {
    let answer = |queue: Arc<Queue>| {
        queue.staging.is_requested.store(false, SeqCst);
        // A flush that fails is tried again by the next sweep.
        workers::survive(|| drop(queue.flush()));
    };
    let thread = workers::large_thread("opencl_submitter").spawn(move || REQUESTS.1.iter().for_each(answer));
    thread.map(drop).map_err(workers::no_thread)
}
