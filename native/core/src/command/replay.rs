//! The steps of a recording or a graph as one command, with one event and no checks but of what has changed.

use crate::command::access::{Access, Mode, Substitution};
use crate::command::{Action, Command, Target, enqueue};
use crate::driver::commands::Enqueuer;
use crate::memory::Memory;
use crate::memory::scalar::Number;
use crate::runtime::blocking;
use crate::{Error, Result};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A thread that must not block keeps track of no more than this for one replay.
const QUICK_MEMORIES: usize = 64;

pub(crate) struct Steps {
    pub actions: Vec<Action>,
    /// One access for each storage, as if the steps were one command.
    pub accesses: Vec<Access>,
    have_run: Arc<AtomicBool>,
    /// Whether they are one run of a graph. A recording's were each checked for its queue already.
    is_graph: bool,
}

impl Steps {
    pub fn recorded(actions: Vec<Action>, accesses: Vec<Access>) -> Self {
        Self { actions, accesses, have_run: Arc::default(), is_graph: false }
    }

    pub fn of_graph(actions: Vec<Action>, have_run: Arc<AtomicBool>) -> Self {
        Self { accesses: summarise(&actions), actions, have_run, is_graph: true }
    }
}

pub(crate) fn summarise(actions: &[Action]) -> Vec<Access> {
    let (mut summary, mut positions) = (Vec::<Access>::new(), HashMap::new());
    for action in actions {
        for access in action.accesses() {
            let position = *positions.entry(access.storage.serial).or_insert(summary.len());
            let Some(known) = summary.get_mut(position) else {
                let is_partial = access.mode == Mode::Write && !action.overwrites(&access.storage);
                let mode = if is_partial { Mode::Unknown } else { access.mode };
                summary.push(Access { mode, bytes: 0..access.storage.size, ..access });
                continue;
            };
            known.movable &= access.movable;
            if known.mode == Mode::Read && access.writes() {
                known.mode = Mode::ReadWrite;
            }
        }
    }
    summary
}

#[derive(Clone)]
pub(crate) struct Replay {
    steps: Arc<Steps>,
    /// By position, the steps that differ from the recorded ones.
    changed: BTreeMap<usize, Action>,
    pub accesses: Vec<Access>,
}

impl Command {
    pub(crate) fn replay(
        steps: &Arc<Steps>,
        numbers: &[(u64, Vec<Number>)],
        inputs: &[(Arc<Memory>, Arc<Memory>)],
    ) -> Result<Self> {
        let is_changed = !(numbers.is_empty() && inputs.is_empty());
        if is_changed || steps.accesses.len() > QUICK_MEMORIES {
            blocking::check_may_block()?;
        }
        let mut replay =
            Replay { steps: steps.clone(), changed: BTreeMap::new(), accesses: steps.accesses.clone() };
        for (key, value) in numbers {
            replay.set(*key, value)?;
        }
        if !inputs.is_empty() {
            inputs.iter().try_for_each(|(old, new)| check_interchangeable(old, new))?;
            replay.substitute(&|it| {
                inputs.iter().find(|(old, _)| Arc::ptr_eq(old, it)).map(|it| it.1.clone())
            })?;
            replay.check_distinct()?;
        }
        Ok(Self(Action::Replay(Box::new(replay))))
    }
}

fn check_interchangeable(old: &Memory, new: &Memory) -> Result<()> {
    for memory in [old, new] {
        memory.expect_buffer()?;
        if memory.parent.is_some() || memory.shared_address().is_some() {
            return Err(Error::argument("an input that changes cannot be a sub-buffer or shared memory"));
        }
    }
    if old.size != new.size {
        return Err(Error::argument(format!(
            "an input has {} bytes, but was recorded with {}",
            new.size, old.size
        )));
    }
    Ok(())
}

impl Replay {
    fn step(&self, position: usize) -> &Action {
        self.changed.get(&position).unwrap_or(&self.steps.actions[position])
    }

    pub fn is_graph(&self) -> bool {
        self.steps.is_graph
    }

    pub fn steps(&self) -> impl Iterator<Item = &Action> {
        (0..self.steps.actions.len()).map(|position| self.step(position))
    }

    fn edit(
        &mut self,
        applies: impl Fn(&Action) -> bool,
        change: impl Fn(&mut Action) -> Result<()>,
    ) -> Result<()> {
        for (position, recorded) in self.steps.actions.iter().enumerate() {
            if applies(self.step(position)) {
                change(self.changed.entry(position).or_insert_with(|| recorded.clone()))?;
            }
        }
        Ok(())
    }

    fn set(&mut self, key: u64, value: &[Number]) -> Result<()> {
        self.edit(
            |step| matches!(step, Action::Launch(launch) if launch.has_parameter(key)),
            |step| if let Action::Launch(launch) = step { launch.set_parameter(key, value) } else { Ok(()) },
        )
    }

    pub fn substitute(&mut self, substitution: Substitution) -> Result<()> {
        if !self.accesses.iter().any(|access| substitution(&access.storage).is_some()) {
            return Ok(());
        }
        blocking::check_may_block()?;
        for access in &mut self.accesses {
            if let Some(other) = substitution(&access.storage) {
                access.storage = other;
            }
        }
        self.edit(
            |step| step.memories().any(|memory| substitution(memory.storage()).is_some()),
            |step| step.substitute(substitution),
        )
    }

    /// Kernels were chosen, and copies checked, for the memory that they shared while recording.
    fn check_distinct(&self) -> Result<()> {
        let (written, read): (Vec<_>, Vec<_>) = self.accesses.iter().partition(|access| access.writes());
        let mut seen: HashSet<_> = read.iter().map(|access| access.storage.serial).collect();
        if written.iter().all(|access| seen.insert(access.storage.serial)) {
            return Ok(());
        }
        Err(Error::argument(
            "an input would share its memory with something that the recording writes; copy it first",
        ))
    }

    pub fn overwrites(&self, memory: &Arc<Memory>) -> bool {
        self.accesses.iter().any(|access| access.mode == Mode::Write && Arc::ptr_eq(&access.storage, memory))
    }

    pub fn check_for(&self, target: Target) -> Result<()> {
        if self.is_graph() {
            return self.steps().try_for_each(|step| step.check_for(target));
        }
        self.changed.values().try_for_each(|step| step.check_for(target))
    }

    pub fn is_first(&self) -> bool {
        !self.steps.have_run.load(Relaxed)
    }

    pub fn enqueue(&self, target: Target, enqueuer: &mut Enqueuer) -> Result<()> {
        blocking::check_may_block()?;
        let Some(last) = self.steps.actions.len().checked_sub(1) else {
            return enqueue::marker(target, enqueuer);
        };
        for position in 0..=last {
            // An unknown driver may report success after a step that faulted, so there each gets an event.
            enqueuer.track_launches(target.context.may_block || position == 0 || position == last);
            let Err(error) = self.step(position).enqueue(target, enqueuer) else { continue };
            if position == 0 {
                return Err(error);
            }
            // Without this event, nothing would say when the earlier steps have let go of their memory.
            if let Err(cause) = enqueue::marker(target, enqueuer) {
                target.context.lose(cause);
            }
            let noun = if self.is_graph() { "graph" } else { "replay" };
            return Err(error.about(format_args!("the {noun} stopped after {position} commands")));
        }
        self.steps.have_run.store(true, Relaxed);
        Ok(())
    }
}
