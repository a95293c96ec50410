//! Events that the host completes. The driver never sees them: see [`crate::held`].

use crate::context::Context;
use crate::event::Event;
use crate::sys::*;
use crate::{Error, Result, held, pace, reaper, workers};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

static OPEN: AtomicUsize = AtomicUsize::new(0);

/// Without one, whatever is held waits only for devices.
pub(crate) fn any_is_open() -> bool {
    OPEN.load(SeqCst) > 0
}

/// The right to complete an event. Dropping it unused fails the event, so that nothing waits for ever.
pub struct UserEvent {
    pub event: Arc<Event>,
    taken: AtomicBool,
}

impl UserEvent {
    pub fn new(context: &Arc<Context>) -> Arc<Self> {
        OPEN.fetch_add(1, SeqCst);
        Arc::new(Self { event: Event::of_user(context), taken: AtomicBool::new(false) })
    }

    /// Returns when the commands that waited only for this have been enqueued or failed.
    pub fn finish(&self, succeeded: bool) -> Result<()> {
        workers::on_large_stack(|| {
            if self.taken.swap(true, SeqCst) {
                return Err(Error::invalid(
                    CL_INVALID_OPERATION,
                    "the user event has already been completed or failed",
                ));
            }
            end(&self.event, (!succeeded).then_some("a user event was failed"));
            Ok(())
        })
    }

    pub fn abandon(&self, why: &'static str) {
        if !self.taken.swap(true, SeqCst) {
            let event = self.event.clone();
            reaper::defer(move || {
                let _slow = pace::slow();
                end(&event, Some(why));
            });
        }
    }
}

fn end(event: &Event, failure: Option<&str>) {
    match failure {
        Some(why) => event
            .fail(Error::new("command_failed", why).with_code(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)),
        None => event.complete(),
    }
    OPEN.fetch_sub(1, SeqCst);
    held::release(&event.context);
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        self.abandon("a user event was dropped before it was completed");
    }
}
