//! Whether the bytes of some memory can be used: new memory holds what earlier owners left, and a
//! command that failed leaves its outputs unwritten. `queue::first_use` acts on this.

use crate::Error;
use crate::runtime::caller::Caller;
use crate::runtime::spin_mutex::SpinMutex;
use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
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

/// The failure of a command that should have written the memory.
#[derive(Clone)]
pub(crate) struct Failure {
    pub error: Error,
    /// If the command had no effect, whose it was. Once a read has told that caller, the older contents can
    /// be used. Otherwise the failure stays until the memory is overwritten.
    pub until_heard_by: Option<Caller>,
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

    pub fn note_used(&self, is_overwritten: bool) {
        self.update(|state| {
            state.is_used = true;
            state.failure.take_if(|_| is_overwritten);
        });
    }

    pub fn definition(&self) -> Definition {
        self.state.lock().definition.clone()
    }

    pub fn define(&self, definition: Definition) {
        let _earlier = self.update(|state| std::mem::replace(&mut state.definition, definition));
    }

    pub fn failure(&self) -> Option<Failure> {
        if self.are_ready() { None } else { self.state.lock().failure.clone() }
    }

    pub fn set_failure(&self, failure: Option<Failure>) {
        self.update(|state| state.failure = failure);
    }

    /// Makes every use an error, until the memory is overwritten.
    pub fn poison(&self, error: &Error) {
        self.set_failure(Some(Failure { error: error.clone(), until_heard_by: None }));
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
