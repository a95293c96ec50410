//! Makes sure that no command sees what earlier owners left in new memory, or what a failed command
//! did not write.
//!
//! New memory is zeroed just before its first command, unless that command overwrites all of it. Later
//! commands wait for whichever of the two it was. A staged command reserves its place as the first, since
//! another queue's submitter could otherwise overtake it.

use super::Queue;
use super::event::{Event, WaitList};
use super::pending::Pending;
use super::state::State;
use crate::command::Action;
use crate::command::launch::Outputs;
use crate::memory::Memory;
use crate::memory::contents::{Contents, Definition, Moment};
use crate::profile::probe::Probe;
use crate::runtime::caller::Caller;
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::{Arc, Weak};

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
    /// The events of those fills, and of the other commands that are defining its memory.
    pub waits: WaitList,
    /// What it overwrites itself.
    pub claims: Claims,
}

/// Runs `stage`, which stages the command, having reserved for it the new memory that no other has.
pub(super) fn reserving(queue: &Queue, command: Pending, stage: impl FnOnce(Pending)) {
    let mut new =
        command.action.memories().map(|it| &it.storage().contents).filter(|it| !it.are_ready()).peekable();
    // Held until the command is staged, so that it follows only earlier ones, and no two wait for each other.
    let _alone = new.peek().map(|_| queue.context.claims.lock());
    for contents in new {
        contents.promise();
        contents.reserve(Arc::<Event>::downgrade(&command.event));
    }
    stage(command);
}

/// The command of another queue that has reserved the memory, if it has yet to reach the driver.
fn reserver(queue: &Queue, contents: &Contents) -> Option<Arc<Event>> {
    let event: Arc<Event> = contents.reserved_by()?.downcast().expect("only this module sets it");
    (event.state() == State::Staged && !event.is_on(queue)).then_some(event)
}

/// Plans a first use, with the queue's turn held. The error is a command of another queue that must
/// reach the driver first.
pub(super) fn plan(
    queue: &Arc<Queue>,
    event: &Arc<Event>,
    action: &Action,
) -> std::result::Result<Plan, Arc<Event>> {
    let _alone = queue.context.claims.lock();
    let mut plan = Plan::default();
    for memory in action.memories().map(Memory::storage).filter(|memory| !memory.contents.are_ready()) {
        match memory.contents.definition() {
            Definition::Defined => {}
            Definition::Pending(definer) => {
                let definer: Arc<Event> = definer.downcast().expect("only this module sets it");
                match definer.state() {
                    State::Submitted | State::Complete | State::Failed => plan.waits.push(definer),
                    // An earlier round of this loop has claimed the memory.
                    _ if definer.is_on(queue) => {}
                    _ => return Err(definer),
                }
            }
            Definition::Undefined => {
                if let Some(first) = reserver(queue, &memory.contents) {
                    return Err(first);
                }
                if action.overwrites(memory) {
                    plan.claims.add(memory, event);
                    continue;
                }
                let (fill, mut claims) = (Action::zero(memory), Claims::default());
                // This may be another thread than the one that made the command.
                let probe = event.probe.as_ref().map(|probe| Probe::new(probe.origin.clone()));
                let filled = Event::probed(queue, &fill, &[], None, probe);
                claims.add(memory, &filled);
                plan.waits.push(filled.clone());
                plan.fills.push((filled, fill, claims));
            }
        }
    }
    Ok(plan)
}

/// Fails if the command would use memory that a failed command should have written.
pub(super) fn check_written(queue: &Queue, event: &Event, action: &Action) -> Result<()> {
    for memory in action.memories().map(Memory::storage) {
        let Some(error) = memory.contents.failure(event.moment) else { continue };
        if matches!(action, Action::Unmap(_)) || action.overwrites(memory) {
            continue;
        }
        // A flow's read may be a copy between devices, which tells its caller nothing about this memory.
        if let Some(caller) = event.caller.filter(|_| action.is_observed() && event.task.is_none()) {
            queue.refusals.take(caller);
            memory.contents.note_heard(event.moment, caller);
        }
        return Err(error);
    }
    Ok(())
}

/// Records that the command's memory has been used. Call it once the driver has the command.
pub(super) fn note_used(event: &Event, action: &Action) {
    for memory in action.memories().map(Memory::storage).filter(|memory| !memory.contents.are_ready()) {
        memory.contents.note_used(event.moment, action.overwrites(memory));
    }
}

/// Makes it an error to use what a failed command should have written. If the command cannot have run, name its
/// `caller`: older contents then count again once that one has heard. Gives the storages that it poisoned.
pub(super) fn poison_outputs(
    event: &Event,
    action: &Action,
    error: &Error,
    caller: Option<Caller>,
) -> Vec<Weak<Memory>> {
    let mut poisoned = Vec::new();
    let is_spared = |storage: &Memory| event.task.as_ref().is_some_and(|task| task.only_reads(storage));
    for access in action.accesses().iter().filter(|it| it.writes() && !is_spared(&it.storage)) {
        access.storage.contents.poison(event.moment, error, caller);
        poisoned.push(Arc::downgrade(&access.storage));
    }
    poisoned
}

/// For a command that was cancelled: poisons only the results that it leaves with no contents at all.
pub(super) fn poison_unused_outputs(action: &Action, error: &Error) {
    if action.makes_results() {
        for access in action.accesses().iter().filter(|it| it.writes() && it.storage.contents.are_unused()) {
            // An earlier write that is still staged gives it contents after all.
            access.storage.contents.poison(Moment::BEFORE_ALL, error, None);
        }
    }
}
