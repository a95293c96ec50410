//! Makes sure that no command sees what earlier owners left in new memory.
//!
//! New memory is zeroed just before its first command, unless that command overwrites all of it.
//! Commands on other queues wait for whichever of the two it was.

use crate::Result;
use crate::command::Action;
use crate::event::{Event, WaitList};
use crate::memory::Memory;
use crate::pace;
use crate::queue::{Limits, Queue};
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

    fn are_defined(&self) -> bool {
        self.defined.load(SeqCst)
    }

    pub fn conclude(&self, succeeded: bool) {
        // In this order, so that the contents never look blank on their way to being defined.
        self.defined.store(succeeded, SeqCst);
        let _event = self.defining.lock().take();
    }
}

pub(crate) fn enqueue(queue: &Arc<Queue>, action: Action, mut waits: WaitList) -> Result<Arc<Event>> {
    if action.memories().all(|memory| memory.storage().contents.are_defined()) {
        return queue.push(action, &waits);
    }
    let _alone = pace::lock(&queue.context.first_use)?;
    // Other queues must never come to wait for a user event that they did not name.
    let may_stall = queue.context.has_open_user_events();
    let mut overwritten = None;
    for memory in action.memories().map(Memory::storage) {
        let defining = memory.contents.defining.lock().clone();
        let event = match defining {
            Some(event) => event,
            None if memory.contents.are_defined() => continue,
            None if !may_stall && action.overwrites(memory) => {
                overwritten = Some(memory.clone());
                continue;
            }
            None if may_stall => {
                zero(&Queue::new(&queue.context, &queue.device, 0, Limits::default())?, memory)?
            }
            None => zero(queue, memory)?,
        };
        if !(queue.in_order && event.queue.as_ref().is_some_and(|own| Arc::ptr_eq(own, queue))) {
            waits.push(event);
        }
    }
    let event = queue.push(action, &waits)?;
    if let Some(memory) = overwritten {
        define(&memory, &event);
    }
    Ok(event)
}

fn zero(queue: &Arc<Queue>, memory: &Arc<Memory>) -> Result<Arc<Event>> {
    let event = queue.push(Action::zero(memory), &[])?;
    define(memory, &event);
    Ok(event)
}

fn define(memory: &Arc<Memory>, event: &Arc<Event>) {
    *memory.contents.defining.lock() = Some(event.clone());
    event.defines(memory);
}
