//! Makes sure that no command sees what earlier owners left in new memory.
//!
//! New memory is zeroed just before its first command, unless that command overwrites all of it.
//! Later commands wait for whichever of the two it was.

use crate::Result;
use crate::command::Action;
use crate::event::{Event, WaitList};
use crate::launch::Outputs;
use crate::memory::Memory;
use crate::pace;
use crate::queue::Queue;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

pub(crate) struct Contents {
    defined: AtomicBool,
    /// The pending command that is defining them.
    defining: Mutex<Option<Arc<Event>>>,
}

impl Contents {
    pub fn new(defined: bool) -> Self {
        Self { defined: defined.into(), defining: Mutex::default() }
    }

    pub fn are_defined(&self) -> bool {
        self.defined.load(SeqCst)
    }

    /// Whether no command has used the memory yet.
    pub fn are_blank(&self) -> bool {
        self.defining.lock().is_none() && !self.are_defined()
    }

    pub fn conclude(&self, succeeded: bool) {
        // In this order, so that the contents never look blank on their way to being defined.
        self.defined.store(succeeded, SeqCst);
        let _event = self.defining.lock().take();
    }
}

pub(crate) fn enqueue(
    queue: &Arc<Queue>,
    event: &Arc<Event>,
    action: Action,
    mut waits: WaitList,
) -> Result<()> {
    if action.memories().all(|memory| memory.storage().contents.are_defined()) {
        return queue.push(event, action, &waits);
    }
    let _alone = pace::lock(&queue.context.first_use)?;
    let (mut overwritten, mut definers) = (Outputs::new(), WaitList::new());
    for memory in action.memories().map(Memory::storage) {
        let defining = memory.contents.defining.lock().clone();
        match defining {
            Some(definer) => definers.push(definer),
            None if memory.contents.are_defined() => {}
            None if action.overwrites(memory) => overwritten.push(memory.clone()),
            None => definers.push(zero(queue, memory)?),
        }
    }
    // Even in order on one queue, since a driver may carry on after a command that failed.
    waits.extend(definers);
    queue.push(event, action, &waits)?;
    overwritten.iter().for_each(|memory| define(memory, event));
    Ok(())
}

fn zero(queue: &Arc<Queue>, memory: &Arc<Memory>) -> Result<Arc<Event>> {
    let action = Action::zero(memory);
    let event = Event::of_command(queue, &action);
    queue.push(&event, action, &[])?;
    define(memory, &event);
    Ok(event)
}

fn define(memory: &Arc<Memory>, event: &Arc<Event>) {
    *memory.contents.defining.lock() = Some(event.clone());
    event.defines(memory);
}
