//! The commands of one queue that the driver has, oldest first.

use super::event::Event;
use crate::runtime::spin_mutex::SpinMutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

/// How many unfinished commands of an out-of-order queue one sweep looks at.
const SWEEP_BUDGET: usize = 256;

#[derive(Default)]
#[repr(align(64))]
pub(super) struct Flight {
    slots: SpinMutex<Slots>,
    pub is_unflushed: AtomicBool,
}

#[derive(Default)]
struct Slots {
    /// A command that settles leaves a gap, until those before it have gone too.
    events: VecDeque<Option<Arc<Event>>>,
    /// The position of the front slot, among all commands that the queue has had.
    first: u64,
    /// Where the next sweep of an out-of-order queue goes on.
    cursor: u64,
}

impl Flight {
    /// Returns the position, for `remove`.
    pub fn push(&self, event: Arc<Event>) -> u64 {
        let mut slots = self.slots.lock();
        slots.events.push_back(Some(event));
        slots.first + slots.events.len() as u64 - 1
    }

    pub fn remove(&self, position: u64) {
        let mut slots = self.slots.lock();
        let index = (position - slots.first) as usize;
        let _event = slots.events[index].take();
        while slots.events.front().is_some_and(Option::is_none) {
            slots.events.pop_front();
            slots.first += 1;
        }
    }

    pub fn is_empty(&self) -> bool {
        self.slots.lock().events.is_empty()
    }

    /// Looks at only the latest few, since the lock must be brief.
    pub fn newest_where(&self, is_wanted: impl Fn(&Event) -> bool) -> Option<Arc<Event>> {
        let slots = self.slots.lock();
        slots.events.iter().rev().take(SWEEP_BUDGET).flatten().find(|event| is_wanted(event)).cloned()
    }

    /// The oldest unsettled command, unless that is `event` or came after it.
    pub fn oldest_before(&self, event: &Event) -> Option<Arc<Event>> {
        let slots = self.slots.lock();
        // Those that have settled are skipped, since their threads may not have removed them yet.
        let is_relevant = |other: &&Arc<Event>| std::ptr::eq(&***other, event) || !other.is_settled();
        let oldest = slots.events.iter().flatten().find(is_relevant)?;
        (!std::ptr::eq(&**oldest, event) && !event.is_settled()).then(|| oldest.clone())
    }

    /// Settles the commands that have ended, and returns how many there were.
    pub fn sweep(&self, in_order: bool) -> usize {
        let (mut position, end) = {
            let slots = self.slots.lock();
            let end = slots.first + slots.events.len() as u64;
            (if in_order || slots.cursor >= end { slots.first } else { slots.cursor }, end)
        };
        let (mut settled, mut budget) = (0, if in_order { 1 } else { SWEEP_BUDGET });
        while budget > 0 && position < end {
            match self.get(&mut position) {
                Some(event) if event.poll() => settled += 1,
                Some(_) => budget -= 1,
                None => {}
            }
            position += 1;
        }
        self.slots.lock().cursor = position;
        settled
    }

    /// Moves `position` up to the front, if that has passed it.
    fn get(&self, position: &mut u64) -> Option<Arc<Event>> {
        let slots = self.slots.lock();
        *position = slots.first.max(*position);
        slots.events.get((*position - slots.first) as usize)?.clone()
    }
}
