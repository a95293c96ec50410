//! The queues that a flow has on one device.

use crate::Result;
use crate::queue::event::Event;
use crate::queue::{Limits, Queue};
use crate::sys::*;
use std::sync::{Arc, Weak};

pub(super) struct Lanes {
    /// In-order queues. The last is for copies between devices, which then wait behind no kernel.
    pub queues: Vec<Arc<Queue>>,
    /// The latest command of each queue but the one for copies.
    tails: Vec<Weak<Event>>,
}

impl Lanes {
    pub fn new(base: &Queue, count: usize, limits: Limits, profiling: bool) -> Result<Self> {
        let properties = if profiling { CL_QUEUE_PROFILING_ENABLE } else { 0 };
        let queues = (0..=count).map(|_| Queue::new(&base.context, &base.device, properties, limits));
        Ok(Self { queues: queues.collect::<Result<_>>()?, tails: (0..count).map(|_| Weak::new()).collect() })
    }

    pub fn for_copies(&self) -> usize {
        self.tails.len()
    }

    pub fn admit_copy(&self) -> Result<()> {
        self.queues[self.for_copies()].admit()
    }

    /// A command goes behind one that it must follow anyway, or else where least is ahead of it.
    pub fn choose(&self, after: &[Arc<Event>]) -> usize {
        let is_awaited = |tail: &Weak<Event>| after.iter().any(|event| Arc::as_ptr(event) == tail.as_ptr());
        let emptiest =
            || (0..self.tails.len()).min_by_key(|&lane| self.queues[lane].in_flight()).unwrap_or(0);
        self.tails.iter().position(is_awaited).unwrap_or_else(emptiest)
    }

    pub fn note(&mut self, lane: usize, event: &Arc<Event>) {
        if let Some(tail) = self.tails.get_mut(lane) {
            *tail = Arc::downgrade(event);
        }
    }
}
