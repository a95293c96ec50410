//! Events: how a command ends, and who is told.

use crate::command::Action;
use crate::context::Context;
use crate::driver::{self, Owned};
use crate::host::{Filled, Sink};
use crate::memory::Memory;
use crate::queue::Queue;
use crate::sys::*;
use crate::{Error, Result, error, tracker};
use parking_lot::Mutex;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicI32, Ordering::SeqCst};
use std::time::{Duration, Instant};

/// About what a callback and a message would cost instead.
const POLLING: Duration = Duration::from_micros(30);
/// How many earlier commands a caller settles along with the one that it waited for.
const RETIRED_IN_PASSING: usize = 16;
const PENDING: i32 = CL_QUEUED;

pub type WaitList = SmallVec<[Arc<Event>; 2]>;
/// The bytes of a read, or nothing for any other command.
pub type Outcome = Result<Option<Filled>>;
/// Called once, on the tracker's thread. It must not block.
pub type Waiter = Box<dyn FnOnce(Outcome) + Send>;

pub struct Event {
    pub(crate) raw: Owned<driver::Event>,
    /// Absent for a user event.
    pub queue: Option<Arc<Queue>>,
    pub context: Arc<Context>,
    sink: Option<Arc<Sink>>,
    /// Leaves `PENDING` once, with `state` locked.
    status: AtomicI32,
    /// Never held across a driver call.
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    action: Option<Action>,
    defines: Option<Arc<Memory>>,
    waiters: BTreeMap<u64, Waiter>,
    tickets_issued: u64,
}

impl Event {
    pub(crate) fn of_command(raw: Owned<driver::Event>, queue: &Arc<Queue>, action: Action) -> Arc<Self> {
        Arc::new(Self {
            queue: Some(queue.clone()),
            sink: action.sink().cloned(),
            state: Mutex::new(State { action: Some(action), ..State::default() }),
            ..Self::new(raw, &queue.context)
        })
    }

    pub(crate) fn new(raw: Owned<driver::Event>, context: &Arc<Context>) -> Self {
        Self {
            raw,
            queue: None,
            context: context.clone(),
            sink: None,
            status: PENDING.into(),
            state: Mutex::default(),
        }
    }

    pub fn result_size(&self) -> usize {
        self.sink.as_ref().map_or(0, |sink| sink.size())
    }

    pub(crate) fn is_settled(&self) -> bool {
        self.status.load(SeqCst) != PENDING
    }

    /// How the command ended, as far as is known without asking the driver.
    pub fn outcome(&self) -> Option<Outcome> {
        match self.status.load(SeqCst) {
            PENDING => None,
            CL_COMPLETE => Some(Ok(self.sink.clone().map(Filled::new))),
            code => {
                let message = format!(
                    "the command, or one that it waited for, failed with status {code} ({})",
                    error::code_name(code)
                );
                Some(Err(Error::new("command_failed", message).with_code(code)))
            }
        }
    }

    /// Flushes the command and, with `spin`, gives it a few microseconds to complete.
    pub fn hasten(&self, spin: bool) -> Result<Option<Outcome>> {
        if let Some(queue) = &self.queue {
            queue.flush()?;
            // Behind other waiters the command is unlikely to be next, and spinning slows them.
            let settled =
                if spin && queue.watched.load(SeqCst) == 0 { self.poll_briefly() } else { self.poll() };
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
        if self.is_settled() {
            return true;
        }
        // When a query fails the device may still be using the command's memory, so ask again later.
        match driver::events::status(&self.raw) {
            // A polled status is not a synchronisation point. This wait is, and returns at once.
            Ok(CL_COMPLETE) if driver::events::wait(&self.raw).is_ok() => self.settle(CL_COMPLETE),
            Ok(status) if status < 0 => self.settle(status),
            _ => return false,
        }
        true
    }

    pub(crate) fn settle(&self, status: i32) {
        let mut state = self.state.lock();
        if self.is_settled() {
            return;
        }
        self.status.store(status, SeqCst);
        let (action, defines) = (state.action.take(), state.defines.take());
        let watched = state.tickets_issued > 0;
        drop(state);
        if let Some(memory) = defines {
            memory.contents.conclude(status == CL_COMPLETE);
        }
        if let (Some(queue), Some(action)) = (&self.queue, action) {
            queue.watched.fetch_sub(usize::from(watched), SeqCst);
            queue.discharge(action.host_bytes());
        }
    }

    /// Makes the contents of `memory` defined if this command succeeds.
    pub(crate) fn defines(&self, memory: &Arc<Memory>) {
        let mut state = self.state.lock();
        if self.is_settled() {
            drop(state);
            memory.contents.conclude(self.status.load(SeqCst) == CL_COMPLETE);
        } else {
            state.defines = Some(memory.clone());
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
            drop(state);
            tracker::watch(self);
        }
        Ok(ticket)
    }

    /// False if it is too late, so that the waiter has been called or is about to be.
    pub fn unsubscribe(&self, ticket: u64) -> bool {
        let waiter = self.state.lock().waiters.remove(&ticket);
        waiter.is_some()
    }

    /// Calls the waiters of a settled event. Only the tracker does this.
    pub(crate) fn deliver(&self) {
        let Some(outcome) = self.outcome() else { return };
        // So that a waiter finds the memory of earlier commands already free.
        if let Some(queue) = &self.queue {
            queue.retire(RETIRED_IN_PASSING);
        }
        let waiters = std::mem::take(&mut self.state.lock().waiters);
        waiters.into_values().for_each(|waiter| waiter(outcome.clone()));
    }
}
