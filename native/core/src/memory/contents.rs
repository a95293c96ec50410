//! Whether the bytes of some memory can be used: new memory holds what earlier owners left, and a
//! command that failed leaves its outputs unwritten. `queue::first_use` acts on this.

use crate::Error;
use crate::runtime::caller::Caller;
use crate::runtime::spin_mutex::SpinMutex;
use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Weak};

#[derive(Clone)]
pub(crate) enum Definition {
    Undefined,
    /// A command is setting every byte. This is its event.
    Pending(Arc<dyn Any + Send + Sync>),
    Defined,
}

pub(crate) struct Contents {
    /// Defined, used and with no failure, so that the common case takes no lock.
    are_ready: AtomicBool,
    state: SpinMutex<State>,
}

struct State {
    definition: Definition,
    /// The driver has taken a command for it, other than our own zeroing.
    is_used: bool,
    /// A command for it has been accepted, and may not have reached the driver.
    is_promised: bool,
    /// The event of the earliest command that was staged while the memory was not ready.
    reserved_by: Option<Weak<dyn Any + Send + Sync>>,
    failure: Option<Failure>,
}

/// When a command was accepted. One can fail while earlier ones are still on their way to the driver, and those
/// must neither see that failure nor wipe it out.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Moment(u64);

impl Moment {
    pub const BEFORE_ALL: Self = Self(0);

    pub fn now() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, SeqCst))
    }
}

/// The failure of the commands that should have written the memory.
struct Failure {
    error: Error,
    first: Moment,
    last: Moment,
    /// If they had no effect, whose they were. Once that caller has been told, the older contents can be used.
    /// Otherwise the failure stays until the memory is overwritten.
    until_heard_by: Option<Caller>,
}

impl Contents {
    pub fn new(are_defined: bool) -> Self {
        let definition = if are_defined { Definition::Defined } else { Definition::Undefined };
        let state = SpinMutex::new(State {
            definition,
            is_used: are_defined,
            is_promised: false,
            reserved_by: None,
            failure: None,
        });
        Self { are_ready: are_defined.into(), state }
    }

    pub fn are_ready(&self) -> bool {
        self.are_ready.load(SeqCst)
    }

    /// Whether no command has had anything to do with the memory yet.
    pub fn are_untouched(&self) -> bool {
        let state = self.state.lock();
        !state.is_used && !state.is_promised && state.failure.is_none()
    }

    /// Whether no command for the memory has reached the driver.
    pub fn are_unused(&self) -> bool {
        !self.state.lock().is_used
    }

    pub fn promise(&self) {
        if !self.are_ready() {
            self.state.lock().is_promised = true;
        }
    }

    pub fn reserved_by(&self) -> Option<Arc<dyn Any + Send + Sync>> {
        self.state.lock().reserved_by.as_ref()?.upgrade()
    }

    /// Only the first reservation counts: a later one could make an earlier command wait for it.
    pub fn reserve(&self, event: Weak<dyn Any + Send + Sync>) {
        self.state.lock().reserved_by.get_or_insert(event);
    }

    pub fn note_used(&self, at: Moment, is_overwritten: bool) {
        self.update(|state| {
            state.is_used = true;
            state.failure.take_if(|failure| is_overwritten && at > failure.last);
        });
    }

    pub fn definition(&self) -> Definition {
        self.state.lock().definition.clone()
    }

    pub fn define(&self, definition: Definition) {
        let _earlier = self.update(|state| std::mem::replace(&mut state.definition, definition));
    }

    /// The error for a command that would use the memory.
    pub fn failure(&self, at: Moment) -> Option<Error> {
        if self.are_ready() {
            return None;
        }
        self.state.lock().failure.as_ref().filter(|it| at > it.first).map(|it| it.error.clone())
    }

    /// A read, or the event of the command that failed, has reported the failure to `caller`.
    pub fn note_heard(&self, at: Moment, caller: Caller) {
        self.update(|state| state.failure.take_if(|it| at >= it.last && it.until_heard_by == Some(caller)));
    }

    /// Makes every later use an error, until the memory is overwritten or `until_heard_by` has been told.
    pub fn poison(&self, at: Moment, error: &Error, until_heard_by: Option<Caller>) {
        self.update(|state| {
            let until_heard_by = until_heard_by.filter(|_| state.is_used);
            let mut failure = Failure { error: error.clone(), first: at, last: at, until_heard_by };
            if let Some(known) = &state.failure {
                (failure.first, failure.last) = (known.first.min(at), known.last.max(at));
                failure.until_heard_by = until_heard_by.filter(|_| known.until_heard_by == until_heard_by);
            }
            state.failure = Some(failure);
        });
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        let are_ready =
            matches!(state.definition, Definition::Defined) && state.is_used && state.failure.is_none();
        self.are_ready.store(are_ready, SeqCst);
        result
    }
}
