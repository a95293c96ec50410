//! Commands kept to be replayed. See `command::replay` for how they then run.

use super::home::Foreign;
use crate::command::access::{Access, Mode};
use crate::command::replay::{Steps, summarise};
use crate::command::{Action, Command};
use crate::memory::scalar::Number;
use crate::memory::{self, Memory};
use crate::queue::Queue;
use crate::queue::event::{Event, WaitList};
use crate::runtime::blocking;
use crate::{Error, Result};
use parking_lot::Mutex;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

pub struct Recording {
    pub queue: Arc<Queue>,
    /// Whether it records for a flow, which copies memory of other contexts to the queue.
    for_flow: bool,
    /// Memory from this serial on was allocated while recording.
    first_serial: u64,
    /// What every recorded command gives for its event.
    placeholder: Arc<Event>,
    /// Taken by `seal`.
    actions: Mutex<Option<Vec<Action>>>,
    steps: OnceLock<Arc<Steps>>,
    /// The arrays of other queues that its commands use, by the serial of their memory.
    foreign: Mutex<HashMap<u64, Foreign>>,
}

pub fn refusal(what: &str) -> Error {
    Error::new("recording", format!("cannot {what} while recording, since nothing runs until a replay"))
}

impl Recording {
    pub fn new(queue: &Arc<Queue>, for_flow: bool) -> Result<Arc<Self>> {
        if !queue.in_order && !for_flow {
            return Err(Error::argument("recording needs an in-order queue"));
        }
        let placeholder = Event::of_host(&queue.context);
        placeholder.end(Err(refusal("wait for a command")));
        Ok(Arc::new(Self {
            queue: queue.clone(),
            for_flow,
            first_serial: memory::next_serial(),
            placeholder,
            actions: Mutex::new(Some(Vec::new())),
            steps: OnceLock::new(),
            foreign: Mutex::default(),
        }))
    }

    pub fn submit(
        &self,
        Command(action): Command,
        waits: WaitList,
        foreign: Vec<Foreign>,
    ) -> Result<Arc<Event>> {
        if action.sink().is_some() {
            return Err(refusal("read back"));
        }
        if !waits.iter().all(|event| Arc::ptr_eq(event, &self.placeholder)) {
            return Err(refusal("wait for an event from outside"));
        }
        if !self.for_flow || action.memories().all(|it| Arc::ptr_eq(&it.context, &self.queue.context)) {
            action.check_for(self.queue.target())?;
        }
        let mut actions = self.actions.lock();
        let actions = actions.as_mut().ok_or_else(|| Error::argument("the recording has ended"))?;
        match action {
            Action::Marker | Action::Barrier => {}
            // Its launches may have parameters of this recording.
            Action::Replay(graph) if graph.is_graph() => actions.extend(graph.steps().cloned()),
            _ => actions.push(action),
        }
        self.foreign.lock().extend(foreign.into_iter().map(|array| (array.memory.serial, array)));
        Ok(self.placeholder.clone())
    }

    /// What each replay must be ordered with.
    pub fn foreign(&self) -> Vec<Foreign> {
        self.foreign.lock().values().cloned().collect()
    }

    /// `numbers` are new values by the key of their parameter, and `inputs` pair recorded buffers with new ones.
    pub fn replay(
        &self,
        numbers: &[(u64, Vec<Number>)],
        inputs: &[(Arc<Memory>, Arc<Memory>)],
    ) -> Result<Command> {
        let steps = self.steps.get().ok_or_else(|| Error::argument("the recording has not ended"))?;
        Command::replay(steps, numbers, inputs)
    }

    /// Whether its commands write this memory's storage, if they use it at all.
    pub fn writes(&self, memory: &Arc<Memory>) -> Option<bool> {
        let mut accesses = self.steps.get()?.accesses.iter();
        accesses.find(|access| Arc::ptr_eq(&access.storage, memory.storage())).map(Access::writes)
    }

    /// Ends the recording.
    pub fn seal(&self) -> Result<()> {
        blocking::check_may_block()?;
        let Some(recorded) = self.actions.lock().take() else { return Ok(()) };
        let mut accesses = summarise(&recorded);
        let mut actions = Vec::new();
        for Access { storage, mode, .. } in &mut accesses {
            // What began as zeros while recording must do so in every replay.
            if storage.serial >= self.first_serial && storage.contents.are_untouched() && *mode != Mode::Write
            {
                actions.push(Action::zero(storage));
                *mode = Mode::Write;
            }
        }
        actions.extend(recorded);
        self.steps.get_or_init(|| Arc::new(Steps::recorded(actions, accesses)));
        Ok(())
    }
}
