//! Events that users complete. The driver never sees them: `held` keeps the commands that wait for them.

use super::event::Event;
use super::{gate, held, tracker};
use crate::memory::context::Context;
use crate::runtime::blocking;
use crate::runtime::error::COMMAND_FAILED;
use crate::sys::*;
use crate::{Error, Result};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

static OPEN: AtomicUsize = AtomicUsize::new(0);

/// Whether any user event is unfinished. If none is, held commands wait only for devices.
pub fn any_is_open() -> bool {
    OPEN.load(SeqCst) > 0
}

/// The right to complete an event. Dropping it unused fails the event, so that nothing waits for ever.
pub struct UserEvent {
    pub event: Arc<Event>,
    taken: AtomicBool,
}

impl UserEvent {
    pub fn new(context: &Arc<Context>) -> Result<Arc<Self>> {
        context.check_alive()?;
        tracker::start()?;
        OPEN.fetch_add(1, SeqCst);
        Ok(Arc::new(Self { event: Event::of_host(context), taken: AtomicBool::new(false) }))
    }

    /// Returns when the commands that waited only for this have been staged or failed.
    pub fn finish(&self, succeeded: bool) -> Result<()> {
        blocking::check_may_block()?;
        self.event.context.check_alive()?;
        if !self.take() {
            let message = "the user event has already been completed or failed";
            return Err(Error::invalid(CL_INVALID_OPERATION, message));
        }
        self.event.end(if succeeded { Ok(()) } else { Err(failure("a user event was failed")) });
        held::release(&self.event.context);
        Ok(())
    }

    pub fn abandon(&self, why: &'static str) {
        if self.take() {
            gate::open(&self.event, Err(failure(why)));
        }
    }

    fn take(&self) -> bool {
        let is_first = !self.taken.swap(true, SeqCst);
        OPEN.fetch_sub(is_first.into(), SeqCst);
        is_first
    }
}

fn failure(why: &str) -> Error {
    Error::new(COMMAND_FAILED, why).with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        self.abandon("a user event was dropped before it was completed");
    }
}
