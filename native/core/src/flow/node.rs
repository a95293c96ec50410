//! A command as a node of a flow's graph: its event and its outcome, without its operands.

use crate::Error;
use crate::driver::submission::Submission;
use crate::memory::Memory;
use crate::queue::event::{Event, Task};
use crate::runtime::error::{DEVICE_LOST, TASK_FAILED};
use smallvec::SmallVec;
use std::sync::{Arc, OnceLock, Weak};
use std::time::Instant;

pub(super) struct Node {
    pub(super) id: u64,
    pub(super) name: Arc<str>,
    /// Its queue keeps the event until it has ended.
    pub(super) event: OnceLock<Weak<Event>>,
    pub(super) failure: OnceLock<Error>,
    pub(super) failures: Arc<Failures>,
    /// The serials of the memory that its command could write, but is declared only to read.
    pub(super) only_read: Serials,
    /// Only in a traced flow.
    pub(super) times: Option<Box<Times>>,
}

/// The failures of a whole flow.
#[derive(Default)]
pub(super) struct Failures {
    pub first: OnceLock<Error>,
    /// The name of the task that lost a context.
    pub faulted: OnceLock<Arc<str>>,
}

impl Failures {
    /// Names in the error of a lost context the task that was its cause, if one was.
    pub fn explain(&self, loss: Error) -> Error {
        match self.faulted.get() {
            Some(task) => blame(task, loss),
            None => loss,
        }
    }
}

#[derive(Default)]
pub(super) struct Times {
    pub enqueued: OnceLock<Instant>,
    /// When it was queued, started and ended, by the device's clock in nanoseconds.
    pub on_device: OnceLock<[u64; 3]>,
}

pub(super) type Serials = SmallVec<[u64; 2]>;
pub(super) type Nodes = SmallVec<[Arc<Node>; 4]>;

impl Node {
    pub(super) fn pending(&self) -> Option<Arc<Event>> {
        self.event.get()?.upgrade().filter(|event| !event.is_settled())
    }

    /// Whether the node can be forgotten, because no later command needs to follow it.
    fn is_forgettable(&self) -> bool {
        self.times.is_none() && self.pending().is_none() && self.failure.get().is_none()
    }
}

impl Task for Node {
    fn submitted(&self) {
        if let Some(times) = &self.times {
            times.enqueued.get_or_init(Instant::now);
        }
    }

    fn ran(&self, submission: &Submission) {
        if let Some(times) = &self.times
            && let Some(on_device) = submission.times(..)
        {
            times.on_device.get_or_init(|| on_device);
        }
    }

    /// The error comes back with the name of the first task that it stopped.
    fn failed(&self, error: Error) -> Error {
        let error = match error {
            _ if error.has_reason(TASK_FAILED) => error,
            _ if error.has_reason(DEVICE_LOST) => self.failures.explain(error),
            _ => blame(&self.name, error),
        };
        self.failures.first.get_or_init(|| error.clone());
        self.failure.get_or_init(|| error).clone()
    }

    fn only_reads(&self, storage: &Memory) -> bool {
        self.only_read.contains(&storage.serial)
    }

    fn faulted(&self) {
        self.failures.faulted.get_or_init(|| self.name.clone());
    }
}

fn blame(task: &str, error: Error) -> Error {
    error.because(TASK_FAILED).about(format_args!("task \"{task}\" failed"))
}

/// The commands that the next use of something must follow.
#[derive(Default)]
pub(super) struct Hazards {
    writer: Option<Arc<Node>>,
    /// The commands that have read since the last write.
    readers: Vec<Arc<Node>>,
}

impl Hazards {
    pub fn before(&self, writes: bool) -> impl Iterator<Item = &Arc<Node>> {
        self.writer.iter().chain(if writes { &self.readers[..] } else { &[] })
    }

    pub fn record(&mut self, node: &Arc<Node>, writes: bool) {
        if writes {
            self.writer = Some(node.clone());
            self.readers.clear();
        } else if !self.before(true).last().is_some_and(|last| Arc::ptr_eq(last, node)) {
            push_pruning(&mut self.readers, node, Node::is_forgettable);
        }
    }

    pub fn write_beside_readers(&mut self, node: Arc<Node>) {
        self.writer = Some(node);
    }

    pub fn are_forgettable(&self) -> bool {
        self.before(true).all(|node| node.is_forgettable())
    }
}

/// Drops what is `done` whenever the list would grow, at a constant cost for each node.
pub(super) fn push_pruning(nodes: &mut Vec<Arc<Node>>, node: &Arc<Node>, done: impl Fn(&Node) -> bool) {
    if nodes.len() == nodes.capacity() {
        nodes.retain(|node| !done(node));
        nodes.reserve(nodes.len());
    }
    nodes.push(node.clone());
}
