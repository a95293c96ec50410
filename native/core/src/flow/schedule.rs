//! Puts commands on a flow's queues, each behind those that it must follow.

use super::lanes::Lanes;
use super::node::{self, Failures, Node, Nodes, Serials};
use super::trace::{self, Entry};
use crate::command::Action;
use crate::queue::event::{self, Event, Task, WaitList};
use crate::queue::{Queue, gate};
use crate::runtime::blocking;
use crate::{Error, Result};
use std::sync::{Arc, OnceLock};

/// A thread that must not block looks at no more commands than this.
const QUICK_NODES: usize = 128;

pub(super) struct Schedule {
    pub places: Vec<Lanes>,
    /// What every new command follows: the work of the base queues, and barriers.
    pub follows: WaitList,
    pub failures: Arc<Failures>,
    pub log: Option<trace::Log>,
    /// Every command that has not ended. Those that have are removed lazily.
    recent: Vec<Arc<Node>>,
    next_id: u64,
}

pub(super) struct Step {
    pub place: usize,
    pub is_copy: bool,
    pub name: Arc<str>,
    /// What the commands of one explicit task have in common.
    pub task: Option<u64>,
    pub after: Nodes,
    /// Events that are not the flow's own.
    pub waits: WaitList,
    pub only_read: Serials,
}

impl Step {
    pub fn new(place: usize, name: Arc<str>) -> Self {
        Self {
            place,
            is_copy: false,
            name,
            task: None,
            after: Nodes::new(),
            waits: WaitList::new(),
            only_read: Serials::new(),
        }
    }

    fn sort(&mut self) {
        self.after.sort_unstable_by_key(|node| node.id);
        self.after.dedup_by_key(|node| node.id);
    }

    fn inherited_failure(&self) -> Option<Error> {
        self.after.iter().find_map(|node| node.failure.get().cloned())
    }
}

impl Schedule {
    pub fn new(places: Vec<Lanes>, follows: WaitList, log: Option<trace::Log>) -> Self {
        Self { places, follows, failures: Arc::default(), log, recent: Vec::new(), next_id: 0 }
    }

    /// A command that follows a failed one is accepted, and fails.
    pub fn add(&mut self, mut step: Step, action: Action) -> Result<(Arc<Node>, Arc<Event>)> {
        if step.after.len() > QUICK_NODES {
            blocking::check_may_block()?;
        }
        step.sort();
        // The checks are in this order so that no failed node is taken for complete.
        let mut earlier: WaitList = step.after.iter().filter_map(|node| node.pending()).collect();
        let inherited = step.inherited_failure();
        self.follows.retain(|event| !matches!(event.outcome(), Some(Ok(_))));

        let lanes = &self.places[step.place];
        let lane = if step.is_copy { lanes.for_copies() } else { lanes.choose(&earlier) };
        let queue = lanes.queues[lane].clone();
        action.check_for(queue.target())?;
        // A copy has been admitted at both its ends, and one that cannot run fails like any other.
        if !step.is_copy {
            queue.context.check_alive().map_err(|error| self.failures.explain(error))?;
            queue.admit()?;
        }
        earlier.extend(step.waits.drain(..).chain(self.follows.iter().cloned()));
        let node = self.node(&step);
        let event = Event::of_command(&queue, &action, &[], Some(node.clone()));
        node.event.get_or_init(|| Arc::downgrade(&event));

        let failure = inherited.map_or(Ok(()), Err);
        if let Err(error) = failure.and_then(|()| event::check_none_failed(&earlier)) {
            Queue::cancel(event.clone(), action, error);
        } else {
            let waits = earlier.iter().map(|it| {
                // A relayed write needs its bytes when it is submitted, so it waits for them on the host.
                let is_near =
                    Arc::ptr_eq(&it.context, &queue.context) && !(step.is_copy && it.result_size() > 0);
                if is_near { it.clone() } else { gate::bridge(&queue.context, it.clone()) }
            });
            queue.dispatch(event.clone(), action, waits.collect())?;
        }

        self.places[step.place].note(lane, &event);
        node::push_pruning(&mut self.recent, &node, |node| node.pending().is_none());
        self.count(&node, &step, lane);
        Ok((node, event))
    }

    /// A node with no command, which has failed already, and its error.
    pub fn add_failed(&mut self, mut step: Step, why: Error) -> (Arc<Node>, Error) {
        step.sort();
        let node = self.node(&step);
        let error = node.failed(step.inherited_failure().unwrap_or(why));
        self.count(&node, &step, 0);
        (node, error)
    }

    fn node(&self, step: &Step) -> Arc<Node> {
        Arc::new(Node {
            id: self.next_id,
            name: step.name.clone(),
            event: OnceLock::new(),
            failure: OnceLock::new(),
            failures: self.failures.clone(),
            only_read: step.only_read.clone(),
            times: self.log.as_ref().map(|_| Box::default()),
        })
    }

    fn count(&mut self, node: &Arc<Node>, step: &Step, lane: usize) {
        self.next_id += 1;
        if let Some(log) = &self.log {
            let after = step.after.iter().map(|node| node.id).collect();
            log.lock().push(Entry { node: node.clone(), task: step.task, place: step.place, lane, after });
        }
    }

    /// Everything that has not ended, oldest first.
    pub fn pending(&mut self) -> Result<Vec<Arc<Event>>> {
        if self.recent.len() > QUICK_NODES {
            blocking::check_may_block()?;
        }
        self.recent.retain(|node| node.pending().is_some());
        Ok(self.follows.iter().cloned().chain(self.recent.iter().filter_map(|node| node.pending())).collect())
    }
}
