//! Orders a command with the queue or flow that its arrays belong to, when it is given to another.
//!
//! The command waits for what the array's home has so far. `queue::foreign` makes later commands wait for it.

use super::{FlowDevice, graph};
use crate::Result;
use crate::command::Command;
use crate::memory::Memory;
use crate::queue::event::WaitList;
use crate::queue::{Accepted, Queue, foreign};
use std::sync::Arc;

#[derive(Clone)]
pub enum Home {
    Queue(Arc<Queue>),
    Flow(Arc<FlowDevice>),
}

/// An array that a command uses away from its home.
#[derive(Clone)]
pub struct Foreign {
    pub memory: Arc<Memory>,
    pub home: Home,
}

/// What one command does with such an array.
pub struct ForeignUse {
    pub(super) storage: Arc<Memory>,
    pub(super) writes: bool,
    /// The work of the array's home.
    pub(super) after: WaitList,
}

impl ForeignUse {
    pub fn all(arrays: &[Foreign], Command(action): &Command) -> Result<Vec<Self>> {
        if arrays.is_empty() {
            return Ok(Vec::new());
        }
        let (mut uses, accesses) = (Vec::new(), action.accesses());
        for Foreign { memory, home } in arrays {
            let storage = memory.storage();
            let own = accesses.iter().filter(|access| Arc::ptr_eq(&access.storage, storage));
            // A replay may have been given another array in its place.
            let Some(writes) = own.map(|access| access.writes()).max() else { continue };
            uses.push(Self { storage: storage.clone(), writes, after: home.work_on(memory, writes)? });
        }
        Ok(uses)
    }
}

/// Gives a command to a plain queue. A flow takes the uses in its `Scope`.
pub fn submit(
    queue: &Arc<Queue>,
    command: Command,
    mut waits: WaitList,
    arrays: &[Foreign],
) -> Result<Accepted> {
    let uses = ForeignUse::all(arrays, &command)?;
    waits.extend(uses.iter().flat_map(|it| it.after.iter().cloned()));
    let accepted = queue.submit(command, waits)?;
    uses.iter().for_each(|it| foreign::note(&it.storage, &accepted.event, it.writes));
    Ok(accepted)
}

impl Home {
    /// The events after which `memory` is up to date, and may be read or written.
    pub fn work_on(&self, memory: &Arc<Memory>, writes: bool) -> Result<WaitList> {
        match self {
            Self::Queue(queue) => graph::markers([queue].into_iter()),
            Self::Flow(device) => device.lend(memory, writes),
        }
    }
}
