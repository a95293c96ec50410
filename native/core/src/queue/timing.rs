//! Gets the times of commands on a queue that was made without profiling.
//!
//! OpenCL cannot turn that on later, and it costs every command time. So the queue has a twin with profiling, made
//! when first needed. Its commands go to one of the two at a time, and the other's come first after each change.

use super::Queue;
use super::event::Event;
use crate::Result;
use crate::command::Action;
use crate::driver::commands::Enqueuer;
use crate::driver::submission::{self, Submission};
use crate::driver::{self, Owned};
use crate::profile::{self, probe::Enqueued};
use crate::runtime::blocking;
use crate::sys::*;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Instant;

#[derive(Default)]
pub(super) struct Twin {
    raw: OnceLock<Owned<driver::Queue>>,
    /// Changed only with the queue's turn held.
    is_current: AtomicBool,
}

impl Queue {
    /// The driver's queue that takes commands now. The other one has been flushed.
    pub(super) fn current(&self) -> &Owned<driver::Queue> {
        if self.twin.is_current.load(SeqCst) {
            self.twin.raw.get().expect("it is made first")
        } else {
            &self.raw
        }
    }

    /// Chooses the driver's queue for this command. Call it with the turn held.
    pub(super) fn choose_for(&self, event: &Event) -> Result<()> {
        let is_twin = self.twin.is_current.load(SeqCst);
        // Other callers' commands stay with the twin until the last profile has ended, since a change is slow.
        let wants_twin = event.wants_times() && !self.is_profiled || is_twin && profile::is_active();
        if wants_twin == is_twin {
            return Ok(());
        }
        match self.change_to(wants_twin) {
            // A profile must not fail the command that it watches, which stays in order on the current queue.
            Err(refusal) if refusal.is_failure() => {
                self.context.after_failure(refusal);
                self.context.check_alive()
            }
            result => result,
        }
    }

    #[cold]
    fn change_to(&self, twin: bool) -> Result<()> {
        let _slow = blocking::slow(self.context.driver())?;
        let next = match self.twin.raw.get() {
            _ if !twin => &self.raw,
            Some(raw) => raw,
            None => {
                let order = if self.in_order { 0 } else { CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE };
                let raw = driver::objects::queue(
                    &self.context.raw,
                    &self.device.raw,
                    order | CL_QUEUE_PROFILING_ENABLE,
                )?;
                self.twin.raw.get_or_init(|| raw)
            }
        };
        let so_far = self.fence(self.current(), None)?;
        self.fence(next, Some(&so_far))?;
        self.twin.is_current.store(twin, SeqCst);
        Ok(())
    }

    /// A flushed barrier, which follows `earlier`.
    fn fence(&self, raw: &Owned<driver::Queue>, earlier: Option<&Submission>) -> Result<Submission> {
        let mut enqueuer = Enqueuer::new(raw, self.in_order, earlier.into_iter());
        Action::Barrier.enqueue(self.target(), &mut enqueuer)?;
        submission::flush(raw)?;
        Ok(enqueuer.finish())
    }

    /// Tells the command's probe, if it has one, that the driver has taken it.
    pub(super) fn note_enqueued(&self, event: &Event, action: &Action, enqueuer: &mut Enqueuer) {
        let Some(probe) = &event.probe else { return };
        let mut work = Vec::new();
        if probe.wants_times() {
            action.list_work(&mut work);
        }
        let steps = work.into_iter().zip(enqueuer.take_ends()).collect();
        probe.enqueued(Enqueued {
            device: self.device.clone(),
            queue: self.serial,
            at: Instant::now(),
            is_timed: self.is_profiled || self.twin.is_current.load(SeqCst),
            steps,
        });
    }
}
