//! Makes sure that no command sees what earlier owners left in new memory, or what a failed command
//! did not write.
//!
//! New memory is zeroed just before its first command, unless that command overwrites all of it. Later
//! commands wait for whichever of the two it was.

use super::Queue;
use super::event::{Event, WaitList};
use super::state::State;
use crate::command::Action;
use crate::command::launch::Outputs;
use crate::memory::Memory;
use crate::memory::contents::Definition;
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::Arc;

/// The memory that one command is to define. Dropped unfulfilled, it leaves that undefined again.
#[derive(Default)]
pub(super) struct Claims(Outputs);

impl Claims {
    fn add(&mut self, memory: &Arc<Memory>, event: &Arc<Event>) {
        memory.contents.define(Definition::Pending(event.clone()));
        self.0.push(memory.clone());
    }

    pub fn fulfil(mut self) {
        self.0.drain(..).for_each(|memory| memory.contents.define(Definition::Defined));
    }
}

impl Drop for Claims {
    fn drop(&mut self) {
        self.0.drain(..).for_each(|memory| memory.contents.define(Definition::Undefined));
    }
}

/// What a command needs so that all its memory is defined.
#[derive(Default)]
pub(super) struct Plan {
    /// The fills that must be submitted before it.
    pub fills: SmallVec<[(Arc<Event>, Action, Claims); 0]>,
    /// Those, and the other commands that are defining its memory.
    pub waits: WaitList,
    /// What it overwrites itself.
    pub claims: Claims,
}

/// Call it with the queue's turn. The error is a command that another thread is just submitting, and
/// that must reach the driver first.
pub(super) fn plan(
    queue: &Arc<Queue>,
    event: &Arc<Event>,
    action: &Action,
) -> std::result::Result<Plan, Arc<Event>> {
    let mut plan = Plan::default();
    let unready = || action.memories().map(Memory::storage).filter(|memory| !memory.contents.are_ready());
    if unready().next().is_none() {
        return Ok(plan);
    }
    let _alone = queue.context.claims.lock();
    for memory in unready() {
        match memory.contents.definition() {
            Definition::Defined => {}
            Definition::Pending(definer) => {
                let definer: Arc<Event> = definer.downcast().expect("only this module sets it");
                match definer.state() {
                    State::Submitted | State::Complete | State::Failed => plan.waits.push(definer),
                    // An earlier round of this loop has claimed it.
                    _ if definer.is_on(queue) => {}
                    _ => return Err(definer),
                }
            }
            Definition::Undefined if action.overwrites(memory) => plan.claims.add(memory, event),
            Definition::Undefined => {
                let (fill, mut claims) = (Action::zero(memory), Claims::default());
                let filled = Event::of_command(queue, &fill, &[], None);
                claims.add(memory, &filled);
                plan.waits.push(filled.clone());
                plan.fills.push((filled, fill, claims));
            }
        }
    }
    Ok(plan)
}

/// Fails if the command would use memory that a failed command should have written. Where that has
/// older contents, a read reports it once, and after that they can be used.
pub(super) fn check_written(action: &Action) -> Result<()> {
    for memory in action.memories().map(Memory::storage) {
        let Some(failure) = memory.contents.failure() else { continue };
        if matches!(action, Action::Unmap(_)) || action.overwrites(memory) {
            continue;
        }
        if action.is_observed() && !memory.contents.are_undefined() {
            memory.contents.set_failure(None);
        }
        return Err(failure);
    }
    Ok(())
}

/// Call it once the driver has the command, which sets whatever it overwrites.
pub(super) fn forget_failures(action: &Action) {
    for memory in action.memories().map(Memory::storage) {
        if memory.contents.failure().is_some() && action.overwrites(memory) {
            memory.contents.set_failure(None);
        }
    }
}

/// For a command whose failure its caller may never look at: all that it should have written.
pub(super) fn mark_written(action: &Action, failure: &Error) {
    for access in action.accesses().iter().filter(|access| access.writes()) {
        access.storage.contents.set_failure(Some(failure.clone()));
    }
}

/// For a command that was cancelled: the results that it leaves with no contents at all.
pub(super) fn mark_results(action: &Action, failure: &Error) {
    for access in action.accesses().iter().filter(|access| access.writes()) {
        let is_result = matches!(action, Action::Launch(_) | Action::Replay(_) | Action::Copy { .. });
        if is_result && access.storage.contents.are_undefined() {
            access.storage.contents.set_failure(Some(failure.clone()));
        }
    }
}
