//! Whether the bytes of some memory can be used: new memory holds what earlier owners left, and a
//! command that failed leaves its outputs unwritten. `queue::first_use` acts on this.

use crate::Error;
use crate::runtime::spin_mutex::SpinMutex;
use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

#[derive(Clone)]
pub(crate) enum Definition {
    Undefined,
    /// A command is setting every byte. This is its event.
    Pending(Arc<dyn Any + Send + Sync>),
    Defined,
}

pub(crate) struct Contents {
    /// Defined and with no failure, so that the common case takes no lock.
    are_ready: AtomicBool,
    state: SpinMutex<State>,
}

struct State {
    definition: Definition,
    /// A command that uses it has been accepted, and may not have reached the driver.
    is_promised: bool,
    /// Of a command that should have written it.
    failure: Option<Error>,
}

impl Contents {
    pub fn new(are_defined: bool) -> Self {
        let definition = if are_defined { Definition::Defined } else { Definition::Undefined };
        let state = SpinMutex::new(State { definition, is_promised: false, failure: None });
        Self { are_ready: are_defined.into(), state }
    }

    pub fn are_ready(&self) -> bool {
        self.are_ready.load(SeqCst)
    }

    /// Whether no command has used the memory yet.
    pub fn are_blank(&self) -> bool {
        let state = self.state.lock();
        matches!(state.definition, Definition::Undefined) && !state.is_promised
    }

    pub fn promise(&self) {
        if !self.are_ready() {
            self.state.lock().is_promised = true;
        }
    }

    pub fn definition(&self) -> Definition {
        self.state.lock().definition.clone()
    }

    pub fn are_undefined(&self) -> bool {
        matches!(self.state.lock().definition, Definition::Undefined)
    }

    pub fn define(&self, definition: Definition) {
        let _earlier = self.update(|state| std::mem::replace(&mut state.definition, definition));
    }

    pub fn failure(&self) -> Option<Error> {
        if self.are_ready() { None } else { self.state.lock().failure.clone() }
    }

    pub fn set_failure(&self, failure: Option<Error>) {
        self.update(|state| state.failure = failure);
    }

    fn update<T>(&self, change: impl FnOnce(&mut State) -> T) -> T {
        let mut state = self.state.lock();
        let result = change(&mut state);
        self.are_ready
            .store(matches!(state.definition, Definition::Defined) && state.failure.is_none(), SeqCst);
        result
    }
}
