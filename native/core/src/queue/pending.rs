//! A command that the driver does not have yet, and who hears if it never will.

use super::event::{Event, WaitList};
use super::first_use;
use super::state::State;
use crate::Error;
use crate::command::Action;
use crate::memory::contents::Moment;
use crate::runtime::caller::Caller;
use crate::runtime::error::{COMMAND_FAILED, DEVICE_LOST, TASK_FAILED};
use crate::runtime::spin_mutex::SpinMutex;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;

/// A command that has been checked and admitted.
pub(super) struct Pending {
    pub event: Arc<Event>,
    pub action: Action,
    pub waits: WaitList,
    pub route: Route,
}

/// How a command comes to the driver, which decides who hears of a refusal.
pub(super) enum Route {
    /// On its caller's thread, which gets the error.
    Direct,
    /// Staged, while its caller waits for this event to hear whether the driver took it.
    Confirmed(Arc<Event>),
    /// Staged, and its caller has gone on. Whoever uses its outputs hears, and so does that caller's next marker.
    Unconfirmed,
    /// Held, behind these commands of its queue, whose failure it shares. Its caller has gone on too.
    Held(Vec<Arc<Event>>),
}

impl Pending {
    pub fn follows(&self) -> &[Arc<Event>] {
        if let Route::Held(events) = &self.route { events } else { &[] }
    }

    /// Those of `follows` whose failure it shares. A failed task's reaches only the users of its data.
    pub fn shares_fate_with(&self) -> impl Iterator<Item = &Arc<Event>> {
        self.follows().iter().filter(|event| event.error().is_some_and(|it| !it.has_reason(TASK_FAILED)))
    }

    /// Whether its caller has no reason to look for this failure. One who has ordered a command behind a user
    /// event knows that it may be cancelled, and then finds the older contents.
    fn is_surprise(&self, error: &Error) -> bool {
        if !matches!(self.route, Route::Held(_)) {
            return matches!(self.route, Route::Unconfirmed);
        }
        let failed = self.waits.iter().filter(|other| other.state() == State::Failed);
        let mut causes = failed.chain(self.shares_fate_with()).peekable();
        error.has_reason(TASK_FAILED)
            || causes.peek().is_none()
            || causes.any(|cause| cause.was_surprise.load(SeqCst))
            || self.shares_fate_with().any(|cause| cause.caller != self.event.caller)
    }

    /// Fails the command, so that the failure reaches whoever relies on it.
    pub fn fail(self, error: Error) {
        let is_surprise = self.is_surprise(&error);
        let Self { event, action, route, .. } = self;
        event.was_surprise.store(is_surprise, SeqCst);
        let is_unheard = is_surprise && !action.is_observed();
        let is_staged = is_unheard && matches!(route, Route::Unconfirmed);
        let keeps_reason = !is_staged || error.has_reason(DEVICE_LOST) || error.has_reason(TASK_FAILED);
        // The reason changes, since for a lack of memory a later caller would collect garbage in vain.
        let error = if keeps_reason { error } else { error.because(COMMAND_FAILED) };
        event.settle(|| {
            let error = event.named(error.clone());
            match (&route, &event.task, &event.queue) {
                (Route::Confirmed(_), ..) => {}
                (_, None, Some(queue)) if is_unheard => {
                    // Nobody wants the contents from before a failed task.
                    let listener = event.caller.filter(|_| !error.has_reason(TASK_FAILED));
                    let poisoned = first_use::poison_outputs(&event, &action, &as_earlier(&error), listener);
                    if let Some(caller) = event.caller {
                        queue.refusals.keep(caller, event.moment, as_earlier(&error));
                    }
                    if matches!(route, Route::Held(_)) {
                        let _ = event.poisoned.set(poisoned.into());
                    }
                }
                // Queues that use its outputs never look at the flow's graph.
                (_, Some(_), _) => _ = first_use::poison_outputs(&event, &action, &as_earlier(&error), None),
                _ => first_use::poison_unused_outputs(&action, &as_earlier(&error)),
            }
            Err(error)
        });
        if let Route::Confirmed(confirmation) = route {
            confirmation.end(Err(error));
        }
    }
}

/// The first refusal that each caller of a queue has yet to hear of, oldest first.
#[derive(Default)]
pub(super) struct Refusals(SpinMutex<VecDeque<Refusal>>);

struct Refusal {
    caller: Caller,
    /// The command that was refused, unless there were several.
    only: Option<Moment>,
    error: Error,
}

impl Refusals {
    /// Callers that have exited never take theirs.
    const MOST: usize = 1024;

    fn keep(&self, caller: Caller, command: Moment, error: Error) {
        let mut refusals = self.0.lock();
        if let Some(known) = refusals.iter_mut().find(|known| known.caller == caller) {
            known.only = None;
            return;
        }
        if refusals.len() == Self::MOST {
            refusals.pop_front();
        }
        refusals.push_back(Refusal { caller, only: Some(command), error });
    }

    pub fn take(&self, caller: Caller) -> Option<Error> {
        let mut refusals = self.0.lock();
        let position = refusals.iter().position(|known| known.caller == caller)?;
        refusals.remove(position).map(|refusal| refusal.error)
    }

    /// Its caller has heard of this command's failure in another way.
    pub fn forget(&self, command: Moment) {
        self.0.lock().retain(|known| known.only != Some(command));
    }
}

/// The error that later commands get for this one.
fn as_earlier(error: &Error) -> Error {
    const CAUSE: &str = "an earlier command failed";
    match error {
        Error::Failed(failure) if failure.reason != TASK_FAILED && !failure.message.starts_with(CAUSE) => {
            error.clone().because(COMMAND_FAILED).about(CAUSE)
        }
        _ => error.clone(),
    }
}
