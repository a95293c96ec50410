//! Explicit tasks whose function is still running, so that one that does not return counts as failed.

use super::graph::Graph;
use super::schedule::Step;
use super::{Flow, FlowDevice, Scope};
use crate::command::access::Mode;
use crate::memory::Memory;
use crate::runtime::blocking;
use crate::runtime::caller::{self, Caller};
use crate::runtime::error::COMMAND_FAILED;
use crate::runtime::spin_mutex::SpinMutex;
use crate::{Error, Result};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, Weak};

/// A thread that must not block asks after the owners of no more tasks than this.
const QUICK_TASKS: usize = 2048;

/// The open tasks that have written an array from outside their flow, which can be read without using the flow.
static EXPOSED: SpinMutex<BTreeMap<u64, (Caller, Weak<Flow>)>> = SpinMutex::new(BTreeMap::new());
static ARE_ANY_EXPOSED: AtomicBool = AtomicBool::new(false);

pub(super) struct OpenTask {
    owner: Caller,
    place: usize,
    scope: Scope,
}

impl FlowDevice {
    /// `key` names it to `end_task`. It is the scope's task, unless this one is inside another.
    pub fn begin_task(&self, key: u64, scope: Scope, owner: Caller) -> Result<()> {
        self.with_graph(|graph| {
            graph.open.insert(key, OpenTask { owner, place: self.place, scope });
            self.flow.has_open_tasks.store(true, SeqCst);
            Ok(())
        })
    }

    /// With a `failure`, the task fails, and with it whatever comes to depend on it.
    pub fn end_task(&self, key: u64, failure: Option<&str>) -> Result<()> {
        // The flow may have been finalized meanwhile.
        if let Some(graph) = blocking::lock(&self.flow.graph)?.as_mut() {
            failure.map_or(Ok(()), |why| fail(graph, key, why))?;
            graph.open.remove(&key);
            self.flow.has_open_tasks.store(!graph.open.is_empty(), SeqCst);
        }
        forget_exposed(key);
        Ok(())
    }

    /// Call it before a command is taken.
    pub(super) fn note_exposure(&self, scope: &Scope) {
        if scope.foreign.iter().any(|array| array.writes)
            && let (Some(task), Some(owner)) = (scope.task, caller::current())
        {
            let mut exposed = EXPOSED.lock();
            exposed.insert(task, (owner, Arc::downgrade(&self.flow)));
            ARE_ANY_EXPOSED.store(true, SeqCst);
        }
    }

    /// Fails the tasks whose owner has gone. Call it before each use of the flow: the notice of an exit would
    /// race with whoever else has heard of it, and reads the task's results.
    pub fn fail_orphans(&self, is_alive: impl Fn(Caller) -> bool) -> Result<()> {
        if !self.flow.has_open_tasks.load(SeqCst) {
            return Ok(());
        }
        let mut graph = blocking::lock(&self.flow.graph)?;
        let Some(graph) = graph.as_mut() else { return Ok(()) };
        if graph.open.len() > QUICK_TASKS {
            blocking::check_may_block()?;
        }
        fail_each(graph, |task| !is_alive(task.owner), "its process exited before it had ended")
    }
}

/// [`FlowDevice::fail_orphans`] for the flows whose orphans any command may depend on. Call it before each.
#[inline]
pub fn fail_exposed_orphans(is_alive: impl Fn(Caller) -> bool) -> Result<()> {
    if !ARE_ANY_EXPOSED.load(SeqCst) {
        return Ok(());
    }
    let orphans: Vec<_> = {
        let exposed = EXPOSED.lock();
        if exposed.len() > QUICK_TASKS {
            blocking::check_may_block()?;
        }
        exposed
            .iter()
            .filter(|(_, (owner, _))| !is_alive(*owner))
            .map(|(&task, (_, flow))| (task, flow.clone()))
            .collect()
    };
    for (task, flow) in orphans {
        flow.upgrade().map_or(Ok(()), |flow| FlowDevice { flow, place: 0 }.fail_orphans(&is_alive))?;
        forget_exposed(task);
    }
    Ok(())
}

fn forget_exposed(task: u64) {
    if ARE_ANY_EXPOSED.load(SeqCst) {
        let mut exposed = EXPOSED.lock();
        exposed.remove(&task);
        ARE_ANY_EXPOSED.store(!exposed.is_empty(), SeqCst);
    }
}

pub(super) fn fail_each(graph: &mut Graph, has_failed: impl Fn(&OpenTask) -> bool, why: &str) -> Result<()> {
    let mut keys: Vec<_> =
        graph.open.iter().filter(|(_, task)| has_failed(task)).map(|(&key, _)| key).collect();
    keys.sort_unstable();
    for key in keys {
        fail(graph, key, why)?;
        graph.open.remove(&key);
    }
    Ok(())
}

fn fail(graph: &mut Graph, key: u64, why: &str) -> Result<()> {
    let Some(OpenTask { place, scope, .. }) = graph.open.get(&key) else { return Ok(()) };
    let step = Step {
        task: scope.task,
        ..Step::new(*place, scope.name.clone().unwrap_or_else(|| "unnamed".into()))
    };
    let declared = scope.declared.iter().filter(|(_, mode)| *mode != Mode::Read);
    let declared: Vec<Arc<Memory>> = declared.map(|(memory, _)| memory.storage().clone()).collect();
    let tokens: Vec<_> = scope.tokens.iter().filter(|(_, writes)| *writes).map(|&(token, _)| token).collect();
    graph.fail(step, &declared, &tokens, Error::new(COMMAND_FAILED, why))
}
