//! Commands that wait on the host for their turn to be given to the driver.
//!
//! With a driver that may block, every command is staged, and a submitter thread hands it over.
//!
//! With one that never does, staging only saves time: waking its threads costs more than the rest of an
//! enqueue. So a small write, or a launch for a queue that has work anyway, is staged, and whoever next
//! needs the queue hands over the batch. If nobody does, the tracker has a submitter do it.

use super::event::{Event, WaitList};
use super::pending::Pending;
use super::state::State;
use super::submit::{self, Stop, Turn};
use super::{Queue, first_use};
use crate::command::Action;
use crate::memory::Memory;
use crate::memory::contents::Moment;
use crate::runtime::blocking;
use crate::runtime::spin_mutex::SpinMutex;
use crate::runtime::thread_pool;
use crate::{Error, Result};
use parking_lot::{Mutex, MutexGuard};
use smallvec::smallvec;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// A thread that must not block hands over no more than this many, and with more a submitter is asked to.
const BATCH: usize = 24;
/// The largest write that is staged. Drivers may copy a whole batch of them at once.
const SMALL_WRITE: usize = 8 << 10;
/// A batch is slow if each command takes this long, which is far above what a busy machine explains.
const SLUGGISH: Duration = Duration::from_millis(1);
/// Between looks at whether another queue's submitter, which may be blocked, has got far enough.
const PATIENCE: Duration = Duration::from_micros(500);

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Staging {
    /// Oldest first. Never held across a driver call.
    commands: SpinMutex<VecDeque<Pending>>,
    turn: Mutex<Turn>,
    /// How many commands are in the list or in the turn's batch. It falls only once the driver has taken one.
    count: AtomicUsize,
    /// The requests for a submitter that have not been answered. While there are any, one is at work.
    requests: AtomicUsize,
    /// The last batch was slow, so threads that must not block keep clear of the next.
    is_sluggish: AtomicBool,
}

impl Staging {
    pub fn is_empty(&self) -> bool {
        self.count.load(SeqCst) == 0
    }

    pub fn is_being_submitted(&self) -> bool {
        self.requests.load(SeqCst) > 0 || self.turn.is_locked()
    }
}

/// Whether `action` gains by being staged for a driver that never blocks, and is safe to.
pub(super) fn pays(queue: &Queue, action: &Action, others_in_flight: usize) -> bool {
    let gains = match action {
        // On a dirty scheduler the NIF times the launch, to learn whether the driver is quick again.
        Action::Launch(_) => blocking::must_not_block() && others_in_flight > 0,
        // Nothing can see it before a later command or a wait, so even an idle queue loses nothing.
        Action::Write { data, .. } => blocking::must_not_block() && data.size() <= SMALL_WRITE,
        Action::Replay(_) => true,
        _ => false,
    };
    // A graph's results are new memory, and the next launch may read those. A failure is for the caller to hear of now.
    let is_usable = |memory: &Arc<Memory>| {
        let contents = &memory.storage().contents;
        contents.are_ready()
            || matches!(action, Action::Launch(_)) && contents.failure(Moment::now()).is_none()
    };
    // Profiling must see when a command was really given.
    gains
        && queue.in_order
        && !queue.is_profiled
        && action.memories().all(is_usable)
        && action.is_prevalidated(queue.target())
}

/// Puts a command at the end of the list. With `is_urgent`, a submitter is asked at once.
pub(super) fn stage(queue: &Arc<Queue>, pending: Pending, is_urgent: bool) {
    let count = queue.staging.count.fetch_add(1, SeqCst) + 1;
    first_use::reserving(queue, pending, |pending| {
        let mut commands = queue.staging.commands.lock();
        // With the list locked, so that whoever sees the state finds the command there.
        pending.event.stage();
        commands.push_back(pending);
    });
    if count == 1 {
        queue.track();
    }
    if is_urgent || count > BATCH {
        request(queue);
    }
}

/// Has a submitter thread hand over what is staged, and flush.
pub(super) fn request(queue: &Arc<Queue>) {
    if queue.staging.requests.fetch_add(1, SeqCst) > 0 {
        return;
    }
    let queue = queue.clone();
    thread_pool::submitters(queue.device.root_index).spawn_or_defer(move || {
        let requests = &queue.staging.requests;
        loop {
            let answered = requests.load(SeqCst);
            // A failure here is a loss, which the commands' events report.
            thread_pool::survive(|| drop(queue.flush_now()));
            if requests.fetch_sub(answered, SeqCst) == answered {
                return;
            }
        }
    });
}

/// Submits the command in `slot` on this thread, after those that are staged. A refused one stays there.
pub(super) fn submit_now(queue: &Arc<Queue>, slot: &mut Option<Pending>) -> Result<()> {
    loop {
        let attempt = submit::attempt(queue, &mut *take_turn(queue)?, slot);
        match attempt {
            Ok(()) => return Ok(()),
            Err(Stop::Behind(event)) => hand_over_through(event)?,
            // Its caller hears at once, and looks for a fault if the error could be the sign of one.
            Err(Stop::Refused(error) | Stop::Undiagnosed(error)) => return Err(error),
        }
    }
}

/// Gives the driver everything that was staged before this call, and keeps the turn.
pub(super) fn take_turn(queue: &Arc<Queue>) -> Result<MutexGuard<'_, Turn>> {
    queue.context.check_callable()?;
    loop {
        let mut turn = blocking::lock(&queue.staging.turn)?;
        let Some(first) = hand_over(queue, &mut turn, None)? else { return Ok(turn) };
        // No thread holds two turns, so queues that wait for each other cannot deadlock.
        drop(turn);
        // What it has so far must not wait for the other queue. A failure is a loss, which events report.
        let _ = queue.flush_submitted();
        hand_over_through(first)?;
    }
}

/// Sees to it that a command of another queue has reached the driver, or failed.
fn hand_over_through(event: Arc<Event>) -> Result<()> {
    let mut path: WaitList = smallvec![event];
    while let Some(event) = path.pop() {
        let Some(queue) = event.queue.as_ref().filter(|_| event.state() < State::Submitted) else { continue };
        let turn = &queue.staging.turn;
        let turn = if blocking::must_not_block() {
            Some(blocking::lock(turn)?)
        } else {
            turn.try_lock_for(PATIENCE)
        };
        match turn {
            None => path.push(event.clone()),
            Some(mut turn) if event.state() == State::Staged => {
                if let Some(first) = hand_over(queue, &mut turn, Some(&event))? {
                    path.extend([event.clone(), first]);
                }
            }
            // Whoever had the turn has submitted it, or has been refused.
            Some(_) => {}
        }
    }
    Ok(())
}

/// Submits staged commands up to `last`, or all. Returns a command of another queue if that must go first.
fn hand_over(queue: &Arc<Queue>, turn: &mut Turn, last: Option<&Arc<Event>>) -> Result<Option<Arc<Event>>> {
    let staging = &queue.staging;
    if staging.is_empty() {
        return Ok(None);
    }
    if staging.count.load(SeqCst) > BATCH {
        blocking::check_may_block()?;
    }
    let is_slow = !queue.context.may_block && staging.is_sluggish.load(SeqCst);
    let _slow = blocking::slow_if(is_slow, queue.context.driver())?;
    if turn.batch.is_empty() {
        turn.batch.shrink_to(64 * BATCH);
        std::mem::swap(&mut turn.batch, &mut staging.commands.lock());
    } else {
        turn.batch.append(&mut staging.commands.lock());
    }
    let (began, length) = (Instant::now(), turn.batch.len() as u32);
    while last.is_none_or(|last| last.state() == State::Staged) && !turn.batch.is_empty() {
        let mut slot = turn.batch.pop_front();
        // A panic is a refusal too, since the command's waiters must hear of its end.
        let attempt = thread_pool::catching(|| match turn.refusal.take() {
            Some(refusal) => Ok(Err(submit::diagnose(queue, refusal))),
            None => Ok(submit::attempt(queue, turn, &mut slot)),
        });
        match (attempt.unwrap_or_else(|panic| Err(panic.into())), slot) {
            (Err(Stop::Refused(error)), Some(pending)) if error.is_failure() => pending.fail(error),
            (Err(stop), Some(pending)) => {
                turn.batch.push_front(pending);
                return match stop {
                    Stop::Behind(event) => Ok(Some(event)),
                    Stop::Refused(not_now) => Err(not_now),
                    Stop::Undiagnosed(refusal) => {
                        turn.refusal = Some(refusal);
                        Err(Error::WouldBlock)
                    }
                };
            }
            _ => {}
        }
        staging.count.fetch_sub(1, SeqCst);
    }
    staging.is_sluggish.store(began.elapsed() > SLUGGISH * length.max(4), SeqCst);
    Ok(None)
}
