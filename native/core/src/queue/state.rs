//! The life of a command, and the only code that changes its state. It knows nothing of drivers.
//!
//! ```text
//! Checked ─> Held ─> Staged ─> Submitted ─> Complete
//!    └────────┴────────┴──────────┴───────> Failed
//! ```
//!
//! A command may skip `Held` and `Staged`. An event that the host ends is `Held` until it does.

use crate::{Error, Result};
use std::collections::BTreeMap;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::SeqCst;
#[cfg(not(test))]
use {crate::runtime::spin_mutex::SpinMutex, std::sync::atomic::AtomicU8};
#[cfg(test)]
use {shuttle::sync::atomic::AtomicU8, tests::SpinMutex};

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub(crate) enum State {
    /// Its caller has not handed it on yet.
    Checked,
    /// It waits for an event that the host ends.
    Held,
    /// It waits only for its turn to be given to the driver.
    Staged,
    /// The driver has it.
    Submitted,
    Complete,
    Failed,
}

const STATES: [State; 6] =
    [State::Checked, State::Held, State::Staged, State::Submitted, State::Complete, State::Failed];

/// `R` is what the device uses while the command runs, and `W` is someone who waits for its end.
pub(super) struct Lifecycle<R, W> {
    /// Changed only with `inner` locked.
    state: AtomicU8,
    cause: OnceLock<Error>,
    inner: SpinMutex<Inner<R, W>>,
}

struct Inner<R, W> {
    resources: Option<R>,
    waiters: BTreeMap<u64, W>,
    tickets_issued: u64,
}

pub(super) enum Resources<R> {
    /// The device has finished with them.
    Free(R),
    /// The command was given up for failed while the driver had it, so the device may still use them.
    InUse(R),
}

/// What the one caller that settles a command must see to.
pub(super) struct Settled<R, W> {
    pub resources: Option<Resources<R>>,
    pub waiters: BTreeMap<u64, W>,
    pub was_watched: bool,
}

impl<R, W> Lifecycle<R, W> {
    pub fn new() -> Self {
        let inner = SpinMutex::new(Inner { resources: None, waiters: BTreeMap::new(), tickets_issued: 0 });
        Self { state: AtomicU8::new(State::Checked as u8), cause: OnceLock::new(), inner }
    }

    pub fn state(&self) -> State {
        STATES[self.state.load(SeqCst) as usize]
    }

    pub fn result(&self) -> Option<Result<()>> {
        match self.state() {
            State::Complete => Some(Ok(())),
            State::Failed => self.cause.get().cloned().map(Err),
            _ => None,
        }
    }

    pub fn hold(&self) {
        self.advance(&mut self.inner.lock(), State::Held);
    }

    pub fn stage(&self) {
        self.advance(&mut self.inner.lock(), State::Staged);
    }

    /// Keeps `resources` until the command settles, and says whether anyone has waited for it. They come
    /// back if it failed while the driver was taking it.
    pub fn submit(&self, resources: R) -> std::result::Result<bool, Resources<R>> {
        let mut inner = self.inner.lock();
        if !self.advance(&mut inner, State::Submitted) {
            return Err(Resources::InUse(resources));
        }
        inner.resources = Some(resources);
        Ok(inner.tickets_issued > 0)
    }

    /// False if the command has settled.
    fn advance(&self, _locked: &mut Inner<R, W>, next: State) -> bool {
        let state = self.state();
        if state >= State::Complete {
            return false;
        }
        assert!(state < next, "a command cannot go from {state:?} to {next:?}");
        self.state.store(next as u8, SeqCst);
        true
    }

    /// Ends the command, unless it has ended. Only the caller that does so has `decide` called, before
    /// anyone else can see the result. It must not block, or lock another command.
    pub fn settle(&self, decide: impl FnOnce() -> Result<()>) -> Option<Settled<R, W>> {
        let mut inner = self.inner.lock();
        let state = self.state();
        if state >= State::Complete {
            return None;
        }
        let resources = match decide() {
            Ok(()) => {
                assert!(matches!(state, State::Held | State::Submitted), "a {state:?} command has not run");
                self.advance(&mut inner, State::Complete);
                inner.resources.take().map(Resources::Free)
            }
            Err(cause) => {
                self.cause.get_or_init(|| cause);
                self.advance(&mut inner, State::Failed);
                inner.resources.take().map(Resources::InUse)
            }
        };
        Some(Settled {
            resources,
            waiters: std::mem::take(&mut inner.waiters),
            was_watched: inner.tickets_issued > 0,
        })
    }

    /// Gives a ticket, counting from 1, or the result if there is one already.
    pub fn subscribe(&self, waiter: W) -> std::result::Result<u64, Result<()>> {
        let mut inner = self.inner.lock();
        if let Some(result) = self.result() {
            return Err(result);
        }
        inner.tickets_issued += 1;
        let ticket = inner.tickets_issued;
        inner.waiters.insert(ticket, waiter);
        Ok(ticket)
    }

    /// `None` if it is too late: whoever settled the command has the waiter.
    pub fn unsubscribe(&self, ticket: u64) -> Option<W> {
        self.inner.lock().waiters.remove(&ticket)
    }

    pub fn is_watched(&self) -> bool {
        self.inner.lock().tickets_issued > 0
    }
}

#[cfg(test)]
mod tests;
