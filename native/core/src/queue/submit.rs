//! Gives one command to the driver. Every command of every queue, flow and replay passes through here.

use super::event::{self, Event, Running, WaitList};
use super::first_use::{self, Claims, Plan};
use super::pending::{Pending, Route};
use super::state::State;
use super::{Queue, tracker};
use crate::Error;
use crate::command::Action;
use crate::device::quirks::Quirk;
use crate::driver::commands::Enqueuer;
use crate::driver::submission::Submission;
use crate::runtime::error::COMMAND_FAILED;
use crate::runtime::{blocking, thread_pool};
use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Weak};

/// Of several watched commands in a row, one in this many gets a callback, which settles those before it.
const CALLBACK_STRIDE: usize = 16;

/// The right to give a queue's commands to the driver, which keeps them in order.
#[derive(Default)]
#[repr(align(64))]
pub(super) struct Turn {
    /// Staged commands that have been taken from the list, oldest first.
    pub batch: VecDeque<Pending>,
    /// The driver's refusal of the batch's first command, while that is [`Stop::Undiagnosed`].
    pub refusal: Option<Error>,
    /// The latest barrier of an out-of-order queue.
    barrier: Weak<Event>,
}

/// Why a command was not submitted.
pub(super) enum Stop {
    /// This command of another queue must reach the driver first.
    Behind(Arc<Event>),
    Refused(Error),
    /// Refused by the driver, on a thread that must not block and so cannot look for a fault behind that.
    Undiagnosed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

/// Takes the command out of `slot` if the driver accepts it.
pub(super) fn attempt(queue: &Arc<Queue>, turn: &mut Turn, slot: &mut Option<Pending>) -> Result<(), Stop> {
    let Some(Pending { action, route, .. }) = &*slot else { return Ok(()) };
    // Only a prevalidated command goes unconfirmed, and the driver has done its like before.
    let (target, is_routine) = (queue.target(), matches!(route, Route::Unconfirmed));
    let may_compile = !is_routine && action.may_compile(target);
    // A slow call moves quick ones off normal schedulers. With a driver that may block, none runs there anyway.
    let is_slow = !is_routine
        && !queue.context.may_block
        && (action.host_bytes() > blocking::QUICK_BYTES || action.uses_new_memory(target));
    // Drivers put work off until the flush, so that belongs to the slow part.
    let mut submit_and_flush = || submit(queue, turn, slot).map(|()| drop(queue.flush_submitted()));
    if may_compile {
        thread_pool::on_large_stack(queue.context.driver(), || Ok(submit_and_flush()))?
    } else if is_slow {
        let _slow = blocking::slow(queue.context.driver())?;
        submit_and_flush()
    } else {
        submit(queue, turn, slot)
    }
}

fn submit(queue: &Arc<Queue>, turn: &mut Turn, slot: &mut Option<Pending>) -> Result<(), Stop> {
    let Some(command @ Pending { event, action, waits, .. }) = &*slot else { return Ok(()) };
    if let Some(staged) = waits.iter().find(|event| event.state() == State::Staged) {
        return Err(Stop::Behind(staged.clone()));
    }
    event::check_none_failed(waits).and_then(|()| event::check_none_failed(command.shares_fate_with()))?;
    queue.context.check_alive()?;
    let is_ready = action.memories().all(|memory| memory.storage().contents.are_ready());
    if !is_ready {
        first_use::check_written(queue, event, action)?;
    }
    if event.task.is_none() && matches!(action, Action::Marker) {
        event.caller.and_then(|caller| queue.refusals.take(caller)).map_or(Ok(()), Err)?;
    }

    queue.choose_for(event)?;
    let plan = if is_ready {
        Plan::default()
    } else {
        first_use::plan(queue, event, action).map_err(Stop::Behind)?
    };
    for (event, fill, claims) in plan.fills {
        let (submission, earlier) = enqueue(queue, turn, &event, &fill, std::iter::empty())?;
        start(queue, &event, submission, earlier, fill, claims);
    }
    let (submission, earlier) = enqueue(queue, turn, event, action, waits.iter().chain(&plan.waits))?;
    if !is_ready {
        first_use::note_used(event, action);
    }

    let Some(Pending { event, action, route, .. }) = slot.take() else { return Ok(()) };
    if !matches!(route, Route::Unconfirmed) || action.is_observed() {
        action.note_used_on(queue.target());
    }
    if !queue.in_order && matches!(action, Action::Barrier) {
        turn.barrier = Arc::downgrade(&event);
    }
    if start(queue, &event, submission, earlier, action, plan.claims) {
        let is_followed = queue.in_order && turn.batch.front().is_some_and(|next| next.event.is_watched());
        if !is_followed || turn.batch.len().is_multiple_of(CALLBACK_STRIDE) {
            event.ask_for_callback();
        }
    }
    if queue.device.quirks.has(Quirk::FlushEndsTogether) {
        // A failure is a loss, which the command's event reports.
        let _ = queue.flush_submitted();
    }
    if let Route::Confirmed(confirmation) = route {
        confirmation.end(Ok(()));
    }
    Ok(())
}

/// Makes the driver calls. Also gives the commands that this one waits for, and that have not completed.
fn enqueue<'a>(
    queue: &Arc<Queue>,
    turn: &Turn,
    event: &Event,
    action: &Action,
    waits: impl Iterator<Item = &'a Arc<Event>>,
) -> Result<(Submission, WaitList), Stop> {
    let mut earlier: WaitList = waits.filter(|event| event.state() != State::Complete).cloned().collect();
    let is_needed = |event: &&Arc<Event>| !(event.is_settled() || queue.in_order && event.is_on(queue));
    // OpenCL requires this of an event that another queue waits for.
    for other in earlier.iter().filter(|event| !event.is_on(queue)).filter_map(|event| event.queue.as_ref()) {
        other.flush_submitted()?;
    }
    let needed = earlier.iter().filter(is_needed).filter_map(|event| event.submission());
    let mut enqueuer = Enqueuer::new(queue.current(), queue.in_order, needed);
    if event.wants_times() {
        enqueuer.time_steps();
    }
    let result = action.enqueue(queue.target(), &mut enqueuer);
    if result.is_ok() {
        queue.note_enqueued(event, action, &mut enqueuer);
    }
    let submission = enqueuer.finish();
    earlier.extend(turn.barrier.upgrade());
    let Err(error) = result else { return Ok((submission, earlier)) };

    if submission.is_empty() {
        return Err(diagnose(queue, error));
    }
    // The parts that the driver did take still need their memory, so they go on as a command of their own.
    let remnant = Event::probed(queue, action, &[], None, None);
    start(queue, &remnant, submission, earlier, action.clone(), Claims::default());
    // The reason changes, since for a lack of memory the caller would make the whole command again.
    Err(diagnose(queue, if action.is_repeatable() { error } else { error.because(COMMAND_FAILED) }))
}

/// The error for a refusal. That may be the first sign of a fault, and must not then pass for a lack of memory.
pub(super) fn diagnose(queue: &Queue, error: Error) -> Stop {
    if !error.is_failure() {
        return Stop::Refused(error);
    }
    // The fault may be on any queue of the context.
    let swept = tracker::sweep_now();
    let error = queue.context.after_failure(error);
    if matches!(swept, Err(Error::WouldBlock)) { Stop::Undiagnosed(error) } else { Stop::Refused(error) }
}

/// Puts a command that the driver has taken in flight. True if anyone waits for it.
fn start(
    queue: &Arc<Queue>,
    event: &Arc<Event>,
    mut submission: Submission,
    earlier: WaitList,
    action: Action,
    claims: Claims,
) -> bool {
    let needs_callback = queue.device.quirks.has(Quirk::StatusQueryBlocks);
    if needs_callback {
        submission.rely_on_callback();
    }
    if !earlier.is_empty() {
        *event.earlier.lock() = earlier;
    }
    queue.flight.is_unflushed.store(true, SeqCst);
    let position = queue.flight.push(event.clone());
    let is_watched = event.submit(submission, Running { action, claims, position });
    if needs_callback {
        // Once the command runs, asking would block.
        event.ask_for_callback();
    }
    queue.track();
    is_watched
}
