//! Finds out from the driver how commands have ended.
//!
//! After a fault a driver may report success for later commands. So a command counts as complete only
//! once all that ran before it do, and the context is not lost.

use super::event::{self, Event, Outcome, WaitList};
use super::state::State;
use super::{Queue, loss};
use crate::Result;
use crate::driver::submission::Progress;
use crate::runtime::blocking;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// How long a waiter polls for each pending command: about what a callback and a message would cost instead.
const POLLING: Duration = Duration::from_micros(30);
/// A write, a launch and a read. Behind more than these, it polls as for one.
const MOST_POLLED: usize = 3;
/// A thread that must not block asks the driver about no more commands than this in one call.
const QUICK_COMMANDS: usize = 32;

impl Event {
    /// Whether a waiter should ask the driver itself. If not, it leaves that to the tracker: the driver
    /// may block, or other commands will end first and so polling would be wasted.
    pub fn is_worth_polling(&self) -> bool {
        let is_next = |queue: &Arc<Queue>| {
            !(queue.is_watched() || self.state() == State::Staged && queue.staging.is_being_submitted())
        };
        !self.context.may_block && self.queue.as_ref().is_some_and(is_next)
    }

    /// Flushes the command and, with `spin`, gives it a few microseconds to complete.
    pub fn hasten(self: &Arc<Self>, spin: bool) -> Result<Option<Outcome>> {
        if let Some(queue) = self.queue.as_ref().filter(|_| !self.is_held()) {
            // A loss is for `poll` to report, which knows whether this command was its cause.
            queue.flush_now().or_else(|error| if error.is_failure() { Ok(()) } else { Err(error) })?;
            _ = if spin { self.poll_briefly() } else { self.poll() };
        }
        Ok(self.outcome())
    }

    pub(super) fn poll_briefly(self: &Arc<Self>) -> bool {
        let pending = self.queue.as_ref().map_or(1, |queue| queue.in_flight());
        let (began, limit) =
            (Instant::now(), POLLING * if pending <= MOST_POLLED { pending.max(1) as u32 } else { 1 });
        while !self.poll() {
            if began.elapsed() > limit {
                return false;
            }
            // Leaves the driver's own threads a chance at the event's lock.
            (0..16).for_each(|_| std::hint::spin_loop());
        }
        true
    }

    /// Settles the event if its command has ended, and says whether it is settled.
    pub(crate) fn poll(self: &Arc<Self>) -> bool {
        if let Some(ending) = self.ask(false) {
            // Earlier commands settle first, as one may be the cause. A fault is reported even if they are
            // pending.
            if self.settle_earlier() || ending.is_err() && !blocking::must_not_block() {
                self.conclude(ending);
            }
        }
        self.is_settled()
    }

    /// How the command has ended, if that is news and this thread may find out.
    fn ask(&self, is_overtaken: bool) -> Option<Ending> {
        let submission = match self.state() {
            State::Checked | State::Complete | State::Failed => return None,
            _ if self.context.is_lost() => return Some(Err(loss::Fault::Elsewhere)),
            State::Held | State::Staged => return None,
            State::Submitted => self.submission()?,
        };
        let asked = if self.wants_times() { submission.part_count() } else { submission.parts_left() };
        if blocking::must_not_block() && (self.context.may_block || asked > QUICK_COMMANDS) {
            return None;
        }
        match submission.progress(is_overtaken) {
            Ok(Progress::Pending) => None,
            Ok(Progress::Complete) => {
                self.task.iter().for_each(|task| task.ran(submission));
                self.probe.iter().for_each(|probe| probe.ran(submission));
                Some(Ok(()))
            }
            Ok(Progress::Failed(status)) => Some(Err(loss::Fault::of_status(self, submission, status))),
            Err(error) => Some(Err(loss::Fault::Call(error))),
        }
    }

    fn conclude(self: &Arc<Self>, ending: Ending) {
        self.settle(|| {
            let result = ending
                .map_err(|fault| loss::record(self, fault))
                .and_then(|()| self.context.check_alive())
                .and_then(|()| event::check_none_failed(&*self.earlier.lock()));
            result.map_err(|error| self.named(error))
        });
    }

    /// Settles what ran before this, oldest first. It is a loop, since a chain may be far longer than a
    /// stack is deep. False if some of it is still pending.
    fn settle_earlier(self: &Arc<Self>) -> bool {
        let (mut path, mut visited) = (WaitList::new(), 0);
        loop {
            if let Some(earlier) = path.last().unwrap_or(self).unsettled_earlier() {
                visited += 1;
                if visited > QUICK_COMMANDS && blocking::must_not_block() {
                    return false;
                }
                path.push(earlier);
                continue;
            }
            let Some(event) = path.pop() else { return true };
            event.ask(true).into_iter().for_each(|ending| event.conclude(ending));
            if !event.is_settled() {
                return false;
            }
        }
    }

    fn unsettled_earlier(&self) -> Option<Arc<Self>> {
        if self.follows_all
            && self.state() == State::Submitted
            && let Some(oldest) = self.queue.as_ref().and_then(|queue| queue.flight.oldest_before(self))
        {
            return Some(oldest);
        }
        let mut earlier = self.earlier.lock();
        while earlier.last()?.state() == State::Complete {
            earlier.pop();
        }
        // One that failed stays, for `conclude` to find.
        earlier.last().filter(|event| !event.is_settled()).cloned()
    }
}

type Ending = std::result::Result<(), loss::Fault>;
