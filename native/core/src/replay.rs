//! A recording's steps as one command, with one event and no checks but of what has changed.

use crate::access::{Access, Mode, Substitution};
use crate::command::{Action, Command};
use crate::driver::{self, Owned, commands::Target};
use crate::memory::Memory;
use crate::queue::Queue;
use crate::recording::{Recording, Steps};
use crate::scalar::Number;
use crate::{Error, Result, pace};
use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

/// A hurried thread keeps track of no more than this for one replay.
const QUICK_MEMORIES: usize = 64;

#[derive(Clone)]
pub(crate) struct Replay {
    steps: Arc<Steps>,
    /// By position, the steps that differ from the recorded ones.
    changed: BTreeMap<usize, Action>,
    pub accesses: Vec<Access>,
}

impl Command {
    /// `numbers` are new values by the key of their parameter, and `inputs` pair recorded buffers with new ones.
    pub fn replay(
        recording: &Recording,
        numbers: &[(u64, Vec<Number>)],
        inputs: &[(Arc<Memory>, Arc<Memory>)],
    ) -> Result<Self> {
        let steps = recording.steps.get().ok_or_else(|| Error::argument("the recording has not ended"))?;
        let is_changed = !(numbers.is_empty() && inputs.is_empty());
        if is_changed || steps.accesses.len() > QUICK_MEMORIES {
            pace::needs_time()?;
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
        pace::needs_time()?;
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

    pub fn check_for(&self, queue: &Queue) -> Result<()> {
        self.changed.values().try_for_each(|step| step.check_for(queue))
    }

    pub fn is_first(&self) -> bool {
        !self.steps.have_run.load(Relaxed)
    }

    pub fn enqueue(&self, first: &Target) -> Result<Owned<driver::Event>> {
        // The steps cannot be left half enqueued, so none of them may be refused for being slow.
        pace::needs_time()?;
        let Some(last) = self.steps.actions.len().checked_sub(1) else { return first.marker() };
        let (later, _turn) = (first.without_waits(), self.steps.turn.lock());
        let target = |position| if position == 0 { first } else { &later };
        let failed =
            |position, error| if position == 0 { error } else { self.abandon(&later, position, error) };
        for position in 0..last {
            target(position)
                .enqueue_unwatched(self.step(position))
                .map_err(|error| failed(position, error))?;
        }
        let event = target(last).enqueue(self.step(last)).map_err(|error| failed(last, error))?;
        self.steps.have_run.store(true, Relaxed);
        Ok(event)
    }

    /// No event will keep the memory of the steps that are enqueued, so they must finish first.
    fn abandon(&self, target: &Target, position: usize, error: Error) -> Error {
        if target.with_event().marker().and_then(|event| driver::events::wait(&event)).is_err() {
            std::mem::forget(self.clone());
        }
        // Under its own reason, a lack of memory would have the caller run those steps again.
        error.because("command_failed").about(format_args!("the replay stopped after {position} commands"))
    }
}
