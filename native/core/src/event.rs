//! Events: how a command ends, and who is told.

use crate::brief::Brief;
use crate::command::Action;
use crate::context::Context;
use crate::driver::{self, Owned};
use crate::flow::Node;
use crate::host::{Filled, Sink};
use crate::launch::Outputs;
use crate::memory::Memory;
use crate::queue::Queue;
use crate::sys::*;
use crate::{Error, Result, assist, pace, staging, tracker};
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

/// About what a callback and a message would cost instead.
const POLLING: Duration = Duration::from_micros(30);
/// How many earlier commands a caller settles along with the one that it waited for.
pub(crate) const RETIRED_IN_PASSING: usize = 16;

pub(crate) const TASK_FAILED: &str = "task_failed";

pub type WaitList = SmallVec<[Arc<Event>; 2]>;
/// The bytes of a read, or nothing for any other command.
pub type Outcome = Result<Option<Filled>>;
/// Called once, on the tracker's thread. It must not block.
pub type Waiter = Box<dyn FnOnce(Outcome) + Send>;

pub struct Event {
    /// Set with `state` locked, when the command reaches the driver.
    raw: OnceLock<Owned<driver::Event>>,
    /// Absent for a user event.
    pub queue: Option<Arc<Queue>>,
    pub context: Arc<Context>,
    pub(crate) command_type: u32,
    sink: Option<Arc<Sink>>,
    /// See [`crate::staging`]. It stays set once the driver has the command.
    staged: AtomicBool,
    /// Only in a flow.
    pub(crate) task: Option<Arc<Node>>,
    /// Set with `state` locked.
    ended: OnceLock<Result<()>>,
    /// Never held across a driver call.
    state: Brief<State>,
}

#[derive(Default)]
struct State {
    action: Option<Action>,
    /// The host bytes with which the command counts against its queue's limits.
    charged: Option<usize>,
    defines: Outputs,
    /// In a flow, the commands whose failure it shares whatever the driver says, and the failure of one.
    earlier: WaitList,
    inherited: Option<Error>,
    waiters: BTreeMap<u64, Waiter>,
    tickets_issued: u64,
    has_callback: bool,
}

impl Event {
    pub(crate) fn of_command(queue: &Arc<Queue>, action: &Action) -> Arc<Self> {
        Arc::new(Self::on(queue, action))
    }

    pub(crate) fn of_task(
        queue: &Arc<Queue>,
        action: &Action,
        node: Arc<Node>,
        earlier: WaitList,
    ) -> Arc<Self> {
        let state = Brief::new(State { earlier, ..State::default() });
        Arc::new(Self { task: Some(node), state, ..Self::on(queue, action) })
    }

    fn on(queue: &Arc<Queue>, action: &Action) -> Self {
        Self::new(&queue.context, Some(queue.clone()), action.command_type(), action.sink().cloned())
    }

    pub(crate) fn of_user(context: &Arc<Context>) -> Arc<Self> {
        Arc::new(Self::new(context, None, CL_COMMAND_USER, None))
    }

    fn new(
        context: &Arc<Context>,
        queue: Option<Arc<Queue>>,
        command_type: u32,
        sink: Option<Arc<Sink>>,
    ) -> Self {
        let (raw, ended, state) = Default::default();
        Self {
            raw,
            queue,
            context: context.clone(),
            command_type,
            sink,
            staged: AtomicBool::new(false),
            task: None,
            ended,
            state,
        }
    }

    pub(crate) fn raw(&self) -> Option<&Owned<driver::Event>> {
        self.raw.get()
    }

    pub fn result_size(&self) -> usize {
        self.sink.as_ref().map_or(0, |sink| sink.size())
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.ended.get().is_some()
    }

    /// Whether it waits for the host, and not for a device.
    pub(crate) fn is_held(&self) -> bool {
        !self.is_on_its_way() && !self.is_settled()
    }

    fn is_on_its_way(&self) -> bool {
        self.raw().is_some() || self.staged.load(SeqCst)
    }

    pub(crate) fn is_watched(&self) -> bool {
        self.state.lock().tickets_issued > 0
    }

    pub(crate) fn note_staged(&self, action: &Action) {
        self.charge(action.host_bytes());
        self.staged.store(true, SeqCst);
    }

    /// Whether a command that is given to `queue` now follows it without being told to.
    pub(crate) fn has_reached(&self, queue: &Arc<Queue>) -> bool {
        match self.ended.get() {
            Some(result) => result.is_ok(),
            None => self.is_on_its_way() && self.queue.as_ref().is_some_and(|own| Arc::ptr_eq(own, queue)),
        }
    }

    /// How the command ended, as far as is known without asking the driver.
    pub fn outcome(&self) -> Option<Outcome> {
        Some(self.ended.get()?.clone().map(|()| self.sink.clone().map(Filled::new)))
    }

    /// Counts the command against its queue's limits, once.
    pub(crate) fn charge(&self, bytes: usize) {
        if let (None, Some(queue)) = (self.state.lock().charged.replace(bytes), &self.queue) {
            queue.charge(bytes);
        }
    }

    /// Keeps the command that the driver now has, until it ends.
    pub(crate) fn start(self: &Arc<Self>, raw: Owned<driver::Event>, action: Action, call_back: bool) {
        self.charge(action.host_bytes());
        if let Some(task) = &self.task {
            task.note_enqueued();
        }
        let mut state = self.state.lock();
        state.action = Some(action);
        let _ = self.raw.set(raw);
        if call_back && state.tickets_issued > 0 {
            self.ask_for_callback(state);
        }
    }

    fn ask_for_callback(self: &Arc<Self>, mut state: MutexGuard<State>) {
        if self.is_settled() || std::mem::replace(&mut state.has_callback, true) {
            return;
        }
        drop(state);
        tracker::ask_for_callback(self);
        assist::wait_for(self);
    }

    /// Then it is unlikely to be next, and the tracker may as well look after it along with the others.
    pub fn is_behind_others(&self) -> bool {
        let is_in_batch = |queue: &Queue| self.raw().is_none() && queue.staging.are_taken_care_of();
        self.queue.as_ref().is_some_and(|queue| queue.watched.load(SeqCst) > 0 || is_in_batch(queue))
    }

    /// What the tracker does for a first waiter, so that the command runs and its end is heard of.
    pub(crate) fn attend(self: &Arc<Self>) {
        let Some(queue) = self.queue.as_ref().filter(|_| !self.is_settled()) else { return };
        if self.raw().is_some() {
            // A flush that fails is tried again by the next sweep.
            let _ = queue.flush_enqueued();
            self.ask_for_callback(self.state.lock());
        } else if self.staged.load(SeqCst) {
            staging::request(queue);
        }
    }

    /// Flushes the command and, with `spin`, gives it a few microseconds to complete.
    pub fn hasten(&self, spin: bool) -> Result<Option<Outcome>> {
        if let Some(queue) = self.queue.as_ref().filter(|_| !self.is_held()) {
            queue.flush()?;
            let settled = if spin { self.poll_briefly() } else { self.poll() };
            if settled {
                queue.retire(RETIRED_IN_PASSING);
            }
        }
        Ok(self.outcome())
    }

    pub(crate) fn poll_briefly(&self) -> bool {
        let began = Instant::now();
        while !self.poll() {
            if began.elapsed() > POLLING {
                return false;
            }
            // Leaves the driver's own threads a chance at the event's lock.
            (0..16).for_each(|_| std::hint::spin_loop());
        }
        true
    }

    /// Asks the driver, and settles the event if its command has ended.
    pub(crate) fn poll(&self) -> bool {
        match self.ask() {
            Some(result) if self.task.is_none() || self.settle_earlier() => self.settle(result),
            _ => {}
        }
        self.is_settled()
    }

    /// How the command has ended, if that is news.
    fn ask(&self) -> Option<Result<()>> {
        let raw = self.raw().filter(|_| !self.is_settled())?;
        // When a query fails the device may still be using the command's memory, so ask again later.
        match driver::events::status(raw) {
            // A polled status is not a synchronisation point. This wait is, and returns at once.
            Ok(CL_COMPLETE) if driver::events::wait(raw).is_ok() => {
                self.task.iter().for_each(|task| task.note_ran(raw));
                Some(Ok(()))
            }
            Ok(code) if code < 0 => {
                let message = format!("the command failed on the device, with status {code}");
                Some(Err(Error::new("command_failed", message).with_code(code)))
            }
            _ => None,
        }
    }

    /// Settles what a task follows, oldest first. A chain may be far longer than a stack is deep.
    fn settle_earlier(&self) -> bool {
        let (mut path, mut visited) = (WaitList::new(), 0);
        loop {
            if let Some(earlier) = path.last().map_or(self, Arc::as_ref).unsettled_earlier() {
                visited += 1;
                if visited > RETIRED_IN_PASSING && pace::is_hurried() {
                    return false;
                }
                path.push(earlier);
                continue;
            }
            let Some(event) = path.pop() else { return true };
            match event.ask() {
                Some(result) => event.settle(result),
                None if event.is_settled() => {}
                None => return false,
            }
        }
    }

    fn unsettled_earlier(&self) -> Option<Arc<Self>> {
        let mut state = self.state.lock();
        while state.earlier.last()?.is_settled() {
            let ended = state.earlier.pop();
            if let Err(error) = check_none_failed(ended.as_slice()) {
                state.inherited = Some(error);
            }
        }
        state.earlier.last().cloned()
    }

    /// Only for a user event.
    pub(crate) fn complete(&self) {
        self.settle(Ok(()));
    }

    /// Only for an event whose command has not reached the driver.
    pub(crate) fn fail(&self, error: Error) {
        self.settle(Err(error));
    }

    fn settle(&self, result: Result<()>) {
        let mut state = self.state.lock();
        if self.is_settled() {
            return;
        }
        let result = match &self.task {
            Some(task) => task.conclude(state.inherited.take().map_or(result, Err)),
            None => result,
        };
        let succeeded = self.ended.get_or_init(|| result).is_ok();
        let (_action, charged) = (state.action.take(), state.charged.take());
        let _earlier = std::mem::take(&mut state.earlier);
        let defines = std::mem::take(&mut state.defines);
        let watched = state.tickets_issued > 0;
        if watched && !state.has_callback {
            tracker::fired(tracker::key(self));
        }
        drop(state);
        for memory in defines {
            memory.contents.conclude(succeeded);
        }
        if let (Some(queue), Some(bytes)) = (&self.queue, charged) {
            queue.watched.fetch_sub(usize::from(watched), SeqCst);
            queue.discharge(bytes);
        }
    }

    /// Makes the contents of `memory` defined if this command succeeds.
    pub(crate) fn defines(&self, memory: &Arc<Memory>) {
        let mut state = self.state.lock();
        match self.ended.get() {
            Some(result) => {
                drop(state);
                memory.contents.conclude(result.is_ok());
            }
            None => state.defines.push(memory.clone()),
        }
    }

    /// Returns a ticket for `unsubscribe`, or drops `waiter` uncalled if there is an outcome already.
    pub fn subscribe(self: &Arc<Self>, waiter: Waiter) -> std::result::Result<u64, Outcome> {
        let mut state = self.state.lock();
        if let Some(outcome) = self.outcome() {
            return Err(outcome);
        }
        state.tickets_issued += 1;
        let ticket = state.tickets_issued;
        state.waiters.insert(ticket, waiter);
        if ticket == 1 {
            if let Some(queue) = &self.queue {
                queue.watched.fetch_add(1, SeqCst);
            }
            // Before unlocking, so that the tracker hears of the event before it hears of its end.
            tracker::watch(self.clone());
        }
        Ok(ticket)
    }

    /// Calls `next` once the command has ended: at once, or else on the tracker's thread.
    pub(crate) fn then(self: &Arc<Self>, next: impl FnOnce() + Send + 'static) {
        let shared = Arc::new(Mutex::new(Some(next)));
        let call = move || shared.lock().take().map_or((), |next| next());
        let later = call.clone();
        if self.subscribe(Box::new(move |_| later())).is_err() {
            call();
        }
    }

    /// False if it is too late, so that the waiter has been called or is about to be.
    pub fn unsubscribe(&self, ticket: u64) -> bool {
        let waiter = self.state.lock().waiters.remove(&ticket);
        waiter.is_some()
    }

    /// Calls the waiters of a settled event. Only the tracker does this.
    pub(crate) fn deliver(&self) {
        let Some(outcome) = self.outcome() else { return };
        let waiters = std::mem::take(&mut self.state.lock().waiters);
        waiters.into_values().for_each(|waiter| waiter(outcome.clone()));
    }
}

/// A command cannot run after one that it waits for has failed.
pub(crate) fn check_none_failed(waits: &[Arc<Event>]) -> Result<()> {
    const CAUSE: &str = "a command that this one waits for failed";
    let Some(Error::Failed(failure)) = waits.iter().find_map(|event| event.ended.get()?.as_ref().err())
    else {
        return Ok(());
    };
    // Along a chain, each names the first failure and not every link.
    let first =
        failure.message.strip_prefix(CAUSE).map_or(&*failure.message, |rest| rest.trim_start_matches(": "));
    // A task's failure already says where it began.
    if failure.reason == TASK_FAILED {
        return Err(Error::Failed(failure.clone()));
    }
    Err(Error::new("command_failed", first)
        .about(CAUSE)
        .with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST))
}
