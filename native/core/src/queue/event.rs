//! Events: the handle on a command's state, and what follows when it settles.

use super::first_use::{self, Claims};
use super::state::{Lifecycle, Resources, State};
use super::{Queue, assist, loss, tracker};
use crate::command::Action;
use crate::driver::host::{Filled, Sink};
use crate::driver::submission::Submission;
use crate::memory::Memory;
use crate::memory::contents::Moment;
use crate::memory::context::Context;
use crate::profile::probe::Probe;
use crate::runtime::caller::{self, Caller};
use crate::runtime::error::{COMMAND_FAILED, DEVICE_LOST, TASK_FAILED};
use crate::runtime::spin_mutex::SpinMutex;
use crate::sys::*;
use crate::{Error, Result};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};

pub type WaitList = SmallVec<[Arc<Event>; 2]>;
/// The bytes of a read, or nothing for any other command.
pub type Outcome = Result<Option<Filled>>;
/// Called once, on the tracker's thread. It must not block.
pub type Waiter = Box<dyn FnOnce(Outcome) + Send>;

/// A flow's record of a command. `failed` and `faulted` are called with the command locked.
pub(crate) trait Task: Send + Sync {
    fn submitted(&self);
    fn ran(&self, submission: &Submission);
    /// Gives the error that waiters are to get.
    fn failed(&self, error: Error) -> Error;
    /// Whether the command leaves this unchanged, even if it looks as though it might not.
    fn only_reads(&self, storage: &Memory) -> bool;
    /// This command is what lost the context. `failed` follows.
    fn faulted(&self);
}

pub struct Event {
    lifecycle: Lifecycle<Running, Waiter>,
    /// Set just before it is `Submitted`.
    submission: OnceLock<Submission>,
    /// Absent for an event that the host ends.
    pub queue: Option<Arc<Queue>>,
    pub context: Arc<Context>,
    pub(crate) command_type: u32,
    pub(super) caller: Option<Caller>,
    pub(crate) moment: Moment,
    /// What it counts for against its queue's limit.
    host_bytes: usize,
    sink: Option<Arc<Sink>>,
    pub(super) task: Option<Arc<dyn Task>>,
    pub(super) probe: Option<Box<Probe>>,
    /// Whether it runs after everything that its queue was given before it.
    pub(super) follows_all: bool,
    /// The commands that it was told to wait for, until they have completed.
    pub(super) earlier: SpinMutex<WaitList>,
    has_callback: AtomicBool,
    /// It failed unknown to its caller, and so do the commands that follow it.
    pub(super) was_surprise: AtomicBool,
    /// What its failure poisoned, if hearing of that from this event is enough for its caller.
    pub(super) poisoned: OnceLock<Box<[Weak<Memory>]>>,
}

/// What a command keeps while the driver has it.
pub(super) struct Running {
    pub action: Action,
    pub claims: Claims,
    /// The command's position in its queue's flight.
    pub position: u64,
}

impl Event {
    /// The event of a new command, which counts against the queue's limits until it settles or is dropped.
    pub(crate) fn of_command(
        queue: &Arc<Queue>,
        action: &Action,
        waits: &[Arc<Event>],
        task: Option<Arc<dyn Task>>,
    ) -> Arc<Self> {
        let probe = if matches!(action, Action::Marker | Action::Barrier) { None } else { Probe::of_call() };
        Self::probed(queue, action, waits, task, probe)
    }

    /// The same for a command that need not belong to the current call.
    pub(super) fn probed(
        queue: &Arc<Queue>,
        action: &Action,
        waits: &[Arc<Event>],
        task: Option<Arc<dyn Task>>,
        probe: Option<Box<Probe>>,
    ) -> Arc<Self> {
        let host_bytes = action.host_bytes();
        queue.load.add(host_bytes);
        Arc::new(Self {
            lifecycle: Lifecycle::new(),
            submission: OnceLock::new(),
            queue: Some(queue.clone()),
            context: queue.context.clone(),
            command_type: action.command_type(),
            caller: caller::current(),
            moment: Moment::now(),
            host_bytes,
            sink: action.sink().cloned(),
            task,
            probe,
            follows_all: queue.in_order
                || waits.is_empty() && matches!(action, Action::Marker | Action::Barrier),
            earlier: SpinMutex::default(),
            has_callback: AtomicBool::new(false),
            was_surprise: AtomicBool::new(false),
            poisoned: OnceLock::new(),
        })
    }

    /// An event that the host ends.
    pub(crate) fn of_host(context: &Arc<Context>) -> Arc<Self> {
        let lifecycle = Lifecycle::new();
        lifecycle.hold();
        Arc::new(Self {
            lifecycle,
            submission: OnceLock::new(),
            queue: None,
            context: context.clone(),
            command_type: CL_COMMAND_USER,
            caller: None,
            moment: Moment::now(),
            host_bytes: 0,
            sink: None,
            task: None,
            probe: None,
            follows_all: false,
            earlier: SpinMutex::default(),
            has_callback: AtomicBool::new(false),
            was_surprise: AtomicBool::new(false),
            poisoned: OnceLock::new(),
        })
    }

    pub(crate) fn state(&self) -> State {
        self.lifecycle.state()
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.state() >= State::Complete
    }

    pub(super) fn error(&self) -> Option<Error> {
        self.lifecycle.result()?.err()
    }

    /// Whether it waits for the host, and not for a device.
    pub(crate) fn is_held(&self) -> bool {
        self.state() == State::Held
    }

    pub(crate) fn is_on(&self, queue: &Queue) -> bool {
        self.queue.as_deref().is_some_and(|own| std::ptr::eq(own, queue))
    }

    pub(crate) fn submission(&self) -> Option<&Submission> {
        self.submission.get()
    }

    pub fn result_size(&self) -> usize {
        self.sink.as_ref().map_or(0, |sink| sink.size())
    }

    /// How the command ended, as far as is known without asking the driver.
    pub fn outcome(&self) -> Option<Outcome> {
        self.lifecycle.result().map(|result| self.with_bytes(result))
    }

    /// `listener` has been given the outcome, so that its own failed command is no longer a surprise to it.
    pub fn note_heard(&self, listener: Caller) {
        let Some(poisoned) = self.poisoned.get().filter(|_| self.caller == Some(listener)) else { return };
        self.queue.iter().for_each(|queue| queue.refusals.forget(self.moment));
        for storage in poisoned.iter().filter_map(Weak::upgrade) {
            storage.contents.note_heard(self.moment, listener);
        }
    }

    fn with_bytes(&self, result: Result<()>) -> Outcome {
        result.map(|()| self.sink.as_ref().map(|sink| sink.filled().expect("its read has completed")))
    }

    pub(super) fn wants_times(&self) -> bool {
        self.probe.as_ref().is_some_and(|probe| probe.wants_times())
    }

    pub(super) fn hold(&self) {
        self.probe.iter().for_each(|probe| probe.set_held(true));
        self.lifecycle.hold();
    }

    pub(super) fn stage(&self) {
        self.probe.iter().for_each(|probe| probe.set_held(false));
        self.lifecycle.stage();
    }

    /// The driver has taken the command. True if anyone waits for it.
    pub(super) fn submit(self: &Arc<Self>, submission: Submission, running: Running) -> bool {
        assert!(self.submission.set(submission).is_ok(), "a command is submitted once");
        self.task.iter().for_each(|task| task.submitted());
        self.lifecycle.submit(running).map_err(|resources| self.release(resources)).unwrap_or(false)
    }

    /// Ends an event of the host's, or fails a command.
    pub(crate) fn end(self: &Arc<Self>, result: Result<()>) {
        self.settle(|| result.map_err(|error| self.named(error)));
    }

    /// The error as this event's waiters get it. Call it once, while settling.
    pub(super) fn named(&self, error: Error) -> Error {
        match &self.task {
            Some(task) => task.failed(error),
            None => error,
        }
    }

    /// See [`Lifecycle::settle`].
    pub(super) fn settle(self: &Arc<Self>, decide: impl FnOnce() -> Result<()>) {
        let Some(settled) = self.lifecycle.settle(decide) else { return };
        self.probe.iter().for_each(|probe| probe.settled());
        let _earlier = std::mem::take(&mut *self.earlier.lock());
        // Before the waiters hear, so that they find the command's memory free.
        settled.resources.into_iter().for_each(|resources| self.release(resources));
        if let Some(queue) = &self.queue {
            queue.load.settle(self.host_bytes);
        }
        if settled.was_watched {
            self.queue.iter().for_each(|queue| _ = queue.watched.fetch_sub(1, SeqCst));
            tracker::deliver(self.clone(), settled.waiters);
        }
    }

    fn release(self: &Arc<Self>, resources: Resources<Running>) {
        let (Resources::Free(running) | Resources::InUse(running)) = &resources;
        self.queue.iter().for_each(|queue| queue.flight.remove(running.position));
        match resources {
            Resources::Free(running) => running.claims.fulfil(),
            Resources::InUse(running) => {
                // Before its claims go, so that nobody finds the memory blank and zeroes it.
                if let Some(error) = self.error() {
                    first_use::poison_outputs(self, &running.action, &error, None);
                }
                loss::quarantine(self.clone(), running.action);
            }
        }
    }

    /// Returns a ticket for `unsubscribe`, or drops `waiter` uncalled if there is an outcome already.
    pub fn subscribe(self: &Arc<Self>, waiter: Waiter) -> std::result::Result<u64, Outcome> {
        let ticket = self.lifecycle.subscribe(waiter).map_err(|result| self.with_bytes(result))?;
        if ticket == 1 {
            self.queue.iter().for_each(|queue| _ = queue.watched.fetch_add(1, SeqCst));
            tracker::watch(self.clone());
        }
        Ok(ticket)
    }

    /// False if it is too late, so that the waiter has been called or is about to be.
    pub fn unsubscribe(&self, ticket: u64) -> bool {
        self.lifecycle.unsubscribe(ticket).is_some()
    }

    pub(super) fn is_watched(&self) -> bool {
        self.lifecycle.is_watched()
    }

    /// Has the driver tell the tracker when the command ends. If it does not, a sweep finds that out.
    pub(super) fn ask_for_callback(self: &Arc<Self>) {
        if let Some(submission) = self.submission().filter(|_| !self.has_callback.swap(true, SeqCst)) {
            let _ = submission.call_back::<tracker::Fired>(tracker::key(self));
            assist::wait_for(self);
        }
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        // A command that was refused never settles.
        if let Some(queue) = self.queue.as_ref().filter(|_| !self.is_settled()) {
            queue.load.remove(self.host_bytes);
        }
    }
}

/// A command cannot run after one that it waits for has failed.
pub(crate) fn check_none_failed<'a>(waits: impl IntoIterator<Item = &'a Arc<Event>>) -> Result<()> {
    const CAUSE: &str = "a command that this one waits for failed";
    let failed = waits.into_iter().find_map(|event| Some((event, event.error()?)));
    let Some((event, Error::Failed(failure))) = failed else { return Ok(()) };
    // These already say where the failure began.
    if [TASK_FAILED, DEVICE_LOST].contains(&&*failure.reason) {
        return Err(Error::Failed(failure));
    }
    event.context.check_alive()?;
    // Along a chain, each names the first failure and not every link.
    let first =
        failure.message.strip_prefix(CAUSE).map_or(&*failure.message, |rest| rest.trim_start_matches(": "));
    Err(Error::new(COMMAND_FAILED, first)
        .about(CAUSE)
        .with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
}
