//! Events that the host completes.

use crate::context::Context;
use crate::event::Event;
use crate::sys::*;
use crate::{Error, Result, driver, pace, reaper, workers};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

/// The status of a user event that was failed or abandoned.
pub const FAILED: i32 = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
const ABANDON_ATTEMPTS: usize = 100;

/// The right to complete an event. Dropping it unused fails the event, so that nothing waits for ever.
pub struct UserEvent {
    pub event: Arc<Event>,
    taken: AtomicBool,
}

impl UserEvent {
    pub fn new(context: &Arc<Context>) -> Result<Arc<Self>> {
        let _no_first_use = pace::lock(&context.first_use)?;
        let event = Arc::new(Event::new(driver::events::user_event(&context.raw)?, context));
        context.open_user_events.fetch_add(1, SeqCst);
        Ok(Arc::new(Self { event, taken: AtomicBool::new(false) }))
    }

    /// `status` is zero or negative. Some drivers run the waiting commands inside this call.
    pub fn finish(&self, status: i32) -> Result<()> {
        pace::needs_time()?;
        if self.taken.swap(true, SeqCst) {
            return Err(Error::invalid(
                CL_INVALID_OPERATION,
                "the user event has already been completed or failed",
            ));
        }
        workers::on_large_stack(|| set(&self.event, status)).inspect_err(|_| self.taken.store(false, SeqCst))
    }

    pub fn abandon(&self) {
        if self.taken.swap(true, SeqCst) {
            return;
        }
        let event = self.event.clone();
        reaper::defer(move || {
            let _slow = pace::slow();
            for _ in 0..ABANDON_ATTEMPTS {
                if set(&event, FAILED).is_ok() {
                    break;
                }
                std::thread::sleep(Duration::from_millis(10));
            }
        });
    }
}

fn set(event: &Event, status: i32) -> Result<()> {
    driver::events::set_status(&event.raw, status)?;
    event.context.open_user_events.fetch_sub(1, SeqCst);
    event.settle(status);
    Ok(())
}

impl Drop for UserEvent {
    fn drop(&mut self) {
        self.abandon();
    }
}
